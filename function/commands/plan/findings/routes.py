"""Compare tables before and after: the routes that change, and the traffic that moves."""

from collections.abc import Iterator
from ipaddress import IPv4Network

from function.api.fields import Record
from function.topology import routing
from function.topology.model import SeenRoute, Table, Vpc
from function.topology.ranges import Destination, inside, spell, without

BLACKHOLE = "blackhole"
_KINDS = {
    "cagw": "the carrier gateway",
    "eigw": "the egress-only gateway",
    "eni": "the network interface",
    "i": "the instance",
    "igw": "the internet gateway",
    "lgw": "the local gateway",
    "nat": "the NAT gateway",
    "pcx": "the peering",
    "tgw": "the transit gateway",
    "vgw": "the VPN gateway",
    "vpce": "the endpoint",
}


class RouteChange(Record):
    action: str
    """`add`, `replace`, `remove` or `blackhole`."""
    destination: str
    target: str  # The route's. For a removal, the one that it had.
    today: str | None
    """Where the traffic goes, or null if it is dropped."""
    then: str | None
    except_for: tuple[str, ...] = ()
    """Narrower routes, which keep their traffic."""
    cuts: bool = False
    """Traffic that gets through today loses its way, if only for a time."""


class TableChange(Record):
    vpc: str
    id: str
    name: str | None
    new: bool
    main: bool
    subnets: tuple[str, ...]
    routes: tuple[RouteChange, ...]
    blackholes: tuple[RouteChange, ...] = ()
    """Routes that stay, to a connection that goes."""


def way(target: str | None) -> str:
    """Describe where traffic goes."""
    if target is None:
        return "dropped"
    return f"by {_KINDS.get(target.partition('-')[0], 'the target')} {target}"


def compare(before: Vpc, after: Vpc) -> Iterator[TableChange]:
    for table in after.tables.values():
        old = before.tables.get(table.id)
        if changes := tuple(_changes(after, old or Table(table.id), table)):
            yield TableChange(
                vpc=after.id,
                id=table.id,
                name=table.tags.get("Name"),
                new=old is None,
                main=table.main,
                subnets=table.subnets,
                routes=tuple(c for c in changes if c.action != BLACKHOLE),
                blackholes=tuple(c for c in changes if c.action == BLACKHOLE),
            )


def _routes(table: Table) -> dict[Destination, SeenRoute]:
    return {**table.by_destination, **{s.route.destination: s for s in table.aws_routes}}


def _action(old: SeenRoute | None, new: SeenRoute | None) -> str | None:
    if old is None or new is None:
        return "add" if new else "remove"
    if old.route != new.route:
        return "replace"
    return BLACKHOLE if old.active and new.blackhole else None


def _changes(vpc: Vpc, before: Table, after: Table) -> Iterator[RouteChange]:
    old, new = _routes(before), _routes(after)
    for to, seen in (old | new).items():
        if not (action := _action(old.get(to), new.get(to))):
            continue
        today, then = _path(vpc, before, to), _path(vpc, after, to)
        near = [] if isinstance(to, str) else after.near(to)
        narrower = [
            cidr
            for cidr, other in routing.expand(vpc, near)
            if other is new[other.route.destination]
            if not isinstance(to, str) and cidr != to and inside(cidr, [to])
            if other.active and other.route.target != then
        ]
        moves = today not in (None, then) and (isinstance(to, str) or bool(without([to], narrower)))
        ends = action == "remove" or routing.is_dead(vpc, old.get(to, seen))
        yield RouteChange(
            action=action,
            destination=spell(to),
            target=seen.route.target,
            today=today,
            then=then,
            except_for=tuple(map(str, narrower)),
            cuts=moves and ends,
        )


def _path(vpc: Vpc, table: Table, to: Destination) -> str | None:
    if not isinstance(to, str):
        return routing.lookup(vpc, table, to)
    if seen := _routes(table).get(to):
        return seen.route.target if seen.active else None
    # A service's addresses are public, so without its endpoint the default route has them.
    return routing.lookup(vpc, table, IPv4Network("0.0.0.0/0"))
