"""A range that the peer gains after the peering is routed takes nobody's traffic."""

from collections.abc import Iterable, Iterator

from function.plan.routes import policy
from function.plan.routes.policy import Grant
from function.plan.types.call import VpcView
from function.topology import routing
from function.topology.model import Table
from function.topology.ranges import Cidr, inside, parse_range, pieces

_PRIVATE = (*(cidr for cidr in policy.DEFAULT_CIDRS if cidr.version == 4), parse_range("fc00::/7"))
_TO_THE_INTERNET = ("igw-", "eigw-", "nat-")


def objection(
    view: VpcView, cidr: Cidr, connection: str | None, tables: Iterable[Table], grant: Grant | None
) -> str | None:
    """Return why a new range of the peer is not routed unasked, or None if it is."""
    if grant and any(cidr in (rule.cidrs or ()) for rule in grant.rules.values()):
        return None
    causes = (cause for table in tables for cause in _in_use(view, table, cidr, connection))
    cause = next(causes, None) if inside(cidr, _PRIVATE) else "it is not a private range"
    by_rule = ", or have a rule of the network name exactly it" if grant else ""
    return cause and (
        f"the peer's new range {cidr} is not routed, since {cause}; to route it, list it in"
        f" peerCIDRs with the ranges that are routed now{by_rule}"
    )


def _in_use(view: VpcView, table: Table, cidr: Cidr, connection: str | None) -> Iterator[str]:
    for id_ in routing.unreadable(view.vpc, table):
        yield f"{table.id} routes {id_}, which cannot be read"
    cuts = [each for each, _ in routing.expand(view.vpc, table.near(cidr))]
    for part, _ in pieces(cidr, cuts):
        target = routing.lookup(view.vpc, table, part)
        if target not in (None, connection) and not str(target).startswith(_TO_THE_INTERNET):
            # The target may be another tenant's connection, so it is not named.
            yield f"{table.id} sends {part} elsewhere today"
