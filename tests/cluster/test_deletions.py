"""No deletion outruns Orphan, and one that was accepted ends by itself."""

import itertools
import time

import pytest

from function import api
from function.api import protection
from function.sandbox.kube import Forbidden, Ref
from tests.cluster import aws
from tests.cluster.vpc_workspace import EVERYTHING, PEER, eventually


def make(workspace, kind):
    if kind == api.NETWORK:
        return workspace.network(gatewayEndpoints=[{"service": "s3"}])
    far = workspace.add_vpc(PEER)
    if kind != api.MESH:
        return workspace.peering(kind=kind, peerVpcId=far, **EVERYTHING).until_ready()
    place = {"region": aws.REGION, "namespace": workspace.namespace}
    members = [{"name": vpc, "vpcId": vpc} | place for vpc in (workspace.vpc, far)]
    spec = {"topology": "FullMesh", "members": members}
    return workspace.create(kind, workspace.namespace, spec).until_ready()


def resume(workspace, xr):
    """Crossplane polls no paused XR, and drops most events while its circuit breaker is open."""

    def has_resumed():
        workspace.kube.patch(xr.ref, {"metadata": {"annotations": {"nudge": str(time.time())}}})
        return "retained" in xr.status

    xr.pause(False)
    eventually(has_resumed, f"{xr.ref} to resume")


def assert_goes_and_leaves_aws(workspace, xr):
    eventually(lambda: workspace.try_to_delete(xr.ref), "the deletion to be allowed")
    eventually(
        lambda: not (xr.object or workspace.ack_objects() or workspace.sets()), "all of it to go"
    )
    assert [w for w in workspace.changes() if w.startswith("Delete")] == []


@pytest.mark.parametrize("kind", [api.PEERING, api.CLAIM, api.NETWORK, api.MESH])
def test_orphan_cannot_be_outrun_at_once_or_while_paused(shared, kind):
    xr = make(shared, kind)
    xr.pause(True)
    xr.edit(deletionPolicy="Orphan")
    with pytest.raises(Forbidden, match="has not reached all its objects"):
        shared.kube.delete(xr.ref)
    resume(shared, xr)
    assert_goes_and_leaves_aws(shared, xr)


def test_an_earlier_orphans_status_allows_nothing_while_the_function_is_down(cluster, function):
    peering = make(cluster, api.PEERING).edit(deletionPolicy="Orphan")
    eventually(lambda: peering.status.get("retained"), "Orphan to reach its objects")
    function.kill()
    peering.edit(deletionPolicy="Delete")
    with pytest.raises(Forbidden, match="so they would stay in AWS"):
        cluster.kube.delete(peering.ref)
    with pytest.raises(Forbidden, match="asks to leave AWS as it is"):
        cluster.kube.delete(peering.edit(deletionPolicy="Orphan").ref)
    function.start()
    assert_goes_and_leaves_aws(cluster, peering)


def test_a_deletion_ends_though_the_connection_ended_just_before_it(cluster, function):
    peering = cluster.peering(**cluster.peer()).pending()
    eventually(lambda: "delete" in _policies(cluster), "the peering to own its connection")
    # Otherwise the function might see the rejection first, and tell ACK.
    function.kill()
    cluster.cloud.reject(peering.id)
    peering.delete()
    cluster.until_no_objects()
    assert cluster.writes("writer") == []


def _policies(workspace):
    notes = (obj["metadata"]["annotations"] for obj in workspace.ack_objects())
    return [each["services.k8s.aws/deletion-policy"] for each in notes]


ASKS = [
    {},
    {"deletionPolicy": "Orphan"},
    {"deletionProtection": True},
    {"movedTo": {"name": "new"}},
]
OTHER = {"apiVersion": "example.org/v1", "kind": "Other", "name": "other"}
SHAPES = [
    (api.PEERING, {}),
    (api.PEERING, {"crossplane": {"resourceRefs": [OTHER]}}),
    (api.CLAIM, {}),
    (api.CLAIM, {"resourceRef": OTHER}),
    (api.CLAIMED, {"resourceRefs": [OTHER]}),
    (api.CLAIMED, {"resourceRefs": [OTHER], "claimRef": OTHER | {"namespace": "other"}}),
]


def _statuses():
    for retained, seen, reason in itertools.product(
        (None, False, True), (0, 1), ("Admitted", "ClaimDeleted")
    ):
        common = {"status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}
        conditions = [
            common | {"type": "Synced", "reason": "ReconcileSuccess", "observedGeneration": seen},
            common | {"type": "Admitted", "reason": reason},
        ]
        yield {"retained": retained, "observedGeneration": seen, "conditions": conditions}


def test_the_policy_and_the_sandboxs_objection_agree(cluster, crossplane):
    crossplane.kill()
    kube, answers = cluster.kube, set()
    owner = cluster.peering("owner", **cluster.peer()).object
    owned = [{"uid": owner["metadata"]["uid"], "name": "owner"}]
    owned[0] |= {"apiVersion": api.API_VERSION, "kind": api.PEERING}
    shapes = [*((*shape, []) for shape in SHAPES), (*SHAPES[1], owned)]
    for (kind, refs, owners), asks in itertools.product(shapes, ASKS):
        ref = Ref(api.API_VERSION, kind, "" if kind == api.CLAIMED else cluster.namespace, "x")
        obj = ref.stub() | {"spec": {"peerVpcId": cluster.vpc} | refs | asks}
        obj["metadata"] |= {"ownerReferences": owners}
        kube.create(obj)
        for status in _statuses():
            stored = kube.patch_status(ref, {"status": status})
            expected = protection.objection(stored, namespace_ends=False)
            try:
                kube.delete(ref, dry_run=True)
                refusal = None
            except Forbidden as error:
                refusal = str(error).partition("denied request: ")[2]
            assert refusal == expected, stored
            answers.add(refusal and refusal.partition(": ")[2][:12])
        kube.patch(ref, {"spec": dict.fromkeys((*refs, *asks))})
        kube.delete(ref)
    assert len(answers) == 4
