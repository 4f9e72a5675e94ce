"""A tenant's status tells nothing of what lies outside its rule."""

import json

import pytest

from function.sandbox.cloud import Entry
from tests.support.shop import DB, Shop

ALLOWED = "10.16.1.0/24"


def confined(world, **network):
    world.network(**network or {"allow": [{"cidrs": [ALLOWED]}]})
    shop = Shop(world)
    shop.peering.edit(peerCIDRs=[ALLOWED]).until_ready()
    return shop


@pytest.mark.parametrize(
    "network", [{}, {"reservedCIDRs": ["10.16.2.0/24"]}], ids=["a rule", "a reserved range"]
)
@pytest.mark.parametrize("associated", [False, True], ids=["their zone", "a shared zone"])
def test_what_is_out_of_bounds_looks_like_what_is_not_there(world, network, associated):
    shop, cloud = confined(world, **network), world.cloud
    table = cloud.add_table(shop.vpc)
    subnet, group = cloud.add_subnet(shop.vpc, "10.16.2.0/24", table), cloud.add_group(shop.vpc)
    interface = cloud.add_interface(subnet, "10.16.2.77", groups=[group])
    database = cloud.add_database("payroll", [subnet], [group])
    records = {"pay.corp.internal": "10.16.2.77", "old.corp.internal": "secret.example.com"}
    zone = cloud.add_zone("corp.internal", [shop.vpc, *[world.vpc] * associated], records)
    ends = [*records, "none.corp.internal", "10.16.2.77", "10.16.2.78", "10.16.0.0/16", database]
    ends += [subnet, group, interface, "sg-0123456789abcdef0", cloud.default_group(shop.vpc)]

    shop.peering.edit(flows=[DB | {"name": f"f{n}", "to": to} for n, to in enumerate(ends)])
    world.run(400)

    status = shop.peering.status
    ((verdict, message),) = {(flow["verdict"], flow["message"]) for flow in status["flows"]}
    assert (verdict, shop.peering.ready) == ("Unknown", False)
    assert "outside what this peering may reach" in message
    events = [event.message for event in world.crossplane.events if event.ref.name == "db"]
    shown = json.dumps([status, events, [obj["metadata"] for obj in world.composed()]])
    secrets = (table, subnet, group, interface, zone, "10.16.2.77", "secret.example")
    assert [secret for secret in secrets if secret in shown] == []


def test_what_is_in_bounds_is_judged_and_has_its_cure(world):
    shop = confined(world)
    zone = world.cloud.add_zone("corp.internal", [shop.vpc], {"db.corp.internal": DB["to"]})

    shop.peering.edit(flows=[DB | {"to": "db.corp.internal"}])

    assert zone in shop.peering.until("Reachable", "Blocked")
    shop.cure("route53")
    shop.peering.until_ready()


def test_the_way_back_names_no_subnet_that_only_another_tenant_may_reach(world):
    shop, cloud = confined(world), world.cloud
    table = cloud.add_table(shop.vpc)
    subnet = cloud.add_subnet(shop.vpc, "10.16.2.0/24", table)
    cloud.add_route(world.main, "10.16.2.0/24", shop.peering.id)

    world.run(200)

    assert shop.peering.reason("ReturnRouted") == "ReturnRouted"
    assert [id_ for id_ in (table, subnet) if id_ in json.dumps(shop.peering.status)] == []


def test_a_blocked_flow_shows_no_other_rule_of_a_group_or_an_acl(world):
    shop, other = Shop(world), "192.168.77.0/24"
    shop.close()
    world.cloud.allow(shop.group, other, 5432)
    inbound = [Entry(10, "allow", other), Entry(77, "deny", "10.0.0.0/8")]
    acl = world.cloud.add_acl(shop.vpc, [shop.subnet], inbound, [Entry(10, "allow", other)])

    shop.peering.edit(flows=[DB]).until("Reachable", "Blocked")

    shown = json.dumps(shop.peering.status)
    assert (acl in shown, shop.group in shown, "192.168.77" in shown) == (True, True, False)
