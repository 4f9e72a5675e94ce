"""How much of a VPC's quotas is used, and by whom."""

from collections import Counter
from collections.abc import Iterator, Sequence

from function.api.status import NamespaceUse, QuotaUse
from function.compose.call import VpcView
from function.state import keys
from function.text import listed
from function.topology import quotas
from function.topology.model import State
from function.topology.ranges import Destination


def uses(view: VpcView) -> tuple[QuotaUse, ...]:
    vpc, limits = view.vpc, view.quotas.model_dump()
    fullest = max((quotas.routes(vpc, table) for table in vpc.tables.values()), default=0)
    used = quotas.used(vpc) | {"routesPerTable": fullest}
    return tuple(QuotaUse(name=name, used=n, limit=limits[name]) for name, n in used.items())


def _connections(view: VpcView, state: State) -> Counter[str]:
    ids = {id_ for id_, connection in view.vpc.connections.items() if connection.state is state}
    pairs = {(p.namespace, p.connection) for p in view.shared.tenants() if p.connection in ids}
    return Counter(namespace for namespace, _ in pairs)


def namespaces(view: VpcView) -> tuple[NamespaceUse, ...]:
    # Of the peerings that share a route, the oldest is counted.
    askers: dict[tuple[str | None, Destination], str] = {
        (each.connection, cidr): each.namespace
        for each in reversed(view.shared.tenants())
        for cidr in each.destinations
    }
    routes: Counter[str] = Counter()
    tables: Counter[str] = Counter()
    for table in view.vpc.tables.values():
        if keys.TABLE_TAG not in table.tags:
            found = (askers.get((s.route.target, s.route.destination)) for s in table.routes)
            routes |= Counter(filter(None, found))
        elif owner := view.owner_of(table.tags):
            tables[owner.namespace] += 1
    peerings = Counter(
        obj.namespace
        for obj in view.call.neighbours.connections
        if obj.record.source.vpc == view.vpc.id and not (obj.deleting or obj.record.ended)
    )
    return tuple(
        NamespaceUse(name=name, peerings=peerings[name], routes=routes[name], tables=tables[name])
        for name in sorted(peerings | tables)
    )


def shortages(
    view: VpcView, uses: Sequence[QuotaUse], by_namespace: Sequence[NamespaceUse]
) -> Iterator[str]:
    """Describe the quotas that are nearly used up."""
    for quota in (quota for quota in uses if quota.used >= quotas.NEAR * quota.limit):
        shares = {
            "peeringsPerVpc": _connections(view, State.ACTIVE),
            "pendingRequests": _connections(view, State.PENDING),
            "tablesPerVpc": Counter({use.name: use.tables for use in by_namespace}),
            "routesPerTable": Counter({use.name: use.routes for use in by_namespace}),
        }[quota.name]
        ranked = sorted((+shares).items(), key=lambda share: (-share[1], share[0]))
        who = listed(f"{name} {count}" for name, count in ranked) or "none"
        yield (
            f"{view.vpc.id} uses {quota.used} of its {quota.limit} {quota.name}; by namespace:"
            f" {who}; have AWS raise the quota, or set a rule's maxPeerings or maxRoutes"
        )
