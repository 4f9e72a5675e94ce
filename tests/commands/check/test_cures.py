"""check: the commands that it prints, run in order and as their accounts, let the flow through."""

import pytest

from function.sandbox.cloud.owner_traffic import Entry
from tests.commands.two_vpcs import (
    BOTH,
    CLIENT,
    NAME,
    OPEN,
    PEER,
    PEER6,
    PORT,
    ROLE,
    SERVER,
    SERVER6,
    SOURCE,
    TwoVpcs,
    causes,
    cures,
)
from tests.support import aws_cli
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, REGION

PING = {"protocol": "icmp", "port": None}
PUBLIC_NAME = "ec2-203-0-113-2.us-west-2.compute.amazonaws.com"
FILTERS = [
    "SourceGroups:NoRule",
    "SourceAcl:Denied",
    "DestinationAcl:Denied",
    "DestinationGroups:NoRule",
    "ReplyAclOut:Denied",
    "ReplyAclIn:Denied",
]


def mend(vpcs, blocks, verdict="Blocked", **flags):
    """Run the cures of a flow that has just these blocking hops, and return them."""
    report = vpcs.check(verdict, **flags)
    assert causes(report) == blocks
    if any(block.startswith("Name:") for block in blocks):
        assert "Name:Allowed" not in causes(report, "Passes")
    for cure in cures(report):
        aws_cli.run(vpcs.cloud, cure["command"], cure["account"])
    assert cures(vpcs.check("Reachable", **flags)) == []
    return [cure["command"] for cure in cures(report)]


def reroute(vpcs, end, cidr, target):
    vpcs.cloud.delete_route(end.table, cidr)
    vpcs.cloud.add_route(end.table, cidr, target)


def elsewhere(vpcs, cidr="10.99.0.0/16"):
    """Return a connection from the client's VPC to a third one."""
    id_ = vpcs.cloud.request_peering(vpcs.client.vpc, vpcs.cloud.add_vpc(ACCOUNT, REGION, [cidr]))
    vpcs.cloud.accept(id_)
    return id_


def no_route(s):
    s.cloud.delete_route(s.client.table, PEER)


def no_ipv6_route(s):
    s.cloud.delete_route(s.client.table, PEER6)
    return {"to": SERVER6}


def no_route_back(s):
    s.cloud.delete_route(s.server.table, SOURCE)


def only_a_route_to_the_internet(s):
    no_route(s)
    s.cloud.add_route(s.client.table, "0.0.0.0/0", s.cloud.add_target(s.client.vpc, "igw"))


def a_route_of_the_same_width_to_another_peer(s):
    s.cloud.add_route(s.client.table, f"{SERVER}/32", elsewhere(s))
    return {"to": s.server.instance}


def a_prefix_list_to_another_peer(s):
    listed = s.cloud.add_prefix_list(ACCOUNT, REGION, [f"{SERVER}/32"])
    s.cloud.add_route(s.client.table, listed, elsewhere(s))
    return {"to": s.server.interface}


def a_narrower_blackhole_inside_the_subnet(s):
    gone = s.cloud.add_target(s.client.vpc, "nat")
    s.cloud.add_route(s.client.table, "10.16.1.0/28", gone)
    s.cloud.delete_target(gone)
    return {"to": s.server.subnet}


def routes_to_a_connection_that_was_replaced(s):
    s.cloud.delete_peering(s.connection)
    s.connect()


def a_deny_rule(s):
    s.server.acl(inbound=[Entry(50, "deny", SOURCE, "tcp", PORT), *OPEN])


def a_deny_rule_with_the_numbers_just_ahead_taken(s):
    taken = [Entry(n, "allow", SOURCE, "tcp", n) for n in (2, 3, 4)]
    s.client.acl(outbound=[*taken, Entry(5, "deny", "0.0.0.0/0")])


def the_last_number_taken(s):
    s.server.acl(inbound=[Entry(n, "allow", SOURCE, "tcp", 22) for n in (32765, 32766)])


def a_deny_rule_for_some_reply_ports(s):
    s.client.acl(inbound=[Entry(10, "deny", PEER, "tcp", (40000, 40010)), *OPEN])


def two_rules_that_share_the_reply_ports(s):
    s.server.acl(outbound=[Entry(10, "deny", SOURCE, "tcp", (40000, 40010))])


def a_zone_of_the_peer_alone(s):
    s.cloud.add_zone("orders.internal", [s.server.vpc], {NAME: SERVER})
    return {"to": NAME}


def a_zone_of_the_peer_below_one_of_the_source(s):
    s.cloud.add_zone("internal", [s.client.vpc])
    return a_zone_of_the_peer_alone(s)


def a_zone_of_the_peer_and_no_dns_at_the_source(s):
    s.cloud.set_dns(s.client.vpc, hostnames=False)
    s.cloud.set_dns(s.client.vpc, support=False)
    return a_zone_of_the_peer_alone(s)


def a_public_name(s):
    return {"to": PUBLIC_NAME}


def a_public_name_and_no_hostnames_at_the_source(s):
    s.cloud.set_dns(s.client.vpc, hostnames=False)
    return {"to": PUBLIC_NAME}


def a_public_database(s):
    return {"to": s.cloud.add_database("orders", [s.server.subnet], [s.server.group], public=True)}


FAULTS = {
    no_route: ["Route:NoRoute"],
    no_ipv6_route: ["Route:NoRoute"],
    no_route_back: ["ReplyRoute:NoRoute"],
    only_a_route_to_the_internet: ["Route:Misrouted"],
    a_route_of_the_same_width_to_another_peer: ["Route:Misrouted"],
    a_prefix_list_to_another_peer: ["Route:Misrouted"],
    a_narrower_blackhole_inside_the_subnet: ["Route:Blackhole"],
    routes_to_a_connection_that_was_replaced: ["Route:Blackhole", "ReplyRoute:Blackhole"],
    a_deny_rule: ["DestinationAcl:Denied"],
    a_deny_rule_with_the_numbers_just_ahead_taken: ["SourceAcl:Denied"],
    the_last_number_taken: ["DestinationAcl:Denied"],
    a_deny_rule_for_some_reply_ports: ["ReplyAclIn:Denied"],
    two_rules_that_share_the_reply_ports: ["ReplyAclOut:Denied"] * 2,
    a_zone_of_the_peer_alone: ["Name:ZoneNotAssociated"],
    a_zone_of_the_peer_below_one_of_the_source: ["Name:ZoneNotAssociated"],
    a_zone_of_the_peer_and_no_dns_at_the_source: [
        "Name:DnsOff",
        "Name:ZoneNotAssociated",
        "Name:DnsOff",
    ],
    a_public_name: ["Name:NoDnsOption"],
    a_public_name_and_no_hostnames_at_the_source: ["Name:DnsOff", "Name:NoDnsOption"],
    a_public_database: ["Name:NoDnsOption"],
}


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
@pytest.mark.parametrize("peer", [(ACCOUNT, REGION), (OTHER, FAR_REGION)], ids=["near", "far"])
def test_each_fault_is_cured(shell, fault, peer):
    vpcs = TwoVpcs(shell, *peer)

    assert mend(vpcs, FAULTS[fault], **fault(vpcs) or {})


@pytest.mark.parametrize("to", [SERVER, SERVER6])
@pytest.mark.parametrize(
    "traffic", [{}, {"protocol": "udp"}, PING, {"source_port": 123}], ids=lambda t: str(t)
)
def test_every_filter_is_opened_in_one_go_and_for_that_flow_alone(shell, to, traffic):
    vpcs = TwoVpcs(shell, OTHER, FAR_REGION, admits=False)
    vpcs.client.close_outbound()
    for end in (vpcs.client, vpcs.server):
        end.acl((), ())

    assert len(mend(vpcs, FILTERS, to=to, **traffic)) == len(FILTERS)

    another_port = vpcs.check("Blocked", to=to, **traffic | {"protocol": "tcp", "port": PORT + 1})
    assert causes(another_port)[:4] == FILTERS[:4]
    neighbour = "10.0.1.6" if to == SERVER else "2600:1f14:a:1::6"
    assert causes(vpcs.check("Blocked", source=neighbour, to=to, **traffic)) == FILTERS[2:5]


@pytest.mark.parametrize(("account", "authorizes"), [(ACCOUNT, False), (OTHER, True)])
def test_only_a_zone_of_another_account_needs_an_authorization(shell, account, authorizes):
    vpcs = TwoVpcs(shell, account)
    vpcs.allow_dns(vpcs.server)

    commands = mend(vpcs, ["Name:ZoneNotAssociated"], **a_zone_of_the_peer_alone(vpcs))

    assert [command.split()[2] for command in commands] == [
        *["create-vpc-association-authorization"] * authorizes,
        "associate-vpc-with-hosted-zone",
    ]


def test_a_group_is_allowed_by_its_id_in_one_region_of_any_account(shell):
    vpcs = TwoVpcs(shell, OTHER, admits=False)
    vpcs.client.close_outbound()
    ends = {"source": vpcs.client.group, "to": vpcs.server.group}

    out, into = mend(vpcs, ["SourceGroups:NoRule", "DestinationGroups:NoRule"], **ends)

    assert f"GroupId={vpcs.server.group},UserId={OTHER}" in out
    assert f"GroupId={vpcs.client.group},UserId={ACCOUNT}" in into


def test_a_group_that_is_named_across_regions_needs_the_range(shell):
    vpcs = TwoVpcs(shell, OTHER, FAR_REGION, admits=False)
    vpcs.cloud.allow(vpcs.server.group, vpcs.client.group, PORT, force=True)

    (command,) = mend(vpcs, ["DestinationGroups:OtherRegion"], source=vpcs.client.group)

    assert f"CidrIp={CLIENT}/32" in command


def test_a_request_is_accepted_by_the_peers_account(shell):
    assert len(mend(TwoVpcs(shell, state="pending"), ["Connection:NotActive"])) == 1


def test_a_request_is_accepted_before_a_rule_names_a_group_across_it(shell):
    vpcs = TwoVpcs(shell, state="pending")
    vpcs.client.close_outbound()

    blocks = ["SourceGroups:NoRule", "Connection:NotActive"]
    assert len(mend(vpcs, blocks, to=vpcs.server.group)) == 2


def test_a_request_is_accepted_before_it_gets_the_dns_option(shell):
    vpcs = TwoVpcs(shell, state="pending")

    assert len(mend(vpcs, ["Name:NoDnsOption", "Connection:NotActive"], to=PUBLIC_NAME)) == 2


def test_with_no_connection_it_says_so_and_names_no_group_that_ec2_would_refuse(shell):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None, admits=False)

    report = vpcs.check("Blocked", source=vpcs.client.group, to=vpcs.server.group)

    assert f"{vpcs.client.vpc} has no connection with {vpcs.server.vpc}" in report["notes"][0]
    (cure,) = cures(report)
    aws_cli.run(vpcs.cloud, cure["command"], cure["account"])
    assert f"CidrIp={CLIENT}/32" in cure["command"]


def test_subnets_that_share_an_acl_get_a_number_each(shell):
    vpcs = TwoVpcs(shell)
    for third in (3, 5):
        vpcs.cloud.add_subnet(vpcs.client.vpc, f"10.0.{third}.0/24")
    vpcs.server.acl(inbound=[Entry(100, "allow", "10.0.1.0/24")])

    assert len(mend(vpcs, ["DestinationAcl:Denied"], "Partial", source=vpcs.client.vpc)) == 2


@pytest.mark.parametrize("number", [1, 3])
def test_with_no_number_free_ahead_of_a_deny_rule_it_says_what_to_do(shell, number):
    vpcs = TwoVpcs(shell)
    taken = [Entry(n, "allow", SOURCE, "tcp", n) for n in range(1, number)]
    acl = vpcs.server.acl(inbound=[*taken, Entry(number, "deny", SOURCE)])

    (cure,) = cures(vpcs.check("Blocked"))

    assert cure["command"].startswith(f"# {acl} has no free inbound number ahead of rule {number}")


def test_no_command_takes_the_way_back_from_another_peer_with_the_same_range(shell):
    vpcs = TwoVpcs(shell)
    twin = vpcs.cloud.request_peering(vpcs.cloud.add_vpc(OTHER, REGION, [SOURCE]), vpcs.server.vpc)
    vpcs.cloud.accept(twin)
    reroute(vpcs, vpcs.server, SOURCE, twin)
    spec = {
        "existingPeeringId": vpcs.connection,
        "flows": [{"name": "db", "to": SERVER, "port": PORT}],
    }

    (cure,) = cures(vpcs.check("Blocked"))
    plan = shell.run("plan", *ROLE, given=[vpcs.peering(**spec)]).stdout
    audit = shell.run("audit", *BOTH).stdout

    warning = "to another connection, whose peer may use those addresses too"
    for text in (cure["command"], plan, audit):
        assert warning in text
        assert f"--destination-cidr-block {SOURCE}" not in text


def test_a_transit_gateway_is_unknown_and_the_way_by_the_connection_is_offered(shell):
    vpcs = TwoVpcs(shell)
    reroute(vpcs, vpcs.client, PEER, vpcs.cloud.add_target(vpcs.client.vpc, "tgw"))

    assert "To use the connection" in vpcs.run(to=vpcs.server.instance).stdout
    assert mend(vpcs, [], "Unknown", to=vpcs.server.instance)
