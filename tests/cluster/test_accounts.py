"""What ACK does with a namespace of the wrong account, and a request that is accepted by its ID."""

from function.clock import GRACE
from tests.cluster import ack, aws
from tests.cluster.vpc_workspace import PATIENCE, PEER
from tests.cluster.waiting import until


def test_peering_goes_on_once_its_namespace_is_mapped_to_the_right_account(shared):
    namespace = shared.add_namespace(aws.VENDOR)
    spec = {"peerVpcId": shared.add_vpc(PEER), "routeTables": [{"name": "a"}]}
    peering = shared.peering(namespace=namespace, **spec)
    peering.until("Accepted", "WrongAccount")

    mapped = {"name": namespace, "annotations": {ack.OWNER: aws.HOME}}
    shared.kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": mapped})

    until(lambda: peering.ready, "its objects to be replaced", timeout=GRACE + PATIENCE)
    assert shared.routes() == {shared.main: {}, peering.table("a"): {PEER: peering.id}}
    assert len(shared.ack_objects()) == 2


def test_account_that_ack_has_no_role_for_is_quoted(shared):
    peering = shared.peering(namespace=shared.add_namespace("999900001111"), **shared.peer())

    message = peering.until("Accepted", "RequestFailed")

    assert "IAM Role is not available" in message
    assert '"999900001111" from "ack-role-account-map"' in message


def test_accepter_accepts_the_request_whose_id_it_was_sent(shared):
    vendor = shared.peer(account=aws.VENDOR)["peerVpcId"]
    request = shared.cloud.request_peering(vendor, shared.vpc)
    shared.network(allow=[{"peerOwnerIds": [aws.VENDOR]}])

    shared.peering(role="Accepter", existingPeeringId=request).until_ready()

    assert shared.routes() == {shared.main: {PEER: request}}
    assert shared.cloud.dns_options(request) == (False, False), "it waits for a route back"
    shared.cloud.add_route(shared.cloud.main_table(vendor), "10.0.0.0/16", request)
    until(lambda: shared.cloud.dns_options(request) == (False, True), "its DNS option")
