"""Decide how ACK is to treat a resource: adopt, keep or only read it, and when to look again."""

from collections.abc import Iterable, Mapping

from function.compose import clusters, lifecycle, needs
from function.compose.call import VpcView
from function.compose.desired import AckObject
from function.compose.result import Changes
from function.state.objects import Observed, Tags


def resource(
    view: VpcView,
    name: str,
    observed: Observed | None,
    cluster: str | None,
    tags: Mapping[str, str],
    *,
    retain: bool,
    read_only: bool = False,
    adopt: str | None = None,
    drifted: bool = False,
) -> AckObject:
    """Return what ACK is told. What is being adopted, or is another cluster's, is never written."""
    id_ = observed.id if observed else None
    since = (observed.id_since or (view.live and view.now)) if observed and id_ else None
    adopt = None if id_ else adopt
    untouched = bool(adopt) or view.call.cluster.is_foreign(cluster)
    return AckObject(
        name,
        view.vpc.id,
        view.region,
        _waking(view, tags, observed, drifted=drifted),
        cluster,
        retain=retain or untouched,
        read_only=(read_only and bool(id_)) or untouched,
        id=id_,
        id_since=int(since) if since else None,
        adopt=adopt,
    )


def owned(
    view: VpcView,
    name: str,
    observed: Observed | None,
    tagged: str | None,
    tags: Mapping[str, str],
    *,
    drifted: bool,
) -> AckObject:
    """Likewise for an owned table or endpoint, given the one in AWS that has its ownership tag."""
    cluster = clusters.of(view, observed.known_id if observed else tagged, observed)
    adopt, retain = observed.adopting if observed else tagged, view.call.orphan
    return resource(
        view, name, observed, cluster, tags, retain=retain, adopt=adopt, drifted=drifted
    )


def unusable(
    view: VpcView, key: str, observed: Observed | None, tagged: str | None
) -> Changes | None:
    """Return what becomes of an owned table's or endpoint's object, if it is of no use."""
    if observed is None:
        return None
    if observed.deleting:
        return Changes()
    # ACK stopped between making the resource and recording its ID.
    forgotten = tagged and not observed.known_id and (observed.error or observed.is_old(view.time))
    stuck = lifecycle.is_stuck(view, observed)
    if view.live and (forgotten or stuck or lifecycle.has_vanished(view, observed)):
        return lifecycle.let_go(view.call, key, observed, retain=True)
    return Changes() if stuck else None


def lacks(tags: Mapping[str, str], wanted: Iterable[tuple[str, str]]) -> bool:
    return any(tags.get(key) != value for key, value in wanted)


def _waking(
    view: VpcView, tags: Mapping[str, str], observed: Observed | None, *, drifted: bool
) -> Tags:
    """Return tags in an order that wakes ACK if AWS has drifted from the object.

    Only a change of the spec wakes it, and the order of tags is a change that means nothing.
    """
    forward = tuple(sorted(tags.items()))
    flip = observed is not None and observed.tags == forward[::-1]
    asleep = observed and observed.id and not (observed.error or observed.read_only)
    if drifted and view.live and asleep:
        turn = view.now // (2 * view.call.settings.poll_interval) % 2 == 1
        # Drift that has only just shown does not wait for its turn.
        flip = not flip if needs.is_settled(view.call) else turn
    return forward[::-1] if flip else forward
