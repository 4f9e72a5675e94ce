"""Do what Crossplane, the garbage collector and ACK would do with a subject's objects."""

from function import api
from function.api.common import DeletionPolicy
from function.api.objects import without_machinery
from function.api.peering import PeeringSpec, Role
from function.api.settings import Settings
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.aws import Aws
from function.commands.plan.engine.cluster import Body, Cluster, ref_of
from function.commands.plan.engine.xr import Place, PlannedXr
from function.compose.objects.ack_objects import store
from function.state import ack, keys, read
from function.state.owner import Owner
from function.state.records import Handover
from function.state.sides import Side
from function.text import listed


class Composed:
    """Carries out answers.

    Attributes:
        recalling: The manifests are the base's. Objects are made only for what AWS has already,
            with the memory that they would have in the cluster.
        informed: The meshes whose peerings were given. Those tell what is live, as a base does.
    """

    def __init__(
        self, cluster: Cluster, aws: Aws, courses: dict[Owner, PlannedXr], settings: Settings
    ) -> None:
        self._cluster, self._aws, self._courses, self._settings = cluster, aws, courses, settings
        self.recalling = False
        self.informed: set[Owner] = set()

    def apply(self, course: PlannedXr, key: str, body: Body, now: float, *, planned: bool) -> None:
        """Apply an object. One that is not planned is only held as it was."""
        kind, _, name = ref = ref_of(body)
        body, id_, new = self._cluster.as_stored(body, now), "", ref not in self._cluster.bodies
        if kind == api.PEERING:
            if self.recalling and new and course.is_mesh:
                return  # Those that have a connection are there from the start.
            self.follow(course, body)
        elif planned and course.query and kind != api.ROUTE_SET:
            vpc = course.query.source.vpc
            if self.recalling and not read.any_kind(body).known_id:
                return
            if new and kind == ack.CONNECTION:
                self._recall_inheritance(course, body)
                if self.recalling or course.mesh in self.informed:
                    self._recall_routes(course, body)
            id_, writes = self._aws.sync(vpc, body)
            course.writes += writes
            body["metadata"]["annotations"][ack.ADOPTED] = "true"
            body["status"] = {
                ack.ID_FIELDS[kind]: id_,
                "ackResourceMetadata": {"ownerAccountID": self._aws.after[vpc].account},
            }
            course.held.add(id_)
        if kind == ack.CONNECTION:
            obj = read.connection(body)
            course.request, course.record = obj.request, obj.record
            course.has_read_peer = obj.findings.peer_read
        if new:
            # The rest of a set's name depends on when the cluster makes its connection's object.
            name = f"{name.rsplit('-', 2)[0]}-*" if kind == api.ROUTE_SET else name
            course.created[key] = (kind, name, id_)
        self._cluster.put(body, key)

    def follow(self, parent: PlannedXr, body: Body) -> None:
        """Plan a peering that a subject has composed."""
        _, namespace, name = ref_of(body)
        spec = PeeringSpec(**without_machinery(body["spec"]))
        side = DeclaredXr(Owner(namespace, name), spec, parent.subject.where)
        informed = bool(self._cluster.composed(side.owner))
        first = PlannedXr(side, settings=parent.settings, informed=informed, composed=True)
        course = self._courses.setdefault(side.owner, first)
        course.subject = side
        if parent.is_mesh:
            course.mesh, course.stale, course.deleted = parent.subject.owner, True, False
            own = side._replace(input=parent.subject.sides_input)
            course.settings, seen = own.settings(self._settings), Side.read(body)
            parent.places[seen.source.vpc] = Place(seen.source, seen.record.member)
            parent.places.setdefault(seen.peer.vpc, Place(seen.peer, seen.peer.vpc))

    def _recall_inheritance(self, course: PlannedXr, body: Body) -> None:
        """Have a user own the connection that has its tags. Only an heir writes the Name too."""
        obj, owner, spec = read.connection(body), course.subject.owner, course.subject.spec
        seen = self._aws.connection(obj.record.source.vpc, obj.known_id)
        if seen and obj.record.borrows and isinstance(spec, PeeringSpec):
            name = spec.tags.get("Name", f"{owner.namespace}/{owner.name}")
            tags = {keys.OWNER_TAG: course.tag, "Name": name}
            if tags.items() <= seen.tags.items() and not spec.take_ownership:
                store(body, keys.CONNECTION, obj.record.but(inherited=True))

    def _recall_routes(self, course: PlannedXr, body: Body) -> None:
        """Have a connection's object take the routes that it asks for as its own work.

        Adopting them as found would keep them for good, and so hide what a change removes. The
        routes to another tool's connection are as a rule that tool's, and stay found.
        """
        obj = read.connection(body)
        seen = self._aws.connection(obj.record.source.vpc, obj.known_id)
        operator = course.settings.operator_name
        ours = seen and Owner.from_tag(seen.tags.get(keys.OWNER_TAG), operator)
        spec = course.subject.spec
        accepts = isinstance(spec, PeeringSpec) and spec.role is Role.ACCEPTER
        if ours or accepts or not obj.record.joined:
            # A set adopts what its request did not find.
            store(body, keys.ROUTE_REQUEST, obj.request.but(found={}, handover=Handover.BEGUN))

    def drop(self, course: PlannedXr, key: str, now: float) -> None:
        """Delete an object, and its resource unless that is to be retained."""
        body = self._cluster.delete(course.subject.owner, key, now)
        course.applied.pop(key, None)
        course.created.pop(key, None)
        kind, namespace, name = ref_of(body)
        if kind == api.PEERING:
            self.delete(self._courses[Owner(namespace, name)], now)
        elif kind != api.ROUTE_SET and (gone := read.any_kind(body)).id:
            # The object of an old ledger stands for a table that was only borrowed.
            course.held |= set() if keys.LEDGER in body["metadata"]["annotations"] else {gone.id}
            if not (gone.retain or gone.read_only):
                self._destroy(course, gone.id)

    def delete(self, course: PlannedXr, now: float) -> None:
        """Delete an XR. No function runs for that: its objects just go."""
        course.deleted = True
        self._cluster.remove(course.ref)
        for key in sorted(self._cluster.composed(course.subject.owner)):
            self.drop(course, key, now)
        spec = course.subject.spec
        moves = isinstance(spec, PeeringSpec) and spec.moved_to
        leaves = moves or (spec and spec.deletion_policy is DeletionPolicy.ORPHAN)
        if not (course.informed or leaves):
            # What is live may date from before an edit that was refused. Only its tags tell.
            for id_ in (i for i in self._aws.tagged(course.tag) if i not in course.held):
                course.held.add(id_)
                self._destroy(course, id_)

    def _destroy(self, course: PlannedXr, id_: str) -> None:
        vpc = course.query and self._aws.after.get(course.query.source.vpc)
        table = vpc and vpc.tables.get(id_)
        if table and (users := (*table.subnets, *filter(None, [table.gateway]))):
            course.warnings.append(
                f"AWS refuses to delete {id_} while {listed(users)} use it; ACK keeps trying, and"
                " deletes it once they have left"
            )
        elif vpc:
            course.writes += self._aws.delete(vpc.id, id_)
