"""The client. It sends and takes bytes, so that its own cost hides as little as it can."""

import asyncio
import itertools
import statistics
import time
from contextlib import ExitStack

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.bench import servers
from tests.support import calls

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
CLIENTS = 32


def retagged(request, count):
    """Return copies that differ in their tag, so that none can be answered from memory."""
    copies = (fnv1.RunFunctionRequest.FromString(request.SerializeToString()) for _ in range(count))
    for number, copy in enumerate(copies):
        copy.meta.tag = str(number)
        yield copy.SerializeToString()


def require_ready(response):
    if response.desired.composite.ready != fnv1.READY_TRUE:
        raise AssertionError(f"not Ready, so not worth timing: {calls.status(response)}")
    if response.results:
        raise AssertionError(f"not at rest, so it reads AWS at each call: {response.results}")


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


def cpu(series, count):
    """Return the server's CPU seconds for each series, sent so many times. They take turns.

    Args:
        series: By name, an address, its process's ID and the requests to send it in order.
    """
    spent = dict.fromkeys(series, 0)
    for _ in range(10):
        for name, (address, pid, requests) in series.items():
            with calls.channel(address) as channel:
                stub, began = channel.unary_unary(METHOD), servers.cpu_seconds(pid)
                for request in requests * (count // 5):
                    stub(request, wait_for_ready=True, timeout=120)
                spent[name] += servers.cpu_seconds(pid) - began
    return spent


def slowest(address, requests, seconds):
    """Send requests one after the other for so long, and return the most seconds that one took."""
    end, times = time.perf_counter() + seconds, []
    with calls.channel(address) as channel:
        stub = channel.unary_unary(METHOD)
        grpc.channel_ready_future(channel).result()
        for request in itertools.cycle(requests):
            if (began := time.perf_counter()) > end:
                break
            stub(request, timeout=120)
            times.append(time.perf_counter() - began)
            time.sleep(0.005)
    return max(times)


def flood(address, requests, count, check=None, clients=CLIENTS):
    """Send so many requests from many clients, and return the calls a second."""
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
        await asyncio.gather(*(client() for _ in range(clients)))
        return count / (time.perf_counter() - began)

    return asyncio.run(everyone())
