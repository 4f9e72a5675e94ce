"""plan: each flow's verdict before and after, and the attributes that the DNS option needs."""

from unittest import mock

import pytest

from function.analysis import trace
from tests.commands.two_vpcs import NAME, PEER, PORT, ROLE, SERVER, SOURCE, TwoVpcs
from tests.support import aws_cli
from tests.support.world import ACCOUNT, OTHER, REGION

FLOWS = [{"name": "db", "to": SERVER, "port": PORT}]
PUBLIC_NAME = "ec2-203-0-113-2.us-west-2.compute.amazonaws.com"
OPTION = "resolve the names"


def plan(vpcs, *flags, code=0, **spec):
    given = [vpcs.peering(**{"flows": FLOWS} | spec)]
    return vpcs.shell.json("plan", *flags, given=given, code=code)["results"][0]


def verdicts(result):
    return [(flow["before"], flow["after"]) for flow in result["flows"]]


# The VPCs, the spec, and the flow's verdicts. A flow that ends blocked fails the plan.
NEW = {"account": ACCOUNT, "state": None}
CHANGES = {
    "both sides are made": (NEW, {"peerSide": {}}, "Blocked", "Reachable"),
    "a group stays closed": (NEW | {"admits": False}, {"peerSide": {}}, "Blocked", "Blocked"),
    "nobody routes back": ({"state": None}, {}, "Blocked", "Blocked"),
    "it is live already": ({}, {}, "Reachable", "Reachable"),
    "its routes await acceptance": ({"state": "pending"}, {}, "Blocked", "Reachable"),
}


@pytest.mark.parametrize(("setting", "spec", "before", "after"), CHANGES.values(), ids=CHANGES)
def test_a_flow_is_judged_before_and_after(shell, setting, spec, before, after):
    vpcs, blocked = TwoVpcs(shell, **setting), after == "Blocked"
    spec = spec | ({"existingPeeringId": vpcs.connection} if setting.get("state", True) else {})

    result = plan(vpcs, *ROLE, code=int(blocked), **spec)
    text = shell.run("plan", "-v", *ROLE, given=[vpcs.peering(flows=FLOWS, **spec)]).stdout

    assert verdicts(result) == [(before, after)]
    assert result["verdict"] == ("Blocked" if blocked else "Ready")
    assert text.partition("\n")[0].endswith(": Blocked" if blocked else ": would be Ready")
    assert f"  Flow db: today {before}, then {after}: {result['flows'][0]['message']}\n" in text


@pytest.mark.parametrize(("state", "traces"), [("active", 1), ("pending", 2)])
def test_a_flow_is_traced_once_in_each_state_of_aws(shell, state, traces):
    vpcs = TwoVpcs(shell, state=state)

    with mock.patch.object(trace, "trace", wraps=trace.trace) as tracing:
        plan(vpcs, *ROLE, existingPeeringId=vpcs.connection)

    assert tracing.call_count == traces


def test_accepting_a_connection_changes_no_route(shell):
    vpcs = TwoVpcs(shell, state="pending")

    report = shell.json("plan", *ROLE, given=[vpcs.peering(existingPeeringId=vpcs.connection)])

    assert (report["results"][0]["verdict"], report["tables"]) == ("Ready", [])


def test_each_flow_has_its_own_verdict_and_the_next_steps_mend_it(shell):
    vpcs = TwoVpcs(shell, admits=False)
    vpcs.cloud.allow(vpcs.server.group, SOURCE, 22)
    flows = [
        *FLOWS,
        {"name": "ssh", "to": SERVER, "port": 22},
        FLOWS[0] | {"name": "x", "to": NAME},
    ]
    spec = {"existingPeeringId": vpcs.connection, "flows": flows}

    result = plan(vpcs, *ROLE, code=1, **spec)

    assert [after for _, after in verdicts(result)] == ["Blocked", "Reachable", "Unknown"]
    (step,) = (step for step in result["nextSteps"] if vpcs.server.group in step)
    aws_cli.run(vpcs.cloud, step, OTHER)
    flows[2]["allowUnknown"] = True
    assert verdicts(plan(vpcs, *ROLE, **spec))[0] == ("Reachable", "Reachable")


def test_a_route_that_takes_only_some_subnets_leaves_a_flow_partial(shell):
    vpcs = TwoVpcs(shell)
    cloud, vpc = vpcs.cloud, vpcs.client.vpc
    other = cloud.add_subnet(vpc, "10.0.2.0/24", cloud.add_table(vpc))
    flows = [FLOWS[0] | {"from": {"subnetIds": [vpcs.client.subnet, other]}}]
    spec = {"existingPeeringId": vpcs.connection, "flows": flows}

    assert verdicts(plan(vpcs, *ROLE, **spec)) == [("Partial", "Reachable")]
    unrouted = plan(vpcs, *ROLE, code=1, manageRoutes=False, **spec)
    assert verdicts(unrouted) == [("Partial", "Partial")]


def test_a_name_that_needs_the_dns_option_gets_it(shell):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None)

    result = plan(vpcs, peerSide={}, flows=[FLOWS[0] | {"to": PUBLIC_NAME}])

    assert verdicts(result)[0][1] == "Reachable"
    assert verdicts(result)[0][0] != "Reachable"


@pytest.mark.parametrize(
    ("flags", "spec", "code", "before", "why"),
    [
        ((), {"peerCIDR": PEER}, 0, "Blocked", "reader role"),
        (("--offline", "--region", REGION), {"peerCIDR": PEER}, 0, "Unknown", "AWS"),
        (ROLE, {"peerSide": {}}, 1, "Unknown", "not judged"),
    ],
    ids=["a peer that cannot be read", "offline", "a refused peering"],
)
def test_a_flow_that_cannot_be_judged_says_why(shell, flags, spec, code, before, why):
    result = plan(TwoVpcs(shell, state=None), *flags, code=code, **spec)

    assert verdicts(result) == [(before, "Unknown")]
    assert why in result["flows"][0]["message"]


@pytest.mark.parametrize("end", ["client", "server"])
@pytest.mark.parametrize(
    ("off", "name"), [("hostnames", "enableDnsHostnames"), ("support", "enableDnsSupport")]
)
def test_the_dns_option_is_not_promised_while_an_attribute_is_off(shell, end, off, name):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None)
    vpc = getattr(vpcs, end).vpc
    vpcs.cloud.set_dns(vpc, **{off: False})

    result = plan(vpcs, flows=[], peerSide={})

    assert OPTION not in str(result["changes"])
    assert f"{vpc} has {name} off" in str(result["warnings"])
    (step,) = (step for step in result["nextSteps"] if "modify-vpc-attribute" in step)
    aws_cli.run(vpcs.cloud, step, ACCOUNT)
    mended = plan(vpcs, flows=[], peerSide={})
    assert OPTION in str(mended["changes"])
    assert name not in str(mended)


@pytest.mark.parametrize("wanted", [True, False])
def test_attributes_that_cannot_be_read_are_listed_if_the_option_is_wanted(shell, wanted):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None)
    vpcs.deny("DescribeVpcAttribute")

    result = plan(vpcs, code=3 * wanted, flows=[], peerSide={}, allowDNSResolution=wanted)

    gaps = [gap.split()[1] for gap in result["notChecked"] if "DNS hostnames" in gap]
    assert gaps == [vpcs.client.vpc, vpcs.server.vpc] * wanted
