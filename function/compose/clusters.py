"""Which cluster a resource belongs to. A cluster changes and deletes only its own."""

from collections.abc import Iterator

from function.compose.call import VpcView
from function.state.keys import CLUSTER_TAG, OWNER_TAG
from function.state.objects import Observed, ObservedConnection
from function.state.owner import Owner
from function.state.records import ConnectionRecord
from function.topology.model import Connection, State


def of(view: VpcView, id_: str | None, observed: Observed | None) -> str | None:
    """Return the ID that a resource and its object are to carry."""
    return view.call.cluster.to_carry(view.vpc.tags_of(id_).get(CLUSTER_TAG) or _recorded(observed))


def of_connection(
    view: VpcView,
    record: ConnectionRecord,
    seen: Connection | None,
    observed: ObservedConnection | None,
) -> str | None:
    """Likewise, for a peering that may only accept or use what another cluster has requested."""
    peer = seen.far(view.vpc.id).end.vpc if seen and not record.owns else None
    for obj in view.call.neighbours.including(peer) if peer else ():
        # This cluster runs a copy of the peering that made the connection, and so of this one.
        if (
            seen
            and obj.known_id == seen.id
            and obj.record.owns
            and view.call.cluster.is_foreign(obj.cluster)
        ):
            return obj.cluster
    maker = seen.tags.get(OWNER_TAG) if seen and not record.owns else None
    if seen and maker:
        # Under another name, that cluster does not run a copy of this peering.
        stranger = Owner.from_tag(maker, view.call.settings.operator_name) is None
        if stranger or (record.accepts and (_recorded(observed) or seen.state is State.PENDING)):
            return view.call.cluster.to_carry(_recorded(observed))
    return of(view, seen.id if seen else None, observed)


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
