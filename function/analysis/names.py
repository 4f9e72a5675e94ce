"""Resolve a name as a VPC would, from what AWS shows and with no query."""

import contextlib
import ipaddress
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from function.analysis import hosts, services
from function.analysis.hops import Cause, Hop, Outcome, Point, unread
from function.analysis.hosts import Host, Target
from function.analysis.reading import Reading, UnreadError, known
from function.topology.details import HOSTNAMES, SUPPORT, UNREAD, Records, RecordSet, Unread, Zone
from function.topology.model import DnsOption, Vpc
from function.topology.ranges import parse_range
from function.topology.services import Kind, Read, Resolves, forms_of
from function.topology.spans import FAMILIES, NOTHING, Spans

_MAX_NAMES = 16  # In one chain of CNAMEs and aliases, with its branches.
_OCTETS = r"(?P<address>[0-9]{1,3}(-[0-9]{1,3}){3})"
_PRIVATE = re.compile(rf"ip-{_OCTETS}\.(ec2|(?P<region>[a-z0-9-]+)\.compute)\.internal")
_PUBLIC = re.compile(rf"ec2-{_OCTETS}\.(compute-1|[a-z0-9-]+\.compute)\.amazonaws\.com(\.cn)?")
_RFC_1918 = Spans.of(*map(parse_range, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")))
_NEVER_PUBLIC = ("internal", "local", "corp", "home", "lan", "home.arpa", "test")
_BOTH = FAMILIES[4] | FAMILIES[6]


@dataclass
class Resolution:
    hops: list[Hop] = field(default_factory=list)
    target: Target = field(default_factory=lambda: Target(exact=True))
    fails_over: bool = False  # A record on the way has a standby.


def resolve(
    reading: Reading, vpc: Vpc, name: str, peer: Vpc | None = None, *, standby: bool = False
) -> Resolution:
    """Resolve a name in a VPC. What is found only in a peer is looked for in one, or in all.

    Args:
        standby: Resolve it as after a failover.
    """
    peers = [peer] if peer else [*map(reading.topology.vpc_of, vpc.peers)]
    resolver = _Resolver(reading, vpc, peers, standby)
    try:
        resolver.start(name)
    except UnreadError as error:
        resolver.result.hops.append(unread(Point.NAME, error.unread, error.vpc or vpc.id))
    return resolver.result


def _is_under(name: str, domain: str) -> bool:
    return not domain or name == domain or name.endswith(f".{domain}")


def _parents(name: str, apex: str) -> Iterator[str]:
    while name != apex and name:
        name = name.partition(".")[2]
        yield name


def _lookup(records: Records, zone: Zone, name: str) -> RecordSet:
    parents = list(_parents(name, zone.name))
    if any(records[n].delegated for n in (name, *parents) if n in records and n != zone.name):
        return RecordSet(delegated=True)
    if name in records:
        return replace(records[name], delegated=False)
    # A wildcard answers below the nearest name that exists, even if only as another's parent.
    existing = (p for p in (name, *parents) if any(_is_under(other, p) for other in records))
    nearest = next(existing, zone.name)
    return RecordSet() if nearest == name else records.get(f"*.{nearest}", RecordSet())


def _is_never_public(name: str) -> bool:
    only_at_home = any(row.resolves is Resolves.ONLY_AT_HOME for row, _ in forms_of(name))
    return only_at_home or any(_is_under(name, domain) for domain in _NEVER_PUBLIC)


class _Resolver:
    def __init__(self, reading: Reading, vpc: Vpc, peers: list[Vpc], standby: bool) -> None:
        self._reading, self._topology = reading, reading.topology
        self._vpc, self._peers, self._standby = vpc, peers, standby
        self._details = self._topology.details_of(vpc.id)
        self._asked: set[tuple[str, Spans]] = set()
        self._families = _BOTH  # Those that the aliases on the way pass on.
        self.result = Resolution()

    def hop(self, cause: Cause, detail: str, *resources: str, vpc: str | None = None) -> None:
        hops = self.result.hops
        # The search goes on past a fault as if it were mended, but the name does not resolve.
        if cause is not Cause.ALLOWED or all(hop.outcome is not Outcome.BLOCKS for hop in hops):
            hops.append(Hop(Point.NAME, cause, vpc or self._vpc.id, resources, detail=detail))

    def start(self, name: str) -> None:
        if servers := known(self._details.dns_servers):
            self.hop(Cause.CUSTOM_DNS, name, self._vpc.dhcp_options or servers[0])
            return
        self._needs(self._vpc.id, SUPPORT)
        self._follow(name)
        answered = self.result.target.hosts or self.result.target.addresses
        if not answered and all(hop.cause is Cause.ALLOWED for hop in self.result.hops):
            # Its CNAMEs form a loop, or its alias leads to the other IP version.
            self.hop(Cause.NO_RECORD, name, *self.result.hops[0].resources)

    def _needs(self, vpc: str, *attributes: str) -> None:
        for off in known(self._reading.part(vpc, "dns_off"), vpc):
            if off in attributes:
                self.hop(Cause.DNS_OFF, off, vpc, vpc=vpc)

    def _found(self, addresses: Spans = NOTHING, found: Iterable[Host] = ()) -> None:
        target, families = self.result.target, self._families
        own = (host.within(families) for host in found if host.addresses & families)
        addresses = target.addresses | addresses & families
        self.result.target = Target((*target.hosts, *own), addresses, True)

    def _zone(self, vpc: str, name: str) -> Zone | None:
        zones: tuple[Zone, ...] = known(self._reading.part(vpc, "zones"), vpc)
        matching = (zone for zone in zones if _is_under(name, zone.name))
        return max(matching, key=lambda zone: len(zone.name), default=None)

    def _records(self, zone: Zone, name: str) -> RecordSet:
        vpcs = (self._vpc, *self._peers)
        owner = next((vpc.id for vpc in vpcs if vpc.account == zone.account), None)
        if zone.account is None:
            why = f"{zone.id} belongs to an AWS service, which does not show its records"
            raise UnreadError(Unread(why), owner)
        read = Read(Kind.RECORDS, zone.account, self._vpc.region, zone.id)
        return _lookup(known(self._reading.answer(read), owner), zone, name)

    def _is_new(self, name: str) -> bool:
        new = (name, self._families) not in self._asked
        self._asked.add((name, self._families))
        if len({each for each, _ in self._asked}) > _MAX_NAMES:
            raise UnreadError(Unread(f"its CNAMEs lead to more than {_MAX_NAMES} names"), None)
        return new

    def _follow(self, name: str) -> None:
        if not self._is_new(name):
            return
        # AWS has rules of its own for EC2's domains, which beat any that is less specific.
        ec2 = _PRIVATE.fullmatch(name) or _PUBLIC.fullmatch(name)
        least = len(name.partition(".")[2]) if ec2 else 0
        zone = self._zone(self._vpc.id, name)
        zone = zone if zone and len(zone.name) >= least else None
        rules = (r for r in known(self._details.resolver_rules) if len(r.domain) >= least)
        matching = (rule for rule in rules if _is_under(name, rule.domain))
        rule = max(matching, key=lambda rule: len(rule.domain), default=None)
        if rule and rule.forwards and not (zone and len(zone.name) > len(rule.domain)):
            self.hop(Cause.RESOLVER_RULE, name, rule.id)
        elif not zone:
            self._outside_zones(name)
        elif zone.account or not self._service(name):
            self._in_own(zone, name)

    def _outside_zones(self, name: str) -> None:
        before = len(self.result.hops)
        try:
            if not (self._ec2(name) or self._service(name) or self._in_peer(name)):
                self.hop(Cause.PUBLIC_DNS, name)
        except UnreadError as error:
            found = len(self.result.hops) > before
            if found or error.vpc in (None, self._vpc.id) or not _is_never_public(name):
                raise
            # Whatever the peer has, it does not answer here, and neither does public DNS.
            self.hop(Cause.NO_ZONE, name)

    def _in_own(self, zone: Zone, name: str) -> None:
        record = self._records(zone, name)
        # With no record the name is blocked either way. A peer's zone only gives a better cure.
        with contextlib.suppress(UnreadError):
            if record == RecordSet() and self._in_peer(name, below=zone.name):
                return
        self._needs(self._vpc.id, HOSTNAMES)
        self._answer(zone, name, record)

    def _answer(self, zone: Zone, name: str, record: RecordSet) -> None:
        self.result.fails_over |= record.standby is not None
        record = record.standby if record.standby and self._standby else record
        if record.delegated:
            self.hop(Cause.ALIAS, name, zone.id)
        elif not record.answers:
            self.hop(Cause.NO_RECORD, name, zone.id)
        else:
            self.hop(Cause.ALLOWED, name, zone.id)
            self._found(record.addresses)
            for target in record.targets:
                self._follow(target)
            for target, version in record.aliases:
                self._alias(zone, name, target, FAMILIES.get(version, _BOTH))

    def _alias(self, zone: Zone, name: str, target: str, families: Spans) -> None:
        """Follow an alias, which Route 53 answers by itself: from its own zone, or a service."""
        before, self._families = self._families, self._families & families
        if self._is_new(target):
            if _is_under(target, zone.name):
                self._answer(zone, target, self._records(zone, target))
            elif not self._service(target):
                self.hop(Cause.ALIAS, name, zone.id)
        self._families = before

    def _as_private(self, name: str, owner: str) -> None:
        """Judge a name that gives its private address in another VPC only by the DNS option."""
        connection = self._vpc.connection_with(owner)
        if connection is None:
            self.hop(Cause.ALLOWED, name)
            return
        far = connection.far(self._vpc.id)
        for vpc in (self._vpc.id, owner):
            self._needs(vpc, SUPPORT, HOSTNAMES)
        if far.dns is DnsOption.UNKNOWN:
            why = (
                f"cannot read the DNS option of {owner} on {connection.id}: that takes"
                f" ec2:DescribeVpcPeeringConnections in account {far.end.account}"
            )
            self.hop(Cause.UNREAD, why, vpc=owner)
        else:
            cause = Cause.ALLOWED if far.dns is DnsOption.ON else Cause.NO_DNS_OPTION
            self.hop(cause, name, connection.id, vpc=owner)

    def _ec2(self, name: str) -> bool:
        match = _PRIVATE.fullmatch(name) or _PUBLIC.fullmatch(name)
        try:
            address = ipaddress.ip_network(match["address"].replace("-", ".") if match else "")
        except ValueError:
            return False
        if match and match.re is _PRIVATE:
            return self._ec2_private(name, Spans.of(address), match["region"] or "us-east-1")
        parts = {
            vpc.id: self._topology.details_of(vpc.id).interfaces
            for vpc in (self._vpc, *self._peers)
        }
        for vpc, interfaces in parts.items():
            for each in () if isinstance(interfaces, Unread) else interfaces.values():
                if private := dict(each.public).get(str(address.network_address)):
                    self._as_private(name, vpc)
                    self._found(found=hosts.place(self._topology, vpc, private, exact=True))
                    return True
        for vpc, interfaces in parts.items():
            if interfaces is not UNREAD:
                known(interfaces, vpc)
        return False

    def _ec2_private(self, name: str, address: Spans, region: str) -> bool:
        owners = [p.id for p in self._peers if p.region == region and Spans.of(*p.cidrs) & address]
        own = Spans.of(*self._vpc.cidrs)
        if region == self._vpc.region and (address & (_RFC_1918 | own) or not owners):
            self._needs(self._vpc.id, HOSTNAMES)
            self.hop(Cause.ALLOWED, name)
        elif len(owners) == 1:
            self._as_private(name, owners[0])
        else:
            return False
        self._found(address)
        return True

    def _service(self, name: str) -> bool:
        found = services.find(self._reading, [self._vpc, *self._peers], name)
        # Private DNS answers in each VPC with that VPC's own endpoint.
        at_home = [e for e in found if e.vpc == self._vpc.id and e.identity is None]
        if len({each.identity for each in found}) > 1:
            self.hop(Cause.AMBIGUOUS, name)
            return True
        for vpc, service, its, _ in at_home or found:
            resolves, is_home = service.resolves, vpc == self._vpc.id
            if service.same_as:
                self._follow(service.same_as)
            elif resolves is Resolves.NOWHERE or (resolves is Resolves.AT_HOME and not is_home):
                self.hop(Cause.PUBLIC_ADDRESS, name, service.label, vpc=vpc)
            elif resolves is Resolves.ONLY_AT_HOME and not is_home:
                at = Spans.union(host.addresses for host in its)
                self.result.hops.append(
                    Hop(Point.NAME, Cause.ONLY_AT_HOME, vpc, (), at, detail=name)
                )
            elif resolves is Resolves.BY_OPTION:
                self._as_private(name, vpc)
            else:
                self.hop(Cause.ALLOWED, name)
            self._found(found=its)
        return bool(found)

    def _in_peer(self, name: str, below: str = "") -> bool:
        """Find a name in a zone that only a peer has, and go on as if it were associated."""
        doubt = None
        for peer in self._peers:
            try:
                zone = self._zone(peer.id, name)
                record = zone and len(zone.name) > len(below) and self._records(zone, name)
            except UnreadError as error:
                doubt = error
                continue
            if zone and record and record != RecordSet():
                # Under a zone of our own, public DNS is not asked either.
                certain = below or _is_never_public(name)
                self.hop(
                    Cause.ZONE_NOT_ASSOCIATED if certain else Cause.MAYBE_PUBLIC, name, zone.id
                )
                self._needs(self._vpc.id, HOSTNAMES)
                self._answer(zone, name, record)
                return True
        if doubt:
            raise doubt
        return False
