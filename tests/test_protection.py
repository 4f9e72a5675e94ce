"""deletionProtection: what the API server refuses, and what stays when a namespace is deleted."""

import pytest

from function import api
from function.sandbox.kube import Forbidden, Ref
from tests.support.world import ACCOUNT, NAMESPACE
from tests.test_pipeline import _platform

PEER, SECOND = "10.16.0.0/16", "10.17.0.0/16"
OWNED = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}


def delete_namespace(world, name):
    world.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    world.delete("Namespace", name)


def both_sides(world, **spec):
    """Return a Ready peering with one of everything, and the far VPC's table."""
    peer = world.peer(PEER, account=ACCOUNT)
    spec = peer | OWNED | {"routeTableSelector": {}, "peerSide": {}} | spec
    return world.peering(**spec).until_ready(), world.cloud.main_table(peer["peerVpcId"])


def deleted(peering):
    try:
        peering.delete()
    except Forbidden:
        return False
    return True


@pytest.mark.parametrize("governed", [False, True], ids=["lone", "network"])
def test_a_deleted_namespace_takes_nothing_from_aws(world, governed):
    network = governed and world.network().until_ready()
    peerings = [both_sides(world, deletionProtection=True)[0]]
    if governed:
        imported = {"existingPeeringId": world.connection(SECOND), "deletionProtection": True}
        peerings.append(world.peering("imported", kind=api.CLAIM, **imported).until_ready())
    world.run(60)
    count, connection = len(world.writes()), peerings[0].id

    delete_namespace(world, NAMESPACE)
    world.run(400)
    assert not [obj for obj in world.composed() if obj["metadata"]["namespace"] == NAMESPACE]
    assert world.get("Namespace", NAMESPACE)
    for each in peerings:
        assert each.condition("Ready")["status"] == "False"
        assert "set deletionProtection: false, and then create" in each.status["message"]
    assert not (network and "is gone" in network.warnings)

    for each in peerings:
        each.edit(deletionProtection=False)
    world.run_until(lambda: not world.get("Namespace", NAMESPACE))
    world.run(30)
    world.apply(*(each.document for each in peerings))
    assert peerings[0].until_ready().id == connection
    assert world.writes()[count:] == []


def test_another_kinds_deletion_is_not_refused_but_takes_nothing_from_aws(world):
    peer = world.peer(account=ACCOUNT)
    spec = {"sourceVpcId": world.vpc, "deletionProtection": True} | peer | OWNED
    database = _platform(world, {"network": {"peering": spec}})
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


def test_a_paused_peering_can_be_deleted_once_it_is_lifted_and_stays_in_aws(world):
    peering = world.live(deletionProtection=True).pause()
    connection = peering.edit(deletionProtection=False).id
    world.run(5)
    peering.delete()
    peering.edit({})
    world.run(60)
    assert (peering.object, world.cloud.peerings()) == (None, {connection: "active"})


def test_a_claim_that_is_deleted_before_its_xr_knows_goes_once_that_is_lifted_too(world):
    claim = world.live(kind=api.CLAIM, deletionProtection=True)
    connection, (xr,) = claim.id, world.list(api.CLAIMED)
    delete_namespace(world, NAMESPACE)
    world.run(60)
    claim.edit(deletionProtection=False).delete()
    world.run(100)
    assert claim.object

    world.kube.patch(Ref.of(xr), {"spec": {"deletionProtection": False}}, "someone")
    world.run_until(lambda: not claim.object)
    assert world.cloud.peerings() == {connection: "active"}
