"""Join the hosts that a flow's path treats alike, so that one leg stands for all of their pairs.

A class is a host with the subnet of its first member, and the addresses of all. Its members have
the same ACL and groups, and their tables have the same routes for the flow's other end.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from function.analysis.hops import Hop, Point
from function.analysis.hosts import Host, Member, is_read
from function.topology.details import Unread
from function.topology.estate import Topology
from function.topology.spans import NOTHING, Spans


def of(
    topology: Topology,
    hosts: Iterable[Host],
    routes: Callable[[str, str], Hashable],
    shared: str | None,
) -> list[Host]:
    """Return some hosts as classes, in the order of their first members.

    Args:
        routes: Tells what a VPC's table does with the other end's addresses.
        shared: A VPC that has both ends. Its hosts stay apart, as no ACL applies inside a subnet.
    """
    alike: dict[Hashable, list[Host]] = {}
    for host in hosts:
        key: Hashable = host
        acl = _acl(topology, host)
        # A service is told by its subnet, too.
        if acl and host.vpc != shared and not (host.service or host.description):
            table = routes(host.vpc or "", _member(topology, host).table)
            key = acl, table, host.addresses.versions, replace(host, addresses=NOTHING, subnet=None)
        alike.setdefault(key, []).append(host)
    return [_joined(topology, some) for some in alike.values()]


def _acl(topology: Topology, host: Host) -> str | Unread | None:
    """Return a host's ACL, or None if its hops would say that its own subnet was not shown."""
    acls = topology.details_of(host.vpc).acls
    if not is_read(topology, host):
        return None
    if isinstance(acls, Unread):
        return acls
    found = acls.get(host.subnet or "")
    return found.id if found else None


def _member(topology: Topology, host: Host) -> Member:
    subnet = host.subnet or ""
    return Member(host.addresses, subnet, topology.vpcs[host.vpc or ""].table_of(subnet))


def _joined(topology: Topology, some: Sequence[Host]) -> Host:
    if all(host == some[0] for host in some):
        return some[0]
    members = tuple(_member(topology, host) for host in some)
    return replace(some[0], addresses=Spans.union(m.addresses for m in members), members=members)


def for_each(members: Sequence[Member], hop: Hop) -> Iterator[Hop]:
    """Yield a hop that names a class's first subnet or table, for each of its members' own."""
    if hop.point is Point.DESTINATION:
        for member in members:
            if own := member.addresses & hop.addresses:
                yield replace(hop, resources=(member.subnet,), addresses=own)
    else:
        tables = dict.fromkeys(member.table for member in members)
        yield from (replace(hop, resources=(table,)) for table in tables)
