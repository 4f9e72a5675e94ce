"""Judge a peering's flows: the Reachable condition, and what the status says of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from function.analysis import pods
from function.analysis.cures import Cure, Cures
from function.analysis.hops import Cause, Hop, Outcome, Point, Trace
from function.analysis.reading import Reading
from function.analysis.words import commands, sentences, steps
from function.analysis.words.steps import NextStep
from function.api.fields import spell_time
from function.api.flows import Flow
from function.api.grant import spell_key
from function.api.settings import AwsMode
from function.api.status import Condition, ConditionType, FlowStatus, PeeringStatus, Phase, Reason
from function.compose.call import VpcView
from function.compose.peering import evidence, flow_ends, grants
from function.compose.peering.peer_view import PeerView
from function.compose.result import Judgement
from function.state.keys import flow_key
from function.state.migrations import findings as old_findings
from function.state.records import Doubt, Finding
from function.text import count, listed
from function.topology.details import NOT_MADE_UP, Details, Unread
from function.topology.estate import Topology
from function.topology.flows import Verdict
from function.topology.model import Side
from function.topology.questions import Snapshot
from function.topology.ranges import Cidr, overlap

_WORST_FIRST = (Verdict.BLOCKED, Verdict.PARTIAL, Verdict.UNKNOWN, Verdict.REACHABLE)
_NOT_CHECKED = "the peer's half is not checked"


class Judged(NamedTuple):
    condition: Condition | None = None  # None: there are no flows, and never were.
    flows: Sequence[Judgement] = ()
    findings: dict[str, Finding] | None = None  # None: they stay as they are.
    steps: Sequence[NextStep] = ()
    warnings: Sequence[str] = ()

    @property
    def statuses(self) -> tuple[FlowStatus, ...]:
        return tuple(
            FlowStatus(name=flow.name, verdict=flow.verdict, message=flow.message)
            for flow in self.flows
        )

    @property
    def phase(self) -> Phase:
        """The phase of a peering that waits for nothing else."""
        holding = [flow for flow in self.flows if flow.holds]
        if not holding:
            return Phase.READY
        return Phase.ROUTING if all(flow.waiting for flow in holding) else Phase.BLOCKED

    @property
    def doubts(self) -> list[Finding]:
        """The findings that this read was not believed of."""
        return [finding for finding in (self.findings or {}).values() if finding.is_doubted]


class Path(NamedTuple):
    """What a peering's flows cross, and what is being opened for them."""

    topology: Topology
    ends: flow_ends.Ends | None  # None: the connection is not active, or was not read as such.
    grants: Mapping[str, grants.Progress]  # By flow.


def judge(
    view: VpcView,
    flows: Sequence[Flow],
    path: Path,
    peer: PeerView,
    routed: Condition,
    cures: Cures,
) -> Judged:
    expired = [_expired(flow) for flow in flows if grants.has_expired(view, flow)]
    live = [flow for flow in flows if not grants.has_expired(view, flow)]
    if not live:
        had = expired or ConditionType.REACHABLE in view.call.past.conditions
        # Crossplane never removes a condition.
        why = "its flows have expired" if expired else "the spec has no flows"
        return Judged(Condition(None, Reason.NO_FLOWS, why) if had else None, expired, findings={})
    if not view.live:
        judged = _offline(view, live, peer)
    elif path.ends is None:
        judged = _waiting(
            live, Reason.WAITING_FOR_CONNECTION, "flows wait for an active connection"
        )
    elif routed.is_waiting:
        judged = _waiting(live, Reason.WAITING_FOR_ROUTES, "flows wait for the peering's routes")
    else:
        judged = _trace(view, live, path, peer, cures)
    return judged._replace(flows=(*judged.flows, *expired))


def _expired(flow: Flow) -> Judgement:
    message = f"it expired at {spell_time(flow.expires_at or 0)}, and is no longer checked"
    return Judgement(flow.name, Verdict.UNKNOWN, message, holds=False)


def _trace(
    view: VpcView, flows: Sequence[Flow], path: Path, peer: PeerView, cures: Cures
) -> Judged:
    topology, ends, _ = path
    assert ends is not None
    vpc, connection = view.vpc, ends.connection
    far = vpc.connections[connection].far(vpc.id)
    past = view.call.past
    findings, judgements, believed = {}, [], []
    for flow in flows:
        sources = ends.sources(topology, flow)
        traced = ends.follow(topology, flow, sources)
        subnets = [] if isinstance(sources, Trace) else [h.subnet for h in sources if h.subnet]
        doubt, expected = _doubt(topology.details_of(vpc.id), traced, peer, far)
        caller = far.end.vpc if flow.inbound else vpc.id
        now = evidence.measure(topology, caller, subnets, flow.to, traced, doubt, expected)
        key = flow_key(flow, connection)
        before = peer.findings.flows.get(key)
        if not peer.findings.flows:
            before = old_findings.of_flow(flow.name, past.conditions, past.status)
        findings[key] = finding = evidence.review(before, now, view.time)
        judgement = _judgement(view, flow, finding, traced)
        judgements.append(_with_grant(judgement, path.grants[flow.name], finding, traced))
        believed += [(flow, traced)] if not finding.is_doubted else []

    blocking = [
        (flow, traced, hop)
        for flow, traced in believed
        for hop in traced.hops
        if _has_cure(hop) and not path.grants[flow.name].mends(hop)
    ]
    cures.expect(hop for *_, hop in blocking)
    mending = (_step(topology, *each, cure) for each in blocking for cure in cures.of(each[-1]))
    warnings = [
        f"the flow {flow.name}: {sentences.describe(hop)}"
        for flow, traced in believed
        for hop in {each.cause: each for each in reversed(traced.having(Outcome.WARNS))}.values()
    ]
    condition = _condition(judgements)
    return Judged(condition, judgements, findings, steps.some(mending, "check"), warnings)


def _doubt(
    own: Details, traced: Trace, peer: PeerView, far: Side
) -> tuple[Doubt | None, Sequence[Hop]]:
    """Return why a flow is Unknown, and the hops that no read is meant to show."""
    unknown = traced.having(Outcome.UNKNOWN)
    if isinstance(own.acls, Unread) and own.acls.code == NOT_MADE_UP:
        excuse, excused, expected = Doubt.NO_AWS, unknown, unknown
    else:
        excuse = Doubt.OUTSIDER
        theirs = (
            hop
            for hop in unknown
            if (hop.cause, hop.vpc) == (Cause.UNREAD, far.end.vpc)
            or hop.cause is Cause.ONLY_BY_REFERENCE
        )
        excused = list(theirs) if peer.outsider else []
        expected = excused if peer.denied else []
    if traced.verdict is not Verdict.UNKNOWN:
        return None, expected
    causes = {hop.cause for hop in unknown if hop not in excused}
    if not causes:
        return excuse, expected
    return Doubt.BAD_READ if causes == {Cause.UNREAD} else Doubt.OTHER, expected


def _judgement(view: VpcView, flow: Flow, finding: Finding, traced: Trace) -> Judgement:
    verdict, doubt, message = finding.verdict, finding.doubt, sentences.summary(traced)
    if verdict is None:
        if not finding.lacking:
            return _unjudged(flow, "waiting for a second read of AWS to confirm the first")
        cause = message if traced.verdict is Verdict.UNKNOWN else "its replies differ"
        return _unjudged(flow, f"waiting for a whole read of AWS: {cause}", Doubt.BAD_READ)

    unproven = doubt in (Doubt.BAD_READ, Doubt.OTHER) and not flow.allow_unknown
    if finding.is_doubted:
        status = view.call.past.status
        flows = status.flows or () if isinstance(status, PeeringStatus) else ()
        same = (f.message for f in flows if f.name == flow.name and f.verdict is verdict)
        message = next(same, "that is what the last whole read of AWS showed")
    elif doubt in (Doubt.OUTSIDER, Doubt.NO_AWS):
        message = f"{_NOT_CHECKED}: {message}"
    elif unproven:
        message += ". To be Ready without this check, set allowUnknown: true on the flow"
    return Judgement(flow.name, verdict, message, verdict.blocked or unproven, doubt)


def _with_grant(
    judged: Judgement, grant: grants.Progress, finding: Finding, traced: Trace
) -> Judgement:
    """Let a flow wait if only its grant is missing, or say why that does not come."""
    if judged.waiting or not judged.holds:
        return judged
    faults = traced.having(Outcome.BLOCKS, Outcome.UNKNOWN)
    faults = [hop for hop in faults if not (finding.is_doubted and hop.cause.is_absence)]
    if grant.coming and all(map(grant.mends, faults)):
        coming = listed((spell_key(each.key) for each in grant.coming), 3)
        message = f"waiting for the route controller to add {coming}"
        return judged._replace(message=message, waiting=True, granted=True)
    if grant.trouble and not finding.is_doubted:
        return judged._replace(message=f"{judged.message}. It is not opened, since {grant.trouble}")
    return judged


def _has_cure(hop: Hop) -> bool:
    return hop.outcome is Outcome.BLOCKS or hop.cause in (Cause.MAYBE_PUBLIC, Cause.TARGET_ROUTE)


def _step(topology: Topology, flow: Flow, traced: Trace, hop: Hop, cure: Cure) -> NextStep:
    account, own = cure.at.account, topology.vpcs[hop.vpc].account
    who = steps.owner(hop.vpc, account) if account == own else f"account {account}"
    is_ = "is" if hop.outcome is Outcome.BLOCKS else "may be"
    why = f"the flow {flow.name} {is_} blocked, since {sentences.for_tenant(hop)}"
    if hop.point is Point.DESTINATION_GROUPS and any(h.cause is Cause.AS_NODE for h in traced.hops):
        why += ". The pods leave as their nodes, so this rule also admits other tenants' pods"
    return NextStep(who, why, (commands.of(cure),))


def _unjudged(flow: Flow, message: str, doubt: Doubt | None = None) -> Judgement:
    return Judgement(flow.name, Verdict.UNKNOWN, message, holds=True, doubt=doubt, waiting=True)


def _waiting(flows: Sequence[Flow], reason: Reason, message: str) -> Judged:
    return Judged(Condition(None, reason, message), [_unjudged(flow, message) for flow in flows])


def _offline(view: VpcView, flows: Sequence[Flow], peer: PeerView) -> Judged:
    if peer.findings.flows and view.call.settings.aws_mode is AwsMode.AUTO:
        message = "the function has lost its credentials, so flows cannot be checked; restore them"
        judgements = [_unjudged(flow, message, Doubt.BAD_READ) for flow in flows]
    else:
        message = f"{_NOT_CHECKED}, nor is ours: flows cannot be checked without reading AWS"
        judgements = [
            Judgement(flow.name, Verdict.UNKNOWN, message, holds=False, doubt=Doubt.NO_AWS)
            for flow in flows
        ]
    return Judged(Condition(None, Reason.NOT_CHECKED, message), judgements)


def _condition(flows: Sequence[Judgement]) -> Condition:
    ranked = sorted(flows, key=lambda f: (not f.holds, f.waiting, _WORST_FIRST.index(f.verdict)))
    worst, others = ranked[0], [each for each in ranked[1:] if each.verdict != Verdict.REACHABLE]
    if worst.verdict is Verdict.REACHABLE:
        verb = "get" if flows[1:] else "gets"
        return Condition(True, Reason.REACHABLE, f"{count(len(flows), 'flow')} {verb} through")
    message = f"the flow {worst.name} is {worst.verdict}: {worst.message}"
    if others:
        message += f"; status.flows has {count(len(others), 'more flow')} that may not get through"
    awaited = Reason.WAITING_FOR_GRANT if worst.granted else Reason.WAITING_FOR_VERDICT
    reason = awaited if worst.waiting else Reason(worst.verdict)
    return Condition(False if worst.verdict.blocked else None, reason, message)


def beside_services(view: VpcView, snapshot: Snapshot, ranges: Sequence[Cidr]) -> list[str]:
    """Warn of routed ranges whose addresses the VPC's Kubernetes Services may take."""
    reading = Reading(Topology(details=snapshot.details, answers=snapshot.answers))
    taken, told = pods.service_ranges(reading, view.vpc)
    whose = "the range" if told else "a range that EKS uses by default"
    return [
        f"{cidr} overlaps {own}, {whose} for the Kubernetes Services in {view.vpc.id}. Pods cannot"
        " reach an address of the peer that a Service has or is given later; route only ranges"
        " outside it"
        for cidr in ranges
        for own in taken
        if overlap(cidr, own)
    ]
