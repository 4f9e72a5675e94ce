"""Let go of the objects through which ACK wrote borrowed tables, up to version 0.1.

Each has a ledger of the routes that ACK added. Holding such an object makes it read-only. It is
dropped once its ledger has nothing more to tell, which changes nothing in AWS.
"""

from function.analysis.words import commands
from function.compose import lifecycle
from function.compose.call import VpcView
from function.compose.result import Changes, Part
from function.state import keys
from function.state.migrations import ledgers
from function.state.migrations.ledgers import Entry
from function.state.objects import ObservedConnection, ObservedTable
from function.topology.model import Route


def retire(view: VpcView) -> Part:
    changes, warnings = Changes(), list[str]()
    for id_, obj in view.call.composed.ledgers.items() if view.live else ():
        entries = [(entry, _peerings(view, entry)) for entry in ledgers.entries(obj.ledger)]
        awaited = any(ledgers.is_awaited(users) for _, users in entries)
        left = [e for e, users in entries if ledgers.is_ownerless(view.vpc, id_, e, users)]
        warnings += (_warning(view, id_, obj, entry) for entry in left)
        if obj.read_only and not (awaited or left):
            changes.dropped.add(keys.ledger_key(id_))
    return Part(changes, warnings=warnings)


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


def _warning(view: VpcView, id_: str, obj: ObservedTable, entry: Entry) -> str:
    route = Route.to(entry.destination, entry.connection)
    return (
        f"{entry.destination} -> {entry.connection} stays in {id_}: its peering or its connection"
        " ended before the route controller took it over. To keep the route and end this warning,"
        f" delete the RouteTable object {obj.namespace}/{obj.name}. To remove the route: "
        + commands.delete_routes(view.region, [id_], route)
    )
