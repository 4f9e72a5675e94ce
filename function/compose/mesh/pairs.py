"""The pairs that a mesh wants, and those that it has."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from function.api.mesh import MAX_VPCS, MeshSpec, Shape
from function.compose.mesh.call import MeshCall
from function.compose.mesh.members import Node
from function.state.keys import side_key
from function.state.sides import Side
from function.topology.model import End

Ids = tuple[str, str]  # A pair's identity: its two VPCs, in order.


class Made(NamedTuple):
    """A pair that has objects. Either may be missing."""

    requester: Side | None
    accepter: Side | None

    @property
    def sides(self) -> list[Side]:
        return [side for side in self if side]

    @property
    def ends(self) -> tuple[End, End]:
        """The requester's and the accepter's, as they were pinned."""
        side = self.sides[0]
        return (side.peer, side.source) if side.accepts else (side.source, side.peer)

    @property
    def keys(self) -> set[str]:
        return {side_key(side.source.vpc, side.peer.vpc) for side in self.sides}


def ids_of(one: str, other: str) -> Ids:
    return (one, other) if one < other else (other, one)


def made(call: MeshCall) -> dict[Ids, Made]:
    requesters: dict[Ids, Side] = {}
    accepters: dict[Ids, Side] = {}
    for side in call.composed.sides.values():
        (accepters if side.accepts else requesters)[ids_of(side.source.vpc, side.peer.vpc)] = side
    every = sorted(requesters | accepters)
    return {ids: Made(requesters.get(ids), accepters.get(ids)) for ids in every}


def is_wanted(spec: MeshSpec, one: tuple[str, str], other: tuple[str, str]) -> bool:
    """Tell whether two VPCs are to be peered. Each is given as its ID and its member's name."""
    if spec.topology is Shape.HUB_AND_SPOKE and not (one[1] in spec.hubs or other[1] in spec.hubs):
        return False
    return not is_excepted(spec, one, other)


def is_excepted(spec: MeshSpec, one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return any((a in one and b in other) or (a in other and b in one) for a, b in spec.except_pairs)


def new(call: MeshCall, nodes: Mapping[str, Node], have: Mapping[Ids, Made]) -> Iterator[Ids]:
    """Yield the wanted pairs that have no object. Past the limit of VPCs, there are none."""
    for a, b in itertools.combinations(nodes if len(nodes) <= MAX_VPCS else (), 2):
        if (a, b) in have:
            continue
        if is_wanted(call.spec, (a, nodes[a].member.name), (b, nodes[b].member.name)):
            yield a, b
