"""plan with a PeeringMesh: what it says, and that a sync then writes just that."""

import copy
import re
from pathlib import Path

import pytest

from function import api
from tests.commands.plan import changes
from tests.commands.shell import ODD_NAME, invoke
from tests.commands.two_vpcs import BOTH, ROLE
from tests.compose.mesh.estate import Estate, tagged
from tests.support.world import FAR_REGION, OTHER, World, manifest

STRICT = (*ROLE, "--fail-on-destroy", "--require-network")


@pytest.fixture
def world():
    return World(validate=False)


class Folder:
    """A mesh of two tagged VPCs, and of one in another account."""

    def __init__(self, world, review):
        self.world, self.review, self.estate = world, review, Estate(world)
        self.apps, self.db = self.estate.vpcs(2), self.estate.vpc(OTHER)
        self.members = [tagged(), self.estate.member(self.db, "db")]
        self.spec, self.live = {"topology": "FullMesh", "members": self.members}, []

    def given(self, **spec):
        return [manifest(api.MESH, "prod", copy.deepcopy(self.spec | spec)), *self.networks()]

    def networks(self):
        return list(self.world.list(api.NETWORK))

    def sync(self, **spec):
        self.spec |= spec
        self.live = self.given()[:1]
        self.world.apply(*copy.deepcopy(self.live))
        self.settle()

    def settle(self):
        writes = None
        while writes != len(self.world.writes()):
            writes = len(self.world.writes())
            self.world.run(45)

    def predicts(self, new, sync, code, objects=()):
        """Return the mesh's result, having compared the plan's writes with those of a sync."""
        world, old = self.world, [*self.live, *self.networks(), *objects]
        outcome = self.review.json(old, new, *STRICT, code=code)
        start, before = len(world.writes()), changes.state(world)
        sync()
        seen = changes.seen(world, world.writes()[start:], before)
        assert changes.predicted(outcome, world) == seen
        assert not outcome["mayDestroyMore"]
        return next(result for result in outcome["results"] if result["kind"] == api.MESH)

    def edit(self, code=0, wait=0, objects=(), **spec):
        def sync():
            self.sync(**spec)
            self.world.run(wait)

        return self.predicts(self.given(**spec), sync, code, objects)

    def delete(self, code):
        def sync():
            self.world.delete(api.MESH, "prod")
            self.settle()

        return self.predicts(self.networks(), sync, code)


@pytest.fixture
def folder(world, review):
    return Folder(world, review)


def verdicts(result):
    return sorted(pair["verdict"] for pair in result["pairs"] if not pair["unchanged"])


def test_each_change_in_the_life_of_a_mesh_is_predicted(folder, world):
    estate, (apps, db) = folder.estate, folder.members
    assert verdicts(folder.edit(members=[apps])) == ["Ready"]
    assert verdicts(folder.edit(members=[apps, db])) == ["Ready"] * 2
    reordered = folder.edit(1, members=[db, apps], exceptPairs=[["db", folder.apps[0]]])
    assert verdicts(reordered) == ["Deleted"]

    # The live mesh keeps a VPC that has lost its tag, which no manifest tells.
    world.cloud.delete_tag(folder.apps[0], "mesh")
    assert verdicts(folder.edit(1, wait=360, prune=True)) == ["Deleted"]
    estate.assert_peered([(folder.apps[1], folder.db)])
    assert folder.delete(1)["verdict"] == "Deleted"
    estate.assert_peered([])


def test_what_an_orphan_leaves_is_predicted(folder, world):
    folder.sync()
    before, objects = folder.estate.connections(), [*world.list(api.PEERING), *world.composed()]

    left = folder.edit(objects=objects, members=folder.members[:1], deletionPolicy="Orphan")
    assert verdicts(left) == ["Deleted"] * 2
    assert f"it leaves {before[frozenset(folder.apps)]} in AWS" in folder.delete(0)["message"]
    assert folder.estate.connections() == before


def test_a_live_mesh_is_unchanged_whatever_else_is_given(folder, shell, review, world, tmp_path):
    folder.sync(deletionProtection=True)
    cluster = [*world.list(api.MESH), *world.list(api.PEERING)]
    for given in (folder.given(), cluster, [*cluster, *world.composed()]):
        result = shell.run("plan", *STRICT, "--fail-on-change", given=given)
        assert result.exit_code == 0, result.output
        assert result.stdout.startswith("Unchanged: prod (a mesh of 3 pairs).")
        assert "pcx-" not in result.stdout

    [kept] = review.json(folder.live, [], *STRICT, code=1)["results"]
    assert (kept["reason"], kept["changes"], verdicts(kept)) == ("DeletionProtected", [], [])

    # One of the two was requested from the other account, which these manifests do not read.
    fewer, ids = folder.given(members=folder.members[:1]), folder.estate.connections()
    gone = sorted(id_ for pair, id_ in ids.items() if folder.db in pair)
    unsure = shell.json("plan", *STRICT, given=fewer, code=3)
    assert sorted(re.findall(r"pcx-\w+", unsure["notChecked"][-1])) == gone
    sure = shell.json("plan", *STRICT, given=[*fewer, *world.list(api.PEERING)], code=1)
    assert (sure["summary"]["destroy"], sure["mayDestroyMore"]) == (6, False)

    comment = review.run(folder.live, fewer, *ROLE, "-o", "markdown").stdout
    assert sorted(re.findall(r"^- +delete (pcx-\w+)", comment, re.MULTILINE)) == gone
    assert "1 pair unchanged: apps (" in comment

    assert shell.run("snapshot", str(tmp_path / "saved"), *BOTH).exit_code == 0
    flags = ("--snapshot", str(tmp_path / "saved"), "--base", str(tmp_path / "base.json"))
    assert invoke("plan", *flags, "-o", "markdown", given=fewer).stdout == comment

    # A deletion of what cannot be read is not "no change".
    [unread] = review.json(folder.given(deletionProtection=False), [], code=3)["results"]
    assert unread["verdict"] == "Unknown"


def test_every_refused_pair_is_named_though_the_status_has_room_for_fifty(shell, world):
    estate = Estate(world)
    estate.vpcs(11, cidr="10.1.0.0/16")
    mesh = manifest(api.MESH, "prod", {"topology": "FullMesh", "members": [tagged()]})

    [result] = shell.json("plan", given=[mesh], code=1)["results"]

    assert (result["verdict"], result["reason"]) == ("Blocked", "PairsInTrouble")
    assert [pair["reason"] for pair in result["pairs"]] == ["OverlappingCIDRs"] * 55


def test_a_pair_that_must_wait_for_the_quota_is_not_ready(folder, shell, world):
    world.cloud.request_peering(world.vpc, world.peer()["peerVpcId"])
    given = folder.given(members=folder.members[:1])

    [result] = shell.json("plan", "--quota", "pendingRequests=1", given=given, code=1)["results"]

    assert [(pair["verdict"], pair["reason"]) for pair in result["pairs"]] == [
        ("Blocked", "Queued")
    ]


def test_a_pair_that_would_be_routed_one_way_is_blocked(folder, shell):
    db = folder.members[1] | {"routeTableSelector": {"tags": {"no": "such"}}}
    given = folder.given(members=[folder.estate.member(folder.apps[0]), db])

    [result] = shell.json("plan", *ROLE, given=given, code=1)["results"]

    assert [(p["verdict"], p["reason"]) for p in result["pairs"]] == [("Blocked", "NoTables")]
    assert not any("apiVersion" in step for step in result["nextSteps"]), "the mesh has both sides"


def test_a_change_is_printed_and_drawn_pair_by_pair(review, world):
    estate = Estate(world)
    shared, orders, old = estate.vpc(), estate.vpc(OTHER), estate.vpc(OTHER)
    new, lab = estate.vpc(OTHER, FAR_REGION), estate.vpc(cidr=estate.cidrs[shared])
    names = {shared: "shared", orders: "orders", old: "legacy", new: "billing", lab: "lab"}
    members = {vpc: estate.member(vpc, name) for vpc, name in names.items()}
    spec = {"topology": "HubAndSpoke", "hubs": ["shared"], "allowDNSResolution": False}
    base, change = (
        manifest(api.MESH, "prod", spec | {"members": [members[vpc] for vpc in vpcs]})
        for vpcs in ((shared, orders, old), (shared, orders, new, lab))
    )
    world.apply(base)
    world.run(120)

    text, picture = (review.run([base], [change], *ROLE, "-o", o) for o in ("text", "mermaid"))

    assert (text.exit_code, picture.exit_code) == (1, 1)
    assert Path(__file__).with_name("mesh.txt").read_text() in text.stdout
    assert picture.stdout == Path(__file__).with_name("mesh.mmd").read_text()


def test_plain_peerings_are_drawn_and_names_stay_text(shell, review, world):
    world.cloud.set_tag(world.vpc, "Name", ODD_NAME)
    kept, gone = world.live(name="kept"), world.live("10.17.0.0/16", name="gone")
    new = shell.peering("new", **world.peer("10.18.0.0/16", account=world.account), peerSide={})
    clash = shell.peering("clash", **world.peer("10.0.0.0/16", account=world.account))
    lost = shell.peering("lost", peerVpcSelector={"tags": {"no": "such"}})

    given = [kept.document, new, clash, lost]
    result = review.run([kept.document, gone.document], given, "-o", "mermaid")

    assert sorted(re.findall(r' (\S+)\|"(.*)"\|', result.stdout)) == [
        ("-->", f"kept<br>team-a/kept<br>{kept.id}"),
        ("-->", "new<br>team-a/new"),
        ("-.->", f"destroyed<br>team-a/gone<br>{gone.id}"),
        ("-.->", "refused<br>team-a/clash<br>OverlappingCIDRs"),
    ]
    assert "Not drawn: VpcPeering team-a/lost: Refused (VpcNotFound)" in result.stderr
    labels = re.findall('"(.*?)"', result.stdout)
    assert sum("#60;img#62;" in label for label in labels) == 1
    assert all(re.fullmatch(r"([\w ,./-]|#\d+;|<br>)*", label) for label in labels)
