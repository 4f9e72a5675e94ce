"""Write an owned table. ACK deletes before it adds, so no edit is trusted to succeed."""

from function.compose.call import VpcView
from function.compose.intents import TableIntent, TableRoutes, Written
from function.compose.objects import ack_objects
from function.compose.result import Changes
from function.state import ack, ack_routes, keys, records
from function.state.objects import ObservedTable
from function.state.records import Retarget
from function.topology.model import TARGET_KINDS, Route, Table


def write(view: VpcView, intent: TableIntent) -> Written:
    key, observed = keys.table_key(intent.name), view.call.composed.tables.get(intent.name)
    name = view.call.owner.table_name(intent.name)
    obj = ack_objects.owned(view, ack.TABLE, key, name, observed, intent.tagged)
    if isinstance(obj, Changes):
        return Written(obj)
    table, written = view.vpc.tables.get(intent.id or ""), Written(Changes({key: obj}))
    # ACK leaks a table when a route fails at creation, so tables start empty.
    given, drifted = TableRoutes(), False
    if ack_objects.is_adopting(obj):
        given = TableRoutes(
            ack_routes.mirror(table) if table else observed.routes if observed else ()
        )
    elif observed and observed.id:
        given = written.tables[intent.name] = _routes(intent, table, observed)
        drifted = table is not None and _has_drifted(view, observed, table)
    tags = ack_objects.waking_tags(view, intent.tags, observed, drifted=drifted)
    obj["spec"] = ack_routes.table_spec(
        view.vpc.id, given.routes, tags, ack_objects.is_adopting(obj)
    )
    if given.retargets:
        ack_objects.store(obj, keys.RETARGETS, records.Retargets(routes=given.retargets))
    return written


def _has_drifted(view: VpcView, observed: ObservedTable, table: Table) -> bool:
    # ACK ignores a route to an AWS-owned prefix list, so waking it for one would never end.
    ignored = {id_ for id_, each in view.vpc.prefix_lists.items() if each.aws_owned}
    lost = set(observed.routes) - set(ack_routes.mirror(table))
    wakes = any(route.destination not in ignored for route in lost)
    return wakes or ack_objects.lacks(table.tags, observed.tags)


def _routes(intent: TableIntent, table: Table | None, observed: ObservedTable) -> TableRoutes:
    before = {route.destination: route for route in observed.routes}
    known = {retarget.destination: retarget for retarget in observed.retargets}
    own: list[Route] = []
    retargets = {}
    for destination, to in intent.routes.items():
        if to is None:
            # A reference that stopped resolving withdraws nothing.
            own += filter(None, [before.get(destination)])
            continue
        new = Route.to(destination, to)
        if retarget := _retarget(table, observed, new, known.get(destination), intent.edit):
            retargets[destination] = retarget
            to = retarget.before if retarget.error else to
        # ACK recreates a route at each sync unless it is spelled as it reads back.
        seen = table and table.has(destination, to)
        own.append(seen.route if seen else Route.to(destination, to))
    # ACK stops at its first error, so routes that carry traffic come before those that are new.
    own.sort(key=lambda route: route.destination not in retargets)
    return TableRoutes((*intent.to_peer, *own), tuple(retargets.values()))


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
