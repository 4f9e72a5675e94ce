"""A question about AWS, and its answer."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from function.topology.details import Details
from function.topology.estate import Topology, Traces
from function.topology.model import End, PrefixList, Side, Vpc
from function.topology.ranges import Cidr
from function.topology.services import Read


class Sought(NamedTuple):
    """What following some flows has looked for."""

    unread: list[Read]
    parts: Set[tuple[str, str]]  # Each a VPC, and a field of its details that a name depends on.


class Wants(Protocol):
    """Flows' destinations. Only following them tells what else must be read."""

    def look(self, topology: Topology, vpc: Vpc, peer: Vpc | None) -> Sought: ...


@dataclass(frozen=True)
class Query:
    """What one call needs to see."""

    source: End
    max_age: float
    subnets: bool = False
    peer: End | None = None  # A VPC whose ranges to read, where that is possible.
    connection: str | None = None  # A connection whose far side's tables to read, likewise.
    # Once that connection is active, also read:
    dns: bool = False  # both VPCs' DNS attributes;
    flows: bool = False  # what a flow to the far side meets;
    names: bool = False  # what resolves a name here;
    peer_names: bool = False  # what resolves one there;
    eager: bool = False  # A verdict waits for those, so they are read as often as the rest;
    wants: Wants | None = None  # and what these lead to.
    far: Side | None = None  # Read those of this VPC, as if its connection were active already.
    prefix_lists: frozenset[str] = frozenset()  # To be read, even if no table routes them.
    at_rest: bool = False  # The peering is Ready, and nothing is about to happen.
    awaits_peer: bool = False  # Even so, it lacks a route back or a DNS option.

    @property
    def far_age(self) -> float:
        """How old a read may be that only adds to the picture of the source VPC."""
        return self.max_age * (2 if self.at_rest and not self.awaits_peer else 1)


@dataclass(frozen=True)
class Search:
    """Asks for the VPCs of one account and region, with their ranges and tags."""

    region: str
    account: str | None
    max_age: float
    # If any are named, all come with their connections, and these with their tables and subnets.
    whole: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Listing:
    """The answer to a search."""

    vpcs: Mapping[str, Vpc] = field(default_factory=dict)
    error: str | None = None
    offline: bool = False


Question = Query | frozenset[Search]


@dataclass(frozen=True)
class Snapshot:
    """The answer to a question: seen, failed or offline."""

    vpc: Vpc | None = None  # None when seen: AWS has no such VPC.
    error: str | None = None
    offline: bool = False
    peer_cidrs: tuple[Cidr, ...] | None = None  # None: unreadable. Empty: no such VPC.
    peer: Vpc | None = None  # The connection's far side, without its own connections.
    partitions: Mapping[str, str] = field(default_factory=dict)  # Of the query's regions.
    stale: bool = False  # The error is that AWS answered, but left something out.
    details: Mapping[str, Details] = field(default_factory=dict)  # As in a Topology.
    answers: Mapping[Read, Any] = field(default_factory=dict)
    found: Mapping[Search, Listing] = field(default_factory=dict)
    peer_denied: bool = False  # The function has no role or no right to read the far side.
    # By VPC: its tables' prefix lists as they are now, for flows. A Vpc's own are kept for minutes.
    lists: Mapping[str, Mapping[str, PrefixList]] = field(default_factory=dict)
    traces: Traces | None = field(default=None, compare=False)  # Where to keep them, if anywhere.
