"""The calls that a fleet at rest makes to one account, on the sandbox's clock."""

from function.aws.far_side import ON_SECONDS
from function.controller.reconciler import DEFAULT_POLL
from tests.bench import fleet
from tests.support import fleets


def controller_round(vpcs):
    """Return the controller's calls for one poll of so many VPCs."""
    fleets.routed_vpcs(world := fleet.new_world(), vpcs)
    world.cloud.throttle()
    return len(fleets.calls_in(world, 4 * DEFAULT_POLL, "writer")) / 4


def flows_rate(peerings):
    """Return the function's calls a second, over as long as it keeps any read."""
    made = fleets.databases(world := fleet.new_world(), peerings)
    world.cloud.throttle()
    calls = fleets.calls_in(world, ON_SECONDS, "function")
    assert all(each.ready for each in made)
    return len(calls) / ON_SECONDS
