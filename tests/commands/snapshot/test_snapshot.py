"""The snapshot command, and the commands that read its folder in place of AWS."""

import json
import os
import shutil
from pathlib import Path

import pytest

from function.commands import session
from function.sandbox.cloud.owner_traffic import Entry
from function.sandbox.endpoint import Endpoint
from tests.commands.shell import invoke
from tests.commands.snapshot.folders import edit, file, read, report, take
from tests.commands.two_vpcs import BOTH, NAME, OPEN, PORT, ROLE, SERVER, SOURCE, causes
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, REGION

REGIONS = ("--region", REGION, "--region", FAR_REGION)
FLOWS = [{"name": "db", "to": NAME, "port": PORT}]


def using(vpcs):
    return [vpcs.peering(existingPeeringId=vpcs.connection, flows=FLOWS)]


def test_a_round_trip_answers_as_aws_does_and_asks_it_nothing(vpcs, tmp_path, monkeypatch):
    cloud, shell = vpcs.cloud, vpcs.shell
    vpcs.server.acl(outbound=[Entry(1, "deny", SOURCE, "tcp", (1024, 65535)), *OPEN])
    cloud.add_endpoint(vpcs.client.vpc, "s3", [vpcs.client.table])
    far = cloud.add_vpc(ACCOUNT, FAR_REGION, ["10.32.0.0/16"])
    cloud.request_peering(far, vpcs.server.vpc)
    shell.world.clock.advance(6 * 86400)
    new = shell.peering("new", peerVpcId=far, peerRegion=FAR_REGION)
    questions = [
        (("audit", *BOTH, *REGIONS), None),
        (("import", *BOTH, *REGIONS, "-n", "p-{account}"), None),
        ((*vpcs.question(to=NAME), *BOTH, *REGIONS), None),
        (("plan", *ROLE, "--region", REGION), [*using(vpcs), new]),
    ]
    live = [shell.run(*arguments, given=given) for arguments, given in questions]
    folder = take(vpcs, tmp_path / "saved", *REGIONS)
    monkeypatch.delattr(session, "connect")

    saved = [read(folder, *arguments, given=given) for arguments, given in questions]

    assert [result.exit_code for result in live] == [0, 0, 1, 1]
    assert "Expiring" in live[0].stdout
    for theirs, ours in zip(live, saved, strict=True):
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
        assert ours.exit_code == theirs.exit_code


def test_over_http_every_page_is_saved_and_no_flag_is_needed_to_read_it(
    vpcs, tmp_path, monkeypatch
):
    live = vpcs.check("Reachable", to=NAME)
    vpcs.cloud.page_size = 2
    monkeypatch.undo()

    with Endpoint(vpcs.cloud) as endpoint:
        env = endpoint.environment(ACCOUNT, "auditor")
        result = invoke("snapshot", str(tmp_path), *BOTH, "--region", REGION, env=env)

    assert result.exit_code == 0, result.output
    assert not vpcs.cloud.writes("auditor")
    assert report(tmp_path, *vpcs.question(to=NAME)) == live
    assert report(tmp_path, "plan", given=using(vpcs))["results"][0]["verdict"] == "Ready"


def test_what_is_denied_is_named_and_the_rest_is_saved(vpcs, tmp_path):
    vpcs.deny("DescribeNetworkAcls", account=OTHER)

    result = vpcs.shell.run("snapshot", str(tmp_path), *BOTH)

    assert result.exit_code == 3
    assert f"Not read: {OTHER} in {REGION}: cannot call DescribeNetworkAcls" in result.stderr
    unknown = causes(report(tmp_path, *vpcs.question(), code=3), "Unknown")
    assert unknown == ["DestinationAcl:Unread", "ReplyAclOut:Unread"]


def test_a_snapshot_that_read_nothing_can_be_tried_again(vpcs, tmp_path):
    vpcs.cloud.fail("DescribeVpcs", "UnauthorizedOperation", times=2)

    assert list(take(vpcs, tmp_path, code=3).iterdir()) == []
    assert report(take(vpcs, tmp_path), "audit")["unreadable"] == []


def test_a_place_that_was_not_saved_is_not_read(vpcs, tmp_path):
    vpcs.cloud.fail("DescribeVpcs", "UnauthorizedOperation", account=OTHER, region=FAR_REGION)
    take(vpcs, tmp_path, *REGIONS, code=3)

    for flags, place in [
        ((*BOTH, *REGIONS), [OTHER, FAR_REGION]),
        (("--region", "sa-east-1"), [ACCOUNT, "sa-east-1"]),
        (("--account", "999988887777"), ["999988887777", REGION]),
    ]:
        (unread,) = report(tmp_path, "audit", *flags, code=3)["unreadable"]
        assert [unread["account"], unread["region"]] == place


def test_a_region_with_no_vpc_was_read(vpcs, tmp_path):
    take(vpcs, tmp_path, *REGIONS)

    assert report(tmp_path, "audit", "--region", FAR_REGION)["unreadable"] == []
    assert report(tmp_path, "plan", given=using(vpcs))["results"][0]["verdict"] == "Ready"


def test_bad_flags_are_named(vpcs, folder):
    for arguments, cause in [
        (("snapshot", str(folder)), "give a new or empty folder"),
        (("snapshot", str(folder / "caller.json" / "a")), "cannot write"),
        (("audit", "--snapshot", str(folder / "none")), "does not exist"),
        (("audit", "--snapshot", str(folder), "--profile", "a"), "not both"),
    ]:
        result = vpcs.shell.run(*arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.output


@pytest.mark.parametrize("suffix", [".json", ".JSON", ".txt", ""])
def test_a_file_is_known_by_its_key(vpcs, folder, suffix):
    before = report(folder, *vpcs.question(to=NAME))
    for number, path in enumerate(sorted(folder.rglob("*.json"))):
        parent = "" if path.name.startswith("Enable") else path.stem.partition("-")[2]
        path.rename(path.with_name(f"{number} of {parent}{suffix}"))
    (folder / "README.md").write_text("# Saved on Monday")
    (folder / "other.json").write_text('{"Reservations": []}')
    (folder / ".hidden.json").write_text("{")

    assert report(folder, *vpcs.question(to=NAME)) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_are_read_as_windows_saves_them(folder, encoding):
    before = report(folder, "audit")
    for path in list(folder.rglob("*.json")):
        text = json.dumps(json.loads(path.read_text()), indent=4, ensure_ascii=False)
        mark = "\ufeff" * encoding.endswith("be")
        path.write_bytes(f"{mark}{text}\n".replace("\n", "\r\n").encode(encoding))
        if path.name == "Vpcs.json":
            path.rename(path.with_suffix(".txt"))

    assert report(folder, "audit") == before


@pytest.mark.parametrize(
    ("name", "flags", "answer"),
    [
        (f"{FAR_REGION}/prod", (), FAR_REGION),
        (f"{FAR_REGION}/{REGION}", (), REGION),  # The nearest.
        ("prod", ("--region", FAR_REGION), FAR_REGION),
        ("prod-copy-2", ("--region", FAR_REGION), FAR_REGION),  # Only shaped like a region.
        ("prod", (), "name it after its region, or give one --region"),
        ("prod", REGIONS, "name it after its region, or give one --region"),
    ],
)
def test_the_region_is_the_folders_or_the_flags(folder, tmp_path, name, flags, answer):
    root = tmp_path / "copy"
    shutil.copytree(folder / OTHER / REGION, root / name)
    (root / name / "Subnets.json").write_text('{"Subnets": []}')

    result = read(root, "audit", *flags, "-o", "json")

    if " " in answer:
        assert (result.exit_code, answer in result.stderr) == (2, True)
    else:
        assert [v["region"] for v in json.loads(result.stdout)["vpcs"] if v["read"]] == [answer]


# Whose file a flow by name needs, and the exit code of `audit` without it.
NEEDED = [
    (OTHER, "VpcPeeringConnections", 3),
    (OTHER, "RouteTables", 3),
    (OTHER, "Subnets", 3),
    (OTHER, "SecurityGroups", 3),
    (OTHER, "NetworkAcls", 3),
    (OTHER, "NetworkInterfaces", 0),
    (OTHER, "PrefixLists", 0),
    (OTHER, "Entries", 0),
    (ACCOUNT, "RouteTables", 3),
    (ACCOUNT, "SecurityGroups", 3),
    (ACCOUNT, "NetworkAcls", 3),
    (ACCOUNT, "NetworkInterfaces", 0),
    (ACCOUNT, "ResolverRules", 0),
    (ACCOUNT, "ResolverRuleAssociations", 0),
    (ACCOUNT, "EnableDnsSupport", 0),
    (ACCOUNT, "EnableDnsHostnames", 0),
    (ACCOUNT, "HostedZoneSummaries", 0),
    ("*", "ResourceRecordSets", 0),
]


@pytest.mark.parametrize(("account", "key", "code"), NEEDED)
def test_a_kind_that_is_cut_short_or_has_no_file_is_not_read(vpcs, folder, account, key, code):
    paths = list(folder.glob(f"{account}/*/{key}[.-]*"))
    token = "NextRecordName" if key == "ResourceRecordSets" else "NextToken"

    for spoil, cause in [
        (lambda path: edit(path, **{token: "abc"}), "is incomplete"),
        (Path.unlink, f"has no file with {key}"),
    ]:
        for path in paths:
            spoil(path)
        result = read(folder, *vpcs.question(to=NAME))
        assert (result.exit_code, cause in result.stdout) == (3, True), result.output
        assert report(folder, "audit", code=code)["findings"] == []


def test_a_null_token_is_the_last_page(vpcs, folder):
    edit(file(folder, "SecurityGroups"), NextToken=None)

    assert report(folder, *vpcs.question())["verdict"] == "Reachable"


@pytest.mark.parametrize(
    ("account", "key"),
    [(OTHER, "SecurityGroups"), (OTHER, "RouteTables"), (ACCOUNT, "RouteTables")],
)
def test_plan_promises_no_flow_through_what_has_no_file(vpcs, folder, account, key):
    file(folder, key, account).unlink()

    (result,) = report(folder, "plan", given=using(vpcs), code=3)["results"]

    assert [(f["before"], f["after"]) for f in result["flows"]] == [("Unknown", "Unknown")]


VPC = {"VpcId": "vpc-0123abcd", "CidrBlock": "10.0.0.0/16", "OwnerId": OTHER}
CONNECTION = {
    "VpcPeeringConnectionId": "pcx-0123abcd",
    "Status": {"Code": "active"},
    "RequesterVpcInfo": VPC,
    "AccepterVpcInfo": {"VpcId": None},
}
INTERFACE = {"NetworkInterfaceId": "eni-1", "SubnetId": "subnet-1", "Groups": [{"GroupId": None}]}
GROUP = {"GroupId": "sg-1", "IpPermissions": [{"IpProtocol": "tcp", "FromPort": "22"}]}


def acl_with(**entry):
    return {"NetworkAcls": [{"NetworkAclId": "acl-1", "Entries": [entry]}]}


UNUSABLE = {
    "a command that failed": (b"", "is empty"),
    "--output text": (b"VPCS\t10.0.0.0/16", "with --output json"),
    "two replies": (b'{"Vpcs": []}\n{"Subnets": []}', "one command in each file"),
    "a code page": ('{"Vpcs": "Zürich"}'.encode("cp1252"), "is not in UTF-8 or UTF-16"),
    "--query": ([VPC], "without --query"),
    "a field left out": ({"Vpcs": [{"VpcId": "vpc-0123abcd"}]}, "Vpcs[0] has no"),
    "a list of numbers": ({"Subnets": [1]}, "Subnets[0] is not as AWS gives it"),
    "an account as a number": ({"Vpcs": [VPC | {"OwnerId": 1}]}, "its OwnerId is"),
    "a side with no ID": ({"VpcPeeringConnections": [CONNECTION]}, "its VpcId is"),
    "a group with no ID": ({"NetworkInterfaces": [INTERFACE]}, "its GroupId is"),
    "a port as text": ({"SecurityGroups": [GROUP]}, "its FromPort is"),
    "a port that is no number": (acl_with(PortRange={"To": float("nan")}), "its To is"),
    "a direction as text": (acl_with(Egress="false"), "its Egress is"),
    "an action in capitals": (acl_with(RuleAction="ALLOW"), "its RuleAction is"),
    "false as text": ({"EnableDnsSupport": {"Value": "false"}}, "its Value is"),
    "entries of no list": ({"Entries": []}, "put the PrefixListId in its name"),
    "records of no zone": ({"ResourceRecordSets": []}, "put the HostedZoneId in its name"),
    "a folder of no account": ({"Subnets": []}, "describe-vpcs"),
}


@pytest.mark.parametrize(("content", "cause"), UNUSABLE.values(), ids=UNUSABLE)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(shell, tmp_path, content, cause):
    path = tmp_path / "bad.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    check = ("check", "--from", SERVER, "--to", SERVER, "--port", "22")

    results = [read(tmp_path, *arguments) for arguments in (["audit"], ["import"], check)]
    results.append(read(tmp_path, "plan", given=[shell.peering(peerVpcId=VPC["VpcId"])]))

    for result in results:
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"{path}: " in result.stderr
        assert cause in result.stderr


SPOILT = {
    "SecurityGroups": (GROUP | {"GroupId": "sg-2"}, "its FromPort is"),
    "NetworkInterfaces": (INTERFACE, "its GroupId is"),
    "NetworkAcls": (acl_with(RuleAction="ALLOW")["NetworkAcls"][0], "its RuleAction is"),
}


@pytest.mark.parametrize("key", SPOILT)
@pytest.mark.parametrize("on_path", [True, False])
def test_check_refuses_a_faulty_item_only_of_a_vpc_that_it_reads(vpcs, folder, key, on_path):
    path, (item, cause) = file(folder, key), SPOILT[key]
    items = json.loads(path.read_text())[key]
    edit(path, **{key: [*items, item | {"VpcId": vpcs.server.vpc if on_path else VPC["VpcId"]}]})

    checked = read(folder, "check", "--from", SOURCE, "--to", SERVER, "--port", str(PORT))
    audited = read(folder, "audit")

    assert (checked.exit_code, audited.exit_code) == (2 if on_path else 0, 2)
    for result in (checked, audited) if on_path else (audited,):
        assert f"{path}: {key}[{len(items)}] is not as AWS gives it: {cause}" in result.stderr


def test_an_old_copy_cannot_stand_in_for_a_file(vpcs, folder):
    path = file(folder, "SecurityGroups")
    old = Path(shutil.copy(path, path.with_name("old.json")))
    assert report(folder, *vpcs.question())["verdict"] == "Reachable"
    groups = json.loads(path.read_text())["SecurityGroups"]
    edit(path, SecurityGroups=[group | {"IpPermissions": []} for group in groups])

    result = read(folder, *vpcs.question())

    assert result.exit_code == 2
    assert all(text in result.stderr for text in (str(old), path.name, "keep one"))


@pytest.mark.thorough
def test_a_real_account():
    root = os.environ.get("SNAPSHOTS_DIR") or pytest.skip("needs SNAPSHOTS_DIR")
    folder = Path(root, "three-vpcs")

    audited, imported = report(folder, "audit"), report(folder, "import")
    planned = report(folder, "plan", "--fail-on-change", given=imported["items"])
    elsewhere = read(folder, "audit", "--region", REGION)

    assert {vpc["region"] for vpc in audited["vpcs"]} == {"us-east-2"}
    assert {finding["check"] for finding in audited["findings"]} == {"PartlyRouted"}
    assert {result["verdict"] for result in planned["results"]} == {"Ready"}
    assert elsewhere.exit_code == 2
    assert f"its subnets are in us-east-2, not in {REGION}" in elsewhere.stderr
