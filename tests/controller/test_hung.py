"""A deleted ACK object whose resource has ended or is gone, which ACK would keep for ever."""

import pytest

from tests.support.world import NAMESPACE, OTHER

OWNED = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}


def kinds(world):
    return [obj["kind"] for obj in world.ack_objects()]


def test_a_peering_that_is_deleted_just_after_its_connection_was_rejected_goes(world):
    peering = world.peering(**world.peer()).pending()
    world.cloud.reject(peering.id)
    peering.delete()
    world.run(30)
    assert kinds(world) == ["VPCPeeringConnection"]
    world.run_until(lambda: not kinds(world), timeout=60)
    assert not world.cloud.writes("writer")


@pytest.mark.parametrize("account", [None, OTHER], ids=["own account", "another account"])
def test_a_peering_whose_resources_have_all_gone_goes(world, account):
    source = {}
    if account:
        world.join(account)
        world.ack.accounts |= dict.fromkeys((NAMESPACE, "network"), account)
        source = {"sourceVpcId": world.cloud.add_vpc(account, "us-west-2", ["10.1.0.0/16"])}
        world.network(vpcId=source["sourceVpcId"], accountId=account, allow=[{}]).until_ready()
    owned = {"routeTables": OWNED["routeTables"]} if account else OWNED
    peering = world.peering(**world.peer(account="777788889999") | source | owned)
    peering.accepted().until_ready(60)
    for endpoint in world.cloud.endpoints(world.vpc):
        world.cloud.delete_endpoint(endpoint)
    world.cloud.delete_table(peering.table("a"))
    world.cloud.delete_peering(peering.id)
    peering.delete()
    world.run(30)
    assert "RouteTable" in kinds(world)
    world.run_until(lambda: not kinds(world), timeout=200)
    assert not world.cloud.writes("writer")


@pytest.mark.parametrize("fault", ["none", "an empty reply", "an error", "not found, while new"])
def test_an_object_whose_resource_may_be_live_stays_until_ack_has_deleted_that(world, fault):
    peering = world.live(**OWNED)
    if fault == "an empty reply":
        world.cloud.distort("Describe*", lambda _: None, party="writer")
    elif fault == "an error":
        world.cloud.fail("Describe*", "RequestLimitExceeded", party="writer")
    elif fault != "none":
        world.cloud.fail("DescribeRouteTables", "InvalidRouteTableID.NotFound", party="writer")
    world.ack.stopped = True
    peering.delete()
    world.run(90 if "new" in fault else 300)
    assert len(kinds(world)) == 3

    world.ack.stopped = False
    world.run_until(lambda: not kinds(world), timeout=60)
    assert set(world.cloud.peerings().values()) == {"deleted"}
    assert world.cloud.tables(world.vpc) == [world.main]
