"""Which of the peer's ranges to route, and the route request that says so."""

from collections.abc import Sequence
from typing import NamedTuple

from function.api.common import Selector
from function.api.peering import PeeringSpec
from function.api.status import Reason
from function.clock import GRACE
from function.compose.call import VpcView
from function.compose.peering.locate import OwnConnection
from function.compose.result import RefusalError, refuse
from function.policy import ranges
from function.policy.rules import Allowance
from function.state.keys import CLUSTER_TAG, TABLE_TAG
from function.state.records import RouteRequest
from function.text import listed
from function.topology.model import Table
from function.topology.ranges import Cidr, inside, order, overlap


class Ranges(NamedTuple):
    routed: tuple[Cidr, ...]
    skipped: tuple[Cidr, ...] = ()  # Discovered, but not allowed.
    known: tuple[Cidr, ...] | None = None  # Those that the peer had when the peering first saw any.
    held: tuple[Cidr, ...] = ()  # Later ones, among the skipped, that wait to be named.


def shown(view: VpcView, conn: OwnConnection) -> tuple[Cidr, ...]:
    """Return the peer's ranges, as far as the connection shows them."""
    return conn.seen.far(view.vpc.id).cidrs if conn.seen and not conn.ended else ()


def given(
    view: VpcView, spec: PeeringSpec, peer: Sequence[Cidr], allowance: Allowance | None
) -> tuple[Cidr, ...]:
    """Return the spec's ranges, or raise RefusalError."""
    for cidr in spec.cidrs:
        field = "peerCIDR" if cidr == spec.peer_cidr else "peerCIDRs"
        if allowance:
            refuse(allowance.objection(cidr))
        if peer and not inside(cidr, peer):
            raise RefusalError(
                Reason.CIDR_OUTSIDE_PEER,
                f"{field}: {cidr} is not inside any of the peer's ranges ({listed(peer)}); correct"
                " it, or leave it out to route all of them",
            )
        if clash := next((ours for ours in view.vpc.cidrs if overlap(cidr, ours)), None):
            raise RefusalError(
                Reason.OVERLAPPING_CIDRS,
                f"{field}: {cidr} overlaps the source VPC's {clash}; give a range of the peer VPC",
            )
        if cidr.version == 6 and view.live and not view.vpc.has_ipv6:
            raise RefusalError(
                Reason.INVALID_SPEC,
                f"{field}: cannot route {cidr}: {view.vpc.id} has no IPv6 range; remove this range"
                " from the spec, or give the VPC one",
            )
    return tuple(sorted(spec.cidrs, key=order))


def usable(view: VpcView, peer: Sequence[Cidr], allowance: Allowance | None) -> Ranges:
    """Split the peer's ranges into those to route and those that the network does not allow."""
    fitting = sorted((c for c in peer if c.version == 4 or view.vpc.has_ipv6), key=order)
    skipped = tuple(cidr for cidr in fitting if allowance and allowance.objection(cidr))
    return Ranges(tuple(cidr for cidr in fitting if cidr not in skipped), skipped)


def _earlier(view: VpcView, conn: OwnConnection) -> RouteRequest:
    """Return the last request. A peer that connects anew starts where it left off."""
    current = view.call.composed.connection
    return conn.previous or (current.request if current else RouteRequest())


def _known(view: VpcView, conn: OwnConnection, peer: tuple[Cidr, ...]) -> tuple[Cidr, ...]:
    """Return the peer's ranges that were there when the peering first saw any, and still are."""
    earlier = _earlier(view, conn)
    # Ranges that the spec gave only while the request was pending tell nothing of the peer.
    never_routed = conn.observed is not None and conn.observed.record.state is None
    before = earlier.known
    if before is None and not never_routed:
        before = earlier.destinations or None
    if before is not None:
        # A range that left may come back to addresses that are routed by then.
        return tuple(c for c in before if c in peer or c in earlier.destinations)
    # A peering that is made again knows only the routes that it left. IPv6 ranges are the peer's
    # alone, and a connection that was routed by hand often lacks them.
    routed = [c for c in peer if any(t.has(c, conn.id) for t in view.vpc.tables.values())]
    return tuple(c for c in peer if c in routed or c.version == 6 or not routed)


def discovered(
    view: VpcView,
    conn: OwnConnection,
    peer: tuple[Cidr, ...],
    allowance: Allowance | None,
    tables: Sequence[Table],
) -> Ranges:
    """Return the peer's ranges once AWS shows them, or raise RefusalError."""
    previous = conn.previous or RouteRequest()
    earlier = _earlier(view, conn)
    if not conn.active:
        return Ranges(previous.destinations, (), earlier.known or peer or None, earlier.held)
    routed, skipped, *_ = usable(view, peer, allowance)
    kept = []
    for cidr in previous.destinations:
        if allowance and inside(cidr, skipped):
            # Skipping it now would cut its traffic. A tightened rule only freezes.
            refuse(allowance.objection(next(wide for wide in skipped if overlap(cidr, wide))))
        # A range that was added a moment ago may be missing from a lagging read.
        if not inside(cidr, routed) and not (
            view.live and peer and view.time.reached(previous.changed + GRACE)
        ):
            kept.append(cidr)
    known = _known(view, conn, peer)
    new = (c for c in routed if view.live and c not in (*known, *earlier.destinations))
    held = tuple(
        cidr
        for cidr in new
        if cidr in earlier.held or not ranges.is_free(view.vpc, cidr, conn.id, tables)
        if not ranges.is_named(cidr, allowance)
    )
    return Ranges(
        tuple(sorted({*routed, *kept}.difference(held), key=order)),
        tuple(sorted((*skipped, *held), key=order)),
        known if peer else earlier.known,
        held,
    )


def build(
    view: VpcView,
    conn: OwnConnection,
    destinations: tuple[Cidr, ...],
    selector: Selector | None,
    tables: frozenset[str],
) -> RouteRequest:
    """Return the request, with the routes that were there before it asked for them."""
    previous = conn.previous or RouteRequest()
    judged, found = set(previous.tables), dict(previous.found)
    if view.live:
        # Another peering's table is never written, and comes and goes as its tenant pleases.
        tables = frozenset(t for t in tables if TABLE_TAG not in view.vpc.tables[t].tags)
        for id_ in tables:
            table = view.vpc.tables[id_]
            known = id_ in judged
            found[id_] = tuple(
                cidr
                for cidr in destinations
                if cidr in found.get(id_, ())
                or (not (known and cidr in previous.destinations) and table.has(cidr, conn.id))
            )
        judged = set(tables)
    # An accepter that is made again finds the tag that it left on its side of the connection.
    carried = conn.seen.tags.get(CLUSTER_TAG) if conn.seen and conn.record.accepts else None
    if conn.previous is None and carried and carried == view.call.cluster_id:
        found = {}
    same = (destinations, selector) == (previous.destinations, previous.selector)
    return RouteRequest(
        destinations=destinations,
        selector=selector,
        serial=previous.serial + (not same),
        changed=previous.changed if same or not view.live else view.now,
        tables=tuple(sorted(judged)),
        found={id_: found[id_] for id_ in sorted(judged) if found.get(id_)},
    )
