"""Under a network, what one tenant takes or breaks is not taken from the others."""

import functools

import pytest

from function.api import CLAIMED, PEERING
from function.compose.wire import encode
from tests.support.world import ACCOUNT, REGION, World

PEER = "10.16.0.0/16"


def _slices(number, count):
    return [f"10.{number}.{n}.0/24" for n in range(count)]


def _asking(world, number, count, namespace="greedy"):
    peer = world.peer(f"10.{number}.0.0/16")
    return world.peering(f"p{number}", namespace, **peer, peerCIDRs=_slices(number, count))


def test_a_networks_answer_does_not_grow_with_its_peerings_routes(monkeypatch):
    # A twentieth of the tables, and of Crossplane's limit, of a VPC with 100.
    monkeypatch.setattr(encode, "MAX_RESPONSE", encode.MAX_RESPONSE // 20)
    world = World(validate=False)
    for _ in range(4):
        world.cloud.add_table(world.vpc)
    network = world.network()
    greedy = [_asking(world, number, 50).accepted() for number in range(20, 25)]

    world.live()
    world.run_until(lambda: all(peering.ready for peering in greedy), 2000)

    assert network.ready
    assert not network.events("TooLarge")


def test_a_rule_caps_a_namespaces_routes(world):
    network = world.network(allow=[{"maxRoutes": 5}])
    first = _asking(world, 20, 3).accepted().until_ready()

    second = _asking(world, 21, 3)

    assert "greedy may have 5 routes in a table" in second.refused("QuotaExceeded")
    _asking(world, 22, 5, "modest").accepted().until_ready()
    second.edit(peerCIDRs=_slices(21, 2)).accepted().until_ready()
    first.edit(peerCIDRs=_slices(20, 4)).refused("QuotaExceeded")
    world.run(100)
    assert len(world.cloud.routes(world.main)) == 10
    assert (second.ready, network.ready) == (True, True)


def test_a_cap_holds_for_ranges_that_are_only_discovered_and_for_owned_tables(world):
    world.network(allow=[{"maxRoutes": 1}])
    peer = world.peer("10.16.0.0/16", "10.17.0.0/16")

    world.peering(**peer).accepted().refused("QuotaExceeded")
    own = world.live("10.18.0.0/16", "10.19.0.0/16", name="own", routeTables=[{"name": "a"}])

    assert world.cloud.routes(world.main) == {}
    assert len(world.cloud.routes(own.table("a"))) == 2, "its own table is nobody else's room"


def test_a_lowered_cap_cuts_nothing(world):
    network = world.network()
    peerings = [_asking(world, number, 3).accepted().until_ready() for number in (20, 21)]

    network.edit(allow=[{"maxRoutes": 1, "maxPeerings": 1}])
    world.run(600)

    assert len(world.cloud.routes(world.main)) == 6
    assert [peering.ready for peering in peerings] == [True, False]


@pytest.mark.parametrize("lag", [0, 3], ids=["in turn", "on the same read"])
def test_a_rule_caps_a_namespaces_peerings(world, lag):
    world.network(
        allow=[{"maxPeerings": 1}, {"namespaces": ["big"], "maxPeerings": 2}]
    ).until_ready()
    world.crossplane.lag = lag
    first, second = _asking(world, 20, 1), _asking(world, 21, 1)
    big = [_asking(world, number, 1, "big") for number in (22, 23)]

    assert "greedy may have 1 peering" in second.refused("QuotaExceeded")
    for peering in (first, *big):
        peering.accepted().until_ready()
    first.delete()
    second.accepted().until_ready()


def test_the_network_says_who_uses_a_quota_that_runs_short(world):
    network = world.network(quotas={"routesPerTable": 10})
    world.live()
    world.run(60)
    assert network.warnings == ""

    _asking(world, 20, 7).accepted().until_ready()
    world.run(60)

    assert "9 of its 10 routesPerTable; by namespace: greedy 7, team-a 1" in network.warnings
    assert network.status["namespaces"] == [
        {"name": "greedy", "peerings": 1, "routes": 7, "tables": 0},
        {"name": "team-a", "peerings": 1, "routes": 1, "tables": 0},
    ]


def _held_and_used(world, **network):
    network = world.network(**network)
    holder = world.live(peerCIDR="10.16.1.0/24")
    user = world.peering("rider", "team-b", existingPeeringId=holder.id)
    return network, holder, user


def test_another_namespace_that_uses_a_connection_is_named(world):
    network, holder, user = _held_and_used(world, allowShadowing=True)
    user.until_ready()
    world.run(120)

    assert f"{holder.id} is also used by 1 peering of other namespaces" in holder.warnings
    assert "team-b" not in str(holder.status)
    assert f"team-b/rider uses {holder.id} of team-a/db" in network.warnings


def test_a_network_can_forbid_that(world):
    _network, holder, user = _held_and_used(world, allowConnectionSharing=False)

    assert "allowConnectionSharing" in user.refused("NotAllowed")
    world.peering("second", existingPeeringId=holder.id, peerCIDR="10.16.2.0/24").until_ready()
    world.peering(
        "free", "team-b", existingPeeringId=world.connection("10.17.0.0/16")
    ).until_ready()
    assert PEER not in world.cloud.routes(world.main)


def test_forbidding_it_later_freezes_the_user_and_cuts_nothing(world):
    network, holder, user = _held_and_used(world)
    user.until_ready()

    network.edit(allowConnectionSharing=False)
    user.refused("NotAllowed")
    table = world.cloud.add_table(world.vpc)
    world.run(600)

    assert PEER in world.cloud.routes(world.main)
    assert world.cloud.routes(table) == {"10.16.1.0/24": holder.id}


def test_the_network_reports_a_connection_that_has_lost_its_owner(world):
    network, holder, user = _held_and_used(world)
    id_ = user.until_ready().id
    world.live("10.17.0.0/16", name="gone").delete()
    world.connection("10.18.0.0/16")

    holder.delete()
    user.delete()
    world.run(120)

    (warning,) = network.status["warnings"]
    assert f"{id_} is active, but the peering team-a/db that made it is gone" in warning
    assert sum("is gone" in event.message for event in network.events("Notice")) == 1


def _nested(depth):
    return functools.reduce(lambda inner, _: {"a": inner}, range(depth), {})


@pytest.mark.parametrize("kind", [PEERING, CLAIMED])
@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"gatewayEndpoints": [{"service": "s3", "policy": {"Statement": _nested(40)}}]}, "policy"),
        ({"typo": _nested(100)}, "typo"),
    ],
    ids=["a policy", "an unknown field"],
)
def test_a_deeply_nested_value_refuses_only_its_peering(world, spec, field, kind):
    network = world.network()
    vpc = world.cloud.add_vpc(ACCOUNT, REGION, ["10.1.0.0/16"])
    world.restart_function(ackNamespace="team-b")

    deep = world.peering("deep", "team-b", kind, sourceVpcId=vpc, **world.peer(), **spec)

    assert field in deep.refused("InvalidSpec")
    world.live()
    world.run(120)
    assert network.ready
    assert not network.events("ComposeResources")


def test_two_sides_of_a_connection_and_a_lagging_listing_raise_no_warning(world):
    peer = world.peer(account=ACCOUNT)
    networks = [world.network(), world.network("far", vpcId=peer["peerVpcId"])]
    world.run(20)
    world.crossplane.lag = 14
    far = {"sourceVpcId": peer["peerVpcId"], "peerVpcId": world.vpc, "role": "Accepter"}

    sides = [world.peering(**peer), world.create(PEERING, "far", far, "team-b")]
    world.run(15)
    world.crossplane.lag = 0
    world.run(200)

    assert all(xr.ready for xr in (*networks, *sides))
    assert [event.message for event in world.crossplane.events if event.reason == "Notice"] == []


def test_a_peering_at_its_cap_goes_on_after_a_restore(world):
    world.network(allow=[{"maxPeerings": 1}])
    peering = world.live()

    world.restore()

    peering.until_ready()
    world.assert_quiet()


@pytest.mark.parametrize("cap", [{"maxPeerings": 1}, {"maxRoutes": 1}], ids=str)
def test_what_a_namespace_has_orphaned_counts_against_its_cap(world, cap):
    world.network(allow=[cap])
    orphan = world.live(deletionPolicy="Orphan")
    orphan.delete()
    world.run(60)

    world.peering("more", **world.peer("10.17.0.0/16"), peerCIDR="10.17.0.0/16").refused(
        "QuotaExceeded"
    )

    world.apply(orphan.document)
    orphan.until_ready()


@pytest.mark.parametrize("allowed", [True, False])
def test_an_owned_tables_route_to_anothers_connection_is_a_use_of_it(world, allowed):
    network = world.network(allowConnectionSharing=allowed)
    holder = world.live(peerCIDR="10.16.1.0/24")
    table = {"name": "a", "routes": [{"destination": PEER, "target": holder.id}]}

    user = world.peering("rider", "team-b", **world.peer("10.17.0.0/16"), routeTables=[table])
    world.run(120)

    assert user.reason("Admitted") == ("Admitted" if allowed else "NotAllowed")
    assert (f"team-b/rider uses {holder.id}" in network.warnings) == allowed
    assert (f"{holder.id} is also used by 1 peering" in holder.warnings) == allowed


@pytest.mark.parametrize(("most", "listed"), [(5000, {"db", "refused"}), (0, {"db"})])
def test_only_a_large_network_stops_listing_the_refused(world, monkeypatch, most, listed):
    monkeypatch.setattr("function.compose.network.call._MOST_ROWS", most)
    network = world.network(allow=[{"namespaces": ["team-a"]}])
    world.live()
    world.peering("refused", "team-b", **world.peer("10.17.0.0/16")).refused("NotAllowed")

    world.run(200)

    assert {each["name"] for each in network.status["peerings"]} == listed
