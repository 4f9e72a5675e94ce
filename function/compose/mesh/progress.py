"""How far each pair has come, and the mesh's status."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from function.api.common import DeletionPolicy
from function.api.mesh import PairCount, PairTrouble
from function.api.status import NEEDED, Condition, ConditionType, Phase, Reason
from function.compose import report
from function.compose.desired import Desired, DesiredPeering
from function.compose.mesh.pairs import Ids, Made
from function.state import keys
from function.state.sides import Side
from function.text import count

QUEUED = "Queued"
LEAVING = "Leaving"
_PAUSED = "ReconcilePaused"  # Crossplane's reason.
_MAX_TROUBLES = 50
_MAX_MESSAGE = 500
_STOPPED = (Phase.REFUSED, Phase.ENDED, Phase.ACCEPT_TIMED_OUT)
_WORST_FIRST = (
    *_STOPPED,
    Phase.WAITING_FOR_INPUTS,
    QUEUED,
    Phase.REQUESTING,
    Phase.PENDING_ACCEPTANCE,
    Phase.ROUTING,
    LEAVING,
    Phase.READY,
)
_WATCHED = (*NEEDED, ConditionType.AWS_REACHABLE)
# Where a peering's own advice is no use to a mesh.
_ADVICE: dict[str, str] = {
    Reason.DUPLICATE_PAIR: "another peering connected the two VPCs first; list the pair in"
    " exceptPairs, or delete that connection"
}


class Pair(NamedTuple):
    ids: Ids
    members: tuple[str, ...]
    phase: str
    trouble: Condition | None = None
    peering: str | None = None


def trouble(side: Side) -> Condition | None:
    """Return what a side needs a person for."""
    if "Synced" in side.unmet and side.unmet["Synced"].reason == _PAUSED:
        message = "one of the pair's peerings is paused; remove its annotation crossplane.io/paused"
        return Condition(False, _PAUSED, message)
    for type_, (_, reason, message) in side.unmet.items() if side.phase != Phase.READY else ():
        if type_ in _WATCHED and reason not in report.QUIET:
            return Condition(False, reason, _ADVICE.get(reason, message))
    return Condition(False, side.phase, side.message) if side.phase in _STOPPED else None


def of(
    ids: Ids,
    members: tuple[str, ...],
    made: Made,
    planned: Mapping[str, Desired],
    policy: DeletionPolicy,
    *,
    was_routed: bool,
) -> Pair:
    """Return a pair that has objects, given those that are planned, by key."""

    def phase(side: Side | None) -> str:
        if side is None:
            return Phase.ROUTING
        if side.phase != Phase.READY:
            # An accepter that has yet to see the request is no further behind than its requester.
            waits = side.phase == Phase.WAITING_FOR_INPUTS and not trouble(side)
            return side.phase if side.phase in _WORST_FIRST and not waits else Phase.ROUTING
        wanted = planned.get(keys.side_key(side.source.vpc, side.peer.vpc))
        settled = (
            # Crossplane raises a side's generation whenever it gains or loses an object. An edit
            # ends the mesh's Routed before that, since the specs differ.
            (side.current or was_routed)
            and side.spec.get("deletionPolicy", DeletionPolicy.DELETE) == policy
            and not trouble(side)
            and not (isinstance(wanted, DesiredPeering) and wanted.spec != side.spec)
        )
        return side.phase if settled else Phase.ROUTING

    worst = min(map(phase, made), key=_WORST_FIRST.index)
    # A requester only waits for an accepter that is in trouble, but it alone can request again.
    for side in made.sides if worst == Phase.ENDED else reversed(made.sides):
        if found := trouble(side):
            return Pair(ids, members, worst, found, f"{side.namespace}/{side.name}")
    return Pair(ids, members, worst)


def counts(pairs: Sequence[Pair]) -> tuple[PairCount, ...]:
    found = Counter(pair.phase for pair in pairs)
    return tuple(PairCount(phase=p, count=found[p]) for p in reversed(_WORST_FIRST) if found[p])


def troubles(pairs: Sequence[Pair]) -> tuple[PairTrouble, ...]:
    """Return the first pairs in trouble. Each cause is there before any is repeated."""
    seen: Counter[str] = Counter()
    ranked = []
    for pair, why in ((pair, pair.trouble) for pair in pairs if pair.trouble):
        seen[why.reason] += 1
        ranked.append((seen[why.reason], pair, why))
    return tuple(
        PairTrouble(
            vpc_ids=pair.ids,
            members=pair.members,
            peering=pair.peering,
            reason=why.reason,
            message=why.message[:_MAX_MESSAGE],
        )
        for _, pair, why in sorted(ranked, key=lambda each: each[0])[:_MAX_TROUBLES]
    )


def routed(pairs: Sequence[Pair]) -> tuple[Phase, Condition]:
    """Return the mesh's phase, and its Routed condition."""
    ready, failing = sum(p.phase == Phase.READY for p in pairs), [p for p in pairs if p.trouble]
    so_far = f"{ready} of {count(len(pairs), 'pair')} Ready"
    if not pairs:
        message = "its members make no pair; check their vpcSelectors, and hubs"
        return Phase.WAITING_FOR_INPUTS, Condition(False, Reason.NO_PAIRS, message)
    if failing and (first := failing[0].trouble):
        more = f"; status.troubles has {len(failing) - 1} more" if failing[1:] else ""
        message = f"{so_far}; {' and '.join(failing[0].ids)}: {first.message}{more}"
        phase = Phase.BLOCKED if ready + len(failing) == len(pairs) else Phase.ROUTING
        return phase, Condition(False, Reason.PAIRS_IN_TROUBLE, message)
    if ready < len(pairs):
        return Phase.ROUTING, Condition(False, Reason.WAITING_FOR_PAIRS, so_far)
    return Phase.READY, Condition(True, Reason.ROUTED, f"{so_far}, and routed both ways")
