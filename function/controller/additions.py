"""Whether a set may add a route, by the function's own policy, conflicts and quotas.

The function has judged each peering already. But two can be judged on the same read, and a paused
one is not judged at all.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from function import api
from function.api.common import Quotas, Selector
from function.api.settings import Settings
from function.api.status import Condition, Reason
from function.clock import Moment
from function.compose import kinds
from function.compose.call import Call, NetworkCall, VpcView
from function.compose.network import tenants
from function.controller.facts import Facts
from function.policy import capacity, selection
from function.policy.conflicts import Conflicts, Tenant
from function.state.objects import ObservedConnection
from function.state.owner import Owner
from function.state.records import ConnectionRecord, Mode, RouteRequest
from function.state.route_sets import RouteSet, Slot
from function.text import listed
from function.topology import quotas
from function.topology.model import End, Route, State, Table, Vpc
from function.topology.ranges import Cidr, inside, order, overlap, spell


class Additions:
    """Judges the missing routes of one VPC's sets, each when it is first asked about."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._vpc = facts, (vpc := facts.vpc or Vpc(""))
        self._network = facts.neighbours.networks.get(vpc.id)
        self._sets = [each for each in facts.sets if not each.deleting]
        self._ranges = {each.key: each.destinations for each in self._sets}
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
        member = self._judged[own.key].member
        return (
            None if member.admitted else Condition(False, str(member.reason), str(member.message))
        )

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
        if skipped := selection.why_skipped(table):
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
        grant = self._judged[own.key].grant if self._network else None
        tenant = Tenant(own.namespace, own.connection, grant)
        return self._conflicts.obstacle(table, cidr, tenant, planned)

    @functools.cached_property
    def _queue(self) -> list[tuple[RouteSet, Cidr]]:
        return [(s, cidr) for s in self._sets for cidr in sorted(self._ranges[s.key], key=order)]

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
        return load + len(self._queue) > self._view.quotas.routes_per_table

    def _request(self, own: RouteSet, real: ObservedConnection | None) -> ObservedConnection:
        """Return a set as the connection object that the function's code judges."""
        tables, connection = own.tables, own.connection
        found: dict[str, tuple[Cidr, ...]] = {}
        for id_, cidr in own.wanted - own.owned:
            if id_ in self._vpc.tables and self._vpc.tables[id_].has(cidr, connection):
                found[id_] = (*found.get(id_, ()), cidr)
        request = RouteRequest.model_construct(
            destinations=tuple(self._ranges[own.key]),
            selector=Selector.model_construct(ids=tables or frozenset([""])),  # type: ignore[arg-type]  # A set is quicker.
            changed=real.request.changed if real else int(own.created),
            tables=tuple(tables),
            found=found,
        )
        record = ConnectionRecord(mode=Mode.EXISTING, source=End(self._vpc.id, own.spec.region))
        made_up = ObservedConnection(
            name=own.name,
            namespace=own.namespace,
            owner=Owner(own.namespace, own.name),
            created=own.created,
            id=own.connection,
            record=record,
            request=request,
        )
        return replace(real, request=request, deleting=False) if real else made_up

    @functools.cached_property
    def _requests(
        self,
    ) -> tuple[Mapping[tuple[str, str], ObservedConnection], list[ObservedConnection]]:
        """Each set's request, and those of the peerings that have no set."""
        others = {
            (
                obj.namespace,
                obj.owner.object_name(obj.request.route_set) if obj.owner else obj.name,
            ): obj
            for obj in self._facts.neighbours.connections
        }
        own = {each.key: self._request(each, others.pop(each.key, None)) for each in self._sets}
        return own, list(others.values())

    @functools.cached_property
    def _view(self) -> VpcView:
        own, others = self._requests
        specs = [each.spec for each in self._sets]
        settings = Settings.model_construct(
            operator_name=next(filter(None, (spec.operator_name for spec in specs)), ""),
            quotas=Quotas.model_construct(routes_per_table=max(s.routes_per_table for s in specs)),
        )
        call = Call(
            traits=kinds.of(api.NETWORK).traits,
            owner=Owner("", self._network.name if self._network else "", api.NETWORK),
            namespace="",
            settings=settings,
            neighbours=replace(self._facts.neighbours, connections=(*own.values(), *others)),
        )
        return VpcView(
            call=call,
            vpc=self._vpc,
            region=self._vpc.region,
            time=Moment(lambda: self._facts.now),
            live=True,
            network=self._network.spec if self._network else None,
        )

    @functools.cached_property
    def _conflicts(self) -> Conflicts:
        return Conflicts(self._view)

    @functools.cached_property
    def _offered(self) -> frozenset[str]:
        return selection.offered(self._view)

    @functools.cached_property
    def _judged(self) -> Mapping[tuple[str, str], tenants.Judged]:
        view = self._view
        assert view.network is not None
        call = NetworkCall(**vars(view.call), spec=view.network)
        judged = tenants.judge(view, call, capacity.tenants(view), self._offered)
        by_object = {id(each.obj): each for each in judged}
        return {key: by_object[id(obj)] for key, obj in self._requests[0].items()}
