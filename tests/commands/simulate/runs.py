"""Manifests and a world for `simulate`, running it, and reading what it prints."""

import json
import re
from pathlib import Path

from click.testing import CliRunner

from function import api
from function.main import cli
from tests.support.world import manifest

EXAMPLES = Path(__file__).parents[3] / "examples"
SHORTEST = str(EXAMPLES / "shortest")
SOURCE, PEER = "vpc-0a1b2c3d4e5f60718", "vpc-0f1e2d3c4b5a69788"
TABLE, SUBNET = "rtb-0a000000000000001", "subnet-0a000000000000001"
PCX = "pcx-0123456789abcdef0"
WORLD = f"""\
vpcs:
- id: {SOURCE}
  cidrs: [10.0.0.0/16]
  routeTables:
  - id: {TABLE}
    main: true
    routes: {{0.0.0.0/0: igw-0aa11bb22cc33dd44}}
- id: {PEER}
  account: "111122223333"
  cidrs: [10.16.0.0/16]
"""


def peering(name="db", **fields):
    spec = {"sourceVpcId": SOURCE, "peerVpcId": PEER, "peerOwnerId": "111122223333"} | fields
    return manifest(api.PEERING, name, {k: v for k, v in spec.items() if v is not None}, "team-a")


def network(**fields):
    spec = {"vpcId": SOURCE, "region": "eu-west-1", "ackNamespace": "network"} | fields
    return manifest(api.NETWORK, "prod", spec)


def simulate(*arguments):
    """Run the command. Manifests among the arguments go to its standard input."""
    manifests = [item for item in arguments if isinstance(item, dict)]
    words = [str(item) for item in arguments if not isinstance(item, dict)]
    return CliRunner().invoke(
        cli,
        ["simulate", *words, *["-"] * bool(manifests)],
        input=json.dumps(manifests),
        catch_exceptions=False,
    )


THIRD, FAR_TABLE = "vpc-0c000000000000001", "rtb-0f000000000000001"
NOTHING = "destroyed nothing in AWS"


def edited(manifest, name=None, **fields):
    spec = {k: v for k, v in (manifest["spec"] | fields).items() if v is not None}
    metadata = manifest["metadata"] | ({"name": name} if name else {})
    return manifest | {"metadata": metadata, "spec": spec}


def section(result, heading):
    """Return the lines under the last heading of that name."""
    found = re.findall(rf"^{heading}\n((?:  .*\n)*)", result.output, re.M)
    return [line.strip() for line in found[-1].splitlines()] if found else []


def stored(result, kind):
    return [obj for obj in json.loads(result.stdout)["items"] if obj["kind"] == kind]
