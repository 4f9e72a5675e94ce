"""What comes of a call. One that cannot be planned holds everything, and says why."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.settings import Settings
from function.api.status import Reason
from function.compose import report, telemetry
from function.compose.result import Plan
from function.compose.wire import decode, encode, requirements
from function.compose.wire.xr import Xr
from function.metrics import Outcome, XrState
from function.topology.questions import Question, Snapshot

# Reads AWS. With True, the answer comes from reads that began after the call did.
Look = Callable[[Question, Settings, bool], Awaitable[Snapshot]]


class Answer(NamedTuple):
    outcome: Outcome
    response: fnv1.RunFunctionResponse
    state: XrState | None = None
    plan: Plan | None = None


def failed(
    req: fnv1.RunFunctionRequest, xr: Xr, settings: Settings, reason: Reason, message: str
) -> Answer:
    call = xr.call(settings)
    plan = report.failed(call, reason, message)
    observed = decode.own_objects(req)
    # Only status.retained needs them, and they may be what has failed.
    with contextlib.suppress(Exception):
        call = replace(call, composed=decode.composed_of(observed)[0])
    rsp = encode.encode(req, xr, call, plan, {}, observed)
    # The failure may come from an answer, and would come and go if that were dropped.
    requirements.add(rsp, req, requirements.answered(req), call.namespace)
    if rsp.ByteSize() > encode.MAX_RESPONSE:
        # A fatal result makes Crossplane apply nothing, and delete nothing.
        rsp = fnv1.RunFunctionResponse(meta=rsp.meta)
        rsp.results.add(severity=fnv1.SEVERITY_FATAL, reason=reason, message=message)
    outcome = Outcome.ERROR if reason is Reason.INTERNAL_ERROR else Outcome.HELD
    return Answer(outcome, rsp, telemetry.state_of(call, plan), plan)


def too_large(req: fnv1.RunFunctionRequest, xr: Xr, settings: Settings, size: int) -> Answer:
    message = (
        f"the objects would take {size} bytes, and Crossplane accepts {encode.MAX_RESPONSE}; select"
        " fewer tables, or list fewer routes"
    )
    return failed(req, xr, settings, Reason.TOO_LARGE, message)


def last_resort(req: fnv1.RunFunctionRequest, reason: Reason, message: str) -> Answer:
    """Return an answer that needs nothing but the request, not even a readable XR."""
    rsp = encode.held(req)
    encode.warn(rsp, reason, message)
    rsp.meta.ttl.FromSeconds(int(Settings().poll_interval))
    return Answer(Outcome.ERROR if reason is Reason.INTERNAL_ERROR else Outcome.HELD, rsp)
