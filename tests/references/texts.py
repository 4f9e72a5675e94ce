"""Read the texts that stand in the code, and lay them out as Markdown."""

import ast
import enum
import inspect
import itertools
import re
from collections.abc import Iterable, Sequence


class NoTextError(ValueError):
    """Something that a reference lists has no text in the code."""


def needed(text: str | None, what: str) -> str:
    if not (words := (text or "").split()):
        raise NoTextError(f"{what} has no text; give it one where it is defined")
    return " ".join(words)


def docstrings(cls: type) -> dict[str, str]:
    """Return the string that follows each attribute in a class's source. Python keeps none."""
    found = {}
    for one, after in itertools.pairwise(ast.parse(inspect.getsource(cls)).body[0].body):
        match one, after:
            case (
                ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = " ".join(text.split())
    return found


def meanings(members: Iterable[enum.Enum], title: str, heading: str = "Meaning") -> str:
    members = list(members)
    texts = docstrings(type(members[0]))
    rows = ((f"`{each.value}`", needed(texts.get(each.name), repr(each))) for each in members)
    return table((title, heading), rows)


def escaped(text: str) -> str:
    """Return text that was written for a terminal, so that Markdown shows it as it is."""
    return re.sub(r"(`.*?`)|[*<$]", lambda found: found[1] or f"\\{found[0]}", text)


def codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (
        [cell.replace("|", r"\|") for cell in row] for row in (head, ["---"] * len(head), *rows)
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
