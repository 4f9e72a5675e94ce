"""One pair of VPCs has one connection, and one holder of it: the first."""

from collections.abc import Iterable
from typing import NamedTuple

from function.api.status import Reason
from function.compose import lifecycle
from function.compose.call import VpcView
from function.compose.peering import joining
from function.compose.peering.locate import OwnConnection, predecessors
from function.compose.result import Changes, RefusalError
from function.policy.sharing import tables_using
from function.state import keys, records
from function.state.objects import ObservedConnection
from function.topology.model import State


class SamePair(NamedTuple):
    """Who else has an object for a connection's pair of VPCs."""

    listed: bool  # The listing has this peering's own object, so it is no older than that.
    holders: tuple[ObservedConnection, ...]  # They made, or took over, a connection of the pair.
    users: tuple[ObservedConnection, ...]  # They rely on this very connection.
    accepters: tuple[ObservedConnection, ...]
    routed: bool = False  # A table that another peering owns has a route to this connection.


def listed_with(view: VpcView, conn: OwnConnection) -> Iterable[ObservedConnection]:
    """Return connection objects, among which are all those of a connection's two VPCs."""
    # An earlier release may have left a user's object with no label for its peer.
    peer = None if lifecycle.is_kept_for_others(view.call, conn.observed) else conn.record.peer
    return view.call.neighbours.including(peer.vpc if peer else None)


def same_pair(view: VpcView, conn: OwnConnection) -> SamePair:
    def pair(record: records.ConnectionRecord) -> set[str]:
        return {end.vpc for end in (record.source, record.peer) if end}

    call, mine = view.call, pair(conn.record)
    everyone = listed_with(view, conn)
    name = call.owner.object_name(conn.key)
    others = [
        obj
        for obj in everyone
        if (pair(obj.record) == mine or (conn.id and obj.known_id == conn.id))
        and (obj.owner, obj.namespace) != (call.owner, call.namespace)
        and not (obj.deleting or lifecycle.has_ended(view, obj))
    ]
    sharing = [obj for obj in others if conn.id and obj.known_id == conn.id]
    return SamePair(
        listed=any((obj.namespace, obj.name) == (call.namespace, name) for obj in everyone),
        holders=tuple(obj for obj in others if obj.record.owns),
        # Neither the far side's accepter nor its own peerSide is a user: they end with it.
        users=tuple(
            obj
            for obj in sharing
            if not obj.record.accepts or obj.record.source.vpc == view.vpc.id
            if not (obj.owner and call.owner.composes(obj.owner))
        ),
        accepters=tuple(obj for obj in sharing if obj.record.accepts),
        routed=bool(
            {*tables_using(view.shared, conn.id)}
            - {call.owner, view.former}
            - {obj.owner for obj in sharing}
        ),
    )


def _rank(view: VpcView, obj: ObservedConnection) -> tuple[object, ...]:
    seen = view.vpc.connections.get(obj.known_id or "")
    tag = obj.owner and obj.owner.tag(view.call.settings.operator_name)
    return (
        not (seen and seen.state is State.ACTIVE),
        not obj.record.sole,
        not (seen and seen.tags.get(keys.OWNER_TAG) == tag),
        obj.age,
    )


def _refusal(
    view: VpcView, conn: OwnConnection, id_: str | None, changes: Changes | None = None
) -> RefusalError:
    seen = view.vpc.connections.get(id_ or "")
    owner = view.owner_of(seen.tags) if seen else None
    # Another namespace's connection is not named.
    known = seen and (owner is None or owner.namespace == view.call.owner.namespace)
    peer = conn.record.peer
    incoming = seen and seen.state is State.PENDING and seen.accepter.end.vpc == view.vpc.id
    return RefusalError(
        Reason.DUPLICATE_PAIR,
        f"cannot peer {view.vpc.id} with {peer and peer.vpc} twice: they already have a connection"
        " or a request. To replace the peering that owns it, do not delete that one: set movedTo"
        " there, and movedFrom here. To use the connection without owning it, create this peering"
        " again with "
        + ("role: Accepter, with or without " if incoming else "")
        + f"existingPeeringId{f': {id_}' if known else ''}",
        changes=changes,
    )


def is_second_accepter(view: VpcView, conn: OwnConnection, others: SamePair) -> bool:
    """Tell whether another peering of this VPC accepts the connection, and sets its options."""
    observed = conn.observed
    return not conn.ended and any(
        observed is None or _rank(view, obj) < _rank(view, observed)
        for obj in others.accepters
        if conn.record.accepts and obj.record.source.vpc == view.vpc.id
    )


def refuse_second(view: VpcView, conn: OwnConnection, others: SamePair) -> None:
    """Raise RefusalError if another has the better claim to the connection."""
    observed = conn.observed
    if conn.previous is None and not all(
        lifecycle.has_ended(view, obj) for obj in predecessors(view)
    ):
        raise RefusalError(
            Reason.WAITING_FOR_DELETION,
            "waiting for ACK to finish deleting the connection of an earlier peering of this name",
            waiting=True,
        )
    if conn.record.borrows or (conn.ended and (conn.record.sole or not others.holders)):
        return
    if conn.record.accepts:
        if is_second_accepter(view, conn, others) and not joining.is_allowed(
            view, conn.record.peer
        ):
            # One that was allowed before keeps what it has.
            dropped = set() if conn.record.shares else {conn.key}
            raise _refusal(view, conn, conn.id, Changes(dropped=dropped))
        return
    if observed is None:
        _refuse_new(view, conn, others)
        return

    # AWS answers a second request for a pair with the first one's ID.
    foreign = bool(view.live and conn.seen and not view.owns(conn.seen.tags))
    better = [
        obj for obj in others.holders if conn.ended or _rank(view, obj) < _rank(view, observed)
    ]
    if better or (foreign and not conn.record.sole):
        changes = Changes()
        if observed.known_id or observed.error:
            stays = foreign or conn.ended or bool(others.users) or conn.seen is None
            changes = lifecycle.let_go(view.call, conn.key, observed, retain=stays)
        raise _refusal(view, conn, better[0].known_id if better else conn.id, changes)


def _refuse_new(view: VpcView, conn: OwnConnection, others: SamePair) -> None:
    if conn.previous is not None:
        return  # The object is only being replaced.
    if others.holders:
        raise _refusal(view, conn, others.holders[0].known_id)
    peer = conn.record.peer
    for connection in view.vpc.connections.values():
        same_pair = peer and connection.joins(peer.vpc)
        if same_pair and not connection.state.ended and connection.id != conn.id:
            raise _refusal(view, conn, connection.id)
