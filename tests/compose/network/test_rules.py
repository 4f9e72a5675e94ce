"""What a network's rules allow, and what becomes of a peering when they change."""

import pytest

from tests.support.world import OTHER

PEER = "10.16.0.0/16"
SECOND = "10.17.0.0/16"


def _member(network, name):
    return next((m for m in network.status.get("peerings", ()) if m["name"] == name), {})


RULES = [
    {"namespaces": ["ops"], "peerOwnerIds": ["999999999999"]},
    {"namespaces": ["team-a", "shop-*"], "peerOwnerIds": [OTHER], "cidrs": ["10.16.0.0/12"]},
]


@pytest.mark.parametrize(
    ("namespace", "spec", "says"),
    [
        ("team-b", {}, "allow[1], does not list the namespace team-b"),
        ("shop-1", {"peerOwnerId": "222222222222"}, "allow[1], does not list the account 2222"),
        ("team-a", {"peerCIDR": "10.64.0.0/16"}, "allow[1], allows only 10.16.0.0/12"),
        ("team-a", {"peerCIDR": "10.20.0.0/16"}, "reserves 10.20.1.0/24"),
        ("team-a", {"gatewayEndpoints": [{"service": "s3"}]}, "only the network can put"),
        ("team-a", {"existingPeeringId": None, "takeOwnership": True}, "allowTakeOwnership"),
    ],
)
def test_what_no_rule_allows_is_refused_with_the_closest_rule(world, namespace, spec, says):
    network = world.network(allow=RULES, reservedCIDRs=["10.20.1.0/24"])
    if "takeOwnership" in spec:
        spec = spec | {"existingPeeringId": world.connection()}
    else:
        spec = world.peer() | spec
    peering = world.peering(namespace=namespace, **spec)

    message = peering.refused("NotAllowed")
    world.run(130)

    assert says in message
    assert "ops" not in message.split()
    assert not world.ack_objects()
    assert _member(network, "db") == {
        "namespace": namespace,
        "name": "db",
        "admitted": False,
        "reason": "NotAllowed",
        "message": message,
    }
    world.assert_quiet()


def test_a_public_range_is_refused_when_given_and_skipped_when_discovered(world):
    world.cloud.add_route(world.main, "0.0.0.0/0", world.target("nat"))
    world.network()
    given = world.peering("given", **world.peer("52.94.0.0/16"), peerCIDR="52.94.0.0/16")
    assert "private ranges" in given.refused("NotAllowed")

    peering = world.live(PEER, "52.95.0.0/16")

    assert peering.status["skippedCIDRs"] == ["52.95.0.0/16"]
    assert world.cloud.routes(world.main).keys() == {"0.0.0.0/0", PEER}


def test_a_route_never_enters_a_table_that_is_not_on_offer(world):
    offered = world.cloud.add_table(world.vpc, {"shared": "yes"})
    world.network(routeTableSelector={"tags": {"shared": "yes"}})

    named = world.peering("named", **world.peer(SECOND), routeTableSelector={"ids": [world.main]})
    peering = world.live()

    assert "does not let peerings use" in named.refused("NotAllowed")
    assert world.all_routes() == {world.main: {}, offered: {PEER: peering.id}}


@pytest.mark.parametrize("spec", [{}, {"peerCIDR": PEER}], ids=["discovered", "given"])
@pytest.mark.parametrize(
    "tighter",
    [
        {"allow": []},
        {"allow": [{"cidrs": ["10.99.0.0/16"]}]},
        {"reservedCIDRs": [PEER]},
        {"typo": 1},
    ],
)
def test_a_tightened_rule_freezes_a_live_peering_and_cuts_no_traffic(world, spec, tighter):
    network = world.network()
    peering = world.live(**spec)

    network.edit(**tighter)
    later = world.cloud.add_table(world.vpc)
    world.assert_quiet()

    assert peering.reason("Admitted") == ("NetworkInvalid" if "typo" in tighter else "NotAllowed")
    assert "typo" in tighter or not _member(network, "db")["admitted"]
    assert world.all_routes() == {world.main: {PEER: peering.id}, later: {}}
    network.edit(allow=[{}], reservedCIDRs=None, typo=None)
    peering.until_ready()
    assert world.cloud.routes(later) == {PEER: peering.id}


def test_a_table_that_leaves_the_offer_keeps_its_routes_until_their_peering_goes(world):
    network = world.network()
    peering = world.live()

    network.edit(routeTableSelector={"tags": {"shared": "yes"}})
    world.run(900)
    assert world.cloud.routes(world.main) == {PEER: peering.id}

    peering.delete()
    world.run(60)
    assert world.cloud.routes(world.main) == {}


def test_a_refused_edit_holds_the_last_good_state(world):
    world.network()
    world.live(SECOND, name="other", namespace="team-b")
    peering = world.live(PEER, SECOND, peerCIDR=PEER)
    before = world.all_routes()

    peering.edit(peerCIDR=SECOND).refused("DestinationTaken")
    world.assert_quiet()

    assert world.all_routes() == before


@pytest.mark.parametrize(
    ("destination", "account", "allowed"),
    [(SECOND, OTHER, True), ("10.100.0.0/16", OTHER, False), (SECOND, "222222222222", False)],
)
def test_an_owned_tables_own_routes_are_bound_by_the_rules(world, destination, account, allowed):
    world.network(allow=[{"peerOwnerIds": [OTHER]}], reservedCIDRs=["10.100.0.0/14"])
    id_ = world.cloud.request_peering(world.vpc, world.peer(SECOND, account=account)["peerVpcId"])
    world.cloud.accept(id_)
    table = {"name": "a", "routes": [{"destination": destination, "target": id_}]}

    peering = world.peering(**world.peer(), routeTables=[table])
    world.run(60)

    assert peering.reason("Admitted") == ("Admitted" if allowed else "NotAllowed")
    assert len(world.writes("CreateRoute")) == allowed


def test_a_named_subnet_whose_table_is_not_on_offer_is_never_ready(world):
    offered = world.cloud.add_table(world.vpc, {"shared": "yes"})
    subnets = [
        world.cloud.add_subnet(world.vpc, f"10.0.{n}.0/24", table)
        for n, table in enumerate((offered, None))
    ]
    network = world.network()
    live = world.live(routeTableSelector={"subnetIds": subnets})

    network.edit(routeTableSelector={"tags": {"shared": "yes"}})
    late = world.peering("late", **world.peer(SECOND), routeTableSelector={"subnetIds": subnets})

    assert f"the table of {subnets[1]}" in late.refused("NotAllowed")
    assert world.main in live.until("Routed", "NotAllowed")


def test_without_the_network_that_it_needs_a_peering_keeps_its_routes_and_takes_no_edit(world):
    world.restart_function(requireNetwork=True)
    network = world.network()
    peering = world.live()

    network.delete()
    peering.refused("NetworkRequired")
    peering.edit(peerCIDR="10.16.1.0/24")
    world.run(400)

    assert world.cloud.routes(world.main) == {PEER: peering.id}
    assert world.cloud.peerings() == {peering.id: "active"}
