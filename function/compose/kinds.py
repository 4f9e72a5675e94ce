"""The kinds of XR that the function plans. A new one is registered here, and nowhere else."""

from collections.abc import Callable, Set
from dataclasses import replace
from typing import Any, NamedTuple

from function import api
from function.api.mesh import MeshSpec, MeshStatus
from function.api.network import NetworkSpec
from function.api.peering import PeeringSpec
from function.api.status import ALWAYS, NetworkStatus, PeeringStatus
from function.clock import GRACE, IMMINENT, Moment
from function.compose import missing
from function.compose.call import Call, Traits
from function.compose.mesh import call as mesh_call
from function.compose.mesh import decide as mesh
from function.compose.needs import Needs
from function.compose.network import call as network_call
from function.compose.network import decide as network
from function.compose.peering import call as peering_call
from function.compose.peering import decide as peering
from function.compose.result import Plan
from function.topology.questions import Search, Snapshot


class Kind(NamedTuple):
    spec: type[PeeringSpec | NetworkSpec | MeshSpec]
    traits: Traits
    call: Callable[[Call, object, str], Call]  # Adds the spec, from the value at a path.
    needs: Callable[[Any, Moment], Needs]  # These take what `call` returned.
    plan: Callable[[Any, Snapshot, Moment], Plan]
    searches: Callable[[Any], Set[Search]] = lambda _: frozenset()  # To be read before `needs`.


_PEERING = Kind(
    PeeringSpec,
    Traits(PeeringStatus, ALWAYS),
    peering_call.of,
    peering_call.needs_of,
    peering.plan,
    peering_call.searches,
)
_NETWORK = Kind(
    NetworkSpec,
    Traits(NetworkStatus, network.CONDITIONS),
    network_call.of,
    network_call.needs_of,
    network.plan,
)
_MESH = Kind(
    MeshSpec,
    Traits(MeshStatus, mesh.CONDITIONS),
    mesh_call.of,
    mesh.needs_of,
    mesh.plan,
    mesh.searches,
)
KINDS = {
    **dict.fromkeys((api.PEERING, api.CLAIM, api.CLAIMED), _PEERING),
    api.NETWORK: _NETWORK,
    api.MESH: _MESH,
}


def of(name: str) -> Kind:
    """Return a kind by its name. Any other XR carries a peering."""
    return KINDS.get(name, _PEERING)


def plan(call: Call, needs: Needs, snapshot: Snapshot, time: Moment) -> Plan:
    """Return what should exist now, what to report, and when to look again."""
    read = missing.review(call, needs.subnet_selectors, snapshot, time)
    made = of(call.owner.kind).plan(call, read.snapshot, time)
    poll = made.poll
    for since in read.since:
        # What ACK has only just made shows in a moment.
        soon = poll if time.reached(since + IMMINENT) else call.soon
        poll = min(poll, soon, max(since + GRACE - time.read(), 1))
    return replace(made, changes=replace(made.changes, reliance=read.reliance), poll=poll)
