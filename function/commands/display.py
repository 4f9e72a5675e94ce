"""Print for people and for programs. Whatever came from AWS or a file stays text."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence

import click
from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from function.analysis.words import steps
from function.commands.manifests.documents import printable

Cell = Sequence[str | None]  # Its lines.

_PIPE_WIDTH = 120  # A log has no width, and in rich's default of 80 a long name would fold IDs.


def named(id_: str, name: str | None) -> str:
    return f"{id_} ({name})" if name else id_


def plain(text: str, style: str = "") -> Text:
    """Return text in which nothing is read as markup, or as a control code."""
    return Text(printable(text), style)


class Page:
    """A report on standard output, or on standard error."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
        if not self._console.is_terminal:
            self._console.width = max(self._console.width, _PIPE_WIDTH)

    def line(self, text: str = "", style: str = "") -> None:
        # The terminal wraps it, so a command that is copied has no line break in it.
        self._console.print(plain(text, style), soft_wrap=True)

    def code(self, text: str) -> None:
        """Print a command, or a line of a manifest, which a reader may copy."""
        self.line(text, "cyan")

    def heading(self, text: str, colour: str = "") -> None:
        self.line()
        self.line(text, f"bold {colour}")

    def next_steps(self, entries: Sequence[str]) -> None:
        """Print a status's steps under a heading, the commands before the manifests."""
        if entries:
            self.line("  Next steps:")
        for step in steps.read(entries):
            if step.who:
                what = "A manifest for" if step.manifest else "For"
                self.line(f"    {what} {step.who}: {step.why}")
            for line in ("---", *step.manifest.splitlines()) if step.manifest else step.commands:
                self.code(f"      {line}")

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        table = Table(box=box.HORIZONTALS, show_edge=False, show_lines=True)
        for header in headers:
            table.add_column(header, overflow="fold")
        for row in rows:
            table.add_row(*(Text("\n".join(map(printable, filter(None, cell)))) for cell in row))
        if table.row_count:
            self._console.print(table)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that says what is being done. Only a terminal shows it."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting")
        yield lambda doing: bar.update(task, description=printable(doing))
