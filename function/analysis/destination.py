"""Find a flow's destination, and keep to what its tenant may be told."""

import ipaddress
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from function.analysis import filters, hosts, names, pods, services
from function.analysis.hops import Cause, Hop, Outcome, Point, unread
from function.analysis.hosts import Host, Target
from function.analysis.names import Resolution
from function.analysis.reading import Reading
from function.topology.details import Details, Unread
from function.topology.estate import Topology
from function.topology.flows import DEFAULT_CNI, Cni, is_name
from function.topology.model import Vpc
from function.topology.questions import Sought
from function.topology.services import Read
from function.topology.spans import FAMILIES, Spans

_OF_THE_SOURCE = (Cause.CUSTOM_DNS, Cause.RESOLVER_RULE)
_BORROWED = (Cause.ZONE_NOT_ASSOCIATED, Cause.MAYBE_PUBLIC)
_LINK_LOCAL = Spans.of(*map(ipaddress.ip_network, ("169.254.0.0/16", "fd00:ec2::/32")))


class Flow(NamedTuple):
    sources: Sequence[Host]  # All of one VPC.
    to: str  # An ID, a range or a name.
    protocol: str
    port: int | None = None
    source_port: int | None = None
    peer: Vpc | None = None  # The only VPC that the destination may be in.
    # The only addresses to tell anything about, of the destination's VPC and of the source's.
    within: Spans | None = None
    sources_within: Spans | None = None
    cni: Cni = DEFAULT_CNI
    standby: bool = False  # Its name is resolved as after a failover.


def find(reading: Reading, vpc: Vpc, flow: Flow) -> Resolution:
    """Return the destination, and the hops that finding it took, as far as they may be told."""
    found, peer = _find(reading, vpc, flow), flow.peer
    if peer is None or (flow.within is None and flow.sources_within is None):
        return found
    hops, target = found.hops, found.target
    ends = ((peer, flow.within), (vpc, flow.sources_within))
    whole = not any(Spans.of(*end.cidrs) - within for end, within in ends if within is not None)
    doubts = [h for h in hops if h.outcome is Outcome.UNKNOWN and h.cause is not Cause.MAYBE_PUBLIC]
    if doubts or not target.addresses_of_all:
        # That a thing is not there must look the same as that it is out of bounds.
        borrowed = any(hop.cause in _BORROWED for hop in hops)
        own = all(hop.cause in _OF_THE_SOURCE and hop.detail == flow.to for hop in hops)
        if own or (whole and not borrowed):
            return found
        if failed := next((hop for hop in doubts if hop.cause is Cause.UNREAD), None):
            # The error may name a zone or a subnet.
            why = f"a read of {failed.vpc} is denied or fails; ask the platform team"
            return Resolution([replace(failed, detail=why)])
    elif allowed := target if flow.within is None else _confined(target, flow.within):
        return replace(found, target=allowed)
    return Resolution([Hop(Point.DESTINATION, Cause.OFF_LIMITS, peer.id)])


def _confined(target: Target, within: Spans) -> Target | None:
    """Return a target in the IP versions that are allowed, or None if it is not all in bounds."""
    families = Spans.union(FAMILIES[version] for version in within.versions)
    for addresses in filter(None, (target.addresses, *(host.addresses for host in target.hosts))):
        if not addresses & families or (addresses & families) - within:
            return None
    hosts_ = tuple(host.within(within) for host in target.hosts)
    return Target(hosts_, target.addresses & within, target.exact)


def _find(reading: Reading, vpc: Vpc, flow: Flow) -> Resolution:
    topology, to, peer = reading.topology, flow.to, flow.peer
    there = peer.id if peer else ""

    def fails(cause: Cause) -> Resolution:
        return Resolution([Hop(Point.DESTINATION, cause, there)])

    if is_name(to):
        found = _resolve(reading, vpc, flow)
    elif "/" in to:
        cidr = ipaddress.ip_network(to)
        found = Resolution([], Target(addresses=Spans.of(cidr), exact=cidr.num_addresses == 1))
        resolver = (ipaddress.ip_network(own.network_address + 2) for own in vpc.cidrs[:1])
        if not Spans.of(cidr) - _LINK_LOCAL - Spans.of(*resolver):
            return fails(Cause.AWS_SERVICE)
    else:
        held = hosts.find(topology, [peer] if peer else topology.vpcs.values(), to)
        if isinstance(held, Unread):
            return Resolution([unread(Point.DESTINATION, held, there)])
        # A group stands for those of its members that can answer.
        meant = [host for host in held or () if not (host.named and host.lack)]
        if not meant:
            return fails(Cause.OUTSIDE if held is None else Cause.NOTHING_TO_JUDGE)
        placed = (each for host in meant for each in _interfaces(topology, host))
        found = Resolution([], Target(tuple(placed)))
    target = found.target
    if peer and (
        target.addresses - Spans.of(*peer.cidrs) or any(h.vpc != peer.id for h in target.hosts)
    ):
        return fails(Cause.OUTSIDE)
    return found


def _resolve(reading: Reading, vpc: Vpc, flow: Flow) -> Resolution:
    topology, peer = reading.topology, flow.peer
    if vpc.id in topology.vpcs or peer is None:
        return names.resolve(reading, vpc, flow.to, peer, standby=flow.standby)
    # A caller that cannot be read is taken to have done its part, so that ours is judged.
    willing = Details({}, {}, {}, (), (), topology.details_of(peer.id).zones, ())
    assumed = Reading(replace(topology, details={**topology.details, vpc.id: willing}))
    assumed.missing = reading.missing
    return names.resolve(assumed, vpc, flow.to, peer, standby=flow.standby)


def _interfaces(topology: Topology, host: Host) -> list[Host]:
    if host.groups is None and host.vpc:
        return hosts.place(topology, host.vpc, host.addresses, exact=False)
    return [host]


def as_caller(vpc: Vpc, peer: Vpc) -> Vpc:
    """Return a VPC's peer with their connection, which a peer is read without."""
    connection = vpc.connection_with(peer.id)
    return replace(peer, connections={connection.id: connection} if connection else {})


class Wanted(NamedTuple):
    """Flows, without their sources, whose destinations tell what else to read."""

    outbound: tuple[tuple[str, str, int | None], ...] = ()  # Each one's `to`, protocol and port.
    inbound: tuple[tuple[str, str, int | None], ...] = ()

    def unread(self, topology: Topology, vpc: Vpc, peer: Vpc | None) -> list[Read]:
        return self.look(topology, vpc, peer).unread

    def look(self, topology: Topology, vpc: Vpc, peer: Vpc | None) -> Sought:
        reading = Reading(topology)
        for each in self.outbound:
            _approach(reading, vpc, Flow((), *each, peer=peer))
        if peer:
            pods.service_ranges(reading, vpc)
            for each in self.inbound:
                _approach(reading, as_caller(vpc, peer), Flow((), *each, peer=vpc))
        return Sought(list(reading.missing), reading.parts)


def _approach(reading: Reading, vpc: Vpc, flow: Flow) -> None:
    """Look for all that the trace will ask of a flow's destination."""
    if not (is_name(flow.to) or flow.to.startswith("eni-") or flow.to.endswith(("/32", "/128"))):
        return
    topology, found = reading.topology, _find(reading, vpc, flow)
    if flow.peer and any(hop.resources for hop in found.hops):
        reading.part(flow.peer.id, "zones")  # A grant asks whether a zone on the way is the peer's.
    ends = list(found.target.hosts)
    for side in [flow.peer] if flow.peer else (vpc, *map(topology.vpc_of, vpc.peers)):
        if addresses := found.target.addresses & Spans.of(*side.cidrs):
            ends += hosts.place(topology, side.id, addresses, exact=found.target.exact)
    packets = filters.Packets.of(flow.protocol, flow.port, None, 4)
    for host in ends:
        services.door(reading, host, packets.protocol, packets.ports)
    if found.fails_over and not flow.standby:
        _approach(reading, vpc, flow._replace(standby=True))
