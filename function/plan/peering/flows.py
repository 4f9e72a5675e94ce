"""Judge a peering's flows: the Reachable condition, and what the status says of each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from function.api.flows import Flow
from function.api.status import ConditionType, FlowStatus, PeeringStatus, Reason
from function.api.words import count, listed
from function.plan import steps
from function.plan.flows import words
from function.plan.flows.cures import Cure, Cures, new_routes
from function.plan.routes import selection
from function.plan.steps import NewRoute
from function.plan.steps import Step as NextStep
from function.plan.types.call import GRACE, Condition, VpcView
from function.topology import hosts, trace
from function.topology.hops import Cause, Hop, Outcome, Step, Trace, Verdict
from function.topology.model import Side, Snapshot, Topology, Vpc

_JUDGED = (Reason.REACHABLE, Reason.UNKNOWN, Reason.STALE_READ)
_WORST_FIRST = (Verdict.BLOCKED, Verdict.PARTIAL, Verdict.UNKNOWN, Verdict.REACHABLE)


class Judged(NamedTuple):
    condition: Condition | None = None  # None: there are no flows, and never were.
    statuses: Sequence[FlowStatus] = ()
    steps: Sequence[NextStep] = ()
    warnings: Sequence[str] = ()
    wake: float | None = None


def topology_of(snapshot: Snapshot) -> Topology:
    """Return a peering's two VPCs. A flow can so see no other."""
    vpcs = {vpc.id: vpc for vpc in (snapshot.vpc, snapshot.peer) if vpc}
    return Topology(vpcs, details=snapshot.details, records=snapshot.records)


def senders(vpc: Vpc, flow: Flow, tables: Iterable[str | None], connection: str) -> list[str]:
    """Return the subnets that a flow starts in."""
    if flow.source.subnet_ids or flow.source.subnet_tags:
        unshown = (id_ for id_ in flow.source.subnet_ids or () if id_ not in (vpc.subnets or ()))
        return [*selection.subnets_of(vpc, flow.source), *unshown]
    own = [vpc.tables[id_] for id_ in tables if id_ and id_ in vpc.tables]
    routed = [t for t in own if any(seen.route.goes_to(connection) for seen in t.routes)] or own
    ids = {table.id for table in routed}
    using = (id_ for id_ in vpc.subnets or () if vpc.table_of(id_) in ids)
    return sorted({*using, *(id_ for table in routed for id_ in table.subnets)})


def follow(topology: Topology, vpc: Vpc, far: Side, flow: Flow, subnets: Sequence[str]) -> Trace:
    if vpc.subnets is None:
        return trace.unknown(Step.SOURCE, Cause.UNREAD, f"the subnets of {vpc.id} were not read")
    sources = hosts.in_subnets(vpc, subnets, flow.source.security_group_ids)
    peer = topology.vpc_of(far)
    return trace.trace(topology, trace.Flow(sources, flow.to, flow.protocol, flow.port, peer=peer))


def status(flow: Flow, traced: Trace) -> FlowStatus:
    return FlowStatus(name=flow.name, verdict=traced.verdict, message=words.summary(traced))


def judge(
    view: VpcView,
    flows: Sequence[Flow],
    snapshot: Snapshot,
    connection: str | None,
    tables: Iterable[str | None],
    routed: Condition,
    planned: Iterable[NewRoute] = (),
) -> Judged:
    """Judge the flows over a connection, which is None until it is active.

    Args:
        planned: The routes that the status's other steps add.
    """
    if not flows:
        had = ConditionType.REACHABLE in view.call.past.conditions
        # Crossplane never removes a condition.
        return Judged(Condition(None, Reason.NO_FLOWS, "the spec has no flows") if had else None)
    if not view.live:
        return _waiting(flows, Reason.NOT_CHECKED, "flows cannot be checked without reading AWS")
    if not (connection and connection in view.vpc.connections and snapshot.details):
        return _waiting(flows, Reason.WAITING_FOR_CONNECTION, "flows wait for an active connection")
    if routed.reason.startswith("WaitingFor"):
        return _waiting(flows, Reason.WAITING_FOR_ROUTES, "flows wait for the peering's routes")

    vpc, topology, tables = view.vpc, topology_of(snapshot), list(tables)
    far = vpc.connections[connection].far(vpc.id)
    traces = [follow(topology, vpc, far, f, senders(vpc, f, tables, connection)) for f in flows]
    statuses = list(map(status, flows, traces))
    blocking = [hop for t in traces for hop in t.having(Outcome.BLOCKS)]
    cures = Cures(topology, (*planned, *new_routes(topology, blocking)))
    mending = (
        _step(topology, flow, hop, cure)
        for flow, traced in zip(flows, traces, strict=True)
        for hop in traced.having(Outcome.BLOCKS)
        for cure in cures.of(hop)
    )
    warnings = [
        f"the flow {flow.name}: {words.describe(hop)}"
        for flow, traced in zip(flows, traces, strict=True)
        for hop in traced.having(Outcome.WARNS)[:1]
    ]
    judged = Judged(_condition(statuses), statuses, steps.some(mending, "check"), warnings)
    return _doubted(view, judged, all(hop.cause.is_absence for hop in blocking))


def _step(topology: Topology, flow: Flow, hop: Hop, cure: Cure) -> NextStep:
    owns_vpc = cure.account == topology.vpcs[hop.vpc].account
    who = steps.owner(hop.vpc, cure.account) if owns_vpc else f"account {cure.account}"
    cause = words.describe(hop)
    if hop.via and hop.step in (Step.ROUTE, Step.REPLY_ROUTE):
        # Where it sends them now may be another tenant's connection.
        to = listed(words.addresses(hop.addresses))
        cause = f"{hop.resources[0]} does not send {to} to {hop.via}"
    return NextStep(who, f"the flow {flow.name} is blocked, since {cause}", (cure.command,))


def _waiting(flows: Sequence[Flow], reason: Reason, message: str) -> Judged:
    statuses = [FlowStatus(name=f.name, verdict=Verdict.UNKNOWN, message=message) for f in flows]
    return Judged(Condition(None, reason, message), statuses)


def _condition(statuses: Sequence[FlowStatus]) -> Condition:
    ranked = sorted(statuses, key=lambda each: _WORST_FIRST.index(each.verdict))
    worst, others = ranked[0], [each for each in ranked[1:] if each.verdict != Verdict.REACHABLE]
    if worst.verdict is Verdict.REACHABLE:
        verb = "get" if statuses[1:] else "gets"
        return Condition(True, Reason.REACHABLE, f"{count(len(statuses), 'flow')} {verb} through")
    message = f"the flow {worst.name} is {worst.verdict}: {worst.message}"
    if others:
        message += f"; status.flows has {count(len(others), 'more flow')} that may not get through"
    return Condition(False if worst.verdict.blocked else None, Reason(worst.verdict), message)


def _doubted(view: VpcView, judged: Judged, only_absences: bool) -> Judged:
    """Keep a bad read from changing Ready, in either direction, until it has lasted the grace."""
    past, now = view.call.past, judged.condition
    before = past.conditions.get(ConditionType.REACHABLE)
    if before is None or now is None or past.generation != view.call.generation:
        return judged
    clears = before.status is False and now.status is None
    breaks = now.status is False and only_absences and before.status is not False
    if not (clears or (breaks and before.reason in _JUDGED)):
        return judged

    # A new message would restart the condition's clock.
    ongoing = before.reason == Reason.STALE_READ
    end = (past.since.get(ConditionType.REACHABLE, 0) if ongoing else view.now) + GRACE
    if view.time.reached(end):
        return judged
    if clears:
        message = (
            f"{before.message}; it can no longer be checked ({now.message}), so it counts as"
            f" blocked for another {GRACE}s"
        )
        statuses = past.status.flows or () if isinstance(past.status, PeeringStatus) else ()
    else:
        doubt = f"; AWS's reply may be incomplete, so this counts only if it lasts {GRACE}s"
        message = now.message + doubt
        statuses = tuple(
            s.but(verdict=Verdict.UNKNOWN, message=s.message + doubt) if s.verdict.blocked else s
            for s in judged.statuses
        )
    condition = (
        before if ongoing else Condition(False if clears else None, Reason.STALE_READ, message)
    )
    return Judged(condition, statuses, wake=end - view.now)
