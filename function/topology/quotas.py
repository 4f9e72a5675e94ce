"""How much of a VPC's quotas is used."""

from collections.abc import Iterable

from function.topology.model import SeenRoute, State, Table, Vpc

NEAR = 0.8  # The share of a quota from which it is reported.


def table_load(vpc: Vpc, routes: Iterable[SeenRoute], version: int) -> int:
    """Return how much of a table's quota for one family is used."""
    load = 1  # The local route.
    for seen in routes:
        destination = seen.route.destination
        if not isinstance(destination, str):
            load += destination.version == version and not seen.propagated
        elif (contents := vpc.prefix_lists.get(destination)) and contents.version == version:
            load += contents.max_entries
    return load


def most_load(vpc: Vpc, table: Table) -> int:
    """Return a bound on a table's load, which is quicker to tell than the load."""
    lists = sum(each.max_entries for each in vpc.prefix_lists.values())
    return 1 + len(table.routes) + lists


def routes(vpc: Vpc, table: Table) -> int:
    return max(table_load(vpc, table.all_routes, version) for version in (4, 6))


def used(vpc: Vpc) -> dict[str, int]:
    """Return the use of each quota, by its name in the settings."""
    connections = vpc.connections.values()
    outgoing = (c for c in connections if c.requester.end.vpc == vpc.id)
    return {
        "peeringsPerVpc": sum(c.state is State.ACTIVE for c in connections),
        "pendingRequests": sum(c.state is State.PENDING for c in outgoing),
        "tablesPerVpc": len(vpc.tables),
    }
