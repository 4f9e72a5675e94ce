"""What the function reports: phases, conditions and the status of a peering and of a network."""

import enum

from pydantic import Field

from function.api.fields import Record
from function.topology.hops import Verdict


class Phase(enum.StrEnum):
    WAITING_FOR_INPUTS = "WaitingForInputs"
    REFUSED = "Refused"
    REQUESTING = "Requesting"
    PENDING_ACCEPTANCE = "PendingAcceptance"
    ACCEPT_TIMED_OUT = "AcceptTimedOut"
    ROUTING = "Routing"
    BLOCKED = "Blocked"
    READY = "Ready"
    ENDED = "Ended"
    MOVED = "Moved"


class Writing(enum.StrEnum):
    """Who writes a peering's routes in borrowed tables."""

    ACK = "ACK"
    TO_CONTROLLER = "SwitchingToController"
    CONTROLLER = "Controller"
    TO_ACK = "SwitchingToACK"


class ConditionType(enum.StrEnum):
    ADMITTED = "Admitted"
    ACCEPTED = "Accepted"
    ROUTED = "Routed"
    ENDPOINTS_READY = "EndpointsReady"
    RETURN_ROUTED = "ReturnRouted"
    DNS_RESOLUTION = "DNSResolution"
    AWS_REACHABLE = "AWSReachable"
    REACHABLE = "Reachable"  # Only a peering that has flows, or had any, has this one.


# Ready needs these, of those that a kind has.
NEEDED = tuple(ConditionType)[:4]
ALWAYS = tuple(type_ for type_ in ConditionType if type_ is not ConditionType.REACHABLE)


class Reason(enum.StrEnum):
    """Every reason of a condition or an event. docs/conditions.md gives each one's cure."""

    # Any condition.
    NOT_CHECKED = "NotChecked"
    WRONG_ACCOUNT = "WrongAccount"
    WAITING_FOR_REFERENCE = "WaitingForReference"
    WAITING_FOR_CONNECTION = "WaitingForConnection"

    # Admitted.
    ADMITTED = "Admitted"
    INVALID_SPEC = "InvalidSpec"
    INVALID_INPUT = "InvalidInput"
    INTERNAL_ERROR = "InternalError"
    TOO_LARGE = "TooLarge"
    NAMESPACE_NOT_SERVED = "NamespaceNotServed"
    IMMUTABLE_FIELD = "ImmutableField"
    WAITING_FOR_DELETION = "WaitingForDeletion"
    WAITING_FOR_MOVE = "WaitingForMove"
    MOVED = "Moved"
    VPC_NOT_FOUND = "VpcNotFound"
    AMBIGUOUS_SELECTOR = "AmbiguousSelector"
    NOT_VPC_OWNER = "NotVpcOwner"
    CONNECTION_NOT_FOUND = "ConnectionNotFound"
    CONNECTION_MISMATCH = "ConnectionMismatch"
    OVERLAPPING_CIDRS = "OverlappingCIDRs"
    CIDR_OUTSIDE_PEER = "CIDROutsidePeer"
    DUPLICATE_PAIR = "DuplicatePair"
    PARTITION_MISMATCH = "PartitionMismatch"
    QUOTA_EXCEEDED = "QuotaExceeded"
    TABLE_NOT_IN_VPC = "TableNotInVpc"
    NAME_TAKEN = "NameTaken"
    NETWORK_REQUIRED = "NetworkRequired"
    NETWORK_INVALID = "NetworkInvalid"
    DUPLICATE_NETWORK = "DuplicateNetwork"
    NOT_ALLOWED = "NotAllowed"
    DESTINATION_TAKEN = "DestinationTaken"
    SHADOWING = "Shadowing"

    # Accepted.
    ACTIVE = "Active"
    REQUESTING = "Requesting"
    ADOPTING = "Adopting"
    REQUEST_FAILED = "RequestFailed"
    WAITING_FOR_REQUEST = "WaitingForRequest"
    ACCEPTING = "Accepting"
    PENDING_ACCEPTANCE = "PendingAcceptance"
    ACCEPT_TIMED_OUT = "AcceptTimedOut"
    REJECTED = "Rejected"
    EXPIRED = "Expired"
    FAILED = "Failed"
    DELETED = "Deleted"

    # Routed.
    ROUTED = "Routed"
    ROUTES_NOT_MANAGED = "RoutesNotManaged"
    WAITING_FOR_TABLES = "WaitingForTables"
    WAITING_FOR_ROUTES = "WaitingForRoutes"
    WAITING_FOR_PEER_SIDE = "WaitingForPeerSide"
    WAITING_FOR_HOLDER = "WaitingForHolder"
    WAITING_FOR_POLICY = "WaitingForPolicy"
    NO_TABLES = "NoTables"
    NO_RANGES = "NoRanges"
    TABLE_HAS_WRITER = "TableHasWriter"
    PREFIX_LIST_UNREADABLE = "PrefixListUnreadable"
    WRITE_FAILED = "WriteFailed"
    ROUTE_CONTESTED = "RouteContested"
    ROUTE_INACTIVE = "RouteInactive"
    NO_PAIRS = "NoPairs"
    WAITING_FOR_PAIRS = "WaitingForPairs"
    PAIRS_IN_TROUBLE = "PairsInTrouble"

    # EndpointsReady.
    AVAILABLE = "Available"
    NO_ENDPOINTS = "NoEndpoints"
    WAITING_FOR_ENDPOINTS = "WaitingForEndpoints"

    # ReturnRouted.
    RETURN_ROUTED = "ReturnRouted"
    NO_RETURN_ROUTE = "NoReturnRoute"
    PARTIAL_RETURN_ROUTE = "PartialReturnRoute"
    PEER_UNREADABLE = "PeerUnreadable"

    # DNSResolution.
    BOTH_DIRECTIONS = "BothDirections"
    ONE_DIRECTION = "OneDirection"
    NO_DIRECTION = "NoDirection"
    NOT_REQUESTED = "NotRequested"
    DNS_ATTRIBUTE_OFF = "DNSAttributeOff"

    # AWSReachable.
    REACHABLE = "Reachable"
    AWS_ERROR = "AWSError"
    STALE_READ = "StaleRead"
    OFFLINE = "Offline"

    # Reachable, which also has reasons from above.
    BLOCKED = "Blocked"
    PARTIAL = "Partial"
    UNKNOWN = "Unknown"
    NO_FLOWS = "NoFlows"

    # A PeeringRouteSet's Ready, which also has reasons from above.
    CONNECTION_NOT_ACTIVE = "ConnectionNotActive"
    SUSPENDED = "Suspended"

    # Events only.
    ROUTE_RESTORED = "RouteRestored"
    ROUTES_ADDED = "RoutesAdded"
    ROUTES_REMOVED = "RoutesRemoved"
    FOREIGN_ROUTE_CHANGED = "ForeignRouteChanged"
    NOTICE = "Notice"


class TableStatus(Record):
    id: str | None = Field(None, description="The table's ID.")
    name: str | None = Field(None, description="An owned table's name, or another's Name tag.")
    routed: bool = Field(description="Whether AWS shows every wanted route in it, active.")
    aws_managed_prefix_lists: tuple[str, ...] | None = Field(
        None, description="The AWS-owned prefix lists that gateway endpoints route in it."
    )
    skipped: str | None = Field(None, description="Why the function does not write this table.")
    message: str | None = Field(None, description="What the table waits for.")


class FlowStatus(Record):
    name: str = Field(description="The flow's name.")
    verdict: Verdict = Field(description="Whether it gets through.")
    message: str = Field(description="What blocks it, or what could not be judged.")


class PeeringStatus(Record):
    """What AWS shows of a peering, and what happens next."""

    peering_id: str | None = Field(None, description="The connection's ID.")
    phase: Phase = Field(description="How far the peering has come.")
    message: str = Field(description="What happens next.")
    connection_state: str | None = Field(None, description="The connection's state, in AWS's word.")
    source_vpc_id: str | None = Field(None, description="The source VPC.")
    peer_vpc_id: str | None = Field(None, description="The peer VPC.")
    source_cidrs: tuple[str, ...] = Field((), description="The source VPC's ranges.")
    peer_cidrs: tuple[str, ...] = Field((), description="The ranges that are routed to the peer.")
    skipped_cidrs: tuple[str, ...] = Field(
        (), description="The peer's ranges that the network does not allow."
    )
    route_tables: tuple[TableStatus, ...] = Field((), description="This peering's tables.")
    route_writer: Writing | None = Field(
        None, description="Who writes its routes in borrowed tables. It is left out for ACK."
    )
    flows: tuple[FlowStatus, ...] | None = Field(None, description="The verdict on each flow.")
    next_steps: tuple[str, ...] = Field(
        (),
        description="Each is a command or a manifest, and then two comment lines: who must run or"
        " apply it, and why.",
    )
    warnings: tuple[str, ...] = Field((), description="What works, but deserves a look.")
    retained: bool | None = Field(
        None, description="True while deletionProtection has its objects leave AWS as it is."
    )
    observed_generation: int = Field(0, description="The generation that this status is of.")


class Member(Record):
    namespace: str = Field(description="The peering's namespace.")
    name: str = Field(description="The peering's name.")
    peering_id: str | None = Field(None, description="The connection's ID.")
    admitted: bool = Field(description="Whether the peering is admitted.")
    keeps_routes: bool | None = Field(
        None, description="Whether its routes stay if it is deleted and its connection stays."
    )
    reason: str | None = Field(None, description="Why it is refused, or its routes are held up.")
    message: str | None = Field(None, description="The same, in words.")


class QuotaUse(Record):
    name: str = Field(description="The quota, as in spec.quotas.")
    used: int = Field(description="How much is used. For routes, in the fullest table.")
    limit: int = Field(description="The limit.")


class NamespaceUse(Record):
    name: str = Field(description="The namespace.")
    peerings: int = Field(description="Its peerings that have not ended.")
    routes: int = Field(description="Its routes, in the shared table that has the most of them.")
    tables: int = Field(description="The tables that its peerings own.")


class Ownerless(Record):
    peering_id: str = Field(description="The connection's ID.")
    made_by: str = Field(description="The peering that its ownership tag names.")
    since: int = Field(description="When it was first seen so, in seconds since the epoch.")


class NetworkStatus(Record):
    """The peerings and tables of a shared VPC."""

    phase: Phase = Field(description="Ready, Routing, WaitingForInputs or Refused.")
    message: str = Field(description="What happens next.")
    peerings: tuple[Member, ...] = Field((), description="The peerings, admitted or refused.")
    route_tables: tuple[TableStatus, ...] = Field((), description="The tables on offer.")
    quotas: tuple[QuotaUse, ...] = Field((), description="The use of AWS's quotas.")
    namespaces: tuple[NamespaceUse, ...] = Field((), description="What each namespace uses.")
    ownerless_connections: tuple[Ownerless, ...] = Field(
        (), description="Live connections that a peering made, and that have outlived it."
    )
    warnings: tuple[str, ...] = Field((), description="What works, but deserves a look.")
    retained: bool | None = Field(
        None, description="True while deletionProtection has its objects leave AWS as it is."
    )
    observed_generation: int = Field(0, description="The generation that this status is of.")
