"""Turn a plan into a response, on top of what earlier steps made."""

import zlib
from collections.abc import Mapping

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.struct_pb2 import Struct

from function.api.objects import Object
from function.api.status import Phase
from function.compose import lifecycle
from function.compose.call import Call
from function.compose.objects import differs
from function.compose.result import Plan
from function.compose.wire import decode, hold, structs
from function.compose.wire.xr import Xr
from function.state import keys

MAX_RESPONSE = 4 * 1024 * 1024  # What Crossplane accepts, in bytes.

_TRUTH = {
    True: fnv1.STATUS_CONDITION_TRUE,
    False: fnv1.STATUS_CONDITION_FALSE,
    None: fnv1.STATUS_CONDITION_UNKNOWN,
}
_BOTH = fnv1.TARGET_COMPOSITE_AND_CLAIM
_MAX_MESSAGE = 2000
_JITTER = 0.2


def changes_anything(plan: Plan, made: Mapping[str, Object], decoded: decode.Decoded) -> bool:
    """Tell whether the plan would change, create or delete an object, turn Ready, or warn."""
    objects, changes, before = decoded.objects, plan.changes, decoded.call.past.status
    composed = decoded.call.composed
    connections = composed.connections
    lifts_retain = not all(changes.retain.values())
    return (
        any(key not in objects or differs(obj, objects[key]) for key, obj in made.items())
        or (before is not None and plan.ready != (before.phase in (Phase.READY, Phase.MOVED)))
        or any(c.findings != changes.findings.get(k, c.findings) for k, c in connections.items())
        or not changes.dropped.isdisjoint(objects)
        or any(obj.reliance != changes.reliance[key] for key, obj in composed.by_key.items())
        or (before is not None and bool(set(plan.status.warnings) - set(before.warnings)))
        or (lifts_retain and any(c.retain for c in composed.connections.values()))
    )


def passed_on(req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
    """Return a response that holds what earlier steps made, and nothing else."""
    rsp = fnv1.RunFunctionResponse(meta=fnv1.ResponseMeta(tag=req.meta.tag), desired=req.desired)
    if req.HasField("context"):
        rsp.context.CopyFrom(req.context)
    return rsp


def held(req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
    """Return a response that changes nothing, and is not Ready."""
    rsp = passed_on(req)
    for key, observed in decode.own_objects(req).items():
        if key not in rsp.desired.resources:
            hold.hold(key, rsp.desired.resources[key].resource, observed)
    rsp.desired.composite.ready = fnv1.READY_FALSE
    return rsp


def warn(rsp: fnv1.RunFunctionResponse, reason: str, message: str, *, warning: bool = True) -> None:
    severity = fnv1.SEVERITY_WARNING if warning else fnv1.SEVERITY_NORMAL
    rsp.results.add(severity=severity, reason=reason, message=message[:_MAX_MESSAGE], target=_BOTH)


def encode(
    req: fnv1.RunFunctionRequest,
    xr: Xr,
    call: Call,
    plan: Plan,
    wanted: Mapping[str, Object],
    observed: Mapping[str, Struct],
) -> fnv1.RunFunctionResponse:
    rsp = passed_on(req)
    resources, changes = rsp.desired.resources, plan.changes
    alone = not resources
    ready = fnv1.READY_TRUE if plan.ready else fnv1.READY_FALSE
    for key in {*wanted, *observed}:
        if key not in wanted and key in changes.dropped and _is_composed(req, key, observed[key]):
            continue
        desired = resources[key].resource
        resources[key].ready = ready
        if key not in wanted:
            retain = changes.retain.get(key)
            hold.hold(key, desired, observed[key], retain=retain, orphan=call.orphan)
            if (obj := call.composed.by_key.get(key)) and call.cluster.is_foreign(obj.cluster):
                hold.disown(desired)
            if changes.offer:
                hold.offer(key, desired, changes.offer)
        else:
            desired.CopyFrom(structs.of(wanted[key]))
            if key in observed:
                hold.guard(key, desired, observed[key])
        if key in changes.reliance:
            hold.remember(desired, keys.RELIANCE, changes.reliance[key])
        if key in changes.findings:
            hold.remember(desired, keys.FINDINGS, changes.findings[key])

    composite = rsp.desired.composite
    # With other steps' resources, True would overrule their readiness.
    if not plan.ready or (xr.kind and alone and composite.ready != fnv1.READY_FALSE):
        composite.ready = ready
    if path := xr.status_path(call.settings):
        status = composite.resource
        for part in path:
            status = status.get_or_create_struct(part)
        reported = plan.status.but(retained=lifecycle.retained(call, plan, observed))
        status.MergeFrom(structs.of(reported.model_dump(mode="json", exclude_none=True)))
    for type_, (truth, reason, message) in plan.conditions.items():
        rsp.conditions.add(
            type=type_,
            status=_TRUTH[truth],
            reason=reason,
            message=message[:_MAX_MESSAGE],
            target=_BOTH,
        )
    for event in plan.events:
        warn(rsp, event.reason, event.message, warning=event.warning)

    # Each XR has its own pace, so that a fleet that started together does not poll together.
    pace = 1 - _JITTER * zlib.crc32(str(call.owner).encode()) / 2**32
    rsp.meta.ttl.FromMilliseconds(int(1000 * max(1, plan.poll * pace)))
    return rsp


def _is_composed(req: fnv1.RunFunctionRequest, key: str, obj: Struct) -> bool:
    # Crossplane deletes only what it has composed. A restored stray is held once, and then dropped.
    return key in req.observed.resources or "ownerReferences" in structs.child(obj, "metadata")


def is_second_step(req: fnv1.RunFunctionRequest) -> bool:
    return any(key.startswith(keys.KEY_PREFIX) for key in req.desired.resources)
