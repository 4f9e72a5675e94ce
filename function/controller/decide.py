"""What each set of a VPC is to record, write and report next. This is a pure function."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from function.api.status import Condition, Reason
from function.clock import GRACE, IMMINENT
from function.controller.additions import Additions
from function.controller.facts import Facts, Outcome, Write
from function.policy.ranges import awaits_successor
from function.state.objects import ObservedTable
from function.state.records import Handover
from function.state.route_sets import Owned, RouteSet, Slot, grouped, in_order
from function.text import count
from function.topology.model import SeenRoute, Table, TableRoute, Vpc
from function.topology.ranges import overlaps
from function.topology.routing import is_dead

SETTLE = 10  # For how long a write is given to show in reads, before it is made again.
_CONNECTION_ENDS = 30  # How long ACK is given to delete the connection of a deleted peering.


@dataclass
class Work:
    """What one set does now. Its record is stored before any of its writes."""

    set: RouteSet
    record: Owned
    writes: list[Write] = field(default_factory=list)  # Those that it has been allowed.
    deferred: list[Write] = field(default_factory=list)  # Some that it would make, if allowed.
    troubles: list[Condition] = field(default_factory=list)
    lacking: list[Slot] = field(default_factory=list)  # To go, and not in this read.
    wake: float = math.inf  # When to look again.
    released: bool = False  # Its finalizer may go.

    @property
    def ready(self) -> Condition:
        if self.set.spec.suspend:
            message = "suspended while its routes are handed over; no route is added or deleted"
            return Condition(False, Reason.SUSPENDED, message)
        if self.troubles:
            # A cause that needs a person comes before one that only needs time.
            return min(self.troubles, key=lambda t: t.reason == Reason.WAITING_FOR_ROUTES)
        if self.writes or self.deferred:
            return _WRITING
        return Condition(
            True, Reason.ROUTED, f"AWS shows its {count(len(self.set.wanted), 'route')}"
        )

    def wait(self, until: float, why: Condition) -> None:
        self.wake = min(self.wake, until)
        self.troubles.append(why)


_WRITING = Condition(False, Reason.WAITING_FOR_ROUTES, "its routes are being written")


def decide(
    facts: Facts, allowed: Mapping[str, int], look_ahead: int = 1, judge: Additions | None = None
) -> list[Work]:
    """Return the work of each set.

    Args:
        facts: What was read.
        allowed: How many writes each namespace may make now.
        look_ahead: How many more of each set's removals to find, to tell the size of its work.
        judge: That of an earlier decision on the same read and specs, whose verdicts still hold.
    """
    decider, left = _Decider(facts, judge or Additions(facts)), dict(allowed)
    todo = [Work(each, each.record) for each in facts.sets]
    owned = {work.set.key: decider.owned(work.set) for work in todo}
    made: set[Slot] = set()

    def take(work: Work, writes: Iterable[Write], ahead: int) -> None:
        for write in writes:
            if left.get(work.set.namespace) and write.slot not in made:
                left[work.set.namespace] -= 1
                made.add(write.slot)
                work.writes.append(write)
            else:
                work.deferred.append(write)
                if len(work.deferred) >= ahead:
                    return

    acting = [s for s in todo if not (s.set.spec.suspend or (s.set.deleting and s.set.orphan))]
    for work in (work for work in acting if not facts.is_foreign(work.set)):
        take(work, decider.removals(work, owned[work.set.key]), look_ahead)
    for work in (work for work in acting if not work.set.deleting):
        take(work, decider.additions(work, owned[work.set.key]), 1)
    for work in todo:
        own, last = work.set, work.set.record.removed_at
        created = {w.slot for w in work.writes if w.create}
        routes, orphaned = owned[own.key] | created, decider.orphaned(own) - created
        deleted = {w.slot for w in work.writes if not w.create}
        removing = (decider.removing(own) - created) | deleted
        work.record = own.record.but(
            routes=own.record.routes if routes == own.owned else grouped(routes),
            orphaned=own.record.orphaned if orphaned == own.orphaned else grouped(orphaned),
            added_at=_later(facts.now, own.record.added_at) if created else own.record.added_at,
            removing=own.record.removing if removing == own.removing else grouped(removing),
            removed_at=_later(facts.now, last) if deleted else last,
        )
        if own.deleting and facts.is_foreign(own):
            work.released = True
        elif own.deleting and own.orphan:
            work.released = decider.may_leave(own)
        elif own.deleting:
            work.released = not (routes or decider.awaits_end(work))
    return todo


def _later(now: float, last: float) -> float:
    return round(max(now, last + 0.001), 3)


class _Decider:
    def __init__(self, facts: Facts, additions: Additions) -> None:
        self._facts, self._vpc, self._now = facts, facts.vpc or Vpc(""), facts.now
        self._additions = additions
        self._sharing: dict[str, list[RouteSet]] = {}
        for each in facts.sets:
            self._sharing.setdefault(each.connection, []).append(each)

    @functools.cached_property
    def _outcomes(self) -> Mapping[tuple[Outcome, float], Sequence[tuple[Slot, str]]]:
        """The routes that were written, each with its connection, by outcome and by stamp."""
        found: dict[tuple[Outcome, float], list[tuple[Slot, str]]] = {}
        for (table, cidr, connection), attempt in self._facts.attempts.items():
            found.setdefault((attempt.outcome, attempt.stamp), []).append(
                ((table, cidr), connection)
            )
        return found

    def _undone(self, own: RouteSet) -> Iterator[Slot]:
        """Yield the routes in a set's record that were never made, or have been deleted."""
        never = self._outcomes.get((Outcome.NOT_MADE, own.record.added_at), ())
        deleted = self._outcomes.get((Outcome.DELETED, own.record.removed_at), ())
        yield from (slot for slot, to in never if to == own.connection)
        yield from (slot for slot, to in deleted if to == own.connection and slot in own.removing)

    def removing(self, own: RouteSet) -> frozenset[Slot]:
        """Return the routes that a set may have deleted so lately that reads still show them."""
        if not own.removing or self._now >= own.record.removed_at + GRACE:
            return frozenset()
        kept = self._outcomes.get((Outcome.NOT_DELETED, own.record.removed_at), ())
        return own.removing.difference(slot for slot, _ in kept)

    def _seen(self, slot: Slot) -> SeenRoute | None:
        table = self._vpc.tables.get(slot[0])
        return table.by_destination.get(slot[1]) if table else None

    def _is_there(self, own: RouteSet, slot: Slot) -> bool:
        return bool((seen := self._seen(slot)) and seen.route.goes_to(own.connection))

    def _has_ended(self, id_: str) -> bool:
        connection = self._vpc.connections.get(id_)
        return connection.state.ended if connection else id_ in self._facts.gone

    def _wanted(self, own: RouteSet) -> Set[Slot]:
        return frozenset() if own.deleting or self._has_ended(own.connection) else own.wanted

    def _others(self, own: RouteSet) -> list[RouteSet]:
        return [each for each in self._sharing[own.connection] if each is not own]

    def _strangers(self, own: RouteSet) -> list[RouteSet]:
        """Return the other peerings' sets for the same connection."""
        return [each for each in self._others(own) if not each.has_peering_of(own)]

    def orphaned(self, own: RouteSet) -> frozenset[Slot]:
        """Return the routes that stay for good, since an Orphan set that wanted them is deleted."""
        # A suspended set is only passing its routes to the peering that it moves to.
        leaving = (
            o for o in self._strangers(own) if o.deleting and o.orphan and not o.spec.suspend
        )
        left = own.orphaned.union(*(o.wanted for o in leaving))
        return (left & own.wanted) | (left & own.owned)

    def may_leave(self, orphan: RouteSet) -> bool:
        """Tell whether no other set would still delete what an Orphan set wants."""
        deleters = (o for o in self._strangers(orphan) if not (o.deleting and o.orphan))
        return orphan.spec.suspend or all(o.owned.isdisjoint(orphan.wanted) for o in deleters)

    def owned(self, own: RouteSet) -> set[Slot]:
        """Return the routes that are a set's own, before its next writes."""
        owned = set(own.owned)
        owned.difference_update(self._undone(own))
        wanted = self._wanted(own)
        owned |= {slot for slot in own.adopted & wanted if self._is_there(own, slot)}
        if self._has_ended(own.connection) and self._is_tagged(own, own.connection):
            owned |= self._left_by_end(own)
        for other in self._others(own):
            owned |= (other.owned - self._wanted(other)) & wanted
        if not self._has_ended(own.connection):
            owned -= self.orphaned(own)
        gone = self._facts.gone
        return {slot for slot in owned if slot[0] not in gone} if gone else owned

    def _left_by_end(self, own: RouteSet) -> set[Slot]:
        """Return the routes that a set clears if its connection ends, whoever added them."""
        slots = set(own.wanted)
        if own.deleting and not own.orphan:
            # No set may follow it in these tables, to clear what an earlier user left there.
            tables = filter(None, map(self._vpc.tables.get, {id_ for id_, _ in own.wanted}))
            routed = ((t.id, seen) for t in tables for seen in t.by_target.get(own.connection, ()))
            slots |= {
                (id_, to)
                for id_, seen in routed
                if not isinstance(to := seen.route.destination, str)
            }.difference(*(other.wanted | other.owned for other in self._others(own)))
        return {slot for slot in slots if self._is_there(own, slot)}

    def _is_tagged(self, own: RouteSet, id_: str) -> bool:
        """Tell whether this cluster made a connection."""
        connection, cluster = self._vpc.connections.get(id_), self._facts.cluster(own)
        return bool(connection and cluster.operator and cluster.owner_of(connection.tags))

    def awaits_end(self, work: Work) -> bool:
        """Tell whether a deleted set's connection may be about to end, and leave blackholes."""
        own = work.set
        until = own.deleted + _CONNECTION_ENDS
        if self._now >= until or self._has_ended(own.connection):
            return False
        removed = {route[:2] for route in self._facts.attempts if route[2] == own.connection}
        found = self._left_by_end(own) - own.owned - removed
        if not (found and self._is_tagged(own, own.connection)):
            return False
        message = (
            f"waiting up to {_CONNECTION_ENDS}s to see whether {own.connection} is deleted too; if"
            " so, routes that were there before the peering are also removed"
        )
        work.wait(self._now + SETTLE / 5, Condition(False, Reason.WAITING_FOR_ROUTES, message))
        return True

    def removals(self, work: Work, owned: set[Slot]) -> Iterator[Write]:
        """Yield the deletions that are due, and take what needs none out of `owned`."""
        own, due = work.set, []
        for slot in in_order(owned - self._wanted(own)):
            heirs = [other for other in self._others(own) if slot in self._wanted(other)]
            if heirs and not any(slot in heir.owned | heir.orphaned for heir in heirs):
                work.wait(self._now, _WRITING)
            elif heirs or self._awaits_upgrade(own, slot):
                owned.remove(slot)
            elif self._awaits_new_set(own, slot):
                message = f"its peering still needs {slot[1]}; waiting for that peering's new set"
                # Its peering's other objects may be deleted in a moment.
                soon = self._now + SETTLE / 5 if self._now < own.deleted + SETTLE else math.inf
                work.wait(soon, Condition(False, Reason.WAITING_FOR_ROUTES, message))
            elif self._facts.unread:
                work.troubles.append(self._facts.unread)
            elif not self._is_there(own, slot):
                owned -= {slot} if self._is_surely_absent(work, slot) else set()
            elif not self._awaits_successor(own, slot):
                due.append(Write(False, TableRoute(*slot, own.connection)))
        return (write for write in due if self._may_write(work, write))

    def _awaits_new_set(self, own: RouteSet, slot: Slot) -> bool:
        """Tell whether a set was deleted without its peering, which still needs the route."""
        if not own.deleting or self._has_ended(own.connection):
            return False
        peering = (own.namespace, own.owner)
        if any(o.has_peering_of(own) and not o.deleting for o in self._others(own)):
            return False
        return any(
            slot[0] in obj.request.tables and overlaps(slot[1], obj.request.destinations)
            for obj in self._facts.neighbours.connections
            if (obj.namespace, str(obj.owner)) == peering and obj.known_id == own.connection
            if obj.request.selector and not obj.deleting
        )

    def _awaits_upgrade(self, own: RouteSet, slot: Slot) -> bool:
        """Tell whether a peering from version 0.1, which has no set yet, wants the route."""
        return not self._has_ended(own.connection) and any(
            slot[0] in obj.request.tables and slot[1] in obj.request.destinations
            for obj in self._facts.neighbours.connections
            if obj.known_id == own.connection and obj.request.selector and not obj.deleting
            if obj.request.handover is Handover.DUE
            if obj.set_key != own.key
        )

    def _is_surely_absent(self, work: Work, slot: Slot) -> bool:
        """Tell whether a read that lacks one of a set's routes is to be believed."""
        own, (table, cidr) = work.set, slot
        if table not in self._vpc.tables:
            message = (
                f"cannot remove {cidr} yet: AWS does not show {table}, but has not confirmed that"
                " it is deleted; this is tried again"
            )
            work.wait(self._now + SETTLE, Condition(False, Reason.STALE_READ, message))
            return False
        work.lacking.append(slot)
        lacking = self._facts.lacking
        since = -math.inf if lacking is None else lacking.get(slot, self._now)
        # A deletion explains the gap. So does another's route, which is newer than ours.
        deleted = self._settles(own, Write(False, TableRoute(*slot, own.connection))) > self._now
        explained = deleted or self._seen(slot)
        until = max(since, own.record.added_at) + (SETTLE if explained else GRACE)
        if self._now < until:
            message = f"waiting to be sure that {cidr} is not in {table}, since reads can lag"
            work.wait(until, Condition(False, Reason.WAITING_FOR_ROUTES, message))
        return self._now >= until

    def _awaits_successor(self, own: RouteSet, slot: Slot) -> bool:
        (id_, old), wanted = slot, self._wanted(own)
        ranges = (cidr for cidr in own.destinations if (id_, cidr) in wanted)
        return awaits_successor(self._vpc.tables[id_], old, ranges, own.connection)

    def additions(self, work: Work, owned: Set[Slot]) -> Iterator[Write]:
        """Yield the writes that bring a set's missing routes, and clear blackholes."""
        own = work.set
        if self._facts.unread:
            work.troubles.append(self._facts.unread)
            return
        may_remove = not self._facts.is_foreign(own)
        for slot in self._additions.missing(own):
            seen, write = self._seen(slot), Write(True, TableRoute(*slot, own.connection))
            if obstacle := self._additions.obstacle(own, slot):
                work.troubles.append(obstacle)
            elif seen and seen.route.goes_to(own.connection):
                message = (
                    f"{slot[1]} in {slot[0]} is {seen.state}; check that the peer still has it"
                )
                work.troubles.append(Condition(False, Reason.ROUTE_INACTIVE, message))
            elif seen and self._has_ended(seen.route.target) and may_remove:
                yield from self._if_allowed(
                    work, Write(False, TableRoute(*slot, seen.route.target))
                )
            elif seen:
                message = (
                    f"cannot route {slot[1]} in {slot[0]}: it already goes to {seen.route.target};"
                    " choose other tables or a narrower range, or remove that route"
                )
                work.troubles.append(Condition(False, Reason.DESTINATION_TAKEN, message))
            elif self._is_under_way(own, slot):
                work.wait(self._now + SETTLE / 5, _WRITING)
            else:
                yield from self._if_allowed(work, write)
        # A blackhole that cannot be cleared is no trouble of this set's.
        aside = Work(own, own.record)
        blackholes = self._blackholes(own) if may_remove else ()
        yield from (write for write in blackholes if self._may_write(aside, write))

    def _if_allowed(self, work: Work, write: Write) -> list[Write]:
        return [write] if self._may_write(work, write) else []

    def _is_under_way(self, own: RouteSet, slot: Slot) -> bool:
        """Tell whether this replica, or another, may just have added a route."""
        attempt = self._facts.attempts.get(TableRoute(*slot, own.connection))
        if attempt and attempt.outcome is Outcome.CREATED and self._now < attempt.at + SETTLE:
            return True
        stamps = (
            each.record.added_at for each in self._sharing[own.connection] if slot in each.owned
        )
        return any(
            self._now < at + SETTLE and not (attempt and attempt.stamp == at) for at in stamps
        )

    def _blackholes(self, own: RouteSet) -> Iterator[Write]:
        """Yield the deletions of routes to ended connections that this cluster made."""
        ours = {
            id_
            for id_, connection in self._vpc.connections.items()
            if connection.state.ended and id_ not in self._sharing and self._is_tagged(own, id_)
        }
        ids = {id_ for group in own.spec.routes for id_ in group.route_table_ids} if ours else ()
        tables: Iterable[Table] = filter(None, map(self._vpc.tables.get, sorted(ids)))
        for table in tables:
            for seen in table.routes:
                to, target = seen.route.destination, seen.route.target
                if target in ours and not isinstance(to, str) and (table.id, to) not in own.wanted:
                    yield Write(False, TableRoute(table.id, to, target))

    @functools.cached_property
    def _ledgers(self) -> Mapping[str | None, ObservedTable]:
        """The old objects of borrowed tables, by table. Of two, a writable one counts."""
        objects = (obj for obj in self._facts.neighbours.ledgers if not obj.deleting)
        return {obj.known_id: obj for obj in sorted(objects, key=lambda obj: not obj.read_only)}

    def _settles(self, own: RouteSet, write: Write) -> float:
        """Return until when a read may show a deleted route, though another has its place."""
        attempt, slot = self._facts.attempts.get(write.route), write.slot
        # Any set may have cleared a blackhole.
        sets = (
            self._sharing[own.connection]
            if write.route.connection == own.connection
            else self._facts.sets
        )
        times = [
            s.record.removed_at for s in sets if slot in s.removing and slot in self.removing(s)
        ]
        times += [attempt.at] if attempt and attempt.outcome is Outcome.DELETED else []
        return max(times, default=-math.inf) + GRACE

    def _may_write(self, work: Work, write: Write) -> bool:
        where, old = (
            f"{write.route.destination} in {write.route.table}",
            self._ledgers.get(write.route.table),
        )
        # ACK writes a whole table, and may still be doing so just after the upgrade.
        if old and not (old.read_only and self._now >= work.set.created + IMMINENT):
            reason = Reason.WAITING_FOR_ROUTES
            message = f"waiting for ACK to finish with {write.route.table}"
            if not old.read_only:
                # A peering passes on its set's message only if time alone will not mend it.
                reason = Reason.TABLE_HAS_WRITER
                message += "; if this lasts, resume the paused peering or network that has it"
            work.wait(self._now + SETTLE / 2, Condition(False, reason, message))
            return False
        attempt = self._facts.attempts.get(write.route)
        settles = 0 if write.create else self._settles(work.set, write)
        if attempt and attempt.error:
            attempt = attempt._replace(retry_at=max(attempt.retry_at, settles))
        elif self._now < settles:
            work.wait(self._now + SETTLE / 5, _WRITING)
            return False
        if attempt is None:
            return True
        if attempt.error:
            verb = "add" if write.create else "remove"
            why = Condition(False, Reason.WRITE_FAILED, f"cannot {verb} {where}: {attempt.error}")
        elif attempt.restores and write.create:
            message = (
                f"another tool keeps deleting {where}; search CloudTrail for DeleteRoute. The"
                " usual causes are Terraform's inline routes and a cloud controller manager"
            )
            why = Condition(False, Reason.ROUTE_CONTESTED, message)
        else:
            return True
        work.wait(attempt.retry_at if self._now < attempt.retry_at else math.inf, why)
        return self._now >= attempt.retry_at


def doubts(sets: Sequence[RouteSet], vpc: Vpc | None) -> set[str]:
    """Return the tables and connections that a read lacks, and whose end would allow a write."""
    vpc = vpc or Vpc("")
    tables = {id_ for each in sets for group in each.record.routes for id_ in group.route_table_ids}
    targets = {
        seen.route.target
        for table in vpc.tables.values()
        for seen in table.blackholes
        if is_dead(vpc, seen)
        if any((table.id, seen.route.destination) in each.wanted for each in sets)
    }
    return (tables - vpc.tables.keys()) | (targets - vpc.connections.keys())
