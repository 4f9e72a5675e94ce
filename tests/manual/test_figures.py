"""The manual's limits and delays are the code's. Other tests show what happens at each."""

import pytest

from function.analysis.words import steps
from function.api.mesh import MAX_VPCS
from function.aws import saved
from function.commands.doctor import checks
from function.compose import server
from function.compose.mesh import admission, progress
from function.compose.network import call, tenants
from function.compose.peering import leftover_routes, status
from function.controller import process
from function.policy import access
from function.topology import quotas
from tests.install import tools

WORDS = {5: "five", 10: "ten", 60: "a minute"}
FIGURES = [
    ("monitoring", "gives running ones {} seconds", server.GRACE_SECONDS),
    ("monitoring", "the current write {} seconds", process._STOP_SECONDS),
    ("mesh", "lists up to {} pairs", progress._MAX_TROUBLES),
    ("mesh", "at most {} VPCs", MAX_VPCS),
    ("mesh", "VPCs and {:,} pairs", admission.MAX_PAIRS),
    ("shared-vpcs", "lists up to {} of them", tenants._MAX_REFUSED),
    ("shared-vpcs", "its tables pass {:,}.", call._MOST_ROWS),
    ("shared-vpcs", "a quota that is {:.0%} full", quotas.NEAR),
    ("grants", "more than {} rules", WORDS.get(access._SURE_SHARE)),
    ("doctor", "right to within {}.", WORDS.get(checks._CLOCK_SKEW)),
    ("snapshots", "The limit is {} MiB", saved.MAX_BYTES >> 20),
    ("conditions", "room for {0} commands for flows, {0} for routes back", steps._MOST),
    ("conditions", "and {} for skipped tables", status._MAX_STEPS),
    ("conditions", "delete {} ranges at a time", WORDS.get(leftover_routes._MOST_RANGES)),
    ("conditions", "each from up to {} tables", leftover_routes._MOST_TABLES),
]


@pytest.mark.parametrize(("page", "words", "value"), FIGURES)
def test_a_page_has_the_codes_figure(page, words, value):
    assert words.format(value) in " ".join((tools.DOCS / f"{page}.md").read_text().split())
