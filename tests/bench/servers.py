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
from tests.support.world import ACCOUNT, READER, REGION


@contextmanager
def _process(command, env=None):
    address = f"127.0.0.1:{calls.free_port()}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([part.format(address) for part in command], env=env, **quiet) as process:
        try:
            yield address, process.pid
        finally:
            process.kill()


def environment(endpoint):
    """Return the variables of a command that is to read the sandbox, and nothing else."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
    own = {"AWS_CONFIG_FILE": os.devnull, "AWS_REGION": REGION, "READER_ROLE_NAME": READER}
    return env | endpoint.environment(ACCOUNT, "function") | own


@contextmanager
def function(cloud, **settings):
    """Serve the function against a cloud, with its default settings but for the given ones."""
    with Endpoint(cloud) as endpoint:
        env = environment(endpoint) | settings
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


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
