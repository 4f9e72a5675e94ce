"""What a call must see before it is planned: other objects of the cluster, and a part of AWS."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from function.api.common import Selector
from function.api.status import Phase
from function.plan.types.call import Call
from function.plan.types.records import KEY_PREFIX
from function.topology.model import Query, Search

NETWORKS = f"{KEY_PREFIX}networks"
CONNECTIONS = f"{KEY_PREFIX}connections/"  # Of a VPC.
TABLES = f"{KEY_PREFIX}tables/"  # Of a VPC.
ROUTE_SETS = f"{KEY_PREFIX}sets/"  # Of a VPC.
PEERINGS = f"{KEY_PREFIX}peerings/"  # Of a kind and a VPC.
MESH = f"{KEY_PREFIX}mesh/"  # Of a name.
NAMED_TABLE = f"{KEY_PREFIX}name/"
REFERENCE = f"{KEY_PREFIX}reference/"  # Of a kind and a name.


class Needs(NamedTuple):
    keys: Set[str]
    query: Query | None = None  # None: the VPC cannot be told yet.
    subnet_selectors: Sequence[Selector] = ()


def of_subnets(selectors: Iterable[Selector | None]) -> list[Selector]:
    return [selector for selector in selectors if selector and selector.uses_subnets]


def is_writing(call: Call) -> bool:
    return any(table.ledger and table.ledger.window for table in call.composed.borrowed.values())


def max_age(call: Call, *, waiting: bool = False) -> float:
    """Return how old a read of AWS may be."""
    if is_writing(call):
        return 0
    status = call.past.status if call.past.generation == call.generation else None
    settled = status is not None and status.phase is Phase.READY and not waiting
    return call.settings.poll_interval * (0.9 if settled else 1 / 3)


def listing(call: Call, region: str, account: str | None) -> Search:
    return Search(region, account, max_age(call))
