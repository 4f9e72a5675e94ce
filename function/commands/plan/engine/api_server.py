"""What the API server does with an XR: the XR that it stores, or its refusal."""

from typing import Any

from function import api
from function.api import network, peering, protection
from function.api.status import Condition, Reason
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.cluster import Body
from function.compose.kinds import KINDS

PROTECTED = "DeletionProtected"
_IMMUTABLE: dict[type, tuple[str, ...]] = {
    network.NetworkSpec: network.IMMUTABLE,
    peering.PeeringSpec: peering.IMMUTABLE,
}


def stored(declared: DeclaredXr) -> Body:
    owner, own = declared.owner, declared.owner.kind in KINDS
    body: Any = declared.spec and declared.spec.model_dump(mode="json", exclude_defaults=True)
    path = "spec" if own or not declared.input else declared.input.spec_path
    for key in reversed(path.split(".")):
        body = {} if body is None else {key: body}
    notes = {api.RETRY_ANNOTATION: declared.retry}
    return {
        "apiVersion": api.API_VERSION if own else "other.example.org/v1",
        "kind": owner.kind,
        "metadata": {"namespace": owner.namespace, "name": owner.name, "annotations": notes},
        **body,
    }


def edit_refusal(old: DeclaredXr, new: DeclaredXr) -> Condition | None:
    """Return why an edit is refused. Another kind has no such rules: the function refuses it."""
    if not (old.spec and new.spec and new.owner.kind in KINDS):
        return None
    before, after = (spec.model_dump(by_alias=True) for spec in (old.spec, new.spec))
    for field in _IMMUTABLE.get(type(new.spec), ()):
        if before[field] != after[field]:
            message = (
                f"spec.{field}: is immutable, so the API server refuses this edit, and the object"
                " stays as it is; change it back, or make a new object"
            )
            return Condition(False, Reason.IMMUTABLE_FIELD, message)
    return None


def deletion_refusal(declared: DeclaredXr) -> Condition | None:
    if not protection.is_protected(stored(declared)):
        return None
    owner = declared.owner
    return Condition(False, PROTECTED, protection.refusal(owner.kind, owner.namespace, owner.name))
