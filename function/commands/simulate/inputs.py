"""Sort manifests by what they mean to a simulation, and check each before anything runs."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from function.api.fields import CidrField, Record
from function.api.mesh import MeshMember, MeshSpec
from function.api.metadata import texts
from function.api.network import NetworkSpec
from function.api.objects import without_machinery
from function.api.peering import PeeringSpec
from function.api.settings import Settings, with_input
from function.commands.manifests import compositions
from function.commands.manifests.objects import Manifest, check_metadata, validate
from function.commands.manifests.xrs import governing
from function.compose.mesh import pairs
from function.sandbox.kube import Object, Ref
from function.state import ack

Identity = tuple[str, str, str]


class _AckReference(Record):
    source: compositions.NameRef = Field(alias="from")


class _AckSpec(Record):
    """The fields that the sandbox's ACK takes on trust, as a CRD would have checked them."""

    cidr_blocks: tuple[CidrField, ...] = Field((), alias="cidrBlocks")
    cidr_block: CidrField | None = Field(None, alias="cidrBlock")
    vpc_ref: _AckReference | None = None
    route_table_refs: tuple[_AckReference, ...] = ()
    routes: tuple[dict[str, Any], ...] = ()
    tags: tuple[dict[str, str], ...] = ()


@dataclass(frozen=True)
class Peering:
    """An object that carries a peering's spec."""

    ref: Ref
    spec: PeeringSpec
    settings: Settings

    @property
    def namespace(self) -> str:
        """Where its ACK objects go."""
        return self.ref.namespace or self.settings.ack_namespace or ""

    @property
    def source(self) -> str | None:
        """The source VPC's ID, unless only the running function can tell it."""
        indirect = self.spec.source_vpc_ref or self.spec.source_vpc_selector
        return self.spec.source_vpc_id or (None if indirect else self.settings.source_vpc_id)


@dataclass(frozen=True)
class Mesh:
    """A PeeringMesh, and the member of each VPC that is foreseen to be in it."""

    ref: Ref
    spec: MeshSpec
    vpcs: Mapping[str, MeshMember] = field(default_factory=dict)

    def is_hub(self, member: MeshMember) -> bool:
        return member.name in self.spec.hubs

    def requests(self) -> Iterator[tuple[str, str]]:
        """Yield each pair's requester and accepter."""
        vpcs = sorted(self.vpcs, key=lambda vpc: (self.is_hub(self.vpcs[vpc]), vpc))
        for a, b in itertools.combinations(vpcs, 2):
            if pairs.is_wanted(self.spec, (a, self.vpcs[a].name), (b, self.vpcs[b].name)):
                yield a, b


@dataclass
class Inputs:
    """What the manifests hold."""

    objects: dict[Ref, Object] = field(default_factory=dict)  # As a user would write them.
    peerings: list[Peering] = field(default_factory=list)
    networks: dict[Ref, NetworkSpec] = field(default_factory=dict)
    governing: dict[str, NetworkSpec] = field(default_factory=dict)  # Each VPC's first network.
    meshes: list[Mesh] = field(default_factory=list)
    steps: list[compositions.PipelineStep] = field(default_factory=list)
    claims: dict[tuple[str, str], str] = field(default_factory=dict)  # Each claim's kind of XR.
    ack_ranges: list[CidrField] = field(default_factory=list)  # Those of ACK VPCs.
    ack_tags: list[dict[str, str]] = field(default_factory=list)  # Likewise.
    ignored: list[Manifest] = field(default_factory=list)  # Nothing in the sandbox acts on these.

    @property
    def members(self) -> list[MeshMember]:
        return [member for mesh in self.meshes for member in mesh.spec.members]

    @property
    def namespaces(self) -> set[str]:
        """Those that ACK objects go to."""
        return {
            *(each.namespace for each in self.peerings),
            *(member.namespace for member in self.members),
            *(network.ack_namespace for network in self.networks.values()),
        }


def identity(ref: Ref) -> Identity:
    """Return what makes two manifests one object, whatever their API versions."""
    return ref.kind, ref.namespace, ref.name


def read_sets(sets: Sequence[Sequence[Manifest]], environment: Mapping[str, Any]) -> list[Inputs]:
    """Return what each set holds. Compositions and XRDs stay until a later set replaces them."""
    platform: dict[tuple[str, str], Manifest] = {}
    found: list[Inputs] = []
    created: dict[Ref, int] = {}  # The set in which each network was made.
    for number, manifests in enumerate(sets):
        platform |= {(m.kind, m.name): m for m in manifests if m.group == compositions.GROUP}
        others = (m for m in manifests if m.group != compositions.GROUP)
        known = {identity(ref) for inputs in found for ref in inputs.objects}
        inputs = _read([*platform.values(), *others], environment, known)
        created = {ref: created.get(ref, number) for ref in inputs.networks}
        first = governing((ref.name, created[ref], spec) for ref, spec in inputs.networks.items())
        inputs.governing = {vpc: network.spec for vpc, network in first.items() if network.spec}
        found.append(inputs)
    return found


def joined(sets: Sequence[Inputs]) -> Inputs:
    """Return all that any set names. A peering or a mesh stands once for each set that has it."""
    every = Inputs()
    for inputs in sets:
        every.objects |= inputs.objects
        every.peerings += inputs.peerings
        every.meshes += inputs.meshes
        every.networks |= {r: n for r, n in inputs.networks.items() if r not in every.networks}
        every.steps += (step for step in inputs.steps if step not in every.steps)
        every.claims |= inputs.claims
        every.ack_ranges += inputs.ack_ranges
        every.ignored += [m for m in inputs.ignored if m not in every.ignored]
    return every


def _read(
    manifests: Sequence[Manifest], environment: Mapping[str, Any], known: Collection[Identity]
) -> Inputs:
    """Return what a set holds. An XR of an earlier one is applied even if its peering is gone."""
    kinds = compositions.read(manifests, environment)
    inputs = Inputs(steps=kinds.steps)
    for manifest in (m for m in manifests if m.group == compositions.GROUP):
        if manifest.kind == compositions.COMPOSITION:
            _add(inputs, manifest, namespaced=False)
        elif manifest.kind != compositions.DEFINITION:
            inputs.ignored.append(manifest)

    for manifest in (m for m in manifests if m.group != compositions.GROUP):
        given, spec = kinds.settings(manifest), kinds.spec(manifest)
        namespaced = manifest.kind not in kinds.cluster_scoped
        is_ack = manifest.body["apiVersion"] == ack.API_VERSION
        if not (spec or is_ack or identity(_ref(manifest, namespaced)) in known):
            inputs.ignored.append(manifest)
            continue
        ref = _add(inputs, manifest, namespaced=namespaced, xr=bool(spec))
        if manifest.kind in kinds.claimed:
            inputs.claims[ref.api_version, ref.kind] = kinds.claimed[ref.kind]
        if isinstance(spec, NetworkSpec):
            inputs.networks[ref] = spec
        elif isinstance(spec, MeshSpec):
            inputs.meshes.append(Mesh(ref, spec))
        elif spec:
            inputs.peerings.append(Peering(ref, spec, given or with_input(environment, {})))
        elif is_ack:
            checked = validate(manifest, _AckSpec)
            inputs.ack_ranges += checked.cidr_blocks
            if manifest.kind == ack.VPC:
                inputs.ack_tags.append({t.get("key", ""): t.get("value", "") for t in checked.tags})
    return inputs


def _ref(manifest: Manifest, namespaced: bool) -> Ref:
    namespace = (manifest.namespace or "default") if namespaced else ""
    return Ref(manifest.body["apiVersion"], manifest.kind, namespace, manifest.name)


def _add(inputs: Inputs, manifest: Manifest, *, namespaced: bool, xr: bool = False) -> Ref:
    """Keep an object, less what a cluster that it was exported from has added."""
    check_metadata(manifest, namespaced=namespaced, xr=xr)
    ref = _ref(manifest, namespaced)
    obj = ref.stub()
    for part in ("labels", "annotations"):
        if given := texts(manifest.body["metadata"], part):
            obj["metadata"][part] = given
    spec = manifest.body.get("spec")
    obj["spec"] = without_machinery(spec) if isinstance(spec, dict) else {}
    inputs.objects[ref] = obj
    return ref
