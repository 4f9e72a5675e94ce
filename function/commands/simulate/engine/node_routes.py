"""A cluster's own route controller, which adds and deletes a route for each node."""

import itertools
from collections.abc import Iterator

from function.commands.simulate.worlds.world import World
from function.sandbox.cloud import AwsError
from function.sandbox.world import Sandbox
from function.topology.ranges import Cidr

_NODES = 3
_ROUNDS = 100  # Enough to outlast a peering's writes. The tables that are shown then stand still.


def _nodes(pods: Cidr) -> Iterator[str]:
    """Return a few nodes' ranges, over and over."""
    ranges = itertools.islice(pods.subnets(new_prefix=24), 1, _NODES + 1)
    return itertools.cycle(map(str, ranges))


class NodeRoutes:
    """Changes a route in each table of a VPC that has a podCIDR, in each of the first rounds."""

    def __init__(self, world: World, sandbox: Sandbox) -> None:
        self._cloud = sandbox.cloud
        self._turns = [
            (self._cloud.add_target(vpc.id, "i"), self._cloud.tables(vpc.id), _nodes(vpc.pod_cidr))
            for vpc in world.vpcs
            if vpc.pod_cidr
        ]
        self._left: dict[tuple[str, str], bool] = {}  # Whether each route was left there.
        self.edits = self._round = 0
        self.undone = 0  # How many of its edits something else has taken back.

    @property
    def nodes(self) -> set[str]:
        """The targets of its routes."""
        return {node for node, _, _ in self._turns}

    def resume(self) -> None:
        """Change routes for as many rounds again."""
        self._round = 0

    def step(self) -> None:
        for (table, cidr), there in self._left.items():
            if (cidr in self._cloud.routes(table)) != there:
                self._left[table, cidr] = not there
                self.undone += 1
        self._round += 1
        for node, tables, nodes in self._turns if self._round <= _ROUNDS else ():
            cidr = next(nodes)
            for table in tables:
                self._toggle(table, cidr, node)

    def _toggle(self, table: str, cidr: str, node: str) -> None:
        there = self._cloud.routes(table).get(cidr)
        if there == node:
            self._cloud.delete_route(table, cidr)
        else:
            try:
                self._cloud.add_route(table, cidr, node)
            except AwsError:
                return  # The destination is another's, or the table is full.
        self._left[table, cidr] = there is None
        self.edits += 1
