"""EC2's limits on the rate of calls. All parties of an account and region share them."""

from typing import NamedTuple

from function.sandbox.cloud.model import AwsError, Caller


class Limit(NamedTuple):
    burst: int
    rate: float  # A second.

    def seconds(self, calls: int) -> float:
        """Return the least time that so many calls take."""
        return max(calls - self.burst, 0) / self.rate


READS = Limit(100, 20)
ROUTE_CHANGES = Limit(50, 5)
_ROUTE_ACTIONS = ("CreateRoute", "DeleteRoute", "ReplaceRoute")


class Throttles:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str, Limit], tuple[float, float]] = {}  # Tokens, and when.

    def charge(self, caller: Caller, action: str, now: float) -> None:
        """Take a token, or raise AwsError. A refused call takes none."""
        if not (action in _ROUTE_ACTIONS or action.startswith("Describe")):
            return
        limit = ROUTE_CHANGES if action in _ROUTE_ACTIONS else READS
        key = caller.account, caller.region, limit
        tokens, then = self._buckets.get(key, (limit.burst, now))
        tokens = min(limit.burst, tokens + (now - then) * limit.rate)
        if tokens < 1:
            raise AwsError("RequestLimitExceeded", "Request limit exceeded.", 503)
        self._buckets[key] = tokens - 1, now
