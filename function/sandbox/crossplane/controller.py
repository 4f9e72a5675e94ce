"""When Crossplane reconciles an XR, and the order of what it then does."""

import math
import random
from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.sandbox.clock import Clock, timestamp
from function.sandbox.controller import Controller, Retry, set_finalizer
from function.sandbox.crossplane import claims, composed, pipeline, status
from function.sandbox.crossplane.cache import Cache
from function.sandbox.crossplane.pipeline import (
    ComposeError,
    Function,
    Hook,
    Outcome,
    PipelineStep,
    Runner,
)
from function.sandbox.crossplane.status import Event
from function.sandbox.crossplane.structs import to_object
from function.sandbox.kube import Conflict, Kube, KubeError, Object, Reads, Ref

API_VERSION = "peering.fn.crossplane.io/v1alpha1"
FUNCTION = "function-vpc-peering"
FINALIZER = "composite.apiextensions.crossplane.io"
COMPOSITION = ("apiextensions.crossplane.io/v1", "Composition")
ROUNDING = 1e-3  # so that a change is surely in the cache when its watch fires


class Crossplane(Controller):
    """Crossplane with realtime compositions, less its circuit breaker and its jitter.

    Attributes:
        functions: The installed functions, by name.
        pipelines: The steps of each XR kind, by API version and kind.
        claims: The XR kind behind each claim kind.
        events: Those that functions raise, and Crossplane's warnings.
        on_response: Called with each request and its response.
        version: The release to act as. v2.2 began to send capabilities, and v2.4 to watch what an
            XR last required and to send it before it is asked for.
    """

    backoff = (1, 30)

    def __init__(
        self, kube: Kube, clock: Clock, seed: int = 0, cached: Reads | None = None
    ) -> None:
        """`cached` serves the reads of composed and required objects, in place of `kube`."""
        super().__init__(kube, clock)
        self.functions: dict[str, Function] = {}
        self.pipelines = {
            (API_VERSION, kind): [PipelineStep("peering", FUNCTION)]
            for kind in ("VpcPeering", "XVpcPeering", "PeeringNetwork", "PeeringMesh")
        }
        self.claims = {(API_VERSION, "VpcPeeringClaim"): "XVpcPeering"}
        self.events: list[Event] = []
        self.on_response: list[Hook] = []
        self.version = (2, 3)
        self._cache = Cache(cached or kube, clock)
        self._runner = Runner(self._cache, self.functions, self.on_response)
        self._random = random.Random(f"crossplane-{seed}")
        self._composed: dict[Ref, list[Ref]] = {}
        self._composers: dict[Ref, set[Ref]] = {}
        self._required: dict[Ref, dict[str, pipeline.Selectors]] = {}
        self._labels: dict[Ref, Mapping[str, str]] = {}
        self._changes: deque[tuple[float, Ref]] = deque()

    @property
    def calls(self) -> int:
        """How many times a function has been called."""
        return self._runner.calls

    @property
    def lag(self) -> float:
        """How old the reads of composed and required objects are. The XR itself is read live."""
        return self._cache.lag

    @lag.setter
    def lag(self, seconds: float) -> None:
        self._cache.lag = seconds

    def notice(self, ref: Ref, obj: Object | None) -> None:
        kind = ref.api_version, ref.kind
        if kind == COMPOSITION and obj:
            self._install(obj["spec"])
        if kind in self.pipelines:
            self._watch(ref, composed.references(obj) if obj else [])
            if obj and (claim := claims.claim_of(obj)):
                self._wake(claim)
        if kind in self.pipelines or kind in self.claims:
            self._wake(ref)
        if obj:
            self._labels[ref] = obj["metadata"].get("labels", {})
        else:
            self._required.pop(ref, None)
        if self._composers.get(ref) or self._required:
            self._changes.append((self.clock.now(), ref))

    def next_due(self) -> float:
        return math.inf if self.stopped else min(super().next_due(), self._next_change())

    def step(self) -> bool:
        while self._next_change() <= self.clock.now():
            for xr in sorted(self._dependents(self._changes.popleft()[1])):
                self._wake(xr)
        return super().step()

    def _dependents(self, ref: Ref) -> Iterator[Ref]:
        yield from self._composers.get(ref, ())
        for xr, steps in self._required.items():
            selectors = (selector for step in steps.values() for selector in step.values())
            if any(pipeline.selects(s, ref, self._labels.get(ref, {})) for s in selectors):
                yield xr

    def _next_change(self) -> float:
        """Return when the next change to a composed object reaches the cache and its watch."""
        if not self._changes:
            return math.inf
        return self._changes[0][0] + (self.lag + ROUNDING if self.lag else 0)

    def _watched_kinds(self) -> Iterable[tuple[str, str]]:
        composed_kinds = [(ref.api_version, ref.kind) for ref in self._composers]
        return dict.fromkeys([COMPOSITION, *self.pipelines, *self.claims, *composed_kinds])

    def _watch(self, xr: Ref, refs: list[Ref]) -> None:
        for ref in self._composed.pop(xr, ()):
            self._composers[ref].discard(xr)
        self._composed[xr] = refs
        for ref in refs:
            self._composers.setdefault(ref, set()).add(xr)

    def _install(self, composition: Object) -> None:
        kind = (
            composition["compositeTypeRef"]["apiVersion"],
            composition["compositeTypeRef"]["kind"],
        )
        self.pipelines[kind] = [
            PipelineStep(step["step"], step["functionRef"]["name"], step.get("input"))
            for step in composition["pipeline"]
        ]
        for xr in self.kube.list(*kind):
            self.notice(Ref.of(xr), xr)

    def _reconcile(self, obj: Object) -> float | None:
        metadata, now = obj["metadata"], timestamp(self.clock.now())
        if metadata.get("annotations", {}).get("crossplane.io/paused") == "true":
            message = "Reconciliation (including deletion) is paused via the pause annotation"
            paused = status.make("Synced", "False", "ReconcilePaused", message)
            status.write(self.kube, obj, [paused], now)
            return None
        if xr_kind := self.claims.get((obj["apiVersion"], obj["kind"])):
            claims.reconcile(self.kube, obj, xr_kind, self._random, now)
            return None
        deleting = "deletionTimestamp" in metadata
        xr = set_finalizer(self.kube, obj, FINALIZER, "crossplane", present=not deleting)
        if deleting:
            return None
        if composed.COMPOSITE_LABEL not in metadata.get("labels", {}):
            patch = {"metadata": {"labels": {composed.COMPOSITE_LABEL: metadata["name"]}}}
            xr = self.kube.patch(Ref.of(xr), patch, "crossplane")
        return self._compose(xr, now)

    def _compose(self, xr: Object, now: str) -> float | None:
        try:
            observed = composed.observe(self.kube, self._cache, xr)
            steps = self.pipelines[xr["apiVersion"], xr["kind"]]
            self._runner.capabilities = pipeline.CAPABILITIES if self.version >= (2, 2) else ()
            outcome = self._runner.run(steps, xr, observed, self._required.get(Ref.of(xr)))
            if outcome.fatal:
                raise self._fail(xr, outcome, outcome.fatal, now)
            desired = composed.render(xr, outcome.desired, observed, self._random)
            composed.delete_omitted(self.kube, observed, desired)
            composed.record(self.kube, xr, desired, legacy=xr["kind"] in self.claims.values())
            invalid = composed.apply(self.kube, xr, desired, self._random)
            fields = to_object(outcome.desired.composite.resource).get("status") or {}
            fields = {key: value for key, value in fields.items() if key != "conditions"}
            xr = self.kube.apply_status(Ref.of(xr).stub() | {"status": fields}, composed.XR_MANAGER)
        except Conflict:
            raise
        except (ComposeError, KubeError) as error:
            raise self._fail(xr, Outcome(), str(error), now) from error
        if self.version >= (2, 4):
            self._required[Ref.of(xr)] = outcome.required
        for message in invalid.values():
            self._warn(xr, message)
        self._report(xr, outcome, status.after_success(outcome, invalid), now)
        return outcome.ttl

    def _fail(self, xr: Object, outcome: Outcome, cause: str, now: str) -> Retry:
        message = f"cannot compose resources: {cause}"
        self._warn(xr, message)
        self._report(xr, outcome, status.after_failure(xr, outcome, message), now)
        return Retry(message)

    def _warn(self, xr: Object, message: str) -> None:
        now = self.clock.now()
        self.events.append(Event(now, Ref.of(xr), "Warning", "ComposeResources", message))

    def _report(self, xr: Object, outcome: Outcome, conditions: list[Object], now: str) -> None:
        claim, both = claims.claim_of(xr), fnv1.TARGET_COMPOSITE_AND_CLAIM
        for result in outcome.results:
            kind = "Normal" if result.severity == fnv1.SEVERITY_NORMAL else "Warning"
            reason = result.reason or "ComposeResources"
            for ref in [Ref.of(xr), *([claim] if claim and result.target == both else [])]:
                self.events.append(Event(self.clock.now(), ref, kind, reason, result.message))
        shared = list(xr.get("status", {}).get("claimConditionTypes", ()))
        if xr["kind"] in self.claims.values():
            shared += [
                item.type
                for item in outcome.conditions
                if item.target == both and item.type not in status.RESERVED
            ]
        types = list(dict.fromkeys(shared)) or None
        status.write(self.kube, xr, conditions, now, claimConditionTypes=types)
