"""Which cluster a resource belongs to. A cluster changes and deletes only its own."""

from collections.abc import Iterator

from function.compose.call import VpcView
from function.state.keys import CLUSTER_TAG, OWNER_TAG
from function.state.objects import Observed
from function.state.owner import Owner
from function.state.records import ConnectionRecord
from function.topology.model import Connection, State


def of(view: VpcView, id_: str | None, observed: Observed | None) -> str | None:
    """Return the ID that a resource and its object are to carry."""
    return view.call.cluster.to_carry(view.vpc.tags_of(id_).get(CLUSTER_TAG) or _recorded(observed))


def of_connection(
    view: VpcView, record: ConnectionRecord, seen: Connection | None, observed: Observed | None
) -> str | None:
    """Likewise, for a peering that may only accept or use what another cluster has requested."""
    if seen is None or record.owns:
        return of(view, seen.id if seen else None, observed)
    cluster = view.call.cluster
    for obj in view.call.neighbours.including(seen.far(view.vpc.id).end.vpc):
        # This cluster runs a copy of the peering that made the connection, and so of this one.
        if obj.known_id == seen.id and obj.record.owns and cluster.is_foreign(obj.cluster):
            return obj.cluster
    if maker := seen.tags.get(OWNER_TAG):
        # Under another name, that cluster does not run a copy of this peering.
        stranger = Owner.from_tag(maker, cluster.operator) is None
        if stranger or (record.accepts and (_recorded(observed) or seen.state is State.PENDING)):
            return cluster.to_carry(_recorded(observed))
    return of(view, seen.id, observed)


def _recorded(observed: Observed | None) -> str | None:
    return observed.cluster if observed else None


def warnings(view: VpcView) -> Iterator[str]:
    call = view.call
    ids = {obj.cluster for obj in call.composed.by_key.values()}
    ids |= {each.cluster for each in call.composed.route_sets.values()}
    for id_ in sorted(filter(call.cluster.is_foreign, filter(None, ids))):
        yield (
            f"what this uses in AWS belongs to the cluster {id_}, so this cluster changes none of"
            " it and deletes no route. If this cluster replaces that one, stop that one's"
            f" controllers, and add {id_} to the setting previousClusterIds"
        )
