"""Record the examples' render files from simulations. Run this module to write them again."""

import functools
from pathlib import Path

from crossplane.function import logging

from function import api
from function.api.dumper import dump
from function.api.objects import dig
from function.api.peering import Role
from function.aws.checker import Checker
from function.commands.simulate.engine.outsiders import Answer
from function.commands.simulate.engine.simulation import Simulation
from function.commands.simulate.output.timeline import Timeline
from function.commands.simulate.scenario import Scenario
from function.fn import FunctionRunner
from function.sandbox.clients import DirectClients
from function.sandbox.crossplane import composed
from function.state import ack
from tests.support.world import check_response, run

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
NAMES = sorted(path.name for path in EXAMPLES.iterdir() if path.is_dir())
ENDS_BLOCKED = "blocked-flow"
COMMAND = "./run python -m tests.examples.recording"
HEADERS = {
    "xr.yaml": "The XR to render.",
    "required.yaml": "What the function asks Crossplane for.",
    "observed-created.yaml": "The XR's objects, once ACK has given each its ID.",
    "observed-active.yaml": "The XR's objects, once ACK shows the connection active.",
    "status.yaml": "What the XR's status says of its flows in the end.",
}


def simulate(name, settings=None):
    """Run an example without HTTP or gRPC. Return the simulation and its render files' objects."""
    scenario = Scenario.read([str(EXAMPLES / name)])
    simulation = Simulation(scenario, Answer(), lambda who, what: None)
    return simulation, record(simulation, settings)


def record(simulation, settings=None):
    """Run a simulation to its end, and return its render files' objects."""
    scenario, sandbox, timeline, files = (
        simulation.scenario,
        simulation.sandbox,
        Timeline(simulation),
        {},
    )
    checker = Checker(DirectClients(sandbox.cloud, scenario.world.account), clock=sandbox.clock.now)
    runner = FunctionRunner(checker, scenario.settings | (settings or {}), clock=sandbox.clock.now)

    def function(request):
        response = run(runner.RunFunction(request))
        check_response(request, response)
        return response

    def after_round():
        _note_round(simulation, files)
        return bool(list(timeline.news()))

    simulation.run(function, after_round)
    required = [*sandbox.list(api.NETWORK), *sandbox.list(ack.VPC)]
    if required:
        files["required.yaml"] = [_saved(obj) for obj in required]
    for peering in scenario.inputs.peerings:
        if peering.spec.flows:
            status = simulation.status(peering.ref)
            shown = {key: status[key] for key in ("phase", "flows", "nextSteps") if key in status}
            files.setdefault("status.yaml", []).append({"status": shown})
    return files


simulated = functools.cache(simulate)


def _note_round(simulation, files):
    if mesh := next(iter(simulation.gitops.meshes), None):
        # A render reads no tags, so there is no later step to show.
        files.setdefault("xr.yaml", [_saved(simulation.get(mesh), status=False)])
        return
    first = min(simulation.scenario.inputs.peerings, key=lambda p: p.spec.role is Role.ACCEPTER)
    xr = simulation.get(first.ref)
    if xr["kind"] == api.CLAIM:
        xr = next(iter(simulation.sandbox.list(api.CLAIMED)), None)
    if xr is None:
        return
    files.setdefault("xr.yaml", [_saved(xr, status=False)])
    objects = [simulation.get(ref) for ref in composed.references(xr)]
    connection = next((obj for obj in objects if obj["kind"] == ack.CONNECTION), None)
    made = (obj for obj in objects if obj["apiVersion"] == ack.API_VERSION)
    if connection and all(dig(obj, "status", ack.ID_FIELDS[obj["kind"]]) for obj in made):
        active = dig(connection, "status", "status", "code") == "active"
        step = "active" if active else "created"
        files.setdefault(f"observed-{step}.yaml", [_saved(obj) for obj in objects])


def _saved(obj, *, status=True):
    """Return an object less what ties it to one cluster."""
    kept = ("name", "namespace", "labels", "annotations") if status else ("name", "namespace")
    saved = obj | {"metadata": {k: v for k, v in obj["metadata"].items() if k in kept}}
    if "spec" in obj:
        dropped = ("crossplane", "resourceRefs")
        saved["spec"] = {k: v for k, v in obj["spec"].items() if k not in dropped}
    if not (status and obj["apiVersion"] == ack.API_VERSION):
        saved.pop("status", None)
    return saved


def render_files(name):
    """Return the text of each recorded file of an example."""
    return {
        file: f"# {HEADERS[file]}\n# Written by: {COMMAND}\n"
        + dump(objects, sort_keys=True, width=1000)
        for file, objects in simulated(name)[1].items()
    }


if __name__ == "__main__":
    logging.configure(logging.Level.DISABLED)
    for example in NAMES:
        folder = EXAMPLES / example / "render"
        folder.mkdir(exist_ok=True)
        for old in HEADERS:
            (folder / old).unlink(missing_ok=True)
        for file, text in render_files(example).items():
            (folder / file).write_text(text)
