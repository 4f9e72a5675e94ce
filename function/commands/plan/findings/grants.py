"""The rules and zone associations that come and go, and what a preview cannot tell of them."""

from collections.abc import Iterator, Sequence

from function.analysis.words.steps import NextStep
from function.api.fields import Record
from function.api.grant import group_of
from function.commands import opt_in
from function.commands.plan.engine.aws import NEW
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings.gaps import GIVE_OBJECTS, Gap
from function.state.owner import Owner
from function.text import listed
from function.topology.details import Unread
from function.topology.model import Vpc


class _Change(Record):
    action: str
    """`add` or `remove`."""
    vpc: str
    peering: str  # Its address.
    flow: str

    @property
    def owner(self) -> Owner:
        return Owner.parse(self.peering)


class RuleChange(_Change):
    group: str
    protocol: str
    port: int
    source: str
    id: str | None  # None: AWS has yet to give it one.


class ZoneChange(_Change):
    id: str
    name: str
    assumed: bool = False
    """It goes only if the route controller made it, which is not known."""


Change = RuleChange | ZoneChange


def compare(preview: Preview) -> Iterator[Change]:
    """Yield what differs between today and the end. What was undone again on the way does not."""
    guards = preview.aws.guards
    for (id_, key), (owner, flow) in sorted(preview.grants.written.items()):
        vpc = preview.aws.after[id_]
        common = {"vpc": id_, "peering": str(owner), "flow": flow}
        if group := group_of(key):
            states = guards.rules_today(vpc, [group]), guards.rules(vpc, [group])
            old, new = (None if isinstance(each, Unread) else each.get(key) for each in states)
            if bool(old) != bool(new) and (rule := old or new):
                yield RuleChange(
                    action="add" if new else "remove",
                    group=group,
                    protocol=rule.protocol,
                    port=int(rule.ports),
                    source=rule.source,
                    id=rule.id or None,
                    **common,
                )
            continue
        was, is_ = (
            None if isinstance(each, Unread) else next((z for z in each if z.id == key), None)
            for each in (guards.zones_today(vpc), guards.zones(vpc))
        )
        if bool(was) != bool(is_) and (zone := was or is_):
            action, assumed = "add" if is_ else "remove", (id_, key) in preview.grants.guessed
            yield ZoneChange(action=action, id=key, name=zone.name, assumed=assumed, **common)


def not_opted_in(preview: Preview, own: Sequence[Change]) -> Iterator[NextStep]:
    """Yield a step for each group that IAM would not let the route controller change."""
    for id_, group in dict.fromkeys((c.vpc, c.group) for c in own if isinstance(c, RuleChange)):
        vpc = preview.aws.after[id_]
        groups = preview.aws.guards.groups(vpc)
        tags = {} if isinstance(groups, Unread) or group not in groups else dict(groups[group].tags)
        yield from opt_in.missing(vpc.end, group, tags)


def gaps(preview: Preview, xr: PlannedXr, own: Sequence[Change]) -> Iterator[Gap]:
    for why in preview.grants.unread.get(xr.owner, ()):
        yield Gap(f"its rules and zone associations: {why}", may_destroy=True, unread=True)
    for each in (c for c in own if isinstance(c, ZoneChange) and c.assumed):
        yield Gap(
            f"who associated {each.name} with {each.vpc}, which is shown as removed. It stays if it"
            f" was there before the flow asked for it; {GIVE_OBJECTS}"
        )
    yield from _unasked_zones(preview, xr)


def of_unlisted(preview: Preview) -> Iterator[Gap]:
    """Tell of the given grants that could not be read, and whose peerings have no manifest."""
    for owner, causes in preview.grants.unread.items():
        if owner not in preview.xrs:
            what = f"the rules and zone associations of {owner}: {listed(causes)}"
            yield Gap(what, may_destroy=True, unread=True)


def _unasked_zones(preview: Preview, xr: PlannedXr) -> Iterator[Gap]:
    """Tell of the associations that stay in the preview only since they have no tags."""
    connection = xr.snapshot.vpc and xr.snapshot.vpc.connections.get(xr.connection or "")
    if not connection or NEW in connection.id or xr.mesh or xr.owner in preview.grants.given:
        return
    vpcs = [Vpc(s.end.vpc, s.end.account, region=s.end.region) for s in connection.sides]
    specs = [spec for vpc in vpcs for spec in preview.network_specs[vpc.id]]
    if preview.compared:
        # A base tells which zones it had, but only with both networks.
        edited = xr.deleted or (xr.base and xr.base.spec != xr.declared.spec)
        if not (xr.had_rules and edited and len(specs) < len(vpcs)):
            return
    elif not (xr.had_rules or any(entry.zones for spec in specs for entry in spec.access)):
        return
    one, other = map(preview.aws.guards.zones_today, vpcs)
    if isinstance(one, Unread) or isinstance(other, Unread):
        what = "the zones that both of its VPCs have, which cannot be read"
    else:
        asked = {key for _, key in preview.grants.asked}
        shared = [z.name for z in one if z.account and z in other and z.id not in asked]
        what = f"{listed(shared)}, which both of its VPCs have" * bool(shared)
    if what:
        way = "both networks" if preview.compared else "--base"
        yield Gap(
            f"who associated {what}. An association goes if a flow got it and no longer does; give"
            f" {way}, or {GIVE_OBJECTS}",
            may_destroy=True,
        )
