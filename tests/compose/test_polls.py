"""How often an XR is polled, how old its reads may be, and how often the slow reads are made."""

from collections import Counter

import pytest

from function.aws.checker import Checker
from function.topology.questions import Query
from tests.support import calls, fleets
from tests.support.shop import reachable
from tests.support.world import ACCOUNT, OTHER, REGION, World, run


def _expects_ack(world):
    world.ack.stopped = True
    world.peering(**world.peer())
    world.run(10)


def _pending(world):
    world.peering(**world.peer()).pending()
    world.run(60)


def _being_routed(world):
    for _ in range(39):
        world.cloud.add_table(world.vpc)
    world.peering(**world.peer(), peerCIDRs=[f"10.16.{n}.0/24" for n in range(4)]).accepted()
    world.run_until(lambda: len(world.writes("CreateRoute")) > 60)
    world.controller.stopped = True
    world.run(60)


def _lacks_a_route_back(world):
    world.join(OTHER)
    world.live(allowDNSResolution=False).until("ReturnRouted", "NoReturnRoute")
    world.run(150)


def _at_rest(world):
    reachable(world).peering.edit(allowDNSResolution=False)
    world.run(150)


def _refused(world):
    world.peering(**world.peer(), peerCIDR="10.0.0.0/16").refused("OverlappingCIDRs")


def _ended(world):
    peering = world.peering(**world.peer()).pending()
    world.cloud.reject(peering.id)
    world.run(200)


def _timed_out(world):
    world.peering(**world.peer())
    world.run(400)


def _blind(world):
    _at_rest(world)
    world.cloud.fail("*", "Unavailable", party="function")


def _network(world):
    world.network("db").until_ready()
    world.run(150)


@pytest.mark.parametrize(
    ("arrange", "poll", "age", "peers_age"),
    [
        (_expects_ack, 3, 1.5, 1.5),
        (_pending, 15, 5, 5),
        (_being_routed, 60, 54, 54),
        (_lacks_a_route_back, 60, 13.5, 13.5),
        (_at_rest, 60, 13.5, 27),
        (_refused, 60, 5, 5),
        (_ended, 60, 5, 5),
        (_timed_out, 60, 5, 5),
        (_blind, 15, 13.5, 27),
        (_network, 15, 13.5, 13.5),
    ],
)
def test_each_state_has_its_poll_and_its_age_of_reads(monkeypatch, arrange, poll, age, peers_age):
    arrange(world := World(validate=False))
    request, look, ages = calls.last_request(world), Checker.look, set()

    def noting(checker, query, *rest, **options):
        if isinstance(query, Query):
            ages.add((query.max_age, query.far_age))
        return look(checker, query, *rest, **options)

    monkeypatch.setattr(Checker, "look", noting)
    response = run(world.new_runner().RunFunction(request))

    assert 0.8 * poll <= response.meta.ttl.ToMilliseconds() / 1000 <= poll
    assert ages == {(age, peers_age)}


def test_an_edit_is_not_carried_out_on_a_cached_read(world):
    peering = world.live(routeTables=[{"name": "a"}])
    world.run(150)
    calls.last_request(world)  # The cache has a read of this very moment.
    world.cloud.fail("DescribeRouteTables", "Unavailable", party="function")
    before = world.ack_objects()

    peering.edit(tags={"team": "a"})
    world.run(1)

    assert peering.reason("AWSReachable") == "AWSError"
    assert [obj["spec"] for obj in world.ack_objects()] == [obj["spec"] for obj in before]


def test_what_seldom_changes_is_seldom_read():
    world = World(validate=False, pollInterval="5s")  # A Ready peering polls every 20 s.
    listed = world.cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24"])
    world.cloud.add_route(world.main, listed, world.target("tgw"))
    shop = reachable(world)
    shop.peering.edit(flows=None)
    world.run(150)

    made = Counter(fleets.calls_in(world, 1200, "function"))

    assert made["GetManagedPrefixListEntries"] in (3, 4)
    assert made["DescribeSubnets"] in (2, 3, 4)  # Of two VPCs.
    assert 2 * 3 <= made["DescribeVpcAttribute"] <= 2 * 2 * 4  # Two for each of two VPCs.


def test_what_resolves_a_name_is_read_once_a_minute():
    fleets.databases(world := World(validate=False, pollInterval="5s"), 1)
    before = len(world.cloud.calls)

    world.run(300)

    ours = (call for call in world.cloud.calls[before:] if call.caller.party == "function")
    made = Counter(call.action for call in ours if call.caller.account == ACCOUNT)
    assert made["DescribeVpcs"] >= 15
    for action in ("ListHostedZonesByVPC", "ListResolverRuleAssociations", "DescribeDBInstances"):
        assert made[action] in (3, 4, 5), action
