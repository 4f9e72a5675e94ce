"""Deletion protection: which deletions the API server refuses, and what it says."""

import json

from function import api
from function.api.objects import Object, dig

FIELD = "deletionProtection"
KINDS = (api.PEERING, api.CLAIM, api.CLAIMED, api.NETWORK)

_LIFT = json.dumps({"spec": {FIELD: False}}, separators=(",", ":"))


def is_protected(obj: Object) -> bool:
    """Tell whether the API server refuses to delete an object."""
    ours = obj.get("apiVersion") == api.API_VERSION and obj.get("kind") in KINDS
    return ours and dig(obj, "spec", FIELD) is True


def refusal(kind: str, namespace: str, name: str) -> str:
    """Return the API server's answer to the deletion of a protected object."""
    address, flag = (f"{namespace}/{name}", f" -n {namespace}") if namespace else (name, "")
    return (
        f"cannot delete {kind} {address}: it has {FIELD}: true; set that to false in its manifest"
        " and apply it, then delete it. Without a manifest, run:"
        f" kubectl patch {kind} {name}{flag} --type merge -p '{_LIFT}'"
    )
