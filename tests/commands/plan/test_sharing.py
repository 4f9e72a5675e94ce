"""plan of peerings that share a connection, which goes with the last of them."""

import pytest

from function.state import keys
from tests.commands.plan.outcomes import GATE, but, deletions, verdicts
from tests.support.world import ACCOUNT


def _shared(world, by_id=False):
    network, peer = world.network().document, world.peer(account=ACCOUNT)
    owner = world.peering(**peer).until_ready()
    spec = {"existingPeeringId": owner.id} if by_id else peer
    user = world.peering("db", "team-b", **spec).until_ready()
    world.run(60)
    return network, owner, user


@pytest.mark.parametrize("informed", [False, True], ids=["manifests", "with objects"])
@pytest.mark.parametrize("by_id", [False, True], ids=["joined", "by its ID"])
@pytest.mark.parametrize("order", [1, -1], ids=["owner first", "user first"])
def test_the_connection_is_shown_to_go_with_its_last_user(review, world, order, by_id, informed):
    network, owner, user = _shared(world, by_id)
    id_, both = owner.id, [network, *[owner.document, user.document][::order]]
    rest = [network, user.document]

    def plan(old, new, *flags, code=0):
        return review.json([*old, *(world.composed() if informed else ())], new, *flags, code=code)

    plan(both, both, GATE, "--fail-on-change")
    plan(both, [network, owner.document], GATE, "--fail-on-change")
    assert plan(both, rest, GATE)["summary"] == {"add": 0, "change": 1, "destroy": 0}
    owner.delete()
    world.run(150)
    plan(rest, rest, GATE, "--fail-on-change")
    assert deletions(plan(rest, [network], GATE, code=1)) == {id_}
    user.delete()
    world.run(150)
    assert world.cloud.peerings() == {id_: "deleted"}


def test_deleting_all_users_at_once_may_destroy_the_connection(review, world):
    network, owner, user = _shared(world)

    outcome = review.json([network, owner.document, user.document], [network])

    assert (deletions(outcome), outcome["mayDestroyMore"]) == (set(), True)
    assert f"whether {owner.id} goes" in str(outcome["results"])


def test_a_user_does_not_inherit_from_an_owner_that_was_only_not_given(shell, world):
    network, _, user = _shared(world)

    assert not shell.json("plan", given=[network, user.document])["changed"]


@pytest.mark.parametrize("tag", [keys.CLUSTER_TAG, keys.HERITABLE_TAG])
def test_the_clusters_own_tags_are_no_change(shell, world, tag):
    network, owner, _ = _shared(world)
    assert tag in world.cloud.tags(owner.id)

    shell.json("plan", "--fail-on-change", given=[network, owner.document])


@pytest.mark.parametrize("governed", [False, True], ids=["lone", "under a network"])
def test_with_no_base_a_new_name_gets_advice_that_works(shell, world, governed):
    kept = [world.network().document] if governed else []
    live = world.peering(**world.peer(account=ACCOUNT), tags={"a": "b"}).until_ready()
    id_, renamed = live.id, but(live.document, "orders")

    result = shell.json("plan", GATE, given=[*kept, renamed], code=3 if governed else 1)
    advice = " ".join(result["results"][-1]["advice"])
    assert ('movedTo: {name: "orders"}' in advice, 'movedFrom: {name: "db"}' in advice) == (1, 1)

    moving = [
        but(live.document, movedTo={"name": "orders"}),
        but(renamed, movedFrom={"name": "db"}),
    ]
    for step in (moving, moving[1:]):
        outcome = shell.json("plan", GATE, given=[*kept, *step])
        assert set(verdicts(outcome)) == {("Ready", "Ready")}
        world.apply(*step)
        world.run(200)
    live.delete()
    world.run(200)
    assert (world.cloud.peerings(), world.writes("DeleteRoute")) == ({id_: "active"}, [])


@pytest.mark.parametrize("by_id", [False, True], ids=["joined", "by its ID"])
def test_a_new_range_that_the_peerings_skip_is_no_change(review, world, by_id):
    network, owner, user = _shared(world, by_id)
    world.cloud.add_route(world.main, "10.100.0.0/14", world.target("tgw"))
    world.cloud.add_cidr(owner.status["peerVpcId"], "10.101.0.0/16")
    world.run(150)
    assert user.status["skippedCIDRs"] == ["10.101.0.0/16"]
    live = [network, owner.document, user.document]

    assert set(verdicts(review.json(live, live, "--fail-on-change"))) == {("Ready", "Ready")}


def test_a_rename_in_one_change_destroys_though_sharing_is_allowed(review, world):
    network, live = world.network().document, world.peering(**world.peer(account=ACCOUNT))
    old = live.until_ready().document

    outcome = review.json([network, old], [network, but(old, "orders")], GATE, code=1)

    assert deletions(outcome) == {live.id}
    assert "movedTo" in str(outcome["results"][-1]["advice"])
