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
def test_reordered_tags_wake_it_and_an_annotation_does_not(scene, kind):
    spec = simple_spec(scene, kind)
    established(scene, manifest(kind, spec))
    scene.forget_calls()
    scene.apply(manifest(kind, spec, {"anything": "new"}))
    stays(lambda: not scene.calls(), "ACK sleeps", seconds=0.5)

    synced = sync(scene, manifest(kind, spec | {"tags": TAGS[::-1]}))
    assert scene.writes() == []
    assert synced["spec"]["tags"] == TAGS[::-1]


@each_kind
def test_writable_object_deletes_unlisted_tags(scene, kind):
    spec = simple_spec(scene, kind)
    aws_id = id_of(established(scene, manifest(kind, spec)))
    scene.cloud.set_tag(aws_id, "foreign", "tag")
    synced = sync(scene, manifest(kind, spec | {"tags": TAGS[::-1]}))
    assert scene.cloud.tags(aws_id) == {"a": "1", "b": "2"}
    assert synced["spec"]["tags"] == TAGS[::-1]


@each_kind
def test_restored_object_marked_adopted_makes_no_call(scene, kind):
    spec = simple_spec(scene, kind)
    restored = scene.apply(manifest(kind, spec, ADOPTED, finalizers=[finalizer(kind)]))
    scene.settle()
    assert not scene.get(restored).get("status")
    scene.delete(restored)
    assert scene.calls() == []


def test_restored_object_not_marked_adopted_is_created_again(scene):
    spec = simple_spec(scene, "RouteTable")
    established(scene, manifest("RouteTable", spec, finalizers=[finalizer("RouteTable")]))
    assert scene.writes() == ["CreateRouteTable"]


def test_restored_finalizer_blocks_adoption_and_a_table_is_created(scene):
    spec = simple_spec(scene, "RouteTable")
    table = scene.cloud.add_table(spec["vpcID"])
    annotations = adopting("RouteTable", table)
    obj = manifest("RouteTable", spec, annotations, finalizers=[finalizer("RouteTable")])
    assert id_of(established(scene, obj)) != table


def test_adopted_annotation_blocks_adoption(scene):
    spec = simple_spec(scene, "RouteTable")
    annotations = adopting("RouteTable", scene.cloud.add_table(spec["vpcID"])) | ADOPTED
    obj = scene.apply(manifest("RouteTable", spec, annotations))
    stays(lambda: not id_of(scene.get(obj)) and not scene.calls(), "ACK adopts nothing")


def test_adopt_or_create_with_no_id_creates(scene):
    spec = simple_spec(scene, "RouteTable")
    established(scene, manifest("RouteTable", spec, {"adoption-policy": "adopt-or-create"}))
    assert scene.writes() == ["CreateRouteTable"]


@pytest.mark.parametrize(("kind", "prefix"), list(zip(KINDS, ["rtb", "pcx", "vpce"], strict=True)))
def test_failed_adoption_shows_the_id_but_no_finalizer(scene, kind, prefix):
    missing = f"{prefix}-0123456789abcdef0"
    obj = scene.apply(manifest(kind, simple_spec(scene, kind), adopting(kind, missing)))
    failed = scene.wait_for(obj, RECOVERABLE)
    assert ".NotFound" in condition(failed, RECOVERABLE)["message"]
    assert id_of(failed) == missing
    assert failed["status"]["ackResourceMetadata"]["ownerAccountID"] == aws.HOME
    assert not failed["metadata"].get("finalizers")
    assert "services.k8s.aws/adopted" not in failed["metadata"]["annotations"]
    assert scene.writes() == []


@each_kind
def test_failed_creation_is_reported_and_retried(scene, kind):
    fault = scene.fail("Create*", party="ack")
    failed = scene.wait_for(scene.apply(manifest(kind, simple_spec(scene, kind))), RECOVERABLE)
    message = "api error UnauthorizedOperation: You are not authorized to perform this operation."
    assert condition(failed, RECOVERABLE)["message"] == message
    assert condition(failed, SYNCED)["status"] == "Unknown"
    assert condition(failed, SYNCED)["reason"].endswith(message)
    assert condition(failed, "Ready")["reason"] == RECOVERABLE
    assert failed["status"]["ackResourceMetadata"]["region"] == aws.REGION
    assert not id_of(failed)

    fault.clear()
    assert not condition(scene.wait(failed, id_of, "an ID"), RECOVERABLE)


@each_kind
def test_deletion_reaches_aws(scene, kind):
    obj = established(scene, manifest(kind, simple_spec(scene, kind)))
    scene.delete(obj)
    assert [call.error for call in scene.calls("Delete")][:1] == [None]


@pytest.mark.parametrize("annotations", [RETAIN, READ_ONLY], ids=["retain", "read-only"])
def test_annotation_keeps_deletion_from_aws(scene, annotations):
    spec = simple_spec(scene, "RouteTable")
    obj = established(scene, manifest("RouteTable", spec))
    scene.delete(scene.apply(manifest("RouteTable", spec, annotations)))
    assert id_of(obj) in scene.cloud.tables(spec["vpcID"])


@each_kind
def test_finalizer_hangs_on_what_is_gone_until_it_is_retained(scene, kind):
    spec = simple_spec(scene, kind)
    obj = established(scene, manifest(kind, spec))
    if kind == "RouteTable":
        scene.cloud.delete_table(id_of(obj))
    elif kind == "VPCEndpoint":
        scene.cloud.delete_endpoint(id_of(obj))
    else:
        # AWS goes on showing a deleted connection for hours, and only then answers like this.
        scene.fail("DescribeVpcPeering*", "InvalidVpcPeeringConnectionID.NotFound", party="ack")
    scene.kube.delete(Ref.of(obj))
    until(lambda: sum(bool(call.error) for call in scene.calls()) > 1, "a retry")
    assert scene.get(obj)

    scene.apply(manifest(kind, spec, RETAIN))
    until(lambda: not scene.get(obj), "the object to go")


def test_account_follows_the_namespace_and_region_the_annotation(scene):
    vpc = scene.add_vpc("10.0.0.0/16", account=aws.PARTNER, region=aws.FAR_REGION)
    namespace = scene.add_namespace(aws.PARTNER)
    obj = manifest("RouteTable", {"vpcID": vpc}, {"region": aws.FAR_REGION}, namespace=namespace)
    assert id_of(established(scene, obj)) in scene.cloud.tables(vpc)


@pytest.fixture
def restart_with(plane, aws_endpoint, ack, scene):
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


def test_default_flags_add_two_tags(scene, restart_with):
    restart_with("--log-level=info")
    obj = established(scene, manifest("RouteTable", simple_spec(scene, "RouteTable")))
    added = scene.cloud.tags(id_of(obj)).keys() - {"a", "b"}
    assert added == {"services.k8s.aws/controller-version", "services.k8s.aws/namespace"}


def test_with_the_gates_off_only_a_missing_vpc_id_stops_a_creation(scene, restart_with):
    restart_with("--feature-gates=ResourceAdoption=false,ReadOnlyResources=false")
    spec = simple_spec(scene, "RouteTable")
    table = scene.cloud.add_table(spec["vpcID"])
    annotations = adopting("RouteTable", table) | READ_ONLY
    obj = scene.apply(manifest("RouteTable", {"routes": []}, annotations))
    scene.wait_for(obj, "ACK.ReferencesResolved", "Unknown")
    assert scene.writes() == []

    assert id_of(established(scene, manifest("RouteTable", spec, annotations))) != table
