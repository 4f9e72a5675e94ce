"""What the route controller and its setting say when they are given something wrong."""

import pytest

from tests.commands.shell import invoke


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({}, "KUBECONFIG: cannot find the cluster"),
        ({"WRITER_ROLE_NAME": "arn:aws:iam::444455556666:role/x"}, "must be a role's name"),
        ({"POLLER_WAIT_SECONDS": "soon"}, "--poll-interval"),
        ({"WRITE_RATE": "0"}, "--write-rate"),
    ],
)
def test_a_bad_start_says_why(env, message, tmp_path):
    result = invoke("route-controller", env={"KUBECONFIG": str(tmp_path / "none")} | env)
    assert (result.exit_code, message in result.output) == (2, True), result.output
