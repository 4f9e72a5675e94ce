"""The work queue that both stand-ins are built on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from function.sandbox.clock import Clock
from function.sandbox.kube import Kube, KubeError, NotFound, Object, Ref


class Retry(Exception):
    """A reconcile failed, and is to be tried again after a back-off."""


class Controller(ABC):
    """Reconciles each object when it is due.

    Attributes:
        stopped: While true nothing is reconciled, and work piles up.
    """

    backoff: tuple[float, float]  # the first delay and the longest, in seconds

    def __init__(self, kube: Kube, clock: Clock) -> None:
        self.kube = kube
        self.clock = clock
        self.stopped = False
        self._due: dict[Ref, float] = {}
        self._failures: dict[Ref, int] = {}
        self._scanned: dict[Ref, str] = {}

    @abstractmethod
    def notice(self, ref: Ref, obj: Object | None) -> None:
        """Learn that an object changed, or is gone."""

    @abstractmethod
    def _watched_kinds(self) -> Iterable[tuple[str, str]]:
        """Return the API version and kind of everything that `notice` cares about."""

    @abstractmethod
    def _reconcile(self, obj: Object) -> float | None:
        """Reconcile one object. Return the seconds until the next time, if there is one."""

    def scan(self, list_: Callable[[str, str], Iterable[Object]] | None = None) -> None:
        """List what is watched and notice the changes, for a `Kube` that reports none itself."""
        seen = {}
        for api_version, kind in list(self._watched_kinds()):
            try:
                objects = (list_ or self.kube.list)(api_version, kind)
            except NotFound:
                continue
            for obj in objects:
                ref = Ref.of(obj)
                seen[ref] = obj["metadata"]["resourceVersion"]
                if self._scanned.get(ref) != seen[ref]:
                    self.notice(ref, obj)
        for ref in sorted(self._scanned.keys() - seen.keys()):
            self.notice(ref, None)
        self._scanned = seen

    def restart(self) -> None:
        """Start afresh: forget all back-off, and reconcile everything."""
        self.stopped = False
        self._failures.clear()
        self._scanned.clear()
        self.scan()

    def next_due(self) -> float:
        """Return when there is work next; infinity if never."""
        return math.inf if self.stopped else min(self._due.values(), default=math.inf)

    def step(self) -> bool:
        """Reconcile, once each, the objects that are due. Return whether any were."""
        now = self.clock.now()
        due = [] if self.stopped else [ref for ref, time in self._due.items() if time <= now]
        self._work_through(due)
        return bool(due)

    def _work_through(self, due: Iterable[Ref]) -> None:
        for ref in due:
            del self._due[ref]
            try:
                obj = self.kube.get(ref)
                delay = self._reconcile(obj) if obj else None
                self._failures.pop(ref, None)
            except (Retry, KubeError):
                failures = self._failures.get(ref, 0)
                self._failures[ref] = min(failures + 1, 32)
                delay = min(self.backoff[0] * 2**failures, self.backoff[1])
            if delay is not None:
                self._wake(ref, delay)

    def _wake(self, ref: Ref, delay: float = 0) -> None:
        self._due[ref] = min(self._due.get(ref, math.inf), self.clock.now() + delay)


def set_finalizer(
    kube: Kube, obj: Object, finalizer: str, manager: str, *, present: bool
) -> Object:
    """Add or remove a finalizer, and return the object as it then is."""
    finalizers = obj["metadata"].get("finalizers", [])
    if (finalizer in finalizers) == present:
        return obj
    wanted = [*finalizers, finalizer] if present else [f for f in finalizers if f != finalizer]
    return kube.patch(Ref.of(obj), {"metadata": {"finalizers": wanted or None}}, manager)


def condition(obj: Object, kind: str) -> Object:
    """Return one of an object's conditions, or an empty dict."""
    conditions = obj.get("status", {}).get("conditions", ())
    return next((item for item in conditions if item["type"] == kind), {})
