"""Keep the writes of one account and region under EC2's rate, and let namespaces take turns."""

import itertools
import threading
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

DEFAULT_RATE = 4.8  # EC2 allows five route changes a second, after a burst of 50.
_BURST_SECONDS = 10
TURN = 20  # The most writes that a namespace makes before the next one has its turn.


class Demand(NamedTuple):
    writes: int
    urgent: bool  # One turn would finish a removal, so it goes ahead of longer work.


class Pace:
    """A token bucket with a queue. It never blocks: a VPC asks when its turn will come."""

    def __init__(self, rate: float, clock: Callable[[], float]) -> None:
        self._rate, self._clock = rate, clock
        self._tokens = self._burst = max(2.0 * TURN, rate * _BURST_SECONDS)
        self._at = clock()
        self._waiting: dict[tuple[Hashable, str], Demand] = {}
        self._served: dict[str, int] = {}
        self._turns = itertools.count(1)
        self._lock = threading.RLock()

    def wait(self, vpc: Hashable, demands: Mapping[str, Demand]) -> None:
        """Replace what a VPC's namespaces wait to write. Each keeps its place in the queue."""
        with self._lock:
            self._waiting = {
                key: each
                for key, each in self._waiting.items()
                if key[0] != vpc or key[1] in demands
            }
            self._waiting |= {(vpc, namespace): each for namespace, each in demands.items()}

    def grant(self, vpc: Hashable, demands: Mapping[str, Demand]) -> dict[str, int]:
        """Return how many of those writes each namespace may make now."""
        with self._lock:
            self.wait(vpc, demands)
            due = [key for key, at in self._queue() if key[0] == vpc and at <= self._at]
            granted = {key[1]: self._waiting.pop(key).writes for key in due}
            self._tokens -= sum(granted.values())
            self._served |= {namespace: next(self._turns) for namespace in granted}
            return granted

    def refund(self, writes: int) -> None:
        with self._lock:
            self._tokens += writes

    def slow_down(self) -> None:
        """Start again from an empty bucket, since EC2's own is empty."""
        with self._lock:
            self._tokens = min(self._tokens, 0)

    def next_turn(self, vpc: Hashable) -> float:
        with self._lock:
            return min((at for key, at in self._queue() if key[0] == vpc), default=float("inf"))

    def _queue(self) -> list[tuple[tuple[Hashable, str], float]]:
        """Return who waits, in order, each with the time when there are tokens for them."""
        now = self._clock()
        self._tokens = min(self._burst, self._tokens + (now - self._at) * self._rate)
        self._at = now
        order = sorted(
            self._waiting,
            key=lambda key: (not self._waiting[key].urgent, self._served.get(key[1], 0)),
        )
        needs = itertools.accumulate(self._waiting[key].writes for key in order)
        waits = (max(need - self._tokens - 1e-3, 0) / self._rate for need in needs)
        return [(key, now + (wait and wait + 0.01)) for key, wait in zip(order, waits, strict=True)]
