"""The checks of one VPC and its tables."""

from collections.abc import Iterator, Sequence

from function.analysis.words import commands, steps
from function.api.network import NetworkSpec
from function.api.settings import Settings
from function.commands.audit.report import Check, Finding, Severity
from function.commands.manifests.xrs import DeclaredXr
from function.text import listed
from function.topology import quotas, routing
from function.topology.model import Route, State, Topology, Vpc
from function.topology.ranges import Cidr, inside, overlaps

_DELETE = "delete the route; its traffic then follows the next wider one"


def check(
    topology: Topology, vpc: Vpc, subjects: Sequence[DeclaredXr], settings: Settings
) -> Iterator[Finding]:
    specs = (s.spec for s in subjects if isinstance(s.spec, NetworkSpec))
    limits = next((spec.quotas for spec in specs if spec.vpc_id == vpc.id), None)
    yield from _blackholes(vpc)
    yield from _shadows(vpc)
    yield from _strays(topology, vpc)
    yield from _quotas(vpc, (limits or settings.quotas).model_dump())


def _blackholes(vpc: Vpc) -> Iterator[Finding]:
    dead: dict[Route, list[str]] = {}
    for table in vpc.tables.values():
        for seen in table.routes:
            if seen.blackhole and seen.route.target.startswith("pcx-"):
                dead.setdefault(seen.route, []).append(table.id)
    for route, tables in dead.items():
        connection = vpc.connections.get(route.target)
        state = connection.state if connection else "gone"
        step = _cure(vpc, route, tables)
        yield Finding(
            check=Check.BLACKHOLE,
            severity=Severity.ERROR,
            vpc=vpc.id,
            connection=route.target,
            tables=tuple(tables),
            message=f"traffic for {route.destination} is dropped in {listed(tables)}: it goes to"
            f" {route.target}, which is {state}",
            cure=step.why,
            commands=step.commands,
            who=step.who,
        )


def _cure(vpc: Vpc, route: Route, tables: Sequence[str]) -> steps.NextStep:
    connections, to = vpc.connections, route.destination
    target = connections.get(route.target)
    if target and target.state is State.PENDING:
        accepter = target.accepter.end
        cure = f"if it is wanted, account {accepter.account} must accept the request"
        accept = commands.accept(accepter.region, target.id)
        return steps.NextStep(steps.owner(accepter.vpc, accepter.account), cure, (accept,))
    who = steps.owner(vpc.id, vpc.account)
    heirs = [
        c.id
        for c in connections.values()
        if c.state is State.ACTIVE and c is not target and not isinstance(to, str)
        if inside(to, c.far(vpc.id).cidrs)
    ]
    if len(heirs) == 1:
        new = Route.to(to, heirs[0])
        cure = f"if {heirs[0]} took its place, point the route there; otherwise delete the route"
        replace = (commands.route(vpc.region, id_, new, replace=True) for id_ in tables)
        return steps.NextStep(who, cure, tuple(replace))
    return steps.NextStep(who, _DELETE, _deletions(vpc, route, tables))


def _deletions(vpc: Vpc, route: Route, tables: Sequence[str]) -> tuple[str, ...]:
    to = commands.destination(route)
    return tuple(
        commands.ec2("delete-route", vpc.region, "--route-table-id", id_, *to) for id_ in tables
    )


def _shadows(vpc: Vpc) -> Iterator[Finding]:
    shadowed: dict[tuple[str, str], list[str]] = {}
    for table in vpc.tables.values():
        for cidr, seen in routing.expand(vpc, table.routes):
            target = seen.route.target
            if not (seen.active and target in vpc.connections):
                continue
            for other, route in routing.rivals(vpc, table.routes, cidr, target):
                # Taking a range out of a wider route is what most peerings are for.
                beaten = other == cidr and routing.lookup(vpc, table, cidr) != target
                if other.prefixlen > cidr.prefixlen or beaten:
                    loss = f"{cidr} loses traffic to {other}, which goes to {route.target}"
                    shadowed.setdefault((target, loss), []).append(table.id)
    for (target, loss), tables in shadowed.items():
        yield Finding(
            check=Check.SHADOWED,
            severity=Severity.WARNING,
            vpc=vpc.id,
            connection=target,
            tables=tuple(tables),
            message=f"the route to {target} in {listed(tables)}: {loss}",
            cure="if the peer uses those addresses, remove the narrower route; if not, route only"
            " the ranges that it does use",
        )


def _strays(topology: Topology, vpc: Vpc) -> Iterator[Finding]:
    """Find routes that send a peer addresses of which it has none."""
    through: dict[tuple[Route, str, str], list[str]] = {}
    dropped: dict[tuple[Route, Cidr, str], list[str]] = {}
    for table in vpc.tables.values():
        for cidr, seen in routing.expand(vpc, table.routes):
            connection = vpc.connections.get(seen.route.target) if seen.active else None
            peer = connection.far(vpc.id) if connection else None
            if peer is None or not peer.cidrs or overlaps(cidr, peer.cidrs):
                continue
            hub = peer.end.vpc
            onward = (c.far(hub) for c in topology.connections_of(hub) if c.id != seen.route.target)
            spokes = [spoke.end.vpc for spoke in onward if overlaps(cidr, spoke.cidrs)]
            for spoke in spokes:
                through.setdefault((seen.route, hub, spoke), []).append(table.id)
            if not spokes:
                dropped.setdefault((seen.route, cidr, hub), []).append(table.id)
    for (route, cidr, hub), tables in dropped.items():
        is_list = isinstance(route.destination, str)
        yield Finding(
            check=Check.OUTSIDE_PEER,
            severity=Severity.ERROR,
            vpc=vpc.id,
            connection=route.target,
            tables=tuple(tables),
            message=f"traffic for {cidr} is dropped in {listed(tables)}: it goes to {route.target},"
            f" and {hub} has none of that range",
            cure=f"take {cidr} out of {route.destination}" if is_list else _DELETE,
            commands=() if is_list else _deletions(vpc, route, tables),
        )
    for (route, hub, spoke_vpc), tables in through.items():
        yield Finding(
            check=Check.NOT_TRANSITIVE,
            severity=Severity.ERROR,
            vpc=vpc.id,
            connection=route.target,
            tables=tuple(tables),
            message=f"traffic for {route.destination} in {listed(tables)} goes to {hub}, which"
            f" will not pass it on to {spoke_vpc}: peering is not transitive",
            cure=f"peer {vpc.id} with {spoke_vpc} directly, or use a transit gateway",
        )


def _quotas(vpc: Vpc, limits: dict[str, int]) -> Iterator[Finding]:
    uses = [(vpc.id, name, used) for name, used in quotas.used(vpc).items()]
    uses += [(id_, "routesPerTable", quotas.routes(vpc, t)) for id_, t in vpc.tables.items()]
    for id_, name, used in uses:
        if used >= quotas.NEAR * limits[name]:
            yield Finding(
                check=Check.NEAR_QUOTA,
                severity=Severity.WARNING,
                vpc=vpc.id,
                tables=() if id_ == vpc.id else (id_,),
                message=f"{id_} uses {used} of its {limits[name]} {name}",
                cure=f"remove what is unused, or have AWS raise the quota and set quotas.{name}",
            )
