"""VPCs and their connections, as a Mermaid flowchart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from function.manifests.documents import printable

RED, AMBER, GREEN = "#d1242f", "#bf8700", "#1a7f37"


class Box(NamedTuple):
    vpc: str
    account: str | None
    region: str
    lines: Sequence[str | None]
    colour: str | None = None


class Arrow(NamedTuple):
    requester: str
    accepter: str
    lines: Sequence[str | None]
    colour: str | None = None
    dotted: bool = False


def _label(*lines: str | None) -> str:
    # Mermaid reads HTML, Markdown, icons and directives even between quotes, but not in entities.
    safe = (
        re.sub(r"[^A-Za-z0-9 ,./-]", lambda m: f"#{ord(m[0])};", printable(x)) for x in lines if x
    )
    return f'"{"<br>".join(safe)}"'


def _stroke(colour: str) -> str:
    return f"stroke:{colour},stroke-width:3px"


def flowchart(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> str:
    """Return the VPCs, grouped by account and region, with an arrow from each requester."""
    lines, styles = ["flowchart LR"], []
    nodes = {box.vpc: f"v{index}" for index, box in enumerate(boxes)}
    places = sorted({(box.account or "", box.region) for box in boxes})
    for index, place in enumerate(places):
        lines.append(f"  subgraph p{index}[{_label(' '.join(place))}]")
        for box in (box for box in boxes if (box.account or "", box.region) == place):
            lines.append(f"    {nodes[box.vpc]}[{_label(*box.lines)}]")
            if box.colour:
                styles.append(f"  style {nodes[box.vpc]} {_stroke(box.colour)}")
        lines.append("  end")
    coloured: dict[str, list[str]] = {}
    for index, arrow in enumerate(arrows):
        line = f"{'-.->' if arrow.dotted else '-->'}|{_label(*arrow.lines)}|"
        lines.append(f"  {nodes[arrow.requester]} {line} {nodes[arrow.accepter]}")
        if arrow.colour:
            coloured.setdefault(arrow.colour, []).append(str(index))
    # One line for each colour, since Mermaid limits the length of the text.
    styles += (f"  linkStyle {','.join(some)} {_stroke(c)}" for c, some in coloured.items())
    return "\n".join(lines + styles)
