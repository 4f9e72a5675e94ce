"""Requests of Ready peerings and networks, and the AWS that they are true of."""

import json

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format

from function.compose import needs
from function.sandbox.cloud import Caller
from function.state import keys, owner
from tests.support import calls
from tests.support.world import ACCOUNT, OTHER, READER, REGION, World

TABLES = ("a", "b", "c")
SPEC = {"routeTables": [{"name": n} for n in TABLES], "gatewayEndpoints": [{"service": "s3"}]}


def new_world(**settings):
    """Return a world whose quotas are the highest that AWS grants."""
    world = World(
        validate=False, quotas={"peeringsPerVpc": 125, "pendingRequests": 125}, **settings
    )
    world.cloud.quotas.active_peerings = world.cloud.quotas.outstanding_requests = 125
    world.cloud.add_role(OTHER, READER)
    return world


class Fleet:
    """Takes one peering to Ready in the sandbox, and copies it: a thousand would take too long."""

    def __init__(self):
        self.world = world = new_world()
        self._peering = world.live(**SPEC)
        world.run(200)
        self.single = calls.last_request(world)
        self._template = json_format.MessageToJson(self.single, indent=None)

    def _copy(self, vpc, number):
        """Make in AWS what the first peering has, and return the request that goes with it."""
        cloud, first = self.world.cloud, self._peering
        namespace, cidr = f"team-{number}", f"10.{16 + number % 200}.0.0/16"
        peer = cloud.add_vpc(OTHER, REGION, [cidr])
        connection = cloud.request_peering(vpc, peer)
        cloud.accept(connection)
        dns = {"RequesterPeeringConnectionOptions": {"AllowDnsResolutionFromRemoteVpc": True}}
        modify = "ModifyVpcPeeringConnectionOptions", {"VpcPeeringConnectionId": connection, **dns}
        cloud.call(Caller(ACCOUNT, REGION, "other"), *modify)
        tables = {first.table(name): cloud.add_table(vpc) for name in TABLES}
        for table in tables.values():
            cloud.add_route(table, cidr, connection)
        (endpoint,) = cloud.endpoints(self.world.vpc)
        made = tables | {
            first.id: connection,
            endpoint: cloud.add_endpoint(vpc, "s3", sorted(tables.values())),
        }
        for original, copy in made.items():
            for key, value in cloud.tags(original).items():
                cloud.set_tag(copy, key, value.replace("team-a", namespace))

        theirs = first.status["peerVpcId"]
        names = {
            owner.Owner("team-a", "db").object_name(key): owner.Owner(namespace, "db").object_name(
                key
            )
            for key in self.single.observed.resources
        }
        others = {self.world.vpc: vpc, theirs: peer, "team-a": namespace, "10.16.0.0/16": cidr}
        text = self._template
        for original, copy in (made | names | others).items():
            text = text.replace(original, copy)
        request = json_format.ParseDict(json.loads(text), fnv1.RunFunctionRequest())
        spec = request.observed.resources[keys.endpoint_key("s3")].resource["spec"]
        spec["routeTableIDs"] = sorted(tables.values())
        return request

    def requests(self, vpcs, each):
        """Return the first and the last requests of so many peerings in each of so many VPCs."""
        first, last = [], []
        for index in range(vpcs):
            vpc = self.world.cloud.add_vpc(ACCOUNT, REGION, ["10.0.0.0/16"])
            for request in (self._copy(vpc, index * each + n) for n in range(each)):
                last.append(request.SerializeToString())
                request.ClearField("required_resources")
                first.append(request.SerializeToString())
        return first, last


def peer_all(world, count, account=lambda _: OTHER):
    """Apply so many peerings of the world's VPC at once, and take them to Ready."""
    all_ = [
        world.peering("db", f"team-{n}", **world.peer(f"10.{n + 1}.0.0/16", account=account(n)))
        for n in range(count)
    ]
    world.run_until(lambda: len(world.cloud.peerings()) == count)
    for id_ in world.cloud.peerings():
        world.cloud.accept(id_)
    world.run_until(lambda: all(peering.ready for peering in all_), 7200)


def network(tables, peerings):
    """Return a world with a settled network of that size, and the network's request."""
    world = new_world()
    for _ in range(tables - 1):
        world.cloud.add_table(world.vpc)
    world.network()
    peer_all(world, peerings)
    world.run(20)
    return world, network_request(world)


def network_request(world):
    """Return the request of the one poll in four that lists every peering of the cluster.

    It is the dearer call, and the only one that is complete whatever the server's clock says.
    """
    while True:
        req = calls.last_request(world, "prod")
        if any(key.startswith(needs.PEERINGS) for key in req.required_resources):
            # With its default quotas, the server would warn and read AWS at each call.
            req.input["quotas"] = world.settings.get("quotas", {})
            return req


def acceptance_to_routes(offsets):
    """Return the longest time on the sandbox's clock, with a network and without, at any offset."""
    times = []
    for governed in (False, True):
        for offset in offsets:
            world = new_world()
            for _ in range(11):
                world.cloud.add_table(world.vpc)
            if governed:
                world.network()
            peering = world.peering(**world.peer()).pending()
            world.run(60 + offset)
            began = world.clock.now()
            world.cloud.accept(peering.id)
            world.run_until(lambda world=world: all(world.all_routes().values()))
            times.append(world.clock.now() - began)
    return max(times)
