"""A cluster as a released version stored it must go on, with no object replaced or AWS written."""

import json
import sys
from pathlib import Path

import pytest

from function.sandbox.kube import Ref
from tests.support.world import ACCOUNT, World

FORMATS = sorted(Path(__file__).parent.glob("*.json"))
PEERINGS = ("VpcPeering", "XVpcPeering")


def _live_cluster():
    """Return a world with one of everything that the function stores."""
    world = World()
    world.network(gatewayEndpoints=[{"service": "dynamodb"}])
    found = world.connection("10.19.0.0/16")
    world.cloud.add_route(world.main, "10.19.0.0/16", found)
    world.peering("existing", existingPeeringId=found, deletionPolicy="Orphan").until_ready()
    owned = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}
    world.live("10.16.0.0/16", name="requester", routeTableSelector={}, **owned)
    world.live("10.17.0.0/16", name="claim", kind="VpcPeeringClaim")
    world.peering("both", **world.peer("10.18.0.0/16", account=ACCOUNT), peerSide={}).until_ready()
    world.run(300)
    return world


def _stored(world):
    """Return what the function wrote, on its objects and in AWS."""
    objects = {
        f"{obj['kind']}/{obj['metadata']['namespace']}/{obj['metadata']['name']}": obj
        for obj in world.ack_objects()
    }
    ids = [
        *world.cloud.tables(world.vpc),
        *world.cloud.peerings(),
        *world.cloud.endpoints(world.vpc),
    ]
    return {
        "objects": {
            name: {field: obj["metadata"][field] for field in ("labels", "annotations")}
            for name, obj in objects.items()
        },
        "tags": {id_: world.cloud.tags(id_) for id_ in ids},
    }


@pytest.mark.parametrize("path", FORMATS, ids=lambda path: path.stem)
def test_a_released_format_opens_whole(path):
    released, world = json.loads(path.read_text()), _live_cluster()
    assert _stored(world)["objects"].keys() == released["objects"].keys(), "an object was renamed"
    assert _stored(world)["tags"] == released["tags"]

    for name, metadata in released["objects"].items():
        kind, namespace, name = name.split("/")
        obj = world.get(kind, name, namespace)
        gone = {field: dict.fromkeys(obj["metadata"][field]) for field in metadata}
        patch = {field: gone[field] | metadata[field] for field in metadata}
        world.kube.patch(Ref.of(obj), {"metadata": patch}, "release")
    before = {obj["metadata"]["uid"] for obj in world.ack_objects()}, len(world.writes())
    world.restart_function()
    world.assert_quiet()

    assert ({obj["metadata"]["uid"] for obj in world.ack_objects()}, len(world.writes())) == before
    assert {xr["status"]["phase"] for kind in PEERINGS for xr in world.list(kind)} == {"Ready"}
    # The ledger was understood if it still tells the function's routes from the one it found.
    for xr in [*world.list("VpcPeering"), *world.list("VpcPeeringClaim")]:
        world.delete(xr["kind"], xr["metadata"]["name"], xr["metadata"]["namespace"])
    world.run(400)
    assert [cidr for cidr in world.cloud.routes(world.main) if "/" in cidr] == ["10.19.0.0/16"]


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(
        json.dumps(_stored(_live_cluster()), indent=1, sort_keys=True) + "\n"
    )
