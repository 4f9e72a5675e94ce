"""What a trace returns: the hops of a flow, and its verdict."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from function.topology.flows import Verdict
from function.topology.spans import NOTHING, Spans


class Step(enum.StrEnum):
    """In the order that a packet and its reply take them."""

    SOURCE = "Source"
    NAME = "Name"
    SOURCE_GROUPS = "SourceGroups"
    SOURCE_ACL = "SourceAcl"
    ROUTE = "Route"
    CONNECTION = "Connection"
    DESTINATION = "Destination"
    DESTINATION_ACL = "DestinationAcl"
    DESTINATION_GROUPS = "DestinationGroups"
    REPLY_ACL_OUT = "ReplyAclOut"
    REPLY_ROUTE = "ReplyRoute"
    REPLY_ACL_IN = "ReplyAclIn"

    @property
    def outbound(self) -> bool:
        return self in (Step.SOURCE_GROUPS, Step.SOURCE_ACL, Step.REPLY_ACL_OUT)


class Outcome(enum.StrEnum):
    PASSES = "Passes"
    NOT_JUDGED = "NotJudged"
    WARNS = "Warns"
    UNKNOWN = "Unknown"
    BLOCKS = "Blocks"


class Cause(enum.StrEnum):
    """Why a hop has its outcome. The comments say what `Hop.detail` then holds."""

    ALLOWED = "Allowed"  # A route's target, a connection's far VPC, or a name.
    NO_GROUPS_GIVEN = "NoGroupsGiven"
    VACANT = "Vacant"  # Addresses of a range that have no interface.
    FEW_REPLY_PORTS = "FewReplyPorts"

    UNREAD = "Unread"  # Why.
    NOT_MODELLED = "NotModelled"  # A route's target.
    ONLY_BY_REFERENCE = "OnlyByReference"
    NOTHING_TO_JUDGE = "NothingToJudge"
    OUTSIDE = "Outside"  # Of the VPC that the flow must stay in.
    OFF_LIMITS = "OffLimits"  # Not among the addresses that the flow may reach, or nowhere at all.
    SOME_ADDRESSES = "SomeAddresses"  # It blocks a part of those that the destination may have.
    AWS_SERVICE = "AwsService"  # An address at which AWS itself answers.
    CUSTOM_DNS = "CustomDns"  # The name, from here on.
    RESOLVER_RULE = "ResolverRule"
    ALIAS = "Alias"
    PUBLIC_DNS = "PublicDns"
    NO_ZONE = "NoZone"  # For a name that only a private zone can have.

    NO_RULE = "NoRule"
    OTHER_REGION = "OtherRegion"  # The group that a rule names in vain.
    DENIED = "Denied"
    NO_ROUTE = "NoRoute"
    MISROUTED = "Misrouted"  # The target.
    BLACKHOLE = "Blackhole"  # The target.
    NOT_ACTIVE = "NotActive"  # The state.
    NOT_TRANSITIVE = "NotTransitive"  # The far VPC.
    NO_SUBNET = "NoSubnet"
    NO_INTERFACE = "NoInterface"
    NO_SERVER = "NoServer"  # The interface is detached, or only sends or passes on.
    NO_COMMON_FAMILY = "NoCommonFamily"
    DNS_OFF = "DnsOff"  # The attribute.
    NO_RECORD = "NoRecord"  # The name, from here on.
    ZONE_NOT_ASSOCIATED = "ZoneNotAssociated"
    NO_DNS_OPTION = "NoDnsOption"

    @property
    def outcome(self) -> Outcome:
        return _OUTCOMES.get(self, Outcome.BLOCKS)

    @property
    def is_absence(self) -> bool:
        """Tell whether a reply that failed, or only left something out, would look the same."""
        return self in _ABSENCES


_OUTCOMES = {
    Cause.ALLOWED: Outcome.PASSES,
    Cause.NO_GROUPS_GIVEN: Outcome.NOT_JUDGED,
    Cause.VACANT: Outcome.NOT_JUDGED,
    Cause.FEW_REPLY_PORTS: Outcome.WARNS,
} | dict.fromkeys(
    (
        Cause.UNREAD,
        Cause.NOT_MODELLED,
        Cause.ONLY_BY_REFERENCE,
        Cause.NOTHING_TO_JUDGE,
        Cause.OUTSIDE,
        Cause.OFF_LIMITS,
        Cause.SOME_ADDRESSES,
        Cause.AWS_SERVICE,
        Cause.CUSTOM_DNS,
        Cause.RESOLVER_RULE,
        Cause.ALIAS,
        Cause.PUBLIC_DNS,
        Cause.NO_ZONE,
    ),
    Outcome.UNKNOWN,
)
_ABSENCES = {
    Cause.UNREAD,
    Cause.NOTHING_TO_JUDGE,
    Cause.OUTSIDE,
    Cause.OFF_LIMITS,
    Cause.PUBLIC_DNS,
    Cause.NO_ZONE,
    Cause.NO_SUBNET,
    Cause.NO_INTERFACE,
    Cause.NO_RECORD,
    Cause.ZONE_NOT_ASSOCIATED,
}


@dataclass(frozen=True)
class Hop:
    """What one resource does to some of a flow's packets."""

    step: Step
    cause: Cause
    vpc: str = ""
    resources: tuple[str, ...] = ()  # Several only for groups, of which the first is to be mended.
    addresses: Spans = NOTHING  # Those that the resource matches on: the far end's, as a rule.
    protocol: int = 0
    ports: Spans = NOTHING
    rule: int | None = None  # An ACL's, by number.
    detail: str = ""
    via: str | None = None  # The connection that a route should go to.
    reference: tuple[str, str] | None = None  # A VPC, and its group that a new rule can name.

    @property
    def outcome(self) -> Outcome:
        return self.cause.outcome


def merged(hops: Iterable[Hop]) -> tuple[Hop, ...]:
    """Return hops in their order, with those that differ only in addresses as one."""
    alike: dict[Hop, list[Spans]] = {}
    for hop in dict.fromkeys(hops):
        alike.setdefault(replace(hop, addresses=NOTHING), []).append(hop.addresses)
    order = list(Step).index
    joined = (replace(hop, addresses=Spans.union(sets)) for hop, sets in alike.items())
    return tuple(sorted(joined, key=lambda hop: order(hop.step)))


class Pairs(NamedTuple):
    """Each of some sources with each of some destinations."""

    sources: Spans
    destinations: Spans


class Trace(NamedTuple):
    verdict: Verdict
    hops: tuple[Hop, ...]
    blocked: tuple[Pairs, ...] = ()

    def having(self, *outcomes: Outcome) -> list[Hop]:
        return [hop for hop in self.hops if hop.outcome in outcomes]
