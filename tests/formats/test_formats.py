"""The frozen clusters load whole, and today's code gives their objects the same names."""

import json

import pytest

from function import api
from function.sandbox.kube import Ref
from tests.formats import freezing, frozen
from tests.formats.upgrade import Upgrade
from tests.support.world import World


@pytest.mark.parametrize("name", frozen.clusters())
def test_a_cluster_loads_with_its_objects_and_the_owners_of_their_fields(name):
    stored = frozen.clusters()[name]
    again = freezing.freeze(frozen.load(stored), stored["about"])
    assert sorted(again["objects"], key=Ref.of) == sorted(stored["objects"], key=Ref.of)
    assert again["time"] == pytest.approx(stored["time"], abs=1e-3)


def test_todays_cluster_can_be_frozen_and_goes_on(tmp_path):
    world, path = World(), tmp_path / "rest.json"
    world.live(routeTables=[{"name": "a"}], routeTableSelector={})
    freezing.write(path, "HEAD", {"lone": freezing.freeze(world, "A peering.")})
    with pytest.raises(FileExistsError):
        freezing.write(path, "HEAD", {})

    copy = frozen.load(json.loads(path.read_text())["clusters"]["lone"])
    copy.run(100)
    assert (copy.all_routes(), copy.writes()) == (world.all_routes(), [])
    copy.delete(api.PEERING, "db", "team-a")
    copy.run(100)
    assert (copy.all_routes(), copy.kube.objects()) == ({copy.main: {}}, [])


@pytest.mark.parametrize(
    "name", ["1/rest/ack-network", "2/rest/controller-network", "2/meshes/controller"]
)
def test_objects_that_are_made_again_get_their_names_and_find_their_resources(name):
    upgrade = Upgrade(name)
    before = upgrade.lasting_objects().keys()
    upgrade.world.restore(keep_composed=False)
    upgrade.run(100)
    assert (upgrade.lasting_objects().keys(), upgrade.writes()) == (before, [])


def test_sets_that_are_made_again_get_their_names():
    world = Upgrade("2/rest/controller-network").world
    before = list(map(Ref.of, world.sets()))
    for ref in before:
        world.kube.patch(ref, {"metadata": {"finalizers": None}}, "kubectl")
        world.kube.delete(ref)
    world.run(100)
    assert list(map(Ref.of, world.sets())) == before


def test_a_mesh_that_is_made_again_gives_its_sides_the_same_records():
    world = Upgrade("2/meshes/controller").world

    def records():
        return {Ref.of(side): side["metadata"]["annotations"] for side in world.list(api.PEERING)}

    before = records()
    world.restore(keep_composed=False)
    world.run(100)
    assert records() == before
