"""Controllers that die, reads that fail or lag, and a cluster that is restored from a backup."""

import contextlib

import pytest

from tests.cluster.backup import restore
from tests.cluster.vpc_workspace import PEER, S3, SECOND, SOURCE, VpcWorkspace, eventually
from tests.cluster.waiting import stays

EVERYTHING = {
    "routeTables": [{"name": "a"}],
    "routeTableSelector": {},
    "gatewayEndpoints": [{"service": "s3"}],
}


@pytest.fixture
def more_workspaces(cluster, plane, function):
    """Give a way to add workspaces, so that several cases share one outage."""
    with contextlib.ExitStack() as stack:

        def add(count):
            workspaces = [VpcWorkspace(plane, cluster.cloud) for _ in range(count)]
            for workspace in workspaces:
                stack.callback(workspace.clear)
            return workspaces

        yield add
        # A reconcile that waits for the function holds up its XR's deletion.
        function.start()


def all_live(workspaces):
    """Return a Ready peering of each workspace."""
    peerings = [workspace.peering(**workspace.peer()) for workspace in workspaces]
    for peering in peerings:
        peering.accepted()
    return [peering.until_ready() for peering in peerings]


def test_foreign_route_and_tag_survive_a_restart_of_the_controllers(
    more_workspaces, ack, route_controller
):
    workspaces = more_workspaces(2)
    workspaces[1].network()
    peerings = all_live(workspaces)
    ack.kill()
    route_controller.kill()
    transits = [workspace.target("tgw") for workspace in workspaces]
    for workspace, transit in zip(workspaces, transits, strict=True):
        workspace.cloud.add_route(workspace.main, "172.16.0.0/12", transit)
        workspace.cloud.set_tag(workspace.main, "team", "net")
        workspace.forget_calls()

    ack.start()
    route_controller.start()

    for workspace, peering, transit in zip(workspaces, peerings, transits, strict=True):
        eventually(
            lambda w=workspace: w.calls("Describe") and w.calls("Describe", "writer"), "reads"
        )
        workspace.settle()
        assert workspace.routes() == {workspace.main: {PEER: peering.id, "172.16.0.0/12": transit}}
        assert workspace.cloud.tags(workspace.main) == {"team": "net"}


def test_read_that_still_shows_the_connection_pending_removes_no_route(cluster, function):
    cloud = cluster.cloud
    cluster.network()
    peering = cluster.peering(**cluster.peer(), routeTables=[{"name": "a"}], routeTableSelector={})
    peering.pending()
    then = cloud.clock.now()
    stays(peering.pending, "the request waits", seconds=2)
    peering.accepted().until_ready()
    routes = cluster.routes()

    def read_the_past():
        cloud.lag("function", cloud.clock.now() - then)
        return cluster.routes() == routes

    # A new process knows no more of the active connection than another replica would.
    function.kill()
    try:
        function.start()
        eventually(lambda: read_the_past() and peering.reason("AWSReachable") == "StaleRead", "lag")
        stays(read_the_past, "the routes stay", seconds=7)
    finally:
        cloud.lag("function", 0)

    assert "DeleteRoute" not in cluster.route_writes()


@pytest.mark.parametrize("victim", ["function", "ack", "crossplane", "route_controller"])
def test_killing_a_controller_during_a_write_loses_and_doubles_nothing(cluster, request, victim):
    cloud, controller, nat = cluster.cloud, request.getfixturevalue(victim), cluster.target("nat")
    cloud.add_route(cluster.main, "0.0.0.0/0", nat)
    peering = cluster.peering(**cluster.peer(), **EVERYTHING).pending()
    held = cluster.hang("CreateRoute", party="writer", when=lambda p: cluster.main in p.values())
    peering.accepted()
    eventually(lambda: held.hits, "the write")

    controller.kill()
    held.clear()
    controller.start()
    connection = peering.until_ready().id

    (endpoint,) = cloud.endpoints(cluster.vpc)
    routes = {PEER: connection, S3: endpoint}
    assert cluster.routes() == {
        cluster.main: routes | {"0.0.0.0/0": nat},
        peering.table("a"): routes,
    }
    assert cloud.peerings(cluster.vpc) == {connection: "active"}


def test_restore_without_status_adopts_everything_again(cluster, ack, crossplane, route_controller):
    cloud = cluster.cloud
    network = cluster.network()
    owner = cluster.peering(
        **cluster.peer(), routeTables=[{"name": "a"}], gatewayEndpoints=[{"service": "s3"}]
    )
    borrower = cluster.peering("borrower", **cluster.peer(SECOND))
    ids = [peering.accepted().id for peering in (owner, borrower)]
    for peering in (owner, borrower):
        far = peering.until_ready().status["peerVpcId"]
        cloud.add_route(cloud.main_table(far), SOURCE, peering.id)
    eventually(lambda: all(cloud.dns_options(key)[0] for key in ids), "the DNS options")
    routes = cluster.routes()

    for program in (crossplane, ack, route_controller):
        program.kill()
    # XRs come last, or the garbage collector would reach ACK's objects with their finalizers on.
    composed = [*cluster.sets(), *cluster.ack_objects()]
    restore(cluster, [*composed, network.object, owner.object, borrower.object])
    assert not owner.status
    cluster.forget_calls()
    for program in (ack, route_controller, crossplane):
        program.start()

    assert [peering.until_ready().id for peering in (owner, borrower)] == ids
    network.until_ready()
    assert cluster.routes() == routes
    assert {*cluster.writes(), *cluster.writes("writer")} <= {"ModifyVpcEndpoint"}

    owner.delete()
    borrower.delete()
    cluster.until_routes({cluster.main: {}})
    eventually(lambda: set(cloud.peerings(cluster.vpc).values()) == {"deleted"}, "the deletions")
    assert not cloud.endpoints(cluster.vpc)
