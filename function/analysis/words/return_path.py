"""Say what has no way back, and how to give it one. Status, plan and audit all use these words."""

from collections.abc import Iterator, Sequence

from function.analysis.way_back import Gap
from function.analysis.words import commands
from function.text import listed
from function.topology import routing
from function.topology.model import Route, Table, Vpc
from function.topology.ranges import Cidr, order, overlaps


def describe(gaps: Sequence[Gap], sender: Vpc) -> str:
    users: dict[tuple[Cidr, ...], list[str]] = {}
    for gap in gaps:
        users.setdefault(gap.missing, []).extend(gap.subnets or [gap.table.id])
    sentences = []
    for missing, ids in users.items():
        cut = [cidr for cidr in sender.cidrs if cidr not in missing and overlaps(cidr, missing)]
        widest = sorted(missing, key=lambda cidr: (cidr.prefixlen, order(cidr)))
        part = f" (out of {listed(cut)})" if cut else ""
        sentences.append(f"no route back to {listed(widest)}{part} from {listed(ids, 10)}")
    return "; ".join(sentences[:3]) + "; and more" * (len(sentences) > 3)


def lacking(gaps: Sequence[Gap], sender: Vpc, connection: str) -> Iterator[tuple[Table, Cidr]]:
    for table, _, missing in gaps:
        for cidr in sender.cidrs:
            if overlaps(cidr, missing) and not table.has(cidr, connection):
                yield table, cidr


def cures(gaps: Sequence[Gap], sender: Vpc, answerer: Vpc, connection: str) -> Iterator[str]:
    for table, cidr in lacking(gaps, sender, connection):
        yield cure(answerer, table, cidr, connection)


def is_contested(vpc: Vpc, table: Table, cidr: Cidr, connection: str) -> bool:
    """Tell whether a table sends a range to another connection, whose peer may use it."""
    now = routing.lookup(vpc, table, cidr) or ""
    rival = vpc.connections.get(now)
    shared = rival is None or overlaps(cidr, rival.far(vpc.id).cidrs)
    return now.startswith("pcx-") and now != connection and shared


def cure(vpc: Vpc, table: Table, cidr: Cidr, connection: str) -> str:
    """Return the command that sends a range to a connection, or a comment if that cuts another."""
    if is_contested(vpc, table, cidr, connection):
        # It may be another tenant's, so it is not named.
        return (
            f"# {table.id} sends {cidr} to another connection, whose peer may use those addresses"
            f" too, so a route to {connection} could cut it off; use separate tables, or separate"
            " ranges"
        )
    taken = table.by_destination.get(cidr)
    static = taken is not None and not taken.propagated
    return commands.route(vpc.region, table.id, Route.to(cidr, connection), replace=static)
