"""What one tenant cannot do to another, or learn of it."""

import json

import pytest

from function.state import keys
from tests.controller.sets import by_hand
from tests.support.world import OTHER, REGION

PEER = "10.16.0.0/16"
SECOND = "10.17.0.0/16"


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


@pytest.mark.parametrize("guess", [{}, {"peerOwnerId": "999999999999"}])
def test_a_stranger_learns_nothing_of_a_connection_by_naming_it(world, guess):
    world.network(allow=[{"namespaces": ["team-a"], "peerOwnerIds": ["222222222222"]}])
    id_ = world.connection()
    stranger = world.peering("spy", "team-b", existingPeeringId=id_, **guess)

    stranger.refused("NotAllowed")

    assert OTHER not in str(stranger.status)
    assert world.cloud.peering_vpcs(id_)[1] not in str(stranger.status)
