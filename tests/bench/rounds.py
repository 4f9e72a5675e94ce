"""Many callers at once, on the real server."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from function.api.settings import Settings
from tests.bench import fleet, load, servers
from tests.support import calls
from tests.support.world import READER, World


def _sent(reconciles):
    return [request.SerializeToString() for each in reconciles for request in each]


def arrivals(count):
    """Return the AWS calls that answer so many new peerings of one VPC, from a cold start."""
    world = fleet.new_world()
    world.ack.stopped = True
    for n in range(count):
        world.peering("db", f"team-{n}", **world.peer(f"10.{n + 1}.0.0/16"))
    requests = _sent(each[-1:] for each in calls.reconciles(world, count))

    def requested(response):
        assert calls.status(response)["phase"] == "Requesting"

    with servers.function(world.cloud) as (address, _):
        before = len(world.cloud.calls)
        load.flood(address, requests, count, requested, clients=count)
    return len(world.cloud.calls) - before


class Round(NamedTuple):
    cpu: float
    calls: Counter  # By action.


def accounts(count):
    """Return the cost of one reconcile of each of so many Ready peerings, once no read is fresh."""
    world = fleet.new_world()
    ids = [str(100_000_000_000 + n) for n in range(count)]
    for account in ids:
        world.cloud.add_role(account, READER)
    world.network()
    fleet.peer_all(world, count, ids.__getitem__)
    world.run(120)
    reconciles = calls.reconciles(world, count)
    first, last = _sent(each[:-1] for each in reconciles), _sent(each[-1:] for each in reconciles)
    with servers.function(world.cloud) as (address, pid):
        for _ in range(3):  # The first two warm it up.
            time.sleep(Settings().poll_interval)
            before, began = len(world.cloud.calls), servers.cpu_seconds(pid)
            load.flood(address, first, len(first))
            load.flood(address, last, count, load.require_ready)
        cpu = servers.cpu_seconds(pid) - began
    return Round(cpu, Counter(call.action for call in world.cloud.calls[before:]))


def delay(tables, routes, seconds):
    """Return the slowest call of a small peering alone, then beside a large VPC, and that VPC's."""
    world = World(validate=False)
    world.live()
    world.run(200)
    small = list(load.retagged(calls.last_request(world), 2))
    world.vpc = world.cloud.add_vpc(world.account, world.settings["region"], ["10.1.0.0/16"])
    transit = world.target("tgw")
    for _ in range(tables - 1):
        table = world.cloud.add_table(world.vpc)
        for n in range(routes):
            world.cloud.add_route(table, f"172.16.{n}.0/24", transit)
    world.network()
    world.live("10.17.0.0/16", name="large")
    large = list(load.retagged(fleet.network_request(world), 2))

    # The small one's read stays fresh. Its client is a process, which the sandbox cannot hold up.
    with (
        servers.function(world.cloud, POLLER_WAIT_SECONDS="300") as (address, _),
        ProcessPoolExecutor(1, get_context("spawn")) as client,
    ):
        load.require_ready(load.once(address, small[1]))
        alone = client.submit(load.slowest, address, small, seconds / 4).result()
        beside = client.submit(load.slowest, address, small, seconds)
        load.require_ready(load.once(address, large[1]))  # This one reads AWS.
        own = load.slowest(address, large, seconds / 2)
        return alone, beside.result(), own
