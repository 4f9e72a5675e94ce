"""`simulate` with a PeeringMesh, and with peerings that find their VPCs by tag."""

import json
import re

import pytest

from function import api
from function.aws.saved import KINDS
from function.commands.simulate.scenario import Scenario
from function.sandbox.clock import Clock
from function.sandbox.cloud import Caller, Cloud
from function.state import ack
from tests.commands.simulate.runs import (
    EXAMPLES,
    NOTHING,
    PCX,
    PEER,
    SOURCE,
    THIRD,
    edited,
    network,
    peering,
    section,
    simulate,
    stored,
)
from tests.support.world import manifest

OURS, THEIRS, REGION = "444455556666", "111122223333", "eu-west-1"
APP, DB = {"tags": {"tier": "app", "env": "prod-*"}}, {"tags": {"tier": "db"}}
BY_TAGS = peering(
    sourceVpcId=None, peerVpcId=None, sourceVpcSelector=APP, peerVpcSelector=DB, region=REGION
)


def member(name, vpc, **fields):
    which = {"vpcSelector" if isinstance(vpc, dict) else "vpcId": vpc}
    return {"name": name, "region": REGION, "namespace": f"mesh-{name}"} | which | fields


def mesh(*members, **fields):
    topology = "HubAndSpoke" if "hubs" in fields else "FullMesh"
    return manifest(api.MESH, "prod", {"topology": topology, "members": members} | fields)


def governed(vpc, **fields):
    return edited(network(vpcId=vpc, allow=[{}]), vpc, **fields)


A, B, C = member("a", SOURCE), member("b", PEER), member("c", THIRD)


def steps(result):
    """Return each step with no time and no connection's ID."""
    found = re.findall(r"^ *\d+:\d\d (.*(?:\n {16}.*)*)", result.output, re.M)
    return [re.sub(r" by pcx-\w+", "", " ".join(step.split())) for step in found]


@pytest.fixture
def world(tmp_path):
    def world(*vpcs, **fields):
        given = {"region": REGION, "vpcs": vpcs} | fields
        (file := tmp_path / "given.json").write_text(json.dumps(given))
        return ["--world", file]

    return world


def vpc(id_, cidr, **fields):
    return {"id": id_, "cidrs": [cidr]} | fields


def test_the_manual_shows_the_examples_steps():
    result = simulate(EXAMPLES / "hub-and-spokes-mesh")
    manual = (EXAMPLES.parent / "docs/simulate.md").read_text()
    shown = re.search(r"hub-and-spokes-mesh.*?```text\n(.*?)```", manual, re.S)[1]
    assert result.exit_code == 0
    assert " ".join(shown.split()) in " ".join(result.stdout.split())


def test_a_made_up_world_fits_members_in_any_account_and_region(syncs):
    hub = member("hub", DB, routeTableSelector={"tags": {"tier": "private"}})
    ranges = ["10.7.0.0/24", "10.8.0.0/24"]
    apps = member("apps", APP, accountId=THEIRS, region="us-east-1", cidrs=ranges)
    result = syncs([mesh(hub, apps, hubs=["hub"])], flags=["-o", "json"])
    assert stored(result, api.MESH)[0]["status"]["readyPairs"] == 2
    assert len(stored(result, api.PEERING)) == 4
    changes = section(result, "Route tables of the members")
    assert re.fullmatch(r"rtb-\w+: added 10.7.0.0/24, 10.8.0.0/24", changes[-1])


def test_under_ack_a_selector_finds_the_networks_vpcs_and_only_pairs_are_told(syncs):
    spoke = governed(PEER, allow=[{"cidrs": ["172.20.0.0/16"]}])
    result = syncs([mesh(A, member("apps", APP), hubs=["a"]), governed(SOURCE), spoke])
    assert steps(result) == [
        "status prod Routing: 1 pair of 2 VPCs",
        "mesh prod: a and apps are peered",
        "status prod Ready: 1 of 1 pair Ready, and routed both ways",
    ]
    assert section(result, "Route tables of the members")[-1].endswith("added 172.20.0.0/18")


def test_a_pair_in_trouble_is_named_and_holds_up_no_other(syncs, world):
    vpcs = vpc(SOURCE, "10.0.0.0/16"), vpc(PEER, "10.1.0.0/16", **DB), vpc(THIRD, "10.0.0.0/20")
    given = mesh(A, member("b", DB), C, hubs=["a"])
    result = syncs([given], flags=world(*vpcs), code=1)
    assert steps(result) == [
        "mesh prod: a and c are in trouble: OverlappingCIDRs",
        "status prod Routing: 2 pairs of 3 VPCs",
        "mesh prod: a and b are peered",
        "status prod Blocked: 1 of 2 pairs Ready",
    ]
    assert f"prod: a ({SOURCE}) and c ({THIRD}): OverlappingCIDRs: 10.0.0.0/20" in result.stderr


def test_a_made_up_vpc_has_ipv6_if_it_is_to_route_a_members(syncs):
    result = syncs([mesh(A | {"cidrs": ["2600:1f14::/56"]}, B)])
    assert section(result, "Route tables of the members")[-1].endswith("added 2600:1f14::/56")


def test_a_peering_that_holds_a_pair_keeps_its_own_steps(syncs):
    holder = peering(peerOwnerId=None, region=REGION)
    told = steps(syncs([mesh(A, B), holder], code=1))
    assert "mesh prod: a and b are in trouble: DuplicatePair" in told
    assert f"ACK CreateVpcPeeringConnection {SOURCE} -> {PEER}" in told


def test_members_come_and_go_and_protection_holds(syncs):
    before, after = mesh(A, B), mesh(A, C, deletionProtection=True)
    result = syncs([before], [after], [], code=1)
    assert [step for step in steps(result) if step.startswith("mesh")] == [
        "mesh prod: a and b are peered",
        "mesh prod: a and b are no longer a pair",
        "mesh prod: a and c are peered",
    ]
    assert section(result, "Sync 1 destroyed:")[0].endswith(f"between {SOURCE} and {PEER}")
    assert f"Sync 2 {NOTHING}" in result.stdout
    assert "sync 2: cannot delete PeeringMesh prod: it has deletionProtection" in result.stderr


def test_a_later_set_can_name_the_connection_that_a_deleted_mesh_left(syncs):
    heir = peering(peerOwnerId=None, existingPeeringId=PCX, region=REGION)
    result = syncs([mesh(A, B, deletionPolicy="Orphan")], [heir])
    assert f"peered by {PCX}" in result.stdout
    assert "PeeringMesh prod is deleted" in result.stdout
    assert f"Sync 1 {NOTHING}" in result.stdout


def test_a_new_vpc_with_the_tags_joins(syncs):
    spec = {"cidrBlocks": ["10.9.0.0/16"], "tags": [{"key": "tier", "value": "db"}]}
    new = manifest(ack.VPC, "new", spec, "mesh-b") | {"apiVersion": ack.API_VERSION}
    result = syncs([mesh(A, member("b", DB)), new])
    assert section(result, "Route tables of the members")[1].endswith("added 10.9.0.0/16")
    assert re.findall(r"Warning: (.*): vpc-\w+ has enableDnsHostnames", result.stdout) == ["a, b"]


def test_a_snapshot_gives_the_tags_and_each_namespaces_account(syncs, tmp_path):
    cloud = Cloud(Clock())
    for id_, account, cidr in ((SOURCE, OURS, "10.0.0.0/16"), (PEER, THEIRS, "10.1.0.0/16")):
        cloud.add_vpc(account, REGION, [cidr], id_, DB["tags"])
        (folder := tmp_path / "saved" / account).mkdir(parents=True)
        for key in (key for key, kind in KINDS.items() if not kind.parent):
            reply = cloud.call(Caller(account, REGION), KINDS[key].action, {})
            (folder / f"{key}.json").write_text(json.dumps(reply, default=str))
    flags = ["--snapshot", tmp_path / "saved", "--region", REGION]
    result = syncs([mesh(A, member("b", DB, accountId=THEIRS))], flags=flags)
    assert section(result, "Route tables of the members")[2] == f"b, {PEER}"


def test_a_peering_by_tags_is_accepted_and_its_selectors_cannot_change(syncs):
    reordered = edited(BY_TAGS, sourceVpcSelector={"tags": dict(reversed(APP["tags"].items()))})
    result = syncs([BY_TAGS], [reordered], [edited(BY_TAGS, peerVpcSelector=APP)], code=1)
    assert result.stderr == (
        "Error: sync 2: cannot change VpcPeering team-a/db: peerVpcSelector is immutable; make a"
        " new object instead\n"
    )
    assert any(re.match(r"peer the owner of vpc-\w+ accepts", step) for step in steps(result))


@pytest.mark.parametrize(("tags", "code"), [({}, 0), (DB["tags"], 1)])
def test_a_world_files_tags_must_match_one_vpc(syncs, world, tags, code):
    flags = world(
        vpc(SOURCE, "10.0.0.0/16", tags={"tier": "app", "env": "prod-1"}),
        vpc(PEER, "10.1.0.0/16", account=THEIRS, **DB),
        vpc(THIRD, "10.2.0.0/16", account=THEIRS, tags=tags),
        readable=[THEIRS],
    )
    result = syncs([BY_TAGS], flags=flags, code=code)
    assert ("2 VPCs match" in result.stderr) == bool(code)


def test_made_up_tags_go_to_the_vpcs_that_the_manifests_name(tmp_path):
    accepter = peering("back", role="Accepter", sourceVpcId=PEER, peerVpcId=SOURCE)
    wider = edited(BY_TAGS, "wider", sourceVpcSelector={"tags": {"tier": "app"}})
    (file := tmp_path / "all.json").write_text(
        json.dumps([wider, BY_TAGS, accepter, governed(SOURCE)])
    )
    tags = {vpc.id: vpc.tags for vpc in Scenario.read([str(file)]).world.vpcs}
    assert tags == {SOURCE: {"tier": "app", "env": "prod-a"}, PEER: DB["tags"]}
