"""One reconcile of one ACK object."""

import json
from collections.abc import Mapping
from contextlib import suppress

from function.sandbox.ack import conditions, references
from function.sandbox.ack.kind import Kind, State, SyncError
from function.sandbox.controller import Retry, set_finalizer
from function.sandbox.fields import difference
from function.sandbox.kube import Kube, Object, Ref

MANAGER = "ack-ec2-controller"
PREFIX = "services.k8s.aws/"
RESYNC_SECONDS = 10 * 3600
UNSYNCED_SECONDS = 30


def annotation(obj: Object, name: str) -> str:
    """Return one of ACK's annotations, or an empty string."""
    return str(obj["metadata"].get("annotations", {}).get(PREFIX + name, ""))


class Sync:
    """Takes an object through ACK's steps, and keeps the state that its status will show."""

    def __init__(
        self,
        kube: Kube,
        kind: Kind,
        obj: Object,
        *,
        home: Object,
        default_tags: Mapping[str, str],
        now: str,
    ) -> None:
        self._kube, self._kind, self._obj, self._ref = kube, kind, obj, Ref.of(obj)
        self._default_tags, self._now = default_tags, now
        self._finalizer = f"finalizers.ec2.services.k8s.aws/{obj['kind']}"
        self._managed = self._finalizer in obj["metadata"].get("finalizers", ())
        self._adopted = annotation(obj, "adopted").lower() == "true"
        self._read_only = annotation(obj, "read-only").lower() == "true"
        # A finalizer, such as one restored from a backup, makes ACK ignore the adoption policy.
        self._policy = "" if self._managed or self._adopted else annotation(obj, "adoption-policy")
        status = {key: value for key, value in obj.get("status", {}).items() if key != "conditions"}
        self._state = State(obj.get("spec", {}), status | {"ackResourceMetadata": home})

    def run(self) -> float | None:
        """Reconcile, and return the seconds until the next time."""
        if "deletionTimestamp" in self._obj["metadata"]:
            self._finalize()
            return None
        try:
            self._state = references.resolve(
                self._kube, self._kind, self._ref.namespace, self._state
            )
        except SyncError as error:
            if self._policy != "adopt" and not self._read_only:
                self._report(conditions.unresolved(error, self._now))
                raise Retry from error
        try:
            self._converge()
        except SyncError as error:
            self._report(conditions.outcome(error, self._now, synced=False))
            if error.terminal or error.wait:
                return error.wait
            raise Retry from error
        self._report(conditions.outcome(None, self._now, synced=self._state.synced))
        return RESYNC_SECONDS if self._state.synced else UNSYNCED_SECONDS

    def _converge(self) -> None:
        if self._policy:
            self._take_adoption_fields()
        desired = self._state
        if not self._read_only:
            desired = desired.with_tags({**self._default_tags, **desired.tags})
        if self._kind.id_field not in desired.status:
            if self._adopted or self._read_only:
                # ACK only logs this, so the object stays without a status.
                raise Retry
            self._create(desired)
            return
        latest = self._state = self._kind.read(desired)
        if self._policy == "adopt":
            self._mark_adopted()
            self._save(desired, latest, force=True)
        elif self._read_only:
            return
        elif self._policy:
            self._mark_adopted()
            raise SyncError("adopted resource, requeuing to check for updates")
        else:
            self._update(desired, latest)

    def _take_adoption_fields(self) -> None:
        field = self._kind.id_field
        if self._policy not in ("adopt", "adopt-or-create"):
            raise SyncError(f"unrecognized adoption policy {self._policy}", terminal=True)
        try:
            key = json.loads(annotation(self._obj, "adoption-fields"))[field]
        except (ValueError, KeyError, TypeError):
            if self._policy == "adopt":
                raise SyncError(f"required field missing: {field}", terminal=True) from None
        else:
            self._state = self._state.with_status(**{field: key})

    def _mark_adopted(self) -> None:
        self._set_managed(present=True)
        patch = {"metadata": {"annotations": {f"{PREFIX}adopted": "true"}}}
        self._kube.patch(self._ref, patch, MANAGER)

    def _create(self, desired: State) -> None:
        self._set_managed(present=True)
        try:
            created = self._state = self._kind.create(desired)
        except SyncError:
            self._set_managed(present=False)
            raise
        self._state = self._kind.read(created)
        self._save(desired, created)

    def _update(self, desired: State, latest: State) -> None:
        if not self._managed:
            raise SyncError("Resource already exists", terminal=True)
        reserved = {key: value for key, value in latest.tags.items() if key.startswith("aws:")}
        desired = desired.with_tags(desired.tags | reserved)
        if self._kind.differs(desired, latest):
            self._state = self._kind.update(desired, latest)
            late = [name for name in self._kind.late_fields if name not in desired.spec]
            self._save(desired, self._state.with_spec(**{n: latest.spec.get(n) for n in late}))

    def _finalize(self) -> None:
        if not self._managed:
            return
        retain = self._read_only or annotation(self._obj, "deletion-policy") == "retain"
        if not retain and self._kind.id_field in self._state.status:
            with suppress(SyncError):
                self._state = references.resolve(
                    self._kube, self._kind, self._ref.namespace, self._state
                )
            try:
                self._state = self._kind.read(self._state)
                self._kind.delete(self._state)
            except SyncError as error:
                failure = conditions.failure(error)
                earlier = self._obj["status"].get("conditions", ())
                self._report([*(c for c in earlier if c["type"] != failure["type"]), failure])
                raise Retry from error
        self._set_managed(present=False)

    def _set_managed(self, *, present: bool) -> None:
        self._obj = set_finalizer(self._kube, self._obj, self._finalizer, MANAGER, present=present)

    def _save(self, before: State, after: State, *, force: bool = False) -> None:
        """Write what ACK learnt into the spec. It then owns those fields."""
        before, after = self._cleaned(before), self._cleaned(after)
        if force or self._kind.differs(before, after):
            self._kube.patch(self._ref, {"spec": difference(before.spec, after.spec)}, MANAGER)

    def _cleaned(self, state: State) -> State:
        tags = {
            key: value
            for key, value in state.tags.items()
            if key not in self._default_tags and not key.startswith("aws:")
        }
        return references.unresolve(self._kind, state).with_tags(tags)

    def _report(self, found: list[Object]) -> None:
        status = self._state.status | {"conditions": found}
        if patch := difference(self._obj.get("status", {}), status):
            self._kube.patch_status(self._ref, {"status": patch}, MANAGER)
