"""What a call must see before it is planned: other objects of the cluster, and a part of AWS."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from function.api.common import Selector
from function.api.status import Phase
from function.clock import GRACE, SLOW
from function.compose.call import Call
from function.state.keys import KEY_PREFIX
from function.topology.questions import Query, Search

NETWORKS = f"{KEY_PREFIX}networks"
NETWORK = f"{KEY_PREFIX}network/"  # Of a name.
CONNECTIONS = f"{KEY_PREFIX}connections/"  # Of a VPC, or of a VPC and a scope.
TABLES = f"{KEY_PREFIX}tables/"  # Of a VPC.
ROUTE_SETS = f"{KEY_PREFIX}sets/"  # Of a VPC.
ROUTE_SET_KIND = f"{KEY_PREFIX}route-set-kind"
GRANTS = f"{KEY_PREFIX}grants/"  # Of a VPC.
GRANT_KIND = f"{KEY_PREFIX}grant-kind"
PERMIT = f"{KEY_PREFIX}permit"  # It says that Crossplane may read the next.
KUBE_SYSTEM = f"{KEY_PREFIX}kube-system"
PEERINGS = f"{KEY_PREFIX}peerings/"  # Of a kind and a VPC.
MESH = f"{KEY_PREFIX}mesh/"  # Of a name.
CLAIM = f"{KEY_PREFIX}claim/"  # Of a kind, a name and an API version.
NAMED_TABLE = f"{KEY_PREFIX}name/"
REFERENCE = f"{KEY_PREFIX}reference/"  # Of a kind and a name.


class Needs(NamedTuple):
    keys: Set[str]
    query: Query | None = None  # None: the VPC cannot be told yet.
    subnet_selectors: Sequence[Selector] = ()


def of_subnets(selectors: Iterable[Selector | None]) -> list[Selector]:
    return [selector for selector in selectors if selector and selector.uses_subnets]


def is_settled(call: Call) -> bool:
    status = call.past.status if call.past.generation == call.generation else None
    return status is not None and status.phase is Phase.READY


def max_age(call: Call, *, waiting: bool = False, patient: bool = False) -> float:
    """Return how old a read of AWS may be.

    Args:
        waiting: Something is about to happen, though the XR is Ready.
        patient: The route controller is at work, and a read would show only how far it has come.
    """
    if patient and not waiting:
        return min(call.settings.poll_interval * SLOW * 0.9, GRACE / 2)
    return call.settings.poll_interval * (0.9 if is_settled(call) and not waiting else 1 / 3)


def listing(call: Call, region: str, account: str | None) -> Search:
    return Search(region, account, max_age(call))
