"""What the two servers share: some flags, and listening on the addresses that those give."""

import functools
from collections.abc import Callable

import click
import prometheus_client

from function.aws import clients

aws_rate = functools.partial(  # Each server gives its own help.
    click.option,
    "--aws-rate",
    metavar="RATE",
    default=clients.DEFAULT_RATE,
    envvar="AWS_RATE",
    show_envvar=True,
    type=click.FloatRange(min=0.1),
)
metrics_address = click.option(
    "--metrics-address",
    metavar="HOST:PORT",
    default="",
    show_default=False,
    envvar="METRICS_ADDRESS",
    show_envvar=True,
    help="Where to serve Prometheus metrics, such as 0.0.0.0:8080, or [127.0.0.1,::1]:8080 for"
    " several addresses. Default: nowhere.",
)
debug = click.option(
    "--debug",
    "-d",
    is_flag=True,
    envvar="DEBUG",
    show_envvar=True,
    help="Log debug messages too, as text and not JSON.",
)


def listen(flag: str, address: str, serve: Callable[[str, int], object]) -> None:
    """Start a server on each host of a flag's address, if it has one."""
    hosts, _, port = address.rpartition(":")
    try:
        for host in hosts.strip("[]").split(",") if address else ():
            serve(host or "0.0.0.0", int(port))
    except (OSError, OverflowError, ValueError) as error:
        raise click.ClickException(f"{flag}: cannot listen on {address}: {error}") from None


def serve_metrics(address: str) -> None:
    listen("--metrics-address", address, lambda h, p: prometheus_client.start_http_server(p, h))
