import statistics
import tempfile
import time
from contextlib import ExitStack

import click
from crossplane.function import logging
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.settings import Settings
from tests.bench import estate, fleet, load, mesh, routes, servers
from tests.support import calls


def _row(measure, value, target):
    click.echo(f"{measure:<66} {value:>34}   {target}")


def _require_ready(response):
    if response.desired.composite.ready != fnv1.READY_TRUE:
        raise click.ClickException(f"not Ready, so not worth timing: {calls.status(response)}")


def _retagged(request, count):
    """Return copies that differ in their tag, so that none can be answered from memory."""
    copies = (fnv1.RunFunctionRequest.FromString(request.SerializeToString()) for _ in range(count))
    for number, copy in enumerate(copies):
        copy.meta.tag = str(number)
        yield copy.SerializeToString()


def speed(scale, pythonic):
    peerings = fleet.Fleet()
    same = [peerings.single.SerializeToString()]
    changed = list(_retagged(peerings.single, 2 * load.CLIENTS))
    with ExitStack() as stack:
        ours, _ = stack.enter_context(servers.function(peerings.world.cloud))
        _require_ready(response := load.once(ours, same[0]))
        floor, _ = stack.enter_context(servers.floor(response))
        series = {"settled": (ours, same), "planned": (ours, changed), "floor": (floor, same)}
        if pythonic:
            theirs, _ = stack.enter_context(servers.pythonic(pythonic))
            scripted = servers.pythonic_request(peerings.single, response).SerializeToString()
            if calls.desired(load.once(theirs, scripted)) != calls.desired(response):
                raise click.ClickException("function-pythonic emitted other objects")
            series["pythonic"] = (theirs, [scripted])
        took = load.medians(series, int(2000 * scale))
        count = int(1500 * scale)
        rounds = [
            {name: load.flood(*series[name], count) for name in ("settled", "planned", "floor")}
            for _ in range(3)
        ]
    rate = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}

    def both(values, against):
        return ", ".join(f"{values[n] / values[against]:.2f}x {n}" for n in ("settled", "planned"))

    skipped = "not run: give --pythonic"
    _row(
        "Median call, against function-pythonic",
        both(took, "pythonic") if pythonic else skipped,
        "at most 0.5x",
    )
    _row(
        f"Median call, against the floor ({took['floor'] * 1000:.2f} ms)",
        both(took, "floor"),
        "at most 2.5x",
    )
    _row(
        f"Calls a second from 32 clients, against the floor ({rate['floor']:.0f})",
        both(rate, "floor"),
        "at least 0.4x",
    )


def size(scale):
    peerings, vpcs, each = fleet.Fleet(), max(2, int(20 * scale)), max(2, int(50 * scale))
    requests, cloud = peerings.requests(vpcs, each), peerings.world.cloud
    with servers.function(cloud) as (address, pid):
        load.flood(address, requests, len(requests), _require_ready)
        time.sleep(Settings().poll_interval)  # Until no read is fresh.
        before = len(cloud.calls)
        load.flood(address, requests, len(requests), _require_ready)
        per_vpc = estate.polled(cloud.calls[before:]) / vpcs
        _row(
            f"AWS calls for a round of {len(requests)} peerings in {vpcs} VPCs",
            f"{per_vpc:.1f} per VPC",
            "at most 6",
        )

        memory, more = [servers.resident_megabytes(pid)], int(100_000 * scale**2)
        for _ in range(4):
            load.flood(address, requests, more // 4)
            memory.append(servers.resident_megabytes(pid))
    steps = " ".join(f"{megabytes:.0f}" for megabytes in memory)
    _row(
        f"Memory then, and after each quarter of {more} more calls",
        f"{steps} MB",
        "under 200, flat",
    )


def growth(scale):
    tables, peerings = (5, 10) if scale == 1 else (1, 1)
    sizes = {
        "base": (tables, peerings),
        "tables": (10 * tables, peerings),
        "peerings": (tables, 10 * peerings),
    }
    series = {}
    with ExitStack() as stack:
        for name, shape in sizes.items():
            world, request = fleet.network(*shape)
            address, _ = stack.enter_context(servers.function(world.cloud))
            series[name] = (address, [request.SerializeToString()])
            _require_ready(load.once(address, series[name][1][0]))
        took = load.medians(series, int(200 * scale))
    for name in ("tables", "peerings"):
        _row(
            f"A network's call at ten times the {name} ({tables} tables, {peerings} peerings)",
            f"{took[name] / took['base']:.1f}x",
            "at most 12x",
        )


def latency(scale):
    worst = fleet.acceptance_to_routes(range(0, 15, 1 if scale == 1 else 15))
    _row("From acceptance to routes in 12 tables, at worst", f"{worst:.1f} s", "at most 35 s")


def controller(scale):
    seconds, waiting = routes.deletion_under_load()
    _row(f"A deleted peering's 20 routes, while {waiting} wait", f"{seconds:.1f} s", "at most 10 s")
    tables, peerings = (200, 125) if scale == 1 else (10, 5)
    world, request, response = routes.estate(tables, peerings)
    _row(
        f"The largest request and response, for {peerings} peerings on {tables} tables",
        f"{request / 2**20:.2f} and {response / 2**20:.2f} MiB",
        "well under 4 MiB",
    )
    reads, calls_ = routes.reads_per_poll(world)
    _row("The controller's reads for each poll, at rest", f"{reads:g}, of {calls_:g} calls", "1")
    peak = routes.peak_megabytes(world)
    _row(
        "The controller's peak memory at that size",
        f"{peak:.0f} MB" if peak else "not run: needs kube-apiserver",
        "under 150",
    )


def meshes(scale):
    for what, vpcs, hub in (("A full mesh of {}", 30, False), ("A hub with {} spokes", 120, True)):
        run = mesh.run(vpcs := vpcs if scale == 1 else 2, hub=hub)
        _row(f"{what.format(vpcs)} ({run.connections} connections), to Ready", str(run), "Ready")


def reach(scale):
    small, large = 10, max(20, int(1000 * scale**2))
    ends = ("--from", estate.address(1, 0, 10), "--to", estate.address(2, 3, 13), "--port", "5432")
    checks, audits = {}, {}
    for vpcs in (small, large // 2, large):
        with tempfile.TemporaryDirectory() as folder:
            estate.write(folder, vpcs)
            checks[vpcs] = estate.command("Reachable", "check", "--snapshot", folder, *ends)
            audits[vpcs] = estate.command(f"{2 * vpcs} connections", "audit", "--snapshot", folder)
    _row(
        f"check, on a snapshot of {small} VPCs and of {large}",
        f"{checks[small].seconds:.2f} and {checks[large].seconds:.2f} s",
        "under 1 s",
    )
    whole, half = audits[large], audits[large // 2]
    _row(
        f"audit of {large} VPCs with {2 * large} connections",
        f"{whole.seconds:.1f} s, {whole.megabytes:.0f} MB",
        "under 10 s and 500 MB",
    )
    _row("audit, against half as many", f"{whole.seconds / half.seconds:.1f}x", "at most 2x")
    shapes = [(2, 1), (2, 20), (20, 1)] if scale == 1 else [(1, 1)]
    for peerings, flows in shapes:
        _row(
            f"AWS calls for a round of a VPC with {peerings} peers, and {flows} flows to each",
            f"{estate.round_with_flows(peerings, flows)}",
            "grows with the VPCs only",
        )


@click.command()
@click.option("--pythonic", type=click.Path(exists=True), help="The function-pythonic program.")
@click.option("--quick", is_flag=True, help="Small sizes, which show only that it runs.")
@click.option(
    "--only",
    type=click.Choice(["speed", "size", "growth", "latency", "controller", "mesh", "reach"]),
)
def main(pythonic, quick, only):
    """Measure the real server over gRPC, against its targets."""
    logging.configure(logging.Level.DISABLED)
    scale = 0.05 if quick else 1
    parts = {
        "speed": lambda s: speed(s, pythonic),
        "size": size,
        "growth": growth,
        "latency": latency,
        "controller": controller,
        "mesh": meshes,
        "reach": reach,
    }
    for name, part in parts.items():
        if only in (None, name):
            part(scale)


main()
