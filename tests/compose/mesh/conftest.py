import pytest

from tests.compose.mesh.estate import Estate


@pytest.fixture
def estate(world):
    return Estate(world)
