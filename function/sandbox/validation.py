"""The checks that an API server makes on every object, whatever its schema."""

import re

from function.sandbox.kube import Invalid, Object, Ref

SUBDOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
NAME = re.compile(SUBDOMAIN)
KEY = re.compile(f"({SUBDOMAIN}/)?{WORD}", re.ASCII)
LABEL_VALUE = re.compile(f"({WORD})?", re.ASCII)
MAX_ANNOTATION_BYTES = 256 * 1024


def check_metadata(obj: Object) -> None:
    """Raise `Invalid` for a name, label, annotation or owner that Kubernetes would refuse."""
    if problem := _problem(obj["kind"], obj["metadata"]):
        raise Invalid(f"{Ref.of(obj)} is invalid: metadata.{problem}")


def _problem(kind: str, metadata: Object) -> str | None:
    name = metadata["name"]
    # RBAC's names may hold colons.
    if "Role" not in kind and (len(name) > 253 or not NAME.fullmatch(name)):
        return "name: must be a lowercase RFC 1123 subdomain"
    for key, value in metadata.get("labels", {}).items():
        if not (KEY.fullmatch(key) and isinstance(value, str) and LABEL_VALUE.fullmatch(value)):
            return f"labels: {key}={value!r} is not a valid label"
    annotations = metadata.get("annotations", {})
    for key, value in annotations.items():
        if not (KEY.fullmatch(key.lower()) and isinstance(value, str)):
            return f"annotations: {key} must be a qualified name with a string value"
    if sum(len(key) + len(value) for key, value in annotations.items()) > MAX_ANNOTATION_BYTES:
        return f"annotations: may not be more than {MAX_ANNOTATION_BYTES} bytes"
    if sum(bool(owner.get("controller")) for owner in metadata.get("ownerReferences", ())) > 1:
        return "ownerReferences: Only one reference can have Controller set to true"
    return None
