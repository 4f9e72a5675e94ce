"""A plan's result, as a Mermaid flowchart."""

from function.commands import mermaid
from function.commands.mermaid import AMBER, GREEN, RED, Arrow, Box, flowchart
from function.commands.plan.output.picture import Fate, Link, Picture

_COLOURS = {Fate.NEW: GREEN, Fate.DESTROYED: RED}


def show(picture: Picture) -> None:
    mermaid.show(draw(picture), len(picture.links))


def draw(picture: Picture) -> str:
    boxes = []
    for id_, vpc in sorted(picture.vpcs.items()):
        names = dict.fromkeys((picture.members.get(id_), vpc.name, id_))
        boxes.append(Box(id_, vpc.account, vpc.region, (*names, *map(str, vpc.cidrs))))
    return flowchart(boxes, list(map(_arrow, picture.links)))


def _arrow(link: Link) -> Arrow:
    # The fate is in words too, for a reader who cannot tell the colours apart.
    id_ = None if link.fate is Fate.NEW else link.id
    lines = link.fate, *link.peerings, id_, ", ".join(link.troubles)
    colour = AMBER if link.troubles and link.fate is not Fate.DESTROYED else _COLOURS.get(link.fate)
    dotted = link.fate not in (Fate.NEW, Fate.KEPT)
    return Arrow(link.requester, link.accepter, lines, colour, dotted)
