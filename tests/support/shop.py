"""A peering with flows to a database."""

from tests.support import aws_cli
from tests.support.world import ACCOUNT, OTHER, READER, REGION

DB = {"name": "db", "to": "10.16.1.5", "port": 5432}
POLL = 60  # A Ready peering's.


class Shop:
    """Two subnets of applications, and a database in another account that admits both."""

    def __init__(self, world, *flows, region=REGION, readable=True):
        self.world, self.cloud = world, world.cloud
        cloud = self.cloud
        if readable:
            cloud.add_role(OTHER, READER)
        self.web = cloud.add_subnet(world.vpc, "10.0.1.0/24", tags={"tier": "web"})
        self.jobs = cloud.add_subnet(world.vpc, "10.0.2.0/24", tags={"tier": "jobs"})
        peer = world.peer(region=region)
        self.vpc = peer["peerVpcId"]
        self.subnet, self.group = (
            cloud.add_subnet(self.vpc, "10.16.1.0/24"),
            cloud.add_group(self.vpc),
        )
        self.interface = cloud.add_interface(self.subnet, "10.16.1.5", groups=[self.group])
        cloud.allow(self.group, "10.0.0.0/16", 5432)
        self.peering = world.peering(**peer, **({"flows": list(flows)} if flows else {})).accepted()
        cloud.add_route(cloud.main_table(self.vpc), "10.0.0.0/16", self.peering.id)

    def close(self):
        self.cloud.revoke(self.group, "10.0.0.0/16", 5432)

    def verdicts(self):
        return {flow["name"]: flow["verdict"] for flow in self.peering.status["flows"]}

    def cure(self, *words):
        """Run the next steps that have one of some words, each in the account that may."""
        steps = [s for s in self.peering.status["nextSteps"] if any(word in s for word in words)]
        assert steps
        for step in steps:
            own = self.world.vpc in step and "authorization" not in step
            aws_cli.run(self.cloud, step, ACCOUNT if own else OTHER)

    def history(self, seconds):
        """Run for a while, and return each pair of Ready and the reason that there was."""
        seen = set()
        for _ in range(seconds // 5):
            self.world.run(5)
            seen.add((self.peering.ready, self.peering.reason("Reachable")))
        return seen


def reachable(world, *flows, **options):
    shop = Shop(world, *flows or [DB], **options)
    shop.peering.until("Reachable", "Reachable")
    shop.peering.until_ready()
    return shop
