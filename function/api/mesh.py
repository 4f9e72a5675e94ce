"""The spec and the status of a PeeringMesh."""

import enum
from typing import Annotated, Self

from pydantic import Field, model_validator

from function.api.common import DeletionPolicy, Selector, VpcSelector, one_of, refuse_repeats
from function.api.fields import AccountId, CidrField, Label, Model, Record, Region, Tags, VpcId
from function.api.peering import MAX_CIDRS
from function.api.status import Generation, Phase, Retained, Warnings

MAX_VPCS = 200


class Shape(enum.StrEnum):
    FULL_MESH = "FullMesh"
    HUB_AND_SPOKE = "HubAndSpoke"


class MeshMember(Model):
    """One VPC of the mesh, or every VPC that has some tags."""

    name: Label = Field(
        description="A name for the member, which hubs, exceptPairs and the status use."
    )
    vpc_id: VpcId | None = Field(
        None, description="The ID of the member's VPC. Give this or vpcSelector."
    )
    vpc_selector: VpcSelector | None = Field(
        None,
        description="Selects every VPC with these tags, in the member's account and region. Give"
        " this or vpcId.",
    )
    region: Region = Field(description="The region of the member's VPCs.")
    namespace: Label = Field(
        description="The namespace for the VpcPeerings that the mesh creates for this member. ACK"
        " must map it to the member's account, and tenants must have no rights in it."
    )
    account_id: AccountId | None = Field(
        None,
        description="The ID of the AWS account that owns the member's VPCs. Default: the"
        " function's own account.",
    )
    cidrs: tuple[CidrField, ...] = Field(
        (),
        max_length=MAX_CIDRS,
        description="The member's CIDR ranges that the other VPCs route to. With vpcSelector, each"
        " VPC gets the ranges that lie inside it. Default: all its ranges.",
    )
    route_table_selector: Selector | None = Field(
        None,
        description="Selects the member's route tables that get routes to the other VPCs. Default:"
        " all its tables.",
    )

    NARROWING = ("routeTableSelector",)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        one_of(vpcId=self.vpc_id, vpcSelector=self.vpc_selector)
        return self


class MeshSpec(Model):
    """Peers many VPCs with each other, and routes each pair both ways."""

    topology: Shape = Field(
        description="FullMesh peers every VPC with every other. HubAndSpoke peers only the pairs"
        " that include a hub."
    )
    hubs: tuple[Label, ...] = Field(
        (),
        max_length=MAX_VPCS,
        description="For HubAndSpoke: the names of the members that are peered with every other"
        " VPC.",
    )
    members: tuple[MeshMember, ...] = Field(
        min_length=1,
        max_length=MAX_VPCS,
        description="The VPCs to peer. Each member is one VPC, or every VPC that has some tags.",
    )
    except_pairs: tuple[Annotated[tuple[Label, ...], Field(min_length=2, max_length=2)], ...] = (
        Field(
            (),
            max_length=1000,
            description="Pairs of VPCs not to peer. Each is a list of two member names or VPC IDs.",
        )
    )
    prune: bool = Field(
        False,
        description="If true, a VPC that stops matching its vpcSelector loses its connections and"
        " routes after five minutes. If false, it keeps them. Default: false.",
    )
    allow_dns_resolution: bool = Field(
        True,
        description="If true, the VPCs of each pair resolve each other's public EC2 and RDS names"
        " to private addresses. Default: true.",
    )
    tags: Tags = Field({}, description="AWS tags for the mesh's connections.")
    deletion_policy: DeletionPolicy = Field(
        DeletionPolicy.DELETE,
        description="What removing a pair, or deleting the mesh, does to the connections and"
        " routes. Delete removes them from AWS, and Orphan leaves them. Default: Delete.",
    )
    deletion_protection: bool = Field(
        False,
        description="If true, the API server refuses to delete the mesh. If a member's namespace is"
        " deleted, its connections and routes stay in AWS. An edit can still remove pairs."
        " Default: false.",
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
        description="A phase of a VpcPeering, or Queued for a pair that waits its turn to be"
        " requested, or Leaving for a pair that is being removed."
    )
    count: int = Field(description="The number of pairs in this phase.")


class PairTrouble(Record):
    vpc_ids: tuple[str, ...] = Field(description="The IDs of the pair's two VPCs.")
    members: tuple[str, ...] = Field(
        description="The names of the members that the two VPCs belong to."
    )
    peering: str | None = Field(
        None,
        description="The namespace and name of the VpcPeering whose status has the details, if it"
        " exists.",
    )
    reason: str = Field(description="Why the pair is not Ready, as one word.")
    message: str = Field(description="Why the pair is not Ready, as a sentence.")


class Unmatched(Record):
    vpc_id: str = Field(description="The ID of the VPC that no longer matches.")
    member: str = Field(
        description="The name of the member whose vpcSelector the VPC used to match."
    )
    since: int = Field(
        description="When the VPC was first seen not to match, in seconds since the Unix epoch."
    )


class MeshStatus(Record):
    """How many of the mesh's pairs are Ready, and which ones need a person."""

    phase: Phase = Field(
        description="How far the mesh has come: Ready, Routing, Blocked, WaitingForInputs or"
        " Refused."
    )
    message: str = Field(description="The mesh's state in one line, with what it is waiting for.")
    vpcs: int = Field(0, description="The number of VPCs in the mesh.")
    pairs: int = Field(0, description="The number of pairs of VPCs that are to be peered.")
    ready_pairs: int = Field(
        0, description="The number of pairs that are connected, and routed both ways."
    )
    phases: tuple[PairCount, ...] = Field((), description="The number of pairs in each phase.")
    troubles: tuple[PairTrouble, ...] = Field(
        (), description="Up to 50 of the pairs that cannot become Ready until a person acts."
    )
    unmatched: tuple[Unmatched, ...] = Field(
        (),
        description="VPCs that no longer match their vpcSelector, but still have their"
        " connections.",
    )
    next_steps: tuple[str, ...] = Field(
        (), description="Commands to run and manifests to apply, so that the mesh can go on."
    )
    warnings: Warnings = ()
    retained: Retained = None
    observed_generation: Generation = 0
