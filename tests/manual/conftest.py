import pytest

from function.api.settings import VARIABLES


@pytest.fixture
def terminal(monkeypatch, tmp_path):
    """Give a reader an empty folder, and a shell with none of the product's variables."""
    monkeypatch.chdir(tmp_path)
    for variable in (*VARIABLES, "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(variable, raising=False)
    return monkeypatch
