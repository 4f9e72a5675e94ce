"""VPCs and their connections, as a Mermaid flowchart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import click

from function.commands.display import Page
from function.commands.manifests.documents import printable

RED, AMBER, GREEN = "#d1242f", "#bf8700", "#1a7f37"

# Mermaid reads these even when they are written as entities: maths, an icon, a line break, and its
# own marks round an entity. An invisible word joiner after the first character defuses each.
_MARKUP = re.compile(r"\$(?=\$)|:(?=fa-)|\\(?=n)|\ufb02(?=°)|¶(?=ß)")
_JOINER = "\u2060"
# Mermaid's defaults, which a diagram cannot change.
_MAX_ARROWS, _MAX_CHARACTERS = 500, 50_000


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
    texts = (_MARKUP.sub(rf"\g<0>{_JOINER}", printable(line)) for line in lines if line)
    # Mermaid reads HTML, Markdown and directives even between quotes, but not in entities.
    safe = (re.sub(r"[^A-Za-z0-9 ,./-]", lambda m: f"#{ord(m[0])};", text) for text in texts)
    return f'"{"<br>".join(safe)}"'


def _stroke(colour: str) -> str:
    return f"stroke:{colour},stroke-width:3px"


def flowchart(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> str:
    """Return the VPCs, grouped by account and region, with an arrow from each requester."""
    lines, styles = ["flowchart LR"], []
    if not boxes:
        lines.append(f"  none[{_label('No connection to draw')}]")
    nodes = {box.vpc: f"v{index}" for index, box in enumerate(boxes)}
    places = sorted({(box.account or "", box.region) for box in boxes})
    for index, place in enumerate(places):
        lines.append(f"  subgraph p{index}[{_label(' '.join(place).strip())}]")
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


def show(chart: str, arrows: int) -> None:
    """Print a flowchart, and warn on standard error if Mermaid would refuse it."""
    click.echo(chart)
    for what, size, most, setting in (
        ("arrows", arrows, _MAX_ARROWS, "maxEdges"),
        ("characters", len(chart) + 1, _MAX_CHARACTERS, "maxTextSize"),
    ):
        if size > most:
            Page(stderr=True).line(
                f"Warning: the diagram has {size} {what}, and Mermaid refuses more than {most};"
                f" draw fewer VPCs, or raise {setting} in Mermaid's configuration",
                "yellow",
            )
