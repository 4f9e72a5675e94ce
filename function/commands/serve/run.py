"""Serve the function."""

import asyncio
import os
import sys
from pathlib import Path

import click
import grpc
from crossplane.function import logging, runtime

from function import memory
from function.api import settings
from function.api.errors import InvalidError
from function.aws import clients
from function.aws.checker import Checker
from function.commands import listening
from function.compose import server
from function.fn import FunctionRunner


def run(
    address: str,
    tls_certs_dir: Path | None,
    insecure: bool,
    debug: bool,
    metrics_address: str,
    aws_rate: float,
    max_recv_message_size: int,
) -> None:
    memory.limit_arenas()
    logging.configure(logging.Level.DEBUG if debug else logging.Level.INFO)
    try:
        environment = settings.from_environment(os.environ)
    except InvalidError as error:
        raise click.ClickException(str(error)) from None
    credentials = None if insecure else _credentials(tls_certs_dir)
    listening.serve_metrics(metrics_address)
    function = FunctionRunner(Checker(clients.Boto3Clients(rate=aws_rate)), environment)

    async def serve() -> None:
        grpc_server = server.Server(function, max_request_mib=max_recv_message_size)
        try:
            port = grpc_server.listen(address, credentials)
        except RuntimeError:
            raise click.ClickException(f"--address: cannot listen on {address}") from None
        logging.get_logger().info("serving", address=address, port=port, tls=not insecure)
        await grpc_server.run_until()

    memory.collect_seldom()
    # While a large call computes, each turn of the event loop waits this long for its own.
    sys.setswitchinterval(0.001)
    asyncio.run(serve())


def _credentials(folder: Path | None) -> grpc.ServerCredentials:
    if folder is None:
        raise click.UsageError("give --tls-certs-dir, or --insecure for a local render")
    try:
        return runtime.load_credentials(str(folder))
    except OSError as error:
        raise click.ClickException(
            f"--tls-certs-dir: cannot read {error.filename}: {error.strerror}"
        ) from None
