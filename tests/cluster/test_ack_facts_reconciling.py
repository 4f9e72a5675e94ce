"""What wakes ACK, and what its annotations do, for each kind that the function writes."""

import pytest

from function.sandbox.kube import Ref
from tests.cluster import ack as ack_controller
from tests.cluster import aws, programs
from tests.cluster.ack_objects import (
    ADOPTED,
    KINDS,
    READ_ONLY,
    RECOVERABLE,
    RETAIN,
    SYNCED,
    TAGS,
    adopting,
    established,
    finalizer,
    id_of,
    manifest,
    simple_spec,
    sync,
)
from tests.cluster.kube import condition
from tests.cluster.waiting import stays, until

each_kind = pytest.mark.parametrize("kind", KINDS)


@each_kind
def test_reordered_tags_wake_it_and_an_annotation_does_not(workspace, kind):
    spec = simple_spec(workspace, kind)
    established(workspace, manifest(kind, spec))
    workspace.forget_calls()
    workspace.apply(manifest(kind, spec, {"anything": "new"}))
    stays(lambda: not workspace.calls(), "ACK sleeps", seconds=0.5)

    synced = sync(workspace, manifest(kind, spec | {"tags": TAGS[::-1]}))
    assert workspace.writes() == []
    assert synced["spec"]["tags"] == TAGS[::-1]


@each_kind
def test_writable_object_deletes_unlisted_tags(workspace, kind):
    spec = simple_spec(workspace, kind)
    aws_id = id_of(established(workspace, manifest(kind, spec)))
    workspace.cloud.set_tag(aws_id, "foreign", "tag")
    synced = sync(workspace, manifest(kind, spec | {"tags": TAGS[::-1]}))
    assert workspace.cloud.tags(aws_id) == {"a": "1", "b": "2"}
    assert synced["spec"]["tags"] == TAGS[::-1]


@each_kind
def test_restored_object_marked_adopted_makes_no_call(workspace, kind):
    spec = simple_spec(workspace, kind)
    restored = workspace.apply(manifest(kind, spec, ADOPTED, finalizers=[finalizer(kind)]))
    workspace.settle()
    assert not workspace.get(restored).get("status")
    workspace.delete(restored)
    assert workspace.calls() == []


def test_restored_object_not_marked_adopted_is_created_again(workspace):
    spec = simple_spec(workspace, "RouteTable")
    established(workspace, manifest("RouteTable", spec, finalizers=[finalizer("RouteTable")]))
    assert workspace.writes() == ["CreateRouteTable"]


def test_restored_finalizer_blocks_adoption_and_a_table_is_created(workspace):
    spec = simple_spec(workspace, "RouteTable")
    table = workspace.cloud.add_table(spec["vpcID"])
    annotations = adopting("RouteTable", table)
    obj = manifest("RouteTable", spec, annotations, finalizers=[finalizer("RouteTable")])
    assert id_of(established(workspace, obj)) != table


def test_adopted_annotation_blocks_adoption(workspace):
    spec = simple_spec(workspace, "RouteTable")
    annotations = adopting("RouteTable", workspace.cloud.add_table(spec["vpcID"])) | ADOPTED
    obj = workspace.apply(manifest("RouteTable", spec, annotations))
    stays(lambda: not id_of(workspace.get(obj)) and not workspace.calls(), "ACK adopts nothing")


def test_adopt_or_create_with_no_id_creates(workspace):
    spec = simple_spec(workspace, "RouteTable")
    established(workspace, manifest("RouteTable", spec, {"adoption-policy": "adopt-or-create"}))
    assert workspace.writes() == ["CreateRouteTable"]


@pytest.mark.parametrize(("kind", "prefix"), list(zip(KINDS, ["rtb", "pcx", "vpce"], strict=True)))
def test_failed_adoption_shows_the_id_but_no_finalizer(workspace, kind, prefix):
    missing = f"{prefix}-0123456789abcdef0"
    obj = workspace.apply(manifest(kind, simple_spec(workspace, kind), adopting(kind, missing)))
    failed = workspace.wait_for(obj, RECOVERABLE)
    assert ".NotFound" in condition(failed, RECOVERABLE)["message"]
    assert id_of(failed) == missing
    assert failed["status"]["ackResourceMetadata"]["ownerAccountID"] == aws.HOME
    assert not failed["metadata"].get("finalizers")
    assert "services.k8s.aws/adopted" not in failed["metadata"]["annotations"]
    assert workspace.writes() == []


@each_kind
def test_failed_creation_is_reported_and_retried(workspace, kind):
    fault = workspace.fail("Create*", party="ack")
    failed = workspace.wait_for(
        workspace.apply(manifest(kind, simple_spec(workspace, kind))), RECOVERABLE
    )
    message = "api error UnauthorizedOperation: You are not authorized to perform this operation."
    assert condition(failed, RECOVERABLE)["message"] == message
    assert condition(failed, SYNCED)["status"] == "Unknown"
    assert condition(failed, SYNCED)["reason"].endswith(message)
    assert condition(failed, "Ready")["reason"] == RECOVERABLE
    assert failed["status"]["ackResourceMetadata"]["region"] == aws.REGION
    assert not id_of(failed)

    fault.clear()
    assert not condition(workspace.wait(failed, id_of, "an ID"), RECOVERABLE)


@each_kind
def test_deletion_reaches_aws(workspace, kind):
    obj = established(workspace, manifest(kind, simple_spec(workspace, kind)))
    workspace.delete(obj)
    assert [call.error for call in workspace.calls("Delete")][:1] == [None]


@pytest.mark.parametrize("annotations", [RETAIN, READ_ONLY], ids=["retain", "read-only"])
def test_annotation_keeps_deletion_from_aws(workspace, annotations):
    spec = simple_spec(workspace, "RouteTable")
    obj = established(workspace, manifest("RouteTable", spec))
    workspace.delete(workspace.apply(manifest("RouteTable", spec, annotations)))
    assert id_of(obj) in workspace.cloud.tables(spec["vpcID"])


@each_kind
def test_finalizer_hangs_on_what_is_gone_until_it_is_retained(workspace, kind):
    spec = simple_spec(workspace, kind)
    obj = established(workspace, manifest(kind, spec))
    if kind == "RouteTable":
        workspace.cloud.delete_table(id_of(obj))
    elif kind == "VPCEndpoint":
        workspace.cloud.delete_endpoint(id_of(obj))
    else:
        # AWS goes on showing a deleted connection for hours, and only then answers like this.
        workspace.fail("DescribeVpcPeering*", "InvalidVpcPeeringConnectionID.NotFound", party="ack")
    workspace.kube.delete(Ref.of(obj))
    until(lambda: sum(bool(call.error) for call in workspace.calls()) > 1, "a retry")
    assert workspace.get(obj)

    workspace.apply(manifest(kind, spec, RETAIN))
    until(lambda: not workspace.get(obj), "the object to go")


def test_account_follows_the_namespace_and_region_the_annotation(workspace):
    vpc = workspace.add_vpc("10.0.0.0/16", account=aws.PARTNER, region=aws.FAR_REGION)
    namespace = workspace.add_namespace(aws.PARTNER)
    obj = manifest("RouteTable", {"vpcID": vpc}, {"region": aws.FAR_REGION}, namespace=namespace)
    assert id_of(established(workspace, obj)) in workspace.cloud.tables(vpc)


@pytest.fixture
def restart_with(plane, aws_endpoint, ack, workspace):
    """Replace the controller with one that has other flags."""
    if not (binary := programs.real("ack")):
        pytest.skip("only the real controller takes flags")
    started = []

    def restart(*flags):
        ack.kill()
        started.append(ack_controller.process(plane, aws_endpoint, binary, *flags))
        started[-1].start()

    yield restart
    for process in started:
        process.kill()


def test_default_flags_add_two_tags(workspace, restart_with):
    restart_with("--log-level=info")
    obj = established(workspace, manifest("RouteTable", simple_spec(workspace, "RouteTable")))
    added = workspace.cloud.tags(id_of(obj)).keys() - {"a", "b"}
    assert added == {"services.k8s.aws/controller-version", "services.k8s.aws/namespace"}


def test_with_the_gates_off_only_a_missing_vpc_id_stops_a_creation(workspace, restart_with):
    restart_with("--feature-gates=ResourceAdoption=false,ReadOnlyResources=false")
    spec = simple_spec(workspace, "RouteTable")
    table = workspace.cloud.add_table(spec["vpcID"])
    annotations = adopting("RouteTable", table) | READ_ONLY
    obj = workspace.apply(manifest("RouteTable", {"routes": []}, annotations))
    workspace.wait_for(obj, "ACK.ReferencesResolved", "Unknown")
    assert workspace.writes() == []

    assert id_of(established(workspace, manifest("RouteTable", spec, annotations))) != table
