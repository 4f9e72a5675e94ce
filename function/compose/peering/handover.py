"""How a route set comes by the routes that its peering had before there was a set.

That is so after a move, after the loss of a set, and after an upgrade from the release in which ACK
wrote borrowed tables. The set adopts those routes, so nothing is written to AWS.
"""

from typing import NamedTuple

from function.clock import GRACE
from function.compose.call import VpcView
from function.compose.peering.locate import OwnConnection
from function.state import keys
from function.state.migrations import ledgers
from function.state.owner import Owner
from function.state.records import Handover, RouteRequest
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
        ours = {slot for slot in request.slots if not request.may_predate(*slot)}
        ours = ours.union(*(deleted.owned for _, deleted in sets))
        return Inheritance(request, frozenset(s for s in ours if view.vpc.has_route(*s, conn.id)))
    begun = request.but(handover=Handover.BEGUN)
    if (listing := view.call.neighbours.tables) is None or not view.live:
        return Inheritance(begun)

    call = view.call
    listed = ledgers.routes_to(conn.id, listing)
    names = (call.owner, Owner(call.namespace, call.owner.name, call.owner.kind), view.former)
    # To look at the others has them all listed.
    me, others = set(map(str, filter(None, names))), call.neighbours.connections if listed else ()
    claimed = ledgers.claimed(request, listed, me, others, has_set=own is not None)
    routes = frozenset(slot for slot in claimed if view.vpc.has_route(*slot, conn.id))
    # A ledger's route that one read lacks may be there all the same.
    unseen = any(not view.vpc.has_route(*slot, conn.id) for slot in listed)
    doubt = unseen and not view.time.reached((own.created if own else request.changed) + GRACE)
    if own:
        recorded = own.is_ready and routes <= own.owned | own.orphaned
    else:
        set_is_due = claimed & listed.keys() or view.has_route_sets is False
        recorded = not (routes or (request.selector and set_is_due))
    # ACK may yet add a route to a table whose object is writable.
    writable = {obj.known_id for obj in listing if obj.ledger is not None and not obj.read_only}
    writing = not writable.isdisjoint(view.vpc.tables)
    return Inheritance(request if recorded and not (doubt or writing) else begun, routes)


def _key(view: VpcView, conn: OwnConnection) -> str:
    """Return the key for a set that is yet to be made, or none if the cluster cannot hold one."""
    previous = conn.previous or RouteRequest()
    deleted = previous.route_set in view.call.composed.route_sets
    if previous.route_set and previous.handover is not Handover.DUE and not deleted:
        return previous.route_set
    if not (conn.observed and view.has_route_sets):
        return ""
    return keys.route_set_key(conn.observed.created, previous.route_set)


def _found(request: RouteRequest, own: RouteSet) -> dict[str, tuple[Cidr, ...]]:
    """Return the routes that are not the peering's own, as the set's record has it."""
    found = {t: tuple(c for c in cs if (t, c) not in own.owned) for t, cs in request.found.items()}
    for table, cidr in in_order(own.orphaned):
        found[table] = tuple(sorted({*found.get(table, ()), cidr}, key=order))
    return {table: cidrs for table, cidrs in found.items() if cidrs}
