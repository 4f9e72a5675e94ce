"""deletionProtection: what the API server refuses, and what stays when a namespace is deleted."""

import pytest

from function import api
from function.sandbox.kube import Forbidden, Ref
from tests.support.deletions import OWNED, both_sides, delete_namespace, deleted, hold_up
from tests.support.platform import carrier
from tests.support.world import ACCOUNT, NAMESPACE

PEER, SECOND = "10.16.0.0/16", "10.17.0.0/16"


@pytest.mark.parametrize("governed", [False, True], ids=["lone", "network"])
def test_a_deleted_namespace_takes_nothing_from_aws(world, governed):
    if governed:
        world.network().until_ready()
    peerings = [both_sides(world, deletionProtection=True)[0]]
    if governed:
        imported = {"existingPeeringId": world.connection(SECOND), "deletionProtection": True}
        peerings.append(world.peering("imported", kind=api.CLAIM, **imported).until_ready())
    world.run(60)
    count, connection = len(world.writes()), peerings[0].id

    delete_namespace(world, NAMESPACE)
    world.run_until(lambda: not (world.get("Namespace", NAMESPACE) or world.list(api.CLAIMED)), 90)
    world.run(30)
    world.apply(*(each.document for each in peerings))
    assert peerings[0].until_ready().id == connection
    assert world.writes()[count:] == []


def test_another_kinds_deletion_is_not_refused_but_takes_nothing_from_aws(world):
    peer = world.peer(account=ACCOUNT)
    spec = {"sourceVpcId": world.vpc, "deletionProtection": True} | peer | OWNED
    database = carrier(world, {"network": {"peering": spec}})
    database.until("Ready", "Available")
    count = len(world.writes())
    database.delete()
    world.run(30)
    assert (world.composed(), world.writes()[count:]) == ([], [])


def test_a_protected_network_outlives_its_ack_namespace(world):
    network = world.network(deletionProtection=True, gatewayEndpoints=[{"service": "s3"}])
    peering = world.live()
    with pytest.raises(Forbidden, match="kubectl patch PeeringNetwork prod --type merge"):
        network.until_ready().delete()
    count = len(world.writes())

    delete_namespace(world, "network")
    world.run(400)
    assert network.ready
    assert world.writes()[count:] == []
    peering.delete()
    world.run_until(lambda: PEER not in world.cloud.routes(world.main), timeout=120)


@pytest.mark.parametrize("held_by", ["a typing error", "AWS"])
def test_a_peering_that_is_held_gains_protection(world, held_by):
    peering, _ = both_sides(world)
    count = len(world.writes())
    if held_by == "AWS":
        world.cloud.fail("Describe*", "UnauthorizedOperation", party="function")
    peering.edit(deletionProtection=True, peerCidr=None if held_by == "AWS" else PEER)
    world.run(60)
    assert (peering.ready, peering.status["retained"]) == (False, True)

    delete_namespace(world, NAMESPACE)
    world.run(60)
    assert (world.composed(), world.writes()[count:]) == ([], [])


def test_an_edit_still_removes_what_it_takes_out(world):
    peering, far = both_sides(world, deletionProtection=True)
    peering.edit(peerSide=None, routeTables=None, gatewayEndpoints=None)
    world.run_until(lambda: world.cloud.tables(world.vpc) == [world.main])
    peering.until_ready()
    world.run(30)
    assert len(world.list(api.PEERING)) == 1
    assert world.cloud.routes(world.main) == {PEER: peering.id}
    assert world.cloud.routes(far) == {}


@pytest.mark.parametrize("kind", [api.PEERING, api.CLAIM])
def test_lifting_it_and_deleting_at_once_leaves_nothing_behind(world, kind):
    peer = world.peer(PEER, account=ACCOUNT)
    world.network().until_ready()
    world.network("far", vpcId=peer["peerVpcId"]).until_ready()
    spec = peer | OWNED | {"routeTableSelector": {}, "peerSide": {}, "deletionProtection": True}
    peering = world.peering(kind=kind, **spec).until_ready()
    with pytest.raises(Forbidden, match=f"kubectl patch {kind} db -n team-a --type merge"):
        peering.delete()

    peering.edit(deletionProtection=False)
    with pytest.raises(Forbidden, match="try again in a moment"):
        peering.delete()
    world.run_until(lambda: deleted(peering), timeout=120)
    world.run(120)
    assert set(world.cloud.peerings().values()) == {"deleted"}
    assert world.all_routes() == {world.main: {}}
    assert list(world.all_routes(peer["peerVpcId"]).values()) == [{}]
    assert not world.list(api.CLAIMED)


@pytest.mark.parametrize("held_by", ["a pause", "AWS", "an outage"])
def test_a_lifting_that_cannot_reach_the_objects_leaks_nothing(world, held_by):
    peering = world.live(deletionProtection=True)
    resume = hold_up(world, peering, held_by)
    peering.edit(deletionProtection=False)
    world.run(20)
    with pytest.raises(Forbidden, match="so they would stay in AWS"):
        peering.delete()

    resume()
    world.run_until(lambda: deleted(peering), timeout=120)
    world.run(60)
    assert set(world.cloud.peerings().values()) == {"deleted"}
    assert world.all_routes() == {world.main: {}}


def test_orphan_is_a_way_out_of_a_lifting_that_is_held(world):
    peering = world.live(deletionProtection=True)
    hold_up(world, peering, "AWS")
    connection = peering.edit(deletionProtection=False, deletionPolicy="Orphan").id
    world.run_until(lambda: deleted(peering), timeout=60)
    world.run(30)
    assert (world.composed(), world.cloud.peerings()) == ([], {connection: "active"})


def test_a_claim_that_is_deleted_before_its_xr_knows_of_its_lifting_goes(world):
    claim = world.live(kind=api.CLAIM, deletionProtection=True)
    connection = claim.id
    delete_namespace(world, NAMESPACE)
    claim.edit(deletionProtection=False).delete()
    world.run_until(lambda: not (claim.object or world.list(api.CLAIMED)), timeout=90)
    assert world.cloud.peerings() == {connection: "active"}


def test_the_xr_of_a_protected_claim_cannot_be_deleted(world):
    world.live(kind=api.CLAIM, deletionProtection=True)
    with pytest.raises(Forbidden, match="it has deletionProtection: true"):
        world.kube.delete(Ref.of(*world.list(api.CLAIMED)))
