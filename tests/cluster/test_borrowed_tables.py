"""Tables that something else built, with a network and without."""

import pytest

from function.clock import GRACE
from tests.cluster import aws
from tests.cluster.vpc_workspace import PATIENCE, PEER, SECOND, SLOW_POLL, eventually
from tests.cluster.waiting import stays, until
from tests.support.tables import crowd

either = pytest.mark.parametrize("governed", [False, True], ids=["lone", "network"])


@either
def test_route_is_added_and_removed_and_every_other_route_and_tag_is_as_before(shared, governed):
    cloud = shared.cloud
    crowd(shared.cloud, shared.vpc, aws.HOME, aws.REGION)
    routes, tags = cloud.routes(shared.main), cloud.tags(shared.main)
    if governed:
        shared.network()

    peering = shared.live()
    connection = peering.id
    assert cloud.routes(shared.main) == routes | {PEER: connection}
    peering.delete()
    shared.until_no_objects()
    shared.until_no_sets()

    assert (cloud.routes(shared.main), cloud.tags(shared.main)) == (routes, tags)
    ours = (*cloud.writes("ack"), *cloud.writes("writer"))
    touching = [call.action for call in ours if shared.main in str(call.params)]
    assert touching == ["CreateRoute", "DeleteRoute"]
    assert cloud.peerings(shared.vpc) == {connection: "deleted"}


@either
def test_deleted_route_is_restored_at_once_but_slowly_if_a_tool_keeps_deleting_it(shared, governed):
    if governed:
        shared.network()
    peering = shared.live()

    shared.cloud.delete_route(shared.main, PEER)
    shared.until_routes({shared.main: {PEER: peering.id}})
    shared.cloud.delete_route(shared.main, PEER)

    assert "Terraform" in peering.until("Routed", "RouteContested")
    stays(lambda: len(shared.route_writes()) == 2, "the third write waits", seconds=SLOW_POLL)


def test_subnets_with_no_association_get_the_main_table_routed_once(shared):
    other = shared.cloud.add_table(shared.vpc)
    subnets = [shared.cloud.add_subnet(shared.vpc, f"10.0.{n}.0/24") for n in (1, 2)]

    peering = shared.live(routeTableSelector={"subnetIds": subnets})

    assert shared.routes() == {shared.main: {PEER: peering.id}, other: {}}
    assert [table["id"] for table in peering.status["routeTables"]] == [shared.main]
    assert shared.route_writes() == ["CreateRoute"]


def test_existing_connection_follows_a_clusters_tables_and_outlives_the_peering(shared):
    cloud, tag = shared.cloud, {"kubernetes.io/cluster/shoot--a--b": "1"}
    first, connection = cloud.add_table(shared.vpc, tag), shared.connection()
    route = {PEER: connection}
    peering = shared.peering(existingPeeringId=connection, routeTableSelector={"tags": tag})
    peering.until_ready()

    second = cloud.add_table(shared.vpc, tag)
    shared.until_routes({shared.main: {}, first: route, second: route})
    peering.delete()
    shared.until_no_objects()
    shared.until_no_sets()

    assert cloud.peerings(shared.vpc) == {connection: "active"}
    assert shared.writes() == []
    assert shared.route_writes() == ["CreateRoute"] * 2 + ["DeleteRoute"] * 2


@pytest.mark.parametrize("network", ["no network", "a network in between"])
def test_route_made_by_hand_is_used_with_no_write_and_stays(shared, network):
    connection = shared.connection()
    shared.cloud.add_route(shared.main, PEER, connection)
    peering = shared.peering(existingPeeringId=connection).until_ready()
    if network != "no network":
        governor = shared.network()
        eventually(lambda: governor.status.get("peerings"), "the network to list the peering")

    # This takes back at once whatever the set holds for its own.
    peering.edit(manageRoutes=False).until_ready()
    stays(lambda: shared.cloud.routes(shared.main), "the route stays", seconds=5)
    peering.delete()
    shared.until_no_objects()
    shared.until_no_sets()

    assert shared.routes() == {shared.main: {PEER: connection}}
    assert shared.writes() + shared.writes("writer") == []


def test_blackhole_of_a_peering_that_is_made_again_is_replaced(shared):
    peer = shared.peer()
    first = shared.peering(**peer, deletionPolicy="Orphan").accepted().until_ready()
    ended = first.id
    first.delete()
    shared.until_no_objects()
    shared.until_no_sets()
    shared.cloud.delete_peering(ended)
    assert shared.cloud.route_state(shared.main, PEER) == "blackhole"

    again = shared.peering(**peer).accepted().until_ready()

    assert shared.routes() == {shared.main: {PEER: again.id}}
    assert shared.cloud.route_state(shared.main, PEER) == "active"


def test_table_that_its_owner_deletes_leaves_the_status_and_is_not_made_again(shared):
    table = shared.cloud.add_table(shared.vpc)
    peering = shared.live(routeTableSelector={"ids": [table, shared.main]})

    shared.cloud.delete_table(table)
    peering.until("AWSReachable", "StaleRead")
    until(
        lambda: len(peering.status["routeTables"]) == 1,
        "the table to leave the status",
        timeout=GRACE + PATIENCE,
    )

    assert peering.until_ready().status["routeTables"][0]["id"] == shared.main
    peering.delete()
    shared.until_no_objects()
    shared.until_no_sets()
    assert shared.cloud.tables(shared.vpc) == [shared.main]


def test_lone_peering_warns_of_the_traffic_that_it_takes_from_a_transit_gateway(shared):
    transit = shared.target("tgw")
    shared.cloud.add_route(shared.main, "10.0.0.0/8", transit)

    peering = shared.live()

    assert shared.routes() == {shared.main: {"10.0.0.0/8": transit, PEER: peering.id}}
    warning = f"{PEER} takes traffic from 10.0.0.0/8, which goes to {transit}, in {shared.main}"
    assert warning in peering.status["warnings"]


@either
def test_denied_write_is_named_in_the_status(shared, governed):
    if governed:
        shared.network()
    shared.fail("CreateRoute", party="writer", when=lambda params: shared.main in params.values())

    peering = shared.peering(**shared.peer()).accepted()

    assert "UnauthorizedOperation" in peering.until("Routed", "WriteFailed")
    assert not peering.ready


def test_orphans_connection_and_routes_stay(shared):
    network = shared.network()
    orphan = shared.live(deletionPolicy="Orphan")
    kept, other = orphan.id, shared.live(SECOND, name="other")
    ended = other.id

    orphan.delete()
    other.delete()

    shared.until_no_sets()
    shared.until_no_objects()
    eventually(lambda: not network.status["peerings"], "the network to list no peering")
    assert shared.routes() == {shared.main: {PEER: kept}}
    assert shared.cloud.peerings(shared.vpc) == {kept: "active", ended: "deleted"}
