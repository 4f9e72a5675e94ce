"""All that the product prints, it can read."""

import json

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st

from function import api
from function.api import dumper
from function.commands import session
from function.commands.manifests import documents, objects
from function.main import cli
from function.sandbox.clients import DirectClients
from tests.support.world import REGION, manifest

# With an 8 or a 9 it is no octal number, so PyYAML alone would leave it unquoted.
ZERO = "012345678909"

TEXT = (
    st.text()
    | st.text("0123456789_+-.:eExXoObB", max_size=8)
    | st.text(" \t\n\r\x85\xa0\u2028\ufeff#:-'\"\u201c\u201da", max_size=6)
    | st.sampled_from(["y", "N", "on", "~", "null", "<<", "=", ".inf", "2026-01-01", "---"])
)
KEYS = TEXT.filter(lambda key: len(key) < 80)
NUMBERS = st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
WRITERS = {
    "yaml": lambda body: dumper.dump([body]),
    "yaml, not escaped": lambda body: dumper.dump([body], allow_unicode=True, width=20),
    "json": lambda body: dumper.dump_json(body),
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("printed") / "out.yaml"


@pytest.mark.thorough
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@settings(max_examples=400)
@given(body=st.dictionaries(KEYS, VALUES, max_size=4))
@example(body={"a": [ZERO, "1.11122E+11", 111122000000.0, "0o17", "0_9", "-_1", "0_x1"]})
@example(body={"<<": {"\xa0a": "\u201ca\u201d"}, "b": ["🏔\x7f\x85 \u2028 ", "a\x85b"]})
def test_what_is_dumped_reads_back_the_same(file, write, body):
    file.write_bytes(write(body).encode())
    (found,) = documents.read(str(file))
    # In Python True equals 1, and in JSON it does not.
    assert json.dumps(found.value) == json.dumps(body)


def planned(file, printed):
    """Return the specs in a text, by kind, once `plan` has passed it."""
    file.write_bytes(printed.encode())
    result = CliRunner().invoke(cli, ["plan", "--offline", "--region", "us-west-2", str(file)])
    assert result.exit_code == 0, result.output
    return {found.kind: found.body.get("spec") for found in objects.load([str(file)])}


@pytest.mark.parametrize(
    ("flag", "kind", "field"),
    [
        ("--no-require-network", api.PEERING, "peerOwnerId"),
        ("--require-network", api.NETWORK, "accountId"),
    ],
)
def test_plan_reads_the_manifest_in_next_steps(shell, world, monkeypatch, file, flag, kind, field):
    monkeypatch.setattr(session, "connect", lambda _: (DirectClients(world.cloud, ZERO), REGION))
    source = world.cloud.add_vpc(ZERO, REGION, ["10.32.0.0/16"])
    peering = shell.peering(sourceVpcId=source, **world.peer())
    (result,) = json.loads(shell.run("plan", flag, "-o", "json", given=[peering]).stdout)["results"]

    (step,) = (step for step in result["nextSteps"] if "apiVersion" in step)

    assert planned(file, step)[kind][field] == ZERO


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_plan_reads_what_import_prints(shell, world, file, output):
    world.cloud.accept(
        world.cloud.request_peering(world.vpc, world.peer(account=ZERO)["peerVpcId"])
    )

    specs = planned(file, shell.run("import", "-o", output).stdout)

    assert specs[api.PEERING]["peerOwnerId"] == ZERO
    assert specs[api.NETWORK]["allow"][0]["peerOwnerIds"] == [ZERO]


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_plan_reads_what_simulate_prints(file, output):
    spec = {
        "sourceVpcId": "vpc-0a1b2c3d4e5f60718",
        "peerVpcId": "vpc-0f1e2d3c4b5a69788",
        "peerOwnerId": ZERO,
        "tags": {"city": "Zürich 🏔", "public": "n"},
    }
    text = dumper.dump([manifest(api.PEERING, "db", spec, "team-a")])
    result = CliRunner().invoke(cli, ["simulate", "-o", output, "-"], input=text)

    specs = planned(file, result.stdout)

    assert spec.items() <= specs[api.PEERING].items()
    assert specs["VPCPeeringConnection"]["peerOwnerID"] == ZERO


def test_half_a_surrogate_pair_is_printed_as_a_question_mark():
    assert yaml.safe_load(dumper.dump([{"name": "a\ud800"}])) == {"name": "a?"}
