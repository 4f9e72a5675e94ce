"""What the Compositions and XRDs among some manifests say of the kinds that run this function."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from function import api
from function.api.fields import Record
from function.api.objects import dig
from function.api.peering import PeeringSpec
from function.api.schema import FUNCTION
from function.api.settings import Settings, with_input
from function.commands.manifests.objects import Manifest, Spec, spec_of, validate

GROUP = "apiextensions.crossplane.io"
COMPOSITION, DEFINITION = "Composition", "CompositeResourceDefinition"


class NameRef(Record):
    name: str


class _Kind(Record):
    kind: str


class _TypeRef(_Kind):
    api_version: str


class PipelineStep(Record):
    step: str
    function_ref: NameRef
    input: dict[str, Any] | None = None

    @property
    def is_own(self) -> bool:
        """Whether this function runs the step. A package manager may prefix its name."""
        own_input = dig(self.input, "apiVersion") == api.API_VERSION
        return own_input or self.function_ref.name.endswith(FUNCTION)


class _Composition(Record):
    composite_type_ref: _TypeRef
    pipeline: tuple[PipelineStep, ...] = ()


class _Definition(Record):
    names: _Kind
    claim_names: _Kind | None = None


@dataclass
class Kinds:
    """Kinds of XR and claim."""

    steps: list[PipelineStep] = field(default_factory=list)  # Those of every Composition.
    # By kind and by Composition, the settings of this function's step. None: it has no such step.
    inputs: dict[str, dict[str, Settings | None]] = field(default_factory=dict)
    # The XR kind behind each claim kind.
    claimed: dict[str, str] = field(default_factory=lambda: {api.CLAIM: api.CLAIMED})
    cluster_scoped: set[str] = field(default_factory=lambda: {api.NETWORK, api.MESH, api.CLAIMED})

    def settings(self, xr: Manifest) -> Settings | None:
        """Return the settings under which a Composition runs this function for an XR or claim."""
        kind, spec = self.claimed.get(xr.kind, xr.kind), xr.body.get("spec")
        named = dig(dig(spec, "crossplane") or spec, "compositionRef", "name")
        return self.inputs.get(kind, {}).get(str(named), self.default(kind))

    def spec(self, manifest: Manifest) -> Spec | None:
        """Return the spec that a manifest has or carries, or raise ManifestError."""
        spec, settings = spec_of(manifest), self.settings(manifest)
        if spec or not settings:
            return spec
        path = settings.spec_path.split(".")
        return None if dig(manifest.body, *path) is None else validate(manifest, PeeringSpec, path)

    def default(self, kind: str) -> Settings | None:
        """Return the settings for an XR that names no Composition."""
        return next(filter(None, reversed(self.inputs.get(kind, {}).values())), None)


def read(manifests: Iterable[Manifest], environment: Mapping[str, Any]) -> Kinds:
    """Return the kinds, or raise ManifestError. Of two manifests of one name, the later counts."""
    kinds = Kinds()
    for manifest in (m for m in manifests if m.group == GROUP):
        if manifest.kind == COMPOSITION:
            composition = validate(manifest, _Composition)
            kinds.steps += composition.pipeline
            inputs = kinds.inputs.setdefault(composition.composite_type_ref.kind, {})
            inputs[manifest.name] = None
            if own := [index for index, step in enumerate(composition.pipeline) if step.is_own]:
                given = composition.pipeline[own[-1]].input or {}
                with manifest.checking("spec", "pipeline", own[-1], "input"):
                    inputs[manifest.name] = with_input(environment, given)
        elif manifest.kind == DEFINITION:
            definition = validate(manifest, _Definition)
            default = "LegacyCluster" if manifest.body["apiVersion"].endswith("/v1") else None
            if manifest.body["spec"].get("scope", default) in ("Cluster", "LegacyCluster"):
                kinds.cluster_scoped.add(definition.names.kind)
            if definition.claim_names:
                kinds.claimed[definition.claim_names.kind] = definition.names.kind
    return kinds
