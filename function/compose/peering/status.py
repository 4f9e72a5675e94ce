"""Report on a peering whose objects have been decided: its conditions, phase and next steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from function.analysis.cures import Cures
from function.analysis.words import steps
from function.api.status import Condition, ConditionType, PeeringStatus, Phase, Reason, TableStatus
from function.compose import advice, clusters, report
from function.compose.call import Call, VpcView
from function.compose.peering import connection, dns, far_owner, flows, peer_side, peer_view
from function.compose.peering.admission import Admitted, manages_routes
from function.compose.peering.call import awaited_set
from function.compose.peering.locate import OwnConnection
from function.compose.result import Changes, Part, Plan
from function.policy import ranges
from function.state.records import Mode
from function.text import count, listed
from function.topology.questions import Snapshot

_MAX_STEPS = 40
_PHASES: dict[str, Phase] = {
    Reason.WAITING_FOR_REQUEST: Phase.WAITING_FOR_INPUTS,
    Reason.ACCEPTING: Phase.PENDING_ACCEPTANCE,
    Reason.PENDING_ACCEPTANCE: Phase.PENDING_ACCEPTANCE,
    Reason.ACCEPT_TIMED_OUT: Phase.ACCEPT_TIMED_OUT,
}


class Decided(NamedTuple):
    """What is to become of a peering's objects, and how far each concern has come."""

    changes: Changes
    owned: Part
    borrowed: Part
    leftovers: Part
    old_tables: Part
    endpoints: Condition
    peer: peer_view.PeerView
    dns: dns.Wait
    move_awaits: str | None  # What a move still waits for.
    path: flows.Path
    cures: Cures  # All the status's routes to add by hand come from this one, so none collide.


def report_on(view: VpcView, admitted: Admitted, snapshot: Snapshot, decided: Decided) -> Plan:
    call, spec, conn, peer = view.call, admitted.spec, admitted.conn, decided.peer
    own, lent, left = decided.owned, decided.borrowed, decided.leftovers
    changes = Changes.of(decided.changes)
    accepted = connection.accepted(view, spec, conn)
    troubles = [*own.troubles, *lent.troubles, *connection.unprotected(view, conn, admitted.others)]
    if view.former:
        awaited = decided.move_awaits or "the move to be recorded"
        message = f"taking over from {view.former}; waiting for {awaited}"
        troubles.append(Condition(False, Reason.WAITING_FOR_MOVE, message))
        changes.wake_in(call.soon)
    routed = _routed(view, admitted, troubles, lent.statuses)
    network = call.neighbours.networks.get(view.vpc.id)
    back = far_owner.return_routed(view, spec, conn, peer, decided.cures)
    names = dns.judge(view, spec, conn, decided.dns)
    statuses = (*own.statuses, *lent.statuses)
    traffic = flows.judge(view, spec.flows, decided.path, peer, routed, decided.cures)
    ends = filter(None, (conn.record.source, conn.record.peer) if view.live else ())
    changes.findings[conn.key] = peer.findings.but(
        networks={e.vpc: n.name for e in ends if (n := call.neighbours.networks.peek(e.vpc))},
        peer_unread_since=decided.dns.unread_since,
        flows=peer.findings.flows if traffic.findings is None else traffic.findings,
        holding=traffic.phase is not Phase.READY and bool(traffic.findings),
    )
    phase, message = _summary(
        admitted, (accepted, routed, decided.endpoints), back.condition, traffic
    )
    for finding in traffic.doubts:
        changes.wake_in(call.settings.poll_interval if finding.lacking else 1)
    if conn.ended and conn.record.mode is Mode.ACCEPTED:
        changes.wake_in(call.settings.poll_interval)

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
        *decided.old_tables.warnings,
        *clusters.warnings(view),
        *lent.warnings,
        *own.warnings,
        *back.warnings,
        *connection.guests(view, conn, admitted.others),
        *names.warnings,
        *traffic.warnings,
        *flows.beside_services(view, snapshot, admitted.ranges.routed),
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
        ConditionType.ENDPOINTS_READY: decided.endpoints,
        ConditionType.RETURN_ROUTED: back.condition,
        ConditionType.DNS_RESOLUTION: names.condition,
        ConditionType.AWS_REACHABLE: report.reachable(live=view.live),
    }
    if traffic.condition:
        conditions[ConditionType.REACHABLE] = traffic.condition
    # Crossplane calls when a set's status changes, so its end needs no polling.
    patient = (own_set := awaited_set(call, conditions)) is not None and own_set.is_writing
    if not patient and call.past.is_imminent(conditions, view.time):
        changes.wake_in(call.soon)
    planned_now = report.planned(call, changes, conditions, status, patient=patient)
    return replace(
        planned_now, flows=traffic.flows, leftover_notes=(*left.warnings, *steps.write(left.steps))
    )


def _retry(call: Call, conn: OwnConnection) -> list[steps.NextStep]:
    owner = call.owner
    if not (conn.ended and conn.record.mode is Mode.REQUESTED):
        return []
    why = (
        f"{conn.id} has ended. Remove the cause first; this command then requests a new connection"
    )
    command = advice.retry(owner.kind.lower(), owner.namespace, owner.name, call.retry)
    return [steps.NextStep(steps.tenant(owner.namespace), why, (command,))]


def _summary(
    admitted: Admitted, needed: Sequence[Condition], back: Condition, traffic: flows.Judged
) -> tuple[Phase, str]:
    """Return the phase and the message, given Accepted, Routed and EndpointsReady."""
    accepted, routed, _ = needed
    if admitted.conn.ended:
        return Phase.ENDED, accepted.message
    if not accepted.status:
        return _PHASES.get(accepted.reason, Phase.REQUESTING), accepted.message
    if awaited := [each for each in needed if not each.status]:
        return Phase.ROUTING, awaited[0].message
    if traffic.condition and traffic.phase is not Phase.READY:
        return traffic.phase, traffic.condition.message
    told = [accepted, routed]
    if not back.status:
        told.append(back)
    if traffic.condition and admitted.spec.flows:
        told.append(traffic.condition)
    return Phase.READY, "; ".join(each.message for each in told)


def _routed(
    view: VpcView, admitted: Admitted, troubles: Sequence[Condition], lent: Sequence[TableStatus]
) -> Condition:
    spec = admitted.spec
    # A cause that needs a person comes before one that only needs time.
    if troubles:
        return min(troubles, key=lambda trouble: trouble.is_waiting)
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
