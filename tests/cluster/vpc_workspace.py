"""A workspace with a source VPC, and the short way to peer it."""

from collections.abc import Callable
from typing import Self, TypeVar

from function import api
from function.sandbox.cloud import Call, Cloud
from function.sandbox.kube import Object, Ref
from tests.cluster import aws
from tests.cluster.control_plane import ControlPlane
from tests.cluster.kube import condition
from tests.cluster.waiting import until
from tests.cluster.workspace import Workspace

T = TypeVar("T")

SOURCE = "10.0.0.0/16"
PEER = "10.16.0.0/16"
SECOND = "10.17.0.0/16"
S3 = "pl-68a54001"
EVERYTHING = {
    "routeTables": [{"name": "a"}],
    "routeTableSelector": {},
    "gatewayEndpoints": [{"service": "s3", "routeTables": ["a"]}],
    "peerSide": {},
}

PATIENCE = 120
# Longer than the poll of a Ready peering, which is four of the suite's two-second intervals.
SLOW_POLL = 9


def eventually(probe: Callable[[], T | None], what: str) -> T:
    """Wait for something that takes several controllers, on a machine that may be busy."""
    return until(probe, what, timeout=PATIENCE)


class Xr:
    """A handle on an XR or a claim."""

    def __init__(self, workspace: "VpcWorkspace", document: Object) -> None:
        self._workspace = workspace
        self.document = document
        self.ref = Ref.of(workspace.apply(document))

    @property
    def object(self) -> Object:
        return self._workspace.kube.get(self.ref) or {}

    @property
    def status(self) -> Object:
        return self.object.get("status", {})

    @property
    def id(self) -> str:
        return self.status["peeringId"]

    @property
    def ready(self) -> bool:
        now = self.object
        seen = now.get("status", {}).get("observedGeneration")
        # A claim shows its XR's status, and so its XR's generation.
        current = self.ref.kind == api.CLAIM or seen in (None, now["metadata"]["generation"])
        return current and condition(now, "Ready").get("status") == "True"

    def reason(self, kind: str) -> str | None:
        return condition(self.object, kind).get("reason")

    def holds(self, kind: str) -> bool:
        return condition(self.object, kind).get("status") == "True"

    def table(self, name: str) -> str:
        return next(t["id"] for t in self.status["routeTables"] if t.get("name") == name)

    def edit(self, **fields: object) -> Self:
        """Change fields of the spec. None removes one."""
        spec = {k: v for k, v in (self.document["spec"] | fields).items() if v is not None}
        self.document = self.document | {"spec": spec}
        self._workspace.apply(self.document)
        return self

    def pause(self, paused: bool) -> None:
        notes = {"crossplane.io/paused": "true" if paused else None}
        self._workspace.kube.patch(self.ref, {"metadata": {"annotations": notes}})

    def delete(self) -> None:
        # The API server refuses until an edit of the deletion policy has reached the objects.
        eventually(lambda: self._workspace.try_to_delete(self.ref), f"leave to delete {self.ref}")
        eventually(lambda: not self.object, f"{self.ref} to go")

    def until_ready(self) -> Self:
        eventually(lambda: self.ready, f"{self.ref} to be Ready")
        return self

    def until(self, kind: str, reason: str) -> str:
        """Wait until a condition has a reason, and return its message."""

        def probe() -> Object | None:
            now = condition(self.object, kind)
            return now if now.get("reason") == reason else None

        return eventually(probe, f"{kind}: {reason} on {self.ref}").get("message", "")

    def refused(self, reason: str) -> str:
        return self.until("Admitted", reason)

    def pending(self) -> Self:
        self.until("Accepted", "PendingAcceptance")
        return self

    def accepted(self) -> Self:
        """Have the peer's owner accept, once the request is there."""
        self._workspace.cloud.accept(self.pending().id)
        return self


class VpcWorkspace(Workspace):
    """Looks only at its own namespaces and VPCs, so that many can run at once."""

    def __init__(self, plane: ControlPlane, cloud: Cloud) -> None:
        super().__init__(plane, cloud)
        self.vpc = self.add_vpc(SOURCE)
        self.main = cloud.main_table(self.vpc)

    def create(self, kind: str, name: str, spec: Object, namespace: str | None = None) -> Xr:
        metadata = {"name": name, "namespace": namespace or self.namespace}
        return Xr(
            self, {"apiVersion": api.API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}
        )

    def peer(self, cidr: str = PEER, account: str = aws.PARTNER) -> Object:
        """Make a VPC, and return the fields of a spec that name it."""
        return {"peerVpcId": self.add_vpc(cidr, account=account), "peerOwnerId": account}

    def peering(
        self,
        name: str = "db",
        namespace: str | None = None,
        kind: str = api.PEERING,
        **spec: object,
    ) -> Xr:
        return self.create(kind, name, {"sourceVpcId": self.vpc} | spec, namespace)

    def live(self, cidr: str = PEER, **spec: object) -> Xr:
        """Return a Ready peering with a new VPC of another account."""
        return self.peering(**self.peer(cidr), **spec).accepted().until_ready()

    def network(self, **spec: object) -> Xr:
        """Return a Ready network that allows anyone. Its name is its VPC's ID."""
        own = {"vpcId": self.vpc, "region": aws.REGION, "allow": [{}]} | spec
        own["ackNamespace"] = self.add_namespace(own.get("accountId", aws.HOME))
        return self.create(api.NETWORK, own["vpcId"], own).until_ready()

    def connection(self, cidr: str = PEER) -> str:
        """Return an active connection that somebody else made."""
        connection = self.cloud.request_peering(self.vpc, self.peer(cidr)["peerVpcId"])
        self.cloud.accept(connection)
        return connection

    def target(self, prefix: str) -> str:
        return self.cloud.add_target(self.vpc, prefix)

    def routes(self, vpc: str | None = None) -> dict[str, dict[str, str]]:
        """Return the routes of every table of a VPC."""
        with self.cloud.lock:
            return {table: self.cloud.routes(table) for table in self.cloud.tables(vpc or self.vpc)}

    def until_routes(self, expected: dict[str, dict[str, str]], vpc: str | None = None) -> None:
        try:
            eventually(lambda: self.routes(vpc) == expected, "the routes")
        except AssertionError as error:
            raise AssertionError(f"{error} {expected}; they are {self.routes(vpc)}") from None

    def until_no_objects(self) -> None:
        eventually(lambda: not self.ack_objects(), "ACK's objects to go")

    def until_no_sets(self) -> None:
        eventually(lambda: not self.sets(), "the sets to go")

    def set_reasons(self) -> list[str | None]:
        return [condition(obj, "Ready").get("reason") for obj in self.sets()]

    def delete_by(self, how: str, xr: Xr) -> None:
        """Begin an XR's deletion: in the "foreground" or "background", or with its "namespace"."""
        if how == "namespace":
            self.kube.delete(Ref("v1", "Namespace", "", xr.ref.namespace))
        else:
            self.kube.delete(xr.ref, how.title())

    def is_about(self, params: object) -> bool:
        """Tell whether a call names one of this workspace's VPCs, or something that is in one."""
        return any(key in str(params) for key in self._ids())

    def _ids(self) -> list[str]:
        own = [*self._vpcs]
        for vpc in self._vpcs:
            own += [*self.cloud.tables(vpc), *self.cloud.peerings(vpc), *self.cloud.endpoints(vpc)]
        return own

    def calls(self, action: str = "", party: str = "ack") -> list[Call]:
        """Return only the calls that are about this workspace."""
        own, calls = self._ids(), super().calls(action, party)
        return [call for call in calls if any(key in str(call.params) for key in own)]

    def route_writes(self) -> list[str]:
        writes = (*self.writes(), *self.writes("writer"))
        return [action for action in writes if action.endswith("Route")]

    def changes(self) -> list[str]:
        """Return the writes since the calls were last forgotten, but for tags and DNS options."""
        writes = (*self.writes(), *self.writes("writer"))
        return [action for action in writes if not action.endswith(("Tags", "Options"))]
