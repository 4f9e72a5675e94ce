"""plan --base, when the base is not what is live, or the change is not in the manifests."""

import copy
import json

import pytest

from tests.commands.plan.outcomes import GATE, but, deletions, verdicts
from tests.support.world import ACCOUNT


def doubts(outcome):
    every = (outcome, *outcome["results"])
    return "\n".join(what for each in every for what in each["notChecked"])


@pytest.mark.thorough
@pytest.mark.parametrize("field", ["peerVpcId", "sourceVpcId"])
def test_an_edit_that_the_api_server_refused_hides_no_deletion(review, world, field):
    live = world.live()
    other = world.peer("10.17.0.0/16", account=ACCOUNT)["peerVpcId"]
    merged = but(live.document, **{field: other})

    if field == "peerVpcId":
        assert deletions(review.json([merged], [], GATE, code=1)) == {live.id}
        revert = review.json([merged], [live.document], GATE, "--fail-on-change")
        assert verdicts(revert) == [("Ready", "Ready")]
    else:
        assert f"{live.id}, which team-a/db made" in doubts(review.json([merged], [], GATE, code=3))


def test_resuming_or_deleting_a_paused_peering_does_not_pass(review, world):
    live = world.peering(**world.peer(account=ACCOUNT), peerSide={}).until_ready()
    resumed = but(live.document, peerSide=None, deletionPolicy="Orphan")
    paused = but(live.pause().document, peerSide=None, deletionPolicy="Orphan")

    review.json([paused], [paused], GATE)
    for new in ([resumed], []):
        assert "while it was paused" in doubts(review.json([paused], new, GATE, code=3))
    informed = review.json([paused], [resumed, *world.composed()], GATE, code=3)
    assert "They go if a peerSide" in doubts(informed)


def test_mending_a_refused_edit_that_removed_peer_side_does_not_pass(review, world):
    live = world.peering(**world.peer(account=ACCOUNT), peerSide={}).until_ready()
    mended = but(live.document, peerSide=None)
    refused = but(mended, peerCIDR="10.99.0.0/24")

    assert "They go if a peerSide" in doubts(review.json([refused], [mended], GATE, code=3))


def test_a_route_that_may_be_older_than_its_peering_is_shown_with_that_doubt(review, world):
    network, id_ = world.network(allow=[{"allowTakeOwnership": True}]), world.connection()
    world.cloud.add_route(world.main, "10.16.0.0/16", id_)
    owner = world.peering(existingPeeringId=id_, takeOwnership=True, manageRoutes=False)
    kept = [network.document, owner.until_ready().document]
    old = [*kept, world.peering("user", existingPeeringId=id_).until_ready().document]

    assert "which are shown as removed" in doubts(review.json(old, kept, GATE, code=1))
    assert not review.json(old, [*kept, *world.composed()], GATE)["changed"]


def test_the_change_that_mends_an_invalid_manifest_is_planned(review, world):
    good = world.live().document
    bad = but(good, peerCidr="10.16.0.0/16")

    assert verdicts(review.json([bad], [good])) == [("Ready", "Ready")]
    assert "the base's is invalid" in doubts(review.json([bad], [good], GATE, code=3))


@pytest.mark.parametrize(
    ("name", "flags", "way"),
    [("kustomization.yaml", ("-R",), "`kustomize build`"), ("team/db.yaml", (), "--recursive")],
)
def test_a_change_to_a_file_that_is_not_read_does_not_pass(
    shell, world, tmp_path, name, flags, way
):
    network = json.dumps(world.network().document)
    for folder, text in (("old", "resources: [a.yaml]"), ("new", "resources: []")):
        (tmp_path / folder / "team").mkdir(parents=True)
        (tmp_path / folder / "network.yaml").write_text(network)
        (tmp_path / folder / name).write_text(text)

    def plan(new):
        return shell.run("plan", GATE, *flags, "--base", str(tmp_path / "old"), str(tmp_path / new))

    changed, same = plan("new"), plan("old")
    assert (changed.exit_code, same.exit_code) == (3, 0)
    assert f"the change to {name}, which plan does not read" in changed.stdout
    assert way in same.stdout


def test_a_change_of_composition_does_not_pass(review, carrier):
    (definition, composition), xr, status = carrier
    platform, stepless = [definition, composition], copy.deepcopy(composition)
    stepless["spec"]["pipeline"] = [{"step": "a", "functionRef": {"name": "another"}}]

    flag = ("--spec-path", "Environment=spec.peering")
    removed = review.json([*platform, xr], [definition, stepless, xr], *flag, GATE, code=1)
    assert status["peeringId"] in deletions(removed)
    elsewhere = review.json(platform, [definition, stepless], GATE, code=3)
    assert "any other Environment" in doubts(elsewhere)
    for choice in ({"compositionRef": {"name": "a"}}, {"compositionSelector": {"a": "b"}}):
        moved = review.json([*platform, xr], [*platform, but(xr, crossplane=choice)], GATE, code=3)
        assert "whether the new Composition of Environment" in doubts(moved)


def test_deleting_a_namespace_whose_peerings_are_elsewhere_does_not_pass(review):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team-z"}}

    assert "what goes with Namespace team-z" in doubts(review.json([namespace], [], GATE, code=3))


def test_offline_it_says_that_nothing_was_compared(review, world):
    old = world.live().document

    assert "as if it were new" in doubts(review.json([old], [old], "--offline"))


def test_reverting_a_finished_move_gets_the_advice_on_renaming(review, world):
    live = world.live()
    plain = live.document
    heir = world.peering("orders", **plain["spec"], movedFrom={"name": "db"})
    live.edit(movedTo={"name": "orders"})
    heir.until_ready()

    result = review.run([live.document, heir.document], [plain], GATE)

    assert result.exit_code == 1
    assert 'movedFrom: {name: "orders"}' in result.stdout
