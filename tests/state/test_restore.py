"""What is stored finds each resource again after a restore, so nothing is made twice."""

import json

import pytest

from function.sandbox.kube import Ref
from function.state import ack, keys
from tests.support.world import World

SPEC = {"routeTables": [{"name": "a"}, {"name": "b"}], "gatewayEndpoints": [{"service": "s3"}]}
BACKUPS = {
    "with finalizers": {},
    "without finalizers": {"keep_finalizers": False},
    "of the XRs alone": {"keep_composed": False},
}


def _forget_references(world):
    for xr in world.list("VpcPeering"):
        world.kube.patch(Ref.of(xr), {"spec": {"crossplane": None}}, "restore")


@pytest.mark.parametrize("kind", ["VpcPeering", "VpcPeeringClaim"])
@pytest.mark.parametrize("backup", BACKUPS)
@pytest.mark.parametrize("lag", [0, 2])
def test_a_restored_peering_adopts_everything_again(backup, kind, lag):
    world = World()
    nat = world.target("nat")
    own = {"name": "c", "routes": [{"destination": "0.0.0.0/0", "target": nat}]}
    peering = world.live(kind=kind, **SPEC | {"routeTables": [*SPEC["routeTables"], own]})
    world.run(120)
    id_, before = peering.id, len(world.writes())

    world.crossplane.lag = lag
    world.restore(**BACKUPS[backup])
    world.ack.restart()
    world.restart_function()
    peering.until_ready()
    world.assert_quiet()

    assert peering.id == id_
    assert {call.action for call in world.writes()[before:]} <= {"ModifyVpcEndpoint"}
    peering.delete()
    world.run_until(lambda: not world.ack_objects())
    assert (world.all_routes(), world.cloud.peerings()) == ({world.main: {}}, {id_: "deleted"})


def test_objects_that_the_restored_xr_no_longer_refers_to_are_found(world):
    peering = world.live(**SPEC)
    world.run(120)
    before = world.all_routes()

    world.restore()
    _forget_references(world)
    peering.until_ready()
    world.assert_quiet()

    assert world.all_routes() == before
    assert len(world.ack_objects()) == 4


@pytest.mark.parametrize("backup", BACKUPS)
def test_a_restored_network_and_its_peerings_write_nothing(world, backup):
    world.network(gatewayEndpoints=[{"service": "s3"}])
    made = world.live()
    used = world.peering("used", existingPeeringId=world.connection("10.17.0.0/16")).until_ready()
    world.run(120)
    before = len(world.writes())

    world.restore(**BACKUPS[backup])
    made.until_ready()
    used.until_ready()
    world.assert_quiet()

    assert {call.action for call in world.writes()[before:]} <= {"ModifyVpcEndpoint"}
    made.delete()
    world.run(120)
    assert "10.16.0.0/16" not in world.cloud.routes(world.main)


def test_a_rejected_request_is_not_sent_again_after_a_restore(world):
    peering = world.peering(**world.peer(), **SPEC).pending()
    world.cloud.reject(peering.id)
    peering.until("Accepted", "Rejected")

    world.restore()
    world.run(600)

    assert peering.phase == "Ended"
    assert len(world.writes("CreateVpcPeeringConnection")) == 1


def test_an_orphaned_peering_is_adopted_by_one_of_the_same_name(world):
    first = world.live(deletionPolicy="Orphan", **SPEC)
    id_, before = first.id, world.all_routes()
    first.delete()
    world.run(60)

    world.apply(first.document)

    assert first.until_ready().id == id_
    assert world.all_routes() == before


def test_another_operators_connection_is_not_adopted(world):
    first = world.live(deletionPolicy="Orphan", **SPEC)
    first.delete()
    world.run(60)

    world.restart_function(operatorName="another-cluster")
    world.apply(first.document)

    assert first.refused("DuplicatePair")


def test_a_peering_made_again_at_once_waits_for_its_predecessor(world):
    peering = world.live(**SPEC)
    old = peering.id
    world.ack.stopped = True
    peering.delete()
    world.run(2)
    world.apply(peering.document)
    peering.until("Admitted", "WaitingForDeletion")

    world.ack.restart()
    peering.accepted().until_ready()

    assert world.cloud.peerings() == {old: "deleted", peering.id: "active"}
    assert len(world.cloud.tables(world.vpc)) == 3


def test_an_adoption_that_fails_at_first_is_not_taken_as_done(world):
    peering = world.live(**SPEC)
    world.run(120)
    before = world.all_routes()
    fault = world.cloud.fail("Describe*", "RequestLimitExceeded", party="ack")
    world.restore(keep_composed=False)
    world.run(60)
    assert not peering.ready

    fault.clear()
    peering.until_ready()
    assert world.all_routes() == before
    peering.delete()
    world.run_until(lambda: not world.ack_objects())
    assert world.all_routes() == {world.main: {}}


@pytest.mark.parametrize("kind", [ack.CONNECTION, ack.TABLE, ack.ENDPOINT])
def test_an_object_that_a_stale_call_told_to_adopt_what_it_made_goes_on(world, kind):
    peering = world.live(**SPEC)
    obj, field = world.list(kind)[0], ack.ID_FIELDS[kind]
    notes = dict.fromkeys((ack.ADOPTED, keys.ID, keys.ID_SINCE)) | {
        ack.ADOPTION_POLICY: "adopt",
        ack.ADOPTION_FIELDS: json.dumps({field: obj["status"][field]}),
        ack.READ_ONLY: "true",
        ack.DELETION_POLICY: "retain",
    }

    world.kube.patch(Ref.of(obj), {"metadata": {"annotations": notes}}, "stale")
    world.run(300)

    after = world.kube.get(Ref.of(obj))["metadata"]["annotations"]
    assert (peering.ready, after[ack.READ_ONLY], after[ack.DELETION_POLICY]) == (
        True,
        "false",
        "delete",
    )
