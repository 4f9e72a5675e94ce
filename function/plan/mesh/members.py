"""Which VPCs a mesh's members come to, and which have only stopped matching."""

import enum
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from function.api.mesh import MeshMember, MeshStatus, Unmatched
from function.plan.mesh.call import MeshCall
from function.plan.routes.ownership import LINGER
from function.plan.routes.selection import matches
from function.plan.types.call import Moment
from function.plan.types.needs import listing
from function.plan.types.sides import Side
from function.topology.model import End, Listing, Search, State, Vpc


class Node(NamedTuple):
    """A VPC that is in the mesh."""

    member: MeshMember
    end: End
    vpc: Vpc | None  # None: the listing does not show it.
    is_hub: bool


class Absence(enum.Enum):
    """Why a VPC that has peerings is not among the members."""

    REMOVED = enum.auto()  # The spec no longer has it.
    UNMATCHED = enum.auto()  # AWS shows that it no longer has the tags, or is gone.
    UNREAD = enum.auto()  # It may well be a member.


def search_of(call: MeshCall, member: MeshMember) -> Search:
    return listing(call, member.region, member.account_id)


def seen(call: MeshCall, member: MeshMember) -> Listing:
    return call.found[search_of(call, member)]


def resolve(call: MeshCall) -> dict[str, Node]:
    """Return each VPC by its ID. Of its members, the order in the spec never decides."""
    hubs, nodes = call.spec.hubs, dict[str, Node]()
    ranked = sorted(call.spec.members, key=lambda m: (not m.vpc_id, m.name not in hubs, m.name))
    for member in ranked:
        vpcs = seen(call, member).vpcs
        for id_ in [member.vpc_id] if member.vpc_id else _matching(member, vpcs):
            vpc = vpcs.get(id_)
            end = End(id_, member.region, vpc.account if vpc else member.account_id)
            nodes.setdefault(id_, Node(member, end, vpc, member.name in hubs))
    return dict(sorted(nodes.items()))


def _matching(member: MeshMember, vpcs: Mapping[str, Vpc]) -> list[str]:
    assert member.vpc_selector is not None
    return [id_ for id_, vpc in vpcs.items() if matches(member.vpc_selector.tags, vpc.tags)]


def absence(call: MeshCall, end: End, sides: list[Side]) -> Absence:
    """Tell why a VPC is no member, given its own sides and those that point at it."""
    selectors = [member for member in call.spec.members if member.vpc_selector]
    names = {side.record.member for side in sides if side.source.vpc == end.vpc}
    was_selected = all(side.record.selected for side in sides if side.source.vpc == end.vpc)
    own = [member for member in selectors if member.name in names and was_selected]
    # Any selector of its region might match it, as when a member is only renamed.
    near = [m for m in selectors if m.region == end.region and m.account_id in (None, end.account)]
    reads = [seen(call, member) for member in own or near]
    # A reply can leave a VPC out, so its peerings must bear witness that it is gone.
    is_gone = all(side.state is None or State(side.state).ended for side in sides)
    if any(read.error or read.offline for read in reads):
        return Absence.UNREAD
    if not (is_gone or any(end.vpc in read.vpcs for read in reads) or _elsewhere(end, reads)):
        return Absence.UNREAD
    return Absence.UNMATCHED if own else Absence.REMOVED


def _elsewhere(end: End, reads: list[Listing]) -> bool:
    """Tell whether the listings are all of other accounts or regions than a VPC's."""
    places = [{(vpc.account, vpc.region) for vpc in read.vpcs.values()} for read in reads]
    return all(some and (end.account, end.region) not in some for some in places)


def unmatched(call: MeshCall, members: Mapping[str, str], time: Moment) -> Iterator[Unmatched]:
    """Yield the VPCs that no longer match, of those given with their members' names."""
    past = call.past.status.unmatched if isinstance(call.past.status, MeshStatus) else ()
    since = {each.vpc_id: each.since for each in past}
    for vpc, member in sorted(members.items()):
        yield Unmatched(vpc_id=vpc, member=member, since=since.get(vpc) or time.read())


def is_pruned(call: MeshCall, each: Unmatched, time: Moment) -> bool:
    return call.spec.prune and time.reached(each.since + LINGER)
