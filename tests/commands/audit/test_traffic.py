"""audit: ACLs, references to groups and DNS attributes, and that each cure cures."""

import pytest

from function.sandbox.cloud.owner_traffic import Entry
from tests.commands.two_vpcs import (
    BOTH,
    NAME,
    OPEN,
    PEER,
    PEER6,
    PORT,
    ROLE,
    SERVER,
    SERVER6,
    SOURCE,
    SOURCE6,
    TRAFFIC_READS,
    TwoVpcs,
)
from tests.support import aws_cli
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, REGION

EVERYWHERE = (*BOTH, "--region", REGION, "--region", FAR_REGION)
HIGH = (1024, 65535)


def audit(vpcs, *flags):
    report = vpcs.shell.json("audit", *(flags or EVERYWHERE), "--fail-on", "never")
    assert report["unreadable"] == []
    # A family that is left without routes has that finding, which other tests are about.
    return report | {"findings": [f for f in report["findings"] if f["check"] != "PartlyRouted"]}


def found(report):
    return [(f["check"], f["severity"]) for f in report["findings"]]


def cure(vpcs, report):
    accounts = {vpc["id"]: vpc["account"] for vpc in report["vpcs"]}
    for finding in report["findings"]:
        assert finding["commands"]
        for command in finding["commands"]:
            aws_cli.run(vpcs.cloud, command, accounts[finding["vpc"]])
    assert audit(vpcs)["findings"] == []


def routing_only(vpcs, version):
    """Remove the routes of the other family, which ACLs then need not allow."""
    for end, other in ((vpcs.client, vpcs.server), (vpcs.server, vpcs.client)):
        vpcs.cloud.delete_route(end.table, other.cidrs[version == 4])
    return vpcs


def allow(cidr, *ports, protocol="tcp"):
    return [Entry(100 + n, "allow", cidr, protocol, each) for n, each in enumerate(ports)]


def deny(cidr, ports=HIGH):
    return [Entry(10, "deny", cidr, "tcp", ports), *OPEN]


# The inbound and outbound entries of the client's ACL and of the server's, and who is blamed.
REPLIES = {
    "both allow a port and no replies": (
        [allow(PEER, PORT)] * 2,
        [allow(SOURCE, PORT)] * 2,
        "error",
        {"client", "server"},
    ),
    "the server lets no reply out": ((), [allow(SOURCE, PORT)] * 2, "error", {"server"}),
    "the client lets no reply in": ([allow(PEER, 22), allow(PEER, PORT)], (), "error", {"client"}),
    "half of the ports": (
        (),
        [allow(SOURCE, PORT), allow(SOURCE, (49152, 65535))],
        "error",
        {"server"},
    ),
    "a deny comes first": ((), [OPEN, deny(SOURCE)], "warning", {"server"}),
    "only IPv6 is dropped": ((), [OPEN, deny(SOURCE6)], "warning", {"server"}),
    "IPv6 alone is let in": ([allow(PEER6, PORT)] * 2, (), "error", {"client"}),
}


@pytest.mark.parametrize(("client", "server", "severity", "blamed"), REPLIES.values(), ids=REPLIES)
def test_an_acl_that_drops_replies_is_named_and_cured(shell, client, server, severity, blamed):
    vpcs = TwoVpcs(shell)
    acls = {"client": vpcs.client.acl(*client), "server": vpcs.server.acl(*server)}
    to = SERVER6 if ":" in str((client, server)).replace("::/0", "") else SERVER
    if severity == "error":
        routing_only(vpcs, 4 if to == SERVER else 6)

    report, result = audit(vpcs), shell.run("audit", *BOTH)

    assert set(found(report)) == {("AclDropsReplies", severity)}
    assert result.exit_code == (severity == "error")
    assert {end for end, acl in acls.items() if acl in result.stdout} == blamed
    vpcs.check("Blocked", to=to)
    cure(vpcs, report)
    vpcs.check("Reachable", to=to)


@pytest.mark.parametrize(
    ("client", "server", "words"),
    [
        ((), [[], OPEN], "lets nothing in from"),
        ((), [OPEN, []], "lets nothing out to"),
        ((), [[Entry(1, "deny", SOURCE), OPEN[0]], OPEN], "lets nothing in from"),
        ([allow(PEER, 80)] * 2, [allow(SOURCE, 443)] * 2, "no TCP or UDP gets across"),
    ],
)
def test_an_acl_that_drops_everything_is_an_error(shell, client, server, words):
    vpcs = routing_only(TwoVpcs(shell), 4)
    vpcs.client.acl(*client)
    acl = vpcs.server.acl(*server)

    (finding,) = audit(vpcs)["findings"]

    assert shell.run("audit", *BOTH).exit_code == 1
    assert (finding["check"], finding["connection"]) == ("AclDropsTraffic", vpcs.connection)
    assert words in finding["message"]
    assert acl in finding["message"]


@pytest.mark.parametrize(
    ("allowed", "routed", "severity", "words"),
    [
        (OPEN[1], None, "warning", "lets no IPv4 "),
        (OPEN[0], None, "warning", "lets no IPv6 "),
        (OPEN[1], 4, "error", "lets nothing "),
    ],
)
def test_each_family_that_is_routed_is_judged_by_itself(shell, allowed, routed, severity, words):
    vpcs = routing_only(TwoVpcs(shell), routed) if routed else TwoVpcs(shell)
    vpcs.server.acl([allowed], [allowed])

    report = audit(vpcs)

    assert found(report) == [("AclDropsTraffic", severity)] * 2
    assert all(words in finding["message"] for finding in report["findings"])


SOUND = {
    "one port and its replies": (
        [allow(PEER, HIGH), allow(PEER, PORT)],
        [allow(SOURCE, PORT), allow(SOURCE, HIGH)],
    ),
    "replies for Linux": ((), [allow(SOURCE, PORT), allow(SOURCE, (32768, 60999))]),
    "a server that calls out too": ((), [allow(SOURCE, 443, HIGH), allow(SOURCE, 80, HIGH)]),
    "one port denied": ((), [deny(SOURCE, 22), OPEN]),
    "a stranger denied": ((), [deny("10.99.0.0/16")] * 2),
    "UDP one way": ((), [allow(SOURCE, 514, protocol="udp")] * 2),
}


@pytest.mark.parametrize(("client", "server"), SOUND.values(), ids=SOUND)
def test_an_acl_that_is_only_strict_is_no_finding(shell, client, server):
    vpcs = routing_only(TwoVpcs(shell), 4)
    vpcs.client.acl(*client)
    vpcs.server.acl(*server)

    assert found(audit(vpcs)) == []


@pytest.mark.parametrize("routed", [False, True])
def test_a_closed_subnet_among_open_ones_is_a_warning_if_it_is_routed(shell, routed):
    vpcs = TwoVpcs(shell)
    vpc = vpcs.server.vpc
    table = vpcs.server.table if routed else vpcs.cloud.add_table(vpc)
    vpcs.cloud.add_acl(vpc, [vpcs.cloud.add_subnet(vpc, "10.16.2.0/24", table)], [], OPEN)

    assert found(audit(vpcs)) == [("AclDropsTraffic", "warning")] * routed


def test_a_far_side_that_was_not_read_hides_no_fault_of_this_one(shell):
    vpcs = routing_only(TwoVpcs(shell), 4)
    vpcs.client.acl(*[allow(PEER, PORT)] * 2)

    report = audit(vpcs, "--account", ACCOUNT)

    assert set(found(report)) == {("AclDropsReplies", "error")}
    assert all(word in report["notChecked"][0] for word in ("ACLs", "groups", vpcs.connection))
    cure(vpcs, report)


def disconnect(vpcs):
    vpcs.cloud.delete_peering(vpcs.connection)
    for here, there in ((vpcs.client, vpcs.server), (vpcs.server, vpcs.client)):
        for cidr in there.cidrs:
            vpcs.cloud.delete_route(here.table, cidr)


@pytest.mark.parametrize("why", ["is deleted", "is gone", "another region", "no longer has"])
def test_a_stale_reference_is_revoked_and_other_rules_stay(shell, why):
    far = why == "another region"
    vpcs = TwoVpcs(shell, region=FAR_REGION if far else REGION)
    cloud, group, named = vpcs.cloud, vpcs.server.group, vpcs.cloud.add_group(vpcs.client.vpc)
    for ports, protocol in ((PORT, "tcp"), ((1, 9), "udp"), (8, "icmp"), (None, "all")):
        cloud.allow(group, named, ports, protocol, force=far)
    cloud.allow(group, named, PORT, egress=True, force=far)
    cloud.allow(group, group, PORT)
    assert len(found(audit(vpcs))) == far
    if why == "no longer has":
        cloud.distort("DescribeSecurityGroups", lambda g: None if g["GroupId"] == named else g)
    elif not far:
        disconnect(vpcs)
        shell.world.clock.advance(3 * 86400 * (why == "is gone"))

    report = audit(vpcs)

    (finding,) = report["findings"]
    assert found(report) == [("StaleGroupReference", "warning")]
    assert f"{group} has 5 rules for {named}" in finding["message"]
    assert why in finding["message"]
    cure(vpcs, report)
    cloud.revoke(group, group, PORT)  # Raises if the cure took this rule too.


@pytest.mark.parametrize(
    ("end", "off", "names"),
    [
        ("client", {"hostnames": False}, "enableDnsHostnames"),
        ("server", {"support": False}, "enableDnsSupport"),
        ("server", {"support": False, "hostnames": False}, "enableDnsSupport and enableDnsHost"),
    ],
)
def test_an_attribute_that_defeats_the_dns_option_is_named_and_cured(shell, end, off, names):
    vpcs = TwoVpcs(shell, region=FAR_REGION)
    vpc = getattr(vpcs, end).vpc
    vpcs.cloud.set_dns(vpc, **off)
    assert found(audit(vpcs)) == []  # There is no option to defeat yet.
    for each in (vpcs.client, vpcs.server):
        vpcs.cloud.set_dns(each.vpc, support=True, hostnames=True)
    vpcs.allow_dns(vpcs.server)
    vpcs.cloud.set_dns(vpc, **off)

    report = audit(vpcs)

    assert found(report) == [("DNSAttributeOff", "warning")]
    assert f"{vpc} has {names}" in report["findings"][0]["message"]
    cure(vpcs, report)


@pytest.fixture
def resolving(shell):
    vpcs = TwoVpcs(shell)
    for end in (vpcs.client, vpcs.server):
        vpcs.cloud.set_dns(end.vpc, hostnames=True)
    vpcs.allow_dns(vpcs.server)
    vpcs.cloud.add_zone("orders.internal", [vpcs.client.vpc], {NAME: SERVER})
    return vpcs


@pytest.mark.parametrize(
    ("action", "subject"),
    [
        ("DescribeNetworkAcls", "network ACLs"),
        ("DescribeSecurityGroups", "security groups"),
        ("DescribeVpcAttribute", "DNS attributes"),
    ],
)
def test_what_was_not_checked_is_listed_with_the_cause(shell, resolving, action, subject):
    resolving.cloud.allow(resolving.client.group, resolving.server.group, PORT)
    before = audit(resolving)["notChecked"]
    resolving.deny(action, account=OTHER)

    report = shell.json("audit", *BOTH, code=3)

    (gap,) = set(report["notChecked"]) - set(before)
    assert gap.startswith(f"the {subject} of 1 VPC ({resolving.server.vpc}): cannot call {action}")
    assert f"Not checked: {gap}" in shell.run("audit", *BOTH).stdout
    assert report["findings"] == []
    assert "use `check`" in before[-1]


@pytest.mark.parametrize("actions", [*zip(TRAFFIC_READS), TRAFFIC_READS], ids=[*TRAFFIC_READS, "*"])
def test_a_denied_read_gives_3_only_where_the_result_depends_on_it(shell, resolving, actions):
    flows = [{"name": "db", "to": NAME, "port": PORT}]
    given = [resolving.peering(existingPeeringId=resolving.connection, flows=flows)]
    resolving.deny(*actions)

    results = [
        shell.run("audit", *BOTH, "--fail-on", "warning"),
        shell.run("import", *BOTH, "-n", "p-{account}"),
        shell.run("plan", *ROLE, given=given),
    ]

    audited = {"DescribeSecurityGroups", "DescribeNetworkAcls", "DescribeVpcAttribute"}
    needed = [audited & {*actions}, (), {*actions} - {"DescribeDBInstances"}]
    assert [result.exit_code for result in results] == [3 * bool(each) for each in needed]
