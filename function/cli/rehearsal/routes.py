"""Compare tables before and after: the routes that change, and the traffic that moves."""

from collections.abc import Iterator

from function.api.fields import Cidr, Destination, Record
from function.plan.ranges import inside
from function.snapshot import SeenRoute, Table, Vpc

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
    action: str  # add, replace or remove.
    destination: str
    target: str  # The route's. For a removal, the one that it had.
    today: str | None  # Where the destination's traffic goes. None: it is dropped.
    then: str | None
    except_for: tuple[str, ...] = ()  # Narrower routes, which keep their traffic.


class TableChange(Record):
    vpc: str
    id: str
    name: str | None
    new: bool
    main: bool
    subnets: tuple[str, ...]
    routes: tuple[RouteChange, ...]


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
                routes=changes,
            )


def _routes(table: Table) -> dict[Destination, SeenRoute]:
    return {**table.by_destination, **{s.route.destination: s for s in table.aws_routes}}


def _changes(vpc: Vpc, before: Table, after: Table) -> Iterator[RouteChange]:
    old, new = _routes(before), _routes(after)
    for to, seen in (old | new).items():
        if to in old and to in new and old[to].route == new[to].route:
            continue
        narrower = (
            str(cidr)
            for cidr, other in _ranges(vpc, after)
            if not isinstance(to, str) and cidr != to and inside(cidr, [to])
            if other.route.target != seen.route.target
        )
        yield RouteChange(
            action="add" if to not in old else "replace" if to in new else "remove",
            destination=str(to),
            target=seen.route.target,
            today=_path(vpc, before, to),
            then=_path(vpc, after, to),
            except_for=tuple(narrower),
        )


def _ranges(vpc: Vpc, table: Table) -> Iterator[tuple[Cidr, SeenRoute]]:
    for to, seen in table.by_destination.items():
        if not isinstance(to, str):
            yield to, seen
        elif contents := vpc.prefix_lists.get(to):
            yield from ((cidr, seen) for cidr in contents.cidrs)


def _path(vpc: Vpc, table: Table, to: Destination) -> str | None:
    """Return the target of the longest prefix that holds all of a destination."""
    matches: list[tuple[Cidr, SeenRoute]]
    if isinstance(to, str):
        # A service's addresses are public, so without its endpoint the default route has them.
        matches = [(c, s) for c, s in _ranges(vpc, table) if c.version == 4 and not c.prefixlen]
    else:
        matches = [(c, s) for c, s in _ranges(vpc, table) if inside(to, [c])]
    # On equal prefixes a static range beats a prefix list, and that beats a propagated route.
    matches.sort(
        key=lambda m: (m[0].prefixlen, not m[1].propagated, m[1].route.destination == m[0])
    )
    best = _routes(table).get(to) if isinstance(to, str) else None
    best = best or (matches[-1][1] if matches else None)
    return best.route.target if best and best.active else None
