"""plan --base: what a change to live peerings would destroy."""

import itertools
import json

import pytest

from tests.commands.plan.outcomes import GATE, but, deletions, route_changes, verdicts
from tests.commands.shell import invoke
from tests.commands.two_vpcs import PORT, ROLE, SERVER, TwoVpcs
from tests.support.world import ACCOUNT, NAMESPACE, OTHER, Peering

PEER, SOURCE = "10.16.0.0/16", "10.0.0.0/16"


def blackholes(outcome):
    return {(t["id"], route["destination"]) for t in outcome["tables"] for route in t["blackholes"]}


def test_deleting_a_manifest_lists_all_that_goes(review, world):
    network = world.network().document
    s3 = [{"service": "s3", "routeTables": ["a"]}]
    live = world.live(routeTableSelector={}, routeTables=[{"name": "a"}], gatewayEndpoints=s3)
    old, (endpoint,) = [network, live.document], world.cloud.endpoints(world.vpc)

    outcome = review.json(old, [network], "--fail-on-change", code=1)
    text = review.run(old, [network]).stdout

    assert verdicts(outcome) == [("Ready", "Ready"), ("Deleted", "Deleted")]
    assert deletions(outcome) == {live.id, live.table("a"), endpoint}
    assert route_changes(outcome) == {(world.main, "remove", PEER)}
    assert outcome["summary"] == {"add": 0, "change": 0, "destroy": 4}
    assert text.startswith("VpcPeering team-a/db, ")
    assert f"with its routes {PEER} -> {live.id}" in text
    assert f"! to {PEER}, from {world.vpc} (subnets with no table of their own): today" in text
    assert f"the tables of {live.status['peerVpcId']}, which cannot be read" in text
    assert text.endswith("1 ready, 1 deleted. In AWS: 0 to add, 0 to change, 4 to destroy.\n")
    assert [review.run(old, [network], *flags).exit_code for flags in ((), (GATE,))] == [0, 1]


def test_a_lone_peerings_route_goes_and_the_peers_stays_as_a_blackhole(review, world):
    peer = world.peer(account=ACCOUNT)
    live, far = world.peering(**peer).until_ready(), world.cloud.main_table(peer["peerVpcId"])
    world.cloud.add_route(far, SOURCE, live.id)

    outcome = review.json([live.document], [])

    assert (deletions(outcome), route_changes(outcome)) == (
        {live.id},
        {(world.main, "remove", PEER)},
    )
    assert blackholes(outcome) == {(far, SOURCE)}


@pytest.mark.parametrize("governed", [False, True], ids=["lone", "under a network"])
@pytest.mark.parametrize("way", ["accepts", "accepts by ID", "uses ours", "uses another tool's"])
def test_deleting_a_peering_that_owns_only_routes_does_not_pass(review, world, way, governed):
    kept, peer = [world.network().document] if governed else [], world.peer()
    if way == "uses ours":
        owner = world.peering("owner", **peer, manageRoutes=False).accepted().until_ready()
        id_, kept = owner.id, [*kept, owner.document]
    else:
        id_ = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    if foreign := way == "uses another tool's":
        world.cloud.accept(id_)
    spec = {"role": "Accepter", **peer} if way.startswith("accepts") else {}
    spec |= {} if way == "accepts" else {"existingPeeringId": id_}
    live = world.peering(**spec).until_ready()
    old, removal = [*kept, live.document], {(world.main, "remove", PEER)}

    assert route_changes(review.json([*old, *world.composed()], kept, GATE, code=1)) == removal
    # Without the cluster's objects, a route to another tool's connection may be that tool's.
    guessed = review.json(old, kept, GATE, code=3 if foreign else 1)
    assert route_changes(guessed) == (set() if foreign else removal)

    live.delete()
    world.run(60)
    assert (world.cloud.routes(world.main), world.cloud.peerings()) == ({}, {id_: "active"})


def test_removing_peer_side_takes_the_way_back(review, shell, world):
    peer = world.peer(account=ACCOUNT)
    live = world.peering(**peer, peerSide={}).until_ready()
    far, new = world.cloud.main_table(peer["peerVpcId"]), but(live.document, peerSide=None)

    outcome, blind = review.json([live.document], [new]), shell.json("plan", given=[new])

    assert verdicts(outcome) == [("Ready", "Ready"), ("Deleted", "Deleted")]
    assert route_changes(outcome) == {(far, "remove", SOURCE)}
    assert blind["mayDestroyMore"]
    assert f"{SOURCE} in {far}. They go if a peerSide" in blind["results"][0]["notChecked"][0]


def test_an_orphan_destroys_nothing(review, world):
    live = world.live(deletionPolicy="Orphan")

    outcome = review.json([live.document], [], GATE)

    assert not outcome["changed"]
    assert f"it leaves {live.id} in AWS" in outcome["results"][0]["message"]


def test_a_table_that_subnets_use_outlasts_its_peering(review, world):
    live = world.live(routeTables=[{"name": "a"}])
    subnet = world.cloud.add_subnet(world.vpc, "10.0.1.0/24", live.table("a"))

    outcome = review.json([live.document], [])

    assert (deletions(outcome), blackholes(outcome)) == ({live.id}, {(live.table("a"), PEER)})
    assert f"while {subnet} use it" in outcome["results"][0]["warnings"][0]


@pytest.mark.parametrize("deleted", [False, True], ids=["edit", "deletion"])
def test_what_the_api_server_refuses_changes_nothing(review, world, deleted):
    old = world.live(deletionProtection=True).document
    new = [] if deleted else [but(old, region="us-west-2", peerCIDR="10.16.1.0/24")]

    outcome = review.json([old], new, code=1)

    assert verdicts(outcome) == [("Refused", "DeletionProtected" if deleted else "ImmutableField")]
    assert not outcome["changed"]


def test_a_peering_that_a_tightened_rule_froze_still_takes_its_connection_along(review, world):
    network = world.network()
    live = world.live()
    network.edit(allow=[{"namespaces": ["other"]}])
    live.refused("NotAllowed")

    outcome = review.json([network.document, live.document], [network.document], GATE, code=1)

    assert deletions(outcome) == {live.id}
    assert outcome["mayDestroyMore"]


def test_a_peering_that_was_never_applied_is_neither_made_nor_deleted(review, shell, world):
    never = shell.peering(**world.peer(account=ACCOUNT), routeTables=[{"name": "a"}], peerSide={})

    assert review.json([never], [], "--fail-on-change", GATE)["changed"] is False
    assert review.json([never], [never])["summary"] == {"add": 4, "change": 0, "destroy": 0}


def test_a_listing_of_the_cluster_serves_as_the_base(review, world):
    live = world.peering(**world.peer(account=ACCOUNT), peerSide={}).until_ready()

    outcome = review.json(world.list("VpcPeering"), [live.document], GATE, "--fail-on-change")

    assert [result["unchanged"] for result in outcome["results"]] == [True, True]


def test_a_narrowed_import_keeps_the_wide_route_and_says_so(review, world):
    connection = world.connection()
    world.cloud.add_route(world.main, PEER, connection)
    old = world.peering(existingPeeringId=connection, peerCIDR=PEER).until_ready().document
    new = but(old, peerCIDR="10.16.1.0/24")

    guessed = review.json([old], [new], GATE, code=3)
    informed = review.json([old], [new, *world.composed()], GATE)

    assert (
        route_changes(guessed) == route_changes(informed) == {(world.main, "add", "10.16.1.0/24")}
    )
    assert f"{PEER} in {world.main}. They go if" in guessed["results"][0]["notChecked"][0]
    assert informed["results"][0]["notChecked"] == []
    for (result,) in (guessed["results"], informed["results"]):
        assert any(f"no peering asks for {PEER}" in text for text in result["warnings"])
        assert any("aws ec2 delete-route" in step for step in result["nextSteps"])


@pytest.mark.parametrize("existing", [False, True])
def test_a_rename_in_one_sync_is_shown_to_delete_the_connection(review, world, existing):
    network, live = world.network().document, world.live()
    renamed = but(live.document, "orders", existingPeeringId=live.id if existing else None)

    outcome = json.loads(review.run([network, live.document], [network, renamed], "-ojson").stdout)

    assert deletions(outcome) == {live.id}
    assert [route["cuts"] for route in outcome["tables"][0]["routes"]] == [True]
    assert any("movedFrom" in step for step in outcome["results"][2]["advice"])


def test_with_no_base_a_rename_gets_the_same_advice(shell, world):
    live = world.live()

    result = shell.run("plan", given=[but(live.document, "orders")])

    assert "If this is a rename or a move" in result.stdout
    assert 'movedFrom: {name: "db"}' in result.stdout


EDITS = {
    "the peering is deleted": (None, "Blocked"),
    "its range no longer holds the server": ({"peerCIDR": "10.16.9.0/24"}, "Blocked"),
    "the flow goes with its range": ({"peerCIDR": "10.16.9.0/24", "flows": None}, "Blocked"),
    "its range still holds the server": ({"peerCIDR": "10.16.1.0/24"}, None),
    "the flow's default subnets shrink": ({"routeTableSelector": {"tags": {"a": "b"}}}, "Partial"),
}


@pytest.mark.parametrize(("edit", "verdict"), EDITS.values(), ids=EDITS)
def test_it_says_which_flows_break(review, shell, world, edit, verdict):
    vpcs = TwoVpcs(shell, ACCOUNT, state=None)
    table = world.cloud.add_table(vpcs.client.vpc, {"a": "b"})
    world.cloud.add_subnet(vpcs.client.vpc, "10.0.2.0/24", table)
    old = vpcs.peering(peerSide={}, flows=[{"name": "db", "to": SERVER, "port": PORT}])
    world.apply(old)
    Peering(world, old).until_ready()

    result = review.run([old], [but(old, **edit)] if edit else [], *ROLE, "-ojson")

    broken = json.loads(result.stdout)["results"][0]["brokenFlows"]
    expected = [("db", "Reachable", verdict)] if verdict else []
    assert [(flow["name"], flow["before"], flow["after"]) for flow in broken] == expected


def test_with_no_base_a_live_peering_with_no_manifest_is_not_checked(shell, world):
    other = world.cloud.add_vpc(ACCOUNT, "us-west-2", ["10.1.0.0/16"])
    kept = world.live()
    gone = world.peering("gone", sourceVpcId=other, **world.peer()).accepted().until_ready()

    result = shell.run("plan", "--fail-on-change", given=[kept.document])

    assert result.exit_code == 0
    assert f"Not checked: VpcPeering team-a/gone, which is live as {gone.id}" in result.stdout
    assert "No change in AWS" not in result.stdout
    assert shell.run("plan", GATE, given=[kept.document]).exit_code == 3
    assert shell.run("plan", GATE, given=[kept.document, gone.document]).exit_code == 0


def test_a_deletion_that_aws_cannot_be_asked_about_does_not_pass(review, world):
    old = [world.live().document]
    assert verdicts(review.json(old, [], "--offline", GATE, code=3)) == [("Unknown", "Offline")]

    world.cloud.fail("DescribeRouteTables", "UnauthorizedOperation")
    assert verdicts(review.json(old, [], code=3)) == [("Unknown", "AWSError")]


def test_deleting_a_peerings_namespace_does_not_pass(review, world):
    live = world.live().document
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}

    outcome = review.json([namespace, live], [live], GATE, code=3)

    assert "what goes with Namespace team-a" in outcome["notChecked"][-1]


def test_another_kind_is_planned_through_its_composition_or_a_flag(review, carrier):
    platform, xr, status = carrier
    owned = {status["peeringId"], status["routeTables"][0]["id"]}

    assert review.json([*platform, xr], [xr], GATE, code=3)["results"][0]["unchanged"]
    assert deletions(review.json([*platform, xr], platform)) == owned
    assert deletions(review.json([xr], [], "--spec-path", "Environment=spec.peering")) == owned


def test_an_xr_that_loses_its_peering_is_held(review, carrier):
    platform, xr, _ = carrier

    outcome = review.json([*platform, xr], [*platform, but(xr, peering=None)], code=1)

    assert (verdicts(outcome), outcome["changed"]) == ([("Refused", "InvalidSpec")], False)


def test_an_xr_that_is_not_understood_does_not_pass(review, shell, carrier):
    _, xr, _ = carrier

    outcome = review.json([xr], [], GATE, code=3)

    assert "--spec-path Environment=spec.peering" in outcome["notChecked"][0]
    assert "--spec-path Environment=spec.peering" in shell.run("plan", given=[xr]).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--base", "-"), "standard input can be the base or the change, not both"),
        (("--base", "absent"), "absent: cannot read it"),
        (("--spec-path", "spec.peering"), "give a kind and a path"),
        (("--spec-path", "Environment=spec..x"), "specPath"),
    ],
)
def test_bad_input_is_exit_code_2_with_its_cause(flags, message):
    result = invoke("plan", *flags, given=[])

    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("way", ["requester", "accepter", "lone"])
def test_each_sync_of_the_advised_rename_is_planned_to_destroy_nothing(review, world, way):
    others = [] if way == "lone" else [world.network().document]
    peer = world.peer(account=ACCOUNT if way == "requester" else OTHER)
    spec = {"routeTableSelector": {}, "routeTables": [{"name": "a"}], **peer}
    if way == "accepter":
        world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    spec |= {"requester": {"peerSide": {}}, "accepter": {"role": "Accepter"}}.get(way, {})
    live = world.peering(**spec)
    old = (live.accepted() if way == "lone" else live).until_ready().document
    plain = but(old, "orders")
    leaving, heir = but(old, movedTo={"name": "orders"}), but(plain, movedFrom={"name": "db"})
    syncs = [[old], [leaving, heir], [heir], [plain]]

    for before, after in itertools.pairwise([*others, *each] for each in syncs):
        outcome = review.json(before, after, GATE)
        assert (outcome["summary"]["add"], outcome["tables"]) == (0, [])
        assert not any(result["advice"] for result in outcome["results"])
        world.apply(*after)
        if leaving in before:
            live.delete()
        world.run(300)

    assert route_changes(review.json([*others, plain], [*others, but(plain, manageRoutes=False)]))
