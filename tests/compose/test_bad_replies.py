"""AWS answers 200, but leaves things out. Nothing changes until they are missing for the grace."""

import pytest

from tests.support.world import ACCOUNT, REGION, World

PEER = "10.16.0.0/16"
S3 = "pl-68a54001"
PRIVATE = {"subnetTags": {"tier": "private"}}


class Busy:
    """A Ready peering that relies on one of everything."""

    def __init__(self, *, governed):
        self.world = world = World()
        cloud = world.cloud
        self.table = cloud.add_table(world.vpc)
        self.subnet = cloud.add_subnet(world.vpc, "10.0.1.0/24", tags={"tier": "private"})
        cloud.add_subnet(world.vpc, "10.0.2.0/24", self.table, {"tier": "private"})
        shared = [{"service": "dynamodb"}]
        self.xrs = []
        if governed:
            self.xrs.append(world.network(routeTableSelector=PRIVATE, gatewayEndpoints=shared))
        s3 = {"service": "s3"} | ({"routeTables": ["a"]} if governed else {})
        self.peering = world.live(
            routeTableSelector=PRIVATE, routeTables=[{"name": "a"}], gatewayEndpoints=[s3]
        )
        self.xrs.append(self.peering)
        self.owned = self.peering.table("a")
        cloud.add_subnet(world.vpc, "10.0.3.0/24", self.owned)
        world.run(300)

    def unknown_state(self):
        status = {"Status": {"Code": "upgrading"}}
        return self.world.cloud.distort("DescribeVpcPeering*", lambda c: c | status, "function")

    def all_ready(self):
        assert all(xr.ready for xr in self.xrs), [xr.status["message"] for xr in self.xrs]


FAULTS = {
    "no tables": lambda s: s.world.omit("DescribeRouteTables"),
    "no main table": lambda s: s.world.omit("DescribeRouteTables", s.world.main),
    "no owned table": lambda s: s.world.omit("DescribeRouteTables", s.owned),
    "no borrowed table": lambda s: s.world.omit("DescribeRouteTables", s.table),
    "no VPCs": lambda s: s.world.omit("DescribeVpcs"),
    "no endpoints": lambda s: s.world.omit("DescribeVpcEndpoints"),
    "no subnets": lambda s: s.world.omit("DescribeSubnets"),
    "no subnet of the main table": lambda s: s.world.omit("DescribeSubnets", s.subnet),
    "no connections": lambda s: s.world.omit("DescribeVpcPeeringConnections"),
    "no prefix lists": lambda s: s.world.omit("DescribeManagedPrefixLists"),
    "an unknown state": Busy.unknown_state,
}


@pytest.mark.thorough
@pytest.mark.parametrize("governed", [False, True], ids=["lone", "network"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_short_reply_changes_nothing_and_ready_holds(fault, governed):
    busy = Busy(governed=governed)
    world = busy.world
    before = len(world.writes()), [obj["metadata"]["uid"] for obj in world.ack_objects()]

    # The second is as long after the first as the grace, which must not count from the first.
    for _ in range(2):
        short = FAULTS[fault](busy)
        world.restart_function()
        world.run(100, busy.all_ready)
        assert short.hits
        short.clear()
        world.run(70, busy.all_ready)

    assert (len(world.writes()), [obj["metadata"]["uid"] for obj in world.ack_objects()]) == before
    busy.peering.edit(manageRoutes=False).until_ready()
    world.run(60)
    assert not any(PEER in routes for routes in world.all_routes().values()), "it is still its own"


@pytest.mark.parametrize("fault", ["no tables", "no main table", "an unknown state"])
def test_a_read_that_cannot_be_true_ends_ready_but_is_never_acted_on(fault):
    busy = Busy(governed=False)
    writes = len(busy.world.writes())

    FAULTS[fault](busy)
    busy.world.run(1000)

    assert (busy.peering.ready, busy.peering.reason("AWSReachable")) == (False, "StaleRead")
    assert len(busy.world.writes()) == writes


def test_an_outage_between_two_short_replies_does_not_count_as_missing():
    busy = Busy(governed=False)
    world, writes = busy.world, len(busy.world.writes())
    short = FAULTS["no owned table"](busy)
    busy.peering.until("AWSReachable", "StaleRead")

    outage = world.cloud.fail("*", "Unavailable", party="function")
    world.run(300)
    outage.clear()
    world.run(60)
    short.clear()

    busy.peering.until_ready()
    assert len(world.writes()) == writes


def test_what_is_missing_for_the_whole_grace_is_gone_and_is_made_again(world):
    peering = world.live(routeTables=[{"name": "a"}], gatewayEndpoints=[{"service": "s3"}])
    world.run(300)
    (endpoint,) = world.cloud.endpoints(world.vpc)

    world.cloud.delete_endpoint(endpoint)
    assert endpoint in peering.until("AWSReachable", "StaleRead")
    world.run(110)
    assert not world.cloud.endpoints(world.vpc)
    world.run(40)

    assert S3 in world.cloud.routes(peering.table("a"))
    assert peering.ready


def test_a_tenant_that_deletes_its_table_holds_up_no_other(world):
    network = world.network()
    owner = world.live("10.17.0.0/16", namespace="team-b", routeTables=[{"name": "a"}])
    other = world.live()
    world.run(100)

    world.cloud.delete_table(owner.table("a"))

    def unaffected():
        assert {other.reason("AWSReachable"), network.reason("AWSReachable")} == {"Reachable"}

    world.run(200, unaffected)


@pytest.mark.parametrize("action", ["GetManagedPrefixListEntries", "DescribeManagedPrefixLists"])
def test_a_prefix_list_that_cannot_be_read_affects_only_its_table(world, action):
    listed = world.cloud.add_table(world.vpc)
    customers = world.cloud.add_prefix_list(ACCOUNT, REGION, ["10.0.0.0/8"], 5)
    world.cloud.add_route(listed, customers, world.target("tgw"))
    denied = world.cloud.fail(action, "UnauthorizedOperation")
    network = world.network(allow=[{"cidrs": ["10.16.0.0/12"]}])

    beside = world.live("10.17.0.0/16", name="beside", routeTableSelector={"ids": [world.main]})
    across = world.peering(**world.peer(), peerCIDR=PEER).accepted()
    message = across.until("Routed", "PrefixListUnreadable")
    world.run(60)

    assert f"{listed}: the table routes the prefix list {customers}, which may overlap" in message
    assert "UnauthorizedOperation" in message
    assert (beside.ready, network.ready) == (True, True)
    assert (PEER in world.cloud.routes(world.main), PEER in world.cloud.routes(listed)) == (
        True,
        False,
    )
    denied.clear()
    across.until_ready()


def test_with_no_network_an_unreadable_prefix_list_is_a_warning(world):
    customers = world.cloud.add_prefix_list(ACCOUNT, REGION, ["10.0.0.0/8"], 5)
    world.cloud.add_route(world.main, customers, world.target("tgw"))
    world.cloud.fail("GetManagedPrefixListEntries", "UnauthorizedOperation", party="function")

    assert f"cannot tell whether {PEER} overlaps {customers}" in world.live().warnings


def test_outages_that_keep_coming_do_not_hold_a_peering_for_ever(world):
    peering = world.live(routeTables=[{"name": "a"}])
    world.cloud.delete_table(peering.table("a"))

    for _ in range(4):
        outage = world.cloud.fail("*", "Unavailable", party="function")
        world.run(30)
        outage.clear()
        world.run(80)

    assert len(world.writes("CreateRouteTable")) == 2


def test_a_subnet_that_no_selector_matches_is_not_missed():
    busy = Busy(governed=True)
    other = busy.world.cloud.add_subnet(busy.world.vpc, "10.0.9.0/24", tags={"tier": "other"})
    busy.world.run(100)

    busy.world.omit("DescribeSubnets", other)
    busy.world.run(100)

    assert [xr.reason("AWSReachable") for xr in busy.xrs] == ["Reachable"] * 2


def test_a_main_table_that_a_short_first_read_chose_is_left_again():
    world = World()
    table = world.cloud.add_table(world.vpc)
    world.cloud.add_subnet(world.vpc, "10.0.1.0/24", table, {"tier": "private"})
    short = world.omit("DescribeRouteTables", table)
    world.network(routeTableSelector=PRIVATE, gatewayEndpoints=[{"service": "s3"}]).until_ready()

    def served():
        return [set(endpoint.tables) for endpoint in world.cloud.endpoints(world.vpc).values()]

    assert served() == [{world.main}]
    short.clear()
    world.run(100)
    assert served() == [{table}]
