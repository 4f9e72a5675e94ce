"""Plan one PeeringMesh."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from function.analysis.words import steps
from function.api.mesh import MAX_VPCS, MeshStatus, Unmatched
from function.api.status import Condition, ConditionType, Phase, Reason
from function.clock import LINGER, Moment
from function.compose import advice, needs, report
from function.compose.mesh import admission, members, pairs, progress, sides
from function.compose.mesh.call import MeshCall
from function.compose.mesh.members import Absence, Node, Roster
from function.compose.mesh.pace import Pace
from function.compose.mesh.pairs import Ids, Made
from function.compose.result import Changes, Plan, RefusalError
from function.text import listed
from function.topology.questions import Search, Snapshot

CONDITIONS = (ConditionType.ADMITTED, ConditionType.ROUTED, ConditionType.AWS_REACHABLE)


@dataclass
class _Part:
    """What some of the pairs add to the plan."""

    changes: Changes = field(default_factory=Changes)
    pairs: list[progress.Pair] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)


def searches(call: MeshCall) -> set[Search]:
    """Return the listings to read. Tables and connections are read only to judge new pairs."""
    listings = {members.search_of(call, member) for member in call.spec.members}
    if not listings <= call.found.keys():
        return listings
    nodes, places = members.resolve(call), defaultdict[Search, set[str]](set)
    for id_ in {id_ for ids in pairs.new(call, nodes, pairs.made(call)) for id_ in ids}:
        if nodes[id_].vpc:
            places[members.search_of(call, nodes[id_].member)].add(id_)
    return {replace(search, whole=frozenset(ids)) for search, ids in places.items()}


def needs_of(call: MeshCall, time: Moment) -> needs.Needs:
    """Other objects are needed only to judge new pairs. Without them a reconcile is one call."""
    judges = any(pairs.new(call, members.resolve(call), pairs.made(call)))
    return needs.Needs({needs.NETWORKS} if judges else set())


def plan(call: MeshCall, snapshot: Snapshot, time: Moment) -> Plan:
    """Return what should exist now, and what to report."""
    roster, made = members.roster(call), pairs.made(call)
    nodes, old = roster.nodes, _tend(call, roster, made, time)
    kept = {ids: pair for ids, pair in made.items() if pair.keys.isdisjoint(old.changes.dropped)}
    new = _add(call, nodes, kept, list(pairs.new(call, nodes, made)), time)
    old.changes.add(new.changes)

    every = sorted((*old.pairs, *new.pairs))
    phase, routed = progress.routed(every)
    admitted = Condition(True, Reason.ADMITTED, "its spec is valid")
    if len(nodes) > MAX_VPCS:
        message = (
            f"its members match {len(nodes)} VPCs, and a mesh can have {MAX_VPCS}, so no pair is"
            " added; narrow the selectors, or use a transit gateway"
        )
        phase, admitted = Phase.REFUSED, Condition(False, Reason.TOO_LARGE, message)
    reachable = _reachable(call, [i for i, s in roster.strays.items() if s.why is Absence.UNREAD])
    was_ready = call.past.status is not None and call.past.status.phase is Phase.READY
    blind = reachable.status is False and not (was_ready and report.verdict_stands(call, time))
    if blind and phase is Phase.READY:
        phase = Phase.WAITING_FOR_INPUTS
    first = next((c for c in (admitted, routed) if not c.status), reachable if blind else routed)
    status = MeshStatus(
        phase=phase,
        message=first.message,
        vpcs=len({*nodes, *(id_ for ids in kept for id_ in ids)}),
        pairs=len(every),
        ready_pairs=sum(pair.phase == Phase.READY for pair in every),
        phases=progress.counts(every),
        troubles=progress.troubles(every),
        unmatched=tuple(old.unmatched),
        next_steps=tuple(_retry(call, kept)),
        warnings=tuple(_warnings(call, roster, kept))[: report.MAX_WARNINGS],
        observed_generation=call.generation,
    )
    conditions = dict(zip(CONDITIONS, (admitted, routed, reachable), strict=True))
    return report.finish(call, old.changes, conditions, status)


def _tend(call: MeshCall, roster: Roster, made: Mapping[Ids, Made], time: Moment) -> _Part:
    """Keep, hold or drop each pair that has objects."""
    part = _Part(unmatched=list(members.unmatched(call, roster.strays, time)))
    nodes = {id_: stray.node for id_, stray in roster.strays.items()} | roster.nodes
    gone = {id_ for id_, stray in roster.strays.items() if stray.why is Absence.REMOVED}
    for each in part.unmatched:
        if members.is_pruned(call, each, time):
            nodes[each.vpc_id] = roster.strays[each.vpc_id].other
            gone |= set() if nodes[each.vpc_id] else {each.vpc_id}
        elif call.spec.prune:
            part.changes.wake_in(each.since + LINGER - time.read())

    names = {id_: n.member.name if n else roster.strays[id_].name for id_, n in nodes.items()}
    routed = call.past.conditions.get(ConditionType.ROUTED)
    was_routed = bool(routed and routed.status)
    for ids, pair in made.items():
        one, other = ((id_, names[id_]) for id_ in ids)
        labels = one[1], other[1]
        # Its VPCs stay where they were when it was made.
        a, b = ((node := nodes[end.vpc]) and node.at(end) for end in pair.ends)
        # Whether a VPC with no member is a hub cannot be told.
        unwanted = a and b and not pairs.is_wanted(call.spec, one, other)
        if unwanted or not gone.isdisjoint(ids) or pairs.is_excepted(call.spec, one, other):
            part.changes.add(leaving := sides.leave(call, pair))
            part.pairs += [] if leaving.dropped else [progress.Pair(ids, labels, progress.LEAVING)]
            continue
        part.changes.add(sides.hold(call, pair))
        if a and b:
            part.changes.add(sides.plan(call, a, b, pair))
        state = progress.of(
            ids, labels, pair, part.changes.objects, call.policy, was_routed=was_routed
        )
        for source, peer in ((a, b), (b, a)):
            if source and peer and sides.lacks_share(source, peer, pair):
                refusal = admission.outside(peer, peer.member.cidrs)
                state = state._replace(phase=refusal.phase, trouble=refusal.condition)
        part.pairs.append(state)
    return part


def _add(
    call: MeshCall,
    nodes: Mapping[str, Node],
    made: Mapping[Ids, Made],
    wanted: list[Ids],
    time: Moment,
) -> _Part:
    """Judge each new pair, and request those whose turn has come."""
    part = _Part()
    if not wanted:
        return part
    judge = admission.Admission(call, nodes, made, time)
    reads = (read for search, read in call.found.items() if search.whole)
    pace = Pace(call, made, (vpc for read in reads for vpc in read.vpcs.values()), time)
    for ids in wanted:
        names = tuple(nodes[id_].member.name for id_ in ids)
        try:
            requester, accepter, own = judge.admit(ids)
        except RefusalError as refusal:
            part.pairs.append(progress.Pair(ids, names, refusal.phase, refusal.condition))
            continue
        goes = own is not None or pace.take(requester.end, accepter.end)
        if goes:
            part.changes.add(sides.plan(call, requester, accepter, Made(None, None)))
        part.pairs.append(progress.Pair(ids, names, Phase.REQUESTING if goes else progress.QUEUED))
    return part


def _retry(call: MeshCall, made: Mapping[Ids, Made]) -> list[str]:
    requesters = (pair.requester for pair in made.values() if pair.requester)
    ended = [side.connection or side.name for side in requesters if side.phase == Phase.ENDED]
    if not ended:
        return []
    why = (
        f"these connections have ended: {listed(ended)}. Remove the cause first; this command then"
        " requests them again"
    )
    command = advice.retry(call.owner.kind.lower(), "", call.owner.name, call.retry)
    return steps.NextStep(steps.PLATFORM_TEAM, why, (command,)).entries()


def _reachable(call: MeshCall, unread: list[str]) -> Condition:
    reads = [call.found[search] for search in sorted(call.found, key=str)]
    if failed := next((read for read in reads if read.error), None):
        return report.unreachable(Snapshot(error=failed.error))
    if any(read.offline for read in reads):
        message = "AWS is not read: no vpcSelector is resolved, and new pairs are not checked"
        return Condition(None, Reason.OFFLINE, message)
    if unread:
        return report.stale(
            f"AWS does not list {listed(unread)}, whose peerings are kept as they are"
        )
    return report.reachable(live=True)


def _warnings(call: MeshCall, roster: Roster, made: Mapping[Ids, Made]) -> Iterator[str]:
    nodes = roster.nodes
    for vpc, (why, name, _, other) in roster.strays.items():
        fate = f"it moves to the member {other.member.name}" if other else "they are deleted"
        when = "after five minutes" if call.spec.prune else "only if you set prune: true"
        stray = f"{vpc} no longer matches the member {name}"
        if why is Absence.UNMATCHED:
            yield f"{stray}; it keeps its peerings, and {fate} {when}"
        elif why is Absence.MISTYPED:
            yield (
                f"{stray}, whose vpcSelector matches no VPC at all; it keeps its peerings as they"
                " are. Correct or remove that member, or list the VPC's pairs in exceptPairs"
            )
    used = {node.member.name for node in nodes.values()}
    for member in call.spec.members:
        read = members.seen(call, member)
        if read.error or read.offline:
            continue
        if member.name not in used:
            yield (
                f"the member {member.name} adds no VPC: none matches it, or other members have"
                " them all"
            )
        elif member.vpc_id and member.vpc_id not in read.vpcs:
            yield f"the member {member.name}: its account and region do not list {member.vpc_id}"
    reads = [members.seen(call, member) for member in call.spec.members]
    if not any(read.error or read.offline for read in reads):
        known = {*nodes, *(member.name for member in call.spec.members)}
        for name in sorted({name for pair in call.spec.except_pairs for name in pair} - known):
            yield f"exceptPairs names {name}, which is not in the mesh; check the ID for a typo"
    moved = {
        side.source.vpc: side.namespace
        for pair in made.values()
        for side in pair.sides
        if side.source.vpc in nodes and side.namespace != nodes[side.source.vpc].member.namespace
    }
    for vpc, namespace in sorted(moved.items()):
        yield f"{vpc} keeps peerings in the namespace {namespace}, where they were made"
