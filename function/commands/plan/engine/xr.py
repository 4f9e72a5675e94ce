"""What has become of one peering, network or mesh in a preview."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.mesh import MeshSpec, MeshStatus
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.api.status import Condition, ConditionType, NetworkStatus, PeeringStatus
from function.commands.manifests.objects import Spec
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.aws import Write
from function.commands.plan.engine.cluster import Ref
from function.compose.result import Plan
from function.state.owner import Owner
from function.state.records import ConnectionRecord, RouteRequest
from function.topology.model import Connection, End, Listing, Query, Search, Snapshot

_MAX_CALLS = 2000  # For one subject. A network of 200 tables takes a few hundred.


class Stage(NamedTuple):
    """A subject at one point of its course."""

    spec: Spec | None
    query: Query | None
    connection: str | None
    tables: tuple[str, ...]
    request: RouteRequest | None
    record: ConnectionRecord | None
    admitted: Condition
    warnings: tuple[str, ...]
    next_steps: tuple[str, ...]
    paused: bool


class Place(NamedTuple):
    """A VPC in a mesh."""

    end: End
    member: str


@dataclass
class PlannedXr:
    """What has become of one subject so far.

    Attributes:
        applied: Each object's digest, by key.
        created: Each new object's kind, name and ID, by key.
        held: The IDs of the connections, owned tables and endpoints that it has had objects for.
        steps: What would make the assumptions true.
        informed: Whether its objects were given, so that nothing about its past is guessed.
        composed: Whether another subject has composed it, as its far side or its mesh.
        mesh: The mesh that has composed it.
        stale: Whether its mesh has applied it since its last call.
        acted: Whether its last call changed an object.
        timed: Whether that call, made later, might be answered otherwise.
        found: The listings of its last call.
        failure: One of any call's that could not be read.
        pin: The connection that tells which VPCs its selectors once matched.
        places: Of a mesh, each VPC that it has had, by its ID.
        base: What it came to under the base manifests, if it is among them.
        refusal: Why the API server would not take its edit or its deletion.
    """

    subject: DeclaredXr
    plan: Plan | None = None
    query: Query | None = None
    snapshot: Snapshot = field(default_factory=Snapshot)
    required: dict[str, fnv1.ResourceSelector] = field(default_factory=dict)
    applied: dict[str, bytes] = field(default_factory=dict)
    created: dict[str, tuple[str, str, str]] = field(default_factory=dict)
    writes: list[Write] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    calls: int = 0
    settings: Settings = field(default_factory=Settings)
    held: set[str] = field(default_factory=set)
    request: RouteRequest | None = None
    record: ConnectionRecord | None = None
    has_read_peer: bool = False
    warnings: list[str] = field(default_factory=list)
    informed: bool = False
    base: Stage | None = None
    composed: bool = False
    mesh: Owner | None = None
    stale: bool = False
    acted: bool = False
    timed: bool = True
    found: dict[Search, Listing] = field(default_factory=dict)
    failure: Listing = field(default_factory=Listing)
    pin: Connection | None = None
    places: dict[str, Place] = field(default_factory=dict)
    deleted: bool = False
    refusal: Condition | None = None

    @property
    def ref(self) -> Ref:
        return self.subject.owner.kind, self.subject.owner.namespace, self.subject.owner.name

    @property
    def tag(self) -> str:
        return self.subject.owner.tag(self.settings.operator_name)

    @property
    def connection(self) -> str | None:
        status = self.plan and self.plan.status
        return status.peering_id if isinstance(status, PeeringStatus) else None

    @property
    def is_mesh(self) -> bool:
        return isinstance(self.subject.spec, MeshSpec)

    @property
    def has_selector(self) -> bool:
        spec = self.subject.spec
        return bool(
            isinstance(spec, PeeringSpec) and (spec.source_vpc_selector or spec.peer_vpc_selector)
        )

    @property
    def error(self) -> str | None:
        return self.snapshot.error or self.failure.error

    @property
    def offline(self) -> bool:
        return self.snapshot.offline or self.failure.offline

    @property
    def restless(self) -> bool:
        return self.calls >= _MAX_CALLS

    @property
    def stage(self) -> Stage:
        assert self.plan is not None
        status = self.plan.status
        tables = () if isinstance(status, MeshStatus) else status.route_tables
        return Stage(
            spec=self.subject.spec,
            query=self.query,
            connection=self.connection,
            tables=tuple(table.id for table in tables if table.id),
            request=self.request,
            record=self.record,
            admitted=self.plan.conditions[ConditionType.ADMITTED],
            warnings=status.warnings,
            next_steps=() if isinstance(status, NetworkStatus) else status.next_steps,
            paused=self.subject.paused,
        )

    @property
    def recalled(self) -> bool:
        """Whether the base's manifest has told what it holds in AWS."""
        return self.base is not None and self.base.admitted.status is True
