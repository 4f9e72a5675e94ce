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


def timestamp(seconds: float) -> str:
    """Format a time as Kubernetes does."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
