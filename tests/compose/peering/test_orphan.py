"""Once the API server has accepted Orphan, no deletion that it accepts can outrun that."""

import pytest

from function import api
from function.sandbox.kube import Forbidden
from tests.compose.mesh.estate import Estate
from tests.support.deletions import OWNED, both_sides, delete_namespace, deleted, hold_up
from tests.support.world import ACCOUNT, NAMESPACE


def _claim(world):
    spec = world.peer(account=ACCOUNT) | {"peerSide": {}}
    return world.peering(kind=api.CLAIM, **spec)


def _mesh(world):
    estate = Estate(world)
    return estate.mesh(*estate.vpcs(2))


MAKERS = {
    "peering": lambda world: both_sides(world)[0],
    "claim": _claim,
    "network": lambda world: world.network(gatewayEndpoints=[{"service": "s3"}]),
    "mesh": _mesh,
}


def settled(world, kind):
    xr = MAKERS[kind](world).until_ready()
    world.run(90)  # The DNS options follow the routes.
    return xr, len(world.writes())


def assert_goes_and_leaves_aws(world, xr, count):
    world.run_until(lambda: deleted(xr), timeout=90)
    world.run(60)
    assert [xr.object, *world.composed(), *world.list(api.PEERING)] == [None]
    assert world.writes()[count:] == []


@pytest.mark.parametrize("held_by", ["nothing", "a pause", "an outage"])
@pytest.mark.parametrize("kind", MAKERS)
def test_a_deletion_is_refused_until_orphan_has_reached_every_object(world, kind, held_by):
    xr, count = settled(world, kind)
    resume = hold_up(world, xr, held_by)
    xr.edit(deletionPolicy="Orphan")
    world.run(0 if held_by == "nothing" else 20)
    with pytest.raises(Forbidden, match=r"once status\.retained is true.*resume it"):
        xr.delete()
    resume()
    assert_goes_and_leaves_aws(world, xr, count)


@pytest.mark.parametrize("rounds", [1, 2, 3])
@pytest.mark.parametrize("kind", MAKERS)
def test_the_status_of_an_earlier_orphan_allows_nothing(world, kind, rounds):
    xr, count = settled(world, kind)
    xr.edit(deletionPolicy="Orphan")
    world.run(20)
    xr.edit(deletionPolicy="Delete")
    for _ in range(rounds):
        world.step()
    assert_goes_and_leaves_aws(world, xr.edit(deletionPolicy="Orphan"), count)


def test_moved_to_cannot_be_outrun_either(world):
    peering, count = settled(world, "peering")
    assert_goes_and_leaves_aws(world, peering.edit(movedTo={"name": "new"}), count)


@pytest.mark.parametrize("kind", ["network", "mesh"])
def test_an_invalid_spec_is_retained_only_once_its_objects_are(world, kind):
    xr, count = settled(world, kind)
    xr.edit(deletionPolicy="Orphan", misspelt=True)
    world.step()
    assert xr.status["retained"] is False
    assert_goes_and_leaves_aws(world, xr, count)


def test_a_peer_side_that_one_edit_orphans_and_removes_keeps_its_routes(world):
    peering, far = both_sides(world)
    routes = world.cloud.routes(far)
    peering.edit(deletionPolicy="Orphan", peerSide=None)
    world.run(60)
    assert (len(world.list(api.PEERING)), world.cloud.routes(far)) == (1, routes)


@pytest.mark.parametrize("kind", [api.PEERING, api.CLAIM])
def test_an_orphan_that_never_had_an_object_can_be_deleted_at_once(world, kind):
    world.peering(kind=kind, deletionPolicy="Orphan", **world.peer()).delete()
    world.run(10)
    assert (world.list(kind), world.writes()) == ([], [])


@pytest.mark.parametrize("kind", [api.PEERING, api.CLAIM])
def test_an_orphans_namespace_ends_though_no_status_can_be_written_there(world, kind):
    peering = world.live(kind=kind, deletionPolicy="Orphan", **OWNED)
    count = len(world.writes())
    delete_namespace(world, NAMESPACE)
    peering.edit(acceptTimeout="2h")
    world.crossplane.step()
    world.run_until(lambda: not (world.get("Namespace", NAMESPACE) or world.list(api.CLAIMED)), 90)
    assert world.writes()[count:] == []
