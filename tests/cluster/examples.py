"""The shipped examples, and what the cluster needs before it can run them."""

import hashlib
import re
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as fnv1_grpc

from function.commands.simulate.engine import stand_in
from function.commands.simulate.scenario import Scenario as Example
from function.sandbox.kube import Object
from tests.cluster.control_plane import manifests
from tests.cluster.crossplane import XRD
from tests.cluster.scripted_function import serve
from tests.examples.recording import ENDS_BLOCKED

ROOT = Path(__file__).parents[2] / "examples"
# Those whose peerings become Ready. A mesh has test_mesh.py.
_LEFT_OUT = (ENDS_BLOCKED, "hub-and-spokes-mesh")
FOLDERS = sorted(f for f in ROOT.iterdir() if f.is_dir() and f.name not in _LEFT_OUT)
TEMPLATES = "function-patch-and-transform"

_AWS_ID = re.compile(r"\b([a-z]+)-[0-9a-f]{17}\b")


def definitions() -> list[Object]:
    """Return the examples' own XRDs and Compositions."""
    found = manifests(*(path for folder in FOLDERS for path in sorted(folder.glob("*.yaml"))))
    return [obj for obj in found if obj["kind"] in (XRD, "Composition")]


def private_copy(folder: Path, into: Path, run: str) -> Example:
    """Read an example with IDs and namespaces of its own, so that all can run at once."""
    inputs = Example.read([str(folder)]).inputs
    namespaces = {peering.namespace for peering in inputs.peerings}
    namespaces |= {network.ack_namespace for network in inputs.networks.values()}
    # By first word, which also catches a rule's pattern such as shop-*.
    stems = "|".join({name.partition("-")[0] for name in namespaces})

    def new_id(old: re.Match[str]) -> str:
        return f"{old[1]}-{hashlib.sha256(f'{run}/{old[0]}'.encode()).hexdigest()[:17]}"

    for path in folder.glob("*.yaml"):
        text = re.sub(rf"(?<![-\w])({stems})-", rf"{run}-\1-", path.read_text())
        (into / path.name).write_text(_AWS_ID.sub(new_id, text))
    return Example.read([str(into)])


class Templates(fnv1_grpc.FunctionRunnerServiceServicer):
    """The sandbox's stand-in for the other function that an example's Composition runs."""

    def __init__(self, certs: Path) -> None:
        self._server, self.port = serve(self, certs)

    def stop(self) -> None:
        self._server.stop(grace=None).wait()

    def RunFunction(self, request: fnv1.RunFunctionRequest, _: object) -> fnv1.RunFunctionResponse:
        return stand_in.run(request)
