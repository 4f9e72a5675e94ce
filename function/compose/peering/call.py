"""A peering's call, and what it needs to see."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from function.api.errors import InvalidError, parse
from function.api.peering import PeeringSpec, VpcRef
from function.api.status import NEEDED, Condition, ConditionType, Phase, Reason
from function.clock import Moment
from function.compose import lifecycle, needs
from function.compose.call import Call, PeeringCall
from function.compose.peering import by_tags, flow_ends, identity
from function.compose.result import RefusalError
from function.policy.networks import Network
from function.policy.values import OWN_NAMESPACE
from function.state.keys import UNKNOWN_PEER
from function.state.objects import ObservedConnection, ObservedTable
from function.state.records import Handover
from function.state.route_sets import RouteSet
from function.topology.flows import is_name
from function.topology.model import End, State
from function.topology.questions import Query, Search

_AWAITING = (
    *(Reason.NO_RETURN_ROUTE, Reason.PARTIAL_RETURN_ROUTE),
    *(Reason.NO_DIRECTION, Reason.ONE_DIRECTION),
)


def of(base: Call, value: object, path: str) -> PeeringCall:
    """Return the call, even with an invalid spec: a refused peering's objects still need care."""
    if value is None:
        invalid = f"{path}: is missing; put it back, or delete the XR to end the peering"
    elif not base.namespace:
        invalid = "input.ackNamespace: is required for a cluster-scoped XR that has no claim"
    else:
        try:
            return PeeringCall(**vars(base), spec=parse(PeeringSpec, value, at=path))
        except InvalidError as error:
            invalid = str(error)
    return PeeringCall(**vars(base), spec=None, invalid=invalid)


def searches(call: PeeringCall) -> set[Search]:
    """Return where to look for the VPCs that are given by their tags, until they are pinned."""
    spec = call.spec
    if not (spec and (spec.source_vpc_selector or spec.peer_vpc_selector)):
        return set()
    pins, source = identity.pinned(call), identity.known_source(call)
    if (pins and pins.peer) or not call.settings.serves(call.namespace):
        return set()
    wanted = by_tags.source_searches(call, spec) if spec.source_vpc_selector and not pins else set()
    if source and spec.peer_vpc_selector:
        wanted.add(by_tags.peer_search(call, spec, source))
    return wanted


def needs_of(call: PeeringCall, time: Moment) -> needs.Needs:
    spec, source = call.spec, identity.known_source(call)
    keys = {*_networks(call), *(_named(call, spec) if spec else ())}
    if source is None:
        return needs.Needs(keys)
    network = call.neighbours.networks.get(source.vpc)
    offer = network.spec.route_table_selector if network and network.spec else None
    selectors = needs.of_subnets((spec.selector, offer) if spec and spec.selector else ())
    current = call.composed.connection
    id_ = current.known_id if current else None
    inherits = current is not None and current.request.handover is not Handover.DONE
    if inherits or current is None or _lacks_routes(call, current):
        keys.add(needs.TABLES + source.vpc)
    # Composing a kind that the cluster lacks would fail the whole reconcile.
    borrows = spec and spec.selector and spec.manage_routes and call.settings.manage_routes
    if (borrows or inherits) and not call.composed.route_sets:
        keys.add(needs.ROUTE_SET_KIND)
    vpcs = (end.vpc for end in (source, current and current.record.peer) if end)
    networks = (call.neighbours.networks.get(vpc) for vpc in vpcs) if spec and spec.flows else ()
    if not call.composed.grants and any(n and n.spec and n.spec.access for n in networks):
        keys.add(needs.GRANT_KIND)
    age = _max_age(call, time)
    at_rest = needs.is_settled(call) and age == needs.max_age(call) and not _awaits_names(call)
    query = Query(source, age, bool(selectors), _new_peer(call), id_, at_rest=at_rest)
    keys |= {needs.CONNECTIONS + source.vpc + scope for scope in _scopes(call, query, network)}
    if spec:
        named = {flow.inbound for flow in spec.flows if is_name(flow.to)}
        query = replace(
            query,
            dns=spec.allow_dns_resolution,
            flows=bool(spec.flows),
            names=False in named,
            peer_names=True in named,
            eager=_awaits_names(call),
            awaits_peer=any(each.reason in _AWAITING for each in call.past.conditions.values()),
            wants=flow_ends.wanted(spec.flows),
        )
    written = (r.destination for table in call.composed.tables.values() for r in table.routes)
    if lists := frozenset(each for each in written if isinstance(each, str)):
        query = replace(query, prefix_lists=lists)
    return needs.Needs(keys, query, selectors)


def _networks(call: PeeringCall) -> list[str]:
    """Return the keys of the networks of its two VPCs, or the key of all networks.

    A plan that turns out to need more than these asks for all, so this only saves bytes or a call.
    """
    current = call.composed.connection
    if not (call.spec and current and (peer := current.record.peer)):
        return [needs.NETWORKS]
    source, names = current.record.source, current.findings.networks
    # A peer's network decides what this peering may do, or advise, in that VPC.
    back = call.past.conditions.get(ConditionType.RETURN_ROUTED)
    near = (peer.account, peer.region) == (source.account, source.region)
    peers_counts = near or call.spec.flows or not (back and back.status)
    if source.vpc not in names or (peers_counts and peer.vpc not in names):
        return [needs.NETWORKS]
    return [needs.NETWORK + name for name in names.values()]


def _lacks_routes(call: PeeringCall, current: ObservedConnection) -> bool:
    """Tell whether the plan is likely to ask for the tables. Asking now saves a call."""
    phase = call.past.status.phase if call.past.status else None
    if own := call.composed.route_sets.get(current.request.route_set):
        return phase is Phase.ROUTING and not own.is_ready
    accepting = current.record.accepts and current.id and current.request.selector
    return phase is Phase.REQUESTING and bool(accepting)


def _awaits_names(call: PeeringCall) -> bool:
    """Tell whether a verdict needs a second read, or a grant's zone may just have come."""
    current, said = call.composed.connection, call.past.conditions.get(ConditionType.REACHABLE)
    findings = current.findings.flows.values() if current else ()
    granted = all(
        grant.is_seen and not grant.status.flows for grant in call.composed.grants.values()
    )
    awaited = said is not None and said.reason == Reason.WAITING_FOR_GRANT and granted
    return awaited or any(each.unconfirmed for each in findings)


def _scopes(call: PeeringCall, query: Query, network: Network | None) -> list[str]:
    """Return which of the VPC's connection objects to list, each as the end of its key.

    A plan that turns out to need more than these asks for all, so this only saves bytes or a call.
    """
    spec, current = call.spec, call.composed.connection
    peer = current.record.peer if current else query.peer
    inherits = current and current.request.handover is not Handover.DONE
    moves = spec and (spec.moved_to or spec.moved_from)
    shared = moves or lifecycle.is_kept_for_others(call, current)
    if peer is None or shared or inherits:
        return [""]
    rules = network.spec.allow if network and network.spec else ()
    counted = any(rule.max_peerings is not None for rule in rules)
    is_new = current is None or current.record.ended
    return [f"/{peer.vpc}", f"/{UNKNOWN_PEER}", *[f"/{OWN_NAMESPACE}"] * (is_new or counted)]


def _named(call: PeeringCall, spec: PeeringSpec) -> list[str]:
    """Return the keys of the objects that the spec refers to, or whose names it would take."""
    refs = [(VpcRef.KIND, ref.name) for ref in (spec.source_vpc_ref, spec.peer_vpc_ref) if ref]
    targets = (route.target_ref for table in spec.tables for route in table.routes)
    refs += [(ref.kind, ref.name) for ref in targets if ref]
    new = (table.name for table in spec.tables if table.name not in call.composed.tables)
    names = [needs.NAMED_TABLE + call.owner.table_name(name) for name in new]
    return names + [f"{needs.REFERENCE}{kind}/{name}" for kind, name in refs]


def _new_peer(call: PeeringCall) -> End | None:
    current = call.composed.connection
    if call.spec and (current is None or current.record.ended):
        with contextlib.suppress(RefusalError):
            return identity.resolve(call, call.spec).peer
    return None


def awaited_set(call: Call, conditions: Mapping[Any, Condition]) -> RouteSet | None:
    """Return the peering's route set, if the conditions wait for nothing but its routes."""
    current, routed = call.composed.connection, conditions.get(ConditionType.ROUTED)
    if not (current and routed and routed.reason == Reason.WAITING_FOR_ROUTES):
        return None
    others = (conditions.get(type_) for type_ in NEEDED if type_ is not ConditionType.ROUTED)
    alone = all(each and each.status for each in others) and not call.composed.tables
    if not (alone and current.request.handover is Handover.DONE):
        return None
    return call.composed.route_sets.get(current.request.route_set)


def _is_overtaken(obj: ObservedConnection) -> bool:
    """Tell whether ACK has seen an acceptance that the function has not."""
    active = obj.status is not None and obj.status.state is State.ACTIVE
    return obj.overtaken or (active and obj.record.state is None)


def _has_lost_route(table: ObservedTable) -> bool:
    shown = {seen.route.destination for seen in table.status_routes}
    return any(isinstance(to, str) and to not in shown for to, _ in table.routes)


def _set_in_the_past(call: Call) -> RouteSet | None:
    """Return the set that the last call waited for. Its conditions can lag behind its phase."""
    status = call.past.status if call.past.generation == call.generation else None
    routing = status is not None and status.phase is Phase.ROUTING
    return awaited_set(call, call.past.conditions) if routing else None


def _max_age(call: PeeringCall, time: Moment) -> float:
    past, current, tables = call.past, call.composed.connection, call.composed.tables.values()
    # A new target that ACK failed on has left its destination with no route.
    stranded = any(t.error and not all(r.error for r in t.retargets) for t in tables)
    # ACK can lose a route in any sync, and its status is the first to show that.
    lost = needs.is_settled(call) and any(map(_has_lost_route, tables))
    if not past.conditions or stranded or lost or (current and _is_overtaken(current)):
        return 0
    if current and (own := _set_in_the_past(call)) and (own.is_ready or own.is_writing):
        # The read must be newer than the set's news, and than what the set was made from.
        news = max(own.since, current.request.changed)
        return min(needs.max_age(call, patient=own.is_writing), max(time.read() - news, 0))
    accepts_soon = call.composed.peer_side and current and current.record.state is None
    if accepts_soon or past.is_imminent(past.conditions, time):
        return min(needs.max_age(call), call.settings.poll_interval / 10)
    return needs.max_age(call)
