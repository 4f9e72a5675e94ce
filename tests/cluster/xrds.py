"""The CRDs that Crossplane would make from an XRD, for the runs with its stand-in."""

import copy

from function.sandbox.kube import Object

ANY_OBJECT = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
STATUS = {
    "conditions": {"type": "array", "items": ANY_OBJECT},
    "claimConditionTypes": {"type": "array", "items": {"type": "string"}},
}
MODERN_SPEC = {"crossplane": ANY_OBJECT}
LEGACY_SPEC = {"claimRef": ANY_OBJECT, "resourceRefs": {"type": "array", "items": ANY_OBJECT}}
CLAIM_SPEC = {"resourceRef": ANY_OBJECT, "compositeDeletePolicy": {"type": "string"}}


def crds(xrd: Object) -> list[Object]:
    """Return the CRD of the XR, and that of its claim if it has one."""
    spec = xrd["spec"]
    legacy = xrd["apiVersion"].endswith("/v1")
    scope = spec.get("scope", "LegacyCluster" if legacy else "Namespaced")
    machinery = LEGACY_SPEC if scope == "LegacyCluster" else MODERN_SPEC
    made = [_crd(spec, spec["names"], scope.removeprefix("Legacy"), machinery)]
    if "claimNames" in spec:
        made.append(_crd(spec, spec["claimNames"], "Namespaced", CLAIM_SPEC))
    return made


def lenient_crd(api_version: str, kind: str, scope: str = "Namespaced") -> Object:
    """Return the CRD of a kind that may hold anything."""
    group, name = api_version.split("/")
    schema = {"type": "object", "properties": {"spec": ANY_OBJECT, "status": ANY_OBJECT}}
    version = {"name": name, "served": True, "referenceable": True}
    spec = {"group": group, "versions": [version | {"schema": {"openAPIV3Schema": schema}}]}
    return _crd(spec, {"kind": kind, "plural": f"{kind.lower()}s"}, scope, {})


def _crd(spec: Object, names: Object, scope: str, machinery: Object) -> Object:
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{spec['group']}"},
        "spec": {
            "group": spec["group"],
            "names": names,
            "scope": scope,
            "versions": [_version(version, machinery) for version in spec["versions"]],
        },
    }


def _version(version: Object, machinery: Object) -> Object:
    schema = copy.deepcopy(version["schema"]["openAPIV3Schema"])
    schema |= {"required": ["spec"]} if machinery else {}
    for part, added in (("spec", machinery), ("status", STATUS)):
        own = schema["properties"].setdefault(part, {"type": "object"})
        own["properties"] = own.get("properties", {}) | added
    return {
        "name": version["name"],
        "served": version["served"],
        "storage": version["referenceable"],
        "schema": {"openAPIV3Schema": schema},
        "subresources": {"status": {}},
        "additionalPrinterColumns": version.get("additionalPrinterColumns", []),
    }
