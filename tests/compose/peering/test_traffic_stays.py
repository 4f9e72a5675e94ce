"""Nothing that a peer's owner does, and no bad reply, takes traffic from a route."""

import itertools

import pytest

from tests.support.world import ACCOUNT, OTHER, REGION, World

PEER, NEW = "10.16.0.0/16", "10.101.0.0/16"
PRIVATE = {"tier": "private"}


def _gains(world, peering, cidr):
    world.cloud.add_cidr(peering.status["peerVpcId"], cidr)
    world.run(150)


@pytest.mark.parametrize(
    ("route", "cidr", "routed"),
    [
        pytest.param(None, NEW, True, id="it goes nowhere"),
        pytest.param(("0.0.0.0/0", "nat"), NEW, True, id="it goes out through a NAT gateway"),
        pytest.param(("0.0.0.0/0", "igw"), NEW, True, id="it goes out directly"),
        pytest.param(("0.0.0.0/0", "tgw"), NEW, False, id="a default route to a transit gateway"),
        pytest.param(("10.100.0.0/14", "tgw"), NEW, False, id="a wider route"),
        pytest.param(("10.101.4.0/24", "vgw"), NEW, False, id="a narrower route"),
        pytest.param(("0.0.0.0/0", "nat"), "52.94.0.0/16", False, id="it is public"),
    ],
)
def test_a_new_range_is_routed_only_if_it_takes_no_traffic(world, route, cidr, routed):
    peering = world.live()
    if route:
        world.cloud.add_route(world.main, route[0], world.target(route[1]))

    _gains(world, peering, cidr)

    assert (cidr in world.cloud.routes(world.main), peering.ready) == (routed, True)
    assert peering.status["skippedCIDRs"] == [cidr] * (not routed)
    assert routed or f"new range {cidr} is not routed" in peering.warnings


def test_a_range_that_a_readable_peer_gains_before_it_accepts_is_new_too(world):
    world.join(OTHER)
    world.cloud.add_route(world.main, "10.100.0.0/14", world.target("tgw"))
    peering = world.peering(**world.peer()).pending()

    _gains(world, peering, NEW)
    world.cloud.accept(peering.id)

    assert peering.until_ready().status["skippedCIDRs"] == [NEW]


@pytest.mark.parametrize("seconds", [0, 60], ids=["just before acceptance", "long before"])
def test_ranges_that_leave_the_spec_of_a_pending_request_ask_for_all(world, seconds):
    world.cloud.add_route(world.main, "0.0.0.0/0", world.target("tgw"))
    peering = world.peering(**world.peer(PEER, NEW), peerCIDRs=[PEER]).pending()

    peering.edit(peerCIDRs=None)
    world.run(seconds)
    world.cloud.accept(peering.id)

    assert peering.until_ready().status["peerCIDRs"] == [PEER, NEW]


def test_a_reply_that_lacks_one_of_the_peers_ranges_removes_no_route(world):
    peering = world.live(PEER, NEW)
    world.run(300)

    def without_it(item):
        info = item["AccepterVpcInfo"]
        return item | {"AccepterVpcInfo": info | {"CidrBlockSet": info["CidrBlockSet"][:1]}}

    fault = world.cloud.distort("DescribeVpcPeeringConnections", without_it, "function")
    world.run(100)

    assert (bool(fault.hits), peering.ready, world.writes("DeleteRoute")) == (True, True, [])


def test_an_owned_table_keeps_its_traffic_too(world):
    routes = [{"destination": "10.100.0.0/14", "target": world.target("tgw")}]
    peering = world.live(routeTables=[{"name": "a", "routes": routes}])

    _gains(world, peering, NEW)

    assert NEW not in world.cloud.routes(peering.table("a"))


@pytest.mark.parametrize(
    ("then", "routed"),
    [
        ("another edit", False),
        ("a restore", False),
        ("the wider route is away for a while", False),
        ("a wide rule", False),
        ("an exact rule", True),
        ("the spec names it", True),
    ],
)
def test_a_skipped_range_waits_until_it_is_named(world, then, routed):
    world.cloud.add_route(world.main, "10.100.0.0/14", world.target("tgw"))
    peering = world.live()
    _gains(world, peering, NEW)

    if then == "another edit":
        peering.edit(tags={"a": "b"})
    elif then == "a restore":
        world.restore(keep_composed=False)
    elif then == "the wider route is away for a while":
        world.cloud.delete_route(world.main, "10.100.0.0/14")
    elif then == "the spec names it":
        peering.edit(peerCIDRs=[PEER, NEW])
    else:
        world.network(allow=[{"cidrs": [PEER, NEW] if routed else ["10.0.0.0/8"]}])
    world.run(150)

    assert (NEW in world.cloud.routes(world.main), peering.ready) == (routed, True)


def test_a_skipped_range_stays_skipped_when_the_peer_connects_anew(world):
    world.cloud.add_route(world.main, "10.100.0.0/14", world.target("tgw"))
    peer = world.peer()
    first = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    peering = world.peering(role="Accepter", **peer).until_ready()
    _gains(world, peering, NEW)

    world.cloud.delete_peering(first)
    second = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.run_until(lambda: peering.ready and peering.id == second)

    assert (NEW in world.cloud.routes(world.main), peering.status["skippedCIDRs"]) == (False, [NEW])


def test_a_vpc_with_no_network_is_not_accepted_for_where_one_is_required():
    world = World(requireNetwork=True)
    world.network()
    peer = world.peer(account=ACCOUNT)
    peering = world.peering(**peer)

    assert "has no PeeringNetwork" in peering.until("Accepted", "PendingAcceptance")
    world.run(200)
    assert world.cloud.peerings() == {peering.id: "pending-acceptance"}

    world.network("far", vpcId=peer["peerVpcId"])
    peering.until_ready()


@pytest.mark.parametrize("seen_before", [False, True], ids=["the first read", "for a minute"])
def test_a_reply_that_lacks_a_table_does_not_select_the_main_one(world, seen_before):
    table = world.cloud.add_table(world.vpc)
    world.cloud.add_subnet(world.vpc, "10.0.1.0/24", table, PRIVATE)
    selector = {"routeTableSelector": {"subnetTags": PRIVATE}}
    if seen_before:
        world.peering("other", **world.peer("10.17.0.0/16"), **selector).pending().delete()
    fault = world.omit("DescribeRouteTables", table)
    fault.times = None if seen_before else 1
    world.network(**selector, gatewayEndpoints=[{"service": "s3"}])
    peering = world.peering(existingPeeringId=world.connection(), **selector)
    world.run(60)
    fault.clear()

    peering.until_ready()

    assert fault.hits
    assert not [call for call in world.writes() if world.main in str(call.params)]


def test_a_route_to_a_prefix_list_that_ack_loses_is_back_within_a_poll(world):
    listed = world.cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24"], 5)
    routes = [{"destination": listed, "target": world.target("tgw")}]
    peering = world.live(routeTables=[{"name": "a", "routes": routes}])
    table, numbers = peering.table("a"), itertools.count(1)
    world.run(100)
    throttle = {"party": "ack", "when": lambda _: next(numbers) == 2}
    world.cloud.fail("DescribeManagedPrefixLists", "RequestLimitExceeded", **throttle)
    another = {"destination": "172.16.0.0/12", "target": routes[0]["target"]}
    peering.edit(routeTables=[{"name": "a", "routes": [*routes, another]}])
    world.run_until(lambda: listed not in world.cloud.routes(table), timeout=30)

    readiness = []
    world.run_until(
        lambda: readiness.append(peering.ready) or listed in world.cloud.routes(table), timeout=15
    )

    assert not readiness[-1]
    peering.until_ready()
