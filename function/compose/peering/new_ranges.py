"""A range that the peer gains after the peering is routed takes nobody's traffic."""

from collections.abc import Iterable

from function.compose.call import VpcView
from function.policy import rules
from function.policy.rules import Allowance
from function.topology import routing
from function.topology.model import Table
from function.topology.ranges import Cidr, inside, parse_range, pieces

_PRIVATE = (*(cidr for cidr in rules.DEFAULT_CIDRS if cidr.version == 4), parse_range("fc00::/7"))
_TO_THE_INTERNET = ("igw-", "eigw-", "nat-")


def is_named(cidr: Cidr, grant: Allowance | None) -> bool:
    return grant is not None and any(cidr in (rule.cidrs or ()) for rule in grant.rules.values())


def is_free(view: VpcView, cidr: Cidr, connection: str | None, tables: Iterable[Table]) -> bool:
    """Tell whether a range is private, and the tables send it nowhere or to the internet."""
    return inside(cidr, _PRIVATE) and not any(_is_taken(view, t, cidr, connection) for t in tables)


def _is_taken(view: VpcView, table: Table, cidr: Cidr, connection: str | None) -> bool:
    cuts = [each for each, _ in routing.expand(view.vpc, table.near(cidr))]
    targets = {routing.lookup(view.vpc, table, part) for part, _ in pieces(cidr, cuts)}
    elsewhere = (to for to in targets if to and to != connection)
    taken = any(not to.startswith(_TO_THE_INTERNET) for to in elsewhere)
    return taken or bool(routing.unreadable(view.vpc, table))


def warning(cidr: Cidr, grant: Allowance | None) -> str:
    cause = "it could take another route's traffic" if inside(cidr, _PRIVATE) else "it is public"
    by_rule = ", or have a rule of the network name exactly it" if grant else ""
    return (
        f"the peer's new range {cidr} is not routed, since {cause}; to route it, list it in"
        f" peerCIDRs with the ranges that are routed now{by_rule}"
    )
