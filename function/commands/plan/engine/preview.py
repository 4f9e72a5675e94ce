"""Run the server's steps for each XR, and carry out each answer, until nothing changes."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence
from dataclasses import replace
from typing import cast

from function import fn
from function.analysis import cures
from function.analysis.words import commands, steps
from function.api.network import NetworkSpec
from function.api.objects import dig
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.api.status import ConditionType, PeeringStatus, Reason
from function.clock import GRACE, LINGER, Moment
from function.commands.manifests.xrs import DeclaredXr, networks_of
from function.commands.plan.engine import api_server, live, live_grants, route_sets
from function.commands.plan.engine.aws import NEW, Aws, Look
from function.commands.plan.engine.cluster import Cluster
from function.commands.plan.engine.composed import Composed
from function.commands.plan.engine.grants import Grants
from function.commands.plan.engine.guards import Guards, Reader
from function.commands.plan.engine.xr import Place, PlannedXr, Stage
from function.compose import needs
from function.compose.mesh import members
from function.compose.mesh.call import MeshCall
from function.compose.wire import decode, structs
from function.compose.wire.answer import Answer
from function.compose.wire.xr import Xr
from function.policy.networks import Network
from function.state import ack
from function.state.keys import OWNER_TAG
from function.state.owner import Owner
from function.topology.details import Unread
from function.topology.model import Side, State
from function.topology.questions import Listing, Question, Snapshot

Doing = Callable[[str], None]

_CALL_SECONDS = 6
_TRUTH = {True: "True", False: "False", None: "Unknown"}


def _at_once(call: Coroutine[None, None, Answer]) -> Answer:
    """Finish a call whose reads block, and which so needs no event loop."""
    try:
        while True:
            call.send(None)
    except StopIteration as done:
        return cast(Answer, done.value)


def _is_busy(xr: PlannedXr) -> bool:
    """Tell whether a mesh's peering has more to do for its pair, before the mesh goes on."""
    return bool(xr.mesh) and (xr.stale or not (xr.ready or xr.is_routing))


class Preview:
    """A cluster that holds some XRs, and the AWS that it would make."""

    def __init__(
        self,
        given: Sequence[DeclaredXr],
        cluster: Cluster,
        look: Look,
        settings: Settings,
        now: float,
        reader: Reader | None = None,
    ) -> None:
        self.xrs: dict[Owner, PlannedXr] = {}
        self.aws, self.cluster, self.settings = Aws(look, Guards(reader)), cluster, settings
        self.now = self.began = now
        self._composed = Composed(cluster, self.aws, self.xrs, settings)
        self.grants = Grants(cluster, self.aws, self.xrs)
        self._given = [declared.owner for declared in given]
        self._networks: dict[str, Network] | None = None  # Until a manifest changes.
        self.compared = False  # The first XRs were a base, which others have replaced.
        for declared in given:
            self._put(declared)

    @property
    def living(self) -> list[PlannedXr]:
        return [xr for xr in self.xrs.values() if not xr.deleted]

    @property
    def networks(self) -> dict[str, Network]:
        """The network that governs each VPC. The XRs are in the order of their ages."""
        if self._networks is None:
            self._networks = networks_of(xr.declared for xr in self.living)
        return self._networks

    # These indexes are for the findings. They hold only once the preview has run.
    @functools.cached_property
    def users(self) -> Mapping[str | None, Sequence[PlannedXr]]:
        """The peerings by their connections, those that are deleted too."""
        found = defaultdict[str | None, list[PlannedXr]](list)
        for xr in self.xrs.values():
            found[xr.connection].append(xr)
        return found

    @functools.cached_property
    def bases(self) -> Mapping[str | None, Sequence[Stage]]:
        """What the peerings came to under the base, by their connections there."""
        found = defaultdict[str | None, list[Stage]](list)
        for base in filter(None, (xr.base for xr in self.xrs.values())):
            found[base.connection].append(base)
        return found

    @functools.cached_property
    def tagged(self) -> Mapping[str | None, Collection[str]]:
        return self.aws.tagged()

    @functools.cached_property
    def network_specs(self) -> Mapping[str, Sequence[NetworkSpec]]:
        """Those of all networks by VPC, also of those that are deleted or do not govern."""
        found = defaultdict[str, list[NetworkSpec]](list)
        for xr in self.xrs.values():
            if isinstance(spec := xr.declared.spec, NetworkSpec):
                found[spec.vpc_id].append(spec)
        return found

    def run(self, doing: Doing) -> None:
        for xr in () if self.compared else self.living:
            if xr.is_mesh:
                self._recall(xr)
            elif xr.has_selector and not xr.informed:
                self._pin(xr)
        waited = False
        while True:
            due = [x for x in self.living if not x.is_mesh and (x.timed or not waited)]
            changed = self._round(due, doing) | self._control()
            changed = changed or self._grow(doing)
            # Another party is assumed to act only when no manifest would do it.
            if changed or sum(map(self._assume, [] if self._composed.recalling else self.living)):
                waited = False
            elif waited:
                return
            else:
                self.now += LINGER + 1
                waited = True

    def _round(self, xrs: Sequence[PlannedXr], doing: Doing) -> bool:
        """Take some XRs as far as each goes alone. Tell whether that changed anything."""
        changed = False
        for xr in xrs:
            doing(f"planning {xr.owner.kind} {xr.owner.name}")
            while not (xr.restless or xr.deleted) and self._step(xr):
                changed = True
                self.now += _CALL_SECONDS
                # After a new status alone, it is enough that the next round calls again.
                if not (_is_busy(xr) if xr.mesh else xr.acted and not xr.is_routing):
                    break
        return changed

    def _control(self) -> bool:
        """Carry out all route sets and grants. Tell whether that changed anything."""
        changed, vpcs = False, set(self.aws.after)
        while vpcs := self._route(vpcs):
            changed = True
        ahead, recalling = self.now - self.began, self._composed.recalling
        while self.grants.step(self.networks, self.began, ahead, recalling=recalling):
            changed = True
        return changed

    def _route(self, vpcs: set[str]) -> set[str]:
        """Make one pass over some VPCs' route sets, and return the VPCs that it changed."""
        changed = route_sets.step(self.cluster, self.aws, self.networks, vpcs, self.now)
        self.now += GRACE + 1 if changed else 0
        return changed

    def _grow(self, doing: Doing) -> bool:
        """Take the meshes through their batches of pairs. Meanwhile a pair that is made rests."""
        for xr in self.living:
            if xr.mesh in self._composed.informed and not self.xrs[xr.mesh].plan:
                xr.base = xr.stage  # It was given as it is live, and is yet to be edited.
        changed = False
        while sum(self._step(x) for x in self.living if x.is_mesh and not x.restless):
            changed = True
            while self._round(busy := list(filter(_is_busy, self.living)), doing):
                self._route(self.aws.after.keys() & {xr.vpc_id for xr in busy})
        if changed:
            self._control()
        return changed

    def _pin(self, xr: PlannedXr) -> None:
        """Give a peering the VPCs that its selectors matched when it made its connection."""
        self._call(xr)
        if pin := live.pin(self.aws, xr):
            xr.pin, xr.failure = pin, Listing()  # A pinned peering lists nothing.
            self._put(xr.declared)

    def _recall(self, xr: PlannedXr) -> None:
        """Give a mesh its live peerings."""
        unmatched = self._composed.recalling and not xr.informed
        for key, body in live.mesh_sides(self.aws, xr, self.mesh(xr), unmatched=unmatched):
            if key not in self.cluster.composed(xr.owner):
                self.cluster.put(self.cluster.as_stored(body, self.now), key)
                self._composed.follow(xr, body)
        self.cluster.refer(xr.ref, xr.owner)

    def _recall_grants(self, xr: PlannedXr) -> bool:
        """Give a peering its live grants, once its connection is known. Tell whether it has any."""
        id_, vpc = xr.query and xr.query.connection, xr.snapshot.vpc
        if xr.sought_grants or not (xr.peering and vpc and id_ and id_ in vpc.connections):
            return False
        xr.sought_grants = True
        if NEW in id_ or xr.mesh or xr.owner in self.grants.given:
            return False
        base = self._composed.recalling
        for each in live_grants.of(self.aws, xr, vpc.connections[id_], self.networks, base=base):
            if isinstance(each, Unread):
                self.grants.unread.setdefault(xr.owner, {})[each.why] = None
            else:
                key, body = each
                self.cluster.put(self.cluster.as_stored(body, self.now), key)
                xr.had_rules = True
        return xr.had_rules

    def mesh(self, xr: PlannedXr) -> MeshCall:
        """Return what a mesh's next call would be given, and note its VPCs."""
        self._call(xr)
        req, known = self._request(xr)
        call = decode.decode(req, Xr.read(req.observed.composite.resource), xr.settings, known).call
        mesh = cast(MeshCall, replace(call, found=xr.found))
        nodes = members.resolve(mesh)
        xr.places |= {id_: Place(node.end, node.member.name) for id_, node in nodes.items()}
        return mesh

    def replace(self, given: Sequence[DeclaredXr], doing: Doing) -> None:
        """Take the first XRs for live, and apply others in one sync that prunes the rest."""
        # A live peering has met its peer's unrouted ranges as new ones, and may have skipped them.
        self._composed.recalling = self.aws.hiding = True
        self.run(doing)
        self.aws.hiding = False
        if self.aws.hid:
            self.run(doing)
        self._composed.recalling, self.compared = False, True
        for xr in self.xrs.values():
            xr.base, xr.calls = xr.stage, 0
            xr.applied.clear()
            xr.created.clear()

        for declared in given:
            old = self.xrs.get(declared.owner)
            refusal = old and api_server.edit_refusal(old.declared, declared)
            if old and refusal and not self._reverts(old, declared):
                old.refusal, old.declared = refusal, old.declared._replace(where=declared.where)
            else:
                self._put(declared)
        kept = {declared.owner for declared in given}
        for xr in (self.xrs[o] for o in self._given if o in self.xrs.keys() - kept):
            xr.refusal = api_server.deletion_refusal(xr.declared)
            if not xr.refusal:
                self._composed.delete(xr, self.now)
        self._networks = None

    def _reverts(self, old: PlannedXr, new: DeclaredXr) -> bool:
        """Tell whether a peering is live as its new manifest says, and never as the base's did."""
        if old.connection or not isinstance(spec := new.spec, PeeringSpec):
            return False
        source = self.aws.after.get(spec.source_vpc_id or old.settings.source_vpc_id or "")
        seen = source and source.connection_with(spec.peer_vpc_id)
        return bool(seen and seen.tags.get(OWNER_TAG) == old.tag)

    def _put(self, declared: DeclaredXr) -> None:
        """Apply an XR. One that carries no peering, and never has, is nothing to the function."""
        xr, objects = self.xrs.get(declared.owner), self.cluster.composed(declared.owner)
        if declared.spec is None and not objects:
            self.xrs.pop(declared.owner, None)
            return
        xr = self.xrs[declared.owner] = xr or PlannedXr(declared, informed=bool(objects))
        xr.declared, xr.settings = declared, declared.settings(self.settings)
        if xr.pin and isinstance(declared.spec, PeeringSpec):
            declared = declared._replace(spec=live.pinned(declared.spec, xr.pin))
        # Only the order of ages counts.
        self.cluster.put(self.cluster.as_stored(api_server.stored(declared), len(self.xrs)))
        if xr.is_mesh:
            self.cluster.refer(xr.ref, declared.owner)
        if xr.is_mesh and xr.informed:
            self._composed.informed.add(declared.owner)
            for ref in objects.values():
                self._composed.follow(xr, self.cluster.bodies[ref])

    def _request(self, xr: PlannedXr) -> tuple[fn.Request, decode.Known]:
        req, connections = self.cluster.request(xr.ref, xr.owner, xr.required)
        return req, decode.Known(self.networks, connections)

    def _call(self, xr: PlannedXr) -> Answer:
        async def look(query: Question, _: Settings, __: bool) -> Snapshot:
            if isinstance(query, frozenset):
                found = {search: self.aws.search(search) for search in sorted(query, key=str)}
                xr.found |= found
                failed = (each for each in found.values() if each.error or each.offline)
                xr.failure = next(failed, xr.failure)
                return Snapshot(found=found)
            now.matters = False  # So far it has told only how old a read may be, and what to list.
            xr.query, xr.snapshot = query, self.aws.look(query)
            return xr.snapshot

        observed = None
        while True:
            xr.found = {}
            req, known = self._request(xr)
            observed = observed or Xr.read(req.observed.composite.resource)
            now = Moment(lambda: self.now, ahead=round(self.now - self.began))
            answer = _at_once(
                fn.run(req, observed, xr.settings, look, now, preview=True, known=known)
            )
            required = answer.response.requirements.resources
            xr.required |= required
            xr.timed = now.matters
            if answer.plan:
                # A listing of tables is small here, and to be asked for it again costs a decision.
                kept = (k for k in xr.required if k in required or k.startswith(needs.TABLES))
                xr.required = {key: xr.required[key] for key in kept}
                return answer

    def _step(self, xr: PlannedXr) -> bool:
        """Call once and do what Crossplane and ACK would. Tell whether that changed anything."""
        xr.calls, xr.stale = xr.calls + 1, False
        before, answer = xr.plan, self._call(xr)
        if self._recall_grants(xr):
            answer = self._call(xr)
        xr.plan = plan = answer.plan
        assert plan is not None
        xr.leftover_notes.update(plan.leftover_notes)
        changed = False
        composite, desired = answer.response.desired.composite, answer.response.desired.resources
        status = structs.to_dict(structs.child(composite.resource, "status"))
        if xr.mesh:
            status["conditions"] = [
                {"type": str(type_), "status": _TRUTH[truth], "reason": str(why), "message": text}
                for type_, (truth, why, text) in plan.conditions.items()
            ]
        if status != (stored := self.cluster.bodies[xr.ref]).get("status"):
            self.cluster.put(stored | {"status": status})
        for key in (*plan.changes.objects, *sorted(set(desired) - plan.changes.objects.keys())):
            digest = structs.digest(desired[key].resource) if key in desired else None
            if digest and xr.applied.get(key) != digest:
                xr.applied[key] = digest
                body, planned = structs.to_dict(desired[key].resource), key in plan.changes.objects
                changed |= self._composed.apply(xr, key, body, self.now, planned=planned)
        for key in sorted(self.cluster.composed(xr.owner).keys() - desired):
            self._composed.drop(xr, key, self.now)
            changed = True
        if xr.is_mesh:
            self.cluster.refer(xr.ref, xr.owner)
        xr.acted = self._refresh(xr) or changed
        # A Ready XR does nothing about its own news, and a mesh is called after each round anyway.
        news = before is None or before.status != plan.status
        unheard = plan.ready and (xr.mesh or not xr.composed)
        return xr.acted or before is None or (news and not unheard)

    def _refresh(self, xr: PlannedXr) -> bool:
        """Offline the function goes by ACK's status, so put the connection's state there."""
        if not (xr.snapshot.offline and xr.query):
            return False
        seen = self.aws.connection(xr.vpc_id, xr.connection)
        refs = self.cluster.composed(xr.owner).values()
        for body in (self.cluster.bodies[ref] for ref in refs if ref[0] == ack.CONNECTION):
            if seen and dig(body, "status", "status", "code") != seen.state:
                status = body["status"] | {"status": {"code": seen.state}}
                self.cluster.put(body | {"status": status})
                return True
        return False

    def _assume(self, xr: PlannedXr) -> bool:
        """Do what a peering awaits from the other VPC's owner, and tell whether there was any."""
        spec, plan, query = xr.peering, xr.plan, xr.query
        if not (spec and plan and query) or xr.restless:
            return False
        if xr.mesh and not xr.offline:
            return False  # Its mesh has both sides.
        source, reason = query.source, plan.conditions[ConditionType.ACCEPTED].reason
        unrequested = reason == Reason.WAITING_FOR_REQUEST and not xr.assumptions
        if unrequested and query.peer and not xr.snapshot.offline:
            account = self.aws.after[source.vpc].account
            peer = replace(query.peer, account=query.peer.account or account)
            requester = Side(peer, self.aws.ranges(source, peer) or spec.cidrs)
            id_ = self.aws.request(requester, replace(source, account=account))
            xr.assumptions.append(f"account {peer.account} requests {id_} from {peer.vpc}")
            return True

        waits = reason in (Reason.PENDING_ACCEPTANCE, Reason.ACCEPT_TIMED_OUT, Reason.ACCEPTING)
        admitted = plan.conditions[ConditionType.ADMITTED].status
        seen = self.aws.connection(source.vpc, xr.connection) if waits and admitted else None
        if seen is None or seen.state is State.ACTIVE or spec.peer_side:
            return False
        if seen.state is State.PENDING and isinstance(plan.status, PeeringStatus):
            account = seen.accepter.end.account
            who = f"account {account}" if account else "the peer's owner"
            xr.assumptions.append(f"{who} accepts {seen.id}")
            accept = commands.of(cures.accept(seen))
            entries = plan.status.next_steps
            xr.steps += (e for e in entries if accept in steps.read([e])[0].commands)
        self.aws.accept(seen, source, spec.cidrs)
        return True
