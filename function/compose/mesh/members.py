"""Which VPCs a mesh's members come to, and which have only stopped matching.

A VPC stays with the member that it has, through a rename or a change of its tags. So only an edit
of the spec, or `prune`, ever takes a pair away.
"""

import enum
import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from function.api.mesh import MeshMember, MeshStatus, Unmatched
from function.api.objects import Object
from function.clock import LINGER, Moment
from function.compose.mesh.call import MeshCall
from function.compose.needs import listing
from function.policy.selection import matches
from function.state.records import stored
from function.state.sides import Membership, selector_digest
from function.topology.model import End, Vpc
from function.topology.questions import Listing, Search


@dataclass(frozen=True)
class Node:
    """A VPC that is in the mesh."""

    member: MeshMember
    end: End
    vpc: Vpc | None  # None: the listing does not show it.
    is_hub: bool

    def at(self, end: End) -> "Node":
        return self if end == self.end else replace(self, end=end)

    @functools.cached_property
    def membership(self) -> str:
        """Why it is in the mesh, as each of its pairs' sides stores that."""
        name, digest = self.member.name, selector_digest(self.member)
        return stored(Membership(member=name, selector=digest, account=self.end.account))

    @functools.cached_property
    def selector(self) -> Object | None:
        """The routeTableSelector of each of its sides."""
        selector = self.member.route_table_selector
        return selector.model_dump(mode="json", exclude_defaults=True) if selector else None


class Absence(enum.Enum):
    """Why a VPC that has peerings is not among the members."""

    REMOVED = enum.auto()  # The spec no longer has it.
    UNMATCHED = enum.auto()  # AWS shows that it no longer has its member's tags, or is gone.
    MISTYPED = enum.auto()  # A selector that may be meant for it matches nothing.
    UNREAD = enum.auto()  # It may well be a member.


class Stray(NamedTuple):
    """A VPC that has pairs, and gains none."""

    why: Absence
    name: str  # Of its member.
    node: Node | None = None  # None: no member is sure to be its own.
    other: Node | None = None  # Under another member, which it matches.


class Roster(NamedTuple):
    nodes: dict[str, Node]  # Both are by ID.
    strays: dict[str, Stray]


def search_of(call: MeshCall, member: MeshMember) -> Search:
    return listing(call, member.region, member.account_id)


def seen(call: MeshCall, member: MeshMember) -> Listing:
    return call.found[search_of(call, member)]


def resolve(call: MeshCall) -> dict[str, Node]:
    return roster(call).nodes


def roster(call: MeshCall) -> Roster:
    """Sort the VPCs. Of the members that have one, the order in the spec never decides."""
    offers: dict[str, list[Node]] = defaultdict(list)
    for member in call.spec.members:
        for id_ in _vpcs(member, seen(call, member).vpcs):
            offers[id_].append(_node(call, member, End(id_, member.region, member.account_id)))
    past, nodes, strays = _past(call), {}, {}
    for id_ in sorted({*offers, *past}):
        home = _home(call, past[id_].record) if id_ in past else None
        ranks = [
            ((not n.member.vpc_id, not n.is_hub, n.member is not home, n.member.name), n)
            for n in offers[id_]
        ]
        best = min(ranks)[1] if ranks else None
        stays = home is None or any(node.member is home for node in offers[id_])
        if best and (stays or best.member.vpc_id):
            nodes[id_] = best
        else:
            strays[id_] = _stray(call, past[id_], home)._replace(other=best)
    return Roster(nodes, strays)


def _vpcs(member: MeshMember, vpcs: Mapping[str, Vpc]) -> list[str]:
    if member.vpc_selector is None:
        return [str(member.vpc_id)]
    return [id_ for id_, vpc in vpcs.items() if matches(member.vpc_selector.tags, vpc.tags)]


def _node(call: MeshCall, member: MeshMember, end: End) -> Node:
    vpc = seen(call, member).vpcs.get(end.vpc)
    end = End(end.vpc, end.region, vpc.account) if vpc else end
    return Node(member, end, vpc, member.name in call.spec.hubs)


class _Past(NamedTuple):
    """What the sides remember of a VPC."""

    end: End
    record: Membership


def _past(call: MeshCall) -> dict[str, _Past]:
    known: dict[str, tuple[End, Membership]] = {}
    for side in call.composed.sides.values():
        known[side.source.vpc] = side.source, side.record
        known[side.peer.vpc] = side.peer, side.peer_record
    return {id_: _Past(*each) for id_, each in known.items()}


def _home(call: MeshCall, record: Membership) -> MeshMember | None:
    """Return the member with a selector that a VPC has had: by its name, or else as renamed."""
    selectors = [member for member in call.spec.members if member.vpc_selector]
    named = (member for member in selectors if member.name == record.member)
    renamed = (member for member in selectors if selector_digest(member) == record.selector)
    return next(named, None) or min(renamed, key=lambda member: member.name, default=None)


def _stray(call: MeshCall, past: _Past, home: MeshMember | None) -> Stray:
    end = past.end
    # With its own member gone, any selector of its region might match it.
    near = (m for m in call.spec.members if m.vpc_selector and m.region == end.region)
    asked = [home] if home else [m for m in near if m.account_id in (None, end.account)]
    why = _absence(call, end, home, [seen(call, member) for member in asked])
    others = (member for member in asked if selector_digest(member) != past.record.selector)
    empty = [member.name for member in others if not _vpcs(member, seen(call, member).vpcs)]
    if empty and why is not Absence.UNREAD:
        # With no node its sides are held, and go on naming the selector that did match.
        return Stray(Absence.MISTYPED, min(empty))
    return Stray(why, home.name, _node(call, home, end)) if home else Stray(why, past.record.member)


def _has_ended(call: MeshCall, vpc: str) -> bool:
    """Tell whether each pair of a VPC has a side whose connection has ended."""
    sides = [s for s in call.composed.sides.values() if vpc in (s.source.vpc, s.peer.vpc)]
    witnessed = {id_ for s in sides if s.has_ended for id_ in (s.source.vpc, s.peer.vpc)}
    return all({side.source.vpc, side.peer.vpc} <= witnessed for side in sides)


def _absence(call: MeshCall, end: End, home: MeshMember | None, reads: list[Listing]) -> Absence:
    if any(read.error or read.offline for read in reads):
        return Absence.UNREAD
    # A reply can leave a VPC out, so each of its pairs must bear witness that it is gone.
    is_gone = _has_ended(call, end.vpc)
    if not (is_gone or any(end.vpc in read.vpcs for read in reads) or _elsewhere(end, reads)):
        return Absence.UNREAD
    return Absence.UNMATCHED if home else Absence.REMOVED


def _elsewhere(end: End, reads: list[Listing]) -> bool:
    """Tell whether the listings are all of other accounts or regions than a VPC's."""
    places = [{(vpc.account, vpc.region) for vpc in read.vpcs.values()} for read in reads]
    return all(some and (end.account, end.region) not in some for some in places)


def unmatched(call: MeshCall, strays: Mapping[str, Stray], time: Moment) -> Iterator[Unmatched]:
    past = call.past.status.unmatched if isinstance(call.past.status, MeshStatus) else ()
    since = {each.vpc_id: each.since for each in past}
    for vpc, stray in strays.items():
        if stray.why is Absence.UNMATCHED:
            yield Unmatched(vpc_id=vpc, member=stray.name, since=since.get(vpc) or time.read())


def is_pruned(call: MeshCall, each: Unmatched, time: Moment) -> bool:
    return call.spec.prune and time.reached(each.since + LINGER)
