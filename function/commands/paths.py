"""Paths as `exposure` and `plan` show them, and the flows that declare them."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pydantic import Field

from function.analysis.exposure import declared
from function.analysis.exposure.paths import Row
from function.analysis.exposure.traffic import Doubt
from function.analysis.hops import Trace
from function.api.fields import Record
from function.api.flows import Flow
from function.compose.peering.flow_ends import Ends
from function.state.owner import Owner
from function.text import listed
from function.topology.estate import Topology
from function.topology.spans import Spans

_MOST = 2  # Addresses of a group in one line. JSON has them all.
_EVERY = ("0-65535", "0-255")


class Senders(Record):
    vpc: str
    addresses: tuple[str, ...]
    groups: tuple[str, ...]
    """The one that a sender must have, if a rule names it."""


class Receivers(Record):
    vpc: str
    addresses: tuple[str, ...]
    """A sender reaches those of its own IP version."""
    groups: tuple[str, ...] | None
    """Null if they were not read."""
    service: str | None


class PathReport(Record):
    connection: str
    source: Senders = Field(alias="from")
    to: Receivers
    protocol: str
    """`tcp`, `udp`, `icmp`, a number, `all`, or `other` for many of the rest."""
    ports: tuple[str, ...]
    """Such as `["22", "8000-8080"]`. For `icmp`, its types."""
    declared_by: tuple[str, ...]
    """Each flow, as `NAMESPACE/PEERING/FLOW`."""
    certain: bool
    """False if something that was not checked may close it."""


def reports(rows: Iterable[Row]) -> tuple[PathReport, ...]:
    ranges = functools.cache(lambda addresses: tuple(map(str, addresses.cidrs())))

    @functools.cache
    def senders(vpc: str, addresses: Spans, group: str | None) -> Senders:
        return Senders(vpc=vpc, addresses=ranges(addresses), groups=(group,) if group else ())

    @functools.cache
    def receivers(vpc: str, groups: tuple[str, ...] | None, it: str | None, at: Spans) -> Receivers:
        return Receivers(vpc=vpc, addresses=ranges(at), groups=groups, service=it)

    return tuple(
        PathReport(
            connection=row.ends.connection,
            source=senders(row.ends.caller, row.sources, row.ends.group),
            to=receivers(row.ends.called, row.ends.groups, row.ends.service, row.destinations),
            protocol=row.protocol,
            ports=tuple(f"{low}-{high}" if low < high else str(low) for low, high in row.ports),
            declared_by=row.declared_by,
            certain=not row.doubts,
        )
        for row in rows
    )


def doubted(doubts: Iterable[Doubt]) -> Iterator[str]:
    """Yield each cause once, with its VPCs."""
    vpcs: dict[str, list[str]] = {}
    for vpc, why in doubts:
        vpcs.setdefault(why, []).append(vpc)
    return (f"some paths from and to {listed(ids)}: {why}" for why, ids in vpcs.items())


def declared_by(
    topology: Topology, ends: Ends, owner: Owner, flow: Flow
) -> list[declared.Declared]:
    sources = ends.sources(topology, flow)
    if isinstance(sources, Trace):
        return []
    return declared.of(topology, *ends.asked(flow, sources), flow_name(owner, flow))


def flow_name(owner: Owner, flow: Flow) -> str:
    return "/".join(filter(None, (owner.namespace, owner.name, flow.name)))


def unexpired(flows: Iterable[Flow], now: float) -> list[Flow]:
    return [flow for flow in flows if flow.expires_at is None or now < flow.expires_at]


class Line(NamedTuple):
    """Paths with the same ends, in words."""

    traffic: str
    declared_by: str
    source: str
    to: str
    undeclared: bool


def lines(paths: Sequence[PathReport]) -> dict[tuple[str, str, str], list[Line]]:
    """Return the lines of each connection, by its ID, the VPC that calls and the one called."""
    alike: dict[tuple[object, ...], list[PathReport]] = {}
    for p in paths:
        ends = p.source.vpc, p.source.addresses, p.source.groups, p.to.addresses
        alike.setdefault((p.connection, *ends, p.declared_by, p.certain), []).append(p)
    found: dict[tuple[str, str, str], list[Line]] = {}
    for some in alike.values():
        first, to = some[0], some[0].to
        groups = "groups not read" if to.groups is None else ", ".join(to.groups) or "no group"
        line = Line(
            source=_end(first.source.groups, first.source.addresses)
            if first.source.groups
            else f"any host in {', '.join(first.source.addresses)}",
            to=_end(filter(None, (to.service, groups)), to.addresses),
            traffic="; ".join(map(spell_traffic, some)) + " (not certain)" * (not first.certain),
            declared_by=", ".join(first.declared_by) or "undeclared",
            undeclared=not first.declared_by,
        )
        found.setdefault((first.connection, first.source.vpc, to.vpc), []).append(line)
    return found


def _end(names: Iterable[str], ranges: Sequence[str]) -> str:
    addresses = (each.removesuffix("/128" if ":" in each else "/32") for each in ranges)
    return f"{', '.join(names)} at {listed(addresses, _MOST)}"


def spell_traffic(path: PathReport) -> str:
    name = f"protocol {path.protocol}" if path.protocol.isdigit() else path.protocol
    return name if path.ports == (_EVERY[name == "icmp"],) else f"{name} {', '.join(path.ports)}"
