"""The reads that only add to the picture of a peering. None of them can fail or hold up a call."""

import asyncio
import functools
from collections.abc import Awaitable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from function.aws.cache import Ask, alone
from function.aws.clients import Place
from function.aws.details import FILTERS, NOT_EC2, OF_MANY, TO_ANSWER, TO_ASK, DetailsReader, Part
from function.aws.reader import Reader
from function.topology.details import Details, Unread
from function.topology.estate import Topology
from function.topology.flows import SERVICE_RANGES
from function.topology.model import DnsOption, End, PrefixList, Side, State, Subnet, Vpc
from function.topology.questions import Query, Snapshot
from function.topology.ranges import Cidr, overlaps
from function.topology.services import Read

T = TypeVar("T")

_ATTRIBUTE_SECONDS = 300  # The DNS attributes take two calls for each VPC.
ON_SECONDS = 1800  # For a Ready peering's peer that has both on, while no name depends on them.
_NAME_SECONDS = 60  # All of an account's calls to Route 53 share one small rate limit.
_SUBNET_SECONDS = 600  # To judge the way back. Ranges seldom change, and tables are read anew.
_LATE = Unread("AWS is slow to answer")


class OptionalRead(Protocol):
    def __call__(self, end: End, ask: Ask[T], age: float = 0) -> Awaitable[T | None]:
        """Return a read's answer if it comes soon. With no age, it is as new as the call needs."""


class FarSide:
    """One call's reads of a connection's other VPC, and of the details of both."""

    def __init__(
        self, reader: Reader, details: DetailsReader, optional: OptionalRead, query: Query
    ) -> None:
        self._reader, self._details, self._optional, self._query = reader, details, optional, query
        self._name_age = 0 if query.eager else _NAME_SECONDS

    async def read(self, vpc: Vpc) -> Snapshot:
        query, connection = self._query, vpc.connections.get(self._query.connection or "")
        active = connection if connection and connection.state is State.ACTIVE else None
        far = active.far(vpc.id) if active else query.far
        if far is None:
            return Snapshot(vpc)
        peer = None
        if active or query.flows or query.dns:
            vpc, peer = await self._with_peer(vpc, far)
        end = far.end
        if peer and far.dns is DnsOption.UNKNOWN and (query.dns or query.names):
            # One read serves every peering whose peer is in that account and region.
            views = await self._optional(end, alone("connections", self._reader.connections))
            vpc = vpc.with_options_of(views or {})
        own = self._wanted(asks=query.names)
        details = {
            vpc.id: await self._parts(query.source, vpc, own, _eks_matters(vpc, far, peer)),
            # A peer whose tables cannot be read is a stranger's, as a rule, and is asked no more.
            end.vpc: await self._of_peer(end, peer)
            if peer
            else Details.unread(
                f"cannot read {end.vpc} of account {end.account} in {end.region}; the function"
                " needs its reader role there"
            ),
        }
        ends = ((query.source, vpc), (end, peer)) if query.flows else ()
        lists = {one.id: await self._lists(at, one) for at, one in ends if one}
        answers = await self._answers(vpc, peer, far, details)
        return Snapshot(vpc, peer=peer, details=details, answers=answers, lists=lists)

    async def _lists(self, end: End, vpc: Vpc) -> dict[str, PrefixList]:
        ids = frozenset(id_ for id_, each in vpc.prefix_lists.items() if not each.aws_owned)
        if not ids:
            return {}
        read = functools.partial(self._reader.lists.current, ids=set(ids))
        lists = await self._optional(end, alone(ids, read))
        return lists or dict.fromkeys(ids, PrefixList(4, 1, (), error=_LATE.why))

    def _wanted(self, *, asks: bool) -> dict[Part, float]:
        """Return the parts to read of one VPC, each with how old it may be."""
        query = self._query
        ages = dict.fromkeys((*FILTERS, Part.INTERFACES) if query.flows else (), 0.0)
        if query.names or query.peer_names:
            return ages | dict.fromkeys((*TO_ANSWER, *TO_ASK * asks), self._name_age)
        return ages | ({Part.DNS_OFF: _ATTRIBUTE_SECONDS} if query.dns else {})

    async def _of_peer(self, end: End, peer: Vpc) -> Details:
        parts = self._wanted(asks=self._query.peer_names)
        if self._query.peer_names or not (self._query.at_rest and Part.DNS_OFF in parts):
            return await self._parts(end, peer, parts)
        # These take calls for each peer. `_answers` reads them anew if a name depends on them.
        parts.pop(Part.ZONES, None)
        if await self._part(end, peer, Part.DNS_OFF, ON_SECONDS) == ():
            parts[Part.DNS_OFF] = ON_SECONDS
        return await self._parts(end, peer, parts)

    async def _part(self, end: End, vpc: Vpc, part: Part, age: float) -> Any:
        def read(place: Place, ids: Sequence[str]) -> dict[str, Any]:
            return self._details.read(place, part, [vpc if i == vpc.id else Vpc(i) for i in ids])

        kind = part if part in OF_MANY else (part, vpc.id)
        found = await self._optional(end, Ask(kind, read, vpc.id, ec2=part not in NOT_EC2), age)
        return _LATE if found is None else found

    async def _parts(
        self, end: End, vpc: Vpc, parts: Mapping[Part, float], pods: bool = False
    ) -> Details:
        def one(part: Part) -> Awaitable[Any]:
            return self._part(end, vpc, part, parts[part])

        parts = {Part.INTERFACES: _NAME_SECONDS, **parts} if pods else parts
        # One task for each read would cost a peering with no flows more than its whole answer.
        many = len(parts) > 1
        values = await asyncio.gather(*map(one, parts)) if many else [await one(p) for p in parts]
        details = Details(**dict(zip(parts, values, strict=True)))
        if foreign := details.foreign_groups:
            more = functools.partial(self._details.groups, ids=foreign)
            return details.with_groups(await self._optional(end, alone(foreign, more)) or {})
        return details

    async def _answers(
        self, vpc: Vpc, peer: Vpc | None, far: Side, details: dict[str, Details]
    ) -> dict[Read, Any]:
        answers: dict[Read, Any] = {}
        if wants := self._query.wants:
            vpcs = {each.id: each for each in (vpc, peer) if each}
            topology = Topology(vpcs, details=details, answers=answers)
            resting = peer and self._query.at_rest and not self._query.peer_names
            put_off = set(TO_ANSWER if resting else ())  # By `_of_peer`, until a name needs them.
            while True:
                reads, sought = wants.look(topology, vpc, topology.vpc_of(far))
                parts = {part for part in put_off if (far.end.vpc, part) in sought}
                if not (reads or parts):
                    break
                found = await asyncio.gather(*map(self._answer, reads))
                answers.update(zip(reads, found, strict=True))
                put_off -= parts
                for part in sorted(parts):
                    value = await self._part(far.end, vpcs[far.end.vpc], part, self._name_age)
                    details[far.end.vpc] = replace(details[far.end.vpc], **{part.value: value})
        return answers

    async def _answer(self, read: Read) -> Any:
        end = End("", read.region, read.account)
        work = functools.partial(self._details.answer, read=read)
        found = await self._optional(end, alone(read, work, ec2=False), self._name_age)
        if found is None:
            return Unread(f"cannot read {read.id or read.kind} of account {read.account}")
        return found

    async def _with_peer(self, vpc: Vpc, far: Side) -> tuple[Vpc, Vpc | None]:
        """Return both VPCs of a connection, with the subnets that the way back is judged by."""
        source, end = self._query.source, far.end
        # The first read serves every peering of this VPC whose peer is in that account and region.
        others = vpc.active_peers.get((end.account, end.region), ())
        peer = await self._optional(end, Ask("tables", self._reader.peers, end.vpc, others))
        if vpc.subnets is None and (peer or self._query.flows or _ipv4(vpc)[1:]):
            vpc = replace(vpc, subnets=await self._subnets(source, vpc))
        if peer is None:
            return vpc, None
        subnets = await self._subnets(end, peer, others)
        return vpc, replace(peer, account=end.account, cidrs=far.cidrs, subnets=subnets)

    async def _subnets(
        self, end: End, vpc: Vpc, others: Collection[str] = ()
    ) -> dict[str, Subnet] | None:
        ask = Ask("subnets", self._reader.subnets, vpc.id, others)
        subnets = await self._optional(end, ask, 0 if self._query.flows else _SUBNET_SECONDS)
        associated = {subnet for table in vpc.tables.values() for subnet in table.subnets}
        if subnets is not None and not associated <= subnets.keys():
            return await self._optional(end, ask)
        return subnets


def _eks_matters(vpc: Vpc, far: Side, peer: Vpc | None) -> bool:
    """Tell whether EKS in a VPC would change what is said of a peering, even with no flows."""
    if any(overlaps(cidr, SERVICE_RANGES) for cidr in far.cidrs):
        return True
    # A range that the peer does not route may be the pods'.
    ranges = _ipv4(vpc)
    via = vpc.connection_with(far.end.vpc)
    if not (ranges[1:] and via and peer):
        return len(ranges) > 1
    return not all(t.carries(cidr, via.id) for t in peer.tables.values() for cidr in ranges)


def _ipv4(vpc: Vpc) -> list[Cidr]:
    return [cidr for cidr in vpc.cidrs if cidr.version == 4]
