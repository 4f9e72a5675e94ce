"""Claims, each of which stands for a cluster-scoped XR."""

import random

from function.sandbox.controller import condition, set_finalizer
from function.sandbox.crossplane import status
from function.sandbox.crossplane.composed import CLAIM_LABELS, suffix
from function.sandbox.kube import Kube, Object, Ref

MANAGER = "apiextensions.crossplane.io/claim"
FINALIZER = "finalizer.apiextensions.crossplane.io"
CLAIM_ONLY = ("resourceRef", "compositeDeletePolicy", "writeConnectionSecretToRef")


def claim_of(xr: Object) -> Ref | None:
    """Return the address of the claim that an XR is bound to."""
    item = xr.get("spec", {}).get("claimRef")
    return Ref(item["apiVersion"], item["kind"], item["namespace"], item["name"]) if item else None


def reconcile(kube: Kube, claim: Object, xr_kind: str, rng: random.Random, now: str) -> None:
    """Copy a claim to its XR, and the XR's status back."""
    ref = Ref.of(claim)
    name = claim.get("spec", {}).get("resourceRef", {}).get("name")
    xr_ref = Ref(ref.api_version, xr_kind, "", name or f"{ref.name[:57]}-{suffix(rng)}")
    xr = kube.get(xr_ref)
    if xr and claim_of(xr) not in (None, ref):
        message = "refusing to operate on a composite resource that is bound to another claim"
        status.write(kube, claim, [status.make("Synced", "False", "ReconcileError", message)], now)
        return
    if "deletionTimestamp" in claim["metadata"]:
        if xr:
            kube.delete(xr_ref)
        set_finalizer(kube, claim, FINALIZER, "crossplane", present=False)
        return
    claim = set_finalizer(kube, claim, FINALIZER, "crossplane", present=True)
    if not name:
        binding = {"apiVersion": ref.api_version, "kind": xr_kind, "name": xr_ref.name}
        claim = kube.patch(ref, {"spec": {"resourceRef": binding}}, "crossplane")
    _copy_status(kube, kube.apply(_composite(claim, xr_ref), MANAGER), claim, now)


def _composite(claim: Object, xr_ref: Ref) -> Object:
    ref, xr = Ref.of(claim), xr_ref.stub()
    for part in ("labels", "annotations"):
        xr["metadata"][part] = {
            key: value
            for key, value in claim["metadata"].get(part, {}).items()
            if not key.partition("/")[0].endswith(("kubernetes.io", "k8s.io"))
        } or None
    labels = dict(zip(CLAIM_LABELS, (ref.name, ref.namespace), strict=True))
    xr["metadata"]["labels"] = (xr["metadata"]["labels"] or {}) | labels
    xr["spec"] = {key: value for key, value in claim["spec"].items() if key not in CLAIM_ONLY}
    xr["spec"]["claimRef"] = {"apiVersion": ref.api_version, "kind": ref.kind}
    xr["spec"]["claimRef"] |= {"namespace": ref.namespace, "name": ref.name}
    return xr


def _copy_status(kube: Kube, xr: Object, claim: Object, now: str) -> None:
    fields = dict(xr.get("status", {}))
    fields.pop("conditions", None)
    conditions = [condition(xr, kind) for kind in fields.pop("claimConditionTypes", ())]
    claim = kube.apply_status(Ref.of(claim).stub() | {"status": fields}, MANAGER)
    ready = status.make("Ready", "True", "Available")
    if condition(xr, "Ready").get("status") != "True":
        message = "Claim is waiting for composite resource to become Ready"
        ready = status.make("Ready", "False", "Waiting", message)
    synced = status.make("Synced", "True", "ReconcileSuccess")
    status.write(kube, claim, [*filter(None, conditions), synced, ready], now)
