"""A peering's call, and what it needs to see."""

import contextlib
from dataclasses import replace

from function.api.errors import InvalidError, parse
from function.api.peering import PeeringSpec, VpcRef
from function.api.status import Writing
from function.plan.peering import by_tags, identity, switching
from function.plan.types import needs
from function.plan.types.call import Call, Moment, PeeringCall
from function.plan.types.needs import Needs
from function.plan.types.result import RefusalError
from function.topology.model import End, Query, Search
from function.topology.trace import is_name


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


def needs_of(call: PeeringCall, time: Moment) -> Needs:
    spec, source = call.spec, identity.known_source(call)
    keys = {needs.NETWORKS, *(_named(call, spec) if spec else ())}
    if source is None:
        return Needs(keys)
    network = call.neighbours.networks.get(source.vpc)
    offer = network.spec.route_table_selector if network and network.spec else None
    selectors = needs.of_subnets((spec.selector, offer) if spec and spec.selector else ())
    current = call.composed.connection
    id_ = current.known_id if current else None
    if switching.is_due(call.settings, current.request.writer if current else Writing.ACK):
        keys.add(needs.TABLES + source.vpc)
    query = Query(source, _max_age(call, time), bool(selectors), _new_peer(call), id_)
    if spec:
        names = tuple(sorted({flow.to for flow in spec.flows if is_name(flow.to)}))
        query = replace(query, dns=spec.allow_dns_resolution, flows=bool(spec.flows), names=names)
    return Needs({*keys, needs.CONNECTIONS + source.vpc}, query, selectors)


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


def _max_age(call: PeeringCall, time: Moment) -> float:
    past, current, tables = call.past, call.composed.connection, call.composed.tables.values()
    # A new target that ACK failed on has left its destination with no route.
    stranded = any(t.error and not all(r.error for r in t.retargets) for t in tables)
    if not past.conditions or stranded or (current and current.overtaken):
        return 0
    accepts_soon = call.composed.peer_side and current and current.record.state is None
    if accepts_soon or past.is_imminent(past.conditions, time):
        return min(needs.max_age(call), call.settings.poll_interval / 10)
    return needs.max_age(call)
