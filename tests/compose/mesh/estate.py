"""VPCs of two accounts for a mesh to peer, and what AWS then shows of them."""

import itertools

from function import api
from function.sandbox.route_controller import ROLE
from tests.support.world import ACCOUNT, OTHER, READER, REGION

NAMESPACES = {ACCOUNT: "network-own", OTHER: "network-other"}
TAGS = {"mesh": "prod"}


def every_pair(vpcs):
    return set(map(frozenset, itertools.combinations(vpcs, 2)))


class Estate:
    def __init__(self, world):
        self.world, self.cloud = world, world.cloud
        self.cidrs, self.places = {}, {}
        world.ack.accounts[NAMESPACES[OTHER]] = OTHER
        for role in (READER, ROLE):
            self.cloud.add_role(OTHER, role)

    def vpc(self, account=ACCOUNT, region=REGION, cidr=None, tags=TAGS):
        cidr = cidr or f"10.{len(self.cidrs) + 1}.0.0/16"
        id_ = self.cloud.add_vpc(account, region, [cidr], tags=tags)
        self.cidrs[id_], self.places[id_] = cidr, (account, region)
        return id_

    def vpcs(self, count, *args, **fields):
        return [self.vpc(*args, **fields) for _ in range(count)]

    def network(self, vpc, **spec):
        account, region = self.places[vpc]
        where = {"region": region, "accountId": account, "ackNamespace": NAMESPACES[account]}
        return self.world.network(vpc, vpcId=vpc, **where | spec)

    def member(self, vpc, name=None, **fields):
        account, region = self.places[vpc]
        return tagged(name or vpc, account, region, vpcId=vpc, **fields)

    def mesh(self, *members, name="prod", **spec):
        """Make a mesh of members, or of VPCs. With none it has the tagged VPCs of one account."""
        given = [self.member(m) if isinstance(m, str) else m for m in members] or [tagged()]
        topology = "HubAndSpoke" if "hubs" in spec else "FullMesh"
        return self.world.create(api.MESH, name, {"topology": topology, "members": given} | spec)

    def connections(self):
        """Return the active connections, by their pairs."""
        active = (id_ for id_, state in self.cloud.peerings().items() if state == "active")
        return {frozenset(self.cloud.peering_vpcs(id_)): id_ for id_ in active}

    def assert_peered(self, pairs):
        """Fail unless just these pairs are connected, with their routes and no others."""
        connections = self.connections()
        assert connections.keys() == set(map(frozenset, pairs))
        for vpc in self.cidrs:
            wanted = {
                self.cidrs[peer]: id_
                for pair, id_ in connections.items()
                if vpc in pair
                for peer in pair - {vpc}
            }
            for table in self.cloud.tables(vpc):
                assert self.cloud.routes(table) == wanted, vpc

    def touched(self, since):
        """Return the connections that writes have named, and the routes that they have deleted."""
        writes = [call.params for call in self.world.writes()[since:]]
        named = {value for params in writes for value in params.values() if isinstance(value, str)}
        named |= {id_ for params in writes for id_ in params.get("Resources", ())}
        deleted = (c.params for c in self.world.writes()[since:] if c.action == "DeleteRoute")
        routes = {(params["RouteTableId"], params["DestinationCidrBlock"]) for params in deleted}
        return {id_ for id_ in named if id_.startswith("pcx-")}, routes


def tagged(name="apps", account=ACCOUNT, region=REGION, **fields):
    member = {"name": name, "region": region, "namespace": NAMESPACES[account]}
    member |= {} if account == ACCOUNT else {"accountId": account}
    return member | ({} if "vpcId" in fields else {"vpcSelector": {"tags": TAGS}}) | fields


def troubles(mesh):
    return {frozenset(each["vpcIds"]): each for each in mesh.status.get("troubles", ())}


def until_settled(mesh, ready, timeout=900):
    """Run until some pairs are Ready, and all the others are in trouble. Return those."""

    def is_settled():
        status = mesh.status
        return status.get("phase") == "Blocked" and status["readyPairs"] == ready

    mesh.world.run_until(is_settled, timeout)
    return troubles(mesh)


def until_pairs(mesh, pairs, timeout=900):
    mesh.world.run_until(lambda: mesh.ready and mesh.status["pairs"] == pairs, timeout)
    return mesh


def at_rest(xr):
    """Run until it is Ready, and then for the poll at which the DNS options follow the routes."""
    xr.until_ready().world.run(70)
    return xr
