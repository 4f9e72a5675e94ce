"""Sort the manifests of a change by what they mean to a preview."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from function import api
from function.api.mesh import MeshSpec
from function.api.objects import dig
from function.api.peering import PEER_FIELDS
from function.api.settings import Settings
from function.api.words import count
from function.manifests import compositions, subjects
from function.manifests.objects import Manifest
from function.manifests.subjects import Subject
from function.plan.types import records
from function.plan.types.records import Owner
from function.preview.cluster import Cluster, mesh_of
from function.preview.gaps import Gap
from function.writers import ack

_DEPTH = 6  # How deep in another kind's spec a peering is looked for.


class Inputs(NamedTuple):
    base: list[Subject] | None
    subjects: list[Subject]
    cluster: Cluster
    gaps: list[Gap]


def read(
    base: Sequence[Manifest] | None,
    manifests: Sequence[Manifest],
    namespace: str,
    spec_paths: Mapping[str, Settings],
) -> Inputs:
    """Return what the manifests hold, or raise ManifestError.

    Args:
        base: The manifests before the change, if they are given.
        manifests: Those after it.
        namespace: For a manifest that names none.
        spec_paths: By kind, settings that say where it carries a peering.
    """

    def key(manifest: Manifest) -> tuple[str, ...]:
        return manifest.group, manifest.kind, manifest.namespace or namespace, manifest.name

    def among(some: Sequence[Manifest], others: Sequence[Manifest]) -> list[Subject]:
        kinds = compositions.read([*others, *some], {})
        kinds.inputs |= {kind: {"": settings} for kind, settings in spec_paths.items()}
        known.update(kinds.inputs, kinds.claimed)
        found = subjects.among(some, namespace, kinds=kinds)
        # A mesh's peerings are its objects, and are planned only with it.
        sides = {Owner(m.namespace or namespace, m.name) for m in some if mesh_of(m)}
        return [subject for subject in found if subject.owner not in sides]

    known: set[str] = set()
    old, new = {key(m): m for m in base or ()}, {key(m): m for m in manifests}
    # A sync does not prune what Crossplane has composed, which a listing of the cluster has too.
    new = {k: m for k, m in old.items() if _is_composed(m)} | new
    before = None if base is None else among(base, manifests)
    after = among(list(new.values()), base or ())
    gaps = []
    for k, manifest in (old | new).items():
        what = f"{manifest.kind} {manifest.name} at {manifest.where()}"
        path = manifest.kind not in known and next(_peerings(manifest), None)
        if path:
            same = k in old and k in new and old[k].body == new[k].body
            way = f"give its Composition, or --spec-path {manifest.kind}={path}"
            gaps.append(Gap(f"{what}, which seems to carry a peering; {way}", not same))
        elif k not in new and _holds_peerings(manifest, [*(before or ()), *after], known):
            gaps.append(Gap(f"what goes with {what}, which is deleted", may_destroy=True))
    given = {subject.owner for subject in (*(before or ()), *after)}
    for mesh, number in Counter(filter(None, map(mesh_of, new.values()))).items():
        if mesh not in given:
            what = f"{count(number, 'peering')} of the PeeringMesh {mesh.name}; give that too"
            gaps.append(Gap(what, may_destroy=base is None))
    return Inputs(before, after, Cluster((old | new).values(), namespace), gaps)


def _is_composed(manifest: Manifest) -> bool:
    metadata = manifest.body["metadata"]
    return bool(metadata.get("ownerReferences") or dig(metadata, "annotations", records.OWNER))


def _holds_peerings(manifest: Manifest, given: Sequence[Subject], kinds: set[str]) -> bool:
    """Tell whether deleting an object that is no subject could cut a peering."""
    if (manifest.group, manifest.kind) == ("", "Namespace"):
        used = {s.owner.namespace or getattr(s.spec, "ack_namespace", "") for s in given}
        meshes = (s.spec for s in given if isinstance(s.spec, MeshSpec))
        return manifest.name in {*used, *(m.namespace for spec in meshes for m in spec.members)}
    if (manifest.group, manifest.kind) == (compositions.GROUP, compositions.DEFINITION):
        own = (api.PEERING, api.NETWORK, api.MESH)
        return dig(manifest.body, "spec", "names", "kind") in (*kinds, *own)
    return manifest.group == ack.GROUP


def _peerings(manifest: Manifest) -> Iterator[str]:
    """Yield the paths at which an object of another kind has what looks like a peering."""

    def search(value: object, path: tuple[str, ...]) -> Iterator[str]:
        if isinstance(value, dict) and len(path) <= _DEPTH:
            yield from [".".join(path)] if value.keys() & PEER_FIELDS else ()
            for name, item in value.items():
                yield from search(item, (*path, str(name)))

    if manifest.group != api.GROUP and not manifest.group.startswith("apiextensions."):
        yield from search(manifest.body.get("spec"), ("spec",))
