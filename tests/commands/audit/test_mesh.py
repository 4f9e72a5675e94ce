"""audit and import, where a mesh has made the connections."""

import pytest

from function import api
from tests.commands.two_vpcs import BOTH, ROLE
from tests.compose.mesh.estate import Estate, tagged, until_pairs
from tests.support.world import ACCOUNT, OTHER, World, manifest


@pytest.fixture
def world():
    return World(validate=False)


def test_audit_compares_a_mesh_with_aws(shell, world):
    estate = Estate(world)
    (one, two), db = estate.vpcs(2), estate.vpc(OTHER)
    members = [tagged(), estate.member(db, "db")]
    mesh, ids = until_pairs(estate.mesh(*members), 3), estate.connections()

    def findings(*given):
        report = shell.json("audit", *BOTH, given=given)
        return {(f["check"], f["connection"]): f["message"] for f in report["findings"]}

    assert findings(mesh.document) == {}
    assert findings(mesh.object, *world.list(api.PEERING)) == {}
    gone = findings()
    assert gone.keys() == {("ManifestGone", id_) for id_ in ids.values()}
    assert all("the mesh prod, which is not among" in message for message in gone.values())
    fewer = manifest(api.MESH, "prod", mesh.document["spec"] | {"exceptPairs": [[one, two]]})
    assert findings(fewer).keys() == {("ManifestGone", ids[frozenset((one, two))])}

    # A VPC that stops matching keeps its peerings, and one that starts to has none yet.
    world.cloud.delete_tag(two, "mesh")
    new, half = estate.vpc(), ids[frozenset((one, db))]
    world.cloud.delete_route(world.cloud.main_table(db), estate.cidrs[one])
    report = shell.json("audit", *BOTH, given=[mesh.document], code=1)
    one_sided, *missing = report["findings"]
    assert (one_sided["check"], one_sided["connection"]) == ("OneSided", half)
    assert [(f["check"], new in f["message"]) for f in missing] == [("PairMissing", True)] * 2

    partial = shell.json("audit", "--fail-on", "warning", given=[mesh.document], code=1)
    assert [f["check"] for f in partial["findings"]] == ["PairMissing"] * 2
    assert any(f"member db of the mesh prod: {OTHER}" in gap for gap in partial["notChecked"])


@pytest.mark.parametrize("accounts", [[ACCOUNT], [OTHER], [ACCOUNT, OTHER]])
def test_import_leaves_out_both_sides_of_a_pair(shell, world, accounts):
    estate = Estate(world)
    until_pairs(estate.mesh(estate.vpc(), estate.vpc(OTHER)), 1)
    flags = [word for account in accounts for word in ("--account", account)]

    result = shell.run("import", *flags, *ROLE, "-n", "peering-{account}")

    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.count("that of the mesh prod") == len(accounts)
