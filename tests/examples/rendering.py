"""Render one step of an example: with Crossplane's own programs, or by calling the function."""

import functools
import os
import shutil
import subprocess
from dataclasses import dataclass

import pytest
import yaml

from function.aws.checker import Checker
from function.commands.manifests.objects import load
from function.commands.simulate.engine import stand_in
from function.fn import FunctionRunner
from function.sandbox.crossplane import FUNCTION, pipeline
from function.sandbox.crossplane.cache import Cache
from function.sandbox.crossplane.composed import RESOURCE_NAME
from function.sandbox.crossplane.structs import to_object
from function.sandbox.kube import Ref
from function.sandbox.world import Sandbox
from tests.examples.recording import EXAMPLES, ROOT
from tests.install import tools
from tests.support.world import check_response, run

FUNCTIONS = EXAMPLES / "functions.yaml"
WITH_CORE, WITHOUT_CORE = "composition render", "beta render"


@dataclass
class Render:
    example: str
    observed: str | None

    def file(self, name):
        path = EXAMPLES / self.example / "render" / name
        return path if path.exists() else None

    def objects(self, name):
        return [m.body for m in load([str(self.file(name))])] if self.file(name) else []

    @property
    def observed_name(self):
        return f"observed-{self.observed}.yaml"

    @property
    def composition(self):
        own = EXAMPLES / self.example / "composition.yaml"
        kind = self.objects("xr.yaml")[0]["kind"].lower()
        return own if own.exists() else ROOT / "package/configuration" / kind / "composition.yaml"


class NoCredentials:
    def has_credentials(self):
        return False


def directly(render, **settings):
    """Return the XR's desired state, and each desired object by its name in the Composition."""
    sandbox = Sandbox()
    runner = FunctionRunner(Checker(NoCredentials()), settings, clock=sandbox.clock.now)
    functions = {
        FUNCTION: lambda request: run(runner.RunFunction(request)),
        "function-patch-and-transform": stand_in.run,
    }
    (xr,), observed = render.objects("xr.yaml"), render.objects(render.observed_name)
    for obj in (xr, *observed, *render.objects("required.yaml")):
        sandbox.apply(obj)
        sandbox.kube.apply_status(obj, "ack")
    steps = [
        pipeline.PipelineStep(item["step"], item["functionRef"]["name"], item.get("input"))
        for item in load([str(render.composition)])[0].body["spec"]["pipeline"]
    ]
    caller = pipeline.Runner(Cache(sandbox.kube, sandbox.clock), functions, [check_response])
    stored = _by_name(sandbox.kube.get(Ref.of(obj)) for obj in observed)
    desired = caller.run(steps, sandbox.kube.get(Ref.of(xr)), stored).desired
    objects = {name: to_object(item.resource) for name, item in desired.resources.items()}
    return to_object(desired.composite.resource), objects


def _by_name(objects):
    return {obj["metadata"]["annotations"][RESOURCE_NAME]: obj for obj in objects}


def clis():
    """Return every `crossplane` on PATH, not only the first."""
    found = (shutil.which("crossplane", path=folder) for folder in os.get_exec_path())
    return list({os.path.realpath(path): path for path in found if path}.values())


@functools.cache
def subcommand(cli):
    """Return the one of the manual's two render commands that a CLI has, or skip the test."""

    def has(words):
        command = [cli, *words.split(), "--help"]
        return subprocess.run(command, capture_output=True, timeout=90).returncode == 0

    return next(filter(has, (WITH_CORE, WITHOUT_CORE)), None) or pytest.skip(
        f"{cli} has neither `{WITH_CORE}` nor `{WITHOUT_CORE}`"
    )


def core_flags(cli):
    """Return the flags that keep a CLI from running Crossplane's core in Docker."""
    needs_core = subcommand(cli) == WITH_CORE
    return ["--crossplane-binary", tools.need("crossplane-core")] if needs_core else []


def parse(printed):
    xr, *objects = yaml.safe_load_all(printed)
    return xr, _by_name(objects)


def with_crossplane(render, cli, addresses, folder):
    """Return the same as `directly`, as a CLI prints it."""
    functions = [m.body for m in load([str(render.file("functions.yaml") or FUNCTIONS)])]
    for function in functions:
        notes = function["metadata"]["annotations"]
        # Any other runtime would have the CLI start a container.
        assert notes["render.crossplane.io/runtime"] == "Development"
        own = function["metadata"]["name"] == FUNCTION
        notes["render.crossplane.io/runtime-development-target"] = addresses[0 if own else 1]
    (folder / "functions.yaml").write_text(yaml.safe_dump_all(functions))
    command = [cli, *subcommand(cli).split(), render.file("xr.yaml"), render.composition]
    command += [folder / "functions.yaml", *core_flags(cli)]
    for flag, name in (("-o", render.observed_name), ("-e", "required.yaml")):
        command += [flag, render.file(name)] if render.file(name) else []
    return parse(tools.output(*command, env={"PATH": os.environ["PATH"], "HOME": str(folder)}))
