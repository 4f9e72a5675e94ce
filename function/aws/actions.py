"""The actions of AWS that are called: whose they are, and what IAM calls them."""

THROTTLED = ("RequestLimitExceeded", "Throttling", "PriorRequestNotComplete")
# The actions that are not EC2's, by boto3's name for their service.
_OTHERS = {
    "eks": ("DescribeCluster", "DescribePodIdentityAssociation", "ListPodIdentityAssociations"),
    "elb": ("classic:DescribeLoadBalancers",),  # The prefix tells it from its namesake.
    "elbv2": (
        "DescribeListeners",
        "DescribeLoadBalancers",
        "DescribeTargetGroupAttributes",
        "DescribeTargetHealth",
    ),
    "iam": ("GetRole", "SimulatePrincipalPolicy"),
    "rds": (
        "DescribeDBClusters",
        "DescribeDBInstances",
        "DescribeDBProxies",
        "DescribeDBProxyEndpoints",
    ),
    "redshift": ("DescribeClusters",),
    "route53": (
        "AssociateVPCWithHostedZone",
        "CreateVPCAssociationAuthorization",
        "DeleteVPCAssociationAuthorization",
        "DisassociateVPCFromHostedZone",
        "ListHostedZonesByVPC",
        "ListResourceRecordSets",
        "ListVPCAssociationAuthorizations",
    ),
    "route53resolver": ("ListResolverRuleAssociations", "ListResolverRules"),
}
SERVICES = {action: service for service, actions in _OTHERS.items() for action in actions}
# What an action needs so that it leaves nothing out. EC2 can hide the nodes of EKS Auto Mode.
SHOW_ALL = {"DescribeNetworkInterfaces": {"IncludeManagedResources": True}}


def service(action: str) -> str:
    return SERVICES.get(action, "ec2")


def operation(action: str) -> str:
    """Return the action as its service spells it."""
    return action.rpartition(":")[2]


def permission(action: str) -> str:
    owner = service(action)
    return f"{'elasticloadbalancing' if owner.startswith('elb') else owner}:{operation(action)}"
