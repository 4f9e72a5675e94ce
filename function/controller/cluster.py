"""What the controller needs of Kubernetes, and how it stores what it has decided."""

import contextlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Protocol

from crossplane.function import logging

from function import api
from function.api.objects import Object, dig
from function.api.status import Condition, Event, Reason
from function.controller import metrics
from function.controller.facts import Neighbours
from function.policy import networks
from function.state import ack, keys, read
from function.state.records import stored
from function.state.route_sets import Owned

_QUIET = (Reason.ROUTED, Reason.WAITING_FOR_ROUTES, Reason.SUSPENDED, Reason.STALE_READ)


class ClusterError(Exception):
    """The API server could not be reached, or refused a request."""


class ConflictError(ClusterError):
    """The object has changed or gone since it was read, as happens all the time."""


def complain(error: ClusterError) -> None:
    if not isinstance(error, ConflictError):
        metrics.ERRORS.inc()
        logging.get_logger().error(str(error))


class Objects(Protocol):
    """Uncached calls to an API server, which raise ClusterError."""

    def objects(self, kind: str, labels: Mapping[str, str | None]) -> Iterable[Object]:
        """Return the objects of a kind, if the cluster has it. A label's None is any value."""

    def patch(self, obj: Object, patch: Object, *, status: bool = False) -> Object:
        """Merge a patch into an object, unless that has changed since it was read."""

    def event(self, obj: Object, event: Event) -> None: ...


class Cluster(Objects, Protocol):
    def sets(self, vpc: str) -> Iterable[Object]: ...

    def cluster_id(self) -> str | None:
        """Return the UID of kube-system, or None if the controller may not read it."""

    def is_uninstalling(self) -> bool:
        """Tell whether the CRD is being deleted, which deletes every set."""


def neighbours(cluster: Objects, vpc: str) -> Neighbours:
    """Return the VPC's network, its peerings' objects, and the objects that have old ledgers."""
    claims = (
        (obj, dig(obj, "spec", "vpcId"), obj["metadata"].get("deletionTimestamp"))
        for obj in cluster.objects(api.NETWORK, {})
    )
    network = networks.first(
        networks.read(obj) for obj, *claim in claims if networks.claimed_vpc(*claim) == vpc
    )
    connections = []
    for obj in cluster.objects(ack.CONNECTION, {keys.SOURCE_LABEL: vpc}):
        with contextlib.suppress(*read.UNREADABLE):
            connections.append(read.connection(obj))
    borrowed = cluster.objects(ack.TABLE, {keys.SOURCE_LABEL: vpc, keys.BORROWED_LABEL: "true"})
    return Neighbours(network, connections, list(map(read.neighbour, borrowed)))


def store(cluster: Objects, obj: Object, record: Owned | None, *, released: bool) -> Object:
    """Store a set's record, if it has changed, together with its finalizer."""
    metadata = obj["metadata"]
    finalizers = metadata.get("finalizers") or []
    patch: dict[str, Any] = {}
    if released and keys.FINALIZER in finalizers:
        patch["finalizers"] = [each for each in finalizers if each != keys.FINALIZER]
    elif keys.FINALIZER not in finalizers and not metadata.get("deletionTimestamp"):
        patch["finalizers"] = [*finalizers, keys.FINALIZER]
    if record:
        patch["annotations"] = {keys.OWNED_ROUTES: stored(record)}
    return cluster.patch(obj, {"metadata": patch}) if patch else obj


def report(cluster: Objects, obj: Object, ready: Condition, now: float) -> None:
    """Store a set's condition if it has changed, and raise an event for a new trouble."""
    before: Object = next(iter(dig(obj, "status", "conditions") or ()), {})
    condition = {
        "type": "Ready",
        "status": str(ready.status),
        "reason": str(ready.reason),
        "message": ready.message,
        "lastTransitionTime": datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    if before.get("status") == condition["status"]:
        condition["lastTransitionTime"] = before.get("lastTransitionTime", "")
    status = {"observedGeneration": obj["metadata"]["generation"], "conditions": [condition]}
    if status != obj.get("status"):
        cluster.patch(obj, {"status": status}, status=True)
    if ready.reason not in (*_QUIET, before.get("reason")):
        cluster.event(obj, Event(ready.reason, ready.message))
