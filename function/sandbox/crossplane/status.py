"""Conditions and events."""

from collections.abc import Iterable
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.sandbox.crossplane.pipeline import Outcome
from function.sandbox.kube import Kube, Object, Ref

RESERVED = ("Ready", "Synced", "Healthy", "UpToDate", "Responsive")
STATUSES = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}


class Event(NamedTuple):
    """A Kubernetes event. Its type is "Normal" or "Warning"."""

    time: float
    ref: Ref
    type: str
    reason: str
    message: str


def make(kind: str, status: str, reason: str, message: str = "") -> Object:
    return {"type": kind, "status": status, "reason": reason} | (
        {"message": message} if message else {}
    )


def from_functions(outcome: Outcome) -> list[Object]:
    """Return the conditions that the functions set and are allowed to."""
    return [
        make(item.type, STATUSES.get(item.status, "Unknown"), item.reason, item.message)
        for item in outcome.conditions
        if item.type not in RESERVED
    ]


def after_failure(xr: Object, outcome: Outcome, message: str) -> list[Object]:
    """Return the conditions of a reconcile that stopped early. Ready stays as it was."""
    unknown = "A fatal error occurred before the status of this condition could be determined."
    return [
        *(
            make(item["type"], "Unknown", "FatalError", unknown)
            for item in xr.get("status", {}).get("conditions", ())
            if item["type"] not in RESERVED
        ),
        *from_functions(outcome),
        make("Synced", "False", "ReconcileError", message),
    ]


def after_success(outcome: Outcome, invalid: Iterable[str]) -> list[Object]:
    """Return the conditions of a reconcile that ran to its end."""
    synced = make("Synced", "True", "ReconcileSuccess")
    if unsynced := ", ".join(sorted(invalid)):
        synced = make("Synced", "False", "ReconcileError", f"Unsynced resources: {unsynced}")
    resources, verdict = outcome.desired.resources, outcome.desired.composite.ready
    unready = ", ".join(sorted(n for n in resources if resources[n].ready != fnv1.READY_TRUE))
    ready = make("Ready", "True", "Available")
    if verdict == fnv1.READY_FALSE:
        ready = make("Ready", "False", "Creating")
    elif verdict != fnv1.READY_TRUE and unready:
        ready = make("Ready", "False", "Creating", f"Unready resources: {unready}")
    return [*from_functions(outcome), synced, ready]


def write(kube: Kube, obj: Object, conditions: Iterable[Object], now: str, **more: object) -> None:
    """Set conditions and other status fields. No condition is ever removed."""
    status = obj.get("status", {})
    old = {item["type"]: item for item in status.get("conditions", ())}
    new = dict(old)
    for item in conditions:
        before = old.get(item["type"], {})
        same = all(before.get(key) == item.get(key) for key in ("status", "reason", "message"))
        new[item["type"]] = item | {
            "lastTransitionTime": before.get("lastTransitionTime", now) if same else now
        }
        if item["type"] in RESERVED:
            new[item["type"]]["observedGeneration"] = obj["metadata"]["generation"]
    patch = {"conditions": list(new.values()), **more}
    if any(status.get(key) != value for key, value in patch.items()):
        kube.patch_status(Ref.of(obj), {"status": patch}, "crossplane")
