"""The controller keeps what is not its own."""

import itertools

import pytest

from function.controller import attempts
from tests.controller.sets import PEER, no_route_written, owned, until_no_sets
from tests.support.tables import crowd
from tests.support.world import ACCOUNT, REGION


def test_a_busy_table_loses_no_edit_through_a_peerings_life(either):
    world, cloud = either, either.cloud
    crowd(cloud, world.vpc, ACCOUNT, REGION)
    node, expected, turns = world.target("i"), cloud.routes(world.main), itertools.count()
    last = None

    def churn():
        nonlocal last
        foreign = {to: via for to, via in cloud.routes(world.main).items() if "pcx-" not in via}
        assert (foreign, cloud.tags(world.main).get("turn")) == (expected, last)
        last = str(turn := next(turns))
        cloud.set_tag(world.main, "turn", last)
        if expected.pop(cidr := f"100.96.{turn % 7}.0/24", None):
            cloud.delete_route(world.main, cidr)
        else:
            cloud.add_route(world.main, cidr, node)
            expected[cidr] = cloud.routes(world.main)[cidr]

    peering = world.peering(**world.peer(PEER, "10.17.0.0/16")).accepted()
    world.run(60, churn)
    assert peering.ready
    peering.edit(peerCIDRs=[PEER])
    world.run(60, churn)
    peering.delete()
    world.run(60, churn)

    assert cloud.routes(world.main) == expected
    assert [c.action for c in cloud.writes("writer")] == [
        *["CreateRoute"] * 2,
        *["DeleteRoute"] * 2,
    ]
    assert not world.list("RouteTable")


def test_a_destination_that_another_tool_holds_is_reported_and_left(either):
    world, transit = either, either.target("tgw")
    world.cloud.add_route(world.main, PEER, transit)
    peering = world.peering(**world.peer()).accepted()

    assert transit in peering.until("Routed", "DestinationTaken")
    peering.delete()
    world.run(400)
    assert (world.cloud.routes(world.main), world.cloud.writes("writer")) == ({PEER: transit}, [])
    assert not world.sets()


@pytest.mark.parametrize("noticed", [True, False])
def test_a_route_that_was_retargeted_outlives_its_peering(either, noticed):
    world, peering, nat = either, either.live(), either.target("nat")
    world.cloud.delete_route(world.main, PEER)
    world.cloud.add_route(world.main, PEER, nat)

    with no_route_written(world):
        if noticed:
            assert nat in peering.until("Routed", "DestinationTaken")
        peering.delete()
        until_no_sets(world)
    assert world.cloud.routes(world.main) == {PEER: nat}


@pytest.mark.parametrize("take", [False, True])
def test_a_route_that_was_there_is_used_and_left_unless_it_is_taken_over(world, take):
    world.network(allow=[{"allowTakeOwnership": True}]).until_ready()
    connection = world.connection()
    world.cloud.add_route(world.main, PEER, connection)
    second = world.cloud.add_table(world.vpc)
    peering = world.peering(existingPeeringId=connection, takeOwnership=take).until_ready()

    peering.delete()
    until_no_sets(world)
    assert world.all_routes() == {world.main: {} if take else {PEER: connection}, second: {}}


def test_it_backs_off_from_a_tool_that_keeps_deleting_its_route(world):
    peering = world.live()

    def inline_blocks():
        if world.cloud.routes(world.main):
            world.cloud.delete_route(world.main, PEER)

    inline_blocks()
    world.run(1800, inline_blocks)

    assert 3 < len(world.writes("CreateRoute")) < 10
    assert "Terraform's inline routes" in peering.until("Routed", "RouteContested")
    assert "RouteRestored" in {event.reason for _, event in world.controller.events}
    peering.until_ready(timeout=3700)


def test_a_full_table_is_named_and_tried_again(world):
    full = world.cloud.fail("CreateRoute", "RouteLimitExceeded", party="writer")
    peering = world.peering(**world.peer()).accepted()

    message = peering.until("Routed", "WriteFailed")
    assert f"{PEER} in {world.main}" in message
    assert "RouteLimitExceeded" in message
    world.run(600)
    assert full.hits < 10
    full.clear()
    peering.until_ready()


def test_a_route_that_ec2_refused_is_not_taken_for_its_own_later(world):
    connection = world.connection()
    world.cloud.fail("CreateRoute", "RouteLimitExceeded", party="writer")
    peering = world.peering(existingPeeringId=connection)
    peering.until("Routed", "WriteFailed")
    world.cloud.add_route(world.main, PEER, connection)

    peering.until_ready().delete()
    until_no_sets(world)
    assert world.cloud.routes(world.main) == {PEER: connection}


@pytest.mark.parametrize("succeeds", [False, True])
@pytest.mark.parametrize("second_read", ["works", "fails"])
def test_the_same_route_that_another_tool_adds_first_outlives_the_peering(
    world, succeeds, second_read
):
    cloud, connection = world.cloud, world.connection()
    cloud.repeated_routes_succeed = succeeds
    first, last = sorted([world.main, cloud.add_table(world.vpc)])
    if second_read == "fails":
        asks = {"RouteTableIds": [last]}
        cloud.fail("DescribeRouteTables", "InternalError", party="writer", when=asks.__eq__)
    # After the controller has read the VPC and recorded both routes.
    cloud.fail(
        "CreateRoute", "never", party="writer", when=lambda _: _add_once(cloud, last, connection)
    )

    world.peering(existingPeeringId=connection).until_ready().delete()

    until_no_sets(world)
    assert world.all_routes() == {first: {}, last: {PEER: connection}}


def _add_once(cloud, table, connection):
    if not cloud.routes(table):
        cloud.add_route(table, PEER, connection)


@pytest.mark.parametrize("succeeds", [False, True])
def test_a_route_that_one_read_lacked_is_not_said_to_be_put_back(world, succeeds):
    world.cloud.repeated_routes_succeed = succeeds
    peering = world.live()
    world.run(200)

    def without_it(table):
        return table | {"Routes": [r for r in table["Routes"] if PEER not in r.values()]}

    short = world.cloud.distort("DescribeRouteTables", without_it, party="writer", times=1)
    with no_route_written(world):
        world.run(200)

    assert (short.hits, peering.ready, owned(world)) == (1, True, {(world.main, PEER)})
    assert "RouteRestored" not in {event.reason for _, event in world.controller.events}


def test_ipv6_that_aws_spells_another_way_is_not_written_again(world):
    world.cloud.add_cidr(world.vpc, "2600:1f14:0:100::/56")

    def spell_out(table):
        key = "DestinationIpv6CidrBlock"
        long = {"2600:1f18:0:200::/56": {key: "2600:1F18:0000:0200:0:0:0:0/56"}}
        return table | {"Routes": [r | long.get(r.get(key), {}) for r in table["Routes"]]}

    world.cloud.distort("DescribeRouteTables", spell_out, party="writer")
    world.live(PEER, "2600:1f18:0:200::/56")
    world.assert_quiet()
    assert len(world.cloud.writes("writer")) == 2


def test_a_propagated_route_to_the_same_range_is_left_alone(world):
    gateway = world.target("vgw")
    world.cloud.add_route(world.main, PEER, gateway, propagated=True)
    peering = world.peering(**world.peer()).accepted()

    with no_route_written(world):
        assert gateway in peering.until("Routed", "DestinationTaken")
        peering.delete()
        world.run(400)
    assert world.cloud.routes(world.main) == {PEER: gateway}


@pytest.mark.parametrize("advice", ["stop advertising", "narrower range"])
@pytest.mark.parametrize("source", ["vgw", "eni"])
def test_the_advice_for_a_propagated_route_works(world, source, advice):
    world.cloud.add_route(world.main, PEER, world.target(source), propagated=True)
    peering = world.peering(**world.peer()).accepted()
    message = peering.until("Routed", "DestinationTaken")
    assert advice in message
    assert "remove that route" not in message
    assert ("route server" in message) == (source == "eni")

    if advice == "narrower range":
        peering.edit(peerCIDRs=["10.16.0.0/17", "10.16.128.0/17"])
    else:
        world.cloud.delete_route(world.main, PEER)  # The gateway withdraws it.

    peering.until_ready()
    assert peering.id in world.cloud.routes(world.main).values()


def test_a_blackhole_to_an_ended_connection_gives_way_only_where_it_is_in_the_way(world):
    old = world.connection(PEER, "10.17.0.0/16")
    for cidr in (PEER, "10.17.0.0/16"):
        world.cloud.add_route(world.main, cidr, old)
    world.cloud.delete_peering(old)

    peering = world.live()

    assert world.cloud.routes(world.main) == {PEER: peering.id, "10.17.0.0/16": old}
    assert owned(world) == {(world.main, PEER)}


def test_a_read_that_ends_long_after_its_tables_came_is_not_acted_on(world):
    cloud, nat = world.cloud, world.target("nat")
    cloud.add_route(world.main, cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24"]), nat)
    peering = world.peering(existingPeeringId=world.connection()).until_ready()
    world.controller.stopped = True
    peering.delete()
    world.run(10)

    def slowly(_):
        if cloud.routes(world.main)[PEER] != nat:
            world.clock.advance(9)
            cloud.delete_route(world.main, PEER)
            cloud.add_route(world.main, PEER, nat)

    cloud.fail("DescribeManagedPrefixLists", "never", party="writer", when=slowly)
    world.controller.restart()
    until_no_sets(world)
    assert cloud.routes(world.main)[PEER] == nat


def test_the_wait_for_a_contested_route_doubles_from_thirty_seconds_to_an_hour():
    last, waits = None, []
    for _ in range(9):
        last = attempts.after(None, last, 0, create=True, owned=True, sent=True)
        waits.append(last.retry_at)

    assert waits == [30, 60, 120, 240, 480, 960, 1920, 3600, 3600]
