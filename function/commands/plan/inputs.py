"""Sort the manifests of a change by what they mean to a preview."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from function.api.objects import dig
from function.api.settings import Settings
from function.api.status import Reason
from function.commands.manifests import compositions, xrs
from function.commands.manifests.documents import ManifestError
from function.commands.manifests.objects import Manifest
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.cluster import Cluster, mesh_of
from function.commands.plan.findings import surroundings
from function.commands.plan.findings.gaps import Gap
from function.state import keys
from function.state.owner import Owner
from function.text import count


class Inputs(NamedTuple):
    base: list[DeclaredXr] | None
    xrs: list[DeclaredXr]
    cluster: Cluster
    gaps: list[Gap]
    lacking_network: set[Owner]  # The peerings that a listing shows to be refused for that.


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

    def kinds_of(*sets: Sequence[Manifest]) -> compositions.Kinds:
        kinds = compositions.read(itertools.chain(*sets), {})
        kinds.inputs |= {kind: {"": given} for kind, given in spec_paths.items() if kind not in run}
        return kinds

    def among(some: Sequence[Manifest], kinds: compositions.Kinds) -> list[DeclaredXr]:
        # A mesh's peerings are its objects, and are planned only with it.
        sides = {Owner(m.namespace or namespace, m.name) for m in some if mesh_of(m)}
        return [s for s in xrs.among(some, namespace, kinds=kinds) if s.owner not in sides]

    old, new = {key(m): m for m in base or ()}, {key(m): m for m in manifests}
    # A sync does not prune what Crossplane has composed, which a listing of the cluster has too.
    new = {k: m for k, m in old.items() if _is_composed(m)} | new
    # Where a Composition of either set runs the function, that tells more than a flag.
    either = [compositions.read(some, {}) for some in (base or (), manifests)]
    run = {kind for kinds in either for kind in kinds.inputs if kinds.default(kind)}
    were, are = kinds_of(manifests, base or ()), kinds_of(base or (), manifests)
    after, valid, gaps = among(list(new.values()), are), [], []
    for k, manifest in old.items():
        try:
            among([manifest], were)
            valid.append(manifest)
        except ManifestError as error:  # The change may be what mends it.
            what = f"what {k[1]} {manifest.name} has in AWS, since the base's is invalid: {error}"
            gaps.append(Gap(what, may_destroy=True))
    before = None if base is None else among(valid, were)
    for k in old | new:
        gaps += surroundings.of_object(old.get(k), new.get(k), were, are)
    planned = {are.claimed.get(xr.owner.kind, xr.owner.kind) for xr in after}
    gaps += surroundings.of_compositions(were, are, planned)
    given = {xr.owner for xr in (*(before or ()), *after)}
    for mesh, number in Counter(filter(None, map(mesh_of, new.values()))).items():
        if mesh not in given:
            what = f"{count(number, 'peering')} of the PeeringMesh {mesh.name}; give that too"
            gaps.append(Gap(what, may_destroy=base is None))
    refused = [m for m in (*valid, *new.values()) if _lacks_network(m)]
    lacking = {xr.owner for xr in among(refused, are)}
    return Inputs(before, after, Cluster((old | new).values(), namespace), gaps, lacking)


def _lacks_network(manifest: Manifest) -> bool:
    conditions = dig(manifest.body, "status", "conditions")
    return isinstance(conditions, list) and any(
        dig(each, "reason") == Reason.NETWORK_REQUIRED for each in conditions
    )


def _is_composed(manifest: Manifest) -> bool:
    metadata = manifest.body["metadata"]
    return bool(metadata.get("ownerReferences") or dig(metadata, "annotations", keys.OWNER))
