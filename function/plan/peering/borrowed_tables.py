"""A peering's routes in tables that it does not own. Whoever writes them, AWS tells if they are."""

import functools
from collections.abc import Iterator, Sequence

from function.api.status import Member, Reason, TableStatus, Writing
from function.api.words import listed
from function.plan import commands, lifecycle, steps
from function.plan.intents import SetIntent, Written
from function.plan.peering.admission import Admitted
from function.plan.peering.route_request import shown
from function.plan.routes import selection
from function.plan.routes.conflicts import Conflicts
from function.plan.routes.ownership import RouteIntent
from function.plan.steps import NewRoute, Step
from function.plan.types.call import Condition, Network, VpcView
from function.plan.types.records import TABLE_TAG
from function.plan.types.result import Progress
from function.topology.model import Route, Table
from function.topology.ranges import Cidr, inside, spell

_WRITER_REASONS = (
    Reason.WRITE_FAILED,
    Reason.ROUTE_CONTESTED,
    Reason.TABLE_HAS_WRITER,
    Reason.WRONG_ACCOUNT,
    Reason.TOO_LARGE,
    Reason.QUOTA_EXCEEDED,
)
LONE_WARNING = (
    "deleting this peering leaves its routes in the VPC's tables, because ACK writes them and the"
    " VPC has no PeeringNetwork; to remove them, set manageRoutes: false first, and wait for Ready"
)
_LEAVING_WARNING = (
    "this peering is switching to the ACK writer, and the route controller keeps its routes until"
    " that is done. If this lasts, check that the controller is running, and that peerings which"
    " share a table have a PeeringNetwork"
)
_status = functools.lru_cache(maxsize=4096)(TableStatus)  # A VPC's peerings have the same rows.


def plan(view: VpcView, admitted: Admitted) -> tuple[list[RouteIntent] | None, SetIntent | None]:
    """Return the intents for ACK and for the controller. A network writes through ACK itself."""
    conn, request, switch = admitted.conn, admitted.request, admitted.switch
    if conn.id is None:
        return None if view.network else [], None
    peer = shown(view, conn) if conn.active else ()
    intent = RouteIntent(
        holder=str(view.call.owner),
        tenant=admitted.tenant,
        connection=conn.id,
        request=request,
        selected=selection.select(view, request.selector),
        allowed=frozenset(cidr for cidr in request.destinations if inside(cidr, peer)),
        keep=True,
        takes_over=admitted.spec.take_ownership,
    )
    by_ack = None if view.network else [intent]
    if request.writer is Writing.ACK:
        return by_ack, None
    account = _proven_account(view, admitted)
    return by_ack, SetIntent(intent, account, conn.ended, switch.inherited, switch.releasing)


def _proven_account(view: VpcView, admitted: Admitted) -> str | None:
    """Return the account for a new set, once ACK has acted there for this namespace."""
    conn, writing = admitted.conn, admitted.request.writer
    # A new set takes ACK's routes along, so it waits until their ledgers are listed.
    unlisted = (
        writing is Writing.TO_CONTROLLER and view.live and view.call.neighbours.tables is None
    )
    if (
        not (conn.observed and conn.tracked and conn.active)
        or unlisted
        or writing is Writing.TO_ACK
    ):
        return None
    return conn.observed.account if view.vpc.account in (None, conn.observed.account) else None


def retired(view: VpcView, admitted: Admitted) -> set[str]:
    """Return the sets that go: that of an earlier connection, and one that ACK has relieved."""
    sets, conn = view.call.composed.route_sets, admitted.conn
    relieved = admitted.request.writer is Writing.ACK
    return {
        key
        for key, each in sets.items()
        if (relieved if each.connection == conn.id else not each.owned and each.is_seen)
    }


def _member(view: VpcView, network: Network) -> Member | None:
    me = (view.call.owner.namespace, view.call.owner.name)
    members = network.status.peerings if network.status else ()
    return next((member for member in members if (member.namespace, member.name) == me), None)


def _reported(view: VpcView, network: Network) -> Written:
    """Return what the network's status says of this peering's tables."""
    tables = network.status.route_tables if network.status else ()
    report = Written(skipped={t.id: t.skipped for t in tables if t.id and t.skipped})
    member = _member(view, network)
    if member and member.reason in _WRITER_REASONS:
        trouble = Condition(False, str(member.reason), member.message or "")
        report.troubles[str(view.call.owner)] = trouble
    return report


def progress(view: VpcView, admitted: Admitted, written: Written) -> Progress:
    network = view.call.neighbours.networks.get(view.vpc.id)
    by_ack = admitted.request.writer is Writing.ACK
    written = _reported(view, network) if network and by_ack else written
    conn, request, selector = admitted.conn, admitted.request, admitted.spec.selector
    destinations = request.destinations if request.selector else ()
    # A table that cannot be written holds up Ready only if it, or its subnet, is named by ID.
    by_id = selector and (selector.ids or selector.subnet_ids)
    named = selection.select(view, selector) if by_id else frozenset()
    writer = f"the network {network.name}" if network else "ACK"
    writer, conflicts = writer if by_ack else "the route controller", Conflicts(view)

    result, writable = Progress(), []
    for table in (view.vpc.tables[id_] for id_ in sorted(admitted.tables)):
        missing = [cidr for cidr in destinations if not table.carries(cidr, conn.id)]
        skipped = selection.why_skipped(table) or written.skipped.get(table.id)
        trouble = None
        if missing and conn.id and conn.active and skipped:
            free = (c for c in missing if c not in table.by_destination)
            routes = [NewRoute(table.id, c, conn.id) for c in free if TABLE_TAG not in table.tags]
            result.routes += routes
            result.steps.append(_by_hand(view, table, routes, skipped))
            message = f"cannot write {table.id}: {skipped}; have its owner add {listed(missing)}"
            trouble = Condition(False, Reason.TABLE_HAS_WRITER, message)
        elif missing and conn.active:
            waiting = f"waiting for {writer} to add {listed(map(spell, missing))} to {table.id}"
            trouble = _blocked(conflicts, table, missing, admitted) or _wait(
                view, table, written, waiting
            )
        result.troubles += [trouble] if trouble and (not skipped or table.id in named) else []
        writable += [] if skipped else [table]
        result.statuses.append(
            _status(
                id=table.id,
                # An owned table's name holds its namespace and its peering's name.
                name=None if TABLE_TAG in table.tags else table.tags.get("Name"),
                routed=conn.active and bool(destinations) and not missing,
                aws_managed_prefix_lists=table.aws_lists,
                skipped=skipped,
                message=trouble and trouble.message,
            )
        )

    if network is None:
        result.warnings += written.warnings + conflicts.diversions(
            writable, destinations, admitted.tenant
        )
        recorded = any(t.ledger and t.ledger.entries for t in view.call.composed.borrowed.values())
        result.warnings += [LONE_WARNING] if by_ack and recorded and not view.call.orphan else []
    elif conn.active and destinations:
        withheld = named - selection.offered(view)
        result.troubles += _unheeded(view, network, withheld, by_ack=by_ack, owns=conn.record.owns)
    if not by_ack:
        result.troubles += _unheeded_by_set(view, admitted)
        result.warnings += [_LEAVING_WARNING] if request.writer is Writing.TO_ACK else []
    if written.taken:
        need = (
            "another peering already writes one of this peering's route tables, and ACK can share"
            " a table only if the VPC has a PeeringNetwork"
        )
        result.steps.insert(0, steps.network(conn.record.source, view.call.namespace, need))
    if written.busy and not result.troubles:
        # Unless a network writes them, Ready after an edit means that the old routes have left.
        message = f"waiting for {writer} to finish with {listed(sorted(written.busy))}"
        finishing = Condition(False, Reason.WAITING_FOR_ROUTES, message)
        result.troubles.append(next(iter(written.troubles.values()), finishing))
    return result


def _by_hand(view: VpcView, table: Table, routes: Sequence[NewRoute], skipped: str) -> Step:
    why = f"the function does not write {table.id}, since {skipped}"
    if skipped == selection.MANAGED:
        why += "; add the route to that object too, or ACK will delete it again"
    else:
        why += "; add the route if that table's traffic needs the peer"
    return Step(
        steps.owner(table.id, view.vpc.account),
        why,
        tuple(commands.route(view.region, id_, Route.to(cidr, to)) for id_, cidr, to in routes),
    )


def _blocked(
    conflicts: Conflicts, table: Table, missing: Sequence[Cidr], admitted: Admitted
) -> Condition | None:
    for cidr in missing:
        if seen := table.has(cidr, admitted.conn.id):
            cause = (
                f"{cidr} in {table.id} is {seen.state}; check that the peer still has that range"
            )
            return Condition(False, Reason.ROUTE_INACTIVE, cause)
        if obstacle := conflicts.obstacle(table, cidr, admitted.tenant):
            return obstacle
    return None


def _wait(view: VpcView, table: Table, written: Written, message: str) -> Condition:
    if table.id in written.taken:
        return Condition(
            False,
            Reason.TABLE_HAS_WRITER,
            f"cannot write {table.id}: another peering writes it; peerings share a table through a"
            " PeeringNetwork, so ask the platform team for the one in nextSteps",
        )
    waiting = Condition(False, Reason.WAITING_FOR_ROUTES, message)
    return written.troubles.get(str(view.call.owner), waiting)


def _unheeded(
    view: VpcView, network: Network, withheld: frozenset[str], *, by_ack: bool, owns: bool
) -> Iterator[Condition]:
    if withheld:
        message = (
            f"the network {network.name} no longer lets peerings use {listed(sorted(withheld))};"
            " change routeTableSelector, or ask the platform team"
        )
        yield Condition(False, Reason.NOT_ALLOWED, message)
    member = _member(view, network)
    # Deleted before the network knows, an orphan would lose its routes.
    if by_ack and view.call.orphan and not (member and member.keeps_routes):
        message = (
            f"waiting for {lifecycle.keeping(view.call)} to reach the network {network.name}; do"
            " not delete this peering until it is Ready"
        )
        yield Condition(False, Reason.WAITING_FOR_ROUTES, message)
    elif by_ack and member and member.keeps_routes and not (view.call.orphan or owns):
        message = (
            f"waiting for deletionPolicy: Delete to reach the network {network.name}; deleting"
            " this peering now would leave its routes"
        )
        yield Condition(False, Reason.WAITING_FOR_POLICY, message)


def _unheeded_by_set(view: VpcView, admitted: Admitted) -> Iterator[Condition]:
    conn, own = admitted.conn, view.call.composed.route_sets.get(admitted.request.route_set)
    if own and view.call.orphan and not own.orphan:
        message = (
            f"waiting for {lifecycle.keeping(view.call)} to reach the PeeringRouteSet {own.name};"
            " do not delete this peering until it is Ready"
        )
        yield Condition(False, Reason.WAITING_FOR_ROUTES, message)
    if own is None and conn.active and admitted.tables:
        yield from filter(None, [lifecycle.wrong_account(view, conn.observed, "write its routes")])
