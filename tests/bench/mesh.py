"""Meshes in the sandbox, from apply to Ready, at EC2's default quota of pending requests."""

import time
from collections import Counter
from typing import NamedTuple

from function import memory
from function.aws.actions import THROTTLED
from function.sandbox.cloud import AwsError
from tests.compose.mesh.estate import Estate, every_pair, tagged
from tests.support import workers
from tests.support import world as world_
from tests.support.world import ACCOUNT, OTHER, World


class Run(NamedTuple):
    connections: int
    seconds: float  # On the sandbox's clock.
    cpu: float  # Of the function alone.
    calls: Counter  # By party.

    def __str__(self):
        calls = " + ".join(str(self.calls[party]) for party in ("function", "ack", "writer"))
        return f"{self.seconds:.0f} s, {self.cpu:.0f} s of CPU, {calls} calls"


def _throttle(world):
    """Repeat a throttled call after half a second, as the SDKs do. All else waits with it."""
    call = world.cloud.call

    def patient(*args):
        while True:
            try:
                return call(*args)
            except AwsError as error:
                if error.code not in THROTTLED:
                    raise
            world.clock.advance(0.5)

    world.cloud.throttle()
    world.cloud.call = patient


def run(spokes, *, hub):
    """Peer VPCs of two accounts with each other, or with a hub."""
    world = World(validate=False, quotas={"peeringsPerVpc": 125})
    world.cloud.quotas.active_peerings = 125
    estate, spent = Estate(world), []

    def timed(answering):
        began = time.process_time()
        responses = world_.run(answering)
        spent.append(time.process_time() - began)
        return responses

    workers.use(world, timed)
    memory.collect_seldom()  # As the server does.
    vpcs = [estate.vpc((ACCOUNT, OTHER)[number % 2]) for number in range(spokes)]
    members, began = [tagged(), tagged("others", OTHER)], world.clock.now()
    _throttle(world)
    if hub:
        centre = estate.vpc(tags={})
        mesh = estate.mesh(*members, estate.member(centre, "hub"), hubs=["hub"])
    else:
        mesh = estate.mesh(*members)
    mesh.until_ready(3600)

    pairs = [(centre, vpc) for vpc in vpcs] if hub else every_pair(vpcs)
    estate.assert_peered(pairs)
    errors = {call.error or "" for call in world.cloud.calls} - set(THROTTLED)
    assert not [error for error in errors if "LimitExceeded" in error]
    calls = Counter(call.caller.party for call in world.cloud.calls)
    return Run(len(pairs), world.clock.now() - began, sum(spent), calls)
