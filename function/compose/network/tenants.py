"""A network's verdict on each of its peerings."""

from collections.abc import Sequence
from typing import NamedTuple

from function.api.status import Condition, Member, NetworkStatus
from function.compose import lifecycle
from function.compose.call import NetworkCall, VpcView
from function.compose.result import RefusalError
from function.policy import capacity, rules, selection, sharing
from function.state.objects import ObservedConnection
from function.topology.model import End, State
from function.topology.ranges import Cidr, inside

_MAX_REFUSED = 100


class Judged(NamedTuple):
    obj: ObservedConnection
    member: Member
    grant: rules.Allowance | None
    tables: frozenset[str]
    ranges: frozenset[Cidr] = frozenset()  # Those that policy allows and AWS confirms.


def _judge(view: VpcView, call: NetworkCall, obj: ObservedConnection) -> Judged:
    """Judge a route request by what it cannot forge: its namespace, and AWS's word."""
    seen = view.vpc.connections.get(obj.known_id or "")
    far = seen and seen.far(view.vpc.id)
    peer = far.end if far else obj.record.peer or End("an unknown VPC", view.region)
    name = obj.owner.name if obj.owner else obj.name
    member = Member(namespace=obj.namespace, name=name, peering_id=obj.known_id, admitted=True)
    grant = refused = None
    try:
        grant = rules.grant(call.owner.name, call.spec, obj.namespace, peer)
        for cidr in obj.request.destinations:
            grant.require(cidr)
        if not lifecycle.has_ended(view, obj):
            refused = capacity.too_many(view, grant, obj.namespace, obj.owner)
        if obj.record.joined:
            refused = refused or sharing.objection(view, grant, obj.namespace, obj.known_id)
    except RefusalError as refusal:
        refused = refusal.condition
    member = _refuse(member, refused) if refused else member
    if obj.known_id is None:
        return Judged(obj, member, grant, frozenset(obj.request.tables))

    open_ = member.admitted and call.settings.manage_routes and call.settings.serves(obj.namespace)
    ranges = far.cidrs if open_ and far and seen and seen.state is State.ACTIVE else ()
    allowed = frozenset(cidr for cidr in obj.request.destinations if inside(cidr, ranges))
    return Judged(obj, member, grant, selection.select(view, obj.request.selector), allowed)


def _refuse(member: Member, why: Condition) -> Member:
    return member.but(admitted=False, reason=why.reason, message=why.message)


def judge(
    view: VpcView, call: NetworkCall, requests: Sequence[ObservedConnection], usable: frozenset[str]
) -> list[Judged]:
    """Judge each request. One that there is no room for keeps its routes, and gains none."""
    judged = [_judge(view, call, obj) for obj in requests]
    claims = [
        capacity.Claim.of(obj, usable & tables, grant.max_routes if grant else None)
        for obj, _, grant, tables, _ in judged
        if not lifecycle.has_ended(view, obj)
    ]
    refusals = capacity.refusals(view, claims)
    for index, (obj, member, grant, tables, _) in enumerate(judged):
        if member.admitted and (why := refusals.get((member.namespace, member.name))):
            judged[index] = Judged(obj, _refuse(member, why), grant, tables)
    return judged


def members(call: NetworkCall, judged: Sequence[Judged]) -> tuple[Member, ...]:
    """Return the peerings, with those that were refused before they made a request."""
    requesting = (each.member for each in judged)
    refused = call.neighbours.refused
    if refused is None:
        before = call.past.status.peerings if isinstance(call.past.status, NetworkStatus) else ()
        refused = tuple(member for member in before if not (member.admitted or member.peering_id))
    members = {(m.namespace, m.name): m for m in (*refused[:_MAX_REFUSED], *requesting)}
    return tuple(members[key] for key in sorted(members))
