"""Match the connections that later sets name with those that earlier sets request.

A manifest that takes over a connection names its real ID, which the sandbox cannot know when an
earlier set has it requested.
"""

from collections.abc import Collection, Sequence

from function.api.peering import Role
from function.commands.simulate.inputs import Inputs, Peering

Ends = tuple[str, str]  # The requester's VPC and the accepter's.


def assign_ids(sets: Sequence[Inputs]) -> dict[Ends, str]:
    """Return the ID that each such connection is to get."""
    ids: dict[Ends, str] = {}
    requested: set[Ends] = set()
    named: set[str] = set()
    for inputs in sets:
        kept = {ends for peering in inputs.peerings if (ends := _requests(peering))}
        kept.update(ends for mesh in inputs.meshes for ends in mesh.requests())
        for peering in inputs.peerings:
            id_ = peering.spec.existing_peering_id
            if id_ and id_ not in named:
                fitting = [e for e in requested if e not in ids and _fits(peering, e, kept)]
                if len(fitting) == 1:
                    ids[fitting[0]] = id_
                    named.add(id_)
        named.update(filter(None, (p.spec.existing_peering_id for p in inputs.peerings)))
        requested |= kept
    return ids


def _requests(peering: Peering) -> Ends | None:
    spec = peering.spec
    if spec.role is Role.ACCEPTER or spec.existing_peering_id:
        return None
    return (peering.source, spec.peer_vpc_id) if peering.source and spec.peer_vpc_id else None


def _fits(peering: Peering, ends: Ends, kept: Collection[Ends]) -> bool:
    if peering.spec.peer_vpc_id:
        return {peering.source, peering.spec.peer_vpc_id} == set(ends)
    # With no peer named, only a peering that goes in the same sync shows which one is meant.
    return peering.source in ends and ends not in kept
