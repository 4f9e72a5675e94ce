"""Which routes of a borrowed table are wanted, which are the writer's own, and when one may go."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from function.api.settings import RouteWriter
from function.api.status import Writing
from function.plan.routes import selection
from function.plan.routes.conflicts import Conflicts, Tenant
from function.plan.types.call import GRACE, VpcView
from function.plan.types.records import Entry, RouteRequest
from function.topology.model import Table
from function.topology.ranges import Cidr, overlap
from function.topology.routing import is_dead

LINGER = 300  # How long a route outlives a request that vanished.


@dataclass(frozen=True, kw_only=True)
class RouteIntent:
    """A route request, as the XR that writes the tables has judged it."""

    holder: str
    tenant: Tenant
    connection: str
    request: RouteRequest
    selected: frozenset[str]
    allowed: frozenset[Cidr]  # What policy allows and AWS confirms. Of the rest, nothing is added.
    keep: bool
    takes_over: bool = False
    former: str | None = None  # The holder that it is taking over from.

    def found(self, table: str, cidr: Cidr) -> bool:
        """Tell whether the route may have been there before the request."""
        return not self.takes_over and self.request.may_predate(table, cidr)


Asked = Mapping[tuple[Cidr, str], Sequence[RouteIntent]]  # By destination and connection.


class Sorted(NamedTuple):
    """A table's ledger entries. Those that are not here are no longer the writer's."""

    held: dict[Cidr, Entry]  # Their holder wants them.
    shared: dict[Cidr, Entry]  # Only another user of the connection does.
    unwanted: list[Entry]


@dataclass(frozen=True)
class Ownership:
    view: VpcView
    intents: Sequence[RouteIntent]  # Oldest first.

    @functools.cached_property
    def offered(self) -> frozenset[str]:
        return selection.offered(self.view)

    @functools.cached_property
    def conflicts(self) -> Conflicts:
        return Conflicts(self.view)

    @functools.cached_property
    def _by_holder(self) -> Mapping[tuple[str, str], RouteIntent]:
        return {(intent.holder, intent.connection): intent for intent in self.intents}

    @functools.cached_property
    def _with_sets(self) -> Mapping[str, list[RouteIntent]]:
        """The intents that have passed to the route controller, by connection."""
        passed: dict[str, list[RouteIntent]] = {}
        for intent in self.intents:
            if intent.request.writer is Writing.CONTROLLER:
                passed.setdefault(intent.connection, []).append(intent)
        return passed

    def _has_passed(self, table: Table, entry: Entry) -> bool:
        return any(
            intent.holder == entry.holder
            or (table.id in intent.selected and entry.destination in intent.request.destinations)
            for intent in self._with_sets.get(entry.connection, ())
        )

    def is_controllers(self, table: Table) -> bool:
        """Tell whether the route controller may write a table. ACK could undo that."""
        view = self.view
        me = (view.call.owner, view.call.namespace)
        requests = [
            (obj.known_id, obj.request)
            for obj in view.call.neighbours.connections
            if obj.record.source.vpc == view.vpc.id and (obj.owner, obj.namespace) != me
        ]
        requests += ((intent.connection, intent.request) for intent in self.intents)
        targets = table.by_target
        ended = {id_ for id_, each in view.vpc.connections.items() if each.state.ended}
        return any(
            id_ in targets or (table.id in request.tables and request.selector and id_ not in ended)
            for id_, request in requests
            if request.writer is not Writing.ACK
        )

    @functools.cached_property
    def selected(self) -> frozenset[str]:
        """The tables in which ACK is asked for a route."""
        by_ack = (i for i in self.intents if i.request.writer is not Writing.CONTROLLER)
        return frozenset().union(*(intent.selected for intent in by_ack))

    def asked(self, table: Table) -> Asked:
        asked: dict[tuple[Cidr, str], list[RouteIntent]] = {}
        for intent in (i for i in self.intents if i.request.writer is not Writing.CONTROLLER):
            for cidr in intent.request.destinations if table.id in intent.selected else ():
                asked.setdefault((cidr, intent.connection), []).append(intent)
        return asked

    def sort(self, table: Table, entries: Sequence[Entry], asked: Asked) -> Sorted:
        result = Sorted({}, {}, [])
        for entry in (*entries, *self._leftovers(table, entries)):
            cidr = entry.destination
            intents, seen = (
                asked.get((cidr, entry.connection), ()),
                table.has(cidr, entry.connection),
            )
            heirs = (i for i in intents if entry.holder in (i.holder, i.former) or i.takes_over)
            holder = next(heirs, None)
            keep = any(intent.keep for intent in intents)
            if not intents and self._has_passed(table, entry):
                continue
            if seen and (not intents or is_dead(self.view.vpc, seen)):
                result.unwanted.append(entry)
            elif not seen and self._is_over(entry):
                continue
            elif holder and (entry.wrote or not holder.found(table.id, cidr)):
                serial = holder.request.serial
                result.held[cidr] = entry.but(
                    holder=holder.holder, serial=serial, keep=keep, unwanted_since=0
                )
            elif seen and not holder:
                # The other user keeps the route there, but never gets to withdraw it.
                result.shared[cidr] = entry.but(keep=entry.keep or keep, unwanted_since=0)
        return result

    def _is_over(self, entry: Entry) -> bool:
        """Tell whether the connection of a route that is not in its table has ended."""
        if connection := self.view.vpc.connections.get(entry.connection):
            return connection.state.ended
        return not entry.seen and self.view.now - entry.failed_at > GRACE

    def _leftovers(self, table: Table, entries: Sequence[Entry]) -> Iterator[Entry]:
        """Yield the blackholes to connections that this XR's peerings made."""
        view = self.view
        by_ack = (
            view.call.settings.route_writer is not RouteWriter.CONTROLLER and not self._with_sets
        )
        for seen in table.blackholes if by_ack and table.id in self.offered else ():
            connection = view.vpc.connections.get(seen.route.target)
            cidr = seen.route.destination
            if connection and connection.state.ended and not isinstance(cidr, str):
                owner = view.owner_of(connection.tags)
                ours = owner and (view.call.traits.governs or owner == view.call.owner)
                if ours and all(entry.destination != cidr for entry in entries):
                    yield Entry(destination=cidr, connection=connection.id, seen=True)

    def claims(self, table: Table, asked: Asked) -> Iterator[tuple[Cidr, RouteIntent]]:
        """Yield the routes that the writer may own: all that are allowed, unless it found them."""
        for (cidr, connection), intents in asked.items() if table.id in self.offered else ():
            there, allowed = table.has(cidr, connection), [i for i in intents if cidr in i.allowed]
            if not there:
                allowed = [intent for intent in allowed if intent.request.writer is Writing.ACK]
            elif any(intent.found(table.id, cidr) for intent in intents):
                # A set's record outweighs what another user of the connection has found.
                leaving = (i for i in allowed if i.request.writer is Writing.TO_ACK)
                allowed = [intent for intent in leaving if not intent.found(table.id, cidr)]
            if allowed:
                yield cidr, allowed[0]

    def removal(self, table: Table, entry: Entry) -> tuple[Entry, int | None]:
        """Return an unwanted entry as it is to be recorded, and when its route may go, if ever."""
        if is_dead(self.view.vpc, table.by_destination[entry.destination]):
            return entry, 0
        intent = self._by_holder.get((entry.holder, entry.connection))
        if _awaits_successor(table, intent, entry.destination) if intent else entry.keep:
            return entry, None
        if intent and intent.request.serial > entry.serial:
            return entry, 0
        # Nobody withdrew it: the request is gone, or the table no longer matches.
        since = entry.unwanted_since or self.view.now
        return entry.but(unwanted_since=since), since + LINGER


def _awaits_successor(table: Table, intent: RouteIntent, old: Cidr) -> bool:
    """Tell whether a range was edited into one that is not in the table yet."""
    return table.id in intent.selected and any(
        overlap(old, new) and not table.has(new, intent.connection)
        for new in intent.request.destinations
    )
