"""Run the server's steps for each subject, and carry out each answer, until nothing changes."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from typing import cast

from function import fn
from function.analysis import cures
from function.analysis.words import commands
from function.api.network import NetworkSpec
from function.api.objects import dig
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.api.status import ConditionType, PeeringStatus, Reason
from function.clock import GRACE, LINGER, Moment
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine import api_server, live
from function.commands.plan.engine.aws import Aws, Look
from function.commands.plan.engine.cluster import Cluster
from function.commands.plan.engine.composed import Composed
from function.commands.plan.engine.route_sets import RouteSets
from function.commands.plan.engine.xr import Place, PlannedXr
from function.compose.mesh import members
from function.compose.mesh.call import MeshCall
from function.compose.wire import decode, structs
from function.compose.wire.answer import Answer
from function.compose.wire.xr import Xr
from function.state import ack
from function.state.keys import OWNER_TAG
from function.state.owner import Owner
from function.topology.model import Listing, Question, Side, Snapshot, State

Doing = Callable[[str], None]

_CALL_SECONDS = 6
_TRUTH = {True: "True", False: "False", None: "Unknown"}


def _at_once(call: Coroutine[None, None, Answer]) -> Answer:
    """Finish a call whose reads block, and which so needs no event loop."""
    try:
        while True:
            call.send(None)
    except StopIteration as done:
        return cast(Answer, done.value)


def _is_busy(course: PlannedXr) -> bool:
    """Tell whether a subject has a part in the pairs that a mesh is making or dropping."""
    unfinished = course.stale or not (course.plan and course.plan.ready)
    return bool(course.mesh and unfinished) or course.subject.owner.is_network


class Preview:
    """A cluster that holds some subjects, and the AWS that it would make.

    Attributes:
        compared: Whether the first subjects were a base, which others have replaced.
    """

    def __init__(
        self,
        subjects: Sequence[DeclaredXr],
        cluster: Cluster,
        look: Look,
        settings: Settings,
        now: float,
    ) -> None:
        self.courses: dict[Owner, PlannedXr] = {}
        self.aws, self.cluster, self.settings, self.now = Aws(look), cluster, settings, now
        self._composed = Composed(cluster, self.aws, self.courses, settings)
        self._route_sets = RouteSets(cluster, self.aws)
        self._given = [subject.owner for subject in subjects]
        self.compared = False
        for subject in subjects:
            self._put(subject)

    @property
    def living(self) -> list[PlannedXr]:
        return [course for course in self.courses.values() if not course.deleted]

    @property
    def networks(self) -> dict[str, NetworkSpec]:
        """The oldest network of each VPC."""
        specs = (course.subject.spec for course in reversed(self.living))
        return {spec.vpc_id: spec for spec in specs if isinstance(spec, NetworkSpec)}

    def run(self, doing: Doing) -> None:
        for course in () if self.compared else self.living:
            if course.is_mesh:
                self._recall(course)
            elif course.has_selector and not course.informed:
                self._pin(course)
        waited = False
        while True:
            due = [c for c in self.living if not c.is_mesh and (c.timed or not waited)]
            changed = self._round(due, doing, whole=True)
            changed = changed or self._grow(doing)
            # Another party is assumed to act only when no manifest would do it.
            if changed or sum(map(self._assume, [] if self._composed.recalling else self.living)):
                waited = False
            elif waited:
                return
            else:
                self.now += LINGER + 1
                waited = True

    def _round(self, courses: Sequence[PlannedXr], doing: Doing, *, whole: bool) -> bool:
        """Take some subjects as far as each goes alone. Tell whether that changed anything.

        Args:
            whole: Whether to carry out the route sets of all VPCs, or only of those peerings'.
        """
        changed = False
        for course in courses:
            doing(f"planning {course.subject.owner.kind} {course.subject.owner.name}")
            while not (course.restless or course.deleted) and self._step(course):
                changed = True
                self.now += _CALL_SECONDS
                # After a new status alone, it is enough that the next round calls again.
                if not (_is_busy(course) if course.mesh else course.acted):
                    break
        own = {course.query.source.vpc for course in courses if course.query and course.mesh}
        vpcs = self.aws.after.keys() & (self.aws.after if whole else own)
        while vpcs := self._route_sets.step(sorted(vpcs), self.now):
            changed = True
            self.now += GRACE + 1
        return changed

    def _grow(self, doing: Doing) -> bool:
        """Take the meshes through their batches of pairs. Meanwhile a pair that is Ready rests."""
        for course in self.living:
            if course.mesh in self._composed.informed and not self.courses[course.mesh].plan:
                course.base = course.stage  # It was given as it is live, and is yet to be edited.
        changed = False
        while sum(self._step(c) for c in self.living if c.is_mesh and not c.restless):
            changed = True
            while self._round(list(filter(_is_busy, self.living)), doing, whole=False):
                pass
        return changed

    def _pin(self, course: PlannedXr) -> None:
        """Give a peering the VPCs that its selectors matched when it made its connection."""
        self._call(course)
        if pin := live.pin(self.aws, course):
            course.pin, course.failure = pin, Listing()  # A pinned peering lists nothing.
            self._put(course.subject)

    def _recall(self, course: PlannedXr) -> None:
        """Give a mesh its live peerings."""
        unmatched = self._composed.recalling and not course.informed
        for key, body in live.mesh_sides(self.aws, course, self.mesh(course), unmatched=unmatched):
            if key not in self.cluster.composed(course.subject.owner):
                self.cluster.put(self.cluster.as_stored(body, self.now), key)
                self._composed.follow(course, body)
        self.cluster.refer(course.ref, course.subject.owner)

    def mesh(self, course: PlannedXr) -> MeshCall:
        """Return what a mesh's next call would be given, and note its VPCs."""
        self._call(course)
        req = self.cluster.request(course.ref, course.subject.owner, course.required)
        xr = Xr.read(req.observed.composite.resource)
        call = decode.decode(req, xr, course.settings).call
        mesh = cast(MeshCall, replace(call, found=course.found))
        nodes = members.resolve(mesh)
        course.places |= {id_: Place(node.end, node.member.name) for id_, node in nodes.items()}
        return mesh

    def replace(self, subjects: Sequence[DeclaredXr], doing: Doing) -> None:
        """Take the first subjects for live, and apply others in one sync that prunes the rest."""
        # A live peering has met its peer's unrouted ranges as new ones, and may have skipped them.
        self._composed.recalling = self.aws.hiding = True
        self.run(doing)
        self.aws.hiding = False
        if self.aws.hid:
            self.run(doing)
        self._composed.recalling, self.compared = False, True
        for course in self.courses.values():
            course.base, course.calls = course.stage, 0
            course.applied.clear()
            course.created.clear()

        for subject in subjects:
            old = self.courses.get(subject.owner)
            refusal = old and api_server.edit_refusal(old.subject, subject)
            if old and refusal and not self._reverts(old, subject):
                old.refusal, old.subject = refusal, old.subject._replace(where=subject.where)
            else:
                self._put(subject)
        kept = {subject.owner for subject in subjects}
        for course in (self.courses[o] for o in self._given if o in self.courses.keys() - kept):
            course.refusal = api_server.deletion_refusal(course.subject)
            if not course.refusal:
                self._composed.delete(course, self.now)

    def _reverts(self, old: PlannedXr, new: DeclaredXr) -> bool:
        """Tell whether a peering is live as its new manifest says, and never as the base's did."""
        if old.connection or not isinstance(spec := new.spec, PeeringSpec):
            return False
        source = self.aws.after.get(spec.source_vpc_id or old.settings.source_vpc_id or "")
        seen = source and source.connection_with(spec.peer_vpc_id)
        return bool(seen and seen.tags.get(OWNER_TAG) == old.tag)

    def _put(self, subject: DeclaredXr) -> None:
        """Apply an XR. One that carries no peering, and never has, is nothing to the function."""
        course, objects = self.courses.get(subject.owner), self.cluster.composed(subject.owner)
        if subject.spec is None and not objects:
            self.courses.pop(subject.owner, None)
            return
        course = self.courses[subject.owner] = course or PlannedXr(subject, informed=bool(objects))
        course.subject, course.settings = subject, subject.settings(self.settings)
        if course.pin and isinstance(subject.spec, PeeringSpec):
            subject = subject._replace(spec=live.pinned(subject.spec, course.pin))
        # Only the order of ages counts.
        self.cluster.put(self.cluster.as_stored(api_server.xr(subject), len(self.courses)))
        if course.is_mesh:
            self.cluster.refer(course.ref, subject.owner)
        if course.is_mesh and course.informed:
            self._composed.informed.add(subject.owner)
            for ref in objects.values():
                self._composed.follow(course, self.cluster.bodies[ref])

    def _call(self, course: PlannedXr) -> Answer:
        async def look(query: Question, _: Settings, fresh: bool) -> Snapshot:
            if isinstance(query, frozenset):
                found = {search: self.aws.search(search) for search in sorted(query, key=str)}
                course.found |= found
                failed = (each for each in found.values() if each.error or each.offline)
                course.failure = next(failed, course.failure)
                return Snapshot(found=found)
            if not fresh:
                course.query, course.snapshot = query, self.aws.look(query)
            return course.snapshot

        while True:
            course.found = {}
            req = self.cluster.request(course.ref, course.subject.owner, course.required)
            xr = Xr.read(req.observed.composite.resource)
            now = Moment(lambda: self.now)
            answer = _at_once(fn.run(req, xr, course.settings, look, now, preview=True))
            course.required |= answer.response.requirements.resources
            course.timed = now.matters
            if answer.plan:
                return answer

    def _step(self, course: PlannedXr) -> bool:
        """Call once and do what Crossplane and ACK would. Tell whether that changed anything."""
        course.calls, course.stale = course.calls + 1, False
        before, answer = course.plan, self._call(course)
        course.plan = plan = answer.plan
        assert plan is not None
        changed = False
        status = structs.to_dict(
            structs.child(answer.response.desired.composite.resource, "status")
        )
        if course.mesh:
            status["conditions"] = [
                {"type": str(type_), "status": _TRUTH[truth], "reason": str(why), "message": text}
                for type_, (truth, why, text) in plan.conditions.items()
            ]
        if status != (stored := self.cluster.bodies[course.ref]).get("status"):
            self.cluster.put(stored | {"status": status})
        desired = answer.response.desired.resources
        for key in (*plan.changes.objects, *sorted(set(desired) - plan.changes.objects.keys())):
            digest = structs.digest(desired[key].resource) if key in desired else None
            if digest and course.applied.get(key) != digest:
                course.applied[key], changed = digest, True
                body, planned = structs.to_dict(desired[key].resource), key in plan.changes.objects
                self._composed.apply(course, key, body, self.now, planned=planned)
        for key in sorted(self.cluster.composed(course.subject.owner).keys() - desired):
            self._composed.drop(course, key, self.now)
            changed = True
        if course.is_mesh:
            self.cluster.refer(course.ref, course.subject.owner)
        course.acted = self._refresh(course) or changed
        return course.acted or before is None or before.status != plan.status

    def _refresh(self, course: PlannedXr) -> bool:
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

    def _assume(self, course: PlannedXr) -> bool:
        """Do what a peering awaits from the other VPC's owner, and tell whether there was any."""
        spec, plan, query = course.subject.spec, course.plan, course.query
        if not (isinstance(spec, PeeringSpec) and plan and query) or course.restless:
            return False
        if course.mesh and not course.offline:
            return False  # Its mesh has both sides.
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
            accept = commands.of(cures.accept(seen))
            course.steps += (step for step in plan.status.next_steps if step.startswith(accept))
        self.aws.accept(seen, source, spec.cidrs)
        return True
