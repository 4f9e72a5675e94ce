"""What the checks return: a fault, where it is, and its cures."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from function.analysis.acl_faults import ClosedAcl, Faults
from function.analysis.cures import Cure
from function.analysis.hops import Hop
from function.analysis.way_back import Gap
from function.topology.details import Reference
from function.topology.model import Route, State, Vpc
from function.topology.ranges import Cidr


class Severity(enum.StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Check(enum.StrEnum):
    BLACKHOLE = "Blackhole"
    """Error: a route goes to a connection that is not active."""
    NOT_ROUTED = "NotRouted"
    """No VPC that was read routes to an active connection."""
    ONE_SIDED = "OneSided"
    """Error: one VPC routes to the connection, and no subnet of the other routes back."""
    PARTLY_ROUTED = "PartlyRouted"
    """Some subnets or ranges have no route back."""
    NOT_TRANSITIVE = "NotTransitive"
    """Error: a route tries to reach a third VPC through a peer."""
    OUTSIDE_PEER = "OutsidePeer"
    """Error: a route sends the peer a range of which it has nothing."""
    INTERNET_VIA_PEER = "InternetViaPeer"
    """A route for public addresses goes to a peer. Error, unless traffic for the peer itself
    depends on it."""
    EXPIRING = "Expiring"
    """A request expires within 48 hours."""
    SHADOWED = "Shadowed"
    """A narrower route takes part of the traffic for a peer."""
    NEAR_QUOTA = "NearQuota"
    """A VPC or a table uses 80% or more of a quota."""
    ACL_DROPS_TRAFFIC = "AclDropsTraffic"
    """An ACL lets nothing in from the peer or out to it, or the ACLs share no port. Error, if no
    TCP or UDP gets through."""
    ACL_DROPS_REPLIES = "AclDropsReplies"
    """An ACL drops TCP replies to some of the ports 32768-60999. Error, if no TCP or UDP gets
    through."""
    STALE_GROUP_REFERENCE = "StaleGroupReference"
    """A rule names a peer's group that is gone, in another region, or no longer peered."""
    DNS_ATTRIBUTE_OFF = "DNSAttributeOff"
    """The connection has the DNS option, but a VPC has DNS support or DNS hostnames off."""
    MANIFEST_GONE = "ManifestGone"
    """A connection has this cluster's ownership tag, but no given manifest owns or uses it."""
    PAIR_MISSING = "PairMissing"
    """A pair of a given mesh has no active connection."""


class Blackhole(NamedTuple):
    route: Route
    state: State | None  # Of its connection. None: that is gone.


class Shadowed(NamedTuple):
    connection: str
    cidr: Cidr
    winner: Cidr
    target: str  # The winner's.


class Stray(NamedTuple):
    """A route that sends a peer addresses of which it has none."""

    route: Route
    peer: str
    cidr: Cidr | None = None  # Set if none of the peer's own peers has them.
    spoke: str | None = None  # Otherwise, the one that has.


class ToInternet(NamedTuple):
    """Routes that send a peer public addresses, which it does not pass on."""

    connection: str
    routes: tuple[Route, ...]
    peer: str
    carried: tuple[Cidr, ...]  # The peer's own ranges that depend on them.


class NearQuota(NamedTuple):
    resource: str
    quota: str
    used: int
    limit: int


class NoWayBack(NamedTuple):
    sides: Sequence[tuple[str, Vpc, Sequence[Gap]]]  # A VPC, the one that sends to it, its gaps.


class Expiring(NamedTuple):
    requester: str | None  # The two accounts.
    accepter: str | None
    seconds: float


class DnsOff(NamedTuple):
    attributes: tuple[str, ...]


class Staleness(enum.Enum):
    NO_CONNECTION = enum.auto()
    OTHER_REGION = enum.auto()
    NO_GROUP = enum.auto()


class StaleReference(NamedTuple):
    group: str
    named: Reference
    cause: Staleness
    detail: str | None  # The state of a connection that is still shown, or else the far VPC.
    granted: bool = False  # The route controller added the rules, and revokes them itself.


RouteFault = Blackhole | Shadowed | Stray | ToInternet | NearQuota | NoWayBack
Fault = RouteFault | Expiring | DnsOff | StaleReference | ClosedAcl | Hop | Faults


class Finding(NamedTuple):
    check: Check
    vpc: str
    connection: str | None
    fault: Fault
    tables: Sequence[str] = ()
    cures: Sequence[Cure] = ()
    severity: Severity = Severity.WARNING
