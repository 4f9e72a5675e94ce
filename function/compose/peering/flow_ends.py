"""Where a peering's flows start and may end, in either direction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from function.analysis import destination, hosts, trace
from function.analysis.hops import Cause, Point, Trace
from function.analysis.hosts import Host
from function.api.flows import Flow
from function.policy import selection
from function.policy.networks import Network
from function.topology.details import Unread
from function.topology.estate import Topology
from function.topology.flows import DEFAULT_CNI, Cni
from function.topology.model import Vpc
from function.topology.questions import Snapshot
from function.topology.ranges import Cidr
from function.topology.spans import Spans


def topology_of(snapshot: Snapshot) -> Topology:
    """Return a peering's two VPCs. A flow can so see no other."""
    vpcs = {vpc.id: vpc for vpc in (snapshot.vpc, snapshot.peer) if vpc}
    for id_, lists in snapshot.lists.items():
        if lists and id_ in vpcs:
            vpcs[id_] = replace(vpcs[id_], prefix_lists={**vpcs[id_].prefix_lists, **lists})
    return Topology(
        vpcs, details=snapshot.details, answers=snapshot.answers, traces=snapshot.traces
    )


def cni_of(networks: Mapping[str, Network], vpc: str) -> Cni:
    network = networks.get(vpc)
    return network.spec.pods.cni if network and network.spec else DEFAULT_CNI


class Ends(NamedTuple):
    """A peering's two VPCs, and what it routes between them."""

    vpc: Vpc
    peer: Vpc
    connection: str
    tables: Sequence[str]
    ranges: Sequence[Cidr]
    networks: Mapping[str, Network]
    within: Spans | None = None  # The peer's addresses that the network allows.

    def sources(self, topology: Topology, flow: Flow) -> list[Host] | Trace:
        """Return a flow's senders, or the trace of a flow whose senders cannot be told."""
        given, vpc = flow.source, self.peer if flow.inbound else self.vpc
        groups, cidrs = given.security_group_ids, Spans.of(*given.cidrs or ())
        allowed = limit = Spans.of(*vpc.cidrs)
        unshown = [id_ for id_ in given.subnet_ids or () if id_ not in (vpc.subnets or ())]
        if flow.inbound and self.within is not None and self.within != limit:
            allowed = self.within
            # A subnet or a group that is out of bounds must look like one that does not exist.
            near = {host.subnet for host in hosts.in_range(vpc, allowed)}
            far = any(_is_beyond(topology, vpc, id_, allowed) for id_ in groups)
            if far or cidrs - allowed or not near.issuperset(given.subnet_ids or ()):
                return trace.unknown(Point.SOURCE, Cause.OFF_LIMITS, vpc=vpc.id)
        if cidrs - limit:
            return trace.unknown(Point.SOURCE, Cause.OUTSIDE, vpc=vpc.id)

        selected = given.subnet_ids or given.subnet_tags
        routed = Spans.of(*self.ranges) if flow.inbound and not selected else allowed
        addresses, unread = cidrs or routed & allowed, hosts.why_unread(topology, vpc.id)
        if vpc.id not in topology.vpcs:
            return [Host(addresses, vpc.id, None, groups or unread, next(iter(groups), None))]
        if vpc.subnets is None:
            return trace.unknown(Point.SOURCE, Cause.UNREAD, unread.why)
        matched = selected or cidrs or flow.inbound
        subnets = [*selection.subnets_of(vpc, given), *unshown] if matched else self._routed()
        whole = hosts.in_subnets(vpc, subnets, groups)
        found = [host.within(addresses) for host in whole if host.addresses & addresses]
        if cidrs.size == 1 and found and not (groups or unshown):
            return hosts.place(topology, vpc.id, cidrs, exact=True)
        return found

    def _routed(self) -> list[str]:
        """Return the subnets of the tables that the peering routes."""
        vpc = self.vpc
        own = [vpc.tables[id_] for id_ in self.tables if id_ in vpc.tables]
        routed = [t for t in own if any(s.route.goes_to(self.connection) for s in t.routes)] or own
        ids = {table.id for table in routed}
        using = (id_ for id_ in vpc.subnets or () if vpc.table_of(id_) in ids)
        return sorted({*using, *(id_ for table in routed for id_ in table.subnets)})

    def asked(self, flow: Flow, sources: Sequence[Host]) -> tuple[Vpc, destination.Flow]:
        """Return the calling VPC, and the flow as analysis takes it."""
        asked = destination.Flow(sources, flow.to, flow.protocol, flow.port)
        if flow.inbound:
            start = destination.as_caller(self.vpc, self.peer)
            asked = asked._replace(peer=self.vpc, sources_within=self.within)
        else:
            start, asked = self.vpc, asked._replace(peer=self.peer, within=self.within)
        return start, asked._replace(cni=cni_of(self.networks, start.id))

    def follow(self, topology: Topology, flow: Flow, sources: list[Host] | Trace) -> Trace:
        if isinstance(sources, Trace):
            return sources
        asked = topology, *self.asked(flow, sources)
        if topology.traces is None:
            return trace.trace(*asked)
        earlier = topology.traces.setdefault((self.connection, flow.to, flow.port), [])
        traced: Trace | None = next((each for of, each in earlier if of == asked), None)
        if traced is None:
            earlier.append((asked, traced := trace.trace(*asked)))
        return traced


def _is_beyond(topology: Topology, vpc: Vpc, group: str, allowed: Spans) -> bool:
    """Tell whether a group is known to have no interface at some addresses."""
    held = hosts.find(topology, [vpc], group)
    return not (isinstance(held, Unread) or any(host.addresses & allowed for host in held or ()))


def wanted(flows: Iterable[Flow]) -> destination.Wanted:
    ends = {(flow.inbound, (flow.to, flow.protocol.value, flow.port)): None for flow in flows}
    outbound, inbound = (tuple(end for way, end in ends if way is side) for side in (False, True))
    return destination.Wanted(outbound, inbound)
