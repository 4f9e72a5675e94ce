import pytest

from tests.mesh.estate import Estate


@pytest.fixture
def estate(world):
    return Estate(world)
