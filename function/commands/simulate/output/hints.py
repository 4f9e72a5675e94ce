"""What a world file lacks, where the function's own message speaks only of AWS and the cluster."""

from collections.abc import Iterator

from function.api.status import Reason
from function.commands.simulate.engine.simulation import Simulation
from function.sandbox.controller import condition
from function.sandbox.kube import Ref


def for_world_file(simulation: Simulation, ref: Ref) -> Iterator[str]:
    """Say what to add to the world file, for an object that is not Ready."""
    scene = simulation.scene
    if scene.snapshot or not scene.file:
        return
    world = scene.world
    for namespace, account in dict.fromkeys(_accounts(simulation, ref)):
        if account != world.namespaces.get(namespace, world.account):
            yield f'The world file needs this under namespaces: {{{namespace}: "{account}"}}'
    if condition(simulation.get(ref), "Accepted").get("reason") == Reason.WAITING_FOR_REQUEST:
        yield (
            "If no manifest sends the request, list it under connections in the world file,"
            " with state: pending-acceptance"
        )


def _accounts(simulation: Simulation, ref: Ref) -> Iterator[tuple[str, str]]:
    """Yield each namespace that an object uses, with the account that it must act in."""
    world, gitops = simulation.scene.world, simulation.gitops
    owners = {vpc.id: vpc.account or world.account for vpc in world.vpcs}
    if (peering := gitops.peerings.get(ref)) and peering.source in owners:
        yield peering.namespace, owners[peering.source]
    if (network := gitops.networks.get(ref)) and network.vpc_id in owners:
        yield network.ack_namespace, owners[network.vpc_id]
    if mesh := gitops.meshes.get(ref):
        for member in mesh.spec.members:
            yield member.namespace, member.account_id or world.account
