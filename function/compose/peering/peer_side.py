"""The VpcPeering that does the far side of a peering with peerSide."""

from function.api.common import DeletionPolicy
from function.api.peering import PeeringSpec, Role
from function.api.status import Condition, ConditionType, Reason
from function.compose.call import VpcView
from function.compose.desired import DesiredPeering
from function.compose.peering.locate import OwnConnection
from function.compose.result import Changes
from function.state import keys
from function.state.owner import Owner


def plan(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> Changes:
    """Plan the VpcPeering that does the far side."""
    source, peer, key = conn.record.source, conn.record.peer, keys.PEER_SIDE_KEY
    if spec.peer_side is None:
        waits = _is_leaving(view, spec)
        return Changes(retain={key: spec.orphan}) if waits else Changes(dropped={key})
    if peer is None or not (conn.id or view.call.composed.peer_side):
        return Changes()
    side = PeeringSpec.model_validate(
        {
            "role": Role.REQUESTER if spec.existing_peering_id else Role.ACCEPTER,
            "existingPeeringId": spec.existing_peering_id,
            "sourceVpcId": peer.vpc,
            "region": peer.region,
            "peerVpcId": source.vpc,
            "peerRegion": source.region,
            "peerCIDRs": spec.peer_side.cidrs,
            "routeTableSelector": spec.peer_side.route_table_selector,
            "allowDNSResolution": spec.allow_dns_resolution,
            "manageRoutes": spec.manage_routes,
            "deletionPolicy": view.call.policy,
            "movedFrom": view.former and view.former.far_side(view.call.namespace),
            "tags": spec.tags,
        }
    )
    address = Owner(**view.call.owner.far_side(view.call.namespace))
    desired = DesiredPeering(address, side.model_dump(mode="json", exclude_defaults=True))
    return Changes({key: desired})


def _is_leaving(view: VpcView, spec: PeeringSpec) -> bool:
    """Tell whether a far side that was removed must first get the policy that it leaves with."""
    side = view.call.composed.peer_side
    policy = DeletionPolicy.ORPHAN if spec.orphan else DeletionPolicy.DELETE
    return side is not None and not side.deleting and side.policy is not policy


def _is_ready(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> bool:
    """Tell whether the far side is Ready with the spec that it is to have."""
    call, planned = view.call, plan(view, spec, conn).objects.get(keys.PEER_SIDE_KEY)
    side, default = call.composed.peer_side, {"role": Role.REQUESTER}
    wanted = planned.spec if isinstance(planned, DesiredPeering) else None
    if side is None or (wanted and {**default, **wanted} != {**default, **side.spec}):
        return False
    # Crossplane raises its generation whenever it gains or loses an object, as at an upgrade. An
    # edit would have ended Routed above.
    routed = call.past.conditions.get(ConditionType.ROUTED)
    return side.ready or bool(side.was_ready and routed and routed.status)


def awaited(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> Condition | None:
    side = view.call.composed.peer_side
    if spec.peer_side is None:
        message = "peerSide was removed; waiting for the deletion policy to reach its peering"
        leaving = Condition(False, Reason.WAITING_FOR_PEER_SIDE, message)
        return leaving if _is_leaving(view, spec) else None
    if _is_ready(view, spec, conn):
        return None
    message = f"waiting for the peerSide peering: {side.message if side else 'it is being created'}"
    return Condition(False, Reason.WAITING_FOR_PEER_SIDE, message)
