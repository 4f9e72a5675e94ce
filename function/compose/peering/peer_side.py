"""The far side: composing it, and telling whether the way back works."""

from collections.abc import Sequence
from typing import NamedTuple

from function import api
from function.analysis import way_back
from function.analysis.way_back import Verdict, WayBack
from function.analysis.words import commands, return_path, steps
from function.analysis.words.steps import NextStep
from function.api import objects
from function.api.common import DeletionPolicy
from function.api.peering import PeeringSpec, Role
from function.api.status import Condition, ConditionType, Reason
from function.compose import advice
from function.compose.call import VpcView
from function.compose.peering import connection
from function.compose.peering.locate import OwnConnection
from function.compose.result import Changes
from function.state import keys
from function.state.records import Mode
from function.text import listed
from function.topology.model import State, TableRoute, Vpc


def plan(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> Changes:
    """Plan the VpcPeering that does the far side."""
    source, peer, key = conn.record.source, conn.record.peer, keys.PEER_SIDE_KEY
    if spec.peer_side is None:
        waits = _is_leaving(view, spec)
        return Changes(retain={key: spec.orphan}) if waits else Changes(dropped={key})
    if peer is None or not (conn.id or view.call.composed.peer_side):
        return Changes()
    selector = spec.peer_side.route_table_selector
    side = PeeringSpec.model_validate(
        {
            "role": Role.REQUESTER if spec.existing_peering_id else Role.ACCEPTER,
            "existingPeeringId": spec.existing_peering_id,
            "sourceVpcId": peer.vpc,
            "region": peer.region,
            "peerVpcId": source.vpc,
            "peerRegion": source.region,
            "peerCIDRs": spec.peer_side.cidrs,
            "routeTableSelector": selector,
            "allowDNSResolution": spec.allow_dns_resolution,
            "manageRoutes": spec.manage_routes,
            "deletionPolicy": DeletionPolicy.ORPHAN if view.call.orphan else DeletionPolicy.DELETE,
            "movedFrom": view.former and view.former.far_side(view.call.namespace),
            "tags": spec.tags,
        }
    )
    owner = view.call.owner
    metadata = owner.far_side(view.call.namespace)
    obj = objects.document(
        api.PEERING, metadata, side.model_dump(mode="json", exclude_defaults=True)
    )
    obj["metadata"]["annotations"] = {keys.OWNER: str(owner)}
    return Changes({key: obj})


def _is_leaving(view: VpcView, spec: PeeringSpec) -> bool:
    """Tell whether a far side that was removed must first get the policy that it leaves with."""
    side = view.call.composed.peer_side
    policy = DeletionPolicy.ORPHAN if spec.orphan else DeletionPolicy.DELETE
    return side is not None and not side.deleting and side.policy is not policy


def _is_ready(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> bool:
    """Tell whether the far side is Ready with the spec that it is to have."""
    call, planned = view.call, plan(view, spec, conn).objects.get(keys.PEER_SIDE_KEY)
    side, default = call.composed.peer_side, {"role": Role.REQUESTER}
    if side is None or (planned and {**default, **planned["spec"]} != {**default, **side.spec}):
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


class Returned(NamedTuple):
    condition: Condition
    steps: Sequence[NextStep] = ()  # What would make it true.
    warnings: Sequence[str] = ()
    routes: Sequence[TableRoute] = ()  # Those that the steps add.


def _manifest(view: VpcView, conn: OwnConnection, instead_of: str, does: str) -> list[NextStep]:
    source, peer = conn.record.source, conn.record.peer
    if peer is None:
        return []
    existing = None if conn.outgoing and conn.record.mode is Mode.REQUESTED else conn.id
    why = (
        f"instead of {instead_of}: if that account runs this function too, apply this manifest in"
        f" one of its namespaces. It {does}"
    )
    if source.account is None and peer.account:
        why += (
            f". First set its peerOwnerId to the account of {source.vpc}, which is not known here"
        )
    manifest = advice.far_side(view.call.owner.name, source, peer, existing=existing)
    return [NextStep(steps.owner(peer.vpc, peer.account), why, manifest=manifest)]


def acceptance_steps(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> list[NextStep]:
    """Return what the accepting account's owner can do, if the function cannot do it."""
    if conn.state is not State.PENDING or conn.seen is None or spec.peer_side:
        return []
    if conn.record.accepts or connection.accepts_itself(view, spec, conn):
        return []
    id_, accepter = conn.seen.id, conn.seen.accepter.end
    accept = NextStep(
        steps.owner(accepter.vpc, accepter.account),
        f"{id_}, from {conn.seen.requester.end.vpc}, carries no traffic until it is accepted",
        (commands.accept(accepter.region, id_),),
    )
    manifest = _manifest(view, conn, f"the command that accepts {id_}", "accepts, and routes back")
    return [accept, *(manifest if conn.record.mode is Mode.REQUESTED else [])]


def return_routed(
    view: VpcView, spec: PeeringSpec, conn: OwnConnection, peer: Vpc | None
) -> Returned:
    """Judge the way back: the ReturnRouted condition."""
    if conn.seen is None or not conn.active:
        return Returned(connection.NOT_ACTIVE)
    id_, far = conn.seen.id, conn.seen.far(view.vpc.id)
    verdict, gaps, tables = (
        way_back.judge(view.vpc, peer, id_) if peer else WayBack(Verdict.UNKNOWN)
    )
    missing = return_path.describe(gaps, view.vpc)
    if verdict is Verdict.EVERY_SENDER:
        message = f"{far.end.vpc} routes back in {listed(tables)}"
        if not gaps or awaited(view, spec, conn):
            return Returned(Condition(True, Reason.RETURN_ROUTED, message))
        message += f", but has {missing}"
        return Returned(Condition(True, Reason.RETURN_ROUTED, message), warnings=[message])

    why = f"the replies of {far.end.vpc} need a route back through {id_}"
    if peer is None or verdict is Verdict.UNKNOWN:
        ours = way_back.ranges(view.vpc, far.cidrs)
        message = (
            f"cannot check the routes back: the tables, subnets or prefix lists of {far.end.vpc}"
            f" cannot be read; account {far.end.account} must route {listed(ours)} to {id_}"
        )
        condition = Condition(None, Reason.PEER_UNREADABLE, message)
        why += (
            ", and its tables cannot be checked. This command adds that route to each table with"
            " no route to the range, unless that could cut off another peering"
        )
        cures = [commands.route_everywhere(far.end, cidr, id_) for cidr in ours]
        seen = peer.tables.values() if peer else ()
        routes = [TableRoute(t.id, c, id_) for t in seen for c in ours if c not in t.by_destination]
    else:
        reason = Reason.NO_RETURN_ROUTE if verdict is Verdict.NONE else Reason.PARTIAL_RETURN_ROUTE
        condition = Condition(False, reason, f"{far.end.vpc} has {missing}")
        cures = list(return_path.cures(gaps, view.vpc, peer, id_))
        routes = [
            TableRoute(t.id, cidr, id_) for t, cidr in return_path.lacking(gaps, view.vpc, id_)
        ]
    if spec.peer_side:
        return Returned(condition)
    by_hand = NextStep(steps.owner(far.end.vpc, far.end.account), why, tuple(cures))
    manifest = _manifest(view, conn, "the commands that route back", "routes all the VPC's tables")
    return Returned(condition, [*steps.some([by_hand], "audit"), *manifest], routes=routes)
