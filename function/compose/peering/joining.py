"""A connection belongs to its users: a second peering joins it, and the last one ends it.

While its owner has users, the connection has a tag that lets them inherit it. An owner that is an
Orphan, or is protected, takes that tag off. So it is known after the owner's objects have gone.
"""

from collections.abc import Sequence

from function.compose.call import VpcView
from function.policy import sharing
from function.state.keys import HERITABLE_TAG
from function.state.objects import ObservedConnection
from function.state.records import ConnectionRecord
from function.topology.model import Connection, End


def is_allowed(view: VpcView, peer: End | None) -> bool:
    vpcs = (view.vpc.id, peer.vpc) if peer else ()
    return sharing.is_allowed(list(filter(None, map(view.call.neighbours.networks.get, vpcs))))


def find(view: VpcView, peer: End | None, *, ownerless: bool) -> Connection | None:
    """Return the connection with a peer that another peering of this cluster has, or had."""
    seen = view.vpc.connection_with(peer.vpc) if peer and view.live else None
    if not (peer and seen and seen.far(view.vpc.id).end == peer and is_allowed(view, peer)):
        return None
    objects = objects_of(view, seen)
    if any(obj.deleting and not obj.retain for obj in objects):
        return None
    used = any(not obj.deleting for obj in objects)
    return seen if used or (ownerless and view.owner_of(seen.tags)) else None


def objects_of(view: VpcView, seen: Connection) -> list[ObservedConnection]:
    near = view.call.neighbours.including(seen.far(view.vpc.id).end.vpc)
    return [obj for obj in near if obj.known_id == seen.id]


def tags(view: VpcView, users: Sequence[ObservedConnection]) -> dict[str, str]:
    """Return what an owner tags its connection with for its users."""
    has_heir = any(obj.record.is_heir for obj in users)
    return {HERITABLE_TAG: "true"} if has_heir and not view.call.orphan else {}


def is_next(
    view: VpcView,
    record: ConnectionRecord,
    seen: Connection,
    observed: ObservedConnection,
    users: Sequence[ObservedConnection],
) -> bool:
    """Tell whether a peering inherits a connection that no other owns."""
    offered = view.live and HERITABLE_TAG in seen.tags and view.owner_of(seen.tags) is not None
    # One in another account or region cannot see the tag.
    place = record.source.account, record.source.region
    near = (obj for obj in users if (obj.record.source.account, obj.record.source.region) == place)
    older = (obj for obj in near if obj.record.is_heir and obj.age < observed.age)
    return offered and record.is_heir and not any(older)
