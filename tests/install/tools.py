"""The shipped files, and the programs that check them."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "package"


def need(*names):
    """Return the first of the programs that is on PATH, or skip the test."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"needs {' or '.join(names)} on PATH"
    )


def output(*command, **options):
    """Return what a command prints, or fail with it."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def documents(path):
    return list(yaml.load_all((PACKAGE / path).read_text(), yaml.CSafeLoader))


def installed():
    """Return the objects that the kustomization lists."""
    (kustomization,) = documents("kustomization.yaml")
    return [obj for path in kustomization["resources"] for obj in documents(path)]


def runtime():
    """Return the Deployment's spec, as the runtime config gives it."""
    return documents("install/runtime.yaml")[0]["spec"]["deploymentTemplate"]["spec"]


def environment():
    (container,) = runtime()["template"]["spec"]["containers"]
    return {item["name"]: item["value"] for item in container["env"]}
