"""Observing, deleting and applying an XR's composed objects."""

import random
from collections.abc import Mapping
from contextlib import suppress

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.sandbox.crossplane.cache import Cache
from function.sandbox.crossplane.pipeline import ComposeError
from function.sandbox.crossplane.structs import to_object
from function.sandbox.kube import Invalid, Kube, NotFound, Object, Ref
from function.sandbox.validation import NAME

XR_MANAGER = "apiextensions.crossplane.io/composite"
RESOURCE_NAME = "crossplane.io/composition-resource-name"
COMPOSITE_LABEL = "crossplane.io/composite"
CLAIM_LABELS = ("crossplane.io/claim-name", "crossplane.io/claim-namespace")
LABELS = (COMPOSITE_LABEL, *CLAIM_LABELS)


def suffix(rng: random.Random) -> str:
    """Return the random end of a generated name."""
    return "".join(rng.choices("bcdfghjklmnpqrstvwxz2456789", k=5))


def references(xr: Object) -> list[Ref]:
    """Return the addresses in an XR's resourceRefs."""
    spec, namespace = xr.get("spec", {}), xr["metadata"].get("namespace")
    return [
        Ref(item["apiVersion"], item["kind"], namespace or item.get("namespace", ""), item["name"])
        for item in spec.get("resourceRefs") or spec.get("crossplane", {}).get("resourceRefs", ())
    ]


def observe(kube: Kube, cache: Cache, xr: Object) -> dict[str, Object]:
    """Return the XR's objects by their names in the composition."""
    observed = {}
    for ref in references(xr):
        obj = cache.get(ref) or kube.get(ref)
        if obj is None:
            continue
        metadata = obj["metadata"]
        controllers = [o["uid"] for o in metadata.get("ownerReferences", ()) if o.get("controller")]
        if controllers not in ([], [xr["metadata"]["uid"]]):
            continue
        name = metadata.get("annotations", {}).get(RESOURCE_NAME)
        if not name:
            raise ComposeError(f"{ref} has no {RESOURCE_NAME} annotation")
        observed[name] = obj
    return observed


def render(
    xr: Object, desired: fnv1.State, observed: Mapping[str, Object], rng: random.Random
) -> dict[str, Object]:
    """Return the desired objects as they will be applied."""
    own = xr["metadata"]
    labels = {key: value for key, value in own["labels"].items() if key in LABELS}
    owner = {key: xr[key] for key in ("apiVersion", "kind")} | {
        "name": own["name"],
        "uid": own["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
    rendered = {}
    for name in sorted(desired.resources):
        obj = to_object(desired.resources[name].resource)
        if not (obj.get("apiVersion") and obj.get("kind")):
            raise ComposeError(f'desired resource "{name}" has no apiVersion or no kind')
        metadata = dict(obj.get("metadata") or {})
        if name in observed:
            # An object keeps its address, whatever the function now calls it.
            metadata.pop("namespace", None)
            metadata |= Ref.of(observed[name]).stub()["metadata"]
        if "namespace" in own:
            metadata["namespace"] = own["namespace"]
        if not metadata.get("name"):
            prefix = metadata.get("generateName") or f"{labels[COMPOSITE_LABEL]}-"
            metadata["name"] = prefix + suffix(rng)
        if len(metadata["name"]) > 253 or not NAME.fullmatch(metadata["name"]):
            raise ComposeError(f'desired resource "{name}" has the invalid name {metadata["name"]}')
        metadata["labels"] = (metadata.get("labels") or {}) | labels
        metadata["annotations"] = (metadata.get("annotations") or {}) | {RESOURCE_NAME: name}
        others = [o for o in metadata.get("ownerReferences") or () if o.get("uid") != own["uid"]]
        metadata["ownerReferences"] = [*others, owner]
        rendered[name] = obj | {"metadata": metadata}
    return rendered


def delete_omitted(
    kube: Kube, observed: Mapping[str, Object], desired: Mapping[str, Object]
) -> None:
    for name, obj in observed.items():
        if name in desired:
            continue
        # Crossplane updates before it deletes, so an object that it read stale is a Conflict.
        version = obj["metadata"]["resourceVersion"]
        patch = {"metadata": {"resourceVersion": version, "labels": dict.fromkeys(LABELS)}}
        with suppress(NotFound):
            kube.patch(Ref.of(obj), patch, "crossplane")
            kube.delete(Ref.of(obj))


def record(kube: Kube, xr: Object, desired: Mapping[str, Object], *, legacy: bool) -> None:
    """Write the XR's resourceRefs."""
    items = []
    for ref in sorted(map(Ref.of, desired.values())):
        item = {"apiVersion": ref.api_version, "kind": ref.kind, "name": ref.name}
        if ref.namespace and "namespace" not in xr["metadata"]:
            item["namespace"] = ref.namespace
        items.append(item)
    spec = {"resourceRefs": items}
    kube.apply(Ref.of(xr).stub() | {"spec": spec if legacy else {"crossplane": spec}}, XR_MANAGER)


def apply(
    kube: Kube, xr: Object, desired: Mapping[str, Object], rng: random.Random
) -> dict[str, str]:
    """Apply the objects in no order. Return, by name, why any was invalid."""
    manager = f"apiextensions.crossplane.io/composed/{xr['kind']}/{xr['metadata']['name']}"[:128]
    invalid = {}
    for name in rng.sample(list(desired), len(desired)):
        try:
            kube.apply(desired[name], manager)
        except Invalid as error:
            invalid[name] = f'cannot apply composed resource "{name}": {error}'
    return invalid
