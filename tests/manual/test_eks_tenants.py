"""docs/eks-tenants.md: a neighbour's pod gets through where the page says so, and nowhere else."""

from pathlib import Path

import pytest
import yaml

from tests.manual.following import Follower

EKS = "vpc-0a1b2c3d4e5f60718"
NODES, TEAM_A = "sg-0a000000000000001", "sg-0a00000000000000a"
OWN_POD, PLAIN_NEIGHBOUR, GROUPED_NEIGHBOUR = "10.0.1.31", "10.0.1.22", "10.0.1.32"
PODS = (OWN_POD, PLAIN_NEIGHBOUR, GROUPED_NEIGHBOUR)
ONLY_TEAM_A = f"    sourceGroupIds: [{TEAM_A}]"
STANDARD = ("--security-group-mode", "standard")


@pytest.fixture
def reader(terminal):
    reader = Follower("eks-tenants.md", terminal, "eks.yaml")
    # The sandbox has no EKS to act on the policy.
    groups = yaml.safe_load(Path("pods.yaml").read_text())["spec"]["securityGroups"]["groupIds"]
    reader.cloud.add_node(EKS, "10.0.1.11", [NODES], branch_pods={OWN_POD: groups})
    return reader


def replace(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def admitted(reader, *flags, to="db.orders.internal", port=5432, pods=PODS):
    words = ("check", "--region", "us-west-2", "--to", to, "--port", str(port), *flags)
    codes = {pod: reader.shell.run(*words, "--from", pod).exit_code for pod in pods}
    assert set(codes.values()) <= {0, 1}
    return {pod for pod, code in codes.items() if code == 0}


def test_only_the_team_reaches_its_database_and_everyone_the_cache(reader):
    assert admitted(reader, to="10.16.1.6", port=6379) == set()

    reader.run("-f pods.yaml", "-f orders.yaml", "check --region", "exposure")

    assert reader.left_out() == []
    assert admitted(reader) == {OWN_POD}
    assert admitted(reader, to="10.16.1.6", port=6379) == set(PODS)


def test_a_neighbour_that_copies_the_peering_gets_no_rule(reader):
    reader.run("-f pods.yaml", "-f orders.yaml")
    replace("orders.yaml", "team-a", "team-b")
    replace("orders.yaml", TEAM_A, "sg-0a00000000000000b")

    reader.apply("orders.yaml")

    assert "does not offer" in reader.get("vpcpeering", "orders", "team-b").until(
        "Reachable", "Blocked"
    )
    assert admitted(reader) == {OWN_POD}


def test_any_pod_that_is_given_the_group_gets_through(reader):
    reader.run("-f pods.yaml", "-f orders.yaml")

    reader.cloud.add_node(EKS, "10.0.1.12", [NODES], branch_pods={"10.0.1.33": [TEAM_A]})

    assert admitted(reader, pods=["10.0.1.33"]) == {"10.0.1.33"}


def test_a_rule_for_a_subnet_admits_every_pod(reader):
    replace("networks.yaml", ONLY_TEAM_A, "")
    replace("orders.yaml", f"from: {{securityGroupIds: [{TEAM_A}]}}", "")

    reader.run("-f pods.yaml", "-f orders.yaml")

    assert admitted(reader) == set(PODS)


def test_a_rule_for_the_nodes_admits_every_pod_that_leaves_as_its_node(reader):
    replace("networks.yaml", TEAM_A, NODES)
    replace("orders.yaml", TEAM_A, NODES)

    reader.run("-f pods.yaml", "-f orders.yaml")

    assert admitted(reader) == {PLAIN_NEIGHBOUR}
    assert admitted(reader, *STANDARD) == set(PODS)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("networks.yaml", "acceptZones:", "pods: {securityGroupMode: standard}\n  acceptZones:"),
        ("orders.yaml", f"from: {{securityGroupIds: [{TEAM_A}]}}", ""),
    ],
    ids=["the pods leave as their nodes", "the flow names no group"],
)
def test_a_rule_that_cannot_name_the_group_is_not_written(reader, file, old, new):
    replace(file, old, new)

    reader.apply("networks.yaml", "orders.yaml")
    reader.world.run(200)

    peering = reader.get("vpcpeering", "orders", "team-a")
    assert "does not offer calls from" in peering.until("Reachable", "Blocked")
    assert not peering.ready
    assert "AuthorizeSecurityGroupIngress" not in {call.action for call in reader.world.writes()}


def test_a_command_that_would_admit_the_nodes_says_so(reader):
    replace("networks.yaml", "acceptZones:", "pods: {securityGroupMode: standard}\n  acceptZones:")
    reader.apply("networks.yaml", "orders.yaml")
    reader.world.run(200)

    steps = reader.get("vpcpeering", "orders", "team-a").status["nextSteps"]
    (step,) = (each for each in steps if "authorize-security-group-ingress" in each)
    assert NODES in step
    assert step.endswith("so this rule also admits other tenants' pods")
