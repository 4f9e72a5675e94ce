"""A settled answer is sent again, and nobody can tell."""

import pytest

from tests.support import calls
from tests.support.world import World

SPEC = {
    "routeTableSelector": {},
    "routeTables": [{"name": "a"}],
    "gatewayEndpoints": [{"service": "s3"}],
    "tags": {"team": "a"},
}


def _endpoint(world):
    return next(iter(world.cloud.endpoints(world.vpc)))


def _range_comes_and_goes(world, peering):
    peer = peering.document["spec"]["peerVpcId"]
    world.cloud.add_cidr(peer, "10.17.0.0/16")
    world.run_until(lambda: "10.17.0.0/16" in world.cloud.routes(world.main))
    world.cloud.remove_cidr(peer, "10.17.0.0/16")


DRIFTS = {
    "the connection's tag": lambda w, p: w.cloud.set_tag(p.id, "team", "b"),
    "the table's tag": lambda w, p: w.cloud.delete_tag(p.table("a"), "team"),
    "the endpoint's tag": lambda w, p: w.cloud.delete_tag(_endpoint(w), "team"),
    "an owned route": lambda w, p: w.cloud.delete_route(p.table("a"), "10.16.0.0/16"),
    "a borrowed route": lambda w, p: w.cloud.delete_route(w.main, "10.16.0.0/16"),
    "the endpoint": lambda w, p: w.cloud.delete_endpoint(_endpoint(w)),
    "a range of the peer": _range_comes_and_goes,
}


def _story(drift, delay, **options):
    """Return every write to AWS, with its time."""
    world = World(validate=False)
    world.runner_options = options
    world.restart_function()
    peering = world.live(**SPEC)
    world.run(300 + delay)
    drift(world, peering)
    settled = len(world.writes())
    world.run(500)
    assert len(world.writes()) > settled
    return [(call.time, call.action, call.params) for call in world.writes()]


@pytest.mark.parametrize("delay", [0, 150])
@pytest.mark.parametrize("drift", DRIFTS)
def test_the_cache_changes_no_write_and_no_timing(drift, delay):
    before = calls.metric("calls_total", outcome="replayed")

    cached = _story(DRIFTS[drift], delay)

    assert calls.metric("calls_total", outcome="replayed") > before
    assert cached == _story(DRIFTS[drift], delay, replay_bytes=0)
