"""Which deletions the API server refuses, and what it says.

`objection` and `policy` state one rule, for the sandbox and for a real API server.
"""

import json
from typing import Any

from function import api
from function.api import admission
from function.api.common import DeletionPolicy
from function.api.objects import Object, dig
from function.api.status import Reason

FIELD = "deletionProtection"
KINDS = (api.PEERING, api.CLAIM, api.CLAIMED, api.NETWORK, api.MESH)
POLICY = "function-vpc-peering-deletion-protection"

_LIFT = json.dumps({"spec": {FIELD: False}}, separators=(",", ":"))
_PROTECTED = (
    f"cannot delete %s %s: it has {FIELD}: true; set that to false in its manifest and apply it,"
    " then delete it. Without a manifest, run: kubectl patch %s %s%s --type merge -p '%s'"
)
_IF_IT_LASTS = (
    "If this lasts, resume it if it is paused, and mend what its conditions Synced and Admitted say"
)
_SETTING = (
    "cannot delete %s %s yet: its spec asks to leave AWS as it is, and that has not reached all its"
    f" objects; try again in a moment, once status.retained is true. {_IF_IT_LASTS}"
)
_LIFTING = (
    f"cannot delete %s %s yet: the lifting of Orphan, {FIELD} or movedTo has not reached all its"
    " objects, so they would stay in AWS; try again in a moment, once status.retained is gone."
    f" {_IF_IT_LASTS}, or set deletionPolicy: Orphan to leave AWS as it is"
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


def _is_current(obj: Object) -> bool:
    """Tell whether an object's status describes its spec."""
    generation = obj["metadata"].get("generation")
    if obj["kind"] != api.CLAIM:
        return bool(dig(obj, "status", "observedGeneration") == generation)
    # A claim shows its XR's status. Once the XR has its spec, the XR's own deletion is judged too.
    return _has_condition(obj, type="Synced", status="True", observedGeneration=generation)


def _has_condition(obj: Object, **fields: object) -> bool:
    return any(fields.items() <= each.items() for each in dig(obj, "status", "conditions") or ())


def policy_in_force(obj: Object) -> DeletionPolicy | None:
    """Return what deleting a composed peering would do now, or None while that is changing."""
    retained = dig(obj, "status", "retained")
    if dig(obj, "spec", "deletionPolicy") == DeletionPolicy.ORPHAN:
        return DeletionPolicy.ORPHAN if retained and _is_current(obj) else None
    # One that is held may never lift it all, and must not hold up its owner's other peerings.
    return DeletionPolicy.DELETE if retained is None or _is_current(obj) else None


def objection(obj: Object, *, namespace_ends: bool) -> str | None:
    """Return why the API server refuses to delete an object now, if it does."""
    kind, metadata, spec = obj["kind"], obj["metadata"], obj.get("spec") or {}
    namespace, name = metadata.get("namespace", ""), metadata["name"]
    # An ending namespace loses the composed objects anyway, so a refusal would only hang it.
    if not _is_ours(obj) or namespace_ends or "deletionTimestamp" in metadata:
        return None
    protected, retained = is_protected(obj), dig(obj, "status", "retained")
    if protected and not _has_condition(obj, reason=Reason.CLAIM_DELETED):
        return refusal(kind, namespace, name)
    refs = spec.get("resourceRefs") or dig(spec, "crossplane", "resourceRefs")
    if not (refs or "resourceRef" in spec):
        return None
    who = kind, f"{namespace}/{name}".lstrip("/")
    if protected or spec.get("deletionPolicy") == DeletionPolicy.ORPHAN or "movedTo" in spec:
        return None if retained and _is_current(obj) else _SETTING % who
    # Its claim, its mesh or its peering has waited for the lifting already.
    owners = (each["apiVersion"] for each in metadata.get("ownerReferences", ()))
    composed = "claimRef" in spec or api.API_VERSION in owners
    return None if retained is None or composed else _LIFTING % who


def policy() -> list[dict[str, Any]]:
    """Return the admission policy, and its binding."""
    # A request to delete a collection has no name, so all is read from the object.
    variables = {
        "name": "oldObject.metadata.name",
        "space": "oldObject.metadata.?namespace.orValue('')",
        "address": "(variables.space == '' ? '' : variables.space + '/') + variables.name",
        "flag": "variables.space == '' ? '' : ' -n ' + variables.space",
        "ending": "has(oldObject.metadata.deletionTimestamp)"
        " || variables.space != '' && has(namespaceObject.metadata.deletionTimestamp)",
        "conditions": "oldObject.?status.?conditions.orValue([])",
        "protected": f"oldObject.?spec.?{FIELD}.orValue(false)",
        "unclaimed": f"variables.conditions.exists(c, c.reason == '{Reason.CLAIM_DELETED}')",
        "empty": "size(oldObject.?spec.?resourceRefs.orValue([])) == 0"
        " && size(oldObject.?spec.?crossplane.?resourceRefs.orValue([])) == 0"
        " && !oldObject.?spec.?resourceRef.hasValue()",
        "keeps": "variables.protected || oldObject.?spec.?movedTo.hasValue()"
        f" || oldObject.?spec.?deletionPolicy.orValue('') == '{DeletionPolicy.ORPHAN}'",
        "current": f"oldObject.kind == '{api.CLAIM}'"
        " ? variables.conditions.exists(c, c.type == 'Synced' && c.status == 'True'"
        " && c.?observedGeneration.orValue(0) == oldObject.metadata.generation)"
        " : oldObject.?status.?observedGeneration.orValue(0) == oldObject.metadata.generation",
        "composed": "oldObject.?spec.?claimRef.hasValue() || oldObject.metadata.?ownerReferences"
        f".orValue([]).exists(o, o.apiVersion == '{api.API_VERSION}')",
    }
    who = "oldObject.kind, variables.address"
    checks = [
        admission.Check(
            "variables.ending || !variables.protected || variables.unclaimed",
            _PROTECTED,
            f"{who}, oldObject.kind, variables.name, variables.flag, {json.dumps(_LIFT)}",
        ),
        admission.Check(
            "variables.ending || variables.empty || !variables.keeps"
            " || oldObject.?status.?retained.orValue(false) && variables.current",
            _SETTING,
            who,
        ),
        admission.Check(
            "variables.ending || variables.empty || variables.keeps || variables.composed"
            " || !oldObject.?status.?retained.hasValue()",
            _LIFTING,
            who,
        ),
    ]
    rule = admission.rule(api.GROUP, map(api.plural, KINDS), "DELETE")
    return admission.policy(POLICY, [rule], variables, checks)
