"""The gRPC server, with health, reflection and a clean stop."""

import asyncio
import signal
from collections.abc import Sequence

import grpc
from crossplane.function import logging, runtime
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as grpcv1beta1
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from function.memory import MAX_REQUEST_MIB

GRACE_SECONDS = 20


class Server:
    """Serves a function in both of Crossplane's protocol versions. Make it on its event loop."""

    def __init__(
        self,
        function: grpcv1.FunctionRunnerServiceServicer,
        *,
        max_request_mib: int = MAX_REQUEST_MIB,
    ) -> None:
        options = [
            ("grpc.max_receive_message_length", max_request_mib << 20),
            ("grpc.so_reuseport", 0),  # A second server on the port is an error, not a replica.
        ]
        self._server = grpc.aio.server(options=options)
        self._health = health.aio.HealthServicer()
        beta = runtime.BetaFunctionRunner(function)
        # The generated code has no annotations.
        grpcv1.add_FunctionRunnerServiceServicer_to_server(function, self._server)  # type: ignore[no-untyped-call]
        grpcv1beta1.add_FunctionRunnerServiceServicer_to_server(beta, self._server)  # type: ignore[no-untyped-call]
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            (*runtime.SERVICE_NAMES, health.SERVICE_NAME), self._server
        )

    def listen(self, address: str, credentials: grpc.ServerCredentials | None) -> int:
        """Bind an address, with mutual TLS if there are credentials, and return the port."""
        if credentials:
            return self._server.add_secure_port(address, credentials)
        return self._server.add_insecure_port(address)

    async def start(self) -> None:
        await self._server.start()
        for service in (health.OVERALL_HEALTH, *runtime.SERVICE_NAMES):
            await self._health.set(service, health_pb2.HealthCheckResponse.SERVING)

    async def stop(self) -> None:
        """Refuse new calls, and let those under way finish."""
        await self._health.enter_graceful_shutdown()
        await self._server.stop(GRACE_SECONDS)

    async def run_until(
        self, signals: Sequence[signal.Signals] = (signal.SIGTERM, signal.SIGINT)
    ) -> None:
        stopping = asyncio.Event()
        for number in signals:
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        await self.start()
        await stopping.wait()
        logging.get_logger().info("stopping")
        await self.stop()
