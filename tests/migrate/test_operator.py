"""The steps of docs/migrate.md for the old operator's objects, on the sandbox."""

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
