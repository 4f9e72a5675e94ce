"""A network's life, and the lives of the peerings under it."""

import pytest
import yaml

from function.sandbox.kube import Ref
from function.state import keys
from tests.support.world import World

PEER = "10.16.0.0/16"
SECOND = "10.17.0.0/16"


def _routes_never_shrink(world):
    """Return a check for each step."""
    seen = set()

    def check():
        now = {(t, *route) for t, routes in world.all_routes().items() for route in routes.items()}
        assert seen <= now
        seen.update(now)

    check()
    return check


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


def test_the_install_requires_a_network():
    world = World(requireNetwork=True)
    peering = world.peering(**world.peer())
    peering.refused("NetworkRequired")

    world.apply(yaml.safe_load(peering.status["nextSteps"][0]))

    assert world.cloud.routes(peering.accepted().until_ready().world.main) == {PEER: peering.id}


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
