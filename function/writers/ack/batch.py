"""Which changes go in a table's next window, and which wait because they failed."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from function.api.status import Reason
from function.plan.routes.ownership import Asked, Ownership, RouteIntent
from function.plan.types.call import GRACE, Condition, VpcView
from function.plan.types.records import Entry, Ledger
from function.topology.model import Route, Table
from function.topology.ranges import Cidr, order

FIRST_DELAY = 30
LONGEST_DELAY = 3600
MAX_CHANGES = 15  # In one window, so that it stays short under EC2's five route changes a second.


def room(view: VpcView) -> int:
    """Return how many routes one window may add, and how many it may remove."""
    return MAX_CHANGES if view.call.paced else sys.maxsize


def delay(failures: int) -> int:
    return min(FIRST_DELAY << min(failures - 1, 16), LONGEST_DELAY) if failures > 0 else 0


def in_order(entries: Mapping[Cidr, Entry]) -> tuple[Entry, ...]:
    """Return entries so that a ledger's text is the same whenever they are."""
    return tuple(entries[cidr] for cidr in sorted(entries, key=order))


@dataclass
class Batch:
    entries: dict[Cidr, Entry]
    add: list[Entry] = field(default_factory=list)
    remove: list[Entry] = field(default_factory=list)
    along: list[Entry] = field(default_factory=list)  # Added too, if a window opens anyway.
    troubles: dict[str, Condition] = field(default_factory=dict)  # By holder.
    due: list[int] = field(default_factory=list)  # When waits end.

    @property
    def changes(self) -> bool:
        return bool(self.add or self.remove)

    @classmethod
    def of(cls, ownership: Ownership, table: Table, ledger: Ledger, most: int) -> "Batch":
        """Compare a table with the intents and its ledger, and find at most so many to add."""
        view, asked = ownership.view, ownership.asked(table)
        held, shared, unwanted = ownership.sort(table, ledger.entries, asked)
        batch = cls({c: _checked(view, table, ledger, entry) for c, entry in held.items()} | shared)
        batch._additions(ownership, table, asked, most)
        adding = {entry.destination for entry in batch.add}
        for entry in unwanted:
            if entry.destination not in adding:  # Else it is a blackhole, which is replaced.
                batch._removal(view, table, *ownership.removal(table, entry))
        # A route that was there a moment ago may be missing only from a lagging read, and a window
        # whose spec left it out would delete it.
        for cidr, entry in batch.entries.items():
            lost = not (entry.seen or entry.error) and view.now - entry.failed_at < GRACE
            if lost and cidr not in adding and cidr not in table.by_destination:
                batch.along.append(entry)
        return batch

    def _additions(self, ownership: Ownership, table: Table, asked: Asked, most: int) -> None:
        # A route that another tool deleted keeps its destination against those that were waiting.
        deleted = (
            e for c, e in self.entries.items() if e.failed_at and c not in table.by_destination
        )
        planned = [Route.to(entry.destination, entry.connection) for entry in deleted]
        for cidr, intent in ownership.claims(table, asked):
            known, full = self.entries.get(cidr), len(self.add) >= most
            entry = known if known and known.connection == intent.connection else None
            if entry and entry.seen:
                continue
            if table.has(cidr, intent.connection):
                self.entries[cidr] = entry or _new(cidr, intent, seen=True)
                continue
            if entry and (trouble := _trouble(table, entry)):
                self.troubles |= {i.holder: trouble for i in asked[cidr, intent.connection]}
            if full and not (entry and entry.failures):
                continue
            if ownership.conflicts.obstacle(table, cidr, intent.tenant, planned):
                continue
            planned.append(Route.to(cidr, intent.connection))
            if entry and entry.retry_at > ownership.view.now:
                self.due.append(entry.retry_at)
            else:
                self.add.append((entry or _new(cidr, intent)).but(wrote=True))
        # ACK stops at its first error, so a route that fails must not stand before one that works.
        self.add = sorted(self.add, key=lambda entry: entry.blamed_at)[: room(ownership.view)]

    def _removal(self, view: VpcView, table: Table, entry: Entry, due: int | None) -> None:
        self.entries[entry.destination] = entry
        if due is None:
            return
        if entry.error and view.time.reached(due):
            message = f"cannot remove {entry.destination} from {table.id}: {entry.error}"
            self.troubles.setdefault(entry.holder, Condition(False, Reason.WRITE_FAILED, message))
            due = entry.retry_at
        if not view.time.reached(due):
            self.due.append(due)
        elif len(self.remove) < room(view):
            self.remove.append(entry)


def _new(cidr: Cidr, intent: RouteIntent, *, seen: bool = False) -> Entry:
    entry = Entry(destination=cidr, connection=intent.connection, holder=intent.holder, seen=seen)
    return entry.but(serial=intent.request.serial, keep=intent.keep)


def _checked(view: VpcView, table: Table, ledger: Ledger, entry: Entry) -> Entry:
    """Return an entry, with whether its route is in the table."""
    present = table.has(entry.destination, entry.connection)
    # Just after a window, a read may not show yet what ACK has reported.
    if present or (entry.seen and not view.time.reached(ledger.rest_until)):
        return entry.but(seen=True, error="", failures=0 if entry.error else entry.failures)
    if not entry.seen:
        return entry
    # Another tool deleted it. The first time it comes straight back.
    now = view.now
    failures = entry.failures + 1 if now - entry.retry_at < LONGEST_DELAY else 1
    return entry.but(
        seen=False, failures=failures, failed_at=now, retry_at=now + delay(failures - 1)
    )


def _trouble(table: Table, entry: Entry) -> Condition | None:
    where = f"{entry.destination} in {table.id}"
    if entry.error:
        return Condition(False, Reason.WRITE_FAILED, f"cannot write {where}: {entry.error}")
    message = (
        f"another tool keeps deleting {where}; search CloudTrail for DeleteRoute. The usual causes"
        " are Terraform's inline routes and a cloud controller manager"
    )
    return Condition(False, Reason.ROUTE_CONTESTED, message) if entry.failures > 1 else None
