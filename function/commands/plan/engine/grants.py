"""Carry out grants on the previewed AWS, by the route controller's own decisions."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from function import api
from function.api.grant import GrantedRule, GrantedZone, group_of
from function.api.status import Condition, Reason
from function.commands.plan.engine.aws import Aws
from function.commands.plan.engine.cluster import Cluster
from function.commands.plan.engine.controller import Objects
from function.commands.plan.engine.xr import PlannedXr
from function.controller import cluster
from function.controller.facts import Lane
from function.controller.grants.decide import decide
from function.controller.grants.facts import Facts
from function.controller.grants.work import Action, Work, Write
from function.policy.networks import Network
from function.state import keys
from function.state.grants import Grant, Held
from function.state.owner import Owner
from function.topology.details import GroupRule, Unread, Zone
from function.topology.model import End, Vpc


class Asker(NamedTuple):
    owner: Owner
    flow: str


class Grants:
    """The route controller's work on grants, and what a report needs to know of it."""

    def __init__(self, objects: Cluster, aws: Aws, xrs: Mapping[Owner, PlannedXr]) -> None:
        self._cluster, self._aws, self._xrs = objects, aws, xrs
        # The peerings whose grants were given. Only those tell who made an association.
        self.given = {grant.owner for grant in self.every}
        # By VPC and key.
        self.written: dict[tuple[str, str], Asker] = {}
        self.guessed: set[tuple[str, str]] = set()  # The associations that are taken for ours.
        self.asked: dict[tuple[str, str], dict[Owner, str]] = {}  # Each asker's flow, ever.
        self.unread: dict[Owner, dict[str, None]] = {}  # Why each one's grants cannot be told.

    @property
    def every(self) -> list[Grant]:
        return [Grant.read(obj) for obj in Objects(self._cluster).objects(api.GRANT, {})]

    def step(
        self, networks: Mapping[str, Network], today: float, ahead: float, *, recalling: bool
    ) -> bool:
        """Make one pass over all VPCs, and tell whether it changed anything.

        Args:
            networks: By VPC.
            today: The real time, by which flows expire.
            ahead: How far the preview has wound its clock on.
            recalling: Whether the manifests are the base's.
        """
        kube = Objects(self._cluster)
        by_vpc = {
            id_: sorted(map(Grant.read, objects), key=lambda each: (each.created, each.key))
            for id_, objects in kube.by_vpc(api.GRANT).items()
        }
        for id_, grants in sorted(by_vpc.items()):
            # With no manifest, a grant is known only for what it keeps open.
            if self._xrs.keys().isdisjoint(g.owner for g in grants) and id_ not in networks:
                continue
            if (vpc := self._vpc(grants)) is None:
                continue
            aged = [replace(g, deleted=g.deleted and g.deleted - ahead) for g in grants]
            facts = self._facts(kube, aged, today, networks, vpc)
            if recalling:
                facts = replace(facts, grants=[self._with_zones(facts, each) for each in aged])
            lanes = (Lane(g.namespace, way, grants=True) for g in grants for way in (True, False))
            todo = decide(facts, dict.fromkeys(lanes, sys.maxsize))
            for grant, work in zip(grants, todo, strict=True):
                self._carry_out(kube, facts, grant, work)
        return kube.changed

    def _vpc(self, grants: Sequence[Grant]) -> Vpc | None:
        spec = grants[0].spec
        vpc = self._aws.vpc(End(spec.vpc_id, spec.region, spec.account_id))
        if isinstance(vpc, Unread):
            self._noted(grants, vpc)
            return None
        return vpc

    def _noted(self, grants: Sequence[Grant], unread: Unread) -> Condition:
        for grant in grants:
            self.unread.setdefault(grant.owner, {})[unread.why] = None
        return Condition(False, Reason.AWS_ERROR, unread.why)

    def _facts(
        self,
        kube: Objects,
        grants: Sequence[Grant],
        now: float,
        networks: Mapping[str, Network],
        vpc: Vpc,
    ) -> Facts:
        guards = self._aws.guards
        named = {g.key: {*g.record.held, *(e.key for e in g.spec.openings)} for g in grants}
        ids = {group_of(key) for own in named.values() for key in own}
        ruling = [g for g in grants if any(map(group_of, named[g.key]))]
        zoning = [g for g in grants if not all(map(group_of, named[g.key]))]
        groups = guards.groups(vpc) if ruling else {}
        rules = groups if isinstance(groups, Unread) else guards.rules(vpc, filter(None, ids))
        zones = guards.zones(vpc) if zoning else ()
        known = {*self._xrs, *self.given}
        tags = {g.owner.tag(g.spec.operator_name) for g in grants}
        tags |= {owner.tag(grants[0].spec.operator_name) for owner in known} if ruling else set()
        sources = {
            g.spec.vpc_id if g.spec.is_source else g.spec.other.vpc_id for g in grants if g.deleting
        }
        return Facts(
            grants,
            now,
            networks,
            vpc,
            groups={}
            if isinstance(groups, Unread)
            else {i: dict(g.tags) for i, g in groups.items()},
            rules=self._noted(ruling, rules)
            if isinstance(rules, Unread)
            else {key: _unless_unlisted(rule, tags) for key, rule in rules.items()},
            zones=self._noted(zoning, zones) if isinstance(zones, Unread) else zones,
            gone={g.spec.connection_id for g in grants} - vpc.connections.keys(),
            peerings=[obj for id_ in sorted(sources) for obj in cluster.connections_of(kube, id_)],
        )

    def _with_zones(self, facts: Facts, grant: Grant) -> Grant:
        """Take the associations that the base asks for as its work, or no change removes any."""
        present = set() if isinstance(facts.zones, Condition) else {z.id for z in facts.zones}
        held = dict(grant.record.held)
        for zone in () if grant.owner in self.given else grant.spec.zones:
            if zone.key in present and zone.key not in held:
                held[zone.key] = Held(account=zone.account_id)
                self.guessed.add((grant.spec.vpc_id, zone.key))
        return replace(grant, record=grant.record.but(held=held))

    def _carry_out(self, kube: Objects, facts: Facts, grant: Grant, work: Work) -> None:
        ref, vpc = (api.GRANT, *grant.key), grant.spec.vpc_id
        for each in grant.spec.openings:
            self.asked.setdefault((vpc, each.key), {})[grant.owner] = each.flow
        if work.released:
            kube.release(ref)
        else:
            # An authorization is gone again by the end.
            held = {key: each.but(authorized=False) for key, each in work.record.held.items()}
            record = work.record.but(held=held)
            kube.keep(ref, None if record == grant.record else record, work.ready, flows=work.said)
        for write in work.writes:
            kube.changed = True
            self._write(facts, grant, write)
            if write.action in (Action.OPEN, Action.CLOSE):
                flow = self.asked.get((vpc, write.key), {}).get(grant.owner, "")
                self.written[vpc, write.key] = Asker(grant.owner, flow)

    def _write(self, facts: Facts, grant: Grant, write: Write) -> None:
        guards, vpc, group = self._aws.guards, grant.spec.vpc_id, group_of(write.key)
        match write.action, write.opening:
            case Action.OPEN, GrantedRule() as rule:
                guards.authorize(rule, grant.spec, write.tags)
            case Action.OPEN, GrantedZone() as zone:
                guards.set_zone(vpc, zone.key, Zone(zone.key, zone.name, zone.account_id))
            case Action.RELABEL, _ if group:
                assert not isinstance(facts.rules, Condition)
                relabelled = facts.rules[write.key]._replace(tags=tuple(write.tags.items()))
                guards.set_rule(group, write.key, relabelled)
            case Action.CLOSE, _ if group:
                guards.set_rule(group, write.key, None)
            case Action.CLOSE, _:
                guards.set_zone(vpc, write.key, None)


def _unless_unlisted(rule: GroupRule, owners: set[str]) -> GroupRule:
    """Take the rule of a peering that was not given for another's, since that may still want it."""
    return rule if dict(rule.tags).get(keys.OWNER_TAG) in owners else rule._replace(tags=())
