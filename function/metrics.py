"""Prometheus metrics. Their names and labels are public."""

import enum
import time
from collections import Counter as Tally
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

_PREFIX = "vpc_peering"


class Outcome(enum.StrEnum):
    """How a call was answered."""

    PLANNED = "planned"
    """It was worked out in full."""
    REPLAYED = "replayed"
    """It got the previous answer, because neither the request nor AWS had changed."""
    ASKED = "asked"
    """It first asked Crossplane for related objects."""
    HELD = "held"
    """It changed nothing, because the spec or the input was invalid, or the answer too large."""
    SKIPPED = "skipped"
    """Its XR has no peering in it."""
    ERROR = "error"
    """It changed nothing, because it hit a bug. The log says `cannot plan`."""


CALLS = Counter(f"{_PREFIX}_calls", "Calls from Crossplane.", ["outcome"])
LATENCY = Histogram(
    f"{_PREFIX}_call_seconds",
    "How long a call took.",
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 45),
)
AWS_CALLS = Counter(f"{_PREFIX}_aws_calls", "Requests sent to AWS, retries included.", ["action"])
AWS_ERRORS = Counter(f"{_PREFIX}_aws_errors", "Reads of AWS that failed after retries.", ["code"])
_CACHE = Counter(
    f"{_PREFIX}_cache_lookups", "Lookups in the cache of AWS reads: hit or miss.", ["result"]
)
CACHE_HITS, CACHE_MISSES = _CACHE.labels("hit"), _CACHE.labels("miss")
CACHE_ENTRIES = Gauge(f"{_PREFIX}_cache_entries", "Reads that the cache holds.")

_MAX_SUBJECTS = 20_000
_MISSED_POLLS = 6  # With two replicas, each sees only some of an XR's calls.


@dataclass(frozen=True, slots=True)
class XrState:
    """What a call found of one XR."""

    kind: str
    namespace: str
    name: str
    phase: str
    reachable: bool
    poll: float
    flows: tuple[tuple[str, str], ...] = ()  # Each flow that is not Reachable, and its verdict.

    @property
    def who(self) -> tuple[str, str, str]:
        return self.kind, self.namespace, self.name


class Fleet(Collector):
    """The XRs that called lately. No call tells of a deletion, so one that stops is forgotten."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._seen: dict[tuple[str, str, str], tuple[float, XrState]] = {}

    def note(self, state: XrState) -> None:
        self._seen.pop(state.who, None)
        self._seen[state.who] = (self._clock(), state)
        if len(self._seen) > _MAX_SUBJECTS:
            del self._seen[next(iter(self._seen))]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"{_PREFIX}_{name}", text, labels=labels)

        who = ("kind", "xr_namespace", "xr_name")
        phases = gauge("resources", "Peerings, networks and meshes.", "kind", "phase")
        waiting = gauge(
            "not_ready", "1 for each object that is neither Ready nor Moved.", *who, "phase"
        )
        blind = gauge("aws_unreachable", "Objects whose last read of AWS failed.")
        flows = gauge(
            "flow_not_reachable", "1 for each flow that is not Reachable.", *who, "flow", "verdict"
        )

        now, seen = self._clock(), self._seen.copy().values()
        current = [s for at, s in seen if now - at < max(120, _MISSED_POLLS * s.poll)]
        for labels, count in Tally((s.kind, s.phase) for s in current).items():
            phases.add_metric(labels, count)
        blind.add_metric((), sum(not state.reachable for state in current))
        for s in current:
            if s.phase not in ("Ready", "Moved"):
                waiting.add_metric((*s.who, s.phase), 1)
            for flow in s.flows:
                flows.add_metric((*s.who, *flow), 1)
        yield from (phases, waiting, blind, flows)


FLEET = Fleet()
REGISTRY.register(FLEET)
