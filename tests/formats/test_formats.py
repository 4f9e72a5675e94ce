"""A cluster as a released version stored it must go on, with no object replaced or AWS written."""

import json
import sys
from pathlib import Path

import pytest

from function.sandbox.kube import Ref
from tests.mesh.estate import Estate, tagged
from tests.support.world import ACCOUNT, OTHER, World

FORMATS = sorted(Path(__file__).parent.glob("[0-9]*.json"))
MOVES = sorted(Path(__file__).parent.glob("move-*.json"))
MESHES = sorted(Path(__file__).parent.glob("mesh-*.json"))
PEERINGS = ("VpcPeering", "XVpcPeering")


def _live_cluster(writer):
    """Return a world with one of everything that the function stores."""
    world = World(routeWriter=writer)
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
        for obj in world.composed()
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
        "sets": {
            name: {"spec": obj["spec"], "metadata": {"finalizers": obj["metadata"]["finalizers"]}}
            for name, obj in objects.items()
            if obj["kind"] == "PeeringRouteSet"
        },
        "tags": {id_: world.cloud.tags(id_) for id_ in ids},
    }


def _put_back(world, released):
    for name, metadata in released["objects"].items():
        kind, namespace, short = name.split("/")
        obj = world.get(kind, short, namespace)
        world.kube.patch(Ref.of(obj), released.get("sets", {}).get(name, {}), "release")
        gone = {field: dict.fromkeys(obj["metadata"][field]) for field in metadata}
        patch = {field: gone[field] | metadata[field] for field in metadata}
        world.kube.patch(Ref.of(obj), {"metadata": patch}, "release")


def _halted_move():
    """Return a world in which a paused peering has yet to let go, and the two peerings."""
    world = World(routeWriter="Controller")
    old = world.live()
    spec = old.document["spec"] | {"movedFrom": {"name": "db"}}
    old.edit(movedTo={"name": "orders"}).refused("WaitingForMove")
    old.pause()
    heir = world.peering("orders", **spec)
    world.run(30)
    return world, old, heir


@pytest.mark.parametrize("path", MOVES, ids=lambda path: path.stem)
def test_a_move_that_a_release_began_is_finished(path):
    world, old, heir = _halted_move()
    _put_back(world, json.loads(path.read_text()))
    old.edit({})
    heir.until_ready().edit(manageRoutes=False).until_ready()
    assert (old.phase, world.cloud.routes(world.main)) == ("Moved", {})


def _live_mesh():
    estate = Estate(World(routeWriter="Controller"))
    estate.vpc()
    return estate, estate.mesh(tagged(), estate.vpc(OTHER)).until_ready()


def _stored_sides(world):
    sides = world.list("VpcPeering")
    return {str(Ref.of(side)): side["metadata"]["annotations"] for side in sides}


@pytest.mark.parametrize("path", MESHES, ids=lambda path: path.stem)
def test_a_released_mesh_keeps_its_sides(path):
    (estate, mesh), released = _live_mesh(), json.loads(path.read_text())
    world, before = estate.world, estate.connections()
    assert _stored_sides(world).keys() == released.keys(), "a side was renamed"
    for ref in map(Ref.of, world.list("VpcPeering")):
        world.kube.patch(ref, {"metadata": {"annotations": released[str(ref)]}}, "release")
    world.assert_quiet(100)
    assert (mesh.ready, estate.connections()) == (True, before)


@pytest.mark.parametrize("path", FORMATS, ids=lambda path: path.stem)
@pytest.mark.parametrize("switch", [False, True], ids=["as it is", "switched"])
def test_a_released_format_opens_whole(path, switch):
    released = json.loads(path.read_text())
    writer = "Controller" if released.get("sets") else None
    world = _live_cluster(writer)
    assert _stored(world)["objects"].keys() == released["objects"].keys(), "an object was renamed"
    assert _stored(world)["tags"] == released["tags"]

    _put_back(world, released)
    before = {obj["metadata"]["uid"] for obj in world.composed()}, len(world.writes())
    world.restart_function()
    world.controller.restart()
    world.assert_quiet()

    assert ({obj["metadata"]["uid"] for obj in world.composed()}, len(world.writes())) == before
    if switch:
        routes = world.all_routes()
        world.restart_function(routeWriter="ACK" if writer else "Controller")
        world.assert_quiet()
        assert (world.all_routes(), len(world.writes())) == (routes, before[1])
        assert (not world.sets(), bool(world.borrowed())) == (bool(writer), bool(writer))
    assert {xr["status"]["phase"] for kind in PEERINGS for xr in world.list(kind)} == {"Ready"}
    # The ledger was understood if it still tells the function's routes from the one it found.
    for xr in [*world.list("VpcPeering"), *world.list("VpcPeeringClaim")]:
        world.delete(xr["kind"], xr["metadata"]["name"], xr["metadata"]["namespace"])
    world.run(400)
    assert [cidr for cidr in world.cloud.routes(world.main) if "/" in cidr] == ["10.19.0.0/16"]


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if target.name.startswith("mesh-"):
        stored = _stored_sides(_live_mesh()[0].world)
    elif target.name.startswith("move-"):
        stored = _stored(_halted_move()[0])
    else:
        stored = _stored(_live_cluster("Controller"))
    target.write_text(json.dumps(stored, indent=1, sort_keys=True) + "\n")
