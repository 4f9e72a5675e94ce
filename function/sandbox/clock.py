"""The sandbox's time."""

import time
from datetime import UTC, datetime

START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


class Clock:
    """A clock that moves only when told to."""

    def __init__(self, start: float = START) -> None:
        self._time = start

    def now(self) -> float:
        """Return the seconds since the epoch."""
        return self._time

    def advance(self, seconds: float) -> None:
        """Move forward."""
        if seconds < 0:
            raise ValueError(f"cannot advance by {seconds} s: the clock never goes back")
        self._time += seconds


class WallClock(Clock):
    """Real time, plus whatever it has been advanced by."""

    def __init__(self) -> None:
        super().__init__(start=0.0)

    def now(self) -> float:
        return time.time() + self._time


def timestamp(seconds: float) -> str:
    """Format a time as Kubernetes does."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
