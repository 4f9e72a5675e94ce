"""The DNS option turns names private, so it waits until their addresses are routed."""

import pytest

from function.clock import GRACE
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, READER, REGION

POLL = 60


def route_back(world, peering):
    table = world.cloud.main_table(peering.status["peerVpcId"])
    world.cloud.add_route(table, "10.0.0.0/16", peering.id)
    return table


@pytest.mark.parametrize(("account", "options"), [(OTHER, (True, False)), (ACCOUNT, (True, True))])
def test_it_waits_for_the_route_back_and_then_stays_on(world, account, options):
    world.cloud.add_role(OTHER, READER)
    peering = world.peering(**world.peer(account=account))
    (peering.accepted() if account == OTHER else peering).until_ready()
    world.run(3 * GRACE)
    assert world.cloud.dns_options(peering.id) == (False, False)
    assert "to route back" in peering.condition("DNSResolution")["message"]

    table = route_back(world, peering)
    world.run_until(lambda: world.cloud.dns_options(peering.id) == options, POLL + 15)

    world.cloud.delete_route(table, "10.0.0.0/16")
    world.run(3 * GRACE)
    assert world.cloud.dns_options(peering.id) == options


def test_it_waits_for_our_own_routes(world):
    peering = world.peering(**world.peer(account=ACCOUNT), manageRoutes=False).until_ready()
    route_back(world, peering)
    world.run(3 * GRACE)
    assert world.cloud.dns_options(peering.id) == (False, False)

    world.cloud.add_route(world.main, "10.16.0.0/16", peering.id)

    world.run_until(lambda: world.cloud.dns_options(peering.id) == (True, True), POLL + 15)


@pytest.mark.parametrize("region", [REGION, FAR_REGION])
def test_two_sides_that_both_wait_set_it_after_both_have_routes(world, region):
    peering = world.peering(**world.peer(account=ACCOUNT, region=region), peerSide={})

    world.run_until(lambda: peering.reason("DNSResolution") == "BothDirections")

    actions = [call.action for call in world.writes()]
    assert "CreateRoute" not in actions[actions.index("ModifyVpcPeeringConnectionOptions") :]


def test_it_does_not_wait_for_a_peer_that_cannot_be_read(world):
    peering = world.live()

    world.run_until(lambda: world.cloud.dns_options(peering.id) == (True, False), 15)


@pytest.mark.parametrize("code", ["RequestLimitExceeded", "UnauthorizedOperation"])
def test_only_a_failure_that_lasts_makes_a_peer_one_that_cannot_be_read(world, code):
    world.cloud.add_role(OTHER, READER)
    peering = world.live()

    world.cloud.fail("Describe*", code, party="function", account=OTHER)
    world.run(GRACE - 10)

    assert world.cloud.dns_options(peering.id) == (False, False)
    world.run_until(lambda: world.cloud.dns_options(peering.id) == (True, False), 3 * POLL)
