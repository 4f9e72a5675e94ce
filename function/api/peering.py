"""The spec of a VpcPeering."""

import enum
import itertools
import re
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from function.api.common import (
    DeletionPolicy,
    Endpoint,
    Selector,
    VpcSelector,
    exclusive,
    refuse_repeats,
)
from function.api.fields import (
    AccountId,
    CidrField,
    ConnectionId,
    DestinationField,
    Duration,
    KindName,
    Label,
    Model,
    ObjectName,
    Region,
    TableName,
    Tags,
    TargetId,
    VpcId,
)
from function.api.flows import MAX_FLOWS, Flow
from function.topology.ranges import Cidr

MAX_CIDRS = 50

# The fields that identify the connection. ACK ignores their change.
IMMUTABLE = (
    "sourceVpcId",
    "sourceVpcRef",
    "sourceVpcSelector",
    "region",
    "peerVpcId",
    "peerVpcRef",
    "peerVpcSelector",
    "peerOwnerId",
    "peerRegion",
    "role",
    "existingPeeringId",
)
PEER_FIELDS = ("peerVpcId", "peerVpcRef", "peerVpcSelector", "existingPeeringId")
NO_PEER = "give peerVpcId, peerVpcRef or existingPeeringId, or find the peer with peerVpcSelector"
EXCLUSIVE = (
    *itertools.combinations(("sourceVpcId", "sourceVpcRef", "sourceVpcSelector"), 2),
    *itertools.combinations(PEER_FIELDS[:3], 2),
    PEER_FIELDS[2:],
)


class Role(enum.StrEnum):
    REQUESTER = "Requester"
    ACCEPTER = "Accepter"


def is_table_id(name: str) -> bool:
    return re.fullmatch("rtb-[0-9a-f]{8,17}", name) is not None


class VpcRef(Model):
    KIND: ClassVar = "VPC"
    name: ObjectName = Field(description="The name of an ACK VPC in this namespace.")


class PeeringRef(Model):
    name: ObjectName = Field(description="The other peering's name.")
    namespace: Label | None = Field(None, description="Its namespace. Default: this one's.")
    kind: KindName | None = Field(None, description="Its kind. Default: this one's.")


class TargetRef(Model):
    kind: Literal[
        "EgressOnlyInternetGateway",
        "InternetGateway",
        "Instance",
        "NATGateway",
        "TransitGateway",
        "VPCEndpoint",
        "VPCPeeringConnection",
    ] = Field(description="The ACK kind.")
    name: ObjectName = Field(description="The object's name, in this namespace.")


class OwnRoute(Model):
    destination: DestinationField = Field(description="A CIDR, or a customer's prefix list.")
    target: TargetId | None = Field(None, description="An ID. Its prefix gives its kind.")
    target_ref: TargetRef | None = Field(None, description="An ACK object, in place of target.")

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        exclusive(target=self.target, targetRef=self.target_ref)
        if not (self.target or self.target_ref):
            raise ValueError("give target or targetRef")
        return self


class OwnedTable(Model):
    name: Label = Field(description="The table's ACK object is named <peering>-<name>.")
    routes: tuple[OwnRoute, ...] = Field(
        (), max_length=200, description="The table's routes, besides those to the peer."
    )
    tags: Tags = Field({}, description="Tags, on top of the peering's.")

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if is_table_id(self.name):
            raise ValueError(
                f"the name {self.name} is a table's ID; for a table that exists, use"
                " routeTableSelector.ids"
            )
        refuse_repeats((route.destination for route in self.routes), "the destination")
        return self


class PeeringEndpoint(Endpoint):
    route_tables: tuple[TableName, ...] | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="Owned tables by name, selected ones by ID. Default: all of this peering's.",
    )

    NARROWING = ("routeTables",)


class PeerSide(Model):
    route_table_selector: Selector | None = Field(
        None, description="The peer VPC's tables to route. Default: all."
    )
    cidrs: tuple[CidrField, ...] = Field(
        (), max_length=MAX_CIDRS, description="The source's ranges to route back. Default: all."
    )

    NARROWING = ("routeTableSelector",)


class PeeringSpec(Model):
    """One VPC's side of a peering connection. Source is that VPC, and peer the other."""

    source_vpc_id: VpcId | None = Field(None, description="This VPC. Default: the settings'.")
    source_vpc_ref: VpcRef | None = Field(None, description="An ACK VPC, in place of sourceVpcId.")
    source_vpc_selector: VpcSelector | None = Field(
        None, description="In place of sourceVpcId: the one VPC of the region with these tags."
    )
    region: Region | None = Field(
        None, description="The source's region. Default: its network's, else the settings'."
    )
    peer_vpc_id: VpcId | None = Field(None, description="The other VPC.")
    peer_vpc_ref: VpcRef | None = Field(None, description="An ACK VPC, in place of peerVpcId.")
    peer_vpc_selector: VpcSelector | None = Field(
        None,
        description="In place of peerVpcId: the one VPC of the peer's account and region with these"
        " tags.",
    )
    peer_owner_id: AccountId | None = Field(
        None, description="The peer's account. Default: the source's."
    )
    peer_region: Region | None = Field(None, description="The peer's region. Default: region.")
    peer_cidr: CidrField | None = Field(
        None, description="A range to route, inside one of the peer's. Default: all of the peer's."
    )
    peer_cidrs: tuple[CidrField, ...] = Field(
        (), max_length=MAX_CIDRS, description="More ranges to route, IPv4 or IPv6."
    )
    allow_dns_resolution: bool = Field(
        True, description="Whether each VPC resolves the other's names to private addresses."
    )
    role: Role = Field(
        Role.REQUESTER, description="An Accepter finds the peer's request, and accepts it."
    )
    existing_peering_id: ConnectionId | None = Field(
        None,
        description="Use this connection, and never delete it. Only an Accepter changes it, if it"
        " is still to be accepted.",
    )
    take_ownership: bool = Field(
        False,
        description="Manage the existing connection and its routes as if this peering had made"
        " them. A rule of the VPC's network must allow it.",
    )
    accept_timeout: Duration | None = Field(
        None, description="When to warn that the peer has not accepted. Default: the settings'."
    )
    manage_routes: bool = Field(
        True, description="False adds no route to the peer, and takes back those that it added."
    )
    deletion_policy: DeletionPolicy = Field(
        DeletionPolicy.DELETE,
        description="With Orphan the connection, tables, endpoints and routes outlive the peering.",
    )
    deletion_protection: bool = Field(
        False,
        description="The API server refuses to delete the peering. If its namespace is deleted, its"
        " connection, tables, endpoints and routes stay.",
    )
    moved_to: PeeringRef | None = Field(
        None,
        description="Hand the connection, tables, endpoints and routes to this peering, whose"
        " movedFrom must agree.",
    )
    moved_from: PeeringRef | None = Field(
        None, description="Take over from this peering. With no such peering it does nothing."
    )
    tags: Tags = Field({}, description="Tags for all that this peering creates.")
    route_table_selector: Selector | None = Field(
        None, description="Existing tables to route. Default: all, unless routeTables is given."
    )
    route_tables: tuple[OwnedTable, ...] | None = Field(
        None, max_length=50, description="Tables that this peering creates and owns."
    )
    gateway_endpoints: tuple[PeeringEndpoint, ...] = Field(
        (), max_length=3, description="Gateway endpoints, one per service."
    )
    peer_side: PeerSide | None = Field(
        None, description="Within one account: accept and route the far side too."
    )
    flows: tuple[Flow, ...] = Field(
        (), max_length=MAX_FLOWS, description="Traffic that must get through for it to be Ready."
    )

    NARROWING = ("routeTableSelector", "routeTables")

    @classmethod
    def widening(cls, given: Mapping[str, Any]) -> list[str]:
        # Either one is a choice of tables, beside which the other may be empty.
        chosen = any(given.get(name) is not None for name in cls.NARROWING)
        return [] if chosen else super().widening(given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        fields = type(self).model_fields
        given = {fields[name].alias for name in self.model_fields_set}
        for one, other in filter(given.issuperset, EXCLUSIVE):
            raise ValueError(f"give {one} or {other}, not both")
        if given.isdisjoint(PEER_FIELDS):
            raise ValueError(NO_PEER)
        if self.take_ownership and not self.existing_peering_id:
            raise ValueError("takeOwnership needs existingPeeringId")
        if self.peer_side and self.role is Role.ACCEPTER:
            raise ValueError("peerSide is for a Requester; an Accepter is the far side")
        names = [table.name for table in self.tables]
        refuse_repeats(names, "in routeTables, the name")
        refuse_repeats((e.short_name for e in self.gateway_endpoints), "in gatewayEndpoints,")
        refuse_repeats((flow.name for flow in self.flows), "in flows, the name")
        for index, endpoint in enumerate(self.gateway_endpoints):
            for name in endpoint.route_tables or ():
                if name not in names and not is_table_id(name):
                    raise ValueError(
                        f"gatewayEndpoints[{index}].routeTables names {name}, which is not in"
                        " routeTables"
                    )
        return self

    @property
    def cidrs(self) -> tuple[Cidr, ...]:
        """The ranges that the spec gives, each once."""
        return tuple(dict.fromkeys(filter(None, (self.peer_cidr, *self.peer_cidrs))))

    @property
    def tables(self) -> tuple[OwnedTable, ...]:
        return self.route_tables or ()

    @property
    def selector(self) -> Selector | None:
        """The selector of borrowed tables, if the peering uses any."""
        if self.route_table_selector is None and self.route_tables is None:
            return Selector()
        return self.route_table_selector

    @property
    def orphan(self) -> bool:
        return self.deletion_policy is DeletionPolicy.ORPHAN
