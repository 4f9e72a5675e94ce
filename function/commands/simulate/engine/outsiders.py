"""What happens in a simulation that neither Crossplane nor the sandbox's ACK does."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from function.api.objects import dig
from function.api.peering import Role, VpcRef
from function.commands.simulate.engine.gitops import GitOps, Say
from function.commands.simulate.inputs import Peering
from function.commands.simulate.scenario import Scenario
from function.sandbox.cloud import AwsError
from function.sandbox.cloud.model import Peering as Connection
from function.sandbox.cloud.model import Target, Vpc
from function.sandbox.kube import Object, Ref
from function.sandbox.world import Sandbox
from function.state import ack

# The ACK kinds that can be a route's target, and that the sandbox has no controller for.
_TARGET_PREFIXES = {
    "EgressOnlyInternetGateway": "eigw",
    "Instance": "i",
    "InternetGateway": "igw",
    "NATGateway": "nat",
    "TransitGateway": "tgw",
}


@dataclass(frozen=True)
class Answer:
    """What an outside peer does with a request, and after how many seconds."""

    after: float = 30
    accepts: bool = True


class Outsiders:
    """The owners of peer VPCs that no manifest acts for, and the makers of route targets."""

    def __init__(
        self,
        scenario: Scenario,
        sandbox: Sandbox,
        gitops: GitOps,
        answer: Answer,
        say: Say,
        status: Callable[[Ref], Object],
    ) -> None:
        self._scenario, self._sandbox, self._cloud = scenario, sandbox, sandbox.cloud
        self._answer, self._say, self._status = answer, say, status
        self.peerings = gitops.peerings.values()  # A view, which follows each sync.
        self._done: set[str] = set()

    def ends(self, peering: Peering) -> tuple[str | None, str | None]:
        """Return the source and the peer, as far as they exist by now."""
        spec = peering.spec
        source = peering.source or self._referenced(peering, spec.source_vpc_ref)
        peer = spec.peer_vpc_id or self._referenced(peering, spec.peer_vpc_ref)
        # A selector can match a VPC that ACK has made, which nothing could foresee.
        selects = spec.source_vpc_selector or spec.peer_vpc_selector
        found = self._status(peering.ref) if selects else {}
        return found.get("sourceVpcId", source), found.get("peerVpcId", peer)

    def next_due(self) -> float:
        """Return when a peer answers next; infinity if never."""
        return min((c.since + self._answer.after for c in self._requests()), default=math.inf)

    def next_timeout(self) -> float:
        """Return when an unanswered request will next be overdue; infinity if never."""
        timeouts = (
            connection.since + (p.spec.accept_timeout or p.settings.accept_timeout)
            for connection in self._requests()
            for p in self.peerings
            if self.ends(p) == (connection.vpc, connection.peer_vpc)
        )
        return min((t for t in timeouts if t > self._sandbox.clock.now()), default=math.inf)

    def step(self) -> None:
        for peering in self.peerings:
            self._make_targets(peering)
        for connection in list(self._requests()):
            if self._sandbox.clock.now() >= connection.since + self._answer.after:
                self._reply(connection)

    def _referenced(self, peering: Peering, ref: VpcRef | None) -> str | None:
        obj = ref and self._sandbox.get(ack.VPC, ref.name, peering.namespace)
        vpc: str | None = dig(obj, "status", ack.ID_FIELDS[ack.VPC])
        return vpc

    def _requests(self) -> Iterator[Connection]:
        """Yield the manifests' pending requests that only an outsider can answer."""
        asked, answered = set(), set()
        for peering in self.peerings:
            source, peer = self.ends(peering)
            if peering.spec.role is Role.ACCEPTER:
                answered.add((peer, source))
            elif not peering.spec.peer_side:
                asked |= {(source, peer), (source, peering.spec.existing_peering_id)}
        for connection in self._cloud.store.all(Connection):
            names = {(connection.vpc, connection.peer_vpc), (connection.vpc, connection.id)}
            pending = connection.state_at(self._sandbox.clock.now()) == "pending-acceptance"
            far = connection.place != connection.peer_place and connection.id not in self._done
            if pending and far and names & asked and not names & answered:
                yield connection

    def _reply(self, connection: Connection) -> None:
        self._done.add(connection.id)
        owner = f"the owner of {connection.peer_vpc}"
        verb = "accept" if self._answer.accepts else "reject"
        act = self._cloud.accept if self._answer.accepts else self._cloud.reject
        try:
            act(connection.id)
        except AwsError as error:
            self._say("peer", f"{owner} cannot {verb} {connection.id}: {error.message}")
        else:
            self._say("peer", f"{owner} {verb}s {connection.id}")

    def _make_targets(self, peering: Peering) -> None:
        """Make the targets that had to wait for an ACK VPC, or that an ACK object stands for."""
        source, _ = self.ends(peering)
        if source is None or self._cloud.store.get(Vpc, source) is None:
            return
        # A snapshot shows only the targets that a route already has.
        all_listed = self._scenario.file and not self._scenario.snapshot
        for route in (route for table in peering.spec.tables for route in table.routes):
            if route.target and not (all_listed or route.target.startswith("pcx-")):
                if self._cloud.store.get(Target, route.target) is None:
                    self._cloud.add_target(source, route.target)
            elif (target := route.target_ref) and target.kind in _TARGET_PREFIXES:
                ref = Ref(ack.API_VERSION, target.kind, peering.namespace, target.name)
                if (obj := self._sandbox.kube.get(ref)) and not obj.get("status"):
                    made = self._cloud.add_target(source, _TARGET_PREFIXES[target.kind])
                    synced = {"type": "ACK.ResourceSynced", "status": "True"}
                    status = {ack.ID_FIELDS[target.kind]: made, "conditions": [synced]}
                    self._sandbox.kube.patch_status(ref, {"status": status}, "ack")
                    self._say("ACK", f"{ref} is {made} (made up; its spec is not simulated)")
