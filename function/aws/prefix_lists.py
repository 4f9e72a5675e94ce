"""The prefix lists that tables and groups name. One that cannot be read fails no other read."""

import ipaddress
import math
import threading
from collections.abc import Callable, Collection, Iterable

from cachetools import TLRUCache, TTLCache

from function.aws.clients import Clients, Place, ReadError, find
from function.aws.parse import Item
from function.topology.model import PrefixList

_CUSTOMER_SECONDS = 300
_DOUBTFUL_SECONDS = 30
_SAME_SECONDS = 90  # Within the grace, so that entries that were left out are read again in time.
_MAX_LISTS = 4096
# How many routes each of AWS's own lists counts as, by the last part of its name. Only AWS's manual
# tells. The others count as one.
_WEIGHTS = {
    "origin-facing": 55,
    "route53-healthchecks": 25,
    "vpc-lattice": 10,
    "s3express": 6,
    "groundstation": 5,
    "ec2-instance-connect": 2,
}


def _expiry(_: object, contents: PrefixList, now: float) -> float:
    kept = _CUSTOMER_SECONDS if contents.cidrs else _DOUBTFUL_SECONDS
    return math.inf if contents.aws_owned else now + kept


class PrefixLists:
    """Reads lists, and keeps them for longer than the tables that use them."""

    def __init__(self, clients: Clients, clock: Callable[[], float]) -> None:
        self._clients = clients
        self._known = TLRUCache[tuple[Place, str], PrefixList](_MAX_LISTS, _expiry, clock)
        self._editions = TTLCache[tuple[Place, str], PrefixList](_MAX_LISTS, _SAME_SECONDS, clock)
        self._lock = threading.Lock()

    def used_by(
        self, place: Place, tables: Iterable[Item], gateway_endpoints: Collection[str] = ()
    ) -> dict[str, PrefixList]:
        routes = [r for t in tables for r in t.get("Routes", ()) if "DestinationPrefixListId" in r]
        lists = self.get(place, {route["DestinationPrefixListId"] for route in routes})
        for route in routes:
            id_ = route["DestinationPrefixListId"]
            # Only AWS's own lists can go to a gateway endpoint.
            if lists[id_].error and route.get("GatewayId") in gateway_endpoints:
                lists[id_] = PrefixList(4, 1, (), aws_owned=True)
        return dict(sorted(lists.items()))

    def get(self, place: Place, ids: set[str]) -> dict[str, PrefixList]:
        with self._lock:
            lists = {id_: known for id_ in ids if (known := self._known.get((place, id_)))}
        read = self._read(place, ids - lists.keys())
        with self._lock:
            self._known.update(((place, id_), contents) for id_, contents in read.items())
        return lists | read

    def current(self, place: Place, ids: set[str]) -> dict[str, PrefixList]:
        """Return lists as they are now. While their versions stay, that takes one call for all."""
        with self._lock:
            known = {id_: self._known.get((place, id_)) for id_ in ids}
        fixed = {id_: each for id_, each in known.items() if each and each.aws_owned}
        return fixed | self._read(place, ids - fixed.keys())

    def _read(self, place: Place, ids: set[str]) -> dict[str, PrefixList]:
        try:
            action = "DescribeManagedPrefixLists"
            items = find(self._clients, place, action, "prefix-list-id", ids, page=100)
        except ReadError as error:
            return dict.fromkeys(ids, PrefixList(4, 1, (), error=str(error)))
        unshown = {id_: PrefixList(4, 1, (), error=f"AWS does not show {id_}") for id_ in ids}
        return unshown | {item["PrefixListId"]: self._contents(place, item) for item in items}

    def _contents(self, place: Place, item: Item) -> PrefixList:
        version = 6 if item.get("AddressFamily") == "IPv6" else 4
        # `describe-prefix-lists`, which a snapshot may hold, shows AWS's own and names no owner.
        if item.get("OwnerId", "AWS").upper() == "AWS":
            weight = _WEIGHTS.get(item.get("PrefixListName", "").rpartition(".")[2], 1)
            return PrefixList(version, weight, (), aws_owned=True)
        edition = f"{item['PrefixListId']}/{item.get('Version')}"
        with self._lock:
            if known := self._editions.get((place, edition)):
                return known
        try:
            entries = self._clients.describe(
                place, "GetManagedPrefixListEntries", "Entries", PrefixListId=item["PrefixListId"]
            )
        except ReadError as error:
            return PrefixList(version, item.get("MaxEntries", 1), (), error=str(error))
        cidrs = tuple(ipaddress.ip_network(entry["Cidr"]) for entry in entries)
        contents = PrefixList(version, item.get("MaxEntries", len(entries)), cidrs, edition=edition)
        if cidrs:
            with self._lock:
                self._editions[place, edition] = contents
        return contents
