"""docs/tutorial.md, pasted into a shell block by block."""

import os
import re
import shlex
import shutil
import subprocess

from tests.examples.recording import EXAMPLES, ROOT

# A block of commands, and the output that is shown for it. With none shown, it prints nothing.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.S | re.M)


def pattern(shown):
    """A line of three dots stands for any lines. Spaces at the end of a line do not count."""
    lines = shown.splitlines()
    return "".join(r"(?:.*\n)*" if line == "..." else rf"{re.escape(line)} *\n" for line in lines)


def test_each_command_prints_what_the_page_shows(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = STEP.findall(page)
    assert 2 * sum(map(bool, sum(steps, ()))) == page.count("```") > 0, "a block is not checked"
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    # A copy of the script would install every package again.
    (tmp_path / "run").write_text(f'#!/bin/sh\nexec {shlex.quote(str(ROOT / "run"))} "$@"\n')
    (tmp_path / "run").chmod(0o700)
    no_aws = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:9"}
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **no_aws}

    for commands, shown in steps:
        script = f"exec 2>&1\n{commands}"
        done = subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        told = f"{commands}printed:\n{done.stdout}"
        assert done.returncode == 0, told
        assert re.fullmatch(pattern(shown), done.stdout), told

    assert {path.name for path in tmp_path.iterdir()} == {"examples", "run"}
