"""A network's verdict on each of its VPC's peerings."""

from typing import NamedTuple

from function.api.network import NetworkSpec
from function.api.status import Condition
from function.policy import capacity, rules, selection, sharing
from function.policy.rules import Allowance
from function.policy.values import Peering, SharedVpc
from function.topology.model import End


class Verdict(NamedTuple):
    peering: Peering  # With the tables that it would have now.
    allowance: Allowance | None
    refusal: Condition | None


def judge(
    shared: SharedVpc, name: str, network: NetworkSpec, tables: frozenset[str]
) -> list[Verdict]:
    """Judge each peering. One that there is no room for keeps its routes, and gains none.

    Args:
        tables: Those in which routes count against a cap.
    """
    verdicts = [_alone(shared, name, network, each) for each in shared.tenants()]
    caps = [
        (each._replace(tables=tables & each.tables), allowance.max_routes if allowance else None)
        for each, allowance, _ in verdicts
        if not each.ended
    ]
    over = capacity.refusals(shared, caps)
    return [
        Verdict(each, allowance, refusal or over.get((each.namespace, each.name)))
        for each, allowance, refusal in verdicts
    ]


def _alone(shared: SharedVpc, name: str, network: NetworkSpec, peering: Peering) -> Verdict:
    """Judge a peering by what it cannot forge: its namespace, and AWS's word."""
    vpc, namespace = shared.vpc, peering.namespace
    if peering.connection and peering.selector:
        peering = peering._replace(tables=selection.select(vpc, peering.selector))
    seen = vpc.connections.get(peering.connection or "")
    peer = seen.far(vpc.id).end if seen else peering.peer or End("an unknown VPC", network.region)
    allowance = rules.allowance_for(name, network, namespace, peer)
    if isinstance(allowance, Condition):
        return Verdict(peering, None, allowance)
    refusal = next(filter(None, map(allowance.objection, peering.destinations)), None)
    if not (refusal or peering.ended):
        refusal = capacity.too_many(shared, allowance, namespace, peering.owner)
    if not refusal and peering.joined:
        refusal = sharing.objection(shared, allowance, namespace, peering.connection)
    return Verdict(peering, allowance, refusal)
