"""A plan as a pull request's comment. All that a user wrote stands in code blocks."""

import re
import textwrap

from function.commands.manifests.documents import printable
from function.commands.plan.findings.outcome import Outcome
from function.commands.plan.output import text
from function.commands.plan.output.text import MARKS, PlanPage

_ALERT = "> [!CAUTION]\n> This change destroys something in AWS."
_MAX_BYTES = 30_000  # For each of two blocks. GitHub takes 65,536 characters in a comment.
_WIDTH = 110  # A code block does not wrap.


class _Block(PlanPage):
    """A code block, in which a line's first column gives its colour."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def line(self, text: str = "", style: str = "") -> None:
        self._wrap(" ", printable(text))

    def change(self, action: str, text: str, margin: str = "  ") -> None:
        self._wrap(MARKS.get(action, "!"), printable(f"{margin} {text}"))

    def code(self, text: str) -> None:
        self._lines.append(f" {printable(text)}")  # What is copied must have no line break in it.

    def _wrap(self, mark: str, text: str) -> None:
        indent = " " * (len(text) - len(text.lstrip()) + 2)
        parts = textwrap.wrap(
            text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        self._lines += (mark + part for part in parts or [""])

    def render(self) -> list[str]:
        whole = "\n".join(self._lines).rstrip()
        body = whole.encode()[:_MAX_BYTES].decode(errors="ignore")
        body = whole if body == whole else body.rpartition("\n")[0]
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
        left_out = whole.count("\n") - body.count("\n")
        more = f"**{left_out} more lines do not fit in a comment. `-o text` has them all.**"
        return [f"{fence}diff\n{body}\n{fence}"] * bool(whole) + [more] * bool(left_out)


def render(outcome: Outcome, *, verbose: bool) -> str:
    changes, rest = _Block(), _Block()
    text.changes(changes, outcome, verbose=verbose)
    text.rest(rest, outcome, verbose=verbose)
    headline, *limits = text.summary(outcome)
    alert = [_ALERT] if outcome.summary.destroy else []
    top = ["### VPC peering plan", f"**{headline}**", *limits, *alert]
    return "\n\n".join((*top, *changes.render(), *rest.render()))
