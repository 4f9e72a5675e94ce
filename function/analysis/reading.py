"""Use what has been read of AWS, and note what is still to be read."""

from typing import Any, TypeVar

from function.topology.details import UNREAD, Unread
from function.topology.estate import Topology
from function.topology.model import Vpc
from function.topology.services import Kind, Read, Service

T = TypeVar("T")


class UnreadError(Exception):
    """An answer depends on something that was not read."""

    def __init__(self, unread: Unread, vpc: str | None) -> None:
        self.unread, self.vpc = unread, vpc


def known(part: T | Unread, vpc: str | None = None) -> T:
    """Return a part of a VPC. With none named, that is the one which asks."""
    if isinstance(part, Unread):
        raise UnreadError(part, vpc)
    return part


class Reading:
    """A topology, and the reads that one question has looked for in it."""

    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.missing: dict[Read, None] = {}
        self.parts: set[tuple[str, str]] = set()
        self._by_vpc: dict[Read, dict[str | None, list[Service]]] = {}

    def answer(self, read: Read) -> Any:
        if read not in self.topology.answers:
            self.missing[read] = None
        return self.topology.answers.get(read, UNREAD)

    def part(self, vpc: str, name: str) -> Any:
        """Return a field of a VPC's details."""
        self.parts.add((vpc, name))
        return getattr(self.topology.details_of(vpc), name)

    def of(self, vpc: Vpc, kind: Kind, id_: str = "") -> Any:
        """Return a reply of a VPC's account and region, or raise UnreadError."""
        return known(self.answer(Read(kind, vpc.account, vpc.region, id_)), vpc.id)

    def services(self, vpc: Vpc, kind: Kind, id_: str = "") -> list[Service]:
        """Return those of such a reply that may be in the VPC. An account can have thousands."""
        read = Read(kind, vpc.account, vpc.region, id_)
        if read not in self._by_vpc:
            found: dict[str | None, list[Service]] = {}
            for each in self.of(vpc, kind, id_):
                found.setdefault(each.vpc, []).append(each)
            self._by_vpc[read] = found
        return [each for key in (vpc.id, None) for each in self._by_vpc[read].get(key, ())]
