"""Flows to a peer's whole range, and how their cost grows with its subnets and interfaces."""

import time

from function.sandbox.cloud.owner_traffic import Entry
from tests.support import calls
from tests.support.world import OTHER, World, run

OURS, THEIRS = "10.0.0.0/16", "10.16.0.0/16"
FLOWS = [{"name": f"port-{port}", "to": THEIRS, "port": port} for port in (443, 5432)]
SHAPES = {
    "three tables, five groups": {},
    "a table a subnet, many groups": {"apart": True},
    "from EKS's pods": {"pods": True},
}


def _subnets(cloud, vpc, prefix, count, tables):
    made = [cloud.add_table(vpc) for _ in range(tables)]
    subnets = [cloud.add_subnet(vpc, f"{prefix}.{n}.0/24", made[n % tables]) for n in range(count)]
    entries = [Entry(100, "allow", "10.0.0.0/8")]
    cloud.add_acl(vpc, subnets[::2], entries, entries)
    return subnets


def estate(subnets, interfaces, *, apart=False, pods=False):
    """Return a world with two flows. One gets through, and one group stops the other."""
    world = World(validate=False)
    cloud, connection = world.cloud, world.connection(THEIRS)
    world.join(OTHER)
    _, peer = cloud.peering_vpcs(connection)
    tables = subnets if apart else 3
    _subnets(cloud, world.vpc, "10.0", subnets, tables)
    theirs = _subnets(cloud, peer, "10.16", subnets, tables)
    for vpc, to in ((world.vpc, THEIRS), (peer, OURS)):
        for table in cloud.tables(vpc):
            cloud.add_route(table, to, connection)
    groups = [cloud.add_group(peer) for _ in range(interfaces // 10 if apart else 5)]
    for group in groups:
        cloud.allow(group, OURS, 443 if group == groups[0] else (443, 5432))
    for n in range(interfaces):
        row, home = divmod(n, subnets)
        group, host = groups[(n + row) % len(groups)], f"{home}.{10 + 4 * row}"
        cloud.add_interface(theirs[home], f"10.16.{host}", groups=[group], Description=f"app {n}")
        if pods and n % 2 == row % 2:  # A node has two interfaces.
            cloud.add_node(world.vpc, f"10.0.{host}", pods=[f"10.0.{home}.{200 + row}"])
    peering = world.peering(existingPeeringId=connection, manageRoutes=False, flows=FLOWS)
    peering.until("Reachable", "Partial")
    assert [flow["verdict"] for flow in peering.status["flows"]] == ["Reachable", "Partial"]
    return world


def planned_call(world, count):
    """Return the least CPU that a planned call takes, with the read of AWS cached."""
    world.runner_options = {"replay_bytes": 0}
    request, runner, took = calls.last_request(world), world.new_runner(), []
    for _ in range(1 + count):
        began = time.process_time()
        run(runner.RunFunction(request))
        took.append(time.process_time() - began)
    return min(took[1:])


def rows(scale):
    subnets, interfaces, count = (6, 100, 20) if scale == 1 else (3, 20, 1)
    for name, shape in SHAPES.items():
        small, large = (
            planned_call(estate(subnets * times, interfaces * times, **shape), count)
            for times in (1, 10 if scale == 1 else 2)
        )
        ratio = f"{large / small:.1f}x: {large * 1000:.0f} and {small * 1000:.1f} ms"
        yield f"Flows to a range, ten times the size: {name}", ratio, "at most 12x"
