"""Tables that a peering creates: what they are to hold, and whether they do."""

import zlib
from collections.abc import Iterator, Sequence

from function import api
from function.api.peering import OwnedTable, PeeringSpec
from function.api.status import Condition, Reason, TableStatus
from function.compose import clusters, lifecycle
from function.compose.call import VpcView
from function.compose.intents import TableIntent, TableRoutes, Written
from function.compose.peering import identity
from function.compose.peering.admission import Admitted
from function.compose.peering.locate import OwnConnection
from function.compose.result import Changes, Progress
from function.policy.ranges import awaits_successor
from function.state import keys
from function.state.objects import ObservedTable
from function.text import listed
from function.topology.model import Route, Table
from function.topology.ranges import Cidr


def plan(
    view: VpcView, spec: PeeringSpec, conn: OwnConnection, destinations: Sequence[Cidr]
) -> list[TableIntent]:
    owner, intents = view.call.owner, []
    ours = (t for t in view.vpc.tables.values() if view.owns(t.tags))
    tagged = {table.tags.get(keys.TABLE_TAG): table.id for table in ours}
    shared = {key: value for key, value in spec.tags.items() if key != "Name"}
    for wanted in spec.tables:
        name, observed = wanted.name, view.call.composed.tables.get(wanted.name)
        id_ = observed.known_id if observed else tagged.get(name)
        if observed and lifecycle.has_vanished(view, observed):
            id_ = None
        given = shared | wanted.tags | {keys.TABLE_TAG: name}
        title = f"{owner.namespace}/{owner.table_name(name)}"
        tags = lifecycle.own_tags(view, title, given, clusters.of(view, id_, observed))
        own = {route.destination: identity.target(view, route) for route in wanted.routes}
        to_peer = _to_peer(view.vpc.tables.get(id_ or ""), observed, conn, destinations)
        peers = [route for route in to_peer if route.destination not in own]
        edit = f"{conn.record.retry}{[route.model_dump_json() for route in wanted.routes]}".encode()
        intents.append(TableIntent(name, id_, tagged.get(name), tags, own, peers, zlib.crc32(edit)))
    return intents


def _to_peer(
    table: Table | None, observed: ObservedTable | None, conn: OwnConnection, cidrs: Sequence[Cidr]
) -> Iterator[Route]:
    if observed is None or conn.id is None or conn.ended:
        return
    written = [route for route in observed.routes if route.goes_to(conn.id)]
    wanted = [Route.to(cidr, conn.id) for cidr in cidrs]
    yield from (route for route in wanted if conn.active or route in written)
    for route in (route for route in written if route not in wanted):
        old = route.destination
        if not isinstance(old, str) and awaits_successor(table, old, cidrs, conn.id):
            yield route


def progress(
    view: VpcView, admitted: Admitted, intents: Sequence[TableIntent], written: Written
) -> Progress:
    result, destinations = Progress(), admitted.request.destinations
    for wanted, intent in zip(admitted.spec.tables, intents, strict=True):
        table, given = view.vpc.tables.get(intent.id or ""), written.tables.get(intent.name)
        trouble = _trouble(view, wanted, table, given, destinations)
        result.troubles += filter(None, [trouble])
        result.statuses.append(
            TableStatus(
                id=intent.id,
                name=intent.name,
                routed=trouble is None and admitted.conn.active,
                aws_managed_prefix_lists=table.aws_lists if table else None,
                message=trouble and trouble.message,
            )
        )
    return result


def _trouble(
    view: VpcView,
    wanted: OwnedTable,
    table: Table | None,
    given: TableRoutes | None,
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


def leave(view: VpcView, spec: PeeringSpec) -> tuple[Changes, Progress, frozenset[str]]:
    """Let go of the tables that the spec no longer lists. Also return those that subnets keep."""
    changes, result, in_use = Changes(), Progress(), set()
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
    return changes, result, frozenset(in_use)
