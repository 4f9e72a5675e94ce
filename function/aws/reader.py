"""Blocking reads of EC2's VPCs, tables and connections."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

from function.aws import parse
from function.aws.clients import NOT_SAVED, STALE, Clients, Place, ReadError, find
from function.aws.parse import Item
from function.aws.prefix_lists import PrefixLists
from function.topology.model import Connection, Subnet, Vpc
from function.topology.ranges import Cidr


def _whole(vpc: Vpc, endpoints: Collection[str] | None = None) -> Vpc:
    """Return a VPC, or raise ReadError if its replies contradict each other.

    Args:
        endpoints: The IDs of its endpoints of every type, if they were read.
    """
    tables = vpc.tables.values()
    if not any(table.main for table in tables):
        raise ReadError(
            f"AWS shows no main route table of {vpc.id}, though every VPC has one", STALE
        )
    # An endpoint in a route to any other destination may be another VPC's.
    served = (s for t in tables for s in t.aws_routes if s.route.target.startswith("vpce-"))
    unlisted = [
        *(s for s in served if endpoints is not None and s.route.target not in endpoints),
        *(
            seen
            for table in tables
            for seen in table.routes
            if seen.route.target.startswith("pcx-") and seen.route.target not in vpc.connections
        ),
    ]
    if target := next((seen.route.target for seen in unlisted if seen.active), None):
        raise ReadError(f"AWS does not show {target}, though a route to it is active", STALE)
    return vpc


def _by_vpc(items: Iterable[Item]) -> Mapping[str, list[Item]]:
    found = defaultdict[str, list[Item]](list)
    for item in items:
        found[item["VpcId"]].append(item)
    return found


def _by_side(connections: Iterable[Connection]) -> Mapping[str, list[Connection]]:
    found = defaultdict[str, list[Connection]](list)
    for connection in connections:
        for side in connection.sides:
            found[side.end.vpc].append(connection)
    return found


class Reader:
    """Reads whole VPCs, or parts of them."""

    def __init__(self, clients: Clients, clock: Callable[[], float]) -> None:
        self._clients, self._clock = clients, clock
        self.lists = PrefixLists(clients, clock)

    def _tables(self, place: Place, vpcs: Iterable[str]) -> list[dict[str, Any]]:
        # A page that is asked for holds 100 tables at most. Unasked, EC2 chooses, and the size of a
        # batch, or the quota of tables in a VPC, bounds the reply.
        return find(self._clients, place, "DescribeRouteTables", "vpc-id", vpcs, page=None)

    def associations(self, place: Place, vpc: str) -> list[tuple[str, str]]:
        """Return each subnet that has a table of its own, and that table."""
        return [
            (each["SubnetId"], item["RouteTableId"])
            for item in self._tables(place, [vpc])
            for each in item.get("Associations", ())
            if "SubnetId" in each
        ]

    def cidrs(self, place: Place, vpcs: Iterable[str]) -> dict[str, tuple[Cidr, ...]]:
        """Return some VPCs' ranges. If there is no such VPC, it has none."""
        items = find(self._clients, place, "DescribeVpcs", "vpc-id", vpcs := list(vpcs))
        return dict.fromkeys(vpcs, ()) | {item["VpcId"]: parse.vpc_cidrs(item) for item in items}

    def all_cidrs(self, place: Place) -> dict[str, tuple[Cidr, ...]]:
        """Return the ranges of every VPC that an account sees in a region."""
        return {item["VpcId"]: parse.vpc_cidrs(item) for item in self._owned(place, None)}

    def whole(
        self, place: Place, ids: Collection[str], account: str | None = None
    ) -> dict[str, Vpc | ReadError]:
        """Return those of some VPCs that there are, in five calls. The account is the place's.

        A VPC whose replies contradict each other is an error, and the others are not.
        """
        vpcs: dict[str, Vpc | ReadError] = {}
        own: dict[str, dict[str, Any]] = {}
        for item in find(self._clients, place, "DescribeVpcs", "vpc-id", ids):
            if account in (None, owner := item.get("OwnerId", account)):
                own[item["VpcId"]] = item
            else:
                vpcs[item["VpcId"]] = Vpc(item["VpcId"], owner, shared=True)
        action = "DescribeVpcPeeringConnections"
        listed = {
            item["VpcPeeringConnectionId"]: item
            for side in ("requester", "accepter")
            for item in find(self._clients, place, action, f"{side}-vpc-info.vpc-id", own)
        }
        connections = _by_side(parse.connection(item, place.region) for item in listed.values())
        try:
            endpoints = _by_vpc(find(self._clients, place, "DescribeVpcEndpoints", "vpc-id", own))
            endpoints_read = True
        except ReadError as error:
            if error.code != NOT_SAVED:
                raise
            endpoints, endpoints_read = _by_vpc(()), False
        # The tables come last, so that they are the newest part of a read before a write.
        items, read_at = self._tables(place, own), self._clock()
        tables = self._with_lists(place, items)
        for id_, item in own.items():
            of_type = (e for e in endpoints[id_] if e.get("VpcEndpointType") == "Gateway")
            gateways = [*map(parse.endpoint, of_type)]
            lists = self.lists.used_by(place, tables[id_], {gateway.id for gateway in gateways})
            vpc = parse.vpc(item, place.region, tables[id_], lists, connections[id_], gateways)
            every = {e["VpcEndpointId"] for e in endpoints[id_]} if endpoints_read else None
            vpc = replace(vpc, read_at=read_at, endpoints_read=endpoints_read)
            try:
                vpcs[id_] = _whole(vpc, every)
            except ReadError as error:
                vpcs[id_] = error
        return vpcs

    def _with_lists(self, place: Place, tables: list[dict[str, Any]]) -> Mapping[str, list[Item]]:
        """Return tables by VPC, once the prefix lists of all have been read in one call."""
        self.lists.used_by(place, tables)
        return _by_vpc(tables)

    def connections(self, place: Place) -> dict[str, Connection]:
        """Return those of all of an account's VPCs, by ID."""
        key = "VpcPeeringConnections"
        items = self._clients.describe(place, f"Describe{key}", key, MaxResults=1000)
        return {c.id: c for c in (parse.connection(item, place.region) for item in items)}

    def _owned(self, place: Place, account: str | None) -> list[dict[str, Any]]:
        found = self._clients.describe(place, "DescribeVpcs", "Vpcs", MaxResults=1000)
        # A VPC that is shared with an account is listed there too, without its connections.
        return [item for item in found if account in (None, item.get("OwnerId"))]

    def vpcs(self, place: Place, account: str | None = None) -> list[Vpc]:
        """Return an account's VPCs, less endpoints. More VPCs take more pages, not more calls."""
        found = self._owned(place, account)
        return list(map(_whole, self._with_contents(place, found))) if found else []

    def search(self, place: Place, account: str | None, whole: Set[str]) -> dict[str, Vpc]:
        """Answer a Search. A VPC to be read whole is left out if its replies contradict."""
        found = self._owned(place, account)
        if not whole:
            return {item["VpcId"]: parse.vpc(item, place.region, (), {}) for item in found}
        vpcs = {}
        for vpc in self._with_contents(place, found, whole):
            with contextlib.suppress(ReadError):
                vpcs[vpc.id] = _whole(vpc) if vpc.id in whole else vpc
        return vpcs

    def _with_contents(
        self, place: Place, found: list[dict[str, Any]], only: Set[str] | None = None
    ) -> Iterator[Vpc]:
        """Yield VPCs with their connections. All, or only some, also have tables and subnets."""
        connections = _by_side(self.connections(place).values())
        items = (
            self._tables(place, only)
            if only
            else self._clients.describe(place, "DescribeRouteTables", "RouteTables", MaxResults=100)
        )
        tables = self._with_lists(place, items)
        subnets = self.subnets(place, only or [item["VpcId"] for item in found])
        for item in found:
            id_ = item["VpcId"]
            lists = self.lists.used_by(place, tables[id_])
            vpc = parse.vpc(item, place.region, tables[id_], lists, connections[id_])
            yield replace(vpc, subnets=subnets.get(id_))

    def subnets(self, place: Place, vpcs: Collection[str]) -> dict[str, dict[str, Subnet]]:
        subnets: dict[str, dict[str, Subnet]] = {vpc: {} for vpc in vpcs}
        items = find(self._clients, place, "DescribeSubnets", "vpc-id", vpcs)
        for item in sorted(items, key=lambda item: item["SubnetId"]):
            subnets[item["VpcId"]][item["SubnetId"]] = parse.subnet(item)
        return subnets

    def peers(self, place: Place, vpcs: Collection[str]) -> dict[str, Vpc]:
        """Return the tables of many VPCs at once, but not of one whose main table is left out."""
        tables = self._with_lists(place, self._tables(place, vpcs))
        read = (
            parse.vpc({"VpcId": id_}, place.region, own, self.lists.used_by(place, own))
            for id_, own in tables.items()
        )
        return {vpc.id: vpc for vpc in read if any(table.main for table in vpc.tables.values())}
