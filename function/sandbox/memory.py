"""A Kubernetes API server and its garbage collector, in memory."""

import random
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from function.sandbox.clock import Clock, timestamp
from function.sandbox.fields import Fields, Path, clone, flatten, merge, unflatten
from function.sandbox.kube import Conflict, Forbidden, Invalid, NotFound, Object, Ref
from function.sandbox.validation import check_metadata

CLUSTER_SCOPED = (
    *("PeeringNetwork", "PeeringMesh", "XVpcPeering"),
    *("Namespace", "ClusterRole", "ClusterRoleBinding"),
    *("Composition", "CompositeResourceDefinition", "Function", "DeploymentRuntimeConfig"),
)
_CRD = "CustomResourceDefinition"
_INSTALLED = (("Namespace", "kube-system"), ("EnvironmentConfig", "function-vpc-peering"))
SERVER_FIELDS = ("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")
UNOWNED: frozenset[Path] = frozenset(
    [("apiVersion",), ("kind",), ("status",)]
    + [("metadata", name) for name in ("name", "namespace", *SERVER_FIELDS)]
)

Owners = dict[tuple[str, str], frozenset[Path]]  # by manager and operation


@dataclass(frozen=True)
class _Entry:
    obj: Object
    fields: Fields
    owners: Owners


class MemoryKube:
    """A `Kube`. Kinds are told apart by name alone, and no schema is applied.

    Attributes:
        on_write: Called with each changed object before it is stored. A hook may raise `Invalid`.
        deletion_policies: The admission policies that are installed. Each may return a refusal.
        watchers: Called after each change, with the address and the object (None once it is gone).
        cluster_scoped: The kinds that have no namespace.
        undefined: The kinds whose CRD is not installed. Every other has one, with only its name.
        cluster_id: The UID of kube-system. None: the roles that may read it are not installed.
    """

    def __init__(self, clock: Clock, seed: int = 0) -> None:
        self.on_write: list[Callable[[Object], object]] = []
        self.deletion_policies: list[Callable[..., str | None]] = []
        self.watchers: list[Callable[[Ref, Object | None], None]] = []
        self.cluster_scoped = set(CLUSTER_SCOPED)
        self.undefined: set[str] = set()
        self.cluster_id: str | None = None
        self._clock = clock
        self._random = random.Random(f"kube-{seed}")
        self._version = 0
        self._entries: dict[str, dict[tuple[str, str], _Entry]] = defaultdict(dict)
        self._history: dict[str, dict[tuple[str, str], list[tuple[float, Object | None]]]]
        self._history = defaultdict(dict)
        self._uids: set[str] = set()
        self._dependents: dict[str, set[Ref]] = defaultdict(set)
        self._suspects: set[Ref] = set()
        self._ending: set[str] = set()  # Namespaces that are being deleted.

    def get(self, ref: Ref, at: float | None = None) -> Object | None:
        """Return an object, as it was at a time if one is given."""
        if ref.kind == _CRD or (ref.kind, ref.name) in _INSTALLED:
            return self._installed(ref)
        if at is None:
            entry = self._entry(ref)
            return entry.obj if entry else None
        versions = reversed(self._history[ref.kind].get(self._key(ref), []))
        return next((obj for time, obj in versions if time <= at), None)

    def list(
        self,
        api_version: str,
        kind: str,
        namespace: str = "",
        labels: Mapping[str, str] | None = None,
        at: float | None = None,
    ) -> Sequence[Object]:
        """Return the matching objects, sorted by namespace and name."""
        self._check_defined(kind)
        keys = self._entries[kind] if at is None else self._history[kind]
        everywhere = not namespace or kind in self.cluster_scoped
        found = (
            self.get(Ref(api_version, kind, *key), at)
            for key in sorted(keys)
            if everywhere or key[0] == namespace
        )
        wanted = (labels or {}).items()
        return [obj for obj in found if obj and wanted <= obj["metadata"].get("labels", {}).items()]

    def objects(self) -> Sequence[Object]:
        """Return every object of every kind."""
        return [entry.obj for entries in self._entries.values() for entry in entries.values()]

    def apply(self, obj: Object, manager: str) -> Object:
        ref = Ref.of(obj)
        entry = self._entry(ref)
        if entry is None and obj["metadata"].get("uid"):
            raise Conflict(f"cannot apply {ref}: it names a uid, and no such object exists")
        body = {key: value for key, value in obj.items() if key != "status"}
        return self._apply(entry or self._blank(ref), body, (manager, "Apply"))

    def apply_status(self, obj: Object, manager: str) -> Object:
        entry = self._existing(Ref.of(obj))
        _check_preconditions(entry.obj, obj)
        return self._apply(entry, {"status": obj.get("status")}, (manager, "ApplyStatus"))

    def patch(self, ref: Ref, patch: Object, manager: str) -> Object:
        body = {key: value for key, value in patch.items() if key != "status"}
        return self._patch(self._existing(ref), body, manager)

    def patch_status(self, ref: Ref, patch: Object, manager: str) -> Object:
        entry = self._existing(ref)
        _check_preconditions(entry.obj, patch)
        return self._patch(entry, {"status": patch.get("status", {})}, manager)

    def delete(self, ref: Ref) -> None:
        entry = self._existing(ref)
        for policy in self.deletion_policies:
            if refusal := policy(entry.obj, namespace_ends=self._key(ref)[0] in self._ending):
                raise Forbidden(refusal)
        if ref.kind == "Namespace":
            self._ending.add(ref.name)
            return
        if "deletionTimestamp" not in entry.obj["metadata"]:
            mark = {("metadata", "deletionTimestamp"): timestamp(self._clock.now())}
            self._commit(entry, entry.fields | mark, entry.owners)

    def collect_garbage(self) -> bool:
        """Delete, in no order, the objects whose owners are all gone. Return whether any were."""
        suspects, self._suspects = sorted(self._suspects), set()
        self._random.shuffle(suspects)
        version = self._version
        for ref in suspects:
            owners = _owner_uids(obj) if (obj := self.get(ref)) else []
            if owners and self._uids.isdisjoint(owners):
                try:
                    self.delete(ref)
                except Forbidden:
                    self._suspects.add(ref)
        for namespace in sorted(self._ending):
            self._empty(namespace)
        return self._version != version

    def _empty(self, namespace: str) -> None:
        """Delete what a deleted namespace holds, and the namespace once it holds nothing."""
        refs = [ref for ref in map(Ref.of, self.objects()) if ref.namespace == namespace]
        for ref in refs:
            with suppress(Forbidden):
                self.delete(ref)
        if not refs:
            self._ending.remove(namespace)
            self._publish(Ref("v1", "Namespace", "", namespace), None)

    def reload(self, objects: Iterable[Object]) -> None:
        """Become a new cluster that holds these objects, with no manager owning any field."""
        for obj in self.objects():
            self._publish(Ref.of(obj), None)
        self._history.clear()
        self._ending.clear()
        for obj in objects:
            entry = self._blank(Ref.of(obj))
            self._commit(entry, entry.fields | _ownable(flatten(obj)), {})

    def owners(self, ref: Ref) -> Owners:
        """Return the fields of an object that each manager owns."""
        return self._existing(ref).owners

    def load(self, stored: Sequence[tuple[Object, Owners]]) -> None:
        """Add objects just as another API server stored them, with the owners of their fields."""
        # An object whose owner came later in the list would never be collected with it.
        self._uids.update(obj["metadata"]["uid"] for obj, _ in stored)
        for obj, owners in stored:
            self._version = max(self._version, int(obj["metadata"]["resourceVersion"]))
            self._publish(Ref.of(obj), _Entry(obj, flatten(obj), owners))

    def _key(self, ref: Ref) -> tuple[str, str]:
        return "" if ref.kind in self.cluster_scoped else ref.namespace, ref.name

    def _entry(self, ref: Ref) -> _Entry | None:
        return self._entries[ref.kind].get(self._key(ref))

    def _existing(self, ref: Ref) -> _Entry:
        entry = self._entry(ref)
        if entry is None:
            raise NotFound(f"{ref} not found")
        return entry

    def _installed(self, ref: Ref) -> Object | None:
        """Return an object that comes with the cluster or the install, and is never listed."""
        if ref.kind == _CRD:
            there = not any(ref.name.startswith(f"{kind.lower()}s.") for kind in self.undefined)
        elif not (there := self.cluster_id is not None) and ref.kind == "Namespace":
            raise Forbidden(f"cannot get {ref}: no role allows that")
        id_ = self.cluster_id or ""
        metadata = {"name": ref.name, "uid": id_, "resourceVersion": id_}
        return ref.stub() | {"metadata": metadata} if there else None

    def _check_defined(self, kind: str) -> None:
        if kind in self.undefined:
            raise NotFound(f'no matches for kind "{kind}"')

    def _blank(self, ref: Ref) -> _Entry:
        """Return what an object is before its first write: an identity, and no version."""
        self._check_defined(ref.kind)
        if not ref.namespace and ref.kind not in self.cluster_scoped:
            raise Invalid(f"{ref} is invalid: metadata.namespace: Required value")
        if self._key(ref)[0] in self._ending:
            raise Forbidden(f"cannot create {ref}: its namespace is being terminated")
        obj = ref._replace(namespace=self._key(ref)[0]).stub()
        obj["metadata"] |= {
            "uid": str(uuid.UUID(int=self._random.getrandbits(128), version=4)),
            "creationTimestamp": timestamp(self._clock.now()),
            "generation": 1,
        }
        return _Entry(obj, flatten(obj), {})

    def _apply(self, entry: _Entry, body: Object, owner: tuple[str, str]) -> Object:
        _check_preconditions(entry.obj, body)
        applied = _ownable(flatten(body))
        changed = {p: clone(value) for p, value in applied.items() if entry.fields.get(p) != value}
        others = {key: paths.difference(changed) for key, paths in entry.owners.items()}
        dropped = others.pop(owner, frozenset()).difference(applied, *others.values())
        fields = {path: value for path, value in entry.fields.items() if path not in dropped}
        return self._commit(entry, fields | changed, others | {owner: frozenset(applied)})

    def _patch(self, entry: _Entry, patch: Object, manager: str) -> Object:
        _check_preconditions(entry.obj, patch)
        fields = {path: value for path, value in entry.fields.items() if path in UNOWNED}
        fields |= _ownable(flatten(merge(entry.obj, clone(patch))))
        changed = {path for path, value in fields.items() if entry.fields.get(path) != value}
        owners = {key: paths.intersection(fields) - changed for key, paths in entry.owners.items()}
        owners[manager, "Update"] = owners.get((manager, "Update"), frozenset()) | changed
        return self._commit(entry, fields, owners)

    def _commit(self, entry: _Entry, fields: Fields, owners: Owners) -> Object:
        old, ref = entry.obj, Ref.of(entry.obj)
        stored = "resourceVersion" in old["metadata"]
        obj = old if stored and fields == entry.fields else unflatten(fields)
        if stored and obj == old:
            self._entries[ref.kind][self._key(ref)] = _Entry(old, entry.fields, owners)
            return old
        metadata = obj["metadata"]
        if metadata != old["metadata"] or not stored:
            check_metadata(obj)
        metadata["generation"] += stored and _intent(obj) != _intent(old)
        metadata["resourceVersion"] = str(self._version + 1)
        if "deletionTimestamp" in metadata and not metadata.get("finalizers"):
            self._publish(ref, None)
            return obj
        for hook in self.on_write:
            hook(obj)
        self._publish(ref, _Entry(obj, flatten(obj), owners))
        return obj

    def _publish(self, ref: Ref, entry: _Entry | None) -> None:
        self._version += 1
        key, obj = self._key(ref), entry.obj if entry else None
        if entry is None:
            uid = self._entries[ref.kind].pop(key).obj["metadata"]["uid"]
            self._uids.remove(uid)
            self._suspects |= self._dependents.pop(uid, set())
        else:
            self._entries[ref.kind][key] = entry
            self._uids.add(entry.obj["metadata"]["uid"])
            for uid in _owner_uids(entry.obj):
                (self._dependents[uid] if uid in self._uids else self._suspects).add(ref)
        self._history[ref.kind].setdefault(key, []).append((self._clock.now(), obj))
        for watcher in self.watchers:
            watcher(ref, obj)


def _ownable(fields: Fields) -> Fields:
    return {path: value for path, value in fields.items() if path not in UNOWNED}


def _owner_uids(obj: Object) -> list[str]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences", ())]


def _intent(obj: Object) -> tuple[Object, bool]:
    """Return the part of an object whose change is a new generation."""
    body = {key: value for key, value in obj.items() if key not in ("metadata", "status")}
    return body, "deletionTimestamp" in obj["metadata"]


def _check_preconditions(stored: Object, sent: Object) -> None:
    for name in ("uid", "resourceVersion"):
        wanted, actual = sent.get("metadata", {}).get(name), stored["metadata"].get(name)
        if wanted and actual and wanted != actual:
            raise Conflict(f"cannot change {Ref.of(stored)}: its {name} is no longer {wanted}")
