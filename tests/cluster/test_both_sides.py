"""Both sides of a peering, judged by a lookup from a subnet on each side to the other."""

from tests.cluster import aws
from tests.cluster.vpc_workspace import eventually


class Side:
    """A VPC under a network, with a main and three other tables, and a subnet on each."""

    def __init__(self, workspace, octet, account, region):
        cloud = workspace.cloud
        self.workspace, self.account, self.region = workspace, account, region
        self.cidr, self.address = f"172.{octet}.0.0/16", f"172.{octet}.0.10"
        self.vpc = workspace.add_vpc(self.cidr, account=account, region=region)
        tables = [None, *(cloud.add_table(self.vpc) for _ in range(3))]
        self.subnets = [
            cloud.add_subnet(self.vpc, f"172.{octet}.{n}.0/24", table)
            for n, table in enumerate(tables)
        ]
        self.namespace = workspace.add_namespace(account)
        workspace.network(vpcId=self.vpc, region=region, accountId=account)

    def peering(self, other, **spec):
        peer = {"peerVpcId": other.vpc, "peerOwnerId": other.account, "peerRegion": other.region}
        return self.workspace.peering("link", self.namespace, sourceVpcId=self.vpc, **peer, **spec)

    def ways_to(self, other):
        return {self.workspace.cloud.lookup(subnet, other.address) for subnet in self.subnets}


def assert_joined(workspace, near, far, connection):
    assert workspace.cloud.peerings(near.vpc) == {connection: "active"}
    assert near.ways_to(far) == far.ways_to(near) == {connection}
    assert list(workspace.routes(near.vpc).values()) == [{far.cidr: connection}] * 4
    assert list(workspace.routes(far.vpc).values()) == [{near.cidr: connection}] * 4
    eventually(lambda: workspace.cloud.dns_options(connection) == (True, True), "both DNS options")


def assert_no_trace(workspace, near, far, connection):
    for side in (near, far):
        workspace.until_routes({table: {} for table in workspace.cloud.tables(side.vpc)}, side.vpc)
        assert not any(map(workspace.cloud.tags, workspace.cloud.tables(side.vpc)))
    workspace.until_no_objects()
    assert workspace.cloud.peerings(near.vpc) == {connection: "deleted"}


def test_two_accounts_and_regions_reach_each_other_and_are_deleted_at_once(shared):
    near, far = (
        Side(shared, 20, aws.HOME, aws.REGION),
        Side(shared, 21, aws.PARTNER, aws.FAR_REGION),
    )
    peerings = [near.peering(far), far.peering(near, role="Accepter")]
    (connection,) = {peering.until_ready().id for peering in peerings}

    assert_joined(shared, near, far, connection)
    for peering in peerings:
        peering.until("ReturnRouted", "ReturnRouted")
        peering.until("DNSResolution", "BothDirections")

    for peering in peerings:
        shared.kube.delete(peering.ref)
    assert_no_trace(shared, near, far, connection)
    assert not any(peering.object for peering in peerings)


def test_peer_side_does_both_sides_from_one_manifest(shared):
    near, far = Side(shared, 20, aws.HOME, aws.REGION), Side(shared, 21, aws.HOME, aws.FAR_REGION)
    peering = near.peering(far, peerSide={}).until_ready()
    connection = peering.id

    assert_joined(shared, near, far, connection)

    peering.delete()
    assert_no_trace(shared, near, far, connection)
    assert not shared.kube.list(peering.ref.api_version, peering.ref.kind, near.namespace)
