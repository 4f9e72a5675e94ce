"""The real route controller, in scenarios that disturb no other."""

import itertools

import pytest

from function import api
from function.sandbox.kube import Invalid, Ref
from tests.cluster import aws
from tests.cluster.vpc_workspace import PEER, SECOND, SLOW_POLL, eventually
from tests.cluster.waiting import stays

INSIDE = "10.16.5.0/24"


def test_a_busy_table_loses_no_edit_and_the_deletion_leaves_no_route(shared):
    cloud = shared.cloud
    node, turns, nodes = shared.target("i"), itertools.count(), {}

    def ours():
        routes = shared.routes()[shared.main]
        assert {to: via for to, via in routes.items() if to != PEER} == nodes
        turn = next(turns)
        assert cloud.tags(shared.main) == ({"turn": str(turn - 1)} if turn else {})
        cloud.set_tag(shared.main, "turn", str(turn))
        if nodes.pop(cidr := f"100.96.{turn % 3}.0/24", None):
            cloud.delete_route(shared.main, cidr)
        else:
            cloud.add_route(shared.main, cidr, node)
            nodes[cidr] = shared.routes()[shared.main][cidr]
        return PEER in routes

    peering = shared.peering(**shared.peer()).accepted()
    eventually(lambda: ours() and peering.ready, "the route")
    events = shared.kube.list("v1", "Event", shared.namespace)
    assert f"added 1 route: {PEER} in {shared.main}" in [event["message"] for event in events]
    peering.delete()
    eventually(lambda: not (ours() or shared.sets()), "the route to go")
    assert shared.route_writes() == ["CreateRoute", "DeleteRoute"]


@pytest.mark.parametrize("when", ["from the start", "by retargeting", "by propagation"])
def test_another_tools_route_to_our_destination_is_reported_and_left(shared, when):
    cloud = shared.cloud
    peering = shared.live() if when == "by retargeting" else None
    gateway = shared.target("vgw")
    with cloud.lock:
        if peering:
            cloud.delete_route(shared.main, PEER)
        cloud.add_route(shared.main, PEER, gateway, propagated=when == "by propagation")
    shared.forget_calls()
    # If the function could read the peer, it would refuse before any request.
    peering = peering or shared.peering(**shared.peer(account="999900001111")).accepted()

    assert gateway in peering.until("Routed", "DestinationTaken")
    peering.delete()
    shared.until_no_sets()
    assert (shared.routes(), shared.route_writes()) == ({shared.main: {PEER: gateway}}, [])


@pytest.mark.parametrize("code", ["RequestLimitExceeded", "UnauthorizedOperation", "stale"])
def test_the_finalizer_waits_for_a_good_read_and_lets_go_of_a_table_that_is_gone(shared, code):
    table = shared.cloud.add_table(shared.vpc)
    peering = shared.live()
    if code == "stale":
        fault = shared.distort(
            "DescribeRouteTables", lambda item: None if item["VpcId"] == shared.vpc else item
        )
    else:
        fault = shared.fail("DescribeRouteTables", code, party="writer", when=shared.is_about)
    eventually(lambda: shared.set_reasons() != ["Routed"], "the fault to show")
    peering.delete()
    shared.cloud.delete_table(table)

    stays(lambda: shared.sets() and shared.routes()[shared.main], "it waits", seconds=SLOW_POLL)
    fault.clear()
    shared.until_no_sets()
    assert shared.routes() == {shared.main: {}}


@pytest.mark.parametrize("how", ["foreground", "background", "namespace"])
def test_each_way_of_deleting_leaves_no_route(shared, how):
    shared.delete_by(how, shared.live())
    shared.until_no_sets()
    assert shared.routes() == {shared.main: {}}


def test_a_shared_route_outlives_its_writer_and_goes_with_its_last_two_users(shared):
    connection = shared.connection()
    first, *rest = (shared.peering(n, existingPeeringId=connection).until_ready() for n in "abc")
    eventually(lambda: shared.set_reasons() == ["Routed"] * 3, "three sets")

    first.delete()
    eventually(lambda: len(shared.sets()) == 2, "its set to go")
    assert shared.route_writes() == ["CreateRoute"]

    for peering in rest:
        shared.kube.delete(peering.ref)
    shared.until_no_sets()
    assert shared.routes() == {shared.main: {}}


def test_a_refused_peering_that_is_set_to_orphan_leaves_its_routes(shared):
    network = shared.network()
    peering = shared.live()
    routes = shared.routes()
    network.edit(allow=[{"namespaces": ["others"]}])
    peering.refused("NotAllowed")

    peering.edit(deletionPolicy="Orphan")
    eventually(lambda: shared.sets()[0]["spec"]["deletionPolicy"] == "Orphan", "the set to know")
    peering.delete()
    shared.until_no_sets()
    assert shared.routes() == routes


def test_it_backs_off_from_a_tool_that_keeps_deleting_its_route(shared):
    peering = shared.live()
    for _ in range(2):
        shared.until_routes({shared.main: {PEER: peering.id}})
        shared.cloud.delete_route(shared.main, PEER)
    assert "inline routes" in peering.until("Routed", "RouteContested")
    assert shared.route_writes() == ["CreateRoute"] * 2
    shared.until_routes({shared.main: {PEER: peering.id}})


def test_ipv6_that_aws_spells_another_way_is_written_once(shared):
    key = "DestinationIpv6CidrBlock"
    shared.cloud.add_cidr(shared.vpc, "2600:1f14:0:100::/56")
    long = {"2600:1f18:0:2a00::/56": {key: "2600:1F18:0000:2A00:0:0:0:0/56"}}
    shared.distort(
        "DescribeRouteTables",
        lambda table: table | {"Routes": [r | long.get(r.get(key), {}) for r in table["Routes"]]},
    )
    shared.peering(peerVpcId=shared.add_vpc(PEER, *long)).until_ready()
    eventually(lambda: shared.set_reasons() == ["Routed"], "the set to be Ready")
    assert shared.route_writes() == ["CreateRoute"] * 2


@pytest.mark.parametrize("code", ["RequestLimitExceeded", "RouteLimitExceeded"])
def test_a_range_stays_until_its_successor_is_there(shared, code):
    peering = shared.live()
    fault = shared.fail("CreateRoute", code, party="writer", when=shared.is_about)
    assert code in peering.edit(peerCIDRs=[INSIDE]).until("Routed", "WriteFailed")
    assert shared.routes() == {shared.main: {PEER: peering.id}}

    fault.clear()
    peering.until_ready()
    assert shared.routes() == {shared.main: {INSIDE: peering.id}}


def test_a_paused_peerings_route_is_not_put_back_after_the_policy_was_tightened(shared):
    network = shared.network()
    peering = shared.live()
    peering.pause(True)
    network.edit(allow=[{"namespaces": ["others"]}])
    shared.cloud.delete_route(shared.main, PEER)

    eventually(lambda: shared.set_reasons() == ["NotAllowed"], "the refusal")
    assert shared.route_writes() == ["CreateRoute"]
    peering.pause(False)


def _set(workspace, name, connection, table, cidr=PEER, **spec):
    routes = [{"destinations": [cidr], "routeTableIds": [table]}]
    base = {
        "region": aws.REGION,
        "vpcId": workspace.vpc,
        "connectionId": connection,
        "routes": routes,
    }
    return workspace.create(api.ROUTE_SET, name, base | spec)


def test_wrong_sets_say_why_and_delay_no_other(shared):
    connection = shared.connection()
    elsewhere = shared.cloud.main_table(shared.add_vpc(SECOND))
    pending = shared.cloud.request_peering(shared.vpc, shared.peer(SECOND)["peerVpcId"])
    wrong = {
        "TableNotInVpc": _set(shared, "table", connection, elsewhere),
        "ConnectionNotActive": _set(shared, "pending", pending, shared.main, SECOND),
        "AWSError": _set(shared, "account", connection, shared.main, accountId="999900001111"),
    }
    _set(shared, "right", connection, shared.main).until_ready()

    for reason, each in wrong.items():
        assert each.until("Ready", reason)
    assert shared.route_writes() == ["CreateRoute"]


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
def test_the_api_server_keeps_a_sets_place_fixed(shared, change):
    obj = _set(shared, "a", shared.connection(), shared.main).document
    with pytest.raises(Invalid, match=f"{next(iter(change))} is immutable"):
        shared.kube.patch(Ref.of(obj), {"spec": change})


def test_another_account_is_written_through_the_role(shared):
    vpc = shared.add_vpc("10.1.0.0/16", account=aws.VENDOR)
    shared.network(vpcId=vpc, accountId=aws.VENDOR)
    peering = shared.live(namespace=shared.add_namespace(aws.VENDOR), sourceVpcId=vpc)
    assert list(shared.routes(vpc).values()) == [{PEER: peering.id}]
    assert {call.caller.account for call in shared.calls("CreateRoute", "writer")} == {aws.VENDOR}
