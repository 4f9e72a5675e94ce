import pytest

from tests.mesh.estate import Estate
from tests.support.world import World


@pytest.fixture
def world(request):
    """A mesh is the same under both writers, so only some tests ask for the slower one too."""
    world = World(routeWriter=getattr(request, "param", "Controller"))
    yield world
    assert not world.cloud.writes("function"), "the function only reads AWS"


@pytest.fixture
def estate(world):
    return Estate(world)
