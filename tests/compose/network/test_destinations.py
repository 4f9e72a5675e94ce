"""Which tenant gets a destination, and whose traffic a narrower route may take."""

import json

import pytest

from tests.support.world import ACCOUNT, REGION, World

PEER = "10.16.0.0/16"
SECOND = "10.17.0.0/16"


@pytest.mark.parametrize(
    "ranges", [("10.16.0.0/24", "10.16.1.0/24"), ("10.16.0.7/32", "10.16.0.8/32")]
)
def test_two_peers_with_the_same_range_share_a_table_by_narrower_routes(world, ranges):
    world.network()
    peerings = [world.live(peerCIDR=cidr, namespace=f"team-{n}") for n, cidr in enumerate(ranges)]

    assert world.cloud.routes(world.main) == {
        c: p.id for c, p in zip(ranges, peerings, strict=True)
    }


def test_two_peers_with_the_same_range_use_different_tables(world):
    world.network()
    tables = [world.main, world.cloud.add_table(world.vpc)]
    peerings = [
        world.live(namespace=f"team-{n}", routeTableSelector={"ids": [table]})
        for n, table in enumerate(tables)
    ]

    assert world.all_routes() == {t: {PEER: p.id} for t, p in zip(tables, peerings, strict=True)}


def test_a_route_that_is_there_keeps_its_destination_against_an_older_peering(world):
    world.network()
    older = world.peering("older", "team-b", **world.peer(), peerCIDR=PEER).pending()
    newer = world.live(name="newer", peerCIDR=PEER)

    world.cloud.accept(older.id)
    message = older.until("Routed", "DestinationTaken")
    world.assert_quiet()

    assert world.cloud.routes(world.main) == {PEER: newer.id}
    assert PEER in message
    assert not {newer.id, "newer", "team-a"} & set(
        json.dumps(older.status).replace('"', " ").split()
    )
    newer.delete()
    assert world.cloud.routes(older.until_ready().world.main) == {PEER: older.id}


def test_among_routes_not_yet_written_the_older_peering_wins(world):
    world.network()
    older = world.peering("z", "team-z", **world.peer(), peerCIDR=PEER).pending()
    world.run(5)
    newer = world.peering("a", **world.peer(), peerCIDR=PEER).pending()

    world.cloud.accept(newer.id)
    world.cloud.accept(older.id)
    world.run(120)

    assert world.cloud.routes(world.main) == {PEER: older.id}


def test_a_taken_destination_is_refused_before_anything_is_made(world):
    world.network()
    world.live(namespace="team-b")

    message = world.peering(**world.peer(), peerCIDR=PEER).refused("DestinationTaken")

    assert "another namespace's peering" in message
    assert len(world.cloud.peerings()) == 1


@pytest.mark.parametrize("ranges", [(PEER, "10.16.0.77/32"), ("10.16.0.77/32", PEER)])
@pytest.mark.parametrize(
    ("namespace", "shadowing", "allowed"),
    [("team-b", False, False), ("team-b", True, True), ("team-a", False, True)],
)
def test_shadowing_across_namespaces_needs_the_networks_leave(
    world, ranges, namespace, shadowing, allowed
):
    world.network(allowShadowing=shadowing)
    world.live(name="first", peerCIDR=ranges[0])

    second = world.peering("second", namespace, **world.peer(), peerCIDR=ranges[1])

    if allowed:
        second.accepted().until_ready()
    else:
        assert ranges[0] in second.refused("Shadowing")
    assert len(world.cloud.routes(world.main)) == 1 + allowed


def test_using_anothers_connection_gives_no_right_to_shadow_it(world):
    world.network()
    victim = world.live(name="victim")
    world.peering("rider", "team-b", existingPeeringId=victim.id).until_ready()

    thief = world.peering("thief", "team-b", **world.peer(), peerCIDR="10.16.0.0/24")

    assert thief.refused("Shadowing")


@pytest.mark.parametrize("by", ["range", "prefix list"])
@pytest.mark.parametrize(("rule", "allowed"), [({}, False), ({"cidrs": ["10.16.0.0/12"]}, True)])
def test_traffic_is_taken_from_a_transit_gateway_only_if_the_rule_names_it(
    world, by, rule, allowed
):
    wide = "10.0.0.0/8"
    destination = wide if by == "range" else world.cloud.add_prefix_list(ACCOUNT, REGION, [wide], 3)
    world.cloud.add_route(world.main, destination, world.target("tgw"))
    world.cloud.add_route(world.main, "0.0.0.0/0", world.target("nat"))
    world.network(allow=[rule])

    peering = world.peering(**world.peer(), peerCIDR=PEER)

    if allowed:
        peering.accepted().until_ready()
        assert world.cloud.routes(world.main)[PEER] == peering.id
    else:
        assert "names the range" in peering.refused("Shadowing")


@pytest.mark.parametrize("seed", range(3))
def test_two_lone_peerings_at_the_same_moment_share_a_table(seed):
    world = World(seed)
    world.crossplane.lag = 2
    peerings = {
        cidr: world.peering(name, **world.peer(cidr)).pending()
        for name, cidr in (("a", PEER), ("b", SECOND))
    }
    for peering in peerings.values():
        world.cloud.accept(peering.id)

    routes = {cidr: peering.until_ready().id for cidr, peering in peerings.items()}

    assert world.cloud.routes(world.main) == routes
    assert not world.writes("DeleteRoute")


@pytest.mark.parametrize("wanted", [PEER, "10.16.0.0/24"])
def test_a_route_that_is_deleted_by_hand_does_not_go_to_a_waiting_tenant(world, wanted):
    world.network()
    older = world.peering("older", "team-b", **world.peer(), peerCIDR=wanted).pending()
    live = world.live()
    world.cloud.accept(older.id)
    world.run(60)

    for _ in range(2):  # The second time it waits before it comes back.
        world.cloud.delete_route(world.main, PEER)
        world.run(120)
        assert world.cloud.routes(world.main) == {PEER: live.id}


@pytest.mark.parametrize("whose", ["the platform's", "a tenant's"])
def test_attaching_to_a_route_that_was_there_gives_no_right_to_shadow_it(world, whose):
    world.network()
    peer = world.peer()
    id_ = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.cloud.accept(id_)
    if whose == "a tenant's":
        world.peering(existingPeeringId=id_).until_ready()
    else:
        world.cloud.add_route(world.main, PEER, id_)
    world.peering("rider", "team-b", role="Accepter", **peer).until_ready()

    thief = world.peering("thief", "team-b", **world.peer(), peerCIDR="10.16.0.0/24")

    assert thief.refused("Shadowing")
