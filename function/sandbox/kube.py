"""What the controllers' stand-ins need from a Kubernetes API server.

There is no watch here. Over a real server, call a stand-in's `scan()` and then its `step()` in a
loop; in memory, the store tells the stand-ins of each change.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

Object = dict[str, Any]


class KubeError(Exception):
    """The API server refused a request."""


class Conflict(KubeError):
    """A uid or resourceVersion precondition failed (HTTP 409)."""


class Forbidden(KubeError):
    """An admission policy refused the request (HTTP 403)."""


class NotFound(KubeError):
    """The object does not exist (HTTP 404)."""


class Invalid(KubeError):
    """The object failed validation (HTTP 422)."""


class Ref(NamedTuple):
    """An object's address. The namespace is empty for a cluster-scoped kind."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Object) -> "Ref":
        """Return the address of an object."""
        metadata = obj["metadata"]
        return cls(obj["apiVersion"], obj["kind"], metadata.get("namespace", ""), metadata["name"])

    def stub(self) -> Object:
        """Return an object that holds nothing but this address."""
        metadata = {"name": self.name} | ({"namespace": self.namespace} if self.namespace else {})
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}".replace(" /", " ")


class Reads(Protocol):
    """An API server's objects, as plain dicts. Callers never change one."""

    def get(self, ref: Ref) -> Object | None:
        """Return an object, or None if there is none."""

    def list(
        self,
        api_version: str,
        kind: str,
        namespace: str = "",
        labels: Mapping[str, str] | None = None,
    ) -> Sequence[Object]:
        """Return the matching objects, of every namespace unless one is named."""


class Kube(Reads, Protocol):
    """An API server."""

    def apply(self, obj: Object, manager: str) -> Object:
        """Apply server-side, with force. Any status is ignored."""

    def apply_status(self, obj: Object, manager: str) -> Object:
        """Apply server-side, with force, to the status subresource."""

    def patch(self, ref: Ref, patch: Object, manager: str) -> Object:
        """Send a JSON merge patch. Any status is ignored."""

    def patch_status(self, ref: Ref, patch: Object, manager: str) -> Object:
        """Send a JSON merge patch, of the form `{"status": ...}`, to the status subresource."""

    def delete(self, ref: Ref) -> None:
        """Delete an object, with background propagation."""
