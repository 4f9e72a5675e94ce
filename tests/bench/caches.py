"""What each cache saves, measured by also doing without it whenever it is used."""

import sys
import time
from collections import Counter
from contextlib import ExitStack
from unittest import mock

from function.compose.wire import structs
from function.fn import FunctionRunner


def _caches():
    """Return the function's cached functions, each with its name and its uncached form."""
    found = {structs.once: ("compose.wire.structs.once", lambda reader, struct: reader(struct))}
    for name, module in _modules().items():
        for key, value in vars(module).items():
            if hasattr(value, "cache_clear") and value.__module__ == name:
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

    def call(self, run):
        async def timed(*args):
            self.on, began = True, time.process_time()
            response = await run(*args)
            self.on, self.spent = False, self.spent + time.process_time() - began
            return response

        return timed


def ratios(scenario):
    """Return, by cache, the function's CPU in a scenario without it, against that with it."""
    meter, caches = _Meter(), _caches()
    with ExitStack() as stack:
        for module in _modules().values():
            for key, value in list(vars(module).items()):
                if any(value is each for each in caches):
                    stack.enter_context(
                        mock.patch.object(module, key, meter.cache(value, *caches[value]))
                    )
        run = meter.call(FunctionRunner.RunFunction)
        stack.enter_context(mock.patch.object(FunctionRunner, "RunFunction", run))
        scenario()
    return {name: 1 + saved / meter.spent for name, saved in meter.saved.most_common()}
