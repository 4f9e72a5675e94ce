"""The time of a decision, and the waits that the function and the controller agree on."""

from collections.abc import Callable

# How long a read of AWS or Kubernetes may lag. What is missing for less is not taken as gone.
GRACE = 120
IMMINENT = 30  # For how long a controller is expected to act at any moment.
SLOW = 4  # How many poll intervals a settled peering waits.
LINGER = 300  # How long a table or a VPC stays chosen after it has stopped matching a selector.


class Moment:
    """The time of a call, in seconds since the epoch. It stands still until the next `tick`."""

    def __init__(self, clock: Callable[[], float], ahead: int = 0) -> None:
        self._clock = clock
        self.ahead = ahead  # How far a preview has wound the clock on. That expires nothing.
        self.matters = False  # The same call, made later, might be answered otherwise.
        self.tick()

    def tick(self) -> None:
        self._seconds = int(self._clock())

    @property
    def is_past(self) -> bool:
        """Whether a decision that was made at this time might be another after a `tick`."""
        return self.matters and int(self._clock()) != self._seconds

    def read(self) -> int:
        self.matters = True
        return self._seconds

    def reached(self, time: float) -> bool:
        """Tell whether a time has come. One that has come stays so, and does not matter."""
        come = self._seconds >= time
        self.matters |= not come
        return come
