"""A composition function whose answers a test dictates, to try Crossplane by itself."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from crossplane.function import resource, response
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as fnv1_grpc

from function.sandbox.kube import Object
from tests.cluster.certificates import read_secret
from tests.cluster.process import LOOPBACK

NAME = "function-scripted"
GROUP = "test.example.org"
XR = {"apiVersion": f"{GROUP}/v1", "kind": "Script", "metadata": {"name": "scripted"}, "spec": {}}


def definitions(kind: str, schema: dict[str, object], step: dict[str, object]) -> list[dict]:
    """Return the XRD of a namespaced kind for tests, and a Composition of one step for it."""
    plural = f"{kind.lower()}s"
    version = {"name": "v1", "served": True, "referenceable": True}
    return [
        {
            "apiVersion": "apiextensions.crossplane.io/v2",
            "kind": "CompositeResourceDefinition",
            "metadata": {"name": f"{plural}.{GROUP}"},
            "spec": {
                "group": GROUP,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
            },
        },
        {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": kind.lower()},
            "spec": {
                "compositeTypeRef": {"apiVersion": XR["apiVersion"], "kind": kind},
                "mode": "Pipeline",
                "pipeline": [step],
            },
        },
    ]


DEFINITIONS = definitions(
    "Script",
    {"type": "object", "properties": {"spec": {"type": "object"}}},
    {"step": "scripted", "functionRef": {"name": NAME}},
)


def serve(
    function: fnv1_grpc.FunctionRunnerServiceServicer, certs: Path, port: int = 0
) -> tuple[grpc.Server, int]:
    """Serve a function behind mutual TLS. Return the server and its port."""
    server = grpc.server(ThreadPoolExecutor(2))
    fnv1_grpc.add_FunctionRunnerServiceServicer_to_server(function, server)
    key, chain, roots = read_secret(certs)
    credentials = grpc.ssl_server_credentials([(key, chain)], roots, require_client_auth=True)
    port = server.add_secure_port(f"{LOOPBACK}:{port}", credentials)
    server.start()
    return server, port


class ScriptedFunction(fnv1_grpc.FunctionRunnerServiceServicer):
    """Composes one object: whatever `answer` makes of the observed one, or of None."""

    def __init__(self, certs: Path) -> None:
        self.answer: Callable[[Object | None], Object | None] = lambda _: None
        self.calls = 0
        self._server, self.port = serve(self, certs)

    def stop(self) -> None:
        self._server.stop(grace=None).wait()

    def RunFunction(self, request: fnv1.RunFunctionRequest, _: object) -> fnv1.RunFunctionResponse:
        reply = response.to(request)
        reply.meta.ttl.FromSeconds(1)
        observed = request.observed.resources.get("it")
        if desired := self.answer(observed and resource.struct_to_dict(observed.resource)):
            reply.desired.resources["it"].resource.update(desired)
        self.calls += 1
        return reply
