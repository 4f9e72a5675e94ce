"""What a decision is given."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from function import tenancy
from function.api.common import DeletionPolicy, Quotas, Selector
from function.api.mesh import MeshStatus
from function.api.network import NetworkSpec
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.api.status import (
    Condition,
    ConditionType,
    Member,
    NetworkStatus,
    PeeringStatus,
    Reason,
)
from function.clock import IMMINENT, Moment
from function.policy import selection
from function.policy.networks import Network
from function.policy.values import Peering, SharedVpc
from function.state.grants import Grant
from function.state.keys import OWNER_TAG
from function.state.objects import Composed, Observed, ObservedConnection, ObservedTable
from function.state.owner import ClusterIdentity, Owner
from function.state.route_sets import RouteSet
from function.topology.details import NO_DETAILS, Details, Unread
from function.topology.model import Vpc
from function.topology.questions import Listing, Search

Status = PeeringStatus | NetworkStatus | MeshStatus

_ON_A_CONTROLLER = (
    Reason.REQUESTING,
    Reason.ACCEPTING,
    Reason.WAITING_FOR_TABLES,
    Reason.WAITING_FOR_ROUTES,
    Reason.WAITING_FOR_ENDPOINTS,
)


@dataclass(frozen=True)
class Past:
    """What the last call reported."""

    conditions: Mapping[str, Condition] = field(default_factory=dict)
    since: Mapping[str, float] = field(default_factory=dict)
    generation: int | None = None
    status: Status | None = None

    def is_imminent(self, conditions: Mapping[Any, Condition], time: Moment) -> bool:
        """Tell whether a condition has only just begun to wait for a controller."""
        return any(
            condition.reason in _ON_A_CONTROLLER
            and (
                self.conditions.get(type_) != condition
                or not time.reached(self.since.get(type_, 0) + IMMINENT)
            )
            for type_, condition in conditions.items()
        )


@dataclass(eq=False)
class Networks(Mapping[str, Network]):
    """The network that governs each VPC. A call needs two at most, so each is read on demand.

    Attributes:
        peek: Returns a VPC's network if the request has it. None proves nothing.
        named: The VPCs whose networks came by name. None: no network was asked for by name.
        beyond: A decision has asked about another VPC. It is void unless all networks are listed.
    """

    vpcs: Set[str] = frozenset()
    peek: Callable[[str], Network | None] = lambda _: None
    named: Set[str] | None = None
    beyond: bool = False

    def __getitem__(self, vpc: str) -> Network:
        self.beyond |= self.named is not None and vpc not in self.named
        if network := self.peek(vpc):
            return network
        raise KeyError(vpc)

    def __iter__(self) -> Iterator[str]:
        self.beyond |= self.named is not None
        return iter(self.vpcs)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass(frozen=True)
class Neighbours:
    """Other objects of the cluster. None means that they were not listed.

    Attributes:
        listed: The connection objects that the request holds. They may be only some of the VPC's.
        scopes: Those that were listed by themselves: OWN_NAMESPACE, or a peer VPC's ID. With
            a peer come the objects whose peer is unknown.
        beyond: The other scopes that a decision has asked about. It is void unless all are listed.
    """

    networks: Networks = field(default_factory=Networks)
    listed: Sequence[ObservedConnection] = ()
    scopes: Set[str] = frozenset()
    beyond: set[str | None] = field(default_factory=set)
    tables: tuple[ObservedTable, ...] | None = None
    route_sets: tuple[RouteSet, ...] | None = None
    route_set_kind: bool | None = None  # Whether the cluster has that CRD.
    grants: tuple[Grant, ...] | None = None
    grant_kind: bool | None = None
    named_tables: Mapping[str, Observed] = field(default_factory=dict)
    references: Mapping[tuple[str, str], Observed] = field(default_factory=dict)
    refused: tuple[Member, ...] | None = None

    def including(self, scope: str | None) -> Sequence[ObservedConnection]:
        """Return connection objects, among which are all those of a scope."""
        self.beyond.update(() if scope in self.scopes else [scope])
        return self.listed

    @property
    def connections(self) -> Sequence[ObservedConnection]:
        return self.including(None)


class Traits(NamedTuple):
    """What code that serves every kind of XR needs to know of one."""

    status: type[Status]
    conditions: tuple[ConditionType, ...]


@dataclass(frozen=True, kw_only=True)
class Call:
    traits: Traits
    owner: Owner
    namespace: str  # Of the ACK objects.
    settings: Settings
    generation: int = 0
    past: Past = field(default_factory=Past)
    composed: Composed = field(default_factory=Composed)
    neighbours: Neighbours = field(default_factory=Neighbours)
    found: Mapping[Search, Listing] = field(default_factory=dict)
    # These three are what the spec asks for, even if the rest of it is invalid.
    orphan: bool = False  # Deleting the objects must leave AWS as it is.
    declared_orphan: bool = False  # So must an edit that removes one: deletionPolicy says so.
    protected: bool = False
    claim_deleted: bool = False
    retry: str = ""
    cluster_id: str | None = None

    @property
    def soon(self) -> float:
        """The seconds until the next call, while a controller is about to act."""
        return self.settings.poll_interval / 5

    @property
    def policy(self) -> DeletionPolicy:
        """That of its sets and peerings. A protected XR's outlive their namespace."""
        return DeletionPolicy.ORPHAN if self.orphan else DeletionPolicy.DELETE

    @property
    def cluster(self) -> ClusterIdentity:
        settings = self.settings
        return ClusterIdentity(
            settings.operator_name, self.cluster_id, settings.previous_cluster_ids
        )


@dataclass(frozen=True, kw_only=True)
class PeeringCall(Call):
    spec: PeeringSpec | None  # None: it is invalid, for the reason below.
    invalid: str = ""


@dataclass(frozen=True, kw_only=True)
class NetworkCall(Call):
    spec: NetworkSpec


@dataclass(frozen=True, kw_only=True)
class VpcView:
    """A VPC as one call sees it."""

    call: Call
    vpc: Vpc
    region: str
    time: Moment
    live: bool  # False: the VPC is pieced together from ACK's status.
    network: NetworkSpec | None = None
    details: Mapping[str, Details] = field(default_factory=dict)  # Of this VPC and of its peer.
    former: Owner | None = None  # The peering that this one is taking over from.

    def dns_off(self, vpc: str) -> tuple[str, ...] | None:
        """Return the DNS attributes that a VPC has off, or None if they were not read."""
        off = self.details.get(vpc, NO_DETAILS).dns_off
        return None if isinstance(off, Unread) else off

    @property
    def now(self) -> int:
        return self.time.read()

    @property
    def has_route_sets(self) -> bool | None:
        """Whether the cluster has that kind, or None if this call had no need to ask."""
        call = self.call
        return bool(call.composed.route_sets) or not self.live or call.neighbours.route_set_kind

    @functools.cached_property
    def tag(self) -> str:
        return self.call.owner.tag(self.call.settings.operator_name)

    def owns(self, tags: Mapping[str, str]) -> bool:
        """Tell whether a resource is this XR's, or is on its way to it."""
        tag, operator = tags.get(OWNER_TAG), self.call.settings.operator_name
        return tag is not None and tag in (self.tag, self.former and self.former.tag(operator))

    def owner_of(self, tags: Mapping[str, str]) -> Owner | None:
        return self.call.cluster.owner_of(tags)

    @property
    def quotas(self) -> Quotas:
        return (self.network and self.network.quotas) or self.call.settings.quotas

    def select(self, selector: Selector | None) -> frozenset[str]:
        return selection.select(self.vpc, selector) if self.live else frozenset()

    @property
    def offered(self) -> frozenset[str]:
        return selection.offered(self.vpc, self.network) if self.live else frozenset()

    @functools.cached_property
    def shared(self) -> SharedVpc:
        """The VPC as policy sees it."""
        vpc, near, time, live = self.vpc, self.call.neighbours, self.time, self.live

        @functools.cache
        def peerings(scope: str | None) -> list[Peering]:
            return [tenancy.peering(obj, vpc, time, live=live) for obj in near.including(scope)]

        return tenancy.shared_vpc(vpc, self.quotas.routes_per_table, self.call.cluster, peerings)
