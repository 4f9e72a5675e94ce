"""Plan one VpcPeering."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from function.analysis.words import steps
from function.analysis.words.steps import NextStep
from function.api.peering import is_table_id
from function.api.status import Condition, ConditionType, PeeringStatus, Phase, Reason, TableStatus
from function.clock import Moment
from function.compose import advice, clusters, endpoints, lifecycle, old_tables, report
from function.compose.call import Call, PeeringCall, VpcView
from function.compose.peering import (
    borrowed_tables,
    connection,
    dns,
    far_owner,
    flows,
    identity,
    leftover_routes,
    moving,
    offline,
    owned_tables,
    peer_side,
    peer_view,
    refused,
    route_set,
)
from function.compose.peering.admission import Admitted, admit, manages_routes, usable_spec
from function.compose.peering.call import awaited_set
from function.compose.peering.locate import OwnConnection
from function.compose.result import Changes, Plan, RefusalError, StaleReadError
from function.policy import ranges
from function.state.records import Mode
from function.text import count, listed
from function.topology.model import End, Snapshot

_MAX_STEPS = 40
_PHASES: dict[str, Phase] = {
    Reason.WAITING_FOR_REQUEST: Phase.WAITING_FOR_INPUTS,
    Reason.ACCEPTING: Phase.PENDING_ACCEPTANCE,
    Reason.PENDING_ACCEPTANCE: Phase.PENDING_ACCEPTANCE,
    Reason.ACCEPT_TIMED_OUT: Phase.ACCEPT_TIMED_OUT,
}


def view_of(call: PeeringCall, source: End, snapshot: Snapshot, time: Moment) -> VpcView | None:
    vpc = offline.vpc(source, call.composed) if snapshot.offline else snapshot.vpc
    network = call.neighbours.networks.get(source.vpc)
    if vpc is None or vpc.shared:
        return None
    return VpcView(
        call=call,
        vpc=vpc,
        region=source.region,
        time=time,
        live=not snapshot.offline,
        network=network.spec if network else None,
        details=snapshot.details,
        former=moving.former(call),
    )


def plan(call: PeeringCall, snapshot: Snapshot, time: Moment) -> Plan:
    """Return what should exist now, and what to report."""
    source = identity.known_source(call)
    view = view_of(call, source, snapshot, time) if source else None
    try:
        spec = usable_spec(call)
        ends = identity.resolve(call, spec)
        if snapshot.error:
            return report.blind(call, report.unreachable(snapshot), time)
        if snapshot.vpc and snapshot.vpc.shared:
            raise RefusalError(Reason.NOT_VPC_OWNER, report.not_owner("sourceVpcId", snapshot.vpc))
        if view is None and report.verdict_stands(call, time):
            raise StaleReadError(report.unshown(ends.source.vpc))
        if view is None:
            raise RefusalError(
                Reason.VPC_NOT_FOUND,
                f"sourceVpcId: {ends.source.account or 'the account of the function'} has no VPC"
                f" {ends.source.vpc} in {ends.source.region}; check the ID and the region. A VPC"
                " in another account needs a PeeringNetwork with that accountId",
                waiting=True,
            )
        if spec.moved_to and (moved := moving.hand_over(view, call.owner.other(spec.moved_to))):
            return moved
        admitted = admit(view, call, spec, ends, snapshot)
        if admitted.predecessor:
            raise _adopt_only(view, admitted)
        return _advance(view, admitted, snapshot)
    except RefusalError as refusal:
        return refused.plan(call, view, source, refusal, snapshot)
    except StaleReadError as stale:
        return report.blind(call, report.stale(str(stale)), time)


def _adopt_only(view: VpcView, admitted: Admitted) -> RefusalError:
    """Adopt the connection and nothing else, until the peering that has it lets go."""
    conn = admitted.conn
    desired = connection.plan(
        view, admitted.spec, conn, admitted.others, admitted.request, adopt_only=True
    )
    changes = Changes({conn.key: desired} if desired else {})
    changes.dropped |= view.call.composed.connections.keys() - {conn.key}
    changes.wake_in(view.call.settings.poll_interval / 5)
    failure = lifecycle.failure(view, conn.observed, f"adopt {conn.id}", Reason.REQUEST_FAILED)
    message = failure.message if failure else f"waiting for {view.former} to hand over {conn.id}"
    return RefusalError(Reason.WAITING_FOR_MOVE, message, waiting=True, changes=changes)


def _advance(view: VpcView, admitted: Admitted, snapshot: Snapshot) -> Plan:
    call, spec, conn = view.call, admitted.spec, admitted.conn
    changes, leaving, in_use = owned_tables.leave(view, spec)
    tables, routes = owned_tables.plan(view, admitted), route_set.plan(view, admitted)
    wanted = _endpoints(view, admitted, tables.ids, in_use)
    gateways, endpoints_ready = endpoints.plan(view, wanted, spec.tags)
    unmoved = moving.unfinished(view, spec, conn, admitted.request)
    settled = conn if unmoved else replace(conn, record=conn.record.but(moved_from=""))
    own_connection = connection.plan(view, spec, settled, admitted.others, admitted.request)
    peer = peer_view.of(view, conn, admitted.tenant.allowance, snapshot)
    waiting = dns.wait(view, spec, conn, snapshot.peer, peer)
    if own_connection and waiting.what:
        own_connection = own_connection._replace(dns=(None, None))
    old = old_tables.retire(view)
    link = Changes({conn.key: own_connection} if own_connection else {})
    for part in (
        routes.changes,
        tables.changes,
        gateways,
        link,
        old.changes,
        peer_side.plan(view, spec, conn),
    ):
        changes.add(part)
    changes.dropped |= route_set.retired(view, admitted)
    changes.dropped |= (
        set() if conn.awaits_request else call.composed.connections.keys() - {conn.key}
    )

    own = owned_tables.progress(view, admitted, tables)
    lent = borrowed_tables.progress(view, admitted, routes)
    left = leftover_routes.judge(view, admitted)
    changes.add(left.changes)
    accepted = connection.accepted(view, spec, conn)
    troubles = [*own.troubles, *lent.troubles, *connection.unprotected(view, conn, admitted.others)]
    if view.former:
        message = (
            f"taking over from {view.former}; waiting for {unmoved or 'the move to be recorded'}"
        )
        troubles.append(Condition(False, Reason.WAITING_FOR_MOVE, message))
        changes.wake_in(call.settings.poll_interval / 5)
    routed = _routed(view, admitted, troubles, lent.statuses)
    network = call.neighbours.networks.get(view.vpc.id)
    back = far_owner.return_routed(view, spec, conn, peer.vpc)
    names = dns.judge(view, spec, conn, waiting)
    statuses = (*own.statuses, *leaving.statuses, *lent.statuses)
    active = conn.id if conn.active else None
    ids, planned = (table.id for table in statuses), (*lent.routes, *back.routes)
    traffic = flows.judge(view, spec.flows, snapshot, peer, active, ids, routed, planned)
    changes.findings[conn.key] = peer.findings.but(
        peer_unread_since=waiting.unread_since,
        flows=peer.findings.flows if traffic.findings is None else traffic.findings,
        holding=traffic.phase is not Phase.READY and bool(traffic.findings),
    )
    awaited = [c for c in (accepted, routed, endpoints_ready) if not c.status]
    if conn.ended:
        phase = Phase.ENDED
    elif not accepted.status:
        phase = _PHASES.get(accepted.reason, Phase.REQUESTING)
    elif not awaited and traffic.condition and traffic.phase is not Phase.READY:
        phase, awaited = traffic.phase, [traffic.condition]
    else:
        phase = Phase.ROUTING if awaited else Phase.READY
    for finding in traffic.doubts:
        changes.wake_in(call.settings.poll_interval if finding.lacking else 1)
    if conn.ended and conn.record.mode is Mode.ACCEPTED:
        changes.wake_in(call.settings.poll_interval)

    message = awaited[0].message if awaited else f"{accepted.message}; {routed.message}"
    if not awaited and back.condition.status is not True:
        message += f"; {back.condition.message}"
    if not awaited and traffic.condition and spec.flows:
        message += f"; {traffic.condition.message}"
    next_steps = (
        *far_owner.acceptance_steps(view, spec, conn),
        *_retry(call, conn),
        *steps.some(lent.steps, None, _MAX_STEPS),
        *traffic.steps,
        *back.steps,
        *names.steps,
        *left.steps,
    )
    warnings = (
        *(ranges.why_held(cidr, admitted.tenant.allowance) for cidr in admitted.ranges.held),
        *left.warnings,
        *old.warnings,
        *clusters.warnings(view),
        *lent.warnings,
        *leaving.warnings,
        *back.warnings,
        *connection.guests(view, conn, admitted.others),
        *names.warnings,
        *traffic.warnings,
    )
    status = PeeringStatus(
        phase=phase,
        message=message,
        peering_id=conn.id,
        connection_state=conn.state,
        source_vpc_id=view.vpc.id,
        peer_vpc_id=conn.record.peer and conn.record.peer.vpc,
        source_cidrs=tuple(map(str, view.vpc.cidrs)),
        peer_cidrs=tuple(map(str, admitted.ranges.routed)),
        skipped_cidrs=tuple(map(str, admitted.ranges.skipped)),
        route_tables=statuses,
        flows=traffic.statuses or None,
        next_steps=steps.write(next_steps),
        warnings=warnings[: report.MAX_WARNINGS],
        observed_generation=call.generation,
    )
    last = call.past.status
    if traffic.doubts and isinstance(last, PeeringStatus) and last.phase is phase:
        status = status.but(next_steps=last.next_steps)  # The cures stay with their verdicts.
    admitted_by = (
        f"the network {network.name} allows it" if network else "the spec passed every check"
    )
    conditions = {
        ConditionType.ADMITTED: Condition(True, Reason.ADMITTED, admitted_by),
        ConditionType.ACCEPTED: accepted,
        ConditionType.ROUTED: routed,
        ConditionType.ENDPOINTS_READY: endpoints_ready,
        ConditionType.RETURN_ROUTED: back.condition,
        ConditionType.DNS_RESOLUTION: names.condition,
        ConditionType.AWS_REACHABLE: report.reachable(live=view.live),
    }
    if traffic.condition:
        conditions[ConditionType.REACHABLE] = traffic.condition
    # Crossplane calls when a set's status changes, so its end needs no polling.
    patient = (own_set := awaited_set(call, conditions)) is not None and own_set.is_writing
    if not patient and call.past.is_imminent(conditions, view.time):
        changes.wake_in(call.settings.poll_interval / 5)
    planned_now = report.planned(call, changes, conditions, status, patient=patient)
    return replace(
        planned_now, flows=traffic.flows, leftover_notes=(*left.warnings, *steps.write(left.steps))
    )


def _retry(call: Call, conn: OwnConnection) -> list[NextStep]:
    owner = call.owner
    if not (conn.ended and conn.record.mode is Mode.REQUESTED):
        return []
    why = (
        f"{conn.id} has ended. Remove the cause first; this command then requests a new connection"
    )
    command = advice.retry(owner.kind.lower(), owner.namespace, owner.name, call.retry)
    return [NextStep(steps.tenant(owner.namespace), why, (command,))]


def _endpoints(
    view: VpcView, admitted: Admitted, own: Mapping[str, str | None], keep: frozenset[str]
) -> list[endpoints.Wanted]:
    tables = () if view.network else admitted.tables
    lent = {id_ for id_ in tables if not view.shared.why_skipped(view.vpc.tables[id_])}
    wanted = []
    for endpoint in admitted.spec.gateway_endpoints:
        names = endpoint.route_tables or (*own, *lent)
        ids = {n: (n if n in lent else None) if is_table_id(n) else own[n] for n in names}
        unknown = next((name for name, id_ in ids.items() if id_ is None), None)
        if unknown and is_table_id(unknown):
            unknown += " to be one of this peering's tables"
        waiting = unknown and f"the table {unknown}"
        wanted.append(
            endpoints.Wanted(endpoint, frozenset(filter(None, ids.values())), waiting, keep)
        )
    return wanted


def _routed(
    view: VpcView, admitted: Admitted, troubles: Sequence[Condition], lent: Sequence[TableStatus]
) -> Condition:
    spec = admitted.spec
    # A cause that needs a person comes before one that only needs time.
    troubles = sorted(troubles, key=lambda trouble: trouble.is_waiting)
    if troubles:
        return troubles[0]
    if not manages_routes(view, spec):
        unmanaged = Condition(True, Reason.ROUTES_NOT_MANAGED, "manageRoutes is false")
        return peer_side.awaited(view, spec, admitted.conn) or unmanaged
    if not admitted.conn.active:
        return Condition(
            False, Reason.WAITING_FOR_CONNECTION, "routes wait for an active connection"
        )
    if spec.selector and not view.live:
        message = "cannot route existing tables without reading AWS; give the function credentials"
        return Condition(None, Reason.OFFLINE, message)
    routed = sum(table.routed for table in lent)
    if not admitted.ranges.routed:
        skipped = admitted.ranges.skipped
        why = (
            f"the network allows none of its ranges ({listed(skipped)}); ask the platform team"
            if skipped
            else "AWS does not show its ranges yet"
        )
        return Condition(False, Reason.NO_RANGES, f"cannot route to the peer VPC: {why}")
    if not routed and (spec.selector or not spec.tables):
        why = (
            "all that match are skipped, as status.routeTables explains" if lent else "none matches"
        )
        return Condition(
            False,
            Reason.NO_TABLES,
            f"no table of {view.vpc.id} can be routed: {why}; check routeTableSelector",
        )
    tables = count(routed + len(spec.tables), "table")
    verb = "are" if admitted.ranges.routed[1:] else "is"
    message = f"{listed(admitted.ranges.routed)} {verb} routed in {tables}"
    return peer_side.awaited(view, spec, admitted.conn) or Condition(True, Reason.ROUTED, message)
