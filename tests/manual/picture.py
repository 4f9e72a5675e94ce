"""The README's picture of a real run. Run this module to draw it again."""

import contextlib
import io
import shlex

from click.testing import CliRunner
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from function.main import cli
from tests.examples.recording import ROOT

FILE = ROOT / "docs/simulate.svg"
COMMAND = "./run python -m tests.manual.picture"
SHOWN = "./run function-vpc-peering simulate examples/app-to-database"

_COLUMNS = 126
_TERMINAL = {"COLUMNS": str(_COLUMNS), "FORCE_COLOR": "1", "TERM": "xterm"}
_UNSET = dict.fromkeys(("COLORTERM", "NO_COLOR", "TTY_COMPATIBLE"))
# Rich's own template loads a font from the network.
_TEMPLATE = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">
<style>
text {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}{matrix}</g>
</svg>
"""


def draw():
    with contextlib.chdir(ROOT):
        result = CliRunner().invoke(cli, shlex.split(SHOWN)[2:], env=_TERMINAL | _UNSET)
    assert result.exit_code == 0, result.output
    console = Console(file=io.StringIO(), record=True, width=_COLUMNS)
    console.print(Text(f"$ {SHOWN}", "bold"))
    console.print(Text.from_ansi(result.output.rstrip("\n")))
    return console.export_svg(title="", theme=MONOKAI, code_format=_TEMPLATE, unique_id="run")


if __name__ == "__main__":
    FILE.write_text(draw())
