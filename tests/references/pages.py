"""Put the generated blocks into their pages."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from tests.references import commands, conditions, fields, iam, metrics

DOCS = Path(__file__).parents[2] / "docs"
BLOCKS = {
    "reference.md": fields.blocks,
    "conditions.md": conditions.blocks,
    "commands.md": commands.blocks,
    "iam.md": iam.blocks,
    "metrics.md": metrics.blocks,
}
_PLACE = re.compile(r"(<!--generated:([\w-]+)-->\n).*?(<!--/generated-->)", re.S)


def filled(page: str, blocks: Mapping[str, str]) -> str:
    places, wanted = Counter(found[2] for found in _PLACE.finditer(page)), Counter(blocks.keys())
    if odd := sorted((places - wanted) + (wanted - places)):
        raise ValueError(f"each block needs one <!--generated:NAME--> in its page; not so: {odd}")
    return _PLACE.sub(lambda found: f"{found[1]}\n{blocks[found[2]]}\n\n{found[3]}", page)


def current(name: str) -> str:
    return filled((DOCS / name).read_text(encoding="utf-8"), BLOCKS[name]())
