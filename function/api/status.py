"""What the function reports: phases, conditions and the status of a peering and of a network."""

import enum
from typing import Annotated, NamedTuple

from pydantic import Field

from function.api.fields import Record
from function.topology.flows import Verdict

Retained = Annotated[
    bool | None,
    Field(
        description="True once the spec's Orphan, deletionProtection or movedTo has reached all its"
        " objects, so that deleting them would change nothing in AWS. False while setting or"
        " lifting one is under way. Otherwise absent."
    ),
]
Warnings = Annotated[
    tuple[str, ...],
    Field(description="Things that do not hold up Ready, but that someone should look at."),
]
Generation = Annotated[
    int, Field(description="The metadata.generation that this status describes.")
]


class Phase(enum.StrEnum):
    WAITING_FOR_INPUTS = "WaitingForInputs"
    """Something is missing, such as a VPC, the peer's request or an answer from AWS."""
    REFUSED = "Refused"
    """The peering is not admitted."""
    REQUESTING = "Requesting"
    """ACK is requesting the connection, or finding the existing one."""
    PENDING_ACCEPTANCE = "PendingAcceptance"
    """The connection has been requested, and is not active yet."""
    ACCEPT_TIMED_OUT = "AcceptTimedOut"
    """The request has waited for longer than `acceptTimeout`."""
    ROUTING = "Routing"
    """The connection is active, but some routes or endpoints are not in place."""
    BLOCKED = "Blocked"
    """The routes are in place, but a flow is blocked, or cannot be shown to work."""
    READY = "Ready"
    """The connection, routes and endpoints are in place, and no flow holds it up."""
    ENDED = "Ended"
    """The connection was rejected or deleted, or it expired or failed."""
    MOVED = "Moved"
    """The peering in `movedTo` has taken over."""


class ConditionType(enum.StrEnum):
    ADMITTED = "Admitted"
    """The spec is valid, allowed and free of conflicts."""
    ACCEPTED = "Accepted"
    """The connection is active."""
    ROUTED = "Routed"
    """AWS shows every route to the peer."""
    ENDPOINTS_READY = "EndpointsReady"
    """Every gateway endpoint is available."""
    RETURN_ROUTED = "ReturnRouted"
    """The peer VPC routes back."""
    DNS_RESOLUTION = "DNSResolution"
    """Each VPC resolves the other's names to private addresses."""
    AWS_REACHABLE = "AWSReachable"
    """The function can read AWS."""
    REACHABLE = "Reachable"
    """The flows get through. Only a peering that has flows, or had any, has this condition."""


# Ready needs these, of those that a kind has.
NEEDED = tuple(ConditionType)[:4]
ALWAYS = tuple(type_ for type_ in ConditionType if type_ is not ConditionType.REACHABLE)


class Reason(enum.StrEnum):
    """Every reason of a condition or an event, with its meaning and its cure.

    Each comment starts a table of docs/conditions.md. A reason can serve other conditions too.
    """

    # Any condition
    NOT_CHECKED = "NotChecked"
    """The function did not get that far. See `Admitted` and `AWSReachable`."""
    WRONG_ACCOUNT = "WrongAccount"
    """ACK acts for this namespace in another account than the VPC's. Map the namespace to the VPC's
    account, and wait two minutes for the object to be replaced."""
    WAITING_FOR_REFERENCE = "WaitingForReference"
    """An ACK object that the spec names has no AWS ID yet. Create it, or read its conditions."""
    WAITING_FOR_CONNECTION = "WaitingForConnection"
    """The connection is not active yet. See `Accepted`."""

    # Admitted
    ADMITTED = "Admitted"
    """Nothing is wrong with the spec."""
    INVALID_SPEC = "InvalidSpec"
    """A field is unknown, malformed or contradictory. Correct it."""
    INVALID_INPUT = "InvalidInput"
    """The Composition's `input` is invalid. The platform team must correct it."""
    INTERNAL_ERROR = "InternalError"
    """The function has a bug, or someone edited one of its annotations. Read its log, and report
    the error."""
    TOO_LARGE = "TooLarge"
    """The objects would not fit in Crossplane's 4 MiB response. Select fewer tables or ranges."""
    NAMESPACE_NOT_SERVED = "NamespaceNotServed"
    """The setting `namespaces` leaves this namespace out. Ask the platform team to add it."""
    IMMUTABLE_FIELD = "ImmutableField"
    """A field that identifies the connection has changed. Change it back, or create a new
    peering."""
    WAITING_FOR_DELETION = "WaitingForDeletion"
    """An earlier object of the same name is still being deleted."""
    CLAIM_DELETED = "ClaimDeleted"
    """This XR's claim is being deleted. If that lasts, the claim is paused: resume it."""
    WAITING_FOR_MOVE = "WaitingForMove"
    """The peering is being moved. If that lasts, check that `movedTo` and `movedFrom` name each
    other."""
    MOVED = "Moved"
    """The other peering has taken over. Delete this one."""
    VPC_NOT_FOUND = "VpcNotFound"
    """No VPC in that account and region has the ID or the tags. A source VPC in another account
    than the function's needs a network with `accountId`."""
    AMBIGUOUS_SELECTOR = "AmbiguousSelector"
    """Several VPCs match a selector. Untag the others, or create the peering again with an ID."""
    NOT_VPC_OWNER = "NotVpcOwner"
    """Another account shares the source VPC through AWS RAM, and only it can peer it. Create a
    network with that `accountId`, and map the namespaces to it."""
    CONNECTION_NOT_FOUND = "ConnectionNotFound"
    """`existingPeeringId` is not a connection of the source VPC. Create the peering again with the
    right IDs."""
    CONNECTION_MISMATCH = "ConnectionMismatch"
    """`existingPeeringId` leads to another peer, or the spec is no copy of the peering in
    `movedFrom`. Create the peering again with the right IDs."""
    OVERLAPPING_CIDRS = "OverlappingCIDRs"
    """AWS peers no VPCs whose ranges overlap, secondary and IPv6 ranges included. Remove the range,
    or use PrivateLink."""
    CIDR_OUTSIDE_PEER = "CIDROutsidePeer"
    """A range in the spec is not inside the peer VPC. Correct it, or leave it out."""
    DUPLICATE_PAIR = "DuplicatePair"
    """The two VPCs have a connection or a request that this peering may not share. Set
    `existingPeeringId` to use it, `role: Accepter` to accept it, or `movedFrom` to replace its
    owner."""
    PARTITION_MISMATCH = "PartitionMismatch"
    """The VPCs are in different AWS partitions, so nothing can peer them."""
    QUOTA_EXCEEDED = "QuotaExceeded"
    """Connections, requests, tables, routes or a group's rules are at a limit. Have AWS raise its
    quota and set `quotas`, or have the platform team raise the network's cap."""
    TABLE_NOT_IN_VPC = "TableNotInVpc"
    """`routeTableSelector` names a table or a subnet of another VPC. Correct the ID."""
    NAME_TAKEN = "NameTaken"
    """A `RouteTable` named `<peering>-<table>` exists. Rename the table in `routeTables`."""
    NETWORK_REQUIRED = "NetworkRequired"
    """The VPC has no network, and the cluster requires one. Send `nextSteps` to the platform
    team."""
    NETWORK_INVALID = "NetworkInvalid"
    """The VPC's network is invalid. The platform team must correct it."""
    DUPLICATE_NETWORK = "DuplicateNetwork"
    """The VPC has two networks. Delete the newer."""
    NOT_ALLOWED = "NotAllowed"
    """The network does not allow this peering, this table, or using another namespace's connection.
    Narrow the spec, or ask the platform team."""
    DESTINATION_TAKEN = "DestinationTaken"
    """A table sends that same range elsewhere. Select other tables, route a narrower range, or
    remove the other route or its propagation."""
    SHADOWING = "Shadowing"
    """The route and a wider or narrower one would take each other's traffic. Route another range,
    or have the network allow it."""

    # Accepted
    ACTIVE = "Active"
    """The connection is active."""
    REQUESTING = "Requesting"
    """ACK has yet to request the connection."""
    ADOPTING = "Adopting"
    """ACK has yet to find the existing connection. If that lasts, check its feature gates."""
    REQUEST_FAILED = "RequestFailed"
    """AWS refused ACK's call, or ACK has no role for the account. Remove the cause, and ACK tries
    again."""
    WAITING_FOR_REQUEST = "WaitingForRequest"
    """This `Accepter` has no request from the peer in its spec. Ask the peer's owner for one."""
    ACCEPTING = "Accepting"
    """ACK has yet to accept the request."""
    PENDING_ACCEPTANCE = "PendingAcceptance"
    """The peer's owner has not accepted yet. Send them `nextSteps`."""
    ACCEPT_TIMED_OUT = "AcceptTimedOut"
    """`acceptTimeout` has passed. The request can still be accepted until it is seven days old."""
    REJECTED = "Rejected"
    """The peer's owner rejected the request."""
    EXPIRED = "Expired"
    """Nobody accepted the request in time."""
    FAILED = "Failed"
    """AWS could not make the connection."""
    DELETED = "Deleted"
    """Someone deleted the connection."""

    # Routed and EndpointsReady
    ROUTED = "Routed"
    """AWS shows every route as active."""
    ROUTES_NOT_MANAGED = "RoutesNotManaged"
    """`manageRoutes` is false, so no route is wanted."""
    WAITING_FOR_TABLES = "WaitingForTables"
    """ACK has yet to create a table."""
    WAITING_FOR_ROUTES = "WaitingForRoutes"
    """ACK or the route controller has yet to write a route."""
    WAITING_FOR_PEER_SIDE = "WaitingForPeerSide"
    """The peering that `peerSide` created is not Ready. The message quotes its status."""
    WAITING_FOR_HOLDER = "WaitingForHolder"
    """The connection's owner has not noticed this peering yet, and would still delete the
    connection. If that lasts, the owner is paused: resume it."""
    WAITING_FOR_POLICY = "WaitingForPolicy"
    """`Orphan` or `deletionProtection` has not reached all objects yet."""
    CONTROLLER_MISSING = "ControllerMissing"
    """The route sets' CRD is missing, or the route controller has not answered for two minutes.
    Install the controller, or read its log."""
    NO_TABLES = "NoTables"
    """`routeTableSelector` matches no table that may be written. Correct it, or tag the tables."""
    NO_RANGES = "NoRanges"
    """The network allows none of the peer's ranges. Ask for a rule whose `cidrs` cover them."""
    TABLE_HAS_WRITER = "TableHasWriter"
    """The spec names a table that something else manages, such as an ACK `RouteTable`. Send its
    owner `nextSteps`. If version 0.1.0 left that object, finish the upgrade."""
    PREFIX_LIST_UNREADABLE = "PrefixListUnreadable"
    """A table routes a prefix list that cannot be read, and might overlap. Let the function's role
    read it."""
    WRITE_FAILED = "WriteFailed"
    """AWS refused a write, or ACK did not act. Remove the cause. The route controller tries again
    after 5 s, doubling up to five minutes."""
    ROUTE_CONTESTED = "RouteContested"
    """Another tool keeps deleting the route. In Terraform, use `aws_route` resources, or
    `ignore_changes = [route]`."""
    ROUTE_INACTIVE = "RouteInactive"
    """AWS shows the route as a blackhole, or as filtered. Restore its target, or the peer's
    range."""
    NO_PAIRS = "NoPairs"
    """A mesh's members make no pair. Check their selectors, and `hubs`."""
    WAITING_FOR_PAIRS = "WaitingForPairs"
    """Some of a mesh's pairs are not Ready yet."""
    PAIRS_IN_TROUBLE = "PairsInTrouble"
    """Some of a mesh's pairs cannot go on. Read `status.troubles`."""
    AVAILABLE = "Available"
    """Every gateway endpoint is available."""
    NO_ENDPOINTS = "NoEndpoints"
    """The spec has no gateway endpoints."""
    WAITING_FOR_ENDPOINTS = "WaitingForEndpoints"
    """ACK has yet to create or change an endpoint."""

    # Reachable
    REACHABLE = "Reachable"
    """Every flow gets through, there and back. In `AWSReachable`: AWS answered."""
    BLOCKED = "Blocked"
    """All of a flow's traffic is blocked. Have each owner run their command in `nextSteps`."""
    PARTIAL = "Partial"
    """Some of a flow's traffic is blocked. The cure is the same."""
    UNKNOWN = "Unknown"
    """Part of the path was not read, or is not modelled. Correct the name, allow the read that the
    message names, or set `allowUnknown` on the flow."""
    WAITING_FOR_VERDICT = "WaitingForVerdict"
    """A new flow waits for two whole reads of AWS that agree."""
    WAITING_FOR_GRANT = "WaitingForGrant"
    """Only the flow's grant is missing, and the route controller is writing it."""
    NO_FLOWS = "NoFlows"
    """The flows were removed, or have expired. Crossplane never removes a condition."""

    # ReturnRouted and DNSResolution
    RETURN_ROUTED = "ReturnRouted"
    """The peer routes back to every subnet that routes to it. `status.warnings` names any subnet of
    the peer that does not."""
    NO_RETURN_ROUTE = "NoReturnRoute"
    """No subnet of the peer routes back. Send its owner `nextSteps`."""
    PARTIAL_RETURN_ROUTE = "PartialReturnRoute"
    """The peer routes back to only some senders. Unless that is intended, send its owner
    `nextSteps`."""
    PEER_UNREADABLE = "PeerUnreadable"
    """The peer's account, or a prefix list there, cannot be read. Send its owner `nextSteps`, or
    create a reader role there."""
    BOTH_DIRECTIONS = "BothDirections"
    """Both sides have the DNS option, which `allowDNSResolution` sets."""
    ONE_DIRECTION = "OneDirection"
    """One side lacks the DNS option. A peering sets its own once both VPCs have routes, so mend
    `ReturnRouted` first, and then see `nextSteps`."""
    NO_DIRECTION = "NoDirection"
    """Both sides lack the DNS option. The cure is the same."""
    NOT_REQUESTED = "NotRequested"
    """The spec has `allowDNSResolution: false`."""
    DNS_ATTRIBUTE_OFF = "DNSAttributeOff"
    """A VPC has DNS support or DNS hostnames off. Send its owner `nextSteps`."""

    # AWSReachable
    AWS_ERROR = "AWSError"
    """A read failed. Check the credentials, the IAM policy and the network path to AWS."""
    STALE_READ = "StaleRead"
    """AWS's answer left something out. If that lasts, look for a proxy that answers in its
    place."""
    OFFLINE = "Offline"
    """The function does not read AWS, and relies on ACK's status. In a cluster, give it credentials
    and set `AWS_MODE=Live`."""

    # PeeringRouteSet
    CONNECTION_NOT_ACTIVE = "ConnectionNotActive"
    """The connection is pending, or has ended. See the peering's `Accepted`."""
    SUSPENDED = "Suspended"
    """The set is handing its routes to the peering that it moves to."""

    # PeeringGrant
    GRANTED = "Granted"
    """AWS shows its rules and zones."""
    NOT_OFFERED = "NotOffered"
    """A network has withdrawn its consent. Change the flow, or ask that network's owner."""
    ZONE_OVERLAPS = "ZoneOverlaps"
    """The VPC has a zone above or below this one, and one could hide the other's names. Associate
    it by hand, or use another name."""
    GRANT_CONTESTED = "GrantContested"
    """Another tool keeps removing a rule or an association. Change that tool."""

    # Events
    OPENED = "Opened"
    """A grant's rule or association was added."""
    REOPENED = "Reopened"
    """One that another tool removed was put back."""
    CLOSED = "Closed"
    """A grant's rule or association was removed."""
    ROUTE_RESTORED = "RouteRestored"
    """A route that another tool deleted was put back. Look for `DeleteRoute` in CloudTrail."""
    ROUTES_ADDED = "RoutesAdded"
    """The route controller added these routes."""
    ROUTES_REMOVED = "RoutesRemoved"
    """The route controller removed these routes."""
    NOTICE = "Notice"
    """`status.warnings` has a new entry."""


class TableStatus(Record):
    id: str | None = Field(None, description="The route table's ID.")
    name: str | None = Field(
        None,
        description="The table's name in spec.routeTables, or the Name tag of an existing table.",
    )
    routed: bool = Field(
        description="True if AWS shows every wanted route in this table, and each is active."
    )
    aws_managed_prefix_lists: tuple[str, ...] | None = Field(
        None,
        description="The AWS-managed prefix lists that this table routes to gateway endpoints.",
    )
    skipped: str | None = Field(
        None, description="Why no routes are written to this table, if it is skipped."
    )
    message: str | None = Field(
        None, description="What the table's routes are waiting for, or what is in their way."
    )


class FlowStatus(Record):
    name: str = Field(description="The flow's name in spec.flows.")
    verdict: Verdict = Field(description="Whether the flow's traffic gets through, there and back.")
    message: str = Field(description="What blocks the flow, or what could not be checked.")


class PeeringStatus(Record):
    """What AWS shows of a peering, and what happens next."""

    peering_id: str | None = Field(
        None, description="The ID of the peering connection in AWS (pcx-...)."
    )
    phase: Phase = Field(
        description="How far the peering has come. The conditions have the details."
    )
    message: str = Field(
        description="The peering's state in one line, with what it is waiting for."
    )
    connection_state: str | None = Field(
        None,
        description="The connection's state as AWS reports it, such as pending-acceptance or"
        " active.",
    )
    source_vpc_id: str | None = Field(
        None, description="The ID of the source VPC, whose route tables get the routes."
    )
    peer_vpc_id: str | None = Field(
        None, description="The ID of the peer VPC, at the other end of the connection."
    )
    source_cidrs: tuple[str, ...] = Field((), description="The source VPC's CIDR ranges.")
    peer_cidrs: tuple[str, ...] = Field(
        (), description="The CIDR ranges that are routed to the peer VPC."
    )
    skipped_cidrs: tuple[str, ...] = Field(
        (),
        description="The peer VPC's ranges that are not routed, because the PeeringNetwork does"
        " not allow them, or because they are new and could take traffic from another route.",
    )
    route_tables: tuple[TableStatus, ...] = Field(
        (), description="The route tables that this peering creates or selects."
    )
    flows: tuple[FlowStatus, ...] | None = Field(
        None, description="Whether each flow in spec.flows gets through."
    )
    next_steps: tuple[str, ...] = Field(
        (),
        description="What people must do next. Each entry is one command or one manifest, followed"
        " by two comment lines that say who must act, and why.",
    )
    warnings: Warnings = ()
    retained: Retained = None
    observed_generation: Generation = 0


class Member(Record):
    namespace: str = Field(description="The peering's namespace.")
    name: str = Field(description="The peering's name.")
    peering_id: str | None = Field(
        None, description="The ID of the peering's connection (pcx-...)."
    )
    admitted: bool = Field(description="False if the peering is refused.")
    reason: str | None = Field(
        None, description="Why the peering is refused or its routes are held up, as one word."
    )
    message: str | None = Field(
        None, description="Why the peering is refused or its routes are held up, as a sentence."
    )


class QuotaUse(Record):
    name: str = Field(description="The quota's name, as in spec.quotas.")
    used: int = Field(
        description="How much of the quota is used. For routes, this is the fullest table's count."
    )
    limit: int = Field(description="How much the quota allows.")


class NamespaceUse(Record):
    name: str = Field(description="The namespace's name.")
    peerings: int = Field(
        description="The number of the namespace's peerings whose connection has not ended."
    )
    routes: int = Field(
        description="The number of the namespace's routes, in the shared route table that has the"
        " most of them."
    )
    tables: int = Field(description="The number of route tables that the namespace's peerings own.")


class Ownerless(Record):
    peering_id: str = Field(description="The ID of the connection (pcx-...).")
    made_by: str = Field(
        description="The peering that created the connection, according to its ownership tag."
    )
    since: int = Field(
        description="When the connection was first seen without its peering, in seconds since the"
        " Unix epoch."
    )


class Granted(Record):
    namespace: str = Field(description="The namespace of the peering.")
    peering: str = Field(description="The peering's name.")
    flow: str = Field(description="The flow's name.")
    entry: int = Field(description="Which entry of spec.access offered it, counted from 0.")
    opens: tuple[str, ...] = Field(description="The flow's rules and zone associations.")
    expires_at: str | None = Field(None, description="When they close, if the flow says so.")


class NetworkStatus(Record):
    """The peerings, route tables and quotas of a shared VPC."""

    phase: Phase = Field(
        description="How far the network has come: Ready, Routing, WaitingForInputs or Refused."
    )
    message: str = Field(
        description="The network's state in one line, with what it is waiting for."
    )
    peerings: tuple[Member, ...] = Field(
        (), description="The VPC's peerings, both admitted and refused."
    )
    route_tables: tuple[TableStatus, ...] = Field(
        (), description="The route tables that spec.routeTableSelector offers to peerings."
    )
    grants: tuple[Granted, ...] | None = Field(
        None, description="The flows that have been granted something under spec.access."
    )
    quotas: tuple[QuotaUse, ...] = Field((), description="How much of each AWS quota the VPC uses.")
    namespaces: tuple[NamespaceUse, ...] = Field(
        (), description="How many peerings, routes and route tables each namespace has in the VPC."
    )
    ownerless_connections: tuple[Ownerless, ...] = Field(
        (),
        description="Connections that are still live, although the peering that created them is"
        " gone.",
    )
    warnings: Warnings = ()
    retained: Retained = None
    observed_generation: Generation = 0


WAITING = frozenset(reason for reason in Reason if reason.name.startswith("WAITING_FOR_"))


class Condition(NamedTuple):
    status: bool | None
    reason: str
    message: str

    @property
    def is_waiting(self) -> bool:
        """Whether time alone will mend it."""
        return self.reason in WAITING


class Event(NamedTuple):
    reason: str
    message: str
    warning: bool = True
