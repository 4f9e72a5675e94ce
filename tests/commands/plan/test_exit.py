"""plan exits with 0 only on what it checked, and with a base fails only on what gets worse."""

import json
from unittest import mock

import pytest

from function import fn
from tests.commands.plan.outcomes import but
from tests.commands.two_vpcs import NAME, PEER, PORT, ROLE, SERVER, SOURCE, TwoVpcs
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, REGION, manifest

FLOW = {"name": "db", "to": SERVER, "port": PORT}
TYPO = FLOW | {"to": "db.oders.internal"}
DENIED, THROTTLED = "UnauthorizedOperation", "RequestLimitExceeded"


def using(vpcs, *flows, name="db", **spec):
    return vpcs.peering(name=name, existingPeeringId=vpcs.connection, flows=list(flows), **spec)


def code(vpcs, *given, flags=ROLE):
    return vpcs.shell.run("plan", *flags, given=given).exit_code


@pytest.mark.parametrize("error", [DENIED, THROTTLED])
@pytest.mark.parametrize("account", [ACCOUNT, OTHER])
@pytest.mark.parametrize("action", ["DescribeSecurityGroups", "DescribeNetworkAcls"])
def test_a_flow_that_could_not_be_read_gives_3_unless_it_allows_that(shell, action, account, error):
    vpcs = TwoVpcs(shell)
    flow = FLOW | {"from": {"securityGroupIds": [vpcs.client.group]}}
    assert code(vpcs, using(vpcs, flow)) == 0
    vpcs.cloud.fail(action, error, account=account)

    (result,) = shell.json("plan", *ROLE, given=[using(vpcs, flow)], code=3)["results"]

    assert (result["verdict"], action in result["message"]) == ("Unknown", True)
    assert code(vpcs, using(vpcs, flow | {"allowUnknown": True})) == 0


def test_a_name_that_nothing_has_gives_1_unless_the_flow_allows_that(shell):
    vpcs = TwoVpcs(shell)

    assert code(vpcs, using(vpcs, TYPO)) == 1
    assert code(vpcs, using(vpcs, TYPO | {"allowUnknown": True})) == 0


@pytest.mark.parametrize("live", [True, False], ids=["live", "new"])
@pytest.mark.parametrize(
    ("account", "error", "governed", "expected"),
    [
        (OTHER, DENIED, False, 0),
        (OTHER, THROTTLED, False, 3),
        (OTHER, DENIED, True, 3),
        (ACCOUNT, DENIED, False, 3),
    ],
    ids=["an outsider", "a read that failed", "a peer with a network", "our own account"],
)
def test_only_an_outsiders_half_may_go_unread(shell, live, account, error, governed, expected):
    vpcs = TwoVpcs(shell, account, FAR_REGION, state="active" if live else None)
    vpcs.cloud.fail("Describe*", error, account=account, region=FAR_REGION)
    spec = {"vpcId": vpcs.server.vpc, "region": FAR_REGION, "accountId": account}
    network = manifest("PeeringNetwork", "far", spec | {"ackNamespace": "far", "allow": [{}]})
    peering = using(vpcs) if live else vpcs.peering(peerCIDR=PEER)

    assert code(vpcs, peering, *[network] * governed) == expected


def test_an_outsiders_flow_passes_only_if_our_half_does(shell):
    vpcs = TwoVpcs(shell)
    assert code(vpcs, using(vpcs, FLOW), flags=()) == 0

    vpcs.client.acl(outbound=())
    assert code(vpcs, using(vpcs, FLOW), flags=()) == 1


def test_a_dns_option_that_aws_might_refuse_gives_3(shell):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None)
    vpcs.deny("DescribeVpcAttribute")

    assert code(vpcs, vpcs.peering(peerSide={})) == 3
    assert code(vpcs, vpcs.peering(peerSide={}, allowDNSResolution=False)) == 0


def test_a_prefix_list_that_could_hide_a_conflict_gives_3(shell):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None)
    list_ = vpcs.cloud.add_prefix_list(ACCOUNT, REGION, ["10.16.1.0/24"])
    vpcs.cloud.add_route(vpcs.client.table, list_, vpcs.cloud.add_target(vpcs.client.vpc, "tgw"))
    vpcs.deny("GetManagedPrefixListEntries")

    assert code(vpcs, vpcs.peering()) == 3


def test_a_reference_that_was_not_given_is_old_only_while_no_network_changes(review, shell):
    old = [shell.peering(peerVpcRef={"name": "far"})]

    review.json([], old, code=3)
    review.json(old, old)
    review.json(old, [shell.network(), *old], code=3)


def test_an_empty_change_passes_though_a_flow_is_blocked(review, shell):
    vpcs = TwoVpcs(shell, admits=False)
    old = [using(vpcs, FLOW)]

    (result,) = review.json(old, old, *ROLE)["results"]
    text = review.run(old, old, *ROLE).stdout

    assert (result["verdict"], result["asBefore"]) == ("Blocked", True)
    assert "Blocked, as before this change" in text
    assert code(vpcs, *old) == 1


SSH = FLOW | {"name": "ssh", "port": 22}
# The flows of the base, the edit, and the exit code. Only port 22 is open.
EDITS = {
    "another field": ([FLOW], {"tags": {"team": "a"}}, 0),
    "a new flow that works": ([FLOW], {"flows": [FLOW, SSH]}, 0),
    "one of two mended": ([FLOW, SSH | {"port": 23}], {"flows": [FLOW, SSH]}, 0),
    "an old typo": ([TYPO], {"tags": {"team": "a"}}, 0),
    "a second blocked flow": ([FLOW], {"flows": [FLOW, SSH | {"port": 23}]}, 1),
    "another blocked port": ([FLOW], {"flows": [FLOW | {"port": 23}]}, 1),
    "a new typo": ([FLOW], {"flows": [FLOW, SSH | {"to": NAME}]}, 1),
    "no more allowUnknown": ([TYPO | {"allowUnknown": True}], {"flows": [TYPO]}, 1),
    "a refused edit": ([FLOW], {"peerCIDR": "10.99.0.0/16"}, 1),
}


@pytest.mark.parametrize(("flows", "edit", "expected"), EDITS.values(), ids=EDITS)
def test_an_edit_fails_only_by_a_new_fault(review, shell, flows, edit, expected):
    vpcs = TwoVpcs(shell, admits=False)
    vpcs.cloud.allow(vpcs.server.group, SOURCE, 22)
    old = using(vpcs, *flows)

    review.json([old], [but(old, **edit)], *ROLE, code=expected)


def test_a_change_that_breaks_another_teams_second_flow_fails(review, shell):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None, admits=False)
    vpcs.cloud.allow(vpcs.server.group, SOURCE, 22)
    world, owner = shell.world, vpcs.peering(name="owner", peerSide={})
    world.apply(owner)
    world.run(120)
    (vpcs.connection,) = world.cloud.peerings()
    theirs = using(vpcs, FLOW, SSH)

    review.json([owner, theirs], [owner, theirs])
    review.json([owner, theirs], [but(owner, peerSide=None), theirs], code=1)


def test_a_refusal_is_old_only_while_its_manifest_stays(review, shell, world):
    refused = shell.peering(**world.peer(account=ACCOUNT), peerCIDR="10.99.0.0/16")
    fine = shell.peering("b", **world.peer("10.17.0.0/16", account=ACCOUNT))

    review.json([refused], [refused, fine])
    review.json([refused], [but(refused, peerCIDR="10.98.0.0/16")], code=1)
    review.json([], [refused], code=1)
    review.json(
        [shell.network(), fine], [shell.network(allow=[{"namespaces": ["z"]}]), fine], code=1
    )


def test_a_meshs_old_trouble_does_not_fail_a_new_member(review, world):
    def mesh(*vpcs):
        members = [
            {"name": v, "vpcId": v, "namespace": "mesh", "region": REGION}
            for v in (world.vpc, *vpcs)
        ]
        return manifest(
            "PeeringMesh",
            "prod",
            {"topology": "HubAndSpoke", "hubs": [world.vpc], "members": members},
        )

    clash, fine, second = (
        world.cloud.add_vpc(ACCOUNT, REGION, [cidr]) for cidr in (SOURCE, PEER, SOURCE)
    )

    review.json([mesh(clash)], [mesh(clash, fine)])
    review.json([mesh(clash)], [mesh(clash, second)], code=1)


def test_a_failed_read_is_never_old(review, shell):
    vpcs = TwoVpcs(shell)
    vpcs.deny("DescribeSecurityGroups")

    review.json([using(vpcs, FLOW)], [using(vpcs, FLOW)], *ROLE, code=3)


def test_a_peer_that_the_cluster_has_read_is_no_outsider(shell, world):
    vpcs = TwoVpcs(shell)
    peering = using(vpcs, FLOW)
    world.apply(peering)
    world.run(120)

    assert code(vpcs, peering, *world.composed()) == 0
    assert code(vpcs, peering, *world.composed(), flags=()) == 3


def test_where_networks_are_required_the_peers_owner_is_assumed_to_accept(shell, world):
    given = [shell.network(), shell.peering(**world.peer(account=ACCOUNT))]

    result = shell.json("plan", "--require-network", given=given)["results"][1]

    assert result["assumptions"] == [f"account {ACCOUNT} accepts pcx-new1"]


def test_with_an_outsiders_ranges_unknown_no_half_of_a_flow_is_checked(shell):
    vpcs = TwoVpcs(shell, state=None)

    assert code(vpcs, vpcs.peering(), flags=()) == 0
    assert code(vpcs, vpcs.peering(flows=[FLOW]), flags=()) == 3


@pytest.mark.parametrize("flags", [(), ("--offline",)], ids=["online", "offline"])
def test_a_change_that_was_not_read_gives_3(review, shell, tmp_path, flags):
    for name in ("old", "new"):
        (tmp_path / name / "team").mkdir(parents=True)
        (tmp_path / name / "network.yaml").write_text(json.dumps(shell.network()))
        (tmp_path / name / "team" / "db.yaml").write_text(name)
    other = {"apiVersion": "a.org/v1", "kind": "Environment", "metadata": {"name": "a"}}
    other["spec"] = {"peering": {"peerVpcId": "vpc-0123abcd"}}

    result = shell.run("plan", *flags, "--base", str(tmp_path / "old"), str(tmp_path / "new"))

    assert result.exit_code == 3
    review.json([], [other], *flags, code=3)
    review.json([other], [other], *flags)


def test_a_base_that_was_never_applied_takes_few_calls(review, shell, world, monkeypatch):
    unapplied, run = shell.peering(**world.peer(account=ACCOUNT)), mock.Mock(wraps=fn.run)
    monkeypatch.setattr(fn, "run", run)

    review.json([unapplied], [unapplied])

    assert 0 < run.call_count < 100
