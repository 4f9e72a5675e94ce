"""Which passes the process starts."""

import itertools
import threading
from types import SimpleNamespace

from function.controller import process
from function.controller.facts import Lane
from function.controller.pace import Pace, demands
from function.topology.model import End


def test_a_vpc_whose_turn_to_write_has_come_gets_its_pass_on_a_running_clock(monkeypatch):
    clock, vpc, passed = itertools.count().__next__, End("vpc-1", "us-west-2"), threading.Event()
    monkeypatch.setattr(process, "time", SimpleNamespace(time=clock, monotonic=clock))
    pace = Pace(5, clock)
    pace.wait(vpc, demands([Lane("team-a", create=True)]))
    reconciler = SimpleNamespace(
        schedule=SimpleNamespace(due=lambda: {vpc: pace.next_turn(vpc)}),
        passes=lambda due: dict.fromkeys(due, passed.set),
    )

    process.Process(None, None, lambda _: reconciler)._dispatch()

    assert passed.wait(5)
