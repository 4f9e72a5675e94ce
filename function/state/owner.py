"""Who an object or a resource belongs to: which XR, and which cluster."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from function.api import NETWORK, PEERING
from function.api.objects import Address
from function.api.peering import PeeringRef
from function.state.keys import CLUSTER_TAG, KEY_PREFIX, OWNER_TAG, PEER_SIDE_KEY, side_key


class Owner(Address):
    """An address, as annotations, tags and names spell it."""

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" + ("" if self.kind == PEERING else f"/{self.kind}")

    @classmethod
    def parse(cls, text: str) -> "Owner":
        namespace, name, kind, *_ = [*text.split("/"), "", ""]
        return cls(namespace, name, kind or PEERING)

    @classmethod
    def from_tag(cls, tag: str | None, operator: str) -> "Owner | None":
        """Return the owner in an ownership tag, if this operator wrote it."""
        writer, _, owner = (tag or "").partition("/")
        return cls.parse(owner) if writer == operator else None

    def other(self, ref: PeeringRef) -> "Owner":
        """Return the owner that a field of this one's spec names."""
        return Owner(ref.namespace or self.namespace, ref.name, ref.kind or self.kind)

    def far_side(self, namespace: str) -> dict[str, str]:
        """Return the address of its peerSide's peering. The namespace serves if it has none."""
        return {"name": self.object_name(PEER_SIDE_KEY), "namespace": self.namespace or namespace}

    def composes(self, other: "Owner") -> bool:
        """Tell whether another is the peering of this one's peerSide."""
        return other == Owner(**self.far_side(other.namespace))

    @property
    def is_network(self) -> bool:
        return self.kind == NETWORK

    def tag(self, operator: str) -> str:
        return f"{operator}/{self}"

    def object_name(self, key: str) -> str:
        """Return a name of at most 63 characters, which no other owner or key has."""
        digest = hashlib.sha256(f"{self}/{key}".encode()).hexdigest()[:10]
        part = key.removeprefix(KEY_PREFIX)
        return f"{self.name[: 51 - len(part)].rstrip('-.')}-{part}-{digest}"

    def side_name(self, source: str, peer: str) -> str:
        """Return the name of a mesh's peering from one VPC to another, of 63 characters at most."""
        digest = hashlib.sha256(f"{self}/{side_key(source, peer)}".encode()).hexdigest()[:8]
        ends = (vpc.removeprefix("vpc-") for vpc in (source, peer))
        return "-".join((self.name[:18].rstrip("-."), *ends, digest))

    def table_name(self, table: str) -> str:
        return f"{self.name}-{table}"


class ClusterIdentity(NamedTuple):
    """How a cluster tells what is its own. It changes and deletes nothing else."""

    operator: str
    id: str | None = None  # With none, nothing is judged by it.
    previous_ids: tuple[str, ...] = ()

    def is_foreign(self, carried: str | None) -> bool:
        """Tell whether an ID that something carries is another cluster's."""
        return self.id is not None and carried not in (None, self.id, *self.previous_ids)

    def to_carry(self, carried: str | None) -> str | None:
        """Return the ID that something is to carry from now on."""
        return carried if self.id is None or self.is_foreign(carried) else self.id

    def owner_of(self, tags: Mapping[str, str]) -> Owner | None:
        """Return whose a resource is, if this cluster tagged it."""
        if self.is_foreign(tags.get(CLUSTER_TAG)):
            return None
        return Owner.from_tag(tags.get(OWNER_TAG), self.operator)
