"""A controller that dies, is doubled, or wakes up in a restored cluster."""

import pytest

from function.sandbox.route_controller import RouteController
from tests.controller.sets import (
    PEER,
    by_hand,
    kill_at,
    losing_replies,
    no_route_written,
    owned,
    until_no_sets,
)


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("deleted_at_once", [False, True])
def test_it_knows_its_route_though_killed_at_the_write(world, after, deleted_at_once):
    peering = world.peering(**world.peer()).accepted()
    kill_at(world, "CreateRoute", after=after)
    assert owned(world) == {(world.main, PEER)}

    if not deleted_at_once:
        peering.until_ready()
    peering.delete()
    until_no_sets(world)
    assert not world.cloud.routes(world.main)


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
def test_a_deletion_that_is_cut_short_spares_the_route_that_came_since(world, after):
    nat = world.target("nat")
    world.live().delete()
    kill_at(world, "DeleteRoute", after=after)
    if not after:
        world.cloud.delete_route(world.main, PEER)
    world.cloud.add_route(world.main, PEER, nat)

    until_no_sets(world)
    assert world.cloud.routes(world.main) == {PEER: nat}


@pytest.mark.parametrize("cut", ["killed", "an error", "nothing"])
@pytest.mark.parametrize("ends", [False, True], ids=["a live connection", "a blackhole"])
def test_a_deletion_is_not_repeated_on_a_read_that_lags(world, cut, ends):
    nat = world.target("nat")
    peering = world.peering(existingPeeringId=world.connection()) if not ends else world.live()
    peering.until_ready()
    world.run(200)
    world.controller.stopped = True
    peering.delete()
    world.run(100)
    world.cloud.lag("writer", 115)
    world.controller.restart()
    if cut == "killed":
        kill_at(world, "DeleteRoute", after=True)
    else:
        with losing_replies(world, "DeleteRoute" if cut == "an error" else ""):
            world.run_until(lambda: not world.cloud.routes(world.main))

    world.cloud.add_route(world.main, PEER, nat)
    until_no_sets(world)

    assert world.cloud.routes(world.main) == {PEER: nat}


@pytest.mark.parametrize("keep_finalizers", [True, False])
def test_a_restore_without_status_still_tells_its_routes_from_others(either, keep_finalizers):
    world, connection = either, either.connection()
    world.cloud.add_route(world.main, PEER, connection)
    second = world.cloud.add_table(world.vpc)
    peering = world.peering(existingPeeringId=connection).until_ready()

    with no_route_written(world):
        world.restore(keep_finalizers)
        world.controller.restart()
        world.restart_function()
        peering.until_ready()
        world.run(400)
    peering.delete()
    until_no_sets(world)
    assert world.all_routes() == {world.main: {PEER: connection}, second: {}}


@pytest.mark.parametrize("action", ["CreateRoute", "DeleteRoute"])
def test_a_second_replica_that_acts_in_the_middle_of_a_pass_makes_no_wrong_write(world, action):
    for _ in range(3):
        world.cloud.add_table(world.vpc)
    twin, call = RouteController(world), world.cloud.call
    twin.stopped = True

    def interleaved(caller, name, params=None):
        if (caller.party, name) == ("writer", action) and twin.stopped:
            twin.restart()
            twin.step()
        return call(caller, name, params)

    world.cloud.call = interleaved
    peering = world.live()
    world.assert_quiet()
    assert len(owned(world)) == 4
    peering.delete()
    until_no_sets(world)

    assert not twin.stopped
    assert not any(world.all_routes().values())
    assert len(world.writes("CreateRoute")) == len(world.writes("DeleteRoute")) == 4


def test_a_replica_does_not_retry_a_route_that_another_is_about_to_add(world):
    twin, patch = RouteController(world), world.controller.patch
    world.controller.stopped = True
    world.cloud.fail("CreateRoute", "RouteLimitExceeded", party="writer", times=1)
    wanted = by_hand(world, world.connection())
    wanted.until("Ready", "WriteFailed")
    world.clock.advance(10)

    def interleaved(*args, **kwargs):
        patched = patch(*args, **kwargs)
        twin.step()
        return patched

    world.controller.patch = interleaved
    world.controller.restart()
    wanted.until_ready()
    world.run(60)
    assert owned(world) == {(world.main, PEER)}
