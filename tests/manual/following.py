"""Follow a task page in the sandbox: apply its manifests, run its commands, compare its output."""

import json
import re
import shlex
from pathlib import Path

import jmespath
import yaml

from function.api import settings
from function.commands.simulate.worlds.build import build
from function.commands.simulate.worlds.world import WorldFile
from function.sandbox.kube import Forbidden, Ref
from tests.commands.shell import Shell
from tests.install import tools
from tests.support import aws_cli
from tests.support.world import REGION, Peering, World

CONNECTION = "pcx-0123456789abcdef0"  # On a page, it stands for any connection.
_EDITS = {"OPERATOR_NAME": "prod", "AWS_REGION": REGION}


def _manifests(text):
    documents = yaml.safe_load_all(text)
    return [each for each in documents if isinstance(each, dict) and "apiVersion" in each]


def _jsonpath(template, value):
    """Fill in a template of `kubectl -o jsonpath`."""

    def find(path):
        return jmespath.search(
            re.sub(r'\(@\.(\w+)=="(\w+)"\)', r"\1=='\2'", path.strip(".")), value
        )

    def fill(part):
        if part["list"]:
            return "".join(_jsonpath(part["body"], item) for item in find(part["list"]))
        found = json.loads(part["one"]) if part["one"].startswith('"') else find(part["one"])
        items = found if isinstance(found, list) else [found]
        return " ".join(item if isinstance(item, str) else json.dumps(item) for item in items)

    return re.sub(r"{range (?P<list>.*?)}(?P<body>.*){end}|{(?P<one>.*?)}", fill, template)


def edit(file, fields=None, without=(), **metadata):
    """Change the one manifest in a file, as a page tells its reader to."""
    document = yaml.safe_load(Path(file).read_text())
    kept = {name: value for name, value in document["spec"].items() if name not in without}
    changed = {"spec": kept | (fields or {}), "metadata": document["metadata"] | metadata}
    Path(file).write_text(yaml.safe_dump(document | changed))


class Follower:
    """A reader at a terminal, whose cluster was installed as the manual says."""

    def __init__(self, page, monkeypatch, world):
        self._aws = WorldFile(str(Path(__file__).parent / world)).world
        self._monkeypatch, self._page = monkeypatch, page
        self._ran, self._applied = [], []
        self.start_again()
        self.open(page)

    def start_again(self):
        """Get an empty cluster, and AWS as it was."""
        installed = settings.from_environment(tools.environment() | _EDITS)
        self.world = World(source=["172.31.0.0/16"], **installed)
        self.cloud = self.world.cloud
        build(self._aws, self.cloud)
        self.world.ack.accounts = dict(self._aws.namespaces)
        self.shell = Shell(self.world, self._monkeypatch)

    def open(self, page):
        """Turn to a page, and save each block whose first line names a file."""
        self._blocks = tools.blocks(page, "(?:sh|console)")
        for block in tools.blocks(page, "yaml"):
            if named := re.match(r"# (\S+\.yaml)\n", block):
                Path(named[1]).parent.mkdir(exist_ok=True)
                Path(named[1]).write_text(block)

    def fragment(self, text):
        """Return the one piece of YAML on the page that holds a text."""
        pieces = (p for b in tools.blocks(self._page, "yaml") for p in b.split("---\n"))
        (piece,) = (piece for piece in pieces if text in piece)
        return yaml.safe_load(piece)

    def left_out(self):
        """Return the page's commands that were not run, and its manifests that were not applied."""
        blocks = tools.blocks(self._page, "(?:sh|console)")
        manifests = [m for text in tools.blocks(self._page, "ya?ml") for m in _manifests(text)]
        return [
            *(block for block in blocks if block not in self._ran),
            *(manifest for manifest in manifests if manifest not in self._applied),
        ]

    def run(self, *texts):
        """Run the one block that holds each text. Return the last exit code of the product."""
        self._code = None
        for text in texts:
            (block,) = (block for block in self._blocks if text in block)
            self._ran.append(block)
            block = block.replace("\\\n", "")
            if block.startswith("$ "):
                steps = [part.partition("\n")[::2] for part in re.split(r"(?m)^\$ ", block)[1:]]
            else:
                steps = [(line, "") for line in block.splitlines() if not line.startswith("#")]
            for command, shown in steps:
                printed = self._command(command) or ""
                printed = re.sub(r"pcx-[0-9a-f]+", CONNECTION, printed)
                pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
                assert not shown or re.fullmatch(pattern, printed.strip(), re.DOTALL), printed
        return self._code

    def _command(self, command):
        program, *words = shlex.split(command)
        match program:
            case "aws":
                aws_cli.run(self.cloud, command, self.world.account)
            case "export":
                for word in words:
                    self._monkeypatch.setenv(*word.split("="))
            case "function-vpc-peering":
                result = self.shell.run(*words)
                self._code = result.exit_code
                return result.stdout
            case "kubectl" if words[0] == "-n":
                return self._kubectl(words[1], words[2:])
            case "kubectl":
                return self._kubectl(None, words)
            case _:
                raise ValueError(f"cannot run {command}")
        return None

    def _kubectl(self, namespace, words):
        match words:
            case ["apply", "-f", *files]:
                self.apply(*files[::2])
            case ["wait", *objects, "--for=condition=Ready", timeout]:
                minutes = int(re.fullmatch(r"--timeout=(\d+)m", timeout)[1])
                for each in objects:
                    self.get(*each.split("/"), namespace).until_ready(minutes * 60)
            case ["get", kind, name, "-o", output]:
                self.world.run(70)  # A Ready peering is polled once a minute.
                obj = self.get(kind, name, namespace).object
                return _jsonpath(output.removeprefix("jsonpath="), obj)
            case ["patch", kind, name, "--type", "merge", "-p", patch]:
                ref = Ref.of(self.get(kind, name, namespace).object)
                self.world.kube.patch(ref, json.loads(patch), "kubectl-patch")
            case ["delete", kind, name]:
                self.get(kind, name, namespace).delete()
            case ["delete", kind, name, "--dry-run=server"]:
                try:  # The sandbox has no dry run. The pages try one only where it is refused.
                    self.get(kind, name, namespace).delete()
                except Forbidden as refusal:
                    return f"Error from server (Forbidden): {refusal}"
            case _:
                raise ValueError(f"cannot run kubectl {shlex.join(words)}")
        return None

    def apply(self, *files):
        manifests = [each for file in files for each in _manifests(Path(file).read_text())]
        self.world.apply(*manifests)
        self._applied += manifests

    def get(self, kind, name, namespace=None):
        (found,) = (
            obj
            for obj in self.world.kube.objects()
            if (obj["kind"].lower(), obj["metadata"]["name"]) == (kind, name)
            and obj["metadata"].get("namespace") == namespace
        )
        return Peering(self.world, found)

    def routed(self, vpc):
        """Return each table's destinations that go to an active connection."""
        active = {id_ for id_, state in self.cloud.peerings().items() if state == "active"}
        tables = self.world.all_routes(vpc).items()
        return {id_: [to for to in routes if routes[to] in active] for id_, routes in tables}
