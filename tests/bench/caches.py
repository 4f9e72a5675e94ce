"""What each cache saves, measured by also doing without it whenever it is used.

A cache that only saves CPU is kept if some load takes 1.05 times as long without it. This covers
module-level functions under the function's loads. The caches of `aws/parse.py` and `topology/` pay
most in `audit` and `plan` of a large account, which it does not run.
"""

import sys
import time
from collections import Counter
from contextlib import ExitStack
from unittest import mock

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.wire import structs
from function.fn import FunctionRunner
from tests.bench import fleet, load
from tests.support import calls
from tests.support.world import run


def _caches():
    """Return the function's cached functions, each with its name and its uncached form."""
    found = {structs.once: ("compose.wire.structs.once", lambda read, struct, *_: read(struct))}
    for name, module in _modules().items():
        for key, value in vars(module).items():
            # A private name belongs to this module, even if it wraps a class of another.
            if hasattr(value, "cache_clear") and (value.__module__ == name or key.startswith("_")):
                found[value] = (f"{name.removeprefix('function.')}.{key}", value.__wrapped__)
    return found


def _modules():
    own = (name for name in sys.modules if name.startswith("function."))
    return {name: sys.modules[name] for name in own if not name.startswith("function.sandbox")}


class _Meter:
    def __init__(self):
        self.saved, self.spent, self.on = Counter(), 0, False

    def cache(self, cached, name, plain):
        def both(*args, **keywords):
            if not self.on:
                return cached(*args, **keywords)
            began = time.process_time()
            result = cached(*args, **keywords)
            self.on, middle = False, time.process_time()
            plain(*args, **keywords)
            self.on, again = True, time.process_time() - middle
            self.saved[name] += again - (middle - began)
            self.spent -= again
            return result

        return both

    def call(self, serve):
        async def timed(*args):
            self.on, began = True, time.process_time()
            response = await serve(*args)
            self.on, self.spent = False, self.spent + time.process_time() - began
            return response

        return timed


def _ratios(scenario):
    """Return, by cache, the function's CPU in a scenario without it, against that with it."""
    meter, caches = _Meter(), _caches()
    with ExitStack() as stack:
        for module in _modules().values():
            for key, value in list(vars(module).items()):
                if any(value is each for each in caches):
                    stack.enter_context(
                        mock.patch.object(module, key, meter.cache(value, *caches[value]))
                    )
        timed = meter.call(FunctionRunner.RunFunction)
        stack.enter_context(mock.patch.object(FunctionRunner, "RunFunction", timed))
        scenario()
    return {name: 1 + saved / meter.spent for name, saved in meter.saved.most_common()}


def _planned(world, request, count):
    for sent in load.retagged(request, count):
        run(world.replicas[0].RunFunction(fnv1.RunFunctionRequest.FromString(sent)))


def best(tables, peerings, count):
    """Return each cache's highest ratio: on the way to Ready, and in planned calls after that."""
    worlds = []
    found = [_ratios(lambda: worlds.extend(fleet.network(tables, peerings)))]
    (shared, network), owned = worlds, fleet.Fleet()
    loads = [(shared, network), (shared, calls.last_request(shared)), (owned.world, owned.single)]
    found += [_ratios(lambda each=each: _planned(*each, count)) for each in loads]
    names = sorted({name for ratios in found for name in ratios})
    return {name: max(ratios.get(name, 1) for ratios in found) for name in names}
