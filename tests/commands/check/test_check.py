"""check: its ends, its output, and bad input."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from function.sandbox.cloud.owner_traffic import Entry
from tests.commands.shell import ODD_NAME, invoke
from tests.commands.two_vpcs import CLIENT, NAME, PEER, PORT, SERVER, SOURCE, TwoVpcs, causes, cures
from tests.support.world import ACCOUNT, OTHER, REGION

IN_A, IN_B = "i-06ba034d88c84ef07", "i-0b14080af811fda3d"
NOWHERE = "0123456789abcdef0"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("source", "to", "port", "blocks", "resource"),
    [
        (IN_A, "192.168.1.106", 80, "DestinationGroups:NoRule", "sg-065c26b39e45ae384"),
        (IN_B, "10.10.10.157", 80, "DestinationGroups:NoRule", "sg-09606ce9642cac154"),
        (IN_A, "192.168.100.1", 22, "Route:NoRoute", "rtb-0891861fffaea6d52"),
        (IN_B, "10.10.100.1", 22, "Destination:NoSubnet", "vpc-0404e08ceddf7f650"),
        (IN_A, "192.168.1.106", 22, None, None),
        (IN_B, "10.10.10.157", 22, None, None),
    ],
)
def test_a_real_account(source, to, port, blocks, resource):
    root = os.environ.get("SNAPSHOTS_DIR") or pytest.skip("needs SNAPSHOTS_DIR")
    where = ("--snapshot", str(Path(root, "three-vpcs")), "--region", "us-east-2")

    result = invoke("check", *where, "--from", source, "--to", to, f"--port={port}", "-o", "json")

    report = json.loads(result.stdout)
    assert (result.exit_code, report["verdict"]) == ((1, "Blocked") if blocks else (0, "Reachable"))
    assert causes(report) == ([blocks] if blocks else [])
    assert all(h["resources"] == [resource] for h in report["hops"] if h["outcome"] == "Blocks")


def test_the_path_is_told_there_and_back_with_the_cure_under_its_hop(shell):
    vpcs = TwoVpcs(shell, admits=False)

    report, result = vpcs.check("Blocked"), vpcs.run()

    lines = result.stdout.splitlines()
    assert result.exit_code == 1
    assert [line.split()[:2] for line in lines[1:] if line] == [
        ["There"],
        *(["ok", hop] for hop in ("SourceGroups", "SourceAcl", "Route", "Connection")),
        *(["ok", hop] for hop in ("Destination", "DestinationAcl")),
        ["BLOCKED", "DestinationGroups"],
        ["To", "mend"],
        ["aws", "ec2"],
        ["Back"],
        *(["ok", hop] for hop in ("ReplyAclOut", "ReplyRoute", "ReplyAclIn")),
        ["Blocked", "by"],
    ]
    assert f"in account {OTHER}:\n{'':13}{cures(report)[0]['command']}\n" in result.stdout
    assert lines[-1] == f"Blocked by {vpcs.server.group}."


def test_the_manual_has_every_key_of_the_json(shell):
    report = TwoVpcs(shell, admits=False).check("Blocked")
    page = (Path(__file__).parents[3] / "docs" / "commands.md").read_text()
    section = page.partition("\n## check\n")[2].partition("\n## ")[0]

    keys = {*report, *report["hops"][0], *report["blocked"][0], *cures(report)[0]}

    assert next(iter(report)) == "verdict"
    assert {key for key in keys if not re.search(rf"`{key}(\[])?`", section)} == set()


@pytest.mark.parametrize("kind", ["instance", "interface", "group", "subnet", "vpc"])
def test_either_end_can_be_any_id(shell, kind):
    vpcs = TwoVpcs(shell, admits=False)
    ends = {"source": getattr(vpcs.client, kind), "to": getattr(vpcs.server, kind)}

    assert causes(vpcs.check("Blocked", **ends)) == ["DestinationGroups:NoRule"]
    vpcs.cloud.allow(vpcs.server.group, SOURCE, PORT)
    assert causes(vpcs.check("Reachable", **ends)) == []


def test_a_partial_flow_lists_who_is_blocked(shell):
    vpcs = TwoVpcs(shell)
    vpcs.cloud.add_subnet(vpcs.client.vpc, "10.0.2.0/24", vpcs.cloud.add_table(vpcs.client.vpc))

    report = vpcs.check("Partial", source=vpcs.client.vpc)

    assert report["blocked"] == [{"sources": ["10.0.2.0/24"], "destinations": [f"{SERVER}/32"]}]
    assert f"Blocked from 10.0.2.0/24 to {SERVER}" in vpcs.run(source=vpcs.client.vpc).stdout


def test_a_subnet_has_only_the_groups_that_are_given(shell):
    vpcs = TwoVpcs(shell, admits=False)
    vpcs.cloud.allow(vpcs.server.group, vpcs.client.group, PORT)
    source, other = vpcs.client.subnet, vpcs.cloud.default_group(vpcs.client.vpc)

    report = vpcs.check("Unknown", source=source)

    assert causes(report, "Unknown") == ["DestinationGroups:OnlyByReference"]
    assert causes(report, "NotJudged") == ["SourceGroups:NoGroupsGiven"]
    vpcs.check("Reachable", source=source, source_group=vpcs.client.group)
    vpcs.check("Blocked", source=source, source_group=other)


def test_a_group_that_cannot_be_read_is_not_called_bad_input(shell):
    vpcs = TwoVpcs(shell)
    vpcs.deny("DescribeSecurityGroups", account=ACCOUNT)

    report = vpcs.check("Unknown", source=vpcs.client.subnet, source_group=vpcs.client.group)

    assert causes(report, "Unknown") == ["SourceGroups:Unread"]


def test_replies_that_pass_only_for_linux_are_a_warning(shell):
    vpcs = TwoVpcs(shell)
    vpcs.client.acl(inbound=[Entry(100, "allow", PEER, "tcp", (32768, 60999))])

    assert causes(vpcs.check("Reachable"), "Warns") == ["ReplyAclIn:FewReplyPorts"]
    assert causes(vpcs.check("Blocked", source_port=2000)) == ["ReplyAclIn:Denied"]


def test_a_peer_that_cannot_be_read_is_unknown_with_the_way_out(shell):
    vpcs = TwoVpcs(shell)

    for to in (SERVER, vpcs.server.instance, NAME):
        result = shell.run(*vpcs.question(to=to))
        assert (result.exit_code, "give --reader-role" in result.stdout) == (3, True), result.output


def test_with_no_credentials_it_is_unknown():
    env = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
    flags = ("--from", CLIENT, "--to", SERVER, "--port", "22", "--region", REGION)

    result = invoke("check", *flags, env=env)

    assert (result.exit_code, "credentials" in result.stdout) == (3, True)


def test_a_source_in_several_vpcs_names_them_and_can_be_chosen(shell, world):
    vpcs = TwoVpcs(shell)
    world.cloud.set_tag(world.vpc, "Name", ODD_NAME)
    noted = vpcs.run(source=CLIENT)
    world.cloud.add_subnet(world.vpc, "10.0.1.0/24")

    refused = vpcs.run(source=CLIENT)

    assert (noted.exit_code, refused.exit_code) == (0, 2)
    assert f"only {vpcs.client.vpc} has a subnet with it" in noted.stdout
    assert "choose one with --vpc" in refused.stderr
    for text in (noted.stdout, refused.stderr):
        assert all(vpc in text for vpc in (world.vpc, vpcs.client.vpc))
        assert "[bold]x[/] \\x1b[2J\\u202e" in text
        assert text.replace("\n", "").isprintable()
    vpcs.check("Reachable", source=CLIENT, vpc=vpcs.client.vpc)
    assert causes(vpcs.check("Blocked", source=CLIENT, vpc=world.vpc)) == ["Route:NoRoute"]


def test_what_a_record_holds_stays_text_and_reaches_no_command(shell):
    vpcs = TwoVpcs(shell)
    odd = "\\033[2j[bold]{it}$(b)'.orders.internal"
    zone = vpcs.cloud.add_zone("orders.internal", [vpcs.server.vpc], {NAME: odd, odd: SERVER})

    text = vpcs.run(to=NAME).stdout

    assert "\\x1b[2j[bold]{it}$(b)'" in text
    assert text.replace("\n", "").isprintable()
    commands = [shlex.split(line) for line in text.splitlines() if line.split()[:1] == ["aws"]]
    named = f"VPCRegion={REGION},VPCId={vpcs.client.vpc}"
    arguments = ["--region", REGION, "--hosted-zone-id", zone, "--vpc", named]
    assert [command[3:] for command in commands] == [arguments] * 2


BAD = {
    "a name cannot send": ({"source": NAME}, "--from", "an address, a range or an ID"),
    "a typing slip": ({"source": "10.0.1.256"}, "--from", "is not an address"),
    "an unknown instance": ({"source": f"i-{NOWHERE}"}, "--from", "is in no VPC that was read"),
    "a foreign address": ({"source": "172.31.0.1"}, "--from", "is in no VPC that was read"),
    "an address in no subnet": ({"source": "10.0.200.1"}, "--from", "in no subnet"),
    "the peer's instance": ({"source": "{s.server.instance}"}, "--from", "--account"),
    "a URL": ({"to": f"postgres://{NAME}"}, "--to", "give the host alone"),
    "a port in the host": ({"to": f"{SERVER}:5432"}, "--to", "give the host alone"),
    "a connection's ID": ({"to": f"pcx-{NOWHERE}"}, "--to", "is not a name"),
    "an unknown group": ({"to": f"sg-{NOWHERE}"}, "--to", "is in no VPC that was read"),
    "a terminal's codes": ({"to": "a\x1b[2J"}, "--to", "is not a name"),
    "no port": ({"port": None}, "--port", "for tcp"),
    "a port too high": ({"port": 65536}, "--port", "65535"),
    "a protocol with no model": ({"protocol": "sctp"}, "--protocol", "tcp"),
    "an unknown VPC": ({"vpc": f"vpc-{NOWHERE}"}, "--vpc", "is in no VPC that was read"),
    "the wrong VPC": ({"vpc": "{s.shell.world.vpc}"}, "--vpc", "is not in vpc-"),
    "groups for an instance": ({"source_group": "{s.client.group}"}, "--source-group", "its own"),
    "a group of the other VPC": (
        {"source": CLIENT, "source_group": "{s.server.group}"},
        "--source-group",
        "is not a group of vpc-",
    ),
}


@pytest.mark.parametrize(("flags", "flag", "cause"), BAD.values(), ids=BAD)
def test_bad_input_names_the_flag_and_the_cause(shell, flags, flag, cause):
    vpcs = TwoVpcs(shell)

    result = vpcs.run(**{key: value and str(value).format(s=vpcs) for key, value in flags.items()})

    error = result.stderr.splitlines()[-1]
    assert (result.exit_code, result.stdout) == (2, "")
    assert flag in error
    assert cause in error
    assert error.isprintable()


@pytest.mark.parametrize(("other", "verdict"), [("nat", "Unknown"), ("pcx", "Reachable")])
def test_two_prefix_lists_with_one_entry_decide_only_if_they_agree(shell, other, verdict):
    vpcs = TwoVpcs(shell)
    cloud, client = vpcs.cloud, vpcs.client
    second = vpcs.connection if other == "pcx" else cloud.add_target(client.vpc, "nat")
    for target in (vpcs.connection, second):
        listed = cloud.add_prefix_list(client.account, client.region, ["10.16.1.0/24"])
        cloud.add_route(client.table, listed, target)

    vpcs.check(verdict)
    cloud.add_route(client.table, "10.16.1.0/24", vpcs.connection)
    vpcs.check("Reachable")


def test_a_group_of_another_vpc_counts_where_it_is_associated(shell):
    vpcs = TwoVpcs(shell, admits=False)
    cloud, server = vpcs.cloud, vpcs.server
    shared = cloud.add_group(cloud.add_vpc(server.account, server.region, ["10.32.0.0/16"]))
    cloud.associate_group(shared, server.vpc)
    cloud.add_interface(server.subnet, "10.16.1.9", groups=[shared])

    assert causes(vpcs.check("Blocked", to="10.16.1.9")) == ["DestinationGroups:NoRule"]
    cloud.allow(shared, client_range := vpcs.client.cidrs[0])
    vpcs.check("Reachable", source=client_range, vpc=vpcs.client.vpc, to=shared)
