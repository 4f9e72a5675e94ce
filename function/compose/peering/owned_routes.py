"""The routes of an owned table. ACK deletes before it adds, so no edit is trusted to succeed."""

from collections.abc import Iterator, Mapping, Sequence

from function.compose.peering.locate import OwnConnection
from function.policy.ranges import awaits_successor
from function.state import ack_routes
from function.state.objects import ObservedTable
from function.state.records import Retarget
from function.topology.model import TARGET_KINDS, Route, Table, Vpc
from function.topology.ranges import Cidr, Destination


def to_peer(
    table: Table | None, observed: ObservedTable, conn: OwnConnection, cidrs: Sequence[Cidr]
) -> Iterator[Route]:
    if conn.id is None or conn.ended:
        return
    written = [route for route in observed.routes if route.goes_to(conn.id)]
    wanted = [Route.to(cidr, conn.id) for cidr in cidrs]
    yield from (route for route in wanted if conn.active or route in written)
    for route in (route for route in written if route not in wanted):
        old = route.destination
        if not isinstance(old, str) and awaits_successor(table, old, cidrs, conn.id):
            yield route


def has_lost_any(vpc: Vpc, observed: ObservedTable, table: Table) -> bool:
    # ACK ignores a route to an AWS-owned prefix list, so waking it for one would never end.
    ignored = {id_ for id_, each in vpc.prefix_lists.items() if each.aws_owned}
    lost = set(observed.routes) - set(ack_routes.mirror(table))
    return any(route.destination not in ignored for route in lost)


def own(
    table: Table | None,
    observed: ObservedTable,
    targets: Mapping[Destination, str | None],
    edit: int,
) -> tuple[list[Route], tuple[Retarget, ...]]:
    """Return the routes that the spec lists, and those among them whose target is changing.

    Args:
        targets: None stands for a reference that has no ID.
        edit: A checksum of the routes in the spec.
    """
    before = {route.destination: route for route in observed.routes}
    known = {retarget.destination: retarget for retarget in observed.retargets}
    routes: list[Route] = []
    retargets = {}
    for destination, to in targets.items():
        if to is None:
            # A reference that stopped resolving withdraws nothing.
            routes += filter(None, [before.get(destination)])
            continue
        new = Route.to(destination, to)
        if retarget := _retarget(table, observed, new, known.get(destination), edit):
            retargets[destination] = retarget
            to = retarget.before if retarget.error else to
        # ACK recreates a route at each sync unless it is spelled as it reads back.
        seen = table and table.has(destination, to)
        routes.append(seen.route if seen else Route.to(destination, to))
    # ACK stops at its first error, so routes that carry traffic come before those that are new.
    routes.sort(key=lambda route: route.destination not in retargets)
    return routes, tuple(retargets.values())


def _retarget(
    table: Table | None, observed: ObservedTable, new: Route, known: Retarget | None, edit: int
) -> Retarget | None:
    """Follow a change of target until it is in AWS, so that a failed one can be taken back."""
    if table is None:
        return known
    seen = table.by_destination.get(new.destination)
    if seen and seen.route.goes_to(new.target):
        return None
    if known and (known.to, known.edit) == (new.target, edit):
        stranded = seen is None and observed.error and new in observed.routes
        return known.but(error=observed.error) if stranded and not known.error else known
    old = seen.route.target if seen and seen.active and seen.route.targets else None
    old = old or (known.before if known else None)
    if old is None or old == new.target or old.partition("-")[0] not in TARGET_KINDS:
        return None
    return Retarget(destination=new.destination, before=old, to=new.target, edit=edit)
