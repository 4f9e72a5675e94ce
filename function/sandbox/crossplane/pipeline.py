"""Calling a Composition's functions."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.struct_pb2 import Struct

from function.sandbox.crossplane.cache import Cache
from function.sandbox.crossplane.structs import Structs
from function.sandbox.kube import Object, Ref

Function = Callable[[fnv1.RunFunctionRequest], fnv1.RunFunctionResponse]
Hook = Callable[[fnv1.RunFunctionRequest, fnv1.RunFunctionResponse], object]
Selectors = Mapping[str, fnv1.ResourceSelector]

MAX_CALLS = 6
MAX_RESPONSE_BYTES = 4 * 1024 * 1024
CAPABILITIES = (
    fnv1.CAPABILITY_CAPABILITIES,
    fnv1.CAPABILITY_REQUIRED_RESOURCES,
    fnv1.CAPABILITY_CREDENTIALS,
    fnv1.CAPABILITY_CONDITIONS,
    fnv1.CAPABILITY_REQUIRED_SCHEMAS,
)


class ComposeError(Exception):
    """Composing stopped, for a reason that goes into the `Synced` condition."""


@dataclass(frozen=True)
class PipelineStep:
    """A step of a Composition's pipeline."""

    name: str
    function: str
    input: Object | None = None


@dataclass
class Outcome:
    """What the steps said, up to the first fatal result."""

    desired: fnv1.State = field(default_factory=fnv1.State)
    conditions: list[fnv1.Condition] = field(default_factory=list)
    results: list[fnv1.Result] = field(default_factory=list)
    ttl: float | None = None
    fatal: str | None = None
    required: dict[str, Selectors] = field(default_factory=dict)  # by step


class Runner:
    """Runs pipelines, fetching what their functions require.

    Attributes:
        capabilities: What requests say that Crossplane can do. Before v2.2 they say nothing.
    """

    def __init__(self, cache: Cache, functions: Mapping[str, Function], hooks: list[Hook]) -> None:
        self.calls = 0
        self.capabilities: Sequence[fnv1.Capability] = CAPABILITIES
        self._cache = cache
        self._functions = functions
        self._hooks = hooks
        self._structs = Structs()

    def run(
        self,
        steps: Iterable[PipelineStep],
        xr: Object,
        observed: Mapping[str, Object],
        seeds: Mapping[str, Selectors] | None = None,
    ) -> Outcome:
        """Run a pipeline. A step's seeds are fetched before it asks, and stay in every call."""
        outcome, context = Outcome(), Struct()
        for step in steps:
            base = fnv1.RunFunctionRequest(desired=outcome.desired, context=context)
            base.observed.composite.resource.CopyFrom(self._structs.of(xr))
            for name, obj in observed.items():
                base.observed.resources[name].resource.CopyFrom(self._structs.of(obj))
            if step.input is not None:
                base.input.update(step.input)
            self._fetch((seeds or {}).get(step.name, {}), base.required_resources)
            base.meta.tag = hashlib.sha256(base.SerializeToString(deterministic=True)).hexdigest()
            base.meta.capabilities.extend(self.capabilities)
            response = self._settle(step, base)
            asked = response.requirements
            outcome.required[step.name] = {**asked.resources, **asked.extra_resources}
            outcome.desired, context = response.desired, response.context
            outcome.conditions += response.conditions
            if (ttl := response.meta.ttl.ToNanoseconds() / 1e9) > 0:
                outcome.ttl = min(ttl, outcome.ttl or ttl)
            for result in response.results:
                if result.severity == fnv1.SEVERITY_FATAL:
                    outcome.fatal = (
                        f'pipeline step "{step.name}" returned a fatal result: {result.message}'
                    )
                    return outcome
                outcome.results.append(result)
        return outcome

    def _settle(
        self, step: PipelineStep, base: fnv1.RunFunctionRequest
    ) -> fnv1.RunFunctionResponse:
        """Call a function until it returns the same requirements twice running."""
        response, required = None, None
        for _ in range(MAX_CALLS):
            # A copy each time, as over gRPC: merely reading a Struct can change it.
            request = fnv1.RunFunctionRequest()
            request.CopyFrom(base)
            if response is not None:
                self._fulfil(request, response)
            response = self._call(step, request)
            latest = response.requirements if response.HasField("requirements") else None
            fatal = any(result.severity == fnv1.SEVERITY_FATAL for result in response.results)
            if fatal or latest == required:
                return response
            given = base.required_resources.keys()
            seeded = latest and not latest.extra_resources and given == latest.resources.keys()
            if required is None and seeded:
                return response
            required = latest
        raise ComposeError(
            f'cannot run pipeline step "{step.name}": requirements didn\'t stabilize'
        )

    def _call(
        self, step: PipelineStep, request: fnv1.RunFunctionRequest
    ) -> fnv1.RunFunctionResponse:
        failed = f'cannot run pipeline step "{step.name}"'
        if step.function not in self._functions:
            raise ComposeError(f'{failed}: function "{step.function}" is not installed')
        self.calls += 1
        # Any other exception is a bug in the function or the test, and is left to surface.
        try:
            response = self._functions[step.function](request)
        except (grpc.RpcError, ConnectionError) as error:
            raise ComposeError(f"{failed}: {error}") from error
        if (size := response.ByteSize()) > MAX_RESPONSE_BYTES:
            raise ComposeError(
                f"{failed}: received message larger than max ({size} vs. {MAX_RESPONSE_BYTES})"
            )
        for hook in self._hooks:
            hook(request, response)
        return response

    def _fulfil(self, request: fnv1.RunFunctionRequest, response: fnv1.RunFunctionResponse) -> None:
        request.context.CopyFrom(response.context)
        self._fetch(response.requirements.resources, request.required_resources)
        self._fetch(response.requirements.extra_resources, request.extra_resources)

    def _fetch(self, selectors: Selectors, answers: Mapping[str, fnv1.Resources]) -> None:
        for name, selector in selectors.items():
            items = answers[name].items
            del items[:]
            for obj in self._select(selector):
                items.add().resource.CopyFrom(self._structs.of(obj))

    def _select(self, selector: fnv1.ResourceSelector) -> Iterable[Object]:
        place = selector.api_version, selector.kind, selector.namespace
        if selector.WhichOneof("match") == "match_name":
            obj = self._cache.get(Ref(*place, selector.match_name))
            return [obj] if obj else []
        return self._cache.list(*place, dict(selector.match_labels.labels))


def selects(selector: fnv1.ResourceSelector, ref: Ref, labels: Mapping[str, str]) -> bool:
    if selector.kind != ref.kind or selector.namespace not in ("", ref.namespace):
        return False
    if selector.WhichOneof("match") == "match_name":
        return selector.match_name == ref.name
    return all(labels.get(key) == value for key, value in selector.match_labels.labels.items())
