"""The seam to a writer: the planner says what is wanted, and a writer how far that has come."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from function.api.status import Condition
from function.compose.call import VpcView
from function.compose.result import Changes
from function.state.objects import ObservedConnection
from function.state.records import ConnectionRecord, Retarget, RouteRequest
from function.state.route_sets import Slot
from function.topology.model import Route
from function.topology.ranges import Cidr, Destination


class ConnectionIntent(NamedTuple):
    id: str | None
    observed: ObservedConnection | None
    record: ConnectionRecord
    request: RouteRequest
    tags: Mapping[str, str]
    cluster: str | None
    outgoing: bool  # The source is the requester.
    retain: bool  # Deleting the object must leave the connection.
    writable: bool
    accept: bool  # It is to be accepted now, or has been.
    dns: tuple[bool | None, bool | None]  # The requester's and the accepter's option, to change.


class TableIntent(NamedTuple):
    """A table that a peering owns."""

    name: str
    id: str | None
    tagged: str | None  # The table in AWS that has its ownership tag.
    tags: Mapping[str, str]
    routes: Mapping[Destination, str | None]  # None: the target's reference has no ID.
    to_peer: Sequence[Route]
    edit: int  # A checksum of the routes in the spec.


class EndpointIntent(NamedTuple):
    name: str
    service: str
    tagged: str | None
    tags: Mapping[str, str]
    tables: frozenset[str]
    policy: str | None


class SetIntent(NamedTuple):
    """A peering's routes in borrowed tables, for the route controller."""

    connection: str
    request: RouteRequest
    selected: frozenset[str]
    allowed: frozenset[Cidr]  # What policy allows and AWS confirms. Of the rest, nothing is added.
    takes_over: bool  # It owns all that it wants, whoever added that.
    cluster: str | None  # Its connection's.
    account: str | None  # The one in which ACK has shown that the namespace may act.
    ended: bool
    inherited: frozenset[Slot]  # Routes from before the set, to be adopted.


class Intents(NamedTuple):
    connection: ConnectionIntent | None = None
    tables: Sequence[TableIntent] = ()
    endpoints: Sequence[EndpointIntent] = ()
    route_set: SetIntent | None = None


class TableRoutes(NamedTuple):
    """What an owned table is being given."""

    routes: tuple[Route, ...] = ()
    retargets: tuple[Retarget, ...] = ()


@dataclass
class Written:
    changes: Changes = field(default_factory=Changes)
    tables: dict[str, TableRoutes] = field(default_factory=dict)  # Owned ones that have an ID.
    skipped: dict[str, str] = field(default_factory=dict)  # Borrowed tables left alone, and why.
    busy: set[str] = field(default_factory=set)  # Those with a change due or under way.
    trouble: Condition | None = None  # What holds the route controller up.


Writer = Callable[[VpcView, Intents], Written]
