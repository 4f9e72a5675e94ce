"""A peering's PeeringGrants: one for each of its two VPCs in which its flows open something."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from function.analysis import filters
from function.analysis.hops import Cause, Hop, Point
from function.api.flows import Flow
from function.api.grant import (
    MAX_RULES,
    MAX_ZONES,
    GrantedRule,
    GrantedZone,
    GrantSpec,
    Opening,
    VpcAddress,
)
from function.api.status import WAITING, PeeringStatus
from function.clock import GRACE
from function.compose.call import VpcView
from function.compose.desired import DesiredGrant
from function.compose.peering import offers
from function.compose.peering.flow_ends import Ends
from function.compose.peering.locate import OwnConnection
from function.compose.peering.offers import Offer
from function.compose.result import Changes
from function.state import keys
from function.state.grants import Grant, Lingering
from function.topology.details import Unread
from function.topology.estate import Topology
from function.topology.model import End
from function.topology.spans import Spans

_MOST = MAX_RULES // 2  # The rest is left for what lingers.
_PLACE = ("region", "account_id", "other")
_NO_KIND = "the cluster has no PeeringGrant kind; ask the platform team to upgrade the install"
_TOO_MANY = f"the peering's flows need more than {_MOST} rules; name the senders' security groups"
_OF_RULES = (Cause.NO_RULE, Cause.OTHER_REGION, Cause.ONLY_BY_REFERENCE)
_OF_ZONES = (Cause.ZONE_NOT_ASSOCIATED, Cause.MAYBE_PUBLIC)


class Progress(NamedTuple):
    """How far one flow's grant has come."""

    coming: Sequence[Opening] = ()  # What the controller is about to open, or just has.
    trouble: str = ""  # Why something is not granted, or not written.

    def mends(self, hop: Hop) -> bool:
        if hop.cause in _OF_ZONES:
            return any(each.key in hop.resources for each in self.coming)
        groups = {each.group_id for each in self.coming if isinstance(each, GrantedRule)}
        at_groups = hop.point is Point.DESTINATION_GROUPS and hop.cause in _OF_RULES
        return at_groups and not groups.isdisjoint(hop.resources)


class Granting(NamedTuple):
    changes: Changes
    flows: Mapping[str, Progress] = {}


def has_expired(view: VpcView, flow: Flow) -> bool:
    return flow.expires_at is not None and view.time.reached(flow.expires_at + view.time.ahead)


def plan(
    view: VpcView,
    flows: Sequence[Flow],
    conn: OwnConnection,
    topology: Topology,
    ends: Ends | None,
    *,
    outsider: bool,
) -> Granting:
    """Return the grants. `ends` is None while the connection is not active."""
    grants = view.call.composed.grants
    if not (flows or grants):
        return Granting(Changes())
    changes = Changes(dropped={key for key, each in grants.items() if each.deleting})
    live = [flow for flow in flows if not (has_expired(view, flow) or conn.ended)]
    for expiry in filter(None, (flow.expires_at for flow in live)):
        changes.wake_in(expiry - view.now)
    offered = _offers(view, live, topology, ends, outsider=outsider)
    progress = {name: Progress((), each.refusal) for name, each in offered.items()}
    source = End(view.vpc.id, view.region, view.vpc.account)  # Offline, the VPC has no region.
    peer = ends.peer.end if ends else conn.record.peer
    for here, there in ((source, peer), (peer, source)) if peer and conn.id else ():
        key, old = _grant_in(view, conn, here.vpc)
        wanted = _in(here == source, live, offered)
        openings, since = _with_lingering(view, topology, here.vpc, wanted, live, old)
        current = grants.get(key)
        if not (openings or (current and _has_work(current))):
            # Only an empty one is dropped, since a network's Orphan would keep what it has.
            changes.dropped |= {key}
            continue
        had = {each.key for each in current.spec.openings} if current else set()
        known = current if all(each.key in had for each in openings) else None
        memory = Lingering(changed=known.lingering.changed if known else view.now, since=since)
        spec = _spec(view, conn.id or "", here, there, openings)
        if old:  # Without a read of AWS, less is known of the two VPCs.
            spec = spec.but(**{name: getattr(old.spec, name) for name in _PLACE})
        changes.objects[key] = DesiredGrant(view.call.owner.object_name(key), spec, memory)
        for first in since.values():
            changes.wake_in(max(first + GRACE - view.now, view.call.settings.poll_interval))
        for name in {each.flow for each in openings}:
            now = _progress(view, [each for each in openings if each.flow == name], known)
            was = progress[name]
            progress[name] = Progress((*was.coming, *now.coming), now.trouble or was.trouble)
    return Granting(changes, progress)


def _grant_in(view: VpcView, conn: OwnConnection, vpc: str) -> tuple[str, Grant | None]:
    """Return the key of a VPC's grant, and that grant, or one that was deleted by hand."""
    own = {key: g for key, g in view.call.composed.grants.items() if g.spec.vpc_id == vpc}
    newest = max(own, key=lambda key: (not own[key].deleting, own[key].created), default=None)
    if newest and not own[newest].deleting:
        return newest, own[newest]
    created = conn.observed.created if conn.observed else 0
    return keys.grant_key(created, vpc, own), own.get(newest or "")


def _has_work(grant: Grant) -> bool:
    return bool(grant.spec.openings or grant.record.held or not grant.is_seen)


def _offers(
    view: VpcView, flows: Sequence[Flow], topology: Topology, ends: Ends | None, *, outsider: bool
) -> dict[str, Offer]:
    if ends is None:
        return {flow.name: Offer(None) for flow in flows}
    call, grants = view.call, view.call.composed.grants
    # An answer that does not read the clock can be sent again.
    now = view.now - view.time.ahead if any(flow.expires_at for flow in flows) else 0
    asker = offers.Asker(call.namespace, now, outsider)
    had = {each.key for grant in grants.values() for each in grant.spec.openings}
    offered = {flow.name: offers.of(topology, ends, flow, asker, had) for flow in flows}
    hindrance = "" if grants or call.neighbours.grant_kind else _NO_KIND
    if sum(len(each.openings or ()) for each in offered.values()) > _MOST:
        hindrance = _TOO_MANY
    held = Offer(None, hindrance)
    return {name: held if hindrance and each.openings else each for name, each in offered.items()}


def _kind(flow: Flow, *, is_source: bool) -> type[Opening]:
    """Return what a flow gets in a VPC: rules if that is called, and zones if it calls."""
    return GrantedRule if flow.inbound == is_source else GrantedZone


def _flow_of(view: VpcView, vpc: str, opening: Opening, flows: Sequence[Flow]) -> Flow | None:
    """Return the flow that an opening is for. A new one with its port may be that, renamed."""
    status = view.call.past.status
    old = {each.name for each in status.flows or ()} if isinstance(status, PeeringStatus) else ()
    alike = [f for f in flows if isinstance(opening, _kind(f, is_source=vpc == view.vpc.id))]
    port = opening.protocol, opening.port
    found = [flow for flow in alike if flow.name == opening.flow]
    found += (f for f in alike if f.name not in old and (f.protocol, f.port) == port)
    return next(iter(found), None)


def _in(
    is_source: bool, flows: Sequence[Flow], offered: Mapping[str, Offer]
) -> dict[str, list[Opening] | None]:
    """Return what each flow wants in one VPC."""
    wanted: dict[str, list[Opening] | None] = {}
    for flow in flows:
        kind, every = _kind(flow, is_source=is_source), offered[flow.name].openings
        wanted[flow.name] = None if every is None else [e for e in every if isinstance(e, kind)]
    return wanted


def _with_lingering(
    view: VpcView,
    topology: Topology,
    vpc: str,
    wanted: Mapping[str, list[Opening] | None],
    flows: Sequence[Flow],
    old: Grant | None,
) -> tuple[list[Opening], dict[str, int]]:
    """Add what a flow had and no longer leads to, since a short reply looks the same.

    That stays for the grace, and until AWS shows what takes its place. The controller closes it at
    once if it has lost its consent.
    """
    openings = [each for own in wanted.values() for each in own or ()]
    since = {}
    for each in old.spec.openings if old else ():
        if not (flow := _flow_of(view, vpc, each, flows)):
            continue
        own = wanted[flow.name]
        if any(each.key == new.key for new in own or ()):
            continue
        assert old is not None
        first = old.lingering.since.get(each.key)
        if own is not None:
            first = first or view.now
            replaced = all(_is_open(topology, vpc, new) for new in own)
            if replaced and view.time.reached(first + GRACE):
                continue
            since[each.key] = first
        # Only an offer can extend it.
        ends = filter(None, (each.expires_at, flow.expires_at))
        openings.append(each.but(flow=flow.name, expires_at=min(ends, default=None)))
    return openings, dict(sorted(since.items()))


def _is_open(topology: Topology, vpc: str, opening: Opening) -> bool:
    details = topology.details_of(vpc)
    if isinstance(opening, GrantedZone):
        return not isinstance(details.zones, Unread) and opening.key in {
            z.id for z in details.zones
        }
    if isinstance(details.groups, Unread):
        return False
    protocol, port, _ = filters.Packets.of(opening.protocol, opening.port, None, 4)
    rules = filters.matching(details.groups, [opening.group_id], protocol, port, outbound=False)
    if opening.cidr:
        return not Spans.of(opening.cidr) - Spans.union(rule.addresses for rule in rules)
    return any(each.group == opening.source_group_id for rule in rules for each in rule.references)


def _spec(
    view: VpcView, connection: str, here: End, there: End, openings: Sequence[Opening]
) -> GrantSpec:
    settings, ordered = view.call.settings, sorted(openings, key=lambda each: (each.flow, each.key))
    return GrantSpec.model_construct(
        region=here.region,
        account_id=here.account,
        vpc_id=here.vpc,
        other=VpcAddress(region=there.region, account_id=there.account, vpc_id=there.vpc),
        is_source=here.vpc == view.vpc.id,
        connection_id=connection,
        rules=tuple(each for each in ordered if isinstance(each, GrantedRule))[:MAX_RULES],
        zones=tuple(each for each in ordered if isinstance(each, GrantedZone))[:MAX_ZONES],
        operator_name=settings.operator_name,
        previous_cluster_ids=settings.previous_cluster_ids,
        rules_per_group=settings.quotas.rules_per_group,
    )


def _progress(view: VpcView, own: Sequence[Opening], grant: Grant | None) -> Progress:
    """Judge a flow's openings by the grant that has them all, if one has."""
    changed = grant.lingering.changed if grant else 0
    if grant is None or not (grant.is_seen or view.time.reached(changed + GRACE)):
        return Progress(own)
    if not grant.is_seen:
        return Progress(
            (),
            f"the route controller has not answered the PeeringGrant {grant.name}; ask the"
            " platform team to check that it is running",
        )
    for each in (each for each in grant.status.flows if each.name == own[0].flow):
        return Progress(own) if each.reason in WAITING else Progress((), each.message)
    # The function's reads of names are a minute old at most.
    return Progress(() if view.time.reached(max(changed, grant.since) + GRACE) else own)
