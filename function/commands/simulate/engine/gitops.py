"""A GitOps tool with pruning: it applies a set of manifests, and deletes what the set has lost."""

from collections.abc import Callable

from function import api
from function.api import network, peering
from function.commands.simulate.inputs import Inputs, Mesh, Peering, identity
from function.sandbox.kube import Forbidden, Object, Ref
from function.sandbox.memory import MemoryKube
from function.sandbox.world import USER

Say = Callable[[str, str], None]

_WHO = "sync"
_IMMUTABLE = {api.NETWORK: network.IMMUTABLE, api.MESH: ()}


class GitOps:
    """Keeps a cluster to one set after another."""

    def __init__(self, kube: MemoryKube, first: Inputs, say: Say) -> None:
        self._kube, self._say = kube, say
        # Those that it has applied and not deleted, each as it was last accepted.
        self.objects: dict[Ref, Object] = {}
        self.peerings: dict[Ref, Peering] = {}
        self.networks: dict[Ref, network.NetworkSpec] = {}
        self.meshes: dict[Ref, Mesh] = {}
        self.deleted: dict[Ref, Object] = {}  # By the last sync, as they were just before.
        self.refused: list[str] = []  # Why the API server refused a part of the last sync.
        self._namespaces = _namespaces(first)
        for ref in first.objects:
            self._apply(ref, first)

    def sync(self, inputs: Inputs) -> None:
        """Apply and prune, all before any controller acts. A refusal stops nothing else."""
        self.deleted, self.refused = {}, []
        unwanted = {identity(ref): ref for ref in self.objects}
        for ref, obj in inputs.objects.items():
            known = unwanted.pop(identity(ref), None)
            if known is None:
                self._say(_WHO, f"creates {ref}")
            elif fields := _immutable_edits(self.objects[known], obj):
                are = "are" if fields[1:] else "is"
                cause = f"{', '.join(fields)} {are} immutable; make a new object instead"
                self._refuse(f"cannot change {ref}: {cause}")
                continue
            else:
                if fields := _edits(self.objects[known], obj):
                    self._say(_WHO, f"changes {ref}: {', '.join(fields)}")
                self._forget(known)
            self._apply(ref, inputs)
        for ref in unwanted.values():
            self._delete(ref)
        for name in sorted(self._namespaces - _namespaces(inputs)):
            warning = f"pruning Namespace {name} would delete all that is in it"
            self._say("warning", f"{warning}; that is not simulated")
        self._namespaces = _namespaces(inputs)

    def _apply(self, ref: Ref, inputs: Inputs) -> None:
        self.objects[ref] = inputs.objects[ref]
        if not ref.namespace:
            self._kube.cluster_scoped.add(ref.kind)
        self._kube.apply(self.objects[ref], USER)
        self.peerings |= {p.ref: p for p in inputs.peerings if p.ref == ref}
        self.meshes |= {mesh.ref: mesh for mesh in inputs.meshes if mesh.ref == ref}
        if ref in inputs.networks:
            self.networks[ref] = inputs.networks[ref]

    def _delete(self, ref: Ref) -> None:
        if last := self._kube.get(ref):
            try:
                self._kube.delete(ref)
            except Forbidden as error:
                self._refuse(str(error))
                return
            self._say(_WHO, f"deletes {ref}")
            self.deleted[ref] = last
        self._forget(ref)

    def _forget(self, ref: Ref) -> None:
        for kept in (self.objects, self.peerings, self.networks, self.meshes):
            kept.pop(ref, None)

    def _refuse(self, message: str) -> None:
        self.refused.append(message)
        self._say("refused", message)


def _namespaces(inputs: Inputs) -> set[str]:
    return {manifest.name for manifest in inputs.ignored if manifest.kind == "Namespace"}


def _edits(old: Object, new: Object) -> list[str]:
    """Name the fields of the spec, and the parts of the metadata, that differ."""
    edits = []
    for part in ("spec", "metadata"):
        for name in old[part] | new[part]:
            was, now = old[part].get(name), new[part].get(name)
            if was != now:
                edits.append(name + " (removed)" * (now is None))
    return edits


def _immutable_edits(old: Object, new: Object) -> list[str]:
    """Name the edits that the XRDs' rules refuse. In any other XR the function refuses them."""
    if new["apiVersion"] != api.API_VERSION:
        return []
    fields = _IMMUTABLE.get(new["kind"], peering.IMMUTABLE)
    return [name for name in fields if _stored(old, name) != _stored(new, name)]


def _stored(obj: Object, name: str) -> object:
    default = peering.Role.REQUESTER if name == "role" else None
    return _as_text(obj["spec"].get(name) or default)


def _as_text(value: object) -> object:
    """Quoting a number is no change, and nor is reordering a selector's tags."""
    return {k: _as_text(v) for k, v in value.items()} if isinstance(value, dict) else str(value)
