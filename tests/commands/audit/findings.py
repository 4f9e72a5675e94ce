"""Read an audit's findings, and cure them."""

import shlex

from function.sandbox.cloud import Caller


def checks(report):
    return [finding["check"] for finding in report["findings"]]


def cure(world, finding, account):
    """Run a finding's commands, as the AWS CLI would."""
    assert finding["commands"]
    for command in finding["commands"]:
        _, _, action, _, region, *rest = shlex.split(command)
        names = (flag.title().replace("-", "") for flag in rest[::2])
        params = dict(zip(names, rest[1::2], strict=True))
        world.cloud.call(Caller(account, region, "other"), action.title().replace("-", ""), params)
