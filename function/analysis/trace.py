"""Follow a flow there and back, for whole sets of addresses at once.

Each hop looks at the addresses of one end only. So between two hosts, the pairs that get through
are some sources with some destinations, and no address is ever tried by itself.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from function.analysis import destination, pods
from function.analysis.destination import Flow
from function.analysis.hops import Cause, Hop, Outcome, Pairs, Point, Trace, merged
from function.analysis.hosts import Host, Target
from function.analysis.legs import Leg, Tracer, hops_of
from function.analysis.reading import Reading
from function.topology import routing
from function.topology.details import UNREAD
from function.topology.estate import Topology
from function.topology.flows import Verdict
from function.topology.model import Vpc
from function.topology.spans import Spans

_ELSEWHERE = (Cause.OUTSIDE, Cause.OFF_LIMITS, Cause.AWS_SERVICE, Cause.PUBLIC_ADDRESS)


def unknown(point: Point, cause: Cause, detail: str = "", vpc: str = "") -> Trace:
    return Trace(Verdict.UNKNOWN, (Hop(point, cause, vpc, detail=detail),))


def trace(topology: Topology, vpc: Vpc, flow: Flow) -> Trace:
    """Follow a flow from its sources' VPC."""
    if not flow.sources:
        return unknown(Point.SOURCE, Cause.NOTHING_TO_JUDGE)
    found = destination.find(Reading(topology), vpc, flow)
    first, target = found.hops, found.target
    outcomes = {hop.outcome for hop in first}
    if Outcome.UNKNOWN in outcomes or not target.addresses_of_all:
        if Outcome.BLOCKS in outcomes:
            return Trace(Verdict.BLOCKED, merged(first))
        return _own_half(topology, vpc, flow, first)

    sources, said = _seen(topology, vpc, flow, target)
    legs = _legs(Tracer(topology, vpc, flow, target), vpc, flow.sources, sources, target)
    if not (legs and sources) and all(hop.outcome is Outcome.PASSES for hop in said):
        said = [Hop(Point.SOURCE, Cause.NOTHING_TO_JUDGE)]
    first = [*first, *said]
    if found.fails_over and not flow.standby:
        first += _standby(trace(topology, vpc, flow._replace(standby=True)), vpc, flow)
    every = [each for leg in legs for each in (leg, *leg.onward)]
    hops = merged([*first, *hops_of(every)])
    stopped = [leg for leg in every if any(h.outcome is Outcome.BLOCKS for h in leg.hops)]
    if Outcome.BLOCKS in outcomes:
        return Trace(Verdict.BLOCKED, hops)
    if not stopped:
        doubt = any(hop.outcome is Outcome.UNKNOWN for hop in hops)
        return Trace(Verdict.UNKNOWN if doubt else Verdict.REACHABLE, hops)
    counted = (leg for leg in legs if not any(h.cause is Cause.VACANT for h in leg.hops))
    if not any(leg.gets_through for leg in counted):
        return Trace(Verdict.BLOCKED, hops, _blocked(stopped))
    if vpc.id in topology.vpcs and any(hop.cause is Cause.UNREAD for hop in said):
        # The senders that are stopped may be pods, which leave as those that get through.
        return Trace(Verdict.UNKNOWN, tuple(h for h in hops if h.outcome is not Outcome.BLOCKS))
    return Trace(Verdict.PARTIAL, hops, _blocked(stopped))


def _legs(
    tracer: Tracer, vpc: Vpc, given: Sequence[Host], seen: Sequence[Host], target: Target
) -> list[Leg]:
    """Return the legs from the sources as they are seen. Inside their VPC, pods are themselves."""
    legs = [leg for source in tracer.senders(seen) for leg in tracer.legs(source)]
    if list(seen) == list(given):
        return legs
    legs = [leg for leg in legs if leg.destination.vpc != vpc.id or leg.destination is leg.source]
    if inside := target.addresses_of_all & Spans.of(*vpc.cidrs):
        legs += (
            leg._replace(destination=leg.destination.within(inside))
            for source in tracer.senders(given)
            for leg in tracer.legs(source)
            if leg.destination.vpc in (vpc.id, None) and leg.destination.addresses & inside
        )
    return legs


def _seen(
    topology: Topology, vpc: Vpc, flow: Flow, target: Target
) -> tuple[Sequence[Host], Sequence[Hop]]:
    """Return the sources as a destination sees them from outside their VPC."""
    others = (host.addresses for host in target.hosts if host.vpc != vpc.id)
    outside = Spans.union([target.addresses - Spans.of(*vpc.cidrs), *others])
    interfaces, within = topology.details_of(vpc.id).interfaces, flow.sources_within
    sources, said = pods.leaving(vpc, interfaces, flow.cni, flow.sources, outside)
    changed = list(sources) != list(flow.sources)
    if changed and within is not None and any(each.addresses - within for each in sources):
        return (), [Hop(Point.SOURCE, Cause.OFF_LIMITS, vpc.id)]
    return sources, said


def _standby(spare: Trace, vpc: Vpc, flow: Flow) -> list[Hop]:
    """Return a warning if a flow would not be Reachable after a failover."""
    if spare.verdict is Verdict.REACHABLE:
        return []
    at = Spans.union(hop.addresses for hop in spare.hops if hop.point is Point.DESTINATION)
    faults = dict.fromkeys(id_ for hop in spare.having(Outcome.BLOCKS) for id_ in hop.resources)
    return [Hop(Point.NAME, Cause.STANDBY, vpc.id, tuple(faults), at, detail=flow.to)]


def unconnected(vpc: Vpc, traced: Trace) -> list[str]:
    """Return the destination's VPCs for which a missing route has no cure."""
    unrouted = any(hop.point is Point.ROUTE for hop in traced.having(Outcome.BLOCKS))
    others = {hop.vpc for hop in traced.hops if hop.point is Point.DESTINATION} - {vpc.id, ""}
    return [other for other in sorted(others) if unrouted and not vpc.connection_with(other)]


def _own_half(topology: Topology, vpc: Vpc, flow: Flow, first: Sequence[Hop]) -> Trace:
    """Judge a flow whose destination was not found, as one to any address that is routed there."""
    peer = flow.peer
    via = peer and vpc.connection_with(peer.id)
    if not (peer and via and vpc.tables) or any(hop.cause in _ELSEWHERE for hop in first):
        return Trace(Verdict.UNKNOWN, merged(first))
    tables = vpc.tables.values()
    routed = (cidr for table in tables for cidr in routing.sent_to(vpc, table, via.id, peer.cidrs))
    limit = Spans.of(*peer.cidrs) if flow.within is None else flow.within
    anywhere = Host((Spans.of(*routed) & limit) or limit, peer.id, groups=UNREAD)
    target = Target((anywhere,))
    sources, said = _seen(topology, vpc, flow, target)
    tracer = Tracer(topology, vpc, flow, target)
    stopped: list[Leg] = []
    hops, judged, closed = [*first, *said], 0, 0
    for source in tracer.senders(sources):
        legs = [
            leg._replace(hops=[hop for hop in leg.hops if hop.vpc == vpc.id])
            for leg in tracer.legs(source)
        ]
        is_closed = bool(legs) and not any(leg.gets_through for leg in legs)
        judged, closed = judged + bool(legs), closed + is_closed
        stopped += legs if is_closed else ()
        hops += (
            replace(hop, cause=Cause.SOME_ADDRESSES)
            if hop.outcome is Outcome.BLOCKS and not is_closed
            else hop
            for hop in hops_of(legs)
        )
    if not closed:
        return Trace(Verdict.UNKNOWN, merged(hops))
    verdict = Verdict.BLOCKED if closed == judged else Verdict.PARTIAL
    return Trace(verdict, merged(hops), _blocked(stopped))


def _stopped(legs: Iterable[Leg]) -> dict[Spans, Spans]:
    """Return the destinations that each set of sources does not reach."""
    found: dict[Spans, list[Spans]] = {}
    for leg in legs:
        sources, destinations = leg.open
        everywhere = leg.destination.addresses
        found.setdefault(leg.source.addresses - sources, []).append(everywhere)
        found.setdefault(sources, []).append(everywhere - destinations)
    return {sources: Spans.union(sets) for sources, sets in found.items()}


def _blocked(legs: Sequence[Leg]) -> tuple[Pairs, ...]:
    by_sources: dict[Spans, list[Spans]] = {}
    for members, some in itertools.groupby(legs, lambda leg: leg.source.members):
        for sources, destinations in _stopped(some).items():
            # How the pairs are grouped must not depend on which subnets make a class.
            for own in [member.addresses & sources for member in members] or [sources]:
                by_sources.setdefault(own, []).append(destinations)
    by_destinations: dict[Spans, list[Spans]] = {}
    for sources, sets in by_sources.items():
        by_destinations.setdefault(Spans.union(sets), []).append(sources)
    pairs = (Pairs(Spans.union(sets), to) for to, sets in by_destinations.items())
    return tuple(sorted(filter(all, pairs)))
