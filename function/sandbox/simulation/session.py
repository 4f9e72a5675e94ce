"""One run of `simulate`, from files to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from function.sandbox.kube import Object, Ref
from function.sandbox.simulation import serving, tables
from function.sandbox.simulation.outsiders import Answer
from function.sandbox.simulation.run import Simulation
from function.sandbox.simulation.scene import Scene
from function.sandbox.simulation.screen import Screen
from function.sandbox.simulation.story import Line, Story


@dataclass(frozen=True)
class Outcome:
    objects: Sequence[Object]
    failures: dict[Ref, str]


def simulate(scene: Scene, answer: Answer, screen: Screen) -> Outcome:
    heard: list[Line] = []
    simulation = Simulation(scene, answer, lambda who, what: heard.append((who, what)))
    sandbox, story = simulation.sandbox, Story(simulation)
    before = tables.listings(sandbox.cloud)

    def tell() -> bool:
        lines = [*heard, *story.news()]
        heard.clear()
        for line in lines:
            screen.step(sandbox.clock.now() - simulation.began, *line)
        return bool(lines)

    screen.opening(scene)
    with serving.function_in(sandbox.cloud, scene.world.account, scene.settings) as function:
        simulation.run(function, tell)

    vpcs = {network.vpc_id for network in scene.inputs.networks.values()}
    for peering in scene.inputs.peerings:
        source, peer = simulation.outsiders.ends(peering)
        vpcs.update(filter(None, (source, peer if peering.spec.peer_side else None)))
    screen.tables(before, tables.listings(sandbox.cloud), vpcs)
    screen.verdict(simulation)
    objects = (obj for obj in sandbox.kube.objects() if obj["kind"] != "Composition")
    return Outcome(sorted(objects, key=Ref.of), simulation.failures())
