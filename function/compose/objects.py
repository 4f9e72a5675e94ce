"""Make Kubernetes objects from a decision. Nothing is decided here."""

import json
from collections.abc import Mapping
from typing import Any

from function import api
from function.api.objects import Object, dig, document
from function.compose.call import Call
from function.compose.desired import (
    AckObject,
    Desired,
    DesiredConnection,
    DesiredEndpoint,
    DesiredGrant,
    DesiredPeering,
    DesiredSet,
    DesiredTable,
)
from function.state import ack, ack_routes, keys
from function.state.records import Retargets, stored

# ACK resets nothing when a policy is removed, so the default is spelled out.
ALLOW_ALL = (
    '{"Statement":[{"Action":"*","Effect":"Allow","Principal":"*","Resource":"*"}],'
    '"Version":"2008-10-17"}'
)


def make(call: Call, desired: Desired) -> dict[str, Any]:
    match desired:
        case DesiredConnection():
            return _connection(call, desired)
        case DesiredTable():
            return _table(call, desired)
        case DesiredEndpoint():
            return _endpoint(call, desired)
        case DesiredSet():
            return _route_set(call, desired)
        case DesiredGrant():
            return _grant(call, desired)
        case DesiredPeering():
            return _peering(call, desired)


def _ack(
    call: Call, kind: str, common: AckObject, spec: Object, own_notes: Mapping[str, str]
) -> dict[str, Any]:
    notes = {keys.OWNER: str(call.owner), ack.REGION: common.region, **own_notes}
    if common.id:
        # Restored from a backup, without its status, the object must not be created again.
        notes |= {ack.ADOPTED: "true", keys.ID: common.id}
    if common.id_since is not None:
        notes[keys.ID_SINCE] = str(common.id_since)
    if common.adopt:
        notes[ack.ADOPTION_POLICY] = "adopt"
        notes[ack.ADOPTION_FIELDS] = json.dumps({ack.ID_FIELDS[kind]: common.adopt})
    if common.cluster:
        notes[keys.CLUSTER] = common.cluster
    # Both are always set, because ACK's defaults and a namespace's annotations could differ.
    notes[ack.DELETION_POLICY] = "retain" if common.retain else "delete"
    notes[ack.READ_ONLY] = "true" if common.read_only else "false"
    return {
        "apiVersion": ack.API_VERSION,
        "kind": kind,
        "metadata": _metadata(call, common.name, common.vpc, notes),
        "spec": {**spec, "tags": [{"key": key, "value": value} for key, value in common.tags]},
    }


def _metadata(call: Call, name: str, vpc: str, notes: Mapping[str, str]) -> Object:
    labels = {keys.SOURCE_LABEL: vpc}
    return {"name": name, "namespace": call.namespace, "labels": labels, "annotations": notes}


def _connection(call: Call, desired: DesiredConnection) -> dict[str, Any]:
    ends = (desired.record.source, desired.record.peer)
    requester, accepter = ends if desired.outgoing else ends[::-1]
    spec: dict[str, Any] = {"acceptRequest": desired.accept}
    if desired.dns[0] is not None and desired.dns[1] is None:
        # ACK sends a requester's option only along with another difference. It reads vpcID back,
        # so leaving that out is one, and the empty reference satisfies its validation.
        spec["vpcRef"] = {}
    elif requester:
        spec["vpcID"] = requester.vpc
    # Without the peer's fields an ACK that ignores adoption cannot send a request instead.
    if accepter and not desired.ack.adopt:
        spec |= {"peerVPCID": accepter.vpc, "peerRegion": accepter.region}
        spec |= {"peerOwnerID": accepter.account} if accepter.account else {}
    for side, value in zip(("requester", "accepter"), desired.dns, strict=True):
        if value is not None:
            spec[f"{side}PeeringConnectionOptions"] = {"allowDNSResolutionFromRemoteVPC": value}

    notes = {keys.CONNECTION: stored(desired.record), keys.ROUTE_REQUEST: stored(desired.request)}
    notes |= {keys.ORPHAN: "true"} if call.orphan else {}
    obj = _ack(call, ack.CONNECTION, desired.ack, spec, notes)
    vpcs = (end.vpc if end else keys.UNKNOWN_PEER for end in ends)
    obj["metadata"]["labels"] |= {keys.vpc_label(vpc): "true" for vpc in vpcs}
    return obj


def _table(call: Call, desired: DesiredTable) -> dict[str, Any]:
    # The list is always there: one that an apply omits keeps what adoption saved in it.
    spec: dict[str, Any] = {"routes": list(map(ack_routes.write, desired.routes))}
    # Without vpcID an ACK that ignores adoption cannot create a table instead.
    spec |= {} if desired.ack.adopt else {"vpcID": desired.ack.vpc}
    retargets = desired.retargets
    notes = {keys.RETARGETS: stored(Retargets(routes=retargets))} if retargets else {}
    return _ack(call, ack.TABLE, desired.ack, spec, notes)


def _endpoint(call: Call, desired: DesiredEndpoint) -> dict[str, Any]:
    spec = {
        "vpcID": desired.ack.vpc,
        "serviceName": desired.service,
        "vpcEndpointType": "Gateway",
        "routeTableIDs": sorted(desired.tables),
        "policyDocument": desired.policy or ALLOW_ALL,
    }
    return _ack(call, ack.ENDPOINT, desired.ack, spec, {})


def _route_set(call: Call, desired: DesiredSet) -> dict[str, Any]:
    notes = {keys.OWNER: str(call.owner), keys.SELECTION: stored(desired.selection)}
    notes |= {keys.CLUSTER: desired.cluster} if desired.cluster else {}
    metadata = _metadata(call, desired.name, desired.spec.vpc_id, notes)
    return document(
        api.ROUTE_SET, metadata, desired.spec.model_dump(mode="json", exclude_none=True)
    )


def _grant(call: Call, desired: DesiredGrant) -> dict[str, Any]:
    spec, notes = desired.spec, {keys.OWNER: str(call.owner)}
    notes[keys.LINGERING] = stored(desired.lingering)
    vpcs = spec.vpc_id, spec.other.vpc_id
    metadata = _metadata(call, desired.name, vpcs[not spec.is_source], notes)
    metadata = {
        **metadata,
        "labels": metadata["labels"] | {keys.vpc_label(v): "true" for v in vpcs},
    }
    return document(api.GRANT, metadata, spec.model_dump(mode="json", exclude_none=True))


def _peering(call: Call, desired: DesiredPeering) -> dict[str, Any]:
    notes, address = {keys.OWNER: str(call.owner)}, desired.address
    if desired.memberships:
        notes[keys.MEMBERSHIP], notes[keys.PEER_MEMBERSHIP] = desired.memberships
        notes |= {api.RETRY_ANNOTATION: call.retry} if call.retry else {}
    metadata = {"name": address.name, "namespace": address.namespace, "annotations": notes}
    return document(api.PEERING, metadata, desired.spec)


def differs(desired: Object, observed: Object) -> bool:
    """Tell whether applying an object would change anything."""
    notes = dig(observed, "metadata", "annotations") or {}
    wanted, spec = desired["metadata"]["annotations"], observed.get("spec") or {}
    gone = (key in notes and key not in wanted for key in keys.PASSING)
    # ACK's own patches leave an empty list out.
    edits = (spec.get(k, [] if v == [] else None) != v for k, v in desired["spec"].items())
    return not wanted.items() <= notes.items() or any(gone) or any(edits)
