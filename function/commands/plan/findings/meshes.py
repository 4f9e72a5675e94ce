"""A mesh's result: what its peerings come to, pair by pair."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import yaml

from function.analysis.words import steps
from function.api import PEERING
from function.api.peering import Role
from function.api.status import Reason
from function.clock import Moment
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings.results import Pair, Result, Verdict
from function.commands.plan.findings.routes import TableChange
from function.compose.mesh import members, pairs
from function.compose.mesh.admission import Admission
from function.compose.mesh.progress import QUEUED
from function.compose.result import RefusalError
from function.state.owner import Owner
from function.text import count

_WORST_FIRST = (Verdict.REFUSED, Verdict.BLOCKED, Verdict.UNKNOWN, Verdict.DELETED, Verdict.READY)
_FAILED = _WORST_FIRST[:2]
_QUEUED = (
    "its request would wait: the account's quota of pending requests is used up, or earlier"
    " requests to the same VPC or account are not accepted"
)


def result(
    preview: Preview,
    mesh: PlannedXr,
    results: Mapping[Owner, Result],
    tables: Sequence[TableChange],
) -> Result:
    """Return a mesh's result with those of its peerings in it, given each XR's own."""
    own = results[mesh.owner]
    sides = [xr for xr in preview.xrs.values() if xr.mesh == mesh.owner]
    parts = [_as_part(results[side.owner], offline=mesh.offline) for side in sides]
    routed = {route.target for t in tables for route in (*t.routes, *t.blackholes)}
    made: dict[pairs.Ids, list[PlannedXr]] = {}
    for side in sorted(sides, key=lambda s: bool(s.peering and s.peering.role is Role.ACCEPTER)):
        made.setdefault(pairs.ids_of(*_ids(side)), []).append(side)
    found = [
        *(() if mesh.deleted else _waiting_or_refused(preview, mesh)),
        *(_made(mesh, some, results, routed) for some in made.values()),
    ]
    every = sorted(map(_by_name, found), key=lambda pair: (pair.members, pair.vpc_ids))

    def merged(field: str) -> tuple[object, ...]:
        return tuple(dict.fromkeys(itertools.chain(*(getattr(r, field) for r in (own, *parts)))))

    fields = ("objects", "changes", "assumptions", "warnings", "next_steps", "not_checked")
    judged = _judged(own, every) if not (mesh.refusal or mesh.deleted) else own
    return judged.but(
        **{field: merged(field) for field in fields},
        pairs=tuple(every),
        old_notes=frozenset(merged("old_notes")),
        unread=any(r.unread for r in (own, *parts)),
        may_destroy_more=any(r.may_destroy_more for r in (own, *parts)),
        unchanged=own.unchanged and all(pair.unchanged for pair in every),
    )


def _as_part(side: Result, *, offline: bool) -> Result:
    """Return a side's result, less what asks a person to stand in for the other side."""
    if offline:  # No side then sees the other.
        return side.but(assumptions=(), next_steps=())
    return side.but(next_steps=tuple(s for s in side.next_steps if not _applies_peering(s)))


def _applies_peering(entry: str) -> bool:
    (step,) = steps.read([entry])
    return bool(step.manifest and yaml.safe_load(step.manifest)["kind"] == PEERING)


def _judged(own: Result, every: Sequence[Pair]) -> Result:
    """Return a mesh's result with the verdict that its pairs give it."""
    verdicts = [pair.verdict for pair in every if pair.verdict is not Verdict.DELETED]
    if own.verdict is Verdict.REFUSED or set(verdicts) <= {Verdict.READY}:
        return own
    so_far = f"{verdicts.count(Verdict.READY)} of {count(len(verdicts), 'pair')} would be Ready"
    if not set(verdicts).isdisjoint(_FAILED):
        return own.but(verdict=Verdict.BLOCKED, reason=Reason.PAIRS_IN_TROUBLE, message=so_far)
    first = next(pair for pair in every if pair.verdict is Verdict.UNKNOWN)
    unknown = own.but(verdict=Verdict.UNKNOWN, reason=first.reason, message=so_far)
    return own if own.verdict is Verdict.UNKNOWN else unknown


def _by_name(pair: Pair) -> Pair:
    names, ids = zip(*sorted(zip(pair.members, pair.vpc_ids, strict=True)), strict=True)
    return pair.but(members=names, vpc_ids=ids)


def _ids(side: PlannedXr) -> tuple[str, str]:
    assert side.peering is not None
    return str(side.peering.source_vpc_id), str(side.peering.peer_vpc_id)


def _made(
    mesh: PlannedXr, sides: Sequence[PlannedXr], results: Mapping[Owner, Result], routed: set[str]
) -> Pair:
    """Return a pair that has peerings, or had. The requester is the first."""
    parts, ids = [results[side.owner] for side in sides], _ids(sides[0])
    # A requester only waits for an accepter that is in trouble.
    worst = min(reversed(parts), key=lambda part: _WORST_FIRST.index(part.verdict))
    id_ = next(filter(None, (side.connection for side in sides)), None)
    gone = any(write.action == "delete" for part in parts for write in part.changes)
    changes = tuple(w for part in parts for w in part.changes if w.action == "delete" or not gone)
    ready = worst.verdict is Verdict.READY
    return Pair(
        vpc_ids=ids,
        members=tuple(mesh.places[vpc].member for vpc in ids),
        verdict=worst.verdict,
        reason=worst.reason,
        message=f"{id_} is active, and routed both ways" if ready else worst.message,
        peering_id=id_,
        peerings=tuple(part.address for part in parts),
        changes=changes,
        unchanged=ready and not changes and id_ not in routed,
    )


def _waiting_or_refused(preview: Preview, mesh: PlannedXr) -> Iterator[Pair]:
    """Yield the wanted pairs that would get no peering. The status has room for only some."""
    call = preview.mesh(mesh)
    nodes, made = members.resolve(call), pairs.made(call)
    admission = Admission(call, nodes, made, Moment(lambda: preview.now))
    for ids in pairs.new(call, nodes, made):
        verdict, reason, message = Verdict.BLOCKED, QUEUED, _QUEUED
        try:
            admission.admit(ids)
        except RefusalError as refusal:
            _, reason, message = refusal.condition
            unread = reason in (Reason.AWS_ERROR, Reason.OFFLINE)
            verdict = Verdict.UNKNOWN if unread else Verdict.REFUSED
        names = tuple(nodes[id_].member.name for id_ in ids)
        yield Pair(vpc_ids=ids, members=names, verdict=verdict, reason=reason, message=message)
