"""Which rules and zone associations one flow gets, of those that the called network offers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from function.analysis import hosts, openings
from function.analysis.hops import Cause, Trace
from function.analysis.hosts import Host
from function.analysis.openings import Gate, Needed
from function.api.flows import Flow
from function.api.grant import GrantedRule, GrantedZone, Opening
from function.compose.peering.flow_ends import Ends
from function.policy import access
from function.policy.access import Answer, Consent, Parties
from function.topology.details import Group, Unread
from function.topology.estate import Topology
from function.topology.ranges import Cidr
from function.topology.spans import FAMILIES, Spans


class Offer(NamedTuple):
    openings: Sequence[Opening] | None = ()  # None: it cannot be told now, so what is open stays.
    refusal: str = ""  # Why some of it, or all, is not granted.


def of(topology: Topology, ends: Ends, flow: Flow, asker: "Asker", had: Collection[str]) -> Offer:
    """Return what a flow is granted. `had` are the keys that it has, which are preferred."""
    parties = asker.parties(ends, flow)
    called = parties.networks.get(parties.called)
    if called is None or called.spec is None:
        return Offer(None)
    if not called.spec.access or flow.port is None:
        return Offer()
    sources = ends.sources(topology, flow)
    if isinstance(sources, Trace):
        return Offer(None if sources.hops[0].cause is Cause.UNREAD else ())
    # For a subnet that AWS does not show, the trace assumes the whole VPC. A rule must not.
    shown = (ends.peer if flow.inbound else ends.vpc).subnets or ()
    sources = [host for host in sources if host.subnet is None or host.subnet in shown]
    theirs, ours = (topology.details_of(vpc).groups for vpc in (parties.called, parties.caller))
    needed = openings.of(topology, *ends.asked(flow, sources))
    if needed.unread or isinstance(theirs, Unread):
        return Offer(None)
    # An outsider's groups cannot be checked, so its senders are known by their ranges alone.
    if isinstance(ours, Unread) and not (asker.outsider and flow.inbound):
        return Offer(None)
    named = () if isinstance(ours, Unread) else flow.source.security_group_ids
    for id_ in (id_ for id_ in named if not isinstance(ours, Unread) and id_ not in ours):
        return Offer((), f"from.securityGroupIds: {id_} is not a group of {parties.caller}")
    return _Chooser(topology, ends, flow, parties, asker.now, theirs, named).choose(needed, had)


class Asker(NamedTuple):
    namespace: str
    now: int
    outsider: bool  # Its peer is.

    def parties(self, ends: Ends, flow: Flow) -> Parties:
        called = ends.vpc if flow.inbound else ends.peer
        return Parties(self.namespace, ends.vpc.id, ends.peer.end, called.id, ends.networks)


def _distinct(gates: Iterable[Gate]) -> Iterable[Gate]:
    """Return the first of the gates that need the same rules, whatever subnets they are in."""
    first: dict[object, Gate] = {}
    for gate in gates:
        host, port, sees_groups = gate
        key = host.groups, host.named, host.addresses.versions, port, sees_groups
        first.setdefault(key, gate)
    return first.values()


class _Chooser(NamedTuple):
    topology: Topology
    ends: Ends
    flow: Flow
    parties: Parties
    now: int
    groups: Mapping[str, Group]  # The called VPC's.
    named: Sequence[str]  # The senders'.

    def choose(self, needed: Needed, had: Collection[str]) -> Offer:
        rules: dict[str, Opening] = {}
        refused: list[Consent] = []
        interfaces = self.topology.details_of(self.parties.called).interfaces
        every = () if isinstance(interfaces, Unread) else interfaces.values()
        members = Counter(id_ for each in every for id_ in each.groups)
        for gate in _distinct(needed.gates):
            given, denied = self._rules(gate, needed.senders, {*had, *rules}, members)
            rules |= {rule.key: rule for rule in given if rule.key not in rules}
            refused += denied[:1]
        zones, hindrances = self._zones(needed, had)
        if refused and not rules:
            # A zone alone would change DNS for a whole VPC, and open no path.
            zones = [zone for zone in zones if access.offers_alone(self.parties, zone, self.now)]
        faults = [*hindrances, *refused]
        refusal = faults[0].why.message if faults and faults[0].why else ""
        if any(each.answer is Answer.UNKNOWN for each in faults):
            return Offer(None, refusal)
        return Offer(() if hindrances else (*rules.values(), *zones), refusal)

    def _common(self, gate: Gate, sender: Host, port: int) -> dict[str, Any]:
        peer, at = self.ends.peer, sender if self.flow.inbound else gate.host
        # A service's addresses come and go within its subnet.
        subnet = [] if self.flow.inbound else hosts.in_subnets(peer, [at.subnet or ""])
        used = next((host.addresses for host in subnet), at.addresses)
        allowed = used & self.ends.within if self.ends.within is not None else used
        return {
            "flow": self.flow.name,
            "protocol": self.flow.protocol.value,
            "port": port,
            "peer_cidr": (allowed or used).cidrs()[0],
            "expires_at": self.flow.expires_at,
        }

    def _sources(self, gate: Gate, sender: Host) -> Iterator[tuple[str | None, Cidr | None]]:
        """Yield the narrowest sources that admit a sender: its groups, or else its ranges."""
        versions = sender.addresses.versions & gate.host.addresses.versions
        if not versions:
            return
        own = sender.groups if isinstance(sender.groups, tuple) and self.named else ()
        # The peer sees a masked pod's node, and that node's groups.
        groups = [id_ for id_ in self.named if id_ in own] or [
            id_ for id_ in own if id_ == sender.named
        ]
        if groups and gate.sees_groups and self.ends.vpc.region == self.ends.peer.region:
            yield from ((id_, None) for id_ in groups)
        else:
            yield from ((None, c) for c in (sender.addresses & FAMILIES[min(versions)]).cidrs())

    def _rules(
        self, gate: Gate, senders: Sequence[Host], had: Collection[str], members: Counter[str]
    ) -> tuple[list[GrantedRule], list[Consent]]:
        """Return a gate's rules, all in one group, and the refusals of those that it lacks."""
        options = []
        for id_ in gate.host.groups if isinstance(gate.host.groups, tuple) else ():
            group = self.groups.get(id_)
            if group and group.vpc != self.parties.called:
                continue  # A rule in it would open that other VPC too.
            rules = (
                GrantedRule.model_construct(
                    group_id=id_,
                    source_group_id=source,
                    cidr=cidr,
                    **self._common(gate, s.within(Spans.of(cidr)) if cidr else s, gate.port),
                )
                for s in senders
                for source, cidr in self._sources(gate, s)
            )
            tags = dict(group.tags) if group else None
            asked = [(rule, access.consent(self.parties, rule, tags, self.now)) for rule in rules]
            given = [r.but(entry=c.entry) for r, c in asked if c.answer is Answer.GIVEN]
            denied = sorted((c for _, c in asked if c.why), key=lambda each: each.misses)
            # It stays in the group that it is in. A new one opens the fewest other interfaces.
            rank = (
                (not given, denied[0].misses if denied and not given else 0),
                (all(rule.key not in had for rule in given), id_ != gate.host.named, members[id_]),
            )
            options.append((rank, id_, given, denied))
        return min(options, key=lambda option: option[:2])[2:] if options else ([], [])

    def _zones(
        self, needed: Needed, had: Collection[str]
    ) -> tuple[list[GrantedZone], list[Consent]]:
        """Return the zones to associate, and the refusals of those that the caller lacks."""
        present = self.topology.details_of(self.parties.caller).zones
        if isinstance(present, Unread) or not needed.senders:
            return [], []
        zones, hindrances = [], []
        anywhere = Host(Spans.of(*self.ends.peer.cidrs))
        gate = next(iter(needed.gates), Gate(anywhere, 0))
        common = self._common(gate, needed.senders[0], self.flow.port or 0)
        for zone in needed.zones:
            fields = {"zone_id": zone.id, "name": zone.name, "account_id": zone.account, **common}
            forms = (
                GrantedZone.model_construct(source_group_id=id_, **fields)
                for id_ in (*self.named, None)
            )
            asked = ((each, access.consent(self.parties, each, None, self.now)) for each in forms)
            form, consent = max(asked, key=lambda pair: pair[1].answer)
            has = any(each.id == zone.id for each in present)
            if not has and (why := access.overlap(form, self.parties.caller, present)):
                consent = consent if consent.why else Consent(Answer.WITHDRAWN, why)
            if consent.answer is Answer.GIVEN:
                zones.append(form.but(entry=consent.entry))
            elif not has or (zone.id in had and consent.answer is Answer.UNKNOWN):
                hindrances.append(consent)
        return zones, hindrances
