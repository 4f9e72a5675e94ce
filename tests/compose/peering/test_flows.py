"""A peering's flows: the Reachable condition, through the function and the sandbox."""

import json

import pytest
from prometheus_client import REGISTRY

from function.clock import GRACE
from function.sandbox.cloud.owner_traffic import Entry
from tests.bench import estate
from tests.support import iam
from tests.support.shop import DB, POLL, Shop, reachable
from tests.support.world import FAR_REGION, REGION, World

NEW_READS = [
    action.partition(":")[2]
    for statement in iam.statements("function")
    if statement["Sid"] in ("TraceFlows", "ResolveNames")
    for action in statement["Action"]
]


def gauge(peering, verdict):
    who = {"kind": peering.kind, "xr_namespace": peering.namespace, "xr_name": peering.name}
    labels = who | {"flow": "db", "verdict": verdict}
    return REGISTRY.get_sample_value("vpc_peering_flow_not_reachable", labels)


def test_a_group_that_is_closed_later_shows_at_the_next_poll_and_its_cure_works(world):
    shop = reachable(world)
    world.run(3600)
    peering, written = shop.peering, len(world.writes())

    shop.close()
    message = peering.until("Reachable", "Blocked", timeout=POLL + 15)

    assert (peering.ready, peering.phase, shop.verdicts()) == (False, "Blocked", {"db": "Blocked"})
    assert shop.group in message
    assert gauge(peering, "Blocked") == 1
    assert len(peering.events("Blocked")) == 1
    shop.cure("authorize-security-group-ingress")
    peering.until_ready(timeout=30)
    assert (shop.verdicts(), gauge(peering, "Blocked")) == ({"db": "Reachable"}, None)
    assert len(world.writes()) == written


def test_the_cure_names_the_clients_group_where_it_can(world):
    group = world.cloud.add_group(world.vpc)
    shop = reachable(world, DB | {"from": {"securityGroupIds": [group]}})
    shop.close()
    shop.peering.until("Reachable", "Blocked")

    shop.cure(f"UserIdGroupPairs=[{{GroupId={group},")

    shop.peering.until("Reachable", "Reachable")


def test_commands_that_the_status_has_no_room_for_are_counted(world):
    for third in range(4, 50, 2):
        world.cloud.add_subnet(world.vpc, f"10.0.{third}.0/24")
    shop = Shop(world, DB)
    world.cloud.add_acl(shop.vpc, [shop.subnet], [], [])

    shop.peering.until("Reachable", "Blocked")

    assert shop.peering.status["nextSteps"][20].startswith("# and 30 more, which ")


def test_flows_change_nothing_that_is_written():
    def written(*flows):
        shop = Shop(World(), *flows)
        shop.close()
        shop.world.run(300)
        assert shop.peering.phase == ("Blocked" if flows else "Ready")
        return [(call.action, call.params) for call in shop.world.writes()]

    assert written(DB) == written()


def test_a_flow_that_only_some_subnets_can_take_is_partial_and_names_the_others(world):
    shop = reachable(world, DB, DB | {"name": "web", "from": {"subnetTags": {"tier": "web"}}})
    shop.close()
    world.cloud.allow(shop.group, "10.0.1.0/24", 5432)

    message = shop.peering.until("Reachable", "Partial")

    assert shop.verdicts() == {"db": "Partial", "web": "Reachable"}
    assert "10.0.2.0/24" in message
    assert "10.0.1.0/24" not in message
    assert not shop.peering.ready


def test_the_status_shows_no_other_rule_of_a_group_or_an_acl(world):
    shop = reachable(world)
    shop.close()
    world.cloud.allow(shop.group, "192.0.2.77/32", 62719)
    rules = [Entry(77, "allow", "198.51.100.0/24"), Entry(90, "deny", "10.0.0.0/8")]
    acl = world.cloud.add_acl(shop.vpc, [shop.subnet], rules, rules)

    message = shop.peering.until("Reachable", "Blocked")

    assert acl in message
    assert shop.group in message
    shown = json.dumps(shop.peering.status)
    assert [rule for rule in ("192.0.2.77", "62719", "198.51.100") if rule in shown] == []


def test_a_flow_cannot_probe_a_vpc_that_is_not_the_peer(world):
    cloud = world.cloud
    third = cloud.peering_vpcs(connection := world.connection("10.32.0.0/16"))[1]
    cloud.add_route(world.main, "10.32.0.0/16", connection)
    subnet, group = cloud.add_subnet(third, "10.32.1.0/24"), cloud.add_group(third)
    interface = cloud.add_interface(subnet, "10.32.1.5", groups=[group])
    absent = "sg-0123456789abcdef0"
    ends = ["10.32.1.5", "10.0.1.0/24", subnet, interface, group, absent]
    shop = Shop(world, *(DB | {"name": f"f{n}", "to": to} for n, to in enumerate(ends)))

    shop.peering.until("Reachable", "Unknown")

    assert set(shop.verdicts().values()) == {"Unknown"}
    *_, real, unreal = shop.peering.status["flows"]
    assert real["message"] == unreal["message"], "a tenant could tell which groups exist"
    assert not shop.peering.ready


def test_a_peer_that_cannot_be_read_is_unknown_and_holds_up_nothing(world):
    shop = Shop(world, DB, readable=False)

    assert "reader role" in shop.peering.until("Reachable", "Unknown")
    assert "the peer's half is not checked" in shop.peering.until_ready(30).status["message"]
    assert gauge(shop.peering, "Unknown") == 1


def test_what_blocks_on_this_side_is_found_even_if_the_peer_cannot_be_read(world):
    shop = Shop(world, DB | {"from": {"subnetTags": {"tier": "x"}}}, readable=False)
    closed = world.cloud.add_subnet(world.vpc, "10.0.3.0/24", tags={"tier": "x"})
    acl = world.cloud.add_acl(world.vpc, [closed])

    assert acl in shop.peering.until("Reachable", "Blocked")


def test_an_install_with_the_older_policy_says_which_read_it_lacks_and_sets_dns(world):
    for action in NEW_READS:
        world.cloud.fail(action, "UnauthorizedOperation", party="function")
    shop = Shop(world, DB, DB | {"name": "named", "to": "db.orders.internal"})

    assert "UnauthorizedOperation" in shop.peering.until("Reachable", "Unknown")
    assert (shop.peering.ready, shop.peering.phase) == (False, "Blocked")
    assert shop.verdicts() == {"db": "Unknown", "named": "Unknown"}
    world.run(60)
    assert world.cloud.dns_options(shop.peering.id) == (True, False)


READS = [
    *("DescribeSecurityGroups", "DescribeNetworkAcls", "DescribeNetworkInterfaces"),
    *("DescribeSubnets", "DescribeRouteTables"),
]


@pytest.mark.parametrize("action", READS)
@pytest.mark.parametrize("blocked", [False, True], ids=["Reachable", "Blocked"])
@pytest.mark.parametrize("fault", ["error", "empty"])
def test_a_brief_bad_read_does_not_change_ready(world, action, blocked, fault):
    shop = reachable(world)
    if blocked:
        shop.close()
        shop.peering.until("Reachable", "Blocked")
    bad = (
        world.omit(action)
        if fault == "empty"
        else world.cloud.fail(action, "Unavailable", party="function", times=1)
    )

    during = shop.history(POLL + 15)
    bad.clear()
    after = shop.history(4 * POLL)

    assert bad.hits
    assert during | after == {(not blocked, "Blocked" if blocked else "Reachable")}


@pytest.mark.parametrize("default_route", [None, "nat"])
def test_a_return_route_that_is_gone_blocks_at_the_next_poll(world, default_route):
    shop = reachable(world)
    table = world.cloud.main_table(shop.vpc)
    if default_route:
        world.cloud.add_route(table, "0.0.0.0/0", world.cloud.add_target(shop.vpc, default_route))
    world.cloud.delete_route(table, "10.0.0.0/16")

    assert table in shop.peering.until("Reachable", "Blocked", timeout=POLL + 15)
    assert not shop.peering.ready
    shop.cure("create-route")
    shop.peering.until_ready(timeout=30)


def test_a_blocked_flow_that_can_no_longer_be_read_becomes_unknown(world):
    shop = reachable(world)
    shop.close()
    shop.peering.until("Reachable", "Blocked")
    world.cloud.fail("DescribeSecurityGroups", "UnauthorizedOperation", party="function")

    shop.peering.until("Reachable", "Unknown", timeout=GRACE + POLL)
    assert not shop.peering.ready


def test_the_condition_comes_with_the_first_flow_and_blocks_nothing_after_the_last(world):
    shop = Shop(world)
    shop.close()
    peering = shop.peering.until_ready()
    assert (peering.condition("Reachable"), "flows" in peering.status) == ({}, False)

    peering.edit(flows=[DB]).until("Reachable", "Blocked")
    peering.edit(flows=None).until("Reachable", "NoFlows")

    assert "flows" not in peering.until_ready().status


def test_a_zone_of_the_peer_alone_blocks_its_name_until_it_is_associated(world):
    shop = Shop(world, DB | {"to": "DB.orders.internal."})
    world.cloud.set_dns(shop.vpc, hostnames=True)
    zone = world.cloud.add_zone("orders.internal", [shop.vpc], {"db.orders.internal": "10.16.1.5"})

    assert zone in shop.peering.until("Reachable", "Blocked")
    shop.cure("route53")
    shop.peering.until("Reachable", "Reachable", timeout=2 * POLL)


def test_a_database_is_found_by_its_endpoint(world):
    shop = Shop(world)
    host = world.cloud.add_database("orders", [shop.subnet], [shop.group])

    shop.peering.edit(flows=[DB | {"to": host}]).until("Reachable", "Reachable")
    shop.close()
    shop.peering.until("Reachable", "Blocked")


def test_a_resolver_rule_that_could_answer_makes_a_name_unknown(world):
    world.cloud.add_resolver_rule(world.vpc, "orders.internal")
    shop = Shop(world, DB | {"to": "db.orders.internal"})

    assert "Resolver" in shop.peering.until("Reachable", "Unknown")


def test_a_dns_server_of_the_vpcs_own_makes_a_name_unknown(world):
    options = world.cloud.set_dns_servers(world.vpc, "10.0.1.53")
    shop = Shop(world, DB | {"to": "db.orders.internal"})

    assert options in shop.peering.until("Reachable", "Unknown")


@pytest.mark.parametrize(("region", "verdict"), [(REGION, "Reachable"), (FAR_REGION, "Blocked")])
def test_a_rule_that_names_the_clients_group_works_only_in_one_region(world, region, verdict):
    client = world.cloud.add_group(world.vpc)
    shop = Shop(world, DB | {"from": {"securityGroupIds": [client]}}, region=region)
    shop.close()
    world.cloud.allow(shop.group, client, 5432, force=True)

    shop.peering.until("Reachable", verdict)
    if verdict == "Blocked":
        shop.cure("10.0.")
        shop.peering.until("Reachable", "Reachable")


@pytest.mark.parametrize("attribute", ["support", "hostnames"])
def test_a_dns_attribute_that_is_off_is_named_and_the_option_follows_its_cure(world, attribute):
    world.cloud.set_dns(world.vpc, **{attribute: False})
    shop = Shop(world)

    message = shop.peering.until("DNSResolution", "DNSAttributeOff")

    assert f"{world.vpc} has enableDns{attribute.title()} off" in message
    assert shop.peering.until_ready()
    assert not [call for call in world.cloud.writes() if call.error]
    shop.cure("modify-vpc-attribute")
    world.run_until(lambda: world.cloud.dns_options(shop.peering.id)[0])


def test_more_flows_cost_no_more_calls():
    assert estate.round_with_flows(2, 20) == estate.round_with_flows(2, 1)


def test_more_peerings_on_one_connection_cost_no_more_calls(world):
    shop = reachable(world)

    def calls():
        world.run(200)
        world.clock.advance(POLL)
        before = len(world.cloud.calls)
        world.step()
        return estate.polled(c for c in world.cloud.calls[before:] if c.caller.party == "function")

    alone, shared = calls(), {"existingPeeringId": shop.peering.id, "manageRoutes": False}
    guests = [world.peering("db", f"team-{n}", **shared, flows=[DB]) for n in range(5)]

    assert calls() == alone
    assert {guest.reason("Reachable") for guest in guests} == {"Reachable"}
