"""One test's share of the cluster and of AWS."""

import contextlib
import itertools
import time
from collections.abc import Callable

import yaml

from function import api
from function.sandbox.cloud import Call, Cloud, Fault
from function.sandbox.kube import Forbidden, NotFound, Object, Ref
from tests.cluster import ack, aws
from tests.cluster.control_plane import ControlPlane
from tests.cluster.kube import condition
from tests.cluster.waiting import until

_numbers = itertools.count(1)


class Workspace:
    """Makes namespaces, VPCs, objects and faults, and clears them away after the test."""

    def __init__(self, plane: ControlPlane, cloud: Cloud) -> None:
        self.kube = plane.admin
        self.cloud = cloud
        self.plane = plane
        self._namespaces: list[str] = []
        self._applied: dict[Ref, None] = {}
        self._faults: list[Fault] = []
        self._vpcs: list[str] = []
        self.forget_calls()
        self.namespace = self.add_namespace()

    def add_namespace(self, account: str = aws.HOME, name: str = "") -> str:
        """Make a namespace whose ACK objects belong to an account."""
        name = name or f"test-{next(_numbers)}"
        owner = {} if account == aws.HOME else {ack.OWNER: account}
        self.plane.add_namespace(name, owner)
        self._namespaces.append(name)
        return name

    def add_vpc(self, *cidrs: str, account: str = aws.HOME, region: str = aws.REGION) -> str:
        self._vpcs.append(self.cloud.add_vpc(account, region, cidrs))
        return self._vpcs[-1]

    def fail(self, action: str, code: str = "UnauthorizedOperation", **which: object) -> Fault:
        """Make calls fail, as `Cloud.fail` does, until the test ends."""
        self._faults.append(self.cloud.fail(action, code, **which))
        return self._faults[-1]

    def hang(self, action: str, **which: object) -> Fault:
        """Leave calls unanswered, as `Cloud.hang` does, until the test ends."""
        self._faults.append(self.cloud.hang(action, **which))
        return self._faults[-1]

    def distort(self, action: str, change: Callable[[Object], Object | None]) -> Fault:
        """Change what the route controller reads, as `Cloud.distort` does, until the test ends."""
        self._faults.append(self.cloud.distort(action, change, party="writer"))
        return self._faults[-1]

    def apply(self, obj: Object) -> Object:
        """Apply server-side, in the test's namespace unless the object names another."""
        metadata = {"namespace": self.namespace, **obj["metadata"]}
        applied = self.kube.apply({**obj, "metadata": metadata})
        self._applied[Ref.of(applied)] = None
        return applied

    def get(self, obj: Object) -> Object | None:
        """Return an object as it is now."""
        return self.kube.get(Ref.of(obj))

    def wait(self, obj: Object, test: Callable[[Object], object], what: str) -> Object:
        """Return the object once it passes a test. A missing field counts as not yet."""

        def probe() -> Object | None:
            now = self.get(obj)
            with contextlib.suppress(KeyError):
                return now if now and test(now) else None
            return None

        return until(probe, f"{what} on {Ref.of(obj)}")

    def wait_for(self, obj: Object, kind: str, status: str = "True") -> Object:
        """Return the object once one of its conditions has a status."""
        return self.wait(obj, lambda o: condition(o, kind)["status"] == status, f"{kind}={status}")

    def delete(self, obj: Object) -> None:
        """Delete an object, and wait until its finalizers let it go."""
        self.kube.delete(Ref.of(obj))
        until(lambda: self.get(obj) is None, f"{Ref.of(obj)} to go")

    def ack_objects(self) -> list[Object]:
        return [
            obj
            for namespace in self._namespaces
            for kind in ack.KINDS
            for obj in self.kube.list(ack.API_VERSION, kind, namespace)
        ]

    def sets(self) -> list[Object]:
        return self._controlled(api.ROUTE_SET)

    def grants(self) -> list[Object]:
        return self._controlled(api.GRANT)

    def _controlled(self, kind: str) -> list[Object]:
        with contextlib.suppress(NotFound):
            lists = [self.kube.list(api.API_VERSION, kind, n) for n in self._namespaces]
            return [obj for each in lists for obj in each]
        return []

    def calls(self, action: str = "", party: str = "ack") -> list[Call]:
        """Return a party's calls in this test whose action starts with a prefix."""
        calls = self.cloud.calls[self._first_call :]
        return [c for c in calls if c.caller.party == party and c.action.startswith(action)]

    def writes(self, party: str = "ack") -> list[str]:
        """Return the actions by which a party tried to change AWS in this test."""
        reads = ("Describe", "Get", "List", "AssumeRole")
        return [c.action for c in self.calls(party=party) if not c.action.startswith(reads)]

    def forget_calls(self) -> None:
        self._first_call = len(self.cloud.calls)

    def settle(self, seconds: float = 0.3) -> None:
        """Wait until ACK falls silent: its status does not say which generation it has seen."""
        start = time.monotonic()

        def silent() -> bool:
            calls = self.calls()
            recent = calls and self.cloud.clock.now() - calls[-1].time < seconds
            return time.monotonic() - start >= seconds and not recent

        until(silent, "ACK to fall silent")
        # A pause of this process, which also serves AWS, looks like silence. So look again.
        time.sleep(seconds / 2)
        until(silent, "ACK to stay silent")

    def describe(self) -> str:
        """Return the test's objects and ACK's last calls, for the report of a failure."""
        objects = {ref: self.kube.get(ref) for ref in self._applied}
        objects |= {Ref.of(obj): obj for obj in (*self.ack_objects(), *self.sets(), *self.grants())}
        shown = [obj for obj in objects.values() if obj]
        for obj in shown:
            obj["metadata"].pop("managedFields", None)
        calls = [f"{c.action} {c.params} {c.error or ''}"[:300] for c in self.calls()[-20:]]
        return yaml.safe_dump_all(shown, default_flow_style=None, width=160) + "\n".join(calls)

    def clear(self) -> None:
        """Leave nothing that a controller would retry, or a quota count, during later tests."""
        for fault in self._faults:
            fault.clear()
        for ref in self._applied:
            if ref.api_version != ack.API_VERSION:
                until(lambda ref=ref: self._discard(ref), f"{ref} to lose its protection")
                until(lambda ref=ref: self.kube.get(ref) is None, f"{ref} to go")
        until(self._drop_objects, "ACK's objects to go")
        # A sync that is under way would show up among the next test's calls.
        self.settle(0.15)
        with self.cloud.lock:
            for vpc in self._vpcs:
                for peering, state in self.cloud.peerings(vpc).items():
                    if state == "pending-acceptance":
                        self.cloud.reject(peering)

    def try_to_delete(self, ref: Ref) -> bool:
        """Delete an object, and tell whether the API server allowed that."""
        try:
            with contextlib.suppress(NotFound):
                self.kube.delete(ref)
        except Forbidden:
            return False
        return True

    def _discard(self, ref: Ref) -> bool:
        if self.try_to_delete(ref):
            return True
        # Unlike a lifting, Orphan reaches the objects of a peering that is refused.
        self.kube.patch(ref, {"spec": {"deletionProtection": False, "deletionPolicy": "Orphan"}})
        return False

    def _drop_objects(self) -> bool:
        objects = [*self.ack_objects(), *self.sets(), *self.grants()]
        for ref in map(Ref.of, objects):
            with contextlib.suppress(NotFound):
                self.kube.patch(ref, {"metadata": {"finalizers": None}})
                self.kube.delete(ref)
        return not objects
