"""The shortest manifest, through every controller."""

from tests.cluster.waiting import stays, until

PEER_CIDR = "10.16.0.0/16"


def request(cluster, source, peer):
    return cluster.apply(
        {
            "apiVersion": "peering.fn.crossplane.io/v1alpha1",
            "kind": "VpcPeering",
            "metadata": {"name": "orders-db"},
            "spec": {"sourceVpcId": source, "peerVpcId": peer},
        }
    )


def test_peering_becomes_ready_and_its_deletion_ends_the_connection(cluster):
    cloud = cluster.cloud
    source, peer = cluster.add_vpc("10.0.0.0/16"), cluster.add_vpc(PEER_CIDR)
    peering = request(cluster, source, peer)
    connection = cluster.wait_for(peering, "Ready")["status"]["peeringId"]
    assert cloud.peerings(source) == {connection: "active"}
    assert cloud.routes(cloud.main_table(source)) == {PEER_CIDR: connection}
    assert cluster.writes("function") == []

    cluster.delete(peering)
    until(lambda: not cluster.ack_objects(), "ACK's objects to go")
    assert cloud.peerings(source) == {connection: "deleted"}


def test_ready_peering_is_left_alone(cluster):
    peering = request(cluster, cluster.add_vpc("10.0.0.0/16"), cluster.add_vpc(PEER_CIDR))
    cluster.wait_for(peering, "Ready")
    cluster.settle(2)
    rested = cluster.get(peering)["metadata"]["generation"]
    # A spec that changes at every reconcile wakes the next one, until the circuit breaker trips.
    stays(
        lambda: cluster.get(peering)["metadata"]["generation"] == rested,
        "the generation stays as it is",
        seconds=5,
    )
