"""The task pages, followed from top to bottom. Each must end as it promises."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from tests.examples.rendering import EXAMPLES
from tests.install import tools
from tests.manual.following import CONNECTION, Follower, edit
from tests.support import aws_cli
from tests.support.world import OTHER

APPS, ORDERS, VENDOR = "vpc-0a1b2c3d4e5f60718", "vpc-0f1e2d3c4b5a69788", "vpc-0d000000000000001"
BILLING, CACHE = "vpc-0c000000000000001", "vpc-0c000000000000002"
PUBLIC, PRIVATE = "rtb-0a000000000000001", "rtb-0a000000000000002"
APPS_RANGE, ORDERS_RANGE = "10.0.0.0/16", "10.16.0.0/16"
TWO_ACCOUNTS = ("networks.yaml", "orders-db.yaml", "from-apps.yaml")


def everywhere(*ranges):
    return {PUBLIC: list(ranges), PRIVATE: list(ranges)}


def peer_two_accounts(reader, page):
    """Do the task that a page builds on, and then turn to that page."""
    reader.open("another-account.md")
    reader.run("-f networks.yaml", "-f from-apps.yaml")
    reader.get("vpcpeering", "orders-db", "team-a").until("DNSResolution", "BothDirections")
    shutil.copytree(".", "old", ignore=lambda _, names: set(names) - set(TWO_ACCOUNTS))
    shutil.copytree("old", "new", dirs_exist_ok=True)
    reader.open(page)


def allow_one_account(reader):
    for name, vpc in (("prod", APPS), ("cache", CACHE)):
        reader.world.network(name, vpcId=vpc, allow=[{"namespaces": ["team-a"]}])


def vendor(reader):
    def vendor_requests():
        reader.run("waiting for account")
        reader.cloud.request_peering(VENDOR, APPS)

    def vendor_gives_an_id():
        reader.cloud.rename(reader.cloud.request_peering(VENDOR, APPS), CONNECTION)
        peer = ("peerVpcId", "peerOwnerId", "peerRegion", "peerCIDR")
        edit("accept.yaml", reader.fragment("existingPeeringId"), without=peer)
        reader.apply("accept.yaml")

    def you_request():
        edit("accept.yaml", without=["role"])
        reader.run("nextSteps[0]")
        reader.world.run(300)
        assert reader.get("vpcpeering", "hosted-db", "team-a").phase == "AcceptTimedOut"
        as_vendor(1)

    def as_vendor(most=None):
        for step in reader.get("vpcpeering", "hosted-db", "team-a").status["nextSteps"][:most]:
            if step.startswith("aws"):
                aws_cli.paste(reader.cloud, step, "999900001111")

    for connect in (vendor_requests, vendor_gives_an_id, you_request):
        reader.start_again()
        reader.open("vendor.md")
        reader.run("-f network.yaml")
        connect()
        reader.run("range .status.nextSteps")
        as_vendor()

        peering = reader.get("vpcpeering", "hosted-db", "team-a")
        reader.world.run_until(lambda id_=peering.id: all(reader.cloud.dns_options(id_)))
        assert peering.reason("DNSResolution") == "PeerUnreadable"
        assert reader.routed(APPS) == everywhere("192.168.248.0/21")
        assert reader.routed(VENDOR) == {"rtb-0d000000000000001": [APPS_RANGE]}
        assert peering.reason("ReturnRouted") == "PeerUnreadable"


def another_account(reader):
    reader.run("-f networks.yaml", "-f from-apps.yaml")
    reader.world.run(50)  # With the wait of the next command, that is the page's two minutes.
    reader.run("ReturnRouted")
    assert reader.routed(APPS) == everywhere(ORDERS_RANGE)
    assert reader.routed(ORDERS) == {"rtb-0f000000000000001": [APPS_RANGE]}

    reader.start_again()
    allow_one_account(reader)
    reader.run("-f cache.yaml")
    reader.get("vpcpeering", "cache", "team-a").until_ready()
    assert reader.routed(APPS) == everywhere("10.32.0.0/16")
    assert reader.routed(CACHE) == {
        "rtb-0c000000000000001": [],
        "rtb-0c000000000000002": [APPS_RANGE],
    }


def shared_vpcs(reader):
    reader.run("-f tenants.yaml")
    peering = reader.get("vpcpeering", "orders-db", "team-a").accepted().until_ready()

    assert reader.cloud.peerings() == {peering.id: "active"}
    assert reader.routed(APPS) == {PUBLIC: [], PRIVATE: [ORDERS_RANGE]}
    assert [list(each.tables) for each in reader.cloud.endpoints(APPS).values()] == [[PRIVATE]]


def mesh(reader):
    assert reader.run("plan mesh.yaml") == 0
    for spoke in (ORDERS, BILLING):
        assert list(reader.routed(spoke).values()) == [[APPS_RANGE]]
    assert sorted(reader.routed(APPS)[PRIVATE]) == [ORDERS_RANGE, "10.17.0.0/16"]

    tagged = reader.cloud.add_vpc(OTHER, "us-east-1", ["10.18.0.0/16"], tags={"env": "prod"})
    reader.world.run_until(lambda: list(reader.routed(tagged).values()) == [[APPS_RANGE]], 120)

    reader.start_again()
    allow_one_account(reader)
    reader.run("-f by-tags.yaml")
    assert reader.get("vpcpeering", "cache", "team-a").ready


def safe_changes(reader):
    peer_two_accounts(reader, "safe-changes.md")
    connections = reader.cloud.peerings()

    edit("new/orders-db.yaml", reader.fragment("peerCIDR"))
    assert reader.run("plan --recursive") == 1
    reader.run("-f new/orders-db.yaml\n")
    reader.world.run(30)
    assert reader.routed(APPS) == everywhere("10.16.1.0/24")

    before = len(reader.world.writes())
    shutil.copy("new/orders-db.yaml", "new/orders.yaml")
    edit("new/orders-db.yaml", reader.fragment("movedTo"))
    edit("new/orders.yaml", reader.fragment("movedFrom"), name="orders")
    reader.run("-f new/orders.yaml", "delete vpcpeering orders-db", "--dry-run")
    reader.world.run(60)
    assert {call.action for call in reader.world.writes()[before:]} <= {"CreateTags", "DeleteTags"}
    assert reader.cloud.peerings() == connections

    reader.run('"deletionProtection":false')
    reader.get("vpcpeering", "from-apps", "team-data").until("Accepted", "Deleted")
    reader.world.run(60)
    tables = reader.world.all_routes(APPS) | reader.world.all_routes(ORDERS)
    assert {to for routes in tables.values() for to in routes} == {"0.0.0.0/0"}


def cannot_connect(reader):
    peer_two_accounts(reader, "cannot-connect.md")

    assert reader.run("BLOCKED") == 1
    subnet = ("--from", "subnet-0a000000000000001", "--to", "db.orders.internal", "--port", "5432")
    check = ("check", *subnet, "--region", "us-west-2", "--reader-role", "vpc-peering-reader")
    for hop in json.loads(reader.shell.run(*check, "-o", "json").stdout)["hops"]:
        for cure in hop["cures"]:
            aws_cli.paste(reader.cloud, cure["command"], cure["account"])
    assert reader.shell.run(*check).exit_code == 0
    edit("orders-db.yaml", reader.fragment("flows"))
    reader.run("-f orders-db.yaml")

    peering = reader.get("vpcpeering", "orders-db", "team-a")
    assert peering.ready
    reader.cloud.revoke("sg-0f000000000000001", "10.0.1.0/24", 5432)
    peering.until("Reachable", "Blocked")
    assert not peering.ready
    assert "authorize-security-group-ingress" in peering.status["nextSteps"][0]


def grants(reader):
    def opened():
        hops = json.loads(reader.shell.run(*check, "-o", "json").stdout)["hops"]
        outcomes = {hop["hop"]: hop["outcome"] for hop in hops}
        return [outcomes.get(hop) == "Passes" for hop in ("Name", "DestinationGroups")]

    check = shlex.split(
        "check --region us-west-2 --from 10.0.1.22 --to db.orders.internal --port 5432"
    )
    reader.run("create-tags", "-f orders.yaml")
    assert opened() == [True, True]

    edit("orders.yaml", without=["flows"])
    reader.apply("orders.yaml")
    reader.world.run(30)
    assert opened() == [False, False]


def exposure(reader):
    reader.open("eks-tenants.md")
    group = {"10.0.1.31": ["sg-0a00000000000000a"]}
    reader.cloud.add_node(APPS, "10.0.1.11", ["sg-0a000000000000001"], branch_pods=group)
    reader.open("exposure.md")

    assert reader.run("peering plan") == 0
    reader.apply("networks.yaml", "orders.yaml")
    reader.get("vpcpeering", "orders", "team-a").until_ready()
    assert reader.run("--fail-on-undeclared") == 1


def reachability(reader):
    peer_two_accounts(reader, "reachability.md")
    (flows,) = map(yaml.safe_load, tools.blocks("reachability.md", "yaml"))
    document = yaml.safe_load(Path("orders-db.yaml").read_text())

    reader.world.apply(document | {"spec": document["spec"] | flows})

    peering = reader.get("vpcpeering", "orders-db", "team-a")
    assert "is not associated with" in peering.until("Reachable", "Blocked")
    assert peering.phase == "Blocked"
    assert [flow["name"] for flow in peering.status["flows"]] == ["db", "gossip"]


def own_xr(reader):
    _, room, pipeline = map(yaml.safe_load, tools.blocks("own-xr.md", "yaml"))
    definition, composition = (
        yaml.safe_load((EXAMPLES / "platform-xr" / f"{name}.yaml").read_text())
        for name in ("definition", "composition")
    )
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    assert all(schema[part]["properties"].items() >= room.items() for part in ("spec", "status"))
    composition["spec"]["pipeline"] = pipeline
    reader.world.apply(definition, composition)
    reader.world.network(vpcId=APPS)

    reader.run("-f staging.yaml")
    xr = reader.get("environment", "staging", "team-a")
    assert xr.condition("Ready")["status"] == "False"
    reader.cloud.accept(xr.status["peering"]["peeringId"])
    xr.until("Ready", "Available")
    assert reader.routed(APPS) == everywhere(ORDERS_RANGE)


PAGES = {
    "vendor.md": vendor,
    "another-account.md": another_account,
    "shared-vpcs.md": shared_vpcs,
    "mesh.md": mesh,
    "safe-changes.md": safe_changes,
    "cannot-connect.md": cannot_connect,
    "reachability.md": reachability,
    "own-xr.md": own_xr,
    "grants.md": grants,
    "exposure.md": exposure,
}
WORLDS = {"grants.md": "eks.yaml", "exposure.md": "eks.yaml"}


@pytest.mark.parametrize("page", PAGES)
def test_a_page_does_what_it_says_and_all_of_it_is_run(page, terminal):
    reader = Follower(page, terminal, WORLDS.get(page, "accounts.yaml"))

    PAGES[page](reader)

    assert reader.left_out() == []
