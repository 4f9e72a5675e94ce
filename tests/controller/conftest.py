import pytest

from tests.support.world import World


@pytest.fixture
def world():
    world = World()
    yield world
    assert not world.cloud.writes("function"), "the function only reads AWS"
    assert {call.action for call in world.cloud.writes("writer")} <= {"CreateRoute", "DeleteRoute"}


@pytest.fixture(params=["lone", "network"])
def either(request, world):
    """The world, without a network and with one."""
    if request.param == "network":
        world.network().until_ready()
    return world
