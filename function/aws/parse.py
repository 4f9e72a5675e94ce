"""EC2's replies on VPCs, tables and connections, as the topology's types."""

import functools
import ipaddress
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from function.topology.model import (
    ROUTE_FIELDS,
    Connection,
    DnsOption,
    End,
    Endpoint,
    PrefixList,
    SeenRoute,
    Side,
    State,
    Subnet,
    Table,
    Vpc,
)
from function.topology.ranges import Cidr, parse_range, spell

Item = Mapping[str, Any]


@functools.lru_cache(maxsize=32768)
def network(text: str) -> Cidr:
    """Parse a range, or raise ValueError if it has host bits."""
    cidr = parse_range(text)
    return cidr if str(cidr) == text else parse_range(str(ipaddress.ip_network(text)))


def tags(item: Item) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in item.get("Tags", ())}


def _cidrs(texts: Iterable[str | None]) -> tuple[Cidr, ...]:
    return tuple(dict.fromkeys(network(text) for text in texts if text))


def vpc_cidrs(item: Item) -> tuple[Cidr, ...]:
    return _cidrs(
        block[f"{family}CidrBlock"]
        for family in ("", "Ipv6")
        for block in item.get(f"{family}CidrBlockAssociationSet", ())
        if block[f"{family}CidrBlockState"]["State"] == "associated"
    )


def _side(info: Item, region: str, state: State) -> Side:
    # Only an active connection can have an option on.
    unshown = None if state is State.ACTIVE else False
    blocks = [info, *info.get("CidrBlockSet", ()), *info.get("Ipv6CidrBlockSet", ())]
    return Side(
        End(info.get("VpcId", ""), info.get("Region", region), info.get("OwnerId")),
        _cidrs(block.get("CidrBlock") or block.get("Ipv6CidrBlock") for block in blocks),
        DnsOption(info.get("PeeringOptions", {}).get("AllowDnsResolutionFromRemoteVpc", unshown)),
    )


def connection(item: Item, region: str) -> Connection:
    state = State(item["Status"]["Code"])
    return Connection(
        item["VpcPeeringConnectionId"],
        state,
        _side(item["RequesterVpcInfo"], region, state),
        _side(item["AccepterVpcInfo"], region, state),
        item["Status"].get("Message", ""),
        tags(item),
        item["ExpirationTime"].timestamp() if "ExpirationTime" in item else None,
    )


@functools.lru_cache(maxsize=4096)
def _route(values: tuple[str | None, ...]) -> SeenRoute | None:
    """Parse a route once. A large VPC has the same ones in every table."""
    fields = zip(ROUTE_FIELDS, values, strict=True)
    return SeenRoute.parse({name: value for name, value in fields if value is not None})


def table(item: Item, aws_lists: Collection[str]) -> Table:
    associations = [
        association
        for association in item.get("Associations", ())
        if association.get("AssociationState", {}).get("State") not in ("disassociated", "failed")
    ]
    # EC2 promises no order, and a mirror that reorders would change on every call.
    seen = sorted(
        filter(None, (_route(tuple(map(r.get, ROUTE_FIELDS))) for r in item.get("Routes", ()))),
        key=lambda s: (spell(s.route.destination), s.route.targets),
    )
    return Table(
        id=item["RouteTableId"],
        routes=tuple(s for s in seen if s.route.destination not in aws_lists),
        aws_routes=tuple(s for s in seen if s.route.destination in aws_lists),
        tags=tags(item),
        main=any(association.get("Main") for association in associations),
        subnets=tuple(sorted(a["SubnetId"] for a in associations if "SubnetId" in a)),
        gateway=next((a["GatewayId"] for a in associations if "GatewayId" in a), None),
    )


def endpoint(item: Item) -> Endpoint:
    return Endpoint(
        item["VpcEndpointId"],
        item["ServiceName"],
        item["State"].lower(),
        frozenset(item.get("RouteTableIds", ())),
        tags(item),
        item.get("PolicyDocument"),
    )


def subnet(item: Item) -> Subnet:
    cidrs = _cidrs([item.get("CidrBlock")]) + vpc_cidrs(item)
    return Subnet(cidrs, tags(item), item.get("AvailabilityZone", ""))


def vpc(
    item: Item,
    region: str,
    tables: Iterable[Item],
    lists: Mapping[str, PrefixList],
    connections: Iterable[Connection] = (),
    endpoints: Iterable[Endpoint] = (),
) -> Vpc:
    id_, aws_lists = item["VpcId"], {id_ for id_, each in lists.items() if each.aws_owned}
    parsed = (table(each, aws_lists) for each in tables if each["VpcId"] == id_)
    return Vpc(
        id=id_,
        account=item.get("OwnerId"),
        region=region,
        cidrs=vpc_cidrs(item),
        tables={t.id: t for t in sorted(parsed, key=lambda t: t.id)},
        connections={c.id: c for c in sorted(connections, key=lambda c: c.id) if c.joins(id_)},
        endpoints={e.id: e for e in sorted(endpoints, key=lambda e: e.id)},
        prefix_lists=lists,
        tags=tags(item),
        dhcp_options=item.get("DhcpOptionsId"),
    )
