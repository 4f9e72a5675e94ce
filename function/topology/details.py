"""What a packet meets in a VPC besides routes: groups, ACLs, interfaces and names."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

from function.topology.spans import NOTHING, Spans

ANY, ICMP, TCP, UDP, ICMP6 = -1, 1, 6, 17, 58  # Protocols.
ICMPS = (ICMP, ICMP6)


@dataclass(frozen=True)
class Unread:
    """Stands for what was not read, which is never the same as empty."""

    why: str = "it was not read"
    code: str = ""  # Of the error, if there was one.


UNREAD = Unread()
NOT_MADE_UP = "NotMadeUp"  # The code of a read that a made-up world has no answer to.


class Reference(NamedTuple):
    """A group that a rule names. EC2 tells the rest only if it is in another VPC."""

    group: str
    account: str | None = None
    vpc: str | None = None
    connection: str | None = None


class Permission(NamedTuple):
    """A rule of a security group."""

    protocol: int
    ports: Spans  # For ICMP, the types that it allows with code 0, which a ping has.
    addresses: Spans = NOTHING  # With those of its prefix lists.
    references: tuple[Reference, ...] = ()
    aws_lists: bool = False  # It names a list of AWS's own, whose ranges are in no VPC.
    unread: Unread | None = None  # It names a list whose ranges could not be read.
    bounds: tuple[int, int] | None = None  # FromPort and ToPort as EC2 has them, to revoke it by.
    lists: tuple[tuple[str, int], ...] = ()  # Each one's `edition`, and its number of ranges.


class Group(NamedTuple):
    inbound: tuple[Permission, ...] = ()
    outbound: tuple[Permission, ...] = ()
    account: str | None = None


class Entry(NamedTuple):
    """A rule of a network ACL."""

    number: int
    allows: bool
    protocol: int
    ports: Spans  # As in a Permission.
    addresses: Spans


LAST_NUMBER = 32766  # The entries above it are the ones that deny all the rest.


class Acl(NamedTuple):
    id: str
    inbound: tuple[Entry, ...] = ()  # By number.
    outbound: tuple[Entry, ...] = ()


class Interface(NamedTuple):
    subnet: str
    addresses: Spans  # With its delegated prefixes.
    groups: tuple[str, ...] = ()
    instance: str | None = None
    public: tuple[tuple[str, Spans], ...] = ()  # Each public address, and its private one.
    answers: bool = True  # False: it is detached, or only sends or passes on.


class Zone(NamedTuple):
    """A private hosted zone. Here as everywhere, a name is in lower case with no final dot."""

    id: str
    name: str
    account: str | None = None  # None: a service owns it.


class RecordSet(NamedTuple):
    """All that a zone has for one name."""

    addresses: Spans = NOTHING
    targets: tuple[str, ...] = ()  # Of CNAMEs.
    opaque: bool = False  # An alias or a delegation, whose answer the zone does not hold.
    delegated: bool = False


Records = Mapping[str, RecordSet]


class ResolverRule(NamedTuple):
    id: str
    domain: str
    forwards: bool  # False: it hands a part of a forwarded domain back to the VPC's own resolver.


class Database(NamedTuple):
    names: tuple[str, ...]  # Its endpoint, and its cluster's.
    subnets: tuple[str, ...]
    groups: tuple[str, ...]
    public: bool = False
    ipv6: bool = False


SUPPORT, HOSTNAMES = "enableDnsSupport", "enableDnsHostnames"


@dataclass(frozen=True)
class Details:
    """Of one VPC. Each part is read by itself, since each needs a permission of its own."""

    groups: Mapping[str, Group] | Unread = UNREAD
    acls: Mapping[str, Acl] | Unread = UNREAD  # By subnet.
    interfaces: Mapping[str, Interface] | Unread = UNREAD
    dns_off: tuple[str, ...] | Unread = UNREAD  # Those of the two DNS attributes that are off.
    dns_servers: tuple[str, ...] | Unread = UNREAD  # Other than Amazon's.
    zones: tuple[Zone, ...] | Unread = UNREAD
    resolver_rules: tuple[ResolverRule, ...] | Unread = UNREAD
    databases: tuple[Database, ...] | Unread = UNREAD

    @classmethod
    def unread(cls, why: str) -> "Details":
        return cls(*(Unread(why) for _ in fields(cls)))


NO_DETAILS = Details()
