"""RunFunction: request -> call -> needs -> topology -> intents -> changes -> response."""

import functools
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1
from google.protobuf.struct_pb2 import Struct

from function import answer_cache, metrics, telemetry
from function.api.errors import InvalidError
from function.api.settings import Settings, with_input
from function.api.status import Reason
from function.aws.checker import Checker
from function.plan import kinds
from function.plan.types.call import Call, Moment
from function.plan.types.needs import ROUTE_SETS, TABLES
from function.plan.types.result import Plan
from function.topology.model import Question, Snapshot
from function.wire import decode, encode, requirements, structs
from function.wire.answer import Answer, Look, failed, last_resort, too_large
from function.wire.xr import Xr
from function.writers import both

Request: TypeAlias = fnv1.RunFunctionRequest
Response: TypeAlias = fnv1.RunFunctionResponse


async def _with_listings(call: Call, look: Look, *, fresh: bool) -> Call:
    """Return the call with the VPCs that it searches. What one search finds may lead to another."""
    while unread := kinds.of(call.owner.kind).searches(call) - call.found.keys():
        found = (await look(frozenset(unread), call.settings, fresh)).found
        call = replace(call, found={**call.found, **found})
    return call


async def run(
    req: Request, xr: Xr, settings: Settings, look: Look, now: Moment, *, fresh: bool = False
) -> Answer:
    """Take one call through every step. The server and the `plan` command both run this.

    Args:
        fresh: Whether to list VPCs anew. It is set when a cached listing has proved out of date.
    """
    decoded = decode.decode(req, xr, settings, encode.MAX_RESPONSE)
    answered = requirements.answered(req)
    call = await _with_listings(decoded.call, look, fresh=fresh)
    needs = kinds.of(call.owner.kind).needs(call, now)
    keys = needs.keys | decoded.keys | requirements.repeated(req, decoded.observed)
    if requirements.will_answer(req) and not keys <= answered:
        return Answer("asked", requirements.add(encode.held(req), req, keys, call.namespace))

    def plan_on(snapshot: Snapshot) -> tuple[Plan, set[str]]:
        now.tick()
        plan = kinds.plan(call, needs, snapshot, now, both.write)
        # Only the writer can tell whether it needs the listing, and only once it has seen AWS.
        if not (needs.query and keys <= answered):
            return plan, {*keys}
        wants = {TABLES: plan.changes.wants_tables, ROUTE_SETS: plan.changes.wants_sets}
        return plan, {*keys, *(key + needs.query.source.vpc for key in wants if wants[key])}

    cached = await look(needs.query, settings, False) if needs.query else Snapshot()
    plan, required = plan_on(cached)
    # Nothing changes on a cached read: a plan that would act is made again from a fresh one.
    acts = required <= answered and not cached.error and encode.changes_anything(plan, decoded)
    relist = acts and call.found and not fresh
    if relist and call.found != (await _with_listings(decoded.call, look, fresh=True)).found:
        return await run(req, xr, settings, look, now, fresh=True)
    if acts and needs.query and (again := await look(needs.query, settings, True)) is not cached:
        plan, required = plan_on(again)

    complete = required <= answered
    if requirements.will_answer(req) and not complete:
        return Answer("asked", requirements.add(encode.held(req), req, required, call.namespace))
    response = encode.encode(req, xr, call, plan, decoded.observed)
    requirements.add(response, req, required, call.namespace)
    if response.ByteSize() > encode.MAX_RESPONSE:
        return too_large(req, xr, settings, response.ByteSize())
    if not complete:
        return Answer("asked", response)  # Crossplane will drop it, so nothing is reported.
    return Answer("planned", response, telemetry.state_of(call, plan), plan)


class FunctionRunner(grpcv1.FunctionRunnerServiceServicer):
    """Serves Crossplane's calls. It keeps no state but its caches."""

    def __init__(
        self,
        checker: Checker,
        environment: Mapping[str, Any],
        *,
        clock: Callable[[], float] = time.time,
        replay_bytes: int = answer_cache.MAX_BYTES,
    ) -> None:
        """Make a runner.

        Args:
            checker: Reads AWS.
            environment: The settings that a Composition's Input overrides.
            clock: Returns the time, in seconds since the epoch.
            replay_bytes: How much memory settled answers may take. With 0 every call is planned.
        """
        self._checker = checker
        self._clock = clock
        self._answer = answer_cache.around(self._run, replay_bytes, clock)

        @functools.lru_cache(maxsize=64)
        def settings(given: bytes) -> Settings:
            return with_input(environment, structs.to_dict(Struct.FromString(given)))

        self._settings = settings

    async def RunFunction(self, request: Request, context: object = None) -> Response:
        """Answer one call. Whatever goes wrong, the answer holds every observed object."""
        began, mark, deadline = time.perf_counter(), self._checker.mark(), self._checker.deadline()

        async def look(query: Question, settings: Settings, fresh: bool) -> Snapshot:
            after = mark if fresh else 0
            return await self._checker.look(query, settings, after=after, deadline=deadline)

        try:
            answer = await self._answer(request, look, Moment(self._clock))
            telemetry.note(answer.state, answer.plan)
        except Exception as error:  # noqa: BLE001 - even reporting a failure can fail.
            telemetry.crashed(None, error)
            answer = last_resort(request, Reason.INTERNAL_ERROR, "cannot read the XR")
        metrics.CALLS.labels(answer.outcome).inc()
        metrics.LATENCY.observe(time.perf_counter() - began)
        return answer.response

    async def _run(self, req: Request, look: Look, now: Moment) -> Answer:
        if encode.is_second_step(req):
            twice = "one pipeline can carry only one peering"
            return last_resort(req, Reason.INVALID_INPUT, twice)
        xr = structs.once(Xr.read, req.observed.composite.resource)
        try:
            settings = self._settings(req.input.SerializeToString(deterministic=True))
        except InvalidError as error:
            return failed(req, xr, Settings(), Reason.INVALID_INPUT, str(error))
        try:
            return await run(req, xr, settings, look, now)
        except decode.NoPeeringError:
            return Answer("skipped", encode.passed_on(req))
        except InvalidError as error:
            return failed(req, xr, settings, Reason.INVALID_SPEC, str(error))
        except Exception as error:  # noqa: BLE001 - a bug must hold everything, not fail the call.
            telemetry.crashed(xr.owner, error)
            message = (
                f"cannot plan: {type(error).__name__}; everything is held as it was, and the"
                " function's log has the details"
            )
            return failed(req, xr, settings, Reason.INTERNAL_ERROR, message)
