"""The spec and the status of a PeeringMesh."""

import enum
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from function.api.common import (
    DeletionPolicy,
    Selector,
    VpcSelector,
    exclusive,
    refuse_repeats,
)
from function.api.fields import (
    AccountId,
    CidrField,
    Label,
    Model,
    Record,
    Region,
    Tags,
    VpcId,
)
from function.api.peering import MAX_CIDRS
from function.api.status import Phase

MAX_VPCS = 200


class Shape(enum.StrEnum):
    FULL_MESH = "FullMesh"
    HUB_AND_SPOKE = "HubAndSpoke"


class MeshMember(Model):
    """One VPC, or all that have some tags."""

    name: Label = Field(description="Its name in hubs, exceptPairs and the status.")
    vpc_id: VpcId | None = Field(None, description="The VPC.")
    vpc_selector: VpcSelector | None = Field(
        None, description="In place of vpcId: every VPC of the account and region with these tags."
    )
    region: Region = Field(description="The VPC's region.")
    namespace: Label = Field(
        description="Where its side of each pair goes. ACK must map it to the account, and tenants"
        " must have no rights in it."
    )
    account_id: AccountId | None = Field(
        None, description="The VPC's account. Default: the function's own."
    )
    cidrs: tuple[CidrField, ...] = Field(
        (),
        max_length=MAX_CIDRS,
        description="Its ranges that the others route to. Default: all. With vpcSelector, each VPC"
        " gets those that lie in it.",
    )
    route_table_selector: Selector | None = Field(
        None, description="Its tables that route to the others. Default: all."
    )

    NARROWING = ("routeTableSelector",)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        exclusive(vpcId=self.vpc_id, vpcSelector=self.vpc_selector)
        if not (self.vpc_id or self.vpc_selector):
            raise ValueError("give vpcId or vpcSelector")
        return self


class MeshSpec(Model):
    """Peers many VPCs with each other, and routes each pair both ways."""

    topology: Shape = Field(description="Whether every pair is peered, or only those with a hub.")
    hubs: tuple[Label, ...] = Field(
        (), max_length=MAX_VPCS, description="For HubAndSpoke: the members that all others reach."
    )
    members: tuple[MeshMember, ...] = Field(
        min_length=1, max_length=MAX_VPCS, description="The VPCs."
    )
    except_pairs: tuple[Annotated[tuple[Label, ...], Field(min_length=2, max_length=2)], ...] = (
        Field(
            (),
            max_length=1000,
            description="Pairs to leave out, each as two members' names or VPCs' IDs.",
        )
    )
    prune: bool = Field(
        False,
        description="Whether a VPC that no longer matches a vpcSelector loses its peerings, after"
        " five minutes.",
    )
    allow_dns_resolution: bool = Field(
        True, description="Whether each pair resolves each other's names to private addresses."
    )
    tags: Tags = Field({}, description="Tags for the connections.")
    deletion_policy: DeletionPolicy = Field(
        DeletionPolicy.DELETE,
        description="With Orphan a pair's connection and routes outlive the pair, and the mesh.",
    )
    deletion_protection: bool = Field(
        False, description="Whether the API server refuses to delete the mesh."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [member.name for member in self.members]
        refuse_repeats(names, "in members, the name")
        refuse_repeats(filter(None, (member.vpc_id for member in self.members)), "in members,")
        if self.topology is Shape.HUB_AND_SPOKE and not self.hubs:
            raise ValueError("HubAndSpoke needs hubs: the names of one or more members")
        if self.topology is Shape.FULL_MESH and self.hubs:
            raise ValueError("a FullMesh has no hubs; remove them, or choose HubAndSpoke")
        for hub in (hub for hub in self.hubs if hub not in names):
            raise ValueError(f"hubs names {hub}, which is not in members")
        for name in (name for pair in self.except_pairs for name in pair):
            if name not in names and not name.startswith("vpc-"):
                raise ValueError(f"exceptPairs names {name}, which is no member and no VPC's ID")
        return self


class PairCount(Record):
    phase: str = Field(
        description="A peering's phase; Queued, until its turn; or Leaving, until it is dropped."
    )
    count: int = Field(description="How many pairs are in it.")


class PairTrouble(Record):
    vpc_ids: tuple[str, ...] = Field(description="The pair's two VPCs.")
    members: tuple[str, ...] = Field(description="The members that they belong to.")
    peering: str | None = Field(None, description="The VpcPeering with the details, if it exists.")
    reason: str = Field(description="Why the pair is not Ready.")
    message: str = Field(description="The same, in words.")


class Unmatched(Record):
    vpc_id: str = Field(description="The VPC.")
    member: str = Field(description="The member whose vpcSelector it matched.")
    since: int = Field(description="When it was first seen so, in seconds since the epoch.")


class MeshStatus(Record):
    """How many pairs have come how far, and those that are in trouble."""

    phase: Phase = Field(description="Ready, Routing, Blocked, WaitingForInputs or Refused.")
    message: str = Field(description="What happens next.")
    vpcs: int = Field(0, description="How many VPCs the members come to.")
    pairs: int = Field(0, description="How many pairs those make.")
    ready_pairs: int = Field(0, description="How many of them are routed both ways.")
    phases: tuple[PairCount, ...] = Field((), description="The pairs, counted by phase.")
    troubles: tuple[PairTrouble, ...] = Field((), description="The first pairs that need a person.")
    unmatched: tuple[Unmatched, ...] = Field(
        (), description="VPCs that keep their peerings, though they no longer match."
    )
    next_steps: tuple[str, ...] = Field((), description="Manifests that would help.")
    warnings: tuple[str, ...] = Field((), description="What works, but deserves a look.")
    observed_generation: int = Field(0, description="The generation that this status is of.")

    retained: ClassVar[None] = None  # Its deletionProtection is not passed on to its peerings.
