"""The route controller's process: outages, replicas, and its removal."""

import contextlib
import signal

import pytest

from function.sandbox.kube import Ref
from tests.cluster import route_controller as install
from tests.cluster.route_controller import LEASE_SECONDS, Replica
from tests.cluster.stage import PEER, SECOND, Stage, eventually
from tests.cluster.test_disruptions import restore
from tests.cluster.waiting import stays, until

CRD = Ref(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    "",
    "peeringroutesets.peering.fn.crossplane.io",
)


@pytest.fixture
def stages(cluster, plane, function, crossplane, route_controller):
    """Give a way to add stages."""
    with contextlib.ExitStack() as stack:

        def add(count):
            made = [Stage(plane, cluster.cloud) for _ in range(count)]
            for stage in made:
                stack.callback(stage.clear)
            return made

        yield add
        for process in (function, crossplane, route_controller):
            process.start()


def _live(stages, **spec):
    peerings = [stage.peering(peerVpcId=stage.add_vpc(PEER), **spec) for stage in stages]
    return [peering.until_ready() for peering in peerings]


def test_what_happens_while_it_is_dead_is_done_when_it_returns(stages, route_controller):
    *deleted, before, after, rivals = stages(6)
    rivals.network()
    peerings = _live(deleted)
    # One write is never made. The other is made, though its caller has died.
    held = [s.hang("CreateRoute", party="writer", when=s.is_about) for s in (before, after)]
    cut_short = [stage.peering(peerVpcId=stage.add_vpc(PEER)) for stage in (before, after)]
    eventually(lambda: all(fault.hits for fault in held), "both writes to begin")
    route_controller.kill()
    lost = before.fail("CreateRoute", "Unavailable", when=before.is_about)
    for fault in held:
        fault.clear()
    eventually(lambda: lost.hits and after.routes()[after.main], "the writes to end")
    lost.clear()

    older = rivals.peering("older", peerVpcId=rivals.add_vpc(PEER))
    eventually(rivals.sets, "the older set")
    stays(lambda: not older.ready, "nothing is written", seconds=1.5)
    rivals.peering("younger", rivals.add_namespace(), peerVpcId=rivals.add_vpc("10.16.5.0/24"))
    eventually(lambda: len(rivals.sets()) == 2, "both to be admitted")
    ways = ("foreground", "background", "namespace")
    for stage, peering, how in zip(deleted, peerings, ways, strict=True):
        ended = peering.id
        stage.delete_by(how, peering)
        eventually(lambda s=stage, c=ended: s.cloud.peerings()[c] == "deleted", "ACK to delete it")
        key = "VpcPeeringConnectionId"
        stage.distort("DescribeVpcPeering*", lambda i, c=ended, k=key: None if i[k] == c else i)
        assert stage.routes()[stage.main] == {PEER: ended}

    route_controller.start()
    for stage, peering in zip((before, after), cut_short, strict=True):
        peering.until_ready()
        assert [c.error for c in stage.calls("CreateRoute", "writer")].count(None) == 1
        peering.delete()
    for stage in (*deleted, before, after):
        stage.until_no_sets()
        assert stage.routes() == {stage.main: {}}
    eventually(lambda: sorted(rivals.set_reasons()) == ["Routed", "Shadowing"], "a verdict")
    assert rivals.routes() == {rivals.main: {PEER: older.id}}


def test_a_restore_without_status_keeps_whose_routes_are_whose(
    stages, route_controller, crossplane, ack
):
    (stage,) = stages(1)
    connection, second = stage.connection(), stage.cloud.add_table(stage.vpc)
    stage.cloud.add_route(stage.main, PEER, connection)
    peering = stage.peering(existingPeeringId=connection).until_ready()
    for process in (route_controller, crossplane, ack):
        process.kill()
    restore(stage, [*stage.sets(), *stage.ack_objects(), peering.object])
    for process in (route_controller, crossplane, ack):
        process.start()

    peering.until_ready().delete()
    stage.until_no_sets()
    assert stage.routes() == {stage.main: {PEER: connection}, second: {}}
    assert stage.route_writes() == ["CreateRoute", "DeleteRoute"]


def test_one_replica_acts_and_hands_over_when_told_to_stop(
    stages, route_controller, plane, aws_endpoint
):
    (stage,), standby = stages(1), Replica(plane, aws_endpoint, "standby")
    eventually(lambda: route_controller.metric("controller_leader"), "a leader")
    try:
        standby.start()
        (peering,) = _live([stage])
        assert (standby.probe("/healthz"), standby.probe("/other")) == (200, 404)
        assert standby.metric("controller_leader") == standby.metric("writes_total") == 0
        assert route_controller.metric('writes_total{action="CreateRoute",result="ok"}')

        assert route_controller.end(signal.SIGTERM) == 0
        until(lambda: standby.metric("controller_leader"), "the lease", timeout=LEASE_SECONDS - 1)
        peering.delete()
        stage.until_no_sets()
        assert standby.metric("writes_total") == 1
    finally:
        standby.end(signal.SIGTERM)


def test_two_that_act_at_once_and_lose_their_watches_make_no_wrong_write(
    stages, route_controller, plane, aws_endpoint
):
    (stage,), twin = stages(1), Replica(plane, aws_endpoint, "twin", LEASE_SECONDS="0")
    nat = stage.target("nat")
    tables = [stage.main, *(stage.cloud.add_table(stage.vpc) for _ in range(4))]
    for table in tables:
        stage.cloud.add_route(table, "0.0.0.0/0", nat)
    before = stage.routes()
    try:
        twin.start()
        (peering,) = _live([stage])
        # The API server ends a kind's watches when its schema changes.
        path = "/spec/versions/0/schema/openAPIV3Schema/description"
        changed = plane.admin.send(
            "PATCH",
            f"/apis/{CRD.api_version}/customresourcedefinitions/{CRD.name}",
            json=[{"op": "replace", "path": path, "value": "Another description."}],
            headers={"Content-Type": "application/json-patch+json"},
        )
        assert changed.ok
        other = stage.peering("other", peerVpcId=stage.add_vpc(SECOND)).until_ready()
        assert twin.metric("controller_leader") == route_controller.metric("controller_leader") == 1
        for each in (peering, other):
            each.delete()
        stage.until_no_sets()
    finally:
        twin.kill()
    assert stage.routes() == before
    done = [call.action for call in stage.calls(party="writer") if not call.error]
    assert done.count("CreateRoute") == done.count("DeleteRoute") == 10


def test_removing_the_product_or_only_the_crd_keeps_every_route(stages, plane):
    kept, forgotten, bare = stages(3)
    both = kept, forgotten
    orphan, other = _live(both)
    routes = [stage.routes() for stage in both]
    orphan.edit(deletionPolicy="Orphan")
    eventually(lambda: kept.try_to_delete(orphan.ref), "Orphan to reach its objects")
    kept.until_no_sets()

    try:
        plane.admin.delete(CRD)
        eventually(lambda: not plane.admin.get(CRD), "the CRD to go")
        owned = bare.live(routeTables=[{"name": "a"}])
        assert bare.cloud.routes(owned.table("a")) == {PEER: owned.id}
        waiting = bare.peering("waiting", peerVpcId=bare.add_vpc(SECOND))
        assert "has no route controller" in waiting.until("Routed", "ControllerMissing")
    finally:
        install.install(plane)
    assert [stage.routes() for stage in both] == routes
    assert forgotten.route_writes() == kept.route_writes() == ["CreateRoute"]
    assert other.object
    assert {SECOND: waiting.until_ready().id} == bare.cloud.routes(bare.main)
