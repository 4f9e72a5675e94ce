"""docs/migrate.md, followed with real Terraform.

`before` is the code that builds the peerings, and `after` has the files that step 3 edits.
"""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from function import api
from function.commands.importer.terraform import forgetting, state
from function.commands.importer.terraform.handover import Handover
from function.sandbox.endpoint import Endpoint
from function.state import keys
from tests.install import tools
from tests.support.terraform import Terraform, _provider
from tests.support.world import ACCOUNT, FAR_REGION, REGION, Peering

HERE = Path(__file__).parent
# A second account would need a second provider configuration, which doubles the test's time.
PEERS = {"orders": (REGION, "10.16.0.0/16"), "partner": (FAR_REGION, "10.32.0.0/16")}
ODD_KEY = 'it\'s "a" $HOME ${b} %{c} `d` \\ ü 🏔\t].x\n'


def step(containing, language="sh"):
    (block,) = tools.blocks("migrate.md", language, containing)
    return block


@pytest.fixture
def endpoint(world):
    with Endpoint(world.cloud) as endpoint:
        yield endpoint


@pytest.fixture
def terraform(endpoint, tmp_path):
    """Yield Terraform with one aws provider running. Each command would start several."""
    terraform = Terraform(shutil.copytree(HERE / "before", tmp_path / "code"))
    terraform.connect(endpoint)
    (program,) = _provider("aws").glob("terraform-provider-*")
    quiet = {"TF_LOG_SDK": "off", "TF_LOG_PROVIDER_AWS": "off"}
    with subprocess.Popen(
        [program, "-debug"], env=terraform.env | quiet, stdout=subprocess.PIPE, text=True
    ) as provider:
        try:
            address = next(line for line in provider.stdout if "TF_REATTACH_PROVIDERS=" in line)
            terraform.env["TF_REATTACH_PROVIDERS"] = address.split("'")[1]
            yield terraform
        finally:
            provider.send_signal(signal.SIGINT)  # Only this one has it remove its socket.


def lay_out(world):
    """Add what is there before Terraform runs, and return it as Terraform's variables."""
    cloud = world.cloud
    cloud.add_table(world.vpc)

    def described(id_, region, cidr):
        return {"id": id_, "region": region, "cidr": cidr, "tables": cloud.tables(id_)}

    vpcs = {"hub": described(world.vpc, REGION, "10.0.0.0/16")}
    for name, (region, cidr) in PEERS.items():
        vpcs[name] = described(cloud.add_vpc(ACCOUNT, region, [cidr]), region, cidr)
    return {"vpcs": vpcs, "nat": world.target("nat"), "odd_key": ODD_KEY}


def build(world, terraform):
    """Have Terraform peer the world's VPC with two others, and return the connections."""
    variables = lay_out(world)
    terraform.variables(**variables)
    terraform.run("get")
    terraform.run("apply", "-auto-approve")
    return [id_ for name in PEERS for id_ in world.cloud.peerings(variables["vpcs"][name]["id"])]


def apply_manifests(world, documents):
    world.apply(*documents)
    return [Peering(world, document).until_ready() for document in documents]


def edit_the_code(folder, orders, partner):
    lifecycle = step("ignore_changes", "hcl")
    for path in (HERE / "after").rglob("*.tf"):
        text = path.read_text().replace("ORDERS_ID", orders).replace("PARTNER_ID", partner)
        (folder / path.relative_to(HERE / "after")).write_text(
            text.replace("# LIFECYCLE", lifecycle)
        )


def take_ownership(world, handles):
    """Let the first peering of the world's VPC on each connection own it."""
    owners = {}
    for handle in handles:
        spec = handle.document["spec"]
        if handle.kind == api.NETWORK:
            handle.edit(allow=[rule | {"allowTakeOwnership": True} for rule in spec["allow"]])
        elif spec["sourceVpcId"] == world.vpc:
            owners.setdefault(handle.id, handle)
    for owner in owners.values():
        owner.edit(takeOwnership=True).until_ready()
    world.run(600)
    assert all(handle.ready for handle in handles)


def test_peerings_leave_terraform_and_no_route_is_ever_missing(terraform, world, endpoint):
    cloud, folder = world.cloud, terraform.folder
    orders, partner = build(world, terraform)
    vpcs = {vpc for id_ in (orders, partner) for vpc in cloud.peering_vpcs(id_)}
    routes, built = {vpc: world.all_routes(vpc) for vpc in vpcs}, len(cloud.writes())
    assert sum(len(table) for tables in routes.values() for table in tables.values()) == 12

    reader = endpoint.environment(ACCOUNT, "function")
    notes = terraform.shell(step("--terraform - --region"), **reader).stderr
    assert re.findall("from = (.*)", (folder / "removed.tf").read_text()) == [
        "module.orders",
        "module.partner.aws_vpc_peering_connection.this",
        "module.partner.aws_vpc_peering_connection_accepter.this",
        "module.partner.aws_vpc_peering_connection_options.this",
        "module.partner.module.near",
    ]
    assert sorted(re.findall("Terraform keeps ([am].*?): ", notes)) == [
        "aws_ec2_tag.team",
        "aws_route_table.inline",
        'module.extra["wide"].aws_route.this[0], module.extra["wide"].aws_route.this[1]',
        'module.partner["partner"].module.far.aws_route.this[0]',
    ]
    assert f"the other side of {partner} is not imported" in notes

    manifests = re.search("kubectl apply -f (.*)", step("kubectl wait -f"))[1]
    documents = list(yaml.safe_load_all((folder / manifests).read_text()))
    handles = apply_manifests(world, documents)

    assert "removed 2 resource instance(s)" in terraform.shell(step("sh state-rm.sh")).stdout
    edit_the_code(folder, orders, partner)

    # The page's plan waits until after step 5, where it also shows that the two tools agree.
    apply, plan, tidy = step("terraform apply").splitlines()
    assert "0 to add, 0 to change, 0 to destroy" in terraform.shell(apply, typed="yes\n").stdout
    terraform.shell(tidy)
    assert cloud.writes()[built:] == []

    take_ownership(world, handles)
    assert "No changes." in terraform.shell(plan).stdout

    assert {(c.caller.party, c.action) for c in cloud.writes()[built:]} == {("ack", "CreateTags")}
    assert {vpc: world.all_routes(vpc) for vpc in vpcs} == routes
    assert cloud.tags(orders).keys() == {
        keys.OWNER_TAG,
        keys.CLUSTER_TAG,
        keys.HERITABLE_TAG,
    }
    assert cloud.tags(partner).keys() == {keys.OWNER_TAG, keys.CLUSTER_TAG, "team"}
    assert cloud.dns_options(orders) == cloud.dns_options(partner) == (True, False)
    assert world.sets()


def test_terraform_forgets_just_what_the_blocks_and_the_script_name(tmp_path):
    """This needs no provider, so it can try many odd addresses cheaply."""
    terraform = Terraform(tmp_path, providers=())
    (tmp_path / "m").mkdir()
    (tmp_path / "m/main.tf").write_text(
        'variable "fate" {}\nresource "terraform_data" "r" {\ncount = 2\ninput = var.fate\n}'
    )
    call = 'module "{0}" {{\nsource = "./m"\nfor_each = var.{0}\nfate = each.value\n}}\n'
    (tmp_path / "main.tf").write_text(
        'variable "whole" {}\nvariable "part" {}\n' + call.format("part")
    )
    (tmp_path / "whole.tf").write_text(call.format("whole"))
    going = dict.fromkeys((ODD_KEY, "$${a}", "0", "\x7f\u2028"), "goes")
    terraform.variables(whole=going, part=going | {"kept": "stays"})
    terraform.run("get")
    terraform.run("apply", "-auto-approve")

    def resources():
        terraform.shell("terraform show -json > state.json")
        return state.read(str(tmp_path / "state.json")).resources

    before = resources()
    goes, stays = ([r for r in before if r.text("input") == fate] for fate in ("goes", "stays"))
    blocks, rest = forgetting.divide(Handover(goes, stays, [], []))
    terraform.shell(forgetting.state_rm(rest))
    (tmp_path / "whole.tf").write_text(forgetting.removed_blocks(blocks))
    terraform.variables(whole={}, part={"kept": "stays"})

    assert (blocks, len(rest), len(stays)) == (["module.whole"], 8, 2)
    assert "0 added, 0 changed, 0 destroyed" in terraform.run("apply", "-auto-approve")
    assert resources() == stays
