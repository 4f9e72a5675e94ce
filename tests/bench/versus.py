"""The same job for the function and for real Terraform, each on a sandbox with EC2's throttles."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml

from function import api
from function.sandbox.cloud import Cloud
from function.sandbox.endpoint import Endpoint
from function.sandbox.kube import Ref
from tests.bench import servers
from tests.cluster import ack, chart, crossplane, function_server, programs, route_controller
from tests.cluster.control_plane import PROGRAMS, ControlPlane
from tests.cluster.kube import condition
from tests.cluster.process import free_port
from tests.cluster.waiting import until
from tests.compose.mesh.estate import TAGS, tagged
from tests.support.clock import WallClock
from tests.support.terraform import Terraform
from tests.support.world import ACCOUNT, REGION, manifest

_SPOKES = """
variable "vpc" {}
variable "tables" {}
variable "peers" {}

resource "aws_vpc_peering_connection" "this" {
  for_each    = var.peers
  vpc_id      = var.vpc
  peer_vpc_id = each.key
  auto_accept = true
}

resource "aws_route" "this" {
  for_each = { for p in setproduct(keys(var.peers), var.tables) : join("/", p) => p }

  route_table_id            = each.value[1]
  destination_cidr_block    = var.peers[each.value[0]]
  vpc_peering_connection_id = aws_vpc_peering_connection.this[each.value[0]].id
}
"""
_MESH = """
variable "vpcs" {} # By ID: each one's range and tables.

locals {
  ids   = keys(var.vpcs)
  pairs = flatten([
    for n, a in local.ids : [for b in slice(local.ids, n + 1, length(local.ids)) : { a = a, b = b }]
  ])
  routes = flatten([
    for p in local.pairs : [
      for from, to in { (p.a) = p.b, (p.b) = p.a } : [
        for table in var.vpcs[from].tables : { table = table, to = to, pair = "${p.a}/${p.b}" }
      ]
    ]
  ])
}

resource "aws_vpc_peering_connection" "this" {
  for_each    = { for p in local.pairs : "${p.a}/${p.b}" => p }
  vpc_id      = each.value.a
  peer_vpc_id = each.value.b
  auto_accept = true
}

resource "aws_route" "this" {
  for_each = { for r in local.routes : "${r.table}/${r.to}" => r }

  route_table_id            = each.value.table
  destination_cidr_block    = var.vpcs[each.value.to].cidr
  vpc_peering_connection_id = aws_vpc_peering_connection.this[each.value.pair].id
}
"""
# What the cluster suite sets to be quick. The benchmark runs the defaults.
DEFAULTS = dict.fromkeys(("POLLER_WAIT_SECONDS", "POLLER_RETRIES", "AWS_RATE", "LEASE_SECONDS"))


class Run(NamedTuple):
    seconds: float
    calls: Counter  # By party. Those that EC2 throttled count too.


class Job:
    """Connections to make, with their routes, in VPCs of one account."""

    code: str

    def __init__(self):
        self.cloud = Cloud(WallClock())
        # Terraform now and then repeats a CreateRoute that worked, and a refusal would end its run.
        self.cloud.repeated_routes_succeed = True
        self.cidrs = {}
        self.routed = {}  # For each VPC that gets routes, the peers that they go to.

    def add_vpc(self, tables=1):
        cidr = f"10.{len(self.cidrs)}.0.0/16"
        vpc = self.cloud.add_vpc(ACCOUNT, REGION, [cidr], tags=TAGS)
        for _ in range(tables - 1):
            self.cloud.add_table(vpc)
        self.cidrs[vpc] = cidr
        return vpc

    @property
    def additions(self):
        """How many connections and routes there are to make."""
        sides = [(vpc, peer) for vpc, peers in self.routed.items() for peer in peers]
        return len(set(map(frozenset, sides))) + sum(len(self.cloud.tables(v)) for v, _ in sides)

    def timed(self, work):
        self.cloud.throttle()
        first, began = len(self.cloud.calls), time.perf_counter()
        work()
        seconds = time.perf_counter() - began
        return Run(seconds, Counter(call.caller.party for call in self.cloud.calls[first:]))

    def assert_routed(self):
        for vpc, peers in self.routed.items():
            for table in self.cloud.tables(vpc):
                assert self.cloud.routes(table).keys() == {self.cidrs[peer] for peer in peers}

    @contextmanager
    def served(self):
        with tempfile.TemporaryDirectory() as folder, Endpoint(self.cloud) as endpoint:
            yield Path(folder), endpoint


class Spokes(Job):
    """Peer one VPC with others, and route each of them in every table."""

    code = _SPOKES

    def __init__(self, peerings, tables):
        super().__init__()
        self.vpc = self.add_vpc(tables)
        self.peers = {vpc: self.cidrs[vpc] for vpc in [self.add_vpc() for _ in range(peerings)]}
        self.routed = {self.vpc: self.peers}

    def variables(self):
        return {"vpc": self.vpc, "tables": self.cloud.tables(self.vpc), "peers": self.peers}

    def manifests(self):
        network = {"vpcId": self.vpc, "region": REGION, "ackNamespace": "network", "allow": [{}]}
        common = {"sourceVpcId": self.vpc, "region": REGION, "allowDNSResolution": False}
        return manifest(api.NETWORK, "prod", network), *(
            manifest(api.PEERING, "db", common | {"peerVpcId": vpc, "peerCIDR": cidr}, f"team-{n}")
            for n, (vpc, cidr) in enumerate(self.peers.items())
        )


class Mesh(Job):
    """Peer each VPC with every other, and route both ways in every table."""

    code = _MESH

    def __init__(self, vpcs, tables=1):
        super().__init__()
        ids = [self.add_vpc(tables) for _ in range(vpcs)]
        self.routed = {vpc: set(ids) - {vpc} for vpc in ids}

    def variables(self):
        tables = self.cloud.tables
        return {"vpcs": {v: {"cidr": cidr, "tables": tables(v)} for v, cidr in self.cidrs.items()}}

    def manifests(self):
        members = [tagged(namespace="network")]
        spec = {"topology": "FullMesh", "members": members, "allowDNSResolution": False}
        return (manifest(api.MESH, "prod", spec),)


def by_terraform(job, command):
    """Time `plan` or `apply`, with Terraform's default parallelism and retries."""
    with job.served() as (folder, endpoint):
        (folder / "main.tf").write_text(job.code)
        terraform = Terraform(folder)
        terraform.connect(endpoint)
        terraform.variables(**job.variables())
        terraform.run("validate")  # So that its files are in memory, as the function's are.

        def work():
            printed = terraform.run(command, *["-auto-approve"] * (command == "apply"))
            assert f"Plan: {job.additions} to add" in printed

        run = job.timed(work)
    if command == "apply":
        job.assert_routed()
    return run


def plan(job):
    """Time the real command, with Python's start."""
    with job.served() as (folder, endpoint):
        (folder / "all.yaml").write_text(yaml.safe_dump_all(job.manifests()))
        line = [sys.executable, "-m", "function", "plan", folder]
        env = servers.environment(endpoint)
        summary = json.loads(subprocess.check_output([*line, "-o", "json"], env=env))["summary"]
        assert summary["add"] == job.additions, summary
        return job.timed(lambda: subprocess.check_output(line, env=env))


def has_cluster():
    return all(map(shutil.which, PROGRAMS)) and all(map(programs.real, programs.BINARIES))


def apply(job):
    """Time the real Crossplane and ACK, the function and the route controller, until Ready."""
    with job.served() as (folder, endpoint), ExitStack() as stack:
        plane, port = ControlPlane(folder), free_port()
        stack.callback(plane.kill)
        plane.start()
        crossplane.install_crds(plane)
        chart.install(plane)
        function = function_server.process(plane, endpoint, port)
        function.configure(**DEFAULTS)
        writer = route_controller.Replica(plane, endpoint, "route-controller")
        writer.configure(**DEFAULTS)
        for process in (ack.install(plane, endpoint), function, writer):
            stack.callback(process.kill)
            process.start()
        ports = {function_server.NAME: port}
        stack.callback(crossplane.start(plane, ports).kill)
        documents = job.manifests()
        for namespace in {each["metadata"].get("namespace", "network") for each in documents}:
            plane.add_namespace(namespace)
        run = job.timed(lambda: _until_ready(plane.admin, documents))
    job.assert_routed()
    return run


def _until_ready(kube, documents):
    waiting = [Ref.of(kube.apply(document)) for document in documents]
    for ref in waiting:
        until(
            lambda ref=ref: condition(kube.get(ref), "Ready").get("status") == "True",
            f"{ref} to be Ready",
            timeout=180,
        )
