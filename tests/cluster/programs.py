"""Which programs this machine has, and where their CRDs are."""

import os
import shutil
from pathlib import Path

import pytest

BINARIES = {"crossplane": "crossplane-core", "ack": "ack-ec2-controller"}


def real(controller: str) -> str | None:
    """Return the path of "crossplane" or "ack", or None if its stand-in is to run."""
    forced = {name.strip() for name in os.environ.get("STAND_INS", "").split(",")} - {""}
    if unknown := forced - BINARIES.keys():
        raise pytest.UsageError(f"STAND_INS names {sorted(unknown)}; it takes {list(BINARIES)}")
    return None if controller in forced else shutil.which(BINARIES[controller])


def crds_of(binary: str, variable: str, share: str) -> Path:
    """Return the folder of all the CRDs that a real controller watches."""
    folder = Path(os.environ.get(variable) or Path(binary).parent.parent / "share" / share / "crds")
    if not folder.is_dir():
        pytest.fail(f"cannot find the CRDs of {binary} in {folder}; set {variable}", pytrace=False)
    return folder


def schemas(controller: str) -> Path:
    """Return the folder of the few CRDs that a stand-in needs."""
    if not (root := os.environ.get("SCHEMAS_DIR")):
        pytest.skip(f"the stand-in for {controller} needs SCHEMAS_DIR, a folder of CRDs")
    return Path(root) / controller
