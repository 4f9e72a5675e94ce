"""ACK's EC2 controller, pointed at the sandbox's AWS."""

from function.sandbox.ack import Ack
from function.sandbox.endpoint import Endpoint
from tests.cluster import aws, programs
from tests.cluster.control_plane import ControlPlane, manifests
from tests.cluster.process import Process
from tests.cluster.stand_in import StandIn
from tests.cluster.xrds import lenient_crd

KINDS = ("VPCPeeringConnection", "VPCEndpoint", "Subnet", "RouteTable", "VPC")
API_VERSION = "ec2.services.k8s.aws/v1alpha1"
SYSTEM_NAMESPACE = "ack-system"
OWNER = "services.k8s.aws/owner-account-id"


def install(plane: ControlPlane, endpoint: Endpoint) -> Process | StandIn:
    """Load ACK's CRDs and its map of accounts, and return the controller, not yet started."""
    if not (binary := programs.real("ack")):
        # Only its ID and its ranges matter, so any schema will do for a VPC.
        vpc = lenient_crd(API_VERSION, "VPC")
        plane.install_crds([vpc, *manifests(programs.schemas("ack"))])
        return _stand_in(plane, endpoint)
    plane.install_crds(manifests(programs.crds_of(binary, "ACK_CRDS_DIR", "ack-ec2-controller")))
    plane.add_namespace(SYSTEM_NAMESPACE)
    plane.admin.apply(
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "ack-role-account-map", "namespace": SYSTEM_NAMESPACE},
            "data": {key: f"arn:aws:iam::{key}:role/{aws.ACK_ROLE}" for key in aws.ACCOUNTS},
        }
    )
    return process(plane, endpoint, binary)


def process(plane: ControlPlane, endpoint: Endpoint, binary: str, *flags: str) -> Process:
    """Return the real controller, with no tags of its own, as the install runs it."""
    return Process(
        "ack",
        [
            binary,
            f"--aws-region={aws.REGION}",
            f"--aws-endpoint-url={endpoint.url}",
            f"--aws-identity-endpoint-url={endpoint.url}",
            "--allow-unsafe-aws-endpoint-urls",
            "--metrics-addr=0",
            "--healthz-addr=0",
            "--webhook-server-addr=127.0.0.1:0",
            "--enable-field-export-reconciler=false",
            f"--reconcile-resources={','.join(KINDS)}",
            *(flags or ["--resource-tags="]),
        ],
        plane.folder,
        env={
            **endpoint.environment(aws.HOME, "ack"),
            "KUBECONFIG": str(plane.kubeconfig("admin")),
            "ACK_SYSTEM_NAMESPACE": SYSTEM_NAMESPACE,
        },
        ready=lambda ack: ack.output().count("Starting workers") >= len(KINDS),
    )


def _stand_in(plane: ControlPlane, endpoint: Endpoint) -> StandIn:
    def build(_: object) -> Ack:
        ack = Ack(plane.admin, endpoint.cloud, aws.HOME, aws.REGION)
        ack.default_tags = False
        return ack

    def map_accounts(ack: Ack) -> None:
        for namespace in plane.admin.list("v1", "Namespace"):
            if account := namespace["metadata"].get("annotations", {}).get(OWNER):
                ack.accounts[namespace["metadata"]["name"]] = account
        ack.roleless = set(ack.accounts.values()) - set(aws.ACCOUNTS)

    return StandIn(plane.admin, build, map_accounts)
