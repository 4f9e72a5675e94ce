"""Several VPCs, with all that was read of them."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from function.topology.details import NO_DETAILS, Details
from function.topology.model import Connection, Side, Vpc
from function.topology.services import Read

# By flow: each trace that was made of it, after all that it was made from.
Traces = dict[Hashable, list[tuple[object, Any]]]


@dataclass(frozen=True)
class Topology:
    """Any number of VPCs."""

    vpcs: Mapping[str, Vpc] = field(default_factory=dict)
    details: Mapping[str, Details] = field(default_factory=dict, kw_only=True)  # By VPC.
    answers: Mapping[Read, Any] = field(default_factory=dict, kw_only=True)  # Or `Unread`.
    traces: Traces | None = field(default=None, kw_only=True, compare=False)

    def details_of(self, vpc: str | None) -> Details:
        return self.details.get(vpc or "", NO_DETAILS)

    @functools.cached_property
    def connections(self) -> Mapping[str, Connection]:
        """Each connection once: as its requester sees it, if that VPC was read."""
        views = [(c, vpc) for vpc in self.vpcs.values() for c in vpc.connections.values()]
        views.sort(key=lambda view: (view[0].id, view[0].requester.end.vpc == view[1].id))
        return {connection.id: connection for connection, _ in views}

    def connection_between(self, one: str, other: str) -> Connection | None:
        """Ask both VPCs, since a peer is read without its connections."""
        return self.vpcs[one].connection_with(other) or self.vpcs[other].connection_with(one)

    @functools.cached_property
    def connections_by_vpc(self) -> Mapping[str, Sequence[Connection]]:
        """Each VPC's connections, as far as any VPC that was read shows them."""
        found: dict[str, list[Connection]] = {}
        for connection in self.connections.values():
            for side in connection.sides:
                found.setdefault(side.end.vpc, []).append(connection)
        return found

    def region_of(self, vpc: str) -> str | None:
        """Return the region of a VPC that was read, or that a connection shows."""
        if vpc in self.vpcs:
            return self.vpcs[vpc].region
        return next((c.near(vpc).end.region for c in self.connections_by_vpc.get(vpc, ())), None)

    def vpcs_of(self, connection: Connection) -> list[Vpc]:
        """Return those of a connection's VPCs that were read."""
        return [self.vpcs[side.end.vpc] for side in connection.sides if side.end.vpc in self.vpcs]

    def vpc_of(self, side: Side) -> Vpc:
        """Return a side's VPC, or if that was not read, what the connection shows of it."""
        end = side.end
        return self.vpcs.get(end.vpc) or Vpc(end.vpc, end.account, side.cidrs, region=end.region)
