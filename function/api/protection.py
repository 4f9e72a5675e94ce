"""Deletion protection: which deletions the API server refuses, and what it says.

`objection` and `policy` state one rule, for the sandbox and for a real API server.
"""

import json
from typing import Any

from function import api
from function.api.objects import Object, dig

FIELD = "deletionProtection"
KINDS = (api.PEERING, api.CLAIM, api.CLAIMED, api.NETWORK, api.MESH)
POLICY = "function-vpc-peering-deletion-protection"

_LIFT = json.dumps({"spec": {FIELD: False}}, separators=(",", ":"))
_PROTECTED = (
    f"cannot delete %s %s: it has {FIELD}: true; set that to false in its manifest and apply it,"
    " then delete it. Without a manifest, run: kubectl patch %s %s%s --type merge -p '%s'"
)
# Deleted before its objects know, it would leave them all in AWS.
_LIFTING = (
    f"cannot delete %s %s yet: the lifting of {FIELD} has not reached its objects; try again in a"
    " moment, once status.retained is gone"
)


def _is_ours(obj: Object) -> bool:
    return obj.get("apiVersion") == api.API_VERSION and obj.get("kind") in KINDS


def is_protected(obj: Object) -> bool:
    """Tell whether the API server refuses to delete an object, for as long as its spec stays."""
    return _is_ours(obj) and dig(obj, "spec", FIELD) is True


def refusal(kind: str, namespace: str, name: str) -> str:
    """Return the API server's answer to the deletion of a protected object."""
    flag = f" -n {namespace}" if namespace else ""
    return _PROTECTED % (kind, f"{namespace}/{name}".lstrip("/"), kind, name, flag, _LIFT)


def objection(obj: Object, *, namespace_ends: bool) -> str | None:
    """Return why the API server refuses to delete an object now, if it does."""
    kind, metadata = obj["kind"], obj["metadata"]
    namespace, name = metadata.get("namespace", ""), metadata["name"]
    if is_protected(obj):
        return refusal(kind, namespace, name)
    conditions = dig(obj, "status", "conditions") or ()
    # The status of an object that Crossplane cannot sync would never change.
    synced = any((each["type"], each["status"]) == ("Synced", "True") for each in conditions)
    if _is_ours(obj) and dig(obj, "status", "retained") and synced and not namespace_ends:
        return _LIFTING % (kind, f"{namespace}/{name}".lstrip("/"))
    return None


def policy() -> list[dict[str, Any]]:
    """Return the admission policy, and its binding."""
    # A request to delete a collection has no name, so all is read from the object.
    variables = {
        "name": "oldObject.metadata.name",
        "space": "oldObject.metadata.?namespace.orValue('')",
        "address": "(variables.space == '' ? '' : variables.space + '/') + variables.name",
        "flag": "variables.space == '' ? '' : ' -n ' + variables.space",
        "synced": "oldObject.?status.?conditions.orValue([])"
        ".exists(c, c.type == 'Synced' && c.status == 'True')",
        "namespaceEnds": "variables.space != '' && has(namespaceObject.metadata.deletionTimestamp)",
    }
    who = "oldObject.kind, variables.address"
    command = f"oldObject.kind, variables.name, variables.flag, {json.dumps(_LIFT)}"
    checks = {
        f"!oldObject.?spec.?{FIELD}.orValue(false)": (_PROTECTED, f"{who}, {command}"),
        "!oldObject.?status.?retained.orValue(false) || !variables.synced"
        " || variables.namespaceEnds": (_LIFTING, who),
    }
    rule = {
        "apiGroups": [api.GROUP],
        "apiVersions": ["*"],
        "operations": ["DELETE"],
        "resources": list(map(api.plural, KINDS)),
    }
    specs = {
        "ValidatingAdmissionPolicy": {
            "failurePolicy": "Fail",
            "matchConstraints": {"resourceRules": [rule]},
            "variables": [{"name": name, "expression": e} for name, e in variables.items()],
            "validations": [
                {
                    "expression": expression,
                    "reason": "Forbidden",
                    "messageExpression": f"{json.dumps(text)}.format([{values}])",
                }
                for expression, (text, values) in checks.items()
            ],
        },
        "ValidatingAdmissionPolicyBinding": {"policyName": POLICY, "validationActions": ["Deny"]},
    }
    head = {"apiVersion": "admissionregistration.k8s.io/v1"}
    return [head | {"kind": k, "metadata": {"name": POLICY}, "spec": s} for k, s in specs.items()]
