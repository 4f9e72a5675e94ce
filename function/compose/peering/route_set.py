"""Which routes a peering's PeeringRouteSet lists, for the route controller to write."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from function.api.common import Selector
from function.api.route_set import RouteGroup, RouteSetSpec
from function.api.status import Condition, Reason
from function.clock import LINGER
from function.compose.call import VpcView
from function.compose.desired import DesiredSet
from function.compose.peering.admission import Admitted
from function.compose.peering.route_request import shown
from function.compose.result import Changes
from function.policy import selection
from function.policy.ranges import awaits_successor
from function.state.records import Handover
from function.state.route_sets import RouteSet, Selection, Slot, grouped
from function.topology.ranges import inside, overlap

_PASSING = (Reason.WAITING_FOR_ROUTES, Reason.ROUTED, Reason.SUSPENDED)


@dataclass(frozen=True)
class SetPlan:
    changes: Changes = field(default_factory=Changes)
    skipped: Mapping[str, str] = field(default_factory=dict)  # Tables that are left alone, and why.
    busy: Set[str] = frozenset()  # Tables that old routes have yet to leave.
    trouble: Condition | None = None  # What holds the route controller up.


def plan(view: VpcView, admitted: Admitted) -> SetPlan:
    conn, request = admitted.conn, admitted.request
    own = view.call.composed.route_sets.get(request.route_set)
    if not (conn.id and request.route_set and view.has_route_sets):
        return SetPlan()
    if not (own or _proven_account(view, admitted)):
        return SetPlan()
    if not view.live:
        return SetPlan() if own else SetPlan(_unchecked(view, admitted))

    selected, managed = view.select(request.selector), _managed(view)
    kept, unmatched = _kept(view, admitted, own, selected, managed)
    present, missing = _asked(view, admitted, selected)
    # ACK would delete a route from a table that it manages, and only a listing tells which.
    listed = view.call.neighbours.tables is not None
    new = {s for s in missing if s[0] not in managed and (listed or (own and s in own.wanted))}
    skipped = {id_: selection.MANAGED for id_, _ in missing if id_ in managed}
    wanted, changes = kept | present | new, Changes(wants_tables=bool(missing))
    if not (wanted or own):
        return SetPlan(changes, skipped)
    inherited = admitted.inherited | _unrecorded(own)
    adopt = wanted if _owns_all(view, admitted) else wanted & inherited
    groups = (*grouped(wanted - adopt), *grouped(adopt, adopt=True))
    changes.add(_set(view, admitted, groups, unmatched))
    for since in unmatched.values():
        changes.wake_in(since + LINGER - view.now)
    if own is None:
        return SetPlan(changes, skipped)
    leaving = set[Slot]() if view.call.cluster.is_foreign(own.cluster) else own.owned - wanted
    return SetPlan(changes, skipped, {id_ for id_, _ in leaving}, _trouble(own))


def _trouble(own: RouteSet) -> Condition | None:
    found = (c for c in own.status.conditions if own.is_seen and c.reason not in _PASSING)
    return next((Condition(False, each.reason, each.message) for each in found), None)


def _owns_all(view: VpcView, admitted: Admitted) -> bool:
    """Tell whether the connection is the peering's own, and with it each route that it wants."""
    conn, record = admitted.conn, admitted.conn.record
    made_here = conn.seen and view.owner_of(conn.seen.tags)
    own = admitted.spec.take_ownership or record.owns or (record.accepts and made_here)
    return bool(own) and not view.call.cluster.is_foreign(conn.cluster(view))


def _proven_account(view: VpcView, admitted: Admitted) -> str | None:
    """Return the account for a new set, once ACK has acted there for this namespace."""
    conn, inherits = admitted.conn, admitted.request.handover is not Handover.DONE
    # A new set takes along what old ledgers give it, so it waits until they are listed.
    unlisted = inherits and view.live and view.call.neighbours.tables is None
    if unlisted or not (conn.observed and conn.tracked and conn.active):
        return None
    return conn.observed.account if view.vpc.account in (None, conn.observed.account) else None


def retired(view: VpcView, admitted: Admitted) -> set[str]:
    """Return the sets that are being deleted, and those of earlier connections that are empty."""
    return {
        key
        for key, each in view.call.composed.route_sets.items()
        if each.deleting
        or (each.connection != admitted.conn.id and not each.owned and each.is_seen)
    }


def _unrecorded(own: RouteSet | None) -> frozenset[Slot]:
    """Return the routes that the set was told to adopt, while the controller has not answered."""
    return own.adopted - own.owned if own and not own.is_ready else frozenset()


def _asked(view: VpcView, admitted: Admitted, selected: Set[str]) -> tuple[set[Slot], set[Slot]]:
    """Return the routes that are allowed: those that are in their tables, and the rest."""
    conn = admitted.conn
    peer = shown(view, conn) if conn.active else ()
    cidrs = [cidr for cidr in admitted.request.destinations if inside(cidr, peer)]
    present, missing = set[Slot](), set[Slot]()
    for table in (view.vpc.tables[id_] for id_ in selected & view.offered):
        for cidr in () if view.shared.why_skipped(table) else cidrs:
            (present if table.has(cidr, conn.id) else missing).add((table.id, cidr))
    return present, missing


def _kept(
    view: VpcView, admitted: Admitted, own: RouteSet | None, selected: Set[str], managed: Set[str]
) -> tuple[set[Slot], dict[str, int]]:
    """Return the routes that stay though they may not be added, and since when tables linger."""
    request, connection = admitted.request, admitted.conn.id
    kept: set[Slot] = set()
    unmatched: dict[str, int] = {}
    if admitted.conn.ended:
        return _blackholes(view, own) if own else kept, unmatched
    edited = own is not None and request.serial > own.selection.serial
    before = own.wanted if own else admitted.inherited
    if own is None:
        kept |= before
    for id_, cidr in _unrecorded(own):
        # Only a route that is there can be adopted. Any other would be added, though withdrawn.
        table = view.vpc.tables.get(id_)
        if table.has(cidr, connection) if table else not (own and own.is_seen):
            kept.add((id_, cidr))
    for id_, cidr in before:
        table = view.vpc.tables.get(id_)
        successors = [
            new for new in request.destinations if request.selector and overlap(cidr, new)
        ]
        if not successors:
            continue
        if table is None:
            # Only the controller's own read can tell that a table is gone.
            kept |= {(id_, cidr)} & (own.owned if own else set())
        elif cidr not in successors:
            needed = awaits_successor(table, cidr, successors, connection)
            if id_ in selected and table.has(cidr, connection) and needed:
                kept.add((id_, cidr))
        elif id_ in selected:
            # A route that a read lacks for a moment is still wanted.
            if table.has(cidr, connection) or id_ not in managed:
                kept.add((id_, cidr))
        elif not edited:
            since = (own and own.selection.unmatched.get(id_)) or view.now
            if not view.time.reached(since + LINGER):
                unmatched[id_] = since
                kept.add((id_, cidr))
    return kept, dict(sorted(unmatched.items()))


def _blackholes(view: VpcView, own: RouteSet) -> set[Slot]:
    """Return the routes to an ended connection that the controller clears, whoever added them."""
    connection = view.vpc.connections.get(own.connection)
    if not (connection and view.owner_of(connection.tags)):
        return set()
    return {slot for slot in own.wanted if view.vpc.has_route(*slot, own.connection)}


def _managed(view: VpcView) -> set[str]:
    """Return the tables that an ACK object writes whole."""
    tables = view.call.neighbours.tables or ()
    return {obj.known_id for obj in tables if obj.known_id and obj.ledger is None}


def _unchecked(view: VpcView, admitted: Admitted) -> Changes:
    """Return the set of a local render. Without AWS, only tables that are named can be told."""
    request = admitted.request
    if not (request.selector and request.destinations):
        return Changes()
    named = request.selector.ids if request.selector == Selector(ids=request.selector.ids) else ()
    group = RouteGroup(destinations=request.destinations, route_table_ids=named or ())
    return _set(view, admitted, (group,), {})


def _set(
    view: VpcView, admitted: Admitted, groups: tuple[RouteGroup, ...], unmatched: dict[str, int]
) -> Changes:
    call, key = view.call, admitted.request.route_set
    own, theirs = call.composed.route_sets.get(key), admitted.conn.cluster(view)
    spec = RouteSetSpec(
        region=view.region,
        account_id=own.spec.account_id if own else _proven_account(view, admitted),
        vpc_id=view.vpc.id,
        connection_id=admitted.conn.id,
        routes=groups,
        deletion_policy=call.policy,
        operator_name=call.settings.operator_name,
        routes_per_table=call.settings.quotas.routes_per_table,
    )
    memory = Selection(serial=admitted.request.serial, unmatched=unmatched)
    carried = theirs if call.cluster.is_foreign(theirs) else own.cluster if own else None
    name = call.owner.object_name(key)
    return Changes({key: DesiredSet(name, spec, memory, call.cluster.to_carry(carried))})
