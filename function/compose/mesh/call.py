"""A mesh's call, and what it needs to see."""

from dataclasses import dataclass

from function.api.errors import parse
from function.api.mesh import MeshSpec
from function.compose.call import Call


@dataclass(frozen=True, kw_only=True)
class MeshCall(Call):
    spec: MeshSpec


def of(base: Call, value: object, path: str) -> MeshCall:
    """Return the call, or raise InvalidError."""
    return MeshCall(**vars(base), spec=parse(MeshSpec, value, at=path))
