"""check: the interfaces that are no ordinary hosts, and the addresses that are AWS's own."""

import pytest

from tests.commands.two_vpcs import BOTH, PORT, SERVER, SOURCE, TwoVpcs, causes

ODD = "10.16.1.9"
SILENT = {
    "detached": {"Status": "available"},
    "a NAT gateway's": {"InterfaceType": "nat_gateway", "Groups": []},
    "a transit gateway's": {"InterfaceType": "transit_gateway", "Groups": []},
    "Lambda's": {"InterfaceType": "lambda"},
}
ANSWERING = {
    "a load balancer's, with no group": {"InterfaceType": "network_load_balancer", "Groups": []},
    "a pod's, which is never attached": {"InterfaceType": "branch", "Status": "available"},
    "one that EC2 hides by default": {"Operator": {"Managed": True}},
}


def open_interface(vpcs, fields):
    group = vpcs.cloud.add_group(vpcs.server.vpc)
    vpcs.cloud.allow(group, SOURCE)
    return vpcs.cloud.add_interface(vpcs.server.subnet, ODD, groups=[group], **fields), group


@pytest.mark.parametrize("fields", SILENT.values(), ids=SILENT)
def test_an_interface_that_answers_nothing_is_no_destination(shell, fields):
    vpcs = TwoVpcs(shell, admits=False)
    interface, group = open_interface(vpcs, fields)

    for to in (ODD, interface):
        assert causes(vpcs.check("Blocked", to=to)) == ["Destination:NoServer"]
    assert causes(vpcs.check("Blocked", to=vpcs.server.subnet)) == ["DestinationGroups:NoRule"]
    assert causes(vpcs.check("Unknown", to=group), "Unknown") == ["Destination:NothingToJudge"]


def test_lambda_is_a_source_like_any_other(shell):
    vpcs = TwoVpcs(shell)
    interface = vpcs.cloud.add_interface(vpcs.client.subnet, "10.0.1.9", InterfaceType="lambda")

    for source in (interface, "10.0.1.9"):
        vpcs.check("Reachable", source=source)


@pytest.mark.parametrize("fields", ANSWERING.values(), ids=ANSWERING)
def test_an_unusual_interface_can_answer_in_aws_and_in_a_snapshot(shell, tmp_path, fields):
    vpcs = TwoVpcs(shell, admits=False)
    open_interface(vpcs, fields)
    folder = str(tmp_path / "saved")
    shell.run("snapshot", folder, *BOTH)

    vpcs.check("Reachable", to=ODD)
    assert shell.json(*vpcs.question(to=ODD), "--snapshot", folder)["verdict"] == "Reachable"


def test_an_interface_with_no_address_is_left_out_of_its_instance_and_its_group(shell):
    vpcs = TwoVpcs(shell)
    bare = {"InterfaceType": "efa-only", "PrivateIpAddress": None, "PrivateIpAddresses": []}
    for end, address in ((vpcs.client, "10.0.1.9"), (vpcs.server, ODD)):
        place = {"groups": [end.group], "instance": end.instance}
        vpcs.cloud.add_interface(end.subnet, address, **place, **bare)

    vpcs.check("Reachable", to=vpcs.server.group, port=PORT)
    vpcs.check("Reachable", source=vpcs.client.group, to=SERVER)


@pytest.mark.parametrize("to", ["10.0.0.2", "169.254.169.253", "fd00:ec2::253"])
def test_the_vpcs_own_resolver_is_not_modelled(shell, to):
    report = TwoVpcs(shell).check("Unknown", to=to, port=53, protocol="udp")

    assert causes(report, "Unknown") == ["Destination:AwsService"]
