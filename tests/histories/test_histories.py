"""The stateful property test. HISTORIES sets how many to run, and HISTORIES_SEED which."""

import dataclasses
import os

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from function.plan import borrowed, window
from tests.histories.machine import TOTALS, History


def _run(count, **options):
    machine = seed(int(os.environ.get("HISTORIES_SEED", "0")))(type("Run", (History,), {}))
    limits = settings(max_examples=count, stateful_step_count=25, derandomize=False, **options)
    run_state_machine_as_test(machine, settings=limits)


def test_no_history_breaks_a_promise(capsys):
    count = int(os.environ.get("HISTORIES", "25"))
    TOTALS.clear()

    _run(count, phases=[Phase.generate], report_multiple_bugs=False)

    with capsys.disabled():
        print(f"\n{dict(TOTALS)}")
    assert TOTALS["histories"] >= count
    assert TOTALS["windows"] > count


def _stale_mirror(monkeypatch):
    """Open a window without the foreign routes that came after the table's first."""
    open_ = window.open_

    def forgetful(site, table, observed, review):
        kept = (s for s in table.routes if not str(s.route.destination).startswith("172."))
        return open_(site, dataclasses.replace(table, routes=tuple(kept)), observed, review)

    monkeypatch.setattr(window, "open_", forgetful)


def _no_handover(monkeypatch):
    """Write a table without looking for another's object."""
    monkeypatch.setattr(borrowed, "_standing", lambda *_: True)


@pytest.mark.parametrize(
    ("breakage", "finding"),
    [(_stale_mirror, "was undone at rest"), (_no_handover, "two writable objects")],
    ids=["mirror", "handover"],
)
def test_the_histories_catch_a_broken_writer(monkeypatch, breakage, finding):
    breakage(monkeypatch)

    with pytest.raises(AssertionError, match=finding):
        _run(200, phases=[Phase.generate], report_multiple_bugs=False)
