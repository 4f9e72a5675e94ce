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
    one_of,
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
_EVERY_TABLE = Selector()


class Role(enum.StrEnum):
    REQUESTER = "Requester"
    ACCEPTER = "Accepter"


def is_table_id(name: str) -> bool:
    return re.fullmatch("rtb-[0-9a-f]{8,17}", name) is not None


class VpcRef(Model):
    KIND: ClassVar = "VPC"
    name: ObjectName = Field(
        description="The name of an ACK VPC object in the peering's namespace."
    )


class PeeringRef(Model):
    name: ObjectName = Field(description="The name of the other peering in the move.")
    namespace: Label | None = Field(
        None, description="The namespace of the other peering. Default: this peering's namespace."
    )
    kind: KindName | None = Field(
        None,
        description="The kind of the other peering, such as VpcPeeringClaim. Default: this"
        " peering's kind.",
    )


class TargetRef(Model):
    kind: Literal[
        "EgressOnlyInternetGateway",
        "InternetGateway",
        "Instance",
        "NATGateway",
        "TransitGateway",
        "VPCEndpoint",
        "VPCPeeringConnection",
    ] = Field(description="The kind of the ACK object that the route goes to.")
    name: ObjectName = Field(
        description="The name of the ACK object that the route goes to, in the peering's namespace."
    )


class OwnRoute(Model):
    destination: DestinationField = Field(
        description="The route's destination: a CIDR range, or the ID of a customer-managed prefix"
        " list."
    )
    target: TargetId | None = Field(
        None,
        description="The ID of the route's target, such as a NAT gateway (nat-...) or a transit"
        " gateway (tgw-...). Give this or targetRef.",
    )
    target_ref: TargetRef | None = Field(
        None, description="The route's target, as an ACK object. Give this or target."
    )

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        one_of(target=self.target, targetRef=self.target_ref)
        return self


class OwnedTable(Model):
    name: Label = Field(
        description="A short name for the route table. Its ACK RouteTable object is named"
        " <peering>-<name>, and an ACK Subnet can refer to that."
    )
    routes: tuple[OwnRoute, ...] = Field(
        (),
        max_length=200,
        description="The table's other routes. Do not list the routes to the peer VPC, which are"
        " added for you.",
    )
    tags: Tags = Field({}, description="AWS tags for this route table, in addition to spec.tags.")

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
        description="The route tables that the endpoint serves. Give a name from spec.routeTables,"
        " or the ID of a table that routeTableSelector selects. Default: all of this peering's"
        " tables.",
    )

    NARROWING = ("routeTables",)


class PeerSide(Model):
    route_table_selector: Selector | None = Field(
        None,
        description="Selects the peer VPC's route tables that get routes back to the source VPC."
        " Default: all its tables.",
    )
    cidrs: tuple[CidrField, ...] = Field(
        (),
        max_length=MAX_CIDRS,
        description="The source VPC's CIDR ranges that the peer VPC routes back to. Default: all"
        " its ranges.",
    )

    NARROWING = ("routeTableSelector",)


class PeeringSpec(Model):
    """One VPC's side of a VPC peering connection, with that VPC's routes to the other.

    The source VPC is the one whose route tables get the routes. The peer VPC is the other one.
    """

    source_vpc_id: VpcId | None = Field(
        None,
        description="The ID of the source VPC: your VPC, whose route tables get routes to the peer"
        " VPC. Default: the function's setting sourceVpcId.",
    )
    source_vpc_ref: VpcRef | None = Field(
        None, description="The source VPC as an ACK VPC object, in place of sourceVpcId."
    )
    source_vpc_selector: VpcSelector | None = Field(
        None,
        description="Finds the source VPC by its tags, in place of sourceVpcId. Exactly one VPC in"
        " the region must match.",
    )
    region: Region | None = Field(
        None,
        description="The source VPC's region. Default: the region in its PeeringNetwork, or else"
        " the function's setting region.",
    )
    peer_vpc_id: VpcId | None = Field(
        None, description="The ID of the peer VPC: the VPC to connect to."
    )
    peer_vpc_ref: VpcRef | None = Field(
        None, description="The peer VPC as an ACK VPC object, in place of peerVpcId."
    )
    peer_vpc_selector: VpcSelector | None = Field(
        None,
        description="Finds the peer VPC by its tags, in place of peerVpcId. Exactly one VPC in the"
        " peer's account and region must match.",
    )
    peer_owner_id: AccountId | None = Field(
        None,
        description="The ID of the AWS account that owns the peer VPC. Default: the source VPC's"
        " account.",
    )
    peer_region: Region | None = Field(
        None, description="The peer VPC's region. Default: the source VPC's region."
    )
    peer_cidr: CidrField | None = Field(
        None,
        description="A CIDR range to route to the peer VPC. It must lie inside one of that VPC's"
        " ranges. Default: all of the peer VPC's ranges, unless peerCIDRs is given.",
    )
    peer_cidrs: tuple[CidrField, ...] = Field(
        (),
        max_length=MAX_CIDRS,
        description="CIDR ranges to route to the peer VPC, IPv4 or IPv6, in addition to peerCIDR."
        " Each must lie inside one of that VPC's ranges.",
    )
    allow_dns_resolution: bool = Field(
        True,
        description="If true, each VPC resolves the other's public EC2 and RDS names to private"
        " addresses. Each side's owner must turn this on for its own side. Default: true.",
    )
    role: Role = Field(
        Role.REQUESTER,
        description="A Requester asks for the connection. An Accepter waits for the peer VPC's"
        " request, and accepts it. Default: Requester.",
    )
    existing_peering_id: ConnectionId | None = Field(
        None,
        description="The ID of an existing connection (pcx-...) to use, in place of requesting"
        " one. The peering does not change or delete it, unless takeOwnership is true. With role:"
        " Accepter, it accepts the connection if that is still pending.",
    )
    take_ownership: bool = Field(
        False,
        description="If true, manage the connection in existingPeeringId and its routes as if this"
        " peering had created them. Deleting the peering then deletes them. A rule of the VPC's"
        " PeeringNetwork must set allowTakeOwnership. Default: false.",
    )
    accept_timeout: Duration | None = Field(
        None,
        description="How long to wait for the peer VPC's owner to accept before warning, such as"
        " 30m. A later acceptance still works. Default: the function's setting acceptTimeout.",
    )
    manage_routes: bool = Field(
        True,
        description="If false, add no routes to the peer VPC, and remove those that this peering"
        " has added. Default: true.",
    )
    deletion_policy: DeletionPolicy = Field(
        DeletionPolicy.DELETE,
        description="What deleting the peering does to the connection, route tables, endpoints and"
        " routes that it owns. Delete removes them from AWS, and Orphan leaves them. Default:"
        " Delete.",
    )
    deletion_protection: bool = Field(
        False,
        description="If true, the API server refuses to delete the peering. If its namespace is"
        " deleted, its connection, route tables, endpoints and routes stay in AWS. Default: false.",
    )
    moved_to: PeeringRef | None = Field(
        None,
        description="To rename or move this peering: the new peering, which takes over its"
        " connection, route tables, endpoints and routes. The new peering must name this one in"
        " movedFrom.",
    )
    moved_from: PeeringRef | None = Field(
        None,
        description="The old peering that this one replaces, in a rename or a move. The old"
        " peering must name this one in movedTo. If there is no such peering, the field does"
        " nothing.",
    )
    tags: Tags = Field({}, description="AWS tags for everything that this peering creates.")
    route_table_selector: Selector | None = Field(
        None,
        description="Selects the source VPC's existing route tables that get routes to the peer"
        " VPC. A table must match every field that is given. Default: all tables, or none if"
        " routeTables is given.",
    )
    route_tables: tuple[OwnedTable, ...] | None = Field(
        None,
        max_length=50,
        description="New route tables for this peering to create and own. Each gets the routes to"
        " the peer VPC.",
    )
    gateway_endpoints: tuple[PeeringEndpoint, ...] = Field(
        (),
        max_length=3,
        description="Gateway VPC endpoints to create in the source VPC, one for each service.",
    )
    peer_side: PeerSide | None = Field(
        None,
        description="Also accept the connection for the peer VPC, and add its routes back to the"
        " source VPC. Both VPCs must be in the same account. Write {} for the defaults.",
    )
    flows: tuple[Flow, ...] = Field(
        (),
        max_length=MAX_FLOWS,
        description="Traffic that must get through to the peer VPC. The peering is not Ready while"
        " a route, network ACL, security group or DNS setting blocks any of it.",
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
            raise ValueError("peerSide is for a Requester; remove it from an Accepter")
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
            return _EVERY_TABLE
        return self.route_table_selector

    @property
    def orphan(self) -> bool:
        return self.deletion_policy is DeletionPolicy.ORPHAN
