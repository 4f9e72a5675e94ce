"""What the function remembers in its objects' annotations. Each model is a stored format."""

import enum

from pydantic import Field

from function.api.common import Selector
from function.api.fields import CidrField, DestinationField, Record
from function.state.owner import Owner
from function.topology.flows import Verdict
from function.topology.model import End, State
from function.topology.ranges import Cidr


def stored(record: Record) -> str:
    """Return a record as its annotation holds it."""
    return record.model_dump_json(exclude_defaults=True)


class Mode(enum.StrEnum):
    """How a peering came by its connection."""

    REQUESTED = "requested"
    ACCEPTED = "accepted"
    EXISTING = "existing"


class ConnectionRecord(Record):
    """A connection object's memory."""

    mode: Mode
    source: End
    peer: End | None = None
    epoch: int = 0  # Rises whenever the object is replaced, so both can stand in one response.
    retry: str = ""
    state: State | None = None  # Active or ended, once AWS has shown that. Reads may go back.
    message: str = ""
    sole: bool = False  # A listing has shown that no other object holds the pair.
    taken_over: bool = False
    accepts_existing: bool = False  # An Accepter was given the ID of a request that was pending.
    moved_from: str = ""  # The owner that it is taking over from, until that is done.
    guest: bool = False  # It was given no ID, and found that another peering had the connection.
    shares: bool = False  # It came to the connection under networks that allow sharing.
    secured: bool = False  # A guest's connection has no owner that does not know of it.
    knew_owner: bool = False  # Or else an owner that a restore left without its object may live.
    inherited: bool = False

    @property
    def former(self) -> Owner | None:
        return Owner.parse(self.moved_from) if self.moved_from else None

    @property
    def accepts(self) -> bool:
        return (self.mode is Mode.ACCEPTED and not self.guest) or self.accepts_existing

    @property
    def owns(self) -> bool:
        return self.requests or self.taken_over or self.inherited

    @property
    def requests(self) -> bool:
        return self.mode is Mode.REQUESTED and not self.guest

    @property
    def joined(self) -> bool:
        """Whether it came to a connection that was there, and has not inherited it."""
        return (self.guest or self.mode is Mode.EXISTING) and not self.inherited

    @property
    def borrows(self) -> bool:
        return self.joined and not self.accepts

    @property
    def is_heir(self) -> bool:
        return self.shares and self.knew_owner and self.borrows and self.mode is not Mode.ACCEPTED

    @property
    def ended(self) -> bool:
        return self.state is not None and self.state.ended


class Reliance(Record):
    """What an object relies on in AWS, besides its own resource and its tables."""

    subnets: tuple[str, ...] = ()
    missing: dict[str, int] = Field(default_factory=dict)  # Since when no read has shown each ID.
    unread_since: int = 0  # What is not read is not missing, so the count stands still meanwhile.
    heritable: bool = False  # AWS shows the tag that lets its connection's users inherit it.


class Doubt(enum.StrEnum):
    """Why a flow is Unknown."""

    OUTSIDER = "Outsider"  # Only the half of a peer that has never been readable is not checked.
    NO_AWS = "NoAws"  # There has never been an AWS to read.
    BAD_READ = "BadRead"  # A read failed, was denied, or contradicts another.
    OTHER = "Other"


class Finding(Record):
    """A flow's verdict, and how much of its path the read behind it showed."""

    verdict: Verdict | None = None  # None: it has none yet.
    doubt: Doubt | None = None
    gaps: tuple[str, ...] = ()  # Where the path lacked something.
    counts: dict[str, int] = Field(default_factory=dict)
    lacking: dict[str, int] = Field(default_factory=dict)  # Since when each read has shown less.
    unconfirmed: Verdict | None = None  # Another verdict, which only one read has given so far.

    @property
    def is_doubted(self) -> bool:
        """Whether the last read was not believed."""
        return bool(self.lacking or self.unconfirmed)


class PodRanges(Record):
    """The source VPC's ranges that no peer sees, as the last read that was believed showed them."""

    cidrs: tuple[CidrField, ...] = ()
    differing_since: int = 0  # From when every read has shown others.


class Findings(Record):
    """What a peering has learnt of its peer and its flows. Its connection's object keeps it."""

    peer_read: bool = False
    peer_unread_since: int = 0  # Counted only while a DNS option waits.
    flows: dict[str, Finding] = Field(default_factory=dict)  # By a checksum of their traffic.
    holding: bool = False  # Whether the flows hold up Ready.
    pod_ranges: PodRanges | None = None
    networks: dict[str, str] = Field(default_factory=dict)  # Its VPCs' networks' names, by VPC.


class Handover(enum.StrEnum):
    """How far a route set has adopted the routes that its peering had before it."""

    DUE = "ACK"  # Version 0.1 wrote the request, and ACK the routes.
    BEGUN = "SwitchingToController"
    DONE = "Controller"

    @classmethod
    def _missing_(cls, value: object) -> "Handover | None":
        return cls.DUE if value == "SwitchingToACK" else None


class RouteRequest(Record):
    """The routes that a peering asks for. The controller believes none of it unchecked."""

    destinations: tuple[CidrField, ...] = ()
    selector: Selector | None = None  # None: it asks for no route in a borrowed table.
    serial: int = 0  # Rises when the two above change, so that a stale copy withdraws nothing.
    changed: int = 0
    tables: tuple[str, ...] = ()  # The tables in which it has looked for routes already there.
    found: dict[str, tuple[CidrField, ...]] = Field(default_factory=dict)
    # The peer's ranges when the peering first saw any. No other may take a route's traffic.
    known: tuple[CidrField, ...] | None = None
    held: tuple[CidrField, ...] = ()  # Those that would have, and wait to be named.
    handover: Handover = Field(Handover.DUE, alias="writer")
    route_set: str = ""  # The key of its set. It gets one only in a cluster that has that kind.

    @property
    def slots(self) -> set[tuple[str, Cidr]]:
        tables = self.tables if self.selector else ()
        return {(table, cidr) for table in tables for cidr in self.destinations}

    def may_predate(self, table: str, cidr: Cidr) -> bool:
        """Tell whether a route may have been in a table before this request asked for it."""
        return table not in self.tables or cidr in self.found.get(table, ())


class Retarget(Record):
    """A route of an owned table whose target is being changed."""

    destination: DestinationField
    before: str
    to: str
    edit: int  # A checksum of the table's routes in the spec. Another edit is another try.
    error: str = ""  # AWS refused the new target, so the route has its old one back.


class Retargets(Record):
    routes: tuple[Retarget, ...] = ()
