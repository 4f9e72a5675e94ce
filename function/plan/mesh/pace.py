"""How many requests a mesh may send now. EC2 limits those that await acceptance."""

from collections import Counter
from collections.abc import Iterable, Mapping

from function.api.status import Phase
from function.plan.mesh import progress
from function.plan.mesh.pairs import Ids, Made
from function.plan.types.call import GRACE, Call, Moment
from function.topology.model import End, State, Vpc

_SHARE = 0.8  # Of the quota. The rest is left to the account's other peerings.
_Place = tuple[str | None, str]


def _place(end: End) -> _Place:
    return end.account, end.region


class Pace:
    def __init__(
        self, call: Call, made: Mapping[Ids, Made], vpcs: Iterable[Vpc], time: Moment
    ) -> None:
        """Take the mesh's pairs, and every VPC of the accounts and regions that may send one."""
        self._limit = call.settings.quotas.pending_requests
        pending = {
            (c.requester.end.vpc, c.accepter.end.vpc): c.requester.end
            for vpc in vpcs
            for c in vpc.connections.values()
            if c.state in (State.INITIATING, State.PENDING)
        }
        self._moving: Counter[_Place] = Counter()  # Own requests that should be accepted soon.
        self._proven: set[str] = set()  # VPCs that have accepted one.
        self._awaited: set[str] = set()  # VPCs that have yet to accept one.
        self._stuck: set[str] = set()
        for pair in made.values():
            requester, accepter = pair.ends
            if any(side.state == State.ACTIVE for side in pair.sides):
                self._proven.add(accepter.vpc)
            elif _is_under_way(pair, time):
                pending[requester.vpc, accepter.vpc] = requester
                stuck = pair.accepter is not None and progress.trouble(pair.accepter) is not None
                (self._stuck if stuck else self._awaited).add(accepter.vpc)
                self._moving[_place(requester)] += not stuck
        self._pending = Counter(map(_place, pending.values()))

    def take(self, requester: End, accepter: End) -> bool:
        """Tell whether a request may go now, and count it if so."""
        place = _place(requester)
        # A VPC that cannot accept would otherwise use up the quota, and hold up all the others.
        untried = accepter.vpc in self._awaited and accepter.vpc not in self._proven
        if untried or accepter.vpc in self._stuck:
            return False
        if self._pending[place] >= self._limit or self._moving[place] >= _SHARE * self._limit:
            return False
        self._pending[place] += 1
        self._moving[place] += 1
        self._awaited.add(accepter.vpc)
        return True


def _is_under_way(pair: Made, time: Moment) -> bool:
    """Tell whether a pair's request is pending, or about to be."""
    side = pair.requester
    if side is None or side.phase in (Phase.REFUSED, Phase.ENDED):
        return False
    if side.connection:
        return True
    return progress.trouble(side) is None or not time.reached(side.created + GRACE / 4)
