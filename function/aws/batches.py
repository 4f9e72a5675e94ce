"""Which VPCs of an account and region are read in the same calls.

A batch is no larger than one VPC of a middling size, so that a large VPC slows no other. What
a failed batch held is read by itself next, so that one VPC cannot make the reads of others fail.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from function.aws.actions import THROTTLED
from function.aws.clients import ReadError
from function.topology.details import Unread
from function.topology.model import Vpc

K = TypeVar("K")

FULL = 1000  # The most routes and connections, subnets, groups or interfaces in a batch.
UNKNOWN = FULL // 10  # What a VPC counts as until it has been read.


def is_general(error: Exception) -> bool:
    """Tell whether a failure would have met any VPC of the account and region."""
    return isinstance(error, ReadError) and (error.is_denial or error.code in THROTTLED)


def size(answer: object, before: int) -> int:
    """Return how much of its next batch a VPC will take, given what its last read came to."""
    match answer:
        case Vpc():
            return 1 + answer.size + len(answer.connections)
        case Mapping():
            return 1 + len(answer)
        case Unread():
            return size(ReadError(answer.why, answer.code), before)
        case Exception():
            return before if is_general(answer) else FULL
    return 1


def fill(sizes: Iterable[tuple[K, int]]) -> list[K]:
    """Return the first, and those of the rest that fit in with it."""
    batch, room = list[K](), FULL
    for key, each in sizes:
        if each <= room or not batch:
            batch.append(key)
            room -= each
    return batch
