"""How many requests a mesh may send now. EC2 limits those that await acceptance."""

from collections import Counter
from collections.abc import Iterable, Mapping

from function.api.status import Phase
from function.clock import IMMINENT, Moment
from function.compose.call import Call
from function.compose.mesh import progress
from function.compose.mesh.pairs import Ids, Made
from function.topology.model import End, State, Vpc

_Place = tuple[str | None, str]


def _place(end: End) -> _Place:
    return end.account, end.region


class Pace:
    """A VPC or an account that cannot accept must not use up the quota, and hold up the others."""

    def __init__(
        self, call: Call, made: Mapping[Ids, Made], vpcs: Iterable[Vpc], time: Moment
    ) -> None:
        """Take the mesh's pairs, and every VPC of the accounts and regions that may send one."""
        self._limit = call.settings.quotas.pending_requests
        self._trial = max(1, self._limit // 5)  # To an account and region that has accepted none.
        self._share = max(1, self._limit * 4 // 5)  # The rest is left to other peerings.
        pending = {
            (c.requester.end.vpc, c.accepter.end.vpc): c.requester.end
            for vpc in vpcs
            for c in vpc.connections.values()
            if c.state in (State.INITIATING, State.PENDING)
        }
        self._moving: Counter[_Place] = Counter()  # Own requests that should be accepted soon.
        self._sent: Counter[tuple[_Place, _Place]] = Counter()  # Those too that are stuck.
        self._proven: set[str | _Place] = set()  # Who has accepted one.
        self._awaited: set[str] = set()
        for pair in made.values():
            (requester, accepter), side = pair.ends, pair.requester
            if any(each.state == State.ACTIVE for each in pair.sides):
                self._proven |= {accepter.vpc, _place(accepter)}
            elif side is None or side.phase in (Phase.REFUSED, Phase.ENDED):
                continue
            elif side.connection or not progress.trouble(side):
                pending[requester.vpc, accepter.vpc] = requester
                stuck = pair.accepter is not None and progress.trouble(pair.accepter) is not None
                self._count(requester, accepter, moving=not stuck)
            elif not time.reached(side.created + IMMINENT):  # Its trouble may pass at once.
                pending[requester.vpc, accepter.vpc] = requester
        self._pending = Counter(map(_place, pending.values()))

    def take(self, requester: End, accepter: End) -> bool:
        """Tell whether a request may go now, and count it if so."""
        here, there = _place(requester), _place(accepter)
        if accepter.vpc in self._awaited and accepter.vpc not in self._proven:
            return False
        if self._sent[here, there] >= (self._share if there in self._proven else self._trial):
            return False
        if self._pending[here] >= self._limit or self._moving[here] >= self._share:
            return False
        self._pending[here] += 1
        self._count(requester, accepter, moving=True)
        return True

    def _count(self, requester: End, accepter: End, *, moving: bool) -> None:
        self._moving[_place(requester)] += moving
        self._sent[_place(requester), _place(accepter)] += 1
        self._awaited.add(accepter.vpc)
