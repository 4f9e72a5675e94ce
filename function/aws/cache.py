"""A bounded cache in which concurrent callers share one read, and many VPCs share its calls."""

import asyncio
import contextlib
import itertools
import threading
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar, cast

from cachetools import LRUCache, TTLCache

from function import metrics
from function.aws import batches
from function.aws.clients import Place, ReadError

T = TypeVar("T")

MAX_ENTRIES = 512
IDLE_SECONDS = 900
_LATE_SECONDS = 120
_IN_USE_SECONDS = 120  # What nobody has asked for in two slow polls is not read ahead.
_READS_PER_LANE = 4
_marks = itertools.count(1)  # One order for all caches, since a call takes its mark to each.


class Ask(NamedTuple, Generic[T]):
    """One VPC's share of a kind of read."""

    kind: Hashable
    read: Callable[[Place, Sequence[str]], Mapping[str, T | ReadError]]  # It may block.
    vpc: str
    others: Collection[str] = ()  # VPCs that will soon be asked for too.
    ec2: bool = True  # A cluster may have a way to EC2 and none to Route 53, whose reads then hang.


def alone(key: Hashable, read: Callable[[Place], T], *, ec2: bool = True) -> Ask[T]:
    """Ask for a read that cannot be made of many VPCs at once."""
    return Ask(key, lambda place, _: {"": read(place)}, "", ec2=ec2)


class _Read(NamedTuple):
    began: float
    mark: int
    value: Any = None
    error: Exception | None = None

    def result(self) -> Any:
        if isinstance(self.error, ReadError):
            raise ReadError(str(self.error), self.error.code)
        if self.error:
            raise self.error
        return self.value


class Freshness(NamedTuple):
    """How new an answer must be."""

    max_age: float = 0
    error_age: float = 0  # How long a failure stands in for another try.
    after: int = 0  # A mark from Cache.mark: the read must have begun after it.
    denial_age: float = 0  # The same as error_age, if longer, for a failure that IAM caused.

    def accepts(self, answer: _Read, now: float) -> bool:
        age = now - answer.began
        if isinstance(answer.error, ReadError):
            return 0 <= age < max(self.error_age, self.denial_age * answer.error.is_denial)
        if answer.error:
            return False
        return answer.mark > self.after if self.after else 0 <= age < self.max_age

    @property
    def is_fresh(self) -> bool:
        return bool(self.after or not self.max_age)

    def is_recent(self, answer: _Read, now: float) -> bool:
        # Reads that keep hanging must not keep an old answer alive.
        return not answer.error and now - answer.began < self.max_age + _LATE_SECONDS


@dataclass
class _Slot:
    """What is known of one VPC, for one kind of read."""

    size: int
    asked: float
    max_age: float  # Of whoever asked last.
    last: _Read | None = None
    next: "asyncio.Future[_Read | None] | None" = None  # While a read is queued or under way.
    queued: bool = False
    started: float = 0  # When that was first waited for, on the event loop's clock.

    def is_due(self, now: float) -> bool:
        """Tell whether to read it ahead. At half its age, VPCs soon fall into step."""
        in_use = self.max_age and not self.next and now - self.asked < _IN_USE_SECONDS
        return bool(in_use) and not (self.last and now - self.last.began < self.max_age / 2)

    def end(self, answer: _Read | None) -> None:
        assert self.next is not None
        self.next.set_result(answer)
        self.next, self.last = None, answer or self.last


@dataclass
class _Kind:
    """One kind of read, in one account and region."""

    slots: dict[str, _Slot] = field(default_factory=dict)
    # Whoever asks while a batch is under way shares the next one.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    tasks: "set[asyncio.Task[None]]" = field(default_factory=set)

    def take(self, first: str, now: float) -> dict[str, _Slot]:
        """Return a batch: a VPC, those that wait with it, and those that would soon."""
        slots = self.slots = {
            id_: slot
            for id_, slot in self.slots.items()
            if slot.next or now - slot.asked < IDLE_SECONDS
        }
        waiting = (id_ for id_, slot in slots.items() if slot.queued and id_ != first)
        due = (id_ for id_, slot in slots.items() if slot.is_due(now))
        ids = batches.fill((id_, slots[id_].size) for id_ in (first, *waiting, *due))
        return {id_: slots[id_] for id_ in ids}


class Cache:
    """Runs blocking reads off the event loop, and keeps their answers."""

    def __init__(
        self,
        clock: Callable[[], float],
        *,
        max_entries: int = MAX_ENTRIES,
        kept: float = IDLE_SECONDS,
        counted: bool = True,
    ) -> None:
        self._clock, self._counted = clock, counted
        self._kinds = TTLCache[Hashable, _Kind](max_entries, kept, clock)
        self._lanes = LRUCache[Hashable, asyncio.Semaphore](max_entries)

    def __len__(self) -> int:
        return len(self._kinds)

    def mark(self) -> int:
        """Return this moment, in an order that no clock's resolution can blur."""
        return next(_marks)

    async def get(self, place: Place, ask: Ask[T], new: Freshness) -> T:
        """Return a read's answer, or raise its ReadError. A place that hangs holds up no other."""
        answer = self._hit(self._slot(place, ask), new) or await self._miss(place, ask, new)
        return cast("T", answer.result())

    async def get_soon(
        self, place: Place, ask: Ask[T], new: Freshness, wait: float, deadline: float
    ) -> T | None:
        """Return a read's answer; or, once it has taken too long, the last one, if that will do.

        The read goes on, so only the callers of its first seconds wait for a slow one. One that
        fails raises its ReadError.
        """
        slot = self._slot(place, ask)
        if answer := self._hit(slot, new):
            return cast("T", answer.result())
        began = slot.started if slot and slot.next else asyncio.get_running_loop().time()
        last = slot.last if slot else None
        recent = last if last and new.is_recent(last, self._clock()) else None
        # Nothing stands in for a fresh read. So a peer that is slow, but answers, is waited for.
        end = deadline if recent and new.is_fresh else min(began + wait, deadline)
        try:
            async with asyncio.timeout_at(end):
                return cast("T", (await self._miss(place, ask, new)).result())
        except TimeoutError:
            return recent.value if recent and not new.is_fresh else None

    def _slot(self, place: Place, ask: Ask[Any]) -> _Slot | None:
        kind = self._kinds.get((place, ask.kind))
        return kind.slots.get(ask.vpc) if kind else None

    def _hit(self, slot: _Slot | None, new: Freshness) -> _Read | None:
        if slot is None:
            return None
        slot.asked, slot.max_age = self._clock(), new.max_age
        if not (slot.last and new.accepts(slot.last, slot.asked)):
            return None
        metrics.CACHE_HITS.inc()
        return slot.last

    async def _miss(self, place: Place, ask: Ask[Any], new: Freshness) -> _Read:
        kind = self._kinds[place, ask.kind] = self._kinds.get((place, ask.kind)) or _Kind()
        if self._counted:
            metrics.CACHE_ENTRIES.set(len(self._kinds))
        metrics.CACHE_MISSES.inc()
        size = min(batches.UNKNOWN, batches.FULL // max(len(ask.others), 1))
        for id_ in sorted({ask.vpc, *ask.others} - kind.slots.keys()):
            kind.slots[id_] = _Slot(size, self._clock(), new.max_age)
        slot, answer, loop = kind.slots[ask.vpc], None, asyncio.get_running_loop()
        # A read that was already under way is too old. The next is shared by all who waited.
        while answer is None or answer.mark < new.after:
            if slot.next is None:
                slot.next, slot.queued, slot.started = loop.create_future(), True, loop.time()
                kind.tasks.add(task := loop.create_task(self._run(place, ask, kind, slot)))
                task.add_done_callback(kind.tasks.discard)
            # A caller that reaches its deadline must not cancel the read for the others.
            answer = await asyncio.shield(slot.next)
        return answer

    async def _run(self, place: Place, ask: Ask[Any], kind: _Kind, slot: _Slot) -> None:
        lane = self._lanes.setdefault((place, ask.ec2), asyncio.Semaphore(_READS_PER_LANE))
        async with kind.turn if slot.size < batches.FULL else contextlib.nullcontext(), lane:
            if not slot.queued:
                return  # Another VPC's batch has taken it along.
            began, mark, loop = self._clock(), self.mark(), asyncio.get_running_loop()
            batch = kind.take(ask.vpc, began)
            for each in batch.values():
                if each.next is None:
                    each.next, each.started = loop.create_future(), loop.time()
                each.queued = False
            found: Mapping[str, object]
            try:
                found = await _in_thread(lambda: ask.read(place, sorted(batch)))
            except Exception as error:  # noqa: BLE001 - whoever waits gets it, or tries again.
                found = dict.fromkeys(batch, error)
                retry = len(batch) > 1 and not batches.is_general(error)
            else:
                retry = False
            for id_, each in batch.items():
                each.size = batches.size(value := found.get(id_), each.size)
                if isinstance(value, Exception):
                    each.end(None if retry else _Read(self._clock(), self.mark(), error=value))
                else:
                    if each.last and each.last.value == value:
                        value = each.last.value  # So that "nothing changed" is a test of identity.
                    each.end(_Read(began, mark, value))


async def _in_thread(work: Callable[[], T]) -> T:
    # A pool's threads are joined at exit, so one hung read would hold up a clean stop.
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 - it is raised again where the future is awaited.
            future.set_exception(error)

    threading.Thread(target=run, name="aws-read", daemon=True).start()
    return await asyncio.wrap_future(future)
