"""A network's verdict on each of its peerings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from function.api.status import Member, NetworkStatus
from function.plan import lifecycle
from function.plan.intents import Written
from function.plan.routes import capacity, policy, selection, sharing
from function.plan.routes.conflicts import Tenant
from function.plan.routes.ownership import RouteIntent
from function.plan.types.call import Condition, NetworkCall, VpcView
from function.plan.types.objects import ObservedConnection
from function.plan.types.records import Mode, Owner
from function.plan.types.result import RefusalError
from function.topology.model import End, State
from function.topology.ranges import inside

_MAX_REFUSED = 100


class Judged(NamedTuple):
    obj: ObservedConnection
    member: Member
    grant: policy.Grant | None
    want: RouteIntent | None  # None: it has no connection yet.


def _judge(view: VpcView, call: NetworkCall, obj: ObservedConnection) -> Judged:
    """Judge a route request by what it cannot forge: its namespace, and AWS's word."""
    seen = view.vpc.connections.get(obj.known_id or "")
    far = seen and seen.far(view.vpc.id)
    peer = far.end if far else obj.record.peer or End("an unknown VPC", view.region)
    name = obj.owner.name if obj.owner else obj.name
    member = Member(namespace=obj.namespace, name=name, peering_id=obj.known_id, admitted=True)
    grant = refused = None
    try:
        grant = policy.grant(call.owner.name, call.spec, obj.namespace, peer)
        for cidr in obj.request.destinations:
            grant.require(cidr)
        if not lifecycle.has_ended(view, obj):
            refused = capacity.too_many(view, grant, obj.namespace, obj.owner)
        if obj.record.mode is Mode.EXISTING:
            refused = refused or sharing.objection(view, grant, obj.namespace, obj.known_id)
    except RefusalError as refusal:
        refused = refusal.condition
    member = _refuse(member, refused) if refused else member
    if obj.known_id is None:
        return Judged(obj, member, grant, None)

    open_ = member.admitted and call.settings.manage_routes and call.settings.serves(obj.namespace)
    ranges = far.cidrs if open_ and far and seen and seen.state is State.ACTIVE else ()
    old = obj.record.former
    want = RouteIntent(
        holder=str(replace(obj.owner or Owner("", obj.name), namespace=obj.namespace)),
        former=str(replace(old, namespace=old.namespace or obj.namespace)) if old else None,
        tenant=Tenant(obj.namespace, obj.known_id, grant),
        connection=obj.known_id,
        request=obj.request,
        selected=selection.select(view, obj.request.selector),
        allowed=frozenset(cidr for cidr in obj.request.destinations if inside(cidr, ranges)),
        keep=obj.orphan or obj.record.owns,
        takes_over=obj.record.taken_over and bool(grant and grant.may_take_over),
    )
    return Judged(obj, member.but(keeps_routes=want.keep), grant, want)


def _refuse(member: Member, why: Condition) -> Member:
    return member.but(admitted=False, reason=why.reason, message=why.message)


def judge(
    view: VpcView, call: NetworkCall, requests: Sequence[ObservedConnection], usable: frozenset[str]
) -> list[Judged]:
    """Judge each request. One that there is no room for keeps its routes, and gains none."""
    judged = [_judge(view, call, obj) for obj in requests]
    claims = []
    for obj, _, grant, want in judged:
        tables = usable & (want.selected if want else frozenset(obj.request.tables))
        if not lifecycle.has_ended(view, obj):
            claims.append(capacity.Claim.of(obj, tables, grant.max_routes if grant else None))
    refusals = capacity.refusals(view, claims)
    for index, (obj, member, grant, want) in enumerate(judged):
        if member.admitted and (why := refusals.get((member.namespace, member.name))):
            frozen = want and replace(want, allowed=frozenset())
            judged[index] = Judged(obj, _refuse(member, why), grant, frozen)
    return judged


def about_to_ask(view: VpcView, obj: ObservedConnection) -> bool:
    """Tell whether a peering has yet to see its acceptance, after which it names its ranges."""
    seen = view.vpc.connections.get(obj.known_id or "")
    accepted = seen is not None and seen.state is State.ACTIVE
    return accepted and obj.record.state is None and not obj.request.destinations


def _with_trouble(each: Judged, written: Written) -> Member:
    trouble = each.want and each.member.admitted and written.troubles.get(each.want.holder)
    return (
        each.member.but(reason=trouble.reason, message=trouble.message) if trouble else each.member
    )


def members(call: NetworkCall, judged: Sequence[Judged], written: Written) -> tuple[Member, ...]:
    """Return the peerings, with those that were refused before they made a request."""
    requesting = (_with_trouble(each, written) for each in judged)
    refused = call.neighbours.refused
    if refused is None:
        before = call.past.status.peerings if isinstance(call.past.status, NetworkStatus) else ()
        refused = tuple(member for member in before if not (member.admitted or member.peering_id))
    members = {(m.namespace, m.name): m for m in (*refused[:_MAX_REFUSED], *requesting)}
    return tuple(members[key] for key in sorted(members))
