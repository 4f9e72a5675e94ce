"""Tables and gateway endpoints that a peering creates and owns."""

import json

import pytest

from tests.support.world import ACCOUNT, REGION

S3 = "pl-68a54001"
PEER = "10.16.0.0/16"
ACK = "ec2.services.k8s.aws/v1alpha1"


def _ack(kind, name, **spec):
    metadata = {"name": name, "namespace": "team-a"}
    return {"apiVersion": ACK, "kind": kind, "metadata": metadata, "spec": spec}


def _endpoint(world):
    (id_,) = world.cloud.endpoints(world.vpc)
    return id_


def test_a_table_and_an_endpoint_that_need_each_other_are_both_created(world):
    specs = []
    world.kube.on_write.append(lambda o: o["kind"] == "RouteTable" and specs.append(o["spec"]))
    peering = world.live(routeTables=[{"name": "a"}], gatewayEndpoints=[{"service": "s3"}])
    nat = world.target("nat")

    routes = [{"destination": "0.0.0.0/0", "target": nat}]
    peering.edit(routeTables=[{"name": "a", "routes": routes}]).until_ready()

    expected = {PEER: peering.id, S3: _endpoint(world), "0.0.0.0/0": nat}
    assert world.cloud.routes(peering.table("a")) == expected
    assert peering.status["routeTables"][0]["awsManagedPrefixLists"] == [S3]
    assert specs[0]["routes"] == [], "a table starts empty"
    assert "pl-" not in str(specs)
    world.assert_quiet()


def test_endpoints_do_not_wait_for_the_peer(world):
    spec = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "dynamodb"}]}
    peering = world.peering(**world.peer(), **spec)

    peering.until("EndpointsReady", "Available")

    assert peering.phase == "PendingAcceptance"


def test_a_route_to_a_missing_gateway_leaks_no_table_and_quotes_aws(world):
    routes = [{"destination": "0.0.0.0/0", "target": "nat-0123456789abcdef0"}]
    peering = world.peering(**world.peer(), routeTables=[{"name": "a", "routes": routes}])
    peering.accepted()
    world.run(3600)

    assert len(world.cloud.tables(world.vpc)) == 2, "the main table, and one"
    assert peering.reason("Routed") == "WriteFailed"
    assert "InvalidNatGatewayID.NotFound" in peering.status["message"]
    assert world.cloud.routes(peering.table("a")) == {PEER: peering.id}
    assert len(peering.events("WriteFailed")) == 1


def test_an_endpoint_moves_from_one_table_to_another(world):
    def on(name):
        return [{"service": "s3", "routeTables": [name]}]

    peering = world.live(routeTables=[{"name": "a"}, {"name": "b"}], gatewayEndpoints=on("a"))
    endpoint = _endpoint(world)

    peering.edit(gatewayEndpoints=on("b")).until_ready()

    assert world.cloud.routes(peering.table("a")) == {PEER: peering.id}
    assert world.cloud.routes(peering.table("b")) == {PEER: peering.id, S3: endpoint}
    assert not [call for call in world.cloud.writes("ack") if call.error]


def test_a_removed_policy_goes_back_to_allowing_all(world):
    statement = {"Effect": "Deny", "Principal": "*", "Action": "s3:PutObject", "Resource": "*"}
    strict = [{"service": "s3", "policy": {"Statement": [statement]}}]
    peering = world.live(routeTables=[{"name": "a"}], gatewayEndpoints=strict)

    def effect():
        policy = world.cloud.endpoints(world.vpc)[_endpoint(world)].policy
        return json.loads(policy)["Statement"][0]["Effect"]

    assert effect() == "Deny"
    peering.edit(gatewayEndpoints=[{"service": "s3"}])
    world.run(10)
    assert effect() == "Allow"


def test_a_vpc_its_subnets_and_a_peering_settle_from_one_apply(world):
    peer = world.peer(account=ACCOUNT)
    for name, cidr in (("a", "10.50.0.0/24"), ("b", "10.50.1.0/24")):
        refs = {
            "vpcRef": {"from": {"name": "app"}},
            "routeTableRefs": [{"from": {"name": f"db-{name}"}}],
        }
        world.apply(_ack("Subnet", name, cidrBlock=cidr, **refs))
    peering = world.peering(
        sourceVpcRef={"name": "app"},
        peerVpcId=peer["peerVpcId"],
        routeTables=[{"name": "a"}, {"name": "b"}],
        gatewayEndpoints=[{"service": "s3"}],
    )
    assert "team-a/app does not exist" in peering.until("Admitted", "WaitingForReference")
    world.apply(_ack("VPC", "app", cidrBlocks=["10.50.0.0/16"]))
    peering.until_ready()
    world.run(300)

    (endpoint,) = world.cloud.endpoints(peering.status["sourceVpcId"])
    for name in ("a", "b"):
        subnet = world.get("Subnet", name, "team-a")["status"]["subnetID"]
        assert world.cloud.lookup(subnet, "10.16.1.1") == peering.id
        assert world.cloud.routes(peering.table(name))[S3] == endpoint


def test_a_referenced_target_is_awaited_and_a_vanished_reference_withdraws_nothing(world):
    nat = world.target("nat")
    routes = [{"destination": "0.0.0.0/0", "targetRef": {"kind": "NATGateway", "name": "out"}}]
    peering = world.peering(**world.peer(), routeTables=[{"name": "a", "routes": routes}])
    assert "NATGateway team-a/out" in peering.accepted().until("Routed", "WaitingForReference")

    gateway = _ack("NATGateway", "out")
    world.apply(gateway)
    world.kube.apply_status(gateway | {"status": {"natGatewayID": nat}}, "ack")
    peering.until_ready()
    world.delete("NATGateway", "out", "team-a")
    peering.until("Routed", "WaitingForReference")

    assert world.cloud.routes(peering.table("a")) == {PEER: peering.id, "0.0.0.0/0": nat}


def test_routes_that_read_back_differently_are_not_recreated_at_each_sync(world):
    customers = world.cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/16"], 5)
    routes = [
        {"destination": "172.16.0.0/16", "target": world.target("i")},
        {"destination": "172.17.0.0/16", "target": world.target("vpce")},
        {"destination": customers, "target": world.target("tgw")},
    ]
    world.live(routeTables=[{"name": "a", "routes": routes}])
    world.run(120)
    before = len(world.writes())

    world.ack.restart()
    world.assert_quiet()

    assert len(world.writes()) == before


@pytest.mark.parametrize("damage", ["route", "tag", "table", "endpoint"])
def test_what_is_deleted_by_hand_comes_back(world, damage):
    peering = world.live(routeTables=[{"name": "a"}], gatewayEndpoints=[{"service": "s3"}])
    table = peering.table("a")
    world.run(200)
    if damage in ("endpoint", "table"):
        world.cloud.delete_endpoint(_endpoint(world))
    {
        "route": lambda: world.cloud.delete_route(table, PEER),
        "tag": lambda: world.cloud.delete_tag(table, "peering.fn.crossplane.io/owner"),
        "table": lambda: world.cloud.delete_table(table),
        "endpoint": lambda: None,
    }[damage]()
    world.run(600)

    assert peering.ready
    assert world.cloud.routes(peering.table("a")) == {PEER: peering.id, S3: _endpoint(world)}
    assert world.cloud.tags(peering.table("a"))["peering.fn.crossplane.io/owner"]
    assert len(world.cloud.tables(world.vpc)) == 2
    world.assert_quiet()


def test_a_blackhole_in_an_owned_table_is_not_ready(world):
    nat = world.target("nat")
    routes = [{"destination": "0.0.0.0/0", "target": nat}]
    peering = world.live(routeTables=[{"name": "a", "routes": routes}])

    world.cloud.delete_target(nat)

    assert "blackhole" in peering.until("Routed", "RouteInactive")
    assert not peering.ready


def test_a_table_leaves_only_when_its_subnets_and_endpoints_have(world):
    tables = [{"name": "a"}, {"name": "b"}]
    peering = world.live(routeTables=tables, gatewayEndpoints=[{"service": "s3"}])
    table = peering.table("b")
    world.apply(_ack("Subnet", "s", vpcID=world.vpc, cidrBlock="10.0.1.0/24", routeTables=[table]))
    world.run(5)
    subnet = world.get("Subnet", "s", "team-a")["status"]["subnetID"]

    peering.edit(routeTables=tables[:1])
    world.run(300)
    assert subnet in peering.status["warnings"][0]
    assert world.cloud.routes(table).keys() == {PEER, S3}, "its subnet keeps its traffic"

    world.delete("Subnet", "s", "team-a")
    world.run(120)
    assert table not in world.cloud.tables(world.vpc)
    assert not [call for call in world.cloud.writes("ack") if call.error]
    assert peering.ready


def test_a_name_that_is_taken_is_refused_and_the_other_object_is_untouched(world):
    world.apply(_ack("RouteTable", "db-a", vpcID=world.vpc))
    world.run(5)
    theirs = world.get("RouteTable", "db-a", "team-a")

    peering = world.peering(**world.peer(), routeTables=[{"name": "a"}])

    assert "team-a/db-a exists already" in peering.refused("NameTaken")
    assert world.ack_objects() == [theirs]


def test_tags_stay_text_and_reach_everything(world):
    tags = {"cost-center": 42, "note": "a; $(b) <c> 'd'", "Name": "orders"}
    table = {"name": "a", "tags": {"tier": "private"}}
    peering = world.live(tags=tags, routeTables=[table], gatewayEndpoints=[{"service": "s3"}])

    owner = {"peering.fn.crossplane.io/owner": "function-vpc-peering/team-a/db"}
    owner["peering.fn.crossplane.io/cluster"] = world.kube.cluster_id
    common = {"cost-center": "42", "note": tags["note"]} | owner
    assert world.cloud.tags(peering.id) == common | {"Name": "orders"}
    assert world.cloud.tags(_endpoint(world)) == common | {"Name": "team-a/db-s3"}
    assert world.cloud.tags(peering.table("a")) == common | {
        "Name": "team-a/db-a",
        "tier": "private",
        "peering.fn.crossplane.io/table": "a",
    }


def test_an_edited_range_stays_until_its_successor_is_there(world):
    peering = world.live(peerCIDR="10.16.4.0/24", routeTables=[{"name": "a"}])
    fault = world.cloud.fail("CreateRoute", "UnauthorizedOperation", party="ack")

    peering.edit(peerCIDR=PEER).until("Routed", "WriteFailed")
    assert world.cloud.routes(peering.table("a")) == {"10.16.4.0/24": peering.id}

    fault.clear()
    peering.until_ready()
    world.assert_quiet()
    assert world.cloud.routes(peering.table("a")) == {PEER: peering.id}


@pytest.mark.parametrize("kind", ["nat", "i"])
def test_a_mistyped_target_gives_the_route_its_old_one_back(world, kind):
    def default(target):
        broken = {"destination": "172.16.0.0/12", "target": "tgw-0123456789abcdef0"}
        routes = [{"destination": "0.0.0.0/0", "target": target}]
        return [{"name": "a", "routes": [broken, *routes] if "0123" in target else routes}]

    old, new = world.target(kind), world.target("nat")
    peering = world.live(routeTables=default(old))
    table = peering.table("a")

    peering.edit(routeTables=default("nat-0123456789abcdef0"))
    world.run(2)
    assert world.cloud.routes(table)["0.0.0.0/0"] == old
    world.run(10)
    before = len(world.writes())
    world.run(1200)
    assert f"goes to {old} as before: InvalidNatGatewayID.NotFound" in peering.status["message"]
    assert len(world.writes()) == before, "it is not tried again by itself"

    peering.edit(routeTables=default(new)).until_ready()
    world.assert_quiet()
    assert world.cloud.routes(table) == {PEER: peering.id, "0.0.0.0/0": new}


def test_a_route_to_an_aws_owned_prefix_list_settles_and_points_to_endpoints(world):
    routes = [{"destination": S3, "target": world.target("nat")}]
    peering = world.peering(**world.peer(), routeTables=[{"name": "a", "routes": routes}])

    peering.accepted()
    world.assert_quiet()

    assert "use gatewayEndpoints" in peering.status["message"]


def test_a_route_and_a_tag_that_are_added_by_hand_go_at_acks_next_sync(world):
    peering = world.live(routeTables=[{"name": "a"}])
    table = peering.table("a")
    before = world.cloud.routes(table), world.cloud.tags(table)
    world.cloud.add_route(table, "192.168.0.0/24", world.target("nat"))
    world.cloud.set_tag(table, "by", "hand")

    world.ack.restart()
    world.run(120)

    assert (world.cloud.routes(table), world.cloud.tags(table)) == before
