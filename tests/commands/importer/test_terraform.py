"""import --terraform, on states shaped as `terraform show -json` prints them."""

import json
import re
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from function.commands.importer.terraform import state as reader
from function.main import cli
from function.state import keys
from tests.commands.importer.existing import PEER, SECOND, routed
from tests.support.world import ACCOUNT, FAR_REGION, REGION

SECRET = "hunter2"
CONNECTION = "aws_vpc_peering_connection"
BOTH = ("--removed-blocks", "removed.tf", "--state-rm", "rm.sh")


def resource(address, mode="managed", deposed_key=None, **values):
    type_ = re.search(r"aws_\w+", address)[0]
    values |= {"tags": {"password": SECRET}}
    deposed = {"deposed_key": deposed_key} if deposed_key else {}
    return {"address": address, "mode": mode, "type": type_, "values": values, **deposed}


def route(address, table, to, connection, **more):
    name = "prefix_list_id" if "pl-" in to else "ipv6_cidr_block" if ":" in to else "cidr_block"
    values = {"destination_cidr_block": "", f"destination_{name}": to, **more}
    return resource(address, route_table_id=table, vpc_peering_connection_id=connection, **values)


def shown(*resources, **outputs):
    root = {}
    for each in resources:
        module = root
        for call in re.finditer(r"module\.\w+(\[.*?\])?(?=\.(module|aws_|data))", each["address"]):
            address, children = (
                each["address"][: call.end()],
                module.setdefault("child_modules", []),
            )
            if address not in (child["address"] for child in children):
                children.append({"address": address})
            module = next(child for child in children if child["address"] == address)
        module.setdefault("resources", []).append(each)
    values = {"root_module": root, "outputs": {k: {"value": v} for k, v in outputs.items()}}
    body = {"format_version": "1.0", "terraform_version": "1.15.5", "values": values}
    return json.dumps(body, ensure_ascii=False)


class Run:
    """One import, in the current folder, with what it wrote there."""

    def __init__(self, folder, state, flags, code):
        arguments = ("import", "--terraform", "-", *flags)
        result = CliRunner().invoke(cli, arguments, input=state, catch_exceptions=False)
        assert result.exit_code == code, result.output
        self.notes, self.stdout = result.stderr, result.stdout
        files = {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}
        assert SECRET not in result.output + "".join(files.values())
        self.blocks = re.findall("from = (.*)", files.get("removed.tf", ""))
        self._script = files.get("rm.sh", "")

    @property
    def instances(self):
        """The addresses that a shell gives to `terraform state rm`."""
        script = f"terraform() {{ printf '%s\\0' \"$@\"; }}\n{self._script}"
        words = subprocess.check_output(("sh", "-ec", script), text=True).split("\0")[:-1]
        assert words[:2] in ([], ["state", "rm"])
        return words[2:]

    @property
    def connections(self):
        specs = (document["spec"] for document in yaml.safe_load_all(self.stdout))
        return {spec.get("existingPeeringId") for spec in specs} - {None}

    def about(self, address, kind="Note"):
        (line,) = (each for each in self.notes.splitlines() if f"keeps {address}: " in each)
        assert line.startswith(kind)
        return line


@pytest.fixture
def run(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda state, *flags, code=0: Run(tmp_path, state, flags or BOTH, code)


@pytest.fixture
def link(world):
    return routed(world, PEER)


def test_only_the_states_connections_and_their_own_resources_go(run, world, link):
    routed(world, SECOND)
    state = shown(
        resource(f"{CONNECTION}.a", id=link),
        resource(f"{CONNECTION}_accepter.a", id=link, vpc_peering_connection_id=link),
        resource(f"{CONNECTION}_options.a", id=link, vpc_peering_connection_id=link),
        route("aws_route.a", world.main, PEER, link),
        route("aws_route.nat", world.main, "0.0.0.0/0", ""),
        resource(f"data.{CONNECTION}.b", "data", id=link),
        resource("aws_db_instance.a", password=SECRET),
    )

    result = run(state)

    assert result.connections == {link}
    assert result.blocks == [
        "aws_route.a",
        *(f"{CONNECTION}{suffix}.a" for suffix in ("", "_accepter", "_options")),
    ]
    assert result.instances == []
    assert re.findall("Terraform keeps (.*)", result.notes) == [
        "2 resources, and must forget 4: 4 blocks in removed.tf, and 0 instances in rm.sh."
    ]


R = "aws_route.r"


@pytest.mark.parametrize(
    ("going", "staying", "blocks"),
    [
        pytest.param([f"{R}[0]", f"{R}[1]"], [], [R], id="all of a count"),
        pytest.param([f"{R}[1]"], [f"{R}[0]"], [], id="part of a count"),
        pytest.param([f'{R}["a"]'], [f'{R}2["a"]'], [R], id="a name that starts alike"),
        pytest.param([f"module.m.{R}"], [R], ["module.m"], id="a whole module"),
        pytest.param([f"module.m.{R}"], [f"module.m.{R}2"], [f"module.m.{R}"], id="part of one"),
        pytest.param(
            [f'module.m["a"].module.n[0].{R}', f'module.m["b"].{R}'],
            [],
            ["module.m"],
            id="the outermost module, in all its instances",
        ),
        pytest.param(
            [f'module.m["a"].module.n.{R}', f'module.m["b"].module.n.{R}'],
            [f'module.m["b"].{R}'],
            ["module.m.module.n"],
            id="an inner module",
        ),
        pytest.param(
            [f"module.m.{R}"],
            [f"module.m.module.n.{R}"],
            [f"module.m.{R}"],
            id="an inner module keeps the outer",
        ),
        pytest.param([f"module.m[1].{R}"], [f"module.m[0].{R}"], [], id="one instance of a module"),
        pytest.param(
            [f'module.m["\\"].module.x[\\""].{R}'],
            [f'module.m["b"].{R}'],
            [],
            id="a key that looks like an address",
        ),
        pytest.param(
            [f'{R}["it\'s $(touch x) `a` $${{b}} \\\\ \\n ü🏔\x7f"]', f'{R}["* ;"]'],
            [f'{R}[""]'],
            [],
            id="keys stay text",
        ),
        pytest.param(["aws_route.größe-1"], [], ["aws_route.größe-1"], id="a name beyond ASCII"),
    ],
)
def test_a_block_is_written_only_for_what_goes_whole(run, world, link, going, staying, blocks):
    resources = [route(address, world.main, PEER, link) for address in going]
    resources += [route(address, world.main, "0.0.0.0/0", "") for address in staying]
    resources += [resource("module.m.data.aws_region.here", "data")]

    result = run(shown(*resources))

    assert (result.blocks, result.instances) == (blocks, [] if blocks else going)


def test_either_file_alone_has_all_that_it_can(run, world, link):
    state = shown(
        resource(f"{CONNECTION}.a", id=link),
        route(f"{R}[1]", world.main, PEER, link),
        route(f"{R}[0]", world.main, "0.0.0.0/0", ""),
    )

    assert "give --removed-blocks or --state-rm" in run(state, "-o", "json").notes
    assert run(state, "--state-rm", "rm.sh").instances == [f"{CONNECTION}.a", f"{R}[1]"]
    alone = run(state, "--removed-blocks", "removed.tf", code=1)
    assert alone.blocks == [f"{CONNECTION}.a"]
    assert f"cannot name {R}[1]" in alone.notes


def test_a_range_matches_however_it_is_spelled(run, world):
    world.cloud.add_cidr(world.vpc, "2600:1f14:a::/56")
    link = world.connection(PEER, "2600:1f14:b::/56")
    world.cloud.add_route(world.main, "2600:1f14:b::/56", link)

    assert run(shown(route(R, world.main, "2600:1F14:000b:0::/56", link))).blocks == [R]


def test_what_still_refers_to_the_connection_stays_and_says_why(run, world, link):
    cloud = world.cloud
    far = cloud.main_table(cloud.peering_vpcs(link)[1])
    listed = cloud.add_prefix_list(ACCOUNT, REGION, [PEER])
    for table, to in ((far, "10.0.0.0/16"), (world.main, listed), (world.main, "10.16.0.0/12")):
        cloud.add_route(table, to, link)
    state = shown(
        resource(f"{CONNECTION}.a", id=link),
        route("aws_route.far", far, "10.0.0.0/16", link),
        route("aws_route.list", world.main, listed, link),
        route("aws_route.wide", world.main, "10.16.0.0/12", link),
        route("aws_route.gone", world.main, SECRET, link),
        resource("aws_ec2_tag.team", resource_id=link, value=SECRET),
        resource("aws_ssm_parameter.p", value=f"{SECRET} {link} pcx-0bad"),
        peering={"id": link, "password": SECRET},
        other=SECRET,
    )

    result = run(state)

    assert (result.blocks, result.instances) == ([f"{CONNECTION}.a"], [])
    for address, why in {
        "aws_route.far": "not on a side",
        "aws_route.list": "not prefix lists",
        "aws_route.wide": "not inside a range",
        "aws_route.gone": "no such route",
        "aws_ec2_tag.team, aws_ssm_parameter.p": "no manifest replaces it",
    }.items():
        assert re.search(f"{why}.* write out {link}$", result.about(address))
    assert re.findall(r"the output (\w+)", result.notes) == ["peering"]
    assert f"routes to {link} in {world.main} are imported, but are not in this" in result.notes


@pytest.mark.parametrize("type_", ["aws_route_table", "aws_default_route_table"])
@pytest.mark.parametrize("separate", [True, False], ids=["with an aws_route", "inline"])
def test_a_table_stays_and_is_named_if_its_route_may_be_inline(run, world, link, type_, separate):
    routes = [{"cidr_block": PEER, "vpc_peering_connection_id": link}]
    table = resource(f"{type_}.t", id=world.main, route=routes)

    result = run(shown(table, *[route(R, world.main, PEER, link)] * separate))

    assert (result.connections, result.blocks) == ({link}, [R] * separate)
    assert (f"{type_}.t: it has 1 route to {link} with no aws_route" in result.notes) != separate
    assert "not in this state" not in result.notes


def test_a_connection_that_is_not_imported_stays_and_is_a_problem(run, world, link):
    cloud = world.cloud
    pending = cloud.request_peering(world.vpc, world.peer(SECOND)["peerVpcId"])
    owned = world.connection("10.18.0.0/16")
    cloud.set_tag(owned, keys.OWNER_TAG, "function-vpc-peering/team-a/db")
    ids = {"a": link, "pending": pending, "owned": owned, "unread": SECRET}
    state = shown(
        *(resource(f"{CONNECTION}.{name}", id=id_) for name, id_ in ids.items()),
        route(R, world.main, SECOND, pending),
    )

    result = run(state, code=1)

    assert (result.connections, result.blocks) == ({link}, [f"{CONNECTION}.a"])
    for name, why in {
        "pending": "once it is active",
        "owned": "team-a/db",
        "unread": "--region",
    }.items():
        assert why in result.about(f"{CONNECTION}.{name}", "Problem")
    assert "once it is active" in result.about(R)


def test_what_vpc_leaves_out_is_no_problem(run, world, link):
    other = world.cloud.add_vpc(ACCOUNT, REGION, ["10.1.0.0/16"])
    left = world.cloud.request_peering(other, world.peer()["peerVpcId"])
    world.cloud.accept(left)
    state = shown(
        resource(f'{CONNECTION}.c["a"]', id=link, vpc_id=world.vpc),
        resource(f'{CONNECTION}.c["b"]', id=left, vpc_id=other),
    )

    result = run(state, *BOTH, "--vpc", world.vpc)

    assert (result.blocks, result.instances) == ([], [f'{CONNECTION}.c["a"]'])
    assert "--vpc names neither" in result.about(f'{CONNECTION}.c["b"]')


def test_an_account_that_was_not_read_makes_terraform_forget_nothing(run, world, link):
    state = shown(route(R, world.main, PEER, link))

    result = run(state, *BOTH, "--region", FAR_REGION, "--account", "999988887777", code=3)

    assert (result.blocks, result.instances) == ([], [])


def test_a_state_that_is_behind_aws_or_half_applied_is_a_problem(run, world, link):
    state = shown(
        resource(f"{CONNECTION}.a", id=link),
        resource(f"{CONNECTION}.a", id=SECRET, deposed_key="00000001"),
        route(R, world.main, PEER, "", nat_gateway_id=SECRET),
    )

    result = run(state, code=1)

    assert (result.blocks, result.instances) == ([], [])
    assert "replacement is not finished" in result.about(f"{CONNECTION}.a", "Problem")
    assert "-refresh-only" in result.about(R, "Problem")


@pytest.mark.parametrize(
    ("going", "staying", "warnings"),
    [
        (f"{R}[0]", f"{R}[1]", [f"{R} keeps instances after"]),
        (f"{R}[10]", f"{R}[9]", []),
        (f'{R}["0"]', f'{R}["1"]', []),
        (f"module.m[0].{R}", f"module.m[1].{R}", ["module.m keeps instances after"]),
        (f"module.a.{R}", f"module.b.{R}", [f"also destroys module.b.{R}"]),
        (f"module.a.{R}", f"module.b.{R}2", []),
    ],
)
def test_an_edit_that_would_destroy_a_neighbour_is_warned_of(
    run, world, link, going, staying, warnings
):
    state = shown(
        route(going, world.main, PEER, link),
        route(staying, world.main, "0.0.0.0/0", ""),
        resource("module.a.aws_vpc.v"),
    )

    assert re.findall(r"\S+ keeps instances after|also destroys \S+", run(state).notes) == warnings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_state_is_read_as_any_shell_saves_it(shell, world, link, tmp_path, encoding):
    address = f'{R}["ü🏔"]'
    state, script = tmp_path / "state.json", tmp_path / "rm.sh"
    state.write_bytes(f"{shown(route(address, world.main, PEER, link))}\r\n".encode(encoding))

    shell.json("import", "--terraform", str(state), "--state-rm", str(script))

    assert f"'{address}'\n".encode() in script.read_bytes()


def _addressed(address, module=""):
    child = {"address": module, "resources": [resource(R) | {"address": address}]}
    return json.dumps(
        {"format_version": "0.1", "values": {"root_module": {"child_modules": [child]}}}
    )


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("\n", "is empty; check that"),
        ('{"format_version":"1.0"}', "the state is empty"),
        (shown(resource("aws_vpc.v")), "has no peering connection"),
        (shown(resource(f"data.{CONNECTION}.a", "data", id="pcx-1")), "the state is empty"),
        ('{"format_version":"1.2","planned_values":{},"prior_state":{}}', "is a plan"),
        (b"PK\x03\x04\xff", "is a saved plan"),
        (f'{{"version":4,"lineage":"{SECRET}","resources":[]}}', "is a raw state"),
        (f'# aws_db_instance.a:\npassword = "{SECRET}"', "<stdin>:1: is not JSON"),
        (f'{{"format_version":"1.0",\n"values":"{SECRET}', "<stdin>:2: is not JSON"),
        (f'"{SECRET}"', "is not what"),
        (f'{{"format_version":"{SECRET}"}}', "format_version: "),
        (f'{{"format_version":"1.0","values":{{"root_module":"{SECRET}"}}}}', "root_module: "),
        (b'{"a":"\xe9"}', "is not UTF-8"),
        ("[" * 100_000, "nested too deeply"),
        (_addressed(f"{R}\n}} {SECRET}"), "child_modules.0.resources.0.address: "),
        (_addressed(f'{R}["\ud800"]'), "resources.0.address: "),
        (_addressed("module.m"), "not a resource's whole address"),
        (_addressed(R, "module.m"), "not a resource's whole address"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_anything_but_a_state_with_peerings_is_refused_unquoted(run, tmp_path, state, cause):
    result = run(state, code=2)

    assert cause in result.notes
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])


def test_a_state_past_the_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 1 << 20)

    assert "limit of 1 MiB" in run(" " * (2 << 20), code=2).notes


def test_no_file_is_written_unless_both_can_be_and_none_is_lost(run, world, link, tmp_path):
    state = shown(route(R, world.main, PEER, link))
    (tmp_path / "main.tf").write_text("code")

    for path, cause in {
        "main.tf": "exists with other content",
        "no/rm.sh": "folder does not exist",
        "./removed.tf": "a file of their own",
        "-": "a file of their own",
    }.items():
        result = run(state, "--removed-blocks", "removed.tf", "--state-rm", path, code=2)
        assert cause in result.notes
        assert (result.stdout, result.blocks) == ("", [])
    assert (tmp_path / "main.tf").read_text() == "code"
    assert run(state).blocks == run(state).blocks == [R]


def test_flags_that_do_not_go_together_are_refused(shell, tmp_path):
    state = tmp_path / "state.json"
    state.write_text(shown(resource("aws_vpc.v")))

    for arguments, cause in {
        ("--state-rm", str(tmp_path / "rm.sh")): "need --terraform",
        ("--terraform", str(state), "old.yaml"): "not both",
        ("--terraform", ""): "--terraform: is empty; give a file",
        (str(state),): "only `import --terraform` reads",
    }.items():
        result = shell.run("import", *arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True)
