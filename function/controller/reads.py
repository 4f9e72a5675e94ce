"""The VPCs whose passes are due together share one read. Nothing of it outlives those passes."""

import threading
from collections.abc import Iterator, Mapping

from function.aws import batches
from function.controller.ec2 import Ec2
from function.controller.schedule import Memory
from function.topology.model import End, Vpc


class SharedRead:
    """Of some VPCs of one account and region. The first pass that needs it makes it."""

    def __init__(self, ec2: Ec2, vpcs: Mapping[End, Memory]) -> None:
        self.vpcs, self._ec2, self._lock = vpcs, ec2, threading.Lock()
        self._found: dict[End, Vpc | Exception | None] | None = None

    def take(self, vpc: End) -> Vpc | None:
        """Return a VPC, or none if there is no such VPC. Or raise ReadError."""
        with self._lock:
            if self._found is None:
                self._found = self._read(list(self.vpcs))
            found = self._found
        seen = (found if vpc in found else self._read([vpc])).pop(vpc)
        self.vpcs[vpc].size = batches.size(seen, self.vpcs[vpc].size)
        if isinstance(seen, Exception):
            raise seen
        return seen

    def _read(self, vpcs: list[End]) -> dict[End, Vpc | Exception | None]:
        """Return what was read. It is nothing if each VPC is to be read by itself."""
        try:
            found = self._ec2.vpcs(vpcs[0].account, vpcs[0].region, [each.vpc for each in vpcs])
        except Exception as error:  # noqa: BLE001 - each pass raises it, or tries again.
            return dict.fromkeys(vpcs if len(vpcs) == 1 or batches.is_general(error) else (), error)
        return {vpc: found.get(vpc.vpc) for vpc in vpcs}


def share(ec2: Ec2, due: Mapping[End, Memory]) -> Iterator[SharedRead]:
    by_place: dict[tuple[str | None, str], dict[End, int]] = {}
    for vpc, memory in due.items():
        by_place.setdefault((vpc.account, vpc.region), {})[vpc] = memory.size
    for sizes in by_place.values():
        while batch := batches.fill(sizes.items()):
            yield SharedRead(ec2, {vpc: due[vpc] for vpc in batch})
            for vpc in batch:
                del sizes[vpc]
