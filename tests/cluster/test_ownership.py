"""Whose a connection and its routes are: a cluster's, its users', and not a set's alone."""

import contextlib

from function import api
from function.sandbox.kube import Ref
from function.state.keys import CLUSTER_TAG, HERITABLE_TAG
from tests.cluster.install import Install, need_real_controllers
from tests.cluster.vpc_workspace import PEER, SLOW_POLL, VpcWorkspace, eventually
from tests.cluster.waiting import stays


def test_a_second_cluster_with_the_same_manifest_takes_nothing(cluster, aws_endpoint, tmp_path):
    need_real_controllers()
    cloud, far = cluster.cloud, cluster.add_vpc(PEER)
    owned = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}
    first = cluster.peering(peerVpcId=far, peerSide={}, routeTableSelector={}, **owned)
    assert cloud.tags(first.until_ready().id)[CLUSTER_TAG] == cluster.plane.id
    cluster.settle(2)
    before = cluster.routes(), cluster.routes(far), len(cloud.writes())

    with contextlib.ExitStack() as stack:
        install = Install(stack, tmp_path, aws_endpoint)
        install.add_controller()
        second = VpcWorkspace(install.plane, cloud)
        second.add_namespace(name=cluster.namespace)
        copy = second.create(api.PEERING, "db", first.document["spec"], cluster.namespace)
        assert copy.until_ready().id == first.id
        assert cluster.plane.id in str(copy.status["warnings"])
        copy.delete()
        second.until_no_objects()
        second.until_no_sets()

    assert (cluster.routes(), cluster.routes(far), len(cloud.writes())) == before
    assert first.ready


def test_a_set_that_is_deleted_by_hand_loses_no_route(shared):
    peering = shared.peering(existingPeeringId=shared.connection()).until_ready()
    (old,) = map(Ref.of, shared.sets())

    shared.kube.delete(old)

    eventually(lambda: not shared.kube.get(old) and shared.set_reasons() == ["Routed"], "a new set")
    stays(lambda: shared.route_writes() == ["CreateRoute"], "the route stays", seconds=SLOW_POLL)
    peering.until_ready().delete()
    shared.until_no_sets()
    assert shared.routes() == {shared.main: {}}


def test_two_tenants_share_a_connection_and_the_last_ends_it(shared):
    cloud, far = shared.cloud, shared.add_vpc(PEER)
    shared.network()
    first = shared.peering(peerVpcId=far, peerSide={}).until_ready()
    second = shared.peering("db", shared.add_namespace(), peerVpcId=far, peerSide={}).until_ready()
    connection = first.id
    assert second.id == connection
    eventually(lambda: HERITABLE_TAG in cloud.tags(connection), "the owner's tag")

    first.delete()
    name = f"{second.ref.namespace}/db"
    eventually(lambda: cloud.tags(connection)["Name"] == name, "the hand-over")
    assert "DeleteRoute" not in shared.route_writes()
    second.until_ready().delete()

    shared.until_no_objects()
    shared.until_no_sets()
    assert cloud.peerings(far) == {connection: "deleted"}
    assert not any((shared.routes() | shared.routes(far)).values())
