"""The shortest manifest, through every controller."""

from tests.cluster.waiting import until

PEER_CIDR = "10.16.0.0/16"


def test_peering_becomes_ready_and_its_deletion_ends_the_connection(cluster):
    cloud = cluster.cloud
    source, peer = cluster.add_vpc("10.0.0.0/16"), cluster.add_vpc(PEER_CIDR)
    peering = cluster.apply(
        {
            "apiVersion": "peering.fn.crossplane.io/v1alpha1",
            "kind": "VpcPeering",
            "metadata": {"name": "orders-db"},
            "spec": {"sourceVpcId": source, "peerVpcId": peer},
        }
    )
    connection = cluster.wait_for(peering, "Ready")["status"]["peeringId"]
    assert cloud.peerings(source) == {connection: "active"}
    assert cloud.routes(cloud.main_table(source)) == {PEER_CIDR: connection}
    assert cluster.writes("function") == []

    cluster.delete(peering)
    until(lambda: not cluster.ack_objects(), "ACK's objects to go")
    assert cloud.peerings(source) == {connection: "deleted"}
