"""A next step, and how `status.nextSteps` holds it.

An entry is one command or one manifest, and then two lines that both a shell and YAML take for
comments. So an entry can be run, applied or sent on by itself, and it begins as its command does:

    aws ec2 accept-vpc-peering-connection --region us-west-2 --vpc-peering-connection-id pcx-01
    # Who: the owner of vpc-02, in account 444455556666
    # Why: pcx-01 carries no traffic until it is accepted
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from function.analysis.cures import Cure
from function.analysis.words import commands
from function.text import listed

PLATFORM_TEAM = "the platform team"

_MOST = 20
_ENTRY = re.compile(r"(.*)\n# Who: ([^\n]*)\n# Why: ([^\n]*)", re.DOTALL)


class NextStep(NamedTuple):
    """What one party is to do. It has commands or a manifest, never both."""

    who: str  # Empty, like `why`, in a status that an earlier release wrote.
    why: str
    commands: tuple[str, ...] = ()  # One that begins with `#` is a remark, which a shell skips.
    manifest: str = ""

    def entries(self) -> list[str]:
        # A line break would end the comment, and a shell would run the rest.
        who, why = (" ".join(text.split()) for text in (self.who, self.why))
        bodies = [self.manifest.rstrip("\n")] if self.manifest else self.commands
        return [f"{body}\n# Who: {who}\n# Why: {why}" for body in bodies]


def owner(vpc: str, account: str | None) -> str:
    return f"the owner of {vpc}" + (f", in account {account}" if account else "")


def of(cure: Cure, why: str) -> NextStep:
    return NextStep(owner(cure.at.vpc, cure.at.account), why, (commands.of(cure),))


def tenant(namespace: str) -> str:
    return f"the tenant, in the namespace {namespace}" if namespace else "the peering's owner"


def _singly(steps: Iterable[NextStep]) -> list[NextStep]:
    """Return a step for each command or manifest. Of two that do the same, the first counts."""
    first: dict[str, NextStep] = {}
    for step in steps:
        for part in [step._replace(commands=(each,)) for each in step.commands] or [step]:
            first.setdefault("".join(part.commands) or part.manifest, part)
    return [step for body, step in first.items() if body]


def some(steps: Iterable[NextStep], subcommand: str | None, most: int = _MOST) -> list[NextStep]:
    """Return as many commands as a status has room for, and say where the others are."""
    every = _singly(steps)
    rest = every[most:]
    if not rest:
        return every
    where = f"`function-vpc-peering {subcommand}` prints" if subcommand else "follow these"
    who = listed(dict.fromkeys(step.who for step in rest), 3)
    more = f"# and {len(rest)} more, which {where}"
    return [*every[:most], NextStep(who, f"the status has room for {most} such commands", (more,))]


def write(steps: Sequence[NextStep]) -> tuple[str, ...]:
    """Return the entries of `status.nextSteps`."""
    return tuple(entry for step in _singly(steps) for entry in step.entries())


def read(next_steps: Iterable[str]) -> list[NextStep]:
    """Return a list's steps: first those with commands, and then those with a manifest."""
    steps: list[NextStep] = []
    manifests: list[NextStep] = []
    for entry in next_steps:
        found = _ENTRY.fullmatch(entry)
        body, who, why = found.groups() if found else (entry, "", "")
        if body.startswith("apiVersion:"):
            manifests.append(NextStep(who, why, manifest=body.rstrip("\n") + "\n"))
        elif steps and (steps[-1].who, steps[-1].why) == (who, why):
            steps[-1] = NextStep(who, why, (*steps[-1].commands, body))
        else:
            steps.append(NextStep(who, why, (body,)))
    return steps + manifests
