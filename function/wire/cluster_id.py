"""Learn the cluster's ID, which is the UID of its kube-system namespace.

To require an object that Crossplane may not read fails the whole reconcile. So the role that lets
it read namespaces comes with an EnvironmentConfig, which it may always read, and which says so.
"""

from google.protobuf.struct_pb2 import Struct

from function.plan.types import needs
from function.wire import structs
from function.wire.neighbours import Answers


def _uid(items: list[Struct] | None) -> str:
    return structs.text(structs.child(items[0], "metadata"), "uid") if items else ""


class ClusterIds:
    """Remembers the ID by that EnvironmentConfig's UID, which spares most reconciles a call."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def read(self, answers: Answers) -> tuple[str | None, set[str]]:
        """Return the ID if it is known, and the keys to require for it."""
        if not (permit := _uid(answers.get(needs.PERMIT))):
            return None, {needs.PERMIT}
        if id_ := _uid(answers.get(needs.KUBE_SYSTEM)):
            self._known[permit] = id_
        # Another replica may have asked, and the requirements must settle.
        asks = needs.KUBE_SYSTEM in answers or permit not in self._known
        return self._known.get(permit), {needs.PERMIT, *[needs.KUBE_SYSTEM] * asks}
