"""Read what the paths depend on, and find them. The report is also the format of `-o json`."""

import functools
from collections.abc import Sequence

import click

from function.analysis.exposure import declared, paths
from function.analysis.exposure.reach import Exposure
from function.api.fields import Record
from function.api.settings import Settings
from function.aws.details import FILTERS, Part
from function.aws.survey import Surveyor, Unreadable
from function.commands.exposure import flows
from function.commands.manifests import xrs
from function.commands.paths import PathReport, doubted, reports
from function.compose.peering.flow_ends import cni_of
from function.topology.model import Connection, End, State


class VpcReport(Record):
    id: str
    name: str | None
    account: str | None
    region: str
    read: bool


class ConnectionReport(Record):
    id: str
    name: str | None
    requester: str
    accepter: str


class Report(Record):
    paths: tuple[PathReport, ...]
    connections: tuple[ConnectionReport, ...]
    """Those that are active, with or without a path."""
    vpcs: tuple[VpcReport, ...]
    unreadable: tuple[Unreadable, ...]
    not_checked: tuple[str, ...]
    complete: bool
    """Everything was read and judged."""


def choose(surveyor: Surveyor, vpcs: Sequence[str], ids: Sequence[str]) -> list[Connection]:
    """Return the active connections that the flags name. A typo must not look like no exposure."""
    survey = surveyor.survey
    for flag, given, known in (
        ("--vpc", vpcs, survey.vpcs.keys() | survey.connections_by_vpc),
        ("--connection", ids, survey.connections.keys()),
    ):
        for id_ in (id_ for id_ in given if id_ not in known and not survey.unreadable):
            raise click.UsageError(
                f"{flag}: {id_} is in nothing that was read; check it, --region and --account"
            )
    return [
        each
        for each in survey.connections.values()
        if each.state is State.ACTIVE
        and (not (vpcs or ids) or each.id in ids or any(map(each.joins, vpcs)))
    ]


def of(
    surveyor: Surveyor,
    connections: Sequence[Connection],
    given: Sequence[xrs.DeclaredXr],
    settings: Settings,
    now: float,
) -> Report:
    ends = {side.end.vpc: side.end for each in connections for side in each.sides}
    _read(surveyor, list(ends.values()))
    cni = functools.partial(cni_of, xrs.networks_of(given))
    exposure = Exposure(surveyor.survey, connections, cni)
    surveyor.read_wanted(exposure.unread)
    asked, unplaced = flows.read(surveyor, connections, given, settings, now)
    survey = surveyor.survey
    found = exposure.paths(survey)
    gaps = (*doubted(exposure.doubts(found)), *unplaced)
    return Report(
        paths=reports(paths.merged(declared.mark(found, asked, exposure.sites))),
        connections=tuple(
            ConnectionReport(
                id=c.id,
                name=c.tags.get("Name"),
                requester=c.requester.end.vpc,
                accepter=c.accepter.end.vpc,
            )
            for c in connections
        ),
        vpcs=tuple(
            VpcReport(
                id=id_,
                name=survey.vpcs[id_].name if id_ in survey.vpcs else None,
                account=end.account,
                region=end.region,
                read=id_ in survey.vpcs,
            )
            for id_, end in sorted(ends.items())
        ),
        unreadable=tuple(survey.unreadable),
        not_checked=gaps,
        complete=not (gaps or survey.unreadable),
    )


def _read(surveyor: Surveyor, ends: Sequence[End]) -> None:
    """Read the VPCs of some connections, in whichever account and region each is."""
    surveyor.read_vpcs((e.account, e.region) for e in ends if e.vpc not in surveyor.survey.vpcs)
    surveyor.read_details([*FILTERS, Part.INTERFACES], [end.vpc for end in ends])
    surveyor.explain(end for end in ends if end.vpc not in surveyor.survey.vpcs)
