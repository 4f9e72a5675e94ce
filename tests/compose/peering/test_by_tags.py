"""A peering's VPCs, found by their tags."""

import pytest

from function import api
from tests.support.world import ACCOUNT, FAR_REGION, NAMESPACE, OTHER, REGION

APP, DB = {"tags": {"role": "app"}}, {"tags": {"role": "d*"}}


def vpc(world, number, account=ACCOUNT, region=REGION, **tags):
    return world.cloud.add_vpc(account, region, [f"10.{number}.0.0/16"], tags=tags)


def by_tags(world, **spec):
    spec = {"sourceVpcSelector": APP, "peerVpcSelector": DB} | spec
    return world.create(api.PEERING, "db", {k: v for k, v in spec.items() if v}, NAMESPACE)


def listings(world):
    calls = (call for call in world.cloud.calls if call.action == "DescribeVpcs")
    return sum(call.caller.party == "function" and "Filters" not in call.params for call in calls)


def test_both_vpcs_are_found_and_then_pinned(world):
    source, peer = vpc(world, 1, role="app"), vpc(world, 2, role="db")
    peering = by_tags(world, peerSide={}).until_ready()
    assert world.cloud.peering_vpcs(peering.id) == (source, peer)

    before = len(world.writes()), listings(world)
    world.cloud.delete_tag(source, "role")
    world.cloud.delete_tag(peer, "role")
    vpc(world, 3, role="app"), vpc(world, 4, role="db")
    world.run(300)
    world.restore()
    peering.until_ready()
    assert (peering.status["sourceVpcId"], peering.status["peerVpcId"]) == (source, peer)
    assert (len(world.writes()), listings(world)) == before


def test_a_peer_is_found_in_its_own_account_and_region(world):
    vpc(world, 1, role="app"), vpc(world, 2, role="db"), vpc(world, 3, OTHER, role="db")
    peer = vpc(world, 4, OTHER, FAR_REGION, role="db")
    peering = by_tags(world, peerOwnerId=OTHER, peerRegion=FAR_REGION)
    assert peering.refused("AWSError").startswith("peerVpcSelector: ")

    world.join(OTHER)
    assert peering.accepted().until_ready().status["peerVpcId"] == peer


@pytest.mark.parametrize(("field", "role"), [("source", "app"), ("peer", "db")])
def test_no_match_waits_and_two_are_listed(world, field, role):
    vpc(world, 1, role="db" if role == "app" else "app")
    peering = by_tags(world)
    assert peering.refused("VpcNotFound").startswith(f"{field}VpcSelector: no VPC of ")

    one, two = vpc(world, 2, role=role, Name="blue"), vpc(world, 3, role=role)
    message = peering.refused("AmbiguousSelector")
    assert f"{one} (blue)" in message
    assert two in message
    assert message == peering.status["message"]
    assert not world.writes()

    world.cloud.delete_tag(one, "role")
    assert peering.until_ready().status[f"{field}VpcId"] == two


def test_a_cached_listing_pins_nothing(world):
    vpc(world, 1, role="app"), vpc(world, 2, role="db")
    spec = {"sourceVpcSelector": {"tags": {"role": "none"}}, "peerVpcSelector": DB}
    world.create(api.PEERING, "warm", spec, NAMESPACE).refused("VpcNotFound")
    vpc(world, 3, role="db")
    by_tags(world).refused("AmbiguousSelector")
    assert not world.writes()


def test_a_source_in_another_account_is_found_through_its_network(world):
    world.join(OTHER)
    world.ack.accounts |= {NAMESPACE: OTHER, "network": OTHER}
    source, _ = vpc(world, 1, OTHER, role="app"), vpc(world, 2, OTHER, role="app")
    peer = vpc(world, 3, OTHER, role="db")
    world.network(vpcId=source, accountId=OTHER)
    peering = by_tags(world).until_ready()
    assert world.cloud.peering_vpcs(peering.id) == (source, peer)


def test_the_setting_names_the_account_of_a_source_with_no_network(world):
    world.join(OTHER)
    world.ack.accounts[NAMESPACE] = OTHER
    world.restart_function(sourceAccountId=OTHER)
    vpc(world, 1, role="app")
    ends = vpc(world, 2, OTHER, role="app"), vpc(world, 3, OTHER, role="db")
    assert world.cloud.peering_vpcs(by_tags(world).until_ready().id) == ends


def test_a_network_judges_the_match_and_hides_what_it_does_not_allow(world):
    source, allowed = vpc(world, 1, role="app"), vpc(world, 2, role="db")
    secret = vpc(world, 3, role="db")
    world.network(vpcId=source, allow=[{"peerVpcIds": [allowed]}])
    peering = by_tags(world)
    message = peering.refused("AmbiguousSelector")
    assert f"{allowed}, 1 that this namespace may not use" in message

    world.cloud.delete_tag(allowed, "role")
    assert secret not in message + peering.refused("NotAllowed")
    assert not world.writes()


def test_a_source_that_the_namespace_may_not_use_is_not_named(world):
    source, _ = vpc(world, 1, role="app"), vpc(world, 2, role="db")
    world.network("secret", vpcId=source, allow=[{"namespaces": ["other"]}])
    peering = by_tags(world)
    assert peering.refused("NotAllowed").startswith("sourceVpcSelector: ")
    assert not any(word in str(peering.status) for word in (source, "secret"))
