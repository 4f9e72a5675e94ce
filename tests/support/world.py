"""The sandbox with the function in it, and the checks that hold in every test."""

import asyncio
import itertools

from function import api
from function.api import protection
from function.api.status import Reason
from function.aws.checker import Checker
from function.compose.wire import structs
from function.fn import FunctionRunner
from function.sandbox.clients import DirectClients
from function.sandbox.controller import condition
from function.sandbox.route_controller import ROLE, RouteController
from function.sandbox.world import Sandbox
from function.state import keys
from tests.support import schemas

ACCOUNT = "444455556666"
OTHER = "111122223333"
REGION = "us-west-2"
FAR_REGION = "us-east-1"
READER = "vpc-peering-reader"
NAMESPACE = "team-a"
CLUSTER = "00000000-0000-4000-8000-000000000001"
SECOND_CLUSTER = "00000000-0000-4000-8000-000000000002"

_loop = asyncio.new_event_loop()
_checked = set()


def run(coroutine):
    return _loop.run_until_complete(coroutine)


def manifest(kind, name, spec, namespace=None, **metadata):
    metadata |= {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api.API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def check_response(request, response, *, validate=True):
    """Fail unless all that a response emits is valid."""
    for key, resource in response.desired.resources.items() if validate else ():
        if key.startswith(keys.KEY_PREFIX):
            spec = structs.digest(structs.child(resource.resource, "spec"))
            if spec not in _checked:
                schemas.check_emitted(structs.to_dict(resource.resource))
                _checked.add(spec)
    kind = structs.text(request.observed.composite.resource, "kind")
    status = structs.child(response.desired.composite.resource, "status")
    if validate and kind in schemas.own("status") and structs.digest(status) not in _checked:
        schemas.own("status")[kind].validate(structs.to_dict(status))
        _checked.add(structs.digest(status))


class Peering:
    """A handle on one XR."""

    def __init__(self, world, document):
        self.world = world
        self.document = document
        self.kind = document["kind"]
        self.name = document["metadata"]["name"]
        self.namespace = document["metadata"].get("namespace")

    @property
    def object(self):
        return self.world.get(self.kind, self.name, self.namespace)

    @property
    def status(self):
        return self.object.get("status") or {}

    @property
    def phase(self):
        return self.status.get("phase")

    @property
    def id(self):
        return self.status.get("peeringId")

    @property
    def ready(self):
        current = self.status.get("observedGeneration") == self.object["metadata"]["generation"]
        claim = self.kind == api.CLAIM
        return (current or claim) and self.condition("Ready").get("status") == "True"

    def condition(self, type_):
        return condition(self.object, type_)

    def reason(self, type_):
        return self.condition(type_).get("reason")

    def table(self, name):
        return next(t["id"] for t in self.status["routeTables"] if t.get("name") == name)

    @property
    def warnings(self):
        return "\n".join(self.status.get("warnings", ()))

    def events(self, reason):
        events = self.world.crossplane.events
        return [e for e in events if (e.ref.name, e.reason) == (self.name, reason)]

    def edit(self, annotations=None, **fields):
        """Change fields of the spec. None removes one."""
        spec = {k: v for k, v in (self.document["spec"] | fields).items() if v is not None}
        metadata = self.document["metadata"]
        if annotations is not None:
            metadata = metadata | {"annotations": annotations}
        self.document = self.document | {"spec": spec, "metadata": metadata}
        self.world.apply(self.document)
        return self

    def pause(self):
        return self.edit({"crossplane.io/paused": "true"})

    def delete(self):
        self.world.delete(self.kind, self.name, self.namespace)

    def until_ready(self, timeout=600):
        self.world.run_until(lambda: self.ready, timeout)
        return self

    def until(self, type_, reason, timeout=600):
        """Run until a condition has a reason, and return its message."""
        self.world.run_until(lambda: self.reason(type_) == reason, timeout)
        return self.condition(type_).get("message")

    def refused(self, reason):
        message = self.until("Admitted", reason)
        assert not self.ready
        return message

    def pending(self):
        self.until("Accepted", "PendingAcceptance")
        return self

    def accepted(self):
        """Have the peer's owner accept, once the request is there."""
        self.world.cloud.accept(self.pending().id)
        return self


class World(Sandbox):
    """A source VPC, 10.0.0.0/16, in a cluster that runs the function."""

    def __init__(
        self, seed=0, *, validate=True, replicas=1, source=("10.0.0.0/16",), beside=None, **settings
    ):
        super().__init__(self._call, ACCOUNT, seed, beside)
        self.settings = {"region": REGION, "awsMode": "Live", "readerRoleName": READER} | settings
        self.kube.deletion_policies.append(protection.objection)
        self.kube.cluster_id = SECOND_CLUSTER if beside else CLUSTER
        self.validate = validate
        self.expect_errors = False
        self.runner_options = {}
        self.ack.default_tags = False
        self.replicas = [self.new_runner() for _ in range(replicas)]
        self.controller = RouteController(self)
        self._turn = itertools.count()
        self.vpc = beside.vpc if beside else self.cloud.add_vpc(ACCOUNT, REGION, list(source))
        self.main = self.cloud.main_table(self.vpc)

    def new_runner(self):
        checker = Checker(DirectClients(self.cloud, ACCOUNT), clock=self.clock.now)
        return FunctionRunner(checker, self.settings, clock=self.clock.now, **self.runner_options)

    def restart_function(self, **settings):
        self.settings = self.settings | settings
        self.replicas = [self.new_runner() for _ in self.replicas]

    def _call(self, request):
        # Each reconcile is two calls or more, so a plain rotation could starve a replica.
        turn = next(self._turn) * 2 // 3
        response = run(self.replicas[turn % len(self.replicas)].RunFunction(request))
        return self.checked(request, response)

    def checked(self, request, response):
        check_response(request, response, validate=self.validate)
        crashed = any(c.reason == Reason.INTERNAL_ERROR for c in response.conditions)
        assert self.expect_errors or not crashed, "the function raised an exception"
        return response

    def join(self, account):
        """Give an account the roles through which the function and the controller reach it."""
        for role in (READER, ROLE):
            self.cloud.add_role(account, role)

    def peer(self, *cidrs, account=OTHER, region=REGION):
        """Make a VPC, and return the fields of a spec that name it."""
        vpc = self.cloud.add_vpc(account, region, list(cidrs or ["10.16.0.0/16"]))
        return {"peerVpcId": vpc, "peerOwnerId": account, "peerRegion": region}

    def create(self, kind, name, spec, namespace=None):
        document = manifest(kind, name, spec, namespace)
        self.apply(document)
        return Peering(self, document)

    def peering(self, name="db", namespace=NAMESPACE, kind=api.PEERING, **spec):
        source = {} if "sourceVpcRef" in spec else {"sourceVpcId": self.vpc}
        return self.create(kind, name, source | spec, namespace)

    def live(self, *cidrs, name="db", namespace=NAMESPACE, **spec):
        """Return a Ready peering with a new VPC of another account."""
        peering = self.peering(name, namespace, **self.peer(*cidrs), **spec)
        return peering.accepted().until_ready()

    def connection(self, *cidrs):
        """Return an active connection that somebody else made."""
        id_ = self.cloud.request_peering(self.vpc, self.peer(*cidrs)["peerVpcId"])
        self.cloud.accept(id_)
        return id_

    def network(self, name="prod", **spec):
        base = {"vpcId": self.vpc, "region": REGION, "ackNamespace": "network", "allow": [{}]}
        return self.create(api.NETWORK, name, base | spec)

    def target(self, prefix):
        return self.cloud.add_target(self.vpc, prefix)

    def omit(self, action, *ids):
        """Make the function's reads leave out some resources, or with none named, all."""

        def change(item):
            # A reply's item has its own ID under the key that its action is named for.
            own = item.get(action.removeprefix("Describe").removesuffix("s") + "Id")
            return item if ids and own not in ids else None

        return self.cloud.distort(action, change, party="function")

    def all_routes(self, vpc=None):
        return {table: self.cloud.routes(table) for table in self.cloud.tables(vpc or self.vpc)}

    def ack_objects(self):
        kinds = ("VPCPeeringConnection", "RouteTable", "VPCEndpoint")
        return [obj for kind in kinds for obj in self.list(kind)]

    def composed(self):
        return [*self.ack_objects(), *self.sets()]

    def remove_controller(self):
        """Make this a cluster that has neither the route controller nor its CRD."""
        assert not self.sets()
        self.kube.undefined.update(api.CONTROLLED)

    def install_controller(self):
        self.kube.undefined.difference_update(api.CONTROLLED)

    def sets(self, namespace=None):
        return self.list(api.ROUTE_SET, namespace)

    def writes(self, action=None):
        """Return the successful writes to AWS of ACK and the route controller."""
        ours = (c for c in self.cloud.writes() if c.caller.party in ("ack", "writer"))
        return [c for c in ours if not c.error and action in (None, c.action)]

    def assert_quiet(self, seconds=400):
        """Fail if anything still changes, once things have had time to settle."""
        self.run(seconds)
        before = {o["metadata"]["uid"]: o for o in self.kube.objects()}, len(self.writes())
        self.run(seconds)
        assert (
            {o["metadata"]["uid"]: o for o in self.kube.objects()},
            len(self.writes()),
        ) == before
