"""Which existing tables a selector chooses, and which of them the function must leave alone."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from function.api.common import Selector
from function.api.flows import FlowSource
from function.compose.call import VpcView
from function.state import keys
from function.topology.model import Table, Vpc

MANAGED = "another ACK object manages it"
_ALL = Selector()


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


def select(view: VpcView, selector: Selector | None) -> frozenset[str]:
    if selector is None or not view.live:
        return frozenset()
    tables = view.vpc.tables
    ids = frozenset(tables.keys() & selector.ids if selector.ids else tables)
    if selector.tags:
        ids = frozenset(id_ for id_ in ids if matches(selector.tags, tables[id_].tags))
    if not selector.uses_subnets:
        return ids
    subnets = set(subnets_of(view.vpc, selector)) - view.vpc.unplaced
    return ids.intersection(map(view.vpc.table_of, subnets))


def offered(view: VpcView) -> frozenset[str]:
    """Return the tables that tenants' routes may enter."""
    return select(view, view.network.route_table_selector if view.network else _ALL)


def why_skipped(table: Table) -> str | None:
    """Return who else manages a table, as far as AWS tells."""
    if table.gateway:
        return f"the gateway {table.gateway} uses it"
    if keys.TABLE_TAG in table.tags:
        return "another peering owns it"
    return None
