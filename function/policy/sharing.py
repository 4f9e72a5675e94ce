"""Peerings of one VPC that use the same connection."""

from collections.abc import Iterable, Iterator, Sequence

from function.analysis.words import commands
from function.api.status import Condition, NetworkStatus, Ownerless, Reason
from function.compose.call import VpcView
from function.policy import capacity
from function.policy.rules import Allowance
from function.state.keys import TABLE_TAG
from function.state.objects import ObservedConnection
from function.state.owner import Owner
from function.text import count

_LISTING_LAG = 30


def _who(obj: ObservedConnection) -> str:
    return f"{obj.namespace}/{obj.owner.name if obj.owner else obj.name}"


def _first(sharing: Sequence[ObservedConnection]) -> ObservedConnection | None:
    """Return the peering that made or accepted a connection, or else its oldest user."""
    return min(sharing, key=lambda obj: not (obj.record.owns or obj.record.accepts), default=None)


def objection(view: VpcView, grant: Allowance, namespace: str, id_: str | None) -> Condition | None:
    """Return a refusal if the connection is another namespace's, and the network forbids that."""
    if grant.network.allow_connection_sharing or id_ is None:
        return None
    seen = view.vpc.connections.get(id_)
    near = capacity.tenants(view, seen.far(view.vpc.id).end.vpc if seen else None)
    first = _first([obj for obj in near if obj.known_id == id_])
    if first is None or first.namespace == namespace:
        return None
    return Condition(
        False,
        Reason.NOT_ALLOWED,
        f"cannot use {id_}: it is another namespace's, and the network {grant.name} sets"
        " allowConnectionSharing to false; ask that namespace to route the range",
    )


def tables_using(view: VpcView, id_: str | None) -> list[Owner]:
    """Return the peerings whose owned tables have a route to a connection."""
    tables = (t for t in view.vpc.tables.values() if TABLE_TAG in t.tags and id_ in t.by_target)
    return list(filter(None, (view.owner_of(table.tags) for table in tables)))


def _guests(
    view: VpcView, id_: str, namespace: str, objects: Iterable[ObservedConnection]
) -> list[str]:
    """Return the peerings of other namespaces that route to a connection."""
    joined = {_who(obj) for obj in objects if obj.namespace != namespace and obj.record.joined}
    owners = (owner for owner in tables_using(view, id_) if owner.namespace != namespace)
    return sorted(joined.union(f"{owner.namespace}/{owner.name}" for owner in owners))


def users(view: VpcView, id_: str, objects: Iterable[ObservedConnection]) -> list[str]:
    """Tell a connection's holder that others rely on it. Only the network learns who they are."""
    guests = len(_guests(view, id_, view.call.namespace, objects))
    return [f"{id_} is also used by {count(guests, 'peering')} of other namespaces"] * bool(guests)


def across_namespaces(view: VpcView, tenants: Sequence[ObservedConnection]) -> Iterator[str]:
    """Describe the peerings that use another namespace's connection."""
    by_id: dict[str | None, list[ObservedConnection]] = {}
    for obj in tenants:
        by_id.setdefault(obj.known_id, []).append(obj)
    for id_, sharing in by_id.items():
        if id_ and (first := _first(sharing)):
            for who in _guests(view, id_, first.namespace, sharing):
                yield (
                    f"the peering {who} uses {id_} of {_who(first)}; to forbid that, set"
                    " allowConnectionSharing to false"
                )


def ownerless(view: VpcView) -> tuple[Ownerless, ...]:
    past = view.call.past.status
    before = past.ownerless_connections if isinstance(past, NetworkStatus) else ()
    since = {each.peering_id: each.since for each in before}
    return tuple(
        Ownerless(peering_id=id_, made_by=str(owner), since=since.get(id_) or view.now)
        for id_, owner in capacity.ownerless(view).items()
    )


def abandoned(view: VpcView, connections: Sequence[Ownerless]) -> Iterator[str]:
    """Describe the connections that have had no owner for longer than a listing can lag."""
    for each in connections:
        if view.time.reached(each.since + _LISTING_LAG):
            id_ = each.peering_id
            yield (
                f"{id_} is {view.vpc.connections[id_].state}, but the peering {each.made_by} that"
                " made it is gone; have a peering take it over with takeOwnership, or delete it: "
                + commands.delete_connection(view.region, id_)
            )
