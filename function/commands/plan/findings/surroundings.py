"""Changes that can cut a peering though its own manifest stays. A preview only names them."""

from collections.abc import Iterator, Mapping, Sequence

from function import api
from function.api.objects import dig
from function.api.peering import PEER_FIELDS
from function.commands.manifests import compositions, objects
from function.commands.manifests.compositions import Kinds
from function.commands.manifests.objects import Manifest
from function.commands.plan.findings.gaps import Gap
from function.state import ack
from function.text import listed

_DEPTH = 6  # How deep in another kind's spec a peering is looked for.
_CHOICES = ("compositionRef", "compositionSelector")


def of_files(base: Sequence[str], paths: Sequence[str], *, recursive: bool) -> Iterator[Gap]:
    """Tell of the files in the given folders that a sync may act on, and that were not read."""
    old, new = (objects.passed_over(each, recursive=recursive) for each in (base, paths))
    names = sorted({*old, *new})
    built = [name for name in names if name.name in objects.KUSTOMIZATIONS]
    deeper = [name for name in names if name not in built]
    for some, way in ((built, "give what `kustomize build` prints"), (deeper, "give --recursive")):
        changed = [name for name in some if old.get(name) != new.get(name)]
        if some:
            what = f"the change to {listed(changed)}" if changed else listed(some)
            what += f", which plan does not read; {way}"
            yield Gap(what, may_destroy=bool(changed), unread=bool(changed))


def of_object(old: Manifest | None, new: Manifest | None, before: Kinds, after: Kinds) -> list[Gap]:
    """Tell of what one object's change may do to peerings, given the kinds of either set."""
    manifest = new or old
    assert manifest is not None
    what = f"{manifest.kind} {manifest.name} at {manifest.where()}"
    known = {*before.inputs, *before.claimed, *after.inputs, *after.claimed}
    if manifest.kind not in known and (path := next(_peerings(manifest), None)):
        same = old and new and old.body == new.body
        way = f"give its Composition, or --spec-path {manifest.kind}={path}"
        what += f", which seems to carry a peering; {way}"
        return [Gap(what, may_destroy=not same, unread=not same)]
    if new is None and _holds_peerings(manifest, known):
        return [Gap(f"what goes with {what}, which is deleted", may_destroy=True)]
    if old and new and new.group != api.GROUP and before.settings(old):
        choice, given = _choice(new), after.inputs.get(after.claimed.get(new.kind, new.kind), {})
        if choice not in ({}, _choice(old)) and dig(choice, _CHOICES[0], "name") not in given:
            way = "give that one, and name it in compositionRef"
            return [Gap(f"whether the new Composition of {what} keeps its peering; {way}", True)]
    return []


def of_compositions(before: Kinds, after: Kinds, planned: set[str]) -> Iterator[Gap]:
    """Tell of edits to the function's step. They reach XRs whose manifests are elsewhere too."""
    for kind, inputs in before.inputs.items():
        for name, was in inputs.items():
            now = after.inputs.get(kind, {}).get(name, was)
            if was and now != was:
                edit = "is edited" if now else "is removed"
                what = f"any other {kind}: the function's step in the Composition {name} {edit}"
                yield Gap(what, may_destroy=now is None or kind not in planned)


def _choice(xr: Manifest) -> Mapping[str, object]:
    """Return how an XR or a claim chooses its Composition."""
    spec = dig(xr.body, "spec", "crossplane") or xr.body.get("spec")
    return {field: dig(spec, field) for field in _CHOICES if dig(spec, field)}


def _holds_peerings(manifest: Manifest, kinds: set[str]) -> bool:
    """Tell whether deleting an object that is no XR could cut a peering."""
    if (manifest.group, manifest.kind) == (compositions.GROUP, compositions.DEFINITION):
        own = (api.PEERING, api.NETWORK, api.MESH)
        return dig(manifest.body, "spec", "names", "kind") in (*kinds, *own)
    return manifest.group == ack.GROUP or (manifest.group, manifest.kind) == ("", "Namespace")


def _peerings(manifest: Manifest) -> Iterator[str]:
    """Yield the paths at which an object of another kind has what looks like a peering."""

    def search(value: object, path: tuple[str, ...]) -> Iterator[str]:
        if isinstance(value, dict) and len(path) <= _DEPTH:
            yield from [".".join(path)] if value.keys() & PEER_FIELDS else ()
            for name, item in value.items():
                yield from search(item, (*path, str(name)))

    if manifest.group != api.GROUP and not manifest.group.startswith("apiextensions."):
        yield from search(manifest.body.get("spec"), ("spec",))
