"""Which writer has a peering's routes in borrowed tables, and how it passes them to the other.

The old writer keeps the routes until the new one has recorded them, so a switch writes nothing.
"""

import zlib
from typing import NamedTuple

from function.api.settings import RouteWriter, Settings
from function.api.status import Writing
from function.plan.peering.locate import OwnConnection
from function.plan.routes import selection
from function.plan.routes.ownership import LINGER
from function.plan.types import records
from function.plan.types.call import GRACE, VpcView
from function.plan.types.records import Entry, RouteRequest
from function.plan.types.route_sets import RouteSet, Slot, in_order
from function.topology.ranges import order


class Switch(NamedTuple):
    request: RouteRequest  # With the writer, and the key of the set.
    inherited: frozenset[Slot] = frozenset()  # ACK's routes, which the set is to adopt.
    releasing: bool = False  # ACK has recorded all that the set owns.


def is_due(settings: Settings, writing: Writing) -> bool:
    """Tell whether a peering is switching, or about to. It then needs to see ACK's ledgers."""
    if writing is Writing.ACK:
        return settings.route_writer is RouteWriter.CONTROLLER
    return writing is not Writing.CONTROLLER or settings.route_writer is RouteWriter.ACK


def plan(view: VpcView, conn: OwnConnection, request: RouteRequest) -> Switch:
    call = view.call
    sets = call.composed.route_sets.items()
    key, own = next(((k, s) for k, s in sets if s.connection == conn.id), ("", None))
    before = _before(view, conn, own)
    writing = _aim(view, conn, before, own)
    if not key:
        key = conn.previous.route_set if conn.previous else ""
        begins = before is Writing.ACK or not key
        if writing is not Writing.ACK and conn.observed and begins:
            key = _new_key(conn.observed.created, key)
    if own:
        found = {
            t: tuple(c for c in cs if (t, c) not in own.owned) for t, cs in request.found.items()
        }
        # What an Orphan left is no writer's to remove.
        for table, cidr in in_order(own.orphaned):
            found[table] = tuple(sorted({*found.get(table, ()), cidr}, key=order))
        request = request.but(found={table: cidrs for table, cidrs in found.items() if cidrs})
    request = request.but(writer=writing, route_set=key)
    if call.neighbours.tables is None or not view.live:
        return Switch(request)
    if writing is Writing.TO_CONTROLLER:
        return _to_controller(view, conn, request, own)
    if writing is Writing.TO_ACK and own:
        return _to_ack(view, conn, request, own)
    return Switch(request)


def _before(view: VpcView, conn: OwnConnection, own: RouteSet | None) -> Writing:
    if conn.previous:
        # A set that is still there after its peering has switched back is released again.
        return (
            Writing.TO_ACK if own and conn.previous.writer is Writing.ACK else conn.previous.writer
        )
    chosen = view.call.settings.route_writer
    if not (
        own or chosen is RouteWriter.CONTROLLER or (not chosen and view.call.composed.route_sets)
    ):
        return Writing.ACK
    # ACK may have routes to a connection that is older than its peering.
    return Writing.TO_CONTROLLER if conn.active and not own else Writing.CONTROLLER


def _aim(view: VpcView, conn: OwnConnection, before: Writing, own: RouteSet | None) -> Writing:
    chosen = view.call.settings.route_writer
    if before is Writing.TO_ACK and own is None:
        return Writing.ACK
    if chosen is RouteWriter.ACK and before is not Writing.ACK:
        return Writing.TO_ACK
    # ACK first clears up after a connection that ended under it, and after deleted peerings.
    clearing = before is Writing.ACK and (conn.ended or _is_removing(view))
    stays = before is Writing.CONTROLLER or clearing
    return Writing.TO_CONTROLLER if chosen is RouteWriter.CONTROLLER and not stays else before


def _is_removing(view: VpcView) -> bool:
    """Tell whether ACK is about to remove a route, which it could not once a set has the table."""
    if view.call.settings.route_writer is not RouteWriter.CONTROLLER:
        return False
    tables = (obj for obj in view.call.neighbours.tables or () if obj.known_id in view.vpc.tables)
    times = (entry.unwanted_since for obj in tables for entry in obj.entries)
    return any(since and not view.time.reached(since + LINGER + GRACE) for since in times)


def _new_key(created: float, last: str) -> str:
    """Return a key that no earlier set had. Applied to one that is being deleted, a spec could
    turn its Orphan into Delete."""
    return f"{records.ROUTE_SET_KEY}{zlib.crc32(f'{created}{last}'.encode()):08x}"


def _is_there(view: VpcView, conn: OwnConnection, slot: Slot) -> bool:
    table = view.vpc.tables.get(slot[0])
    return bool(table and table.has(slot[1], conn.id))


def _ledgers(view: VpcView, conn: OwnConnection) -> dict[Slot, Entry]:
    """Return the routes to the connection that ACK's writers have recorded."""
    return {
        (obj.known_id, entry.destination): entry
        for obj in view.call.neighbours.tables or ()
        if obj.known_id and not obj.deleting
        for entry in obj.entries
        if entry.connection == conn.id
    }


def _to_controller(
    view: VpcView, conn: OwnConnection, request: RouteRequest, own: RouteSet | None
) -> Switch:
    call, ledgers = view.call, _ledgers(view, conn)
    asked = {(table, cidr) for table in request.tables for cidr in request.destinations}
    asked = asked if request.selector else set()
    ours = {slot for slot in asked if slot in ledgers or not request.may_predate(*slot)}
    me = {str(call.owner), str(records.Owner(call.namespace, call.owner.name, call.owner.kind))}
    me |= {str(view.former)} if view.former else set()
    if own is None:
        # A route that was withdrawn a moment ago is taken along, for the controller to remove.
        ours |= {slot for slot, entry in ledgers.items() if entry.holder in me}
    # What an Orphan left is no writer's to remove.
    living = me | {str(obj.owner) for obj in call.neighbours.connections if not obj.deleting}
    ours -= {slot for slot, entry in ledgers.items() if entry.keep and entry.holder not in living}
    inherited = frozenset(slot for slot in ours if _is_there(view, conn, slot))
    listing = call.neighbours.tables or ()
    writing = any(obj.is_window and obj.known_id in view.vpc.tables for obj in listing)
    recorded = own.is_ready and inherited <= own.owned | own.orphaned if own else not inherited
    if recorded and not writing:
        request = request.but(writer=Writing.CONTROLLER)
    return Switch(request, inherited)


def _to_ack(view: VpcView, conn: OwnConnection, request: RouteRequest, own: RouteSet) -> Switch:
    # A route in a table that ACK may not write cannot be recorded. It stays.
    managed = {obj.known_id for obj in view.call.neighbours.tables or () if obj.ledger is None}
    writable = {
        t
        for t in selection.offered(view) - managed
        if not selection.why_skipped(view.vpc.tables[t])
    }
    there = {slot for slot in own.owned if slot[0] in writable and _is_there(view, conn, slot)}
    releasing = there <= _ledgers(view, conn).keys() and own.owned <= own.wanted
    if releasing and own.spec.suspend and own.orphan and own.is_seen:
        request = request.but(writer=Writing.ACK)
    return Switch(request, releasing=releasing)
