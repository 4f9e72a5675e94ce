"""Plain ACK objects, written without the function's code so that they test ACK alone."""

import json
from collections.abc import Mapping

from function.sandbox.kube import Object
from tests.cluster.ack import API_VERSION
from tests.cluster.workspace import Workspace

PREFIX = "services.k8s.aws/"
RETAIN = {"deletion-policy": "retain"}
READ_ONLY = {"read-only": "true"}
ADOPTED = {"adopted": "true"}
SYNCED, RECOVERABLE, TERMINAL = "ACK.ResourceSynced", "ACK.Recoverable", "ACK.Terminal"
ID_FIELDS = {
    "RouteTable": "routeTableID",
    "VPCPeeringConnection": "vpcPeeringConnectionID",
    "VPCEndpoint": "vpcEndpointID",
}
KINDS = tuple(ID_FIELDS)
POLICY = '{"Statement":[{"Action":"*","Effect":"Allow","Principal":"*","Resource":"*"}]}'
TAGS = [{"key": "a", "value": "1"}, {"key": "b", "value": "2"}]


def manifest(
    kind: str, spec: Object, annotations: Mapping[str, str] | None = None, **metadata: object
) -> Object:
    """Return an object. Its annotations are named without ACK's prefix."""
    prefixed = {PREFIX + key: value for key, value in (annotations or {}).items()}
    return {
        "apiVersion": API_VERSION,
        "kind": kind,
        "metadata": {"name": "it", "annotations": prefixed, **metadata},
        "spec": spec,
    }


def adopting(kind: str, aws_id: str, policy: str = "adopt") -> dict[str, str]:
    """Return the annotations that adopt something."""
    return {"adoption-policy": policy, "adoption-fields": json.dumps({ID_FIELDS[kind]: aws_id})}


def id_of(obj: Object) -> str | None:
    return obj.get("status", {}).get(ID_FIELDS[obj["kind"]])


def finalizer(kind: str) -> str:
    return f"finalizers.ec2.services.k8s.aws/{kind}"


def tag_list(tags: Mapping[str, str]) -> list[Object]:
    return [{"key": key, "value": value} for key, value in tags.items()]


def established(workspace: Workspace, obj: Object) -> Object:
    """Apply an object, and return it once ACK has created or adopted it and come to rest."""
    applied = workspace.wait(workspace.apply(obj), id_of, "an ID")
    workspace.settle()
    return workspace.get(applied)


def sync(workspace: Workspace, obj: Object) -> Object:
    """Apply a changed spec, and return the object after ACK's sync. Earlier calls are forgotten."""
    workspace.forget_calls()
    applied = workspace.wait(workspace.apply(obj), lambda _: workspace.calls("Describe"), "a sync")
    workspace.settle()
    return workspace.get(applied)


def simple_spec(workspace: Workspace, kind: str) -> Object:
    """Return the spec of a tagged object in a new VPC."""
    common = {"vpcID": workspace.add_vpc("10.0.0.0/16"), "tags": TAGS}
    if kind == "RouteTable":
        return {**common, "routes": []}
    if kind == "VPCEndpoint":
        return {
            **common,
            "serviceName": "com.amazonaws.us-west-2.s3",
            "vpcEndpointType": "Gateway",
            "routeTableIDs": [workspace.cloud.main_table(common["vpcID"])],
            "policyDocument": POLICY,
        }
    return {**common, "peerVPCID": workspace.add_vpc("10.16.0.0/16"), "acceptRequest": False}
