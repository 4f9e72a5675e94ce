"""Tenants of one VPC: cases 21 to 23 and 26, the network's policy, and what a tenant cannot do."""

import json

import pytest
import yaml

from function.sandbox.kube import Ref
from function.state import keys
from tests.controller.sets import by_hand
from tests.support.world import ACCOUNT, OTHER, REGION, World

PEER = "10.16.0.0/16"
SECOND = "10.17.0.0/16"


def _member(network, name):
    return next((m for m in network.status.get("peerings", ()) if m["name"] == name), {})


def _routes_never_shrink(world):
    """Return a check for each step."""
    seen = set()

    def check():
        now = {(t, *route) for t, routes in world.all_routes().items() for route in routes.items()}
        assert seen <= now
        seen.update(now)

    check()
    return check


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


def test_a_network_comes_and_goes_and_no_route_ever_leaves(world):
    world.cloud.add_table(world.vpc)
    first = world.live(name="first")
    check = _routes_never_shrink(world)
    second = world.peering("second", **world.peer(SECOND)).accepted()

    for _ in range(2):
        network = world.network()
        world.run(300, check)
        assert (first.ready, second.ready, len(network.status["peerings"])) == (True, True, 2)
        network.delete()
        world.run(300, check)

    assert list(world.all_routes().values()) == [{PEER: first.id, SECOND: second.id}] * 2
    world.assert_quiet()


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


def test_deleting_peerings_removes_their_routes_the_last_one_too(world):
    network = world.network()
    first, second = world.live(name="first"), world.live(SECOND, name="second", namespace="team-b")
    assert {q["name"]: q["used"] for q in network.status["quotas"]}["peeringsPerVpc"] == 2

    first.delete()
    world.run(40)
    assert world.cloud.routes(world.main) == {SECOND: second.id}
    second.delete()
    world.run(60)

    assert world.cloud.routes(world.main) == {}
    assert not world.ack_objects()
    assert network.status["peerings"] == []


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


def test_with_no_rule_nobody_peers(world):
    world.network(allow=[])

    assert "no allow rule" in world.peering(**world.peer()).refused("NotAllowed")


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


def test_the_install_requires_a_network():
    world = World(requireNetwork=True)
    peering = world.peering(**world.peer())
    peering.refused("NetworkRequired")

    world.apply(yaml.safe_load(peering.status["nextSteps"][0]))

    assert world.cloud.routes(peering.accepted().until_ready().world.main) == {PEER: peering.id}


@pytest.mark.parametrize(
    "forgery",
    ["nothing", "namespace", "peer", "range", "narrower", "table", "pending", "elsewhere", "junk"],
)
def test_a_forged_route_request_and_set_get_no_route(world, forgery):
    offered = world.cloud.add_table(world.vpc, {"shared": "yes"})
    rule = {"namespaces": ["team-*"], "peerOwnerIds": [OTHER]}
    world.network(allow=[rule], routeTableSelector={"tags": {"shared": "yes"}})
    victim = world.live(SECOND, name="victim", peerCIDR="10.17.8.0/24")
    peer = world.peer(SECOND, account="222222222222" if forgery == "peer" else OTHER)
    source = world.peer("10.1.0.0/16")["peerVpcId"] if forgery == "elsewhere" else world.vpc
    id_ = world.cloud.request_peering(source, peer["peerVpcId"])
    if forgery != "pending":
        world.cloud.accept(id_)

    cidr = {"range": "10.99.0.0/16", "narrower": "10.17.8.0/25"}.get(forgery, "10.17.1.0/24")
    selector = {"ids": [world.main]} if forgery == "table" else {}
    request = json.dumps({"destinations": [cidr], "selector": selector})
    ends = {
        "source": {"vpc": world.vpc, "region": REGION},
        "peer": {"vpc": peer["peerVpcId"], "region": REGION, "account": OTHER},
    }
    metadata = {
        "name": "forged",
        "namespace": "intruder" if forgery == "namespace" else "team-x",
        "labels": {keys.vpc_label(world.vpc): "true"},
        "annotations": {
            keys.OWNER: "team-a/victim",
            keys.ID: id_,
            keys.CONNECTION: json.dumps({"mode": "requested", "state": "active", **ends}),
            keys.ROUTE_REQUEST: "{" if forgery == "junk" else request,
            "services.k8s.aws/adopted": "true",
        },
    }
    api = "ec2.services.k8s.aws/v1alpha1"
    world.apply(
        {"apiVersion": api, "kind": "VPCPeeringConnection", "metadata": metadata, "spec": {}}
    )
    tables = [world.main if forgery == "table" else offered]
    by_hand(world, id_, "forged", metadata["namespace"], [cidr], tables)
    world.run(400)

    # The set is judged by its namespace and by AWS's word, whatever the request says.
    granted = {cidr: id_} if forgery in ("nothing", "junk") else {}
    assert world.all_routes() == {world.main: {}, offered: {"10.17.8.0/24": victim.id} | granted}
    assert victim.ready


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


@pytest.mark.parametrize("when", ["under the network", "while it was lone", "while pending"])
def test_a_paused_peering_blocks_nobody(world, when):
    if when != "while it was lone":
        world.network()
    paused = world.peering("paused", **world.peer()).pending()
    if when != "while pending":
        paused.accepted().until_ready()
    world.run(30)
    paused.pause()
    if when == "while it was lone":
        world.network()

    other = world.live(SECOND, name="other", namespace="team-b")

    theirs = {} if when == "while pending" else {PEER: paused.id}
    assert world.cloud.routes(world.main) == theirs | {SECOND: other.id}


def test_one_tenants_failing_route_does_not_starve_anothers(world):
    world.network()
    world.cloud.fail("CreateRoute", "Denied", when=lambda params: PEER in params.values())
    failing = world.peering("failing", **world.peer()).pending()
    other = world.peering("other", "team-b", **world.peer(SECOND)).pending()

    world.cloud.accept(failing.id)
    world.cloud.accept(other.id)

    other.until_ready(timeout=120)
    assert "Denied" in failing.until("Routed", "WriteFailed")


@pytest.mark.parametrize("how", ["withdrawing", "deleting", "taking over"])
def test_a_tenant_cannot_remove_anothers_connection_or_route(world, how):
    world.network(allow=[{"allowTakeOwnership": True}])
    victim = world.live(name="victim")
    taking = how == "taking over"
    rider = world.peering("victim", "team-b", existingPeeringId=victim.id, takeOwnership=taking)
    rider.refused("DuplicatePair") if taking else rider.until_ready()

    rider.edit(manageRoutes=False) if how == "withdrawing" else rider.delete()
    world.run(900)

    assert world.cloud.peerings() == {victim.id: "active"}
    assert world.cloud.routes(world.main) == {PEER: victim.id}
    assert not world.writes("DeleteRoute")


def test_taking_ownership_makes_the_connection_and_its_routes_the_peerings_own(world):
    id_ = world.connection()
    world.cloud.add_route(world.main, PEER, id_)
    world.cloud.set_tag(id_, "theirs", "1")
    world.network(allow=[{"allowTakeOwnership": True}])
    peering = world.peering(existingPeeringId=id_).until_ready()

    peering.edit(takeOwnership=True)
    world.assert_quiet()
    assert world.cloud.tags(id_).keys() == {"theirs", keys.OWNER_TAG, keys.CLUSTER_TAG}
    peering.delete()
    world.run(60)

    assert (world.cloud.peerings(), world.cloud.routes(world.main)) == ({id_: "deleted"}, {})


def test_the_networks_endpoints_go_on_the_tables_that_it_selects(world):
    private = world.cloud.add_table(world.vpc, {"tier": "private"})
    endpoint = {"service": "s3", "routeTableSelector": {"tags": {"tier": "private"}}}
    network = world.network(gatewayEndpoints=[endpoint]).until_ready()

    (record,) = world.cloud.endpoints(world.vpc).values()
    assert list(record.tables) == [private]
    assert {obj["metadata"]["namespace"] for obj in world.ack_objects()} == {"network"}
    network.delete()
    world.run(30)
    assert world.all_routes() == {world.main: {}, private: {}}


def test_of_two_networks_for_a_vpc_the_older_governs(world):
    world.network("old").until_ready()
    world.run(5)
    second = world.network("new", allow=[])

    assert "the network old" in second.refused("DuplicateNetwork")
    assert world.live().ready


def test_a_full_table_is_refused(world):
    world.cloud.add_route(
        world.main, world.cloud.add_prefix_list(ACCOUNT, REGION, [], 9), world.target("tgw")
    )
    world.network(quotas={"routesPerTable": 10})

    assert "10 routes" in world.peering(**world.peer(), peerCIDR=PEER).refused("QuotaExceeded")


def test_a_stale_listing_of_requests_withdraws_nothing(world):
    world.network()
    peering = world.live(PEER, SECOND, peerCIDR=PEER)
    (old,) = world.list("VPCPeeringConnection")
    peering.edit(peerCIDRs=[SECOND]).until_ready().pause()
    world.run(10)

    notes = {keys.ROUTE_REQUEST: old["metadata"]["annotations"][keys.ROUTE_REQUEST]}
    world.kube.patch(Ref.of(old), {"metadata": {"annotations": notes}}, "stale")
    world.run(120)

    assert world.cloud.routes(world.main).keys() == {PEER, SECOND}


@pytest.mark.parametrize("outage", [False, True])
def test_an_orphan_is_ready_only_when_its_routes_would_stay(world, outage):
    world.network()
    id_ = world.connection()
    peering = world.peering(existingPeeringId=id_).until_ready()
    if outage:
        world.cloud.fail("Describe*", "Unavailable", party="function", times=12)

    peering.edit(deletionPolicy="Orphan").until_ready().delete()
    world.run(900)

    assert world.cloud.routes(world.main) == {PEER: id_}


@pytest.mark.parametrize("how", ["withdrawing", "deleting"])
def test_a_later_user_of_an_orphans_connection_cannot_remove_its_route(world, how):
    world.network()
    orphan = world.live(deletionPolicy="Orphan")
    id_ = orphan.id
    orphan.delete()
    rider = world.peering("rider", "team-b", existingPeeringId=id_).until_ready()
    world.run(60)

    rider.edit(manageRoutes=False) if how == "withdrawing" else rider.delete()
    world.run(900)

    assert world.cloud.routes(world.main) == {PEER: id_}


def test_a_frozen_peering_keeps_a_route_that_its_fellow_user_withdraws(world):
    network, id_ = world.network(), world.connection()
    first = world.peering("first", "team-b", existingPeeringId=id_).until_ready()
    frozen = world.peering(existingPeeringId=id_).until_ready()
    network.edit(allow=[{"namespaces": ["team-b"]}])
    frozen.refused("NotAllowed")

    first.edit(manageRoutes=False)
    world.run(900)
    assert world.cloud.routes(world.main) == {PEER: id_}

    frozen.delete()
    world.run(60)
    assert world.cloud.routes(world.main) == {}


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


def test_a_vendors_connection_cannot_be_taken_from_the_tenant_that_accepted_it(world):
    world.network(allow=[{"allowTakeOwnership": True}])
    peer = world.peer()
    id_ = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.peering(role="Accepter", **peer).until_ready()

    taker = world.peering("taker", "team-b", existingPeeringId=id_, takeOwnership=True)
    taker.refused("DuplicatePair")
    taker.delete()
    world.run(120)

    assert world.cloud.peerings() == {id_: "active"}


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


def test_a_route_added_by_hand_for_a_waiting_peering_stays(world):
    id_ = world.connection(SECOND)
    world.controller.stopped = True
    second = world.peering("second", existingPeeringId=id_)
    second.until("Routed", "WaitingForRoutes")
    world.run(30)
    world.cloud.add_route(world.main, SECOND, id_)
    world.controller.restart()
    second.until_ready()

    world.network()
    world.run(120)
    second.delete()
    world.run(900)

    assert world.cloud.routes(world.main)[SECOND] == id_


def test_a_tenant_loses_control_of_its_endpoint_on_shared_tables_when_a_network_comes(world):
    spec = {"routeTables": [{"name": "a"}], "routeTableSelector": {}}
    peering = world.live(**spec, gatewayEndpoints=[{"service": "s3"}])
    network = world.network().until_ready()
    deny = {"Statement": [{"Effect": "Deny", "Principal": "*", "Action": "*", "Resource": "*"}]}

    peering.edit(gatewayEndpoints=[{"service": "s3", "policy": deny}]).refused("NotAllowed")
    world.run(120)

    ((id_, endpoint),) = world.cloud.endpoints(world.vpc).items()
    assert "Deny" not in endpoint.policy
    assert world.main in endpoint.tables
    assert id_ in network.status["warnings"][0]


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


@pytest.mark.parametrize("guess", [{}, {"peerOwnerId": "999999999999"}])
def test_a_stranger_learns_nothing_of_a_connection_by_naming_it(world, guess):
    world.network(allow=[{"namespaces": ["team-a"], "peerOwnerIds": ["222222222222"]}])
    id_ = world.connection()
    stranger = world.peering("spy", "team-b", existingPeeringId=id_, **guess)

    stranger.refused("NotAllowed")

    assert OTHER not in str(stranger.status)
    assert world.cloud.peering_vpcs(id_)[1] not in str(stranger.status)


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
