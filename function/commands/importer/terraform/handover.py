"""Which of a state's resources the manifests replace, and why the others stay.

Messages name a resource by its address. Any ID or range in them is one that AWS shows.
"""

import ipaddress
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from function.commands.importer import live
from function.commands.importer.drafts import Draft
from function.commands.importer.terraform.state import Resource, State
from function.commands.manifests.documents import ManifestError
from function.text import count, listed
from function.topology.ranges import Destination

_TARGET = "vpc_peering_connection_id"
_CONNECTION = "aws_vpc_peering_connection"
_ROUTE = "aws_route"
# The attribute in which each type has its connection's ID.
_TYPES = {
    _CONNECTION: "id",
    f"{_CONNECTION}_accepter": _TARGET,
    f"{_CONNECTION}_options": _TARGET,
    _ROUTE: _TARGET,
}
_TABLES = ("aws_route_table", "aws_default_route_table")
_DESTINATIONS = ("cidr_block", "ipv6_cidr_block", "prefix_list_id")
_CONNECTION_ID = re.compile("pcx-[0-9a-f]+")
_WRITE_OUT = "where its code refers to what is forgotten, write out"

Slot = tuple[str, Destination]  # A table, and a destination in it.


@dataclass(frozen=True)
class Handover:
    going: list[Resource]
    staying: list[Resource]
    notes: list[str]
    problems: list[str]


def connections(state: State) -> set[str]:
    """Return the connections that a state manages or routes to, or raise ManifestError."""
    found = {_connection(resource) for resource in state.resources}
    found |= {target for table in state.resources for _, target in _listed_routes(table)}
    if not (found := found - {""}):
        raise ManifestError(
            state.file,
            "the state has no peering connection, and no route to one; check Terraform's folder"
            " and workspace",
        )
    return found


def of(state: State, draft: Draft, only: Sequence[str]) -> Handover:
    """Divide a state between the draft and Terraform. `only` has the VPCs that were asked for."""
    judge = _Judge(state, draft)
    going, staying = [], []
    reasons: dict[tuple[str, bool], list[str]] = {}
    for resource in state.resources:
        if judge.goes(resource):
            going.append(resource)
            continue
        staying.append(resource)
        if why := judge.why_it_stays(resource):
            reasons.setdefault((why, judge.is_missed(resource, only)), []).append(resource.address)

    notes, problems = list[str](), list[str]()
    for (why, missed), addresses in reasons.items():
        line = f"Terraform keeps {', '.join(dict.fromkeys(addresses))}: {why}"
        (problems if missed else notes).append(line)
    forgotten = {_connection(resource) for resource in going if resource.type != _ROUTE}
    notes += [
        f"the output {name} has the ID of {listed(ids)}; {_WRITE_OUT} the value"
        for name, output in state.outputs.items()
        if (ids := _mentions(output, forgotten))
    ]
    notes += [*_routes_of_others(state, draft), *_renumbered(going, staying)]
    return Handover(going, staying, notes, problems)


class _Judge:
    def __init__(self, state: State, draft: Draft) -> None:
        self._draft = draft
        self._imported = {connection.id for _, connection in draft.sides}
        self._imported_vpcs = {(vpc.id, connection.id) for vpc, connection in draft.sides}
        vpcs = draft.survey.vpcs.values()
        self._seen = {id_: (vpc, each) for vpc in vpcs for id_, each in vpc.connections.items()}
        self._tables = {table: vpc.id for vpc in vpcs for table in vpc.tables}
        self._own_routes = {_slot(each) for each in state.resources if each.type == _ROUTE}
        # Forgetting an address forgets its deposed objects too, which nothing would then destroy.
        self._unfinished = {each.address for each in state.resources if each.deposed_key}

    def goes(self, resource: Resource) -> bool:
        id_ = _connection(resource)
        if id_ not in self._imported or resource.address in self._unfinished:
            return False
        return resource.type != _ROUTE or self._draft.taken.get(_slot(resource)) == id_

    def is_missed(self, resource: Resource, only: Sequence[str]) -> bool:
        """Return whether something that stays was asked for."""
        id_ = _connection(resource)
        if id_ in self._imported:
            return resource.address in self._unfinished
        if resource.type == _ROUTE:
            return _slot(resource) in self._draft.taken
        is_asked_for = not only or bool({*only} & {*map(resource.text, ("vpc_id", "peer_vpc_id"))})
        return bool(id_) and is_asked_for

    def why_it_stays(self, resource: Resource) -> str | None:
        """Return nothing for a resource that has nothing to do with peering."""
        id_ = _connection(resource)
        if id_ and resource.address in self._unfinished:
            return "its replacement is not finished; run `terraform apply`, and import again"
        if resource.type == _ROUTE:
            return self._route(resource, id_)
        if id_:
            return self._not_imported(id_)
        if resource.type in _TABLES:
            return self._table(resource)
        if ids := _mentions(resource.values, self._imported):
            return f"no manifest replaces it; {_WRITE_OUT} {listed(ids)}"
        return None

    def _not_imported(self, id_: str) -> str:
        if id_ not in self._seen:
            return (
                "its connection is not in the accounts and regions that were read; check --region"
                " and --account"
            )
        vpc, seen = self._seen[id_]
        why = live.why_not(self._draft, vpc.id, seen) or "--vpc names neither of its VPCs"
        return f"{id_} is left out: {why}"

    def _route(self, route: Resource, id_: str) -> str | None:
        slot = table, _ = _slot(route)
        if taker := self._draft.taken.get(slot):
            return (
                f"AWS routes it to {taker} and the state does not, so an apply may undo what is"
                " imported; run `terraform apply -refresh-only`, and import again"
            )
        if id_ not in self._imported:
            return self._not_imported(id_) if id_ else None
        if (self._tables.get(table), id_) not in self._imported_vpcs:
            why = f"its table is not on a side of {id_} that is imported"
        else:
            why = self._draft.unmanaged.get(slot, f"AWS shows no such route to {id_}")
        return f"{why}; {_WRITE_OUT} {id_}"

    def _table(self, table: Resource) -> str | None:
        # A state lists all of a table's routes, whether or not the code has blocks for them.
        targets = [
            target
            for slot, target in _listed_routes(table)
            if target in self._imported and slot not in self._own_routes
        ]
        if not targets:
            return None
        return (
            f"it has {count(len(targets), 'route')} to {listed(sorted({*targets}))} with no"
            " aws_route. If it has `route` blocks, removing one deletes that route: first add"
            " `lifecycle { ignore_changes = [route] }`"
        )


def _routes_of_others(state: State, draft: Draft) -> Iterator[str]:
    held = {_slot(each) for each in state.resources if each.type == _ROUTE}
    held |= {slot for table in state.resources for slot, _ in _listed_routes(table)}
    tables: dict[str, set[str]] = {}
    for slot, id_ in draft.taken.items():
        if slot not in held:
            tables.setdefault(id_, set()).add(slot[0])
    for id_, ids in tables.items():
        yield (
            f"routes to {id_} in {listed(sorted(ids))} are imported, but are not in this state; if"
            " another state has them, it must forget them too"
        )


def _renumbered(going: Sequence[Resource], staying: Sequence[Resource]) -> Iterator[str]:
    """Warn of each `count` that loses an instance below one that it keeps."""
    kept = {index for resource in staying for index in resource.indexes}
    lost = {index for resource in going for index in resource.indexes} - kept
    last = dict(sorted(kept))
    for block in sorted({block for block, index in lost if index < last.get(block, 0)}):
        yield (
            f"{block} keeps instances after one that is forgotten, and a shorter list would replace"
            " them; renumber them with `terraform state mv`"
        )


def _connection(resource: Resource) -> str:
    return resource.text(_TYPES[resource.type]) if resource.type in _TYPES else ""


def _mentions(value: object, ids: set[str]) -> list[str]:
    return sorted(ids.intersection(_CONNECTION_ID.findall(json.dumps(value))))


def _slot(route: Resource) -> Slot:
    return route.text("route_table_id"), _destination(route.values)


def _listed_routes(table: Resource) -> Iterator[tuple[Slot, str]]:
    """Return the routes to connections that a table's own resource lists."""
    routes = table.values.get("route") if table.type in _TABLES else None
    for route in routes if isinstance(routes, list) else ():
        if isinstance(route, dict) and isinstance(target := route.get(_TARGET), str) and target:
            yield (table.text("id"), _destination(route)), target


def _destination(values: Mapping[str, Any]) -> Destination:
    """A table's `route` leaves "destination_" off the names of its ranges."""
    given = (values.get(f"destination_{name}") or values.get(name) for name in _DESTINATIONS)
    text = str(next(filter(None, given), ""))
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        return text
