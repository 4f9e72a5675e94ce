"""Let go of the objects through which ACK wrote borrowed tables, up to version 0.1.

Each has a ledger of the routes that ACK added. Holding such an object makes it read-only. It is
dropped once its ledger has nothing more to tell, which changes nothing in AWS.
"""

from collections.abc import Sequence
from typing import NamedTuple

from function.analysis.words import commands
from function.compose import lifecycle
from function.compose.call import VpcView
from function.compose.result import Changes
from function.state import keys
from function.state.objects import ObservedConnection, ObservedTable
from function.state.records import Entry, Handover
from function.topology.model import Route, State


class Retired(NamedTuple):
    changes: Changes
    warnings: Sequence[str]


def retire(view: VpcView) -> Retired:
    changes, warnings = Changes(), list[str]()
    for id_, obj in view.call.composed.ledgers.items() if view.live else ():
        awaited = any(_is_awaited(view, entry) for entry in obj.entries)
        left = [entry for entry in obj.entries if _is_ownerless(view, id_, entry)]
        warnings += (_warning(view, id_, obj, entry) for entry in left)
        if obj.read_only and not (awaited or left):
            changes.dropped.add(keys.ledger_key(id_))
    return Retired(changes, warnings)


def _peerings(view: VpcView, entry: Entry) -> list[ObservedConnection]:
    """Return the objects of this VPC's peerings that have an entry's connection, if it is live."""
    call = view.call
    others = (obj for obj in call.neighbours.connections if obj.owner != call.owner)
    return [
        obj
        for obj in (*call.composed.connections.values(), *others)
        if obj.known_id == entry.connection and obj.record.source.vpc == view.vpc.id
        if not lifecycle.has_ended(view, obj)
    ]


def _is_awaited(view: VpcView, entry: Entry) -> bool:
    """Tell whether a set may yet adopt the route, or its connection is about to end."""
    return any(
        not obj.retain if obj.deleting else obj.request.handover is not Handover.DONE
        for obj in _peerings(view, entry)
    )


def _is_ownerless(view: VpcView, id_: str, entry: Entry) -> bool:
    table = view.vpc.tables.get(id_)
    if not (table and table.has(entry.destination, entry.connection)) or _is_awaited(view, entry):
        return False
    connection = view.vpc.connections.get(entry.connection)
    if entry.keep and connection and connection.state is State.ACTIVE:
        return False  # It was meant to outlive its peering.
    return not any(
        str(obj.owner) == entry.holder
        or (id_ in obj.request.tables and entry.destination in obj.request.destinations)
        for obj in _peerings(view, entry)
        if not obj.deleting
    )


def _warning(view: VpcView, id_: str, obj: ObservedTable, entry: Entry) -> str:
    route = Route.to(entry.destination, entry.connection)
    return (
        f"{entry.destination} -> {entry.connection} stays in {id_}: its peering or its connection"
        " ended before the route controller took it over. To keep the route and end this warning,"
        f" delete the RouteTable object {obj.namespace}/{obj.name}. To remove the route: "
        + commands.delete_routes(view.region, [id_], route)
    )
