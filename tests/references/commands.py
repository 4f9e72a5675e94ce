"""Each command's flags and exit codes, from its `--help`, and the keys of its JSON."""

import inspect
import re
from collections import Counter
from collections.abc import Mapping

import click

from function.analysis.findings import Check
from function.commands.audit import report as audit
from function.commands.check import path as check
from function.commands.doctor import report as doctor
from function.commands.exposure import report as exposure
from function.commands.paths import PathReport
from function.commands.plan.findings import outcome, results
from function.main import cli
from tests.references import json_keys
from tests.references.texts import codes, escaped, meanings, needed, table

_REPORTS = {
    "audit": audit.Report,
    "check": check.Report,
    "doctor": doctor.Report,
    "exposure": exposure.Report,
    "plan": outcome.Outcome,
}
_SERVER = "the function"
_EXIT_CODES = ("0", "1", "2", "3")
_HEAD = ("Flag", "Meaning")


def _marked(text: str) -> str:
    """Return a help text with its flags and variables as code."""
    word = r"(`.*?`)|(?<!\w)(\$[A-Z_]+|--[a-z-]+)"
    return escaped(re.sub(word, lambda found: found[1] or f"`{found[2]}`", text))


def _flag(option: click.Option, context: click.Context) -> tuple[str, str]:
    names = codes((*sorted(option.opts, key=len), *option.secondary_opts))
    if not option.is_flag:
        names = f"{names[:-1]} {option.make_metavar(context).strip('[]')}`"
    text = needed(option.help, names)
    is_plain = isinstance(option.default, str | int | float) and not option.is_flag
    if is_plain and "Default:" not in text:
        text += f" Default: `{option.default}`."
    if option.envvar and f"${option.envvar}" not in text:
        text += f" Variable: `{option.envvar}`."
    return names, _marked(text + " Required." * option.required)


def _flags(command: click.Command) -> list[tuple[str, str]]:
    options = (each for each in command.params if isinstance(each, click.Option))
    return [_flag(each, click.Context(command)) for each in options]


def _exit_codes(commands: Mapping[str, click.Command]) -> str:
    rows = []
    for name, command in commands.items():
        text = inspect.cleandoc(command.help or "").partition("Exit codes:\n")[2]
        needed(text, f"Exit codes: of {name}")
        found = dict(re.findall(r"^  (\d)  (.+(?:\n   .+)*)", text, re.M))
        if found.keys() - {*_EXIT_CODES}:
            raise ValueError(f"{name} has an exit code that is none of {_EXIT_CODES}")
        cells = (_marked(" ".join(found.get(code, "").split())) for code in _EXIT_CODES)
        rows.append((f"`{name}`", *cells))
    return table(("Command", *_EXIT_CODES), rows)


def blocks() -> dict[str, str]:
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    flags = {name: _flags(command) for name, command in (commands | {_SERVER: cli}).items()}
    uses = Counter(flag for each in flags.values() for flag in each)
    # The formats belong with the command, even where two have the same.
    shared = [flag for flag, count in uses.items() if count > 1 and "--output" not in flag[0]]

    def own(name: str) -> str:
        rows = [flag for flag in flags[name] if flag not in shared]
        return table(_HEAD, rows) if rows else ""

    def section(name: str, command: click.Command) -> str:
        usage = " ".join((name, *command.collect_usage_pieces(click.Context(command))))
        parts = [f"`{usage}`: {command.get_short_help_str(200)}", own(name)]
        if name in _REPORTS:
            listed = {PathReport: "As in [`exposure`](#exposure)."} if name == "plan" else {}
            parts.append(json_keys.of(_REPORTS[name], listed))
        return "\n\n".join(filter(None, parts))

    rows = ((*flag, ", ".join(n for n in flags if flag in flags[n])) for flag in shared)
    return {name: section(name, command) for name, command in commands.items()} | {
        "server": own(_SERVER),
        "flags": table((*_HEAD, "Of"), rows),
        "exit-codes": _exit_codes(commands),
        "results": meanings(results.Verdict, "Result"),
        "findings": meanings(Check, "Finding"),
    }
