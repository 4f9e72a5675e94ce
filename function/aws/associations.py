"""Tell a subnet that uses the main table from one whose own table a reply has left out."""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from cachetools import LRUCache

from function.topology.model import Vpc

_MAX_VPCS = 4096
_DOUBT_SECONDS = 120  # What every read has lacked for so long is gone.

_Known = dict[str, tuple[str | None, float]]  # Each subnet's own table, and since when it lacks.


class Associations:
    """Remembers the table that each subnet was last seen with."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._known = LRUCache[Hashable, _Known](_MAX_VPCS)

    def unchecked(self, key: Hashable, vpc: Vpc) -> bool:
        """Tell whether a subnet seems to use the main table, and only this read says so."""
        with self._lock:
            known = self._known.get(key, {})
        return any(id_ not in known for id_ in (vpc.subnets or {}).keys() - _own(vpc).keys())

    def judge(self, key: Hashable, vpc: Vpc, again: Iterable[tuple[str, str]] = ()) -> Vpc:
        """Return the VPC, with the subnets whose table cannot be told.

        Args:
            again: Each subnet that a second read shows with a table of its own, and that table.
        """
        now, own = self._clock(), _own(vpc)
        with self._lock:
            before = {s: (t, 0.0) for s, t in again} | self._known.get(key, {})
            known: _Known = {}
            for id_ in vpc.subnets or ():
                table, since = before.get(id_, (None, 0))
                unshown = table and table not in vpc.tables and id_ not in own
                doubted = unshown and now < (since or now) + _DOUBT_SECONDS
                known[id_] = (table, since or now) if doubted else (own.get(id_), 0)
            self._known[key] = known
        unplaced = frozenset(id_ for id_, (_, since) in known.items() if since)
        return replace(vpc, unplaced=unplaced) if unplaced else vpc


def _own(vpc: Vpc) -> dict[str, str]:
    return {subnet: table.id for table in vpc.tables.values() for subnet in table.subnets}
