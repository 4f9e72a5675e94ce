"""The objects that a cluster would hold: those that were given, and those that a plan asks for."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from crossplane.function import resource
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.struct_pb2 import Struct

from function import api
from function.api.objects import dig
from function.manifests.objects import Manifest, ManifestError
from function.plan.types import records
from function.plan.types.route_sets import RouteSet
from function.wire.decode import RESOURCE_NAME
from function.writers import ack
from function.writers.ack import read
from function.writers.ack.read import UNREADABLE

Body = dict[str, Any]
Ref = tuple[str, str, str]  # A kind, a namespace and a name.


def ref_of(body: Body) -> Ref:
    return body["kind"], body["metadata"].get("namespace", ""), body["metadata"]["name"]


def _spelled(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()


class Cluster:
    def __init__(self, manifests: Iterable[Manifest] = (), namespace: str = "default") -> None:
        """Take the ACK objects and the route sets among manifests, or raise ManifestError."""
        self.bodies: dict[Ref, Body] = {}
        self._structs: dict[Ref, Struct] = {}
        self._composed: dict[str, dict[str, Ref]] = {}
        for given in manifests:
            is_set = (given.group, given.kind) == (api.GROUP, api.ROUTE_SET)
            if is_set or (
                given.body["apiVersion"] == ack.API_VERSION and given.kind in ack.ID_FIELDS
            ):
                metadata = given.body["metadata"] | {"namespace": given.namespace or namespace}
                owner, key = (
                    dig(metadata, "annotations", n) for n in (records.OWNER, RESOURCE_NAME)
                )
                body = given.body | {"metadata": metadata}
                try:
                    if is_set:
                        metadata.setdefault("generation", RouteSet.read(body).generation)
                    elif owner and key:
                        read.any_kind(body)
                    else:
                        read.observed(body, given.kind)
                except UNREADABLE:
                    cause = f"cannot read this {given.kind}; give it as kubectl prints it"
                    raise ManifestError(given.where(), cause) from None
                self.put(body, key if owner else None)

    def put(self, body: Body, key: str | None = None) -> None:
        """Store an object. With a key, it is one that its owner has composed."""
        ref = ref_of(body)
        self.bodies[ref], self._structs[ref] = body, resource.dict_to_struct(body)
        if key:
            self.composed(body["metadata"]["annotations"][records.OWNER])[key] = ref

    def composed(self, owner: object) -> dict[str, Ref]:
        return self._composed.setdefault(str(owner), {})

    def as_stored(self, body: Body, now: float) -> Body:
        """Return an object as it is once applied, with what the cluster keeps of it."""
        old = self.bodies.get(ref_of(body), {"metadata": {}})
        created = old["metadata"].get("creationTimestamp") or _spelled(now)
        metadata = body["metadata"] | {"creationTimestamp": created, "generation": 1}
        if body["kind"] == api.ROUTE_SET:
            # The controller's record stays, and it answers each generation.
            metadata["annotations"] = (
                old["metadata"].get("annotations", {}) | metadata["annotations"]
            )
            metadata["generation"] = old["metadata"].get("generation", 0) + (
                old.get("spec") != body["spec"]
            )
        return body | {"metadata": metadata, "status": old.get("status") or {}}

    def delete(self, owner: object, key: str, now: float = 0) -> Body:
        """Delete a composed object. A set stays until the route controller removes it."""
        body = self.bodies[self.composed(owner).pop(key)]
        if body["kind"] == api.ROUTE_SET:
            self.put(body | {"metadata": body["metadata"] | {"deletionTimestamp": _spelled(now)}})
        else:
            self.remove(ref_of(body))
        return body

    def remove(self, ref: Ref) -> None:
        self.bodies.pop(ref, None)
        self._structs.pop(ref, None)

    def request(
        self, xr: Ref, owner: object, required: Mapping[str, fnv1.ResourceSelector]
    ) -> fnv1.RunFunctionRequest:
        req = fnv1.RunFunctionRequest(meta={"capabilities": [fnv1.CAPABILITY_REQUIRED_RESOURCES]})
        req.observed.composite.resource.CopyFrom(self._structs[xr])
        for key, ref in self.composed(owner).items():
            req.observed.resources[key].resource.CopyFrom(self._structs[ref])
        for key, selector in required.items():
            items = req.required_resources[key].items
            for ref in self.select(selector.kind, dict(selector.match_labels.labels)):
                if not selector.match_name or ref[1:] == (selector.namespace, selector.match_name):
                    items.add().resource.CopyFrom(self._structs[ref])
        return req

    def select(self, kind: str, labels: Mapping[str, str]) -> Iterator[Ref]:
        for ref, body in self.bodies.items():
            if ref[0] == kind and labels.items() <= (body["metadata"].get("labels") or {}).items():
                yield ref
