"""plan's output, as a reviewer gets it."""

import os
import subprocess
import sys

import pytest
import yaml
from markdown_it import MarkdownIt

from function.commands.plan.output import markdown
from tests.commands.plan.outcomes import RECIPE, but
from tests.commands.shell import ODD_NAME
from tests.support.world import ACCOUNT, REGION


def test_one_edit_among_twenty_is_the_change_and_a_summary(review, shell, world):
    for _ in range(3):
        world.cloud.add_table(world.vpc)
    peers = (world.peer(f"10.{16 + n}.0.0/16", account=ACCOUNT) for n in range(20))
    live = [world.peering(f"p{n}", **peer) for n, peer in enumerate(peers)]
    old = [world.network().document, *(each.until_ready().document for each in live)]
    new = [*old[:-1], but(old[-1], peerCIDRs=["10.35.0.0/16", "10.35.1.0/24"])]

    compared, alone = review.run(old, new).stdout, shell.run("plan", given=new).stdout

    for text in (compared, alone):
        changes, _, rest = text.partition("Unchanged: ")
        assert changes.startswith("VpcPeering team-a/p19, ")
        assert changes.count("VpcPeering team-a/") == changes.count("+ 10.35.1.0/24") == 1
        assert rest.startswith("prod, team-a/p0, team-a/p1, ")
        assert "21 ready. In AWS: 4 to add, 0 to change, 0 to destroy." in rest
        assert "then by the peering" not in text
        assert len(text.splitlines()) < 35
    assert len(compared.splitlines()) == 8
    assert review.run(old, new, "--verbose").stdout.count(": would be Ready") == 21


def test_in_markdown_users_text_stays_text(review, world):
    name = f"``` @octocat #1 [x](y) <b> {ODD_NAME} ````"
    world.cloud.set_tag(world.main, "Name", name)
    live = world.live()

    text = review.run([live.document], [], "-o", "markdown").stdout

    tokens = MarkdownIt().parse(text)
    code = "".join(token.content for token in tokens if token.type == "fence")
    assert [token.content for token in tokens if token.type == "inline"] == [
        "VPC peering plan",
        "**1 deleted. In AWS: 0 to add, 0 to change, 2 to destroy.**",
        "[!CAUTION]\nThis change destroys something in AWS.",
    ]
    assert f"\n-   delete {live.id}: the connection between" in code
    assert "``` @octocat #1 [x](y) <b>" in code
    assert "\x1b" not in text


def test_a_comment_that_would_be_too_long_keeps_its_summary(review, world, monkeypatch):
    monkeypatch.setattr(markdown, "_MAX_BYTES", 400)
    live = world.live()

    text = review.run([live.document], [], "-o", "markdown").stdout

    assert "2 to destroy" in text
    assert "more lines do not fit in a comment" in text
    assert all(len(t.content) <= 401 for t in MarkdownIt().parse(text) if t.type == "fence")


@pytest.mark.thorough
def test_the_workflow_comments_and_fails_when_the_last_manifest_goes(shell, world, tmp_path):
    network, live = world.network(), world.live()
    repository, tools = tmp_path / "repository", tmp_path / "bin"
    manifest = repository / "peerings/team-a/db.yaml"
    manifest.parent.mkdir(parents=True)
    manifest.write_text(yaml.safe_dump_all([network.document, live.document]))
    assert shell.run("snapshot", str(tmp_path / "aws")).exit_code == 0
    tools.mkdir()
    for name, script in {
        "gh": f'cp "$5" {tmp_path}/comment-$3',
        "function-vpc-peering": f'{sys.executable} -m function "$@" --snapshot {tmp_path}/aws',
    }.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    workflow = yaml.safe_load(RECIPE.read_text())
    edited = {"OPERATOR_NAME": "function-vpc-peering", "AWS_REGION": REGION}
    environment = os.environ | workflow["env"] | edited | {"PATH": f"{tools}:{os.environ['PATH']}"}

    def run(script, **variables):
        command = ["bash", "-e", "-c", script]
        return subprocess.run(command, cwd=repository, env=environment | variables).returncode

    commit = "git -c user.name=test -c user.email=test@example.com commit -qm change"
    assert run(f"git init -q; git add .; {commit}; git rm -qr peerings; {commit}") == 0
    step = workflow["jobs"]["plan"]["steps"][-1]["run"]
    codes = [
        run(step, ALLOW_DESTROY=allow, PULL_REQUEST="7", RUNNER_TEMP=str(tmp_path / allow))
        for allow in ("false", "true")
    ]

    assert codes == [1, 0]
    assert f"delete {live.id}" in (tmp_path / "comment-7").read_text()
