"""Large VPCs, and the limits."""

from collections import Counter

import pytest

from function.compose.wire import encode
from function.state.records import RouteRequest, stored
from tests.support.world import OTHER, World

RAISED = {"peeringsPerVpc": 125, "pendingRequests": 125}


def _fleet(count, tables):
    world = World(validate=False, quotas=RAISED)
    world.cloud.quotas.active_peerings = world.cloud.quotas.outstanding_requests = 125
    for _ in range(tables - 1):
        world.cloud.add_table(world.vpc)
    world.network()
    peerings = [
        world.peering("db", f"team-{n}", **world.peer(f"10.{n + 1}.0.0/16")) for n in range(count)
    ]
    world.run_until(lambda: list(world.cloud.peerings().values()) == ["pending-acceptance"] * count)
    return world, peerings


@pytest.mark.thorough
@pytest.mark.parametrize(("count", "tables"), [(100, 12), (125, 2)])
def test_many_peerings_of_one_vpc_all_reach_ready_and_all_leave_cleanly(count, tables):
    world, peerings = _fleet(count, tables)
    for id_ in world.cloud.peerings():
        world.cloud.accept(id_)

    world.run_until(lambda: all(peering.ready for peering in peerings))
    expected = {f"10.{n + 1}.0.0/16": peering.id for n, peering in enumerate(peerings)}
    assert list(world.all_routes().values()) == [expected] * tables
    assert len(world.writes("CreateRoute")) == count * tables

    for peering in peerings:
        peering.delete()
    world.run_until(lambda: not world.composed())
    assert list(world.all_routes().values()) == [{}] * tables
    assert set(world.cloud.peerings().values()) == {"deleted"}


def test_fifty_tables_of_two_hundred_routes_gain_one_and_lose_none():
    world = World(validate=False)
    transit = world.target("tgw")
    foreign = {f"172.16.{n}.0/24": transit for n in range(200)}
    for table in [world.main, *(world.cloud.add_table(world.vpc) for _ in range(49))]:
        for destination in foreign:
            world.cloud.add_route(table, destination, transit)
    world.network()

    peering = world.live()

    assert list(world.all_routes().values()) == [foreign | {"10.16.0.0/16": peering.id}] * 50
    assert not world.writes("DeleteRoute")


def test_what_would_not_fit_a_response_is_refused_with_nothing_withdrawn(world, monkeypatch):
    peering = world.live(routeTables=[{"name": "a"}])
    before = world.all_routes()
    monkeypatch.setattr(encode, "MAX_RESPONSE", 15_000)
    transit = world.target("tgw")
    routes = [{"destination": f"172.16.{n}.0/24", "target": transit} for n in range(200)]

    peering.edit(routeTables=[{"name": "a", "routes": routes}])

    assert "Crossplane accepts 15000" in peering.refused("TooLarge")
    assert world.all_routes() == before
    assert len(world.ack_objects()) == 2


def test_if_not_even_holding_fits_nothing_is_applied(world, monkeypatch):
    peering = world.live(routeTables=[{"name": "a"}])
    before = world.ack_objects()
    monkeypatch.setattr(encode, "MAX_RESPONSE", 100)
    world.restart_function()

    peering.until("Synced", "ReconcileError")

    assert world.ack_objects() == before


def test_a_round_of_ready_peerings_costs_a_vpc_the_same_however_many_they_are():
    costs = []
    for count in (2, 20):
        world, peerings = _fleet(count, 2)
        world.cloud.add_role(OTHER, "vpc-peering-reader")
        for id_ in world.cloud.peerings():
            world.cloud.accept(id_)
        world.run(400)
        assert all(peering.ready for peering in peerings)
        world.clock.advance(60)  # Now every one of them is due, and the cache is too old.
        before = len(world.cloud.calls)
        world.step()
        costs.append(Counter(call.caller.party for call in world.cloud.calls[before:]))

    assert costs == [{"function": 7, "writer": 5}] * 2
    asked = {call.action for call in world.cloud.calls[before:] if call.caller.account == OTHER}
    assert asked == {"DescribeRouteTables", "DescribeVpcPeeringConnections"}


@pytest.mark.parametrize(("ranges", "fits"), [(60, True), (80, False)])
def test_about_twelve_thousand_routes_that_were_there_fit_in_an_annotation(ranges, fits):
    tables = [f"rtb-{n:017x}" for n in range(200)]
    cidrs = [f"10.160.{100 + n}.0/24" for n in range(ranges)]
    request = RouteRequest(destinations=cidrs, tables=tables, found=dict.fromkeys(tables, cidrs))

    assert (len(stored(request)) < 256 * 1024) == fits
