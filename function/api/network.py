"""The spec of a PeeringNetwork."""

from typing import Self

from pydantic import Field, model_validator

from function.api.common import DeletionPolicy, Endpoint, Quotas, Selector, refuse_repeats
from function.api.fields import AccountId, CidrField, Label, Model, NamespacePattern, Region, VpcId

IMMUTABLE = ("vpcId", "region", "accountId", "ackNamespace")


class Rule(Model):
    """Who may peer the VPC, in either role. A list that is left out allows any."""

    namespaces: tuple[NamespacePattern, ...] | None = Field(
        None, min_length=1, max_length=200, description="Namespaces. A name may hold *."
    )
    peer_owner_ids: tuple[AccountId, ...] | None = Field(
        None, min_length=1, max_length=50, description="The peer's accounts."
    )
    peer_vpc_ids: tuple[VpcId, ...] | None = Field(
        None, min_length=1, max_length=200, description="The peer's VPCs."
    )
    cidrs: tuple[CidrField, ...] | None = Field(
        None,
        min_length=1,
        max_length=50,
        description="Routes must lie inside these. Default: private ranges, 100.64.0.0/10 and the"
        " peer's IPv6.",
    )
    allow_take_ownership: bool = Field(
        False, description="Whether these peerings may set takeOwnership."
    )
    max_peerings: int | None = Field(
        None, ge=0, le=1000, description="How many peerings of the VPC each namespace may have."
    )
    max_routes: int | None = Field(
        None,
        ge=0,
        le=1000,
        description="How many routes each namespace may have in any one shared table.",
    )

    NARROWING = ("namespaces", "peerOwnerIds", "peerVpcIds", "cidrs")


class NetworkEndpoint(Endpoint):
    route_table_selector: Selector = Field(
        Selector(), description="Which of the network's tables get it. Default: all."
    )

    NARROWING = ("routeTableSelector",)


class NetworkSpec(Model):
    """A shared VPC: who may peer it, and the one writer of its route tables."""

    vpc_id: VpcId = Field(description="The shared VPC.")
    region: Region = Field(description="Its region.")
    account_id: AccountId | None = Field(
        None, description="Its account. Default: the function's own."
    )
    ack_namespace: Label = Field(
        description="Where the network's ACK objects go. ACK must map it to the account."
    )
    route_table_selector: Selector = Field(
        Selector(), description="The tables that tenants' routes may enter. Default: all."
    )
    allow: tuple[Rule, ...] = Field(
        (), max_length=100, description="Who may peer this VPC. With no rule, nobody may."
    )
    reserved_cidrs: tuple[CidrField, ...] = Field(
        (), max_length=100, description="Ranges that are never routed to a peer."
    )
    allow_shadowing: bool = Field(
        False, description="Whether one namespace's route may be narrower than another's."
    )
    allow_connection_sharing: bool = Field(
        True, description="Whether a peering may use another namespace's connection."
    )
    skip_prefix_list_tables: bool = Field(
        False,
        description="Whether to leave unwritten each table that routes a customer's prefix list,"
        " which ACK can delete in a write.",
    )
    gateway_endpoints: tuple[NetworkEndpoint, ...] = Field(
        (), max_length=3, description="Gateway endpoints on the shared tables, one per service."
    )
    deletion_policy: DeletionPolicy = Field(
        DeletionPolicy.DELETE, description="With Orphan the endpoints outlive the network."
    )
    deletion_protection: bool = Field(
        False,
        description="The API server refuses to delete the network. If its ackNamespace is deleted,"
        " its endpoints and its tenants' routes stay.",
    )
    quotas: Quotas | None = Field(None, description="Raised AWS quotas. Default: the settings'.")

    NARROWING = ("routeTableSelector",)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((e.short_name for e in self.gateway_endpoints), "in gatewayEndpoints,")
        return self

    @property
    def uses_subnets(self) -> bool:
        selectors = (e.route_table_selector for e in self.gateway_endpoints)
        return any(s.uses_subnets for s in (self.route_table_selector, *selectors))
