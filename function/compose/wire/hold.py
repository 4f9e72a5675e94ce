"""Emit an observed object as it stands. This parses nothing, so it works whatever else failed."""

from collections.abc import Iterable

from google.protobuf.struct_pb2 import Struct

from function.api.common import DeletionPolicy
from function.api.fields import Record
from function.compose.wire import structs
from function.state import ack, keys, owner
from function.state.records import stored

_LEDGER = keys.ledger_key("")
_OURS = (keys.PREFIX, ack.PREFIX)  # Of the labels and annotations that the function sets.
_PEERINGS = (keys.PEER_SIDE_KEY, keys.SIDE_KEY)


def _part(struct: Struct, key: str) -> Struct:
    """Return a field's Struct to write to. This takes half as long as get_or_create_struct."""
    part = struct.fields[key].struct_value
    part.SetInParent()
    return part


def _copy(target: Struct, source: Struct, names: Iterable[str]) -> None:
    into, fields = target.fields, source.fields
    for name in names:
        if (value := fields.get(name)) is not None:
            into[name].CopyFrom(value)


def guard(key: str, desired: Struct, observed: Struct) -> None:
    """Make the apply fail if the object has changed since it was observed.

    So a stale call cannot overwrite a newer one. It can still bring back an object that has gone,
    but that has no ID and is marked adopted, so ACK does nothing with it. The uid would stop that
    too, but Crossplane copies it into the XR's references, which then never settle.
    """
    if key.startswith(_PEERINGS):
        return  # Its status changes often, and it holds nothing but a copy of the spec.
    metadata = desired.fields["metadata"].struct_value
    before = structs.child(observed, "metadata")
    # Making a ledger's object read-only must not lose a race with ACK's updates of its status.
    writable = structs.text(structs.child(before, "annotations"), ack.READ_ONLY) != "true"
    closing = key.startswith(_LEDGER) and writable
    if not closing and (version := structs.text(before, "resourceVersion")):
        metadata["resourceVersion"] = version


def remember(desired: Struct, annotation: str, record: Record) -> None:
    """Set a record that an object keeps whether it is held or planned. An empty one is left out."""
    notes = desired.fields["metadata"].struct_value.fields["annotations"].struct_value
    if (text := stored(record)) != "{}":
        notes[annotation] = text
    else:
        notes.fields.pop(annotation, None)


def hold(
    key: str, desired: Struct, observed: Struct, *, retain: bool | None = None, orphan: bool = False
) -> None:
    """Copy what the function last applied. A ledger's object turns read-only."""
    _copy(desired, observed, ("apiVersion", "kind", "spec"))
    metadata, before = _part(desired, "metadata"), structs.child(observed, "metadata")
    _copy(metadata, before, (name for name in ("name", "namespace") if structs.text(before, name)))
    notes, labels = _part(metadata, "annotations"), _part(metadata, "labels")
    for target, field in ((notes, "annotations"), (labels, "labels")):
        source = structs.child(before, field)
        _copy(target, source, (name for name in source.fields if name.startswith(_OURS)))

    if key.startswith((*_PEERINGS, keys.ROUTE_SET_KEY)):
        spec = _part(desired, "spec")
        spec.fields.pop("crossplane", None)
        if retain is False:
            spec.fields.pop("deletionPolicy", None)
        elif orphan:
            spec["deletionPolicy"] = DeletionPolicy.ORPHAN.value
    elif key.startswith(keys.GRANT_KEY):
        pass  # No policy of a tenant's keeps a grant open.
    elif key.startswith(_LEDGER):
        disown(desired)
    elif orphan and (retain is not False or key.startswith(keys.CONNECTION_KEY)):
        # A table or an endpoint that an edit removes from a protected XR is not retained.
        notes.update({ack.DELETION_POLICY: "retain", keys.ORPHAN: "true"})
        _drop_tag(desired, keys.HERITABLE_TAG)
    elif retain is not None:
        notes[ack.DELETION_POLICY] = "retain" if retain else "delete"
    guard(key, desired, observed)


def disown(desired: Struct) -> None:
    """Have ACK neither change nor delete a held object's resource."""
    notes = _part(_part(desired, "metadata"), "annotations")
    notes.update({ack.READ_ONLY: "true", ack.DELETION_POLICY: "retain"})


def _drop_tag(desired: Struct, key: str) -> None:
    spec = structs.child(desired, "spec").fields
    tags = spec["tags"].list_value.values if "tags" in spec else None
    for tag in list(tags or ()):
        if tags and structs.text(tag.struct_value, "key") == key:
            tags.remove(tag)


def offer(key: str, desired: Struct, heir: owner.Owner) -> None:
    """Mark a held object as waiting for another peering to take it over."""
    metadata, spec = _part(desired, "metadata"), _part(desired, "spec")
    if key.startswith((keys.CONNECTION_KEY, keys.GRANT_KEY)):
        _part(metadata, "annotations")[keys.MOVED_TO] = str(heir)
    elif key.startswith(keys.ROUTE_SET_KEY):
        spec["suspend"] = True
    elif key == keys.PEER_SIDE_KEY:
        spec["movedTo"] = heir.far_side(structs.text(metadata, "namespace"))
