"""The checks of one VPC and its tables."""

from collections.abc import Iterator, Sequence

from function.api.network import NetworkSpec
from function.api.settings import Settings
from function.api.words import listed
from function.audit.report import Check, Finding, Severity
from function.manifests.subjects import Subject
from function.plan import commands, steps
from function.topology import quotas, routing
from function.topology.model import Route, State, Topology, Vpc
from function.topology.ranges import inside, overlaps


def check(
    topology: Topology, vpc: Vpc, subjects: Sequence[Subject], settings: Settings
) -> Iterator[Finding]:
    specs = (s.spec for s in subjects if isinstance(s.spec, NetworkSpec))
    limits = next((spec.quotas for spec in specs if spec.vpc_id == vpc.id), None)
    yield from _blackholes(vpc)
    yield from _shadows(vpc)
    yield from _transit(topology, vpc)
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


def _cure(vpc: Vpc, route: Route, tables: Sequence[str]) -> steps.Step:
    connections, to = vpc.connections, route.destination
    target = connections.get(route.target)
    if target and target.state is State.PENDING:
        accepter = target.accepter.end
        cure = f"if it is wanted, account {accepter.account} must accept the request"
        accept = commands.accept(accepter.region, target.id)
        return steps.Step(steps.owner(accepter.vpc, accepter.account), cure, (accept,))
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
        return steps.Step(who, cure, tuple(replace))
    delete = (
        commands.ec2(
            "delete-route", vpc.region, "--route-table-id", id_, *commands.destination(route)
        )
        for id_ in tables
    )
    cure = "delete the route; its traffic then follows the next wider one"
    return steps.Step(who, cure, tuple(delete))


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


def _transit(topology: Topology, vpc: Vpc) -> Iterator[Finding]:
    """Find routes that send another VPC's addresses through a peer of both."""
    through: dict[tuple[Route, str, str], list[str]] = {}
    for table in vpc.tables.values():
        for cidr, seen in routing.expand(vpc, table.routes):
            connection = vpc.connections.get(seen.route.target) if seen.active else None
            if connection is None or overlaps(cidr, connection.far(vpc.id).cidrs):
                continue
            hub = connection.far(vpc.id).end.vpc
            for onward in topology.connections_of(hub):
                spoke = onward.far(hub)
                if onward.id != connection.id and overlaps(cidr, spoke.cidrs):
                    through.setdefault((seen.route, hub, spoke.end.vpc), []).append(table.id)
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
