"""Whether a set may add a route, by the same policy that the function asks.

The function has judged each peering already. But two can be judged on the same read, and a paused
one is not judged at all.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from function import tenancy
from function.api.status import Condition, Reason
from function.clock import Moment
from function.controller.facts import Facts
from function.policy import admission, selection
from function.policy.conflicts import Conflicts, Tenant
from function.policy.values import Peering, SharedVpc
from function.state.owner import ClusterIdentity, Owner
from function.state.route_sets import RouteSet, Slot
from function.text import listed
from function.topology import quotas
from function.topology.model import Route, State, Table, Vpc
from function.topology.ranges import Cidr, inside, order, overlap, spell


class Additions:
    """Judges the missing routes of one VPC's sets, each when it is first asked about."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._vpc = facts, facts.vpc or Vpc("")
        self._network = facts.neighbours.network
        self._sets = [each for each in facts.sets if not each.deleting]
        self._missing: dict[tuple[str, str], list[Slot]] = {}
        self._verdicts: dict[tuple[tuple[str, str], Slot], Condition | None] = {}
        self._older: dict[tuple[tuple[str, str], Cidr], list[tuple[RouteSet, Cidr]]] = {}

    def missing(self, own: RouteSet) -> list[Slot]:
        """Return, in order, the routes of a set that the read does not show active."""
        if own.key not in self._missing:
            tables, connection = self._vpc.tables, own.connection
            self._missing[own.key] = [
                (id_, cidr)
                for id_, cidr in own.wanted_in_order
                if not (id_ in tables and tables[id_].carries(cidr, connection))
            ]
        return self._missing[own.key]

    def obstacle(self, own: RouteSet, slot: Slot) -> Condition | None:
        if (own.key, slot) not in self._verdicts:
            self._verdicts[own.key, slot] = self._of_set(own) or self._of_route(own, slot)
        return self._verdicts[own.key, slot]

    def _of_set(self, own: RouteSet) -> Condition | None:
        connection = self._vpc.connections.get(own.connection)
        if connection is None:
            message = f"connectionId: {self._vpc.id} has no connection {own.connection}"
            return Condition(False, Reason.CONNECTION_NOT_FOUND, message)
        if connection.state is not State.ACTIVE:
            message = f"connectionId: {own.connection} is {connection.state}, not active"
            return Condition(False, Reason.CONNECTION_NOT_ACTIVE, message)
        if self._network is None:
            return None
        if self._network.spec is None:
            message = (
                f"cannot add routes: the network {self._network.name} is invalid; ask the platform"
                " team to correct it"
            )
            return Condition(False, Reason.NETWORK_INVALID, message)
        return self._rulings[own.key].refusal

    def _of_route(self, own: RouteSet, slot: Slot) -> Condition | None:
        vpc, (id_, cidr) = self._vpc, slot
        cannot, table = f"cannot route {spell(cidr)} in {id_}", vpc.tables.get(id_)
        if table is None:
            return Condition(
                False, Reason.TABLE_NOT_IN_VPC, f"{cannot}: {vpc.id} has no such table"
            )
        if not inside(cidr, peer := vpc.connections[own.connection].far(vpc.id).cidrs):
            message = f"{cannot}: it is not inside any of the peer's ranges ({listed(peer)})"
            return Condition(False, Reason.CIDR_OUTSIDE_PEER, message)
        if skipped := self._shared.why_skipped(table):
            return Condition(False, Reason.TABLE_HAS_WRITER, f"{cannot}: {skipped}")
        if self._network and id_ not in self._offered:
            message = (
                f"{cannot}: the network {self._network.name} does not let peerings use that table;"
                " select another, or ask the platform team"
            )
            return Condition(False, Reason.NOT_ALLOWED, message)
        # The routes that come before it in the queue stand in the way like those that are there.
        ahead = self._ahead(own, cidr) if self._may_fill(table) else self._rivals(own, cidr)
        planned = [
            Route.to(theirs, other.connection)
            for other, theirs in ahead
            if (id_, theirs) in other.wanted and not table.has(theirs, other.connection)
            if self.obstacle(other, (id_, theirs)) is None
        ]
        allowance = self._rulings[own.key].allowance if self._network else None
        tenant = Tenant(own.namespace, own.connection, allowance)
        return self._conflicts.obstacle(table, cidr, tenant, planned)

    @functools.cached_property
    def _queue(self) -> list[tuple[RouteSet, Cidr]]:
        return [(s, cidr) for s in self._sets for cidr in sorted(s.destinations, key=order)]

    def _ahead(self, own: RouteSet, cidr: Cidr) -> Iterator[tuple[RouteSet, Cidr]]:
        earlier = itertools.takewhile(lambda e: (e[0].key, e[1]) != (own.key, cidr), self._queue)
        return (e for e in earlier if (e[0].connection, e[1]) != (own.connection, cidr))

    def _rivals(self, own: RouteSet, cidr: Cidr) -> list[tuple[RouteSet, Cidr]]:
        if (own.key, cidr) not in self._older:
            self._older[own.key, cidr] = [
                (other, theirs)
                for other, theirs in self._ahead(own, cidr)
                if other.connection != own.connection and overlap(cidr, theirs)
            ]
        return self._older[own.key, cidr]

    def _may_fill(self, table: Table) -> bool:
        """Tell whether the quota may be reached. If not, only overlapping routes matter."""
        load = quotas.most_load(self._vpc, table)
        return load + len(self._queue) > self._shared.routes_per_table

    @functools.cached_property
    def _peerings(self) -> Mapping[tuple[str, str], Peering]:
        """The VPC's peerings, by the keys of their sets. One that has a set asks for its routes."""
        now, peerings = Moment(lambda: self._facts.now), {}
        with_set = {each.key for each in self._sets}
        for obj in self._facts.neighbours.connections:
            # A set that is not being deleted counts, whatever becomes of its connection's object.
            alive = replace(obj, deleting=False) if obj.set_key in with_set else obj
            peerings[obj.set_key] = tenancy.peering(alive, self._vpc, now)
        for each in self._sets:
            peerings[each.key] = (peerings.get(each.key) or self._stranger(each))._replace(
                key=each.key,
                destinations=tuple(each.destinations),
                tables=each.tables,
                selector=None,
                may_predate=functools.partial(self._may_predate, each),
            )
        return peerings

    def _stranger(self, own: RouteSet) -> Peering:
        """Return what is known of a set's peering, if that has no object."""
        seen, age = self._vpc.connections.get(own.connection), (own.created, *own.key)
        return Peering(
            *own.key,
            age,
            own.connection,
            Owner(*own.key),
            changed=int(own.created),
            joined=True,
            ended=seen is not None and seen.state.ended,
        )

    def _may_predate(self, own: RouteSet, id_: str, cidr: Cidr) -> bool:
        unowned = (id_, cidr) in own.wanted and (id_, cidr) not in own.owned
        return id_ not in own.tables or (unowned and self._vpc.has_route(id_, cidr, own.connection))

    @functools.cached_property
    def _shared(self) -> SharedVpc:
        specs = [each.spec for each in self._sets]
        cluster = ClusterIdentity(next(filter(None, (spec.operator_name for spec in specs)), ""))
        network = self._network.spec if self._network else None
        limit = max(spec.routes_per_table for spec in specs)
        limit = network.quotas.routes_per_table if network and network.quotas else limit
        peerings = list(self._peerings.values())
        return tenancy.shared_vpc(self._vpc, limit, cluster, lambda _: peerings)

    @functools.cached_property
    def _conflicts(self) -> Conflicts:
        return Conflicts(self._shared)

    @functools.cached_property
    def _offered(self) -> frozenset[str]:
        return selection.offered(self._vpc, self._network.spec if self._network else None)

    @functools.cached_property
    def _rulings(self) -> Mapping[tuple[str, str] | None, admission.Ruling]:
        assert self._network is not None
        name, _, spec = self._network
        rulings = admission.judge(self._shared, name, spec, self._offered) if spec else ()
        return {each.peering.key: each for each in rulings}
