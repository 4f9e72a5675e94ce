"""The forms of a flow's ends, and its verdicts."""

import enum
import re


class Verdict(enum.StrEnum):
    REACHABLE = "Reachable"
    PARTIAL = "Partial"
    BLOCKED = "Blocked"
    UNKNOWN = "Unknown"

    @property
    def blocked(self) -> bool:
        return self in (Verdict.PARTIAL, Verdict.BLOCKED)


ID = re.compile("(vpc|subnet|eni|i|sg)-[0-9a-f]{8,17}")


def is_name(to: str) -> bool:
    return not ("/" in to or ID.fullmatch(to))
