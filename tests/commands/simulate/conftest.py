import json
from contextlib import contextmanager

import pytest
from structlog.testing import capture_logs

from function.aws.checker import Checker
from function.commands.simulate.engine import serving
from function.fn import FunctionRunner
from function.sandbox.clients import DirectClients
from tests.commands.simulate.runs import simulate
from tests.support.world import run


@pytest.fixture(name="syncs")
def run_syncs(tmp_path, monkeypatch):
    """Run sets of manifests one after another. Without gRPC and HTTP that is far quicker."""

    @contextmanager
    def function_in(cloud, account, settings):
        checker = Checker(DirectClients(cloud, account), clock=cloud.clock.now)
        runner = FunctionRunner(checker, settings, clock=cloud.clock.now)
        with capture_logs():
            yield lambda request: run(runner.RunFunction(request))

    def syncs(*sets, flags=(), code=0):
        words = []
        for number, manifests in enumerate(sets):
            (file := tmp_path / f"{number}.json").write_text(json.dumps(manifests))
            words += ["--then", file]
        result = simulate(*words[1:], *flags)
        assert result.exit_code == code, result.output
        return result

    monkeypatch.setattr(serving, "function_in", function_in)
    return syncs
