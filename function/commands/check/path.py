"""Answer one question: does this reach that? The report is also the format of `check -o json`."""

import ipaddress
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from function.analysis import destination, hosts, trace
from function.analysis.cures import Cures
from function.analysis.hops import Cause, Outcome, Point, Trace
from function.analysis.words import commands, sentences
from function.api.errors import InvalidError
from function.api.fields import Record
from function.aws.details import FILTERS, TO_ANSWER, TO_ASK, Part
from function.aws.survey import Survey, Surveyor, Unreadable
from function.text import listed
from function.topology import flows
from function.topology.details import Unread
from function.topology.model import Side, Vpc
from function.topology.ranges import overlaps
from function.topology.spans import Spans


class Question(NamedTuple):
    source: str  # An ID or a range.
    to: str  # The same, or a name.
    protocol: str = "tcp"
    port: int | None = None
    source_port: int | None = None
    groups: tuple[str, ...] = ()  # The source's.
    vpc: str | None = None  # Likewise.
    cni: flows.Cni = flows.DEFAULT_CNI


class Command(Record):
    account: str | None
    command: str


class HopReport(Record):
    hop: Point
    onward: bool
    """It is between a load balancer and its targets."""
    outcome: Outcome
    cause: Cause
    """Why, as a word for programs."""
    vpc: str | None
    resources: tuple[str, ...]
    """The IDs of what decided the outcome."""
    rule: int | None
    """The number of the ACL rule that decided it."""
    addresses: tuple[str, ...]
    """The ranges that the outcome applies to."""
    message: str
    cures: tuple[Command, ...]


class Blocked(Record):
    sources: tuple[str, ...]
    destinations: tuple[str, ...]


class Report(Record):
    verdict: flows.Verdict
    source: str
    destination: str
    protocol: str
    port: int | None
    hops: tuple[HopReport, ...]
    """There and back. A hop can repeat, for other resources or addresses."""
    blocked: tuple[Blocked, ...]
    """The ranges that do not get through."""
    notes: tuple[str, ...]
    unreadable: tuple[Unreadable, ...]


def ask(surveyor: Surveyor, question: Question) -> Report:
    """Read what the question needs beyond the VPCs, and answer it.

    Raises:
        InvalidError: An end is in no VPC, or the source is in several.
    """
    sources, notes = _sources(surveyor, question), list[str]()
    if isinstance(sources, Unread):
        traced = trace.unknown(Point.SOURCE, Cause.UNREAD, sources.why)
    elif not sources:
        traced = trace.unknown(Point.SOURCE, Cause.NOTHING_TO_JUDGE)
    else:
        vpc = surveyor.survey.vpcs[sources[0].vpc or ""]
        notes += _also_in(surveyor, question, vpc)
        _read_path(surveyor, vpc, question.to)
        vpc = surveyor.survey.vpcs[vpc.id]  # Its peers have shown their DNS options.
        asked = question.to, question.protocol, question.port
        surveyor.read_wanted(lambda read: destination.Wanted((asked,)).unread(read, vpc, None))
        flow = destination.Flow(sources, *asked, question.source_port, cni=question.cni)
        traced = trace.trace(surveyor.survey, vpc, flow)
        notes += (sentences.unconnected(vpc.id, id_) for id_ in trace.unconnected(vpc, traced))
    if any(hop.cause is Cause.OUTSIDE for hop in traced.hops):
        traced = trace.unknown(
            Point.DESTINATION, Cause.UNREAD, _missing(surveyor, "--to", question.to).why
        )
    return _report(surveyor.survey, question, traced, notes)


def _missing(surveyor: Surveyor, flag: str, what: str) -> Unread:
    """Return why something may only seem to be nowhere, or raise if everything was read."""
    if unreadable := surveyor.survey.unreadable:
        return Unread(f"{what} is in no VPC that was read, and {unreadable[0]}")
    raise InvalidError(
        f"{flag}: {what} is in no VPC that was read; check it, --region and --account"
    )


def _sources(surveyor: Surveyor, question: Question) -> list[hosts.Host] | Unread:
    given = question.source
    vpcs = [vpc for vpc in surveyor.survey.vpcs.values() if question.vpc in (None, vpc.id)]
    if question.vpc and not vpcs:
        return _missing(surveyor, "--vpc", question.vpc)
    found: list[hosts.Host] | Unread | None
    if "/" in given:
        found = _in_range(surveyor, vpcs, given)
    else:
        if not given.startswith(("vpc-", "subnet-")):
            surveyor.read_details([Part.INTERFACES], (vpc.id for vpc in vpcs))
        if given.startswith("sg-"):
            surveyor.read_details([Part.GROUPS], (vpc.id for vpc in vpcs))
        found = hosts.find(surveyor.survey, vpcs, given)
    if found is None and question.vpc:
        raise InvalidError(f"--from: {given} is not in {question.vpc}; check it and --vpc")
    if found is None:
        return _missing(surveyor, "--from", given)
    if isinstance(found, Unread):
        return found
    if len(owners := sorted({host.vpc or "" for host in found})) > 1:
        raise InvalidError(
            f"--from: {given} is in {_named(surveyor, owners)}; choose one with --vpc"
        )
    if not question.groups:
        return found
    if not ("/" in given or given.startswith(("vpc-", "subnet-"))):
        raise InvalidError(f"--source-group: {given} has groups of its own; leave it out")
    surveyor.read_details([Part.GROUPS], owners)
    for owner, group in itertools.product(owners, question.groups):
        known = surveyor.survey.details_of(owner).groups
        if not isinstance(known, Unread) and group not in known:
            raise InvalidError(f"--source-group: {group} is not a group of {owner}, the source's")
    return [replace(host, groups=question.groups, named=question.groups[0]) for host in found]


def _named(surveyor: Surveyor, ids: Sequence[str]) -> str:
    vpcs = (surveyor.survey.vpcs[id_] for id_ in ids)
    each = (
        f"{vpc.id} ({listed(filter(None, (vpc.name, vpc.account, vpc.region)))})" for vpc in vpcs
    )
    return f"{len(ids)} VPCs: {listed(each, 20)}"


def _holders(vpcs: Iterable[Vpc], given: str) -> list[Vpc]:
    return [vpc for vpc in vpcs if overlaps(ipaddress.ip_network(given), vpc.cidrs)]


def _also_in(surveyor: Surveyor, question: Question, chosen: Vpc) -> list[str]:
    """Say so if other VPCs have the source's range too."""
    given, vpcs = question.source, surveyor.survey.vpcs.values()
    ids = [vpc.id for vpc in _holders(vpcs, given)] if "/" in given and not question.vpc else []
    note = f"{given} is in {_named(surveyor, ids)}; only {chosen.id} has a subnet with it"
    return [note] if len(ids) > 1 else []


def _in_range(surveyor: Surveyor, vpcs: Sequence[Vpc], given: str) -> list[hosts.Host] | None:
    addresses, holders = Spans.of(ipaddress.ip_network(given)), _holders(vpcs, given)
    found = [host for vpc in holders for host in hosts.in_range(vpc, addresses)]
    owners, ids = {host.vpc or "" for host in found}, [vpc.id for vpc in holders]
    if holders and not found:
        where = _named(surveyor, ids) if len(ids) > 1 else ids[0]
        raise InvalidError(f"--from: {given} is in {where}, but in no subnet there")
    if len(owners) != 1 or addresses.size > 1:
        return found or None
    surveyor.read_details([Part.INTERFACES], owners)
    return hosts.place(surveyor.survey, owners.pop(), addresses, exact=True)


def _read_path(surveyor: Surveyor, vpc: Vpc, to: str) -> None:
    """Read the source's VPC and each peer that the destination may be in, wherever that is."""

    def may_have(side: Side) -> bool:
        return "/" not in to or not side.cidrs or overlaps(ipaddress.ip_network(to), side.cidrs)

    ends = [side.end for side in vpc.peers if may_have(side)]
    near = {vpc.id, *(end.vpc for end in ends)}
    if not (flows.ID.fullmatch(to) and _has(surveyor, near, to)):
        unread = (end for end in ends if end.vpc not in surveyor.survey.vpcs)
        surveyor.read_vpcs((end.account, end.region) for end in unread)
    if flows.ID.fullmatch(to) and not _has(surveyor, near, to):
        near = set(surveyor.survey.vpcs)
    surveyor.read_details([*FILTERS, Part.INTERFACES], near)
    surveyor.explain(end for end in ends if end.vpc not in surveyor.survey.vpcs)
    if flows.is_name(to):
        surveyor.read_details(TO_ASK, [vpc.id])
        surveyor.read_details(TO_ANSWER, near)


def _has(surveyor: Surveyor, ids: set[str], id_: str) -> bool:
    surveyor.read_details([*FILTERS, Part.INTERFACES], ids)
    vpcs = (vpc for vpc in surveyor.survey.vpcs.values() if vpc.id in ids)
    return isinstance(hosts.find(surveyor.survey, vpcs, id_), list)


def _report(survey: Survey, question: Question, traced: Trace, notes: Sequence[str]) -> Report:
    cures = Cures(survey)
    hops = tuple(
        HopReport(
            hop=hop.point,
            onward=hop.onward,
            outcome=hop.outcome,
            cause=hop.cause,
            vpc=hop.vpc or None,
            resources=hop.resources,
            rule=hop.rule,
            addresses=tuple(map(str, hop.addresses.cidrs())),
            message=sentences.describe(hop),
            cures=tuple(
                Command(account=c.at.account, command=commands.of(c)) for c in cures.of(hop)
            ),
        )
        for hop in traced.hops
    )
    blocked = (
        Blocked(
            sources=tuple(map(str, pairs.sources.cidrs())),
            destinations=tuple(map(str, pairs.destinations.cidrs())),
        )
        for pairs in traced.blocked
    )
    return Report(
        verdict=traced.verdict,
        source=question.source,
        destination=question.to,
        protocol=question.protocol,
        port=question.port,
        hops=hops,
        blocked=tuple(blocked),
        notes=tuple(notes),
        unreadable=tuple(survey.unreadable),
    )
