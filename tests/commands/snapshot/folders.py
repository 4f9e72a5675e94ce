"""Take a snapshot, edit its files, and run commands on it."""

import json

from tests.commands.shell import invoke
from tests.commands.two_vpcs import BOTH
from tests.support.world import OTHER, REGION

NO_CREDENTIALS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def take(vpcs, folder, *flags, code=0):
    result = vpcs.shell.run("snapshot", str(folder), *BOTH, *flags)
    assert (result.exit_code, result.stdout) == (code, ""), result.output
    return folder


def read(folder, *arguments, given=None):
    return invoke(*arguments, "--snapshot", str(folder), given=given, env=NO_CREDENTIALS)


def report(folder, *arguments, given=None, code=0):
    result = read(folder, *arguments, "-o", "json", given=given)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


def file(folder, key, account=OTHER):
    return min((folder / account / REGION).glob(f"{key}[.-]*"))


def edit(path, **keys):
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))
