"""Plan one PeeringMesh."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from function.api.mesh import MAX_VPCS, MeshStatus, Unmatched
from function.api.status import ConditionType, Phase, Reason
from function.api.words import listed
from function.plan import commands, report, steps
from function.plan.intents import Writer
from function.plan.mesh import members, pairs, progress, sides
from function.plan.mesh.admission import Admission
from function.plan.mesh.call import MeshCall
from function.plan.mesh.members import Absence, Node
from function.plan.mesh.pace import Pace
from function.plan.mesh.pairs import Ids, Made
from function.plan.mesh.progress import QUEUED, Pair
from function.plan.routes.ownership import LINGER
from function.plan.types.call import Condition, Moment
from function.plan.types.result import Changes, Plan, RefusalError
from function.plan.types.sides import Side
from function.topology.model import End, Search, Snapshot

CONDITIONS = (ConditionType.ADMITTED, ConditionType.ROUTED, ConditionType.AWS_REACHABLE)
_MAX_STEPS = 20


@dataclass
class _Part:
    """What some of the pairs add to the plan."""

    changes: Changes = field(default_factory=Changes)
    pairs: list[Pair] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # VPCs that no listing has shown.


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


def plan(call: MeshCall, snapshot: Snapshot, time: Moment, writer: Writer) -> Plan:
    """Return what should exist now, and what to report."""
    nodes, made = members.resolve(call), pairs.made(call)
    old = _tend(call, nodes, made, time)
    kept = {ids: pair for ids, pair in made.items() if pair.keys.isdisjoint(old.changes.dropped)}
    new = _add(call, nodes, kept, list(pairs.new(call, nodes, made)), time)
    old.changes.add(new.changes)

    every = sorted((*old.pairs, *new.pairs))
    phase, routed = progress.routed(every)
    admitted = Condition(True, Reason.ADMITTED, "its spec is valid")
    if len(nodes) > MAX_VPCS:
        message = f"its members match {len(nodes)} VPCs; with over {MAX_VPCS} it adds no pair"
        phase, admitted = Phase.REFUSED, Condition(False, Reason.TOO_LARGE, message)
    reachable = _reachable(call, old.unread)
    blind = reachable.status is False and not report.verdict_stands(call, time)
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
        next_steps=tuple(dict.fromkeys((*_retry(call, kept), *new.steps)))[:_MAX_STEPS],
        warnings=tuple(_warnings(call, nodes, kept, old.unmatched))[: report.MAX_WARNINGS],
        observed_generation=call.generation,
    )
    conditions = dict(zip(CONDITIONS, (admitted, routed, reachable), strict=True))
    return report.finish(call, old.changes, conditions, status)


def _tend(
    call: MeshCall, nodes: Mapping[str, Node], made: Mapping[Ids, Made], time: Moment
) -> _Part:
    """Keep, hold or drop each pair that has objects."""
    names = {side.source.vpc: side.record.member for side in call.composed.sides.values()}
    names |= {id_: node.member.name for id_, node in nodes.items()}
    absent, part = _absent(call, nodes, made), _Part()
    part.unread = [id_ for id_, why in absent.items() if why is Absence.UNREAD]
    strays = {id_: names[id_] for id_, why in absent.items() if why is Absence.UNMATCHED}
    gone = {id_ for id_, why in absent.items() if why is Absence.REMOVED}
    for each in members.unmatched(call, strays, time):
        part.unmatched.append(each)
        if members.is_pruned(call, each, time):
            gone.add(each.vpc_id)
        elif call.spec.prune:
            part.changes.wake_in(each.since + LINGER - time.read())

    for ids, pair in made.items():
        named = [(id_, names.get(id_, "")) for id_ in ids]
        labels = tuple(name for _, name in named)
        # Whether a VPC that was not read is a hub cannot be told.
        unwanted = set(ids).isdisjoint(part.unread) and not pairs.is_wanted(call.spec, *named)
        if unwanted or not gone.isdisjoint(ids):
            part.changes.add(leaving := sides.leave(call, pair, time))
            part.pairs += [] if leaving.dropped else [Pair(ids, labels, progress.LEAVING)]
            continue
        if absent.keys().isdisjoint(ids):
            requester, accepter = (nodes[end.vpc]._replace(end=end) for end in pair.ends)
            part.changes.add(sides.plan(call, requester, accepter, pair))
        part.pairs.append(progress.of(ids, labels, pair, part.changes.objects))
    return part


def _absent(
    call: MeshCall, nodes: Mapping[str, Node], made: Mapping[Ids, Made]
) -> dict[str, Absence]:
    ends: dict[str, End] = {}
    touching: dict[str, list[Side]] = defaultdict(list)
    for pair in made.values():
        for end in (end for end in pair.ends if end.vpc not in nodes):
            ends[end.vpc] = end
            touching[end.vpc] += pair.sides
    return {id_: members.absence(call, end, touching[id_]) for id_, end in ends.items()}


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
    reads = [(search.whole, read.vpcs) for search, read in call.found.items() if search.whole]
    whole = {id_: found[id_] for ids, found in reads for id_ in ids & found.keys()}
    admission = Admission(call, nodes, whole, made, time)
    pace = Pace(call, made, (vpc for _, found in reads for vpc in found.values()), time)
    for ids in wanted:
        names = tuple(nodes[id_].member.name for id_ in ids)
        try:
            requester, accepter, own = admission.admit(ids)
        except RefusalError as refusal:
            part.pairs.append(Pair(ids, names, refusal.phase, refusal.condition))
            part.steps += refusal.steps
            continue
        goes = own is not None or pace.take(requester.end, accepter.end)
        if goes:
            part.changes.add(sides.plan(call, requester, accepter, Made(None, None)))
        part.pairs.append(Pair(ids, names, Phase.REQUESTING if goes else QUEUED))
    return part


def _retry(call: MeshCall, made: Mapping[Ids, Made]) -> list[str]:
    requesters = (pair.requester for pair in made.values() if pair.requester)
    ended = [side.connection or side.name for side in requesters if side.phase == Phase.ENDED]
    if not ended:
        return []
    why = f"this requests again what has ended: {listed(ended)}; first mend what ended it"
    command = commands.retry(call.owner.kind.lower(), "", call.owner.name, call.retry)
    return steps.Step(steps.PLATFORM_TEAM, why, (command,)).entries()


def _reachable(call: MeshCall, unread: list[str]) -> Condition:
    reads = [call.found[search] for search in sorted(call.found, key=str)]
    if failed := next((read for read in reads if read.error), None):
        return report.unreachable(Snapshot(error=failed.error))
    if any(read.offline for read in reads):
        message = "AWS is not read: no vpcSelector is resolved, and new pairs are not checked"
        return Condition(None, Reason.OFFLINE, message)
    if unread:
        return report.stale(f"AWS does not list {listed(unread)}, whose peerings are held")
    return report.reachable(live=True)


def _warnings(
    call: MeshCall, nodes: Mapping[str, Node], made: Mapping[Ids, Made], strays: list[Unmatched]
) -> Iterator[str]:
    fate = "go after five minutes" if call.spec.prune else "stay, unless you set prune: true"
    for each in strays:
        yield f"{each.vpc_id} no longer matches the member {each.member}; its peerings {fate}"
    used = {node.member.name for node in nodes.values()}
    for member in call.spec.members:
        read = members.seen(call, member)
        if member.name not in used and not (read.error or read.offline):
            yield f"the member {member.name} matches no VPC that another member does not have"
    moved = {
        side.source.vpc: side.namespace
        for pair in made.values()
        for side in pair.sides
        if side.source.vpc in nodes and side.namespace != nodes[side.source.vpc].member.namespace
    }
    for vpc, namespace in sorted(moved.items()):
        yield f"{vpc} keeps peerings in the namespace {namespace}, where they were made"
