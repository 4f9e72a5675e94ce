"""One pass over a VPC's grants: read, decide, record, write, report."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from function import api
from function.api.grant import group_of, spell_key
from function.api.objects import Object
from function.api.status import Condition, Event, Reason
from function.aws import actions
from function.aws.actions import THROTTLED
from function.aws.clients import ReadError
from function.controller import cluster, metrics
from function.controller.attempts import SETTLE, Attempt, Outcome, after
from function.controller.ec2 import Ec2
from function.controller.facts import Facts as VpcFacts
from function.controller.facts import Lane
from function.controller.grants.aws import Call, GrantsAws, calls
from function.controller.grants.decide import decide
from function.controller.grants.facts import Facts
from function.controller.grants.wishes import missing_zones
from function.controller.grants.work import Action, Work, Write
from function.controller.pace import Demand, demands
from function.controller.schedule import Key, Memory, Schedule
from function.state import keys
from function.state.grants import Grant, Held
from function.topology.model import End

T = TypeVar("T")

_SOON = 0.5  # After a grant has changed under a pass.
_AFTER_ERROR = 5
_NETWORKS_SECONDS = 3  # For how long all VPCs that have nothing to write share one listing.


class Keeper:
    """Acts on grants, within the pass that the reconciler makes over a VPC."""

    def __init__(
        self,
        kube: cluster.Cluster,
        ec2: Ec2,
        clock: Callable[[], float],
        schedule: Schedule,
        acting: Callable[[], bool],
    ) -> None:
        self._kube, self._ec2, self._clock = kube, ec2, clock
        self._schedule, self._acting = schedule, acting
        self._id: str | None = None
        self._networks: tuple[float, Sequence[Object]] = (-math.inf, ())

    def reconcile(self, vpc: End, read: VpcFacts, memory: Memory) -> None:
        """Make one pass, or raise ClusterError."""
        todo: Sequence[Work] = ()
        wake, queue = self._clock() + _AFTER_ERROR, (vpc, api.GRANT)
        try:
            todo, wake = self._pass(vpc, read, memory)
        finally:
            if memory.pace:
                memory.pace.wait(queue, _demands(todo))
                wake = min(wake, memory.pace.next_turn(queue))
            memory.due = min(memory.due, max(wake, self._clock() + 0.1))

    def _pass(self, vpc: End, read: VpcFacts, memory: Memory) -> tuple[Sequence[Work], float]:
        objects = self._schedule.listing(vpc, api.GRANT, self._kube.listed)
        if not (grants := self._parse(objects)):
            self._report(objects, [], memory)
            return [], math.inf
        read_at, aws = self._clock(), memory.place and GrantsAws(self._ec2, memory.place, vpc.vpc)
        facts = self._with_cluster(self._read(grants, read, aws, memory), _NETWORKS_SECONDS)
        todo = decide(facts, {})
        if any(work.deferred or work.record != work.grant.record for work in todo):
            # Nothing is written on a consent that is older than the read of AWS.
            facts = self._with_authorizations(self._with_cluster(facts, 0), aws)
            todo = decide(facts, {})

        granted = memory.pace.grant((vpc, api.GRANT), _demands(todo)) if memory.pace else {}
        todo = decide(facts, granted) if granted else todo
        stored = [work for work in todo if self._store(objects, work)]
        unused, holders = Counter(granted), _held(facts.grants)
        for work in stored if aws else ():
            for write in work.writes:
                assert aws is not None
                unused[write.lane(work.grant)] -= 1
                # Later the read would be stale, and another replica might take up the record.
                in_time = self._acting() and self._clock() - read_at < SETTLE - 1
                made = self._write(aws, work, write, memory, write.key in holders, in_time=in_time)
                if event := _event(write, made):
                    self._kube.event(objects[work.grant.key], event)
        if memory.pace:
            memory.pace.refund(unused)

        if granted or any(work.record != work.grant.record for work in todo):
            left = {
                w.grant.key: objects[w.grant.key] for w in todo if not (w.released and w in stored)
            }
            todo = decide(replace(facts, grants=self._parse(left), now=self._clock()), {})
            stored = [work for work in todo if self._store(objects, work)]
        reported = self._report(objects, stored, memory) and len(stored) == len(todo)
        lacking = (key for work in todo for key in work.lacking)
        memory.grants.lacking = {key: memory.grants.lacking.get(key, facts.now) for key in lacking}
        soon = self._clock() + (SETTLE / 5 if granted else math.inf if reported else _SOON)
        return todo, min((soon, *(work.wake for work in todo)))

    def _parse(self, objects: dict[Key, Object]) -> list[Grant]:
        grants = []
        for obj in objects.values():
            try:
                grants.append(Grant.read(obj))
            except ValueError as error:
                cluster.refuse(self._kube, obj, error, self._clock())
        return sorted(grants, key=lambda each: (each.created, each.key))

    def _read(
        self, grants: Sequence[Grant], read: VpcFacts, aws: GrantsAws | None, memory: Memory
    ) -> Facts:
        """Read what the grants name, in as many calls for fifty as for one."""
        own, now = memory.grants, self._clock()
        own.attempts = {key: last for key, last in own.attempts.items() if last.is_remembered(now)}
        vpc = read.vpc or read.unread
        assert vpc is not None
        facts = Facts(grants, now, {}, vpc, attempts=own.attempts, lacking=own.lacking)
        if aws is None:
            assert isinstance(vpc, Condition)
            return replace(facts, rules=vpc, zones=vpc)
        named = {key for g in grants for key in (*g.record.held, *(e.key for e in g.spec.openings))}
        ids = set(filter(None, map(group_of, named)))
        groups = _tried(lambda: aws.groups(ids), "DescribeSecurityGroups")
        rules = _tried(lambda: aws.rules(ids), "DescribeSecurityGroupRules")
        zones = _tried(aws.zones, "ListHostedZonesByVPC") if None in map(group_of, named) else ()
        unshown = {g.spec.connection_id for g in grants} - (
            read.vpc.connections.keys() if read.vpc else set()
        )
        own.gone &= unshown
        no_vpc = isinstance(vpc, Condition) and vpc.reason == Reason.VPC_NOT_FOUND
        for id_ in unshown - own.gone if read.vpc or no_vpc else ():
            gone = _tried(
                functools.partial(self._ec2.is_gone, aws.place, id_),
                "DescribeVpcPeeringConnections",
            )
            own.gone |= {id_} if gone is True else set()
        if isinstance(groups, Condition):
            rules = groups
            groups = {}
        if no_vpc and own.gone >= unshown:
            zones = ()  # Route 53 refuses to list the zones of a VPC that has been deleted.
        return replace(facts, groups=groups, rules=rules, zones=zones, gone=frozenset(own.gone))

    def _with_cluster(self, facts: Facts, max_age: float) -> Facts:
        """Add the networks, and what a grant that is being deleted needs."""
        listed_at, listed = self._networks
        if not 0 <= self._clock() - listed_at < max_age:
            listed_at, listed = self._networks = (
                self._clock(),
                list(self._kube.objects(api.NETWORK, {})),
            )
        self._id = self._id or self._kube.cluster_id()
        specs = [grant.spec for grant in facts.grants]
        vpcs = {id_ for spec in specs for id_ in (spec.vpc_id, spec.other.vpc_id)}
        ending = [grant.spec for grant in facts.grants if grant.deleting]
        sources = {spec.vpc_id if spec.is_source else spec.other.vpc_id for spec in ending}
        return replace(
            facts,
            now=self._clock(),
            networks=cluster.networks_of(listed, vpcs),
            cluster_id=self._id,
            peerings=[
                obj for id_ in sorted(sources) for obj in cluster.connections_of(self._kube, id_)
            ],
            uninstalling=bool(ending) and self._kube.is_uninstalling(api.GRANT),
        )

    def _with_authorizations(self, facts: Facts, aws: GrantsAws | None) -> Facts:
        """Ask whether other accounts have authorized the VPC, so that only our own is deleted."""
        own = facts.vpc.account if not isinstance(facts.vpc, Condition) else None
        records = (each for grant in facts.grants for each in grant.record.held.items())
        foreign = {key: held.account for key, held in records if held.authorized}
        foreign |= {z.key: z.account_id for z in missing_zones(facts) if z.account_id != own}
        action = "ListVPCAssociationAuthorizations"
        found = {
            key: _tried(functools.partial(aws.is_authorized, key, account), action)
            for key, account in foreign.items()
            if aws
        }
        return replace(facts, authorized=found)

    def _store(self, objects: dict[Key, Object], work: Work) -> bool:
        """Store a grant's record. If it has changed since it was listed, its work is void."""
        key, record = work.grant.key, None if work.record == work.grant.record else work.record
        try:
            if self._acting():
                objects[key] = cluster.store(
                    self._kube, objects[key], record, released=work.released
                )
                return True
        except cluster.ClusterError as error:
            cluster.complain(error)
        return False

    def _write(
        self,
        aws: GrantsAws,
        work: Work,
        write: Write,
        memory: Memory,
        owned: bool,
        *,
        in_time: bool,
    ) -> Attempt | None:
        held, error, sent = work.record.held.get(write.key, Held()), None, False
        for call in calls(write, work.grant.spec, held) if in_time else ():
            sent, error = call.main, _send(aws, call)
            if error:
                break
        if error and error.code in THROTTLED and memory.pace:
            memory.pace.slow_down(write.lane(work.grant))
        attempts, create = memory.grants.attempts, write.action is Action.OPEN
        attempt = after(
            error, attempts.get(write.subject), self._clock(), create=create, owned=owned, sent=sent
        )
        if attempt:
            stamp = held.removed_at if write.action is Action.CLOSE else held.at
            attempts[write.subject] = attempt._replace(stamp=stamp)
        return attempt if sent and not error else None

    def _report(self, objects: Mapping[Key, Object], todo: Sequence[Work], memory: Memory) -> bool:
        complete, not_ready, overdue = True, set[tuple[str, ...]](), set[tuple[str, ...]]()
        for work in (work for work in todo if not work.released):
            key, ready = work.grant.key, work.ready
            not_ready |= (
                set() if ready.status else {(*key, ready.reason, str(work.grant.deleting).lower())}
            )
            overdue |= {key} if work.overdue else set()
            try:
                cluster.report(self._kube, objects[key], ready, self._clock(), flows=work.said)
            except cluster.ClusterError as error:
                cluster.complain(error)
                complete = False
        own = memory.grants
        metrics.show(metrics.GRANT_NOT_READY, own.not_ready, not_ready)
        metrics.show(metrics.GRANT_OVERDUE, own.overdue, overdue)
        own.not_ready, own.overdue = not_ready, overdue
        return complete


def _held(grants: Iterable[Grant]) -> set[str]:
    return {key for grant in grants for key, held in grant.record.held.items() if held.made}


def _demands(todo: Iterable[Work]) -> dict[Lane, Demand]:
    return demands(write.lane(work.grant) for work in todo for write in work.deferred)


def _explained(error: ReadError, action: str) -> ReadError:
    """Return a refusal with what would allow the call."""
    if error.code == "LastVPCAssociation":
        cure = "its owner must delete the zone, or associate another VPC with it"
        return ReadError(f"{cure}: {error}", error.code)
    if not error.is_denial:
        return error
    tagged = action.startswith(("Authorize", "Revoke"))
    opt_in = f", and the group needs the tag {keys.OPT_IN_TAG}=allowed" if tagged else ""
    needs = f"the route controller's role needs {actions.permission(action)} (grants.json){opt_in}"
    return ReadError(f"{needs}: {error}", error.code)


def _tried(read: Callable[[], T], action: str) -> T | Condition:
    try:
        return read()
    except ReadError as error:
        return Condition(False, Reason.AWS_ERROR, str(_explained(error, action)))


def _send(aws: GrantsAws, call: Call) -> ReadError | None:
    try:
        aws.send(call)
    except ReadError as error:
        metrics.GRANT_WRITES.labels(call.action, error.code).inc()
        # An authorization that is not there is as good as deleted.
        done = call.action.startswith("Delete") and error.code in _NO_AUTHORIZATION
        return None if done else _explained(error, call.action)
    metrics.GRANT_WRITES.labels(call.action, "ok").inc()
    return None


_NO_AUTHORIZATION = ("VPCAssociationAuthorizationNotFound", "NoSuchHostedZone", "InvalidVPCId")


def _event(write: Write, made: Attempt | None) -> Event | None:
    if made is None or write.action not in (Action.OPEN, Action.CLOSE):
        return None
    if made.outcome is Outcome.DELETED:
        return Event(Reason.CLOSED, f"removed {spell_key(write.key)}", warning=False)
    if made.restores:
        return Event(Reason.REOPENED, f"put back {spell_key(write.key)}")
    return Event(Reason.OPENED, f"added {spell_key(write.key)}", warning=False)
