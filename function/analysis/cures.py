"""The narrowest `aws` commands that mend a hop."""

import itertools
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from function.analysis.hops import Cause, Hop
from function.analysis.words import commands, return_path
from function.analysis.words.sentences import PROTOCOLS
from function.topology import details, routing
from function.topology.details import Unread
from function.topology.model import Connection, State, Table, TableRoute, Topology, Vpc
from function.topology.ranges import Cidr, inside, pieces

_ICMP = (details.ICMP, details.ICMP6)
_ROUTES = (Cause.NO_ROUTE, Cause.MISROUTED, Cause.BLACKHOLE, Cause.NOT_MODELLED)


class Cure(NamedTuple):
    account: str | None  # Whose credentials it needs.
    command: str


class Cures:
    """Gives commands that can be run one after the other: none repeats or collides with another."""

    def __init__(self, topology: Topology, planned: Iterable[TableRoute] = ()) -> None:
        """Take the routes that other commands add. No cure adds a part of one of them again."""
        self._topology = topology
        self._planned = set(planned)
        self._given: set[object] = set()
        self._numbers: dict[tuple[str, bool], set[int]] = {}

    def of(self, hop: Hop) -> list[Cure]:
        vpc = self._topology.vpcs.get(hop.vpc)
        return list(filter(self._is_new, self._for(vpc, hop))) if vpc else []

    def _is_new(self, key: object) -> bool:
        new = key not in self._given
        self._given.add(key)
        return new

    def _for(self, vpc: Vpc, hop: Hop) -> Iterator[Cure]:
        if hop.cause in (Cause.NO_RULE, Cause.OTHER_REGION):
            yield from self._group(vpc, hop)
        elif hop.cause is Cause.DENIED:
            yield from self._acl(vpc, hop)
        elif hop.cause in _ROUTES and hop.via:
            yield from self._routes(vpc, hop, hop.via)
        elif hop.cause is Cause.NOT_ACTIVE:
            yield from _acceptance(vpc.connections[hop.resources[0]])
        elif hop.cause is Cause.DNS_OFF:
            yield Cure(vpc.account, commands.enable(vpc.region, vpc.id, hop.detail))
        elif hop.cause is Cause.NO_DNS_OPTION:
            id_ = hop.resources[0]
            yield from _acceptance(connection := self._topology.connections[id_])
            requester = connection.requester.end.vpc == vpc.id
            yield Cure(vpc.account, commands.allow_dns(vpc.region, id_, requester=requester))
        elif hop.cause is Cause.ZONE_NOT_ASSOCIATED:
            yield from self._zone(vpc, hop.resources[0])

    def _routes(self, vpc: Vpc, hop: Hop, via: str) -> Iterator[Cure]:
        for table, piece in _pieces(vpc, hop):
            if not self._is_covered(vpc, table, piece, via):
                yield Cure(vpc.account, return_path.cure(vpc, table, piece, via))

    def _is_covered(self, vpc: Vpc, table: Table, piece: Cidr, via: str) -> bool:
        """Tell whether a wider route that is planned will win a range."""
        holders = (c for c, _ in routing.expand(vpc, table.routes) if inside(piece, [c]))
        longest = max((cidr.prefixlen for cidr in holders), default=0)
        wider = (piece.supernet(new_prefix=n) for n in range(longest, piece.prefixlen))
        return any(
            (table.id, cidr, via) in self._planned
            and not return_path.is_contested(vpc, table, cidr, via)
            for cidr in (wider if self._planned else ())
        )

    def _owner(self, vpc: str, group: str) -> str | None:
        groups = self._topology.details_of(vpc).groups
        found = None if isinstance(groups, Unread) else groups.get(group)
        return (found and found.account) or self._topology.vpcs[vpc].account

    def _group(self, vpc: Vpc, hop: Hop) -> Iterator[Cure]:
        group, ((port, _),) = hop.resources[0], hop.ports
        across = (
            self._topology.connection_between(vpc.id, hop.reference[0]) if hop.reference else None
        )
        # EC2 lets a rule name another VPC's group only across an active connection.
        if hop.reference and (across or hop.reference[0] == vpc.id):
            yield from _acceptance(across) if across else ()
            pair = f"GroupId={hop.reference[1]},UserId={self._owner(*hop.reference)}"
            peers = [("UserIdGroupPairs", pair)]
        else:
            peers = [
                ("IpRanges", f"CidrIp={c}") if c.version == 4 else ("Ipv6Ranges", f"CidrIpv6={c}")
                for c in hop.addresses.cidrs()
            ]
        # EC2 refuses a whole command if it has one rule that is there already.
        peers = [p for p in peers if self._is_new((group, hop.point, hop.protocol, port, p))]
        lists = [
            f"{key}=[{','.join(f'{{{value}}}' for _, value in values)}]"
            for key, values in itertools.groupby(peers, key=lambda peer: peer[0])
        ]
        if lists:
            last = -1 if hop.protocol in _ICMP else port
            rule = f"IpProtocol={PROTOCOLS[hop.protocol]},FromPort={port},ToPort={last}"
            action = f"authorize-security-group-{'egress' if hop.point.outbound else 'ingress'}"
            arguments = ("--group-id", group, "--ip-permissions", ",".join((rule, *lists)))
            yield Cure(self._owner(vpc.id, group), commands.ec2(action, vpc.region, *arguments))

    def _acl(self, vpc: Vpc, hop: Hop) -> Iterator[Cure]:
        (acl,), outbound = hop.resources, hop.point.outbound
        for cidr, (first, last) in itertools.product(hop.addresses.cidrs(), hop.ports):
            if not self._is_new((acl, outbound, hop.protocol, cidr, first, last)):
                continue
            if (number := self._free_number(vpc, hop)) is None:
                kind = "outbound" if outbound else "inbound"
                note = f"# {acl} has no free {kind} number ahead of rule {hop.rule}"
                yield Cure(vpc.account, f"{note}; narrow that rule, or give it a higher number")
                continue
            ports = ("--port-range", f"From={first},To={last}")
            if hop.protocol in _ICMP:
                ports = ("--icmp-type-code", f"Type={first},Code=-1")
            command = commands.ec2(
                "create-network-acl-entry",
                vpc.region,
                *("--network-acl-id", acl, "--egress" if outbound else "--ingress"),
                *("--rule-number", str(number), "--protocol", str(hop.protocol), *ports),
                *("--cidr-block" if cidr.version == 4 else "--ipv6-cidr-block", str(cidr)),
                *("--rule-action", "allow"),
            )
            yield Cure(vpc.account, command)

    def _free_number(self, vpc: Vpc, hop: Hop) -> int | None:
        """Take a number ahead of the rule that denies: just ahead, or after all that users made."""
        acls, key = self._topology.details_of(vpc.id).acls, (hop.resources[0], hop.point.outbound)
        assert hop.rule is not None
        assert not isinstance(acls, Unread)
        if key not in self._numbers:
            acl = next(acl for acl in acls.values() if acl.id == key[0])
            self._numbers[key] = {e.number for e in (acl.outbound if key[1] else acl.inbound)}
        taken, limit = self._numbers[key], min(hop.rule, details.LAST_NUMBER + 1)
        after = max((n for n in taken if n < limit), default=90) // 10 * 10 + 10
        start = min(after, limit - 1) if hop.rule > details.LAST_NUMBER else limit - 1
        number = next((n for n in range(start, 0, -1) if n not in taken), None)
        taken.update([number] if number else [])
        return number

    def _zone(self, vpc: Vpc, id_: str) -> Iterator[Cure]:
        parts = (each.zones for each in self._topology.details.values())
        zone = next(
            z for part in parts if not isinstance(part, Unread) for z in part if z.id == id_
        )
        named = f"VPCRegion={vpc.region},VPCId={vpc.id}"
        arguments = ("--region", vpc.region, "--hosted-zone-id", id_, "--vpc", named)
        if zone.account != vpc.account:
            action = "create-vpc-association-authorization"
            yield Cure(zone.account, shlex.join(("aws", "route53", action, *arguments)))
        action = "associate-vpc-with-hosted-zone"
        yield Cure(vpc.account, shlex.join(("aws", "route53", action, *arguments)))


def _acceptance(connection: Connection) -> Iterator[Cure]:
    if connection.state is State.PENDING:
        accepter = connection.accepter.end
        yield Cure(accepter.account, commands.accept(accepter.region, connection.id))


def new_routes(topology: Topology, hops: Iterable[Hop]) -> Iterator[TableRoute]:
    """Yield the routes that would each mend a part of some hops."""
    for hop in hops:
        if hop.cause in _ROUTES and hop.via and (vpc := topology.vpcs.get(hop.vpc)):
            yield from (TableRoute(table.id, cidr, hop.via) for table, cidr in _pieces(vpc, hop))


def _pieces(vpc: Vpc, hop: Hop) -> Iterator[tuple[Table, Cidr]]:
    table = vpc.tables[hop.resources[0]]
    # A new route must be as narrow as each one that it is to beat.
    rivals = [cidr for cidr, _ in routing.expand(vpc, table.routes)]
    for cidr in hop.addresses.cidrs():
        yield from ((table, piece) for piece, _ in pieces(cidr, rivals))
