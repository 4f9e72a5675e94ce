"""Put back the nulls that a client-side `kubectl apply` takes out of an object.

A selector's empty field would otherwise reach the function as no field, and choose every table.
"""

import json
from collections.abc import Container
from typing import Any

from function.api.common import Selector
from function.api.objects import Object, dig
from function.api.peering import PeeringSpec

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NARROWING = {*PeeringSpec.NARROWING, *Selector.NARROWING}


def as_written(obj: Object, *path: str) -> Any:
    """Return the value at a path, with a null for each absent field that was applied as one."""
    text = dig(obj, "metadata", "annotations", LAST_APPLIED)
    try:
        applied = json.loads(text) if isinstance(text, str) and "null" in text else None
    except (ValueError, RecursionError):
        applied = None
    return _filled(dig(obj, *path), dig(applied, *path), ())


def narrowed(spec: Any, claimed: Any) -> Any:
    """Return an XR's spec with the nulls of its claim's, as that was written.

    A narrowing field is taken with a value too: the claim may be mended before its XR is.
    """
    return _filled(spec, claimed, _NARROWING)


def _filled(live: Any, given: Any, names: Container[str]) -> Any:
    """Add each absent field that was given as a null, or has one of the names."""
    if isinstance(live, list) and isinstance(given, list) and len(live) == len(given):
        return [_filled(one, other, names) for one, other in zip(live, given, strict=True)]
    if not (isinstance(live, dict) and isinstance(given, dict)):
        return live
    added = {key: value for key, value in given.items() if value is None or key in names}
    return added | {key: _filled(value, given.get(key), names) for key, value in live.items()}
