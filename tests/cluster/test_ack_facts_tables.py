"""How ACK treats the route tables and endpoints that it creates."""

import json

import pytest

from function.sandbox.kube import Ref
from tests.cluster.ack_objects import (
    POLICY,
    RECOVERABLE,
    SYNCED,
    TAGS,
    established,
    id_of,
    manifest,
    simple_spec,
    sync,
)
from tests.cluster.kube import condition
from tests.cluster.waiting import until

TABLE, ENDPOINT = "RouteTable", "VPCEndpoint"


@pytest.fixture
def spec(workspace):
    return simple_spec(workspace, TABLE)


@pytest.fixture
def routed(workspace, spec):
    """Give the table's spec with routes to a NAT gateway."""
    nat = workspace.cloud.add_target(spec["vpcID"], "nat")
    return lambda *cidrs: (
        spec | {"routes": [{"destinationCIDRBlock": cidr, "natGatewayID": nat} for cidr in cidrs]}
    )


def test_reordered_tags_restore_a_route_deleted_by_hand(workspace, routed):
    table = id_of(established(workspace, manifest(TABLE, routed("0.0.0.0/0"))))
    workspace.cloud.delete_route(table, "0.0.0.0/0")
    synced = sync(workspace, manifest(TABLE, routed("0.0.0.0/0") | {"tags": TAGS[::-1]}))
    assert workspace.cloud.route_state(table, "0.0.0.0/0") == "active"
    assert synced["spec"]["tags"] == TAGS[::-1]


def test_routes_are_atomic_under_server_side_apply(workspace, routed):
    obj = established(workspace, manifest(TABLE, routed("172.16.0.0/16")))
    second = manifest(TABLE, routed("172.17.0.0/16"), namespace=workspace.namespace)
    assert workspace.kube.apply(second, "another")["spec"]["routes"] == second["spec"]["routes"]
    until(lambda: list(workspace.cloud.routes(id_of(obj))) == ["172.17.0.0/16"], "one route")


def test_deletions_come_first_and_the_first_error_stops_the_rest(workspace, routed):
    table = id_of(established(workspace, manifest(TABLE, routed("172.16.0.0/16"))))
    workspace.fail("CreateRoute", party="ack", when=lambda p: "172.17.0.0/16" in p.values())
    obj = workspace.apply(manifest(TABLE, routed("172.17.0.0/16", "172.18.0.0/16")))
    failed = workspace.wait_for(obj, RECOVERABLE)
    assert workspace.cloud.routes(table) == {}
    assert condition(failed, RECOVERABLE)["message"].startswith("api error UnauthorizedOperation")
    assert condition(failed, SYNCED)["reason"].startswith("operation error EC2: CreateRoute,")
    assert id_of(failed) == table


def test_creation_whose_route_fails_leaks_a_table_per_retry(workspace, spec, routed):
    workspace.fail("CreateRoute", party="ack", times=2)
    established(workspace, manifest(TABLE, routed("0.0.0.0/0")))
    main, leaked, kept = 1, 2, 1
    assert len(workspace.cloud.tables(spec["vpcID"])) == main + leaked + kept


def test_table_cannot_be_deleted_while_a_subnet_uses_it(workspace, spec):
    table = established(workspace, manifest(TABLE, spec))
    subnet_spec = {"vpcID": spec["vpcID"], "cidrBlock": "10.0.1.0/24"}
    subnet = workspace.apply(manifest("Subnet", subnet_spec | {"routeTables": [id_of(table)]}))
    until(lambda: workspace.calls("AssociateRouteTable"), "the association")
    workspace.kube.delete(Ref.of(table))
    until(lambda: len(workspace.calls("DeleteRouteTable")) > 1, "a retry")
    assert {call.error for call in workspace.calls("DeleteRouteTable")} == {"DependencyViolation"}

    workspace.delete(subnet)
    until(lambda: not workspace.get(table), "the table to go")


def test_endpoint_moves_between_tables(workspace):
    spec = simple_spec(workspace, ENDPOINT)
    obj = established(workspace, manifest(ENDPOINT, spec))
    assert obj["status"]["state"] == "available"
    other = workspace.cloud.add_table(spec["vpcID"])
    sync(workspace, manifest(ENDPOINT, spec | {"routeTableIDs": [other]}))
    assert list(workspace.cloud.routes(other).values()) == [id_of(obj)]
    assert workspace.cloud.routes(spec["routeTableIDs"][0]) == {}


def test_removing_an_endpoint_policy_resets_nothing(workspace):
    spec = simple_spec(workspace, ENDPOINT)
    endpoint = id_of(established(workspace, manifest(ENDPOINT, spec)))
    strict = POLICY.replace('"Action":"*"', '"Action":"s3:GetObject"')
    sync(workspace, manifest(ENDPOINT, spec | {"policyDocument": strict}))
    del spec["policyDocument"]
    sync(workspace, manifest(ENDPOINT, spec))
    assert json.loads(workspace.cloud.endpoints(spec["vpcID"])[endpoint].policy) == json.loads(
        strict
    )
