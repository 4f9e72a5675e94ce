"""Which PeeringNetwork governs a VPC: of several, the first."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from function.api.applied import as_written
from function.api.errors import InvalidError, parse
from function.api.network import NetworkSpec
from function.api.objects import Object, timestamp, without_machinery


class Network(NamedTuple):
    """The PeeringNetwork that governs a VPC."""

    name: str
    created: float = 0
    spec: NetworkSpec | None = None  # None: it is invalid.


def read(obj: Object) -> Network:
    """Read a network as others see it. An invalid one still governs its VPC."""
    spec = None
    with contextlib.suppress(InvalidError):
        spec = parse(NetworkSpec, without_machinery(as_written(obj, "spec")), at="spec")
    created = timestamp(obj["metadata"].get("creationTimestamp"))
    return Network(obj["metadata"].get("name", ""), created, spec)


def claimed_vpc(vpc_id: object, deleted: object) -> str | None:
    """Return the VPC that a network claims, from its vpcId as typed and its deletionTimestamp."""
    return None if deleted else str(vpc_id).strip().lower()


def first(networks: Iterable[Network]) -> Network | None:
    """Return which of the networks that claim one VPC governs it."""
    return min(networks, key=lambda network: (network.created, network.name), default=None)
