"""The names, namespaces, labels and annotations that a cluster accepts."""

import re
from collections.abc import Mapping
from typing import Any

from function.api.errors import InvalidError
from function.api.fields import quoted

MAX_NAME = 253
MAX_XR_NAME = 63  # Crossplane puts the name of an XR or a claim in a label, and so limits it.

_PART = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
NAME = re.compile(rf"{_PART}(\.{_PART})*")
_KEY = re.compile(f"((?=.{{,{MAX_NAME}}}/){NAME.pattern}/)?{_WORD}", re.ASCII)
_LABEL_VALUE = re.compile(f"({_WORD})?", re.ASCII)
_MAX_NAMESPACE = 63
_MAX_ANNOTATIONS_KIB = 256
_ENDS = "with a letter or digit at each end"
_A_WORD = f"up to 63 letters, digits, dashes, dots and underscores, {_ENDS}"


def check_name(name: str, limit: int = MAX_NAME) -> None:
    if len(name) > limit:
        raise _invalid(f"has {len(name)} characters; the limit is {limit}", "name")
    if not NAME.fullmatch(name):
        wanted = f"lower-case letters, digits, dashes and dots, {_ENDS} and around each dot"
        raise _invalid(f"must be {wanted}, not {quoted(name)}", "name")


def check_namespace(namespace: str) -> None:
    if len(namespace) > _MAX_NAMESPACE or not re.fullmatch(_PART, namespace):
        wanted = f"up to {_MAX_NAMESPACE} lower-case letters, digits and dashes, {_ENDS}"
        raise _invalid(f"must be {wanted}, not {quoted(namespace)}", "namespace")


def check_labels_and_annotations(metadata: Mapping[str, Any]) -> None:
    for key, value in texts(metadata, "labels").items():
        _check_key(key, "labels", key)
        if not _LABEL_VALUE.fullmatch(value):
            raise _invalid(f"a value must be {_A_WORD}, not {quoted(value)}", "labels", key)
    annotations = texts(metadata, "annotations")
    for key in annotations:
        _check_key(key.lower(), "annotations", key)
    size = sum(len(f"{key}{value}".encode()) for key, value in annotations.items())
    if size > _MAX_ANNOTATIONS_KIB << 10:
        raise _invalid(f"are larger than the limit of {_MAX_ANNOTATIONS_KIB} KiB", "annotations")


def texts(metadata: Mapping[str, Any], field: str) -> dict[str, str]:
    """Return the labels or the annotations as a cluster stores them: null is an empty text."""
    given = metadata.get(field)
    if not isinstance(given, dict | None):
        raise _invalid(f"must be a mapping, not {quoted(given)}", field)
    for key, value in (given or {}).items():
        if not isinstance(value, str | None):
            raise _invalid(f"{quoted(value)} is not text; quote it", field, key)
    return {key: value or "" for key, value in (given or {}).items()}


def _check_key(key: str, *path: str) -> None:
    if not _KEY.fullmatch(key):
        cause = f"the key {quoted(key)} must be {_A_WORD}; a domain and a slash may come first"
        raise _invalid(cause, *path)


def _invalid(cause: str, *path: str) -> InvalidError:
    return InvalidError(f"metadata.{path[0]}: {cause}", path, cause)
