"""plan and simulate refuse the metadata that a cluster would, at its line."""

import pytest
from click.testing import CliRunner

from function import api
from function.api.dumper import dump
from function.commands.manifests import documents
from function.main import cli
from function.state import ack
from tests.commands.simulate.runs import EXAMPLES, network, peering

COMMANDS = {"plan": ("plan", "--offline", "--region", "us-west-2"), "simulate": ("simulate",)}
CLAIM = peering() | {"kind": api.CLAIM}
VPC = {"apiVersion": ack.API_VERSION, "kind": "VPC", "spec": {"cidrBlocks": ["10.0.0.0/16"]}}


def run(command, *objects):
    return CliRunner().invoke(cli, [*command, "-"], input=dump(objects), catch_exceptions=False)


def having(document, **metadata):
    """Return the document with `metadata:` at line 3, and `name` at line 4."""
    head = {key: document[key] for key in ("apiVersion", "kind")}
    return head | {"metadata": {"name": "db"} | metadata, "spec": document["spec"]}


REFUSED = {
    "capitals": (having(peering(), name="My_DB"), 4, "metadata.name: must be lower-case"),
    "a dash at the end": (having(peering(), name="db-"), 4, "not 'db-'"),
    "a long peering": (having(peering(), name="a" * 64), 4, "64 characters; the limit is 63"),
    "a long claim": (having(CLAIM, name="a" * 70), 4, "70 characters; the limit is 63"),
    "a long network": (having(network(), name="a" * 64), 4, "the limit is 63"),
    "a long ACK object": (having(VPC, name="a" * 254), 4, "the limit is 253"),
    "a namespace": (having(peering(), namespace="Team_A"), 5, "metadata.namespace: must be"),
    "a dot in a namespace": (having(CLAIM, namespace="team.a"), 5, "not 'team.a'"),
    "a space after a namespace": (having(peering(), namespace="a "), 5, "not 'a '"),
    "a long namespace": (having(VPC, namespace="a" * 64), 5, "metadata.namespace: must be"),
    "a label's value": (having(peering(), labels={"a": "b", "c": "d e"}), 7, "not 'd e'"),
    "a label's key": (having(peering(), labels={"a/b/c": "d"}), 6, "the key 'a/b/c'"),
    "a number in a label": (having(peering(), labels={"a": 1}), 6, "1 is not text; quote it"),
    "a list of labels": (having(peering(), labels=["a"]), 5, "must be a mapping"),
    "an annotation": (having(peering(), annotations={"a": True}), 6, "is not text; quote it"),
    "large annotations": (having(peering(), annotations={"a": "é" * 140_000}), 5, "256 KiB"),
    "a misspelled field": (having(peering(), namespce="a"), 5, "did you mean namespace?"),
}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(("document", "line", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_a_cluster_would_refuse_is_refused(command, document, line, cause):
    result = run(command, document, peering("other"))
    assert result.exit_code == 2
    assert f"<stdin>:{line}: " in result.stderr
    assert cause in result.stderr


ACCEPTED = {
    "the longest peering": having(peering(), name="a." + "b" * 61, namespace="c" * 63),
    "the longest claim": having(CLAIM, name="a" * 63),
    "empty values": having(peering(), namespace="", labels={"a/b": None}, annotations=None),
    "a namespace that the cluster drops": having(network(allow=[{}]), namespace="Not_Used"),
}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize("document", ACCEPTED.values(), ids=ACCEPTED)
def test_what_a_cluster_would_take_is_taken(command, document):
    result = run(command, document)
    assert result.exit_code == 0, result.output


def test_an_xr_of_another_kind_has_the_same_limit():
    folder = EXAMPLES / "platform-xr"
    (xr,) = documents.read(str(folder / "environment.yaml"))
    command = ("simulate", str(folder / "definition.yaml"), str(folder / "composition.yaml"))

    result = run(command, having(xr.value, name="a" * 64))

    assert result.exit_code == 2
    assert "<stdin>:4: metadata.name: has 64 characters" in result.stderr


def test_the_namespace_flag_is_checked_too():
    result = run((*COMMANDS["plan"], "-n", "Team_A"), having(peering()))
    assert result.exit_code == 2
    assert "--namespace: must be" in result.stderr
