"""The few seconds in which a borrowed table's object is writable."""

from collections.abc import Iterable

from function.plan.types.call import VpcView
from function.plan.types.objects import ObservedTable
from function.plan.types.records import Entry, ForeignRoute, Ledger, Window
from function.plan.types.result import Event
from function.topology.model import Route, SeenRoute, Table
from function.topology.ranges import Cidr
from function.writers.ack import lost_routes
from function.writers.ack.batch import FIRST_DELAY, Batch, delay, in_order
from function.writers.ack.routes import as_read_back

DEADLINE = 20
SETTLE = 5  # The rest after a window, in which EC2's reads catch up with it.


def open_(
    view: VpcView, table: Table, observed: ObservedTable, batch: Batch
) -> tuple[tuple[Route, ...], Ledger]:
    """Return the spec's routes with the change in them, and the ledger that records it."""
    added = [*batch.add, *batch.along]
    leaving = {entry.destination for entry in (*batch.remove, *added)}
    staying = [s.route for s in table.routes if s.propagated or s.route.destination not in leaving]
    routes = (
        *map(as_read_back, staying),
        *(Route.to(entry.destination, entry.connection) for entry in added),
    )
    window = Window(
        opened=view.now,
        add=tuple(entry.destination for entry in added),
        remove=tuple(entry.destination for entry in batch.remove),
        unspelled=tuple(ForeignRoute.of(r) for r in staying if r != as_read_back(r)),
    )
    entries = batch.entries | {entry.destination: entry for entry in added}
    stale = not _undone(window, entries, observed.status_routes)
    return routes, Ledger(entries=in_order(entries), window=window.but(stale_status=stale))


def _undone(window: Window, entries: dict[Cidr, Entry], shown: Iterable[SeenRoute]) -> list[Cidr]:
    """Return what ACK would have stopped at, and all of its kind that would have followed."""
    there = {(seen.route.destination, seen.route.target) for seen in shown}

    def present(cidr: Cidr) -> bool:
        return (cidr, entries[cidr].connection) in there

    return list(filter(present, window.remove)) or [c for c in window.add if not present(c)]


def close(
    view: VpcView, table: Table, observed: ObservedTable, ledger: Ledger
) -> tuple[Ledger, list[Event]] | None:
    """Return the ledger after the window, and warnings; or None if it is to stay open."""
    if (window := ledger.window) is None:
        return ledger, []
    now = view.now
    entries = {entry.destination: entry for entry in ledger.entries}
    undone = _undone(window, entries, table.routes)
    # ACK's status tells that its sync is over, even if another tool has undone the change since.
    synced = not window.stale_status and not _undone(window, entries, observed.status_routes)
    if synced:
        undone = []
    late = abs(now - window.opened) >= DEADLINE
    if undone and not (observed.error or late or observed.read_only):
        return None

    error = observed.error or (
        f"ACK did not act within {DEADLINE}s"
        if late
        else "the table's ACK object became read-only before ACK wrote it"
    )
    for cidr in undone:
        failures = entries[cidr].failures + 1
        entries[cidr] = entries[cidr].but(
            failures=failures, retry_at=now + delay(failures), error=error
        )
    if undone:
        entries[undone[0]] = entries[undone[0]].but(blamed_at=now)
    for cidr in window.add:
        if not undone or table.has(cidr, entries[cidr].connection):
            entries[cidr] = entries[cidr].but(seen=True, error="")
    closed = Ledger(
        entries=in_order(entries),
        rest_until=now + (FIRST_DELAY if undone else SETTLE),
        lost=lost_routes.lost(view, table, observed, ledger, synced=synced),
    )
    return closed, lost_routes.events(view, table, observed, window)
