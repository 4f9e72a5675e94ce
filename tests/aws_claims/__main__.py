"""Runs the claims on a spare AWS account. Plain pytest has no way to.

What an account cannot show quickly and for free is claimed in tests/sandbox: a static route beside
a propagated one, expiry, quotas, throttles, and the interfaces of services. AWS is reported to
answer a repeated CreateRoute in two ways. The product takes either, and a run prints which it got.
"""

import json
import os
import re
import secrets
import shlex
import signal
import sys
from pathlib import Path

import boto3
import click
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from tests.aws_claims import guard
from tests.aws_claims.accounts import PATIENCE, Login, Run
from tests.aws_claims.sweep import Leftovers, sweep

HERE = Path(__file__).parent


def _like(pattern, what):
    def check(_context, _option, value):
        if value is not None and not re.fullmatch(pattern, value):
            raise click.BadParameter(f"{value!r} is not {what}")
        return value

    return check


def _places(command):
    account = {"callback": _like(r"[0-9]{12}", "an account's ID, of 12 digits")}
    for option in (
        click.option(
            "--patience",
            type=click.FloatRange(0, min_open=True),
            default=PATIENCE,
            show_default=True,
            help="The seconds that AWS gets to reach a state.",
        ),
        click.option("--second-region", help="Another region of the first account."),
        click.option("--second-profile", help="The AWS profile of the second account."),
        click.option("--second-account", help="The ID of another spare account.", **account),
        click.option("--profile", help="Its AWS profile. Default: the usual credentials."),
        click.option("--region", required=True),
        click.option("--account", required=True, help="The ID of a spare account.", **account),
    ):
        command = option(command)
    return command


def _open(
    run_id, account, region, profile, second_account, second_profile, second_region, patience
):
    if bool(second_account) != bool(second_profile):
        raise click.UsageError("--second-account and --second-profile need each other")
    if second_account == account or second_region == region:
        raise click.UsageError("--second-account and --second-region must differ from the first")
    try:
        first = Login(account, boto3.Session(profile_name=profile))
        second = second_account and Login(
            second_account, boto3.Session(profile_name=second_profile)
        )
        return Run(run_id, first, region, second, second_region, patience)
    except (guard.Forbidden, BotoCoreError, ClientError) as error:
        raise click.ClickException(f"{error}. Nothing was changed.") from None


def _clear(run):
    try:
        sweep(run)
    except Leftovers as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Nothing of run {run.id} is left.")


class Named:
    """The plugin that hands the fixtures a run, and prints the answers that the claims note."""

    def __init__(self, run):
        self._run = run

    def pytest_configure(self, config):
        config.named_run = self._run

    def pytest_terminal_summary(self, terminalreporter):
        for report in terminalreporter.getreports("passed"):
            for question, answer in report.user_properties:
                terminalreporter.line(f"{question}: {answer}")


@click.group()
def cli():
    """Check the sandbox's claims about AWS on a spare account."""


@cli.command("run")
@_places
@click.option("-k", "keyword", default="", help="Only the claims that match, as in pytest.")
def run_claims(keyword, **places):
    """Check the claims, and remove what that made."""
    run = _open(secrets.token_hex(6), **places)
    flags = [f"--{k.replace('_', '-')}={v}" for k, v in places.items() if v is not None]
    command = shlex.join(["./run", "python", "-m", __package__, "clear", run.id, *flags])
    click.echo(f"This is run {run.id}. If it is killed, remove what it left with:\n  {command}")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # This process holds real credentials, so it collects this folder alone. The conftest.py
    # above is left out, since it would take them away.
    os.environ.pop("PYTEST_ADDOPTS", None)
    arguments = [str(HERE), f"--confcutdir={HERE}", "-v", "--tb=short", "-k", keyword]
    try:
        sys.exit(pytest.main(arguments, plugins=[Named(run)]))
    finally:
        _clear(run)


@cli.command()
@click.argument("run_id", callback=_like(r"[0-9a-f]{12}", "a run's ID, of 12 hex digits"))
@_places
def clear(run_id, **places):
    """Remove what a killed run left."""
    _clear(_open(run_id, **places))


@cli.command()
def policy():
    """Print the IAM policy that a run needs in each account."""
    click.echo(json.dumps(guard.policy(), indent=2))


if __name__ == "__main__":
    cli()
