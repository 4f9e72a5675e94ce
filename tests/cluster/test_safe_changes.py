"""Deletion protection, and moving a peering. The source VPC has a network, and the far one none."""

import shlex
import subprocess

import pytest

from function import api
from function.api import protection
from function.sandbox.kube import Forbidden, Ref
from function.state.keys import OWNER_TAG
from tests.cluster.stage import PEER, SECOND, eventually

THIRD, NARROW = "10.18.0.0/16", "10.16.5.0/24"
EVERYTHING = {
    "routeTables": [{"name": "a"}],
    "routeTableSelector": {},
    "gatewayEndpoints": [{"service": "s3", "routeTables": ["a"]}],
    "peerSide": {},
}


def changes(stage):
    """Return the writes since the calls were last forgotten, but for tags and DNS options."""
    return [
        w for w in stage.writes() + stage.writes("writer") if not w.endswith(("Tags", "Options"))
    ]


def test_the_api_server_refuses_every_way_to_delete_and_its_command_lifts_that(stage):
    network = stage.network(deletionProtection=True)
    claim = stage.live(kind=api.CLAIM, deletionProtection=True)
    bound = Ref(api.API_VERSION, api.CLAIMED, "", claim.object["spec"]["resourceRef"]["name"])
    refused = stage.peering("other", peerVpcId=stage.vpc, deletionProtection=True)
    for ref in (network.ref, claim.ref, bound, refused.ref):
        for how in ("Background", "Foreground", "Orphan"):
            with pytest.raises(Forbidden) as refusal:
                stage.kube.delete(ref, how)
            assert str(refusal.value).endswith(protection.refusal(*ref[1:]))
    with pytest.raises(Forbidden, match=f"cannot delete VpcPeering {stage.namespace}/other: it"):
        stage.kube.delete(refused.ref._replace(name=""))

    connection, config = claim.id, stage.plane.kubeconfig("admin")
    command = shlex.split(protection.refusal(*claim.ref[1:]).partition("run: ")[2])
    flags = [f"--kubeconfig={config}", f"--cache-dir={config.parent / 'cache'}"]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    eventually(lambda: stage.try_to_delete(claim.ref), "the deletion to be allowed")
    stage.until_routes({stage.main: {}})
    assert (stage.cloud.peerings(stage.vpc), stage.kube.get(bound)) == (
        {connection: "deleted"},
        None,
    )


def test_deleted_namespaces_take_nothing_and_end_by_themselves(stage):
    network = stage.network(deletionProtection=True, gatewayEndpoints=[{"service": "dynamodb"}])
    far = stage.add_vpc(PEER)
    peerings = [
        stage.peering(peerVpcId=far, deletionProtection=True, **EVERYTHING),
        stage.peering(
            "imported",
            kind=api.CLAIM,
            existingPeeringId=stage.connection(SECOND),
            deletionProtection=True,
        ),
    ]
    for each in peerings:
        each.until_ready()
    before = stage.routes(), stage.routes(far), stage.cloud.peerings(stage.vpc)
    stage.forget_calls()

    names = stage.namespace, network.document["spec"]["ackNamespace"]
    own, shared = (Ref("v1", "Namespace", "", name) for name in names)
    bound = Ref(api.API_VERSION, api.CLAIMED, "", peerings[1].object["spec"]["resourceRef"]["name"])
    stage.kube.delete(own)
    stage.kube.delete(shared)
    eventually(lambda: not any(map(stage.kube.get, (own, shared, bound))), "all of them to go")
    assert (stage.routes(), stage.routes(far), stage.cloud.peerings(stage.vpc)) == before
    assert (changes(stage), bool(network.object)) == ([], True)
    # Until it can make its objects again, no edit reaches the network's status.
    stage.add_namespace(name=shared.name)
    network.until("Synced", "ReconcileSuccess")


def test_peerings_move_with_no_write(stage):
    cloud, far, other = stage.cloud, stage.add_vpc(PEER), stage.add_namespace()
    stage.network()
    imported, asking = stage.connection(SECOND), stage.peer(THIRD)
    cloud.add_route(stage.main, SECOND, imported)
    cloud.request_peering(asking["peerVpcId"], stage.vpc)
    olds = [
        stage.peering("requester", peerVpcId=far, **EVERYTHING),
        stage.peering("accepter", role="Accepter", **asking),
        stage.peering("imported", existingPeeringId=imported),
    ]
    ids = [old.until_ready().id for old in olds]
    table = olds[0].table("a")
    stage.forget_calls()

    heirs = []
    for old in olds:
        name = old.ref.name
        spec = old.document["spec"] | {"movedFrom": {"name": name, "namespace": stage.namespace}}
        heirs.append(stage.create(api.PEERING, f"new-{name}", spec, other))
        old.edit(movedTo={"name": f"new-{name}", "namespace": other})
    assert [heir.until_ready().id for heir in heirs] == ids
    for old in olds:
        assert old.until_ready().status["phase"] == "Moved"
        old.delete()
    requester, accepter, importer = heirs
    assert (changes(stage), requester.table("a")) == ([], table)
    assert cloud.tags(table)[OWNER_TAG].endswith(f"/{other}/new-requester")

    requester.edit(peerCIDR=NARROW, peerSide={"cidrs": ["10.0.1.0/24"]})
    accepter.edit(manageRoutes=False)
    importer.edit(manageRoutes=False)
    eventually(lambda: cloud.routes(stage.main) == {NARROW: ids[0], SECOND: imported}, "the edits")
    stage.until_routes({cloud.main_table(far): {"10.0.1.0/24": ids[0]}}, far)
    requester.until_ready().delete()
    stage.until_routes({stage.main: {SECOND: imported}})
    assert cloud.peerings(far) == {ids[0]: "deleted"}
