"""Every example of peerings, to Ready and then deleted with nothing left in AWS."""

import tempfile
from pathlib import Path

import pytest

from function.sandbox.cloud.model import Vpc
from tests.cluster import ack, examples
from tests.cluster.vpc_workspace import Xr, eventually

LIVE = ("active", "pending-acceptance")


def footprint(workspace, vpcs):
    """Return what a peering could leave behind, but for its connection."""
    cloud = workspace.cloud
    with cloud.lock:
        return {
            vpc: (
                workspace.routes(vpc),
                [cloud.tags(table) for table in cloud.tables(vpc)],
                list(cloud.endpoints(vpc)),
            )
            for vpc in vpcs
        }


def live_connections(workspace, vpcs):
    return {
        key for vpc in vpcs for key, state in workspace.cloud.peerings(vpc).items() if state in LIVE
    }


def needs_an_outsider(peering, example):
    """Tell whether the peer is in another account or region, and no manifest acts for it."""
    spec = peering.spec
    if spec.role == "Accepter" or spec.existing_peering_id or spec.peer_side:
        return False
    answered = any(other.source == spec.peer_vpc_id for other in example.inputs.peerings)
    return not answered and bool(spec.peer_owner_id or spec.peer_region)


@pytest.mark.parametrize("folder", examples.FOLDERS, ids=lambda folder: folder.name)
def test_example_becomes_ready_and_leaves_nothing(shared, folder):
    cloud = shared.cloud
    with tempfile.TemporaryDirectory() as copy:
        example = examples.private_copy(folder, Path(copy), shared.namespace)
    with cloud.lock:
        accounts = example.build(cloud)
    for namespace, account in accounts.items():
        shared.add_namespace(account, namespace)
    vpcs = [vpc.id for vpc in example.world.vpcs]
    before, connections = footprint(shared, vpcs), live_connections(shared, vpcs)

    applied = {ref: Xr(shared, obj) for ref, obj in example.inputs.objects.items() if ref.namespace}
    networks = [Xr(shared, example.inputs.objects[ref]) for ref in example.inputs.networks]
    peerings = {applied[peering.ref]: peering for peering in example.inputs.peerings}
    for xr, peering in peerings.items():
        if needs_an_outsider(peering, example):
            xr.pending()
            (request,) = live_connections(shared, [peering.spec.peer_vpc_id])
            cloud.accept(request)
    for xr in (*networks, *peerings):
        xr.until_ready()

    for xr, peering in peerings.items():
        status = xr.status.get("peering", xr.status)
        assert cloud.peerings(status["sourceVpcId"])[status["peeringId"]] == "active"
        routes = dict.fromkeys(status["peerCIDRs"], status["peeringId"])
        assert routes
        assert status["routeTables"]
        for table in status["routeTables"]:
            assert cloud.routes(table["id"]).items() >= routes.items(), peering.ref
    own = [xr for ref, xr in applied.items() if ref.api_version == ack.API_VERSION]
    for xr in own:
        eventually(lambda xr=xr: xr.holds("ACK.ResourceSynced"), f"{xr.ref} to be synced")
    made = [xr.status["vpcID"] for xr in own if xr.ref.kind == "VPC"]

    ids = {xr.status.get("peering", xr.status)["peeringId"] for xr in peerings}
    # Subnets hold on to their tables, and all else holds on to its VPC.
    for xr in (*(xr for xr in own if xr.ref.kind != "VPC"), *peerings):
        xr.delete()
    eventually(lambda: ids.isdisjoint(targets(shared, vpcs)), "the routes to go")
    for xr in (*networks, *(xr for xr in own if xr.ref.kind == "VPC")):
        xr.delete()
    shared.until_no_objects()

    assert footprint(shared, vpcs) == before
    assert live_connections(shared, vpcs) == connections
    assert not any(cloud.store.get(Vpc, vpc) for vpc in made)


def targets(workspace, vpcs):
    return {
        to for vpc in vpcs for routes in workspace.routes(vpc).values() for to in routes.values()
    }
