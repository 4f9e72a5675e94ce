"""A tenant whose role has wildcards, and a claim that kubectl applies client-side."""

import json
import subprocess

import pytest

from function import api
from function.sandbox.kube import Forbidden, Ref
from function.state import keys
from tests.cluster.control_plane import COLLECTOR
from tests.cluster.kube import condition
from tests.cluster.vpc_workspace import SECOND, eventually

RBAC = "rbac.authorization.k8s.io"


def with_wildcards(workspace, user):
    """Return the client of a user who may do anything in the workspace's namespace."""
    head = {
        "apiVersion": f"{RBAC}/v1",
        "metadata": {"name": user, "namespace": workspace.namespace},
    }
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    workspace.kube.apply(head | {"kind": "Role", "rules": rules})
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": user},
        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": user}],
    }
    workspace.kube.apply(head | {"kind": "RoleBinding"} | binding)
    client, path = (
        workspace.plane.client(user),
        f"/api/v1/namespaces/{workspace.namespace}/configmaps",
    )
    eventually(lambda: client.send("GET", path).ok, "the grant")
    return client


def copy_of(obj):
    metadata = {key: obj["metadata"][key] for key in ("namespace", "labels", "annotations")}
    return obj | {"metadata": metadata | {"name": "copy"}, "status": None}


def noting(key, value):
    return {"metadata": {"annotations": {key: value}}}


def test_a_tenant_with_wildcards_writes_nothing_that_is_believed(shared):
    peering, tenant = shared.live(), with_wildcards(shared, "wildcard")
    (own,), (connection,) = shared.sets(), shared.ack_objects()
    routes, held = Ref.of(own), Ref.of(connection)
    wide = [{"destinations": [SECOND], "routeTableIds": [shared.main]}]
    attempts = [
        (tenant.create, copy_of(own)),
        (tenant.patch, routes, {"spec": {"routes": wide}}),
        (tenant.patch, routes, noting(keys.OWNED_ROUTES, "{}")),
        (tenant.patch, routes, {"metadata": {"finalizers": None}}),
        (tenant.patch_status, routes, {"status": {"observedGeneration": 9}}),
        (tenant.patch_status, peering.ref, {"status": {"retained": True}}),
        (tenant.create, copy_of(connection)),
        (tenant.patch, held, noting(keys.ROUTE_REQUEST, "{}")),
        (tenant.patch, held, noting("services.k8s.aws/deletion-policy", None)),
        (tenant.patch, held, {"metadata": {"labels": {keys.SOURCE_LABEL: None}}}),
    ]
    for write, *args in attempts:
        with pytest.raises(Forbidden, match="only Crossplane, the route controller and the group"):
            write(*args)

    tenant.patch(held, noting("example.org/note", "mine"))
    tenant.patch(peering.ref, {"spec": {"tags": {"team": "a"}}})
    shared.delete_by("namespace", peering)
    eventually(lambda: not shared.kube.get(Ref("v1", "Namespace", "", shared.namespace)), "its end")
    assert shared.routes() == {shared.main: {}}


def test_the_group_of_admins_restores_a_set_and_the_garbage_collector_edits_one(shared):
    shared.live()
    restored = Ref.of(with_wildcards(shared, "restorer").create(copy_of(*shared.sets())))
    # With the role that Kubernetes gives it, as when it takes its finalizer off.
    shared.plane.client(COLLECTOR).patch(restored, noting("example.org/note", "collected"))
    assert shared.kube.get(restored)["metadata"]["annotations"]["example.org/note"] == "collected"


def test_a_claim_with_an_empty_selector_that_is_applied_client_side_is_refused(shared):
    with_wildcards(shared, "wildcard")
    config = shared.plane.kubeconfig("wildcard")
    spec = {"sourceVpcId": shared.vpc, "routeTableSelector": {"ids": None}} | shared.peer()
    claim = Ref(api.API_VERSION, api.CLAIM, shared.namespace, "db").stub() | {"spec": spec}
    command = ["kubectl", f"--kubeconfig={config}", f"--cache-dir={config.parent / 'cache'}"]
    text = json.dumps(claim).encode()
    subprocess.run([*command, "apply", "-f", "-"], input=text, check=True, capture_output=True)

    admitted = eventually(lambda: condition(shared.get(claim), "Admitted"), "a verdict")
    assert "spec.routeTableSelector.ids: is empty" in admitted["message"]
    assert (shared.get(claim)["spec"]["routeTableSelector"], shared.ack_objects()) == ({}, [])
    shared.delete(claim)
