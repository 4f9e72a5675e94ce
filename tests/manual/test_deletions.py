"""The table of what a deletion removes, in docs/safe-changes.md: each cell, against the sandbox."""

import pytest

from function import api
from function.state.keys import OWNER_TAG
from tests.install.tools import DOCS
from tests.support.deletions import delete_namespace
from tests.support.world import ACCOUNT, NAMESPACE, World

S3 = {"service": "s3"}
# The sandbox has no CRDs. tests/cluster/test_route_controller.py deletes that one.
CRD = "the CRD of the route sets"


def rows():
    section = (DOCS / "safe-changes.md").read_text().partition("\n## What a deletion removes\n")[2]
    lines = [line for line in section.partition("\n#")[0].splitlines() if line.startswith("|")]
    return {cells[0]: cells[1:] for cells in (line[2:-2].split(" | ") for line in lines[2:])}


class Case:
    """Each method that a case names makes something Ready, and returns the act of deleting it."""

    def __init__(self, governed):
        self.world = World(validate=False)
        self.cloud, self._governed = self.world.cloud, governed
        self.borrowed = [self.world.main]
        if governed:
            self._network()

    def _network(self, name="prod", **spec):
        return self.world.network(name, allow=[{"allowTakeOwnership": True}], **spec).until_ready()

    def _peering(self, **spec):
        return self.world.peering(
            routeTableSelector={"ids": [self.world.main]},
            routeTables=[{"name": "own"}],
            gatewayEndpoints=[S3 | {"routeTables": ["own"]}],
            **spec,
        )

    def _own_peer(self):
        vpc = self.world.peer(account=ACCOUNT)["peerVpcId"]
        self.borrowed.append(self.cloud.main_table(vpc))
        if self._governed:
            self._network("peer", vpcId=vpc)
        return vpc

    def requested(self, **spec):
        return self._peering(**self.world.peer(), **spec).accepted().until_ready().delete

    def with_peer_side(self):
        return self._peering(peerVpcId=self._own_peer(), peerSide={}).until_ready().delete

    def reused_by_another(self):
        delete = self.requested()
        (connection,) = self.cloud.peerings()
        own = [{"name": "own"}]
        self.world.peering("b", existingPeeringId=connection, routeTables=own).until_ready()
        return delete

    def accepted(self):
        peer = self.world.peer()
        self.cloud.request_peering(peer["peerVpcId"], self.world.vpc)
        return self._peering(role="Accepter", **peer).until_ready().delete

    def reusing(self, **spec):
        return self._peering(existingPeeringId=self.world.connection(), **spec).until_ready().delete

    def taken_over(self):
        self._network()
        return self.reusing(takeOwnership=True)

    def namespace(self, **spec):
        self.requested(**spec)
        return lambda: delete_namespace(self.world, NAMESPACE)

    def network(self, **spec):
        network = self._network(gatewayEndpoints=[S3], **spec)
        self.requested()
        return network.delete

    def ack_namespace(self, **spec):
        self.network(**spec)
        return lambda: delete_namespace(self.world, "network")

    def mesh(self, **spec):
        place = {"region": self.world.settings["region"], "namespace": "mesh"}
        vpcs = (self.world.vpc, self._own_peer())
        members = [{"name": vpc, "vpcId": vpc} | place for vpc in vpcs]
        spec |= {"topology": "FullMesh", "members": members}
        return self.world.create(api.MESH, "all", spec).until_ready().delete

    def members_namespace(self, **spec):
        self.mesh(**spec)
        return lambda: delete_namespace(self.world, "mesh")

    def route_set(self):
        self.requested()
        (name,) = (each["metadata"]["name"] for each in self.world.sets())
        return lambda: self.world.delete(api.ROUTE_SET, name, NAMESPACE)

    def outcome(self, delete):
        """Return what becomes of the connection, the routes and the rest, in the page's words."""
        world, cloud = self.world, self.cloud
        (connection,) = cloud.peerings()
        routes = [
            (table, to)
            for table in self.borrowed
            for to, target in cloud.routes(table).items()
            if target == connection
        ]
        assert len(routes) == len(self.borrowed)
        peerings, networks, start = self._made_by("db"), self._made_by("prod"), len(world.writes())

        delete()
        fate = self._fate(routes)

        writes = world.writes()[start:]
        if any(call.action == "CreateRoute" for call in writes):
            fate = "removed, then added again"
        gone = {c.params["RouteTableId"] for c in writes if c.action == "DeleteRouteTable"}
        gone |= {id_ for call in writes for id_ in call.params.get("VpcEndpointIds", ())}
        rest = {
            "only the network's endpoints are deleted": networks and gone == networks,
            "deleted": peerings and gone == peerings,
            "stay": (peerings or networks) and not gone,
            "it has none": not (peerings or networks),
        }
        state = {"active": "stays", "deleted": "deleted"}[cloud.peerings()[connection]]
        return [state, fate, *(words for words, holds in rest.items() if holds)]

    def _made_by(self, name):
        """Return the tables and endpoints whose ownership tag names a peering or a network."""
        ids = (*self.cloud.tables(self.world.vpc), *self.cloud.endpoints(self.world.vpc))
        return {id_ for id_ in ids if name in self.cloud.tags(id_).get(OWNER_TAG, "").split("/")}

    def _fate(self, routes):
        self.world.run(60)
        if not any(self.cloud.route_state(*route) for route in routes):
            return "removed"
        self.world.run(300)
        (state,) = {self.cloud.route_state(*route) for route in routes}
        return {"active": "stay", "blackhole": "stay, as blackholes", None: "removed late"}[state]


ORPHAN, PROTECTED = {"deletionPolicy": "Orphan"}, {"deletionProtection": True}
CASES = {
    "a peering that requested its connection": [("requested", {})],
    "the same, with `peerSide`": [("with_peer_side", {})],
    "the same, while another Ready peering uses the connection": [("reused_by_another", {})],
    "a peering with `role: Accepter` or `existingPeeringId`": [("accepted", {}), ("reusing", {})],
    "a peering with `takeOwnership`": [("taken_over", {})],
    "a peering with `Orphan`, or the namespace of a protected one": [
        ("requested", ORPHAN),
        ("namespace", PROTECTED),
    ],
    "a namespace with an unprotected peering that requested": [("namespace", {})],
    "a network, or its `ackNamespace`": [("network", {}), ("ack_namespace", {})],
    "a network with `Orphan`, or the `ackNamespace` of a protected one": [
        ("network", ORPHAN),
        ("ack_namespace", PROTECTED),
    ],
    "a mesh": [("mesh", {})],
    "a mesh with `Orphan`, or a member's namespace of a protected one": [
        ("mesh", ORPHAN),
        ("members_namespace", PROTECTED),
    ],
    "a `PeeringRouteSet`, by hand": [("route_set", {})],
}


@pytest.mark.parametrize("governed", [False, True], ids=["no network", "networks"])
@pytest.mark.parametrize("row", [row for row in rows() if row != CRD])
def test_a_deletion_removes_what_the_table_says(row, governed):
    for method, spec in CASES[row]:
        case = Case(governed)
        delete = getattr(case, method)(**spec)
        assert case.outcome(delete) == rows()[row], method


def test_the_table_has_a_row_for_each_case():
    assert rows().keys() == {*CASES, CRD}
