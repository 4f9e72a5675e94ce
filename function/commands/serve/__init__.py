"""The function's server, which runs when no command is named."""

from pathlib import Path
from typing import Any

import click

from function.commands import listening
from function.memory import MAX_REQUEST_MIB


@click.command("serve")
@click.option(
    "--address",
    metavar="HOST:PORT",
    default="0.0.0.0:9443",
    envvar="ADDRESS",
    show_envvar=True,
    help="Where to serve gRPC.",
)
@click.option(
    "--tls-certs-dir",
    "--tls-server-certs-dir",
    metavar="DIR",
    envvar="TLS_SERVER_CERTS_DIR",
    show_envvar=True,
    type=click.Path(path_type=Path),
    help="A folder with tls.crt, tls.key and ca.crt, for mutual TLS.",
)
@click.option(
    "--insecure", is_flag=True, envvar="INSECURE", show_envvar=True, help="Serve without TLS."
)
@listening.debug
@listening.metrics_address
@listening.aws_rate(help="The most calls a second of each AWS action, in each account and region.")
@click.option(
    "--max-recv-message-size",
    metavar="MIB",
    default=MAX_REQUEST_MIB,
    envvar="MAX_RECV_MESSAGE_SIZE",
    show_envvar=True,
    type=click.IntRange(1, 2047),
    help="The largest request to serve, in MiB.",
)
def command(**flags: Any) -> None:
    from function.commands.serve.run import run  # Every command loads these flags, but not gRPC.

    run(**flags)
