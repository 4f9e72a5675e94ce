"""Each example works under the install's settings, or says that it has no network."""

import re

import pytest

from function.api import settings
from function.sandbox.controller import condition
from tests.examples.recording import EXAMPLES, NAMES, simulate
from tests.install import tools

NOTICE = "# The install's REQUIRE_NETWORK refuses this"


def _listed_without_network(name):
    listed = (EXAMPLES / "README.md").read_text().partition("## Without a network")[2]
    return bool(re.search(rf"^\| \[{name}\]", listed, re.M))


@pytest.mark.parametrize("name", NAMES)
def test_an_example_is_refused_only_if_it_says_so(name):
    edited = tools.environment() | {"OPERATOR_NAME": "prod", "AWS_REGION": "us-west-2"}
    simulation, _ = simulate(name, settings.from_environment(edited))

    says_so = any(NOTICE in path.read_text() for path in (EXAMPLES / name).glob("*.yaml"))
    assert says_so == _listed_without_network(name)
    assert bool(simulation.failures()) == says_so, simulation.failures()
    reasons = {
        condition(simulation.get(peering.ref), "Admitted")["reason"]
        for peering in simulation.scenario.inputs.peerings
        if says_so
    }
    assert reasons <= {"NetworkRequired"}
