"""Share out a network's room among its peerings. The peerings and the network each do this.

Routes that are in a table always keep their room. Those that are missing get what is left, the
longest-standing request first.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from function.api.status import Condition, Reason
from function.compose import lifecycle
from function.compose.call import OWN_NAMESPACE, VpcView
from function.policy.rules import Allowance
from function.state.keys import TABLE_TAG
from function.state.objects import ObservedConnection
from function.state.owner import Owner
from function.state.records import RouteRequest
from function.topology.model import State, Table
from function.topology.ranges import Cidr


@dataclass(frozen=True)
class Claim:
    """The routes that one peering asks for."""

    namespace: str
    name: str
    created: float
    connection: str | None
    request: RouteRequest
    tables: frozenset[str]
    max_routes: int | None = None

    @classmethod
    def of(cls, obj: ObservedConnection, tables: Iterable[str], most: int | None) -> "Claim":
        name = obj.owner.name if obj.owner else obj.name
        return cls(
            obj.namespace, name, obj.created, obj.known_id, obj.request, frozenset(tables), most
        )

    def missing(self, view: VpcView) -> list[tuple[str, Cidr]]:
        return [(t.id, c) for t, c in self.routes(view) if not t.has(c, self.connection)]

    def routes(self, view: VpcView) -> Iterator[tuple[Table, Cidr]]:
        for table in filter(None, map(view.vpc.tables.get, self.tables)):
            yield from ((table, cidr) for cidr in self.request.destinations)


def tenants(view: VpcView, scope: str | None = None) -> list[ObservedConnection]:
    """Return the connection objects of this VPC's peerings, or at least a scope's, oldest first."""
    objects = view.call.neighbours.including(scope)
    own = (obj for obj in objects if obj.record.source.vpc == view.vpc.id and not obj.deleting)
    return sorted(own, key=lambda obj: (obj.created, obj.namespace, obj.name))


def claimants(view: VpcView, scope: str | None = None) -> list[ObservedConnection]:
    """Return those whose connections have not ended."""
    return [obj for obj in tenants(view, scope) if not lifecycle.has_ended(view, obj)]


def ownerless(view: VpcView, scope: str | None = None) -> dict[str, Owner]:
    """Return the live connections that have this cluster's tag, but no peering that owns them.

    With a scope, those that are owned from outside it may be among them.
    """
    objects = view.call.neighbours.including(scope)
    owned = {obj.known_id for obj in objects if obj.record.owns}
    requesting = {obj.owner for obj in objects if obj.known_id is None}
    return {
        id_: owner
        for id_, connection in view.vpc.connections.items()
        if id_ not in owned and connection.state in (State.PENDING, State.ACTIVE)
        if (owner := view.owner_of(connection.tags)) and owner not in requesting
    }


def too_many(
    view: VpcView, grant: Allowance, namespace: str, owner: Owner | None
) -> Condition | None:
    """Return a refusal if the namespace's older peerings use up what its rules allow."""
    most = grant.max_peerings
    if most is None:
        return None
    for scope in (OWN_NAMESPACE, None):  # The first can only count too many.
        live = (obj.owner for obj in claimants(view, scope) if obj.namespace == namespace)
        # What it has orphaned counts too, or deleting peerings would be a way round the cap.
        makers = (maker for maker in ownerless(view, scope).values() if maker != view.former)
        left = (maker for maker in makers if maker.namespace == namespace)
        if owner in [*dict.fromkeys((*live, *left, owner))][:most]:
            return None
    return Condition(
        False,
        Reason.QUOTA_EXCEEDED,
        f"cannot peer {view.vpc.id}: the namespace {namespace} may have {most}"
        f" peering{'s' * (most != 1)} of it; delete one, or ask for a higher maxPeerings in the"
        f" network {grant.name}",
    )


def refusals(view: VpcView, claims: Sequence[Claim]) -> dict[tuple[str, str], Condition]:
    """Return why each claim that does not fit is refused, by its namespace and name."""
    if all(claim.max_routes is None for claim in claims):
        return {}
    used = _left_behind(view, claims)  # Routes, by namespace and table.
    for claim in claims:
        there = (table for table, cidr in claim.routes(view) if table.has(cidr, claim.connection))
        used.update((claim.namespace, table.id) for table in there)

    refused = {}
    for claim in sorted(claims, key=lambda c: (c.request.changed, c.created, c.namespace, c.name)):
        more = Counter((claim.namespace, table) for table, _ in claim.missing(view))
        fullest = max((used[key] + count for key, count in more.items()), default=0)
        if claim.max_routes is not None and fullest > claim.max_routes:
            refused[claim.namespace, claim.name] = _over_cap(claim, fullest)
        else:
            used += more
    return refused


def _left_behind(view: VpcView, claims: Sequence[Claim]) -> Counter[tuple[str, str]]:
    claimed = {claim.connection for claim in claims}
    makers = {id_: owner for id_, owner in ownerless(view).items() if id_ not in claimed}
    return Counter(
        (makers[seen.route.target].namespace, table.id)
        for table in view.vpc.tables.values()
        if makers and TABLE_TAG not in table.tags
        for seen in table.routes
        if seen.route.target in makers
    )


def _over_cap(claim: Claim, count: int) -> Condition:
    return Condition(
        False,
        Reason.QUOTA_EXCEEDED,
        f"cannot add its routes: the namespace {claim.namespace} may have {claim.max_routes} routes"
        f" in a table, and would have {count}; route fewer ranges, or ask for a higher maxRoutes",
    )
