"""The whole sandbox, on one clock."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from function.sandbox.ack import Ack
from function.sandbox.clock import Clock
from function.sandbox.cloud import Cloud
from function.sandbox.crossplane import FUNCTION, Crossplane, Function
from function.sandbox.crossplane.composed import RESOURCE_NAME
from function.sandbox.kube import Object, Ref
from function.sandbox.memory import MemoryKube

ROUND_SECONDS = 0.2
USER = "kubectl"
T = TypeVar("T")


class Actor(Protocol):
    """Something else that works on the sandbox's clock."""

    def next_due(self) -> float: ...

    def step(self) -> bool: ...


class Sandbox:
    """A cluster that runs Crossplane and ACK, and the AWS that it reaches.

    The same seed and the same calls give the same history. Objects that it returns are the stored
    ones: read them, and never change them.
    """

    def __init__(
        self,
        function: Function | None = None,
        account: str = "444455556666",
        seed: int = 0,
        beside: "Sandbox | None" = None,
    ) -> None:
        """With `beside`, it is a second cluster in that one's AWS, and runs whenever that does."""
        self.account = account
        self.clock: Clock = beside.clock if beside else Clock()
        self.cloud: Cloud = beside.cloud if beside else Cloud(self.clock, seed)
        self.kube = MemoryKube(self.clock, seed)
        self.ack = Ack(self.kube, self.cloud, account)
        self.crossplane = Crossplane(self.kube, self.clock, seed)
        self.others: list[Actor] = []
        self.kube.watchers += [self.crossplane.notice, self.ack.notice]
        if beside:
            beside.others.append(self)
        if function is not None:
            self.crossplane.functions[FUNCTION] = function

    def apply(self, *manifests: Object) -> None:
        """Apply manifests server-side, as a user whose namespace is "default"."""
        for manifest in manifests:
            spec = manifest.get("spec") or {}
            defines = manifest["kind"] == "CompositeResourceDefinition"
            if defines and spec.get("scope") in ("Cluster", "LegacyCluster"):
                self.kube.cluster_scoped.add(spec["names"]["kind"])
            metadata = {"namespace": "default"} | manifest["metadata"]
            self.kube.apply(manifest | {"metadata": metadata}, USER)

    def get(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        return self.kube.get(Ref("", kind, namespace or "default", name))

    def list(self, kind: str, namespace: str | None = None) -> Sequence[Object]:
        """Return a kind's objects, of every namespace unless one is named."""
        return () if kind in self.kube.undefined else self.kube.list("", kind, namespace or "")

    def delete(self, kind: str, name: str, namespace: str | None = None) -> None:
        self.kube.delete(Ref("", kind, namespace or "default", name))

    def step(self) -> bool:
        """Run one round of whatever is due. Return whether anything was."""
        worked = self.crossplane.step() | self.ack.step() | self.kube.collect_garbage()
        worked |= any([other.step() for other in self.others])  # noqa: C419 - each must step.
        if worked:
            self.clock.advance(ROUND_SECONDS)
        return worked

    def next_due(self) -> float:
        actors: list[Actor] = [self.crossplane, self.ack, *self.others]
        return min(actor.next_due() for actor in actors)

    def run(self, seconds: float, after_step: Callable[[], object] | None = None) -> None:
        """Let time pass, calling `after_step` after each round that did work."""
        end = self.clock.now() + seconds
        while self.clock.now() < end:
            if self._advance(end) and after_step:
                after_step()

    def run_until(self, predicate: Callable[[], T], timeout: float = 600) -> T:
        """Run until the predicate returns something true, and return that."""
        end = self.clock.now() + timeout
        while not (result := predicate()):
            if self.clock.now() >= end:
                lines = [f"still waiting after {timeout:g} s of sandbox time", *self._unsettled()]
                raise TimeoutError("\n".join(lines))
            self._advance(end)
        return result

    def restore(self, keep_finalizers: bool = True, keep_composed: bool = True) -> None:
        """Replace the cluster with one restored from a backup that has no status. AWS stays."""
        kept = ["name", "namespace", "labels", "annotations", *["finalizers"] * keep_finalizers]
        backup = []
        for obj in self.kube.objects():
            metadata = obj["metadata"]
            is_composed = RESOURCE_NAME in metadata.get("annotations", {})
            if "deletionTimestamp" in metadata or (is_composed and not keep_composed):
                continue
            saved = {key: metadata[key] for key in kept if key in metadata}
            backup.append(obj | {"metadata": saved, "status": None})
        self.kube.reload(backup)

    def _advance(self, end: float) -> bool:
        """Run a round, or if idle jump to when there is work."""
        if self.step():
            return True
        due = min(self.next_due(), end)
        self.clock.advance(max(due - self.clock.now(), 0))
        return False

    def _unsettled(self) -> Sequence[str]:
        """Describe each condition that might explain a wait."""
        errors = ("ACK.Recoverable", "ACK.Terminal")
        return [
            f"  {Ref.of(obj)}: {item['type']}={item['status']} "
            f"{item.get('reason', '')} {item.get('message', '')}".rstrip()
            for obj in self.kube.objects()
            for item in obj.get("status", {}).get("conditions", ())
            if item["status"] != "True" or item["type"] in errors
        ]
