import pytest
import yaml

from function.api.settings import VARIABLES
from tests.commands.shell import Review, Shell
from tests.examples.rendering import EXAMPLES
from tests.support.world import ACCOUNT, Peering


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


@pytest.fixture
def carrier(world):
    """Return the manifests of a platform's kind, and a live XR of it."""
    folder = EXAMPLES / "platform-xr"
    definition, composition, xr = (
        yaml.safe_load((folder / f"{name}.yaml").read_text())
        for name in ("definition", "composition", "environment")
    )
    del composition["spec"]["pipeline"][0]
    xr["spec"]["peering"] |= {"sourceVpcId": world.vpc, **world.peer(account=ACCOUNT)}
    world.apply(definition, composition, xr)
    handle = Peering(world, xr)
    world.run_until(lambda: handle.status.get("peering", {}).get("phase") == "Ready")
    return [definition, composition], xr, handle.status["peering"]
