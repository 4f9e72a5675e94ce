"""The CPU of `plan` and `import`, as their input grows and against the release's code."""

import compileall
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import yaml

from function import api
from tests.bench import estate, servers, versus
from tests.cluster.kustomized import RELEASE, check_out
from tests.install.tools import ROOT
from tests.support.world import REGION, manifest


@contextmanager
def release():
    """Yield a folder with the release's code."""
    with tempfile.TemporaryDirectory() as folder:
        compileall.compile_dir(check_out(RELEASE, Path(folder)) / "function", quiet=1)
        yield folder


def _cpu(code, expected, *arguments, env=os.environ):
    """Run the command of a folder of code, and return its CPU seconds, with Python's start."""
    line = [sys.executable, "-m", "function", *arguments]
    env = {**env, "ROUTE_WRITER": "Controller"}  # The release has another writer by default.
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(line, cwd=code, env=env, **output) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, printed
    assert expected in printed, printed
    return usage.ru_utime + usage.ru_stime


def start():
    return _cpu(ROOT, "Usage:", "plan", "--help")


def importing(vpcs, code=ROOT):
    """Import both sides of the connections of a snapshot."""
    with tempfile.TemporaryDirectory() as folder:
        estate.write(folder, vpcs)
        expected = f"Wrote {4 * vpcs} peerings and {vpcs} networks."
        return _cpu(code, expected, "import", "--snapshot", folder)


def networks(vpcs):
    """Plan a network for each VPC of a snapshot, and a peering for one of its connections."""
    documents = []
    for number in range(vpcs):
        vpc, id_ = estate.id_of("vpc", number), estate.id_of("pcx", number, 1)
        network = {"vpcId": vpc, "region": REGION, "ackNamespace": "network", "allow": [{}]}
        peering = {"sourceVpcId": vpc, "region": REGION, "existingPeeringId": id_}
        documents += manifest(api.NETWORK, vpc, network), manifest(api.PEERING, id_, peering, "a")
    with tempfile.TemporaryDirectory() as name:
        snapshot, file = Path(name, "aws"), Path(name, "all.yaml")
        estate.write(snapshot, vpcs)
        file.write_text(yaml.safe_dump_all(documents))
        return _cpu(ROOT, f"{2 * vpcs} ready.", "plan", "--snapshot", snapshot, file)


def mesh(vpcs, code=ROOT):
    """Plan a new full mesh, against the sandbox."""
    job = versus.Mesh(vpcs)
    with job.served() as (folder, endpoint):
        (folder / "all.yaml").write_text(yaml.safe_dump_all(job.manifests()))
        expected = f"1 ready. In AWS: {job.additions} to add"
        return _cpu(code, expected, "plan", folder, env=servers.environment(endpoint))
