"""What a mesh and its peerings are sent, and how often. Nothing here is timed."""

import pytest

from function.compose import needs
from function.compose.wire import decode, requirements, structs
from tests.compose.mesh.estate import tagged
from tests.support import calls
from tests.support.world import OTHER


@pytest.mark.parametrize("version", [(2, 0), (2, 3), (2, 4)], ids=str)
def test_a_mesh_requires_nothing_until_it_has_a_pair_to_judge(world, estate, version):
    world.crossplane.version = version
    estate.vpcs(2)
    mesh = estate.mesh().until_ready()
    world.run(70)

    (request,) = calls.reconciles(world, name="prod")[0]
    assert not requirements.answered(request)

    estate.network(estate.vpc(), allow=[{"namespaces": ["nobody"]}])
    mesh.until("Routed", "PairsInTrouble")
    assert {each["reason"] for each in mesh.status["troubles"]} == {"NotAllowed"}
    assert len(world.cloud.peerings()) == 1


def test_no_peering_of_a_mesh_is_sent_the_other_pairs_connections(world, estate):
    vpcs, required = [*estate.vpcs(2), estate.vpc(OTHER)], set()
    world.crossplane.on_response.append(lambda _, rsp: required.update(rsp.requirements.resources))

    estate.mesh(tagged(), tagged("others", OTHER)).until_ready()

    assert any(key.startswith(needs.CONNECTIONS) for key in required)
    assert required.isdisjoint(needs.CONNECTIONS + vpc for vpc in vpcs)


def test_the_sides_of_a_large_mesh_are_not_read_again_at_each_call(world, estate, monkeypatch):
    estate.vpcs(2)
    estate.mesh().until_ready()
    request, read = calls.last_request(world, "prod"), []
    resources = request.observed.resources
    key, side = next(iter(resources.items()))
    for number in range(2000):
        resources[f"{key}-{number}"].CopyFrom(side)
        resources[f"{key}-{number}"].resource["metadata"]["name"] = f"side-{number}"
    assert request.ByteSize() > structs._PARSED_BYTES
    decode.composed_of(decode.own_objects(request))
    monkeypatch.setattr(structs, "to_object", read.append)

    composed, _ = decode.composed_of(decode.own_objects(request))

    assert (len(composed.sides), read) == (2002, [])
