"""Which existing tables a selector chooses, and which of them a network offers."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from function.api.common import Selector
from function.api.flows import FlowSource
from function.api.network import NetworkSpec
from function.topology.model import Vpc

MANAGED = "another ACK object manages it"


def matches(patterns: Mapping[str, str], tags: Mapping[str, str]) -> bool:
    # Only * is special. The other characters of a glob are ordinary in a tag.
    return all(
        key in tags and fnmatchcase(tags[key], pattern.replace("[", "[[]").replace("?", "[?]"))
        for key, pattern in patterns.items()
    )


def subnets_of(vpc: Vpc, selector: Selector | FlowSource) -> list[str]:
    return [
        id_
        for id_, subnet in (vpc.subnets or {}).items()
        if id_ in (selector.subnet_ids or (id_,)) and matches(selector.subnet_tags, subnet.tags)
    ]


def select(vpc: Vpc, selector: Selector | None) -> frozenset[str]:
    if selector is None:
        return frozenset()
    tables = vpc.tables
    ids = frozenset(tables.keys() & selector.ids if selector.ids else tables)
    if selector.tags:
        ids = frozenset(id_ for id_ in ids if matches(selector.tags, tables[id_].tags))
    if not selector.uses_subnets:
        return ids
    subnets = set(subnets_of(vpc, selector)) - vpc.unplaced
    return ids.intersection(map(vpc.table_of, subnets))


def offered(vpc: Vpc, network: NetworkSpec | None) -> frozenset[str]:
    """Return the tables that tenants' routes may enter."""
    return select(vpc, network.route_table_selector) if network else frozenset(vpc.tables)
