"""Restore objects as a backup tool would."""

import contextlib

from function.sandbox.kube import NotFound, Ref
from tests.cluster.vpc_workspace import eventually


def restore(workspace, objects):
    """Replace objects with what a backup holds: no status, no UID and no owner."""
    for obj in objects:
        with contextlib.suppress(NotFound):  # The garbage collector takes some.
            workspace.kube.patch(Ref.of(obj), {"metadata": {"finalizers": None}})
            workspace.kube.delete(Ref.of(obj))
    eventually(lambda: not any(map(workspace.get, objects)), "an empty cluster")
    kept = ("name", "namespace", "labels", "annotations", "finalizers")
    for obj in objects:
        metadata = {key: value for key, value in obj["metadata"].items() if key in kept}
        workspace.kube.create(Ref.of(obj).stub() | {"metadata": metadata, "spec": obj["spec"]})
