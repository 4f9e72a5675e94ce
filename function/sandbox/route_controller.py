"""The real route controller's reconciler, on the sandbox's cluster, cloud and clock."""

import math
from collections.abc import Iterable, Mapping

from function import api
from function.api.objects import Object
from function.api.status import Event
from function.controller import hung
from function.controller.cluster import ConflictError
from function.controller.ec2 import Ec2
from function.controller.reconciler import DEFAULT_POLL, Reconciler
from function.sandbox.clients import DirectClients
from function.sandbox.kube import KubeError, Ref
from function.sandbox.world import Sandbox
from function.state import ack

PARTY = "writer"
ROLE = "vpc-peering-writer"


class RouteController:
    """One replica, which always acts. It is also its own `Cluster`.

    Attributes:
        stopped: While true it does nothing.
        events: Those that it has raised, each with its set's name.
    """

    def __init__(self, sandbox: Sandbox, **options: float) -> None:
        self._sandbox, self._kube, self._options = sandbox, sandbox.kube, options
        self.events: list[tuple[str, Event]] = []
        self._sweep_at = math.inf  # Unlike the process, it skips the sweeps that find nothing.
        self.restart()
        sandbox.others.append(self)
        sandbox.kube.watchers.append(self._notice)

    def restart(self) -> None:
        """Start afresh, remembering nothing."""
        sandbox = self._sandbox
        ec2 = Ec2(DirectClients(sandbox.cloud, sandbox.account, PARTY), ROLE, sandbox.clock.now)
        self._reconciler = Reconciler(self, ec2, sandbox.clock.now, **self._options)  # type: ignore[arg-type]  # Numbers only.
        self._ec2, self.stopped = ec2, False
        for obj in (obj for kind in api.CONTROLLED for obj in sandbox.list(kind)):
            self._reconciler.schedule.notice(obj)

    def _notice(self, ref: Ref, obj: Object | None) -> None:
        if obj and ref.kind in api.CONTROLLED:
            self._reconciler.schedule.notice(obj)
        elif obj and ref.kind in ack.COMPOSED and "deletionTimestamp" in obj["metadata"]:
            self._plan_sweep()

    def _plan_sweep(self) -> None:
        interval = hung.POLLS * self._options.get("poll", DEFAULT_POLL)
        self._sweep_at = min(self._sweep_at, self._sandbox.clock.now() + interval)

    def _sweep(self, now: float) -> None:
        self._sweep_at = math.inf
        hung.sweep(self, self._ec2, now)
        if any(hung.deleting(self, kind) for kind in ack.COMPOSED):
            self._plan_sweep()

    def next_due(self) -> float:
        due = () if self.stopped else (*self._reconciler.schedule.due().values(), self._sweep_at)
        return min(due, default=math.inf)

    def step(self) -> bool:
        now = self._sandbox.clock.now()
        due = [vpc for vpc, at in self._reconciler.schedule.due().items() if at <= now]
        for work in self._reconciler.passes(() if self.stopped else due).values():
            work()
        if sweeps := self._sweep_at <= now and not self.stopped:
            self._sweep(now)
        return sweeps or (bool(due) and not self.stopped)

    def listed(self, kind: str, vpc: str) -> Iterable[Object]:
        return [obj for obj in self._sandbox.list(kind) if obj["spec"]["vpcId"] == vpc]

    def objects(self, kind: str, labels: Mapping[str, str | None]) -> Iterable[Object]:
        found = self._kube.list("", kind, labels={k: v for k, v in labels.items() if v is not None})
        return [obj for obj in found if labels.keys() <= obj["metadata"].get("labels", {}).keys()]

    def cluster_id(self) -> str | None:
        return self._kube.cluster_id

    def is_uninstalling(self, kind: str) -> bool:
        return False  # The sandbox deletes no CRD that has objects.

    def patch(self, obj: Object, patch: Object, *, status: bool = False) -> Object:
        guard = {"resourceVersion": obj["metadata"]["resourceVersion"]}
        body = {**patch, "metadata": patch.get("metadata", {}) | guard}
        send = self._kube.patch_status if status else self._kube.patch
        try:
            return send(Ref.of(dict(obj)), body, "route-controller")
        except KubeError as error:
            raise ConflictError(str(error)) from error

    def event(self, obj: Object, event: Event) -> None:
        self.events.append((obj["metadata"]["name"], event))
