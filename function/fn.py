"""RunFunction: decode, look, plan, encode."""

import functools
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from crossplane.function import logging
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1
from google.protobuf.struct_pb2 import Struct

from function import metrics
from function.ack.objects import DesiredTable
from function.api import settings as api_settings
from function.api.errors import InvalidError
from function.api.settings import Settings
from function.api.status import ConditionType, Phase, Reason
from function.aws.checker import Checker
from function.plan import entry, needs, report
from function.plan.inputs import Call
from function.plan.outputs import Plan
from function.snapshot import Snapshot
from function.wire import decode, encode, replay, structs, subject
from function.wire.subject import Subject

Request, Response = fnv1.RunFunctionRequest, fnv1.RunFunctionResponse


class FunctionRunner(grpcv1.FunctionRunnerServiceServicer):
    """Serves Crossplane's calls. It keeps no state but its caches."""

    def __init__(
        self,
        checker: Checker,
        environment: Mapping[str, Any],
        *,
        clock: Callable[[], float] = time.time,
        replay_bytes: int = replay.MAX_BYTES,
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
        self._replays = replay.Replays(replay_bytes) if replay_bytes else None
        self._log = logging.get_logger()

        @functools.lru_cache(maxsize=64)
        def settings(given: bytes) -> Settings:
            return api_settings.with_input(environment, structs.to_dict(Struct.FromString(given)))

        self._settings = settings

    async def RunFunction(self, request: Request, context: object = None) -> Response:
        """Answer one call. Whatever goes wrong, the answer holds every observed object."""
        began = time.perf_counter()
        outcome, response = await self._answer(request)
        metrics.CALLS.labels(outcome).inc()
        metrics.LATENCY.observe(time.perf_counter() - began)
        return response

    async def _answer(self, req: Request) -> tuple[str, Response]:
        digest = structs.digest(req) if self._replays and req.required_resources else b""
        xr, settings = None, Settings()
        try:
            known = self._replays.get(digest, self._clock()) if self._replays else None
            if known and known.snapshot == await self._checker.look(known.query, known.settings):
                metrics.FLEET.note(known.sighting)
                return "replayed", Response.FromString(known.response)
            xr = subject.read(req.observed.composite.resource)
            try:
                settings = self._settings(req.input.SerializeToString(deterministic=True))
            except InvalidError as error:
                return "held", self._fail(req, xr, settings, Reason.INVALID_INPUT, str(error))
            return await self._run(req, xr, settings, digest)
        except Exception as error:  # noqa: BLE001 - a bug must hold everything, not fail the call.
            # No traceback with locals, and no request: either could hold another step's secrets.
            self._log.error("cannot plan", xr=xr and str(xr.owner), error=_describe(error))
            message = (
                f"cannot plan: {type(error).__name__}; everything is held as it was, and the"
                " function's log has the details"
            )
            return "error", self._fail(req, xr, settings, Reason.INTERNAL_ERROR, message)

    async def _run(
        self, req: Request, xr: Subject, settings: Settings, digest: bytes
    ) -> tuple[str, Response]:
        if encode.is_second_step(req):
            response = encode.held(req)
            encode.warn(response, Reason.INVALID_INPUT, "one pipeline can carry only one peering")
            return "held", response
        try:
            decoded = decode.decode(req, xr, xr.call(settings))
        except InvalidError as error:
            return "held", self._fail(req, xr, settings, Reason.INVALID_SPEC, str(error))
        except decode.NoPeeringError:
            return "skipped", encode.passed_on(req)

        call, mark = decoded.call, self._checker.mark()
        lookups, query = needs.lookups(call, self._clock()), needs.query(call, self._clock())
        snapshot = Snapshot()
        # Nothing changes on a cached read: a plan that would act is made again from a fresh one.
        for after in (0, mark):
            complete = decoded.answered.issuperset(lookups)
            if not complete and decode.answers_requirements(req):
                return "asked", encode.require(encode.held(req), req, lookups)
            if query:
                snapshot = await self._checker.look(query, settings, after=after)
            plan = entry.plan(call, snapshot, self._clock())
            if plan.changes.wants_tables and query:
                lookups |= needs.all_tables(query.source.vpc)
            wanted = encode.manifests(plan, call)
            was_ready = call.past.status is not None and call.past.status.phase is Phase.READY
            acts = encode.changes_anything(plan, wanted, decoded) or (
                call.past.status is not None and plan.ready != was_ready
            )
            if not (acts and complete) or snapshot.error:
                break

        response = encode.encode(req, xr, call, plan, wanted, decoded.observed)
        encode.require(response, req, lookups)
        if not decoded.answered.issuperset(lookups) and decode.answers_requirements(req):
            return "asked", response
        if (size := response.ByteSize()) > encode.MAX_RESPONSE:
            message = (
                f"the objects would take {size} bytes, and Crossplane accepts"
                f" {encode.MAX_RESPONSE}; select fewer tables, or list fewer routes"
            )
            held = self._fail(req, xr, settings, Reason.TOO_LARGE, message)
            return "held", encode.require(held, req, lookups)

        sighting = self._report(call, plan)
        settled = (
            plan.ready and plan.changes.wake is None and not (acts or plan.events or snapshot.error)
        )
        if self._replays and digest and query and settled and not call.owner.is_network:
            serialized, now = response.SerializeToString(), self._clock()
            self._replays.put(
                replay.Answer(digest, now, query, settings, snapshot, serialized, sighting)
            )
        return "planned", response

    def _fail(
        self, req: Request, xr: Subject | None, settings: Settings, reason: Reason, message: str
    ) -> Response:
        """Return a response that holds everything and says why."""
        try:
            assert xr is not None
            call = xr.call(settings)
            plan = report.failed(call, reason, message, orphan=decode.is_orphan(xr, settings))
            response = encode.encode(req, xr, call, plan, {}, decode.own_objects(req))
            self._report(call, plan)
        except Exception:  # noqa: BLE001 - the last resort needs nothing but the request.
            response = encode.held(req)
            encode.warn(response, reason, message)
            response.meta.ttl.FromSeconds(int(settings.poll_interval))
        if response.ByteSize() > encode.MAX_RESPONSE:
            # A fatal result makes Crossplane apply nothing, and delete nothing.
            response = Response(meta=response.meta)
            response.results.add(severity=fnv1.SEVERITY_FATAL, reason=reason, message=message)
        return response

    def _report(self, call: Call, plan: Plan) -> metrics.Sighting:
        owner = call.owner
        for event in plan.events:
            log = self._log.warning if event.warning else self._log.info
            log(event.message, reason=str(event.reason), xr=str(owner))
        tables = (o for o in plan.changes.objects.values() if isinstance(o, DesiredTable))
        sighting = metrics.Sighting(
            owner.kind,
            owner.namespace,
            owner.name,
            plan.status.phase,
            reachable=plan.conditions[ConditionType.AWS_REACHABLE].status is not False,
            poll=plan.poll,
            windows=tuple(
                (t.handling.id or "", t.ledger.window.opened)
                for t in tables
                if t.ledger and t.ledger.window
            ),
        )
        metrics.FLEET.note(sighting)
        return sighting


def _describe(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    where = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in reversed(frames))
    return f"{type(error).__name__}: {str(error)[:300]} (at {where})"
