"""How a route set comes by the routes that its peering had before there was a set.

That is so after a move, after the loss of a set, and after an upgrade from the release in which ACK
wrote borrowed tables. The set adopts those routes, so nothing is written to AWS.
"""

import zlib
from typing import NamedTuple

from function.clock import GRACE
from function.compose.call import VpcView
from function.compose.peering.locate import OwnConnection
from function.state import keys, owner
from function.state.records import Entry, Handover, RouteRequest
from function.state.route_sets import RouteSet, Slot, in_order
from function.topology.ranges import Cidr, order


class Inheritance(NamedTuple):
    request: RouteRequest  # With the key of the set, and how far the handover has come.
    routes: frozenset[Slot] = frozenset()  # Those that the set is to adopt.


def plan(view: VpcView, conn: OwnConnection, request: RouteRequest) -> Inheritance:
    sets = [
        (key, each)
        for key, each in view.call.composed.route_sets.items()
        if each.connection == conn.id
    ]
    key, own = next(((key, each) for key, each in sets if not each.deleting), ("", None))
    request = request.but(route_set=key or _key(view, conn), handover=Handover.DONE)
    if own:
        request = request.but(found=_found(request, own))
    # A connection that is older than its peering may have routes in a ledger.
    due = conn.previous.handover is not Handover.DONE if conn.previous else conn.active and not own
    if conn.ended or (own and not due):
        return Inheritance(request)
    if not due:
        ours = {slot for slot in _asked(request) if not request.may_predate(*slot)}
        ours = ours.union(*(deleted.owned for _, deleted in sets))
        return Inheritance(request, frozenset(s for s in ours if _is_there(view, conn, s)))
    begun = request.but(handover=Handover.BEGUN)
    if view.call.neighbours.tables is None or not view.live:
        return Inheritance(begun)

    ledgers = _ledgers(view, conn)
    claimed = _claimed(view, request, ledgers, has_set=own is not None)
    routes = frozenset(slot for slot in claimed if _is_there(view, conn, slot))
    # A ledger's route that one read lacks may be there all the same.
    unseen = any(not _is_there(view, conn, slot) for slot in ledgers)
    doubt = unseen and not view.time.reached((own.created if own else request.changed) + GRACE)
    if own:
        recorded = own.is_ready and routes <= own.owned | own.orphaned
    else:
        set_is_due = claimed & ledgers.keys() or view.has_route_sets is False
        recorded = not (routes or (request.selector and set_is_due))
    # ACK may yet add a route to a table whose object is writable.
    listing = view.call.neighbours.tables
    writing = any(obj.is_writable_ledger and obj.known_id in view.vpc.tables for obj in listing)
    return Inheritance(request if recorded and not (doubt or writing) else begun, routes)


def _key(view: VpcView, conn: OwnConnection) -> str:
    """Return the key for a set that is yet to be made, or none if the cluster cannot hold one."""
    previous = conn.previous or RouteRequest()
    deleted = previous.route_set in view.call.composed.route_sets
    if previous.route_set and previous.handover is not Handover.DUE and not deleted:
        return previous.route_set
    if not (conn.observed and view.has_route_sets):
        return ""
    # No earlier set had this key. Applied to one that is being deleted, a spec could turn its
    # Orphan into Delete.
    digest = zlib.crc32(f"{conn.observed.created}{previous.route_set}".encode())
    return f"{keys.ROUTE_SET_KEY}{digest:08x}"


def _found(request: RouteRequest, own: RouteSet) -> dict[str, tuple[Cidr, ...]]:
    """Return the routes that are not the peering's own, as the set's record has it."""
    found = {t: tuple(c for c in cs if (t, c) not in own.owned) for t, cs in request.found.items()}
    for table, cidr in in_order(own.orphaned):
        found[table] = tuple(sorted({*found.get(table, ()), cidr}, key=order))
    return {table: cidrs for table, cidrs in found.items() if cidrs}


def _asked(request: RouteRequest) -> set[Slot]:
    tables = request.tables if request.selector else ()
    return {(table, cidr) for table in tables for cidr in request.destinations}


def _is_there(view: VpcView, conn: OwnConnection, slot: Slot) -> bool:
    table = view.vpc.tables.get(slot[0])
    return bool(table and table.has(slot[1], conn.id))


def _ledgers(view: VpcView, conn: OwnConnection) -> dict[Slot, Entry]:
    """Return the routes to the connection that old ledgers have."""
    return {
        (obj.known_id, entry.destination): entry
        for obj in view.call.neighbours.tables or ()
        if obj.known_id and not obj.deleting
        for entry in obj.entries
        if entry.connection == conn.id
    }


def _claimed(
    view: VpcView, request: RouteRequest, ledgers: dict[Slot, Entry], *, has_set: bool
) -> set[Slot]:
    """Return the routes that are the peering's own, if they are in their tables."""
    call = view.call
    ours = {slot for slot in _asked(request) if slot in ledgers or not request.may_predate(*slot)}
    me = {str(call.owner), str(owner.Owner(call.namespace, call.owner.name, call.owner.kind))}
    me |= {str(view.former)} if view.former else set()
    if not has_set:
        # A route that was withdrawn a moment ago is taken along, for the controller to remove.
        ours |= {slot for slot, entry in ledgers.items() if entry.holder in me}
    # What an Orphan left is nobody's to remove.
    living = me | {str(obj.owner) for obj in call.neighbours.connections if not obj.deleting}
    return ours - {slot for slot, e in ledgers.items() if e.keep and e.holder not in living}
