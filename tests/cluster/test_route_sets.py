"""The real route controller, in scenarios that disturb no other."""

import itertools

import pytest

from function import api
from function.sandbox.kube import Invalid, Ref
from tests.cluster import aws
from tests.cluster.stage import PEER, SECOND, SLOW_POLL, eventually
from tests.cluster.waiting import stays

INSIDE = "10.16.5.0/24"


def test_a_busy_table_loses_no_edit_and_the_deletion_leaves_no_route(stage):
    cloud = stage.cloud
    node, turns, nodes = stage.target("i"), itertools.count(), {}

    def ours():
        routes = stage.routes()[stage.main]
        assert {to: via for to, via in routes.items() if to != PEER} == nodes
        turn = next(turns)
        assert cloud.tags(stage.main) == ({"turn": str(turn - 1)} if turn else {})
        cloud.set_tag(stage.main, "turn", str(turn))
        if nodes.pop(cidr := f"100.96.{turn % 3}.0/24", None):
            cloud.delete_route(stage.main, cidr)
        else:
            cloud.add_route(stage.main, cidr, node)
            nodes[cidr] = stage.routes()[stage.main][cidr]
        return PEER in routes

    peering = stage.peering(**stage.peer()).accepted()
    eventually(lambda: ours() and peering.ready, "the route")
    events = stage.kube.list("v1", "Event", stage.namespace)
    assert f"added 1 route: {PEER} in {stage.main}" in [event["message"] for event in events]
    peering.delete()
    eventually(lambda: not (ours() or stage.sets()), "the route to go")
    assert stage.route_writes() == ["CreateRoute", "DeleteRoute"]


@pytest.mark.parametrize("when", ["from the start", "by retargeting", "by propagation"])
def test_another_tools_route_to_our_destination_is_reported_and_left(stage, when):
    cloud = stage.cloud
    peering = stage.live() if when == "by retargeting" else None
    gateway = stage.target("vgw")
    with cloud.lock:
        if peering:
            cloud.delete_route(stage.main, PEER)
        cloud.add_route(stage.main, PEER, gateway, propagated=when == "by propagation")
    stage.forget_calls()
    # If the function could read the peer, it would refuse before any request.
    peering = peering or stage.peering(**stage.peer(account="999900001111")).accepted()

    assert gateway in peering.until("Routed", "DestinationTaken")
    peering.delete()
    stage.until_no_sets()
    assert (stage.routes(), stage.route_writes()) == ({stage.main: {PEER: gateway}}, [])


@pytest.mark.parametrize("code", ["RequestLimitExceeded", "UnauthorizedOperation", "stale"])
def test_the_finalizer_waits_for_a_good_read_and_lets_go_of_a_table_that_is_gone(stage, code):
    table = stage.cloud.add_table(stage.vpc)
    peering = stage.live()
    if code == "stale":
        fault = stage.distort(
            "DescribeRouteTables", lambda item: None if item["VpcId"] == stage.vpc else item
        )
    else:
        fault = stage.fail("DescribeRouteTables", code, party="writer", when=stage.is_about)
    eventually(lambda: stage.set_reasons() != ["Routed"], "the fault to show")
    peering.delete()
    stage.cloud.delete_table(table)

    stays(lambda: stage.sets() and stage.routes()[stage.main], "it waits", seconds=SLOW_POLL)
    fault.clear()
    stage.until_no_sets()
    assert stage.routes() == {stage.main: {}}


@pytest.mark.parametrize("how", ["foreground", "background", "namespace"])
def test_each_way_of_deleting_leaves_no_route(stage, how):
    stage.delete_by(how, stage.live())
    stage.until_no_sets()
    assert stage.routes() == {stage.main: {}}


def test_a_shared_route_outlives_its_writer_and_goes_with_its_last_two_users(stage):
    connection = stage.connection()
    first, *rest = (stage.peering(n, existingPeeringId=connection).until_ready() for n in "abc")
    eventually(lambda: stage.set_reasons() == ["Routed"] * 3, "three sets")

    first.delete()
    eventually(lambda: len(stage.sets()) == 2, "its set to go")
    assert stage.route_writes() == ["CreateRoute"]

    for peering in rest:
        stage.kube.delete(peering.ref)
    stage.until_no_sets()
    assert stage.routes() == {stage.main: {}}


def test_a_refused_peering_that_is_set_to_orphan_leaves_its_routes(stage):
    network = stage.network()
    peering = stage.live()
    routes = stage.routes()
    network.edit(allow=[{"namespaces": ["others"]}])
    peering.refused("NotAllowed")

    peering.edit(deletionPolicy="Orphan")
    eventually(lambda: stage.sets()[0]["spec"]["deletionPolicy"] == "Orphan", "the set to know")
    peering.delete()
    stage.until_no_sets()
    assert stage.routes() == routes


def test_it_backs_off_from_a_tool_that_keeps_deleting_its_route(stage):
    peering = stage.live()
    for _ in range(2):
        stage.until_routes({stage.main: {PEER: peering.id}})
        stage.cloud.delete_route(stage.main, PEER)
    assert "inline routes" in peering.until("Routed", "RouteContested")
    assert stage.route_writes() == ["CreateRoute"] * 2
    stage.until_routes({stage.main: {PEER: peering.id}})


def test_ipv6_that_aws_spells_another_way_is_written_once(stage):
    key = "DestinationIpv6CidrBlock"
    stage.cloud.add_cidr(stage.vpc, "2600:1f14:0:100::/56")
    long = {"2600:1f18:0:2a00::/56": {key: "2600:1F18:0000:2A00:0:0:0:0/56"}}
    stage.distort(
        "DescribeRouteTables",
        lambda table: table | {"Routes": [r | long.get(r.get(key), {}) for r in table["Routes"]]},
    )
    stage.peering(peerVpcId=stage.add_vpc(PEER, *long)).until_ready()
    eventually(lambda: stage.set_reasons() == ["Routed"], "the set to be Ready")
    assert stage.route_writes() == ["CreateRoute"] * 2


@pytest.mark.parametrize("code", ["RequestLimitExceeded", "RouteLimitExceeded"])
def test_a_range_stays_until_its_successor_is_there(stage, code):
    peering = stage.live()
    fault = stage.fail("CreateRoute", code, party="writer", when=stage.is_about)
    assert code in peering.edit(peerCIDRs=[INSIDE]).until("Routed", "WriteFailed")
    assert stage.routes() == {stage.main: {PEER: peering.id}}

    fault.clear()
    peering.until_ready()
    assert stage.routes() == {stage.main: {INSIDE: peering.id}}


def test_a_paused_peerings_route_is_not_put_back_after_the_policy_was_tightened(stage):
    network = stage.network()
    peering = stage.live()
    peering.pause(True)
    network.edit(allow=[{"namespaces": ["others"]}])
    stage.cloud.delete_route(stage.main, PEER)

    eventually(lambda: stage.set_reasons() == ["NotAllowed"], "the refusal")
    assert stage.route_writes() == ["CreateRoute"]
    peering.pause(False)


def _set(stage, name, connection, table, cidr=PEER, **spec):
    routes = [{"destinations": [cidr], "routeTableIds": [table]}]
    base = {"region": aws.REGION, "vpcId": stage.vpc, "connectionId": connection, "routes": routes}
    return stage.create(api.ROUTE_SET, name, base | spec)


def test_wrong_sets_say_why_and_delay_no_other(stage):
    connection = stage.connection()
    elsewhere = stage.cloud.main_table(stage.add_vpc(SECOND))
    pending = stage.cloud.request_peering(stage.vpc, stage.peer(SECOND)["peerVpcId"])
    wrong = {
        "TableNotInVpc": _set(stage, "table", connection, elsewhere),
        "ConnectionNotActive": _set(stage, "pending", pending, stage.main, SECOND),
        "AWSError": _set(stage, "account", connection, stage.main, accountId="999900001111"),
    }
    _set(stage, "right", connection, stage.main).until_ready()

    for reason, each in wrong.items():
        assert each.until("Ready", reason)
    assert stage.route_writes() == ["CreateRoute"]


@pytest.mark.parametrize(
    "change",
    [
        {"region": aws.FAR_REGION},
        {"accountId": aws.PARTNER},
        {"vpcId": "vpc-0f1e2d3c4b5a69788"},
        {"connectionId": "pcx-0123456789abcdef0"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_api_server_keeps_a_sets_place_fixed(stage, change):
    obj = _set(stage, "a", stage.connection(), stage.main).document
    with pytest.raises(Invalid, match=f"{next(iter(change))} is immutable"):
        stage.kube.patch(Ref.of(obj), {"spec": change})


def test_another_account_is_written_through_the_role(stage):
    vpc = stage.add_vpc("10.1.0.0/16", account=aws.VENDOR)
    stage.network(vpcId=vpc, accountId=aws.VENDOR)
    peering = stage.live(namespace=stage.add_namespace(aws.VENDOR), sourceVpcId=vpc)
    assert list(stage.routes(vpc).values()) == [{PEER: peering.id}]
    assert {call.caller.account for call in stage.calls("CreateRoute", "writer")} == {aws.VENDOR}
