"""The objects that a cluster would hold: those that were given, and those that a plan asks for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.struct_pb2 import Struct

from function import api
from function.api.objects import Object, dig
from function.commands.manifests.documents import ManifestError
from function.commands.manifests.objects import Manifest
from function.compose import needs
from function.compose.wire import neighbours
from function.compose.wire.decode import RESOURCE_NAME
from function.state import ack, keys, read
from function.state.grants import Grant
from function.state.objects import ObservedConnection
from function.state.owner import Owner
from function.state.route_sets import RouteSet
from function.state.sides import Side

T = TypeVar("T")
Body = dict[str, Any]
Ref = tuple[str, str, str]  # A kind, a namespace and a name.

_READERS: dict[str, type[RouteSet | Grant]] = {api.ROUTE_SET: RouteSet, api.GRANT: Grant}
_NAME, _VPC = "metadata:name", "spec:vpcID"  # No label has such a key.
# Each call would get all of these. Networks are given to it by VPC instead, and peerings are
# listed only for a part of a network's status that no plan shows.
_UNLISTED = (api.NETWORK, api.PEERING, api.CLAIMED)


def ref_of(body: Object) -> Ref:
    return body["kind"], body["metadata"].get("namespace", ""), body["metadata"]["name"]


def mesh_of(manifest: Manifest) -> Owner | None:
    """Return the mesh that has composed a peering, if one has."""
    notes = dig(manifest.body, "metadata", "annotations")
    owner, key = (str(dig(notes, name) or "") for name in (keys.OWNER, RESOURCE_NAME))
    is_peering = (manifest.group, manifest.kind) == (api.GROUP, api.PEERING)
    is_side = is_peering and key.startswith(keys.SIDE_KEY)
    return Owner.parse(owner) if is_side and owner.endswith(f"/{api.MESH}") else None


def _terms(body: Body) -> dict[str, str]:
    """Return what an object can be selected by: its labels, its name and a table's VPC."""
    metadata = body["metadata"]
    own = {_NAME: metadata["name"], _VPC: str(dig(body, "spec", "vpcID") or "")}
    return (metadata.get("labels") or {}) | own


def _entries(kind: str, terms: Mapping[str, str]) -> list[tuple[str, ...]]:
    return [(kind,), *((kind, *term) for term in terms.items())]


def _struct(body: Body) -> Struct:
    struct = Struct()
    struct.update(body)
    return struct


def _spelled(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()


class Cluster:
    def __init__(self, manifests: Iterable[Manifest] = (), namespace: str = "default") -> None:
        """Take the ACK objects, sets, grants and meshes' peerings, or raise ManifestError."""
        self.bodies: dict[Ref, Body] = {}
        self._read: dict[Ref, dict[object, Any]] = {}  # What each reader has made of an object.
        self._composed: dict[str, dict[str, Ref]] = {}
        self._terms: dict[Ref, dict[str, str]] = {}
        self._index: dict[tuple[str, ...], dict[Ref, None]] = {}  # By kind, and by kind and term.
        for name in (api.ROUTE_SET_CRD, api.GRANT_CRD):
            self.put({"kind": api.CRD, "metadata": {"name": name}})
        for given in manifests:
            reader = _READERS.get(given.kind) if given.group == api.GROUP else None
            is_ack = given.body["apiVersion"] == ack.API_VERSION and given.kind in ack.ID_FIELDS
            if reader or is_ack or mesh_of(given):
                metadata = given.body["metadata"] | {"namespace": given.namespace or namespace}
                owner, key = (dig(metadata, "annotations", n) for n in (keys.OWNER, RESOURCE_NAME))
                body = given.body | {"metadata": metadata}
                try:
                    if reader:
                        metadata.setdefault("generation", reader.read(body).generation)
                    elif not is_ack:
                        Side.read(body)
                        body["status"] = {}  # As with any XR, the preview makes its own.
                    elif owner and key:
                        read.any_kind(body)
                    else:
                        read.observed(body, given.kind)
                    self.put(body, key if owner else None)
                except read.UNREADABLE:
                    cause = f"cannot read this {given.kind}; give it as kubectl prints it"
                    raise ManifestError(given.where(), cause) from None

    def put(self, body: Body, key: str | None = None) -> None:
        """Store an object. With a key, it is one that its owner has composed."""
        ref = ref_of(body)
        self.bodies[ref] = body
        self._read.pop(ref, None)
        if body["kind"] not in _UNLISTED and (terms := _terms(body)) != self._terms.get(ref):
            self._terms[ref] = terms
            for entry in _entries(body["kind"], terms):
                self._index.setdefault(entry, {})[ref] = None
        if key:
            self.composed(body["metadata"]["annotations"][keys.OWNER])[key] = ref

    def composed(self, owner: object) -> dict[str, Ref]:
        return self._composed.setdefault(str(owner), {})

    def refer(self, xr: Ref, owner: object) -> None:
        """List an XR's objects in its references, by which a mesh shows that they are its own."""
        body, fields = self.bodies[xr], ("kind", "namespace", "name")
        refs = [dict(zip(fields, ref, strict=True)) for ref in self.composed(owner).values()]
        self.put(body | {"spec": body["spec"] | {"crossplane": {"resourceRefs": refs}}})

    def as_stored(self, body: Body, now: float) -> Body:
        """Return an object as it is once applied, with what the cluster keeps of it."""
        old = self.bodies.get(ref_of(body), {})
        kept = old.get("metadata", {})
        created = kept.get("creationTimestamp") or _spelled(now)
        metadata = body["metadata"] | {"creationTimestamp": created, "generation": 1}
        if body["kind"] in api.CONTROLLED:
            # The controller's record stays.
            metadata["annotations"] = kept.get("annotations", {}) | metadata["annotations"]
        if body["kind"] in api.CONTROLLED or keys.MEMBERSHIP in metadata.get("annotations", {}):
            metadata["generation"] = kept.get("generation", 0) + (old.get("spec") != body["spec"])
        return body | {"metadata": metadata, "status": old.get("status") or {}}

    def delete(self, owner: object, key: str, now: float) -> Body:
        """Delete a composed object. A set or a grant stays until the controller removes it."""
        body = self.bodies[self.composed(owner).pop(key)]
        if body["kind"] in api.CONTROLLED:
            self.put(body | {"metadata": body["metadata"] | {"deletionTimestamp": _spelled(now)}})
        else:
            self.remove(ref_of(body))
        return body

    def remove(self, ref: Ref) -> None:
        self.bodies.pop(ref, None)
        self._terms.pop(ref, None)
        self._read.pop(ref, None)

    def read(self, reader: Callable[[Body], T], ref: Ref) -> T:
        """Read each version of an object once. The result is shared, and must not be changed."""
        results = self._read.setdefault(ref, {})
        if reader not in results:
            results[reader] = reader(self.bodies[ref])
        return cast(T, results[reader])

    def request(
        self, xr: Ref, owner: object, required: Mapping[str, fnv1.ResourceSelector]
    ) -> tuple[fnv1.RunFunctionRequest, list[ObservedConnection]]:
        """Return an XR's request, and beside it the connection objects that it requires."""
        req = fnv1.RunFunctionRequest(meta={"capabilities": [fnv1.CAPABILITY_REQUIRED_RESOURCES]})
        req.observed.composite.resource.CopyFrom(self.read(_struct, xr))
        for key, ref in self.composed(owner).items():
            req.observed.resources[key].resource.CopyFrom(self.read(_struct, ref))
        connections: set[Ref] = set()
        for key, selector in required.items():
            items, namespace = req.required_resources[key].items, selector.namespace
            refs = (ref for ref in self._required(key, selector) if namespace in ("", ref[1]))
            if key.startswith(needs.CONNECTIONS):
                connections.update(refs)
            else:
                for ref in refs:
                    items.add().resource.CopyFrom(self.read(_struct, ref))
        return req, list(filter(None, map(self.connection, sorted(connections))))

    def connection(self, ref: Ref) -> ObservedConnection | None:
        """Return a connection object as the function reads it in a listing."""
        return self.read(self._neighbour, ref)

    def _neighbour(self, body: Body) -> ObservedConnection | None:
        return neighbours.connection(self.read(_struct, ref_of(body)))

    def _required(self, key: str, selector: fnv1.ResourceSelector) -> Iterator[Ref]:
        if key.startswith(needs.TABLES):
            # Crossplane can only list them all, and the function reads just these.
            for vpc in (key.removeprefix(needs.TABLES), ""):
                yield from self.select(selector.kind, {_VPC: vpc})
        elif selector.match_name:
            yield from self.select(selector.kind, {_NAME: selector.match_name})
        else:
            yield from self.select(selector.kind, dict(selector.match_labels.labels))

    def select(self, kind: str, terms: Mapping[str, str]) -> Iterator[Ref]:
        for ref in min((self._index.get(entry, {}) for entry in _entries(kind, terms)), key=len):
            if ref in self._terms and terms.items() <= self._terms[ref].items():
                yield ref
