"""plan, given the objects of a cluster that an earlier release brought to rest."""

import json

import pytest

from function import api
from tests.commands.plan.outcomes import GATE, route_changes
from tests.commands.two_vpcs import ROLE
from tests.formats import frozen

AT_REST = [name for name in frozen.clusters() if name.split("/")[1] in ("rest", "meshes")]
# ACK could not write one of their tables, and the controller can.
UNFINISHED = ["2/rest/ack-skipped-table", "2/rest/ack-table-taken"]


@pytest.fixture
def world(request):
    return frozen.load(frozen.clusters()[request.param])


def manifests(world):
    kinds = (api.NETWORK, api.MESH, api.PEERING, api.CLAIM)
    return [obj for kind in kinds for obj in world.list(kind)]


def routes(world):
    return {(table, to) for table, some in world.all_routes().items() for to in some}


@pytest.mark.parametrize("world", [n for n in AT_REST if n not in UNFINISHED], indirect=True)
def test_unchanged_manifests_change_no_route(shell, review, world):
    given = manifests(world)
    live = [*given, *world.composed()]

    alone = shell.run("plan", *ROLE, "-ojson", given=live)
    compared = review.run(live, given, *ROLE, "-ojson")

    for outcome in (json.loads(result.stdout) for result in (alone, compared)):
        assert (outcome["tables"], outcome["summary"]["destroy"]) == ([], 0)
        assert outcome["results"][0]["verdict"] == "Ready"


@pytest.mark.parametrize("world", UNFINISHED, indirect=True)
def test_a_route_that_only_the_controller_can_write_is_predicted(shell, world):
    before = routes(world)

    outcome = shell.json("plan", *ROLE, given=[*manifests(world), *world.composed()])

    world.run(120)
    ((table, to),) = routes(world) - before
    assert route_changes(outcome) == {(table, "add", to)}


@pytest.mark.parametrize(
    "world",
    [f"2/rest/ack-{name}" for name in ("lone", "found-network", "shared", "orphan-second")],
    indirect=True,
)
def test_a_deletion_is_shown_to_remove_what_it_does_after_the_upgrade(review, world):
    before, live = routes(world), [*manifests(world), *world.composed()]

    outcome = review.json(live, world.list(api.NETWORK), *ROLE, GATE, code=1)

    world.run(120)
    for metadata in (obj["metadata"] for obj in world.list(api.PEERING)):
        world.delete(api.PEERING, metadata["name"], metadata["namespace"])
    world.run(120)
    assert route_changes(outcome) == {(table, "remove", to) for table, to in before - routes(world)}
