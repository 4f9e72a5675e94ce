"""The checks of one connection."""

from collections.abc import Iterator, Sequence

from function.ack import records
from function.ack.records import Owner
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.cli import display
from function.cli.audit.report import Check, Finding, Severity
from function.cli.estate import Estate
from function.cli.subjects import Subject
from function.plan import commands
from function.plan.ranges import overlap
from function.snapshot import Connection, Route, State, Table, Vpc

EXPIRY_WARNING = 48 * 3600


def _views(estate: Estate, connection: Connection) -> list[Vpc]:
    ids = (connection.requester.end.vpc, connection.accepter.end.vpc)
    return [estate.vpcs[id_] for id_ in ids if id_ in estate.vpcs]


def _reaches(vpc: Vpc, table: Table, connection: Connection) -> bool:
    for seen in table.routes:
        if seen.active and seen.route.goes_to(connection.id):
            to = seen.route.destination
            contents = vpc.prefix_lists.get(to) if isinstance(to, str) else None
            ranges = (contents.cidrs if contents else ()) if isinstance(to, str) else (to,)
            if any(overlap(a, b) for a in ranges for b in connection.far(vpc.id).cidrs):
                return True
    return False


def routed(estate: Estate, connection: Connection) -> dict[str, tuple[str, ...]]:
    """Return the tables that send some of the other VPC's addresses to the connection."""
    return {
        vpc.id: tuple(t.id for t in vpc.tables.values() if _reaches(vpc, t, connection))
        for vpc in _views(estate, connection)
    }


def _delete(region: str, connection: Connection) -> str:
    return commands.ec2(
        "delete-vpc-peering-connection", region, "--vpc-peering-connection-id", connection.id
    )


def routing(estate: Estate, connection: Connection) -> Iterator[Finding]:
    tables = routed(estate, connection)
    bare = [estate.vpcs[id_] for id_, ids in tables.items() if not ids]
    if connection.state is not State.ACTIVE or not bare:
        return
    vpc, id_ = bare[0], connection.id
    other = connection.far(vpc.id).end.vpc
    steps = tuple(
        commands.route(
            estate.regions[side.id],
            next(iter(side.tables)) if len(side.tables) == 1 else commands.ANY_TABLE,
            Route.to(cidr, id_),
        )
        for side in bare
        for cidr in connection.far(side.id).cidrs
        if cidr.version == 4 or side.has_ipv6
    )
    cure = "add the routes to the tables whose subnets need the peer"
    if tables.get(other):
        check, severity = Check.ONE_SIDED, Severity.ERROR
        message = f"{other} routes to {id_}, but no table of {vpc.id} routes back"
    else:
        check, severity = Check.NOT_ROUTED, Severity.WARNING
        where = f"{vpc.id} or {other}" if other in tables else vpc.id
        message = f"{id_} is active, but no table of {where} routes to it"
        cure += ", or delete the connection if nothing does"
    yield Finding(
        check=check,
        severity=severity,
        vpc=vpc.id,
        connection=id_,
        message=message,
        cure=cure,
        commands=steps,
    )


def expiry(connection: Connection, now: float) -> Iterator[Finding]:
    if connection.state is not State.PENDING or connection.expires is None:
        return
    left, accepter = connection.expires - now, connection.accepter.end
    if left <= EXPIRY_WARNING:
        hours = display.count(int(left // 3600), "hour") if left >= 3600 else "less than an hour"
        yield Finding(
            check=Check.EXPIRING,
            severity=Severity.WARNING,
            vpc=connection.requester.end.vpc,
            connection=connection.id,
            message=f"the request {connection.id} of account {connection.requester.end.account}"
            f" expires in {hours}",
            cure=f"if it is wanted, account {accepter.account} must accept it",
            commands=(commands.accept(accepter.region, connection.id),),
        )


def ownership(
    estate: Estate, connection: Connection, subjects: Sequence[Subject], settings: Settings
) -> Iterator[Finding]:
    used = any(
        isinstance(s.spec, PeeringSpec) and s.spec.existing_peering_id == connection.id
        for s in subjects
    )
    if connection.state.ended or used:
        return
    # Each account and region has its own tags on a connection.
    for vpc in _views(estate, connection):
        tag = vpc.connections.get(connection.id, connection).tags.get(records.OWNER_TAG)
        owner = Owner.from_tag(tag, settings.operator_name)
        if owner and all(subject.owner != owner for subject in subjects):
            yield Finding(
                check=Check.MANIFEST_GONE,
                severity=Severity.WARNING,
                vpc=vpc.id,
                connection=connection.id,
                message=f"{connection.id} was made for {owner}, which is not among the manifests",
                cure="apply that peering again under the same name, which adopts the connection;"
                " or delete the connection, and then its routes",
                commands=(_delete(estate.regions[vpc.id], connection),),
            )
            return
