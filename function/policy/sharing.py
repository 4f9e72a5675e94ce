"""Peerings of one VPC that use the same connection."""

from collections.abc import Iterable, Sequence

from function.api.objects import Address
from function.api.status import Condition, Reason
from function.policy.networks import Network
from function.policy.rules import Allowance
from function.policy.values import Peering, SharedVpc


def is_allowed(networks: Sequence[Network]) -> bool:
    """Tell whether a second peering may join a connection, given its two VPCs' networks."""
    return bool(networks) and all(n.spec and n.spec.allow_connection_sharing for n in networks)


def first(users: Sequence[Peering]) -> Peering | None:
    """Return the peering that made or accepted a connection, or else its oldest user."""
    return min(users, key=lambda each: not (each.owns or each.accepts), default=None)


def objection(
    shared: SharedVpc, allowance: Allowance, namespace: str, id_: str | None
) -> Condition | None:
    """Return a refusal if the connection is another namespace's, and the network forbids that."""
    if allowance.network.allow_connection_sharing or id_ is None:
        return None
    seen = shared.vpc.connections.get(id_)
    near = shared.tenants(seen.far(shared.vpc.id).end.vpc if seen else None)
    holder = first([each for each in near if each.connection == id_])
    if holder is None or holder.namespace == namespace:
        return None
    return Condition(
        False,
        Reason.NOT_ALLOWED,
        f"cannot use {id_}: it is another namespace's, and the network {allowance.name} sets"
        " allowConnectionSharing to false; ask that namespace to route the range",
    )


def tables_using(shared: SharedVpc, id_: str | None) -> list[Address]:
    """Return the peerings whose owned tables have a route to a connection."""
    tables = (shared.vpc.tables[each] for each in shared.owned_tables)
    return list(filter(None, (shared.maker(t.tags) for t in tables if id_ in t.by_target)))


def guests(shared: SharedVpc, id_: str, namespace: str, users: Iterable[Peering]) -> list[str]:
    """Return the peerings of other namespaces that route to a connection."""
    every: list[Peering | Address] = [*(p for p in users if p.joined), *tables_using(shared, id_)]
    return sorted({f"{p.namespace}/{p.name}" for p in every if p.namespace != namespace})
