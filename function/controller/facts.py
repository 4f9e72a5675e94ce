"""What the controller's decisions are given."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from function.api.status import Condition
from function.compose.call import Neighbours
from function.state.route_sets import RouteSet, Slot
from function.topology.model import Vpc
from function.topology.ranges import Cidr


class Outcome(enum.Enum):
    CREATED = enum.auto()
    DELETED = enum.auto()
    NOT_MADE = enum.auto()  # It was recorded for this write alone, which surely made nothing.
    NOT_DELETED = enum.auto()  # It was not sent, or EC2 refused it.
    UNSURE = enum.auto()  # Only reads can tell what became of it.


class Attempt(NamedTuple):
    """The last write of one route. It is kept in memory only, and losing it is safe."""

    outcome: Outcome
    at: float
    retry_at: float = 0
    error: str = ""
    failures: int = 0  # In a row.
    restores: int = 0  # How often it has been put back lately.
    stamp: float = -1  # Its record's time. If that has changed, another replica may have acted.


class Write(NamedTuple):
    create: bool
    table: str
    destination: Cidr
    connection: str

    @property
    def route(self) -> tuple[str, Cidr, str]:
        return self.table, self.destination, self.connection


@dataclass(frozen=True)
class Facts:
    """One VPC, and all of its sets."""

    sets: Sequence[RouteSet]  # Oldest first.
    now: float
    vpc: Vpc | None = None
    unread: Condition | None = None  # Why there is no VPC, or no neighbours.
    gone: frozenset[str] = frozenset()  # IDs that AWS has said do not exist.
    neighbours: Neighbours = field(default_factory=Neighbours)
    attempts: Mapping[tuple[str, Cidr, str], Attempt] = field(default_factory=dict)
    # Since when every read has lacked each route that is to go. None: reads are never wrong.
    lacking: Mapping[Slot, float] | None = None
    cluster: str | None = None  # Its ID, if the controller may read that.

    def is_foreign(self, cluster: str | None) -> bool:
        return self.cluster is not None and cluster not in (None, self.cluster)
