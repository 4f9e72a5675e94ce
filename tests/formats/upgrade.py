"""Today's code on a frozen cluster, with the checks that hold at every step of an upgrade."""

from pathlib import PurePath

from function import api
from function.sandbox.controller import condition
from function.sandbox.kube import Ref
from tests.formats import frozen
from tests.support.world import CLUSTER, NAMESPACE, Peering, manifest

# As the releases spelled them, whatever today's code calls them.
LEDGER = "peering.fn.crossplane.io/ledger"
READ_ONLY = "services.k8s.aws/read-only"
TABLE_ID = "peering.fn.crossplane.io/id"

PEERINGS = (api.PEERING, api.CLAIM, "XVpcPeering")
_SET_BY_CROSSPLANE = ("crossplane", "resourceRef", "resourceRefs", "claimRef")
_CLUSTER_TAG = [{"Key": "peering.fn.crossplane.io/cluster", "Value": CLUSTER}]


def has_ledger(obj):
    return LEDGER in obj["metadata"].get("annotations", {})


def is_writable(obj):
    return obj["metadata"]["annotations"][READ_ONLY] != "true"


def is_ready(obj):
    return condition(obj, "Ready").get("status") == "True"


class Upgrade:
    """A frozen cluster that has just been given today's programs.

    Attributes:
        before: The routes that AWS had, by table and destination.
        may_go: The destinations whose routes may leave. Any other that does fails the test.
        steady: The peerings that must be Ready at every step.
    """

    def __init__(self, name, may_go=()):
        stored = frozen.clusters()[name]
        self.world = frozen.load(stored)
        self.cloud = self.world.cloud
        files = (reply for path, reply in stored["aws"].items() if PurePath(path).stem == "Vpcs")
        self._vpcs = [vpc["VpcId"] for reply in files for vpc in reply["Vpcs"]]
        self.before, self.may_go, self.steady = self.routes(), set(may_go), []
        self._foreign = self._foreign_state()
        self._clashes = []
        self.cloud.withhold("writer", self._note_clash)

    def run(self, seconds):
        self.world.run(seconds, self._check)
        assert not self.cloud.writes("function"), "the function only reads AWS"

    def settle(self):
        """Run past every delay that a removal may have, and fail if things still change."""
        self.run(400)
        before = list(self.world.kube.objects()), len(self.cloud.writes())
        self.run(70)
        assert (self.world.kube.objects(), len(self.cloud.writes())) == before

    def peering(self, name="db", namespace=NAMESPACE):
        return self._handle(self.world.get(api.PEERING, name, namespace))

    def peerings(self):
        return [self._handle(obj) for kind in PEERINGS for obj in self.world.list(kind)]

    def meshes(self):
        return list(map(self._handle, self.world.list(api.MESH)))

    def ledgers(self):
        """Return the objects through which ACK wrote borrowed tables."""
        return list(filter(has_ledger, self.world.list("RouteTable")))

    def lasting_objects(self):
        """Return the uids of the connections, owned tables and endpoints, and of the peerings."""
        objects = (*self.world.ack_objects(), *(each.object for each in self.peerings()))
        return {Ref.of(obj): obj["metadata"]["uid"] for obj in objects if not has_ledger(obj)}

    def routes(self):
        return {
            (table, destination): target
            for vpc in self._vpcs
            for table, routes in self.world.all_routes(vpc).items()
            for destination, target in routes.items()
        }

    def writes(self):
        """Return each write that was tried, with its destination. The cluster's tag is none."""
        calls = (call for call in self.cloud.writes() if call.caller.party != "other")
        calls = (call for call in calls if call.params.get("Tags") != _CLUSTER_TAG)
        return sorted((c.action, c.params.get("DestinationCidrBlock", "")) for c in calls)

    def commands(self):
        """Return the commands by which warnings name routes that have no owner."""
        holders = (*self.world.list(api.NETWORK), *self.world.list(api.PEERING))
        warnings = (w for obj in holders for w in obj.get("status", {}).get("warnings", ()))
        return [
            w.partition("To remove the route: ")[2] for w in warnings if "aws ec2 delete-route" in w
        ]

    def assert_deletion_leaves(self, *destinations):
        """Delete every peering. Only these routes to connections may stay, in main tables."""
        self.steady, self.before = [], {}
        for kind in (api.MESH, api.CLAIM, api.PEERING):
            for obj in self.world.list(kind):
                if "ownerReferences" not in obj["metadata"]:
                    self.world.kube.delete(Ref.of(obj))
        self.run(100)
        mains = set(map(self.cloud.main_table, self._vpcs))
        left = [slot for slot, target in self.routes().items() if target.startswith("pcx-")]
        assert sorted((to, table in mains) for table, to in left) == [
            (to, True) for to in sorted(destinations)
        ]
        assert [*self.peerings(), *self.world.sets()] == []

    def _handle(self, obj):
        metadata = obj["metadata"]
        spec = {key: value for key, value in obj["spec"].items() if key not in _SET_BY_CROSSPLANE}
        document = manifest(obj["kind"], metadata["name"], spec, metadata.get("namespace"))
        return Peering(self.world, document)

    def _foreign_state(self):
        routes = self.routes().items()
        return (
            {slot: target for slot, target in routes if target.startswith(("nat-", "tgw-"))},
            [self.cloud.tags(self.cloud.main_table(vpc)) for vpc in self._vpcs],
        )

    def _note_clash(self, _caller, action, params):
        writable = (o["metadata"]["annotations"] for o in self.ledgers() if is_writable(o))
        if params.get("RouteTableId") in {notes[TABLE_ID] for notes in writable}:
            self._clashes.append((action, params))

    def _check(self):
        lost = self.before.items() - self.routes().items()
        assert {to for (_, to), _ in lost} <= self.may_go, "a route was lost"
        assert self._foreign_state() == self._foreign
        assert not self._clashes, "the controller wrote a table that ACK may write"
        for each in self.steady:
            assert is_ready(each.object), each.status["message"]
