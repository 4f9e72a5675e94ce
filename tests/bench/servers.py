"""The servers under measurement, each a process of its own on loopback."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.sandbox.endpoint import Endpoint
from tests.support import calls
from tests.support.world import ACCOUNT, READER


@contextmanager
def _process(command, env=None):
    address = f"127.0.0.1:{calls.free_port()}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([part.format(address) for part in command], env=env, **quiet) as process:
        try:
            yield address, process.pid
        finally:
            process.kill()


@contextmanager
def function(cloud):
    """Serve the function with its default settings, against a cloud."""
    with Endpoint(cloud) as endpoint:
        env = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
        env |= endpoint.environment(ACCOUNT, "function")
        env |= {
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_REGION": "us-west-2",
            "READER_ROLE_NAME": READER,
        }
        command = [sys.executable, "-m", "function", "--insecure", "--address", "{}"]
        with _process(command, env) as served:
            yield served


@contextmanager
def floor(response):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(response.SerializeToString())
        with _process([sys.executable, "-m", "tests.bench.floor", "{}", file.name]) as served:
            yield served


def pythonic(program):
    return _process([program, "grpc", "--insecure", "--address", "{}"])


def pythonic_request(request, response):
    """Return the request with a script that emits the same objects and status, as literals."""
    lines = [f"self.resources[{key!r}] = {obj!r}" for key, obj in calls.desired(response).items()]
    lines += [f"self.status[{key!r}] = {value!r}" for key, value in calls.status(response).items()]
    body = "".join(f"        {line}\n" for line in lines)
    scripted = fnv1.RunFunctionRequest.FromString(request.SerializeToString())
    scripted.input["composite"] = f"class Peering(BaseComposite):\n    def compose(self):\n{body}"
    return scripted


def resident_megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
