"""Crossplane's view of the cluster, which may be behind."""

import math
from collections.abc import Mapping, Sequence

from function.sandbox.clock import Clock
from function.sandbox.kube import Object, Reads, Ref
from function.sandbox.memory import MemoryKube


class Cache:
    """Reads that are `lag` seconds old. Only a `MemoryKube` has a past to read."""

    def __init__(self, kube: Reads, clock: Clock) -> None:
        self.lag = 0.0
        self._kube = kube
        self._clock = clock
        self._horizons: dict[str, float] = {}

    def get(self, ref: Ref) -> Object | None:
        at = self._horizon(ref.kind)
        if self.lag and isinstance(self._kube, MemoryKube):
            return self._kube.get(ref, at)
        return self._kube.get(ref)

    def list(
        self, api_version: str, kind: str, namespace: str, labels: Mapping[str, str]
    ) -> Sequence[Object]:
        at = self._horizon(kind)
        if self.lag and isinstance(self._kube, MemoryKube):
            return self._kube.list(api_version, kind, namespace, labels, at)
        return self._kube.list(api_version, kind, namespace, labels)

    def _horizon(self, kind: str) -> float:
        # A kind's informer can stall, but it never goes back.
        horizon = max(self._horizons.get(kind, -math.inf), self._clock.now() - self.lag)
        self._horizons[kind] = horizon
        return horizon
