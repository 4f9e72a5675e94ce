"""What an audit finds. This is also the format of `-o json`."""

import enum

from function.api.fields import Record
from function.aws.survey import Unreadable


class Severity(enum.StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Check(enum.StrEnum):
    BLACKHOLE = "Blackhole"
    NOT_ROUTED = "NotRouted"
    ONE_SIDED = "OneSided"
    PARTLY_ROUTED = "PartlyRouted"
    NOT_TRANSITIVE = "NotTransitive"
    OUTSIDE_PEER = "OutsidePeer"
    EXPIRING = "Expiring"
    SHADOWED = "Shadowed"
    NEAR_QUOTA = "NearQuota"
    MANIFEST_GONE = "ManifestGone"
    PAIR_MISSING = "PairMissing"
    ACL_DROPS_TRAFFIC = "AclDropsTraffic"
    ACL_DROPS_REPLIES = "AclDropsReplies"
    STALE_GROUP_REFERENCE = "StaleGroupReference"
    DNS_ATTRIBUTE_OFF = "DNSAttributeOff"


class Finding(Record):
    check: Check
    severity: Severity
    vpc: str
    connection: str | None = None
    tables: tuple[str, ...] = ()
    message: str
    cure: str
    commands: tuple[str, ...] = ()
    who: str = ""  # Who must act. A check leaves it out for the owner of `vpc`.
    next_steps: tuple[str, ...] = ()  # The commands as a status has them, each with who runs it.


class VpcReport(Record):
    id: str
    name: str | None
    account: str | None
    region: str
    cidrs: tuple[str, ...]
    read: bool


class ConnectionReport(Record):
    id: str
    name: str | None
    state: str
    owner: str | None  # The ownership tag, whichever cluster wrote it.
    requester: str
    accepter: str
    routed: dict[str, tuple[str, ...]]  # The tables that route to it, of each VPC that was read.


class Report(Record):
    connections: tuple[ConnectionReport, ...]
    vpcs: tuple[VpcReport, ...]  # Those with a connection or a finding.
    findings: tuple[Finding, ...]
    unreadable: tuple[Unreadable, ...]
    not_checked: tuple[str, ...]
    complete: bool  # All that the findings depend on was read, but for outsiders' halves.
