"""ACK's kinds, and the annotations that it reads."""

GROUP = "ec2.services.k8s.aws"
API_VERSION = f"{GROUP}/v1alpha1"

CONNECTION = "VPCPeeringConnection"
TABLE = "RouteTable"
ENDPOINT = "VPCEndpoint"
VPC = "VPC"
COMPOSED = (CONNECTION, TABLE, ENDPOINT)  # The kinds that the function emits.

# Where each kind keeps its ID, in its status and in its adoption fields.
ID_FIELDS = {
    CONNECTION: "vpcPeeringConnectionID",
    TABLE: "routeTableID",
    ENDPOINT: "vpcEndpointID",
    VPC: "vpcID",
    "EgressOnlyInternetGateway": "id",
    "Instance": "instanceID",
    "InternetGateway": "internetGatewayID",
    "NATGateway": "natGatewayID",
    "TransitGateway": "transitGatewayID",
}

PREFIX = "services.k8s.aws/"
REGION = f"{PREFIX}region"
DELETION_POLICY = f"{PREFIX}deletion-policy"
READ_ONLY = f"{PREFIX}read-only"
ADOPTED = f"{PREFIX}adopted"
ADOPTION_POLICY = f"{PREFIX}adoption-policy"
ADOPTION_FIELDS = f"{PREFIX}adoption-fields"


def finalizer(kind: str) -> str:
    return f"finalizers.{GROUP}/{kind}"
