"""What a newcomer sees first: the README, and the help."""

import re
import shlex

import click
import pytest
import yaml

from function.main import cli
from tests.commands.shell import invoke
from tests.examples import rendering
from tests.examples.recording import EXAMPLES, NAMES, ROOT
from tests.manual import picture

README = (ROOT / "README.md").read_text()
COMMANDS = cli.list_commands(click.Context(cli))


def test_the_picture_is_of_a_real_run():
    saved = picture.FILE.read_text()
    is_current = saved == picture.draw()  # pytest takes long to compare two such texts.
    assert is_current, f"draw it again: {picture.COMMAND}"
    assert re.findall(r"https?://[^\"]*|@import", saved) == ["http://www.w3.org/2000/svg"]


def test_the_readme_shows_the_manifest_and_the_command_of_the_picture():
    manifest = re.search(r"```yaml\n(.*?)```", README, re.S)[1]
    assert (ROOT / picture.SHOWN.split()[-1] / "peering.yaml").read_text().endswith(manifest)
    assert f"\n{picture.SHOWN}\n" in README


def test_the_readme_shows_the_end_of_that_commands_output():
    printed = invoke("simulate", str(ROOT / picture.SHOWN.split()[-1])).stdout
    assert printed.endswith(re.search(r"```text\n(.*?)```", README, re.S)[1])


def test_the_readmes_ack_objects_are_parts_of_the_rendered_ones():
    _, rendered = rendering.directly(rendering.Render("cross-account", "active"))
    shown = list(yaml.safe_load_all(re.findall(r"```yaml\n(.*?)```", README, re.S)[1]))

    assert (len(shown), len(rendered)) == (3, 4)
    for each in shown:
        alike = (obj for obj in rendered.values() if obj["kind"] == each["kind"])
        assert any(each["spec"].items() <= obj["spec"].items() for obj in alike), each


def test_every_page_and_every_example_is_listed():
    index, examples = README.partition("## Manual")[2], (EXAMPLES / "README.md").read_text()
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in index] == []
    assert [name for name in NAMES if f"| [{name}]({name}) |" not in examples] == []


def test_no_summary_of_a_command_is_cut_off():
    lines = invoke("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert [line.split()[0] for line in lines if not line.endswith("...")] == COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_has_exit_codes_and_examples_with_real_flags(name):
    printed = invoke(name, "--help").stdout.replace("\\\n", "")
    examples = re.findall(rf"^ +function-vpc-peering {name} ([^>\n]*)", printed, re.M)
    assert examples
    assert "Exit codes:\n    0  " in printed
    command = cli.get_command(click.Context(cli), name)
    for example in examples:
        command.make_context(name, shlex.split(example))
