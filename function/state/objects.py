"""The objects that the function composes, as values."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

from function.api.common import DeletionPolicy
from function.api.objects import Object
from function.clock import GRACE, Moment
from function.state import keys
from function.state.grants import Grant
from function.state.owner import Owner
from function.state.records import ConnectionRecord, Findings, Reliance, Retarget, RouteRequest
from function.state.route_sets import RouteSet
from function.state.sides import Side
from function.topology.model import Connection, Route, SeenRoute, Vpc

Tags = tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class Observed:
    """What every ACK object has."""

    name: str
    namespace: str
    owner: Owner | None = None
    created: float = 0
    deleting: bool = False
    region: str | None = None
    vpc: str | None = None
    id: str | None = None  # From ACK's status.
    recorded_id: str | None = None  # From the function's annotation, which a backup keeps.
    id_since: float | None = None
    adopting: str | None = None
    adopted: bool = False
    retain: bool = False
    read_only: bool = False
    account: str | None = None
    cluster: str | None = None  # The one that its resource belongs to.
    error: str | None = None
    tags: Tags = ()
    reliance: Reliance = field(default_factory=Reliance)

    @property
    def known_id(self) -> str | None:
        return self.id or self.recorded_id or self.adopting

    def is_old(self, time: Moment) -> bool:
        return time.reached(self.created + GRACE)

    def has_vanished(self, vpc: Vpc, time: Moment) -> bool:
        """Tell whether its resource is gone, or has been missing for the whole grace."""
        id_, reliance = self.known_id, self.reliance
        if id_ is None:
            return False
        if vpc.shows(id_):
            # An endpoint that fails at once is not made again at once.
            return id_ in vpc.endpoints.keys() - vpc.live_endpoints.keys() and self.is_old(time)
        if self.deleting:
            # No call records anything on it now, so ACK is the second witness.
            return "NotFound" in (self.error or "")
        if id_ not in reliance.missing:
            return False
        end = reliance.missing[id_] + GRACE
        return reliance.unread_since >= end if reliance.unread_since else time.reached(end)


@dataclass(frozen=True, kw_only=True)
class ObservedConnection(Observed):
    """One of this function's connection objects: the caller's, or a neighbour's."""

    record: ConnectionRecord
    request: RouteRequest
    orphan: bool = False
    moved_to: Owner | None = None  # Who may take the connection over.
    accept: bool = False
    overtaken: bool = False  # ACK has seen an acceptance that the spec does not show yet.
    status: Connection | None = None  # ACK's last read, which may be ten hours old.
    findings: Findings = field(default_factory=Findings)

    @property
    def age(self) -> tuple[float, str, str]:
        """What sorts the oldest first."""
        return self.created, self.namespace, self.name

    @property
    def set_key(self) -> tuple[str, str]:
        """The namespace and name of its peering's route set."""
        name = self.owner.object_name(self.request.route_set) if self.owner else self.name
        return self.namespace, name

    def has_ended(self, vpc: Vpc, time: Moment, *, live: bool = True) -> bool:
        seen = vpc.connections.get(self.known_id or "")
        gone = seen.state.ended if seen else live and self.has_vanished(vpc, time)
        return self.record.ended or gone


@dataclass(frozen=True, kw_only=True)
class ObservedTable(Observed):
    routes: tuple[Route, ...] = ()
    ledger: str | None = None  # Only the old object of a borrowed table has one.
    retargets: tuple[Retarget, ...] = ()
    status_routes: tuple[SeenRoute, ...] = ()
    status_subnets: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ObservedEndpoint(Observed):
    service: str
    tables: tuple[str, ...] = ()
    state: str | None = None


@dataclass(frozen=True)
class ObservedPeerSide:
    ready: bool
    message: str
    policy: DeletionPolicy | None = DeletionPolicy.DELETE  # In force. None: it is changing.
    deleting: bool = False
    moved: bool = False
    was_ready: bool = False  # Its status says so, though perhaps of an earlier generation.
    spec: Object = field(default_factory=dict)


@dataclass(frozen=True)
class Composed:
    """The objects that the function composed for one XR."""

    connections: Mapping[str, ObservedConnection] = field(default_factory=dict)  # By key.
    tables: Mapping[str, ObservedTable] = field(default_factory=dict)  # Owned, by name.
    ledgers: Mapping[str, ObservedTable] = field(default_factory=dict)  # By the table's ID.
    endpoints: Mapping[str, ObservedEndpoint] = field(default_factory=dict)  # By service.
    peer_side: ObservedPeerSide | None = None
    route_sets: Mapping[str, RouteSet] = field(default_factory=dict)  # By key.
    grants: Mapping[str, Grant] = field(default_factory=dict)  # Likewise.
    sides: Mapping[str, Side] = field(default_factory=dict)  # Likewise.

    @functools.cached_property
    def connection(self) -> ObservedConnection | None:
        return max(self.connections.values(), key=lambda c: c.record.epoch, default=None)

    @property
    def peerings(self) -> Mapping[str, Side | ObservedPeerSide]:
        """The VpcPeerings, by key."""
        return {keys.PEER_SIDE_KEY: self.peer_side} if self.peer_side else self.sides

    @functools.cached_property
    def by_key(self) -> Mapping[str, Observed]:
        """ACK's objects."""
        return {
            **self.connections,
            **{keys.table_key(name): obj for name, obj in self.tables.items()},
            **{keys.ledger_key(id_): obj for id_, obj in self.ledgers.items()},
            **{keys.endpoint_key(service): obj for service, obj in self.endpoints.items()},
        }
