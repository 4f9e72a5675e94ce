"""plan: each flow's verdict before and after, and the attributes that the DNS option needs."""

import pytest

from tests.commands.two_vpcs import NAME, PEER, PORT, ROLE, SERVER, SOURCE, Scene
from tests.support import aws_cli
from tests.support.world import ACCOUNT, OTHER, REGION

FLOWS = [{"name": "db", "to": SERVER, "port": PORT}]
PUBLIC_NAME = "ec2-203-0-113-2.us-west-2.compute.amazonaws.com"
OPTION = "resolve the names"


def plan(scene, *flags, code=0, **spec):
    given = [scene.peering(**{"flows": FLOWS} | spec)]
    return scene.shell.json("plan", *flags, given=given, code=code)["results"][0]


def verdicts(result):
    return [(flow["before"], flow["after"]) for flow in result["flows"]]


# The scene, the spec, and the flow's verdicts. A flow that ends blocked fails the plan.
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
    scene, blocked = Scene(shell, **setting), after == "Blocked"
    spec = spec | ({"existingPeeringId": scene.connection} if setting.get("state", True) else {})

    result = plan(scene, *ROLE, code=int(blocked), **spec)
    text = shell.run("plan", "-v", *ROLE, given=[scene.peering(flows=FLOWS, **spec)]).stdout

    assert verdicts(result) == [(before, after)]
    assert result["verdict"] == ("Blocked" if blocked else "Ready")
    assert text.partition("\n")[0].endswith(": Blocked" if blocked else ": would be Ready")
    assert f"  Flow db: today {before}, then {after}: {result['flows'][0]['message']}\n" in text


def test_accepting_a_connection_changes_no_route(shell):
    scene = Scene(shell, state="pending")

    report = shell.json("plan", *ROLE, given=[scene.peering(existingPeeringId=scene.connection)])

    assert (report["results"][0]["verdict"], report["tables"]) == ("Ready", [])


def test_each_flow_has_its_own_verdict_and_the_next_steps_mend_it(shell):
    scene = Scene(shell, admits=False)
    scene.cloud.allow(scene.server.group, SOURCE, 22)
    flows = [
        *FLOWS,
        {"name": "ssh", "to": SERVER, "port": 22},
        FLOWS[0] | {"name": "x", "to": NAME},
    ]
    spec = {"existingPeeringId": scene.connection, "flows": flows}

    result = plan(scene, *ROLE, code=1, **spec)

    assert [after for _, after in verdicts(result)] == ["Blocked", "Reachable", "Unknown"]
    (step,) = (step for step in result["nextSteps"] if scene.server.group in step)
    aws_cli.run(scene.cloud, step, OTHER)
    flows[2]["allowUnknown"] = True
    assert verdicts(plan(scene, *ROLE, **spec))[0] == ("Reachable", "Reachable")


def test_a_route_that_takes_only_some_subnets_leaves_a_flow_partial(shell):
    scene = Scene(shell)
    cloud, vpc = scene.cloud, scene.client.vpc
    other = cloud.add_subnet(vpc, "10.0.2.0/24", cloud.add_table(vpc))
    flows = [FLOWS[0] | {"from": {"subnetIds": [scene.client.subnet, other]}}]
    spec = {"existingPeeringId": scene.connection, "flows": flows}

    assert verdicts(plan(scene, *ROLE, **spec)) == [("Partial", "Reachable")]
    unrouted = plan(scene, *ROLE, code=1, manageRoutes=False, **spec)
    assert verdicts(unrouted) == [("Partial", "Partial")]


def test_a_name_that_needs_the_dns_option_gets_it(shell):
    scene = Scene(shell, ACCOUNT, state=None)

    result = plan(scene, peerSide={}, flows=[FLOWS[0] | {"to": PUBLIC_NAME}])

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
    result = plan(Scene(shell, state=None), *flags, code=code, **spec)

    assert verdicts(result) == [(before, "Unknown")]
    assert why in result["flows"][0]["message"]


@pytest.mark.parametrize("end", ["client", "server"])
@pytest.mark.parametrize(
    ("off", "name"), [("hostnames", "enableDnsHostnames"), ("support", "enableDnsSupport")]
)
def test_the_dns_option_is_not_promised_while_an_attribute_is_off(shell, end, off, name):
    scene = Scene(shell, ACCOUNT, state=None)
    vpc = getattr(scene, end).vpc
    scene.cloud.set_dns(vpc, **{off: False})

    result = plan(scene, flows=[], peerSide={})

    assert OPTION not in str(result["changes"])
    assert f"{vpc} has {name} off" in str(result["warnings"])
    (step,) = (step for step in result["nextSteps"] if "modify-vpc-attribute" in step)
    aws_cli.run(scene.cloud, step, ACCOUNT)
    mended = plan(scene, flows=[], peerSide={})
    assert OPTION in str(mended["changes"])
    assert name not in str(mended)


@pytest.mark.parametrize("wanted", [True, False])
def test_attributes_that_cannot_be_read_are_listed_if_the_option_is_wanted(shell, wanted):
    scene = Scene(shell, ACCOUNT, state=None)
    scene.deny("DescribeVpcAttribute")

    result = plan(scene, code=3 * wanted, flows=[], peerSide={}, allowDNSResolution=wanted)

    gaps = [gap.split()[1] for gap in result["notChecked"] if "DNS hostnames" in gap]
    assert gaps == [scene.client.vpc, scene.server.vpc] * wanted
