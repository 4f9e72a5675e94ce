"""Find a peering's connection, and tell how far in its life it is."""

import functools
from dataclasses import dataclass, replace

from function.api.peering import PeeringSpec, Role
from function.api.status import Reason
from function.compose import clusters, lifecycle
from function.compose.call import PeeringCall, VpcView
from function.compose.peering import identity, joining
from function.compose.peering.identity import Ends
from function.compose.result import RefusalError, StaleReadError
from function.policy.values import OWN_NAMESPACE
from function.state import keys
from function.state.objects import ObservedConnection
from function.state.records import ConnectionRecord, Mode, RouteRequest
from function.topology.model import Connection, End, State


@dataclass(frozen=True)
class OwnConnection:
    """What is known of a peering's connection."""

    record: ConnectionRecord
    id: str | None = None
    seen: Connection | None = None
    observed: ObservedConnection | None = None  # None: a new object is due.
    previous: RouteRequest | None = None  # None: nothing has been admitted for this connection.
    vanished: bool = False

    @functools.cached_property
    def state(self) -> State | None:
        if self.record.ended:
            return self.record.state
        if self.vanished:
            return State.DELETED
        return self.seen.state if self.seen else None

    @property
    def ended(self) -> bool:
        return self.state is not None and self.state.ended

    @property
    def active(self) -> bool:
        return self.state is State.ACTIVE

    @property
    def tracked(self) -> bool:
        """Whether its object and AWS both show it, and it is live."""
        return bool(self.observed and self.observed.id and self.seen and not self.ended)

    @property
    def awaits_request(self) -> bool:
        return self.observed is None and self.id is None and self.record.mode is Mode.ACCEPTED

    @property
    def outgoing(self) -> bool:
        """Whether the source VPC is the requester."""
        if self.seen:
            return self.seen.requester.end.vpc == self.record.source.vpc
        return self.record.mode is not Mode.ACCEPTED

    def cluster(self, view: VpcView) -> str | None:
        return clusters.of_connection(view, self.record, self.seen, self.observed)

    @property
    def key(self) -> str:
        return keys.connection_key(self.record.epoch)


def predecessors(view: VpcView) -> list[ObservedConnection]:
    """Return what is left of earlier peerings of this name."""
    call = view.call
    own = {obj.name for obj in call.composed.connections.values()}
    return [
        obj
        for obj in call.neighbours.including(OWN_NAMESPACE)
        if (obj.owner, obj.namespace) == (call.owner, call.namespace) and obj.name not in own
    ]


def follow(view: VpcView, current: ObservedConnection) -> OwnConnection:
    """Return the connection of an object that exists, or raise StaleReadError."""
    id_, record = current.known_id, current.record
    seen = view.vpc.connections.get(id_ or "")
    conn = OwnConnection(record, id_, seen, current, current.request)
    if record.ended:
        return conn
    if lifecycle.has_vanished(view, current):
        return replace(conn, vanished=True)
    if seen and (seen.state is State.ACTIVE or seen.state.ended):
        message = seen.message if seen.state.ended else ""
        state = State.DELETED if seen.state is State.DELETING else seen.state
        return replace(conn, record=record.but(state=state, message=message))
    if seen and seen.state is State.UNKNOWN:
        raise StaleReadError(f"AWS shows {id_} in a state that the function does not know")
    if record.state is State.ACTIVE:
        raise StaleReadError(
            f"{id_} was active, but this read shows it as {seen.state if seen else 'missing'}"
        )
    return conn


def locate(view: VpcView, call: PeeringCall, spec: PeeringSpec, ends: Ends) -> OwnConnection:
    """Return the connection that the peering has, or should now take up."""
    current = call.composed.connection
    if current is None:
        # An object whose deletion hangs keeps its name.
        epoch = max((obj.record.epoch + 1 for obj in predecessors(view)), default=0)
        return _new(view, call, spec, ends, epoch=epoch)
    conn = follow(view, current)
    epoch = current.record.epoch + 1
    if conn.ended:
        # The old object goes only once it is retained, or its deletion would hang.
        again = current.retain and view.live and current.record.mode is not Mode.EXISTING
        successor = _new(view, call, spec, ends, epoch=epoch, after=conn.id) if again else None
        if current.record.mode is Mode.ACCEPTED:
            return successor if successor and successor.id else conn
        # A guest that joined just as the owner left has not had its connection yet.
        missed = current.record.guest and not current.record.secured
        return successor if successor and (missed or call.retry != current.record.retry) else conn

    update: dict[str, object] = {"retry": call.retry}
    if conn.seen:
        update |= _ends_of(conn.seen, ends.source)
        if _accepts_existing(spec, conn.seen, ends.source):
            update["accepts_existing"] = True
    if view.live and lifecycle.is_stuck(view, current):
        conn = replace(conn, observed=None)
        update |= {"epoch": epoch, "sole": False}
    return replace(conn, record=conn.record.but(**update))


def _accepts_existing(spec: PeeringSpec, seen: Connection | None, source: End) -> bool:
    incoming = seen and seen.state is State.PENDING and seen.accepter.end.vpc == source.vpc
    return bool(incoming and spec.existing_peering_id and spec.role is Role.ACCEPTER)


def _ends_of(seen: Connection, source: End) -> dict[str, End]:
    # The source's own account is left as it was: that says whose credentials read it.
    near = seen.near(source.vpc).end
    return {
        "source": replace(source, account=source.account or near.account),
        "peer": seen.far(source.vpc).end,
    }


def _new(
    view: VpcView,
    call: PeeringCall,
    spec: PeeringSpec,
    ends: Ends,
    *,
    epoch: int,
    after: str | None = None,
) -> OwnConnection:
    source = replace(ends.source, account=ends.source.account or view.vpc.account)
    peer = ends.peer and replace(ends.peer, account=ends.peer.account or source.account)
    mode = identity.mode_of(spec)
    live = [c for c in view.vpc.connections.values() if not c.state.ended and c.id != after]
    if spec.existing_peering_id:
        seen = _existing(view, spec.existing_peering_id, source)
        region, account = spec.peer_region or source.region, spec.peer_owner_id or source.account
        said = End(spec.peer_vpc_id, region, account) if spec.peer_vpc_id else None
        peer = seen.far(source.vpc).end if seen else said
    elif mode is Mode.ACCEPTED:
        seen = next(
            (c for c in live if c.requester.end == peer and c.state is not State.INITIATING), None
        )
    else:
        mine = (c for c in live if c.tags.get(keys.OWNER_TAG) == view.tag)
        seen = next((c for c in mine if c.far(source.vpc).end == peer), None)
    # A move that lost its old peering is not finished by using what that one left.
    shared = (
        None
        if seen or spec.existing_peering_id
        else joining.find(view, peer, ownerless=not spec.moved_from)
    )
    shared = None if shared and shared.id == after else shared
    seen = seen or shared
    record = ConnectionRecord(
        mode=mode,
        source=source,
        peer=peer,
        epoch=epoch,
        retry=call.retry,
        guest=shared is not None,
        secured=bool(shared and not any(o.record.owns for o in joining.objects_of(view, shared))),
        shares=seen is not None and joining.is_allowed(view, peer),
        accepts_existing=_accepts_existing(spec, seen, source),
    )
    return OwnConnection(record, seen.id if seen else spec.existing_peering_id, seen)


def _existing(view: VpcView, id_: str, source: End) -> Connection | None:
    seen = view.vpc.connections.get(id_)
    if seen is None and view.live:
        raise RefusalError(
            Reason.CONNECTION_NOT_FOUND,
            f"existingPeeringId: {source.vpc} in {source.region} has no connection {id_}; check"
            " the ID, and that sourceVpcId is one of its two VPCs",
            waiting=True,
        )
    return seen
