"""A stand-in for the other functions of a Composition, which a simulation cannot run."""

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.objects import dig
from function.sandbox.crossplane.structs import to_object
from function.sandbox.fields import merge
from function.sandbox.kube import Object

_TEMPLATES = "pt.fn.crossplane.io/"


def describe(given: Object | None) -> str:
    """Say what the stand-in does for a step with this input."""
    if not _templates(given):
        return "passes everything on and composes nothing"
    return (
        "composes each base, applies only plain FromCompositeFieldPath patches, and calls it ready"
    )


def run(request: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
    response = fnv1.RunFunctionResponse(desired=request.desired, context=request.context)
    xr = to_object(request.observed.composite.resource)
    for template in _templates(to_object(request.input)):
        obj = template["base"]
        for patch in _listed(template.get("patches")):
            obj = merge(obj, _change(patch, xr))
        desired = response.desired.resources[str(template.get("name"))]
        desired.resource.update(obj)
        desired.ready = fnv1.READY_TRUE
    return response


def _listed(value: object) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _templates(given: Object | None) -> list[Object]:
    if not str(dig(given, "apiVersion")).startswith(_TEMPLATES):
        return []
    return [item for item in _listed(dig(given, "resources")) if dig(item, "base", "kind")]


def _change(patch: Object, xr: Object) -> Object:
    source = str(patch.get("fromFieldPath"))
    target = str(patch.get("toFieldPath", source))
    plain = patch.get("type") in (None, "FromCompositeFieldPath") and "transforms" not in patch
    change = dig(xr, *source.split("."))
    if not plain or "[" in target or change is None:
        return {}
    for key in reversed(target.split(".")):
        change = {key: change}
    return dict(change)
