"""plan: its answer is what the function then does."""

import json
import re

import pytest
import yaml

from function.state import ack
from tests.commands.plan.outcomes import route_changes, verdicts
from tests.commands.shell import ODD_NAME, invoke
from tests.support.world import ACCOUNT, NAMESPACE, OTHER, READER, REGION, Peering, manifest

PEER = "10.16.0.0/16"
NO_CREDENTIALS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def test_the_plan_is_what_the_function_then_does(shell, world):
    cloud = world.cloud
    cloud.add_role(OTHER, READER)
    private = [cloud.add_table(world.vpc, {"tier": "private"}) for _ in range(6)]
    nat = world.target("nat")
    documents = [
        shell.network(),
        shell.peering(
            **world.peer(PEER, "10.17.0.0/16"),
            routeTableSelector={"tags": {"tier": "private"}},
            routeTables=[{"name": "a", "routes": [{"destination": "0.0.0.0/0", "target": nat}]}],
            gatewayEndpoints=[{"service": "s3", "routeTables": ["a"]}],
        ),
    ]
    outcome = shell.json("plan", "--reader-role", READER, given=documents)

    world.apply(*documents)
    peering = Peering(world, documents[1]).accepted().until_ready()
    real = {"pcx-new1": peering.id, "rtb-new1": peering.table("a")}
    planned = {
        real.get(table["id"], table["id"]): {
            route["destination"]: real.get(route["target"], route["target"])
            for route in table["routes"]
            if not route["target"].startswith("vpce-")
        }
        for table in outcome["tables"]
    }
    assert planned.keys() == {*private, peering.table("a")}
    assert planned == {
        table: {to: target for to, target in routes.items() if not to.startswith("pl-")}
        for table, routes in world.all_routes().items()
        if routes
    }
    assert {(o["kind"], o["name"]) for r in outcome["results"] for o in r["objects"]} == {
        (obj["kind"], re.sub("(?<=-routes-).*", "*", obj["metadata"]["name"]))
        for obj in world.composed()
    }
    assert outcome["results"][1]["assumptions"] == [f"account {OTHER} accepts pcx-new1"]
    again = shell.json("plan", "--reader-role", READER, "--fail-on-change", given=documents)
    assert again["changed"] is False


def test_it_shows_the_traffic_that_changes_its_path(shell, world):
    nat, tgw = world.target("nat"), world.target("tgw")
    world.cloud.add_route(world.main, "0.0.0.0/0", nat)
    world.cloud.add_route(world.main, "10.16.9.0/24", tgw)
    bare = world.cloud.add_table(world.vpc, {"Name": ODD_NAME})
    subnet = world.cloud.add_subnet(world.vpc, "10.0.1.0/24", bare)
    given = [shell.peering(**world.peer(), peerCIDR=PEER, gatewayEndpoints=[{"service": "s3"}])]

    result = shell.run("plan", given=given)

    assert result.exit_code == 0
    assert f"Assumed: account {OTHER} accepts pcx-new1" in result.stdout
    for traffic in (
        f"today by the NAT gateway {nat}, then by the peering pcx-new1; except traffic to"
        " 10.16.9.0/24",
        f"today by the NAT gateway {nat}, then by the endpoint vpce-new1",
        "today dropped, then by the peering pcx-new1",
        f"used by {subnet}",
        "[bold]x[/] \\x1b[2J\\u202e",
    ):
        assert traffic in result.stdout
    assert "\x1b" not in result.stdout
    assert shell.run("plan", "--fail-on-change", given=given).exit_code == 1


@pytest.mark.parametrize("with_objects", [False, True])
def test_a_live_peering_shows_no_change(shell, world, with_objects):
    world.ack.default_tags = True
    live = world.live(
        routeTableSelector={}, routeTables=[{"name": "a"}], gatewayEndpoints=[{"service": "s3"}]
    )
    world.run(60)

    outcome = shell.json("plan", given=[live.object, *world.composed() * with_objects])

    (result,) = outcome["results"]
    assert (result["verdict"], result["peeringId"]) == ("Ready", live.id)
    assert (outcome["changed"], result["assumptions"], result["notChecked"]) == (False, [], [])
    assert all(obj["adopts"] for obj in result["objects"] if obj["kind"] != "PeeringRouteSet")


def test_an_edit_shows_its_removals_once_the_clusters_objects_are_given(shell, world):
    network = world.network()
    live = world.live(routeTableSelector={}, routeTables=[{"name": "a"}])
    world.run(60)
    owned = live.table("a")
    spec = live.document["spec"] | {"peerCIDR": "10.16.1.0/24", "routeTables": []}
    given = [network.document, live.document | {"spec": spec}]

    blind = shell.json("plan", given=given)
    informed = shell.json("plan", given=[*given, *world.composed()])

    assert f"{PEER} in {world.main}" in blind["results"][1]["notChecked"][0]
    assert not any("stays" in warning for warning in blind["results"][1]["warnings"])
    assert route_changes(informed) == {
        (world.main, "add", "10.16.1.0/24"),
        (world.main, "remove", PEER),
    }
    assert [(c["action"], c["id"]) for c in informed["results"][1]["changes"]] == [
        ("delete", owned)
    ]


def test_manifests_are_judged_against_each_other(shell, world):
    first, rival = world.peer(), world.peer()
    given = [
        shell.network(allow=[{"namespaces": ["team-*"]}], allowConnectionSharing=False),
        shell.peering("first", **first, peerCIDR=PEER),
        shell.peering("again", "team-b", **first),
        shell.peering("rival", "team-c", **rival, peerCIDR=PEER),
        shell.peering("stranger", "guest", **world.peer("10.20.0.0/16")),
    ]

    outcome = shell.json("plan", given=given, code=1)

    assert verdicts(outcome)[1:] == [
        ("Ready", "Ready"),
        ("Refused", "DuplicatePair"),
        ("Blocked", "DestinationTaken"),
        ("Refused", "NotAllowed"),
    ]
    assert [r["target"] for t in outcome["tables"] for r in t["routes"]] == ["pcx-new1"]


def test_two_lone_peerings_share_a_table(shell, world):
    given = [
        shell.peering(name, **world.peer(cidr), peerCIDR=cidr)
        for name, cidr in (("a", PEER), ("b", "10.17.0.0/16"))
    ]

    outcome = shell.json("plan", given=given)

    assert verdicts(outcome) == [("Ready", "Ready")] * 2
    assert route_changes(outcome) == {(world.main, "add", to) for to in (PEER, "10.17.0.0/16")}


def test_a_peer_that_cannot_be_read_leaves_its_ranges_unknown(shell, world):
    outcome = shell.json("plan", given=[shell.peering(**world.peer())])

    assert verdicts(outcome) == [("Unknown", "PeerUnreadable")]
    assert outcome["tables"] == []


def test_overlap_is_refused_before_anything_is_made(shell, world):
    given = [shell.peering(**world.peer("10.0.128.0/17", account=ACCOUNT))]

    outcome = shell.json("plan", given=given, code=1)

    assert verdicts(outcome) == [("Refused", "OverlappingCIDRs")]
    assert not outcome["changed"]


def test_peer_side_routes_both_vpcs_with_no_assumption(shell, world):
    peer = world.peer(account=ACCOUNT, region="us-east-1")

    outcome = shell.json("plan", given=[shell.peering(**peer, peerSide={})])

    assert verdicts(outcome) == [("Ready", "Ready")] * 2
    assert not any(result["assumptions"] for result in outcome["results"])
    assert route_changes(outcome) == {
        (world.main, "add", PEER),
        (world.cloud.main_table(peer["peerVpcId"]), "add", "10.0.0.0/16"),
    }


@pytest.mark.parametrize("requested", [False, True])
def test_an_accepter_assumes_a_request_only_if_there_is_none(shell, world, requested):
    peer = world.peer()
    if requested:
        world.cloud.request_peering(peer["peerVpcId"], world.vpc)

    outcome = shell.json("plan", given=[shell.peering(**peer, role="Accepter", peerCIDR=PEER)])

    (result,) = outcome["results"]
    assert bool(result["assumptions"]) is not requested
    assert "accept" in [change["action"] for change in result["changes"]]
    assert route_changes(outcome) == {(world.main, "add", PEER)}


def test_a_reference_is_resolved_from_a_given_ack_object(shell, world):
    spec = {"sourceVpcRef": {"name": "app"}, "peerCIDR": PEER, **world.peer()}
    peering = manifest("VpcPeering", "db", spec, NAMESPACE)
    vpc = {
        "apiVersion": ack.API_VERSION,
        "kind": ack.VPC,
        "metadata": {"name": "app", "namespace": NAMESPACE},
        "status": {"vpcID": world.vpc},
    }

    unresolved = shell.json("plan", given=[peering], code=3)
    assert verdicts(unresolved) == [("Unknown", "WaitingForReference")]
    assert verdicts(shell.json("plan", given=[peering, vpc])) == [("Ready", "Ready")]


def test_aws_is_read_once_however_many_manifests_there_are(shell, world):
    cidrs = [f"10.{16 + n}.0.0/16" for n in range(8)]
    given = [shell.peering(f"p{n}", **world.peer(c), peerCIDR=c) for n, c in enumerate(cidrs)]

    outcome = shell.json("plan", given=[shell.network(), *given])

    assert len(route_changes(outcome)) == len(cidrs)
    assert [call.action for call in world.cloud.calls].count("DescribeRouteTables") == 1


def test_an_aws_error_is_no_verdict(shell, world):
    world.cloud.fail("DescribeRouteTables", "UnauthorizedOperation")

    outcome = shell.json("plan", given=[shell.network(), shell.peering(**world.peer())], code=3)

    assert verdicts(outcome) == [("Unknown", "AWSError")] * 2
    assert "UnauthorizedOperation" in outcome["results"][1]["message"]


def test_settings_come_from_the_environment_unless_a_flag_is_given(shell, world, monkeypatch):
    monkeypatch.setenv("REQUIRE_NETWORK", "true")
    given = [shell.peering(**world.peer(), peerCIDR=PEER)]

    assert verdicts(shell.json("plan", given=given, code=1)) == [("Refused", "NetworkRequired")]
    assert verdicts(shell.json("plan", "--no-require-network", given=given)) == [("Ready", "Ready")]


def _offline_manifests():
    source, peer = "vpc-0a1b2c3d4e5f60718", {"peerVpcId": "vpc-0f1e2d3c4b5a69788"}
    network = {"vpcId": source, "region": REGION, "ackNamespace": "network"}
    spec = {"sourceVpcId": source, "peerOwnerId": OTHER, "peerCIDR": PEER, **peer}
    return [
        manifest("PeeringNetwork", "prod", network | {"allow": [{"namespaces": [NAMESPACE]}]}),
        manifest("VpcPeering", "db", spec | {"routeTables": [{"name": "a"}]}, NAMESPACE),
        manifest("VpcPeering", "again", spec, NAMESPACE),
        manifest("VpcPeering", "db", spec, "guest"),
    ]


def test_with_no_credentials_it_checks_what_it_can_and_says_what_it_cannot():
    given = _offline_manifests()

    result = invoke("plan", "-o", "json", given=given, env=NO_CREDENTIALS)

    outcome = json.loads(result.stdout)
    assert verdicts(outcome)[1:] == [
        ("Unknown", "Offline"),
        ("Refused", "DuplicatePair"),
        ("Refused", "NotAllowed"),
    ]
    assert route_changes(outcome) == {("rtb-new1", "add", PEER)}
    assert "AWS was not read" in outcome["notChecked"][0]
    assert "no AWS credentials" in result.stderr
    assert result.exit_code == 1
    assert invoke("plan", given=given[:2], env=NO_CREDENTIALS).exit_code == 3
    assert invoke("plan", "--offline", given=given[:2], env=NO_CREDENTIALS).exit_code == 0


@pytest.mark.parametrize("account", [None, ACCOUNT])
def test_offline_the_peers_manifest_has_our_account_or_asks_for_it(account):
    network, peering, *_ = _offline_manifests()
    network["spec"] |= {"accountId": account} if account else {}

    printed = invoke("plan", "--offline", given=[network, peering], env=NO_CREDENTIALS).stdout

    assert ("First set its peerOwnerId" in printed) == (account is None)
    assert (f"peerOwnerId: '{ACCOUNT}'" in printed.replace('"', "'")) == (account is not None)


def test_offline_a_rule_is_not_held_against_a_peer_that_only_aws_knows(shell, world):
    given = [
        shell.network(allow=[{"peerOwnerIds": [OTHER]}]),
        shell.peering(existingPeeringId=world.connection()),
    ]

    assert verdicts(shell.json("plan", "--offline", given=given))[1] == ("Unknown", "Offline")


def test_a_file_as_people_save_it_gives_the_same_plan(shell, world, tmp_path):
    clean = yaml.safe_dump(shell.peering(**world.peer(), peerCIDR=PEER))
    messy = "\ufeff" + clean.replace(f"'{OTHER}'", f"{OTHER}  # theirs") + "---\n---\n# end\n"
    path, outcomes = tmp_path / "peering.yaml", []
    for text in (clean, messy.replace("\n", "\r\n")):
        path.write_bytes(text.encode())
        outcomes.append(shell.json("plan", str(path)))

    assert outcomes[0]["changed"]
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("flags", "spec", "message"),
    [
        ((), {"peerCIDR": "10.16.0.1/16"}, "<stdin>:7: spec.peerCIDR"),
        (("--region", "oregon"), {}, "is not a region"),
        (("--quota", "peerings=9"), {}, "did you mean peeringsPerVpc?"),
        (("--operator-name", "a/b"), {}, "operatorName"),
        (("--operator-name", "a/b", "--reader-role", "a b"), {}, "; readerRoleName: "),
        (("--profile", "absent"), {}, "absent"),
    ],
)
def test_bad_input_is_exit_code_2_with_its_cause(flags, spec, message):
    given = [manifest("VpcPeering", "db", {"peerVpcId": "vpc-0f1e2d3c4b5a69788"} | spec)]

    result = invoke("plan", *flags, given=given)

    assert result.exit_code == 2
    assert message in result.stderr
