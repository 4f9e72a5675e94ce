"""Write borrowed tables: each has one object, which mirrors it and is read-only at rest."""

from collections.abc import Sequence

from function.api.status import Reason, Writing
from function.plan import lifecycle
from function.plan.intents import Written
from function.plan.routes import selection
from function.plan.routes.ownership import Ownership, RouteIntent
from function.plan.types import records
from function.plan.types.call import Condition, VpcView
from function.plan.types.objects import ObservedTable, Tags
from function.plan.types.records import Ledger
from function.plan.types.result import Changes
from function.topology.model import Route, Table
from function.writers import ack
from function.writers.ack import lost_routes, objects, routes, standing, window
from function.writers.ack.batch import Batch, in_order, room
from function.writers.ack.standing import Standing

MAX_OPEN = 4  # ACK syncs one table at a time, so more windows would only wait, open.
_WINDOW_POLL = 1


def write(view: VpcView, intents: Sequence[RouteIntent]) -> Written:
    written, ownership, existing = Written(), Ownership(view, intents), view.call.composed.borrowed
    open_ = {id_ for id_, obj in existing.items() if obj.ledger and obj.ledger.window}
    for id_, obj in existing.items():
        if id_ not in view.vpc.tables and lifecycle.has_vanished(view, obj):
            written.changes.dropped.add(records.borrowed_key(id_))
    for table in view.vpc.tables.values() if view.live else ():
        if table.id in existing or table.id in ownership.selected or table.blackholes:
            may_open = len(open_) < MAX_OPEN or not view.call.paced
            one = _write_one(ownership, table, existing.get(table.id), may_open=may_open)
            open_.update(one.changes.windows)
            written.add(one)
        elif unsafe := not selection.why_skipped(table) and selection.why_unsafe(view, table):
            written.skipped[table.id] = unsafe
    return written


def _write_one(
    ownership: Ownership, table: Table, observed: ObservedTable | None, *, may_open: bool
) -> Written:
    view, ledger = ownership.view, (observed and observed.ledger) or Ledger()
    if observed and observed.deleting:
        return Written()
    if selection.why_skipped(table) or (observed and lifecycle.is_stuck(view, observed)):
        return Written(Changes(dropped={records.borrowed_key(table.id)}))
    closed = window.close(view, table, observed, ledger) if observed else (ledger, [])
    ledger, events = closed or (ledger, [])
    lost = lost_routes.still_lost(view, table, ledger)
    if observed and closed is None:
        written = Written(
            _object(view, table, ledger, observed.routes, observed.tags), busy={table.id}
        )
    else:
        written = _at_rest(ownership, table, observed, ledger.but(lost=lost), may_open=may_open)
    written.changes.events += events
    losses = lost_routes.warnings(view, table, lost)
    written.warnings += losses
    written.changes.lost = {table.id: len(losses)} if losses else {}
    return written


def _at_rest(
    ownership: Ownership,
    table: Table,
    observed: ObservedTable | None,
    ledger: Ledger,
    *,
    may_open: bool,
) -> Written:
    """Mirror a table whose window is closed, and open one if that is due and safe."""
    view, key = ownership.view, records.borrowed_key(table.id)
    resting = not view.time.reached(ledger.rest_until)
    may_open = may_open and not resting and observed is not None
    # If no window can open, it is enough to know that one is needed.
    batch, written = Batch.of(ownership, table, ledger, room(view) if may_open else 1), Written()
    if unsafe := selection.why_unsafe(view, table):
        batch, written.skipped = Batch(batch.entries), {table.id: unsafe}
    written.troubles = batch.troubles
    if batch.changes and ownership.is_controllers(table):
        written.add(_blocked_by_sets(ownership, table, batch))
        batch = Batch(batch.entries)
    for due in (*batch.due, *([ledger.rest_until] if resting else [])):
        written.changes.wake_in(due - view.now)
    if not (batch.entries or batch.changes or resting or ledger.lost):
        written.changes.dropped.add(key)
        return written

    stands = Standing.WAITING
    if batch.changes or observed is None:
        written.changes.wants_tables = True
        stands = standing.of(view, table.id, view.call.owner.object_name(key), observed)
    written.skipped |= {table.id: selection.MANAGED} if stands is Standing.MANAGED else {}
    written.taken = {table.id} if stands is Standing.OUTRANKED else set()
    unlisted = observed is None and view.call.neighbours.tables is None
    if unlisted or stands in (Standing.MANAGED, Standing.OUTRANKED):
        written.changes.dropped.add(key)
        return written

    mirror, tags = routes.mirror(table), tuple(sorted(lifecycle.settable(table.tags).items()))
    ledger = ledger.but(entries=in_order(batch.entries))
    if observed and stands is Standing.ALONE and may_open and _mirrors(observed, mirror, tags):
        mirror, opened = window.open_(view, table, observed, batch)
        ledger = opened.but(lost=ledger.lost)
    elif batch.changes:
        written.changes.wake_in(window.SETTLE)
    changes = _object(view, table, ledger, mirror, tags)
    troubles = _troubles(view, table, observed, batch, stands)
    written.add(Written(changes, busy={table.id} if batch.changes else set(), troubles=troubles))
    return written


def _blocked_by_sets(ownership: Ownership, table: Table, batch: Batch) -> Written:
    cause = (
        f"ACK cannot write {table.id}: the route controller writes it for another peering. To"
        " finish switching writers, set ROUTE_WRITER, give the VPC a PeeringNetwork if it has"
        " none, and resume any peering that is paused"
    )
    blocked = Condition(False, Reason.TABLE_HAS_WRITER, cause)
    switching = {i.holder for i in ownership.intents if i.request.writer is not Writing.ACK}
    stuck = (entry for entry in batch.remove if entry.holder not in switching)
    return Written(
        troubles={entry.holder: blocked for entry in batch.add},
        warnings=[
            f"{entry.destination} -> {entry.connection} stays in {table.id}, since ACK added it and"
            " the route controller now writes that table; delete it by hand"
            for entry in stuck
        ],
    )


def _mirrors(observed: ObservedTable, mirror: Sequence[Route], tags: Tags) -> bool:
    """Tell whether an object is adopted, at rest and equal to AWS."""
    at_rest = observed.id is not None and observed.read_only and not observed.error
    return at_rest and set(observed.routes) == set(mirror) and set(observed.tags) == set(tags)


def _troubles(
    view: VpcView, table: Table, observed: ObservedTable | None, batch: Batch, stands: Standing
) -> dict[str, Condition]:
    failure = lifecycle.failure(view, observed, f"write {table.id}", Reason.WRITE_FAILED)
    troubles = {entry.holder: failure for entry in (*batch.add, *batch.remove) if failure}
    message = (
        f"cannot write {table.id}: a paused or stuck peering has left its object writable;"
        " resume that peering"
    )
    blocked = Condition(False, Reason.TABLE_HAS_WRITER, message)
    return troubles | {entry.holder: blocked for entry in batch.add if stands is Standing.BLOCKED}


def _object(
    view: VpcView, table: Table, ledger: Ledger, spec: Sequence[Route], tags: Tags
) -> Changes:
    key, observed = records.borrowed_key(table.id), view.call.composed.borrowed.get(table.id)
    name, closed = view.call.owner.object_name(key), ledger.window is None
    obj = objects.manifest(
        view, ack.TABLE, name, observed, retain=True, read_only=closed, adopt=table.id
    )
    obj["spec"] = routes.table_spec(
        view.vpc.id, spec, objects.tag_list(tags), objects.is_adopting(obj)
    )
    obj["metadata"]["labels"][records.BORROWED_LABEL] = "true"
    objects.store(obj, records.LEDGER, ledger)
    if ledger.window is None:
        return Changes({key: obj})
    return Changes({key: obj}, windows={table.id: ledger.window.opened}, wake=_WINDOW_POLL)
