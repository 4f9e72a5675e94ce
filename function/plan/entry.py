"""The planner's one entry."""

from function.plan import network, peering
from function.plan.inputs import NetworkCall, PeeringCall
from function.plan.outputs import Plan
from function.snapshot import Snapshot


def plan(call: PeeringCall | NetworkCall, snapshot: Snapshot, now: float) -> Plan:
    """Return what should exist now, what to report, and when to look again."""
    if isinstance(call, NetworkCall):
        return network.plan(call, snapshot, now)
    return peering.plan(call, snapshot, now)
