"""The form of an admission policy."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class Check(NamedTuple):
    allows: str  # In CEL.
    message: str
    values: str  # In CEL: what fills in the message.


def rule(group: str, resources: Iterable[str], *operations: str) -> dict[str, Any]:
    return {
        "apiGroups": [group],
        "apiVersions": ["*"],
        "operations": list(operations),
        "resources": list(resources),
    }


def policy(
    name: str,
    rules: list[dict[str, Any]],
    variables: Mapping[str, str],
    checks: Iterable[Check],
) -> list[dict[str, Any]]:
    """Return a policy, and its binding."""
    specs = {
        "ValidatingAdmissionPolicy": {
            "failurePolicy": "Fail",
            "matchConstraints": {"resourceRules": rules},
            "variables": [{"name": key, "expression": e} for key, e in variables.items()],
            "validations": [
                {
                    "expression": check.allows,
                    "reason": "Forbidden",
                    "messageExpression": f"{json.dumps(check.message)}.format([{check.values}])",
                }
                for check in checks
            ],
        },
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": ["Deny"]},
    }
    head = {"apiVersion": "admissionregistration.k8s.io/v1"}
    return [head | {"kind": k, "metadata": {"name": name}, "spec": s} for k, s in specs.items()]
