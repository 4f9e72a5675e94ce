"""A snapshot's files: who can read them, old copies among them, and their size."""

import json
import os
import shutil
import stat
import tracemalloc

import pytest

from function.aws import saved
from tests.commands.shell import invoke
from tests.commands.snapshot.folders import edit, file, read, report, take
from tests.commands.two_vpcs import BOTH, NAME, TwoVpcs
from tests.examples.rendering import EXAMPLES
from tests.support.world import ACCOUNT, OTHER, REGION

SHORTEST = str(EXAMPLES / "shortest")


@pytest.fixture
def _open_umask(monkeypatch):
    """With no chmod to mend it afterwards, a mode is the one that its file was made with."""
    for name in ("chmod", "fchmod"):
        monkeypatch.setattr(os, name, lambda *_, **__: None)
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.mark.usefixtures("_open_umask")
@pytest.mark.parametrize("command", ["snapshot", "simulate"])
def test_only_its_owner_can_ever_read_a_snapshot(vpcs, tmp_path, command):
    root = tmp_path / "new" / "saved"
    if command == "snapshot":
        take(vpcs, root)
    else:
        assert invoke("simulate", SHORTEST, "--save-snapshot", str(root)).exit_code == 0

    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_an_empty_folder_that_was_open_is_closed(vpcs, tmp_path):
    tmp_path.chmod(0o755)

    assert stat.S_IMODE(take(vpcs, tmp_path).stat().st_mode) == 0o700


KEYS = ["Vpcs", "VpcPeeringConnections", "RouteTables", "Subnets", "Entries", "ResourceRecordSets"]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("copied", ["file", "folder"])
def test_an_old_copy_that_has_what_is_gone_is_refused(folder, copied, key):
    path = min(p for p in folder.glob(f"*/*/{key}[.-]*") if json.loads(p.read_text())[key])
    if copied == "file":
        old = shutil.copy(path, f"{path}.bak")
    else:
        old = shutil.copytree(path.parent, folder / "old" / REGION) / path.name
    before = report(folder, "audit")
    # A zone is saved for each account that uses it.
    for each in folder.glob(f"[0-9]*/*/{path.name}") if "-" in path.name else [path]:
        edit(each, **{key: json.loads(each.read_text())[key][1:]})

    result = read(folder, "audit")

    assert before["findings"] == []
    assert result.exit_code == 2
    assert (f"{old}" in result.stderr, f"{path}" in result.stderr.replace(f"{old}", "")) == (1, 1)


def test_two_callers_are_refused(folder):
    edit(folder / shutil.copy(folder / "caller.json", folder / "caller.old"), Account=OTHER)

    result = read(folder, "audit")

    assert (result.exit_code, "caller.json" in result.stderr) == (2, True)


def test_a_shared_vpc_may_be_in_two_accounts_folders_if_they_agree(vpcs, folder):
    for key in ("Vpcs", "RouteTables", "Subnets", "SecurityGroups", "NetworkAcls"):
        ours, theirs = (json.loads(file(folder, key, a).read_text())[key] for a in (ACCOUNT, OTHER))
        edit(file(folder, key, ACCOUNT), **{key: ours + [each | {"Tags": []} for each in theirs]})
    assert report(folder, "audit")["findings"] == []

    tables = json.loads(file(folder, "RouteTables").read_text())["RouteTables"]
    edit(file(folder, "RouteTables"), RouteTables=[each | {"Routes": []} for each in tables])

    result = read(folder, "audit")
    assert (result.exit_code, vpcs.server.table in result.stderr) == (2, True)


def test_a_zone_that_changes_while_two_accounts_are_saved_is_saved_alike(vpcs, tmp_path):
    vpcs.cloud.distort("ListResourceRecordSets", lambda item: item | {"TTL": 1}, times=1)

    assert report(take(vpcs, tmp_path), *vpcs.question(to=NAME))["verdict"] == "Reachable"


@pytest.mark.parametrize("tag", [{"Key": "Name", "Value": 7}, {"Key": None, "Value": "a"}])
@pytest.mark.parametrize("key", ["Vpcs", "VpcPeeringConnections", "RouteTables", "Subnets"])
def test_a_tag_that_is_not_text_is_refused(folder, key, tag):
    path = file(folder, key)
    edit(path, **{key: [each | {"Tags": [tag]} for each in json.loads(path.read_text())[key]]})

    result = read(folder, "import", "-n", "p-{account}")

    assert (result.exit_code, f"{path}: {key}[0] is not as AWS" in result.stderr) == (2, True)


@pytest.mark.parametrize("sizes", [[400], [100, 100]], ids=["one file", "together"])
def test_a_snapshot_over_the_limit_is_refused_unread(folder, sizes):
    for number, size in enumerate(sizes):
        with (folder / f"large-{number}.json").open("wb") as large:
            large.truncate(size * 10**6)

    result = read(folder, "audit")

    assert result.exit_code == 2
    assert f"limit of {saved.MAX_BYTES >> 20} MiB" in result.stderr


@pytest.mark.parametrize("text", ["\x1b[2J", "\x00", "\uffff"], ids=ascii)
@pytest.mark.parametrize("given", ["world", "snapshot"])
def test_a_tag_that_xml_cannot_carry_is_simulated(shell, world, tmp_path, given, text):
    peer = world.peer(account=ACCOUNT)
    if given == "world":
        vpcs = [
            {"id": world.vpc, "cidrs": ["10.0.0.0/16"], "tags": {"Name": text}},
            {"id": peer["peerVpcId"], "cidrs": ["10.16.0.0/16"]},
        ]
        (tmp_path / given).write_text(json.dumps({"vpcs": vpcs}))
    else:
        world.cloud.set_tag(world.vpc, "Name", text)
        shell.run("snapshot", str(tmp_path / given))

    result = invoke("simulate", f"--{given}", str(tmp_path / given), given=[shell.peering(**peer)])

    assert (result.exit_code, text in result.output) == (0, False), result.output


@pytest.mark.parametrize(
    "reply",
    [
        {"SecurityGroups": ["sg-0123abcd"]},
        {"BrokerName": "orders", "SecurityGroups": ["sg-0123abcd"], "Tags": {"team": "a"}},
        {"Subnets": ["subnet-0123abcd"]},
        {"Clusters": [{"Id": "j-123", "Name": "jobs"}]},
        {"Attributes": {"QueueArn": "arn:aws:sqs:us-west-2:444455556666:jobs"}},
        {"Attributes": [{"Key": "deletion_protection.enabled", "Value": "true"}]},
        {"Listeners": [{"ListenerArn": "arn", "PortRanges": []}]},
        {"cluster": {"clusterName": "default"}},
    ],
    ids=["EFS", "MQ", "ELB", "EMR", "SQS", "a load balancer", "Global Accelerator", "ECS"],
)
def test_another_services_reply_with_one_of_our_keys_is_skipped(shell, tmp_path, reply):
    vpcs, folder = TwoVpcs(shell), tmp_path / "saved"
    shell.run("snapshot", str(folder), *BOTH)
    (folder / OTHER / REGION / "other.json").write_text(json.dumps(reply))

    assert invoke(*vpcs.question(), "--snapshot", str(folder)).exit_code == 0


def test_a_link_to_a_folder_is_skipped(folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "faulty.json").write_text("{")
    (folder / "link").symlink_to(outside)

    assert report(folder, "audit")["unreadable"] == []


def test_a_saved_request_grows_older(vpcs, tmp_path):
    world = vpcs.shell.world
    world.cloud.request_peering(vpcs.client.vpc, world.peer("10.32.0.0/16")["peerVpcId"])
    folder = take(vpcs, tmp_path)
    assert "Expiring" not in read(folder, "audit").stdout

    world.clock.advance(6 * 86400)

    assert "Expiring" in read(folder, "audit").stdout


def test_an_audit_takes_under_nine_times_a_snapshots_size_in_memory(vpcs, folder):
    path = file(folder, "SecurityGroups")
    groups = json.loads(path.read_text())["SecurityGroups"]
    model = next(group for group in groups if group["GroupId"] == vpcs.server.group)
    report(folder, "audit")  # Its imports do not grow with the snapshot.
    edit(path, SecurityGroups=groups + [model | {"GroupId": f"sg-{n:017x}"} for n in range(2000)])

    tracemalloc.start()
    try:
        report(folder, "audit")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 9 * path.stat().st_size
