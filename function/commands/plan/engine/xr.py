"""What has become of one peering, network or mesh in a preview."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.mesh import MeshSpec, MeshStatus
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.api.status import Condition, ConditionType, NetworkStatus, PeeringStatus, Reason
from function.commands.manifests.objects import Spec
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.aws import Write
from function.commands.plan.engine.cluster import Ref
from function.compose.result import Plan
from function.state.keys import ROUTE_SET_KEY
from function.state.owner import Owner
from function.state.records import ConnectionRecord, RouteRequest
from function.topology.model import Connection, End
from function.topology.questions import Listing, Query, Search, Snapshot
from function.topology.ranges import Cidr, parse_range

_MAX_CALLS = 2000  # For one XR. A network of 200 tables takes a few hundred.
_ROUTING = (Reason.WAITING_FOR_ROUTES, Reason.ROUTED)


class Stage(NamedTuple):
    """An XR at one point of a preview."""

    spec: Spec | None
    query: Query | None
    connection: str | None
    tables: tuple[str, ...]
    ranges: tuple[Cidr, ...]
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
    """What has become of one XR so far."""

    declared: DeclaredXr
    settings: Settings = field(default_factory=Settings)
    informed: bool = False  # Its objects were given, so nothing about its past is guessed.
    composed: bool = False  # Another XR has composed it, as its far side or its mesh.
    mesh: Owner | None = None  # The one that has composed it.
    places: dict[str, Place] = field(default_factory=dict)  # Each VPC that a mesh has had, by ID.
    pin: Connection | None = None  # It tells which VPCs the selectors once matched.
    base: Stage | None = None  # What it came to under the base manifests, if it is among them.
    refusal: Condition | None = None  # Why the API server would not take its edit or its deletion.
    deleted: bool = False
    sought_grants: bool = False  # AWS has been searched for the rules that it has opened.
    had_rules: bool = False  # It has some.

    # Of its last call.
    plan: Plan | None = None
    query: Query | None = None
    snapshot: Snapshot = field(default_factory=Snapshot)
    found: dict[Search, Listing] = field(default_factory=dict)
    acted: bool = False  # The call changed an object.
    timed: bool = True  # Made later, it might be answered otherwise.
    stale: bool = False  # Its mesh has applied it since.

    # Of its connection's object.
    request: RouteRequest | None = None
    record: ConnectionRecord | None = None
    has_read_peer: bool = False

    # Of all its calls.
    calls: int = 0
    required: dict[str, fnv1.ResourceSelector] = field(default_factory=dict)
    failure: Listing = field(default_factory=Listing)  # One that could not be read.
    applied: dict[str, bytes] = field(default_factory=dict)  # Each object's digest, by key.
    created: dict[str, tuple[str, str, str]] = field(default_factory=dict)  # Kind, name and ID.
    held: set[str] = field(default_factory=set)  # The resources that it has had objects for, by ID.
    writes: list[Write] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    leftover_notes: set[str] = field(default_factory=set)  # A held status repeats earlier ones.
    assumptions: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # What would make the assumptions true.

    @property
    def owner(self) -> Owner:
        return self.declared.owner

    @property
    def peering(self) -> PeeringSpec | None:
        return self.declared.spec if isinstance(self.declared.spec, PeeringSpec) else None

    @property
    def vpc_id(self) -> str:
        """Its own VPC. Empty until a call has asked AWS for that."""
        return self.query.source.vpc if self.query else ""

    @property
    def destroyed(self) -> set[str]:
        return {write.id for write in self.writes if write.action == "delete"}

    @property
    def ref(self) -> Ref:
        return self.owner.kind, self.owner.namespace, self.owner.name

    @property
    def tag(self) -> str:
        return self.owner.tag(self.settings.operator_name)

    @property
    def connection(self) -> str | None:
        status = self.plan and self.plan.status
        return status.peering_id if isinstance(status, PeeringStatus) else None

    @property
    def is_mesh(self) -> bool:
        return isinstance(self.declared.spec, MeshSpec)

    @property
    def has_selector(self) -> bool:
        spec = self.peering
        return bool(spec and (spec.source_vpc_selector or spec.peer_vpc_selector))

    @property
    def error(self) -> str | None:
        return self.snapshot.error or self.failure.error

    @property
    def offline(self) -> bool:
        return self.snapshot.offline or self.failure.offline

    @property
    def ready(self) -> bool:
        return self.plan is not None and self.plan.ready

    @property
    def is_routing(self) -> bool:
        """Whether all that it makes is made, so that the route controller has the next turn."""
        spec, plan = self.peering, self.plan
        if not (spec and plan) or spec.tables or spec.gateway_endpoints or spec.flows:
            return False
        routed = plan.conditions.get(ConditionType.ROUTED)
        has_set = any(key.startswith(ROUTE_SET_KEY) for key in plan.changes.objects)
        return has_set and bool(routed and routed.reason in _ROUTING)

    @property
    def restless(self) -> bool:
        return self.calls >= _MAX_CALLS

    @property
    def stage(self) -> Stage:
        assert self.plan is not None
        status = self.plan.status
        tables = () if isinstance(status, MeshStatus) else status.route_tables
        routed = status.peer_cidrs if isinstance(status, PeeringStatus) else ()
        return Stage(
            spec=self.declared.spec,
            query=self.query,
            connection=self.connection,
            tables=tuple(table.id for table in tables if table.id),
            ranges=tuple(map(parse_range, routed)),
            request=self.request,
            record=self.record,
            admitted=self.plan.conditions[ConditionType.ADMITTED],
            warnings=status.warnings,
            next_steps=() if isinstance(status, NetworkStatus) else status.next_steps,
            paused=self.declared.paused,
        )

    @property
    def recalled(self) -> bool:
        """Whether the base's manifest has told what it holds in AWS."""
        return self.base is not None and self.base.admitted.status is True
