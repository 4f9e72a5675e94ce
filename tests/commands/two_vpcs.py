"""A client and a server in two peered VPCs, with nothing in the way until a test puts it there."""

from function.sandbox.cloud.owner_traffic import Entry
from tests.support import aws_cli
from tests.support.world import ACCOUNT, OTHER, READER, REGION

SOURCE, PEER = "10.0.0.0/16", "10.16.0.0/16"
SOURCE6, PEER6 = "2600:1f14:a::/56", "2600:1f14:b::/56"
CLIENT, SERVER = "10.0.1.5", "10.16.1.5"
CLIENT6, SERVER6 = "2600:1f14:a:1::5", "2600:1f14:b:1::5"
PORT = 5432
NAME = "db.orders.internal"
OPEN = (Entry(30000, "allow", "0.0.0.0/0"), Entry(30001, "allow", "::/0"))
ROLE = ("--reader-role", READER)
BOTH = ("--account", ACCOUNT, "--account", OTHER, *ROLE)

# The reads that a policy written only for routes lacks.
TRAFFIC_READS = (
    "DescribeSecurityGroups",
    "DescribeNetworkAcls",
    "DescribeNetworkInterfaces",
    "DescribeVpcAttribute",
    "DescribeDhcpOptions",
    "DescribeDBInstances",
    "ListHostedZonesByVPC",
    "ListResourceRecordSets",
    "ListResolverRules",
    "ListResolverRuleAssociations",
)


class End:
    """A VPC with one subnet, and in that one instance with a group of its own."""

    def __init__(self, cloud, account, region, cidrs, addresses, number):
        self.cloud, self.account, self.region, self.cidrs = cloud, account, region, cidrs
        self.vpc = cloud.add_vpc(account, region, list(cidrs))
        self.table = cloud.main_table(self.vpc)
        ipv4, ipv6 = (address.removesuffix("5") for address in addresses)
        self.subnet = cloud.add_subnet(self.vpc, f"{ipv4}0/24", ipv6=f"{ipv6}/64")
        self.group, self.instance = cloud.add_group(self.vpc), f"i-{number:017x}"
        self.interface = cloud.add_interface(
            self.subnet,
            *addresses,
            groups=[self.group],
            instance=self.instance,
            public_ip=f"203.0.113.{number}",
        )

    def acl(self, inbound=OPEN, outbound=OPEN):
        return self.cloud.add_acl(self.vpc, [self.subnet], inbound, outbound)

    def close_outbound(self):
        for everywhere in ("0.0.0.0/0", "::/0"):
            self.cloud.revoke(self.group, everywhere, egress=True)


class TwoVpcs:
    def __init__(self, shell, account=OTHER, region=REGION, *, state="active", admits=True):
        """With no state there is no connection. Unless it admits, the server's group is empty."""
        self.shell, self.cloud = shell, shell.world.cloud
        cloud = self.cloud
        for each in (ACCOUNT, OTHER):
            cloud.add_role(each, READER)
        # The world's own VPC has the same range, and no subnet.
        self.client = End(cloud, ACCOUNT, REGION, (SOURCE, SOURCE6), (CLIENT, CLIENT6), 1)
        self.server = End(cloud, account, region, (PEER, PEER6), (SERVER, SERVER6), 2)
        for cidr in self.client.cidrs if admits else ():
            cloud.allow(self.server.group, cidr)
        if state:
            self.connection = self.connect(accept=state == "active")
            for here, there in ((self.client, self.server), (self.server, self.client)):
                for cidr in there.cidrs:
                    cloud.add_route(here.table, cidr, self.connection)

    def connect(self, *, accept=True):
        id_ = self.cloud.request_peering(self.client.vpc, self.server.vpc)
        if accept:
            self.cloud.accept(id_)
        return id_

    def allow_dns(self, end):
        side = "requester" if end is self.client else "accepter"
        command = (
            f"aws ec2 modify-vpc-peering-connection-options --region {end.region}"
            f" --vpc-peering-connection-id {self.connection}"
            f" --{side}-peering-connection-options AllowDnsResolutionFromRemoteVpc=true"
        )
        aws_cli.run(self.cloud, command, end.account)

    def deny(self, *actions, account=None):
        return [self.cloud.fail(a, "UnauthorizedOperation", "function", account) for a in actions]

    def question(self, **flags):
        """Return the arguments of `check`. None leaves a flag out."""
        given = {"source": self.client.instance, "to": SERVER, "port": PORT} | flags
        names = ("from" if key == "source" else key.replace("_", "-") for key in given)
        pairs = zip(names, given.values(), strict=True)
        return ("check", *(f"--{name}={value}" for name, value in pairs if value is not None))

    def run(self, **flags):
        return self.shell.run(*self.question(**flags), *ROLE)

    def check(self, verdict, **flags):
        """Return the report, which must have this verdict and its exit code."""
        code = {"Reachable": 0, "Unknown": 3}.get(verdict, 1)
        report = self.shell.json(*self.question(**flags), *ROLE, code=code)
        assert report["verdict"] == verdict, report
        return report

    def peering(self, **spec):
        server = self.server
        peer = {"peerVpcId": server.vpc, "peerOwnerId": server.account, "peerRegion": server.region}
        return self.shell.peering(sourceVpcId=self.client.vpc, **peer, **spec)


def causes(report, outcome="Blocks"):
    return [f"{h['hop']}:{h['cause']}" for h in report["hops"] if h["outcome"] == outcome]


def cures(report):
    return [cure for hop in report["hops"] for cure in hop["cures"]]
