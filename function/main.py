"""The command line. With no subcommand it serves, as Crossplane expects."""

import importlib
from pathlib import Path
from typing import Any

import click

from function.aws import clients
from function.commands import listening
from function.memory import MAX_REQUEST_MIB

# Each is imported when it is used, so that neither server loads more than it needs.
_SUBCOMMANDS = {
    "audit": "function.commands.audit",
    "check": "function.commands.check",
    "import": "function.commands.importer",
    "plan": "function.commands.plan",
    "route-controller": "function.commands.route_controller",
    "simulate": "function.commands.simulate",
    "snapshot": "function.commands.snapshot",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUBCOMMANDS:
            return None
        command: click.Command = importlib.import_module(_SUBCOMMANDS[cmd_name]).command
        return command


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"show_default": True})
@click.option(
    "--address",
    metavar="HOST:PORT",
    default="0.0.0.0:9443",
    envvar="ADDRESS",
    help="Where to serve gRPC.",
)
@click.option(
    "--tls-certs-dir",
    "--tls-server-certs-dir",
    metavar="DIR",
    envvar="TLS_SERVER_CERTS_DIR",
    type=click.Path(path_type=Path),
    help="A folder with tls.crt, tls.key and ca.crt, for mutual TLS.",
)
@click.option("--insecure", is_flag=True, envvar="INSECURE", help="Serve without TLS.")
@listening.debug
@listening.metrics_address
@click.option(
    "--aws-rate",
    metavar="RATE",
    default=clients.DEFAULT_RATE,
    envvar="AWS_RATE",
    type=click.FloatRange(min=0.1),
    help="The most AWS calls a second, in each account and region.",
)
@click.option(
    "--max-recv-message-size",
    metavar="MIB",
    default=MAX_REQUEST_MIB,
    envvar="MAX_RECV_MESSAGE_SIZE",
    type=click.IntRange(1, 2047),
    help="The largest request to serve, in MiB.",
)
@click.version_option(package_name="function-vpc-peering")
@click.pass_context
def cli(context: click.Context, /, **flags: Any) -> None:
    """Self-service AWS VPC peering for Crossplane.

    With no command, this serves the composition function, which is how Crossplane runs it. The
    options below are that server's. For a command's own options, give --help after its name.

    Of the commands, only route-controller changes anything in AWS.

    \b
    Example, with no cluster and no AWS account:
      function-vpc-peering simulate examples/app-to-database
    """
    if not context.invoked_subcommand:
        importlib.import_module("function.commands.serve").run(**flags)
