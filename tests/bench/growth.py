"""What it costs to take many peerings of one VPC to Ready, on the sandbox's clock."""

import time
from collections import Counter
from typing import NamedTuple

from function import api
from function.compose.wire import structs
from tests.bench import fleet
from tests.support import calls


class Cost(NamedTuple):
    cpu: Counter  # Seconds, of the function and of the route controller.
    sent: int  # The bytes of all requests for peerings.
    at_rest: int  # Those of one reconcile of a Ready peering.


def _timed(work, spent, name):
    def timed(*arguments):
        began = time.process_time()
        result = work(*arguments)
        spent[name] += time.process_time() - began
        return result

    return timed


def to_ready(peerings, tables, *, network=True):
    """Apply them all at once. The route controller keeps its default pace."""
    world, spent, sent = fleet.new_world(), Counter(), []
    for _ in range(tables - 1):
        world.cloud.add_table(world.vpc)
    functions = world.crossplane.functions
    functions |= {name: _timed(each, spent, "function") for name, each in functions.items()}
    world.controller.step = _timed(world.controller.step, spent, "controller")

    def note(request, _):
        if structs.text(request.observed.composite.resource, "kind") == api.PEERING:
            sent.append(request.ByteSize())

    world.crossplane.on_response.append(note)
    if network:
        world.network()
    fleet.peer_all(world, peerings)
    assert sum(map(len, world.all_routes().values())) == tables * peerings
    cpu, until_ready = Counter(spent), sum(sent)
    world.run(60)
    return Cost(cpu, until_ready, sum(each.ByteSize() for each in calls.reconciles(world)[0]))
