"""`simulate BEFORE --then AFTER`."""

import json
import re

import pytest

from function import api
from function.commands.manifests.objects import load
from function.state import ack
from tests.commands.simulate.runs import (
    EXAMPLES,
    FAR_TABLE,
    NOTHING,
    PCX,
    PEER,
    SHORTEST,
    SOURCE,
    TABLE,
    THIRD,
    WORLD,
    edited,
    network,
    peering,
    section,
    simulate,
    stored,
)
from tests.support.world import manifest as document

WIDE, NARROW = "10.16.0.0/16", "10.16.1.0/24"
BLACKHOLES = "These routes are left as blackholes:"
DB = peering(peerCIDR=WIDE, routeTableSelector={"ids": [TABLE]})
OPEN = network(allow=[{"allowTakeOwnership": True}])


def test_the_manuals_example_prints_what_the_manual_shows():
    result = simulate(SHORTEST, "--then", "/dev/null", "-v")
    shown = re.search(
        r"--then /dev/null.*?```text\n(.*?)```",
        (EXAMPLES.parent / "docs/simulate.md").read_text(),
        re.S,
    )
    assert (result.exit_code, result.stdout.endswith(shown[1])) == (0, True)
    assert "sync     deletes VpcPeering team-a/orders-db" in result.stdout
    assert "withdraws" not in result.stdout


@pytest.mark.parametrize("others", [[], [network(allow=[{}])]], ids=["lone", "under a network"])
def test_a_pruned_peerings_route_is_destroyed(syncs, others):
    result = syncs([*others, DB], others)
    connection, *removed = section(result, "Sync 1 destroyed:")
    route = f"route {WIDE} -> {connection.split()[1]} in {TABLE}"
    assert connection.endswith(f"between {SOURCE} and {PEER}")
    assert (removed, section(result, BLACKHOLES)) == ([route], [])


def test_the_peers_route_back_is_left_as_a_blackhole(syncs, tmp_path):
    back = f"  routeTables:\n  - {{id: {FAR_TABLE}, main: true, routes: {{10.0.0.0/16: {PCX}}}}}\n"
    link = f"connections:\n- {{id: {PCX}, requester: {SOURCE}, accepter: {PEER}}}\n"
    (tmp_path / "aws.yaml").write_text(f"region: eu-west-1\n{WORLD}{back}{link}")
    owner = edited(DB, existingPeeringId=PCX, takeOwnership=True)
    result = syncs([OPEN, owner], [OPEN], flags=["--world", tmp_path / "aws.yaml"])
    assert section(result, BLACKHOLES) == [f"route 10.0.0.0/16 -> {PCX} in {FAR_TABLE}"]


def test_owned_tables_and_endpoints_are_listed_with_their_routes(syncs):
    before = peering(routeTables=[{"name": "a"}], gatewayEndpoints=[{"service": "s3"}])
    result = syncs([before], [], flags=["-o", "json"])
    kinds = [line.split()[0] for line in section(result, "Sync 1 destroyed:")]
    assert kinds == ["connection", "table", "endpoint", "route", "route"]
    assert "team-a/db-a (deleted)" in result.stderr
    assert json.loads(result.stdout) == {"apiVersion": "v1", "kind": "List", "items": []}


def test_a_field_that_is_omitted_is_removed(syncs):
    before = edited(DB, peerOwnerId=None, peerSide={})
    result = syncs([before], [edited(before, peerSide=None)], flags=["-o", "json"])
    assert "changes VpcPeering team-a/db: peerSide (removed)" in result.stderr
    assert "peerSide" not in stored(result, api.PEERING)[0]["spec"]
    assert {line.split()[1] for line in section(result, "Sync 1 destroyed:")} == {"10.0.0.0/16"}


def test_a_range_that_is_narrowed_is_part_of_a_wider_vpc(syncs):
    result = syncs([edited(DB, peerCIDR=None)], [edited(DB, peerCIDR=NARROW)])
    assert [line.split()[1] for line in section(result, "Sync 1 destroyed:")] == [WIDE]
    assert f"CreateRoute {NARROW}" in result.stdout


def test_a_route_that_gets_another_target_is_told(syncs):
    sets = (
        [
            peering(
                routeTables=[{"name": "a", "routes": [{"destination": "0.0.0.0/0", "target": t}]}]
            )
        ]
        for t in ("nat-0a000001", "tgw-0a000001")
    )
    result = syncs(*sets)
    (line,) = section(result, "Sync 1 destroyed:")
    assert "Routes: 0 added, 1 changed, 0 removed, 1 left alone" in result.stdout
    assert re.fullmatch(r"route 0.0.0.0/0 -> nat-0a000001 in \S+ it now goes to tgw-0a000001", line)


def test_what_only_a_later_set_names_is_made_up(syncs):
    other = peering("cache", peerVpcId=THIRD, routeTableSelector={"tags": {"tier": "cache"}})
    result = syncs([DB], [DB, other])
    assert "VpcPeering team-a/cache is Ready" in result.stdout
    assert NOTHING in result.stdout


def test_a_given_world_is_not_added_to(syncs, tmp_path):
    (tmp_path / "w").write_text(WORLD)
    other = peering("cache", sourceVpcId=THIRD)
    result = syncs([DB], [DB, other], flags=["--world", tmp_path / "w"], code=1)
    assert "sync 1: VpcPeering team-a/cache is not Ready: VpcNotFound" in result.stderr


def test_a_rename_in_one_sync_destroys_the_connection(syncs):
    new = edited(DB, "new", existingPeeringId=PCX, takeOwnership=True)
    result = syncs([OPEN, DB], [OPEN, new], code=1)
    assert section(result, "Sync 1 destroyed:")[0].startswith(f"connection {PCX}")


@pytest.mark.parametrize("peer", [PEER, None])
def test_a_rename_in_two_syncs_keeps_the_connection_under_its_real_id(syncs, peer):
    new = edited(DB, "new", existingPeeringId=PCX, takeOwnership=True, peerVpcId=peer)
    result = syncs([OPEN, DB], [OPEN, edited(DB, deletionPolicy="Orphan")], [OPEN, new])
    assert f"VpcPeering team-a/db is deleted; its connection {PCX} is active" in result.stdout
    assert (result.stdout.count(NOTHING), section(result, BLACKHOLES)) == (2, [])


def test_a_moved_peering_is_told_as_moved_and_lacks_nothing(syncs):
    move = [edited(DB, movedTo={"name": "new"}), edited(DB, "new", movedFrom={"name": "db"})]
    lines = section(syncs([DB], move), "Result, sync 1")
    after = lines[lines.index("VpcPeering team-a/db is Ready") + 1 :]
    assert after[0].startswith("Moved: it has moved to team-a/new")
    assert after[1].startswith(("VpcPeering", "Routes"))


ELSEWHERE = {"sourceVpcId": PEER, "peerVpcId": SOURCE, "peerOwnerId": None}
MEMBERS = [
    {"name": "a", "vpcId": SOURCE, "namespace": "net-a"},
    {"name": "b", "vpcId": PEER, "namespace": "net-b", "accountId": "111122223333"},
]
MESH = {"topology": "FullMesh", "members": [each | {"region": "us-west-2"} for each in MEMBERS]}


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        (peering(**ELSEWHERE), 'namespaces: {team-a: "111122223333"}'),
        (network(vpcId=PEER, region="us-west-2"), 'namespaces: {network: "111122223333"}'),
        (document(api.MESH, "all", MESH), 'namespaces: {net-b: "111122223333"}'),
        (peering(role="Accepter"), "with state: pending-acceptance"),
        (peering(peerCIDR="10.99.0.0/16"), None),  # The manifest is at fault, and not the world.
    ],
)
def test_the_result_says_what_the_world_file_lacks(syncs, tmp_path, given, hint):
    (tmp_path / "aws.yaml").write_text(WORLD)
    result = syncs([given], flags=["--world", tmp_path / "aws.yaml"], code=1)
    hints = [line for line in section(result, "Result") if "world file" in line]
    assert [line.endswith(hint) for line in hints] == ([True] if hint else [])


def test_a_world_and_a_network_with_retired_fields_still_load(syncs, tmp_path):
    (tmp_path / "aws.yaml").write_text(f"settings: {{routeWriter: ACK}}\n{WORLD}")
    old = network(allow=[{}], region="us-west-2", skipPrefixListTables=True)
    result = syncs([old, DB], flags=["--world", tmp_path / "aws.yaml"])
    assert f"routes   CreateRoute {WIDE}" in result.stdout


def test_a_route_that_was_missing_for_a_time_is_told(syncs):
    old = edited(DB, existingPeeringId=PCX)
    result = syncs([old], [edited(old, "new")])
    route = f"route {WIDE} -> {PCX} in {TABLE}"
    assert section(result, "Sync 1 destroyed:") == [f"{route}, for a time; it is back"]


def test_a_sync_outlasts_the_grace_of_a_route(syncs):
    shared = network(allow=[{}])
    result = syncs([shared, edited(DB, existingPeeringId=PCX)], [shared])
    assert section(result, "Sync 1 destroyed:") == [f"route {WIDE} -> {PCX} in {TABLE}"]


def test_an_immutable_field_is_refused_and_the_rest_goes_ahead(syncs):
    after = [edited(DB, peerVpcId=THIRD, tags={"a": "b"}), network(allow=[{}], region="us-west-2")]
    result = syncs([DB], after, flags=["-o", "json"], code=1)
    assert "sync 1: cannot change VpcPeering team-a/db: peerVpcId is immutable" in result.stderr
    assert DB["spec"].items() <= stored(result, api.PEERING)[0]["spec"].items()
    assert "PeeringNetwork prod is Ready" in result.stderr


def test_a_default_or_quotes_are_no_change_of_an_immutable_field(syncs):
    assert NOTHING in syncs([DB], [edited(DB, role="Requester", peerOwnerId=111122223333)]).stdout


def test_a_protected_peering_stays_until_that_is_lifted(syncs):
    result = syncs([edited(DB, deletionProtection=True)], [], [DB], [], code=1)
    assert result.stderr.startswith("Error: sync 1: cannot delete VpcPeering team-a/db: it has")
    assert len(result.stderr.splitlines()) == 1
    assert (result.stdout.count(NOTHING), "Sync 3 destroyed:" in result.stdout) == (2, True)


def test_a_first_set_that_is_not_ready_fails_the_run_though_the_sync_mends_it(syncs):
    result = syncs([network(allow=[]), DB], [network(allow=[{}]), DB], code=1)
    assert "before the first sync: VpcPeering team-a/db is not Ready: NotAllowed" in result.stderr
    assert "VpcPeering team-a/db is Ready" in result.stdout


def test_a_deletion_that_hangs_fails_the_run(syncs):
    manifests = [manifest.body for manifest in load([str(EXAMPLES / "new-vpc")])]
    result = syncs(manifests, [m for m in manifests if m["kind"] != ack.VPC], code=1)
    assert "is still being deleted: " in result.stderr
    assert "DependencyViolation" in section(result, "These deletions hang:")[0]


def test_a_pruned_claim_takes_its_connection(syncs):
    result = syncs([manifest.body for manifest in load([str(EXAMPLES / "claim")])], [])
    assert section(result, "Sync 1 destroyed:")[0].startswith("connection pcx-")


def test_a_composition_stays_and_an_xr_that_lost_its_peering_is_not_pruned(syncs):
    manifests = [manifest.body for manifest in load([str(EXAMPLES / "platform-xr")])]
    xr = next(m for m in manifests if "crossplane.io/v" not in m["apiVersion"])
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}
    result = syncs([*manifests, namespace], [xr], [edited(xr, peering=None)], flags=["-o", "json"])
    assert f"Sync 1 {NOTHING}" in result.stderr
    assert result.stderr.count("pruning Namespace a would delete all") == 1
    assert "peering" not in stored(result, xr["kind"])[0]["spec"]


def test_all_files_after_a_then_are_one_set_and_a_folder_may_be_empty(syncs, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/README.md").touch()
    (tmp_path / "nothing.yaml").write_text("# None are left.\n")
    empty, nothing = tmp_path / "empty", tmp_path / "nothing.yaml"
    result = simulate(SHORTEST, "--then", nothing, SHORTEST, f"--then={empty}")
    assert "No object is created, changed or deleted." in result.stdout
    assert f"Sync 1 {NOTHING}" in result.stdout
    assert section(result, "Sync 2 destroyed:")[0].startswith("connection")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([SHORTEST, "--then"], "--then needs a FILE before it and after it"),
        ([SHORTEST, "--then", ""], "--then needs a FILE"),
        (["--then", SHORTEST], "--then needs a FILE"),
        (["-", "--then", "-"], "standard input can be read only once"),
        ([SHORTEST, "--then", "absent"], "absent: cannot read it"),
        ([SHORTEST, "--then", peering(peerCIDR="10.16.3.7/16")], "<stdin>:1: spec.peerCIDR"),
        ([EXAMPLES / "vendor", "--then", EXAMPLES / "gardener"], "is a second world"),
    ],
)
def test_a_set_that_cannot_be_used_is_refused_before_anything_runs(words, cause):
    result = simulate(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_folder_whose_manifests_are_in_subfolders_is_not_an_empty_set(tmp_path):
    (tmp_path / "team-a").mkdir()
    (tmp_path / "team-a/db.json").write_text(json.dumps(DB))
    result = simulate(SHORTEST, "--then", tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "subfolders are not read" in result.stderr


@pytest.mark.parametrize(
    ("sets", "governs"),
    [
        pytest.param(["ab"], "a", id="of one age, the first by name"),
        pytest.param(["ba"], "a", id="the order in a file does not count"),
        pytest.param(["b", "ba"], "b", id="the older one stays first"),
    ],
)
def test_a_made_up_world_fits_the_first_of_two_networks(syncs, sets, governs):
    accounts = {"a": "111111111111", "b": "222222222222"}
    networks = {
        name: network(accountId=account, ackNamespace=name) | {"metadata": {"name": name}}
        for name, account in accounts.items()
    }

    printed = syncs(*([networks[name] for name in names] for names in sets), code=1).output

    assert f"{SOURCE}  {accounts[governs]}  eu-west-1" in printed
    assert f"PeeringNetwork {governs} is not Ready" not in printed
    assert "DuplicateNetwork" in printed
