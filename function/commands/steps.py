"""Next steps, for people."""

from collections.abc import Sequence

from function.analysis.words import steps
from function.commands.display import Page


def show(page: Page, next_steps: Sequence[str], indent: int) -> None:
    """Print the steps under a heading, the commands before the manifests. None prints nothing."""
    margin = " " * indent
    if next_steps:
        page.line(f"{margin}Next steps:")
    for step in steps.read(next_steps):
        if step.who:
            what = "A manifest for" if step.manifest else "For"
            page.line(f"{margin}  {what} {step.who}: {step.why}")
        for line in ("---", *step.manifest.splitlines()) if step.manifest else step.commands:
            page.code(f"{margin}    {line}")
