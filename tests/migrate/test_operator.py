"""The steps of docs/migrate.md that need no Terraform, on the sandbox."""

import shlex
from pathlib import Path

import yaml

from tests.commands.importer.existing import PEER, apply, old, routed
from tests.commands.shell import Shell
from tests.install import tools
from tests.support.world import ACCOUNT


def test_the_operators_objects_become_ready_with_no_write(world, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shell, connection = Shell(world, monkeypatch), routed(world, PEER)
    (importing,) = tools.blocks("migrate.md", "sh", "> old.yaml")
    (applying,) = tools.blocks("migrate.md", "sh", "kubectl apply -f new.yaml")
    _, (_, *import_, _, written), (_, *plan) = map(shlex.split, importing.splitlines())
    Path("old.yaml").write_text(yaml.safe_dump(old(world, "orders", connection, connection)))

    imported = shell.run(*import_)
    Path(written).write_text(imported.stdout)
    planned = shell.run(*plan)
    _, peering = apply(world, list(yaml.safe_load_all(imported.stdout)))

    assert (imported.exit_code, planned.exit_code, peering.id) == (0, 0, connection)
    assert world.writes() == []
    namespace = f"kubectl create namespace peering-network-{ACCOUNT}"
    assert namespace in imported.stderr
    assert namespace in applying


def test_an_import_is_only_used_until_it_is_taken_over(world, monkeypatch):
    shell, connection = Shell(world, monkeypatch), routed(world, PEER)
    (importing,) = tools.blocks("migrate.md", "sh", "-n team-a > peerings.yaml")
    leave, wish = map(yaml.safe_load, tools.blocks("migrate.md", "yaml"))
    documents = list(yaml.safe_load_all(shell.run(*shlex.split(importing)[1:-2]).stdout))

    apply(world, documents)[1].delete()
    world.run(120)
    network, peering = apply(world, documents)
    assert world.writes() == []

    network.edit(allow=[rule | leave for rule in network.document["spec"]["allow"]])
    peering.edit(**wish).until_ready().delete()
    world.run(120)
    assert world.cloud.peerings() == {connection: "deleted"}
