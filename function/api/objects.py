"""Kubernetes objects as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from function import api

Object = Mapping[str, Any]

# The fields of an XR's spec that are Crossplane's.
MACHINERY = {
    "claimRef",
    "compositeDeletePolicy",
    "compositionRef",
    "compositionRevisionRef",
    "compositionRevisionSelector",
    "compositionSelector",
    "compositionUpdatePolicy",
    "crossplane",
    "publishConnectionDetailsTo",
    "resourceRef",
    "resourceRefs",
    "writeConnectionSecretToRef",
}


def dig(value: Any, *path: str) -> Any:
    """Return what is at a path, or None."""
    for key in path:
        if not isinstance(value, (dict, Mapping)):
            return None
        value = value.get(key)
    return value


def timestamp(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0.0


def without_machinery(spec: Object) -> dict[str, Any]:
    return {key: item for key, item in spec.items() if key not in MACHINERY}


def document(kind: str, metadata: Object, spec: Object) -> dict[str, Any]:
    return {"apiVersion": api.API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


@dataclass(frozen=True)
class Address:
    """Which XR is meant. It holds no UID, so a restore from backup keeps it."""

    namespace: str
    name: str
    kind: str = api.PEERING
