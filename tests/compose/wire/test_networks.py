"""Which networks a call is sent. Whichever they are, the right one's rules hold at once."""

import pytest

from function import api
from function.compose.wire import structs
from function.sandbox.kube import Ref
from function.state import keys
from tests.support import calls
from tests.support.world import ACCOUNT, OTHER, REGION

NOBODY = [{"namespaces": ["nobody"]}]


@pytest.fixture(params=[(2, 0), (2, 3), (2, 4)], ids=str)
def world(world, request):
    world.crossplane.version = request.param
    world.join(OTHER)
    world.network("far-away", vpcId=world.cloud.add_vpc(ACCOUNT, REGION, ["10.9.0.0/16"]))
    yield world
    assert not [event for event in world.crossplane.events if event.reason == "ComposeResources"]


def _routed_back(world):
    peering = world.live()
    table = world.cloud.main_table(peering.status["peerVpcId"])
    world.cloud.add_route(table, "10.0.0.0/16", peering.id)
    world.run(200)
    return peering


def _sent(world, name="db"):
    """Return the names of the networks that an XR's next reconcile is sent."""
    answers = calls.last_request(world, name).required_resources.values()
    items = (item.resource for answer in answers for item in answer.items)
    networks = (each for each in items if structs.text(each, "kind") == api.NETWORK)
    return {structs.text(structs.child(each, "metadata"), "name") for each in networks}


def _next_verdict(world, peering):
    calls.last_request(world)
    return peering.condition("Admitted")


def test_a_peering_is_sent_its_own_network_alone(world):
    world.network()
    _routed_back(world)

    assert _sent(world) == {"prod"}


def test_a_peering_between_two_networks_is_sent_those_two(world):
    peer = world.peer(account=ACCOUNT)
    world.network()
    world.network("theirs", vpcId=peer["peerVpcId"])
    world.peering(**peer).until_ready()
    world.run(200)

    assert _sent(world) == {"prod", "theirs"}


def test_an_edit_holds_at_the_next_reconcile_even_if_the_network_is_paused(world):
    network = world.network()
    peering = _routed_back(world)

    network.pause().edit(allow=NOBODY)

    assert _next_verdict(world, peering)["reason"] == "NotAllowed"


def test_a_new_network_holds_before_it_is_reconciled(world):
    peering = _routed_back(world)

    world.network(allow=NOBODY).pause()

    assert _next_verdict(world, peering)["reason"] == "NotAllowed"


@pytest.mark.parametrize("again", [False, True], ids=["deleted", "made again"])
def test_the_next_oldest_network_takes_over_at_once(world, again):
    first = world.network()
    peering = _routed_back(world)
    world.network("second", allow=NOBODY).refused("DuplicateNetwork")
    world.run(5)

    world.kube.patch(Ref.of(first.object), {"metadata": {"finalizers": None}}, "test")
    first.delete()
    if again:
        world.network()

    assert "the network second has no rule" in _next_verdict(world, peering)["message"]


def test_a_record_that_names_a_younger_network_gains_nothing(world):
    network = world.network()
    peering = _routed_back(world)
    world.network("lax").refused("DuplicateNetwork")
    (obj,) = world.list("VPCPeeringConnection")
    record = obj["metadata"]["annotations"][keys.FINDINGS].replace('"prod"', '"lax"')
    assert "lax" in record

    network.edit(allow=NOBODY)
    world.kube.patch(Ref.of(obj), {"metadata": {"annotations": {keys.FINDINGS: record}}}, "test")

    assert _next_verdict(world, peering)["reason"] == "NotAllowed"


def test_the_first_advice_for_a_peer_obeys_its_new_network(world):
    world.network()
    peering = _routed_back(world)
    peer = peering.status["peerVpcId"]

    world.network("theirs", vpcId=peer, accountId=OTHER, routeTableSelector={"tags": {"a": "b"}})
    world.cloud.delete_route(world.cloud.main_table(peer), "10.0.0.0/16")
    peering.until("ReturnRouted", "NoReturnRoute")

    steps = str(peering.status["nextSteps"])
    assert "the network theirs does not offer that table" in steps
    assert "create-route" not in steps


def test_a_network_that_has_long_governed_is_seldom_sent_the_others(world):
    world.network().until_ready()
    world.run(200)

    sent = [_sent(world, "prod") for _ in range(12)]

    assert {"prod", "far-away"} in sent
    assert sent.count(set()) >= 6
