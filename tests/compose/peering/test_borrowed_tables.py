"""Tables that something else built, with a network and without."""

import itertools

import pytest

from function.sandbox.cloud.prefix_lists import CLOUDFRONT
from tests.controller.sets import owned
from tests.support.tables import crowd
from tests.support.world import ACCOUNT, REGION, World

PEER = "10.16.0.0/16"
S3 = "pl-68a54001"


@pytest.fixture(params=["lone", "network"])
def either(request, world):
    """Run a test without a network, and with one."""
    return world.network() if request.param == "network" else None


def _delete(peering):
    peering.delete()
    peering.world.run(400)


def test_the_shortest_manifest_routes_every_table_and_later_ones(world, either):
    world.cloud.add_table(world.vpc)
    peering = world.live(peerCIDR=PEER)
    world.cloud.add_table(world.vpc)
    world.run(90)

    assert list(world.all_routes().values()) == [{PEER: peering.id}] * 3
    assert [table["routed"] for table in peering.status["routeTables"]] == [True] * 3
    world.assert_quiet()


def test_every_kind_of_route_and_tag_is_as_before(world, either):
    crowd(world.cloud, world.vpc, ACCOUNT, REGION)
    routes, tags = world.cloud.routes(world.main), world.cloud.tags(world.main)

    peering = world.live()
    assert world.cloud.routes(world.main) == routes | {PEER: peering.id}
    _delete(peering)

    assert (world.cloud.routes(world.main), world.cloud.tags(world.main)) == (routes, tags)
    touching = [call.action for call in world.writes() if world.main in str(call.params)]
    assert touching == ["CreateRoute", "DeleteRoute"]


@pytest.mark.parametrize("wait", [0, 120], ids=["before a poll", "after it"])
def test_a_foreign_change_at_rest_survives_a_restart_of_the_controllers(world, either, wait):
    peering, transit = world.live(), world.target("tgw")
    world.run(60)
    world.cloud.add_route(world.main, "172.16.0.0/12", transit)
    world.cloud.set_tag(world.main, "team", "net")
    world.run(wait)

    world.ack.restart()
    world.controller.restart()
    world.assert_quiet()

    assert world.cloud.routes(world.main) == {PEER: peering.id, "172.16.0.0/12": transit}
    assert world.cloud.tags(world.main) == {"team": "net"}


def test_a_route_deleted_by_hand_is_restored(world, either):
    peering = world.live()
    world.run(60)

    world.cloud.delete_route(world.main, PEER)
    world.run(80)

    assert world.cloud.routes(world.main) == {PEER: peering.id}
    assert not peering.events("RouteContested")


def test_selection_by_id_subnet_and_tag(world, either):
    cloud = world.cloud
    private = cloud.add_table(world.vpc, {"tier": "private-a", "odd": "[x]?"})
    public = cloud.add_table(world.vpc, {"tier": "public"})
    loose = [cloud.add_subnet(world.vpc, f"10.0.{n}.0/24", tags={"app": "x"}) for n in (1, 2)]
    cloud.add_subnet(world.vpc, "10.0.3.0/24", public, tags={"app": "web"})
    selectors = [
        ({"ids": [public]}, {public}),
        ({"tags": {"tier": "priv*"}}, {private}),
        ({"tags": {"odd": "[x]?"}}, {private}),
        ({"subnetIds": loose}, {world.main}),
        ({"subnetTags": {"app": "*"}}, {world.main, public}),
        ({"subnetTags": {"app": "*"}, "tags": {"tier": "*"}}, {public}),
        ({}, {world.main, private, public}),
    ]
    peering = world.live(routeTableSelector=selectors[0][0])

    for selector, expected in selectors:
        peering.edit(routeTableSelector=selector).until_ready()
        world.run(40)
        assert {table for table, routes in world.all_routes().items() if routes} == expected
        assert [table["id"] for table in peering.status["routeTables"]] == sorted(expected)


def test_a_selector_that_matches_nothing_is_never_ready(world, either):
    peering = world.peering(**world.peer(), routeTableSelector={"tags": {"tier": "none"}})

    assert "none matches" in peering.accepted().until("Routed", "NoTables")
    world.run(300)
    assert not peering.ready


def test_a_table_of_another_vpc_is_refused(world, either):
    peer = world.peer(account=ACCOUNT)
    theirs = world.cloud.main_table(peer["peerVpcId"])

    assert theirs in world.peering(**peer, routeTableSelector={"ids": [theirs]}).refused(
        "TableNotInVpc"
    )


def test_an_existing_connection_follows_a_clusters_tables(world, either):
    tag = {"kubernetes.io/cluster/shoot--a--b": "1"}
    first, id_ = world.cloud.add_table(world.vpc, tag), world.connection()
    peering = world.peering(existingPeeringId=id_, routeTableSelector={"tags": tag}).until_ready()

    second = world.cloud.add_table(world.vpc, tag)
    world.run(90)
    assert world.all_routes() == {world.main: {}, first: {PEER: id_}, second: {PEER: id_}}

    _delete(peering)
    assert world.cloud.peerings() == {id_: "active"}
    assert not any(world.all_routes().values())


def test_the_routes_of_a_deleted_user_of_a_connection_go_at_once(world, either):
    world.peering(existingPeeringId=world.connection()).until_ready().delete()

    world.run(15)
    assert PEER not in world.cloud.routes(world.main)


@pytest.mark.parametrize("network", ["never", "before", "in between"])
def test_a_route_made_by_hand_is_used_and_left(world, network):
    id_ = world.connection()
    world.cloud.add_route(world.main, PEER, id_)
    if network == "before":
        world.network()
    peering = world.peering(existingPeeringId=id_).until_ready()
    if network == "in between":
        world.network()
    world.run(120)

    _delete(peering)

    assert world.cloud.routes(world.main) == {PEER: id_}
    assert not world.writes()


def test_the_blackhole_of_a_peering_that_is_made_again_is_replaced(world):
    peering = world.live()
    peering.edit(deletionPolicy="Orphan").until_ready().delete()
    world.run(60)
    world.cloud.delete_peering(world.cloud.routes(world.main)[PEER])
    assert world.cloud.route_state(world.main, PEER) == "blackhole"

    world.apply(peering.document)
    peering.accepted().until_ready()

    assert world.cloud.routes(world.main) == {PEER: peering.id}
    assert world.cloud.route_state(world.main, PEER) == "active"


def test_an_ended_connection_loses_its_routes_but_a_strangers_blackhole_stays(world, either):
    theirs = world.connection("10.99.0.0/16")
    world.cloud.add_route(world.main, "10.99.0.0/16", theirs)
    peering = world.live()

    world.cloud.delete_peering(theirs)
    world.cloud.delete_peering(peering.id)
    world.assert_quiet()

    assert world.cloud.routes(world.main) == {"10.99.0.0/16": theirs}


def test_a_table_that_its_owner_deletes_is_dropped_and_never_made_again(world, either):
    table = world.cloud.add_table(world.vpc)
    peering = world.live(routeTableSelector={"ids": [table, world.main]})

    world.cloud.delete_table(table)
    world.ack.restart()
    world.assert_quiet()

    assert [entry["id"] for entry in peering.status["routeTables"]] == [world.main]
    assert peering.ready
    assert owned(world) == {(world.main, PEER)}
    assert not world.writes("CreateRouteTable")


def test_a_lone_peering_warns_of_the_traffic_that_it_diverts(world):
    transit = world.target("tgw")
    world.cloud.add_route(world.main, "10.0.0.0/8", transit)

    peering = world.live()
    world.run(300)

    warning = f"{PEER} takes traffic from 10.0.0.0/8, which goes to {transit}, in {world.main}"
    assert warning in peering.status["warnings"]
    assert [event.message for event in peering.events("Notice")].count(warning) == 1


def test_a_write_that_is_denied_for_good_says_why(world, either):
    fault = world.cloud.fail("CreateRoute", "UnauthorizedOperation", party="writer")
    peering = world.peering(**world.peer()).accepted()

    world.run(3600)
    assert fault.hits < 20
    assert peering.reason("Routed") == "WriteFailed"
    assert "UnauthorizedOperation" in peering.status["message"]
    fault.clear()
    peering.until_ready(timeout=3700)


def test_a_route_that_another_tool_keeps_deleting_is_fought_for_ever_more_slowly(world, either):
    def terraform():
        if PEER in world.cloud.routes(world.main):
            world.cloud.delete_route(world.main, PEER)

    peering = world.peering(**world.peer()).accepted()

    world.run(3600, terraform)
    assert peering.reason("Routed") == "RouteContested"
    times = [call.time for call in world.writes("CreateRoute")]
    waits = [later - earlier for earlier, later in itertools.pairwise(times[1:])]
    assert [round(wait / 30) for wait in waits[:5]] == [1, 2, 4, 8, 16]


@pytest.mark.parametrize("spec", [{}, {"routeTables": [{"name": "a"}]}], ids=["borrowed", "owned"])
@pytest.mark.parametrize("governed", [False, True], ids=["lone", "network"])
def test_a_read_that_still_shows_the_connection_pending_removes_nothing(governed, spec):
    world = World(replicas=2)
    if governed:
        world.network()
    peering = world.peering(**world.peer(), **spec).pending()
    world.run(100)
    world.cloud.accept(peering.id)
    before = peering.until_ready().world.all_routes()

    world.cloud.lag("function", 90)
    peering.until("AWSReachable", "StaleRead")
    world.run(300)

    assert world.all_routes() == before
    assert not world.writes("DeleteRoute")
    assert peering.ready


@pytest.mark.parametrize("existing", [False, True], ids=["made", "existing"])
def test_an_orphans_connection_and_routes_stay(world, either, existing):
    spec = {"existingPeeringId": world.connection()} if existing else world.peer()
    peering = world.peering(deletionPolicy="Orphan", **spec)
    id_ = (peering if existing else peering.accepted()).until_ready().id
    world.run(30)

    peering.delete()
    world.run(900)

    assert world.cloud.peerings() == {id_: "active"}
    assert world.cloud.routes(world.main) == {PEER: id_}


def test_the_setting_manage_routes_overrides_every_spec():
    world = World(manageRoutes=False)
    peering = world.live(routeTables=[{"name": "a"}], routeTableSelector={})

    assert peering.reason("Routed") == "RoutesNotManaged"
    assert not world.writes("CreateRoute")


def test_an_edited_range_is_added_before_the_old_one_is_removed(world, either):
    subnet = world.cloud.add_subnet(world.vpc, "10.0.1.0/24")
    peering = world.live(peerCIDR=PEER)

    peering.edit(peerCIDR="10.16.4.0/24").until_ready()
    world.run(60)

    assert world.cloud.routes(world.main) == {"10.16.4.0/24": peering.id}
    actions = [call.action for call in world.writes() if call.action.endswith("Route")]
    assert actions == ["CreateRoute", "CreateRoute", "DeleteRoute"]
    assert world.cloud.lookup(subnet, "10.16.4.1") == peering.id


def test_an_endpoint_joins_the_borrowed_tables_that_have_none(world):
    served = world.cloud.add_table(world.vpc)
    theirs = world.cloud.add_endpoint(world.vpc, "s3", [served])

    peering = world.live(gatewayEndpoints=[{"service": "s3"}])

    (ours,) = world.cloud.endpoints(world.vpc).keys() - {theirs}
    assert world.all_routes() == {
        world.main: {PEER: peering.id, S3: ours},
        served: {PEER: peering.id, S3: theirs},
    }
    peering.edit(manageRoutes=False).until_ready()
    assert world.all_routes() == {world.main: {S3: ours}, served: {S3: theirs}}
    world.assert_quiet()


def test_tables_that_others_manage_are_skipped_and_listed_with_the_route_to_add(world, either):
    edge = world.cloud.add_table(world.vpc)
    world.cloud.associate_gateway(edge, world.target("igw"))
    metadata = {"name": "theirs", "namespace": "infra"}
    api = "ec2.services.k8s.aws/v1alpha1"
    world.apply(
        {
            "apiVersion": api,
            "kind": "RouteTable",
            "metadata": metadata,
            "spec": {"vpcID": world.vpc},
        }
    )
    another = world.live("10.17.0.0/16", name="other", routeTables=[{"name": "a"}]).table("a")
    managed = world.get("RouteTable", "theirs", "infra")["status"]["routeTableID"]

    peering = world.live()
    world.assert_quiet()

    skipped = {t["id"] for t in peering.status["routeTables"] if "skipped" in t}
    assert skipped == {edge, managed, another}
    assert "other-a" not in str(peering.status)
    assert {table for table, routes in world.all_routes().items() if PEER in routes} == {world.main}
    assert (
        f"aws ec2 create-route --region {REGION} --route-table-id {managed}"
        f" --destination-cidr-block {PEER} --vpc-peering-connection-id {peering.id}"
    ) in [step.splitlines()[0] for step in peering.status["nextSteps"]]


@pytest.mark.parametrize("wait", range(0, 16, 3))
@pytest.mark.parametrize("spec", [{}, {"peerCIDR": PEER}], ids=["discovered", "given"])
def test_routes_follow_acceptance_within_35_seconds(world, either, spec, wait):
    for _ in range(11):
        world.cloud.add_table(world.vpc)
    peering = world.peering(**world.peer(), **spec).pending()
    world.run(60 + wait)

    world.cloud.accept(peering.id)

    assert world.run_until(lambda: all(world.all_routes().values()), timeout=35)


def test_an_ended_peering_whose_route_is_already_gone_lets_go_of_the_table(world, either):
    peering = world.live()
    world.run(60)

    world.cloud.delete_peering(peering.id)
    world.cloud.delete_route(world.main, PEER)
    world.run(240)

    assert owned(world) == set()


@pytest.mark.parametrize("source", ["vgw", "eni"], ids=["a gateway", "a route server"])
def test_a_route_that_was_learned_uses_no_quota(world, source):
    world.cloud.add_route(world.main, "172.16.0.0/12", world.target(source), propagated=True)

    network = world.network().until_ready()

    assert {q["name"]: q["used"] for q in network.status["quotas"]}["routesPerTable"] == 1


def test_a_prefix_list_of_aws_counts_by_its_weight(world):
    world.cloud.add_route(world.main, CLOUDFRONT, world.target("igw"))
    world.cloud.add_endpoint(world.vpc, "s3", [world.main])
    network = world.network(quotas={"routesPerTable": 57}).until_ready()

    assert {q["name"]: q["used"] for q in network.status["quotas"]}["routesPerTable"] == 57
    world.peering(**world.peer(), peerCIDR=PEER).refused("QuotaExceeded")


@pytest.mark.parametrize("field", ["ids", "subnetIds"])
def test_a_peering_that_names_a_skipped_table_is_not_ready(world, field):
    table = world.live("10.17.0.0/16", name="other", routeTables=[{"name": "a"}]).table("a")
    subnet = world.cloud.add_subnet(world.vpc, "10.0.1.0/24", table)
    selector = {field: [table if field == "ids" else subnet]}
    peering = world.peering(**world.peer(), routeTableSelector=selector).accepted()

    peering.until("Routed", "TableHasWriter")

    assert (peering.ready, PEER in world.cloud.routes(table)) == (False, False)


def test_a_table_that_outlived_its_peering_is_skipped_until_its_tag_goes(world):
    spec = {"routeTables": [{"name": "a"}], "deletionPolicy": "Orphan"}
    orphan = world.live("10.17.0.0/16", name="other", **spec)
    table = orphan.table("a")
    orphan.delete()
    world.live()
    world.run(120)
    assert PEER not in world.cloud.routes(table)

    world.cloud.delete_tag(table, "peering.fn.crossplane.io/table")
    world.run_until(lambda: PEER in world.cloud.routes(table), 120)
