"""Tell a mesh's connections in AWS, where only the names of its peerings show whose they are."""

import itertools
import re
from collections.abc import Iterator, Mapping

from function.compose.mesh import members, pairs
from function.compose.mesh.call import MeshCall
from function.state import keys
from function.state.owner import Owner
from function.topology.model import Connection, End


def maker(side: Owner, connection: Connection) -> str | None:
    """Return a mesh's name, which may be cut short, if a peering is named as a mesh's are."""
    ends = connection.requester.end, connection.accepter.end
    a, b = (re.escape(end.vpc.removeprefix("vpc-")) for end in ends)
    found = re.fullmatch(f"(.+)-(?:{a}-{b}|{b}-{a})-[0-9a-f]{{8}}", side.name)
    return found[1] if found else None


def requester(mesh: Owner, operator: str, connection: Connection) -> Owner | None:
    """Return the peering that requested a live connection, if it is this mesh's."""
    side = Owner.from_tag(connection.tags.get(keys.OWNER_TAG), operator)
    name = mesh.side_name(connection.requester.end.vpc, connection.accepter.end.vpc)
    return side if side and side.name == name and not connection.state.ended else None


def accepter(mesh: Owner, connection: Connection) -> Owner | None:
    """Return the one that accepted it. In another account or region, that is the only sign."""
    side = Owner.parse(connection.tags.get("Name", ""))
    name = mesh.side_name(connection.accepter.end.vpc, connection.requester.end.vpc)
    return side if side.name == name and not connection.state.ended else None


def kept(
    call: MeshCall, nodes: Mapping[str, members.Node], connection: Connection
) -> tuple[members.Node, members.Node] | None:
    """Return the requester and the accepter of a mesh's connection, if its spec would keep that.

    A VPC that is no member is taken for one that has stopped matching a selector.
    """
    ends = (connection.requester.end, connection.accepter.end)
    choices = ([nodes[e.vpc]] if e.vpc in nodes else list(_former(call, e)) for e in ends)
    for a, b in itertools.product(*choices):
        if pairs.is_wanted(call.spec, (a.end.vpc, a.member.name), (b.end.vpc, b.member.name)):
            return a, b
    return None


def _former(call: MeshCall, end: End) -> Iterator[members.Node]:
    hubs = call.spec.hubs
    for member in sorted(call.spec.members, key=lambda m: (m.name in hubs, m.name)):
        read = members.seen(call, member)
        may_have = read.error and member.account_id in (None, end.account)
        is_there = member.region == end.region and (end.vpc in read.vpcs or may_have)
        if member.vpc_selector and is_there:
            yield members.Node(member, end, read.vpcs.get(end.vpc), member.name in hubs)
