"""Let go of the function's ACK objects whose resource has ended or is gone.

ACK takes no error of EC2's to mean "gone", so it would try to delete such a resource for ever. The
function cannot tell it to stop, since Crossplane runs none for an XR that is deleted.
"""

from crossplane.function import logging

from function.api.objects import Object
from function.aws.clients import ReadError
from function.clock import GRACE, SLOW
from function.controller import cluster
from function.controller.ec2 import Ec2
from function.state import ack, keys, read
from function.state.objects import Observed

POLLS = SLOW  # How many of the controller's poll intervals pass between two sweeps.


def deleting(objects: cluster.Objects, kind: str) -> list[Object]:
    """Return the function's objects of one of ACK's kinds that are being deleted."""
    ours = objects.objects(kind, {keys.SOURCE_LABEL: None})
    return [obj for obj in ours if obj["metadata"].get("deletionTimestamp")]


def sweep(objects: cluster.Objects, ec2: Ec2, now: float) -> None:
    """Remove ACK's finalizer wherever it has nothing left to delete. This only reads AWS."""
    for kind in ack.COMPOSED:
        # An annotation would not wake ACK, which waits up to 1,000 s between its tries.
        finalizer = ack.finalizer(kind)
        for obj in deleting(objects, kind):
            metadata = obj["metadata"]
            finalizers, name = metadata.get("finalizers") or [], metadata["name"]
            log = logging.get_logger().bind(object=f"{kind} {metadata['namespace']}/{name}")
            try:
                if finalizer in finalizers and _is_over(read.observed(obj, kind), ec2, now):
                    rest = [each for each in finalizers if each != finalizer]
                    objects.patch(obj, {"metadata": {"finalizers": rest}})
                    log.info("let the object go, since its resource has ended or is gone")
            except cluster.ClusterError as error:
                cluster.complain(error)
            except (ReadError, *read.UNREADABLE) as error:
                log.warning(f"cannot tell whether its resource has ended: {error}")


def _is_over(obj: Observed, ec2: Ec2, now: float) -> bool:
    # In any account but the one that ACK recorded, a live resource is "not found" too.
    if obj.retain or not (obj.id and obj.account and obj.region):
        return False
    place = ec2.place(obj.account, obj.region)
    # So is a new one, for a moment.
    settled = now >= (obj.id_since or obj.created) + GRACE
    return ec2.has_ended(place, obj.id) or (settled and ec2.is_gone(place, obj.id))
