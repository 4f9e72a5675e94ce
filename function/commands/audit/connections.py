"""The checks of one connection."""

from collections.abc import Iterator, Mapping, Sequence

from function.analysis import way_back
from function.analysis.way_back import Coverage, Gap
from function.analysis.words import commands, return_path, steps
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands.audit.meshes import Mesh
from function.commands.audit.report import Check, Finding, Severity
from function.commands.manifests.meshes import maker
from function.commands.manifests.xrs import DeclaredXr
from function.state import keys
from function.state.owner import Owner
from function.text import count
from function.topology.model import Connection, State, Vpc
from function.topology.ranges import without
from function.topology.routing import expand, sent_to

EXPIRY_WARNING = 48 * 3600


def _views(survey: Survey, connection: Connection) -> list[Vpc]:
    ids = (connection.requester.end.vpc, connection.accepter.end.vpc)
    return [survey.vpcs[id_] for id_ in ids if id_ in survey.vpcs]


def routed(survey: Survey, connection: Connection) -> dict[str, tuple[str, ...]]:
    """Return the tables that send some of the other VPC's addresses to the connection."""
    return {
        vpc.id: tuple(
            id_
            for id_, table in vpc.tables.items()
            if sent_to(vpc, table, connection.id, connection.far(vpc.id).cidrs)
        )
        for vpc in _views(survey, connection)
    }


def routing(survey: Survey, connection: Connection) -> Iterator[Finding]:
    id_ = connection.id
    views = _views(survey, connection) if connection.state is State.ACTIVE else []
    senders = {vpc.id: survey.vpc_of(connection.far(vpc.id)) for vpc in views}
    ways = {vpc.id: way_back.judge(senders[vpc.id], vpc, id_) for vpc in views}

    def finding(check: Check, gaps: Mapping[str, Sequence[Gap]], opening: str) -> Finding:
        words: list[str] = []
        cure = "add the routes to the tables whose subnets need the peer"
        cure += ", or delete the connection if none does" * (check is Check.NOT_ROUTED)
        sides: list[steps.NextStep] = []
        for vpc, own in gaps.items():
            words.append(f"{vpc} has {return_path.describe(own, senders[vpc])}")
            routes = tuple(return_path.cures(own, senders[vpc], survey.vpcs[vpc], id_))
            sides.append(steps.NextStep(steps.owner(vpc, survey.vpcs[vpc].account), cure, routes))
        return Finding(
            check=check,
            severity=Severity.ERROR if check is Check.ONE_SIDED else Severity.WARNING,
            vpc=next(iter(gaps)),
            connection=id_,
            tables=tuple(gap.table.id for own in gaps.values() for gap in own),
            message=f"{opening}: {'; '.join(words)}",
            cure=cure,
            commands=tuple(command for side in sides for command in side.commands),
            who=", and ".join(side.who for side in sides),
            next_steps=steps.write(sides),
        )

    bare = {vpc: way.gaps for vpc, way in ways.items() if way.coverage is Coverage.NONE}
    if bare and any(way.tables for way in ways.values()):
        yield finding(Check.ONE_SIDED, bare, f"only one side routes to {id_}")
    elif bare:
        yield finding(Check.NOT_ROUTED, bare, f"{id_} is active, but is not routed")
    for vpc in (vpc for vpc in views if not bare):
        if gaps := [gap for gap in ways[vpc.id].gaps if not _is_shadowed(vpc, gap, id_)]:
            yield finding(Check.PARTLY_ROUTED, {vpc.id: gaps}, f"{id_} is routed only in part")


def _is_shadowed(vpc: Vpc, gap: Gap, connection: str) -> bool:
    """Tell whether the table has the routes, so that the gap is another check's finding."""
    routes = (seen for seen in gap.table.routes if seen.route.goes_to(connection))
    return not without(gap.missing, [cidr for cidr, _ in expand(vpc, routes)])


def expiry(connection: Connection, now: float) -> Iterator[Finding]:
    if connection.state is not State.PENDING or connection.expires is None:
        return
    left, accepter = connection.expires - now, connection.accepter.end
    if left <= EXPIRY_WARNING:
        hours = count(int(left // 3600), "hour") if left >= 3600 else "less than an hour"
        yield Finding(
            check=Check.EXPIRING,
            severity=Severity.WARNING,
            vpc=connection.requester.end.vpc,
            connection=connection.id,
            message=f"the request {connection.id} of account {connection.requester.end.account}"
            f" expires in {hours}",
            cure=f"if it is wanted, account {accepter.account} must accept it",
            commands=(commands.accept(accepter.region, connection.id),),
            who=steps.owner(accepter.vpc, accepter.account),
        )


def ownership(
    survey: Survey,
    connection: Connection,
    subjects: Sequence[DeclaredXr],
    meshes: Sequence[Mesh],
    settings: Settings,
) -> Iterator[Finding]:
    used = any(
        isinstance(s.spec, PeeringSpec) and s.spec.existing_peering_id == connection.id
        for s in subjects
    )
    if connection.state.ended or used:
        return
    # Each account and region has its own tags on a connection.
    for vpc in _views(survey, connection):
        seen = vpc.connections.get(connection.id, connection)
        owner = Owner.from_tag(seen.tags.get(keys.OWNER_TAG), settings.operator_name)
        if owner is None or any(subject.owner == owner for subject in subjects):
            continue
        mesh = next((mesh for mesh in meshes if mesh.made(seen)), None)
        if mesh and mesh.keeps(seen):
            return
        whose = f"{owner}, which is not among the manifests"
        again = "have its tenant apply that peering again under the same name"
        if mesh:
            whose = f"the mesh {mesh.name}, which no longer has that pair"
            again = "put the pair back in the mesh"
        elif name := maker(owner, seen):
            whose = f"the mesh {name}, which is not among the manifests"
            again = "apply that mesh again under the same name"
        yield Finding(
            check=Check.MANIFEST_GONE,
            severity=Severity.WARNING,
            vpc=vpc.id,
            connection=connection.id,
            message=f"{connection.id} was made for {whose}",
            cure=f"{again}, which adopts the connection; or, if nothing uses it, delete the"
            " connection and then its routes",
            commands=(commands.delete_connection(vpc.region, connection.id),),
        )
        return
