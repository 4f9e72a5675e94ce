"""A network's ruling on each of its VPC's peerings."""

from typing import NamedTuple

from function.api.network import NetworkSpec
from function.api.objects import Address
from function.api.status import Condition
from function.policy import capacity, rules, selection, sharing
from function.policy.values import Peering, SharedVpc
from function.topology.model import End


class Ruling(NamedTuple):
    peering: Peering  # With the tables that it would have now.
    allowance: rules.Allowance | None
    refusal: Condition | None


def judge(
    shared: SharedVpc, name: str, network: NetworkSpec, tables: frozenset[str]
) -> list[Ruling]:
    """Judge each peering. One that there is no room for keeps its routes, and gains none.

    Args:
        tables: Those in which routes count against a cap.
    """
    rulings = [_by_rules(shared, name, network, each) for each in shared.tenants()]
    caps = [
        (each._replace(tables=tables & each.tables), allowance.max_routes if allowance else None)
        for each, allowance, _ in rulings
        if not each.ended
    ]
    over = capacity.refusals(shared, caps)
    return [
        Ruling(each, allowance, refusal or over.get((each.namespace, each.name)))
        for each, allowance, refusal in rulings
    ]


def _by_rules(shared: SharedVpc, name: str, network: NetworkSpec, peering: Peering) -> Ruling:
    """Judge a peering by what it cannot forge: its namespace, and AWS's word."""
    vpc, namespace = shared.vpc, peering.namespace
    if peering.connection and peering.selector:
        peering = peering._replace(tables=selection.select(vpc, peering.selector))
    seen = vpc.connections.get(peering.connection or "")
    peer = seen.far(vpc.id).end if seen else peering.peer or End("an unknown VPC", network.region)
    allowance = rules.allowance_for(name, network, namespace, peer)
    if isinstance(allowance, Condition):
        return Ruling(peering, None, allowance)
    refusal = next(filter(None, map(allowance.objection, peering.destinations)), None)
    return Ruling(peering, allowance, refusal or objection(shared, allowance, peering))


def objection(
    shared: SharedVpc, allowance: rules.Allowance, peering: Peering, former: Address | None = None
) -> Condition | None:
    """Return why a namespace may not have a peering beside the others, whatever its routes."""
    namespace, refusal = peering.namespace, None
    if not peering.ended:
        refusal = capacity.too_many(shared, allowance, namespace, peering.owner, former)
    if not refusal and peering.joined:
        refusal = sharing.objection(shared, allowance, namespace, peering.connection)
    return refusal
