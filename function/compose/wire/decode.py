"""Turn a request into a decision's values."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.struct_pb2 import Struct

from function.api.objects import Object
from function.api.settings import Settings
from function.compose import kinds, needs
from function.compose.call import Call, Networks
from function.compose.wire import cluster_id, mesh_member, neighbours, structs
from function.compose.wire.xr import Xr
from function.policy.networks import Network
from function.state import read
from function.state.grants import Grant
from function.state.keys import (
    CONNECTION_KEY,
    GRANT_KEY,
    KEY_PREFIX,
    OWNER,
    PEER_SIDE_KEY,
    ROUTE_SET_KEY,
    SIDE_KEY,
    endpoint_key,
    ledger_key,
    table_key,
)
from function.state.objects import Composed, ObservedConnection
from function.state.route_sets import RouteSet
from function.state.sides import Side

T = TypeVar("T")

RESOURCE_NAME = "crossplane.io/composition-resource-name"
_UNUSED = ("crossplane", "nextSteps")  # Of a composed peering's spec and status.
_SIDE_BYTES = 1000  # What a side counts as, of which little is kept. The largest mesh must fit.


class NoPeeringError(Exception):
    """Another kind's XR carries no peering, and never has."""


class Known(NamedTuple):
    """Neighbours that a preview has as values. To send them in each request would take long."""

    networks: Mapping[str, Network]  # All the cluster's, by VPC.
    connections: Sequence[ObservedConnection]  # Those that the request's requirements select.


class Decoded(NamedTuple):
    call: Call
    observed: Mapping[str, Struct]  # The function's own objects, by key.
    objects: Mapping[str, Object]  # Their annotations and specs, as plain values.
    keys: Set[str] = frozenset()  # What reading it requires, whatever its kind needs.


def own_objects(req: fnv1.RunFunctionRequest) -> dict[str, Struct]:
    resources = req.observed.resources
    return {key: resources[key].resource for key in resources if key.startswith(KEY_PREFIX)}


def _answers(req: fnv1.RunFunctionRequest) -> neighbours.Answers:
    return {
        key: [item.resource for item in resources[key].items]
        for resources in (req.extra_resources, req.required_resources)
        for key in resources
        if key.startswith(KEY_PREFIX)
    }


def _strays(answers: neighbours.Answers, xr: Xr, namespace: str) -> dict[str, Struct]:
    """Return listed objects that are this XR's, though its references may not show them.

    That is so after a restore, and when Crossplane's copy of the XR is stale.
    """
    strays = {}
    owner = str(xr.owner)
    for key, items in answers.items():
        if not key.startswith((needs.CONNECTIONS, needs.TABLES, needs.NAMED_TABLE)):
            continue
        for item in items:
            notes = structs.child(item, "metadata", "annotations")
            if structs.text(notes, OWNER) != owner:
                continue
            metadata = structs.to_dict(
                structs.child(item, "metadata"), ("managedFields", "annotations")
            )
            controllers = [ref.get("uid") for ref in metadata.get("ownerReferences") or ()]
            here = metadata.get("namespace") == namespace and not metadata.get("deletionTimestamp")
            name = structs.text(notes, RESOURCE_NAME)
            if here and controllers in ([], [xr.uid]) and name.startswith(KEY_PREFIX):
                strays[name] = item
    return strays


def _with_manifest(reader: Callable[[Object], T]) -> Callable[[Struct], tuple[T, Object]]:
    def both(struct: Struct) -> tuple[T, Object]:
        obj = structs.to_object(struct, _UNUSED)
        notes = obj["metadata"].get("annotations")
        return reader(obj), {"metadata": {"annotations": notes}, "spec": obj["spec"]}

    return both


# Each kind of key, the field of Composed that it goes in, and its reader.
_KINDS: tuple[tuple[str, str, Callable[[Struct], tuple[Any, Object]]], ...] = (
    (CONNECTION_KEY, "connections", _with_manifest(read.connection)),
    (table_key(""), "tables", _with_manifest(read.table)),
    (ledger_key(""), "ledgers", _with_manifest(read.table)),
    (endpoint_key(""), "endpoints", _with_manifest(read.endpoint)),
    (ROUTE_SET_KEY, "route_sets", _with_manifest(RouteSet.read)),
    (GRANT_KEY, "grants", _with_manifest(Grant.read)),
    (PEER_SIDE_KEY, "peer_side", _with_manifest(read.peer_side)),
    (SIDE_KEY, "sides", _with_manifest(Side.read)),
)
_BY_KEY = ("connections", "route_sets", "grants", "sides")


def composed_of(observed: Mapping[str, Struct]) -> tuple[Composed, dict[str, Object]]:
    """Read the function's own objects. One under a later release's key is left to be held."""
    fields: dict[str, Any] = {field: {} for _, field, _ in _KINDS}
    objects = {}
    for prefix, field, reader in _KINDS:
        size = _SIDE_BYTES if prefix == SIDE_KEY else None
        for key in sorted(key for key in observed if key.startswith(prefix)):
            name = key if field in _BY_KEY else key.removeprefix(prefix)
            fields[field][name], objects[key] = structs.once(reader, observed[key], size)
    return Composed(**fields | {"peer_side": fields["peer_side"].get("")}), objects


def _with_spec(xr: Xr, settings: Settings) -> Call:
    call = next((each for each in xr.parsed if each.settings is settings), None)
    call = call or kinds.of(xr.owner.kind).call(xr.call(settings), *xr.spec(settings))
    xr.parsed[:] = [call]
    return call


def decode(
    req: fnv1.RunFunctionRequest, xr: Xr, settings: Settings, known: Known | None = None
) -> Decoded:
    """Return the call, or raise InvalidError or NoPeeringError."""
    own = own_objects(req)
    if not own and (spec := xr.spec(settings))[0] is None:
        raise NoPeeringError(spec[1])
    answers = _answers(req)
    claims = (item for key in xr.claim_keys for item in answers.get(key, ()))
    claim = next((structs.to_object(item, ("status",)) for item in claims), None)
    call = _with_spec(xr.as_claimed(claim) if claim else xr, settings)
    if claim and "deletionTimestamp" in claim["metadata"]:
        call = replace(call, claim_deleted=True)
    observed = _strays(answers, xr, call.namespace) | own
    composed, objects = composed_of(observed)
    near = neighbours.decode(answers, namespace=call.namespace)
    if known:
        vpcs, by_name = known.networks.keys(), near.networks.named is not None
        networks = Networks(vpcs, known.networks.get, vpcs if by_name else None)
        near = replace(near, networks=networks, listed=known.connections)
    call = replace(call, composed=composed, neighbours=near, cluster_id=cluster_id.read(answers))
    keys = cluster_id.keys(answers, composed) | mesh_member.keys(call, xr, answers) | xr.claim_keys
    return Decoded(mesh_member.with_mesh_settings(call, xr, answers), observed, objects, keys)
