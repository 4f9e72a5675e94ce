"""A cluster changes and deletes only what it made."""

import pytest

from function.state.keys import CLUSTER_TAG
from tests.support.world import ACCOUNT, CLUSTER, OTHER, SECOND_CLUSTER, World

PEER = "10.16.0.0/16"
OWNED = {
    "routeTables": [{"name": "a"}],
    "routeTableSelector": {},
    "gatewayEndpoints": [{"service": "s3", "routeTables": ["a"]}],
}


def _made(world, **spec):
    """Return the XRs of one of everything."""
    peer = world.peer(account=ACCOUNT)
    network = world.network(gatewayEndpoints=[{"service": "dynamodb"}])
    peering = world.peering(**peer, peerSide={}, **OWNED, **spec).until_ready()
    world.run(100)
    return network, peering


def _cluster_tags(world, peering):
    ids = [peering.id, peering.table("a"), *world.cloud.endpoints(world.vpc)]
    return {world.cloud.tags(id_).get(CLUSTER_TAG) for id_ in ids}


def _copy(xr, world):
    spec = xr.document["spec"] | {"deletionProtection": False}
    return world.create(xr.kind, xr.name, spec, xr.namespace)


@pytest.mark.parametrize("protected", [False, True])
def test_a_second_cluster_with_the_same_manifests_takes_nothing_from_the_first(world, protected):
    xrs = _made(world, deletionProtection=protected)
    before = len(world.writes())
    second = World(1, beside=world)

    network, peering = (_copy(xr, second) for xr in xrs)
    world.run_until(lambda: peering.ready and network.ready)
    world.run(100)
    assert peering.id == xrs[1].id
    assert f"add {CLUSTER} to the setting previousClusterIds" in peering.warnings

    peering.edit(routeTables=[{"name": "a", "tags": {"a": "b"}}], allowDNSResolution=False)
    world.run(100)
    peering.edit(routeTables=None, gatewayEndpoints=None, manageRoutes=False, peerSide=None)
    world.run(100)
    peering.delete()
    network.delete()
    world.run_until(lambda: not second.composed())

    assert world.writes()[before:] == []
    assert all(xr.ready for xr in xrs)


def test_a_second_cluster_does_not_remove_even_a_route_that_it_added(world):
    peering = world.live()
    second = World(1, beside=world)
    copy = _copy(peering, second)
    world.run_until(lambda: copy.ready)
    world.controller.stopped = True
    table = world.cloud.add_table(world.vpc)
    world.run_until(lambda: world.cloud.routes(table))

    copy.delete()
    world.run_until(lambda: not second.composed())

    assert world.cloud.routes(table) == {PEER: peering.id}


@pytest.mark.parametrize("account", [ACCOUNT, OTHER], ids=["one account", "two"])
def test_another_cluster_accepts_and_owns_its_own_side(account):
    world = World(requireNetwork=True)
    world.network()
    peer, second = world.peer(account=account), World(1, beside=world)
    second.join(OTHER)
    second.ack.accounts["far"] = account
    second.network(vpcId=peer["peerVpcId"], accountId=account)
    spec = {"sourceVpcId": peer["peerVpcId"], "peerVpcId": world.vpc, "peerOwnerId": ACCOUNT}
    requester = world.peering(**peer).pending()

    accepter = second.peering(namespace="far", role="Accepter", **spec)
    world.run_until(lambda: accepter.ready and requester.ready)
    assert "previousClusterIds" not in accepter.warnings
    accepter.delete()
    world.run_until(lambda: not second.composed())

    assert not any(world.all_routes(peer["peerVpcId"]).values())
    assert world.cloud.peerings() == {requester.id: "active"}


@pytest.mark.parametrize("keep_composed", [True, False])
def test_a_restored_cluster_takes_over_with_one_setting(world, keep_composed):
    network, peering = _made(world)
    before = len(world.writes())
    world.kube.cluster_id = SECOND_CLUSTER
    world.restore(keep_composed=keep_composed)
    world.controller.restart()
    peering.until_ready()
    world.run(200)
    assert CLUSTER in peering.warnings
    assert world.writes()[before:] == []

    world.restart_function(previousClusterIds=[CLUSTER])
    world.run(200)
    assert (_cluster_tags(world, peering), peering.warnings) == ({SECOND_CLUSTER}, "")
    assert {call.action for call in world.writes()[before:]} <= {"CreateTags", "DeleteTags"}

    id_ = peering.id
    peering.delete()
    network.delete()
    world.run_until(lambda: not world.composed())
    assert (world.all_routes(), world.cloud.peerings()) == ({world.main: {}}, {id_: "deleted"})


def test_with_no_right_to_read_the_id_nothing_breaks_and_the_tag_comes_with_that_right(world):
    world.kube.cluster_id = None
    _, peering = _made(world)
    assert _cluster_tags(world, peering) == {None}

    world.kube.cluster_id = CLUSTER
    world.run(100)
    assert _cluster_tags(world, peering) == {CLUSTER}


def test_a_copy_that_is_applied_before_acceptance_removes_none_of_the_first_clusters_routes(world):
    first = world.peering(**world.peer(account=ACCOUNT), peerSide={})
    world.run_until(lambda: world.cloud.peerings())
    second = World(1, beside=world)
    copy = _copy(first, second)
    world.run_until(lambda: first.ready and copy.ready)

    copy.delete()
    world.run_until(lambda: not second.composed())

    assert (first.ready, world.writes("DeleteRoute")) == (True, [])
