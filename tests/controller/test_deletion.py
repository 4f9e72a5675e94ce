"""What a deletion removes, and what it leaves."""

import pytest

from function import api
from function.sandbox.kube import Ref
from function.state.route_sets import RouteSet
from tests.controller.sets import PEER, by_hand, no_route_written, owned, until_no_sets


def test_a_deleted_peering_leaves_no_route_and_no_warning_said_it_would(either):
    second = either.cloud.add_table(either.vpc)
    peering = either.live()
    assert either.all_routes() == {either.main: {PEER: peering.id}, second: {PEER: peering.id}}
    assert "leaves its routes" not in peering.warnings

    peering.delete()
    until_no_sets(either, timeout=10)
    assert either.all_routes() == {either.main: {}, second: {}}


@pytest.mark.parametrize(
    ("disturb", "reason"),
    [
        (lambda c: c.distort("DescribeRouteTables", party="writer"), "StaleRead"),
        (lambda c: c.distort("DescribeVpcs", party="writer"), None),
        (lambda c: c.fail("Describe*", "RequestLimitExceeded", party="writer"), "AWSError"),
        (lambda c: c.fail("Describe*", "UnauthorizedOperation", party="writer"), "AWSError"),
        (lambda c: c.fail("DeleteRoute", "UnauthorizedOperation", party="writer"), "WriteFailed"),
    ],
    ids=["no tables", "no VPC", "throttled", "denied", "the write is denied"],
)
def test_the_finalizer_waits_while_aws_cannot_be_trusted(world, disturb, reason):
    peering = world.live()
    fault = disturb(world.cloud)
    peering.delete()

    world.run(900)
    (waiting,) = map(RouteSet.read, world.sets())
    assert waiting.status.conditions[0].status == "False"
    assert reason in (None, waiting.status.conditions[0].reason)
    assert PEER in world.cloud.routes(world.main)
    fault.clear()
    until_no_sets(world)
    assert not world.cloud.routes(world.main)


def test_the_finalizer_waits_for_a_read_that_is_older_than_the_route(world):
    world.cloud.add_table(world.vpc)
    world.run(100)
    peering = world.live()
    world.cloud.lag("writer", 60)
    peering.delete()

    until_no_sets(world)
    assert not any(world.all_routes().values())


def test_the_finalizer_lets_go_of_a_table_that_is_gone(world):
    table = world.cloud.add_table(world.vpc)
    peering = world.live()
    world.controller.stopped = True
    world.cloud.delete_table(table)
    peering.delete()
    world.run(5)

    world.controller.restart()
    until_no_sets(world, timeout=10)
    assert world.all_routes() == {world.main: {}}


def test_blackholes_go_though_aws_has_forgotten_their_connection(world):
    peering = world.live()
    world.controller.stopped = True
    peering.delete()
    world.run(60)
    world.clock.advance(3 * 86400)
    assert not world.cloud.peerings()
    assert world.cloud.route_state(world.main, PEER) == "blackhole"

    world.controller.restart()
    until_no_sets(world, timeout=10)
    assert not world.cloud.routes(world.main)


def test_a_connection_that_the_peer_deletes_leaves_no_blackhole(either):
    peering = either.live()
    either.cloud.delete_peering(peering.id)
    either.run_until(lambda: not either.cloud.routes(either.main), timeout=60)
    either.assert_quiet()
    assert peering.phase == "Ended"


@pytest.mark.parametrize("first", ["set", "peering"])
def test_a_namespace_is_emptied_in_any_order_while_the_controller_is_down(either, first):
    world, peering = either, either.live()
    world.controller.stopped = True
    if first == "set":
        world.delete(api.ROUTE_SET, world.sets()[0]["metadata"]["name"], "team-a")
        world.run(5)
    peering.delete()
    world.run(100)
    assert world.cloud.routes(world.main)

    world.controller.restart()
    until_no_sets(world)
    assert not world.cloud.routes(world.main)


@pytest.mark.parametrize("meanwhile", ["nothing", "paused", "Crossplane is down", "Orphan"])
def test_a_set_that_is_deleted_by_hand_is_made_again_and_no_route_leaves(world, meanwhile):
    policy = "Orphan" if meanwhile == "Orphan" else None
    peering = world.peering(existingPeeringId=world.connection(), deletionPolicy=policy)
    peering.until_ready()
    if meanwhile == "paused":
        peering.pause()
    world.crossplane.stopped = meanwhile == "Crossplane is down"

    with no_route_written(world):
        world.delete(api.ROUTE_SET, world.sets()[0]["metadata"]["name"], "team-a")
        world.run(300)
        world.crossplane.restart()
        peering.edit({}, deletionPolicy=None)
        world.run(100)

    assert (peering.ready, len(world.sets()), owned(world)) == (True, 1, {(world.main, PEER)})
    peering.delete()
    until_no_sets(world)
    assert not world.cloud.routes(world.main)


@pytest.mark.parametrize("bad", ["an error", "a read"])
def test_one_word_that_the_route_is_gone_is_not_believed(world, bad):
    peering = world.peering(existingPeeringId=world.connection()).until_ready()
    world.run(300)
    world.controller.stopped = True
    peering.delete()
    world.run(5)
    if bad == "an error":
        fault = world.cloud.fail("DeleteRoute", "InvalidRoute.NotFound", times=1)
    else:
        fault = world.cloud.distort("DescribeRouteT*", lambda t: t | {"Routes": []}, "writer", 1)

    world.controller.restart()
    until_no_sets(world)

    assert (fault.hits, world.cloud.routes(world.main)) == (1, {})


def _two_users(world, **second):
    world.network(allowConnectionSharing=True).until_ready()
    connection = world.connection()
    a = world.peering(existingPeeringId=connection).until_ready()
    b = world.peering(namespace="team-b", existingPeeringId=connection, **second).until_ready()
    world.run(20)
    return connection, a, b


@pytest.mark.parametrize("leave", ["delete", "edit"])
def test_a_shared_route_stays_until_its_last_user_goes(world, leave):
    _, a, b = _two_users(world)

    with no_route_written(world):
        a.delete() if leave == "delete" else a.edit(manageRoutes=False)
        world.run(600)
    assert owned(world, "team-b") == owned(world) == {(world.main, PEER)}

    b.delete()
    world.run(20)
    assert not world.cloud.routes(world.main)


def test_a_shared_route_goes_when_both_users_are_deleted_together(world):
    _, a, b = _two_users(world)
    a.delete()
    b.delete()
    until_no_sets(world)
    assert not world.cloud.routes(world.main)


@pytest.mark.parametrize("together", [False, True])
def test_a_route_that_an_orphan_wanted_outlives_the_user_that_wrote_it(world, together):
    connection, a, b = _two_users(world, deletionPolicy="Orphan")
    b.delete()
    world.run(0 if together else 60)
    a.delete()
    until_no_sets(world)
    assert world.cloud.routes(world.main) == {PEER: connection}


@pytest.mark.parametrize("trouble", ["policy", "typo", "aws"])
def test_orphan_reaches_the_set_of_a_peering_that_is_refused_or_held(world, trouble):
    network = world.network().until_ready()
    peering = world.live()
    routes = world.all_routes()
    if trouble == "policy":
        network.edit(allow=[{"namespaces": ["others"]}])
    elif trouble == "typo":
        peering.edit(peerCIDRs=["nonsense"])
    else:
        world.cloud.fail("Describe*", "UnauthorizedOperation", party="function")
    world.run(300)
    assert not peering.ready or trouble == "aws"

    peering.edit(deletionPolicy="Orphan")
    world.run(10)
    peering.delete()
    until_no_sets(world)
    assert world.all_routes() == routes


def test_deleting_a_network_cuts_no_route(world):
    network = world.network().until_ready()
    peering = world.live()
    with no_route_written(world):
        network.delete()
        world.assert_quiet()
    assert peering.ready


@pytest.mark.parametrize("lost_by", ["a restore", "Orphan"])
@pytest.mark.parametrize("ended_by", ["its deletion", "the peer"])
def test_a_peering_that_lost_its_set_leaves_no_blackhole(either, lost_by, ended_by):
    world = either
    peering = world.live(deletionPolicy="Orphan" if lost_by == "Orphan" else "Delete")
    if lost_by == "Orphan":
        peering.delete()
        until_no_sets(world)
        world.run(10)
        peering.edit(deletionPolicy="Delete")
    else:
        world.restore(keep_composed=False)
        world.controller.restart()
    peering.until_ready()
    world.run(100)
    assert owned(world) == {(world.main, PEER)}

    peering.delete() if ended_by == "its deletion" else world.cloud.delete_peering(peering.id)
    world.assert_quiet()
    assert not world.cloud.routes(world.main)


@pytest.mark.parametrize("lost_by", ["a restore", "Orphan"])
@pytest.mark.parametrize("role", ["Requester", "Accepter"])
def test_a_peering_that_lost_its_set_still_narrows_its_range(world, lost_by, role):
    peer = world.peer()
    peering = world.peering(**peer, role=role, deletionPolicy="Orphan")
    if role == "Requester":
        peering.accepted()
    else:
        world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    peering.until_ready()
    world.run(30)
    if lost_by == "Orphan":
        peering.delete()
        world.run_until(lambda: not world.composed())
    else:
        world.restore(keep_composed=False)
    peering.edit(deletionPolicy=None).until_ready()

    peering.edit(peerCIDR="10.16.1.0/24").until_ready()

    assert world.cloud.routes(world.main) == {"10.16.1.0/24": peering.id}


def test_a_user_of_a_connection_that_lost_its_set_still_tells_its_routes_from_others(world):
    connection, second = world.connection(), world.cloud.add_table(world.vpc)
    world.cloud.add_route(world.main, PEER, connection)
    peering = world.peering(existingPeeringId=connection).until_ready()
    lost = Ref.of(world.sets()[0])
    world.kube.patch(lost, {"metadata": {"finalizers": None}}, "kubectl")
    world.kube.delete(lost)
    world.run(100)

    peering.delete()
    until_no_sets(world)

    assert world.all_routes() == {world.main: {PEER: connection}, second: {}}


def test_deleting_a_stray_set_passes_its_routes_to_the_peerings_own(world):
    connection = world.connection()
    stray = by_hand(world, connection).until_ready()
    peering = world.peering(existingPeeringId=connection).until_ready()
    with no_route_written(world):
        stray.delete()
        world.run(100)
    peering.delete()
    until_no_sets(world)
    assert not world.cloud.routes(world.main)


def test_orphan_lets_go_of_a_set_whose_account_is_closed(world):
    peering = world.live()
    world.cloud.fail("*", "AuthFailure")
    peering.delete()
    world.run(300)
    (waiting,) = world.sets()

    world.kube.patch(Ref.of(waiting), {"spec": {"deletionPolicy": "Orphan"}}, "kubectl")

    until_no_sets(world, timeout=60)
    assert PEER in world.cloud.routes(world.main)


def test_the_routes_that_the_peers_owner_added_stay_as_blackholes(world):
    peering = world.peering(**world.peer(account=world.account)).until_ready()
    theirs = world.cloud.main_table(peering.status["peerVpcId"])
    world.cloud.add_route(theirs, "10.0.0.0/16", peering.id)

    peering.delete()
    world.run(300)

    assert world.cloud.route_state(theirs, "10.0.0.0/16") == "blackhole"
