"""One pass over a VPC: read, decide, record, write, report."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from function import api
from function.api.objects import Object
from function.api.status import Condition, Reason
from function.aws.clients import STALE, Place, ReadError
from function.controller import cluster, metrics, writing
from function.controller.additions import Additions
from function.controller.attempts import SETTLE
from function.controller.decide import Work, decide, doubts
from function.controller.ec2 import Ec2
from function.controller.facts import Facts, Lane
from function.controller.grants.keeper import Keeper
from function.controller.pace import DEFAULT_RATE, TURN, Demand, Pace, demands
from function.controller.reads import SharedRead, share
from function.controller.schedule import Key, Memory, Schedule
from function.state.route_sets import RouteSet
from function.topology.model import End

DEFAULT_POLL = 15.0
_SOON = 0.5  # After a set has changed under a pass.
_AFTER_ERROR = 5


class Reconciler:
    """Acts on sets and grants. Different VPCs may be reconciled at once, in threads."""

    def __init__(
        self,
        kube: cluster.Cluster,
        ec2: Ec2,
        clock: Callable[[], float],
        *,
        poll: float = DEFAULT_POLL,
        rate: float = DEFAULT_RATE,
        acting: Callable[[], bool] = lambda: True,
    ) -> None:
        self._kube, self._ec2, self._clock = kube, ec2, clock
        self._poll, self._rate, self._acting = poll, rate, acting
        self._id: str | None = None
        self._paces: dict[Place, Pace] = {}
        self.schedule = Schedule(lambda: ec2.account)
        self._grants = Keeper(kube, ec2, clock, self.schedule, acting)

    def passes(self, due: Iterable[End]) -> dict[End, Callable[[], None]]:
        """Return a pass for each of some VPCs that have none under way. It raises ClusterError."""
        memories = {vpc: self.schedule.memory(vpc) for vpc in due}
        now, poll = self._clock(), self._poll
        for memory in memories.values():
            # All VPCs at rest are due at the same moments, so that they share their reads.
            memory.due = now + poll if memory.busy else (now // poll + 1) * poll
        return {
            vpc: functools.partial(self._reconcile, vpc, memory, read)
            for read in share(self._ec2, memories)
            for vpc, memory in read.vpcs.items()
        }

    def _reconcile(self, vpc: End, memory: Memory, read: SharedRead) -> None:
        facts = self._read(vpc, memory, read)
        # Whatever becomes of the one, the other is done.
        try:
            self._routes(vpc, facts, memory)
        finally:
            self._grants.reconcile(vpc, facts, memory)

    def _routes(self, vpc: End, facts: Facts, memory: Memory) -> None:
        todo: Sequence[Work] = ()
        wake = self._clock() + _AFTER_ERROR
        try:
            todo, wake = self._pass(vpc, facts, memory)
        finally:
            if memory.pace:
                memory.pace.wait(vpc, _demands(todo))
                # The next turn's read shows what this pass wrote, so no pass is needed between.
                if (turn := memory.pace.next_turn(vpc)) < self._clock() + SETTLE / 2:
                    wake = max(wake, turn)
            memory.due = min(memory.due, max(wake, self._clock() + 0.1))

    def _pass(self, vpc: End, facts: Facts, memory: Memory) -> tuple[Sequence[Work], float]:
        # The sets are listed after AWS is read, so that no write rests on an older view of them.
        objects = self.schedule.listing(vpc, api.ROUTE_SET, self._kube.listed)
        read_at = facts.vpc.read_at if facts.vpc else 0
        deleting = any(obj["metadata"].get("deletionTimestamp") for obj in objects.values())
        # Removing the CRD does not end the peerings, so it must not cut their routes.
        orphans = deleting and self._kube.is_uninstalling(api.ROUTE_SET)
        facts = self._with_sets(facts, memory, self._parse(objects, memory, orphans=orphans))
        self._id = self._id or self._kube.cluster_id()
        facts = replace(facts, cluster_id=self._id)
        judge = Additions(facts)
        todo = [] if memory.busy else _decide(facts, memory, {}, judge)
        if memory.busy or any(map(_has_work, todo)):
            facts = self._with_neighbours(facts, vpc, memory)
            todo = _decide(facts, memory, {}, judge := Additions(facts))

        granted = memory.pace.grant(vpc, _demands(todo)) if memory.pace else {}
        todo = _decide(facts, memory, granted, judge) if granted else todo
        stored = [work for work in todo if self._store(objects, work, memory)]
        unused = Counter(granted)
        for work in (work for work in stored if work.writes):
            unused.subtract(self._write(objects[work.set.key], work, memory, read_at))
        if memory.pace:
            memory.pace.refund(unused)

        if granted or any(work.record != work.set.record for work in todo):
            sets = self._parse(objects, memory, orphans=orphans)
            todo = _decide(replace(facts, sets=sets, now=self._clock()), memory, {}, judge)
            stored = [work for work in todo if self._store(objects, work, memory)]
        reported = self._report(objects, stored, memory) and len(stored) == len(todo)
        lacking = (slot for work in todo for slot in work.lacking)
        memory.lacking = {slot: memory.lacking.get(slot, facts.now) for slot in lacking}
        memory.busy = any(work.deferred for work in todo)
        memory.parsed = memory.parsed if memory.busy else {}  # A large VPC's take megabytes.
        delay = _SOON if not reported else _AFTER_ERROR if facts.unread else self._poll
        return todo, min((self._clock() + delay, *(work.wake for work in todo)))

    def _read(self, vpc: End, memory: Memory, read: SharedRead) -> Facts:
        now, known = self._clock(), memory.attempts.items()
        memory.attempts = {route: last for route, last in known if last.is_remembered(now)}
        memory.unstored = {key: each for key, each in memory.unstored.items() if now < each[0]}
        facts = Facts((), now, attempts=memory.attempts, lacking=memory.lacking)
        try:
            memory.place = place = self._ec2.place(vpc.account, vpc.region)
            memory.pace = self._paces.setdefault(place, Pace(self._rate, self._clock))
            seen = read.take(vpc)
        except ReadError as error:
            return _unread(facts, error)
        if seen is None or seen.shared:
            account = vpc.account or self._ec2.account
            message = f"vpcId: account {account} owns no VPC {vpc.vpc} in {vpc.region}"
            return replace(facts, unread=Condition(False, Reason.VPC_NOT_FOUND, message))
        return replace(facts, vpc=seen)

    def _parse(
        self, objects: dict[Key, Object], memory: Memory, *, orphans: bool
    ) -> list[RouteSet]:
        known, memory.parsed = memory.parsed, {}
        for key, obj in list(objects.items()):
            if orphans:
                objects[key] = {**obj, "spec": obj["spec"] | {"deletionPolicy": "Orphan"}}
            try:
                version = obj["metadata"]["uid"], obj["metadata"]["resourceVersion"], orphans
                memory.parsed[version] = known.get(version) or RouteSet.read(objects[key])
            except ValueError as error:
                cluster.refuse(self._kube, objects.pop(key), error, self._clock())
        return sorted(memory.parsed.values(), key=lambda each: (each.created, each.key))

    def _with_sets(self, facts: Facts, memory: Memory, sets: Sequence[RouteSet]) -> Facts:
        """Add the sets, and ask AWS about what they have and the read left out."""
        facts = replace(facts, sets=sets, now=self._clock())
        if memory.place is None or (facts.unread and facts.unread.reason != Reason.VPC_NOT_FOUND):
            return facts
        missing = doubts(sets, facts.vpc)
        memory.gone &= missing
        try:
            memory.gone |= {i for i in missing - memory.gone if self._ec2.is_gone(memory.place, i)}
        except ReadError as error:
            return _unread(facts, error)
        return replace(facts, gone=frozenset(memory.gone))

    def _with_neighbours(self, facts: Facts, vpc: End, memory: Memory) -> Facts:
        """Add what only a change needs: the network, and the VPC's other objects."""
        facts = replace(facts, neighbours=cluster.neighbours(self._kube, vpc.vpc))
        network = facts.neighbours.network
        by_subnet = network and network.spec and network.spec.route_table_selector.uses_subnets
        if not (by_subnet and facts.vpc and memory.place):
            return facts
        try:
            return replace(facts, vpc=self._ec2.with_subnets(memory.place, facts.vpc))
        except ReadError as error:
            return _unread(facts, error)

    def _store(self, objects: dict[Key, Object], work: Work, memory: Memory) -> bool:
        """Store a set's record. If its set has changed since it was listed, its work is void."""
        key, record = work.set.key, None if work.record == work.set.record else work.record
        if not self._acting():
            return False
        if key in memory.unstored:
            return True
        try:
            objects[key] = cluster.store(self._kube, objects[key], record, released=work.released)
        except cluster.ClusterError as error:
            cluster.complain(error)
            if not isinstance(error, cluster.ConflictError):
                memory.unstored[key] = (self._clock() + SETTLE, str(error))
            return False
        return True

    def _write(self, obj: Object, work: Work, memory: Memory, read_at: float) -> list[Lane]:
        def may_go_on() -> bool:
            # Later, the read would be no fresh one, and another replica might take up the record.
            return self._acting() and self._clock() - read_at < SETTLE - 1

        sent = writing.write(self._ec2, work, memory, self._clock, may_go_on)
        for event in writing.events(sent):
            self._kube.event(obj, event)
        return [Lane(work.set.namespace, each.create) for each in sent]

    def _report(self, objects: dict[Key, Object], todo: Sequence[Work], memory: Memory) -> bool:
        complete, not_ready = True, set[tuple[str, ...]]()
        for work in (work for work in todo if not work.released):
            if not (ready := work.ready).status:
                not_ready.add((*work.set.key, ready.reason, str(work.set.deleting).lower()))
            try:
                cluster.report(self._kube, objects[work.set.key], ready, self._clock())
            except cluster.ClusterError as error:
                cluster.complain(error)
                complete = False
        metrics.show(metrics.NOT_READY, memory.not_ready, not_ready)
        memory.not_ready = not_ready
        return complete


def _has_work(work: Work) -> bool:
    return bool(work.deferred or work.troubles or work.record != work.set.record)


def _decide(
    facts: Facts, memory: Memory, granted: Mapping[Lane, int], judge: Additions
) -> list[Work]:
    """Decide. A set whose record Kubernetes has just refused only says so, and waits."""
    todo = decide(facts, granted, 1 if granted else TURN + 1, judge)
    for index, work in enumerate(todo):
        if unstored := memory.unstored.get(work.set.key):
            todo[index] = Work(work.set, work.set.record)
            todo[index].wait(unstored[0], Condition(False, Reason.WRITE_FAILED, unstored[1]))
    return todo


def _unread(facts: Facts, error: ReadError) -> Facts:
    reason = Reason.STALE_READ if error.code == STALE else Reason.AWS_ERROR
    return replace(facts, vpc=None, unread=Condition(False, reason, str(error)))


def _demands(todo: Iterable[Work]) -> dict[Lane, Demand]:
    return demands(Lane(w.set.namespace, write.create) for w in todo for write in w.deferred)
