"""Answer a question with a snapshot: seen, failed or offline."""

import asyncio
import functools
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from function.api.settings import AwsMode, Settings
from function.aws import rules
from function.aws.associations import Associations
from function.aws.cache import Ask, Cache, Freshness, alone
from function.aws.clients import ACCOUNT_NOT_SAVED, STALE, Clients, Place, ReadError, partition
from function.aws.details import DetailsReader, Part
from function.aws.far_side import ON_SECONDS, FarSide
from function.aws.reader import Reader
from function.topology.details import GroupRule
from function.topology.model import Connection, End, Vpc
from function.topology.questions import Listing, Question, Search, Snapshot

T = TypeVar("T")

# For all the reads of a call. It ends within the server's grace, and six fit a reconcile's minutes.
DEADLINE = 18.0
PEER_DEADLINE = 3.0  # What is read of a peer only adds to the picture, so it is not waited for.

_ERROR_SECONDS = 2.0
_PEER_ERROR_SECONDS = 20.0  # Well within the time for which a flow's verdict outlasts a bad read.
# Most peers are strangers, whose role can never be assumed. One denial must not fill the grace.
_PEER_DENIAL_SECONDS = 115.0
_MAX_ATTRIBUTES = 8192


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
        self._details = DetailsReader(clients, self._reader.lists)
        self._cache = Cache(clock)
        self._associations = Associations(clock)
        # Each peer has its attributes, and so many small reads would push out the large ones.
        self._attributes = Cache(clock, max_entries=_MAX_ATTRIBUTES, kept=ON_SECONDS, counted=False)
        self._deadline = deadline
        self._peer_deadline = peer_deadline
        self._credentials = False
        self._account: str | None = None

    def mark(self) -> int:
        """Return this moment, for a later `look(after=...)`."""
        return self._cache.mark()

    def deadline(self) -> float:
        """Return when a call that begins now must have its answers, on the event loop's clock."""
        return asyncio.get_running_loop().time() + self._deadline

    async def look(
        self, query: Question, settings: Settings, *, after: int = 0, deadline: float | None = None
    ) -> Snapshot:
        """Return what AWS shows.

        Args:
            query: What to read, and how old the answer may be.
            settings: The mode, and the role for other accounts.
            after: A mark. If given, the answer comes from reads that began after it.
            deadline: From `deadline`, for a call that looks more than once.
        """
        deadline = deadline or self.deadline()
        if isinstance(query, frozenset):
            reads = (self._search(search, settings, after, deadline) for search in query)
            return Snapshot(found=dict(zip(query, await asyncio.gather(*reads), strict=True)))
        partitions = {
            end.region: partition(end.region) for end in (query.source, query.peer) if end
        }
        source = query.source
        new = Freshness(query.max_age, min(_ERROR_SECONDS, query.max_age), after)
        try:
            async with asyncio.timeout_at(deadline):
                if not await self._is_live(settings, source.region):
                    return Snapshot(offline=True, partitions=partitions)
                place = self._place(source, settings)
                reader = source.account or self._account or None
                whole = functools.partial(self._reader.whole, account=reader)
                vpc = await self._cache.get(place, Ask("vpc", whole, source.vpc), new)
                if vpc and query.subnets:
                    ask = Ask("subnets", self._reader.subnets, vpc.id)
                    vpc = replace(vpc, subnets=await self._cache.get(place, ask, new))
                    vpc = await self._placed(place, vpc, new)
                if vpc and (unrouted := query.prefix_lists - vpc.prefix_lists.keys()):
                    lists = functools.partial(self._reader.lists.get, ids=set(unrouted))
                    more = await self._cache.get(
                        place, alone(("lists", *sorted(unrouted)), lists), new
                    )
                    vpc = replace(vpc, prefix_lists={**vpc.prefix_lists, **more})
        except ReadError as error:
            return Snapshot(error=str(error), stale=error.code == STALE)
        except TimeoutError:
            waited = f"no answer in {self._deadline:g}s"
            return Snapshot(error=f"cannot read {source.vpc} in {source.region}: {waited}")
        if vpc is None:
            return Snapshot()

        denied: set[End] = set()

        async def optional(end: End, ask: Ask[T], age: float = 0) -> T | None:
            """Return what only adds to the picture, if it can be read soon."""
            since = 0 if age else after
            # A denial that is kept would hide for that long what happens to a flow.
            denial = 0 if query.flows else _PEER_DENIAL_SECONDS
            new = Freshness(age or query.far_age, _PEER_ERROR_SECONDS, since, denial)
            try:
                there = self._place(end, settings)
            except ReadError:
                denied.add(end)
                return None
            cache = self._attributes if ask.kind == (Part.DNS_OFF, end.vpc) else self._cache
            try:
                return await cache.get_soon(there, ask, new, self._peer_deadline, deadline)
            except ReadError as error:
                denied.update([end] if error.is_denial or error.code == ACCOUNT_NOT_SAVED else [])
                return None

        peer_cidrs = None
        if query.peer and len(set(partitions.values())) == 1:
            end = replace(query.peer, account=query.peer.account or vpc.account)
            # One read serves all new peerings with that account. It may have failed, or be too old.
            every = await optional(end, alone("all cidrs", self._reader.all_cidrs))
            if not (peer_cidrs := (every or {}).get(end.vpc)):
                peer_cidrs = await optional(end, Ask("cidrs", self._reader.cidrs, end.vpc))
        seen = await FarSide(self._reader, self._details, optional, query).read(vpc)
        refused = any(end.vpc not in ("", vpc.id) for end in denied)
        return replace(seen, peer_cidrs=peer_cidrs, partitions=partitions, peer_denied=refused)

    async def _placed(self, place: Place, vpc: Vpc, new: Freshness) -> Vpc:
        """Return the VPC, once a second read has been asked which subnets use the main table."""
        key, again = (place, vpc.id), list[tuple[str, str]]()
        if self._associations.unchecked(key, vpc):
            read = functools.partial(self._reader.associations, vpc=vpc.id)
            again = await self._cache.get(place, alone(("associations", vpc.id), read), new)
        return self._associations.judge(key, vpc, again)

    async def _search(
        self, search: Search, settings: Settings, after: int, deadline: float
    ) -> Listing:
        new = Freshness(search.max_age, min(_ERROR_SECONDS, search.max_age), after)
        # One account that hangs must leave time for the reads that follow in the others.
        share = asyncio.get_running_loop().time() + self._deadline / (2 if search.whole else 4)
        try:
            async with asyncio.timeout_at(min(share, deadline)):
                if not await self._is_live(settings, search.region):
                    return Listing(offline=True)
                place = self._place(End("", search.region, search.account), settings)
                owner = search.account or self._account or None
                read = functools.partial(self._reader.search, account=owner, whole=search.whole)
                return Listing(await self._cache.get(place, alone(search.whole, read), new))
        except ReadError as error:
            return Listing(error=str(error))
        except TimeoutError:
            whose = search.account or "the function's account"
            return Listing(error=f"cannot list the VPCs of {whose} in {search.region}: no answer")

    async def _is_live(self, settings: Settings, region: str) -> bool:
        """Tell whether AWS is to be read, and learn as which account. Or raise ReadError."""
        if settings.aws_mode is AwsMode.OFFLINE:
            return False
        if not self._credentials:
            new = Freshness(_ERROR_SECONDS, _ERROR_SECONDS)
            ask = alone("credentials", lambda _: self._clients.has_credentials())
            self._credentials = await self._cache.get(Place(""), ask, new)
        if not self._credentials:
            if settings.aws_mode is AwsMode.AUTO:
                return False
            raise ReadError("cannot read AWS: the function has no credentials")
        if not self._account:
            own = alone("account", lambda place: self._clients.own_account(place.region))
            self._account = await self._cache.get(Place(region), own, Freshness(0, _ERROR_SECONDS))
        return True

    def connections(self, end: End, settings: Settings) -> list[Connection]:
        """Return every connection of the account and region of a VPC that has been looked at.

        This blocks, is not cached, and raises ReadError.
        """
        return list(self._reader.connections(self._place(end, settings)).values())

    def part(self, vpc: Vpc, part: Part, settings: Settings) -> Any:
        """Return one field of a VPC's details. This likewise blocks and raises."""
        return self._details.read(self._place(vpc.end, settings), part, [vpc])[vpc.id]

    def rules(self, end: End, group: str, settings: Settings) -> dict[str, GroupRule]:
        """Return a group's inbound rules by their keys. This likewise blocks and raises."""
        return rules.of_groups(self._clients, self._place(end, settings), [group])

    def _place(self, end: End, settings: Settings) -> Place:
        if end.account in (None, self._account):
            return Place(end.region)
        if not settings.reader_role_name:
            raise ReadError(f"cannot read account {end.account}: readerRoleName is not set")
        return Place.through(settings.reader_role_name, end.account, end.region)
