"""Wait for controllers by polling, so that a test takes no longer than they do."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

INTERVAL = 0.05


def until(probe: Callable[[], T | None], what: str, *, timeout: float = 30) -> T:
    """Return the probe's first true result."""
    deadline = time.monotonic() + timeout
    interval = INTERVAL
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what}")
        time.sleep(interval)
        # A long wait should not take the processor from the controllers that it waits for.
        interval = min(interval * 1.3, 0.7)
    return result


def stays(probe: Callable[[], object], what: str, *, seconds: float = 1) -> None:
    """Fail unless the probe stays true. Only time can show that a controller does nothing."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert probe(), f"expected that {what}"
        time.sleep(max(INTERVAL, seconds / 20))
