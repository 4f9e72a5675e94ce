"""Do what Crossplane, the garbage collector and ACK would do with an XR's objects."""

from function import api
from function.api.common import DeletionPolicy
from function.api.objects import without_machinery
from function.api.peering import PeeringSpec, Role
from function.api.settings import Settings
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.aws import Aws
from function.commands.plan.engine.cluster import Body, Cluster, ref_of
from function.commands.plan.engine.xr import Place, PlannedXr
from function.state import ack, keys, read
from function.state.owner import Owner
from function.state.records import Handover, stored
from function.state.sides import Side
from function.text import listed


class Composed:
    """Carries out answers."""

    def __init__(
        self, cluster: Cluster, aws: Aws, xrs: dict[Owner, PlannedXr], settings: Settings
    ) -> None:
        self._cluster, self._aws, self._xrs, self._settings = cluster, aws, xrs, settings
        # The manifests are the base's. Objects are made only for what AWS has already, with the
        # memory that they would have in the cluster.
        self.recalling = False
        # The meshes whose peerings were given. Those tell what is live, as a base does.
        self.informed: set[Owner] = set()

    def apply(self, xr: PlannedXr, key: str, body: Body, now: float, *, planned: bool) -> bool:
        """Apply an object, and tell whether it was. One that is not planned is only held."""
        kind, _, name = ref = ref_of(body)
        body, id_, new = self._cluster.as_stored(body, now), "", ref not in self._cluster.bodies
        if kind == api.PEERING:
            if self.recalling and new and xr.is_mesh:
                return False  # Those that have a connection are there from the start.
            self.follow(xr, body)
        elif planned and xr.query and kind not in api.CONTROLLED:
            if self.recalling and not read.any_kind(body).known_id:
                return False
            if new and kind == ack.CONNECTION:
                self._recall_inheritance(xr, body)
                if self.recalling or xr.mesh in self.informed:
                    self._recall_routes(xr, body)
            id_, writes = self._aws.sync(xr.vpc_id, body)
            xr.writes += writes
            body["metadata"]["annotations"][ack.ADOPTED] = "true"
            body["status"] = {
                ack.ID_FIELDS[kind]: id_,
                "ackResourceMetadata": {"ownerAccountID": self._aws.after[xr.vpc_id].account},
            }
            xr.held.add(id_)
        if new:
            # The rest of such a name depends on when the cluster makes the connection's object.
            name = f"{name.rsplit('-', 2)[0]}-*" if kind in api.CONTROLLED else name
            xr.created[key] = (kind, name, id_)
        self._cluster.put(body, key)
        if kind == ack.CONNECTION and (obj := self._cluster.connection(ref)):
            xr.request, xr.record = obj.request, obj.record
            xr.has_read_peer = obj.findings.peer_read
        return True

    def follow(self, parent: PlannedXr, body: Body) -> None:
        """Plan a peering that an XR has composed."""
        _, namespace, name = ref_of(body)
        spec = PeeringSpec(**without_machinery(body["spec"]))
        side = DeclaredXr(Owner(namespace, name), spec, parent.declared.where)
        informed = bool(self._cluster.composed(side.owner))
        first = PlannedXr(side, settings=parent.settings, informed=informed, composed=True)
        xr = self._xrs.setdefault(side.owner, first)
        xr.declared = side
        if parent.is_mesh:
            xr.mesh, xr.stale, xr.deleted = parent.owner, True, False
            own = side._replace(input=parent.declared.sides_input)
            xr.settings, seen = own.settings(self._settings), Side.read(body)
            parent.places[seen.source.vpc] = Place(seen.source, seen.record.member)
            parent.places.setdefault(seen.peer.vpc, Place(seen.peer, seen.peer.vpc))

    def _recall_inheritance(self, xr: PlannedXr, body: Body) -> None:
        """Have a user own the connection that has its tags. Only an heir writes the Name too."""
        obj, owner, spec = read.connection(body), xr.owner, xr.peering
        seen = self._aws.connection(obj.record.source.vpc, obj.known_id)
        if seen and obj.record.borrows and spec:
            name = spec.tags.get("Name", f"{owner.namespace}/{owner.name}")
            tags = {keys.OWNER_TAG: xr.tag, "Name": name}
            if tags.items() <= seen.tags.items() and not spec.take_ownership:
                body["metadata"]["annotations"][keys.CONNECTION] = stored(
                    obj.record.but(inherited=True)
                )

    def _recall_routes(self, xr: PlannedXr, body: Body) -> None:
        """Have a connection's object take the routes that it asks for as its own work.

        Adopting them as found would keep them for good, and so hide what a change removes. The
        routes to another tool's connection are as a rule that tool's, and stay found.
        """
        obj = read.connection(body)
        seen = self._aws.connection(obj.record.source.vpc, obj.known_id)
        operator = xr.settings.operator_name
        ours = seen and Owner.from_tag(seen.tags.get(keys.OWNER_TAG), operator)
        accepts = xr.peering and xr.peering.role is Role.ACCEPTER
        if ours or accepts or not obj.record.joined:
            # A set adopts what its request did not find.
            body["metadata"]["annotations"][keys.ROUTE_REQUEST] = stored(
                obj.request.but(found={}, handover=Handover.BEGUN)
            )

    def drop(self, xr: PlannedXr, key: str, now: float) -> None:
        """Delete an object, and its resource unless that is to be retained."""
        body = self._cluster.delete(xr.owner, key, now)
        xr.applied.pop(key, None)
        xr.created.pop(key, None)
        kind, namespace, name = ref_of(body)
        if kind == api.PEERING:
            self.delete(self._xrs[Owner(namespace, name)], now)
        elif kind not in api.CONTROLLED and (gone := read.any_kind(body)).id:
            # The object of an old ledger stands for a table that was only borrowed.
            xr.held |= set() if keys.LEDGER in body["metadata"]["annotations"] else {gone.id}
            if not (gone.retain or gone.read_only):
                self._destroy(xr, gone.id)

    def delete(self, xr: PlannedXr, now: float) -> None:
        """Delete an XR. No function runs for that: its objects just go."""
        xr.deleted = True
        self._cluster.remove(xr.ref)
        for key in sorted(self._cluster.composed(xr.owner)):
            self.drop(xr, key, now)
        spec = xr.declared.spec
        moves = xr.peering and xr.peering.moved_to
        leaves = moves or (spec and spec.deletion_policy is DeletionPolicy.ORPHAN)
        if not (xr.informed or leaves):
            # What is live may date from before an edit that was refused. Only its tags tell.
            for id_ in (i for i in self._aws.tagged().get(xr.tag, ()) if i not in xr.held):
                xr.held.add(id_)
                self._destroy(xr, id_)

    def _destroy(self, xr: PlannedXr, id_: str) -> None:
        vpc = self._aws.after.get(xr.vpc_id)
        table = vpc and vpc.tables.get(id_)
        if table and (users := (*table.subnets, *filter(None, [table.gateway]))):
            xr.warnings.append(
                f"AWS refuses to delete {id_} while {listed(users)} use it; ACK keeps trying, and"
                " deletes it once they have left"
            )
        elif vpc:
            xr.writes += self._aws.delete(vpc.id, id_)
