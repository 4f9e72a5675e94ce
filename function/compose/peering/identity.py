"""Which VPCs and targets a peering names: given, referenced, found or defaulted, then pinned."""

from typing import NamedTuple

from function.api.peering import OwnRoute, PeeringSpec, Role, VpcRef
from function.api.status import Reason
from function.compose.call import PeeringCall, VpcView
from function.compose.peering import by_tags
from function.compose.result import RefusalError
from function.state.objects import Observed
from function.state.records import Mode
from function.topology.model import End


class Ends(NamedTuple):
    source: End
    peer: End | None  # None: an existing connection will tell.


def mode_of(spec: PeeringSpec) -> Mode:
    if spec.existing_peering_id:
        return Mode.EXISTING
    return Mode.ACCEPTED if spec.role is Role.ACCEPTER else Mode.REQUESTED


def pinned(call: PeeringCall) -> Ends | None:
    """Return the ends that the peering's objects were made for."""
    if connection := call.composed.connection:
        return Ends(connection.record.source, connection.record.peer)
    for obj in (*call.composed.tables.values(), *call.composed.endpoints.values()):
        if obj.vpc and obj.region:
            return Ends(End(obj.vpc, obj.region, obj.account), None)
    return None


def known_source(call: PeeringCall) -> End | None:
    """Return the source VPC if it can be told, even when the spec is refused."""
    if pins := pinned(call):
        return pins.source
    try:
        return _source(call, call.spec) if call.spec else None
    except RefusalError:
        return None


def resolve(call: PeeringCall, spec: PeeringSpec) -> Ends:
    """Return the peering's ends, or raise RefusalError."""
    pins = pinned(call)
    if pins:
        _refuse_change(call, spec, pins)
    source = pins.source if pins else _source(call, spec)
    return Ends(source, (pins and pins.peer) or _peer(call, spec, source))


def _referenced(call: PeeringCall, ref: VpcRef | None, field: str) -> Observed | None:
    if ref is None:
        return None
    vpc = call.neighbours.references.get((ref.KIND, ref.name))
    if vpc and vpc.id:
        return vpc
    state = (vpc.error or "has no ID yet") if vpc else "does not exist yet"
    raise RefusalError(
        Reason.WAITING_FOR_REFERENCE,
        f"waiting for {field}: the ACK VPC {call.namespace}/{ref.name} {state}",
        waiting=True,
    )


def target(view: VpcView, route: OwnRoute) -> str | None:
    ref = route.target_ref
    found = ref and view.call.neighbours.references.get((ref.kind, ref.name))
    return route.target or (found.id if found else None)


def _source(call: PeeringCall, spec: PeeringSpec) -> End:
    ref = _referenced(call, spec.source_vpc_ref, "sourceVpcRef")
    vpc = ref.id if ref else spec.source_vpc_id or call.settings.source_vpc_id
    if spec.source_vpc_selector:
        vpc = by_tags.source(call, spec, spec.source_vpc_selector)
    if not vpc:
        raise RefusalError(
            Reason.INVALID_SPEC,
            "sourceVpcId: is required; give it or sourceVpcRef, or set SOURCE_VPC_ID",
        )
    network = call.neighbours.networks.get(vpc)
    governed = network and network.spec
    if governed and spec.region not in (None, governed.region):
        raise RefusalError(
            Reason.INVALID_SPEC, f"region: {vpc} is in {governed.region}, not {spec.region}"
        )
    known = governed.region if governed else ref.region if ref else None
    region = spec.region or known or call.settings.region
    if not region:
        raise RefusalError(Reason.INVALID_SPEC, "region: is required; give it, or set AWS_REGION")
    account = ref.account if ref else call.settings.source_account_id
    return End(vpc, region, governed.account_id if governed else account)


def _peer(call: PeeringCall, spec: PeeringSpec, source: End) -> End | None:
    ref = _referenced(call, spec.peer_vpc_ref, "peerVpcRef")
    vpc = ref.id if ref else spec.peer_vpc_id
    if spec.peer_vpc_selector:
        vpc = by_tags.peer(call, spec, spec.peer_vpc_selector, source)
    if spec.existing_peering_id or not vpc:
        return None
    return End(
        vpc,
        spec.peer_region or (ref and ref.region) or source.region,
        spec.peer_owner_id or (ref and ref.account) or source.account,
    )


def mismatch(spec: PeeringSpec, source: End, peer: End | None) -> tuple[str, str, str] | None:
    """Return the first field that the spec gives otherwise: its name, its value and the truth."""
    facts = (
        ("sourceVpcId", spec.source_vpc_id, source.vpc),
        ("region", spec.region, source.region),
        ("peerVpcId", spec.peer_vpc_id, peer and peer.vpc),
        ("peerOwnerId", spec.peer_owner_id, peer and peer.account),
        ("peerRegion", spec.peer_region, peer and peer.region),
    )
    return next(
        ((f, given, real) for f, given, real in facts if given and real and given != real), None
    )


def _refuse_change(call: PeeringCall, spec: PeeringSpec, pins: Ends) -> None:
    # CEL guards the function's own kinds. Another XR kind, or a local render, has only this.
    changed = mismatch(spec, *pins)
    connection = call.composed.connection
    if connection and connection.record.mode is not mode_of(spec):
        changed = ("role and existingPeeringId", mode_of(spec), connection.record.mode)
    elif connection and spec.existing_peering_id not in (None, connection.known_id):
        changed = ("existingPeeringId", str(spec.existing_peering_id), str(connection.known_id))
    if changed:
        field, given, real = changed
        raise RefusalError(
            Reason.IMMUTABLE_FIELD,
            f"{field}: cannot change from {real} to {given}; change it back, or make a new peering",
        )
