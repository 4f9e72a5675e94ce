"""Sets that a test writes by hand, and ways to watch what becomes of a route."""

import contextlib
from unittest import mock

import pytest

from function import api
from function.sandbox.cloud import AwsError
from function.state.route_sets import RouteSet
from tests.support.world import REGION

PEER = "10.16.0.0/16"


def by_hand(world, connection, name="a", namespace="team-a", cidrs=(PEER,), tables=None, **spec):
    """Return a handle on a new set."""
    routes = [{"destinations": list(cidrs), "routeTableIds": list(tables or [world.main])}]
    base = {"region": REGION, "vpcId": world.vpc, "connectionId": connection, "routes": routes}
    return world.create(api.ROUTE_SET, name, base | spec, namespace)


def owned(world, namespace=None):
    return {(t, str(c)) for obj in world.sets(namespace) for t, c in RouteSet.read(obj).owned}


def until_no_sets(world, timeout=600):
    world.run_until(lambda: not world.sets(), timeout)


@contextlib.contextmanager
def no_route_written(world):
    before = len(world.cloud.writes())
    yield
    ours = (c for c in world.cloud.writes()[before:] if c.caller.party != "other")
    assert [call for call in ours if call.action.endswith("Route")] == []


class KilledError(Exception):
    """The controller's process ends here."""


@contextlib.contextmanager
def dying(world, action, *, after):
    """Raise KilledError when the controller is about to make a call, or has just made it."""
    call = world.cloud.call

    def fatal(caller, name, params=None):
        if (caller.party, name) != ("writer", action):
            return call(caller, name, params)
        if after:
            with contextlib.suppress(AwsError):
                call(caller, name, params)
        raise KilledError

    with mock.patch.object(world.cloud, "call", fatal):
        yield


def kill_at(world, action, *, after):
    with dying(world, action, after=after), pytest.raises(KilledError):
        world.run(600)
    world.controller.restart()


@contextlib.contextmanager
def losing_replies(world, action):
    """Have a write of the controller's work, and answer with a server's error all the same."""
    call = world.cloud.call

    def lost(caller, name, params=None):
        reply = call(caller, name, params)
        if (caller.party, name) == ("writer", action):
            raise AwsError("InternalError", "An internal error has occurred.", 500)
        return reply

    with mock.patch.object(world.cloud, "call", lost):
        yield
