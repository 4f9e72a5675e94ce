"""Tables that something else built, with a network and without."""

import pytest

from function.clock import GRACE
from tests.cluster import aws
from tests.cluster.stage import PATIENCE, PEER, SECOND, SLOW_POLL, eventually
from tests.cluster.waiting import stays, until
from tests.support.tables import crowd

either = pytest.mark.parametrize("governed", [False, True], ids=["lone", "network"])


@either
def test_route_is_added_and_removed_and_every_other_route_and_tag_is_as_before(stage, governed):
    cloud = stage.cloud
    crowd(stage.cloud, stage.vpc, aws.HOME, aws.REGION)
    routes, tags = cloud.routes(stage.main), cloud.tags(stage.main)
    if governed:
        stage.network()

    peering = stage.live()
    connection = peering.id
    assert cloud.routes(stage.main) == routes | {PEER: connection}
    peering.delete()
    stage.until_no_objects()
    stage.until_no_sets()

    assert (cloud.routes(stage.main), cloud.tags(stage.main)) == (routes, tags)
    ours = (*cloud.writes("ack"), *cloud.writes("writer"))
    touching = [call.action for call in ours if stage.main in str(call.params)]
    assert touching == ["CreateRoute", "DeleteRoute"]
    assert cloud.peerings(stage.vpc) == {connection: "deleted"}


@either
def test_deleted_route_is_restored_at_once_but_slowly_if_a_tool_keeps_deleting_it(stage, governed):
    if governed:
        stage.network()
    peering = stage.live()

    stage.cloud.delete_route(stage.main, PEER)
    stage.until_routes({stage.main: {PEER: peering.id}})
    stage.cloud.delete_route(stage.main, PEER)

    assert "Terraform" in peering.until("Routed", "RouteContested")
    stays(lambda: len(stage.route_writes()) == 2, "the third write waits", seconds=SLOW_POLL)


def test_subnets_with_no_association_get_the_main_table_routed_once(stage):
    other = stage.cloud.add_table(stage.vpc)
    subnets = [stage.cloud.add_subnet(stage.vpc, f"10.0.{n}.0/24") for n in (1, 2)]

    peering = stage.live(routeTableSelector={"subnetIds": subnets})

    assert stage.routes() == {stage.main: {PEER: peering.id}, other: {}}
    assert [table["id"] for table in peering.status["routeTables"]] == [stage.main]
    assert stage.route_writes() == ["CreateRoute"]


def test_existing_connection_follows_a_clusters_tables_and_outlives_the_peering(stage):
    cloud, tag = stage.cloud, {"kubernetes.io/cluster/shoot--a--b": "1"}
    first, connection = cloud.add_table(stage.vpc, tag), stage.connection()
    route = {PEER: connection}
    peering = stage.peering(existingPeeringId=connection, routeTableSelector={"tags": tag})
    peering.until_ready()

    second = cloud.add_table(stage.vpc, tag)
    stage.until_routes({stage.main: {}, first: route, second: route})
    peering.delete()
    stage.until_no_objects()
    stage.until_no_sets()

    assert cloud.peerings(stage.vpc) == {connection: "active"}
    assert stage.writes() == []
    assert stage.route_writes() == ["CreateRoute"] * 2 + ["DeleteRoute"] * 2


@pytest.mark.parametrize("network", ["no network", "a network in between"])
def test_route_made_by_hand_is_used_with_no_write_and_stays(stage, network):
    connection = stage.connection()
    stage.cloud.add_route(stage.main, PEER, connection)
    peering = stage.peering(existingPeeringId=connection).until_ready()
    if network != "no network":
        governor = stage.network()
        eventually(lambda: governor.status.get("peerings"), "the network to list the peering")

    # This takes back at once whatever the set holds for its own.
    peering.edit(manageRoutes=False).until_ready()
    stays(lambda: stage.cloud.routes(stage.main), "the route stays", seconds=5)
    peering.delete()
    stage.until_no_objects()
    stage.until_no_sets()

    assert stage.routes() == {stage.main: {PEER: connection}}
    assert stage.writes() + stage.writes("writer") == []


def test_blackhole_of_a_peering_that_is_made_again_is_replaced(stage):
    peer = stage.peer()
    first = stage.peering(**peer, deletionPolicy="Orphan").accepted().until_ready()
    ended = first.id
    first.delete()
    stage.until_no_objects()
    stage.until_no_sets()
    stage.cloud.delete_peering(ended)
    assert stage.cloud.route_state(stage.main, PEER) == "blackhole"

    again = stage.peering(**peer).accepted().until_ready()

    assert stage.routes() == {stage.main: {PEER: again.id}}
    assert stage.cloud.route_state(stage.main, PEER) == "active"


def test_table_that_its_owner_deletes_leaves_the_status_and_is_not_made_again(stage):
    table = stage.cloud.add_table(stage.vpc)
    peering = stage.live(routeTableSelector={"ids": [table, stage.main]})

    stage.cloud.delete_table(table)
    peering.until("AWSReachable", "StaleRead")
    until(
        lambda: len(peering.status["routeTables"]) == 1,
        "the table to leave the status",
        timeout=GRACE + PATIENCE,
    )

    assert peering.until_ready().status["routeTables"][0]["id"] == stage.main
    peering.delete()
    stage.until_no_objects()
    stage.until_no_sets()
    assert stage.cloud.tables(stage.vpc) == [stage.main]


def test_lone_peering_warns_of_the_traffic_that_it_takes_from_a_transit_gateway(stage):
    transit = stage.target("tgw")
    stage.cloud.add_route(stage.main, "10.0.0.0/8", transit)

    peering = stage.live()

    assert stage.routes() == {stage.main: {"10.0.0.0/8": transit, PEER: peering.id}}
    warning = f"{PEER} takes traffic from 10.0.0.0/8, which goes to {transit}, in {stage.main}"
    assert warning in peering.status["warnings"]


@either
def test_denied_write_is_named_in_the_status(stage, governed):
    if governed:
        stage.network()
    stage.fail("CreateRoute", party="writer", when=lambda params: stage.main in params.values())

    peering = stage.peering(**stage.peer()).accepted()

    assert "UnauthorizedOperation" in peering.until("Routed", "WriteFailed")
    assert not peering.ready


def test_orphans_connection_and_routes_stay(stage):
    network = stage.network()
    orphan = stage.live(deletionPolicy="Orphan")
    kept, other = orphan.id, stage.live(SECOND, name="other")
    ended = other.id

    orphan.delete()
    other.delete()

    stage.until_no_sets()
    stage.until_no_objects()
    eventually(lambda: not network.status["peerings"], "the network to list no peering")
    assert stage.routes() == {stage.main: {PEER: kept}}
    assert stage.cloud.peerings(stage.vpc) == {kept: "active", ended: "deleted"}
