"""Single calls to the function, for tests that look at the request and the response."""

import socket
import subprocess
import sys
from contextlib import contextmanager

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from prometheus_client import REGISTRY

from function.compose.wire import structs
from tests.support.world import manifest

SPEC = {
    "sourceVpcId": "vpc-0a1b2c3d4e5f60718",
    "region": "us-west-2",
    "peerVpcId": "vpc-0f1e2d3c4b5a69788",
    "peerOwnerId": "111122223333",
    "routeTables": [{"name": "a"}, {"name": "b"}],
}


def request(spec=SPEC, **fields):
    req = fnv1.RunFunctionRequest(**fields)
    req.observed.composite.resource.update(manifest("VpcPeering", "db", spec, "team-a"))
    return req


def reconciles(world, count=1, name="db"):
    """Return copies of the requests of the next reconcile of so many XRs of a name."""
    seen = {}

    def note(req, _):
        metadata = structs.child(req.observed.composite.resource, "metadata")
        if structs.text(metadata, "name") == name:
            own = seen.setdefault(structs.text(metadata, "namespace"), [])
            del own[len(own) if req.required_resources else 0 :]
            own.append(fnv1.RunFunctionRequest.FromString(req.SerializeToString()))

    world.crossplane.on_response.append(note)
    world.run_until(lambda: len(seen) >= count)
    world.crossplane.on_response.remove(note)
    return list(seen.values())


def last_request(world, name="db"):
    """Return a copy of the next complete request that Crossplane makes for an XR."""
    return reconciles(world, 1, name)[-1][-1]


def desired(response):
    return {key: structs.to_dict(r.resource) for key, r in response.desired.resources.items()}


def status(response):
    return structs.to_dict(structs.child(response.desired.composite.resource, "status"))


def conditions(response):
    return {condition.type: condition for condition in response.conditions}


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"vpc_peering_{name}", labels) or 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def served(*flags, env=None):
    """Run the function as a process, and yield it with its address."""
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "function", "--address", address, *flags]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert '"serving"' in process.stdout.readline()
            yield process, address
        finally:
            process.kill()


@contextmanager
def channel(address, credentials=None):
    options = [("grpc.enable_http_proxy", 0)]
    made = (
        grpc.secure_channel(address, credentials, options)
        if credentials
        else grpc.insecure_channel(address, options)
    )
    with made:
        yield made
