"""The route tables of a cloud, as a person would list them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import rich.table
from rich import box

from function.commands.display import plain
from function.sandbox.cloud import Cloud
from function.sandbox.cloud.model import Table, Vpc

_BLACKHOLE = " (blackhole)"

Routes = dict[str, str]  # Each destination's target.


@dataclass(frozen=True)
class Listing:
    vpc: str
    label: str
    routes: Routes


Listings = Mapping[str, Listing]  # By the table's ID.


def listings(cloud: Cloud) -> dict[str, Listing]:
    """Return every table by its ID, oldest first."""
    vpcs = {vpc.id: vpc for vpc in cloud.store.all(Vpc)}
    found = {}
    for table in cloud.store.all(Table):
        vpc = vpcs[table.vpc]
        tags = cloud.tags(table.id)
        label = tags.get("Name") or ("main" if table.id == vpc.main_table else "")
        services = {
            key: f" ({endpoint.service.rpartition('.')[2]})"
            for key, endpoint in cloud.endpoints(vpc.id).items()
        }
        routes = dict.fromkeys(vpc.cidrs, "local")
        for destination, target in cloud.routes(table.id).items():
            dead = _BLACKHOLE if cloud.route_state(table.id, destination) != "active" else ""
            routes[destination + services.get(target, "")] = target + dead
        found[table.id] = Listing(vpc.id, label, routes)
    return found


def tally(before: Listings, after: Listings, vpcs: Collection[str], nodes: Collection[str]) -> str:
    """Count the routes of some VPCs, less the local ones and those to nodes, which come and go."""
    old, new = (
        {
            (id_, destination): target
            for id_, table in tables.items()
            for destination, target in table.routes.items()
            if table.vpc in vpcs and target != "local" and target not in nodes
        }
        for tables in (before, after)
    )
    kept, same = len(old.keys() & new.keys()), len(old.items() & new.items())
    added, changed, removed = len(new) - kept, kept - same, len(old) - kept
    return f"{added} added, {changed} changed, {removed} removed, {same} left alone"


def _compared(before: Listings, after: Listings, vpc: str) -> Iterator[tuple[str, Routes, Routes]]:
    for id_ in (id_ for id_, table in {**before, **after}.items() if table.vpc == vpc):
        old, new = (each[id_].routes if id_ in each else {} for each in (before, after))
        yield id_, old, new


def grid(before: Listings, after: Listings, vpc: str) -> rich.table.Table:
    """Return each route of a VPC's tables, before and after."""
    rows = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False)
    for title in ("Table", "Destination", "Before", "After"):
        rows.add_column(title, overflow="fold")
    for id_, old, new in _compared(before, after, vpc):
        fate = "(new)" * (not old) + "(deleted)" * (not new)
        names = iter([id_, " ".join(filter(None, [(after.get(id_) or before[id_]).label, fate]))])
        for destination in old | new:
            was, now = old.get(destination, "-"), new.get(destination, "removed")
            colour = "red" if destination not in new or now.endswith(_BLACKHOLE) else "green"
            then = plain("same", "dim") if was == now else plain(now, colour)
            rows.add_row(plain(next(names, "")), plain(destination), plain(was), then)
        for name in filter(None, names):
            rows.add_row(plain(name))
    return rows


def changes(before: Listings, after: Listings, vpc: str) -> list[str]:
    """Describe what has changed in a VPC's tables. Those that changed alike share a line."""
    alike: dict[str, list[str]] = {}
    for id_, old, new in _compared(before, after, vpc):
        changed = [to for to in old if to in new and old[to] != new[to]]
        parts = {
            "added": new.keys() - old.keys(),
            "removed": old.keys() - new.keys(),
            "changed": [f"{to} to {new[to]}" for to in changed],
        }
        if told := "; ".join(f"{how} {', '.join(sorted(to))}" for how, to in parts.items() if to):
            alike.setdefault(told, []).append(id_)
    return [f"{', '.join(ids)}: {told}" for told, ids in alike.items()]
