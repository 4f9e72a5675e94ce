"""Blocking reads of EC2, parsed into snapshot types."""

import ipaddress
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from function.ack import routes
from function.api.fields import Cidr, spell
from function.aws.clients import Clients, Place
from function.snapshot import (
    Connection,
    End,
    Endpoint,
    PeerTable,
    PrefixList,
    SeenRoute,
    Side,
    State,
    Subnets,
    Table,
    Vpc,
)

Item = Mapping[str, Any]

_FILTER_VALUES = 200  # EC2's limit.
_CUSTOMER_LIST_SECONDS = 300
_MAX_LISTS = 4096
_ACK_NAMES = {
    "State": "state",
    "Origin": "origin",
    **{ec2: name for name, ec2 in (routes.DESTINATIONS | routes.TARGETS).items()},
}


def _tags(item: Item) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in item.get("Tags", ())}


def _cidrs(texts: Iterable[str | None]) -> tuple[Cidr, ...]:
    return tuple(dict.fromkeys(ipaddress.ip_network(text) for text in texts if text))


def _vpc_cidrs(item: Item) -> tuple[Cidr, ...]:
    return _cidrs(
        block[f"{family}CidrBlock"]
        for family in ("", "Ipv6")
        for block in item.get(f"{family}CidrBlockAssociationSet", ())
        if block[f"{family}CidrBlockState"]["State"] == "associated"
    )


def _side(info: Item, region: str) -> Side:
    blocks = [info, *info.get("CidrBlockSet", ()), *info.get("Ipv6CidrBlockSet", ())]
    return Side(
        End(info.get("VpcId", ""), info.get("Region", region), info.get("OwnerId")),
        _cidrs(block.get("CidrBlock") or block.get("Ipv6CidrBlock") for block in blocks),
        info.get("PeeringOptions", {}).get("AllowDnsResolutionFromRemoteVpc", False),
    )


def _connection(item: Item, region: str) -> Connection:
    return Connection(
        item["VpcPeeringConnectionId"],
        State(item["Status"]["Code"]),
        _side(item["RequesterVpcInfo"], region),
        _side(item["AccepterVpcInfo"], region),
        item["Status"].get("Message", ""),
        _tags(item),
        item["ExpirationTime"].timestamp() if "ExpirationTime" in item else None,
    )


def _routes(item: Item) -> list[SeenRoute]:
    spelled = (
        {_ACK_NAMES[key]: value for key, value in route.items() if key in _ACK_NAMES}
        for route in item.get("Routes", ())
    )
    # EC2 promises no order, and a mirror that reorders would change on every call.
    seen = filter(None, map(routes.read_seen, spelled))
    return sorted(seen, key=lambda s: (spell(s.route.destination), s.route.targets))


def _table(item: Item, aws_lists: Collection[str]) -> Table:
    associations = [
        association
        for association in item.get("Associations", ())
        if association.get("AssociationState", {}).get("State") not in ("disassociated", "failed")
    ]
    seen = _routes(item)
    return Table(
        id=item["RouteTableId"],
        routes=tuple(s for s in seen if s.route.destination not in aws_lists),
        aws_routes=tuple(s for s in seen if s.route.destination in aws_lists),
        tags=_tags(item),
        main=any(association.get("Main") for association in associations),
        subnets=tuple(sorted(a["SubnetId"] for a in associations if "SubnetId" in a)),
        gateway=next((a["GatewayId"] for a in associations if "GatewayId" in a), None),
    )


def _endpoint(item: Item) -> Endpoint:
    return Endpoint(
        item["VpcEndpointId"],
        item["ServiceName"],
        item["State"].lower(),
        frozenset(item.get("RouteTableIds", ())),
        _tags(item),
    )


def _vpc(
    item: Item,
    tables: Iterable[Item],
    lists: Mapping[str, PrefixList | None],
    connections: Iterable[Connection],
    endpoints: Iterable[Endpoint],
) -> Vpc:
    aws_lists = {id_ for id_, contents in lists.items() if contents is None}
    parsed = sorted((_table(table, aws_lists) for table in tables), key=lambda table: table.id)
    return Vpc(
        id=item["VpcId"],
        account=item.get("OwnerId"),
        cidrs=_vpc_cidrs(item),
        tables={table.id: table for table in parsed},
        connections={c.id: c for c in sorted(connections, key=lambda c: c.id)},
        endpoints={e.id: e for e in sorted(endpoints, key=lambda e: e.id)},
        prefix_lists={id_: contents for id_, contents in lists.items() if contents},
        name=_tags(item).get("Name"),
    )


class Reader:
    """Reads by filter, never by ID: an unknown ID is an error, an unmatched filter is not."""

    def __init__(self, clients: Clients, clock: Callable[[], float]) -> None:
        self._clients = clients
        self._clock = clock
        # When each list was read, and its contents. An AWS-owned list has None, for good.
        self._lists: dict[tuple[Place, str], tuple[float, PrefixList | None]] = {}

    def _find(
        self,
        place: Place,
        action: str,
        name: str,
        values: Iterable[str],
        *,
        page: int | None = 1000,
    ) -> list[dict[str, Any]]:
        values = sorted(values)
        key = action.removeprefix("Describe").removeprefix("Managed")
        return [
            item
            for start in range(0, len(values), _FILTER_VALUES)
            for item in self._clients.describe(
                place,
                action,
                key,
                Filters=[{"Name": name, "Values": values[start : start + _FILTER_VALUES]}],
                **({"MaxResults": page} if page else {}),
            )
        ]

    def _tables(self, place: Place, vpcs: Iterable[str]) -> list[dict[str, Any]]:
        # A page that is asked for holds 100 tables at most. Unasked, EC2 chooses, and the quota of
        # tables in a VPC bounds the reply.
        return self._find(place, "DescribeRouteTables", "vpc-id", vpcs, page=None)

    def vpc_cidrs(self, place: Place, vpc: str) -> tuple[Cidr, ...]:
        """Return a VPC's ranges, or none if there is no such VPC."""
        items = self._find(place, "DescribeVpcs", "vpc-id", [vpc])
        return _vpc_cidrs(items[0]) if items else ()

    def vpc(self, place: Place, vpc: str) -> Vpc | None:
        found = self._find(place, "DescribeVpcs", "vpc-id", [vpc])
        if not found:
            return None
        connections = [
            _connection(item, place.region)
            for side in ("requester", "accepter")
            for item in self._find(
                place, "DescribeVpcPeeringConnections", f"{side}-vpc-info.vpc-id", [vpc]
            )
        ]
        endpoints = [
            _endpoint(item)
            for item in self._find(place, "DescribeVpcEndpoints", "vpc-id", [vpc])
            if item.get("VpcEndpointType") == "Gateway"
        ]
        # The tables come last, so that they are the newest part of a read before a write.
        items = self._tables(place, [vpc])
        return _vpc(found[0], items, self._prefix_lists(place, items), connections, endpoints)

    def vpcs(self, place: Place) -> list[Vpc]:
        """Return every VPC, without its endpoints. More VPCs take more pages, not more calls."""
        found = self._clients.describe(place, "DescribeVpcs", "Vpcs", MaxResults=1000)
        if not found:
            return []
        key = "VpcPeeringConnections"
        connections = [
            _connection(item, place.region)
            for item in self._clients.describe(place, f"Describe{key}", key, MaxResults=1000)
        ]
        items = self._clients.describe(place, "DescribeRouteTables", "RouteTables", MaxResults=100)
        lists = self._prefix_lists(place, items)
        return [
            _vpc(
                vpc,
                [item for item in items if item["VpcId"] == vpc["VpcId"]],
                lists,
                [connection for connection in connections if connection.joins(vpc["VpcId"])],
                (),
            )
            for vpc in found
        ]

    def _prefix_lists(self, place: Place, tables: Iterable[Item]) -> dict[str, PrefixList | None]:
        now = self._clock()
        ids = {r.get("DestinationPrefixListId") for t in tables for r in t.get("Routes", ())}
        known = {id_: self._lists.get((place, id_)) for id_ in ids if id_}
        lists = {
            id_: entry[1]
            for id_, entry in known.items()
            if entry and (entry[1] is None or now - entry[0] < _CUSTOMER_LIST_SECONDS)
        }
        if len(self._lists) > _MAX_LISTS:
            self._lists.clear()
        due = known.keys() - lists.keys()
        for item in self._find(
            place, "DescribeManagedPrefixLists", "prefix-list-id", due, page=100
        ):
            id_ = item["PrefixListId"]
            lists[id_] = None if item["OwnerId"].upper() == "AWS" else self._contents(place, item)
            self._lists[place, id_] = (now, lists[id_])
        return lists

    def _contents(self, place: Place, item: Item) -> PrefixList:
        entries = self._clients.describe(
            place, "GetManagedPrefixListEntries", "Entries", PrefixListId=item["PrefixListId"]
        )
        return PrefixList(
            6 if item.get("AddressFamily") == "IPv6" else 4,
            item.get("MaxEntries", len(entries)),
            _cidrs(entry["Cidr"] for entry in entries),
        )

    def subnets(self, place: Place, vpc: str) -> Subnets:
        items = self._find(place, "DescribeSubnets", "vpc-id", [vpc])
        return {item["SubnetId"]: _tags(item) for item in items}

    def peer_tables(self, place: Place, vpcs: Iterable[str]) -> dict[str, tuple[PeerTable, ...]]:
        """Return the tables of many peers at once, by VPC."""
        tables: dict[str, tuple[PeerTable, ...]] = {}
        for item in sorted(self._tables(place, vpcs), key=lambda item: item["RouteTableId"]):
            peering = (s for s in _routes(item) if s.active and s.route.target.startswith("pcx-"))
            table = PeerTable(item["RouteTableId"], tuple(seen.route for seen in peering))
            tables[item["VpcId"]] = (*tables.get(item["VpcId"], ()), table)
        return tables
