"""What the first reconcile of a peering refuses, with which reason and in which words."""

import pytest

from function import api
from tests.support.values import rows
from tests.support.world import ACCOUNT, NAMESPACE, OTHER, READER, REGION, World

OWNED = {"routeTables": [{"name": "a"}]}
NO_VPC, NO_OTHER_VPC = "vpc-01234567", "vpc-76543210"
BY_TAGS = {"tags": {"role": "app"}}


def refusal(peering):
    """Return the reason and the message of one reconcile, which must have made nothing."""
    peering.world.step()
    assert (peering.ready, peering.world.ack_objects()) == (False, [])
    return peering.reason("Admitted"), peering.condition("Admitted")["message"]


@rows(
    "spec, reason, says",
    (
        "a mistyped connection",
        {"existingPeeringId": "pcx-0123456789abcdef0"},
        "ConnectionNotFound",
        "has no connection",
    ),
    (
        "a mistyped peer",
        {"peerVpcId": "vpc-0123456789abcdef0"},
        "VpcNotFound",
        "peerVpcId: account",
    ),
    (
        "AWS peers only within a partition",
        {"peerVpcId": NO_VPC, "peerRegion": "cn-north-1"},
        "PartitionMismatch",
        "aws-cn",
    ),
    (
        "of two missing VPCs the source is named",
        {"peerVpcId": NO_VPC, "sourceVpcId": NO_OTHER_VPC},
        "VpcNotFound",
        "sourceVpcId",
    ),
    (
        "a missing source comes before its being its own peer",
        {"peerVpcId": NO_VPC, "sourceVpcId": NO_VPC},
        "VpcNotFound",
        "sourceVpcId",
    ),
    (
        "an error in a flow reaches the status",
        {"peerVpcId": NO_VPC, "flows": [{"name": "db", "to": "10.16.1.5", "port": 70000}]},
        "InvalidSpec",
        "flows[0].port",
    ),
    (
        "an error in a selector reaches the status",
        {"peerVpcSelector": {"tags": {}}},
        "InvalidSpec",
        "spec.peerVpcSelector.tags: is empty",
    ),
)
def test_a_spec_that_cannot_work(world, spec, reason, says):
    found, message = refusal(world.peering(**spec, **OWNED))

    assert found == reason
    assert says in message


def itself(world):
    return {"peerVpcId": world.vpc}, ["with itself"]


def far_side_of_another_account(world):
    return world.peer() | {"peerSide": {}}, ["role: Accepter"]


def connection_of_another_account(world):
    spec = {"existingPeeringId": world.connection(), "peerOwnerId": "999999999999"}
    return spec, [f"has {OTHER}, but the spec says 999999999999"]


def peered_by_somebody_else(world):
    peer = world.peer()
    theirs = world.cloud.request_peering(world.vpc, peer["peerVpcId"])
    return peer, [f"existingPeeringId: {theirs}"]


def overlapping_secondary_ranges(world):
    world.cloud.add_cidr(world.vpc, "100.64.0.0/16")
    world.cloud.add_role(OTHER, READER)
    peer = world.peer("10.16.0.0/16", "100.64.128.0/17")
    return peer | OWNED, ["100.64.0.0/16", "100.64.128.0/17"]


def network_with_no_rule(world):
    world.network(allow=[])
    return world.peer(), ["no allow rule"]


def table_filled_by_a_prefix_list(world):
    nine = world.cloud.add_prefix_list(ACCOUNT, REGION, [], 9)
    world.cloud.add_route(world.main, nine, world.target("tgw"))
    world.network(quotas={"routesPerTable": 10})
    return world.peer() | {"peerCIDR": "10.16.0.0/16"}, ["10 routes"]


@rows(
    "arrange, reason",
    ("a VPC is not its own peer", itself, "InvalidSpec"),
    ("another account accepts for itself", far_side_of_another_account, "InvalidSpec"),
    ("a connection must be the one described", connection_of_another_account, "ConnectionMismatch"),
    ("AWS allows a pair one connection", peered_by_somebody_else, "DuplicatePair"),
    (
        "AWS refuses any overlap, not only of the first ranges",
        overlapping_secondary_ranges,
        "OverlappingCIDRs",
    ),
    ("a network allows nothing by default", network_with_no_rule, "NotAllowed"),
    ("a prefix list counts as its most entries", table_filled_by_a_prefix_list, "QuotaExceeded"),
)
def test_a_spec_that_does_not_fit_what_is_there(world, arrange, reason):
    spec, words = arrange(world)

    found, message = refusal(world.peering(**spec))

    assert found == reason
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(
    ("quota", "says"), [("peeringsPerVpc", "1 active peerings"), ("tablesPerVpc", "1 route tables")]
)
def test_a_full_quota(quota, says):
    world = World(quotas={quota: 1})
    world.connection("10.99.0.0/16")

    reason, message = refusal(world.peering(**world.peer(), **OWNED))

    assert reason == "QuotaExceeded"
    assert says in message


def test_a_selector_with_no_aws_to_search():
    spec = {"sourceVpcSelector": BY_TAGS, "peerVpcSelector": BY_TAGS}

    reason, message = refusal(World(awsMode="Offline").create(api.PEERING, "db", spec, NAMESPACE))

    assert reason == "Offline"
    assert "give its ID instead" in message
