"""The function as a process: flags, TLS, both protocols, health, metrics and a clean stop."""

import json
import os
import signal
import subprocess
import sys
import threading
import urllib.request

import grpc
import pytest
from click.testing import CliRunner
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1
from crossplane.function.proto.v1beta1 import run_function_pb2 as beta
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as grpcbeta
from grpc_health.v1 import health_pb2, health_pb2_grpc

from function.main import cli
from function.sandbox.endpoint import Endpoint
from tests.cluster import certificates
from tests.support import calls
from tests.support.world import ACCOUNT, check_response

STEP_ONE = {"vpc-peering-connection-0", "vpc-peering-table-a", "vpc-peering-table-b"}


def _without_credentials():
    return {k: v for k, v in os.environ.items() if not k.endswith(("_KEY_ID", "_ACCESS_KEY"))}


@pytest.fixture(scope="module")
def offline():
    metrics = f"127.0.0.1:{calls.free_port()}"
    flags = ("--insecure", "--tls-certs-dir", "/nowhere", "--metrics-address", metrics)
    with (
        calls.served(*flags, env=_without_credentials()) as (_, address),
        calls.channel(address) as channel,
    ):
        yield channel, f"http://{metrics}/metrics"


def test_with_no_credentials_it_goes_by_acks_status(offline):
    stub, req = grpcv1.FunctionRunnerServiceStub(offline[0]), calls.request()
    first = stub.RunFunction(req)
    assert calls.conditions(first)["AWSReachable"].reason == "Offline"

    side = {"cidrBlock": "10.16.0.0/16", "vpcID": calls.SPEC["peerVpcId"]}
    for key, obj in calls.desired(first).items():
        status = {"routeTableID": f"rtb-0000000{key[-1]}"}
        if "connection" in key:
            status = {"vpcPeeringConnectionID": "pcx-01234567", "status": {"code": "active"}}
            status["accepterVPCInfo"] = side
        req.observed.resources[key].resource.update(obj | {"status": status})
    second = stub.RunFunction(req)

    check_response(req, second)
    assert calls.desired(second)["vpc-peering-table-a"]["spec"]["routes"] == [
        {"destinationCIDRBlock": "10.16.0.0/16", "vpcPeeringConnectionID": "pcx-01234567"}
    ]


@pytest.mark.parametrize("answers", [False, True], ids=["no answer", "extra_resources"])
def test_an_older_render_gets_the_connection_and_the_tables(offline, answers):
    stub = grpcbeta.FunctionRunnerServiceStub(offline[0])
    req = beta.RunFunctionRequest.FromString(calls.request().SerializeToString())
    rsp = first = stub.RunFunction(req)
    if answers:
        for key in first.requirements.extra_resources:
            req.extra_resources[key].SetInParent()
        rsp = stub.RunFunction(req)

    check_response(req, rsp)
    assert calls.desired(rsp).keys() == STEP_ONE
    assert rsp.requirements == first.requirements


def test_a_request_over_four_mebibytes_is_served(offline):
    req = calls.request()
    req.observed.resources["theirs"].resource["data"] = "x" * (9 << 20)

    rsp = grpcv1.FunctionRunnerServiceStub(offline[0]).RunFunction(req)

    assert calls.desired(rsp).keys() == STEP_ONE


def test_health_and_metrics(offline):
    channel, url = offline
    stub, req = grpcv1.FunctionRunnerServiceStub(channel), calls.request()
    for key in stub.RunFunction(req).requirements.resources:
        req.required_resources[key].SetInParent()
    stub.RunFunction(req)

    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        text = reply.read().decode()

    assert health.status == health_pb2.HealthCheckResponse.SERVING
    assert 'vpc_peering_calls_total{outcome="planned"}' in text
    assert 'vpc_peering_resources{kind="VpcPeering",phase="Requesting"} 1.0' in text


def test_mutual_tls_serves_only_a_client_with_a_certificate(tmp_path):
    authority = certificates.Authority()
    server, client = authority.issue(tmp_path / "server"), authority.issue(tmp_path / "client")
    with calls.served(env=_without_credentials() | {"TLS_SERVER_CERTS_DIR": str(server)}) as (
        _,
        at,
    ):
        key, certificate, ca = certificates.read_secret(client)

        def call(credentials):
            with calls.channel(at, credentials) as channel:
                stub = grpcv1.FunctionRunnerServiceStub(channel)
                return stub.RunFunction(calls.request(), timeout=20)

        assert calls.desired(call(grpc.ssl_channel_credentials(ca, key, certificate)))
        for stranger in (grpc.ssl_channel_credentials(ca), None):
            with pytest.raises(grpc.RpcError):
                call(stranger)


def test_sigterm_lets_a_call_finish_and_the_log_holds_no_secret(world):
    with Endpoint(world.cloud) as endpoint:
        env = os.environ | endpoint.environment(ACCOUNT, "function")
        env["AWS_SECRET_ACCESS_KEY"] = "a-secret-key"
        req = calls.request(calls.SPEC | {"sourceVpcId": world.vpc})
        req.credentials["theirs"].credential_data.data["password"] = b"a-secret-password"
        hang = world.cloud.hang("DescribeVpcs")
        with calls.served("--insecure", env=env) as (process, at), calls.channel(at) as channel:
            reply = grpcv1.FunctionRunnerServiceStub(channel).RunFunction.future(req, timeout=60)
            while not (hang.hits or reply.done()):
                threading.Event().wait(0.02)
            process.send_signal(signal.SIGTERM)
            log = [process.stdout.readline()]
            hang.clear()

            assert calls.desired(reply.result()).keys() == STEP_ONE
            assert process.wait(30) == 0
            log += process.stdout.readlines()

    assert json.loads(log[0])["msg"] == "stopping"
    assert "a-secret" not in "".join(log)


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        ([], {}, "give --tls-certs-dir, or --insecure"),
        (["--tls-certs-dir", "/nowhere"], {}, "cannot read /nowhere/tls.crt"),
        (["--insecure"], {"AWS_MODE": "maybe"}, "AWS_MODE"),
        (["--insecure", "--metrics-address", "127.0.0.1:x"], {}, "--metrics-address"),
    ],
)
def test_a_bad_start_says_why(flags, env, message):
    result = CliRunner().invoke(cli, ["--address", "127.0.0.1:0", *flags], env=env)

    assert result.exit_code != 0
    assert message in result.output


@pytest.mark.parametrize(
    ("module", "banned"),
    [
        (
            "function.commands.serve.run",
            ("function.sandbox", "function.commands.manifests", "moto", "lightkube"),
        ),
        (
            "function.commands.route_controller",
            ("function.sandbox", "function.commands.manifests", "grpc"),
        ),
        ("function.main", ("function.sandbox", "function.commands.manifests", "moto")),
        (
            "function.compose.kinds",
            ("boto3", "botocore", "google.protobuf", "grpc", "function.aws"),
        ),
    ],
)
def test_imports_point_one_way(module, banned):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert module in loaded
    assert not set(banned) & set(loaded)


def test_a_request_over_the_limit_is_refused():
    req = calls.request()
    req.observed.resources["theirs"].resource["data"] = "x" * (1 << 20)
    flags = ("--insecure", "--max-recv-message-size", "1")

    with (
        calls.served(*flags, env=os.environ | {"AWS_MODE": "Offline"}) as (_, address),
        calls.channel(address) as channel,
        pytest.raises(grpc.RpcError) as refusal,
    ):
        grpcv1.FunctionRunnerServiceStub(channel).RunFunction(req)

    assert refusal.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
