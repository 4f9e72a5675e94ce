"""What Crossplane sends the function, of all that it has ever required."""

import asyncio
import functools
import threading
import time

import pytest
from crossplane.function.proto.v1 import run_function_pb2_grpc as fnv1_grpc

from function import api
from function.aws.checker import Checker
from function.compose.wire import requirements
from function.fn import FunctionRunner
from function.sandbox.clients import DirectClients
from tests.cluster import aws, function_server
from tests.cluster.scripted_function import serve
from tests.cluster.vpc_workspace import eventually


class Tap(fnv1_grpc.FunctionRunnerServiceServicer):
    """The function, noting the families of the answers in each request, by the XR's kind."""

    def __init__(self, cloud):
        settings = {"awsMode": "Live", "pollInterval": function_server.POLL_SECONDS}
        checker = Checker(DirectClients(cloud, aws.HOME))
        self._runner = FunctionRunner(checker, settings | {"region": aws.REGION})
        self._loop, self._lock = asyncio.Runner(), threading.Lock()
        self.sent = {"PeeringNetwork": [], "VpcPeering": []}

    def RunFunction(self, request, _):
        families = {key.partition("/")[0] for key in requirements.answered(request)}
        self.sent[request.observed.composite.resource["kind"]].append(families)
        with self._lock:
            return self._loop.run(self._runner.RunFunction(request))


@pytest.fixture
def tap(cluster, plane, function, function_port, tmp_path):
    function.kill()
    tap = Tap(cluster.cloud)
    server, _ = serve(tap, plane.authority.issue(tmp_path / "tap"), function_port)
    yield tap
    server.stop(grace=None).wait()


def test_listing_that_is_no_longer_needed_is_no_longer_sent(cluster, tap, record_property):
    passing = {"vpc-peering-tables", "vpc-peering-route-set-kind"}
    network, peering = tap.sent.values()
    cluster.network()
    cluster.live()
    assert any(passing <= sent for sent in peering)

    def at_rest():
        del network[:], peering[:]
        time.sleep(6 * function_server.POLL_SECONDS)
        # Peerings are listed in one interval of four, which a busy machine's poll can miss.
        eventually(lambda: any("vpc-peering-peerings" in s for s in list(network)), "a listing")
        return peering and not any(passing & sent for sent in list(peering)) and list(network)

    sent = eventually(at_rest, "the listing of tables to stop")
    answered = [families for families in sent if families]
    assert 0 < sum("vpc-peering-peerings" in families for families in answered) < len(answered)
    record_property("cluster", f"requirements come with the first call: {answered == sent}")


def test_peering_that_is_sent_its_networks_by_name_obeys_their_edits_and_successors(cluster, tap):
    sent, peer = tap.sent["VpcPeering"], cluster.peer(account=aws.HOME)
    first = cluster.network()
    cluster.network(vpcId=peer["peerVpcId"])
    peering = cluster.peering(**peer).until_ready()
    second = cluster.create(api.NETWORK, "z", first.document["spec"])
    second.refused("DuplicateNetwork")

    del sent[:]
    eventually(lambda: any("vpc-peering-network" in each for each in list(sent)), "a poll")
    assert not any("vpc-peering-networks" in each for each in list(sent))

    first.edit(allow=[{"namespaces": ["nobody"]}])
    peering.refused("NotAllowed")
    first.delete()
    assert peering.until("Admitted", "Admitted") == "the network z allows it"


def test_deeply_nested_peering_is_refused_and_stops_no_network(shared):
    policy = {"Statement": functools.reduce(lambda inner, _: {"a": inner}, range(40), {})}
    deep = shared.peering(**shared.peer(), gatewayEndpoints=[{"service": "s3", "policy": policy}])

    assert "policy: is nested deeper" in deep.refused("InvalidSpec")

    # A new network lists every peering of the cluster.
    shared.network(vpcId=shared.add_vpc("10.1.0.0/16"))
