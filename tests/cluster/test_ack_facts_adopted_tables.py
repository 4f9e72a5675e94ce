"""What ACK does to a table that it has adopted, while read-only and while writable."""

from dataclasses import dataclass

import pytest

from function.sandbox.cloud import Caller
from function.sandbox.kube import Conflict, Object
from tests.cluster import aws
from tests.cluster.ack_objects import (
    ADOPTED,
    READ_ONLY,
    RETAIN,
    adopting,
    established,
    manifest,
    sync,
    tag_list,
)
from tests.cluster.waiting import until
from tests.cluster.workspace import Workspace

PEER_CIDR = "10.16.0.0/16"
FOREIGN_TAGS = {"Name": "private", "empty": "", "kubernetes.io/cluster/prod": "shared"}


@dataclass
class Borrowed:
    """A table that another tool manages, with a route of every kind."""

    id: str
    vpc: str
    routes: list[Object]  # as ACK reads them
    peering_route: Object

    def adoption(self) -> Object:
        spec = {"routes": self.routes, "tags": tag_list(FOREIGN_TAGS)}
        return manifest("RouteTable", spec, adopting("RouteTable", self.id) | READ_ONLY | RETAIN)

    def at_rest(self, *added: Object, **metadata: object) -> Object:
        return manifest("RouteTable", self._spec(added), ADOPTED | RETAIN | READ_ONLY, **metadata)

    def opened(self, *added: Object, **metadata: object) -> Object:
        return manifest("RouteTable", self._spec(added), ADOPTED | RETAIN, **metadata)

    def _spec(self, added: tuple[Object, ...]) -> Object:
        return {"vpcID": self.vpc, "routes": [*self.routes, *added], "tags": tag_list(FOREIGN_TAGS)}


def preconditions(obj: Object) -> dict[str, str]:
    return {key: obj["metadata"][key] for key in ("uid", "resourceVersion")}


@pytest.fixture
def table(workspace: Workspace) -> Borrowed:
    cloud = workspace.cloud
    vpc = workspace.add_vpc("10.0.0.0/16", "2600:1f14:0:100::/56")
    table = cloud.add_table(vpc, FOREIGN_TAGS | {"aws:cloudformation:stack-name": "network"})
    customer_list = cloud.add_prefix_list(aws.HOME, aws.REGION, ["172.20.0.0/16"])
    routes = []
    for destination_field, destination, target_field, prefix in [
        ("destinationCIDRBlock", "0.0.0.0/0", "natGatewayID", "nat"),
        ("destinationIPv6CIDRBlock", "::/0", "egressOnlyInternetGatewayID", "eigw"),
        ("destinationCIDRBlock", "172.16.0.0/16", "transitGatewayID", "tgw"),
        ("destinationCIDRBlock", "172.17.0.0/16", "instanceID", "i"),
        ("destinationCIDRBlock", "172.18.0.0/16", "vpcEndpointID", "vpce"),
        ("destinationCIDRBlock", "192.168.0.0/16", "gatewayID", "vgw"),
        ("destinationPrefixListID", customer_list, "transitGatewayID", "tgw"),
        ("destinationCIDRBlock", "172.19.0.0/16", "natGatewayID", "nat"),
    ]:
        target = cloud.add_target(vpc, prefix)
        cloud.add_route(table, destination, target, propagated=prefix == "vgw")
        routes.append({destination_field: destination, target_field: target})
        if prefix == "i":
            routes[-1]["networkInterfaceID"] = interface_of(workspace, table, destination)
    cloud.delete_target(routes[-1]["natGatewayID"])
    cloud.add_endpoint(vpc, "s3", [table])
    peering = cloud.request_peering(vpc, workspace.add_vpc(PEER_CIDR))
    cloud.accept(peering)
    route = {"destinationCIDRBlock": PEER_CIDR, "vpcPeeringConnectionID": peering}
    return Borrowed(table, vpc, routes, route)


def interface_of(workspace: Workspace, table: str, destination: str) -> str:
    owner = Caller(aws.HOME, aws.REGION)
    reply = workspace.cloud.call(owner, "DescribeRouteTables", {"RouteTableIds": [table]})
    routes = reply["RouteTables"][0]["Routes"]
    return next(r["NetworkInterfaceId"] for r in routes if destination in r.values())


def borrow(workspace: Workspace, table: Borrowed) -> Object:
    established(workspace, table.adoption())
    rested = workspace.apply(table.at_rest())
    workspace.settle()
    return workspace.get(rested)


def test_route_comes_and_goes_and_all_else_survives(workspace, table):
    cloud = workspace.cloud
    routes, tags = cloud.routes(table.id), cloud.tags(table.id)
    rested = borrow(workspace, table)
    assert workspace.writes() == []

    start = cloud.clock.now()
    sync(workspace, table.opened(table.peering_route, **preconditions(rested)))
    assert workspace.writes() == ["CreateRoute"]
    assert workspace.calls("CreateRoute")[0].time - start < 5
    assert cloud.route_state(table.id, PEER_CIDR) == "active"

    closed = workspace.apply(table.at_rest(table.peering_route))
    sync(workspace, table.opened(**preconditions(closed)))
    assert workspace.writes() == ["DeleteRoute"]

    workspace.delete(workspace.apply(table.at_rest()))
    assert (cloud.routes(table.id), cloud.tags(table.id)) == (routes, tags)


def test_adoption_saves_what_it_read_and_an_omitted_list_keeps_that(workspace, table):
    annotations = adopting("RouteTable", table.id) | READ_ONLY | RETAIN
    adopted = established(
        workspace, manifest("RouteTable", {"routes": [], "tags": []}, annotations)
    )
    assert adopted["spec"]["vpcID"] == table.vpc
    assert adopted["metadata"]["annotations"]["services.k8s.aws/adopted"] == "true"
    assert all(route in adopted["spec"]["routes"] for route in table.routes)
    assert {tag["key"]: tag["value"] for tag in adopted["spec"]["tags"]} == FOREIGN_TAGS

    later = workspace.apply(
        manifest("RouteTable", {"vpcID": table.vpc}, ADOPTED | READ_ONLY | RETAIN)
    )
    assert later["spec"] == adopted["spec"]


def test_stale_resource_version_conflicts(workspace, table):
    rested = borrow(workspace, table)
    workspace.apply(table.at_rest(labels={"changed": "meanwhile"}))
    with pytest.raises(Conflict):
        workspace.apply(table.opened(table.peering_route, **preconditions(rested)))


def test_uid_of_a_deleted_object_creates_nothing(workspace, table):
    rested = borrow(workspace, table)
    workspace.delete(rested)
    with pytest.raises(Conflict, match="uid"):
        workspace.apply(table.opened(table.peering_route, **preconditions(rested)))
    assert workspace.get(rested) is None


def test_preconditions_alone_change_nothing(workspace, table):
    rested = borrow(workspace, table)
    assert workspace.apply(table.at_rest(**preconditions(rested))) == rested
    assert workspace.apply(table.at_rest()) == rested


def test_changes_at_rest_survive_a_restart(workspace, table, ack):
    borrow(workspace, table)
    workspace.cloud.add_route(
        table.id, "172.30.0.0/16", workspace.cloud.add_target(table.vpc, "tgw")
    )
    workspace.cloud.set_tag(table.id, "added", "later")
    ack.kill()
    workspace.forget_calls()
    ack.start()
    until(lambda: workspace.calls("DescribeRouteTables"), "a resync")
    workspace.settle()
    assert workspace.writes() == []


def test_open_table_loses_what_it_does_not_list(workspace, table):
    borrow(workspace, table)
    workspace.cloud.add_route(
        table.id, "172.30.0.0/16", workspace.cloud.add_target(table.vpc, "tgw")
    )
    workspace.cloud.set_tag(table.id, "added", "later")
    sync(workspace, table.opened(table.peering_route))
    assert workspace.writes() == ["DeleteTags", "DeleteRoute", "CreateRoute"]
    assert "172.30.0.0/16" not in workspace.cloud.routes(table.id)
    assert "added" not in workspace.cloud.tags(table.id)


def test_propagated_route_withdrawn_meanwhile_comes_back_as_static(workspace, table):
    borrow(workspace, table)
    workspace.cloud.delete_route(table.id, "192.168.0.0/16")
    sync(workspace, table.opened(table.peering_route))
    created = {call.params["DestinationCidrBlock"] for call in workspace.calls("CreateRoute")}
    assert created == {"192.168.0.0/16", PEER_CIDR}


def test_route_not_written_as_it_reads_back_is_recreated(workspace, table):
    borrow(workspace, table)
    for route in table.routes:
        route.pop("networkInterfaceID", None)
    sync(workspace, table.opened())
    assert workspace.writes() == ["DeleteRoute", "CreateRoute"]


def test_prefix_list_routes_survive_when_lists_cannot_be_read(workspace, table):
    borrow(workspace, table)
    workspace.fail("DescribeManagedPrefixLists", party="ack")
    sync(workspace, table.opened(table.peering_route))
    assert workspace.writes() == ["CreateRoute"]


def test_prefix_list_route_is_deleted_when_only_the_second_read_fails(workspace, table):
    borrow(workspace, table)
    # The table's own side also names S3's list, so one ID means the desired side.
    workspace.fail(
        "DescribeManagedPrefixLists", party="ack", when=lambda p: len(p["PrefixListIds"]) == 1
    )
    sync(workspace, table.opened(table.peering_route))
    [deletion] = workspace.calls("DeleteRoute")
    assert "DestinationPrefixListId" in deletion.params
