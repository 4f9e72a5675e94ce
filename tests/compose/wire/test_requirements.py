"""What the function asks Crossplane for, with each way that Crossplane has of answering."""

import pytest
from structlog.testing import capture_logs

from tests.support import calls


def _asked(world, seconds):
    """Return the kinds that each reconcile of the next seconds ends up requiring."""
    asked = []

    def note(_, response):
        if response.conditions:
            assert all(s.WhichOneof("match") for s in response.requirements.resources.values())
            asked.append({selector.kind for selector in response.requirements.resources.values()})

    world.crossplane.on_response.append(note)
    world.run(seconds)
    world.crossplane.on_response.remove(note)
    return asked


@pytest.mark.parametrize("version", [(2, 0), (2, 3), (2, 4)], ids=str)
def test_a_requirement_that_is_no_longer_needed_is_dropped(world, version):
    world.crossplane.version = version
    world.network()
    peering = world.peering(**world.peer(), routeTableSelector={}, routeTables=[{"name": "a"}])
    peering.accepted()
    assert any("RouteTable" in kinds for kinds in _asked(world, 120))
    assert peering.ready

    asked = _asked(world, 240)

    assert not any("RouteTable" in kinds for kinds in asked)
    assert 0 < sum("VpcPeering" in kinds for kinds in asked) < len(asked) / 3
    assert not [event for event in world.crossplane.events if event.reason == "ComposeResources"]


def test_a_crossplane_that_sends_no_capabilities_causes_no_false_report(world):
    world.crossplane.version = (2, 1)
    world.restart_function(requireNetwork=True)
    world.network()
    refused = []
    labels = {"kind": "VpcPeering", "xr_namespace": "old", "xr_name": "db", "phase": "Refused"}
    world.crossplane.on_response.append(
        lambda *_: refused.append(calls.metric("not_ready", **labels))
    )

    with capture_logs() as logs:
        world.live(namespace="old")
        world.run(200)

    assert [line["reason"] for line in logs if line["log_level"] == "warning"] == []
    assert not any(refused)
