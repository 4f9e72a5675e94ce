"""The route-controller subcommand."""

import os
import re
import signal
import time

import click
import yaml
from crossplane.function import logging
from lightkube import Client, ConfigError, KubeConfig

from function import memory
from function.api.fields import Duration
from function.commands import kubeconfig, listening
from function.commands.flags import Field
from function.controller import hung, pace, reconciler
from function.controller.ec2 import Boto3WritingClients, Ec2
from function.controller.kube import NAME, Kube
from function.controller.lease import Lease
from function.controller.process import Process


def _role(_: object, __: object, name: str | None) -> str | None:
    if name and not re.fullmatch(r"[A-Za-z0-9_+=,.@/-]{1,512}", name := name.strip()):
        raise click.BadParameter("must be a role's name, such as vpc-peering-writer, and no ARN")
    return name


@click.command("route-controller")
@click.option(
    "--writer-role",
    metavar="NAME",
    envvar="WRITER_ROLE_NAME",
    callback=_role,
    help="The IAM role to assume in other accounts. Default: $WRITER_ROLE_NAME.",
)
@click.option(
    "--poll-interval",
    default=f"{reconciler.DEFAULT_POLL:g}s",
    envvar="POLLER_WAIT_SECONDS",
    show_envvar=True,
    type=Field("duration", Duration),
    help="How often to read a VPC whose routes are in place. A changed set is acted on at once.",
)
@click.option(
    "--write-rate",
    metavar="RATE",
    default=pace.DEFAULT_RATE,
    envvar="WRITE_RATE",
    show_envvar=True,
    type=click.FloatRange(min=0.1),
    help="The most routes to add a second, and the most to delete, in each account and region."
    " EC2 allows five of each.",
)
@listening.aws_rate(help="The most calls a second of each AWS action that only reads.")
@click.option(
    "--lease-seconds",
    metavar="SECONDS",
    default=15,
    envvar="LEASE_SECONDS",
    show_envvar=True,
    type=click.IntRange(0, 3600),
    help="How long a standby replica waits to take over from a dead one. With 0, all replicas act.",
)
@click.option(
    "--health-address",
    metavar="HOST:PORT",
    default="",
    show_default=False,
    envvar="HEALTH_ADDRESS",
    show_envvar=True,
    help="Where to serve /healthz and /readyz, such as 0.0.0.0:8081. Default: nowhere.",
)
@listening.metrics_address
@listening.debug
def command(
    writer_role: str | None,
    poll_interval: float,
    write_rate: float,
    aws_rate: float,
    lease_seconds: int,
    health_address: str,
    metrics_address: str,
    debug: bool,
) -> None:
    """Add and remove peerings' routes in AWS, until stopped.

    This runs the route controller, as the install does in the cluster. It changes route tables:
    it keeps the routes of each PeeringRouteSet in place. The function creates those objects.

    It finds the cluster through $KUBECONFIG or its service account, and AWS credentials as the AWS
    CLI does. It calls STS in $AWS_REGION, or else in the first region that answers.

    \b
    Example:
      function-vpc-peering route-controller --writer-role vpc-peering-writer

    \b
    Exit codes:
      0  It was stopped with SIGTERM or Ctrl-C.
      1  It cannot listen on an address.
      2  A flag cannot be used, or no cluster is configured.
    """
    memory.limit_arenas()
    logging.configure(logging.Level.DEBUG if debug else logging.Level.INFO)
    try:
        path = os.environ.get("KUBECONFIG")
        config = kubeconfig.load(path) if path else KubeConfig.from_env()
        client = Client(config, field_manager=NAME)
    except (ConfigError, OSError, KeyError, TypeError, ValueError, yaml.YAMLError) as error:
        raise click.UsageError(f"KUBECONFIG: cannot find the cluster: {error}") from None
    kube = Kube(client)
    ec2 = Ec2(Boto3WritingClients(rate=aws_rate), writer_role, time.time)
    process = Process(
        kube,
        Lease(client, lease_seconds) if lease_seconds else None,
        lambda acting: reconciler.Reconciler(
            kube, ec2, time.time, poll=poll_interval, rate=write_rate, acting=acting
        ),
    )
    listening.serve_metrics(metrics_address)
    listening.listen("--health-address", health_address, process.probes)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: process.stop())
    logging.get_logger().info("started", namespace=client.namespace)
    process.every(hung.POLLS * poll_interval, lambda: hung.sweep(kube, ec2, time.time()))
    process.run()
