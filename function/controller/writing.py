"""Make a set's writes, remember what became of each, and say so."""

from collections.abc import Callable, Iterator, Mapping

from function.api.status import Event, Reason
from function.aws.actions import THROTTLED
from function.aws.clients import ReadError
from function.controller import metrics
from function.controller.attempts import Attempt, Outcome, after
from function.controller.decide import Work
from function.controller.ec2 import Ec2
from function.controller.facts import Lane, Write
from function.controller.pace import TURN
from function.controller.schedule import Memory
from function.text import count, listed

_VERBS = {
    Reason.ROUTES_ADDED: "added",
    Reason.ROUTES_REMOVED: "removed",
    Reason.ROUTE_RESTORED: "put back",
}


def write(
    ec2: Ec2, work: Work, memory: Memory, clock: Callable[[], float], may_go_on: Callable[[], bool]
) -> dict[Write, Attempt]:
    """Return the writes that were tried, each with its outcome."""
    assert memory.place is not None
    assert memory.pace is not None
    tried: dict[Write, Attempt] = {}
    throttled = False
    for each in work.writes:
        owned, error, sent = each.slot in work.set.owned, None, False
        stamp = work.record.added_at if each.create else work.record.removed_at
        # EC2 may answer a repeated CreateRoute with success, which then proves nothing. That does
        # not matter for a new route that the set would adopt anyway.
        checks = each.create and (owned or each.slot not in work.set.adopted)
        try:
            if checks and not throttled and may_go_on():
                ec2.check_free(memory.place, each.route)
            if sent := not throttled and may_go_on():
                ec2.write(memory.place, each)
        except ReadError as failure:
            error, throttled = failure, failure.code in THROTTLED
        last = memory.attempts.get(each.route)
        if attempt := after(error, last, clock(), create=each.create, owned=owned, sent=sent):
            memory.attempts[each.route] = attempt._replace(stamp=stamp)
            tried |= {each: attempt} if sent or error else {}
        if sent:
            action = "CreateRoute" if each.create else "DeleteRoute"
            metrics.WRITES.labels(action, error.code if error else "ok").inc()
        if throttled and error:
            memory.pace.slow_down(Lane(work.set.namespace, each.create))
    return tried


def events(sent: Mapping[Write, Attempt]) -> Iterator[Event]:
    done: dict[Reason, list[str]] = {}
    for each, attempt in sent.items():
        added = Reason.ROUTE_RESTORED if attempt.restores else Reason.ROUTES_ADDED
        if attempt.outcome in (Outcome.CREATED, Outcome.DELETED):
            route = f"{each.route.destination} in {each.route.table}"
            done.setdefault(added if each.create else Reason.ROUTES_REMOVED, []).append(route)
    for reason, routes in done.items():
        message = f"{_VERBS[reason]} {count(len(routes), 'route')}: {listed(routes, TURN)}"
        yield Event(reason, message, warning=reason is Reason.ROUTE_RESTORED)
