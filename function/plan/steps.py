"""A next step, and how `status.nextSteps` holds it.

An entry is one command or one manifest, and then two lines that both a shell and YAML take for
comments. So an entry can be run, applied or sent on by itself, and it begins as its command does:

    aws ec2 accept-vpc-peering-connection --region us-west-2 --vpc-peering-connection-id pcx-01
    # Who: account 444455556666
    # Why: pcx-01 carries no traffic until it is accepted
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ENTRY = re.compile(r"(.*)\n# Who: ([^\n]*)\n# Why: ([^\n]*)", re.DOTALL)


class Step(NamedTuple):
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


def read(next_steps: Iterable[str]) -> list[Step]:
    """Return a list's steps: first those with commands, and then those with a manifest."""
    steps: list[Step] = []
    manifests: list[Step] = []
    for entry in next_steps:
        found = _ENTRY.fullmatch(entry)
        body, who, why = found.groups() if found else (entry, "", "")
        if body.startswith("apiVersion:"):
            manifests.append(Step(who, why, manifest=body.rstrip("\n") + "\n"))
        elif steps and (steps[-1].who, steps[-1].why) == (who, why):
            steps[-1] = Step(who, why, (*steps[-1].commands, body))
        else:
            steps.append(Step(who, why, (body,)))
    return steps + manifests
