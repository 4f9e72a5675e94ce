"""Each library that is imported is declared, and is used through its public names."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SERVED = [
    *PROJECT["project"]["dependencies"],
    *PROJECT["project"]["optional-dependencies"]["sandbox"],
]


def _name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def _imports(folder):
    nodes = (
        n for path in (ROOT / folder).rglob("*.py") for n in ast.walk(ast.parse(path.read_bytes()))
    )
    names = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    own = {*sys.stdlib_module_names, "function", "tests"}
    return {name for name in names if name.partition(".")[0] not in own}


@pytest.mark.parametrize(
    ("folder", "requirements"),
    [("function", SERVED), ("tests", [*SERVED, *PROJECT["dependency-groups"]["dev"]])],
    ids=["source", "tests"],
)
def test_imports_are_declared_and_public(folder, requirements):
    names, providers = _imports(folder), packages_distributions()
    declared = set(map(_name, requirements))

    tops = {name.partition(".")[0] for name in names}
    assert {top for top in tops if declared.isdisjoint(map(_name, providers[top]))} == set()
    assert {n for n in names if "._" in n} <= {"google._upb._message.SetAllowOversizeProtos"}
