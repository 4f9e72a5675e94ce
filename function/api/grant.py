"""A PeeringGrant: the rules and zone associations that one peering's flows get in one VPC."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from function.api.fields import AccountId, CidrField, GroupId, Record, Region, Time, VpcId
from function.api.route_set import RouteSetStatus, exactly

IMMUTABLE = ("region", "accountId", "vpcId")
MAX_RULES = 1000
MAX_ZONES = 100
RULE_MARK = "function-vpc-peering: flow "  # How the description of a granted rule begins.

_Text = Annotated[str, WithJsonSchema({"type": "string", "maxLength": 255})]


class _Opening(Record):
    """What both kinds have, for the route controller to check the networks' consent by."""

    flow: _Text = Field(description="The name of the flow that it is for.")
    protocol: Literal["tcp", "udp"] = Field(description="The flow's protocol.")
    port: int = Field(ge=1, le=65535, description="The flow's port at its destination.")
    source_group_id: GroupId | None = Field(
        None, description="The security group of the flow's senders, if it is granted to that."
    )
    peer_cidr: CidrField = Field(
        description="A range of the peering's peer that the flow uses, and that the network of the"
        " peering's own VPC must allow."
    )
    entry: int = Field(
        0, description="Which entry of the called network's access offered it. Default: 0."
    )
    expires_at: Time | None = Field(None, description="When it closes. Default: never.")


class GrantedRule(_Opening):
    group_id: GroupId = Field(description="The security group that gets the inbound rule.")
    cidr: CidrField | None = Field(
        None, description="The range that the rule admits, unless it admits sourceGroupId."
    )

    @property
    def source(self) -> str:
        return str(self.source_group_id or self.cidr)

    @property
    def key(self) -> str:
        return rule_key(self.group_id, self.protocol, str(self.port), self.source)


class GrantedZone(_Opening):
    zone_id: _Text = Field(description="The private hosted zone to associate with the VPC.")
    name: _Text = Field(description="The zone's name.")
    account_id: AccountId = Field(description="The AWS account that owns the zone.")

    @property
    def key(self) -> str:
        return self.zone_id


Opening = GrantedRule | GrantedZone


def rule_key(group: str, protocol: str, ports: str, source: str) -> str:
    """Return what tells a rule from all others. Records store it."""
    return f"{group} {protocol} {ports} {source}"


def group_of(key: str) -> str | None:
    """Return the group in a rule's key, or None for a zone's."""
    return key.partition(" ")[0] if " " in key else None


def spell_key(key: str) -> str:
    if group_of(key) is None:
        return f"the association with the zone {key}"
    group, protocol, port, source = key.split()
    return f"the rule of {group} for {protocol} {port} from {source}"


class VpcAddress(Record):
    region: Region = Field(description="Its region.")
    account_id: AccountId | None = Field(None, description="The AWS account that owns it.")
    vpc_id: VpcId = Field(description="Its ID.")


class GrantSpec(Record):
    """What the route controller keeps open in one VPC for one peering.

    The function creates this object. To change it, edit the peering's flows.
    """

    region: Region = Field(description="The region of the VPC that is changed.")
    account_id: AccountId | None = Field(
        None,
        description="The ID of the AWS account that owns the VPC. Default: the route controller's"
        " own account.",
    )
    vpc_id: Annotated[VpcId, exactly("vpc")] = Field(
        description="The ID of the VPC whose groups get the rules, and that gets the zones."
    )
    other: VpcAddress = Field(description="The VPC at the connection's other end.")
    is_source: bool = Field(
        False,
        description="If true, vpcId is the peering's own VPC, and otherwise its peer."
        " Default: false.",
    )
    connection_id: Annotated[str, exactly("pcx")] = Field(
        description="The ID of the peering connection between the two."
    )
    rules: tuple[GrantedRule, ...] = Field(
        (), max_length=MAX_RULES, description="The inbound rules, for flows from the other VPC."
    )
    zones: tuple[GrantedZone, ...] = Field(
        (), max_length=MAX_ZONES, description="The other VPC's zones, for flows to it."
    )
    operator_name: str = Field(max_length=63, description="The cluster's name in ownership tags.")
    previous_cluster_ids: tuple[_Text, ...] = Field(
        (), description="The clusters whose rules and associations this one has taken over."
    )
    rules_per_group: int = Field(
        60,
        ge=1,
        le=1000,
        description="AWS's quota of inbound rules for each security group. The quotas of the VPC's"
        " PeeringNetwork override it. Default: 60.",
    )

    @property
    def openings(self) -> tuple[Opening, ...]:
        return (*self.rules, *self.zones)

    def called(self, key: str) -> str:
        """Return the VPC whose network offers a rule or a zone."""
        return self.vpc_id if group_of(key) else self.other.vpc_id


class FlowTrouble(Record):
    name: str = Field(description="The flow's name.")
    reason: str = Field(description="Why it is not open, as one word.")
    message: str = Field(description="What is wrong, or what the route controller is waiting for.")


class GrantStatus(RouteSetStatus):
    """What the route controller last found in AWS."""

    flows: tuple[FlowTrouble, ...] = Field((), description="The flows that are not open.")
