import pytest

from function.api.settings import VARIABLES
from tests.cli.shell import Review, Shell


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for variable in (*VARIABLES, "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def shell(world, monkeypatch):
    return Shell(world, monkeypatch)


@pytest.fixture
def review(shell, tmp_path):
    return Review(shell, tmp_path)
