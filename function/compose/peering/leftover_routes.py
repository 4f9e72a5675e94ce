"""Routes to a peering's connection that no peering asks for, and that no route set owns.

The controller removes only what a set owns. That leaves a route that was there before its peering,
and one whose record was lost. Neither can be told from another tool's, so a person must decide.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from function.analysis.words import commands, steps
from function.clock import IMMINENT
from function.compose.call import VpcView
from function.compose.peering import duplicates
from function.compose.peering.admission import Admitted
from function.compose.peering.route_request import shown
from function.compose.result import Changes, Part
from function.policy.ranges import awaits_successor
from function.state.keys import TABLE_TAG
from function.state.objects import ObservedConnection
from function.state.records import Handover, RouteRequest
from function.state.route_sets import RouteSet, Slot, in_order
from function.text import listed
from function.topology.model import Route, Table
from function.topology.ranges import Cidr, inside, order, overlaps

_MOST_RANGES = 5
_MOST_TABLES = 20  # In one command. The others follow once those are done.


def judge(view: VpcView, admitted: Admitted) -> Part:
    """Return the warning and the steps, or ask for the listings that they depend on."""
    call, id_, request = view.call, admitted.conn.id, admitted.request
    if id_ is None or not _is_judged(view, admitted):
        return Part()
    me = (call.owner, call.namespace)
    slots = set(_routes(view, admitted, id_))
    if not slots:
        return Part()
    users = [
        obj
        for obj in duplicates.listed_with(view, admitted.conn)
        if obj.known_id == id_ and obj.record.source.vpc == view.vpc.id
        if (obj.owner, obj.namespace) != me
    ]
    for obj in users:
        slots -= _asked(view, obj.request, id_, slots)
    slots -= admitted.inherited | _of_sets(tuple(call.composed.route_sets.values()), id_)
    if not slots:
        return Part()
    # Peerings that share a connection are applied together, and the others may not show yet.
    if request.serial == 1 and not view.time.reached(request.changed + IMMINENT):
        return Part(Changes(wake=request.changed + IMMINENT - view.now))

    # No set takes up a route that nobody asks for, so the listings are needed only once.
    known = _report(view, id_, slots)
    if call.past.status and known.warnings[0] in call.past.status.warnings:
        return known
    wants = Changes(wants_tables=True, wants_sets=_has_sets(view, users))
    sets = call.neighbours.route_sets
    if call.neighbours.tables is None or (wants.wants_sets and sets is None):
        return Part(wants)
    slots -= _of_sets(sets or (), id_)
    return replace(_report(view, id_, slots), changes=wants) if slots else Part(wants)


def _is_judged(view: VpcView, admitted: Admitted) -> bool:
    conn = admitted.conn
    # The controller clears the blackholes of a connection that this cluster made.
    cleared = conn.seen and view.owner_of(conn.seen.tags)
    # A peering that has never asked for a route leaves them all to another tool.
    has_asked = admitted.request.serial > 0
    return view.live and has_asked and (conn.active or (conn.ended and not cleared))


def _routes(view: VpcView, admitted: Admitted, connection: str) -> Iterator[Slot]:
    """Yield the routes in borrowed tables that this peering could ask for, but does not."""
    request, peer = admitted.request, shown(view, admitted.conn)
    chosen = view.select(request.selector) if admitted.conn.active else frozenset()
    for table in (t for t in view.vpc.tables.values() if TABLE_TAG not in t.tags):
        wanted = request.destinations if table.id in chosen else ()
        for seen in table.by_target.get(connection, ()):
            cidr = seen.route.destination
            if isinstance(cidr, str) or cidr in wanted:
                continue
            too_wide = overlaps(cidr, peer) and not inside(cidr, peer)
            if not (too_wide or _is_needed(table, cidr, wanted, connection)):
                yield table.id, cidr


def _is_needed(table: Table, cidr: Cidr, wanted: Sequence[Cidr], connection: str) -> bool:
    """Tell whether a route is wanted, or stands in for a wanted one that is not there yet."""
    return cidr in wanted or awaits_successor(table, cidr, wanted, connection)


def _asked(view: VpcView, request: RouteRequest, connection: str, slots: Set[Slot]) -> set[Slot]:
    """Return those of some routes that another peering needs."""
    if request.selector is None:
        return set()
    tables = view.select(request.selector).union(request.tables)
    return {
        (id_, cidr)
        for id_, cidr in slots
        if id_ in tables
        and _is_needed(view.vpc.tables[id_], cidr, request.destinations, connection)
    }


def _has_sets(view: VpcView, users: Sequence[ObservedConnection]) -> bool:
    """Tell whether sets may hold such routes. A cluster that has none may not have their kind."""
    if view.has_route_sets is not None:
        return view.has_route_sets
    return any(obj.request.route_set and obj.request.handover is not Handover.DUE for obj in users)


def _of_sets(sets: Sequence[RouteSet], connection: str) -> set[Slot]:
    own = (each for each in sets if each.connection == connection)
    return {slot for each in own for slot in (each.owned | each.adopted) - each.orphaned}


def _report(view: VpcView, connection: str, slots: Set[Slot]) -> Part:
    tables: dict[Cidr, list[str]] = {}
    for id_, cidr in in_order(slots):
        tables.setdefault(cidr, []).append(id_)
    ranges = sorted(tables, key=order)
    places = "; ".join(f"{cidr} in {listed(tables[cidr])}" for cidr in ranges[:_MOST_RANGES])
    if more := len(ranges[_MOST_RANGES:]):
        places += f"; and {more} more"
    warning = (
        f"no peering asks for {places}, but each such route to {connection} stays: no peering has a"
        " record of adding it, so it may be another tool's. To keep it, add it to a peering's spec;"
        " to remove it, see nextSteps"
    )
    why = (
        f"no peering asks for these routes to {connection}. If Terraform or another tool manages"
        " one, remove it there. Otherwise run its command, but only if nothing needs the route:"
        " its traffic will follow the next wider route"
    )
    deletions = tuple(
        commands.delete_routes(view.region, tables[cidr][:_MOST_TABLES], Route.to(cidr, connection))
        for cidr in ranges[:_MOST_RANGES]
    )
    who = steps.owner(view.vpc.id, view.vpc.account)
    return Part(warnings=[warning], steps=[steps.NextStep(who, why, deletions)])
