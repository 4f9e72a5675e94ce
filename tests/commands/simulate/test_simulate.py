import importlib.util
import os
import re
import select
import socket
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner
from pydantic import BaseModel

from function import api
from function.commands.simulate.worlds.world import WorldFile
from function.main import cli
from function.sandbox.cloud import services
from tests.commands.simulate.runs import (
    EXAMPLES,
    PCX,
    PEER,
    SHORTEST,
    SOURCE,
    SUBNET,
    TABLE,
    WORLD,
    network,
    peering,
    simulate,
)


def in_world(tmp_path, text):
    (tmp_path / "world.yaml").write_text(text)
    return simulate(SHORTEST, "--world", tmp_path / "world.yaml")


def test_the_timeline_tells_each_step_in_order():
    result = simulate(EXAMPLES / "cross-account", "--verbose")
    assert (result.exit_code, result.stderr) == (0, "")
    steps = (
        "emits RouteTable team-a/orders-db-private-a",
        "emits VPCEndpoint",
        "waiting for account 111122223333 to accept",
        f"the owner of {PEER} accepts",
        "CreateRoute 10.16.0.0/16 -> pcx-",
        "(s3)",
        "ReturnRouted=Unknown",
        "aws ec2 modify-vpc-peering-connection-options",
        "role: Accepter",
        "VpcPeering team-a/orders-db is Ready",
    )
    places = [result.stdout.index(step) for step in steps]
    assert places == sorted(places)


def test_the_result_is_last_and_short_and_hides_nothing_that_is_left_to_do():
    printed = simulate(EXAMPLES / "cross-account").stdout
    assert printed.split("\n\n")[-1].splitlines() == [
        "Result",
        "  VpcPeering team-a/orders-db is Ready",
        "    The route back from the peer VPC cannot be checked.",
        f"    3 next steps for the owner of {PEER}, in account 111122223333 (see --verbose)",
        "  Routes: 6 added, 0 changed, 0 removed, 0 left alone",
    ]
    assert ("emits" in printed, "aws ec2" in printed) == (False, False)


def test_a_saved_snapshot_has_only_what_the_function_may_read_and_is_not_overwritten(tmp_path):
    saved = simulate(peering(flows=FLOWS), "--save-snapshot", tmp_path)
    assert (saved.exit_code, "Not read: 111122223333 in us-west-2" in saved.stderr) == (0, True)
    kinds = {path.stem for path in tmp_path.glob("444455556666/us-west-2/*")}
    assert kinds & {"RouteTables", "SecurityGroups"} == {"RouteTables"}
    again = simulate(SHORTEST, "--save-snapshot", tmp_path)
    assert (again.exit_code, again.stdout, "new or empty folder" in again.stderr) == (2, "", True)


def test_tables_are_shown_before_and_after_and_a_tag_stays_text(tmp_path):
    named = WORLD.replace("main: true", 'main: true\n    tags: {Name: "[/red]:smile:\\u202e"}')
    result = in_world(tmp_path, named)
    assert re.search(r"0\.0\.0\.0/0 +igw-0aa11bb22cc33dd44 +same", result.stdout)
    assert re.search(r"10\.16\.0\.0/16 +- +pcx-", result.stdout)
    assert r"[/red]:smile:\u202e" in result.stdout


def test_yaml_output_is_only_objects_and_can_be_simulated_again():
    result = simulate(SHORTEST, "-o", "yaml")
    objects = list(yaml.safe_load_all(result.stdout))
    assert {obj["kind"] for obj in objects} == {api.PEERING, "VPCPeeringConnection", api.ROUTE_SET}
    assert "is Ready" in result.stderr
    exported = next(obj for obj in objects if obj["kind"] == api.PEERING)
    assert exported["status"]["phase"] == "Ready"
    assert simulate(exported).exit_code == 0


@pytest.mark.parametrize(
    ("answer", "code", "told"),
    [
        ("0", 0, "is Ready"),
        ("2d", 0, "AcceptTimedOut"),
        ("8d", 1, "not Ready: Expired"),
        ("never", 1, "not Ready: AcceptTimedOut"),
        ("reject", 1, "not Ready: Rejected"),
        ("soon", 2, "is not never, reject, or a wait"),
    ],
)
def test_the_peer_answers_as_told(answer, code, told):
    result = simulate(SHORTEST, "--accept-after", answer)
    assert (result.exit_code, told in result.output) == (code, True)


ROUTES = [
    {"destination": "pl-0123456789abcdef0", "target": "tgw-0aa11bb22cc33dd44"},
    {"destination": "10.0.0.0/16", "target": PCX},
    {"destination": "0.0.0.0/0", "targetRef": {"kind": "NATGateway", "name": "nat"}},
]
MADE_UP = {
    "ranges of both families": [peering(peerCIDRs=["10.0.0.7/32", "10.1.0.0/16", "fd12::/64"])],
    "tables and subnets": [
        peering(routeTableSelector={"ids": [TABLE], "tags": {"a": "b-*"}, "subnetIds": [SUBNET]})
    ],
    "targets": [peering(routeTables=[{"name": "a", "routes": ROUTES}])],
    "referenced VPCs": [
        peering(
            **dict.fromkeys(("sourceVpcId", "peerVpcId", "peerOwnerId")),
            sourceVpcRef={"name": "a"},
            peerVpcRef={"name": "b"},
            routeTables=[{"name": "a", "routes": [ROUTES[0] | {"destination": "0.0.0.0/0"}]}],
        )
    ],
    "a vendor's request": [peering(role="Accepter", peerOwnerId="444455556666")],
    "a connection's far end": [peering(existingPeeringId=PCX, peerVpcId=None)],
    "a range that a network allows, in another account": [
        network(
            accountId="012345678901",
            allow=[{"cidrs": ["172.24.0.0/14"]}],
            routeTableSelector={"subnetTags": {"tier": "private"}},
        ),
        peering(routeTableSelector={"tags": {"team": "a"}}),
    ],
}


@pytest.mark.parametrize("manifests", MADE_UP.values(), ids=MADE_UP)
def test_what_manifests_name_is_made_up(manifests):
    result = simulate(*manifests)
    assert result.exit_code == 0, result.output


FLOWS = [
    {"name": f"f{number}", "to": to, "port": 5432}
    for number, to in enumerate(
        ("db.internal", "10.16.9.5", "10.16.8.0/24", "fd12::9:5", "sg-0a0000001", SUBNET)
    )
]
NEAR = {"peerOwnerId": None, "flows": FLOWS}
WITH_FLOWS = {
    "a stranger": peering(flows=FLOWS),
    "a peer that nothing acts for": peering(**NEAR),
    "both sides": peering(**NEAR, peerSide={}),
    "both sides and both families": peering(
        **NEAR, peerSide={}, peerCIDRs=["10.16.0.0/16", "fd12::/56"]
    ),
    "a connection's far end": peering(**NEAR, existingPeeringId=PCX, peerVpcId=None),
    "a referenced VPC": peering(
        **NEAR, peerVpcId=None, peerVpcRef={"name": "b"}, peerCIDR="10.16.0.0/16"
    ),
}


@pytest.mark.parametrize("manifest", WITH_FLOWS.values(), ids=WITH_FLOWS)
def test_no_flow_is_judged_by_what_was_not_made_up(manifest):
    result = simulate(manifest)
    assert result.exit_code == 0, result.output
    assert re.findall(r"Flow f\d is (\w+)", result.stdout) == ["Unknown"] * len(FLOWS)
    assert "No groups, ACLs, hosts or names are made up" in result.stdout


def test_a_flow_to_a_name_that_a_given_world_lacks_fails_the_run():
    example = EXAMPLES / "app-to-database"
    documents = list(yaml.safe_load_all((example / "peering.yaml").read_text()))
    (flow,) = (flow for each in documents for flow in each["spec"].get("flows", ()))
    flow["to"] = "db.oders.internal"
    arguments = ["simulate", "-", f"{example}/networks.yaml", "--world", f"{example}/world.yaml"]

    result = CliRunner().invoke(cli, arguments, input=yaml.safe_dump_all(documents))

    assert result.exit_code == 1
    assert "not Ready: Unknown: the flow db is Unknown: no private zone" in result.stderr


@pytest.mark.parametrize(
    ("manifests", "code", "cause"),
    [
        ([network(allow=[{"namespaces": ["other"]}]), peering()], 1, "not Ready: NotAllowed"),
        ([peering(peerCIDR="10.0.0.0/8")], 1, "not Ready: CIDROutsidePeer"),
        ([peering(peerCIDR="10.16.3.7/16")], 2, "<stdin>:1: spec.peerCIDR"),
        ([peering("Not_A_Name")], 2, "metadata.name: must be"),
        ([{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}], 2, "no VpcPeering"),
    ],
)
def test_a_failure_gives_its_cause(manifests, code, cause):
    result = simulate(*manifests)
    assert result.exit_code == code
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("world", "code", "cause"),
    [
        (WORLD.replace(SOURCE, "vpc-0c000000000000001"), 1, "VpcNotFound"),
        (WORLD + "settings: {requireNetwork: true}\n", 1, "NetworkRequired"),
        (WORLD + "settings:\n  region: Oregon\n", 2, "world.yaml:12: world.settings.region"),
        (WORLD.replace("main:", "mian:"), 2, "world.yaml:6: world.vpcs[0].routeTables[0].mian"),
        (WORLD.replace("igw-0aa11bb22cc33dd44", PCX), 2, "world.yaml:5: AWS would refuse"),
        (WORLD.replace(PEER, SOURCE), 2, "stands 2 times"),
        (
            WORLD + "zones: [{name: a.io, vpcs: [vpc-0c000001]}]",
            2,
            "11: AWS would refuse world.zones",
        ),
        (
            WORLD
            + f"zones: [{{name: a.io, vpcs: [{PEER}], records: [{{name: db, cname: b.io}}]}}]",
            2,
            "world.yaml:11: world.zones[0]: the record db. is outside the zone",
        ),
    ],
)
def test_a_given_world_is_checked_and_never_added_to(tmp_path, world, code, cause):
    result = in_world(tmp_path, world)
    assert result.exit_code == code
    assert cause in result.stderr


GROUP = "sg-0a000000000000001"
RULE = f"securityGroups: [{{id: {GROUP}, inbound: [%s]}}]"
ACL = f"{{subnets: [{SUBNET}], inbound: [%s]}}"
ENTRY = "{number: 9, action: deny, cidr: 10.0.0.0/8}"
SERVICE = f"services: [{{subnets: [{SUBNET}], name: %s}}]"
NLB = "a-0d00000000000002.elb.us-west-2.amazonaws.com"
BAD_PARTS = {
    RULE % "{port: 22}": "inbound[0]: give exactly one of cidr",
    RULE % "{cidr: 10.0.0.0/8, port: 9-1}": "inbound[0].port: '9-1' is not a port",
    RULE % "{cidr: 10.0.0.0/8, port: 8, protocol: icmp}": "only tcp and udp have a port",
    RULE % "{group: sg-0b000000000000001}": "securityGroups[0].inbound[0]: The security group",
    f"networkAcls: [{ACL % f'{ENTRY}, {ENTRY}'}]": "inbound[1]: The network acl entry",
    f"interfaces: [{{subnet: {SUBNET}, addresses: [10.0.2.5]}}]": "interfaces[0]: The address",
    f"interfaces: [{{subnet: {SUBNET}, addresses: [db]}}]": "addresses[0]: 'db' is not an address",
    "databases: [{endpoint: a.io, subnets: [subnet-0b000000000000001]}]": f"is not in {SOURCE}",
    SERVICE % "db.example.com": "services[0]: The name db.example.com has none of the forms",
    SERVICE % f"{NLB}, kind: alb": "none of the forms internal-NAME-DIGITS.REGION.elb",
    SERVICE % f"{NLB}, kind: sqs": "services[0].kind: 'sqs' is not one of rds, aurora",
    SERVICE % f"{NLB}, port: 80": "the kind nlb takes no port",
    SERVICE % f"{NLB}, addresses: [10.0.2.5]": f"10.0.2.5 is not in {SUBNET}",
    SERVICE % NLB.replace("west-2", "east-1"): "is not of the VPC's region",
    SERVICE % "0a.gr7.us-west-2.eks.amazonaws.com": "needs the name of its cluster",
    SERVICE % f"{NLB}, listeners: [{{port: 80, protocol: http}}]": "must be one of tcp, tls",
    SERVICE % f"{NLB}, listeners: [{{port: 80}}, {{port: 80}}]": "Two listeners have the port",
    SERVICE % f"{NLB}, listeners: [{{port: 80, targets: [i-0a]}}]": "The instance i-0a is not in",
    SERVICE % f"{NLB}, listeners: [{{port: 53, protocol: udp, preserveClientIP: false}}]": "always",
    "nodes: [{address: 10.0.1.5, pods: [10.0.9.5]}]": "nodes[0]: The address 10.0.9.5 is not in",
    f"securityGroups: [{{id: {GROUP}, alsoIn: [{SOURCE}]}}]": "is not another VPC",
}


@pytest.mark.parametrize(("part", "cause"), BAD_PARTS.items())
def test_a_bad_part_of_a_vpc_is_named_with_its_line(tmp_path, part, cause):
    added = f"    subnets: [{{id: {SUBNET}, cidr: 10.0.1.0/24}}]\n  {part}\n- id: {PEER}"
    result = in_world(tmp_path, WORLD.replace(f"- id: {PEER}", added))
    assert result.exit_code == 2
    assert "world.yaml:9: " in result.stderr
    assert cause in result.stderr


def test_the_output_says_that_another_function_is_not_run():
    result = simulate(EXAMPLES / "platform-xr", "-v")
    assert "function-patch-and-transform is not run" in result.stdout
    assert "stand-in emits ConfigMap team-a/staging" in result.stdout
    assert result.exit_code == 0


@pytest.mark.parametrize("absent", ["moto", "function.sandbox"])
def test_without_the_sandbox_it_says_how_to_get_it(monkeypatch, absent):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == absent else find(n))
    result = simulate(SHORTEST)
    assert (result.exit_code, "[sandbox]" in result.stderr) == (2, True)
    assert simulate("--help").exit_code == 0


@pytest.mark.parametrize("profile", ["default", "absent"])
def test_nothing_in_the_environment_leads_it_out_of_the_sandbox(tmp_path, profile):
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        url = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        ran, config = tmp_path / "ran", tmp_path / ".aws/config"
        config.parent.mkdir()
        config.write_text(
            f"[default]\nendpoint_url = {url}\ncredential_process = touch {ran}\n"
            "use_fips_endpoint = true\nservices = own\n"
            f"[services own]\nec2 =\n  endpoint_url = {url}\n"
        )
        (tmp_path / "token").write_text("fake")
        urls = (
            *("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_EC2", "AWS_ENDPOINT_URL_STS"),
            *("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_EC2_METADATA_SERVICE_ENDPOINT"),
            # Were the sandbox's endpoint ignored, these would still keep the call on this machine.
            *("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "all_proxy", "grpc_proxy"),
        )
        environment = dict.fromkeys(urls, url) | {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "AWS_PROFILE": profile,
            "AWS_ACCESS_KEY_ID": "fake",
            "AWS_SECRET_ACCESS_KEY": "fake",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true",
            "AWS_ROLE_ARN": "arn:aws:iam::111122223333:role/fake",
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token"),
            "AWS_MODE": "Offline",
            "WATCH_NAMESPACE": "other",
        }
        if profile == "absent":
            environment["AWS_CONFIG_FILE"] = str(config)
        # This example has the function assume a role, which makes a second session.
        command = [sys.executable, "-m", "function", "simulate", EXAMPLES / "two-accounts"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        assert select.select([decoy], [], [], 0)[0] == []
        assert not ran.exists()


def test_a_world_file_among_the_manifests_is_named_as_one():
    result = simulate(*sorted((EXAMPLES / "app-to-database").glob("*.yaml")))
    assert result.exit_code == 2
    assert "world.yaml: is a world file; give it with --world" in result.stderr


def test_the_manuals_world_file_works(tmp_path):
    manual = (EXAMPLES.parent / "docs/simulate.md").read_text()
    (world,) = re.findall(r"```yaml\n(.*?)```", manual, re.S)
    result = in_world(tmp_path, world)
    assert result.exit_code == 0, result.output


def models_in(value):
    if isinstance(value, BaseModel):
        yield value
        value = tuple(field for _, field in value)
    for each in value if isinstance(value, tuple) else ():
        yield from models_in(each)


def test_the_full_world_works_and_shows_every_field_and_kind_of_service():
    file = EXAMPLES / "full-world.yaml"
    result = simulate(SHORTEST, "--world", file)
    assert result.exit_code == 0, result.output
    assert "Replies lack a route back from the peer VPC." in result.stdout

    world = WorldFile(str(file)).world
    models = list(models_in(world))
    fields = {name for model in models for name in type(model).model_fields}
    assert fields == {name for model in models for name in model.model_fields_set}
    kinds = {services.identify(each.name.lower(), each.kind)[0] for each in world.vpcs[0].services}
    assert kinds == services.KINDS.keys()
