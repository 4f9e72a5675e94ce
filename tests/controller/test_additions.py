"""What is checked before a route is added, and in which order routes change."""

import pytest

from function.compose.network import call as network_call
from function.controller.cluster import ClusterError
from function.sandbox.route_controller import ROLE
from function.state import keys
from function.state.owner import Owner
from tests.controller.sets import PEER, by_hand, no_route_written, owned, until_no_sets
from tests.support.world import ACCOUNT, OTHER, REGION

INSIDE = "10.16.5.0/24"


def test_of_two_overlapping_ranges_admitted_on_one_read_only_the_older_is_written(world):
    world.network().until_ready()
    world.controller.stopped = True
    older = world.peering(**world.peer(PEER)).accepted()
    world.run(5)
    younger = world.peering(namespace="team-b", **world.peer(INSIDE)).accepted()
    world.run_until(lambda: len(world.sets()) == 2)

    world.controller.restart()
    older.until_ready()
    world.assert_quiet()
    assert world.cloud.routes(world.main) == {PEER: older.id}
    assert not younger.ready


def test_a_paused_peerings_route_is_not_put_back_after_the_policy_was_tightened(world):
    network = world.network().until_ready()
    second = world.cloud.add_table(world.vpc)
    peering = world.live().pause()
    network.edit(allow=[{"namespaces": ["others"]}])
    world.run(5)

    with no_route_written(world):
        world.cloud.delete_route(world.main, PEER)
        world.run(600)
    assert world.all_routes() == {world.main: {}, second: {PEER: peering.id}}
    assert world.sets()[0]["status"]["conditions"][0]["reason"] == "NotAllowed"


def test_a_range_stays_until_its_successor_is_there(either):
    world, peering = either, either.live()
    throttle = world.cloud.fail("CreateRoute", "RequestLimitExceeded", party="writer")
    peering.edit(peerCIDRs=[INSIDE])
    world.run(600)
    assert throttle.hits
    assert world.cloud.routes(world.main) == {PEER: peering.id}

    throttle.clear()
    peering.until_ready()
    assert world.cloud.routes(world.main) == {INSIDE: peering.id}


def test_a_table_that_stops_matching_keeps_its_route_for_five_minutes(either):
    world, table = either, either.cloud.add_table(either.vpc, {"tier": "private"})
    world.cloud.set_tag(world.main, "tier", "private")
    world.live(routeTableSelector={"tags": {"tier": "private"}})
    world.cloud.delete_tag(table, "tier")

    world.run(290)
    assert world.cloud.routes(table)
    world.run(120)
    assert not world.cloud.routes(table)


def test_any_number_of_lone_peerings_share_a_table(world):
    peerings = [world.live(f"10.{16 + n}.0.0/16", namespace=f"team-{n}") for n in range(3)]
    assert list(world.cloud.routes(world.main).values()) == [each.id for each in peerings]


def _elsewhere(world):
    return world.cloud.main_table(world.peer("10.40.0.0/16")["peerVpcId"])


def _pending(world):
    return world.cloud.request_peering(world.vpc, world.peer()["peerVpcId"])


def _strangers(world):
    ends = (world.peer(cidr)["peerVpcId"] for cidr in ("10.50.0.0/16", PEER))
    return world.cloud.request_peering(*ends)


WRONG = {
    "TableNotInVpc": lambda w: {"connection": w.connection(), "tables": [_elsewhere(w)]},
    "ConnectionNotActive": lambda w: {"connection": _pending(w)},
    "ConnectionNotFound": lambda w: {"connection": _strangers(w)},
    "CIDROutsidePeer": lambda w: {"connection": w.connection(), "cidrs": ["0.0.0.0/0"]},
    "AWSError": lambda w: {"connection": w.connection(), "accountId": "777788889999"},
    "VpcNotFound": lambda w: {"connection": w.connection(), "vpcId": "vpc-0123456789abcdef0"},
    "InvalidSpec": lambda w: {"connection": w.connection(), "cidrs": ["nonsense"]},
}


@pytest.mark.parametrize("reason", WRONG)
def test_a_wrong_set_says_why_and_delays_no_other(world, reason):
    wrong = by_hand(world, **WRONG[reason](world))
    right = by_hand(world, world.connection("10.17.0.0/16"), "b", cidrs=["10.17.0.0/16"])

    right.until_ready(timeout=5)
    assert wrong.until("Ready", reason, timeout=5)
    assert len(world.cloud.writes("writer")) == 1
    assert [e.reason for name, e in world.controller.events if name == "a"] == [reason]
    wrong.delete()
    world.run_until(lambda: wrong.object is None, timeout=5)


def test_another_account_is_written_through_the_role(world):
    vpc = world.cloud.add_vpc(OTHER, REGION, ["10.1.0.0/16"])
    connection = world.cloud.request_peering(vpc, world.peer()["peerVpcId"])
    world.cloud.accept(connection)
    table = world.cloud.main_table(vpc)
    far = by_hand(world, connection, tables=[table], vpcId=vpc, accountId=OTHER)
    assert ROLE in far.until("Ready", "AWSError")

    world.cloud.add_role(OTHER, ROLE)
    far.until_ready()
    assert world.cloud.routes(table) == {PEER: connection}


def test_no_set_is_made_in_an_account_where_ack_has_not_acted_for_the_namespace(world):
    connection = world.connection()
    world.cloud.fail("*", "UnauthorizedOperation", party="ack")
    peering = world.peering(existingPeeringId=connection)
    world.run(400)
    assert (world.sets(), peering.ready) == ([], False)


@pytest.mark.parametrize(("limit", "room"), [("routesPerTable", 1), ("maxRoutes", 0)])
def test_sets_that_arrive_together_stop_at_a_limit_oldest_first(world, limit, room):
    ranges, more = ([f"10.{second}.{n}.0/24" for n in range(3)] for second in (16, 17))
    older = by_hand(world, world.connection(), "b", cidrs=ranges, routesPerTable=5)
    world.clock.advance(2)
    younger = by_hand(world, world.connection("10.17.0.0/16"), cidrs=more, routesPerTable=5)
    if limit == "maxRoutes":
        world.network(allow=[{"maxRoutes": 4}])

    older.until_ready()
    younger.until("Ready", "QuotaExceeded")
    assert {cidr for _, cidr in owned(world)} == {*ranges, *more[:room]}


def test_at_rest_all_sets_of_a_vpc_share_one_read_for_each_poll(world):
    for n in range(4):
        world.live(f"10.{16 + n}.0.0/16", name=f"p{n}")
    world.run(100)
    before = len(world.cloud.calls)
    world.run(150)
    calls = [c.action for c in world.cloud.calls[before:] if c.caller.party == "writer"]
    assert 9 <= calls.count("DescribeRouteTables") <= 10


def test_writes_keep_to_ec2s_rate_and_a_deletion_does_not_wait_behind_them(world):
    tables = [world.main, *(world.cloud.add_table(world.vpc) for _ in range(19))]
    small = by_hand(world, world.connection(), tables=tables).until_ready()
    ranges = [f"10.17.{n}.0/24" for n in range(40)]
    world.cloud.throttle()
    by_hand(world, world.connection("10.17.0.0/16"), "b", "team-b", ranges, tables)
    world.run(30)

    small.delete()
    world.run_until(lambda: small.object is None, timeout=10)
    assert 150 < len(world.writes("CreateRoute")) < 800
    world.delete("PeeringRouteSet", "b", "team-b")
    until_no_sets(world)
    assert not any(world.all_routes().values())
    assert not any(call.error for call in world.cloud.calls)


@pytest.mark.parametrize("namespace", ["team-a", "team-b"])
def test_additions_and_deletions_each_have_ec2s_whole_rate(world, namespace):
    tables = [world.main, *(world.cloud.add_table(world.vpc) for _ in range(19))]
    old, new = ([f"10.{second}.{n}.0/24" for n in range(10)] for second in (16, 17))
    leaving = by_hand(world, world.connection(), cidrs=old, tables=tables).until_ready()
    world.run(60)
    world.cloud.throttle()

    leaving.delete()
    coming = by_hand(world, world.connection("10.17.0.0/16"), "b", namespace, new, tables)

    # 200 of each take 30 s at EC2's rate. In one bucket they would take 70 s.
    world.run_until(lambda: coming.ready and len(world.writes("DeleteRoute")) == 200, timeout=40)
    assert not any(call.error for call in world.cloud.calls)


def test_blackholes_in_the_way_are_cleared_in_whole_turns(world):
    tables = [world.main, *(world.cloud.add_table(world.vpc) for _ in range(39))]
    old = world.connection()
    for table in tables:
        world.cloud.add_route(table, "10.16.0.0/16", old)
    world.cloud.delete_peering(old)

    by_hand(world, world.connection(), tables=tables).until_ready(timeout=30)

    assert len({call.time for call in world.cloud.writes("writer")}) <= 6


def test_many_vpcs_that_want_a_turn_at_once_each_get_one(world):
    sets = []
    for number in range(12):
        world.vpc = world.cloud.add_vpc(ACCOUNT, REGION, ["10.0.0.0/16"])
        tables = [world.cloud.add_table(world.vpc) for _ in range(20)]
        sets.append(
            by_hand(world, world.connection(), f"s{number}", f"n{number % 5}", tables=tables)
        )
    world.run_until(lambda: all(each.ready for each in sets), timeout=60)


@pytest.mark.parametrize(("most", "listed"), [(4, True), (3, False)])
def test_a_crowded_network_stops_listing_every_peering(world, monkeypatch, most, listed):
    monkeypatch.setattr(network_call, "_MOST_ROWS", most)
    world.cloud.add_table(world.vpc)
    network = world.network(allow=[{"namespaces": ["team-a"]}])
    world.live()
    world.live("10.17.0.0/16", name="other")
    world.run(30)

    world.peering(namespace="team-b", **world.peer("10.18.0.0/16")).refused("NotAllowed")
    world.run(200)
    assert len(network.status["peerings"]) == 2 + listed


@pytest.mark.parametrize("why", ["no longer offered", "a gateway uses it"])
def test_a_range_stays_in_a_table_that_its_successor_cannot_enter(world, why):
    tag = {"peer": "yes"}
    closed, other = (world.cloud.add_table(world.vpc, tag) for _ in "ab")
    world.network(routeTableSelector={"tags": tag})
    peering = world.live(peerCIDRs=[INSIDE])
    if why == "no longer offered":
        world.cloud.delete_tag(closed, "peer")
    else:
        world.cloud.associate_gateway(closed, world.target("igw"))
    world.run(200)

    peering.edit(peerCIDRs=[PEER])
    world.assert_quiet()
    assert (*world.cloud.routes(closed), *world.cloud.routes(other)) == (INSIDE, PEER)


def test_a_table_that_only_the_function_cannot_see_keeps_its_route(either):
    world, table = either, either.cloud.add_table(either.vpc)
    peering = world.live()
    with no_route_written(world):
        world.omit("DescribeRouteTables", table)
        world.run(900)

    world.cloud.delete_table(table)
    world.run(100)
    assert world.sets()[0]["spec"]["routes"][0]["routeTableIds"] == [world.main]
    assert peering.ready


@pytest.mark.parametrize("why", ["the controller was down", "AWS refused it"])
def test_a_range_that_is_withdrawn_before_it_is_routed_never_is(world, why):
    peering, second = world.live(PEER, "10.17.0.0/16", peerCIDRs=[PEER]), "10.17.0.0/16"
    world.controller.stopped = why == "the controller was down"
    fault = world.cloud.fail("CreateRoute", "UnauthorizedOperation")
    peering.edit(peerCIDRs=[PEER, second])
    world.run(30)
    assert second in str(world.sets()[0]["spec"])

    peering.edit(peerCIDRs=[PEER])
    world.run(30)
    fault.clear()
    with no_route_written(world):
        world.controller.restart()
        peering.until_ready()
        world.run(300)


def test_a_record_that_kubernetes_refuses_is_reported_and_tried_again_slowly(world):
    patch = world.controller.patch

    def refuse(obj, body, *, status=False):
        if "annotations" in body.get("metadata", {}):
            raise ClusterError("metadata.annotations: Too long")
        return patch(obj, body, status=status)

    world.controller.patch = refuse
    wanted = by_hand(world, world.connection())
    world.run(60)
    assert "Too long" in wanted.until("Ready", "WriteFailed")
    assert sum(call.action == "DescribeRouteTables" for call in world.cloud.calls) < 20
    assert not world.cloud.writes("writer")

    world.controller.patch = patch
    wanted.until_ready()


def test_a_route_is_not_put_back_in_a_table_whose_subnet_left_the_network(world):
    private = {"tier": "private"}
    tables = [world.cloud.add_table(world.vpc) for _ in "ab"]
    subnets = [
        world.cloud.add_subnet(world.vpc, f"10.0.{number}.0/24", table, private)
        for number, table in enumerate(tables)
    ]
    world.network(routeTableSelector={"subnetTags": private}).until_ready()
    peering = world.live().pause()

    world.cloud.set_tag(subnets[1], "tier", "public")
    for table in tables:
        world.cloud.delete_route(table, PEER)
    world.run(100)

    assert [world.cloud.routes(table).get(PEER) for table in tables] == [peering.id, None]


def test_a_set_that_is_named_like_a_connections_object_lends_it_no_verdict(world):
    network = world.network().until_ready()
    name = Owner("team-a", "db").object_name(keys.connection_key(0))
    by_hand(world, world.connection("10.20.0.0/16"), name=name, cidrs=["10.20.0.0/16"])
    world.live().pause()
    network.edit(allow=[{"cidrs": ["10.20.0.0/16"]}])
    world.run(60)

    world.cloud.delete_route(world.main, PEER)
    world.run(600)

    assert sorted(world.cloud.routes(world.main)) == ["10.20.0.0/16"]


def test_events_name_every_route_that_is_written(world):
    tables = {world.main, *(world.cloud.add_table(world.vpc) for _ in range(25))}
    world.live().delete()
    world.run(300)

    for reason in ("RoutesAdded", "RoutesRemoved"):
        told = " ".join(e.message for _, e in world.controller.events if e.reason == reason)
        assert {table for table in tables if f"{PEER} in {table}" not in told} == set()
