"""What plan's and audit's diagrams share, and what only Mermaid's own rules explain."""

import re

import pytest

from function.commands import mermaid
from tests.commands.shell import invoke
from tests.commands.two_vpcs import BOTH
from tests.compose.mesh.estate import Estate, tagged, until_pairs
from tests.examples.recording import EXAMPLES
from tests.support.world import OTHER, World

JOINER = "#8288;"


@pytest.fixture
def world():
    return World(validate=False)


def arrows(result):
    return re.findall(r' (\S+)\|"(.*)"\|', result.stdout)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        pytest.param("$$x$$", f"#36;{JOINER}#36;x#36;{JOINER}#36;", id="maths"),
        pytest.param("$$$", f"#36;{JOINER}#36;{JOINER}#36;", id="marks that overlap"),
        pytest.param("fa:fa-user", f"fa#58;{JOINER}fa-user", id="an icon"),
        pytest.param("a\\nb", f"a#92;{JOINER}nb", id="a written line break"),
        pytest.param("a\nb", f"a#92;{JOINER}nb", id="a line break, once it is spelt out"),
        pytest.param("ﬂ°°60¶ß", f"#64258;{JOINER}#176;#176;60#182;{JOINER}#223;", id="an entity"),
        pytest.param("fd00::/8 $5 a\\b", "fd00#58;#58;/8 #36;5 a#92;b", id="none where harmless"),
    ],
)
def test_what_mermaid_reads_even_in_entities_is_broken_up(name, label):
    chart = mermaid.flowchart([mermaid.Box("vpc-1", None, "us-west-2", [name])], [])

    assert re.findall('"(.*)"', chart) == ["us-west-2", label]


@pytest.mark.parametrize(
    ("count", "length", "settings"),
    [(500, 49_999, []), (501, 49_999, ["maxEdges"]), (500, 50_000, ["maxTextSize"])],
)
def test_a_diagram_past_mermaids_limits_is_printed_with_a_warning(count, length, settings, capsys):
    mermaid.show("x" * length, count)

    printed = capsys.readouterr()
    assert len(printed.out) == length + 1
    assert re.findall(r"raise (\w+)", printed.err) == settings


def test_offline_both_sides_of_a_connection_are_one_arrow(monkeypatch):
    monkeypatch.setattr(mermaid, "_MAX_ARROWS", 2)

    result = invoke("plan", "--offline", str(EXAMPLES / "hub-and-spokes"), "-o", "mermaid")

    assert arrows(result) == [("-->", f"new<br>team-{x}/hub<br>Offline") for x in "abc"]
    assert "Warning: the diagram has 3 arrows" in result.stderr


def test_audit_labels_a_meshs_arrows_with_the_mesh(shell, world, monkeypatch):
    monkeypatch.setattr(mermaid, "_MAX_ARROWS", 2)
    estate = Estate(world)
    estate.vpcs(2)
    until_pairs(estate.mesh(tagged(), estate.member(estate.vpc(OTHER), "db")), 3)

    result = shell.run("audit", *BOTH, "-o", "mermaid")

    ids = sorted(estate.connections().values())
    assert sorted(arrows(result)) == [("-->", f"mesh prod<br>{id_}") for id_ in ids]
    assert "Warning: the diagram has 3 arrows" in result.stderr


def test_a_diagram_of_nothing_says_so(shell):
    for command, given in (("audit", None), ("plan", [shell.network()])):
        result = shell.run(command, "-o", "mermaid", given=given)

        assert result.stdout == 'flowchart LR\n  none["No connection to draw"]\n'
