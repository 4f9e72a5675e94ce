"""Pieces of messages."""

import re
from collections.abc import Iterable

_MAX_ERROR = 400
# The request's ID differs at each retry, and a message that changes on every call never settles.
_ENVELOPE = re.compile(
    r"operation error \w+: (\w+), .*?https response error StatusCode: \d+, RequestID: [^,]*,"
    r"(?: api error)? "
)
_ENCODED = re.compile(r"\s*Encoded authorization failure message:.*", re.DOTALL)


def steady_error(message: str) -> str:
    """Return AWS's error without the parts that change between identical failures."""
    message = _ENCODED.sub("", _ENVELOPE.sub(r"\1: ", message[: 10 * _MAX_ERROR]))
    return " ".join(message.removeprefix("api error ").split())[:_MAX_ERROR]


def listed(items: Iterable[object], most: int = 5) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
