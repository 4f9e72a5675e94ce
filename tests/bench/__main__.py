import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack

import click
from crossplane.function import logging

from function.api.settings import Settings
from function.sandbox.cloud.throttles import ROUTE_CHANGES
from tests.bench import (
    accounts,
    caches,
    estate,
    exposed,
    fleet,
    growth,
    load,
    mesh,
    networks,
    previews,
    rounds,
    routes,
    servers,
    versus,
    wide_flows,
)
from tests.support import calls


def _row(measure, value, target):
    click.echo(f"{measure:<72} {value:>42}   {target}")


def speed(scale, pythonic):
    peerings = fleet.Fleet()
    same = [peerings.single.SerializeToString()]
    changed = list(load.retagged(peerings.single, 2 * load.CLIENTS))
    with ExitStack() as stack:
        ours, our_pid = stack.enter_context(servers.function(peerings.world.cloud))
        load.require_ready(response := load.once(ours, same[0]))
        floor, floor_pid = stack.enter_context(servers.floor(response))
        series = {"settled": (ours, same), "planned": (ours, changed), "floor": (floor, same)}
        if pythonic:
            theirs, _ = stack.enter_context(servers.pythonic(pythonic))
            scripted = servers.pythonic_request(peerings.single, response).SerializeToString()
            if calls.desired(load.once(theirs, scripted)) != calls.desired(response):
                raise click.ClickException("function-pythonic emitted other objects")
            series["pythonic"] = (theirs, [scripted])
        took = load.medians(series, int(2000 * scale))
        count = int(1500 * scale)
        floods = [
            {name: load.flood(*series[name], count) for name in ("settled", "planned", "floor")}
            for _ in range(3)
        ]
        whole = [each.SerializeToString() for each in calls.reconciles(peerings.world)[0]]
        cpu = load.cpu({"whole": (ours, our_pid, whole), "floor": (floor, floor_pid, same)}, count)
    rate = {name: statistics.median(one[name] for one in floods) for name in floods[0]}

    def both(values, against):
        return ", ".join(f"{values[n] / values[against]:.2f}x {n}" for n in ("settled", "planned"))

    skipped = "not run: give --pythonic"
    _row(
        "Median call, against function-pythonic",
        both(took, "pythonic") if pythonic else skipped,
        "at most 0.4x, 0.5x",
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
    _row(
        f"CPU for a Ready reconcile ({len(whole)} calls, AWS cached), against the floor",
        f"{cpu['whole'] / cpu['floor']:.2f}x",
        "at most 3x",
    )


def plan(scale):
    spokes, meshes = ((45, 101), (10, 30)) if scale == 1 else ((2, 2), (3,))
    jobs = [("{} new peerings on {} tables".format(*spokes), versus.Spokes(*spokes), 0.03)]
    jobs += [(f"a full mesh of {vpcs}", versus.Mesh(vpcs), 0.05) for vpcs in meshes]
    for what, job, target in jobs:
        if not shutil.which("terraform"):
            _row(f"plan of {what}", "not run: needs terraform", "")
            continue
        ours, theirs = versus.plan(job).seconds, versus.by_terraform(job, "plan").seconds
        ratio = f"{ours / theirs:.3f}x: {ours:.1f} s and {theirs:.1f} s"
        _row(f"plan of {what}, against Terraform", ratio, f"at most {target}x")


def apply(scale):
    if not (shutil.which("terraform") and versus.has_cluster()):
        _row("From apply to Ready", "not run: needs terraform and the real controllers", "")
        return
    size, vpcs = ((12, 20), 10) if scale == 1 else ((2, 26), 2)
    ours = _applied("{} peerings on {} tables".format(*size), lambda: versus.Spokes(*size), 1)
    least = ROUTE_CHANGES.seconds(size[0] * size[1])
    _row(
        f"That time, against what EC2's write rate allows ({least:.0f} s)",
        f"{ours.seconds / least:.2f}x",
        "at most 1.25x",
    )
    _applied(f"A full mesh of {vpcs}", lambda: versus.Mesh(vpcs), 0.8)


def _applied(what, job, target):
    theirs, ours = versus.by_terraform(job(), "apply"), versus.apply(job())
    ratio = f"{ours.seconds / theirs.seconds:.2f}x: {ours.seconds:.1f} s and {theirs.seconds:.1f} s"
    _row(f"{what} to Ready, against Terraform", ratio, f"at most {target}x")
    parts = " + ".join(str(ours.calls[party]) for party in ("function", "ack", "writer"))
    _row(
        f"AWS calls of function, ACK and controller, against Terraform's {theirs.calls.total()}",
        f"{ours.calls.total() / theirs.calls.total():.2f}x: {parts}",
        "at most 0.4x",
    )
    return ours


def preview_growth(scale):
    def row(measure, ours, other, target):
        _row(measure, f"{ours / other:.2f}x: {ours:.1f} s and {other:.1f} s", f"at most {target}x")

    vpcs, networks, members = (100, 300, 16) if scale == 1 else (10, 10, 3)
    few = max(5, vpcs // 10)
    imported = previews.importing(vpcs)
    row(f"CPU for import of {vpcs} VPCs, against {few}", imported, previews.importing(few), 10)
    few = max(5, networks // 10)
    planned = previews.networks(networks), previews.networks(few)
    row(f"CPU for plan of {networks} networks, against {few}", *planned, 10)
    with previews.release() as old:
        before = previews.importing(vpcs, old)
        row(f"CPU for import of {vpcs} VPCs, against the release", imported, before, 0.25)
        planned = previews.mesh(members), previews.mesh(members, old)
        row(f"CPU for plan of a full mesh of {members}, against the release", *planned, 0.25)
    _row("CPU to start plan, which all those include", f"{previews.start():.2f} s", "")


def crowds(scale):
    new, peers, large = (40, 125, (50, 200, 20)) if scale == 1 else (3, 3, (2, 2, 2))
    _row(f"AWS calls for {new} new peerings of one VPC", rounds.arrivals(new), "at most 40")
    cpu, made = rounds.accounts(peers)
    _row(
        f"A warm round with {peers} peer accounts, of {made.total()} AWS calls",
        f"{cpu:.2f} s of CPU, {made['AssumeRole']} AssumeRole",
        "at most 1 s, and none",
    )
    alone, beside, own = rounds.delay(*large)
    _row(
        f"The slowest small call beside a large VPC's of {own:.2f} s, and alone",
        f"{beside:.3f} and {alone:.3f} s",
        "at most 0.1 s",
    )


def to_ready(scale):
    few, many, tables = (12, 125, 20) if scale == 1 else (1, 10, 1)
    growth.to_ready(2, 2)  # Or the first would pay for what is done only once.
    base, wide = growth.to_ready(few, tables), growth.to_ready(few, 10 * tables)
    parts = ", ".join(f"{wide.cpu[name] / base.cpu[name]:.1f}x {name}" for name in base.cpu)
    _row(
        f"CPU to Ready at {10 * tables} tables, against {tables} ({base.cpu.total():.1f} s)",
        f"{wide.cpu.total() / base.cpu.total():.1f}x: {parts}",
        "at most 12x",
    )
    for network in (False, True):
        small = base if network else growth.to_ready(few, tables, network=False)
        large = growth.to_ready(many, tables, network=network)
        what = f"at {many} peerings against {few}, {'with a' if network else 'with no'} network"
        _row(f"Bytes until Ready {what}", f"{large.sent / small.sent:.1f}x", "at most 25x")
        _sizes("A Ready peering's requests there", large.at_rest, small.at_rest)
    few, many = (10, 100) if scale == 1 else (2, 3)
    sizes = zip(("a", "no"), networks.at_rest(many), networks.at_rest(few), strict=True)
    for peer, *both in sizes:
        _sizes(f"Those at {many} networks against {few}, if the peer has {peer} network", *both)


def _sizes(measure, large, small):
    _row(measure, f"{large / small:.2f}x: {large} and {small} B", "at most 1.1x")


def size(scale):
    peerings, vpcs, each = fleet.Fleet(), max(2, int(100 * scale)), max(2, int(10 * scale))
    (asking, requests), cloud = peerings.requests(vpcs, each), peerings.world.cloud
    with servers.function(cloud) as (address, pid):
        load.flood(address, requests, len(requests), load.require_ready)
        time.sleep(Settings().poll_interval)  # Until no read is fresh.
        before = len(cloud.calls)
        load.flood(address, requests, len(requests), load.require_ready)
        _row(
            f"AWS calls for a round of {len(requests)} peerings in {vpcs} VPCs",
            estate.polled(cloud.calls[before:]),
            "at most 60",
        )

        memory, more = [servers.resident_megabytes(pid)], int(100_000 * scale**2)
        for _ in range(4):
            load.flood(address, asking + requests, more // 4)
            memory.append(servers.resident_megabytes(pid))
    steps = " ".join(f"{megabytes:.0f}" for megabytes in memory)
    _row(
        f"Memory then, and after each quarter of {more} more calls",
        f"{steps} MB",
        "under 200, flat",
    )


def at_rest(scale):
    vpcs, peerings = (100, 110) if scale == 1 else (2, 2)
    _row(
        f"The controller's AWS calls for a round of {vpcs} VPCs",
        f"{accounts.controller_round(vpcs):g}",
        "at most 60",
    )
    _row(
        f"AWS calls for {peerings} peerings with a flow each, to one other account",
        f"{accounts.flows_rate(peerings):.2f} a second",
        "under 1",
    )


def network(scale):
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
            series[name] = (address, list(load.retagged(request, 2)))
            load.require_ready(load.once(address, series[name][1][1]))
        took = load.medians(series, int(200 * scale))
    for name, few in (("tables", tables), ("peerings", peerings)):
        _row(
            f"A network's planned call at {10 * few} {name}, against {few}",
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
    ratio = checks[large].cpu / checks[small].cpu
    _row("The CPU of the second, against the first", f"{ratio:.2f}x", "at most 2x")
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


def flows(scale):
    for row in wide_flows.rows(scale):
        _row(*row)


def exposure(scale):
    vpcs = max(20, int(1000 * scale**2))
    with tempfile.TemporaryDirectory() as folder:
        arguments = exposed.write(folder, vpcs)
        for output, expected in (("text", "undeclared.\n"), ("json", '"complete": true')):
            cost = estate.command(expected, "exposure", *arguments, "-o", output)
            _row(
                f"exposure of {vpcs} VPCs with {2 * vpcs} connections, as {output}",
                f"{cost.seconds:.1f} s ({cost.cpu:.1f} s of CPU), {cost.megabytes:.0f} MB",
                "under 15 s and 500 MB",
            )


def savings(scale):
    ratios = caches.best(max(2, int(100 * scale)), max(2, int(25 * scale)), int(500 * scale))
    for name, ratio in ratios.items():
        _row(f"the function's CPU without the cache of {name}", f"{ratio:.2f}x", "at least 1.05x")


PARTS = {
    "plan": plan,
    "apply": apply,
    "previews": preview_growth,
    "crowds": crowds,
    "to-ready": to_ready,
    "size": size,
    "at-rest": at_rest,
    "growth": network,
    "latency": latency,
    "controller": controller,
    "mesh": meshes,
    "reach": reach,
    "flows": flows,
    "exposure": exposure,
    "caches": savings,
}


@click.command()
@click.option("--pythonic", type=click.Path(exists=True), help="The function-pythonic program.")
@click.option("--quick", is_flag=True, help="Small sizes, which show only that it runs.")
@click.option("--only", multiple=True, type=click.Choice(["speed", *PARTS]), help="One part.")
def main(pythonic, quick, only):
    """Measure the real server over gRPC, against its targets."""
    logging.configure(logging.Level.DISABLED)
    scale = 0.05 if quick else 1
    for name, part in ({"speed": lambda s: speed(s, pythonic)} | PARTS).items():
        if name in (only or [name]):
            part(scale)


main()
