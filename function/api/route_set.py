"""A PeeringRouteSet: the routes that the route controller is to keep for one connection."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from function.api.common import DeletionPolicy
from function.api.fields import AccountId, CidrField, Record, Region, TableId, VpcId
from function.api.status import Generation

IMMUTABLE = ("region", "accountId", "vpcId", "connectionId")
MAX_GROUPS = 400


def exactly(prefix: str) -> WithJsonSchema:
    pattern = f"^{prefix}-[0-9a-f]{{8,17}}$"
    return WithJsonSchema({"type": "string", "maxLength": 21, "pattern": pattern})


class RouteGroup(Record):
    destinations: tuple[CidrField, ...] = Field(
        max_length=150, description="The peer VPC's CIDR ranges to route to the connection."
    )
    route_table_ids: tuple[TableId, ...] = Field(
        max_length=1000,
        description="The IDs of the route tables that get a route for each destination.",
    )
    adopt: bool = Field(
        False,
        description="If true, the route set owns these routes even if they were there already, and"
        " so may delete them. Default: false.",
    )


class RouteSetSpec(Record):
    """The routes that the route controller keeps in place for one peering.

    The function creates this object. To change the routes, edit the peering.
    """

    region: Region = Field(description="The region of the VPC whose route tables get the routes.")
    account_id: AccountId | None = Field(
        None,
        description="The ID of the AWS account that owns the VPC. Default: the route controller's"
        " own account.",
    )
    # The controller selects sets by this field, so it has one spelling.
    vpc_id: Annotated[VpcId, exactly("vpc")] = Field(
        description="The ID of the VPC whose route tables get the routes."
    )
    # Only the API server checks this, since `plan` makes sets for connections that have no ID yet.
    connection_id: Annotated[str, exactly("pcx")] = Field(
        description="The ID of the peering connection (pcx-...) that every route goes to."
    )
    routes: tuple[RouteGroup, ...] = Field(
        (),
        max_length=MAX_GROUPS,
        description="The routes to keep in place, as groups of destinations and route tables.",
    )
    deletion_policy: DeletionPolicy = Field(
        DeletionPolicy.DELETE,
        description="What deleting the route set does to the routes that it owns. Delete removes"
        " them from AWS, and Orphan leaves them. Default: Delete.",
    )
    suspend: bool = Field(
        False,
        description="If true, the route controller adds and deletes no route for this route set."
        " Default: false.",
    )
    operator_name: str | None = Field(
        None,
        max_length=63,
        description="The cluster's name in ownership tags. The route controller also deletes"
        " blackhole routes to ended connections that have this name in their tag.",
    )
    routes_per_table: int = Field(
        500,
        ge=1,
        le=1000,
        description="AWS's quota of routes for each route table. The quotas of the VPC's"
        " PeeringNetwork override it. Default: 500.",
    )


class SetCondition(Record):
    type: str = Field(description="The condition's type, which is always Ready.")
    status: Literal["True", "False", "Unknown"] = Field(
        description="Whether AWS shows what the spec asks for."
    )
    reason: str = Field(description="Why the condition has this status, as one word.")
    message: str = Field(
        "", description="What is wrong, or what the route controller is waiting for."
    )
    last_transition_time: str = Field("", description="When the condition's status last changed.")


class RouteSetStatus(Record):
    """What the route controller last found in AWS."""

    observed_generation: Generation = 0
    conditions: tuple[SetCondition, ...] = Field((), description="Its only condition, Ready.")
