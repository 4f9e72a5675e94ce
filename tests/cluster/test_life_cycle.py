"""A peering from its request to its deletion, through every controller."""

import time

from function import api
from tests.cluster import aws, platform_xr
from tests.cluster.kube import condition
from tests.cluster.vpc_workspace import PEER, S3, SLOW_POLL, Xr, eventually
from tests.cluster.waiting import stays

OWNED = {"routeTables": [{"name": "a"}]}


def assert_comes_to_rest(workspace, *xrs):
    """Fail unless a whole slow poll passes in which no XR and no object is written.

    A write at every reconcile wakes the next one, until Crossplane's circuit breaker opens.
    """

    def versions():
        objects = [*(xr.object for xr in xrs), *workspace.ack_objects()]
        return {obj["metadata"]["uid"]: obj["metadata"]["resourceVersion"] for obj in objects}

    def rests():
        before = versions()
        time.sleep(SLOW_POLL)
        # On a busy machine one reconcile can take that long, and leave an XR behind its spec.
        return versions() == before and all(xr.ready for xr in xrs)

    # The DNS options and the end of a table's rest are still written after Ready.
    assert any(rests() for _ in range(5)), "the objects keep changing"
    for xr in xrs:
        assert condition(xr.object, "Synced")["status"] == "True"
        # From v2.4 other scenarios' objects are watched too, and they can open the breaker.
        cause = condition(xr.object, "Responsive").get("message", "")
        assert not any(own in cause for own in (f"({workspace.namespace})", workspace.vpc)), cause


def test_shortest_manifest_becomes_ready_and_rests_and_its_deletion_ends_the_connection(shared):
    peering = shared.peering(peerVpcId=shared.add_vpc(PEER)).until_ready()
    connection = peering.id
    assert shared.cloud.peerings(shared.vpc) == {connection: "active"}
    assert shared.routes() == {shared.main: {PEER: connection}}
    assert_comes_to_rest(shared, peering)

    peering.delete()
    shared.until_no_objects()
    assert shared.cloud.peerings(shared.vpc) == {connection: "deleted"}


def test_ready_network_and_its_peering_rest(shared):
    network = shared.network(gatewayEndpoints=[{"service": "s3"}])
    peering = shared.live(**OWNED, routeTableSelector={})

    assert_comes_to_rest(shared, network, peering)


def test_claim_puts_its_objects_in_its_own_namespace_and_leaves_nothing(shared):
    claim = shared.live(kind=api.CLAIM, **OWNED, gatewayEndpoints=[{"service": "s3"}])
    connection, (endpoint,) = claim.id, shared.cloud.endpoints(shared.vpc)

    assert shared.routes() == {shared.main: {}, claim.table("a"): {PEER: connection, S3: endpoint}}
    kinds = sorted(obj["kind"] for obj in shared.ack_objects())
    assert kinds == ["RouteTable", "VPCEndpoint", "VPCPeeringConnection"]

    claim.delete()
    shared.until_no_objects()
    assert shared.routes() == {shared.main: {}}
    assert shared.cloud.peerings(shared.vpc) == {connection: "deleted"}
    assert not shared.cloud.endpoints(shared.vpc)


def test_edit_changes_ranges_routes_and_tags_and_keeps_the_connection(shared):
    cloud, nat, narrower = shared.cloud, shared.target("nat"), "10.16.4.0/24"
    peering = shared.live(
        peerCIDR=PEER, **OWNED, routeTableSelector={}, gatewayEndpoints=[{"service": "s3"}]
    )
    connection, (endpoint,) = peering.id, cloud.endpoints(shared.vpc)

    table = {"name": "a", "routes": [{"destination": "0.0.0.0/0", "target": nat}]}
    peering.edit(peerCIDR=narrower, routeTables=[table], tags={"cost-center": "42"}).until_ready()

    common = {narrower: connection, S3: endpoint}
    shared.until_routes({shared.main: common, peering.table("a"): common | {"0.0.0.0/0": nat}})
    eventually(lambda: cloud.tags(connection).get("cost-center") == "42", "the tag")
    assert cloud.tags(shared.main) == {}
    assert cloud.peerings(shared.vpc) == {connection: "active"}


def test_acceptance_after_the_timeout_still_gets_routes(shared):
    peering = shared.peering(**shared.peer(), **OWNED, acceptTimeout="2s")
    eventually(lambda: peering.status.get("phase") == "AcceptTimedOut", "the timeout")
    assert f"--vpc-peering-connection-id {peering.id}\n" in peering.status["nextSteps"][0]

    shared.cloud.accept(peering.id)

    assert shared.cloud.routes(peering.until_ready().table("a")) == {PEER: peering.id}


def test_rejected_request_is_not_sent_again_and_its_deletion_finishes(shared):
    peering = shared.peering(**shared.peer(), **OWNED).pending()
    connection = peering.id

    shared.cloud.reject(connection)
    peering.until("Accepted", "Rejected")
    stays(lambda: len(shared.cloud.peerings(shared.vpc)) == 1, "no request follows", seconds=5)
    peering.delete()
    shared.until_no_objects()

    assert shared.cloud.peerings(shared.vpc) == {connection: "rejected"}
    assert shared.routes() == {shared.main: {}}


def test_misspelt_field_reaches_the_function_and_is_refused_with_a_suggestion(shared):
    for kind in (api.PEERING, api.CLAIM):
        peering = shared.peering(kind=kind, **shared.peer(), peerCidr=PEER)
        assert "peerCidr: unknown field; did you mean peerCIDR?" in peering.refused("InvalidSpec")
    nested = shared.peering("nested", **shared.peer(), routeTableSelector={"tag": {"tier": "a"}})

    assert "did you mean tags?" in nested.refused("InvalidSpec")
    assert not shared.ack_objects()


def test_loosely_typed_values_reach_aws_in_their_proper_form(shared):
    source = shared.add_vpc("10.1.0.0/16", "2600:1f14:a::/56")
    peer = shared.add_vpc(PEER, "2600:1f14:b::/56", account=aws.PARTNER)

    peering = shared.peering(
        sourceVpcId=source,
        peerVpcId=f" {peer} ",
        peerOwnerId=int(aws.PARTNER),
        peerCIDR="2600:1F14:B::/56",
    )
    peering.accepted().until_ready()

    assert list(shared.routes(source).values()) == [{"2600:1f14:b::/56": peering.id}]


def test_another_kind_with_a_strict_schema_carries_a_peering(shared):
    peering = {"sourceVpcId": shared.vpc, "peerVpcId": shared.add_vpc(PEER)}
    document = {
        "apiVersion": platform_xr.API_VERSION,
        "kind": platform_xr.KIND,
        "metadata": {"name": "orders"},
        "spec": {"size": "large", "network": {"peering": peering}},
    }

    xr = Xr(shared, document).until_ready()

    (connection,) = shared.cloud.peerings(shared.vpc)
    assert shared.routes() == {shared.main: {PEER: connection}}
    assert_comes_to_rest(shared, xr)
    xr.delete()
    shared.until_no_objects()
    assert shared.cloud.peerings(shared.vpc) == {connection: "deleted"}
