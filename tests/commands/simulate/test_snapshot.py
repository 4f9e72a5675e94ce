"""`simulate --snapshot`, on snapshots of the sandbox and on one of a real account."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from function.aws.clients import Place, ReadError
from function.aws.saved import KINDS, Saved
from function.commands.simulate.scenario import Scenario
from function.sandbox.clients import DirectClients
from function.sandbox.clock import Clock
from function.sandbox.cloud import Caller, Cloud, Entry, Listener
from tests.commands.shell import invoke
from tests.commands.simulate.runs import PEER, SHORTEST, SOURCE, peering, simulate

OURS, THEIRS, REGION = "444455556666", "111122223333", "us-west-2"


ELB = f"arn:aws:elasticloadbalancing:{REGION}:{OURS}"
NLB = "in-0d00000000000002.elb.us-west-2.amazonaws.com"
RDS = "c0a1b2c3d4e5.us-west-2.rds.amazonaws.com"


def reads(cloud):
    """Return the key and the parameters of each file of a snapshot, by the file's name."""
    found = {key: (key, {}) for key, kind in KINDS.items() if not kind.parent}
    for vpc in (SOURCE, PEER):
        found[f"zones-{vpc}"] = ("HostedZoneSummaries", {"VPCId": vpc, "VPCRegion": REGION})
        for key in ("EnableDnsSupport", "EnableDnsHostnames"):
            found[f"{key}-{vpc}"] = (key, {"VpcId": vpc, "Attribute": f"e{key[1:]}"})
    found["Z0123456789"] = ("ResourceRecordSets", {"HostedZoneId": "Z0123456789"})
    found["pl-0123abcd"] = ("Entries", {"PrefixListId": "pl-0123abcd"})
    found["tools"] = ("cluster", {"name": "tools"})
    balancer = {"LoadBalancerArn": f"{ELB}:loadbalancer/net/in/0d00000000000002"}
    found["0d00000000000002"] = ("Listeners", balancer)
    (listener,) = cloud.call(Caller(OURS, REGION), "DescribeListeners", balancer)["Listeners"]
    group = listener["DefaultActions"][0]["TargetGroupArn"]
    for key in ("Attributes", "TargetHealthDescriptions"):
        found[f"{key}-{group[-16:]}"] = (key, {"TargetGroupArn": group})
    return found


@pytest.fixture
def original():
    cloud = Cloud(Clock(), seed=5)
    cloud.add_vpc(OURS, REGION, ["10.0.0.0/16", "2600:1f14::/56"], SOURCE, {"Name": "app"})
    cloud.add_vpc(OURS, REGION, ["10.16.0.0/16"], PEER)
    far = cloud.add_vpc(THEIRS, REGION, ["10.32.0.0/16"])
    cloud.accept(connection := cloud.request_peering(far, SOURCE))
    cloud.set_tag(connection, "team", "a", accepter=True)
    table, gone = cloud.add_table(SOURCE, {"tier": "private"}), cloud.add_target(SOURCE, "nat")
    listed = cloud.add_prefix_list(OURS, REGION, ["192.168.0.0/24"], 5, "pl-0123abcd")
    cloud.add_route(table, "10.32.0.0/16", connection)
    cloud.add_route(table, "0.0.0.0/0", gone)
    cloud.delete_target(gone)
    cloud.add_route(table, "172.16.0.0/12", cloud.add_target(SOURCE, "vgw"), propagated=True)
    cloud.add_route(table, listed, cloud.add_target(SOURCE, "i"))
    cloud.add_endpoint(SOURCE, "s3", [table])
    cloud.add_subnet(SOURCE, "10.0.1.0/24", table, {"a": "b"}, ipv6="2600:1f14::/64")
    subnet, group = cloud.add_subnet(PEER, "10.16.1.0/24"), cloud.add_group(PEER)
    cloud.allow(group, "10.0.0.0/16", 5432)
    cloud.allow(cloud.default_group(SOURCE), cloud.default_group(far), 22)
    everything = [Entry(100, "allow", "0.0.0.0/0")]
    cloud.add_acl(
        PEER, [subnet], [Entry(9, "deny", "10.0.0.0/8", "tcp", 22), *everything], everything
    )
    cloud.add_interface(subnet, "10.16.1.5", groups=[group])
    cloud.add_database("orders", [subnet], [group])
    cloud.add_zone("a.io", [SOURCE, PEER], {"db.a.io": "10.16.1.5"}, zone_id="Z0123456789")
    for name, options in {
        f"all.cluster-{RDS}": {},
        f"pool.proxy-{RDS}": {},
        f"ro.endpoint.proxy-{RDS}": {"proxy": "pool"},
        "dw.c0a1.us-west-2.redshift.amazonaws.com": {},
        "0A1B.gr7.us-west-2.eks.amazonaws.com": {"cluster": "tools"},
        "vpce-0d01-ab1cdefg.sts.us-west-2.vpce.amazonaws.com": {},
        "internal-old-1.us-west-2.elb.amazonaws.com": {"kind": "classic"},
        NLB: {"listeners": [Listener(5432, targets=["10.16.1.5"], preserve_client_ip=True)]},
    }.items():
        cloud.add_service(name, [subnet], **options)
    cloud.add_resolver_rule(SOURCE, "corp.example")
    return cloud


@pytest.fixture
def folder(original, tmp_path):
    for name, (key, params) in reads(original).items():
        reply = original.call(Caller(OURS, REGION), KINDS[key].action, params)
        (tmp_path / f"{name}.json").write_text(json.dumps(reply, default=str))
    return tmp_path


def reader(folder):
    cloud = Cloud(Clock())
    Scenario.read([SHORTEST], saved=(folder, Saved.load(folder, [REGION]))).build(cloud)
    clients = DirectClients(cloud, OURS)
    return lambda key, params: clients.describe(Place(REGION), KINDS[key].action, key, **params)


def comparable(value):
    """Return a reply less the IDs of associations, which nothing reads."""
    if isinstance(value, dict):
        return {k: comparable(v) for k, v in value.items() if not k.endswith("AssociationId")}
    return list(map(comparable, value)) if isinstance(value, list) else value


def test_the_copy_answers_as_the_original_did(original, folder):
    original.set_dns(PEER, hostnames=False)
    (folder / f"EnableDnsHostnames-{PEER}.json").write_text(
        json.dumps({"VpcId": PEER, "EnableDnsHostnames": {"Value": False}})
    )
    read, clients = reader(folder), DirectClients(original, OURS)
    for key, params in reads(original).values():
        expected = clients.describe(Place(REGION), KINDS[key].action, key, **params)
        assert comparable(read(key, params)) == comparable(expected) != [], key


def test_a_kind_with_no_file_cannot_be_read(original, folder):
    for name, (key, params) in reads(original).items():
        if key != "Vpcs":
            hidden = (folder / f"{name}.json").rename(folder / ".hidden")
            with pytest.raises(ReadError, match=f"NotSaved: the snapshot has no file with {key}"):
                reader(folder)(key, params)
            hidden.rename(folder / f"{name}.json")


@pytest.mark.parametrize("unsaved", [(), ("VpcEndpoints",)], ids=["whole", "no endpoints"])
def test_a_peering_is_routed_beside_the_routes_that_are_there(folder, unsaved):
    for name in unsaved:
        (folder / f"{name}.json").unlink()
    result = simulate(peering(peerOwnerId=None), "--snapshot", folder)
    assert result.exit_code == 0, result.output
    assert result.stdout.count("CreateRoute 10.16.0.0/16") == 2
    assert ("DeleteRoute" in result.stdout, "(blackhole)" in result.stdout) == (False, True)


@pytest.mark.parametrize(
    ("owner", "code", "told"),
    [
        pytest.param(THEIRS, 0, "taken to exist, with 10.1.0.0/16 (made up)", id="another account"),
        pytest.param(OURS, 1, "not Ready", id="the snapshot's own account, which lacks it"),
    ],
)
def test_a_peer_is_made_up_only_beyond_the_snapshot(folder, owner, code, told):
    manifest = peering(peerVpcId="vpc-0c000000000000001", peerOwnerId=owner)
    result = simulate(manifest, "--snapshot", folder)
    assert (result.exit_code, told in result.output) == (code, True), result.output


@pytest.mark.parametrize(
    ("world", "code", "told"),
    [
        ("settings: {requireNetwork: true}", 1, "NetworkRequired"),
        (
            f"settings: {{}}\nvpcs: [{{id: {PEER}, cidrs: [10.9.0.0/16]}}]",
            2,
            "w.yaml:2: world.vpcs",
        ),
    ],
)
def test_a_world_beside_a_snapshot_gives_settings_and_no_vpcs(folder, world, code, told):
    (folder / "w.yaml").write_text(world)
    result = simulate(peering(peerOwnerId=None), "--snapshot", folder, "--world", folder / "w.yaml")
    assert (result.exit_code, told in result.stderr) == (code, True), result.output


def test_a_sync_may_name_a_new_peer_and_is_not_blamed_for_an_old_blackhole(folder):
    new = peering(peerVpcId="vpc-0c000000000000001", peerOwnerId="777788889999")
    result = simulate("/dev/null", "--snapshot", folder, "--then", new)
    assert result.exit_code == 0, result.output
    *_, destroyed, blackholes = result.stdout.split("\n\n")
    assert destroyed == "Sync 1 destroyed nothing in AWS."
    assert re.fullmatch(r".*:\n  route 0.0.0.0/0 -> nat-.*, as before this sync\n", blackholes)


def test_a_region_needs_a_snapshot():
    result = simulate(SHORTEST, "--region", REGION)
    assert (result.exit_code, "--region is for --snapshot" in result.stderr) == (2, True)


def flow(to, port=5432):
    return [{"name": "db", "to": to, "port": port}]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("unsaved", "verdict"),
    [
        (None, "Reachable"),
        *((name, "Unknown") for name in ("SecurityGroups", "NetworkAcls", "NetworkInterfaces")),
        *((name, "Unknown") for name in ("Z0123456789", "DhcpOptions", f"zones-{SOURCE}")),
    ],
)
def test_a_flow_is_never_reachable_by_what_was_not_saved(folder, unsaved, verdict):
    if unsaved:
        (folder / f"{unsaved}.json").unlink()
    manifest = peering(peerOwnerId=None, peerSide={}, flows=flow("db.a.io"))
    result = simulate(manifest, "--snapshot", folder)
    assert f"Flow db is {verdict}" in result.stdout, result.output
    assert result.exit_code == (1 if unsaved else 0)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("port", "code", "told"),
    [(22, 0, "Flow db is Reachable"), (5432, 1, "sg-065c26b39e45ae384")],
)
def test_a_real_account(port, code, told):
    root = os.environ.get("SNAPSHOTS_DIR") or pytest.skip("needs SNAPSHOTS_DIR")
    manifest = peering(
        sourceVpcId="vpc-0404e08ceddf7f650",
        existingPeeringId="pcx-0b89b559e3319d6cf",
        peerCIDR="192.168.1.0/24",
        flows=flow("192.168.1.106", port),
        **dict.fromkeys(("peerVpcId", "peerOwnerId")),
    )
    result = simulate(manifest, "--snapshot", Path(root, "three-vpcs"), "--region", "us-east-2")
    assert (result.exit_code, told in result.stdout) == (code, True), result.output


@pytest.mark.thorough
def test_the_workloads_get_the_verdicts_of_check():
    root = os.environ.get("SNAPSHOTS_DIR") or pytest.skip("needs SNAPSHOTS_DIR")
    folder, node = str(Path(root, "workloads")), "10.0.1.10"
    ends = [
        *((f"orders.cluster-{RDS}", port) for port in (5432, 3306)),
        (f"orders-proxy.proxy-{RDS}", 5432),
        ("0A1B2C3D4E5F60718293A4B5C6D7E8F9.gr7.us-west-2.eks.amazonaws.com", 443),
        *(("billing.data.internal", port) for port in (443, 8443)),
        (NLB.replace("in-", "ingest-"), 9000),
        ("sts.data.internal", 443),
    ]
    flows = [
        {"name": f"f{number}", "to": to, "port": port, "from": {"cidrs": [f"{node}/32"]}}
        for number, (to, port) in enumerate(ends)
    ]
    (connection,) = Saved.load(Path(folder)).folders[0].items("VpcPeeringConnections")
    manifest = peering(
        sourceVpcId="vpc-0a000000000000000",
        existingPeeringId=connection["VpcPeeringConnectionId"],
        flows=flows,
        **dict.fromkeys(("peerVpcId", "peerOwnerId")),
    )

    printed = simulate(manifest, "--snapshot", folder).stdout

    checked = [
        invoke(
            "check", "--from", node, "--to", to, f"--port={port}", f"--snapshot={folder}", "-ojson"
        )
        for to, port in ends
    ]
    verdicts = [json.loads(each.stdout)["verdict"] for each in checked]
    assert re.findall(r"Flow f\d is (\w+)", printed) == verdicts, printed
    assert set(verdicts) == {"Reachable", "Blocked"}


def _rewrite(file, change):
    change(saved := json.loads(file.read_text()))
    file.write_text(json.dumps(saved))


def test_a_pending_request_gets_a_new_seven_days(folder):
    old = {"Status": {"Code": "pending-acceptance"}, "ExpirationTime": "2020-01-08T00:00:00Z"}
    key = "VpcPeeringConnections"
    _rewrite(folder / f"{key}.json", lambda saved: saved[key][0].update(old))

    (copy,) = reader(folder)(key, {})

    assert copy["Status"]["Code"] == "pending-acceptance"
    assert copy["ExpirationTime"] == datetime(2026, 1, 8, tzinfo=UTC)


@pytest.mark.parametrize("place", [0, 99], ids=["listed first", "listed last"])
def test_a_static_route_is_copied_in_place_of_a_propagated_one(folder, place):
    to = {"DestinationCidrBlock": "172.16.0.0/12"}
    static = to | {"TransitGatewayId": "tgw-0a000001", "Origin": "CreateRoute", "State": "active"}

    def add(saved):
        (table,) = (each for each in saved["RouteTables"] if "172.16.0.0/12" in str(each))
        table["Routes"].insert(place, static)

    _rewrite(folder / "RouteTables.json", add)

    routes = (route for table in reader(folder)("RouteTables", {}) for route in table["Routes"])
    assert [route for route in routes if to.items() <= route.items()] == [static]
