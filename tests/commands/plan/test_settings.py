"""plan, when its settings are not the cluster's."""

import json

import pytest
import yaml

from function import api
from function.state.keys import OWNER_TAG
from tests.commands.plan.outcomes import GATE, RECIPE, but, verdicts
from tests.commands.two_vpcs import ROLE
from tests.compose.mesh.estate import Estate, until_pairs
from tests.install import tools
from tests.support.world import ACCOUNT, NAMESPACE, World

CLUSTER = "prod-eu"
CURE = f"set OPERATOR_NAME={CLUSTER}, or give --operator-name {CLUSTER}"
MISNAMED = ("Unknown", "OtherOperatorName")
TABLE = {"routeTables": [{"name": "a"}]}


@pytest.fixture
def world():
    return World(operatorName=CLUSTER, validate=False)


def requester(world):
    return [world.live().document]


def by_selector(world):
    peer = world.peer(account=ACCOUNT)
    world.cloud.set_tag(peer.pop("peerVpcId"), "tier", "db")
    selector = {"tags": {"tier": "db"}}
    return [world.peering(**peer, peerVpcSelector=selector).until_ready().document]


def claim(world):
    return [world.live(kind=api.CLAIM).document]


def taken_over(world):
    network = world.network(allow=[{"allowTakeOwnership": True}])
    owner = world.peering(existingPeeringId=world.connection(), takeOwnership=True)
    return [network.document, owner.until_ready().document]


def user_with_a_table(world):
    return [world.peering(existingPeeringId=world.connection(), **TABLE).until_ready().document]


def accepter_with_a_table(world):
    peer = world.peer()
    world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    return [world.peering(role="Accepter", **peer, **TABLE).until_ready().document]


def network_with_an_endpoint(world):
    endpoint = {"service": "s3", "routeTableSelector": {}}
    return [world.network(gatewayEndpoints=[endpoint]).until_ready().document]


def mesh(world):
    estate = Estate(world)
    estate.vpcs(2)
    return [until_pairs(estate.mesh(), 1).document]


@pytest.mark.parametrize(
    "make",
    [
        requester,
        by_selector,
        claim,
        taken_over,
        user_with_a_table,
        accepter_with_a_table,
        network_with_an_endpoint,
        mesh,
    ],
)
def test_what_is_live_under_another_name_is_noticed(shell, review, world, make):
    live = make(world)
    world.run(120)  # The DNS option follows the routes.

    for flags in (ROLE, (*ROLE, GATE)):
        for outcome in (
            shell.json("plan", *flags, given=live, code=3),
            review.json(live, live, *flags, code=3),
            review.json(live, live[:-1], *flags, code=3),
        ):
            assert verdicts(outcome) == [MISNAMED]
            assert CURE in outcome["results"][0]["message"]
            assert (outcome["otherSettings"], outcome["tables"]) == (["OPERATOR_NAME"], [])

    cured = review.json(live, live, *ROLE, GATE, "--operator-name", CLUSTER)
    assert (cured["otherSettings"], cured["changed"]) == ([], False)


@pytest.mark.parametrize("output", ["text", "markdown", "mermaid"])
def test_each_format_has_the_cure_and_no_verdict_that_the_name_caused(shell, world, output):
    result = shell.run("plan", "-o", output, given=requester(world))

    words = " ".join(result.output.split())
    assert (result.exit_code, CURE in words) == (3, True)
    assert "No plan: it ran with another OPERATOR_NAME than the cluster's." in words
    assert "DuplicatePair" not in words


def test_a_name_from_a_composition_is_to_be_changed_there(shell, carrier):
    (definition, composition), xr, _ = carrier
    composition["spec"]["pipeline"][0]["input"]["operatorName"] = "stale"

    outcome = shell.json("plan", given=[definition, composition, xr], code=3)

    assert f"operatorName: {CLUSTER} in its Composition's Input" in outcome["results"][0]["message"]


@pytest.mark.parametrize("tagged", [True, False], ids=["requested", "existing"])
def test_another_clusters_namesake_with_another_peer_is_not_this_peering(shell, world, tagged):
    spec = TABLE | {"gatewayEndpoints": [{"service": "s3"}]}
    if tagged:
        world.live(**spec, manageRoutes=False)
    else:
        world.peering(existingPeeringId=world.connection(), **spec).until_ready()
    ours = shell.peering(**world.peer("10.17.0.0/16", account=ACCOUNT), **TABLE)

    assert verdicts(shell.json("plan", GATE, given=[ours])) == [("Ready", "Ready")]


@pytest.mark.parametrize("way", ["other VPCs", "accepts", "uses"])
def test_a_namesake_that_does_not_own_the_connection_is_not_this_peering(shell, world, way):
    peer = world.peer(account=ACCOUNT)
    theirs = world.peering(**peer).until_ready()
    third = world.peer("10.9.0.0/16", account=ACCOUNT)["peerVpcId"]
    back = peer | {"sourceVpcId": peer["peerVpcId"], "peerVpcId": world.vpc}
    spec = {
        "other VPCs": peer | {"sourceVpcId": third},
        "accepts": back | {"role": "Accepter"},
        "uses": {"existingPeeringId": theirs.id},
    }[way]

    assert verdicts(shell.json("plan", given=[shell.peering(**spec)])) == [("Ready", "Ready")]


def test_another_clusters_mesh_of_the_same_name_and_other_vpcs_is_not_this_mesh(shell, world):
    estate = Estate(world)
    shared, theirs, ours = estate.vpcs(3)
    live = until_pairs(estate.mesh(shared, theirs), 1).document

    given = [but(live, members=[estate.member(shared), estate.member(ours)])]

    assert verdicts(shell.json("plan", given=given)) == [("Ready", "Ready")]


def test_a_connection_that_confirms_the_name_outweighs_a_namesakes_endpoint(shell, world):
    (theirs,), ours = network_with_an_endpoint(world), world.live()
    world.cloud.set_tag(ours.id, OWNER_TAG, f"staging/{NAMESPACE}/db")
    given = [but(theirs, gatewayEndpoints=None), ours.document]

    outcome = shell.json("plan", "--operator-name", "staging", given=given)

    assert verdicts(outcome) == [("Ready", "Ready")] * 2


def test_a_change_may_take_a_connection_over_from_another_clusters_namesake(review, shell, world):
    theirs, network = world.live(), shell.network(allow=[{"allowTakeOwnership": True}])
    ours = shell.peering(existingPeeringId=theirs.id, takeOwnership=True)

    outcome = review.json([network], [network, ours])

    assert OWNER_TAG in outcome["results"][1]["changes"][0]["detail"]


def test_a_tag_that_no_cluster_could_have_written_is_not_offered_as_a_name(shell, world):
    live = world.live()
    world.cloud.set_tag(live.id, OWNER_TAG, f"$(x)/{NAMESPACE}/db")

    outcome = shell.json("plan", given=[live.document], code=1)

    assert verdicts(outcome) == [("Refused", "DuplicatePair")]


def test_a_listing_shows_that_the_cluster_requires_networks(review, shell, world):
    world.restart_function(requireNetwork=True)
    refused = world.peering(**world.peer(account=ACCOUNT))
    refused.refused("NetworkRequired")
    listing, new = world.list(api.PEERING), [refused.document]

    outcome = review.json(listing, new, code=3)

    assert outcome["otherSettings"] == ["REQUIRE_NETWORK"]
    assert "give --require-network" in outcome["results"][0]["message"]
    cured = review.json(listing, new, "--require-network")
    assert cured["results"][0]["asBefore"]
    assert verdicts(cured) == [("Refused", "NetworkRequired")]
    # With its network, the peering is planned alike under either setting.
    assert review.json(listing, [shell.network(), *new])["otherSettings"] == []


@pytest.mark.parametrize(("flags", "told"), [((), True), (("--no-require-network",), False)])
def test_it_says_when_it_only_assumes_that_no_network_is_required(shell, world, flags, told):
    given = [shell.peering(**world.peer(account=ACCOUNT))]

    outcome = shell.json("plan", *flags, given=given)

    assert ("REQUIRE_NETWORK" in json.dumps(outcome["notChecked"])) is told


def test_the_workflow_has_each_setting_of_the_install():
    installed, workflow = tools.environment(), yaml.safe_load(RECIPE.read_text())["env"]
    del installed["METRICS_ADDRESS"], workflow["MANIFESTS"]  # Neither is a setting of the other.

    assert workflow == installed
