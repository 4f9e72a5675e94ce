"""Answer a query with a snapshot: seen, failed or offline."""

import asyncio
import functools
import time
from collections.abc import Callable, Hashable
from typing import TypeVar

from function.api.fields import Cidr
from function.api.settings import AwsMode, Settings
from function.aws.cache import Cache, Freshness
from function.aws.clients import Clients, Place, ReadError
from function.aws.reader import Reader
from function.snapshot import End, PeerTable, Query, Snapshot, State, Subnets, Vpc, partition

T = TypeVar("T")

DEADLINE = 20.0  # Crossplane gives a reconcile two minutes, and may call several times in it.
PEER_DEADLINE = 3.0  # What is read of a peer only adds to the picture, so it is not waited for.

_ERROR_SECONDS = 2.0
_PEER_ERROR_SECONDS = 120.0  # Most peers are strangers, whose role can never be assumed.
_OFFLINE = Snapshot(offline=True)


class Checker:
    """Reads AWS through a cache."""

    def __init__(
        self,
        clients: Clients,
        *,
        clock: Callable[[], float] = time.time,
        deadline: float = DEADLINE,
        peer_deadline: float = PEER_DEADLINE,
    ) -> None:
        self._clients = clients
        self._reader = Reader(clients, clock)
        self._cache = Cache(clock)
        self._deadline = deadline
        self._peer_deadline = peer_deadline
        self._credentials = False
        self._account: str | None = None

    def mark(self) -> int:
        """Return this moment, for a later `look(after=...)`."""
        return self._cache.mark()

    async def look(self, query: Query, settings: Settings, *, after: int = 0) -> Snapshot:
        """Return what AWS shows.

        Args:
            query: What to read, and how old the answer may be.
            settings: The mode, and the role for other accounts.
            after: A mark. If given, the answer comes from reads that began after it.
        """
        if settings.aws_mode is AwsMode.OFFLINE:
            return _OFFLINE
        source = query.source
        new = Freshness(query.max_age, min(_ERROR_SECONDS, query.max_age), after)
        try:
            async with asyncio.timeout(self._deadline):
                if not (self._credentials or await self._find_credentials()):
                    if settings.aws_mode is AwsMode.AUTO:
                        return _OFFLINE
                    raise ReadError("cannot read AWS: the function has no credentials")
                place = await self._place(source, settings)
                vpc = await self._cache.get(
                    place, source.vpc, lambda: self._reader.vpc(place, source.vpc), new
                )
                subnets = vpc and query.subnets and await self._subnets(place, vpc.id, new)
        except ReadError as error:
            return Snapshot(error=str(error))
        except TimeoutError:
            waited = f"no answer in {self._deadline:g}s"
            return Snapshot(error=f"cannot read {source.vpc} in {source.region}: {waited}")
        if vpc is None:
            return Snapshot()
        return Snapshot(
            vpc,
            subnets=subnets or {},
            peer_cidrs=await self._peer_cidrs(query, vpc, settings, after),
            peer_tables=await self._peer_tables(query, vpc, settings, after),
        )

    async def _find_credentials(self) -> bool:
        new = Freshness(_ERROR_SECONDS, _ERROR_SECONDS)
        self._credentials = await self._cache.get("", "", self._clients.has_credentials, new)
        return self._credentials

    async def _subnets(self, place: Place, vpc: str, new: Freshness) -> Subnets:
        key = ("subnets", vpc)
        return await self._cache.get(place, key, lambda: self._reader.subnets(place, vpc), new)

    async def _place(self, end: End, settings: Settings) -> Place:
        own = Place(end.region)
        if end.account and self._account is None:
            self._account = await self._cache.get(
                own, "", lambda: self._clients.own_account(end.region), Freshness(0, _ERROR_SECONDS)
            )
        if end.account in (None, self._account):
            return own
        if not settings.reader_role_name:
            raise ReadError(f"cannot read account {end.account}: readerRoleName is not set")
        arn = f"arn:{partition(end.region)}:iam::{end.account}:role/{settings.reader_role_name}"
        return Place(end.region, arn)

    async def _if_readable(
        self,
        end: End,
        settings: Settings,
        key: Hashable,
        read: Callable[[Place], T],
        new: Freshness,
    ) -> T | None:
        try:
            async with asyncio.timeout(self._peer_deadline):
                place = await self._place(end, settings)
        except (ReadError, TimeoutError):
            return None
        return await self._cache.get_soon(place, key, lambda: read(place), new, self._peer_deadline)

    async def _peer_cidrs(
        self, query: Query, vpc: Vpc, settings: Settings, after: int
    ) -> tuple[Cidr, ...] | None:
        if query.peer is None or partition(query.peer.region) != partition(query.source.region):
            return None
        peer = End(query.peer.vpc, query.peer.region, query.peer.account or vpc.account)
        new = Freshness(query.max_age, _PEER_ERROR_SECONDS, after)
        read = functools.partial(self._reader.vpc_cidrs, vpc=peer.vpc)
        return await self._if_readable(peer, settings, ("cidrs", peer.vpc), read, new)

    async def _peer_tables(
        self, query: Query, vpc: Vpc, settings: Settings, after: int
    ) -> tuple[PeerTable, ...] | None:
        connection = vpc.connections.get(query.connection or "")
        if connection is None or connection.state is not State.ACTIVE:
            return None
        peer = connection.far(vpc.id).end

        def read(place: Place) -> dict[str, tuple[PeerTable, ...]]:
            # One read serves every peering of this VPC whose peer is in that account and region.
            ends = (c.far(vpc.id).end for c in vpc.connections.values() if c.state is State.ACTIVE)
            there = {e.vpc for e in ends if (e.account, e.region) == (peer.account, peer.region)}
            return self._reader.peer_tables(place, there)

        new = Freshness(query.max_age, _PEER_ERROR_SECONDS, after)
        tables = await self._if_readable(peer, settings, ("peers", vpc.id), read, new)
        return tables.get(peer.vpc) if tables else None
