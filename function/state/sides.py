"""A VpcPeering that a mesh has composed: one side of one of its pairs."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from function.api import protection
from function.api.common import DeletionPolicy
from function.api.fields import Record
from function.api.mesh import MeshMember
from function.api.objects import Object, timestamp, without_machinery
from function.api.peering import Role
from function.api.status import Condition, Phase
from function.state import keys
from function.topology.model import End, State


class Membership(Record):
    """Why a VPC is in the mesh."""

    member: str
    selector: str = ""  # A digest of the member's vpcSelector and its place.
    account: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Side:
    """A mesh has up to 2,000, and looks at each in every call. So all is worked out on reading."""

    namespace: str
    name: str
    created: float
    spec: Object
    source: End
    peer: End
    accepts: bool
    record: Membership
    peer_record: Membership  # The peer may have no side of its own yet.
    phase: str
    message: str
    warnings: Sequence[str]
    unmet: Mapping[str, Condition]  # Its conditions that are false, by type.
    connection: str | None
    state: str | None
    current: bool  # Its status is that of its spec.
    deleting: bool
    policy: DeletionPolicy | None  # In force. None: it is changing.

    @classmethod
    def read(cls, obj: Object) -> "Side":
        """Read an object, or raise KeyError or ValueError."""
        metadata, spec, status = obj["metadata"], obj["spec"], obj.get("status") or {}
        record = Membership.model_validate_json(metadata["annotations"][keys.MEMBERSHIP])
        return cls(
            namespace=metadata["namespace"],
            name=metadata["name"],
            created=timestamp(metadata.get("creationTimestamp")),
            spec=without_machinery(spec),
            source=End(spec["sourceVpcId"], spec["region"], record.account),
            peer=End(spec["peerVpcId"], spec["peerRegion"], spec.get("peerOwnerId")),
            accepts=spec.get("role") == Role.ACCEPTER,
            record=record,
            peer_record=Membership.model_validate_json(
                metadata["annotations"][keys.PEER_MEMBERSHIP]
            ),
            phase=str(status.get("phase", Phase.REQUESTING)),
            message=status.get("message", ""),
            warnings=status.get("warnings", ()),
            unmet={
                each["type"]: Condition(False, str(each.get("reason")), each.get("message", ""))
                for each in status.get("conditions", ())
                if each.get("status") == "False"
            },
            connection=status.get("peeringId"),
            state=status.get("connectionState"),
            current=status.get("observedGeneration") == metadata.get("generation"),
            deleting="deletionTimestamp" in metadata,
            policy=protection.policy_in_force(obj),
        )

    @property
    def has_ended(self) -> bool:
        return self.state is not None and State(self.state).ended


def selector_digest(member: MeshMember) -> str:
    """Return what a member with a selector is known by after a rename."""
    if member.vpc_selector is None:
        return ""
    what = json.dumps([member.account_id, member.region, member.vpc_selector.tags], sort_keys=True)
    return hashlib.sha256(what.encode()).hexdigest()[:10]
