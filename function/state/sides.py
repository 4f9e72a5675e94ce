"""A VpcPeering that a mesh has composed: one side of one of its pairs."""

import hashlib
import json
from dataclasses import dataclass

from function.api import protection
from function.api.common import DeletionPolicy
from function.api.fields import Record
from function.api.mesh import MeshMember
from function.api.objects import Object, timestamp, without_machinery
from function.api.peering import Role
from function.api.status import Phase
from function.state import keys
from function.topology.model import End, State


class Membership(Record):
    """Why a VPC is in the mesh."""

    member: str
    selector: str = ""  # A digest of the member's vpcSelector and its place.
    account: str | None = None


@dataclass(frozen=True)
class Side:
    namespace: str
    name: str
    created: float
    spec: Object
    record: Membership
    peer_record: Membership  # The peer may have no side of its own yet.
    status: Object
    current: bool  # Its status is that of its spec.
    deleting: bool
    policy: DeletionPolicy | None  # In force. None: it is changing.

    @classmethod
    def read(cls, obj: Object) -> "Side":
        """Read an object, or raise KeyError or ValueError."""
        metadata, status = obj["metadata"], obj.get("status") or {}
        return cls(
            metadata["namespace"],
            metadata["name"],
            timestamp(metadata.get("creationTimestamp")),
            without_machinery(obj["spec"]),
            Membership.model_validate_json(metadata["annotations"][keys.MEMBERSHIP]),
            Membership.model_validate_json(metadata["annotations"][keys.PEER_MEMBERSHIP]),
            status,
            status.get("observedGeneration") == metadata.get("generation"),
            "deletionTimestamp" in metadata,
            protection.policy_in_force(obj),
        )

    @property
    def source(self) -> End:
        return End(self.spec["sourceVpcId"], self.spec["region"], self.record.account)

    @property
    def peer(self) -> End:
        return End(self.spec["peerVpcId"], self.spec["peerRegion"], self.spec.get("peerOwnerId"))

    @property
    def accepts(self) -> bool:
        return bool(self.spec.get("role") == Role.ACCEPTER)

    @property
    def phase(self) -> str:
        return str(self.status.get("phase", Phase.REQUESTING))

    @property
    def connection(self) -> str | None:
        return self.status.get("peeringId")

    @property
    def state(self) -> str | None:
        return self.status.get("connectionState")

    @property
    def has_ended(self) -> bool:
        return self.state is not None and State(self.state).ended


def selector_digest(member: MeshMember) -> str:
    """Return what a member with a selector is known by after a rename."""
    if member.vpc_selector is None:
        return ""
    what = json.dumps([member.account_id, member.region, member.vpc_selector.tags], sort_keys=True)
    return hashlib.sha256(what.encode()).hexdigest()[:10]
