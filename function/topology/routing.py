"""Where a table sends a packet."""

from collections.abc import Iterable, Iterator

from function.topology.model import Route, SeenRoute, Table, Vpc
from function.topology.ranges import Cidr, inside, overlap, pieces
from function.topology.spans import Spans

LOCAL = "local"
AT_RANDOM = "whichever of its prefix lists' targets AWS has picked"


def expand(vpc: Vpc, routes: Iterable[SeenRoute]) -> Iterator[tuple[Cidr, SeenRoute]]:
    """Yield each range of each route, with those of its prefix list."""
    for seen in routes:
        destination = seen.route.destination
        if not isinstance(destination, str):
            yield destination, seen
        elif contents := vpc.prefix_lists.get(destination):
            yield from ((cidr, seen) for cidr in contents.cidrs)


def unreadable(vpc: Vpc, table: Table) -> dict[str, str]:
    """Return the prefix lists that make a lookup in the table a guess, each with its error."""
    lists = vpc.prefix_lists.items()
    return {id_: each.error for id_, each in lists if each.error and id_ in table.by_destination}


def is_dead(vpc: Vpc, seen: SeenRoute) -> bool:
    """Tell whether a route goes to a connection that has ended."""
    if not seen.route.target.startswith("pcx-"):
        return False
    connection = vpc.connections.get(seen.route.target)
    # A missing connection may only be new. A blackhole as well says that it is gone.
    return connection.state.ended if connection else seen.blackhole


def rivals(
    vpc: Vpc, routes: Iterable[SeenRoute], cidr: Cidr, target: str | None
) -> Iterator[tuple[Cidr, Route]]:
    """Yield the ranges that a route to a target would take traffic from, or lose it to."""
    for other, seen in expand(vpc, routes):
        yields = other.prefixlen == 0 and other != cidr  # A default route is there for that.
        if overlap(cidr, other) and not (
            yields or seen.route.goes_to(target) or is_dead(vpc, seen)
        ):
            yield other, seen.route


def _winners(routes: Iterable[tuple[Cidr, SeenRoute]]) -> dict[Cidr, SeenRoute]:
    """Return the route that counts for each range, of those from `expand`."""
    winners: dict[Cidr, SeenRoute] = {}
    # On equal prefixes a static range beats a prefix list, and that beats a propagated route.
    for cidr, seen in sorted(
        routes, key=lambda m: (m[1].propagated, isinstance(m[1].route.destination, str))
    ):
        first = winners.setdefault(cidr, seen).route
        tied = isinstance(first.destination, str) and not seen.propagated
        if tied and first.targets != seen.route.targets:
            winners[cidr] = SeenRoute(Route(first.destination, (("GatewayId", AT_RANDOM),)))
    return winners


def _near(vpc: Vpc, table: Table, cidr: Cidr) -> dict[Cidr, SeenRoute]:
    """Return the winners among the routes that overlap a range."""
    return _winners(match for match in expand(vpc, table.near(cidr)) if overlap(match[0], cidr))


def _longest(winners: dict[Cidr, SeenRoute], holders: list[Cidr]) -> str | None:
    best = winners[max(holders, key=lambda cidr: cidr.prefixlen)] if holders else None
    return best.route.target if best and best.active else None


def lookup(vpc: Vpc, table: Table, cidr: Cidr) -> str | None:
    """Return the target of the longest prefix that holds all of a range. None: it is dropped."""
    best = winner(vpc, table, cidr)
    return best.route.target if best and best.active else None


def winner(vpc: Vpc, table: Table, cidr: Cidr) -> SeenRoute | None:
    """Return the route of the longest prefix that holds all of a range, even if it drops it."""
    winners = _near(vpc, table, cidr)
    holders = [wide for wide in winners if inside(cidr, [wide])]
    return winners[max(holders, key=lambda wide: wide.prefixlen)] if holders else None


def sent_to(vpc: Vpc, table: Table, target: str, ranges: Iterable[Cidr]) -> tuple[Cidr, ...]:
    """Return the parts of some ranges that a table sends to a target."""
    sent: list[Cidr] = []
    for cidr in ranges if target in table.by_target else ():
        winners = _near(vpc, table, cidr)
        sent += (part for part, held in pieces(cidr, winners) if _longest(winners, held) == target)
    return tuple(sent)


def by_prefix(vpc: Vpc, table: Table) -> list[tuple[Spans, SeenRoute]]:
    """Return a table's ranges with the local ones, so that the first match wins."""
    winners = {c: SeenRoute(Route(c, (("GatewayId", LOCAL),))) for c in vpc.cidrs}
    for cidr, seen in _winners(expand(vpc, table.routes)).items():
        if not (seen.propagated and inside(cidr, vpc.cidrs)):
            winners[cidr] = seen
    ranked = sorted(winners, key=lambda cidr: -cidr.prefixlen)
    return [(Spans.of(cidr), winners[cidr]) for cidr in ranked]


def split(
    ranked: Iterable[tuple[Spans, SeenRoute]], addresses: Spans
) -> Iterator[tuple[Spans, SeenRoute | None]]:
    """Split addresses by the route that they take, of those from `by_prefix`."""
    for held, seen in ranked:
        if part := addresses & held:
            yield part, seen
            addresses -= part
    if addresses:
        yield addresses, None
