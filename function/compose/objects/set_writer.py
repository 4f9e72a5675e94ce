"""Write a peering's set, and tell how far the controller has come with it."""

from function import api
from function.api.common import DeletionPolicy, Selector
from function.api.route_set import RouteGroup, RouteSetSpec
from function.api.status import Condition, Reason
from function.clock import LINGER
from function.compose.call import VpcView
from function.compose.intents import SetIntent, Written
from function.compose.result import Changes
from function.policy import selection
from function.policy.ranges import awaits_successor
from function.state import keys
from function.state.route_sets import RouteSet, Selection, Slot, grouped
from function.topology.ranges import overlap

_PASSING = (Reason.WAITING_FOR_ROUTES, Reason.ROUTED, Reason.SUSPENDED)


def write(view: VpcView, intent: SetIntent) -> Written:
    own = view.call.composed.route_sets.get(intent.request.route_set)
    if own and not view.live:
        return Written()
    if own is None and not intent.account:
        return Written()
    if not view.live:
        return Written(_unchecked(view, intent))

    written = Written()
    kept, unmatched = _kept(view, intent, own)
    wanted = kept | _asked(view, intent, own, written)
    if not (wanted or own):
        return written
    owned = own.owned if own else frozenset()
    adopt = wanted if intent.takes_over else wanted & (intent.inherited | _unrecorded(own))
    groups = (*grouped(wanted - adopt), *grouped(adopt, adopt=True))
    memory = Selection(serial=intent.request.serial, unmatched=unmatched)
    written.changes.add(_object(view, intent, groups, memory))
    for since in unmatched.values():
        written.changes.wake_in(since + LINGER - view.now)

    if not (own and view.call.cluster.is_foreign(own.cluster)):
        written.busy = {table for table, _ in owned - wanted}
    for found in own.status.conditions if own and own.is_seen else ():
        if found.reason not in _PASSING:
            written.trouble = Condition(False, found.reason, found.message)
    return written


def _unrecorded(own: RouteSet | None) -> frozenset[Slot]:
    """Return the routes that the set was told to adopt, while the controller has not answered."""
    return own.adopted - own.owned if own and not own.is_ready else frozenset()


def _asked(view: VpcView, intent: SetIntent, own: RouteSet | None, written: Written) -> set[Slot]:
    """Return the routes that the request asks for, less those that ACK would delete again."""
    listing = view.call.neighbours.tables
    managed = {obj.known_id for obj in listing or () if obj.ledger is None}
    asked = set()
    for table in (view.vpc.tables[id_] for id_ in intent.selected & view.offered):
        for cidr in () if view.shared.why_skipped(table) else intent.allowed:
            if not table.has(cidr, intent.connection):
                written.changes.wants_tables = True
                if table.id in managed:
                    written.skipped[table.id] = selection.MANAGED
                    continue
                if listing is None and not (own and (table.id, cidr) in own.wanted):
                    continue
            asked.add((table.id, cidr))
    return asked


def _kept(
    view: VpcView, intent: SetIntent, own: RouteSet | None
) -> tuple[set[Slot], dict[str, int]]:
    """Return the routes that stay though they may not be added, and since when tables linger."""
    request = intent.request
    kept: set[Slot] = set()
    unmatched: dict[str, int] = {}
    if intent.ended:
        return _blackholes(view, own) if own else kept, unmatched
    edited = own is not None and request.serial > own.selection.serial
    before = own.wanted if own else intent.inherited
    if own is None:
        kept |= before
    for id_, cidr in _unrecorded(own):
        # Only a route that is there can be adopted. Any other would be added, though withdrawn.
        table = view.vpc.tables.get(id_)
        if table.has(cidr, intent.connection) if table else not (own and own.is_seen):
            kept.add((id_, cidr))
    for id_, cidr in before:
        table = view.vpc.tables.get(id_)
        successors = [
            new for new in request.destinations if request.selector and overlap(cidr, new)
        ]
        if not successors:
            continue
        if table is None:
            # Only the controller's own read can tell that a table is gone.
            kept |= {(id_, cidr)} & (own.owned if own else set())
        elif cidr not in successors:
            needed = awaits_successor(table, cidr, successors, intent.connection)
            if id_ in intent.selected and table.has(cidr, intent.connection) and needed:
                kept.add((id_, cidr))
        elif id_ in intent.selected:
            # A route that a read lacks for a moment is still wanted.
            if table.has(cidr, intent.connection) or not _is_managed(view, id_):
                kept.add((id_, cidr))
        elif not edited:
            since = (own and own.selection.unmatched.get(id_)) or view.now
            if not view.time.reached(since + LINGER):
                unmatched[id_] = since
                kept.add((id_, cidr))
    return kept, dict(sorted(unmatched.items()))


def _blackholes(view: VpcView, own: RouteSet) -> set[Slot]:
    """Return the routes to an ended connection that the controller clears, whoever added them."""
    connection, tables = view.vpc.connections.get(own.connection), view.vpc.tables
    if not (connection and view.owner_of(connection.tags)):
        return set()
    return {(t, c) for t, c in own.wanted if t in tables and tables[t].has(c, own.connection)}


def _is_managed(view: VpcView, table: str) -> bool:
    return any(o.known_id == table and o.ledger is None for o in view.call.neighbours.tables or ())


def _unchecked(view: VpcView, intent: SetIntent) -> Changes:
    """Return the set of a local render. Without AWS, only tables that are named can be told."""
    request = intent.request
    if not (request.selector and request.destinations):
        return Changes()
    named = request.selector.ids if request.selector == Selector(ids=request.selector.ids) else ()
    group = RouteGroup(destinations=request.destinations, route_table_ids=named or ())
    return _object(view, intent, (group,), Selection(serial=request.serial))


def _object(
    view: VpcView, intent: SetIntent, groups: tuple[RouteGroup, ...], memory: Selection
) -> Changes:
    call, key = view.call, intent.request.route_set
    own = call.composed.route_sets.get(key)
    spec = RouteSetSpec(
        region=view.region,
        account_id=own.spec.account_id if own else intent.account,
        vpc_id=view.vpc.id,
        connection_id=intent.connection,
        routes=groups,
        deletion_policy=DeletionPolicy.ORPHAN if call.orphan else DeletionPolicy.DELETE,
        operator_name=call.settings.operator_name,
        routes_per_table=call.settings.quotas.routes_per_table,
    )
    notes = {
        keys.OWNER: str(call.owner),
        keys.SELECTION: memory.model_dump_json(exclude_defaults=True),
    }
    carried = (
        intent.cluster if call.cluster.is_foreign(intent.cluster) else own.cluster if own else None
    )
    if cluster := call.cluster.to_carry(carried):
        notes[keys.CLUSTER] = cluster
    metadata = {"name": call.owner.object_name(key), "namespace": call.namespace}
    obj = {
        "apiVersion": api.API_VERSION,
        "kind": api.ROUTE_SET,
        "metadata": metadata | {"labels": {keys.SOURCE_LABEL: view.vpc.id}, "annotations": notes},
        "spec": spec.model_dump(mode="json", exclude_none=True),
    }
    return Changes({key: obj})
