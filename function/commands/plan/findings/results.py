"""What has become of one XR: its verdict, and its changes."""

import enum
from collections.abc import Sequence

from pydantic import Field

from function.analysis.words import steps as next_steps
from function.api.fields import Record
from function.api.mesh import MeshSpec
from function.api.network import NetworkSpec
from function.api.status import NEEDED, Condition, ConditionType, Phase, Reason
from function.commands.plan.engine.aws import NEW, Write
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings import flows, gaps, grants, renames, rights
from function.commands.plan.findings.flows import FlowChange
from function.commands.plan.findings.rights import RightChange
from function.commands.plan.findings.routes import TableChange
from function.compose.result import Plan
from function.state.owner import Owner
from function.text import listed


class Verdict(enum.StrEnum):
    READY = "Ready"
    """It would become Ready, if what is `Assumed` comes true."""
    REFUSED = "Refused"
    """The function would not admit it, or the API server would refuse the edit or the deletion."""
    BLOCKED = "Blocked"
    """It would be admitted, but would not become Ready."""
    UNKNOWN = "Unknown"
    """Something could not be read."""
    DELETED = "Deleted"
    """It is only in the base."""

    @property
    def is_fine(self) -> bool:
        return self in (Verdict.READY, Verdict.DELETED)


class NewObject(Record):
    kind: str
    name: str
    id: str | None
    adopts: bool
    """Its resource is in AWS already."""


class Pair(Record):
    """Two VPCs of a mesh."""

    vpc_ids: tuple[str, ...]
    members: tuple[str, ...]
    verdict: Verdict
    reason: str
    message: str
    peering_id: str | None = None
    peerings: tuple[str, ...] = ()
    """The addresses of its two sides."""
    changes: tuple[Write, ...] = ()
    unchanged: bool = False

    @property
    def title(self) -> str:
        ends = zip(self.members, self.vpc_ids, strict=True)
        return " and ".join(vpc if name == vpc else f"{name} ({vpc})" for name, vpc in ends)


class Result(Record):
    kind: str
    namespace: str | None
    name: str
    where: str | None
    verdict: Verdict
    reason: str
    message: str
    peering_id: str | None = None
    objects: tuple[NewObject, ...] = ()
    changes: tuple[Write, ...] = ()
    """To connections, tables and endpoints."""
    rights: tuple[RightChange, ...] = ()
    """Changes to a network's rules."""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()
    flows: tuple[FlowChange, ...] = ()
    broken_flows: tuple[FlowChange, ...] = ()
    """Those that lose their path."""
    advice: tuple[str, ...] = ()
    """How to rename it safely."""
    unchanged: bool = False
    """It is Ready, and neither its manifest nor AWS would change for it."""
    may_destroy_more: bool = False
    as_before: bool = False
    """It is not Ready, and the change makes that no worse."""
    pairs: tuple[Pair, ...] = ()
    """A mesh's. Its other keys sum up all its peerings."""
    # The warnings and steps that it has under the base too.
    old_notes: frozenset[str] = Field(frozenset(), exclude=True)
    unread: bool = Field(False, exclude=True)  # A read failed that it depends on.

    @property
    def title(self) -> str:
        return f"{self.kind} {self.address}"

    @property
    def owner(self) -> Owner:
        return Owner(self.namespace or "", self.name, self.kind)

    @property
    def address(self) -> str:
        return "/".join(filter(None, (self.namespace, self.name)))


def bare(xr: PlannedXr, verdict: Verdict, reason: str, message: str) -> Result:
    """Return a result that has only a verdict."""
    owner = xr.owner
    return Result(
        kind=owner.kind,
        namespace=owner.namespace or None,
        name=owner.name,
        where=xr.declared.where,
        verdict=verdict,
        reason=reason,
        message=message,
    )


def of(
    preview: Preview,
    xr: PlannedXr,
    tables: Sequence[TableChange],
    openings: Sequence[grants.Change],
    changed_rights: Sequence[RightChange],
) -> Result:
    verdict, condition = _verdict(preview, xr)
    base, notes = xr.base, (xr.stage.warnings, xr.stage.next_steps)
    warnings, steps = (
        [note for note in some if not (xr.deleted or gaps.is_guess(preview, xr, note))]
        for some in notes
    )
    gone = xr.destroyed
    writes = (w for w in xr.writes if w.action == "delete" or w.id not in gone)
    own = [each for each in openings if each.owner == xr.owner]
    untagged = list(grants.not_opted_in(preview, own))
    unchecked = [*gaps.of(preview, xr), *grants.gaps(preview, xr, own)]
    judged = xr.plan.flows if xr.plan and not xr.deleted else ()
    result = bare(xr, verdict, condition.reason, condition.message).but(
        peering_id=xr.connection,
        objects=tuple(
            NewObject(kind=kind, name=name, id=id_ or None, adopts=bool(id_) and NEW not in id_)
            for kind, name, id_ in xr.created.values()
        ),
        changes=tuple(dict.fromkeys(writes)),
        assumptions=tuple(xr.assumptions),
        rights=tuple(changed_rights),
        warnings=(*xr.warnings, *warnings, *(step.why for step in untagged)),
        next_steps=tuple(dict.fromkeys((*xr.steps, *steps, *next_steps.write(untagged)))),
        not_checked=tuple(gap.what for gap in unchecked),
        flows=tuple(flows.declared(preview, xr)),
        broken_flows=tuple(flows.broken(preview, xr)),
        advice=tuple(renames.advice(preview, xr, tables)),
        old_notes=frozenset((*base.warnings, *base.next_steps) if base else ()),
        unread=any(gap.unread for gap in unchecked) or any(map(flows.is_unread, judged)),
        may_destroy_more=any(gap.may_destroy for gap in unchecked)
        or (verdict is Verdict.UNKNOWN and xr.query is None),
    )
    quiet = not (result.changes or result.assumptions or result.broken_flows or result.advice)
    quiet &= not (own or changed_rights)
    same = not (preview.compared and _is_edited(xr)) and not _has_routes(xr, tables)
    return result.but(unchanged=verdict is Verdict.READY and quiet and same)


def _is_edited(xr: PlannedXr) -> bool:
    """Tell whether an XR differs from the base's, or has gained a warning by the change."""
    base, now = xr.base, xr.stage
    if base is None or not {*now.warnings} <= {*base.warnings}:
        return True
    if isinstance(base.spec, NetworkSpec) and isinstance(now.spec, NetworkSpec):
        old, new = (spec.model_dump(exclude=rights.FIELDS) for spec in (base.spec, now.spec))
        return old != new
    return base.spec != now.spec


def _has_routes(xr: PlannedXr, tables: Sequence[TableChange]) -> bool:
    """Tell whether any of the routes that change is an XR's."""
    own = {*xr.held, xr.connection}
    return any(
        table.id in own or route.target in own
        for table in tables
        if table.vpc == xr.vpc_id
        for route in (*table.routes, *table.blackholes)
    )


def _verdict(preview: Preview, xr: PlannedXr) -> tuple[Verdict, Condition]:
    assert xr.plan is not None
    plan, snapshot = xr.plan, xr.snapshot
    if xr.refusal:
        return Verdict.REFUSED, xr.refusal
    if xr.deleted:
        return _deleted(preview, xr)
    if xr.restless:
        return Verdict.BLOCKED, Condition(None, Reason.INTERNAL_ERROR, "its plan never settles")
    spec = xr.declared.spec
    endpoints = spec and not isinstance(spec, MeshSpec) and spec.gateway_endpoints
    if endpoints and snapshot.vpc and not snapshot.vpc.endpoints_read:
        return _unknown(Reason.AWS_ERROR, "the snapshot has no file with VpcEndpoints")
    if xr.is_mesh:
        return _of_mesh(xr)
    if (unread := preview.grants.unread.get(xr.owner)) and any(f.holds for f in plan.flows):
        return _unknown(Reason.AWS_ERROR, f"cannot tell what its flows open: {listed(unread)}")
    if plan.status.phase is Phase.BLOCKED:
        return _of_flows(plan)
    if plan.ready and not snapshot.offline:
        return Verdict.READY, Condition(True, Verdict.READY, plan.status.message)
    needed = [plan.conditions[type_] for type_ in NEEDED if type_ in plan.conditions]
    if all(condition.status for condition in needed) and any(flow.holds for flow in plan.flows):
        return _of_flows(plan)
    admitted = needed[0]
    first = next((condition for condition in needed if not condition.status), admitted)
    if first.reason == Reason.WAITING_FOR_REFERENCE:
        hint = "; if it is in the cluster, give it too, as kubectl prints it"
        return Verdict.UNKNOWN, first._replace(message=first.message + hint)
    if admitted.reason in (Reason.AWS_ERROR, Reason.OFFLINE):
        return Verdict.UNKNOWN, admitted
    if admitted.status is False and not _judged_blind(preview, xr, admitted):
        return Verdict.REFUSED, admitted
    if snapshot.error:
        return _unknown(Reason.AWS_ERROR, snapshot.error)
    if snapshot.offline:
        return _unknown(Reason.OFFLINE, "only AWS can tell the rest")
    seen = snapshot.vpc and snapshot.vpc.connections.get(xr.connection or "")
    if first.reason == Reason.NO_RANGES and seen and snapshot.vpc:
        far = seen.far(snapshot.vpc.id)
        if not far.cidrs:
            message = (
                f"cannot read {far.end.vpc}, and AWS shows its ranges only after acceptance; to"
                " see the routes now, give peerCIDR or --reader-role"
            )
            return _unknown(Reason.PEER_UNREADABLE, message)
    return Verdict.BLOCKED, first


def _unknown(reason: Reason, message: str) -> tuple[Verdict, Condition]:
    return Verdict.UNKNOWN, Condition(None, reason, message)


def _of_flows(plan: Plan) -> tuple[Verdict, Condition]:
    """Return the verdict of a peering that only its flows keep from being Ready."""
    failing = any(map(flows.fails, plan.flows))
    return Verdict.BLOCKED if failing else Verdict.UNKNOWN, plan.conditions[ConditionType.REACHABLE]


def _of_mesh(xr: PlannedXr) -> tuple[Verdict, Condition]:
    """Return a mesh's verdict by its own status. Its pairs may have more to say."""
    assert xr.plan is not None
    conditions = xr.plan.conditions
    if not conditions[ConditionType.ADMITTED].status:
        return Verdict.REFUSED, conditions[ConditionType.ADMITTED]
    if xr.error:
        return _unknown(Reason.AWS_ERROR, xr.error)
    if not conditions[ConditionType.AWS_REACHABLE].status:
        return Verdict.UNKNOWN, conditions[ConditionType.AWS_REACHABLE]
    if xr.plan.ready:
        return Verdict.READY, Condition(True, Verdict.READY, xr.plan.status.message)
    return Verdict.BLOCKED, conditions[ConditionType.ROUTED]


def _deleted(preview: Preview, xr: PlannedXr) -> tuple[Verdict, Condition]:
    message = "it would be deleted, and only AWS can tell what goes with it"
    if xr.error:
        return _unknown(Reason.AWS_ERROR, f"{message}: {xr.error}")
    if xr.offline:
        return _unknown(Reason.OFFLINE, message)
    owner, every = xr.owner, preview.xrs.values()
    gone = {id_ for each in every for id_ in each.destroyed}
    left = sorted(xr.held.union(*(x.held for x in every if x.mesh == owner)) - gone)
    message = "nothing asks for it any more" + (f"; it leaves {listed(left)} in AWS" * bool(left))
    return Verdict.DELETED, Condition(True, Verdict.DELETED, message)


def _judged_blind(preview: Preview, xr: PlannedXr, refusal: Condition) -> bool:
    """Tell whether a rule was held against a peer whose account or ID only AWS knows."""
    governing = preview.networks.get(xr.vpc_id)
    spec, network = xr.peering, governing and governing.spec
    if not (spec and xr.snapshot.offline and network):
        return False
    unknown = spec.existing_peering_id or not (spec.peer_owner_id or network.account_id)
    names_peers = any(rule.peer_owner_ids or rule.peer_vpc_ids for rule in network.allow)
    return bool(unknown and names_peers and refusal.reason == Reason.NOT_ALLOWED)
