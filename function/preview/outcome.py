"""What a rehearsal came to. This is also the format of `plan -o json`."""

import enum
from collections.abc import Iterable, Sequence

from pydantic import Field

from function.api.fields import Record
from function.api.peering import PeeringSpec
from function.api.status import NEEDED, ConditionType, Phase, Reason
from function.api.words import listed
from function.plan.types.call import Condition
from function.preview import flows, gaps, renames, routes
from function.preview.aws import NEW, Write
from function.preview.flows import FlowChange as FlowChange
from function.preview.gaps import Gap, Unlisted
from function.preview.routes import TableChange
from function.preview.run import Course, Preview
from function.topology.model import Connection

_OFFLINE = (
    "that the VPCs, tables and connections exist, what is live already, overlapping ranges,"
    " quotas, and any route in an existing table; AWS was not read"
)


class Verdict(enum.StrEnum):
    READY = "Ready"
    REFUSED = "Refused"
    BLOCKED = "Blocked"  # Admitted, but it would not become Ready.
    UNKNOWN = "Unknown"
    DELETED = "Deleted"


class NewObject(Record):
    kind: str
    name: str
    id: str | None
    adopts: bool  # Its resource is in AWS already.


class Result(Record):
    kind: str
    namespace: str | None
    name: str
    where: str | None
    verdict: Verdict
    reason: str
    message: str
    peering_id: str | None
    objects: tuple[NewObject, ...]
    changes: tuple[Write, ...]
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    next_steps: tuple[str, ...]
    not_checked: tuple[str, ...]
    flows: tuple[FlowChange, ...] = ()
    broken_flows: tuple[FlowChange, ...] = ()
    advice: tuple[str, ...] = ()  # How to rename it safely, step by step.
    unchanged: bool = False  # It is Ready, and neither its manifest nor AWS would change for it.
    may_destroy_more: bool = False
    # The warnings and steps that it has under the base too.
    old_notes: frozenset[str] = Field(frozenset(), exclude=True)

    @property
    def title(self) -> str:
        return f"{self.kind} {self.address}"

    @property
    def address(self) -> str:
        return "/".join(filter(None, (self.namespace, self.name)))


class Summary(Record):
    """How many connections, tables, endpoints and routes are added, changed and destroyed."""

    add: int = 0
    change: int = 0
    destroy: int = 0


class Outcome(Record):
    results: tuple[Result, ...]
    tables: tuple[TableChange, ...]
    changed: bool
    aws_read: bool  # False: some or all of it was not.
    not_checked: tuple[str, ...]
    summary: Summary = Summary()
    compared: bool = False  # There was a base.
    unlisted: tuple[Unlisted, ...] = ()
    may_destroy_more: bool = False  # Something that was not checked could be destroyed too.

    @property
    def failed(self) -> list[Result]:
        return [r for r in self.results if r.verdict in (Verdict.REFUSED, Verdict.BLOCKED)]


def of(
    preview: Preview, connections: Iterable[Connection] = (), unchecked: Sequence[Gap] = ()
) -> Outcome:
    """Return the outcome.

    Args:
        preview: It has been run.
        connections: Those of other VPCs, among which to look for peerings with no manifest.
        unchecked: What the caller knows not to have been checked.
    """
    courses, aws = preview.courses.values(), preview.aws
    peers = [(v, aws.with_live_routes(v)) for id_, v in aws.peers.items() if id_ not in aws.after]
    states = (*((aws.before[id_], vpc) for id_, vpc in aws.after.items()), *peers)
    tables = tuple(table for state in states for table in routes.compare(*state))
    results = tuple(_result(preview, course, tables) for course in courses)
    offline = any(course.snapshot.offline for course in courses)
    found = [Gap(_OFFLINE)] if offline else []
    lone = {c.query.source.vpc for c in preview.living if c.query} - preview.networks.keys()
    if lone := lone & aws.after.keys():
        policy = f"the policy of {listed(sorted(lone))}"
        found.append(Gap(f"{policy}; if a PeeringNetwork governs it, give that too"))
    unlisted = gaps.unlisted(preview, connections)
    for each in unlisted:
        what = f"{each.kind} {each.namespace}/{each.name}, which is live as {each.peering_id}"
        if preview.compared:
            found.append(Gap(f"{what} and is in neither set of manifests"))
        else:
            hint = "if this change deletes it, --base shows what goes"
            found.append(Gap(f"{what} and has no manifest here; {hint}", may_destroy=True))
    found += unchecked
    aws_read = not (
        offline
        or any(result.reason == Reason.AWS_ERROR for result in results)
        or any(course.snapshot.error for course in courses)
    )
    summary = _summary(results, tables)
    return Outcome(
        results=results,
        tables=tables,
        changed=summary != Summary(),
        aws_read=aws_read,
        not_checked=tuple(gap.what for gap in found),
        summary=summary,
        compared=preview.compared,
        unlisted=tuple(unlisted),
        may_destroy_more=not aws_read
        or any(gap.may_destroy for gap in found)
        or any(result.may_destroy_more for result in results),
    )


def _summary(results: Sequence[Result], tables: Sequence[TableChange]) -> Summary:
    writes = [write for result in results for write in result.changes]
    added = {write.id for write in writes if write.action == "create"}
    deleted = {write.id for write in writes if write.action == "delete"}
    actions = [route.action for table in tables for route in table.routes]
    return Summary(
        add=len(added) + actions.count("add"),
        change=len({write.id for write in writes} - added - deleted) + actions.count("replace"),
        destroy=len(deleted) + actions.count("remove"),
    )


def _result(preview: Preview, course: Course, tables: Sequence[TableChange]) -> Result:
    owner = course.subject.owner
    verdict, condition = _verdict(preview, course)
    base, notes = course.base, (course.stage.warnings, course.stage.next_steps)
    warnings, steps = (
        [note for note in some if not (course.deleted or gaps.is_guess(preview, course, note))]
        for some in notes
    )
    gone = {write.id for write in course.writes if write.action == "delete"}
    writes = (w for w in course.writes if w.action == "delete" or w.id not in gone)
    unchecked = list(gaps.of(preview, course))
    result = Result(
        kind=owner.kind,
        namespace=owner.namespace or None,
        name=owner.name,
        where=course.subject.where,
        verdict=verdict,
        reason=condition.reason,
        message=condition.message,
        peering_id=course.connection,
        objects=tuple(
            NewObject(kind=kind, name=name, id=id_ or None, adopts=bool(id_) and NEW not in id_)
            for kind, name, id_ in course.created.values()
        ),
        changes=tuple(dict.fromkeys(writes)),
        assumptions=tuple(course.assumptions),
        warnings=(*course.warnings, *warnings),
        next_steps=tuple(dict.fromkeys((*course.steps, *steps))),
        not_checked=tuple(gap.what for gap in unchecked),
        flows=tuple(flows.declared(preview.aws, course)),
        broken_flows=tuple(flows.broken(preview.aws, course)),
        advice=tuple(renames.advice(preview, course, tables)),
        old_notes=frozenset((*base.warnings, *base.next_steps) if base else ()),
        may_destroy_more=any(gap.may_destroy for gap in unchecked)
        or (verdict is Verdict.UNKNOWN and course.query is None),
    )
    quiet = not (result.changes or result.assumptions or result.broken_flows or result.advice)
    same = not (preview.compared and _is_edited(course)) and not _has_routes(course, tables)
    return result.but(unchanged=verdict is Verdict.READY and quiet and same)


def _is_edited(course: Course) -> bool:
    """Tell whether a subject differs from the base's, or has gained a warning by the change."""
    base, now = course.base, course.stage
    return base is None or base.spec != now.spec or not {*now.warnings} <= {*base.warnings}


def _has_routes(course: Course, tables: Sequence[TableChange]) -> bool:
    """Tell whether any of the routes that change is a subject's."""
    own = {*course.held, course.connection}
    return any(
        table.id in own or route.target in own
        for table in tables
        if course.query and table.vpc == course.query.source.vpc
        for route in (*table.routes, *table.blackholes)
    )


def _verdict(preview: Preview, course: Course) -> tuple[Verdict, Condition]:
    assert course.plan is not None
    plan, snapshot = course.plan, course.snapshot
    if course.refusal:
        return Verdict.REFUSED, course.refusal
    if course.deleted:
        return _deleted(preview, course)
    if course.restless:
        return Verdict.BLOCKED, Condition(None, Reason.INTERNAL_ERROR, "its plan never settles")
    spec = course.subject.spec
    if spec and spec.gateway_endpoints and snapshot.vpc and not snapshot.vpc.endpoints_read:
        unsaved = "the snapshot has no file with VpcEndpoints"
        return Verdict.UNKNOWN, Condition(None, Reason.AWS_ERROR, unsaved)
    if plan.status.phase is Phase.BLOCKED:
        return Verdict.BLOCKED, plan.conditions[ConditionType.REACHABLE]
    if plan.ready and not snapshot.offline:
        return Verdict.READY, Condition(True, Verdict.READY, plan.status.message)
    needed = [plan.conditions[type_] for type_ in NEEDED if type_ in plan.conditions]
    admitted = needed[0]
    first = next((condition for condition in needed if not condition.status), admitted)
    if first.reason == Reason.WAITING_FOR_REFERENCE:
        hint = "; if it is in the cluster, give it too, as kubectl prints it"
        return Verdict.UNKNOWN, first._replace(message=first.message + hint)
    if admitted.status is False and not _judged_blind(preview, course, admitted):
        return Verdict.REFUSED, admitted
    if snapshot.error:
        return Verdict.UNKNOWN, Condition(None, Reason.AWS_ERROR, snapshot.error)
    if snapshot.offline:
        return Verdict.UNKNOWN, Condition(None, Reason.OFFLINE, "only AWS can tell the rest")
    seen = snapshot.vpc and snapshot.vpc.connections.get(course.connection or "")
    if first.reason == Reason.NO_RANGES and seen and snapshot.vpc:
        far = seen.far(snapshot.vpc.id)
        if not far.cidrs:
            message = (
                f"cannot read {far.end.vpc}, and AWS shows its ranges only after acceptance; to"
                " see the routes now, give peerCIDR or --reader-role"
            )
            return Verdict.UNKNOWN, Condition(None, Reason.PEER_UNREADABLE, message)
    return Verdict.BLOCKED, first


def _deleted(preview: Preview, course: Course) -> tuple[Verdict, Condition]:
    snapshot = course.snapshot
    if snapshot.error or snapshot.offline:
        message = f"it would be deleted, and only AWS can tell what goes with it: {snapshot.error}"
        reason = Reason.AWS_ERROR if snapshot.error else Reason.OFFLINE
        return Verdict.UNKNOWN, Condition(None, reason, message.removesuffix(": None"))
    gone = {w.id for c in preview.courses.values() for w in c.writes if w.action == "delete"}
    left = sorted(course.held - gone)
    message = "nothing asks for it any more" + (f"; it leaves {listed(left)} in AWS" * bool(left))
    return Verdict.DELETED, Condition(True, Verdict.DELETED, message)


def _judged_blind(preview: Preview, course: Course, refusal: Condition) -> bool:
    """Tell whether a rule was held against a peer whose account or ID only AWS knows."""
    spec, query = course.subject.spec, course.query
    network = preview.networks.get(query.source.vpc) if query else None
    if not (isinstance(spec, PeeringSpec) and course.snapshot.offline and network):
        return False
    rules = network.allow
    unknown = spec.existing_peering_id or not (spec.peer_owner_id or network.account_id)
    names_peers = any(rule.peer_owner_ids or rule.peer_vpc_ids for rule in rules)
    return bool(unknown and names_peers and refusal.reason == Reason.NOT_ALLOWED)
