"""Which passes the controller's process starts, how it stops, and what it logs."""

import itertools
import threading
from types import SimpleNamespace
from unittest import mock

from function.api.status import Event, Reason
from function.controller import kube, process
from function.controller.facts import Lane
from function.controller.pace import Pace, demands
from function.topology.model import End


def test_a_stop_waits_for_all_writes_together_and_then_gives_up_the_lease(monkeypatch):
    now, released = [0.0], []

    def join(seconds):  # Of a write that hangs.
        now[0] += seconds

    monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=lambda: now[0]))
    lease = mock.Mock(release=lambda: released.append(now[0]))
    controller = process.Process(mock.Mock(), lease, None)
    controller._passes = {vpc: mock.Mock(threading.Thread, join=join) for vpc in "ab"}

    controller.stop()
    controller.run()

    assert released == [process._STOP_SECONDS]


def test_an_event_is_logged_whole_though_the_api_server_gets_only_its_start(monkeypatch):
    log, client, message = mock.Mock(), mock.Mock(), "added a route; " * 100
    monkeypatch.setattr(kube.logging, "get_logger", lambda: log)
    obj = {"kind": "PeeringRouteSet", "metadata": {"namespace": "a", "name": "db", "uid": "1"}}

    kube.Kube(client).event(obj, Event(Reason.ROUTES_ADDED, message, warning=False))

    log.info.assert_called_once_with(message, reason="RoutesAdded", set="a/db")
    assert client.create.call_args.args[0]["message"] == message[:1024]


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
