"""The XR that a call is about. Reading it never fails, so that any failure can be reported."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.struct_pb2 import Struct

from function import api
from function.api import protection
from function.api.applied import as_written, narrowed
from function.api.common import DeletionPolicy
from function.api.objects import dig, timestamp, without_machinery
from function.api.settings import Settings
from function.api.status import Condition
from function.compose import kinds, needs
from function.compose.call import Call, Past
from function.compose.wire import structs
from function.state.owner import Owner

_TRUTH = {"True": True, "False": False}


@dataclass(frozen=True)
class Xr:
    body: dict[str, Any]
    kind: str | None  # One of the function's own kinds, or None for another's.
    owner: Owner
    # Its call under the last settings, which `decode` keeps here. Most calls find the XR unchanged.
    parsed: list[Call] = field(default_factory=list, compare=False)

    @classmethod
    def read(cls, composite: Struct) -> "Xr":
        xr = structs.to_object(composite, ("crossplane", "resourceRefs"))
        own_group = structs.text(composite, "apiVersion").startswith(f"{api.GROUP}/")
        return cls(xr, xr["kind"] if own_group else None, identify(xr, own_group=own_group))

    def spec(self, settings: Settings) -> tuple[object, str]:
        """Return the spec as it was written, and its path."""
        path = "spec" if self.kind else settings.spec_path
        value = as_written(self.body, *path.split("."))
        return (without_machinery(value) if path == "spec" else value), path

    @property
    def claim_keys(self) -> set[str]:
        """What to require of its claim. Crossplane passes on no deletion, and not all of a spec."""
        claim = dig(self.body, "spec", "claimRef")
        parts = [dig(claim, part) for part in ("kind", "name", "apiVersion")]
        bound = all(parts) and not self.body["metadata"].get("namespace")
        return {needs.CLAIM + "/".join(map(str, parts))} if bound else set()

    def as_claimed(self, claim: dict[str, Any]) -> "Xr":
        """Return the XR with what its claim was given to narrow a choice."""
        spec = narrowed(self.body["spec"], as_written(claim, "spec"))
        same = spec == self.body["spec"]
        return self if same else Xr(self.body | {"spec": spec}, self.kind, self.owner)

    @property
    def uid(self) -> object:
        return self.body["metadata"].get("uid")

    def status_path(self, settings: Settings) -> list[str] | None:
        """Return where the status goes. Another kind has room only if its Input says so."""
        path = "status" if self.kind else settings.status_path
        return path.split(".") if path else None

    def call(self, settings: Settings) -> Call:
        """Return the part of a call that needs no valid spec."""
        generation = self.body["metadata"].get("generation")
        spec, traits = self.spec(settings)[0], kinds.of(self.owner.kind).traits
        # In another XR the field may hold anything, and doubt protects.
        protected = str(dig(spec, protection.FIELD) or False).lower() != "false"
        orphan = dig(spec, "deletionPolicy") == DeletionPolicy.ORPHAN
        return Call(
            traits=traits,
            owner=self.owner,
            namespace=self.owner.namespace or settings.ack_namespace or "",
            settings=settings,
            generation=generation if isinstance(generation, int) else 0,
            past=self._past(settings),
            orphan=orphan or protected or dig(spec, "movedTo") is not None,
            declared_orphan=orphan,
            protected=protected,
            retry=self.annotation(api.RETRY_ANNOTATION),
        )

    def annotation(self, name: str) -> str:
        return str(dig(self.body, "metadata", "annotations", name) or "")[:256]

    def _past(self, settings: Settings) -> Past:
        conditions, since, generation, status = {}, {}, None, None
        with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
            for c in self.body["status"].get("conditions", ()):
                truth = _TRUTH.get(c["status"])
                conditions[c["type"]] = Condition(
                    truth, str(c["reason"]), str(c.get("message", ""))
                )
                since[c["type"]] = timestamp(c.get("lastTransitionTime"))
                if c["type"] == "Ready":
                    generation = c.get("observedGeneration")
        if path := self.status_path(settings):
            model = kinds.of(self.owner.kind).traits.status
            with contextlib.suppress(ValueError):
                status = model.model_validate(dig(self.body, *path))
        return Past(conditions, since, status.observed_generation if status else generation, status)


def identify(xr: dict[str, Any], *, own_group: bool) -> Owner:
    metadata = xr["metadata"]
    # A claim's XR gets a new name after a restore. The claim keeps its own.
    claim = dig(xr, "spec", "claimRef")
    if isinstance(claim, dict) and claim.get("name") and not metadata.get("namespace"):
        return Owner(
            str(claim.get("namespace", "")), str(claim["name"]), str(claim.get("kind", api.CLAIM))
        )
    kind = (
        xr["kind"]
        if own_group or xr["kind"] not in (api.PEERING, api.NETWORK, api.MESH)
        else f"Other{xr['kind']}"
    )
    # A manifest that is rendered locally may name no namespace.
    namespace = metadata.get("namespace") or ("default" if kind == api.PEERING else "")
    return Owner(str(namespace), str(metadata.get("name", "")), kind or "Unknown")
