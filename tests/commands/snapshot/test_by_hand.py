"""docs/snapshots.md's `aws` commands make a snapshot that is enough for a flow to an address."""

import json
import re
import subprocess
from pathlib import Path

from tests.commands.snapshot.folders import report
from tests.commands.two_vpcs import TwoVpcs
from tests.support import aws_cli
from tests.support.world import ACCOUNT, OTHER

PAGE = (Path(__file__).parents[3] / "docs" / "snapshots.md").read_text()


def test_the_manuals_commands_make_a_snapshot(shell, tmp_path):
    vpcs = TwoVpcs(shell)
    script = re.search(r"```sh\n(umask .*?)```", PAGE, re.S)[1]
    for account in (ACCOUNT, OTHER):
        (folder := tmp_path / account).mkdir()
        # Each file first gets its command, and then the sandbox's reply to that.
        subprocess.run(
            ["sh", "-ec", f'aws() {{ echo aws "$@"; }}\n{script}'], cwd=folder, check=True
        )
        for path in folder.rglob("*.json"):
            command = path.read_text().replace("--output json", "")
            path.write_text(json.dumps(aws_cli.run(vpcs.cloud, command, account), default=str))

    assert report(tmp_path, *vpcs.question())["verdict"] == "Reachable"
