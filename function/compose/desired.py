"""What a decision wants each object to say. `objects.py` makes the objects from these."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from function.api.grant import GrantSpec
from function.api.route_set import RouteSetSpec
from function.state.grants import Lingering
from function.state.objects import Tags
from function.state.owner import Owner
from function.state.records import ConnectionRecord, Retarget, RouteRequest
from function.state.route_sets import Selection
from function.topology.model import Route


class AckObject(NamedTuple):
    """What ACK is told of a resource of any kind."""

    name: str
    vpc: str
    region: str
    tags: Tags
    cluster: str | None
    retain: bool  # Deleting the object must leave the resource.
    read_only: bool
    id: str | None = None  # The one that ACK has shown.
    id_since: int | None = None
    adopt: str | None = None  # The resource to take up, in place of making one.


class DesiredConnection(NamedTuple):
    ack: AckObject
    record: ConnectionRecord
    request: RouteRequest
    outgoing: bool  # The source is the requester.
    accept: bool  # It is to be accepted now, or has been.
    dns: tuple[bool | None, bool | None]  # The requester's and the accepter's option, to change.


class DesiredTable(NamedTuple):
    ack: AckObject
    routes: tuple[Route, ...] = ()
    retargets: tuple[Retarget, ...] = ()


class DesiredEndpoint(NamedTuple):
    ack: AckObject
    service: str
    tables: frozenset[str]
    policy: str | None


class DesiredSet(NamedTuple):
    name: str
    spec: RouteSetSpec
    selection: Selection
    cluster: str | None


class DesiredGrant(NamedTuple):
    name: str
    spec: GrantSpec
    lingering: Lingering


class DesiredPeering(NamedTuple):
    """The far side of a peering, or a side of a mesh's pair."""

    address: Owner
    spec: Mapping[str, Any]
    memberships: tuple[str, str] | None = None  # Its VPC's in a mesh and its peer's, as stored.


Desired = (
    DesiredConnection | DesiredTable | DesiredEndpoint | DesiredSet | DesiredGrant | DesiredPeering
)
