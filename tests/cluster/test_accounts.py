"""What ACK does with a namespace of the wrong account, and a request that is accepted by its ID."""

from function.clock import GRACE
from tests.cluster import ack, aws
from tests.cluster.stage import PATIENCE, PEER
from tests.cluster.waiting import until


def test_peering_goes_on_once_its_namespace_is_mapped_to_the_right_account(stage):
    namespace = stage.add_namespace(aws.VENDOR)
    spec = {"peerVpcId": stage.add_vpc(PEER), "routeTables": [{"name": "a"}]}
    peering = stage.peering(namespace=namespace, **spec)
    peering.until("Accepted", "WrongAccount")

    mapped = {"name": namespace, "annotations": {ack.OWNER: aws.HOME}}
    stage.kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": mapped})

    until(lambda: peering.ready, "its objects to be replaced", timeout=GRACE + PATIENCE)
    assert stage.routes() == {stage.main: {}, peering.table("a"): {PEER: peering.id}}
    assert len(stage.ack_objects()) == 2


def test_account_that_ack_has_no_role_for_is_quoted(stage):
    peering = stage.peering(namespace=stage.add_namespace("999900001111"), **stage.peer())

    message = peering.until("Accepted", "RequestFailed")

    assert "IAM Role is not available" in message
    assert '"999900001111" from "ack-role-account-map"' in message


def test_accepter_accepts_the_request_whose_id_it_was_sent(stage):
    request = stage.cloud.request_peering(stage.peer(account=aws.VENDOR)["peerVpcId"], stage.vpc)
    stage.network(allow=[{"peerOwnerIds": [aws.VENDOR]}])

    stage.peering(role="Accepter", existingPeeringId=request).until_ready()

    assert stage.routes() == {stage.main: {PEER: request}}
    until(lambda: stage.cloud.dns_options(request) == (False, True), "its DNS option")
