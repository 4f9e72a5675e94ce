"""The client. It sends and takes bytes, so that its own cost hides as little as it can."""

import asyncio
import itertools
import statistics
import time
from contextlib import ExitStack

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.support import calls

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
CLIENTS = 32


def once(address, request):
    with calls.channel(address) as channel:
        sent = channel.unary_unary(METHOD)(request, wait_for_ready=True, timeout=120)
    return fnv1.RunFunctionResponse.FromString(sent)


def medians(series, count):
    """Return each series' median seconds. They take turns, so that noise hits all alike.

    Args:
        series: By name, an address and the requests to send it in rotation.
    """
    times = {name: [] for name in series}
    with ExitStack() as stack:
        stubs = {
            name: (
                stack.enter_context(calls.channel(at)).unary_unary(METHOD),
                itertools.cycle(sent),
            )
            for name, (at, sent) in series.items()
        }
        for _ in range(10):
            for name, (stub, requests) in stubs.items():
                for request in itertools.islice(requests, max(1, count // 10)):
                    began = time.perf_counter()
                    stub(request, wait_for_ready=True, timeout=120)
                    times[name].append(time.perf_counter() - began)
    return {name: statistics.median(taken) for name, taken in times.items()}


def flood(address, requests, count, check=None):
    """Send so many requests from 32 clients, and return the calls a second."""
    queue = itertools.islice(itertools.cycle(requests), count)

    async def client():
        async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            stub = channel.unary_unary(METHOD)
            for request in queue:
                sent = await stub(request, wait_for_ready=True, timeout=120)
                if check:
                    check(fnv1.RunFunctionResponse.FromString(sent))

    async def everyone():
        began = time.perf_counter()
        await asyncio.gather(*(client() for _ in range(CLIENTS)))
        return count / (time.perf_counter() - began)

    return asyncio.run(everyone())
