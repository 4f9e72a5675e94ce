"""The stateful property test. HISTORIES sets how many to run, and HISTORIES_SEED which."""

import os

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from function.compose import missing
from function.compose.peering import evidence
from function.controller.ownership import Ownership
from function.policy import capacity
from function.state import objects
from tests.histories.machine import TOTALS
from tests.histories.verdicts import VerdictsHistory
from tests.support import calls


def _run(count, seed_number):
    machine = seed(seed_number)(type("Run", (VerdictsHistory,), {}))
    limits = settings(
        max_examples=count,
        stateful_step_count=25,
        derandomize=False,
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(machine, settings=limits)


def test_no_history_breaks_a_promise(capsys):
    count = int(os.environ.get("HISTORIES", "15"))
    TOTALS.clear()
    TOTALS["replayed"] -= int(calls.metric("calls_total", outcome="replayed"))

    _run(count, int(os.environ.get("HISTORIES_SEED", "0")))

    TOTALS["replayed"] += int(calls.metric("calls_total", outcome="replayed"))
    with capsys.disabled():
        print(f"\n{dict(TOTALS)}")
    assert TOTALS["histories"] >= count
    assert TOTALS["routes_written"] > count
    met = ("kills", "doubled", "retargets", "replayed", "items_left_out", "greedy_peerings")
    met += ("second_clusters", "orphans", "new_ranges", "lost_replies", "routes_left_out")
    met += ("flows", "bad_reads_of_flows", "verdicts_changed")
    assert [name for name in met if not TOTALS[name]] == []


def _no_grace(monkeypatch):
    """Believe a short reply at once."""
    monkeypatch.setattr(missing, "GRACE", 0)
    monkeypatch.setattr(objects, "GRACE", 0)


def _no_limits(monkeypatch):
    """Give every peering all the room that it asks for."""
    monkeypatch.setattr(capacity, "refusals", lambda *_: {})


def _no_ownership_check(monkeypatch):
    """Delete a recorded route wherever it now leads, as Terraform does."""
    monkeypatch.setattr(Ownership, "is_there", lambda self, _, slot: self.seen(slot))


def _no_record(monkeypatch):
    """Forget which routes are the controller's own."""
    monkeypatch.setattr(Ownership, "owned", lambda *_: set())


def _no_doubt(monkeypatch):
    """Take a flow's verdict from whatever the last read showed."""
    monkeypatch.setattr(evidence, "review", lambda _, now, __: now)


def _first_verdict_stays(monkeypatch):
    """Never believe a later read of a flow."""
    monkeypatch.setattr(evidence, "review", lambda before, now, _: before or now)


@pytest.mark.parametrize(
    ("breakage", "finding", "first_seed"),
    [
        (_no_grace, "made twice|was cut", 8),
        (_no_limits, "passed its cap", 2),
        (_no_ownership_check, "the foreign route .* was undone", 2),
        (_no_record, "a deleted peering left", 1),
        (_no_doubt, "a bad read changed", 1),
        (_first_verdict_stays, "Ready, though|once all is quiet", 1),
    ],
    ids=["grace", "room", "ownership", "record", "doubt", "verdict"],
)
def test_the_histories_catch_a_broken_safeguard(monkeypatch, breakage, finding, first_seed):
    """Seeds are tried in turn, from one that meets the fault soon."""
    breakage(monkeypatch)

    def search():
        for seed_number in range(first_seed, first_seed + 50):
            _run(4, seed_number)

    with pytest.raises(AssertionError, match=finding):
        search()
