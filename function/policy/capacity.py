"""Share out a network's room among its peerings.

Routes that are in a table always keep their room. Those that are missing get what is left, the
longest-standing request first.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from function.api.objects import Address
from function.api.status import Condition, Reason
from function.policy.rules import Allowance
from function.policy.values import OWN_NAMESPACE, Peering, SharedVpc
from function.topology.model import State, Vpc


def ownerless(shared: SharedVpc, scope: str | None = None) -> dict[str, Address]:
    """Return the live connections that have this cluster's tag, but no peering that owns them.

    With a scope, those that are owned from outside it may be among them.
    """
    peerings = list(shared.peerings(scope))
    owned = {each.connection for each in peerings if each.owns}
    requesting = {each.owner for each in peerings if each.connection is None}
    return {
        id_: owner
        for id_, connection in shared.vpc.connections.items()
        if id_ not in owned and connection.state in (State.PENDING, State.ACTIVE)
        if (owner := shared.maker(connection.tags)) and owner not in requesting
    }


def too_many(
    shared: SharedVpc,
    allowance: Allowance,
    namespace: str,
    owner: Address | None,
    former: Address | None = None,
) -> Condition | None:
    """Return a refusal if the namespace's older peerings use up what its rules allow.

    Args:
        former: The peering that the owner is taking over from, which does not count.
    """
    most = allowance.max_peerings
    if most is None:
        return None
    for scope in (OWN_NAMESPACE, None):  # The first can only count too many.
        live = (p.owner for p in shared.tenants(scope) if p.namespace == namespace and not p.ended)
        # What it has orphaned counts too, or deleting peerings would be a way round the cap.
        makers = (maker for maker in ownerless(shared, scope).values() if maker != former)
        left = (maker for maker in makers if maker.namespace == namespace)
        if owner in [*dict.fromkeys((*live, *left, owner))][:most]:
            return None
    return Condition(
        False,
        Reason.QUOTA_EXCEEDED,
        f"cannot peer {shared.vpc.id}: the namespace {namespace} may have {most}"
        f" peering{'s' * (most != 1)} of it; delete one, or ask for a higher maxPeerings in the"
        f" network {allowance.name}",
    )


def routes(vpc: Vpc, peering: Peering, *, present: bool) -> Iterator[str]:
    """Yield a table's ID for each route that a peering has in it, or else for each it lacks."""
    for table in filter(None, map(vpc.tables.get, peering.tables)):
        for cidr in peering.destinations:
            if bool(table.has(cidr, peering.connection)) == present:
                yield table.id


def refusals(
    shared: SharedVpc, caps: Sequence[tuple[Peering, int | None]]
) -> dict[tuple[str, str], Condition]:
    """Return why each peering that would pass its cap is refused, by its namespace and name."""
    if all(cap is None for _, cap in caps):
        return {}
    used = _left_behind(shared, {each.connection for each, _ in caps})  # By namespace and table.
    for each, _ in caps:
        used.update((each.namespace, id_) for id_ in routes(shared.vpc, each, present=True))

    refused = {}
    for each, cap in sorted(caps, key=lambda pair: _turn(pair[0])):
        more = Counter((each.namespace, id_) for id_ in routes(shared.vpc, each, present=False))
        fullest = max((used[key] + count for key, count in more.items()), default=0)
        if cap is None or fullest <= cap:
            used += more
            continue
        refused[each.namespace, each.name] = Condition(
            False,
            Reason.QUOTA_EXCEEDED,
            f"cannot add its routes: the namespace {each.namespace} may have {cap} routes in a"
            f" table, and would have {fullest}; route fewer ranges, or ask for a higher maxRoutes",
        )
    return refused


def _turn(peering: Peering) -> tuple[int, float, str, str]:
    return peering.changed, peering.age[0], peering.namespace, peering.name


def _left_behind(shared: SharedVpc, claimed: set[str | None]) -> Counter[tuple[str, str]]:
    makers = {id_: owner for id_, owner in ownerless(shared).items() if id_ not in claimed}
    return Counter(
        (makers[seen.route.target].namespace, table.id)
        for table in shared.vpc.tables.values()
        if makers and table.id not in shared.owned_tables
        for seen in table.routes
        if seen.route.target in makers
    )
