"""Run the server's steps for each subject, and carry out each answer, until nothing changes."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import cast

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function import api, fn
from function.api.network import NetworkSpec
from function.api.objects import dig
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.api.status import ConditionType, PeeringStatus, Reason
from function.manifests.subjects import Subject
from function.plan import commands
from function.plan.routes.ownership import LINGER
from function.plan.types.call import GRACE, Moment
from function.plan.types.records import Owner
from function.plan.types.result import Plan
from function.preview.aws import Aws, Look, Write
from function.preview.cluster import Body, Cluster, Ref, ref_of
from function.preview.route_sets import RouteSets
from function.topology.model import Query, Side, Snapshot, State
from function.wire import structs
from function.wire.answer import Answer
from function.wire.xr import Xr
from function.writers import ack
from function.writers.ack import read, window

_MAX_CALLS = 2000  # For one subject. A network of 200 tables takes a few hundred.


@dataclass
class Course:
    """What has become of one subject so far."""

    subject: Subject
    plan: Plan | None = None
    query: Query | None = None
    snapshot: Snapshot = field(default_factory=Snapshot)
    required: dict[str, fnv1.ResourceSelector] = field(default_factory=dict)
    applied: dict[str, bytes] = field(default_factory=dict)  # Each object's digest, by key.
    created: dict[str, tuple[str, str, str]] = field(default_factory=dict)  # Kind, name and ID.
    writes: list[Write] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # What would make the assumptions true.
    calls: int = 0

    @property
    def ref(self) -> Ref:
        return self.subject.owner.kind, self.subject.owner.namespace, self.subject.owner.name

    @property
    def connection(self) -> str | None:
        status = self.plan and self.plan.status
        return status.peering_id if isinstance(status, PeeringStatus) else None

    @property
    def restless(self) -> bool:
        return self.calls >= _MAX_CALLS


def _at_once(call: Coroutine[None, None, Answer]) -> Answer:
    """Finish a call whose reads block, and which so needs no event loop."""
    try:
        while True:
            call.send(None)
    except StopIteration as done:
        return cast(Answer, done.value)


class Preview:
    def __init__(
        self,
        subjects: Sequence[Subject],
        cluster: Cluster,
        look: Look,
        settings: Settings,
        now: float,
    ) -> None:
        self.courses = {subject.owner: Course(subject) for subject in subjects}
        self.aws, self.cluster, self._settings, self._now = Aws(look), cluster, settings, now
        self._route_sets = RouteSets(cluster, self.aws)
        self.networks: dict[str, NetworkSpec] = {}  # The oldest of each VPC.
        for age, subject in enumerate(subjects):
            owner, spec = subject.owner, subject.spec
            assert spec is not None
            if isinstance(spec, NetworkSpec):
                self.networks.setdefault(spec.vpc_id, spec)
            metadata = {"namespace": owner.namespace, "name": owner.name}
            xr: Body = {"apiVersion": api.API_VERSION, "kind": owner.kind, "metadata": metadata}
            xr["metadata"]["annotations"] = {api.RETRY_ANNOTATION: subject.retry}
            xr["spec"] = spec.model_dump(mode="json", exclude_defaults=True)
            cluster.put(self._stored(xr, age))

    def run(self, doing: Callable[[str], None]) -> None:
        waited = False
        while True:
            changed = False
            for course in list(self.courses.values()):
                doing(f"planning {course.subject.owner.kind} {course.subject.owner.name}")
                while not course.restless and self._step(course):
                    changed = True
                    self._now += window.SETTLE + 1
            while self._route_sets.step(self._now):
                changed = True
                self._now += GRACE + 1
            # Another party is assumed to act only when no manifest would do it.
            if changed or sum(map(self._assume, self.courses.values())):
                waited = False
            elif waited:
                return
            else:
                self._now += LINGER + 1
                waited = True

    def _call(self, course: Course) -> Answer:
        async def look(query: Query, _: Settings, fresh: bool) -> Snapshot:
            if not fresh:
                course.query, course.snapshot = query, self.aws.look(query)
            return course.snapshot

        while True:
            req = self.cluster.request(course.ref, course.subject.owner, course.required)
            xr = Xr.read(req.observed.composite.resource)
            answer = _at_once(fn.run(req, xr, self._settings, look, Moment(lambda: self._now)))
            course.required |= answer.response.requirements.resources
            if answer.plan:
                return answer

    def _step(self, course: Course) -> bool:
        """Call once and do what Crossplane and ACK would. Tell whether that changed anything."""
        course.calls += 1
        before, answer = course.plan, self._call(course)
        course.plan = plan = answer.plan
        assert plan is not None
        changed = before is None or before.status != plan.status
        status = structs.to_dict(
            structs.child(answer.response.desired.composite.resource, "status")
        )
        self.cluster.put(self.cluster.bodies[course.ref] | {"status": status})
        desired = answer.response.desired.resources
        for key in (*plan.changes.objects, *sorted(set(desired) - plan.changes.objects.keys())):
            digest = structs.digest(desired[key].resource) if key in desired else None
            if digest and course.applied.get(key) != digest:
                course.applied[key], changed = digest, True
                body = structs.to_dict(desired[key].resource)
                self._apply(course, key, body, key in plan.changes.objects)
        for key in sorted(self.cluster.composed(course.subject.owner).keys() - desired):
            body, changed = self.cluster.delete(course.subject.owner, key), True
            course.applied.pop(key, None)
            course.created.pop(key, None)
            gone = read.any_kind(body) if body["apiVersion"] == ack.API_VERSION else None
            if gone and gone.id and course.query and not (gone.retain or gone.read_only):
                course.writes += self.aws.delete(course.query.source.vpc, gone.id)
        return self._refresh(course) or changed

    def _stored(self, body: Body, now: float) -> Body:
        """Return an object as it is once applied, with what the cluster keeps of it."""
        old = self.cluster.bodies.get(ref_of(body), {"metadata": {}})
        created = (
            old["metadata"].get("creationTimestamp") or datetime.fromtimestamp(now, UTC).isoformat()
        )
        metadata = body["metadata"] | {"creationTimestamp": created, "generation": 1}
        if body["kind"] == api.ROUTE_SET:
            # The controller's record stays, and it answers each generation.
            metadata["annotations"] = (
                old["metadata"].get("annotations", {}) | metadata["annotations"]
            )
            metadata["generation"] = old["metadata"].get("generation", 0) + (
                old.get("spec") != body["spec"]
            )
        return body | {"metadata": metadata, "status": old.get("status") or {}}

    def _apply(self, course: Course, key: str, body: Body, planned: bool) -> None:
        kind, namespace, name = ref = ref_of(body)
        body, id_ = self._stored(body, self._now), ""
        if kind == api.PEERING:
            side = Subject(
                Owner(namespace, name), PeeringSpec(**body["spec"]), course.subject.where
            )
            self.courses.setdefault(side.owner, Course(side)).subject = side
        elif planned and course.query and kind != api.ROUTE_SET:
            id_, writes = self.aws.sync(course.query.source.vpc, body)
            course.writes += writes
            account = self.aws.after[course.query.source.vpc].account
            body["metadata"]["annotations"][ack.ADOPTED] = "true"
            body["status"] = {
                ack.ID_FIELDS[kind]: id_,
                "ackResourceMetadata": {"ownerAccountID": account},
            }
        if ref not in self.cluster.bodies:
            # The rest of a set's name depends on when the cluster makes its connection's object.
            name = f"{name.rsplit('-', 2)[0]}-*" if kind == api.ROUTE_SET else name
            course.created[key] = (kind, name, id_)
        self.cluster.put(body, key)

    def _refresh(self, course: Course) -> bool:
        """Offline the planner goes by ACK's status, so put the connection's state there."""
        if not (course.snapshot.offline and course.query):
            return False
        seen = self.aws.connection(course.query.source.vpc, course.connection)
        for ref in self.cluster.composed(course.subject.owner).values():
            body = self.cluster.bodies[ref]
            if (
                seen
                and ref[0] == ack.CONNECTION
                and dig(body, "status", "status", "code") != seen.state
            ):
                self.cluster.put(
                    body | {"status": body["status"] | {"status": {"code": seen.state}}}
                )
                return True
        return False

    def _assume(self, course: Course) -> bool:
        """Do what a peering awaits from the other VPC's owner, and tell whether there was any."""
        spec, plan, query = course.subject.spec, course.plan, course.query
        if not (isinstance(spec, PeeringSpec) and plan and query) or course.restless:
            return False
        source, reason = query.source, plan.conditions[ConditionType.ACCEPTED].reason
        unasked = reason == Reason.WAITING_FOR_REQUEST and not course.assumptions
        if unasked and query.peer and not course.snapshot.offline:
            account = self.aws.after[source.vpc].account
            peer = replace(query.peer, account=query.peer.account or account)
            requester = Side(peer, self.aws.ranges(source, peer) or spec.cidrs)
            id_ = self.aws.request(requester, replace(source, account=account))
            course.assumptions.append(f"account {peer.account} requests {id_} from {peer.vpc}")
            return True

        waits = reason in (Reason.PENDING_ACCEPTANCE, Reason.ACCEPT_TIMED_OUT, Reason.ACCEPTING)
        admitted = plan.conditions[ConditionType.ADMITTED].status
        seen = self.aws.connection(source.vpc, course.connection) if waits and admitted else None
        if seen is None or seen.state is State.ACTIVE or spec.peer_side:
            return False
        if seen.state is State.PENDING and isinstance(plan.status, PeeringStatus):
            account = seen.accepter.end.account
            who = f"account {account}" if account else "the peer's owner"
            course.assumptions.append(f"{who} accepts {seen.id}")
            accept = commands.accept(seen.accepter.end.region, seen.id)
            course.steps += (step for step in plan.status.next_steps if step.startswith(accept))
        self.aws.accept(seen, source, spec.cidrs)
        return True
