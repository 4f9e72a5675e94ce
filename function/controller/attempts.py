"""What became of a write, and when it may be made again. Routes and grants share this."""

import enum
import math
from typing import NamedTuple, Protocol

from function.api.status import Condition, Reason
from function.aws.actions import THROTTLED
from function.clock import GRACE

SETTLE = 10  # For how long a write is given to show in reads, before it is made again.
THERE_ALREADY = ("RouteAlreadyExists", "InvalidPermission.Duplicate", "ConflictingDomainExists")
# EC2 also says so of what is new.
_NOT_THERE = (
    *("InvalidRoute.NotFound", "InvalidSecurityGroupRuleId.NotFound"),
    *("InvalidPermission.NotFound", "VPCAssociationNotFound"),
)
# After any other error, such as a timeout, the write may have been made.
_REFUSALS = (
    *("Route", "Rules", "Invalid", "Unauthorized", "AccessDenied", "NotAuthorized", "NoSuch"),
    *("Conflicting", "LastVPC", "LimitsExceeded", *THROTTLED),
)
_LONGEST_WAIT = 3600  # For what another tool keeps deleting.
_LONGEST_RETRY = 300


class Outcome(enum.Enum):
    CREATED = enum.auto()
    DELETED = enum.auto()
    NOT_MADE = enum.auto()  # It was recorded for this write alone, which surely made nothing.
    NOT_DELETED = enum.auto()  # It was not sent, or AWS refused it.
    UNSURE = enum.auto()  # Only reads can tell what became of it.


class Attempt(NamedTuple):
    """The last write of one thing. It is kept in memory only, and losing it is safe."""

    outcome: Outcome
    at: float
    retry_at: float = 0
    error: str = ""
    failures: int = 0  # In a row.
    restores: int = 0  # How often it has been put back lately.
    stamp: float = -1  # Its record's time. If that has changed, another replica may have acted.

    def is_remembered(self, now: float) -> bool:
        keep = _LONGEST_WAIT if self.restores else _LONGEST_RETRY if self.error else GRACE
        return now < max(self.at, self.retry_at) + keep


class Failure(Protocol):
    code: str


def after(
    error: Failure | None,
    last: Attempt | None,
    now: float,
    *,
    create: bool,
    owned: bool,
    sent: bool,
) -> Attempt | None:
    """Return a write's outcome, or None if it changes nothing that is known.

    Args:
        owned: The record had the thing before this write.
        sent: The write reached the SDK. Otherwise an error is of a check before it.
    """
    undone = Outcome.NOT_MADE if create else Outcome.NOT_DELETED
    if not (sent or error):
        return None if create and owned else Attempt(undone, now)
    restores = last.restores if last else 0
    if not create and error is None:
        return Attempt(Outcome.DELETED, now)
    if error is None:
        again = owned or (last is not None and last.outcome is Outcome.CREATED)
        restores += again and not (last and last.error)
        wait = min(30 * 2 ** min(restores - 1, 16), _LONGEST_WAIT) if restores else 0
        return Attempt(Outcome.CREATED, now, now + wait, restores=restores)
    if error.code in _NOT_THERE:
        return Attempt(Outcome.UNSURE, now)
    if error.code in THERE_ALREADY and owned:
        return Attempt(Outcome.CREATED, now)  # The read had lagged. The next tells whose it is.
    failures = (last.failures if last else 0) + 1
    wait = 5 if error.code in THROTTLED else min(5 * 2 ** min(failures - 1, 16), _LONGEST_RETRY)
    refused = (not sent or error.code.startswith(_REFUSALS)) and not (create and owned)
    outcome = undone if refused else Outcome.UNSURE
    return Attempt(outcome, now, now + wait, str(error), failures, restores)


class Clearance(NamedTuple):
    """Whether a write may be made now. One that is tried again still has its trouble."""

    now: bool
    trouble: Condition | None = None
    until: float = math.inf


def back_off(
    attempt: Attempt | None, now: float, doing: str, contested: Condition | None
) -> Clearance:
    """Judge a write by its last attempt. `contested` is said if it keeps having to be repeated."""
    if attempt and attempt.error:
        why = Condition(False, Reason.WRITE_FAILED, f"cannot {doing}: {attempt.error}")
    elif attempt and attempt.restores and contested:
        why = contested
    else:
        return Clearance(True)
    due = now >= attempt.retry_at
    return Clearance(due, why, math.inf if due else attempt.retry_at)


def later(now: float, last: float) -> float:
    """Return a record's next time, which is never its last."""
    return round(max(now, last + 0.001), 3)
