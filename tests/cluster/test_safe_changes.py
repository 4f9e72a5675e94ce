"""Deletion protection, and moving a peering. The source VPC has a network, and the far one none."""

import shlex
import subprocess

import pytest

from function import api
from function.api import protection
from function.sandbox.kube import Forbidden, Ref
from function.state.keys import OWNER_TAG
from tests.cluster.vpc_workspace import EVERYTHING, PEER, SECOND, eventually

THIRD, NARROW = "10.18.0.0/16", "10.16.5.0/24"


def test_the_api_server_refuses_every_way_to_delete_and_its_command_lifts_that(shared):
    network = shared.network(deletionProtection=True)
    claim = shared.live(kind=api.CLAIM, deletionProtection=True)
    bound = Ref(api.API_VERSION, api.CLAIMED, "", claim.object["spec"]["resourceRef"]["name"])
    refused = shared.peering("other", peerVpcId=shared.vpc, deletionProtection=True)
    for ref in (network.ref, claim.ref, bound, refused.ref):
        for how in ("Background", "Foreground", "Orphan"):
            with pytest.raises(Forbidden) as refusal:
                shared.kube.delete(ref, how)
            assert str(refusal.value).endswith(protection.refusal(*ref[1:]))
    with pytest.raises(Forbidden, match=f"cannot delete VpcPeering {shared.namespace}/other: it"):
        shared.kube.delete(refused.ref._replace(name=""))

    connection, config = claim.id, shared.plane.kubeconfig("admin")
    command = shlex.split(protection.refusal(*claim.ref[1:]).partition("run: ")[2])
    flags = [f"--kubeconfig={config}", f"--cache-dir={config.parent / 'cache'}"]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    eventually(lambda: shared.try_to_delete(claim.ref), "the deletion to be allowed")
    shared.until_routes({shared.main: {}})
    assert (shared.cloud.peerings(shared.vpc), shared.kube.get(bound)) == (
        {connection: "deleted"},
        None,
    )


def test_deleted_namespaces_take_nothing_and_end_by_themselves(shared):
    network = shared.network(deletionProtection=True, gatewayEndpoints=[{"service": "dynamodb"}])
    far = shared.add_vpc(PEER)
    peerings = [
        shared.peering(peerVpcId=far, deletionProtection=True, **EVERYTHING),
        shared.peering(
            "imported",
            kind=api.CLAIM,
            existingPeeringId=shared.connection(SECOND),
            deletionProtection=True,
        ),
    ]
    for each in peerings:
        each.until_ready()
    before = shared.routes(), shared.routes(far), shared.cloud.peerings(shared.vpc)
    shared.forget_calls()

    names = shared.namespace, network.document["spec"]["ackNamespace"]
    own, common = (Ref("v1", "Namespace", "", name) for name in names)
    bound = Ref(api.API_VERSION, api.CLAIMED, "", peerings[1].object["spec"]["resourceRef"]["name"])
    shared.kube.delete(own)
    shared.kube.delete(common)
    eventually(lambda: not any(map(shared.kube.get, (own, common, bound))), "all of them to go")
    assert (shared.routes(), shared.routes(far), shared.cloud.peerings(shared.vpc)) == before
    assert (shared.changes(), bool(network.object)) == ([], True)
    # Until it can make its objects again, no edit reaches the network's status.
    shared.add_namespace(name=common.name)
    network.until("Synced", "ReconcileSuccess")


def test_peerings_move_with_no_write(shared):
    cloud, far, other = shared.cloud, shared.add_vpc(PEER), shared.add_namespace()
    shared.network()
    imported, asking = shared.connection(SECOND), shared.peer(THIRD)
    cloud.add_route(shared.main, SECOND, imported)
    cloud.request_peering(asking["peerVpcId"], shared.vpc)
    olds = [
        shared.peering("requester", peerVpcId=far, **EVERYTHING),
        shared.peering("accepter", role="Accepter", **asking),
        shared.peering("imported", existingPeeringId=imported),
    ]
    ids = [old.until_ready().id for old in olds]
    table = olds[0].table("a")
    shared.forget_calls()

    heirs = []
    for old in olds:
        name = old.ref.name
        spec = old.document["spec"] | {"movedFrom": {"name": name, "namespace": shared.namespace}}
        heirs.append(shared.create(api.PEERING, f"new-{name}", spec, other))
        old.edit(movedTo={"name": f"new-{name}", "namespace": other})
    assert [heir.until_ready().id for heir in heirs] == ids
    for old in olds:
        assert old.until_ready().status["phase"] == "Moved"
        old.delete()
    requester, accepter, importer = heirs
    assert (shared.changes(), requester.table("a")) == ([], table)
    assert cloud.tags(table)[OWNER_TAG].endswith(f"/{other}/new-requester")

    requester.edit(peerCIDR=NARROW, peerSide={"cidrs": ["10.0.1.0/24"]})
    accepter.edit(manageRoutes=False)
    importer.edit(manageRoutes=False)
    eventually(lambda: cloud.routes(shared.main) == {NARROW: ids[0], SECOND: imported}, "the edits")
    shared.until_routes({cloud.main_table(far): {"10.0.1.0/24": ids[0]}}, far)
    requester.until_ready().delete()
    shared.until_routes({shared.main: {SECOND: imported}})
    assert cloud.peerings(far) == {ids[0]: "deleted"}
