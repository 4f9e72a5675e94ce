"""Run every check on what was read."""

from collections.abc import Sequence

from function.analysis.cures import Cures
from function.analysis.words import steps
from function.api.mesh import MeshSpec
from function.api.network import NetworkSpec
from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands.audit import connections, tables, traffic
from function.commands.audit.meshes import Mesh
from function.commands.audit.report import ConnectionReport, Finding, Report, Severity, VpcReport
from function.commands.manifests.xrs import DeclaredXr
from function.state import keys
from function.text import count, listed
from function.topology.model import End, Side, State

_FLOWS = "whether security groups admit a flow, and whether its name resolves; use `check`"


def audit(
    survey: Survey, subjects: Sequence[DeclaredXr] | None, settings: Settings, now: float
) -> Report:
    """Return the report. With no subjects, no manifest is missed."""
    found: list[Finding] = []
    for vpc in survey.vpcs.values():
        found += tables.check(survey, vpc, subjects or (), settings)
        found += traffic.references(survey, vpc)
    meshes = [Mesh(survey, s, settings) for s in subjects or () if isinstance(s.spec, MeshSpec)]
    found += (finding for mesh in meshes for finding in mesh.missing())
    cures = Cures(survey)
    for connection in survey.connections.values():
        if connection.state is State.ACTIVE:
            found += (*traffic.acls(survey, connection, cures), *traffic.dns(survey, connection))
        found += connections.routing(survey, connection)
        found += connections.expiry(connection, now)
        if subjects is not None:
            found += connections.ownership(survey, connection, subjects, meshes, settings)
    found.sort(key=lambda f: (f.severity is not Severity.ERROR, f.check, f.vpc, f.connection or ""))

    listing = tuple(
        ConnectionReport(
            id=c.id,
            name=c.tags.get("Name"),
            state=c.state,
            owner=c.tags.get(keys.OWNER_TAG),
            requester=c.requester.end.vpc,
            accepter=c.accepter.end.vpc,
            routed=connections.routed(survey, c),
        )
        for c in survey.connections.values()
    )
    vpcs = _vpcs(survey, found)
    accounts = {vpc.id: vpc.account for vpc in vpcs}
    unread = list(traffic.unread(survey))
    flows = any(c.state is State.ACTIVE for c in survey.connections.values())
    return Report(
        connections=listing,
        vpcs=vpcs,
        findings=tuple(_assigned(finding, accounts[finding.vpc]) for finding in found),
        unreadable=tuple(survey.unreadable),
        not_checked=(
            *_gaps(listing, compared=subjects is not None),
            *(gap for mesh in meshes for gap in mesh.gaps()),
            *unread,
            *[_FLOWS] * flows,
        ),
        complete=not (survey.unreadable or unread or _lacks_own_peer(survey, subjects or ()))
        and all(mesh.is_read for mesh in meshes),
    )


def _lacks_own_peer(survey: Survey, subjects: Sequence[DeclaredXr]) -> bool:
    """Tell whether an active connection has a VPC that was not read, and is no outsider's."""
    accounts = {survey.own, *(account for account, _ in survey.places)}
    governed = {s.spec.vpc_id for s in subjects if isinstance(s.spec, NetworkSpec)}
    active = (c for c in survey.connections.values() if c.state is State.ACTIVE)
    ends = (side.end for c in active for side in (c.requester, c.accepter))
    return any(
        end.vpc not in survey.vpcs and (end.account in accounts or end.vpc in governed)
        for end in ends
    )


def _assigned(finding: Finding, account: str | None) -> Finding:
    who = finding.who or steps.owner(finding.vpc, account)
    entries = finding.next_steps or steps.NextStep(who, finding.cure, finding.commands).entries()
    return finding.but(who=who, next_steps=tuple(entries))


def _vpcs(survey: Survey, found: Sequence[Finding]) -> tuple[VpcReport, ...]:
    ends = (side for c in survey.connections.values() for side in (c.requester, c.accepter))
    # Only an active connection shows both sides' ranges.
    sides = {side.end.vpc: side for side in sorted(ends, key=lambda side: len(side.cidrs))}
    for id_ in survey.vpcs.keys() & {*sides, *(finding.vpc for finding in found)}:
        vpc = survey.vpcs[id_]
        sides[id_] = Side(End(id_, vpc.region, vpc.account), vpc.cidrs)
    return tuple(
        VpcReport(
            id=id_,
            name=survey.vpcs[id_].name if id_ in survey.vpcs else None,
            account=side.end.account,
            region=side.end.region,
            cidrs=tuple(map(str, side.cidrs)),
            read=id_ in survey.vpcs,
        )
        for id_, side in sorted(sides.items())
    )


def _gaps(listing: Sequence[ConnectionReport], *, compared: bool) -> tuple[str, ...]:
    gaps = []
    if half := [c.id for c in listing if c.state == State.ACTIVE and len(c.routed) < 2]:
        gaps.append(
            "the other VPC's routes, ACLs, security groups and DNS attributes, for"
            f" {count(len(half), 'connection')} ({listed(half)}); add their accounts and regions"
            " with --account and --region"
        )
    if not compared:
        gaps.append("whether a connection's manifest is gone; give the cluster's manifests as FILE")
    return tuple(gaps)
