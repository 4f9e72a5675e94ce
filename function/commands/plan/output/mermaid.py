"""A plan as a Mermaid flowchart: its VPCs, its connections, and what becomes of each."""

import enum
from collections.abc import Iterator
from typing import NamedTuple

from function.api.peering import PeeringSpec, Role
from function.commands import mermaid
from function.commands.mermaid import AMBER, GREEN, RED, Arrow, Box, flowchart
from function.commands.plan.engine.aws import NEW
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings.outcome import Outcome
from function.commands.plan.findings.results import Pair, Result, Verdict
from function.topology.model import End, Side, Vpc


class Fate(enum.StrEnum):
    NEW = "new"
    KEPT = "kept"
    DESTROYED = "destroyed"
    REFUSED = "refused"
    UNKNOWN = "unknown"  # It is wanted, and whether it would be made cannot be told.


_COLOURS = {Fate.NEW: GREEN, Fate.DESTROYED: RED}


class Link(NamedTuple):
    requester: str
    accepter: str
    fate: Fate
    id: str | None
    peerings: tuple[str, ...]  # Those that are no mesh's.
    troubles: tuple[str, ...]  # Why they are not Ready.


class Diagram:
    """What to draw."""

    def __init__(self, preview: Preview, outcome: Outcome) -> None:
        self._aws, self._links = preview.aws, dict[object, Link]()
        self._today = {**self._aws.listed, **self._aws.peers, **self._aws.before}
        self._then = {c.id: c for v in self._aws.after.values() for c in v.connections.values()}
        self._gone = {w.id for r in outcome.results for w in r.changes if w.action == "delete"}
        self._vpcs: dict[str, Vpc] = {}
        self._members: dict[str, str] = {}  # The member that each VPC of a mesh belongs to.
        self.missing: list[Result] = []  # Their VPCs cannot be told, so they are not drawn.
        # A peering that cannot see its connection joins the arrow of one that can, so it goes last.
        for result in sorted(outcome.results, key=lambda r: r.peering_id not in self._then):
            xr = preview.xrs[result.owner]
            for pair in result.pairs:
                self._members |= zip(pair.vpc_ids, pair.members, strict=True)
                self._add(pair, [xr.places[id_].end for id_ in pair.vpc_ids], ())
            if spec := xr.peering:
                ends = list(_ends(xr, spec))
                if result.peering_id in self._then or len(ends) == 2:
                    order = -1 if spec.role is Role.ACCEPTER else 1
                    self._add(result, ends[::order], () if xr.composed else (result.address,))
                else:
                    self.missing.append(result)

    def show(self) -> None:
        boxes = []
        for id_, vpc in sorted(self._vpcs.items()):
            names = dict.fromkeys((self._members.get(id_), vpc.name, id_))
            boxes.append(Box(id_, vpc.account, vpc.region, (*names, *map(str, vpc.cidrs))))
        mermaid.show(flowchart(boxes, list(map(_arrow, self._links.values()))), len(self._links))

    def _add(self, result: Result | Pair, ends: list[End], names: tuple[str, ...]) -> None:
        connection, verdict = self._then.get(result.peering_id or ""), result.verdict
        if connection is None and verdict is Verdict.DELETED:
            return
        if connection:
            sides, id_ = [connection.requester, connection.accepter], connection.id
            fate = Fate.DESTROYED if id_ in self._gone else Fate.NEW if NEW in id_ else Fate.KEPT
        else:
            sides = [Side(end) for end in ends]
            fate = Fate.UNKNOWN if verdict is Verdict.UNKNOWN else Fate.REFUSED
        for side in sides:
            end, read = side.end, self._today.get(side.end.vpc) or Vpc(side.end.vpc)
            known = self._vpcs.get(end.vpc, read)
            account, cidrs = known.account or end.account, known.cidrs or side.cidrs
            self._vpcs[end.vpc] = Vpc(end.vpc, account, cidrs, tags=read.tags, region=end.region)
        a, b = (side.end.vpc for side in sides)
        # Several peerings may use one connection.
        key: object = connection.id if connection else object()
        if fate is Fate.UNKNOWN:
            key = next(self._between(a, b), key)
        link = self._links.get(key) or Link(a, b, fate, result.peering_id, (), ())
        troubles = () if verdict.is_fine else (result.reason,)
        self._links[key] = link._replace(
            peerings=(*link.peerings, *names),
            troubles=tuple(dict.fromkeys((*link.troubles, *troubles))),
        )

    def _between(self, *vpcs: str) -> Iterator[object]:
        """Yield the key of the connection that two VPCs would have. They cannot have two."""
        for key, link in self._links.items():
            lasts = link.fate not in (Fate.DESTROYED, Fate.REFUSED)
            if lasts and {link.requester, link.accepter} == set(vpcs):
                yield key


def _ends(xr: PlannedXr, spec: PeeringSpec) -> Iterator[End]:
    """Yield a peering's source and its peer, as far as they can be told without a connection."""
    if query := xr.query:
        yield (source := query.source)
        if query.peer or spec.peer_vpc_id:
            region, account = spec.peer_region or source.region, spec.peer_owner_id
            peer = query.peer or End(str(spec.peer_vpc_id), region, account)
            own = xr.snapshot.vpc.account if xr.snapshot.vpc else None
            yield End(peer.vpc, peer.region, peer.account or own)


def _arrow(link: Link) -> Arrow:
    # The fate is in words too, for a reader who cannot tell the colours apart.
    id_ = None if link.fate is Fate.NEW else link.id
    lines = link.fate, *link.peerings, id_, ", ".join(link.troubles)
    colour = AMBER if link.troubles and link.fate is not Fate.DESTROYED else _COLOURS.get(link.fate)
    dotted = link.fate not in (Fate.NEW, Fate.KEPT)
    return Arrow(link.requester, link.accepter, lines, colour, dotted)
