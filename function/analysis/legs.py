"""Follow a flow's packets from each source to each destination, and back.

Where a route drops a packet, the trace goes on if it can tell which VPC has the address, so that
the later hops are mended in the same go.
"""

import functools
import ipaddress
import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from function.analysis import classes, filters, hosts, services
from function.analysis.destination import Flow
from function.analysis.hops import Cause, Hop, Outcome, Pairs, Point, merged, unread
from function.analysis.hosts import Host, Target
from function.analysis.reading import Reading
from function.topology import routing
from function.topology.estate import Topology
from function.topology.model import Connection, SeenRoute, State, Table, Vpc
from function.topology.spans import FAMILIES, Spans

_ON_SOURCES = (
    Point.DESTINATION_ACL,
    Point.DESTINATION_GROUPS,
    Point.REPLY_ACL_OUT,
    Point.REPLY_ROUTE,
)
_OF_RECEIVERS = (Point.DESTINATION, Point.REPLY_ROUTE)
_PRIVATE = Spans.of(
    *map(ipaddress.ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")),
    *map(ipaddress.ip_network, ("100.64.0.0/10", "198.18.0.0/15", "fc00::/7")),
)


class Leg(NamedTuple):
    """Two hosts that take the same routes, and all hops between them."""

    source: Host
    destination: Host
    hops: Sequence[Hop]
    onward: Sequence["Leg"] = ()  # From the same source to a load balancer's targets.

    @property
    def open(self) -> Pairs:
        """The pairs that none of its own hops blocks."""
        sources, destinations = self.source.addresses, self.destination.addresses
        for hop in self.hops:
            if hop.outcome is Outcome.BLOCKS and hop.point in _ON_SOURCES:
                sources -= hop.addresses
            elif hop.outcome is Outcome.BLOCKS:
                destinations -= hop.addresses
        return Pairs(sources, destinations)

    @property
    def gets_through(self) -> bool:
        """Whether some pair is open all the way."""
        own, beyond = self.open, [leg.open for leg in self.onward]
        further = (own.sources & pairs.sources and pairs.destinations for pairs in beyond)
        return all(own) and (not beyond or any(further))


def hops_of(legs: Iterable[Leg]) -> Iterator[Hop]:
    """Yield the hops of some legs, with the subnets and tables of all that they stand for."""
    for senders, some in itertools.groupby(legs, lambda leg: leg.source.members):
        for hop in merged(hop for leg in some for hop in _to_each_receiver(leg)):
            of_class = senders and hop.point is Point.ROUTE
            yield from classes.for_each(senders, hop) if of_class else [hop]


def _to_each_receiver(leg: Leg) -> Iterator[Hop]:
    to = leg.destination
    receivers = [member for member in to.members if member.addresses & to.addresses]
    for hop in leg.hops:
        of_class = receivers and hop.resources and hop.point in _OF_RECEIVERS
        yield from classes.for_each(receivers, hop) if of_class else [hop]


class Tracer:
    def __init__(self, topology: Topology, vpc: Vpc, flow: Flow, target: Target) -> None:
        self._topology, self._vpc, self._flow, self._target = topology, vpc, flow, target
        # Most subnets share a table.
        self._ranked = functools.cache(self._rank)
        self._door = functools.cache(functools.partial(services.door, Reading(topology)))
        self._hosts = functools.cache(functools.partial(hosts.place, topology, exact=target.exact))
        inside = any(host.vpc == vpc.id for host in target.hosts)
        self._shared = vpc.id if inside or target.addresses & Spans.of(*vpc.cidrs) else None

    def senders(self, sources: Iterable[Host]) -> list[Host]:
        """Return the classes of some sources."""
        return self._classes(sources, self._target.addresses_of_all)

    def _classes(self, some: Iterable[Host], other_end: Spans) -> list[Host]:
        @functools.cache
        def routes(id_: str, table: str) -> Hashable:
            vpc = self._topology.vpcs[id_]
            if routing.unreadable(vpc, vpc.tables[table]):
                return table
            taken = tuple(routing.split(self._ranked(id_, table), other_end))
            # Addresses with no route may be in one of AWS's own prefix lists.
            return taken, vpc.tables[table].aws_routes[:1]

        return classes.of(self._topology, some, routes, self._shared)

    def legs(self, source: Host) -> Iterator[Leg]:
        if source.subnet and source.subnet not in (self._vpc.subnets or ()):
            why = f"AWS does not show {source.subnet}"
            yield Leg(source, source, [Hop(Point.SOURCE, Cause.UNREAD, self._vpc.id, detail=why)])
            return
        own, anywhere = source.addresses.versions, self._target.addresses
        table = self._vpc.table_of(source.subnet or "")
        tries = source.tries or sorted(own)
        named = self._classes(self._target.hosts, source.addresses)
        ends = [(h, [v for v in tries if v in h.addresses.versions][:1]) for h in named]
        for version in sorted(own & anywhere.versions):
            placed = self._classes(self._place(table, version), source.addresses)
            ends += ((host, [version]) for host in placed)
        if anywhere and anywhere.versions.isdisjoint(tries):
            ends.append((Host(anywhere), []))
        occupied = any(host.subnet and not host.lack for host, _ in ends)
        for host, versions in ends:
            if not versions:
                hop = Hop(Point.DESTINATION, Cause.NO_COMMON_FAMILY, addresses=host.addresses)
                yield Leg(source, host, [hop, *self._arrival(host, occupied)])
            for version in own.intersection(versions):
                sender, to = (end.within(FAMILIES[version]) for end in (source, host))
                yield from self._between(sender, to, version, occupied=occupied)

    def _rank(self, vpc: str, table: str) -> list[tuple[Spans, SeenRoute]]:
        found = self._topology.vpcs[vpc]
        return rank(found, found.tables[table])

    def _place(self, table: str, version: int) -> list[Host]:
        """Return the destination's addresses as hosts, in the VPCs that a table leads them to."""
        addresses, exact = self._target.addresses & FAMILIES[version], self._target.exact
        by_vpc: dict[str | None, list[Spans]] = {}
        for vpc, own in self._by_vpc(table, addresses):
            by_vpc.setdefault(vpc, []).append(own)
        placed = []
        for vpc, sets in by_vpc.items():
            own = Spans.union(sets)
            placed += self._hosts(vpc, own) if vpc else [Host(own)]
        if exact or not any(host.subnet for host in placed):
            return placed
        return [host for host in placed if host.lack is not Cause.NO_SUBNET]

    def _by_vpc(self, table: str, addresses: Spans) -> Iterator[tuple[str | None, Spans]]:
        vpc = self._vpc
        if self._flow.peer:
            yield self._flow.peer.id, addresses
            return
        if own := addresses & Spans.of(*vpc.cidrs):
            yield vpc.id, own
        for part, seen in routing.split(self._ranked(vpc.id, table), addresses - own):
            if routing.unreadable(vpc, vpc.tables[table]):
                yield None, part
            else:
                yield from self._owners(part, seen)

    def _owners(
        self, addresses: Spans, seen: SeenRoute | None
    ) -> Iterator[tuple[str | None, Spans]]:
        vpc, target = self._vpc, seen.route.target if seen else ""
        connection = vpc.connections.get(target)
        if connection and not connection.state.ended:
            sides = [connection.far(vpc.id)]
        else:
            sides = [] if seen and _leaves(seen, addresses) else vpc.peers
        held = {
            side.end.vpc: own
            for side in sides
            if (own := addresses & Spans.of(*self._topology.vpc_of(side).cidrs))
        }
        for id_, own in held.items():
            if sole := own - Spans.union(other for key, other in held.items() if key != id_):
                yield id_, sole
                addresses -= sole
        if addresses:
            yield None, addresses

    def _between(self, source: Host, to: Host, version: int, *, occupied: bool) -> Iterator[Leg]:
        flow = self._flow
        packets = filters.Packets.of(flow.protocol, flow.port, flow.source_port, version)
        if source.masks and flow.port:
            packets = packets._replace(replies=filters.UNPRIVILEGED)
        for there, out, onwards in self._departures(source, to, packets):
            arrival = self._arrival(there, occupied)
            if not onwards:
                # Wherever the route leads, vacant addresses do not count as getting through.
                yield Leg(source, there, out + [h for h in arrival if h.cause is Cause.VACANT])
                continue
            out += arrival
            if not hosts.is_read(self._topology, there):
                yield Leg(source, there, out)
                continue
            door = services.Door() if there.lack else self._door(there, *packets[:2])
            for sender, back in self._routes(Point.REPLY_ROUTE, there, source):
                hops = [*out, *door.hops, *self._entering(there, sender, packets), *back]
                beyond = (
                    leg
                    for target, port in door.targets
                    for leg in self._onward(sender, there, target, packets.to(port))
                )
                yield Leg(sender, there, hops, tuple(beyond))

    def _departures(
        self, source: Host, to: Host, packets: filters.Packets
    ) -> Iterator[tuple[Host, list[Hop], bool]]:
        """Split a destination by its route. Yield the source's hops, and whether to go on."""
        if not source.subnet:
            why = hosts.why_unread(self._topology, source.vpc)
            yield to, [unread(Point.SOURCE, why, self._vpc.id)], True
            return
        for there, route in self._routes(Point.ROUTE, source, to):
            hops = [*self._leaving(source, there, packets), *route]
            yield there, hops, route[0].outcome is not Outcome.UNKNOWN

    def _leaving(self, here: Host, to: Host, packets: filters.Packets) -> Iterator[Hop]:
        yield from filters.groups(self._topology, Point.SOURCE_GROUPS, here, to, packets)
        # Whichever way the reply comes, it meets the second.
        for point in (Point.SOURCE_ACL, Point.REPLY_ACL_IN):
            yield from filters.acl(self._topology, point, here, to, packets)

    def _entering(self, here: Host, sender: Host, packets: filters.Packets) -> Iterator[Hop]:
        if not here.lack:
            point = Point.DESTINATION_GROUPS
            yield from filters.groups(self._topology, point, here, sender, packets)
        for point in (Point.DESTINATION_ACL, Point.REPLY_ACL_OUT):
            yield from filters.acl(self._topology, point, here, sender, packets)

    def _onward(
        self, source: Host, balancer: Host, target: Host, packets: filters.Packets
    ) -> Iterator[Leg]:
        """Follow packets from a load balancer to a target, which sees the client's address."""
        if not source.addresses.versions <= target.addresses.versions:
            return  # The load balancer translates between IP versions, and so hides the client.
        target = target.within(FAMILIES[min(source.addresses.versions)])
        if target.vpc is None:
            hop = Hop(Point.DESTINATION, Cause.TARGET_ELSEWHERE, balancer.vpc or "", onward=True)
            yield Leg(source, target, [hop])
            return
        if self._flow.within is not None and target.addresses - self._flow.within:
            yield Leg(source, balancer, [Hop(Point.DESTINATION, Cause.OFF_LIMITS, onward=True)])
            return
        out = [*self._leaving(balancer, target, packets), *self._arrival(target, occupied=True)]
        if not hosts.is_read(self._topology, target):
            yield Leg(source, target, [replace(hop, onward=True) for hop in out])
            return
        for sender, (back,) in self._routes(Point.REPLY_ROUTE, target, source):
            # A rule that names the load balancer's group admits its clients. Theirs count no more.
            client = Host(sender.addresses, balancer.vpc, balancer.subnet, balancer.groups)
            blocks = back.outcome is Outcome.BLOCKS
            route = replace(back, cause=Cause.TARGET_ROUTE) if blocks else back
            hops = [*out, *self._entering(target, client, packets), route]
            yield Leg(sender, target, [replace(hop, onward=True) for hop in hops])

    def _arrival(self, host: Host, occupied: bool) -> Iterator[Hop]:
        vpc, cause, why = host.vpc or "", host.lack or Cause.ALLOWED, ""
        if cause is Cause.VACANT and not occupied:
            cause = Cause.NOTHING_TO_JUDGE
        elif not host.lack and not hosts.is_read(self._topology, host):
            unshown = host.subnet and f"AWS does not show {host.subnet}"
            cause, why = Cause.UNREAD, unshown or hosts.why_unread(self._topology, vpc).why
        if host.vpc:
            resources = (host.subnet or vpc,)
            yield Hop(Point.DESTINATION, cause, vpc, resources, host.addresses, detail=why)

    def _routes(self, point: Point, here: Host, other: Host) -> Iterator[tuple[Host, list[Hop]]]:
        """Split one host by the route that another's table has for it."""
        vpc = self._topology.vpcs[here.vpc or ""]
        table = vpc.tables[vpc.table_of(here.subnet or "")]
        joining = self._vpc.connection_with(other.vpc if point is Point.ROUTE else here.vpc)
        base = Hop(point, Cause.UNREAD, vpc.id, (table.id,), via=joining.id if joining else None)
        if errors := routing.unreadable(vpc, table):
            yield other, [replace(base, addresses=other.addresses, detail=min(errors.values()))]
            return
        for part, seen in routing.split(self._ranked(vpc.id, table.id), other.addresses):
            target = seen.route.target if seen else ""
            via = joining if other.vpc else vpc.connections.get(target)
            cause = judge(seen, part, via, local=other.vpc == vpc.id, reply=point.is_reply)
            if seen is None and not other.vpc and table.aws_routes and _is_public(part):
                cause, target = Cause.NOT_MODELLED, table.aws_routes[0].route.target
            hops = [replace(base, cause=cause, addresses=part, detail=target)]
            if via and not via.state.ended and point is Point.ROUTE and cause != Cause.NOT_MODELLED:
                hops.append(self._crossing(via, replace(other, addresses=part)))
            yield replace(other, addresses=part), hops

    def _crossing(self, via: Connection, to: Host) -> Hop:
        cause, detail = Cause.ALLOWED, via.far(self._vpc.id).end.vpc
        if via.state is not State.ACTIVE:
            cause, detail = Cause.NOT_ACTIVE, via.state
        elif to.vpc is None:
            cause = Cause.NOT_TRANSITIVE
        return Hop(Point.CONNECTION, cause, self._vpc.id, (via.id,), to.addresses, detail=detail)


def _is_public(addresses: Spans) -> bool:
    return bool(addresses - _PRIVATE)


def _is_internet(seen: SeenRoute) -> bool:
    return seen.route.target.startswith(("igw-", "eigw-"))


def _leaves(seen: SeenRoute, addresses: Spans) -> bool:
    """Tell whether a route hands packets to something that the trace cannot follow."""
    target = seen.route.target
    if not seen.active or target == routing.LOCAL or target.startswith("pcx-"):
        return False
    return not _is_internet(seen) or _is_public(addresses)


def rank(vpc: Vpc, table: Table) -> list[tuple[Spans, SeenRoute]]:
    """Return a table's ranges so that the first match wins, and each has one outcome."""
    ranked: list[tuple[Spans, SeenRoute]] = []
    for held, seen in routing.by_prefix(vpc, table):
        # An internet gateway drops some of a route's addresses, and passes others on.
        parts = (held & _PRIVATE, held - _PRIVATE) if _is_internet(seen) else (held,)
        ranked += ((part, seen) for part in parts)
    return ranked


def judge(
    seen: SeenRoute | None, addresses: Spans, via: Connection | None, *, local: bool, reply: bool
) -> Cause:
    """Tell whether a route leads where it must: to a connection, or within its own VPC."""
    if seen is None:
        return Cause.NO_ROUTE
    if _leaves(seen, addresses):
        # A NAT gateway drops a reply to what it has not seen.
        dropped = reply and seen.route.target.startswith("nat-")
        return Cause.MISROUTED if dropped else Cause.NOT_MODELLED
    if via and seen.route.goes_to(via.id) and not via.state.ended:
        # A route to a request is a blackhole too, but it is the request that needs mending.
        return Cause.ALLOWED if seen.active or via.state is not State.ACTIVE else Cause.BLACKHOLE
    if local and seen.route.target == routing.LOCAL:
        return Cause.ALLOWED
    return Cause.MISROUTED if seen.active else Cause.BLACKHOLE
