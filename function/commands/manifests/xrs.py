"""The peerings, networks and meshes among some manifests."""

from collections.abc import Iterable
from typing import NamedTuple

import click

from function import api
from function.api.errors import InvalidError
from function.api.metadata import check_namespace
from function.api.network import NetworkSpec
from function.api.objects import dig, timestamp
from function.api.settings import Settings
from function.commands.manifests.compositions import Kinds
from function.commands.manifests.documents import ManifestError
from function.commands.manifests.objects import Manifest, Spec, check_metadata
from function.compose.wire.xr import identify
from function.policy import networks
from function.state import ack
from function.state.owner import Owner


class DeclaredXr(NamedTuple):
    """An XR or a claim, as its manifest declares it."""

    owner: Owner
    spec: Spec | None  # None: it is invalid, or of another kind.
    where: str | None = None
    retry: str = ""
    input: Settings | None = None  # That of its Composition, if that is known.
    sides_input: Settings | None = None  # Likewise for the VpcPeerings that a mesh composes.
    paused: bool = False

    def settings(self, environment: Settings) -> Settings:
        """Return the settings that it runs under."""
        given = self.input.model_fields_set if self.input else ()
        return environment.model_copy(update={name: getattr(self.input, name) for name in given})


def among(
    manifests: Iterable[Manifest],
    namespace: str,
    *,
    strict: bool = True,
    kinds: Kinds | None = None,
) -> list[DeclaredXr]:
    """Return the XRs, oldest first, or raise ManifestError.

    Args:
        manifests: Those that are not in a cluster yet count as the youngest, in their order.
        namespace: For a manifest that names none.
        strict: With False, there are also XRs with no spec: invalid ones that a cluster has
            accepted, and objects of other kinds, which may carry a peering.
        kinds: Tells which other kinds carry one, and where. Those are returned even with none.
    """
    try:
        check_namespace(namespace or "default")
    except InvalidError as error:
        raise click.UsageError(f"--namespace: {error.cause}") from None
    found: dict[Owner, DeclaredXr] = {}
    kinds = kinds or Kinds()
    for manifest in sorted(manifests, key=_created):
        metadata, given = manifest.body["metadata"], kinds.settings(manifest)
        try:
            spec = kinds.spec(manifest)
            if manifest.group == ack.GROUP:
                check_metadata(manifest)
            if spec is None and strict and not given:
                continue
        except ManifestError:
            if strict or "uid" not in metadata:
                raise
            spec = None
        ours = manifest.group == api.GROUP
        if ours or given:
            namespaced = manifest.kind not in kinds.cluster_scoped
            metadata = metadata | {
                "namespace": (manifest.namespace or namespace) if namespaced else ""
            }
        owner = identify(manifest.body | {"metadata": metadata}, own_group=ours)
        retry = str(dig(metadata, "annotations", api.RETRY_ANNOTATION) or "")
        paused = dig(metadata, "annotations", "crossplane.io/paused") == "true"
        # A claim and its XR are one peering.
        found[owner] = DeclaredXr(
            owner, spec, manifest.where(), retry, given, kinds.default(api.PEERING), paused
        )
    return list(found.values())


def governing(given: Iterable[tuple[str, float, NetworkSpec]]) -> dict[str, networks.Network]:
    """Return the network that governs each VPC, given each one's name, creation and spec."""
    claims: dict[str, list[networks.Network]] = {}
    for name, created, spec in given:
        claims.setdefault(spec.vpc_id, []).append(networks.Network(name, created, spec))
    return {vpc: first for vpc, some in claims.items() if (first := networks.first(some))}


def _created(manifest: Manifest) -> float:
    try:
        return timestamp(str(manifest.body["metadata"]["creationTimestamp"]))
    except (KeyError, ValueError):
        return float("inf")


def networks_of(xrs: Iterable[DeclaredXr]) -> dict[str, networks.Network]:
    """Return the network that governs each VPC, given XRs with the oldest first."""
    aged = ((xr.owner.name, age, xr.spec) for age, xr in enumerate(xrs))
    return governing((name, age, spec) for name, age, spec in aged if isinstance(spec, NetworkSpec))
