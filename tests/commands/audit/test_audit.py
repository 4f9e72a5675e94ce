"""audit: each finding, and that its cure cures."""

import json
import re
from pathlib import Path

import pytest

from function.sandbox.endpoint import Endpoint
from tests.commands.audit.findings import checks, cure
from tests.commands.shell import ODD_NAME, invoke
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, READER, REGION

SOURCE, PEER = "10.0.0.0/16", "10.16.0.0/16"
BOTH = ("--account", ACCOUNT, "--account", OTHER, "--reader-role", READER)
DAY = 86400


@pytest.fixture(autouse=True)
def _reader(world):
    world.cloud.add_role(OTHER, READER)


def connect(world, cidr=PEER, *, out=True, back=True):
    id_ = world.connection(cidr)
    if out:
        world.cloud.add_route(world.main, cidr, id_)
    if back:
        world.cloud.add_route(world.cloud.main_table(world.cloud.peering_vpcs(id_)[1]), SOURCE, id_)
    return id_


def test_a_healthy_connection_is_listed_once_with_no_finding(shell, world):
    id_ = connect(world)

    report = shell.json("audit", *BOTH)

    assert [(c["id"], len(c["routed"])) for c in report["connections"]] == [(id_, 2)]
    assert report["findings"] == []
    manifests, flows = report["notChecked"]
    assert ("manifest" in manifests, "use `check`" in flows) == (True, True)


def test_a_far_side_that_was_not_read_is_not_blamed(shell, world):
    id_ = connect(world, back=False)

    report = shell.json("audit")

    assert report["findings"] == []
    assert id_ in report["notChecked"][0]


def test_one_sided_routing_is_cured_on_the_other_side(shell, world):
    connect(world, back=False)

    report = shell.json("audit", *BOTH, code=1)

    assert checks(report) == ["OneSided"]
    cure(world, report["findings"][0], OTHER)
    assert shell.json("audit", *BOTH)["findings"] == []


def test_an_unrouted_connection_is_a_warning(shell, world):
    connect(world, out=False, back=False)

    assert checks(shell.json("audit", *BOTH)) == ["NotRouted"]
    assert shell.run("audit", "--fail-on", "warning").exit_code == 1


@pytest.mark.parametrize(
    ("cidr", "found"), [(PEER, []), ("10.99.0.0/16", ["OutsidePeer", "NotRouted"])]
)
def test_a_prefix_list_counts_only_if_it_holds_the_peers_addresses(shell, world, cidr, found):
    id_ = connect(world, out=False)
    world.cloud.add_route(world.main, world.cloud.add_prefix_list(ACCOUNT, REGION, [cidr]), id_)

    assert checks(shell.json("audit", code=int(bool(found)))) == found


@pytest.mark.parametrize("wait", [0, 3 * DAY], ids=["deleted", "gone"])
@pytest.mark.parametrize("successor", [False, True])
def test_a_blackhole_is_deleted_or_pointed_at_its_successor(shell, world, wait, successor):
    world.cloud.delete_peering(connect(world))
    world.clock.advance(wait)
    heir = world.connection() if successor else None

    report = shell.json("audit", code=1)

    assert checks(report)[0] == "Blackhole"
    assert shell.run("audit", "--fail-on", "never").exit_code == 0
    cure(world, report["findings"][0], ACCOUNT)
    assert world.cloud.routes(world.main).get(PEER) == heir
    assert shell.json("audit")["findings"] == []


def test_a_request_is_reported_in_its_last_two_days(shell, world):
    id_ = world.cloud.request_peering(world.vpc, world.peer(region=FAR_REGION)["peerVpcId"])
    world.clock.advance(4 * DAY)
    assert shell.json("audit")["findings"] == []

    world.clock.advance(2 * DAY)
    (finding,) = shell.json("audit")["findings"]

    assert "expires in 24 hours" in finding["message"]
    cure(world, finding, OTHER)
    assert world.cloud.peerings()[id_] == "active"


def test_only_the_route_that_loses_traffic_is_shadowed(shell, world):
    world.cloud.add_route(world.main, "10.0.0.0/8", world.target("tgw"))
    wide, narrow = connect(world), connect(world, "10.16.4.0/24")

    (finding,) = shell.json("audit", *BOTH)["findings"]

    assert (finding["check"], finding["connection"]) == ("Shadowed", wide)
    assert f"10.16.4.0/24, which goes to {narrow}" in finding["message"]


def test_quotas_are_reported_from_four_fifths_and_follow_the_network(shell, world):
    for n in range(4):
        connect(world, f"10.{16 + n}.0.0/16")
    big = world.cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24"], max_entries=400)
    world.cloud.add_route(world.main, big, world.target("tgw"))

    tight = shell.json("audit", "--quota", "peeringsPerVpc=5")
    raised = shell.json("audit", given=[shell.network(quotas={"routesPerTable": 1000})])

    assert [finding["message"] for finding in tight["findings"]] == [
        f"{world.vpc} uses 4 of its 5 peeringsPerVpc",
        f"{world.main} uses 405 of its 500 routesPerTable",
    ]
    assert raised["findings"] == []


def test_a_tagged_connection_is_missed_only_if_its_manifest_is(shell, world):
    live = world.live(deletionPolicy="Orphan")
    connect(world, "10.17.0.0/16")

    assert checks(shell.json("audit", given=[live.object])) == []
    assert checks(shell.json("audit", given=[shell.peering("x", existingPeeringId=live.id)])) == []
    assert checks(shell.json("audit", "--operator-name", "other", given=[])) == []
    assert checks(shell.json("audit")) == []
    (finding,) = shell.json("audit", given=[])["findings"]
    assert (finding["check"], finding["connection"]) == ("ManifestGone", live.id)
    cure(world, finding, ACCOUNT)
    assert "ManifestGone" not in checks(shell.json("audit", given=[], code=1))


def test_a_claim_and_an_invalid_peering_in_the_cluster_still_count(shell, world):
    world.network()
    claim = world.live(name="claimed", kind="VpcPeeringClaim")
    broken = world.live("10.17.0.0/16").edit(routeTables=[{"name": "a"}, {"name": "a"}])
    broken.refused("InvalidSpec")

    for given in (world.list("XVpcPeering"), [claim.object]):
        assert checks(shell.json("audit", given=[*given, broken.object])) == []
    assert checks(shell.json("audit", given=[broken.object])) == ["ManifestGone"]
    assert shell.run("audit", given=[broken.document]).exit_code == 2


@pytest.mark.parametrize(("kind", "found"), [("Database", []), ("Cache", ["ManifestGone"])])
def test_another_kind_of_xr_can_be_the_owner(shell, world, kind, found):
    tag = "function-vpc-peering/shop/db/Database"
    world.cloud.set_tag(connect(world), "peering.fn.crossplane.io/owner", tag)
    metadata = {"name": "db", "namespace": "shop"}
    xr = {"apiVersion": "example.org/v1", "kind": kind, "metadata": metadata}

    assert checks(shell.json("audit", given=[xr])) == found


def test_calls_do_not_grow_with_the_number_of_vpcs(shell, world):
    for n in range(12):
        peer = world.peer(f"10.{16 + n}.0.0/16", account=ACCOUNT)["peerVpcId"]
        world.cloud.accept(world.cloud.request_peering(world.vpc, peer))
    world.cloud.calls.clear()

    assert len(shell.json("audit")["connections"]) == 12
    assert sorted(call.action for call in world.cloud.calls) == [
        "DescribeNetworkAcls",
        "DescribeRouteTables",
        "DescribeSecurityGroups",
        "DescribeSubnets",
        "DescribeVpcPeeringConnections",
        "DescribeVpcs",
        "GetCallerIdentity",
    ]


def test_over_http_one_unreadable_account_does_not_stop_the_rest(world):
    id_, closed = connect(world), "999988887777"
    world.cloud.request_peering(world.vpc, world.peer("10.17.0.0/16")["peerVpcId"])
    world.cloud.page_size = 1
    flags = (*BOTH, "--account", closed, "--region", REGION, "-o", "json")

    with Endpoint(world.cloud) as endpoint:
        result = invoke("audit", *flags, env=endpoint.environment(ACCOUNT, "auditor"))

    report = json.loads(result.stdout)
    assert result.exit_code == 3
    assert [(u["account"], "AccessDenied" in u["error"]) for u in report["unreadable"]] == [
        (closed, True)
    ]
    assert all(next(c for c in report["connections"] if c["id"] == id_)["routed"].values())
    assert len(report["connections"]) == 2
    assert not world.cloud.writes("auditor")


def test_with_no_credentials_it_says_so_and_does_not_pass():
    env = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}

    result = invoke("audit", "--region", REGION, env=env)

    assert result.exit_code == 3
    assert "credentials" in result.stdout


def test_names_stay_text(shell, world):
    id_ = connect(world)
    world.cloud.set_tag(world.vpc, "Name", ODD_NAME)
    world.cloud.set_tag(id_, "Name", ODD_NAME)
    world.cloud.set_tag(id_, "peering.fn.crossplane.io/owner", f"function-vpc-peering/{ODD_NAME}")

    text = shell.run("audit", given=[]).stdout
    picture = shell.run("audit", "-o", "mermaid", given=[]).stdout

    assert "[bold]x[/] \\x1b[2J\\u202e" in text
    assert text.replace("\n", "").isprintable()
    labels = re.findall('"(.*?)"', picture)
    assert sum("#60;img#62;" in label for label in labels) == 2
    assert all(re.fullmatch(r"([\w ,./-]|#\d+;|<br>)*", label) for label in labels)


def test_the_picture_has_each_vpc_connection_and_finding(shell, world):
    cloud = world.cloud
    cloud.set_tag(world.vpc, "Name", "prod")
    cloud.delete_peering(connect(world, "10.40.0.0/16", back=False))
    world.clock.advance(3 * DAY)
    for name, id_ in (
        ("orders", connect(world)),
        ("billing", connect(world, "10.17.0.0/16", back=False)),
    ):
        cloud.set_tag(cloud.peering_vpcs(id_)[1], "Name", name)
    cloud.request_peering(world.vpc, world.peer(account="777788889999")["peerVpcId"])
    world.clock.advance(6 * DAY)

    picture = shell.run("audit", *BOTH, "-o", "mermaid").stdout

    assert picture == Path(__file__).with_name("picture.mmd").read_text()


@pytest.mark.parametrize("flags", [(), BOTH], ids=["one side read", "both"])
def test_a_route_to_a_range_that_the_peer_lacks_is_found(shell, world, flags):
    id_ = connect(world)
    world.cloud.add_route(world.main, "10.16.0.0/12", id_)  # Some of this is the peer's.
    world.cloud.add_route(world.main, "10.99.0.0/16", id_)

    (finding,) = shell.json("audit", *flags, code=1)["findings"]

    assert (finding["check"], finding["connection"]) == ("OutsidePeer", id_)
    assert "traffic for 10.99.0.0/16 is dropped" in finding["message"]
    cure(world, finding, ACCOUNT)
    assert shell.json("audit", *flags)["findings"] == []


def test_a_prefix_lists_entry_that_the_peer_lacks_is_found(shell, world):
    list_ = world.cloud.add_prefix_list(ACCOUNT, REGION, [PEER, "10.99.0.0/16"])
    world.cloud.add_route(world.main, list_, connect(world, out=False))

    (finding,) = shell.json("audit", *BOTH, code=1)["findings"]

    assert "traffic for 10.99.0.0/16 is dropped" in finding["message"]
    assert (list_ in finding["cure"], finding["commands"]) == (True, [])


@pytest.mark.parametrize(
    ("account", "governed", "code"),
    [(OTHER, False, 0), (OTHER, True, 3), (ACCOUNT, False, 3)],
    ids=["an outsider", "a peer with a network", "our own account"],
)
def test_only_an_outsiders_half_may_go_unread(shell, world, account, governed, code):
    far = world.peer(account=account, region=FAR_REGION)["peerVpcId"]
    id_ = world.cloud.request_peering(world.vpc, far)
    world.cloud.accept(id_)
    world.cloud.add_route(world.main, PEER, id_)
    given = [shell.network(vpcId=far if governed else world.vpc)]

    assert shell.json("audit", given=given, code=code)["complete"] is (code == 0)


def test_a_prefix_list_adds_a_call_and_a_vpc_with_the_dns_option_two(shell, world):
    peering = world.peering(**world.peer(account=ACCOUNT), peerSide={})
    peering.until("DNSResolution", "BothDirections")
    listed = world.cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24"])
    world.cloud.add_route(world.main, listed, world.target("tgw"))
    world.cloud.calls.clear()

    shell.json("audit")

    made = [call.action for call in world.cloud.calls if call.action != "GetCallerIdentity"]
    more = [made.count(each) for each in ("GetManagedPrefixListEntries", "DescribeVpcAttribute")]
    assert more == [1, 4]
    assert 6 <= len(made) - sum(more) <= 8
