"""Flows on a real API server: what it refuses, and what `kubectl get` shows."""

import shutil
import subprocess

import pytest

from function import api
from function.sandbox.kube import Invalid
from tests.cluster.vpc_workspace import eventually

DB = {"name": "db", "to": "172.23.1.5", "port": 5432}


def column(workspace, peering):
    """Return what kubectl prints under REACHABLE."""
    if not (kubectl := shutil.which("kubectl")):
        pytest.skip("this test needs kubectl on PATH")
    plane = workspace.plane
    env = {"HOME": str(plane.folder), "KUBECONFIG": str(plane.kubeconfig("admin"))}
    command = [kubectl, "get", api.PEERING, peering.ref.name, "--namespace", workspace.namespace]
    header, row = subprocess.check_output(command, env=env, text=True, timeout=60).splitlines()
    return row[header.index("REACHABLE") :].split()[0]


def test_a_closed_group_holds_up_ready_until_it_is_opened(shared):
    cloud, near, far = (
        shared.cloud,
        shared.add_vpc("172.22.0.0/16"),
        shared.add_vpc("172.23.0.0/16"),
    )
    cloud.add_subnet(near, "172.22.1.0/24")
    group = cloud.add_group(far)
    cloud.add_interface(cloud.add_subnet(far, "172.23.1.0/24"), DB["to"], groups=[group])
    peering = shared.peering(sourceVpcId=near, peerVpcId=far, peerSide={}, flows=[DB])

    eventually(lambda: peering.status.get("phase") == "Blocked", "the flow to be blocked")
    assert not peering.holds("Ready")
    assert group in peering.status["flows"][0]["message"]
    assert column(shared, peering) == "False"

    cloud.allow(group, "172.22.1.0/24", 5432)
    peering.until_ready()
    assert column(shared, peering) == "True"


def test_a_name_that_nothing_has_holds_up_ready_until_the_flow_allows_that(shared):
    near, far = shared.add_vpc("172.24.0.0/16"), shared.add_vpc("172.25.0.0/16")
    shared.cloud.add_subnet(near, "172.24.1.0/24")
    flow = DB | {"to": "db.oders.internal"}
    peering = shared.peering(sourceVpcId=near, peerVpcId=far, flows=[flow])

    eventually(lambda: peering.status.get("phase") == "Blocked", "the flow to hold up Ready")
    assert not peering.holds("Ready")

    peering.edit(flows=[flow | {"allowUnknown": True}])
    peering.until_ready()
    assert column(shared, peering) == "Unknown"


@pytest.mark.parametrize(
    ("flows", "error"),
    [
        ([DB | {"port": 0}], r"flows\[0\].port"),
        ([DB | {"protocol": "sctp"}], r"flows\[0\].protocol"),
        ([{"name": "db", "port": 1}], r"flows\[0\].to"),
        ([DB | {"name": f"f{n}"} for n in range(21)], "at most 20"),
    ],
)
def test_the_api_server_refuses_a_bad_flow(shared, flows, error):
    with pytest.raises(Invalid, match=error):
        shared.peering(peerVpcId="vpc-0f1e2d3c4b5a69788", flows=flows)
