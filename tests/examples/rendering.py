"""Render one step of an example: with Crossplane's own programs, or by calling the function."""

import os
import subprocess
from dataclasses import dataclass

import yaml

from function.aws.checker import Checker
from function.cli.manifests import load
from function.fn import FunctionRunner
from function.sandbox.crossplane import FUNCTION, pipeline
from function.sandbox.crossplane.cache import Cache
from function.sandbox.crossplane.composed import RESOURCE_NAME
from function.sandbox.crossplane.structs import to_object
from function.sandbox.kube import Ref
from function.sandbox.simulation import stand_in
from function.sandbox.world import Sandbox
from tests.examples.recording import EXAMPLES, ROOT
from tests.support.world import check_response, run

FUNCTIONS = EXAMPLES / "functions.yaml"


@dataclass
class Step:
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


def directly(step):
    """Return the XR's desired state, and each desired object by its name in the Composition."""
    sandbox = Sandbox()
    runner = FunctionRunner(Checker(NoCredentials()), {}, clock=sandbox.clock.now)
    functions = {
        FUNCTION: lambda request: run(runner.RunFunction(request)),
        "function-patch-and-transform": stand_in.run,
    }
    (xr,), observed = step.objects("xr.yaml"), step.objects(step.observed_name)
    for obj in (xr, *observed, *step.objects("required.yaml")):
        sandbox.apply(obj)
        sandbox.kube.apply_status(obj, "ack")
    steps = [
        pipeline.Step(item["step"], item["functionRef"]["name"], item.get("input"))
        for item in load([str(step.composition)])[0].body["spec"]["pipeline"]
    ]
    caller = pipeline.Runner(Cache(sandbox.kube, sandbox.clock), functions, [check_response])
    stored = _by_name(sandbox.kube.get(Ref.of(obj)) for obj in observed)
    desired = caller.run(steps, sandbox.kube.get(Ref.of(xr)), stored).desired
    objects = {name: to_object(item.resource) for name, item in desired.resources.items()}
    return to_object(desired.composite.resource), objects


def _by_name(objects):
    return {obj["metadata"]["annotations"][RESOURCE_NAME]: obj for obj in objects}


def with_crossplane(step, programs, addresses, folder):
    """Return the same, as `crossplane composition render` prints it."""
    functions = [m.body for m in load([str(step.file("functions.yaml") or FUNCTIONS)])]
    for function in functions:
        notes = function["metadata"]["annotations"]
        # Any other runtime would have the CLI start a container.
        assert notes["render.crossplane.io/runtime"] == "Development"
        own = function["metadata"]["name"] == FUNCTION
        notes["render.crossplane.io/runtime-development-target"] = addresses[0 if own else 1]
    (folder / "functions.yaml").write_text(yaml.safe_dump_all(functions))
    command = [programs[0], "composition", "render", step.file("xr.yaml"), step.composition]
    command += [folder / "functions.yaml", "--crossplane-binary", programs[1]]
    for flag, name in (("-o", step.observed_name), ("-e", "required.yaml")):
        command += [flag, step.file(name)] if step.file(name) else []
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    xr, *objects = yaml.safe_load_all(done.stdout)
    return xr, _by_name(objects)
