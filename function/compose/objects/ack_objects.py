"""How ACK is told to adopt, keep or only read an object of any kind, and how it is woken."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from function.api.objects import Object, dig
from function.compose import clusters, lifecycle, needs
from function.compose.call import VpcView
from function.compose.result import Changes
from function.state import ack, keys
from function.state.objects import Observed

Manifest = dict[str, Any]


def manifest(
    view: VpcView,
    kind: str,
    name: str,
    observed: Observed | None,
    cluster: str | None,
    *,
    retain: bool,
    read_only: bool = False,
    adopt: str | None = None,
) -> Manifest:
    """Return an object with an empty spec. One that is being adopted is never written."""
    notes = {keys.OWNER: str(view.call.owner), ack.REGION: view.region}
    if observed and observed.id:
        # Restored from a backup, without its status, the object must not be created again.
        notes |= {ack.ADOPTED: "true", keys.ID: observed.id}
        if since := observed.id_since or (view.live and view.now):
            notes[keys.ID_SINCE] = str(int(since))
    elif adopt:
        notes[ack.ADOPTION_POLICY] = "adopt"
        notes[ack.ADOPTION_FIELDS] = json.dumps({ack.ID_FIELDS[kind]: adopt})
        retain = read_only = True
    else:
        read_only = False
    if cluster:
        notes[keys.CLUSTER] = cluster
    if view.call.cluster.is_foreign(cluster):
        retain = read_only = True
    # Both are always set, because ACK's defaults and a namespace's annotations could differ.
    notes[ack.DELETION_POLICY] = "retain" if retain else "delete"
    notes[ack.READ_ONLY] = "true" if read_only else "false"
    metadata = {"name": name, "namespace": view.call.namespace, "annotations": notes}
    labels = {"labels": {keys.SOURCE_LABEL: view.vpc.id}}
    return {"apiVersion": ack.API_VERSION, "kind": kind, "metadata": metadata | labels, "spec": {}}


def is_adopting(obj: Manifest) -> bool:
    return ack.ADOPTION_POLICY in obj["metadata"]["annotations"]


def store(obj: Manifest, annotation: str, record: BaseModel) -> None:
    obj["metadata"]["annotations"][annotation] = record.model_dump_json(exclude_defaults=True)


def owned(
    view: VpcView, kind: str, key: str, name: str, observed: Observed | None, tagged: str | None
) -> Manifest | Changes:
    """Return the object of an owned table or endpoint, or what replaces one that is of no use."""
    cluster = clusters.of(view, observed.known_id if observed else tagged, observed)
    if observed is None:
        return manifest(view, kind, name, None, cluster, retain=view.call.orphan, adopt=tagged)
    if observed.deleting:
        return Changes()
    # ACK stopped between making the resource and recording its ID.
    forgotten = tagged and not observed.known_id and (observed.error or observed.is_old(view.time))
    stuck = lifecycle.is_stuck(view, observed)
    if view.live and (forgotten or stuck or lifecycle.has_vanished(view, observed)):
        return lifecycle.let_go(view.call, key, observed, retain=True)
    if stuck:
        return Changes()
    return manifest(
        view, kind, name, observed, cluster, retain=view.call.orphan, adopt=observed.adopting
    )


def lacks(tags: Mapping[str, str], wanted: Iterable[tuple[str, str]]) -> bool:
    return any(tags.get(key) != value for key, value in wanted)


def tag_list(tags: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"key": key, "value": value} for key, value in tags]


def waking_tags(
    view: VpcView, tags: Mapping[str, str], observed: Observed | None, *, drifted: bool
) -> list[dict[str, str]]:
    """Return tags in an order that wakes ACK if AWS has drifted from the object.

    Only a change of the spec wakes it, and the order of tags is a change that means nothing.
    """
    forward = tuple(sorted(tags.items()))
    flip = observed is not None and observed.tags == forward[::-1]
    if (
        drifted
        and view.live
        and observed
        and observed.id
        and not (observed.error or observed.read_only)
    ):
        turn = view.now // (2 * view.call.settings.poll_interval) % 2 == 1
        # Drift that has only just shown does not wait for its turn.
        flip = not flip if needs.is_settled(view.call) else turn
    return tag_list(forward[::-1] if flip else forward)


def is_ours(key: str) -> bool:
    """Tell whether the function sets this label or annotation."""
    return key.startswith((keys.PREFIX, ack.PREFIX))


def differs(desired: Object, observed: Object) -> bool:
    """Tell whether applying an object would change anything."""
    notes = dig(observed, "metadata", "annotations") or {}
    wanted, spec = desired["metadata"]["annotations"], observed.get("spec") or {}
    passing = (keys.ORPHAN, keys.MOVED_TO, keys.RETARGETS)
    gone = (key in notes and key not in wanted for key in passing)
    # ACK's own patches leave an empty list out.
    edits = (spec.get(k, [] if v == [] else None) != v for k, v in desired["spec"].items())
    return lacks(notes, wanted.items()) or any(gone) or any(edits)
