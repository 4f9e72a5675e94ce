"""Phases, conditions and reasons, from the docstrings in function/api/status.py."""

import inspect
import re

from function.api.status import ConditionType, Phase, Reason
from tests.references.texts import meanings


def blocks() -> dict[str, str]:
    found = {
        "phases": meanings(Phase, "Phase"),
        "conditions": meanings(ConditionType, "Condition", "Is true if"),
    }
    groups: dict[str, list[Reason]] = {}
    title = ""
    for comment, name in re.findall(r"^    (?:# (.+)|(\w+) =)", inspect.getsource(Reason), re.M):
        title = comment.replace(" ", "-") or title
        if name:
            groups.setdefault(title, []).append(Reason[name])
    return found | {title: meanings(reasons, "Reason") for title, reasons in groups.items()}
