"""The actions of AWS that are called: whose they are, and what IAM calls them."""

THROTTLED = ("RequestLimitExceeded", "Throttling", "PriorRequestNotComplete")
# What each action is for, and its service as boto3 names that. docs/iam.md is made from this.
PURPOSES: dict[str, dict[str, tuple[str, ...]]] = {
    "See connections, routes and endpoints.": {
        "ec2": (
            "DescribeManagedPrefixLists",
            "DescribeRouteTables",
            "DescribeVpcEndpoints",
            "DescribeVpcPeeringConnections",
        ),
    },
    "Select VPCs and tables, and find ranges that overlap.": {
        "ec2": ("DescribeSubnets", "DescribeVpcs", "GetManagedPrefixListEntries"),
    },
    "See the groups and zones that flows use and grants change.": {
        "ec2": ("DescribeSecurityGroups",),
        "route53": ("ListHostedZonesByVPC",),
    },
    "Tell granted rules by their tags. The function itself never calls it.": {
        "ec2": ("DescribeSecurityGroupRules",),
    },
    "Trace a flow through DNS, ACLs and load balancers.": {
        "ec2": (
            "DescribeDhcpOptions",
            "DescribeNetworkAcls",
            "DescribeNetworkInterfaces",
            "DescribeVpcAttribute",
        ),
        "elb": ("classic:DescribeLoadBalancers",),  # The prefix tells it from its namesake.
        "elbv2": (
            "DescribeListeners",
            "DescribeLoadBalancers",
            "DescribeTargetGroupAttributes",
            "DescribeTargetHealth",
        ),
        "route53resolver": ("ListResolverRuleAssociations", "ListResolverRules"),
    },
    "Find what a flow's name stands for.": {
        "eks": ("DescribeCluster",),
        "rds": (
            "DescribeDBClusters",
            "DescribeDBInstances",
            "DescribeDBProxies",
            "DescribeDBProxyEndpoints",
        ),
        "redshift": ("DescribeClusters",),
        "route53": ("ListResourceRecordSets",),
    },
    "Manage connections, owned tables and gateway endpoints.": {
        "ec2": (
            "AcceptVpcPeeringConnection",
            "CreateRouteTable",
            "CreateVpcEndpoint",
            "CreateVpcPeeringConnection",
            "DeleteRouteTable",
            "DeleteTags",
            "DeleteVpcEndpoints",
            "DeleteVpcPeeringConnection",
            "ModifyVpcEndpoint",
            "ModifyVpcPeeringConnectionOptions",
        ),
    },
    "Write routes.": {"ec2": ("CreateRoute", "DeleteRoute")},
    "Mark what is owned or granted.": {"ec2": ("CreateTags",)},
    "Open and close a grant's rules.": {
        "ec2": (
            "AuthorizeSecurityGroupIngress",
            "RevokeSecurityGroupIngress",
            "UpdateSecurityGroupRuleDescriptionsIngress",
        ),
    },
    "Associate a grant's zones, across accounts too.": {
        "route53": (
            "AssociateVPCWithHostedZone",
            "CreateVPCAssociationAuthorization",
            "DeleteVPCAssociationAuthorization",
            "DisassociateVPCFromHostedZone",
            "ListVPCAssociationAuthorizations",
        ),
    },
    "Assume the role in another account.": {"sts": ("AssumeRole", "TagSession")},
    "Let `doctor` check the roles.": {"iam": ("GetRole", "SimulatePrincipalPolicy")},
    "Let `doctor` find the roles, with Pod Identity.": {
        "eks": ("DescribePodIdentityAssociation", "ListPodIdentityAssociations"),
    },
}
SERVICES = {
    action: service
    for group in PURPOSES.values()
    for service, actions in group.items()
    for action in actions
    if service != "ec2"
}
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
