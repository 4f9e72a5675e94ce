"""Who is in a mesh, and what happens to the other pairs when that changes."""

import pytest

from function import api
from function.sandbox.kube import Forbidden, Ref
from tests.compose.mesh.estate import (
    NAMESPACES,
    TAGS,
    at_rest,
    every_pair,
    tagged,
    until_pairs,
    until_settled,
)
from tests.support.deletions import delete_namespace, deleted
from tests.support.world import ACCOUNT, FAR_REGION, OTHER


def test_a_mesh_gains_a_member_loses_another_and_leaves_no_trace(world, estate):
    vpcs = [*estate.vpcs(2), estate.vpc(OTHER, FAR_REGION)]
    members = [tagged(), estate.member(vpcs[2], "far")]
    mesh = at_rest(estate.mesh(*members))
    estate.assert_peered(every_pair(vpcs))
    assert mesh.status["phases"] == [{"phase": "Ready", "count": 3}]
    assert {world.cloud.dns_options(id_) for id_ in world.cloud.peerings()} == {(True, True)}
    world.assert_quiet(150)

    first, mark = estate.connections(), len(world.writes())
    vpcs.append(estate.vpc())
    at_rest(until_pairs(mesh, 6))
    estate.assert_peered(every_pair(vpcs))
    named, deleted = estate.touched(mark)
    assert (named & set(first.values()), deleted) == (set(), set())

    second, mark, far = estate.connections(), len(world.writes()), vpcs.pop(2)
    until_pairs(mesh.edit(members=members[:1]), 3)
    world.run(100)
    estate.assert_peered(every_pair(vpcs))
    named, deleted = estate.touched(mark)
    assert named == {id_ for pair, id_ in second.items() if far in pair}
    assert len(deleted) == 6

    mesh.delete()
    world.run(100)
    estate.assert_peered([])
    assert [*world.list(api.PEERING), *world.sets(), *world.list("VPCPeeringConnection")] == []


def test_spokes_reach_their_hubs_and_not_each_other(estate):
    hubs, spokes = estate.vpcs(2, OTHER), estate.vpcs(2)
    left_out = [hubs[0], spokes[0]]
    estate.mesh(tagged(), tagged("hub", OTHER), hubs=["hub"], exceptPairs=[left_out]).until_ready()
    estate.assert_peered(every_pair(hubs + spokes) - {frozenset(spokes), frozenset(left_out)})


def test_reordering_and_renaming_members_writes_nothing(world, estate):
    a, b, c = estate.vpcs(3)
    mesh = at_rest(estate.mesh(a, b, c))
    before = len(world.writes()), {obj["metadata"]["uid"] for obj in world.list(api.PEERING)}

    for change in (
        {"members": [estate.member(v, name) for v, name in zip((c, b, a), "xyz", strict=True)]},
        {"members": [tagged()]},
        {"members": [tagged("renamed", namespace="elsewhere")]},
        {"topology": "HubAndSpoke", "hubs": ["renamed"]},
    ):
        mesh.edit(**change).until_ready()
    world.run(100)

    assert (len(world.writes()), {o["metadata"]["uid"] for o in world.list(api.PEERING)}) == before
    assert f"{a} keeps peerings in the namespace {NAMESPACES[ACCOUNT]}" in mesh.warnings


def test_a_member_narrows_its_ranges_and_its_tables(world, estate):
    a, b = estate.vpcs(2)
    private = world.cloud.add_table(a, {"tier": "private"})
    narrow = {"cidrs": ["10.1.4.0/24"], "routeTableSelector": {"tags": {"tier": "private"}}}
    estate.mesh(estate.member(a, **narrow), b, tags={"team": "net"}).until_ready()
    (id_,) = world.cloud.peerings()
    assert world.all_routes(a) == {world.cloud.main_table(a): {}, private: {"10.2.0.0/16": id_}}
    assert world.all_routes(b) == {world.cloud.main_table(b): {"10.1.4.0/24": id_}}
    assert world.cloud.tags(id_)["team"] == "net"


def test_a_vpc_that_loses_its_tag_keeps_its_peerings_until_prune_is_set(world, estate):
    vpcs = estate.vpcs(3)
    mesh = estate.mesh().until_ready()
    world.cloud.delete_tag(vpcs[0], "mesh")
    world.run(500)
    assert mesh.ready
    assert f"{vpcs[0]} no longer matches the member apps" in mesh.warnings
    estate.assert_peered(every_pair(vpcs))

    until_pairs(mesh.edit(prune=True), 1)
    world.run(60)
    estate.assert_peered([vpcs[1:]])
    assert not mesh.warnings


def test_prune_waits_for_five_minutes_and_starts_again_if_the_tag_returns(world, estate):
    vpcs = estate.vpcs(2)
    estate.mesh(prune=True).until_ready()
    for _ in range(2):
        world.cloud.delete_tag(vpcs[0], "mesh")
        world.run(280)
        estate.assert_peered([vpcs])
        world.cloud.set_tag(vpcs[0], "mesh", "prod")
        world.run(120)
    world.cloud.delete_tag(vpcs[0], "mesh")
    world.run(480)
    estate.assert_peered([])


BAD_READS = {
    "empty": lambda world, _: world.omit("DescribeVpcs"),
    "one left out": lambda world, vpc: world.omit("DescribeVpcs", vpc),
    "failed": lambda world, _: world.cloud.fail("DescribeVpcs", "Unavailable", "function"),
    "denied": lambda world, _: world.cloud.fail("*", "UnauthorizedOperation", "function"),
    "offline": lambda world, _: world.restart_function(awsMode="Offline"),
}


@pytest.mark.parametrize("fault", BAD_READS.values(), ids=BAD_READS)
def test_an_empty_or_failed_read_removes_no_member(world, estate, fault):
    vpcs = estate.vpcs(2)
    mesh = at_rest(estate.mesh(prune=True))
    before = len(world.writes())

    cause = fault(world, vpcs[0])
    world.run(700)
    assert mesh.condition("AWSReachable")["status"] != "True"
    assert (len(world.list(api.PEERING)), mesh.status["unmatched"]) == (2, [])

    cause.clear() if cause else world.restart_function(awsMode="Live")
    mesh.until("AWSReachable", "Reachable")
    mesh.until_ready()
    assert len(world.writes()) == before
    estate.assert_peered([vpcs])


def test_a_vpc_that_is_gone_is_pruned_once_its_peerings_have_ended_too(world, estate):
    vpcs = estate.vpcs(3)
    mesh = estate.mesh(prune=True).until_ready()
    for id_ in world.cloud.peerings(vpcs[0]):
        world.cloud.delete_peering(id_)
    world.omit("DescribeVpcs", vpcs[0])
    until_pairs(mesh, 1)
    assert estate.connections().keys() == {frozenset(vpcs[1:])}


def test_a_pair_that_cannot_be_read_goes_if_except_pairs_has_its_ids(world, estate):
    vpcs = estate.vpcs(3)
    mesh = estate.mesh().until_ready()
    world.omit("DescribeVpcs", vpcs[0])
    mesh.edit(
        members=[tagged("other", vpcSelector={"tags": {"mesh": "*"}})], exceptPairs=[vpcs[:2]]
    )
    world.run(100)
    assert estate.connections().keys() == every_pair(vpcs) - {frozenset(vpcs[:2])}


def test_an_empty_read_after_a_restore_removes_no_member(world, estate):
    vpcs = estate.vpcs(2)
    estate.mesh(prune=True).until_ready()
    world.omit("DescribeVpcs")
    world.restore()
    world.restart_function()
    world.run(500)
    assert len(world.list(api.PEERING)) == 2
    estate.assert_peered([vpcs])


def test_a_hub_that_loses_its_tag_stays_a_hub_until_it_is_pruned(world, estate):
    hub, spoke, other = estate.vpc(tags=TAGS | {"role": "hub"}), estate.vpc(), estate.vpc(tags={})
    by_role = tagged("hub", vpcSelector={"tags": {"role": "hub"}})
    mesh = estate.mesh(by_role, tagged(), other, hubs=["hub", other]).until_ready()
    before = estate.connections()
    world.cloud.delete_tag(hub, "role")
    world.run(100)
    assert estate.connections() == before
    assert "moves to the member apps only if you set prune: true" in mesh.warnings

    until_pairs(mesh.edit(prune=True), 2)
    world.run(30)
    del before[frozenset((hub, spoke))]
    assert (estate.connections(), mesh.status["unmatched"]) == (before, [])


def test_no_edit_of_a_member_takes_the_pairs_of_a_vpc_that_does_not_match(world, estate):
    vpcs = estate.vpcs(2)
    mesh = estate.mesh(estate.member(vpcs[0], "a"), vpcs[1]).until_ready()
    for name, value in (("a", "typo"), ("renamed", "typo"), ("renamed", "another")):
        first = tagged(name, vpcSelector={"tags": {"mesh": value}})
        mesh.edit(members=[first, estate.member(vpcs[1])]).until_ready()
        assert f"{vpcs[0]} no longer matches the member {name}" in mesh.warnings
    estate.assert_peered([vpcs])


def test_a_member_that_is_renamed_and_narrowed_at_once_loses_its_other_vpcs(world, estate):
    hub, kept, _ = estate.vpc(tags={}), estate.vpc(tags=TAGS | {"pci": "y"}), estate.vpc()
    mesh = estate.mesh(hub, tagged(), hubs=[hub]).until_ready()

    mesh.edit(members=[estate.member(hub), tagged("pci", vpcSelector={"tags": {"pci": "y"}})])
    world.run(60)

    estate.assert_peered([(hub, kept)])


def test_a_vpc_that_two_members_match_stays_with_its_own_through_a_rename(world, estate):
    vpcs = [estate.vpc(tags=TAGS | {"pci": "y"}), estate.vpc()]
    pci = tagged("pci", vpcSelector={"tags": {"pci": "y"}}, cidrs=["10.1.4.0/24"])
    estate.mesh(tagged(), pci).until_ready().edit(members=[tagged("workloads"), pci]).until_ready()
    estate.assert_peered([vpcs])


def test_the_pairs_of_a_vpc_that_does_not_match_follow_edits(world, estate):
    hub, spoke = estate.vpc(tags={}), estate.vpc()
    mesh = estate.mesh(hub, tagged(), deletionPolicy="Orphan").until_ready()
    world.cloud.delete_tag(spoke, "mesh")
    narrowed = [estate.member(hub, cidrs=["10.1.4.0/24"]), tagged()]
    mesh.edit(members=narrowed, deletionPolicy="Delete").until_ready()
    world.run(60)
    assert list(world.cloud.routes(world.cloud.main_table(spoke))) == ["10.1.4.0/24"]
    mesh.delete()
    world.run(60)
    estate.assert_peered([])


def test_cidrs_that_leave_a_vpc_nothing_are_a_trouble_and_change_no_route(world, estate):
    vpcs = estate.vpcs(2)
    mesh = estate.mesh().until_ready().edit(members=[tagged(cidrs=["10.1.0.0/16"])])
    (trouble,) = until_settled(mesh, 0).values()
    assert f"not inside {vpcs[1]}" in trouble["message"]
    estate.assert_peered([vpcs])


def test_a_paused_side_is_a_trouble(world, estate):
    estate.vpcs(2)
    mesh = estate.mesh().until_ready()
    pause = {"metadata": {"annotations": {"crossplane.io/paused": "true"}}}
    world.kube.patch(Ref.of(world.list(api.PEERING)[0]), pause, "someone")
    assert [each["reason"] for each in until_settled(mesh, 0).values()] == ["ReconcilePaused"]


def test_a_read_that_is_cached_drops_nothing(world, estate):
    vpcs = estate.vpcs(2)
    mesh = estate.mesh(prune=True).until_ready()
    world.cloud.delete_tag(vpcs[0], "mesh")
    (since,) = (each["since"] for each in world.run_until(lambda: mesh.status["unmatched"]))
    world.run(since + 297 - world.clock.now())
    mesh.edit({"wake": "now"})
    world.run(1)
    world.cloud.set_tag(vpcs[0], "mesh", "prod")
    world.run(100)
    estate.assert_peered([vpcs])


@pytest.mark.parametrize(("was", "now"), [("Delete", "Orphan"), ("Orphan", "Delete")])
def test_a_member_leaves_with_the_policy_of_the_same_edit(world, estate, was, now):
    vpcs = estate.vpcs(3)
    mesh = estate.mesh(*vpcs, deletionPolicy=was).until_ready()
    until_pairs(mesh.edit(members=list(map(estate.member, vpcs[1:])), deletionPolicy=now), 1)
    world.run(420)
    estate.assert_peered(every_pair(vpcs if now == "Orphan" else vpcs[1:]))


def test_a_leaving_side_that_is_being_deleted_is_not_applied_again(world, estate):
    # Applied just as it goes, it would come back, and request its pair anew.
    vpcs = estate.vpcs(2)
    mesh = estate.mesh(*vpcs).until_ready()
    for side in world.list(api.PEERING):
        slow = {"metadata": {"finalizers": [*side["metadata"]["finalizers"], "example.com/slow"]}}
        world.kube.patch(Ref.of(side), slow, "someone")
        world.kube.delete(Ref.of(side))
    mesh.edit(members=[estate.member(vpcs[0])]).until("Routed", "NoPairs", timeout=30)
    assert not mesh.object["spec"]["crossplane"]["resourceRefs"]


def test_a_mesh_adopts_what_an_orphan_of_its_name_has_left(world, estate):
    vpcs = estate.vpcs(3)
    estate.mesh(deletionPolicy="Orphan").until_ready().delete()
    world.run(400)
    before = estate.connections()
    estate.assert_peered(every_pair(vpcs))

    mesh = estate.mesh(tagged(namespace="elsewhere"))
    assert "give the member apps that namespace again" in mesh.until("Routed", "PairsInTrouble")
    mesh.edit(members=[tagged()]).until_ready()
    assert estate.connections() == before
    assert not world.writes("DeleteRoute")


def test_protection_guards_the_mesh_and_stops_no_edit(world, estate):
    vpcs = estate.vpcs(3)
    mesh = estate.mesh(*vpcs, deletionProtection=True).until_ready()
    with pytest.raises(Forbidden, match="cannot delete PeeringMesh prod"):
        mesh.delete()

    until_pairs(mesh.edit(members=list(map(estate.member, vpcs[1:]))), 1, timeout=120)
    world.run(60)
    estate.assert_peered([vpcs[1:]])
    mesh.edit(deletionProtection=False)
    world.run_until(lambda: deleted(mesh), timeout=60)
    world.run(60)
    estate.assert_peered([])


def test_a_protected_meshs_pairs_outlive_a_members_namespace(world, estate):
    vpcs = [*estate.vpcs(2), estate.vpc(OTHER)]
    mesh = at_rest(estate.mesh(*vpcs, deletionProtection=True))
    count = len(world.writes())
    delete_namespace(world, NAMESPACES[ACCOUNT])
    world.run_until(lambda: not world.get("Namespace", NAMESPACES[ACCOUNT]), timeout=60)
    world.run(120)
    assert (mesh.ready, len(world.list(api.PEERING)), world.writes()[count:]) == (True, 6, [])
    estate.assert_peered(every_pair(vpcs))


@pytest.mark.parametrize(("name", "prune"), [("renamed", False), ("renamed", True), ("apps", True)])
def test_a_selector_that_is_edited_to_match_nothing_removes_nothing(world, estate, name, prune):
    hub, spoke = estate.vpc(tags={}), estate.vpc()
    mesh = estate.mesh(hub, tagged(), prune=prune).until_ready()
    mesh.edit(members=[estate.member(hub), tagged(name, vpcSelector={"tags": {"mesh": "typo"}})])
    world.run(400)
    estate.assert_peered([(hub, spoke)])
    assert f"{spoke} no longer matches the member {name}, whose vpcSelector" in mesh.warnings

    mesh.edit(members=[estate.member(hub)])
    world.run(60)
    estate.assert_peered([])


@pytest.mark.parametrize("keep_composed", [True, False])
def test_a_restored_cluster_keeps_every_connection(world, estate, keep_composed):
    vpcs = [*estate.vpcs(2), estate.vpc(OTHER)]
    mesh = estate.mesh(*vpcs).until_ready()
    before = estate.connections()
    world.restore(keep_composed=keep_composed)
    world.controller.restart()
    mesh.until_ready()
    assert (estate.connections(), world.writes("DeleteRoute")) == (before, [])


def test_a_side_that_is_deleted_by_hand_comes_back(world, estate):
    vpcs = estate.vpcs(2)
    mesh = estate.mesh().until_ready()
    for role in ("Accepter", "Requester"):
        (side,) = (s for s in world.list(api.PEERING) if s["spec"]["role"] == role)
        world.kube.delete(Ref.of(side))
        world.run_until(lambda: not mesh.ready)
        mesh.until_ready()
        world.run(200)
        estate.assert_peered([vpcs])


def test_the_retry_annotation_requests_an_ended_pair_again(world, estate):
    vpcs = estate.vpcs(2)
    mesh = estate.mesh().until_ready()
    world.cloud.delete_peering(*world.cloud.peerings())
    assert "was deleted" in mesh.until("Routed", "PairsInTrouble")
    (step,) = world.run_until(lambda: mesh.status["nextSteps"])
    assert step.startswith(
        f"kubectl annotate --overwrite peeringmesh prod {api.RETRY_ANNOTATION}=1"
    )

    mesh.edit({api.RETRY_ANNOTATION: "1"}).until_ready()
    estate.assert_peered([vpcs])


@pytest.mark.parametrize("by", ["its ID", "a hub's tag"])
def test_a_vpc_moves_at_once_to_a_member_that_ranks_higher(world, estate, by):
    hub, spoke, rising = estate.vpc(tags={"role": "hub"}), estate.vpc(), estate.vpc()
    members = [tagged("hub", vpcSelector={"tags": {"role": "hub"}}), tagged()]
    mesh = estate.mesh(*members, hubs=["hub"]).until_ready()

    if by == "its ID":
        mesh.edit(members=[*members, estate.member(rising, "new")], hubs=["hub", "new"])
    else:
        world.cloud.set_tag(rising, "role", "hub")
    until_pairs(mesh, 3, timeout=200)

    estate.assert_peered(every_pair([hub, spoke, rising]))
