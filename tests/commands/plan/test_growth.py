"""How often plan and import call the function, and with how much."""

import pytest

from function import api, fn
from tests.compose.mesh.estate import Estate, tagged
from tests.support.world import REGION, manifest


@pytest.fixture
def planned(monkeypatch):
    """Return a list that gains the size of each planned call's request."""
    sizes, run = [], fn.run

    async def counted(request, *arguments, **options):
        answer = await run(request, *arguments, **options)
        if answer.plan:
            sizes.append(request.ByteSize())
        return answer

    monkeypatch.setattr(fn, "run", counted)
    return sizes


def test_a_request_does_not_grow_with_what_other_vpcs_have(shell, world, planned):
    estate = Estate(world)

    def largest(vpcs):
        given = []
        for vpc in estate.vpcs(vpcs):
            network = {"vpcId": vpc, "region": REGION, "ackNamespace": "network", "allow": [{}]}
            own = {"sourceVpcId": vpc, "peerVpcId": estate.vpc(), "routeTables": [{"name": "own"}]}
            given += manifest(api.NETWORK, vpc, network), shell.peering(vpc, **own)
        planned.clear()
        assert len(shell.json("plan", given=given)["results"]) == 2 * vpcs
        return max(planned)

    assert largest(12) < 1.05 * largest(2)


def test_a_side_of_a_new_mesh_takes_under_four_calls(shell, world, planned):
    Estate(world).vpcs(6)
    spec = {"topology": "FullMesh", "members": [tagged()], "allowDNSResolution": False}

    summary = shell.json("plan", given=[manifest(api.MESH, "prod", spec)])["summary"]

    assert summary["add"] == 15 + 30
    assert 30 < len(planned) < 4 * 30


def test_import_checks_each_manifest_in_three_calls(shell, world, planned):
    for number in range(16, 20):
        cidr = f"10.{number}.0.0/16"
        world.cloud.add_route(world.main, cidr, world.connection(cidr))

    documents = shell.json("import")["items"]

    assert len(documents) == 5
    assert 5 < len(planned) <= 3 * 5
