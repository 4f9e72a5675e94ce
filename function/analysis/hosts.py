"""The ends of a flow: from an ID or a range to the addresses, subnets and groups behind it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from function.analysis.hops import Cause
from function.topology.details import UNREAD, Interface, Unread
from function.topology.estate import Topology
from function.topology.model import Vpc
from function.topology.services import Service
from function.topology.spans import NOTHING, Spans


class Member(NamedTuple):
    """One of the hosts that a class stands for."""

    addresses: Spans
    subnet: str
    table: str


@dataclass(frozen=True)
class Host:
    """Addresses that every hop treats alike, but for the ranges in its rules."""

    addresses: Spans
    vpc: str | None = None
    subnet: str | None = None
    groups: tuple[str, ...] | Unread | None = None  # None: there is no interface to have any.
    named: str | None = None  # The group by which the flow names it.
    lack: Cause | None = None  # Of a destination: why nothing answers at these addresses.
    whole: bool = False  # It is a range, in which interfaces come and go.
    description: str = ""  # Of a destination that is meant by itself: its interface's.
    service: Service | None = None  # What its name has shown it to be.
    masks: bool = False  # Of a source: it is a node that sends its pods' traffic, from any port.
    # Of a pod, which is one host in each IP version: the versions, in the order that it tries them.
    tries: tuple[int, ...] = ()
    members: Sequence[Member] = field(default=(), compare=False)  # If it is a class of several.

    def within(self, addresses: Spans) -> "Host":
        return replace(self, addresses=self.addresses & addresses)


class Target(NamedTuple):
    """A flow's destination."""

    hosts: tuple[Host, ...] = ()
    addresses: Spans = NOTHING  # These are wherever the route leads.
    exact: bool = False  # Each of them is meant by itself, and not as a part of a range.

    @property
    def addresses_of_all(self) -> Spans:
        return Spans.union([self.addresses, *(host.addresses for host in self.hosts)])


def is_read(topology: Topology, host: Host) -> bool:
    vpc = topology.vpcs.get(host.vpc or "")
    return vpc is not None and host.subnet in (vpc.subnets or ())


def why_unread(topology: Topology, vpc: str | None) -> Unread:
    """Return why a VPC, or only its subnets, are not there."""
    if vpc in topology.vpcs:
        return Unread(f"the subnets of {vpc} were not read")
    # Each detail of a VPC that cannot be read has the cause.
    acls = topology.details_of(vpc).acls
    return acls if isinstance(acls, Unread) else UNREAD


def of_interfaces(
    vpc: str, interfaces: Iterable[Interface], named: str | None = None, *, exact: bool = False
) -> list[Host]:
    alike: dict[tuple[Host, frozenset[int]], list[Spans]] = {}
    for each in interfaces:
        lack = None if each.answers else Cause.NO_SERVER
        description = each.description if exact else ""
        host = Host(NOTHING, vpc, each.subnet, each.groups, named, lack, description=description)
        alike.setdefault((host, each.addresses.versions), []).append(each.addresses)
    return [
        replace(host, addresses=Spans.union(sets))
        for (host, versions), sets in alike.items()
        if versions  # An EFA-only interface has no address.
    ]


def in_subnets(vpc: Vpc, subnets: Iterable[str], groups: Sequence[str] = ()) -> list[Host]:
    """Return whole subnets, whose interfaces are taken to have the given groups."""
    known, named = vpc.subnets or {}, next(iter(groups), None)
    return [
        Host(Spans.of(*known[id_].cidrs), vpc.id, id_, tuple(groups) or None, named, whole=True)
        if id_ in known
        else Host(Spans.of(*vpc.cidrs), vpc.id, id_)
        for id_ in subnets
    ]


def in_range(vpc: Vpc, addresses: Spans) -> list[Host]:
    parts = (host.within(addresses) for host in in_subnets(vpc, vpc.subnets or ()))
    return [host for host in parts if host.addresses]


def place(topology: Topology, id_: str, addresses: Spans, *, exact: bool) -> list[Host]:
    """Return what has some addresses in a VPC."""
    vpc, interfaces = topology.vpcs.get(id_), topology.details_of(id_).interfaces
    if vpc is None or vpc.subnets is None:
        return [Host(addresses, id_, groups=why_unread(topology, id_))]
    parts = in_range(vpc, addresses)
    outside = addresses - Spans.union(part.addresses for part in parts)
    hosts = [Host(outside, id_, lack=Cause.NO_SUBNET)] if outside else []
    if isinstance(interfaces, Unread):
        return hosts + [replace(part, groups=interfaces) for part in parts]
    held = (
        (each, each.addresses & addresses) for each in interfaces.values() if exact or each.answers
    )
    taken = of_interfaces(id_, (i._replace(addresses=own) for i, own in held if own), exact=exact)
    used = Spans.union(host.addresses for host in taken)
    lack = Cause.NO_INTERFACE if exact else Cause.VACANT
    rest = (replace(part, addresses=part.addresses - used, lack=lack) for part in parts)
    return [*hosts, *taken, *(host for host in rest if host.addresses)]


def _holders(topology: Topology, vpc: Vpc, id_: str) -> Iterator[Interface]:
    interfaces = topology.details_of(vpc.id).interfaces
    for key, each in () if isinstance(interfaces, Unread) else interfaces.items():
        if id_ in (key, each.instance) or id_ in each.groups:
            yield each


def find(topology: Topology, vpcs: Iterable[Vpc], id_: str) -> list[Host] | Unread | None:
    """Return what an ID stands for in some VPCs, or None if it is known to be in none of them."""
    hosts: list[Host] = []
    doubt: Unread | None = None
    unused = False
    for vpc in vpcs:
        details = topology.details_of(vpc.id)
        if id_.startswith(("vpc-", "subnet-")):
            if vpc.subnets is None:
                doubt = why_unread(topology, vpc.id)
            elif id_ == vpc.id or id_ in vpc.subnets:
                return in_subnets(vpc, vpc.subnets if id_ == vpc.id else [id_])
        elif isinstance(details.interfaces, Unread):
            doubt = details.interfaces
        else:
            named = id_ if id_.startswith("sg-") else None
            holders = _holders(topology, vpc, id_)
            hosts += of_interfaces(vpc.id, holders, named, exact=id_.startswith("eni-"))
            if not isinstance(details.groups, Unread):
                unused |= id_ in details.groups
            elif named:
                doubt = details.groups
    return hosts if hosts or unused else doubt
