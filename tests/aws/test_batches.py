"""Many VPCs of an account are read in the same calls, and none is the worse for it."""

import asyncio

import pytest

from function.api.settings import AwsMode, Settings
from function.aws import batches, parse
from function.aws.checker import Checker
from function.sandbox.clients import DirectClients
from function.topology.model import End
from function.topology.questions import Query
from tests.controller.sets import PEER
from tests.support import fleets
from tests.support.world import ACCOUNT, REGION, World, run

LIVE = Settings(awsMode=AwsMode.LIVE)
AGE = 10


class Account:
    """Some VPCs, each peered with the first, and a checker that has read them all."""

    def __init__(self, world, count):
        self.world, self.cloud = world, world.cloud
        self.vpcs = [self.cloud.add_vpc(ACCOUNT, REGION, [f"10.{n}.0.0/16"]) for n in range(count)]
        for number, vpc in enumerate(self.vpcs[1:], 1):
            self.cloud.accept(id_ := self.cloud.request_peering(self.vpcs[0], vpc))
            self.cloud.add_route(self.cloud.main_table(self.vpcs[0]), f"10.{number}.0.0/16", id_)
            self.cloud.add_endpoint(vpc, "s3", self.cloud.tables(vpc)) if number % 2 else None
        self.checker = self.new_checker()
        self.look(*self.vpcs)
        world.clock.advance(AGE)

    def new_checker(self):
        return Checker(DirectClients(self.cloud, ACCOUNT), clock=self.world.clock.now)

    def look(self, *vpcs, fresh=False, checker=None):
        """Look at some VPCs at once. `batches` is then the VPCs of each read that this took."""
        checker, before = checker or self.checker, len(self.cloud.calls)
        after = checker.mark() if fresh else 0

        async def together():
            looks = (checker.look(Query(End(id_, REGION), AGE), LIVE, after=after) for id_ in vpcs)
            return await asyncio.gather(*looks, return_exceptions=True)

        seen = run(together())
        self.calls = self.cloud.calls[before:]
        reads = (call for call in self.calls if call.action == "DescribeVpcs")
        self.batches = [set(call.params["Filters"][0]["Values"]) for call in reads]
        return seen


def _names(vpc):
    return lambda params: vpc in str(params)


def test_a_vpc_is_the_same_in_a_batch_as_by_itself(world):
    account = Account(world, 6)

    together = account.look(*account.vpcs, "vpc-0123456789abcdef0")

    assert len(account.batches) == 1
    alone = [account.look(id_, checker=account.new_checker())[0] for id_ in account.vpcs]
    assert together[:-1] == alone
    assert (together[-1].vpc, together[-1].error) == (None, None)


def test_one_read_serves_the_vpcs_that_are_polled_after_it(world):
    account = Account(world, 30)

    account.look(account.vpcs[7])
    assert (len(account.calls), account.batches) == (5, [set(account.vpcs)])

    account.look(*account.vpcs)
    assert account.calls == []


def test_a_change_still_waits_for_a_read_that_began_after_its_call(world):
    account = Account(world, 3)
    account.look(account.vpcs[0])
    table = world.cloud.add_table(account.vpcs[2])

    assert table not in account.look(account.vpcs[2])[0].vpc.tables
    assert table in account.look(*account.vpcs[1:], fresh=True)[1].vpc.tables
    assert account.batches == [set(account.vpcs[1:])]


def test_a_vpc_that_nobody_asks_for_is_no_longer_read(world):
    account = Account(world, 3)
    world.clock.advance(120)

    account.look(account.vpcs[0])

    assert account.batches == [{account.vpcs[0]}]


def test_a_large_vpc_is_read_by_itself(world):
    account = Account(world, 3)
    large, transit = account.vpcs[2], world.cloud.add_target(account.vpcs[2], "tgw")
    for _ in range(batches.FULL // 250):
        table = world.cloud.add_table(large)
        for n in range(250):
            world.cloud.add_route(table, f"172.16.{n}.0/24", transit)
    account.look(large)
    world.clock.advance(AGE)

    account.look(*account.vpcs)

    assert sorted(account.batches, key=len) == [{large}, set(account.vpcs[:2])]


@pytest.mark.parametrize("fault", ["an error", "a short reply", "a bug"])
def test_one_vpc_cannot_make_the_reads_of_others_fail(world, monkeypatch, fault):
    account = Account(world, 4)
    *good, bad = account.vpcs
    if fault == "an error":
        world.cloud.fail("DescribeRouteTables", "InternalError", when=_names(bad))
    elif fault == "a short reply":
        world.omit("DescribeRouteTables", world.cloud.main_table(bad))
    else:
        sound = parse.vpc_cidrs
        monkeypatch.setattr(parse, "vpc_cidrs", lambda i: sound(i if i["VpcId"] != bad else None))

    for _ in range(2):
        *seen, failed = account.look(*account.vpcs)
        assert [each.vpc.id for each in seen] == good
        assert isinstance(failed, AttributeError) if fault == "a bug" else failed.error
        world.clock.advance(AGE)
    assert sorted(account.batches, key=len) == [{bad}, set(good)]


@pytest.mark.parametrize("code", ["RequestLimitExceeded", "UnauthorizedOperation"])
def test_a_throttled_or_denied_batch_is_not_repeated_for_each_vpc(world, code):
    account = Account(world, 4)
    world.cloud.fail("DescribeVpcs", code)

    for _ in range(2):
        assert all(code in each.error for each in account.look(*account.vpcs))
        assert account.batches == [set(account.vpcs)]
        world.clock.advance(AGE)


def test_the_controller_reads_all_vpcs_at_rest_in_five_calls(world):
    fleets.routed_vpcs(world, 12)

    assert len(fleets.calls_in(world, 60, "writer")) == 4 * 5


def test_the_controller_mends_a_vpc_whose_neighbour_cannot_be_read(world):
    good, bad = fleets.routed_vpcs(world, 2)
    world.cloud.fail("DescribeRouteTables", "InternalError", when=_names(bad))

    world.cloud.delete_route(table := world.cloud.main_table(good), PEER)
    world.run(16)

    assert PEER in world.cloud.routes(table)


def test_flows_to_more_peers_of_an_account_take_no_more_calls():
    def polled(count):
        fleets.databases(world := World(validate=False), count)
        world.clock.advance(60)  # Now each peering is due, and no read will do.
        return sorted(fleets.calls_in(world, 1, "function"))

    assert polled(6) == polled(2)


@pytest.mark.parametrize(
    ("public", "seconds"),
    [
        pytest.param(True, 250, id="a name depends on it"),
        pytest.param(False, 1900, id="only the DNS option does"),
    ],
)
def test_a_peers_dns_attribute_is_seen_to_go_off(world, public, seconds):
    (peering,) = fleets.databases(world, 1, public=public)

    world.cloud.set_dns(peering.status["peerVpcId"], hostnames=False)
    world.run(seconds)

    assert (peering.reason("DNSResolution"), peering.ready) == ("DNSAttributeOff", not public)


@pytest.mark.parametrize(("age", "joins"), [(AGE / 2 - 1, False), (AGE / 2, True)])
def test_a_vpc_joins_a_batch_once_its_read_is_half_as_old_as_it_may_be(world, age, joins):
    account = Account(world, 2)
    account.look(*account.vpcs)
    world.clock.advance(age)

    account.look(account.vpcs[0], fresh=True)

    assert account.batches == [set(account.vpcs[: 1 + joins])]
