"""The actions of the policies in package/iam, with their purposes from function/aws/actions.py."""

import json
from pathlib import Path

from function.aws import actions
from tests.references.texts import NoTextError, codes, needed, table

_POLICIES = Path(__file__).parents[2] / "package" / "iam"


def _allowed() -> dict[str, dict[str, None]]:
    """Return the policies that allow each action. A trust policy names no resource."""
    found: dict[str, dict[str, None]] = {}
    for path in sorted(_POLICIES.glob("*.json")):
        for statement in json.loads(path.read_text())["Statement"]:
            if statement["Effect"] == "Allow" and "Resource" in statement:
                for action in statement["Action"]:
                    found.setdefault(action, {})[path.stem] = None
    return found


def blocks() -> dict[str, str]:
    allowed = _allowed()
    rows: dict[tuple[str, str], dict[str, None]] = {}
    for purpose, services in actions.PURPOSES.items():
        for name in (actions.permission(a) for group in services.values() for a in group):
            policies = codes(allowed.get(name, ())) or "none"
            rows.setdefault((needed(purpose, name), policies), {})[name] = None
    if unexplained := sorted(set(allowed).difference(*rows.values())):
        raise NoTextError(f"{unexplained} have no text; add them to actions.PURPOSES")
    cells = ((*key, codes(names)) for key, names in rows.items())
    return {"actions": table(("Purpose", "Policies", "Actions"), cells)}
