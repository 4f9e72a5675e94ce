"""Who an object or a resource belongs to."""

import hashlib
from dataclasses import dataclass

from function.api import NETWORK, PEERING
from function.api.peering import PeeringRef
from function.state.keys import KEY_PREFIX, PEER_SIDE_KEY


@dataclass(frozen=True)
class Owner:
    """Who an object belongs to. It holds no UID, so a restore from backup keeps it."""

    namespace: str
    name: str
    kind: str = PEERING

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

    def table_name(self, table: str) -> str:
        return f"{self.name}-{table}"
