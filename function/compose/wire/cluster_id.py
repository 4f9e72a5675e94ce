"""Learn the cluster's ID, which is the UID of its kube-system namespace.

To require an object that Crossplane may not read fails the whole reconcile. So the role that lets
it read namespaces comes with an EnvironmentConfig, which it may always read, and which says so.
"""

from function.compose import needs
from function.compose.wire import structs
from function.compose.wire.neighbours import Answers
from function.state.objects import Composed


def read(answers: Answers) -> str | None:
    found = (structs.child(item, "metadata") for item in answers.get(needs.KUBE_SYSTEM, ()))
    return next((structs.text(metadata, "uid") for metadata in found), None)


def keys(answers: Answers, composed: Composed) -> set[str]:
    """Return what to require. An object that has an ID shows the right too, which saves a call."""
    if any(obj.cluster for obj in composed.by_key.values()):
        return {needs.KUBE_SYSTEM}
    return {needs.PERMIT, *[needs.KUBE_SYSTEM] * bool(answers.get(needs.PERMIT))}
