"""A clock for the tests that run real processes."""

import time

from function.sandbox.clock import Clock


class WallClock(Clock):
    """Real time, plus whatever it has been advanced by."""

    def __init__(self) -> None:
        super().__init__(start=0.0)

    def now(self) -> float:
        return time.time() + self._time
