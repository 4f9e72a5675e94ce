"""RunFunction: request -> call -> needs -> topology -> decision -> objects -> response."""

import asyncio
import functools
import time
from collections.abc import Awaitable, Callable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Protocol, TypeAlias, TypeVar

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1
from google.protobuf.struct_pb2 import Struct

from function import api, metrics
from function.api.errors import InvalidError
from function.api.objects import Object
from function.api.settings import Settings, with_input
from function.api.status import Reason
from function.aws.checker import Checker
from function.clock import Moment
from function.compose import answer_cache, kinds, objects, telemetry
from function.compose.call import Call
from function.compose.needs import CONNECTIONS, NETWORKS, ROUTE_SETS, TABLES
from function.compose.result import Plan
from function.compose.wire import decode, encode, requirements, structs
from function.compose.wire.answer import Answer, Look, failed, last_resort, too_large
from function.compose.wire.xr import Xr
from function.topology.questions import Question, Snapshot

Request: TypeAlias = fnv1.RunFunctionRequest
Response: TypeAlias = fnv1.RunFunctionResponse
T = TypeVar("T")

_LARGE_REQUEST = 128 * 1024  # Bytes.
_LARGE_VPC = 500  # Routes.
_THREADS = ThreadPoolExecutor(2, "plan")  # More would only take turns away from the small calls.


class Compute(Protocol):
    def __call__(self, work: Callable[[], T], /) -> Awaitable[T]: ...


async def _with_listings(call: Call, look: Look, *, fresh: bool) -> Call:
    """Return the call with the VPCs that it searches. What one search finds may lead to another."""
    while unread := kinds.of(call.owner.kind).searches(call) - call.found.keys():
        found = (await look(frozenset(unread), call.settings, fresh)).found
        call = replace(call, found={**call.found, **found})
    return call


async def _here(work: Callable[[], T]) -> T:
    return work()


async def _in_thread(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)


async def run(
    req: Request,
    xr: Xr,
    settings: Settings,
    look: Look,
    now: Moment,
    *,
    large: bool = False,
    fresh: bool = False,
    preview: bool = False,
    known: decode.Known | None = None,
) -> Answer:
    """Take one call through every step. The server and the `plan` command both run this.

    Args:
        large: Whether the request is so large that even reading it takes long.
        fresh: Whether to list VPCs anew. It is set when a cached listing has proved out of date.
        preview: Whether nothing will be written. Then no read is repeated, and no thread is used.
            Otherwise a large call computes in one, so that it holds up no other call.
        known: What the request leaves out, since the caller has read it already.
    """
    aside: Compute = _here if preview else _in_thread
    compute = aside if large else _here
    decoded = await compute(lambda: decode.decode(req, xr, settings, known))
    answered = requirements.answered(req)
    call = await _with_listings(decoded.call, look, fresh=fresh)
    needs = kinds.of(call.owner.kind).needs(call, now)
    keys = needs.keys | requirements.repeated(req, decoded.observed)
    keys |= decoded.keys if keys else set()  # What looks at no other object needs no cluster's ID.
    networks = call.neighbours.networks
    keys |= {NETWORKS} if networks.beyond else set()

    def ask(required: Set[str]) -> Answer:
        return Answer(
            metrics.Outcome.ASKED, requirements.add(encode.held(req), req, required, call.namespace)
        )

    def decide(snapshot: Snapshot) -> tuple[Plan, Mapping[str, Object], Set[str]]:
        """Return the plan, its objects, and the listings without which it is void."""
        now.tick()
        plan = kinds.plan(call, needs, snapshot, now)
        made = {key: objects.make(call, each) for key, each in plan.changes.objects.items()}
        if not (needs.query and keys <= answered):
            return plan, made, keys
        # Whether these listings are needed shows only once AWS has been seen.
        vpc = needs.query.source.vpc
        wants = {
            NETWORKS: networks.beyond,
            CONNECTIONS + vpc: bool(call.neighbours.beyond),
            TABLES + vpc: plan.changes.wants_tables,
            ROUTE_SETS + vpc: plan.changes.wants_sets,
        }
        return plan, made, keys | {key for key in wants if wants[key]}

    def answer(plan: Plan, made: Mapping[str, Object], required: Set[str]) -> Answer:
        complete = required <= answered
        if requirements.will_answer(req) and not complete:
            return ask(required)
        response = encode.encode(req, xr, call, plan, made, decoded.observed)
        requirements.add(response, req, required, call.namespace)
        if (size := response.ByteSize()) > encode.MAX_RESPONSE:
            return too_large(req, xr, settings, size)
        if not complete:
            return Answer(metrics.Outcome.ASKED, response)  # Crossplane drops it: report nothing.
        return Answer(metrics.Outcome.PLANNED, response, telemetry.state_of(call, plan), plan)

    if requirements.will_answer(req) and not keys <= answered:
        return await compute(lambda: ask(keys))
    cached = await look(needs.query, settings, False) if needs.query else Snapshot()
    traces = needs.query and needs.query.flows
    if call.found or traces or (cached.vpc and cached.vpc.size > _LARGE_VPC):
        compute = aside
    plan, made, required = await compute(lambda: decide(cached))
    # Nothing changes on a cached read: a plan that would act is made again from a fresh one.
    may_act = required <= answered and not (cached.error or preview)
    acts = may_act and encode.changes_anything(plan, made, decoded)
    relist = acts and call.found and not fresh
    if relist and call.found != (await _with_listings(decoded.call, look, fresh=True)).found:
        return await run(req, xr, settings, look, now, large=large, fresh=True)
    again = await look(needs.query, settings, True) if acts and needs.query else cached
    if again is not cached and (now.is_past or again != cached):
        plan, made, required = await compute(lambda: decide(again))
    return await compute(lambda: answer(plan, made, required))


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
            if structs.text(request.observed.composite.resource, "kind") == api.MESH:
                # Its request takes megabytes, and changes whenever one of its peerings does.
                answer = await self._run(request, None, look, Moment(self._clock))
            else:
                sent = request.SerializeToString(deterministic=True)
                answer = await self._answer(request, sent, look, Moment(self._clock))
            telemetry.note(answer.state, answer.plan)
        except Exception as error:  # noqa: BLE001 - even reporting a failure can fail.
            telemetry.crashed(None, error)
            answer = last_resort(request, Reason.INTERNAL_ERROR, "cannot read the XR")
        metrics.CALLS.labels(answer.outcome).inc()
        metrics.LATENCY.observe(time.perf_counter() - began)
        return answer.response

    async def _run(self, req: Request, sent: bytes | None, look: Look, now: Moment) -> Answer:
        if encode.is_second_step(req):
            twice = "one pipeline can carry only one peering"
            return last_resort(req, Reason.INVALID_INPUT, twice)
        xr = structs.once(Xr.read, req.observed.composite.resource)
        try:
            settings = self._settings(req.input.SerializeToString(deterministic=True))
        except InvalidError as error:
            return failed(req, xr, Settings(), Reason.INVALID_INPUT, str(error))
        try:
            large = sent is None or len(sent) > _LARGE_REQUEST
            return await run(req, xr, settings, look, now, large=large)
        except decode.NoPeeringError:
            return Answer(metrics.Outcome.SKIPPED, encode.passed_on(req))
        except InvalidError as error:
            return failed(req, xr, settings, Reason.INVALID_SPEC, str(error))
        except Exception as error:  # noqa: BLE001 - a bug must hold everything, not fail the call.
            telemetry.crashed(xr.owner, error)
            message = (
                f"cannot plan: {type(error).__name__}; nothing is changed, and the function's"
                " log has the details"
            )
            return failed(req, xr, settings, Reason.INTERNAL_ERROR, message)
