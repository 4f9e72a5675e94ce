"""Pairs that a mesh does not request, and how fast it requests the others."""

import re

import pytest

from function import api
from function.api.errors import InvalidError, parse
from function.api.mesh import MeshSpec
from function.state import keys
from tests.compose.mesh.estate import (
    NAMESPACES,
    at_rest,
    every_pair,
    tagged,
    until_pairs,
    until_settled,
)
from tests.support.world import ACCOUNT, OTHER, READER, REGION, Peering, manifest

CREATE = "CreateVpcPeeringConnection"


def failed_requests(world):
    return [call.error for call in world.cloud.writes() if call.action == CREATE and call.error]


def test_a_pair_that_overlaps_is_named_and_holds_up_no_other(world, estate):
    a, b, c = estate.vpc(), estate.vpc(), estate.vpc()
    world.cloud.add_cidr(a, "172.16.0.0/16")
    world.cloud.add_cidr(b, "172.16.0.0/20")
    members = [estate.member(v, cidrs=[estate.cidrs[v]]) for v in (a, b, c)]
    mesh = estate.mesh(*members)

    ((pair, trouble),) = until_settled(mesh, 2).items()
    assert (pair, trouble["reason"]) == ({a, b}, "OverlappingCIDRs")
    assert "172.16.0.0/20" in trouble["message"]
    assert mesh.status["phases"] == [
        {"phase": "Ready", "count": 2},
        {"phase": "Refused", "count": 1},
    ]
    estate.assert_peered([(a, c), (b, c)])
    assert len(world.writes(CREATE)) == 2
    world.assert_quiet(150)
    until_pairs(mesh.edit(exceptPairs=[[b, a]]), 2)


def test_an_exception_that_names_no_vpc_of_the_mesh_is_reported(estate):
    a, b, _ = estate.vpcs(3)
    mesh = until_pairs(estate.mesh(exceptPairs=[[a, "vpc-0123abcd"]]), 3)
    assert mesh.warnings.startswith("exceptPairs names vpc-0123abcd, which is not in the mesh")

    assert not until_pairs(mesh.edit(exceptPairs=[[a, b]]), 2).warnings


def test_of_two_spokes_with_one_range_the_newcomer_is_refused(world, estate):
    hub = estate.vpc(tags={})
    old = world.cloud.add_vpc(ACCOUNT, REGION, ["10.9.0.0/16"], "vpc-ffffffff", {"mesh": "prod"})
    mesh = estate.mesh(estate.member(hub, "hub"), tagged(), hubs=["hub"]).until_ready()
    new = estate.vpc(cidr="10.9.0.0/16")

    trouble = until_settled(mesh, 1)[frozenset((hub, new))]
    assert f"since it routes 10.9.0.0/16 to {old}" in trouble["message"]
    assert estate.connections().keys() == {frozenset((hub, old))}


def test_a_route_of_another_tool_refuses_only_its_pair(world, estate):
    a, b, c = estate.vpcs(3)
    gateway = world.cloud.add_target(a, "tgw")
    world.cloud.add_route(world.cloud.main_table(a), estate.cidrs[b], gateway)
    ((pair, trouble),) = until_settled(estate.mesh(), 2).items()
    assert (pair, trouble["reason"]) == ({a, b}, "DestinationTaken")
    assert gateway in trouble["message"]
    assert estate.connections().keys() == {frozenset((a, c)), frozenset((b, c))}


@pytest.mark.parametrize("holder", ["another tool", "the peering team-a/db", "the peering network"])
def test_a_pair_that_another_holds_is_left_alone(world, estate, holder):
    a, b, _ = estate.vpcs(3)
    if "tool" in holder:
        world.cloud.accept(world.cloud.request_peering(b, a))
    elif "team-a" in holder:
        at_rest(world.peering(sourceVpcId=a, peerVpcId=b, peerSide={}))
    else:
        at_rest(estate.mesh(a, b, name="first"))
    (held,), mark = world.cloud.peerings(), len(world.writes())
    mesh = estate.mesh()

    trouble = until_settled(mesh, 2)[frozenset((a, b))]
    assert f"the connection {held}, which belongs to {holder}" in trouble["message"]
    mesh.delete()
    world.run(100)
    assert list(estate.connections().values()) == [held]
    assert held not in estate.touched(mark)[0]


def test_a_pair_that_another_takes_after_it_was_judged_is_left_alone_too(world, estate):
    a, b = estate.vpcs(2)
    mesh = estate.mesh()
    world.run_until(lambda: world.list(api.PEERING))
    world.cloud.accept(held := world.cloud.request_peering(b, a))

    (trouble,) = until_settled(mesh, 0).values()
    assert "list the pair in exceptPairs" in trouble["message"]
    assert (trouble["reason"], len(world.list(api.PEERING))) == ("DuplicatePair", 1)
    mesh.delete()
    world.run(100)
    assert (world.cloud.peerings(), world.writes()) == ({held: "active"}, [])


@pytest.mark.parametrize(
    ("quota", "words"),
    [({"peeringsPerVpc": 2}, "quota of 2 peerings"), ({"routesPerTable": 3}, "quota of 3 routes")],
)
def test_a_quota_refuses_only_the_new_pairs_before_they_are_requested(world, estate, quota, words):
    world.restart_function(quotas=quota)
    hub, _ = estate.vpc(tags={}), estate.vpc()
    mesh = estate.mesh(estate.member(hub, "hub"), tagged(), hubs=["hub"]).until_ready()
    first = estate.connections()
    estate.vpcs(3)

    refused = until_settled(mesh, 2).values()
    assert [each["reason"] for each in refused] == ["QuotaExceeded"] * 2
    assert all(re.search(f"{words}.*transit gateway", each["message"]) for each in refused)
    assert len(world.writes(CREATE)) == 2
    assert first.items() <= estate.connections().items()


def test_requests_stay_under_the_quota_of_pending_ones(world, estate):
    world.cloud.quotas.outstanding_requests = 3
    world.restart_function(quotas={"pendingRequests": 3})
    world.cloud.request_peering(world.vpc, world.peer("172.16.0.0/16")["peerVpcId"])
    vpcs, phases = estate.vpcs(5), set()
    mesh = estate.mesh()

    def is_ready():
        phases.update(each["phase"] for each in mesh.status.get("phases", ()))
        return mesh.ready

    world.run_until(is_ready, 1200)
    estate.assert_peered(every_pair(vpcs))
    assert ("Queued" in phases, failed_requests(world)) == (True, [])


def test_an_account_that_cannot_accept_does_not_use_up_the_quota(world, estate):
    world.restart_function(quotas={"pendingRequests": 3})
    spokes, good, bad = estate.vpcs(2), estate.vpc(tags={}), estate.vpcs(3, OTHER)
    fault = world.cloud.fail("AcceptVpcPeeringConnection", "UnauthorizedOperation", account=OTHER)
    hubs = [estate.member(good, "good"), tagged("bad", OTHER)]
    mesh = estate.mesh(
        tagged(), *hubs, hubs=["good", "bad"], exceptPairs=[["good", "bad"], ["bad", "bad"]]
    )

    world.run_until(lambda: mesh.status.get("readyPairs") == 2 and mesh.status["troubles"])
    assert list(world.cloud.peerings().values()).count("pending-acceptance") == 1
    assert "UnauthorizedOperation" in mesh.status["message"]
    fault.clear()
    until_pairs(mesh, 8, 1800)
    estate.assert_peered((hub, spoke) for hub in (good, *bad) for spoke in spokes)


def test_an_accepter_that_is_refused_holds_up_no_other_spoke_of_its_hub(world, estate):
    hub, _ = estate.vpc(OTHER), estate.vpc()
    mesh = estate.mesh(estate.member(hub, "hub"), tagged(), hubs=["hub"]).until_ready()
    late = estate.vpc()
    world.run_until(lambda: len(world.list(api.PEERING)) == 3)
    gateway = world.cloud.add_target(hub, "tgw")
    world.cloud.add_route(world.cloud.main_table(hub), estate.cidrs[late], gateway)
    until_settled(mesh, 1)
    estate.vpc()
    assert until_settled(mesh, 2).keys() == {frozenset((hub, late))}


def test_a_new_mesh_is_not_ready_while_a_selector_cannot_be_read(world, estate):
    estate.vpcs(2)
    world.cloud.fail("Describe*", "UnauthorizedOperation", "function", OTHER)
    mesh = estate.mesh(tagged(), tagged("far", OTHER))
    world.run_until(lambda: mesh.status.get("readyPairs"))
    assert (mesh.ready, "UnauthorizedOperation" in mesh.status["message"]) == (False, True)


def test_an_account_that_cannot_be_read_holds_up_no_other(world, estate):
    near, far = estate.vpcs(2), estate.vpc(OTHER)
    fault = world.cloud.fail("Describe*", "UnauthorizedOperation", "function", OTHER)
    mesh = estate.mesh(tagged(), far)

    assert {each["reason"] for each in until_settled(mesh, 1).values()} == {"AWSError"}
    estate.assert_peered([near])
    fault.clear()
    mesh.until_ready()


def test_a_member_that_does_not_exist_is_named(estate):
    mesh = estate.mesh(*estate.vpcs(2), tagged("typo", vpcId="vpc-0badbad0"))
    for trouble in until_settled(mesh, 1).values():
        assert trouble["reason"] == "VpcNotFound"
        assert trouble["message"].startswith("the member typo: ")


def test_a_selector_that_matches_nothing_is_not_ready(estate):
    mesh = estate.mesh()
    assert "make no pair" in mesh.until("Routed", "NoPairs")
    assert not mesh.ready
    assert "the member apps adds no VPC" in mesh.warnings


def test_the_rules_of_a_network_apply(world, estate):
    a, b, c = estate.vpcs(3)
    estate.network(a, allow=[{"peerVpcIds": [b]}])
    ((pair, trouble),) = until_settled(estate.mesh(), 2).items()
    assert (pair, trouble["reason"]) == ({a, c}, "NotAllowed")
    assert len(world.writes(CREATE)) == 2


def test_only_a_peering_that_the_mesh_lists_satisfies_require_network(world, estate):
    world.restart_function(requireNetwork=True)
    vpcs = [estate.vpc(), estate.vpc(OTHER)]
    mesh = estate.mesh(*vpcs).until_ready()
    world.assert_quiet(150)
    assert mesh.ready

    real = world.list(api.PEERING, NAMESPACES[OTHER])[0]
    copied = {key: real["metadata"][key] for key in ("ownerReferences", "labels", "annotations")}
    assert keys.MEMBERSHIP in copied["annotations"]
    spec = {"sourceVpcId": world.vpc, **world.peer("172.16.0.0/16")}
    forged = manifest(api.PEERING, real["metadata"]["name"], spec, "team-a", **copied)
    world.apply(forged)
    Peering(world, forged).refused("NetworkRequired")


def test_an_account_without_a_reader_role_is_explained(world, estate):
    world.restart_function(readerRoleName=None)
    mesh = estate.mesh(estate.vpc(), estate.vpc(OTHER))
    assert "readerRoleName is not set" in mesh.until("AWSReachable", "AWSError")
    world.restart_function(readerRoleName=READER)
    mesh.until_ready()


ONE = tagged("a", vpcId="vpc-0a0a0a0a")


@pytest.mark.parametrize(
    ("spec", "error"),
    [
        ({"members": [ONE, ONE]}, "the name a stands 2 times"),
        ({"members": [ONE, ONE | {"name": "b"}]}, "vpc-0a0a0a0a stands 2 times"),
        ({"members": [tagged() | ONE]}, r"members\[0\]: give vpcId or vpcSelector, not both"),
        ({"members": [ONE | {"vpcId": None}]}, r"members\[0\]: give vpcId or vpcSelector"),
        ({"members": [tagged(vpcSelector={})]}, r"vpcSelector.tags: is required"),
        ({"members": [tagged(vpcSelector={"tags": {}})]}, "vpcSelector.tags: is empty"),
        ({"members": [tagged(vpcSelector={"tags": None})]}, "vpcSelector.tags: is empty"),
        ({"members": [tagged(routeTableSelector=None)]}, "routeTableSelector: is empty"),
        ({"members": [ONE] * 201}, "members: has too many entries; the limit is 200"),
        ({"topology": "HubAndSpoke"}, "HubAndSpoke needs hubs"),
        ({"hubs": ["a"]}, "a FullMesh has no hubs"),
        ({"topology": "HubAndSpoke", "hubs": ["b"]}, "hubs names b, which is not in members"),
        ({"exceptPairs": [["a", "b"]]}, "exceptPairs names b, which is no member"),
        ({"exceptPairs": [["a"]]}, r"exceptPairs\[0\]"),
    ],
)
def test_a_bad_spec_is_refused_by_its_field(spec, error):
    with pytest.raises(InvalidError, match=error):
        parse(MeshSpec, {"topology": "FullMesh", "members": [ONE]} | spec, at="spec")


def test_past_the_most_pairs_only_new_ones_are_refused(estate, monkeypatch):
    monkeypatch.setattr("function.compose.mesh.admission.MAX_PAIRS", 1)
    vpcs = estate.vpcs(2)
    mesh = estate.mesh().until_ready()

    estate.vpc()

    assert [each["reason"] for each in until_settled(mesh, 1).values()] == ["TooLarge"] * 2
    estate.assert_peered([vpcs])


def test_past_the_most_vpcs_no_pair_comes_or_goes(world, estate, monkeypatch):
    for module in ("decide", "pairs"):
        monkeypatch.setattr(f"function.compose.mesh.{module}.MAX_VPCS", 2)
    vpcs = estate.vpcs(2)
    mesh = estate.mesh(prune=True).until_ready()

    estate.vpc()
    world.run(400)

    assert "narrow the selectors" in str(mesh.status)
    estate.assert_peered([vpcs])


def test_a_mesh_leaves_a_fifth_of_the_pending_requests_to_others(world, estate):
    world.restart_function(quotas={"pendingRequests": 5})
    hub, _ = estate.vpc(OTHER), estate.vpc()
    estate.mesh(estate.member(hub, "hub"), tagged(), hubs=["hub"]).until_ready()

    world.cloud.fail("AcceptVpcPeeringConnection", "UnauthorizedOperation", account=OTHER)
    estate.vpcs(5)
    world.run(150)

    assert list(world.cloud.peerings().values()).count("pending-acceptance") == 4
