"""What a flow is granted, and what the status says of it."""

import pytest

from function import api
from function.sandbox.cloud import Caller
from function.sandbox.cloud.owner_traffic import Failover
from function.sandbox.cloud.services import Listener
from function.state import keys
from tests.support.orders import DB, JOBS, NAME, OPTED_IN, WEB, Orders, said
from tests.support.world import ACCOUNT, FAR_REGION, NAMESPACE, OTHER, REGION, World

BY_SUBNET = {(5432, WEB), (5432, JOBS)}


@pytest.mark.parametrize("account", [ACCOUNT, OTHER], ids=["one account", "two accounts"])
def test_a_flow_opens_its_own_path_and_its_deletion_closes_it(world, account):
    orders = Orders(world, account)
    peering, phases = orders.peering(), set()

    world.run_until(lambda: phases.add(peering.phase) or peering.ready)

    assert (orders.rules(), orders.associated) == (BY_SUBNET, True)
    assert "Blocked" not in phases
    assert [s for s in peering.status["nextSteps"] if "security-group" in s or "route53" in s] == []
    for rule in orders.described():
        tags = {tag["Key"]: tag["Value"] for tag in rule["Tags"]}
        assert tags[keys.OWNER_TAG].endswith(f"/{NAMESPACE}/db")
        assert (tags[keys.FLOW_TAG], tags[keys.NETWORK_TAG]) == ("db", "orders")
        assert rule["Description"].endswith(f"{NAMESPACE}/db, allowed by the network orders")
    world.run(300)
    assert not orders.authorized
    world.assert_quiet()

    peering.delete()
    world.run(30)
    assert orders.is_closed
    assert orders.grants() == []


def test_with_no_access_nothing_is_written_and_the_commands_are_given(world):
    orders = Orders(world)
    orders.theirs.edit(access=[])
    peering = orders.peering()

    assert "not opened" not in peering.until("Reachable", "Blocked")
    world.run(200)
    assert (orders.writes(), orders.grants()) == ([], [])
    assert any("authorize-security-group-ingress" in step for step in peering.status["nextSteps"])


NOT_OFFERED = {
    "a port": ({"ports": ["6379-6380"]}, {}, "does not offer tcp 5432"),
    "a protocol": ({"protocol": "udp"}, {}, "does not offer tcp 5432"),
    "a group": ({"securityGroupIds": ["sg-0123456789abcdef0"]}, {}, "does not offer the group sg-"),
    "a tag": ({"securityGroupTags": {"tier": "db"}}, {}, "does not offer the group sg-"),
    "a zone": ({"zones": ["billing.internal"]}, {}, "does not offer the zone orders.internal"),
    "a namespace": ({"namespaces": ["pay-*"]}, {}, f"does not offer the namespace {NAMESPACE}"),
    "a caller": ({"sourceVpcIds": ["vpc-0123456789abcdef0"]}, {}, "does not offer calls from vpc-"),
    "a range": ({"sourceGroupIds": ["sg-0123456789abcdef0"]}, {}, "needs from.securityGroupIds"),
    "for ever": ({"maxLifetime": "90d"}, {}, "with no expiresAt (its maxLifetime is 90d)"),
    "too long": ({"maxLifetime": "1d"}, {"expiresAt": "2999-01-01"}, "a flow until 2999-01-01T"),
}


@pytest.mark.parametrize(("entry", "flow", "message"), NOT_OFFERED.values(), ids=NOT_OFFERED)
def test_what_is_not_offered_opens_nothing_and_names_the_closest_entry(world, entry, flow, message):
    orders = Orders(world, **entry)
    far = {"namespaces": ["other"], "ports": [1], "sourceVpcIds": ["vpc-0aaaaaaaa"]}
    orders.theirs.edit(access=[far, orders.entry])
    peering = orders.peering(DB | flow)

    peering.until("Reachable", "Blocked")
    world.run(100)

    assert orders.writes() == []
    assert "The closest entry, access[1], " in said(peering)
    assert message in said(peering)
    assert "0123456789abcdef0" not in said(peering), "what an entry lists is other tenants'"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda o: o.ours.edit(acceptZones=[]), "acceptZones of the network prod lacks orders"),
        (lambda o: o.ours.delete(), "a grant needs a PeeringNetwork for vpc-"),
        (lambda o: o.cloud.add_zone("internal", [o.world.vpc]), "it overlaps internal"),
        (lambda o: o.cloud.add_zone("a.orders.internal", [o.world.vpc]), "overlaps a.orders"),
    ],
    ids=["not accepted", "not vouched for", "a wider zone", "a narrower zone"],
)
def test_the_calling_vpc_has_its_say(world, change, message):
    orders = Orders(world)
    change(orders)
    peering = orders.peering()

    peering.until("Reachable", "Blocked")
    world.run(100)

    assert (orders.writes(), message in said(peering)) == ([], True)


@pytest.mark.parametrize("region", [REGION, FAR_REGION])
def test_a_rule_names_the_flows_group_where_aws_allows_that(world, region):
    orders = Orders(world, region=region)

    orders.ready(DB | {"from": {"securityGroupIds": [orders.clients], "subnetIds": [orders.web]}})

    assert orders.rules() == {(5432, orders.clients if region == REGION else WEB)}


def test_an_entry_for_some_groups_never_gives_a_range(world):
    orders = Orders(world, region=FAR_REGION)
    orders.offer(sourceGroupIds=[orders.clients])

    orders.peering(DB | {"from": {"securityGroupIds": [orders.clients]}}).until(
        "Reachable", "Blocked"
    )

    assert orders.writes() == []


def test_a_group_of_another_vpc_cannot_be_named(world):
    orders = Orders(world)
    stranger = world.cloud.add_group(world.peer("10.32.0.0/16")["peerVpcId"])
    peering = orders.peering(DB | {"from": {"securityGroupIds": [stranger]}})

    assert f"{stranger} is not a group of {world.vpc}" in peering.until("Reachable", "Blocked")
    assert orders.writes() == []


def test_a_range_gets_a_rule_only_once_it_is_routed_back_and_to_nobody_else(world):
    orders = Orders(world)
    cloud, table = world.cloud, world.cloud.main_table(orders.vpc)
    peering = orders.peering(back=False)
    world.run(300)
    assert orders.rules() == set()

    rival = cloud.request_peering(cloud.add_vpc(OTHER, REGION, ["10.0.0.0/16"]), orders.vpc)
    cloud.accept(rival)
    cloud.add_route(table, "10.0.0.0/16", peering.id)
    cloud.add_route(table, JOBS, rival)
    world.run(300)

    assert orders.rules() == {(5432, WEB)}
    assert f"routes {JOBS} to another connection" in said(peering)


def test_of_several_groups_the_one_with_the_fewest_members_gets_the_rule_and_keeps_it(world):
    orders = Orders(world, securityGroupIds=None, securityGroupTags={"tier": "d*"})
    wide, own = orders.new_group(tier="db"), orders.new_group(tier="db")
    world.cloud.add_interface(orders.subnet, "10.16.1.6", groups=[orders.group, wide, own])
    world.cloud.add_interface(orders.subnet, "10.16.1.7", groups=[wide])

    orders.ready(DB | {"to": "10.16.1.6"})
    for last in (8, 9):
        world.cloud.add_interface(orders.subnet, f"10.16.1.{last}", groups=[own])
    world.run(400)

    assert [orders.rules(each) for each in (orders.group, wide, own)] == [set(), set(), BY_SUBNET]
    assert not orders.associated, "a flow to an address needs no zone"


@pytest.mark.parametrize("offered", [True, False])
def test_when_a_name_points_elsewhere_the_new_rule_comes_first(world, offered):
    orders = Orders(world)
    cloud, new = world.cloud, orders.new_group()
    orders.offer(securityGroupIds=[orders.group, *[new] * offered])
    peering = orders.ready()
    cloud.add_interface(orders.subnet, "10.16.1.6", groups=[new])
    denied = cloud.fail("AuthorizeSecurityGroupIngress", "InternalError", "writer", status=500)

    cloud.distort(
        "ListResourceRecordSets",
        lambda r: r | {"ResourceRecords": [{"Value": "10.16.1.6"}]} if r["Type"] == "A" else r,
    )
    world.run(600)
    assert orders.rules() == (BY_SUBNET if offered else set())
    denied.clear()
    world.run(600)

    assert (orders.rules(), orders.rules(new)) == (set(), BY_SUBNET if offered else set())
    assert peering.ready == offered


def test_a_failover_record_and_a_new_subnet_are_granted_too(world):
    orders = Orders(world, zones=["*.internal"])
    spare = orders.new_group()
    orders.offer(securityGroupIds=[orders.group, spare])
    world.cloud.add_interface(orders.subnet, "10.16.1.6", groups=[spare])
    world.cloud.add_zone(
        "ha.internal", [orders.vpc], {"db.ha.internal": Failover("10.16.1.5", "10.16.1.6")}
    )
    peering = orders.ready(DB | {"to": "db.ha.internal"})

    world.cloud.add_subnet(world.vpc, "10.0.3.0/24")
    world.run(300)

    assert orders.rules() == orders.rules(spare) == BY_SUBNET | {(5432, "10.0.3.0/24")}
    assert (peering.ready, peering.warnings, orders.writes("Revoke")) == (True, "", [])


@pytest.mark.parametrize(
    "action",
    [
        "DescribeNetworkInterfaces",
        "DescribeSubnets",
        "DescribeSecurityGroups",
        "ListHostedZonesByVPC",
        "ListResourceRecordSets",
    ],
)
@pytest.mark.parametrize(("fault", "seconds"), [("short", 50), ("failed", 900)])
def test_a_bad_read_closes_nothing(world, action, fault, seconds):
    orders = Orders(world)
    peering = orders.ready()

    cloud = world.cloud
    bad = (
        cloud.distort(action)
        if fault == "short"
        else cloud.fail(action, "InternalError", status=500)
    )
    world.run(seconds)
    bad.clear()
    world.run(400)

    assert orders.writes("Revoke", "Disassociate") == []
    assert peering.ready


def test_a_subnet_that_aws_does_not_show_gets_no_rule(world):
    orders = Orders(world)
    orders.peering(DB | {"from": {"subnetIds": [orders.web, "subnet-0123456789abcdef0"]}})

    world.run(200)

    assert orders.rules() == {(5432, WEB)}


@pytest.mark.parametrize("fault", ["short", "failed"])
def test_a_flow_that_is_renamed_during_a_bad_read_loses_nothing(world, fault):
    orders, action = Orders(world), "DescribeNetworkInterfaces"
    peering, cloud = orders.ready(), world.cloud
    bad = cloud.distort(action) if fault == "short" else cloud.fail(action, "InternalError")
    world.run(40 if fault == "short" else 400)

    peering.edit(flows=[DB | {"name": "orders"}])
    world.run(30)
    bad.clear()
    world.run(400)

    assert orders.writes("Revoke", "Disassociate") == []
    assert all("flow orders of" in rule["Description"] for rule in orders.described())


def offer_our_api(orders):
    """Return a flow from the database's VPC, to a name that our own network offers."""
    cloud, vpc = orders.cloud, orders.world.vpc
    group = cloud.add_group(vpc, tags=OPTED_IN)
    cloud.add_interface(orders.web, "10.0.1.7", groups=[group])
    cloud.add_zone("shop.internal", [vpc], {"api.shop.internal": "10.0.1.7"})
    entry = {"namespaces": ["*"], "securityGroupIds": [group], "ports": [443], "zones": ["*"]}
    orders.ours.edit(access=[entry])
    orders.theirs.edit(acceptZones=["*"])
    return {"name": "api", "direction": "In", "to": "api.shop.internal", "port": 443}


def test_a_peer_that_calls_us_keeps_its_zone_when_its_network_goes(world):
    orders = Orders(world, ACCOUNT)
    orders.ready(offer_our_api(orders))

    orders.theirs.delete()
    world.run(400)

    assert orders.writes("Associate", "Disassociate") == ["AssociateVPCWithHostedZone"]


def test_a_flow_that_is_turned_round_loses_its_rule_though_the_peer_has_no_network(world):
    orders = Orders(world, ACCOUNT)
    flow = offer_our_api(orders) | {"to": "10.0.1.7"}
    orders.theirs.delete()
    peering = orders.ready(flow)

    peering.edit(flows=[flow | {"direction": "Out", "to": "10.16.1.5"}])
    world.run(200)

    assert (len(orders.writes("Revoke")), orders.grants()) == (1, [])


def test_each_range_of_an_outsider_closes_with_its_own_consent(world):
    cloud, ranges = world.cloud, ["10.16.0.0/16", "10.32.0.0/16"]
    peer = {"peerVpcId": cloud.add_vpc(OTHER, REGION, ranges), "peerOwnerId": OTHER}
    agents = cloud.add_group(world.vpc, tags=OPTED_IN)
    cloud.add_interface(cloud.add_subnet(world.vpc, WEB), "10.0.1.7", groups=[agents])
    entry = {"namespaces": ["*"], "securityGroupIds": [agents], "ports": [8301]}
    network = world.network(access=[entry])
    flow = {"name": "gossip", "direction": "In", "to": agents, "port": 8301}
    world.peering(**peer, flows=[flow]).accepted().until_ready().pause()

    network.edit(allow=[{"cidrs": ranges[1:]}])
    world.run(30)

    rules = cloud.call(Caller(ACCOUNT, REGION), "DescribeSecurityGroupRules")["SecurityGroupRules"]
    assert [rule["CidrIpv4"] for rule in rules if rule.get("FromPort") == 8301] == ranges[1:]


def test_pods_are_granted_as_their_nodes():
    world = World(source=("10.0.0.0/16", "100.64.0.0/16"))
    orders, cloud = Orders(world), world.cloud
    pods, of_pods = cloud.add_subnet(world.vpc, "100.64.0.0/19"), cloud.add_group(world.vpc)
    cloud.add_node(
        world.vpc, "10.0.1.10", [orders.clients], pods=["100.64.3.7"], pod_groups=[of_pods]
    )

    peering = orders.ready(DB | {"from": {"subnetIds": [pods]}})
    assert orders.rules() == {(5432, WEB)}

    peering.edit(flows=[DB | {"from": {"securityGroupIds": [of_pods]}}])
    world.run(400)
    assert (orders.rules(), peering.ready) == ({(5432, orders.clients)}, True)


def test_a_name_with_addresses_of_both_versions_gets_a_rule_for_each():
    world, ours = World(source=("10.0.0.0/16", "2600:1f14:a::/56")), "2600:1f14:a:1::/64"
    cloud, addresses = world.cloud, ["10.16.1.5", "2600:1f14:b:1::5"]
    vpc = cloud.add_vpc(ACCOUNT, REGION, ["10.16.0.0/16", "2600:1f14:b::/56"])
    cloud.add_subnet(world.vpc, WEB, ipv6=ours)
    subnet = cloud.add_subnet(vpc, "10.16.1.0/24", ipv6="2600:1f14:b:1::/64")
    group = cloud.add_group(vpc, tags=OPTED_IN)
    cloud.add_interface(subnet, *addresses, groups=[group])
    cloud.add_zone("orders.internal", [vpc, world.vpc], {NAME: addresses})
    entry = {"namespaces": ["*"], "securityGroupIds": [group], "ports": [5432]}
    world.network()
    world.network("orders", vpcId=vpc, access=[entry])

    world.peering(peerVpcId=vpc, peerSide={}, flows=[DB]).until_ready()

    (grant,) = world.list(api.GRANT)
    assert [rule["cidr"] for rule in grant["spec"]["rules"]] == [WEB, ours]


def test_behind_a_load_balancer_with_no_groups_the_targets_get_the_rule(world):
    orders, name = Orders(world, ports=[8080]), "in-0d00000000000002.elb.us-west-2.amazonaws.com"
    listener = Listener(80, "tcp", ["10.16.1.5"], 8080, preserve_client_ip=True)
    world.cloud.add_service(name, [orders.subnet], listeners=[listener])

    orders.ready(
        {"name": "in", "to": name, "port": 80, "from": {"securityGroupIds": [orders.clients]}}
    )

    assert orders.rules() == {(8080, WEB), (8080, JOBS)}


@pytest.mark.parametrize("outsider", [False, True])
def test_a_flow_that_calls_us_is_granted_by_our_own_network(world, outsider):
    cloud, peer = world.cloud, world.peer()
    agents = cloud.add_group(world.vpc, tags=OPTED_IN)
    cloud.add_interface(cloud.add_subnet(world.vpc, WEB), "10.0.1.7", groups=[agents])
    cloud.add_subnet(peer["peerVpcId"], "10.16.1.0/24")
    if not outsider:
        world.join(OTHER)
    world.network(access=[{"namespaces": ["*"], "securityGroupIds": [agents], "ports": [8301]}])
    flow = {"name": "gossip", "direction": "In", "to": agents, "port": 8301}
    peering = world.peering(**peer, flows=[flow]).accepted()
    cloud.add_route(cloud.main_table(peer["peerVpcId"]), "10.0.0.0/16", peering.id)

    peering.until_ready()

    rules = cloud.call(Caller(ACCOUNT, REGION), "DescribeSecurityGroupRules")["SecurityGroupRules"]
    ours = [rule["CidrIpv4"] for rule in rules if rule.get("FromPort") == 8301]
    assert ours == ["10.16.0.0/16" if outsider else "10.16.1.0/24"]


def test_the_called_network_lists_each_grant(world):
    orders = Orders(world, maxLifetime="90d")
    until = orders.after(86400)
    orders.ready(DB | {"expiresAt": until})
    world.run(60)

    (row,) = orders.theirs.status["grants"]
    opens = [f"{orders.group}: tcp 5432 from {cidr}" for cidr in (WEB, JOBS)]
    assert row == {
        "namespace": NAMESPACE,
        "peering": "db",
        "flow": "db",
        "entry": 0,
        "expiresAt": until,
        "opens": [f"orders.internal ({orders.zone}) in {world.vpc}", *opens],
    }
    assert "grants" not in orders.ours.status


def test_an_expired_flow_holds_up_nothing_and_its_grants_go(world):
    orders = Orders(world)
    peering = orders.ready(DB | {"expiresAt": orders.after(600)})
    seen = set()

    for _ in range(160):
        world.run(5)
        seen.add(peering.ready)

    assert (seen, orders.is_closed, orders.grants()) == ({True}, True, [])
    assert said(peering).startswith("it expired at ")


def test_a_cluster_without_the_kind_says_so_and_keeps_its_routes(world):
    orders = Orders(world)
    world.kube.undefined.add(api.GRANT)
    peering = orders.peering()

    assert "has no PeeringGrant kind" in peering.until("Reachable", "Blocked")
    assert peering.reason("Routed") == "Routed"


def test_a_controller_that_does_not_answer_is_named(world):
    orders = Orders(world)
    peering = orders.peering(DB | {"to": NAME, "port": 1})
    peering.until("Reachable", "Blocked")
    world.controller.stopped = True

    peering.edit(flows=[DB])

    peering.until("Reachable", "WaitingForGrant")
    assert "has not answered the PeeringGrant" in peering.until("Reachable", "Blocked")


def test_a_flow_gets_its_rule_beside_a_wider_one_and_no_outbound_rule_or_acl_entry(world):
    orders, cloud = Orders(world), world.cloud
    cloud.allow(orders.group, "10.0.0.0/8", 5432)
    cloud.add_acl(orders.vpc, [orders.subnet])
    shut_in = cloud.add_group(world.vpc, outbound=False)

    peering = orders.peering(DB | {"from": {"securityGroupIds": [shut_in]}})
    world.run(200)

    assert orders.rules() == {(5432, "10.0.0.0/8"), (5432, shut_in)}
    assert orders.writes("AuthorizeSecurityGroupEgress", "CreateNetworkAcl") == []
    steps = str(peering.status["nextSteps"])
    assert "authorize-security-group-egress" in steps
    assert "create-network-acl-entry" in steps


def test_a_flow_whose_rules_are_refused_gets_its_zone_from_an_entry_with_no_groups(world):
    orders = Orders(world, ports=[6379])
    zone_alone = {"namespaces": [NAMESPACE], "ports": [5432], "zones": ["orders.internal"]}
    orders.theirs.edit(access=[orders.entry, zone_alone])
    orders.peering()
    world.run(200)

    assert (orders.rules(), orders.associated) == (set(), True)


def test_the_rules_of_a_flow_that_leads_elsewhere_stay_for_two_minutes(world):
    orders = Orders(world)
    peering = orders.ready()
    world.cloud.add_interface(orders.subnet, "10.16.1.6", groups=[orders.new_group()])

    peering.edit(flows=[DB | {"to": "10.16.1.6"}])
    world.run(110)
    assert orders.rules() == BY_SUBNET
    world.run(40)

    assert orders.rules() == set()
