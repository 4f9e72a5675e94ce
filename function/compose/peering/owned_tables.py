"""Tables that a peering creates: what they are to hold, and whether they do."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from function import api
from function.api.peering import OwnedTable, PeeringSpec
from function.api.status import Condition, Reason, TableStatus
from function.compose import ack, clusters, lifecycle
from function.compose.call import VpcView
from function.compose.desired import DesiredTable
from function.compose.peering import identity, owned_routes
from function.compose.peering.admission import Admitted
from function.compose.result import Changes, Part
from function.state import ack_routes, keys
from function.state.objects import ObservedTable
from function.text import listed
from function.topology.model import Table
from function.topology.ranges import Cidr


class OwnedTables(NamedTuple):
    ids: dict[str, str | None]  # By name.
    changes: Changes


def plan(view: VpcView, admitted: Admitted) -> OwnedTables:
    ours = (t for t in view.vpc.tables.values() if view.owns(t.tags))
    tagged = {table.tags.get(keys.TABLE_TAG): table.id for table in ours}
    ids, changes = dict[str, str | None](), Changes()
    for wanted in admitted.spec.tables:
        name, observed = wanted.name, view.call.composed.tables.get(wanted.name)
        id_ = observed.known_id if observed else tagged.get(name)
        ids[name] = None if observed and lifecycle.has_vanished(view, observed) else id_
        key = keys.table_key(name)
        if (instead := ack.unusable(view, key, observed, tagged.get(name))) is not None:
            changes.add(instead)
        else:
            changes.objects[key] = _table(view, admitted, wanted, ids[name], tagged.get(name))
    return OwnedTables(ids, changes)


def _table(
    view: VpcView, admitted: Admitted, wanted: OwnedTable, id_: str | None, tagged: str | None
) -> DesiredTable:
    owner, conn = view.call.owner, admitted.conn
    name, table = owner.table_name(wanted.name), view.vpc.tables.get(id_ or "")
    observed = view.call.composed.tables.get(wanted.name)
    given = {key: value for key, value in admitted.spec.tags.items() if key != "Name"}
    given |= wanted.tags | {keys.TABLE_TAG: wanted.name}
    cluster = clusters.of(view, id_, observed)
    tags = lifecycle.own_tags(view, f"{owner.namespace}/{name}", given, cluster)
    drifted = bool(table and observed and _has_drifted(view, observed, table))
    common = ack.owned(view, name, observed, tagged, tags, drifted=drifted)
    if common.adopt:
        found = ack_routes.mirror(table) if table else observed.routes if observed else ()
        return DesiredTable(common, found)
    if not (observed and observed.id):
        # ACK leaks a table when a route fails at creation, so tables start empty.
        return DesiredTable(common)
    targets = {route.destination: identity.target(view, route) for route in wanted.routes}
    edit = f"{conn.record.retry}{[route.model_dump_json() for route in wanted.routes]}".encode()
    own, retargets = owned_routes.own(table, observed, targets, zlib.crc32(edit))
    to_peer = owned_routes.to_peer(table, observed, conn, admitted.request.destinations)
    routes = (*(route for route in to_peer if route.destination not in targets), *own)
    return DesiredTable(common, routes, retargets)


def _has_drifted(view: VpcView, observed: ObservedTable, table: Table) -> bool:
    lost = owned_routes.has_lost_any(view.vpc, observed, table)
    return lost or ack.lacks(table.tags, observed.tags)


def progress(view: VpcView, admitted: Admitted, tables: OwnedTables, leaving: Part) -> Part:
    result, destinations = Part(warnings=leaving.warnings), admitted.request.destinations
    for wanted in admitted.spec.tables:
        id_, desired = (
            tables.ids[wanted.name],
            tables.changes.objects.get(keys.table_key(wanted.name)),
        )
        table = view.vpc.tables.get(id_ or "")
        given = desired if isinstance(desired, DesiredTable) and desired.ack.id else None
        trouble = _trouble(view, wanted, table, given, destinations)
        result.troubles += filter(None, [trouble])
        result.statuses.append(
            TableStatus(
                id=id_,
                name=wanted.name,
                routed=trouble is None and admitted.conn.active,
                aws_managed_prefix_lists=table.aws_lists if table else None,
                message=trouble and trouble.message,
            )
        )
    result.statuses += leaving.statuses
    return result


def _trouble(
    view: VpcView,
    wanted: OwnedTable,
    table: Table | None,
    given: DesiredTable | None,
    destinations: Sequence[Cidr],
) -> Condition | None:
    what, observed = f"the table {wanted.name}", view.call.composed.tables.get(wanted.name)
    failure = lifecycle.failure(view, observed, f"write {what}", Reason.WRITE_FAILED)
    if table is None or given is None:
        message = f"waiting for ACK to set up {what}"
        return failure or Condition(False, Reason.WAITING_FOR_TABLES, message)
    for own in wanted.routes:
        to = own.destination
        if to in destinations:
            message = (
                f"cannot route the peer's {to} in {what}: the table's own routes have that"
                " destination too; remove it from routeTables"
            )
            return Condition(False, Reason.DESTINATION_TAKEN, message)
        if own.target_ref and identity.target(view, own) is None:
            ref = f"{own.target_ref.kind} {view.call.namespace}/{own.target_ref.name}"
            message = f"waiting for the ACK {ref} to have an ID, for {to} in {what}"
            return Condition(False, Reason.WAITING_FOR_REFERENCE, message)
    for retarget in given.retargets:
        if retarget.error:
            message = (
                f"cannot change the target of {retarget.destination} in {what} to {retarget.to},"
                f" so it goes to {retarget.before} as before: {retarget.error}; to try again, edit"
                f" the table's routes or change the annotation {api.RETRY_ANNOTATION}"
            )
            return Condition(False, Reason.WRITE_FAILED, message)
    seen = {route: table.has(route.destination, route.target) for route in given.routes}
    if missing := [route.destination for route, there in seen.items() if there is None]:
        message = f"waiting for ACK to add {listed(missing)} to {what}"
        if any(isinstance(destination, str) for destination in missing):
            message += (
                "; it never adds a prefix list that AWS owns, so use gatewayEndpoints for one"
            )
        return failure or Condition(False, Reason.WAITING_FOR_ROUTES, message)
    for route, there in seen.items():
        if there and not there.active:
            message = f"{route.destination} in {what} is {there.state}; check {route.target}"
            return Condition(False, Reason.ROUTE_INACTIVE, message)
    return None


def leave(view: VpcView, spec: PeeringSpec) -> tuple[Part, frozenset[str]]:
    """Let go of the tables that the spec no longer lists. Also return those that subnets keep."""
    result, in_use = Part(changes := Changes()), set()
    unlisted = view.call.composed.tables.keys() - {table.name for table in spec.tables}
    for name in sorted(unlisted):
        key, observed = keys.table_key(name), view.call.composed.tables[name]
        table = view.vpc.tables.get(observed.known_id or "")
        if table is None:
            gone = observed.known_id is None or lifecycle.has_vanished(view, observed)
            wait = Changes(wake=view.call.settings.poll_interval)
            changes.add(lifecycle.let_go(view.call, key, observed, retain=True) if gone else wait)
            continue
        endpoints = view.vpc.endpoints.values()
        users = (*table.subnets, *filter(None, [table.gateway]))
        holders = users or [
            e.id for e in endpoints if table.id in e.tables and e.state != "deleted"
        ]
        if not holders:
            changes.add(lifecycle.let_go(view.call, key, observed, retain=spec.orphan))
            continue
        message = (
            f"the table {name} was removed from the spec, but stays while it is used by"
            f" {listed(holders, 20)}"
        )
        if users:
            in_use.add(table.id)
            result.warnings.append(message)
        changes.wake_in(view.call.settings.poll_interval)
        result.statuses.append(TableStatus(id=table.id, name=name, routed=False, message=message))
    return result, frozenset(in_use)
