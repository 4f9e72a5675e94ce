"""Up to version 0.1, ACK wrote borrowed tables, and each table's object had a ledger of the routes.

Route sets adopt those routes. A ledger is kept until it has nothing more to tell.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence, Set

from function.api.fields import CidrField, Record
from function.state.objects import ObservedConnection, ObservedTable
from function.state.records import Handover, RouteRequest
from function.state.route_sets import Slot
from function.topology.model import State, Vpc


class Entry(Record):
    """A route in a ledger."""

    destination: CidrField
    connection: str
    holder: str = ""
    keep: bool = False  # It was to stay after its peering, for as long as its connection.


class _Ledger(Record):
    entries: tuple[Entry, ...] = ()


@functools.lru_cache(maxsize=1024)  # Each peering of a VPC reads the ledgers of all its tables.
def entries(ledger: str | None) -> tuple[Entry, ...]:
    return _Ledger.model_validate_json(ledger or "{}").entries


def routes_to(connection: str | None, tables: Iterable[ObservedTable]) -> dict[Slot, Entry]:
    return {
        (obj.known_id, entry.destination): entry
        for obj in tables
        if obj.known_id and not obj.deleting
        for entry in entries(obj.ledger)
        if entry.connection == connection
    }


def claimed(
    request: RouteRequest,
    ledgers: Mapping[Slot, Entry],
    names: Set[str],
    others: Iterable[ObservedConnection],
    *,
    has_set: bool,
) -> set[Slot]:
    """Return the routes that are a peering's own, if they are in their tables.

    Args:
        names: Those by which a ledger may know the peering.
    """
    ours = {slot for slot in request.slots if slot in ledgers or not request.may_predate(*slot)}
    if not has_set:
        # A route that was withdrawn a moment ago is taken along, for the controller to remove.
        ours |= {slot for slot, entry in ledgers.items() if entry.holder in names}
    # What an Orphan left is nobody's to remove.
    living = {*names, *(str(obj.owner) for obj in others if not obj.deleting)}
    return ours - {slot for slot, e in ledgers.items() if e.keep and e.holder not in living}


def is_awaited(users: Sequence[ObservedConnection]) -> bool:
    """Tell whether a set may yet adopt routes to a live connection, or that is about to end."""
    return any(
        not obj.retain if obj.deleting else obj.request.handover is not Handover.DONE
        for obj in users
    )


def is_ownerless(vpc: Vpc, id_: str, entry: Entry, users: Sequence[ObservedConnection]) -> bool:
    """Tell whether a route stays in a table, though none of its connection's users will have it."""
    connection = vpc.connections.get(entry.connection)
    if not vpc.has_route(id_, entry.destination, entry.connection) or is_awaited(users):
        return False
    if entry.keep and connection and connection.state is State.ACTIVE:
        return False  # It was meant to outlive its peering.
    return not any(
        str(obj.owner) == entry.holder
        or (id_ in obj.request.tables and entry.destination in obj.request.destinations)
        for obj in users
        if not obj.deleting
    )
