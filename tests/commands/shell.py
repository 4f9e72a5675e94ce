"""Run the read-only subcommands against a sandbox."""

import json

import yaml
from click.testing import CliRunner

from function import api
from function.commands import session
from function.main import cli
from function.sandbox.clients import DirectClients
from tests.support.world import ACCOUNT, NAMESPACE, REGION, manifest

# What a tag's author could try on a terminal, on rich, on Mermaid and on a shell.
ODD_NAME = '[bold]x[/] \x1b[2J\u202e"]; <img> `a` $(b) %%\nend'


class Shell:
    def __init__(self, world, monkeypatch):
        self.world = world
        monkeypatch.setattr(session, "now", world.clock.now)
        monkeypatch.setattr(
            session, "connect", lambda _: (DirectClients(world.cloud, ACCOUNT), REGION)
        )

    def run(self, *arguments, given=None):
        """Run a command, with the given objects on standard input. It may not write to AWS."""
        before = len(self.world.cloud.writes())
        result = invoke(*arguments, given=given)
        assert len(self.world.cloud.writes()) == before
        return result

    def json(self, *arguments, given=None, code=0):
        result = self.run(*arguments, "-o", "json", given=given)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout)

    def peering(self, name="db", namespace=NAMESPACE, **spec):
        return manifest(api.PEERING, name, {"sourceVpcId": self.world.vpc} | spec, namespace)

    def network(self, **spec):
        base = {"vpcId": self.world.vpc, "region": REGION, "ackNamespace": "network", "allow": [{}]}
        return manifest(api.NETWORK, "prod", base | spec)


def invoke(*arguments, given=None, env=None):
    text = None
    if given is not None:
        text = yaml.safe_dump(json.loads(json.dumps({"kind": "List", "items": list(given)})))
        arguments = (*arguments, "-")
    return CliRunner().invoke(cli, arguments, input=text, env=env, catch_exceptions=False)


class Review:
    """Runs `plan --base` on two sets of objects."""

    def __init__(self, shell, folder):
        self._shell, self._base = shell, folder / "base.json"

    def _arguments(self, old, flags):
        self._base.write_text(json.dumps(list(old)))
        return "plan", "--base", str(self._base), *flags

    def run(self, old, new, *flags):
        return self._shell.run(*self._arguments(old, flags), given=new)

    def json(self, old, new, *flags, code=0):
        return self._shell.json(*self._arguments(old, flags), given=new, code=code)
