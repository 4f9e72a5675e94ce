"""import: applying its output changes nothing, and ownership is a separate step."""

import json
import re
import shlex

import pytest
import yaml

from function.state import keys
from function.state.owner import Owner
from tests.commands.importer.existing import PEER, SECOND, SOURCE, apply, old, routed
from tests.commands.shell import ODD_NAME
from tests.support import schemas
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, READER, REGION


def imported(shell, *flags, given=None, code=0):
    result = shell.run("import", *flags, given=given)
    assert result.exit_code == code, result.output
    return list(yaml.safe_load_all(result.stdout)), result.stderr


@pytest.mark.parametrize("network_first", [True, False])
def test_applying_an_untidy_vpc_writes_nothing_even_after_ack_restarts(shell, world, network_first):
    cloud = world.cloud
    world.ack.default_tags = True
    other, _ = cloud.add_table(world.vpc), cloud.add_table(world.vpc)
    uneven = routed(world, PEER, SECOND)
    cloud.add_route(other, PEER, uneven)
    cloud.add_route(other, "10.17.4.0/24", uneven)
    cloud.add_route(other, "10.16.9.0/24", world.target("tgw"))
    cloud.set_tag(uneven, "Name", ODD_NAME)
    world.connection("10.18.0.0/16")
    listed = cloud.add_prefix_list(ACCOUNT, REGION, ["10.19.0.0/16"])
    cloud.add_route(world.main, listed, world.connection("10.19.0.0/16"))
    cloud.add_route(other, "172.16.0.0/12", world.connection("172.20.0.0/16"))
    routed(world, "52.10.0.0/16")
    ended = routed(world, "10.21.0.0/16")
    cloud.delete_peering(ended)
    pending = cloud.request_peering(world.peer("10.22.0.0/16")["peerVpcId"], world.vpc)
    near = world.peer("10.23.0.0/16", account=ACCOUNT)["peerVpcId"]
    inward = cloud.request_peering(near, world.vpc)
    cloud.accept(inward)
    cloud.add_route(world.main, "10.23.0.0/16", inward)
    cloud.add_route(cloud.main_table(near), SOURCE, inward)
    before = world.all_routes(), cloud.peerings()

    documents, notes = imported(shell)
    for document in documents:
        schemas.own("spec")[document["kind"]].validate(document["spec"])
    handles = apply(world, documents if network_first else documents[::-1])
    world.run(200)
    world.ack.restart()
    world.run(400)

    assert all(handle.ready for handle in handles)
    assert cloud.writes("ack") == []
    assert (world.all_routes(), cloud.peerings()) == before
    assert [handle.id for handle in handles].count(uneven) == 3
    assert {handle.id for handle in handles} - {None} == cloud.peerings().keys() - {ended, pending}
    for note in (listed, "172.16.0.0/12 stays", f"{ended} of", f"{pending} of"):
        assert note in notes
    assert not shell.json("plan", given=documents)["changed"]

    for handle in handles[::-1] if network_first else handles:
        handle.delete()
        world.run(30)
    world.run(600)
    assert cloud.writes("ack") == cloud.writes("writer") == []


def test_the_network_allows_only_what_was_imported(shell, world):
    routed(world, PEER)
    documents, _ = imported(shell, "-n", "shop")
    network, peering = documents
    wider = peering | {"spec": peering["spec"] | {"peerCIDRs": [PEER, SECOND]}}
    moved = peering | {"metadata": {"name": "x", "namespace": "guest"}}
    new = shell.peering("new", "shop", **world.peer())

    for document in (wider, moved, new):
        outcome = shell.json("plan", given=[network, document], code=1)
        assert outcome["results"][1]["reason"] == "NotAllowed"


@pytest.mark.parametrize("outgoing", [True, False], ids=["requester", "accepter"])
def test_ownership_needs_the_rule_and_then_deletion_deletes(shell, world, outgoing):
    cloud, peer = world.cloud, world.peer()["peerVpcId"]
    id_ = cloud.request_peering(*((world.vpc, peer) if outgoing else (peer, world.vpc)))
    cloud.accept(id_)
    nat = world.target("nat")
    cloud.add_route(world.main, PEER, id_)
    cloud.add_route(world.main, "0.0.0.0/0", nat)
    cloud.set_tag(id_, "team", "shop", accepter=not outgoing)
    network, peering = apply(world, imported(shell)[0])

    assert "allowTakeOwnership" in peering.edit(takeOwnership=True).refused("NotAllowed")
    assert cloud.writes("ack") == []

    network.edit(allow=[network.document["spec"]["allow"][0] | {"allowTakeOwnership": True}])
    planned = shell.json("plan", given=[network.document, peering.document])
    peering.until_ready()
    world.run(200)
    assert [c["detail"] for c in planned["results"][1]["changes"]] == [f"the tags {keys.OWNER_TAG}"]
    assert {call.action for call in cloud.writes("ack")} == {"CreateTags"}
    tags = {"team", keys.OWNER_TAG, keys.CLUSTER_TAG}
    assert cloud.tags(id_, accepter=not outgoing).keys() == tags

    peering.delete()
    world.run(60)
    assert (cloud.peerings()[id_], cloud.routes(world.main)) == ("deleted", {"0.0.0.0/0": nat})


def test_the_owner_of_a_split_connection_takes_all_its_routes_with_it(shell, world):
    id_ = routed(world, PEER, SECOND)
    world.cloud.add_route(world.cloud.add_table(world.vpc), PEER, id_)
    network, owner, user = apply(world, imported(shell)[0])
    network.edit(allow=[{"allowTakeOwnership": True}])
    owner.edit(takeOwnership=True).until_ready()
    world.run(100)

    assert user.edit(takeOwnership=True).refused("DuplicatePair")
    user.delete()
    world.run(100)
    assert world.cloud.routes(world.main).keys() == {PEER, SECOND}
    owner.delete()
    world.run_until(lambda: not any(world.all_routes().values()))

    assert world.cloud.peerings()[id_] == "deleted"


def test_the_dns_option_is_mirrored_and_the_functions_own_are_left_out(shell, world):
    ours = world.live(SECOND, deletionPolicy="Orphan")
    world.run_until(lambda: world.cloud.dns_options(ours.id)[0])
    theirs = routed(world, PEER)

    documents, notes = imported(shell)
    foreign, _ = imported(shell, "--operator-name", "another-cluster")

    assert [d["spec"].get("existingPeeringId") for d in documents] == [None, theirs]
    assert str(Owner(ours.namespace, ours.name)) in notes
    assert {
        d["spec"]["existingPeeringId"]: d["spec"]["allowDNSResolution"] for d in foreign[1:]
    } == {
        ours.id: True,
        theirs: False,
    }
    before = len(world.cloud.writes("ack"))
    apply(world, documents)
    world.run(200)
    assert ours.ready
    assert len(world.cloud.writes("ack")) == before


def test_it_says_so_if_applying_would_change_aws(shell, world):
    dead = routed(world, SECOND)
    world.cloud.set_tag(dead, keys.OWNER_TAG, "function-vpc-peering/team-a/old")
    world.cloud.delete_peering(dead)
    routed(world, PEER)

    _, notes = imported(shell, code=1)

    assert f"applying would remove {SECOND} in {world.main}" in notes


def test_old_objects_keep_their_names_and_follow_aws(shell, world):
    orders, billing = routed(world, PEER), world.connection(SECOND)
    routed(world, "10.18.0.0/16")
    world.cloud.add_table(world.vpc)
    given = [old(world, "orders", orders, orders), old(world, "billing", billing, peer_cidr=SECOND)]

    documents, notes = imported(shell, given=given)
    _, *peerings = apply(world, documents)

    assert [(p.namespace, p.name, p.id) for p in peerings] == [
        ("shop", "orders", orders),
        ("shop", "billing", billing),
    ]
    assert f"leaves out peer_cidr {SECOND}" in notes
    assert "allow_dns_resolution" in notes
    assert world.cloud.writes("ack") == []


def test_an_old_object_with_nothing_to_import_is_reported_and_the_rest_go_on(shell, world):
    good, ended = routed(world, PEER), routed(world, SECOND)
    world.cloud.delete_peering(ended)
    given = [
        old(world, "good", good, good),
        old(world, "ended", ended, ended),
        old(world, "elsewhere", good, source_vpcid="vpc-0a1b2c3d4e5f60718"),
        old(world, "edited", ended, good),
    ]

    documents, notes = imported(shell, given=given, code=1)

    assert [d["metadata"]["name"] for d in documents[1:]] == ["good"]
    for cause in (f"{ended} is deleted", "check --region", "not to peer_vpcid"):
        assert cause in notes


def test_bad_old_objects_are_named_by_line(shell, world):
    given = [old(world, "x", routed(world, PEER), source_vpcid="vpc-xxxxxxx")]

    assert "<stdin>:13: spec.source_vpcid" in imported(shell, given=given, code=2)[1]
    assert "no r4.vc/v1" in imported(shell, given=[shell.network()], code=2)[1]


def test_each_account_gets_its_own_namespace(shell, world):
    world.cloud.add_role(OTHER, READER)
    routed(world, PEER)
    flags = ("--account", ACCOUNT, "--account", OTHER, "--reader-role", READER)

    assert "{account}" in imported(shell, *flags, code=2)[1]
    listing = shell.json("import", *flags, "-n", "net-{account}")
    one, _ = imported(shell, *flags, "-n", "net-{account}", "--vpc", world.vpc)

    assert {d["metadata"].get("namespace") for d in listing["items"]} == {
        None,
        f"net-{ACCOUNT}",
        f"net-{OTHER}",
    }
    assert {d["spec"].get("ackNamespace") for d in listing["items"]} == {
        None,
        f"peering-network-{ACCOUNT}",
        f"peering-network-{OTHER}",
    }
    assert [d["spec"].get("sourceVpcId") for d in one] == [None, world.vpc]


def test_an_account_id_with_a_leading_zero_is_quoted(shell, world):
    peer = world.peer(account="012345678909")["peerVpcId"]
    world.cloud.accept(world.cloud.request_peering(world.vpc, peer))

    lines = [line for line in shell.run("import").stdout.splitlines() if "012345678909" in line]

    assert [line[-1] in "\"'" for line in lines] == [True, True]


def test_the_networks_objects_stay_out_of_the_tenants_namespace(shell, world):
    routed(world, PEER)
    own = f"peering-network-{ACCOUNT}"

    documents, notes = imported(shell, "-n", "team-a")
    network, _ = apply(world, documents)
    network.edit(gatewayEndpoints=[{"service": "s3", "routeTableSelector": {}}]).until_ready()

    assert {obj["metadata"]["namespace"] for obj in world.list("VPCEndpoint")} == {own}
    assert f"kubectl create namespace {own}\n" in notes
    assert "kubectl create namespace team-a\n" in notes
    assert f"namespace {own} team-a services.k8s.aws/owner-account-id={ACCOUNT}\n" in notes
    assert "also holds peerings" not in notes


@pytest.mark.parametrize(("given", "warned"), [("net", False), ("team-a", True)])
def test_a_given_ack_namespace_is_used_and_a_tenants_gets_a_warning(shell, world, given, warned):
    routed(world, PEER)

    (network, _), notes = imported(shell, "-n", "team-a", "--ack-namespace", given)

    assert network["spec"]["ackNamespace"] == given
    assert (f"{given} also holds peerings" in notes) == warned


def test_old_names_that_are_too_long_for_an_xr_are_cut(shell, world):
    long = "a" * 62 + ".b"
    given = [old(world, f"{long}{n}", routed(world, c)) for n, c in enumerate((PEER, SECOND))]

    documents, notes = imported(shell, given=given)

    names = [document["metadata"]["name"] for document in documents[1:]]
    assert names == ["a" * 62, "a" * 58 + "-2"]
    assert f"{long}1 is imported as {names[1]}" in notes
    assert not shell.json("plan", given=documents)["changed"]


def test_an_old_name_that_no_cluster_takes_is_refused(shell, world):
    given = [old(world, "My_DB", routed(world, PEER))]

    assert "<stdin>:5: metadata.name: must be" in imported(shell, given=given, code=2)[1]


@pytest.mark.parametrize(
    ("account", "region"), [(OTHER, REGION), (ACCOUNT, FAR_REGION), (ACCOUNT, REGION)]
)
def test_the_note_on_the_far_side_has_the_command_that_imports_it(shell, world, account, region):
    world.cloud.add_role(OTHER, READER)
    peer = world.peer(account=account, region=region)["peerVpcId"]
    id_ = world.cloud.request_peering(world.vpc, peer)
    world.cloud.accept(id_)

    (_, near), notes = imported(shell, "--vpc", world.vpc, "-n", "shop")
    command = re.search(f"other side of {id_} is not .*: function-vpc-peering import (.*)", notes)[
        1
    ]
    (_, far), _ = imported(shell, *shlex.split(command), "--reader-role", READER)
    both = ("--account", ACCOUNT, "--account", OTHER, "--region", REGION, "--region", FAR_REGION)

    assert (far["spec"]["sourceVpcId"], far["spec"]["existingPeeringId"]) == (peer, id_)
    assert (far["metadata"]["namespace"] == near["metadata"]["namespace"]) == (account == ACCOUNT)
    assert "other side" not in imported(shell, *both, "--reader-role", READER, "-n", "{account}")[1]


def test_a_later_table_gets_no_route_until_the_pinned_selector_goes(shell, world):
    id_ = world.connection(PEER)
    assert "pinned" not in imported(shell)[1]
    world.cloud.add_route(world.main, PEER, id_)

    documents, notes = imported(shell)
    _, peering = apply(world, documents)
    later = world.cloud.add_table(world.vpc)
    world.run(400)

    assert "pinned to today's tables by ID" in notes
    assert world.cloud.routes(later) == {}
    peering.edit(routeTableSelector=None)
    world.run_until(lambda: world.cloud.routes(later) == {PEER: id_})


BOTH = ("--account", ACCOUNT, "--account", OTHER, "--reader-role", READER, "-n", "p-{account}")


def sides(documents):
    return [d["spec"]["sourceVpcId"] for d in documents if d["kind"] == "VpcPeering"]


@pytest.mark.parametrize("name", [{}, {"Name": "vendor"}], ids=["unnamed", "named"])
def test_a_side_that_a_peering_has_accepted_is_not_imported_again(shell, world, name):
    world.cloud.add_role(OTHER, READER)
    peer = world.peer()
    world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.peering(**peer, role="Accepter", tags=name).until_ready()

    documents, _ = imported(shell, *BOTH)

    assert sides(documents) == [peer["peerVpcId"]]
    assert keys.CLUSTER_TAG not in str(documents)


def test_a_side_that_leaves_no_tag_is_known_by_its_manifest(shell, world, tmp_path):
    world.cloud.add_role(OTHER, READER)
    id_, path = routed(world, PEER), tmp_path / "cluster.json"
    path.write_text(json.dumps(world.peering(existingPeeringId=id_).until_ready().document))

    documents, notes = imported(shell, *BOTH, "--existing", str(path))

    assert sides(documents) == [world.cloud.peering_vpcs(id_)[1]]
    assert "the peering team-a/db" in notes
    assert "is not imported" not in notes
