"""The rules and zone associations that come and go in a simulation."""

import json
import time

import pytest
import yaml

from function.api.fields import spell_time
from function.state import keys
from tests.commands.simulate.runs import EXAMPLES, PEER, SOURCE, edited, section, simulate, stored
from tests.support.world import OTHER

EXAMPLE = EXAMPLES / "app-to-database"
NETWORKS, WORLD = EXAMPLE / "networks.yaml", EXAMPLE / "world.yaml"
PEERING = yaml.safe_load((EXAMPLE / "peering.yaml").read_text())
SHOP, ORDERS = yaml.safe_load_all(NETWORKS.read_text())
GROUP = "sg-0f000000000000001"
RULE = f"rule tcp 5432 from 10.0.1.0/24 in {GROUP}"
HEADING = "Security groups and zones"


def guards(folder):
    """Return a snapshot's groups, rules and zones."""
    files = [*folder.rglob("SecurityGroup*.json"), *folder.rglob("HostedZoneSummaries*.json")]
    return {path.name: json.loads(path.read_text()) for path in files}


def world_with(tmp_path, edit):
    world = yaml.safe_load(WORLD.read_text())
    edit(world)
    (tmp_path / "world.yaml").write_text(yaml.safe_dump(world))
    return "--world", tmp_path / "world.yaml"


def test_the_first_example_opens_a_closed_path_and_its_deletion_leaves_nothing(tmp_path):
    simulate(NETWORKS, "--world", WORLD, "--save-snapshot", tmp_path / "start")
    start = guards(tmp_path / "start")
    (group,) = (g for g in start["SecurityGroups.json"]["SecurityGroups"] if g["GroupId"] == GROUP)
    assert group["IpPermissions"] == []
    assert start[f"HostedZoneSummaries-{SOURCE}.json"] == {"HostedZoneSummaries": []}

    opened = simulate(EXAMPLE, "-o", "json")
    assert opened.exit_code == 0, opened.output
    statuses = {each["metadata"]["name"]: each["status"] for each in stored(opened, "VpcPeering")}
    assert [flow["verdict"] for flow in statuses["orders"]["flows"]] == ["Reachable"]
    assert not any(each.get("nextSteps") or each.get("warnings") for each in statuses.values())
    assert (
        f"grants   AuthorizeSecurityGroupIngress tcp 5432 from 10.0.1.0/24 in {GROUP}"
        in opened.output
    )
    rule, zone = section(opened, HEADING)
    assert rule == f"+ {RULE}"
    assert zone.startswith("+ association of the zone orders.internal")

    closed = simulate(EXAMPLE, "--then", NETWORKS, "--save-snapshot", tmp_path / "end")
    assert closed.exit_code == 0, closed.output
    assert {RULE, zone[2:]} < set(section(closed, "Sync 1 destroyed:"))
    assert guards(tmp_path / "end") == start


def test_a_withdrawn_offer_closes_the_path_and_fails_the_run():
    result = simulate(EXAMPLE, "--then", SHOP, edited(ORDERS, access=None), PEERING)
    assert result.exit_code == 1
    assert "sync 1: VpcPeering team-a/orders is not Ready: Blocked" in result.stderr
    assert section(result, "Result, sync 1")[-2:] == [
        "Security-group rules: 0 added, 1 removed",
        "Zone associations: 0 added, 1 removed",
    ]


@pytest.mark.parametrize("zone_account", [OTHER, "777788889999"])
def test_it_opens_in_other_accounts(tmp_path, zone_account):
    def edit(world):
        world["vpcs"][1]["account"], world["zones"][0]["account"] = OTHER, zone_account
        world |= {"namespaces": {"orders": OTHER}, "readable": [zone_account]}

    theirs = edited(ORDERS, accountId=OTHER, ackNamespace="orders", allow=[{}])
    ours = edited(PEERING, peerOwnerId=OTHER, peerSide=None)
    spec = {"sourceVpcId": PEER, "peerVpcId": SOURCE, "peerOwnerId": "444455556666"}
    accepter = PEERING | {"metadata": {"name": "shop", "namespace": "orders"}}
    accepter["spec"] = spec | {"role": "Accepter"}

    result = simulate(SHOP, theirs, ours, accepter, *world_with(tmp_path, edit))

    assert result.exit_code == 0, result.output
    assert "Flow db is Reachable" in result.stdout
    assert "grants   DeleteVPCAssociationAuthorization" in result.stdout


def test_a_group_without_the_tag_gets_a_warning(tmp_path):
    world = world_with(tmp_path, lambda each: each["vpcs"][1]["securityGroups"][0].pop("tags"))
    result = simulate(SHOP, ORDERS, PEERING, *world)
    assert f"Warning: {GROUP} lacks the tag {keys.OPT_IN_TAG}=allowed" in result.stdout
    assert f"aws ec2 create-tags --region us-west-2 --resources {GROUP}" in result.stdout


@pytest.mark.parametrize(("days", "code", "added"), [(5, 0, 2), (50, 1, 0), (-1, 0, 0)])
def test_a_flow_s_lifetime_counts_from_today(days, code, added):
    flow = PEERING["spec"]["flows"][0] | {"expiresAt": spell_time(time.time() + days * 86400)}
    offer = edited(ORDERS, access=[ORDERS["spec"]["access"][0] | {"maxLifetime": "7d"}])
    result = simulate(SHOP, offer, edited(PEERING, flows=[flow]), "--world", WORLD)
    assert (result.exit_code, len(section(result, HEADING))) == (code, added), result.output


def test_a_snapshot_s_rules_keep_their_ids_and_tags(tmp_path):
    simulate(EXAMPLE, "--save-snapshot", tmp_path / "live")
    (saved,) = (tmp_path / "live").rglob("SecurityGroupRules.json")
    rules = json.loads(saved.read_text())["SecurityGroupRules"]
    (granted,) = (rule for rule in rules if rule["Tags"])
    granted["SecurityGroupRuleId"] = "sgr-0123456789abcdef0"
    saved.write_text(json.dumps({"SecurityGroupRules": rules}))
    arguments = SHOP, ORDERS, PEERING, "--snapshot", tmp_path / "live"

    result = simulate(EXAMPLE / "peering.yaml", NETWORKS, *arguments[3:], "--then", NETWORKS)
    assert f"RevokeSecurityGroupIngress sgr-0123456789abcdef0 in {GROUP}" in result.stdout

    saved.unlink()
    assert "cannot read them: SecurityGroupRules" in simulate(*arguments).stdout

    result = simulate(EXAMPLE / "peering.yaml", NETWORKS, *arguments[3:], "--then", NETWORKS)
    assert "VpcPeering team-a/orders is deleted" in result.stdout
    assert ("RevokeSecurityGroupIngress" in result.stdout, result.exit_code) == (False, 0)
