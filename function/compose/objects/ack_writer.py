"""Turn intents into ACK's objects."""

from typing import Any

from function.compose.call import VpcView
from function.compose.intents import ConnectionIntent, EndpointIntent, Intents, Written
from function.compose.objects import ack_objects, owned_tables
from function.compose.result import Changes
from function.state import ack, keys

# ACK resets nothing when a policy is removed, so the default is spelled out.
ALLOW_ALL = (
    '{"Statement":[{"Action":"*","Effect":"Allow","Principal":"*","Resource":"*"}],'
    '"Version":"2008-10-17"}'
)


def write(view: VpcView, intents: Intents) -> Written:
    written = Written()
    for table in intents.tables:
        one = owned_tables.write(view, table)
        written.changes.add(one.changes)
        written.tables |= one.tables
    for endpoint in intents.endpoints:
        written.changes.add(_endpoint(view, endpoint))
    if intents.connection:
        written.changes.add(_connection(view, intents.connection))
    return written


def _connection(view: VpcView, intent: ConnectionIntent) -> Changes:
    record, observed = intent.record, intent.observed
    key = keys.connection_key(record.epoch)
    name, read_only = view.call.owner.object_name(key), not intent.writable
    obj = ack_objects.manifest(
        view,
        ack.CONNECTION,
        name,
        observed,
        intent.cluster,
        retain=intent.retain,
        read_only=read_only,
        adopt=intent.id,
    )
    seen = None if record.ended else view.vpc.connections.get(intent.id or "")
    drifted = seen is not None and ack_objects.lacks(seen.tags, intent.tags.items())
    spec: dict[str, Any] = obj["spec"]
    # ACK wants false while a request is pending, and true after: anything else is an error.
    spec["acceptRequest"] = intent.accept or bool(observed and observed.accept)
    spec["tags"] = ack_objects.waking_tags(view, intent.tags, observed, drifted=drifted)
    ends = (record.source, record.peer)
    requester, accepter = ends if intent.outgoing else ends[::-1]
    if intent.dns[0] is not None and intent.dns[1] is None:
        # ACK sends a requester's option only along with another difference. It reads vpcID back,
        # so leaving that out is one, and the empty reference satisfies its validation.
        spec["vpcRef"] = {}
    elif requester:
        spec["vpcID"] = requester.vpc
    # Without the peer's fields an ACK that ignores adoption cannot send a request instead.
    if accepter and not ack_objects.is_adopting(obj):
        spec |= {"peerVPCID": accepter.vpc, "peerRegion": accepter.region}
        spec |= {"peerOwnerID": accepter.account} if accepter.account else {}
    for side, value in zip(("requester", "accepter"), intent.dns, strict=True):
        if value is not None:
            spec[f"{side}PeeringConnectionOptions"] = {"allowDNSResolutionFromRemoteVPC": value}

    vpcs = (end.vpc if end else keys.UNKNOWN_PEER for end in ends)
    obj["metadata"]["labels"] |= {keys.vpc_label(vpc): "true" for vpc in vpcs}
    obj["metadata"]["annotations"] |= {keys.ORPHAN: "true"} if view.call.orphan else {}
    ack_objects.store(obj, keys.CONNECTION, record)
    ack_objects.store(obj, keys.ROUTE_REQUEST, intent.request)
    return Changes({key: obj})


def _endpoint(view: VpcView, intent: EndpointIntent) -> Changes:
    key, observed = keys.endpoint_key(intent.name), view.call.composed.endpoints.get(intent.name)
    name = view.call.owner.object_name(key)
    obj = ack_objects.owned(view, ack.ENDPOINT, key, name, observed, intent.tagged)
    if isinstance(obj, Changes):
        return obj
    seen = view.vpc.live_endpoints.get((observed and observed.known_id) or intent.tagged or "")
    drifted = False
    if observed and seen:
        drifted = seen.tables != set(observed.tables) or ack_objects.lacks(seen.tags, observed.tags)
    obj["spec"] = {
        "vpcID": view.vpc.id,
        "serviceName": intent.service,
        "vpcEndpointType": "Gateway",
        "routeTableIDs": sorted(
            seen.tables if seen and ack_objects.is_adopting(obj) else intent.tables
        ),
        "policyDocument": intent.policy or ALLOW_ALL,
        "tags": ack_objects.waking_tags(view, intent.tags, observed, drifted=drifted),
    }
    return Changes({key: obj})
