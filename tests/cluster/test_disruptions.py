"""Controllers that die, reads that fail or lag, and a cluster that is restored from a backup."""

import contextlib

import pytest

from function.sandbox.kube import NotFound, Ref
from tests.cluster.stage import PEER, S3, SECOND, SOURCE, Stage, eventually
from tests.cluster.waiting import stays

EVERYTHING = {
    "routeTables": [{"name": "a"}],
    "routeTableSelector": {},
    "gatewayEndpoints": [{"service": "s3"}],
}


@pytest.fixture
def more_stages(cluster, plane, function):
    """Give a way to add stages, so that several cases share one outage."""
    with contextlib.ExitStack() as stack:

        def add(count):
            stages = [Stage(plane, cluster.cloud) for _ in range(count)]
            for stage in stages:
                stack.callback(stage.clear)
            return stages

        yield add
        # A reconcile that waits for the function holds up its XR's deletion.
        function.start()


def all_live(stages):
    """Return a Ready peering of each stage."""
    peerings = [stage.peering(**stage.peer()) for stage in stages]
    for peering in peerings:
        peering.accepted()
    return [peering.until_ready() for peering in peerings]


def test_foreign_route_and_tag_survive_a_restart_of_the_controllers(
    more_stages, ack, route_controller
):
    stages = more_stages(2)
    stages[1].network()
    peerings = all_live(stages)
    ack.kill()
    route_controller.kill()
    transits = [stage.target("tgw") for stage in stages]
    for stage, transit in zip(stages, transits, strict=True):
        stage.cloud.add_route(stage.main, "172.16.0.0/12", transit)
        stage.cloud.set_tag(stage.main, "team", "net")
        stage.forget_calls()

    ack.start()
    route_controller.start()

    for stage, peering, transit in zip(stages, peerings, transits, strict=True):
        eventually(lambda s=stage: s.calls("Describe") and s.calls("Describe", "writer"), "reads")
        stage.settle()
        assert stage.routes() == {stage.main: {PEER: peering.id, "172.16.0.0/12": transit}}
        assert stage.cloud.tags(stage.main) == {"team": "net"}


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


def restore(stage, objects):
    """Replace objects with what a backup holds: no status, no UID and no owner."""
    for obj in objects:
        with contextlib.suppress(NotFound):  # The garbage collector takes some.
            stage.kube.patch(Ref.of(obj), {"metadata": {"finalizers": None}})
            stage.kube.delete(Ref.of(obj))
    eventually(lambda: not any(map(stage.get, objects)), "an empty cluster")
    kept = ("name", "namespace", "labels", "annotations", "finalizers")
    for obj in objects:
        metadata = {key: value for key, value in obj["metadata"].items() if key in kept}
        stage.kube.create(Ref.of(obj).stub() | {"metadata": metadata, "spec": obj["spec"]})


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
