"""Which VPCs have sets or grants, and when each is next looked at."""

import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from function import api
from function.api.grant import VpcAddress
from function.api.objects import Object
from function.aws import batches
from function.aws.clients import Place
from function.controller import metrics
from function.controller.attempts import Attempt
from function.controller.pace import Pace
from function.state.route_sets import RouteSet, Slot
from function.topology.model import End, TableRoute

Key = tuple[str, str]  # A set's or a grant's namespace and name.


@dataclass
class GrantMemory:
    """By a rule's key, or a zone's ID."""

    attempts: dict[str, Attempt] = field(default_factory=dict)
    lacking: dict[str, float] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)  # Connections.
    not_ready: set[tuple[str, ...]] = field(default_factory=set)  # Its metrics' labels.
    overdue: set[tuple[str, ...]] = field(default_factory=set)


@dataclass
class Memory:
    """What is kept between the passes over one VPC."""

    due: float = 0
    size: int = batches.UNKNOWN
    place: Place | None = None
    pace: Pace | None = None
    parsed: dict[object, RouteSet] = field(default_factory=dict)  # By version, while it is busy.
    busy: bool = False  # The last pass left writes to make.
    gone: set[str] = field(default_factory=set)
    attempts: dict[TableRoute, Attempt] = field(default_factory=dict)
    lacking: dict[Slot, float] = field(default_factory=dict)
    unstored: dict[Key, tuple[float, str]] = field(default_factory=dict)  # Until when, and why.
    not_ready: set[tuple[str, ...]] = field(default_factory=set)  # Its metric's labels.
    grants: GrantMemory = field(default_factory=GrantMemory)


class _Known(NamedTuple):
    vpc: End
    version: tuple[object, ...]  # It changes when a pass is needed.


class Schedule:
    """A watch only tells this when to look. Each pass lists its sets anew, so none is stale."""

    def __init__(self, own_account: Callable[[], str | None]) -> None:
        self._own_account = own_account
        self._known: dict[tuple[str, Key], _Known] = {}  # With its kind.
        self._memories: dict[End, Memory] = {}
        self._lock = threading.RLock()

    def _name(self, vpc: End) -> End:
        """Return one name for a VPC, whether or not a set spells out the controller's account."""
        return replace(vpc, account=None) if self._own_account() in (None, vpc.account) else vpc

    def memory(self, vpc: End) -> Memory:
        with self._lock:
            return self._memories.setdefault(vpc, Memory())

    def notice(self, obj: Object) -> End:
        """Learn of a set or a grant, and return its VPC."""
        metadata, spec = obj["metadata"], obj.get("spec") or {}
        try:
            parsed = VpcAddress.model_validate(spec)
            vpc = End(parsed.vpc_id, parsed.region, parsed.account_id)
        except ValueError:
            vpc = End(str(spec.get("vpcId")), str(spec.get("region")))
        version = tuple(metadata.get(name) for name in ("uid", "generation", "deletionTimestamp"))
        with self._lock:
            if self._known.get((obj["kind"], key_of(obj))) != (vpc, version):
                self._known[obj["kind"], key_of(obj)] = _Known(vpc, version)
                self.memory(self._name(vpc)).due = 0
        return self._name(vpc)

    def listing(
        self, vpc: End, kind: str, listed: Callable[[str, str], Iterable[Object]]
    ) -> dict[Key, Object]:
        """Return a VPC's objects of a kind, and forget those that have gone."""
        with self._lock:
            before = {
                key: known
                for (of, key), known in self._known.items()
                if of == kind and self._name(known.vpc) == vpc
            }
        # A cluster that uses no grants need not have that kind.
        found = listed(kind, vpc.vpc) if before or kind == api.ROUTE_SET else ()
        objects = {key_of(obj): obj for obj in found if self.notice(obj) == vpc}
        with self._lock:
            for key in before.keys() - objects.keys():
                if self._known.get((kind, key)) == before[key]:
                    del self._known[kind, key]
        return objects

    def due(self) -> dict[End, float]:
        """Return when each VPC's next pass is due."""
        with self._lock:
            vpcs = dict.fromkeys(self._name(known.vpc) for known in self._known.values())
            self._memories = {vpc: self.memory(vpc) for vpc in vpcs}
            metrics.SETS.set(sets := sum(kind == api.ROUTE_SET for kind, _ in self._known))
            metrics.GRANTS.set(len(self._known) - sets)
            return {
                vpc: min(each.due, each.pace.next_turn(vpc) if each.pace else math.inf)
                for vpc, each in self._memories.items()
            }


def key_of(obj: Object) -> Key:
    return obj["metadata"]["namespace"], obj["metadata"]["name"]
