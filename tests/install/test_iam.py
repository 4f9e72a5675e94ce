"""The policies, the plugin that holds them to the calls, and the Terraform that attaches them."""

import os
import shutil
import subprocess
import sys

import pytest

from function.sandbox.cloud.service import READS
from tests.install import tools
from tests.support import iam
from tests.support.terraform import Terraform

CALLS = """
from contextlib import suppress

from function.sandbox.clock import Clock
from function.sandbox.cloud import AwsError, Caller, Cloud


def test_calls():
    cloud = Cloud(Clock())
    cloud.fail("*", "Unavailable")
    for party, action in {calls!r}:
        with suppress(AwsError):
            cloud.call(Caller("444455556666", "us-west-2", party), action)
"""
EVERY_GRANT = [
    (party, action)
    for party, policies in iam.PARTIES.items()
    for policy in policies
    for action in sorted(iam.granted(policy))
]


def test_the_function_may_only_read():
    assert {a for a in iam.granted("function") if not a.startswith(READS)} == {"TagSession"}


def test_without_grants_the_route_controller_may_only_add_and_delete_routes():
    writes = {action for action in iam.granted("writer") if not action.startswith(READS)}
    assert writes == {"CreateRoute", "DeleteRoute", "TagSession"}


def test_the_reader_role_has_the_functions_reads():
    *reads, assume = iam.statements("function")
    assert iam.statements("reader") == reads
    assert assume["Resource"] == [f"arn:*:iam::*:role/{tools.environment()['READER_ROLE_NAME']}"]


@pytest.mark.parametrize("policy", ["function", "reader", "ack", "writer", "grants"])
def test_only_listings_are_granted_on_everything(policy):
    listings = ("ec2:Describe", "route53:ListHostedZonesByVPC", "route53resolver:ListResolverRule")
    listings += ("elasticloadbalancing:Describe", "redshift:DescribeClusters")
    for statement in iam.statements(policy):
        lists = all(action.startswith(listings) for action in statement["Action"])
        assert ("*" in statement["Resource"]) == lists


def test_no_exemption_outlives_its_grant():
    assert iam.UNUSED.keys() <= set(EVERY_GRANT)


def _pytest(folder, calls, *arguments):
    (folder / "test_calls.py").write_text(CALLS.format(calls=calls))
    (folder / "pytest.ini").touch()
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.support.iam", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(tools.ROOT), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout


def test_a_run_that_uses_exactly_the_grants_passes(tmp_path):
    code, printed = _pytest(tmp_path, EVERY_GRANT, "-n1")
    assert code == 0, printed


def test_an_action_that_is_not_granted_fails_its_test(tmp_path):
    code, printed = _pytest(tmp_path, [("function", "CreateRoute")], "-n1")
    assert code == 1
    assert "function called CreateRoute, which package/iam/function.json does not grant" in printed


@pytest.mark.parametrize(
    ("arguments", "fails"),
    [
        ([], True),
        (["-n1"], True),
        (["-n1", "-m", iam.QUICK], True),
        (["-m", "not slow"], False),
        (["test_calls.py"], False),
        (["-k", "calls"], False),
    ],
)
def test_an_unused_grant_fails_only_a_run_of_all_quick_tests(tmp_path, arguments, fails):
    calls = [call for call in EVERY_GRANT if call != ("ack", "DeleteRoute")]
    code, printed = _pytest(tmp_path, calls, *arguments)
    assert (code, "ack.json grants DeleteRoute, which no test used" in printed) == (fails, fails)


@pytest.mark.parametrize("path", ["README.md", ".ci/run"])
def test_the_quick_suite_is_run_so_that_an_unused_grant_fails_it(path):
    assert f'\n./run pytest -n 2 -m "{iam.QUICK}"\n' in (tools.ROOT / path).read_text()


def test_the_terraform_is_formatted():
    terraform = tools.need("tofu", "terraform")
    env = os.environ | {"CHECKPOINT_DISABLE": "1"}
    tools.output(terraform, "fmt", "-check", "-diff", "-recursive", tools.PACKAGE, env=env)


@pytest.mark.parametrize(("module", "runs"), [("cluster", 8), ("account", 8)])
def test_a_terraform_module_is_valid_and_passes_its_tests(module, runs, tmp_path):
    folder = shutil.copytree(tools.PACKAGE, tmp_path / "package") / "terraform" / module

    # `test` validates too, and each command spends seconds on the aws provider's schema.
    assert f"{runs} passed, 0 failed" in Terraform(folder, providers=("aws", "helm")).run("test")


def test_a_peering_with_no_flows_needs_no_read_of_flows(world):
    for statement in iam.statements("function"):
        if statement["Sid"] in ("TraceFlows", "ResolveNames"):
            for action in statement["Action"]:
                world.cloud.fail(action.partition(":")[2], "UnauthorizedOperation", "function")
    peering = world.peering(**world.peer(account=world.account), peerSide={}).until_ready()

    peering.edit(flows=[{"name": "db", "to": "10.16.1.5", "port": 5432}])
    peering.until("Reachable", "Unknown")
