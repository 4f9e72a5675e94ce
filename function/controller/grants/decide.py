"""What each grant of a VPC is to record, write and report next. This is a pure function."""

import math
from collections.abc import Mapping, Sequence

from function.api.common import DeletionPolicy
from function.api.grant import GrantedRule, GrantedZone, Opening, group_of, spell_key
from function.api.network import Access
from function.api.status import Condition, Reason
from function.clock import GRACE, LINGER
from function.controller.attempts import SETTLE, Outcome, back_off, later
from function.controller.facts import Lane
from function.controller.grants.facts import Facts
from function.controller.grants.wishes import Wish, ownerless_since, wishes
from function.controller.grants.work import Action, Work, Write
from function.policy import access
from function.policy.access import Answer
from function.state import keys
from function.state.grants import Grant, Held, rule_tags
from function.state.owner import Owner
from function.topology.details import GroupRule, Zone

_WRITING = Condition(False, Reason.WAITING_FOR_GRANT, "its rules and zones are being written")


def _is_kept(facts: Facts, grant: Grant, orphan: Sequence[str], key: str) -> bool:
    return facts.uninstalling or grant.spec.called(key) in orphan


def _awaits_heir(facts: Facts, grant: Grant) -> bool:
    """Tell whether a deleted grant's peering lives on, or is moving, and may want it again."""
    owner, connection = grant.owner, grant.spec.connection_id
    return any(
        facts.now < grant.deleted + LINGER
        # Neither peering makes a grant until a move is done, however long that takes.
        or (obj.owner == owner and obj.moved_to)
        or obj.record.former == owner
        for obj in facts.peerings
        if obj.owner in (owner, grant.moved_to) and obj.known_id == connection and not obj.deleting
    )


def decide(facts: Facts, allowed: Mapping[Lane, int]) -> list[Work]:
    """Return the work of each grant. `allowed` is how many writes each lane may make now."""
    shared = _Shared(facts, dict(allowed))
    return [_Turn(facts, shared, grant).work for grant in facts.grants]


class _Shared:
    """What the grants of one VPC need to know of each other, in one decision."""

    def __init__(self, facts: Facts, left: dict[Lane, int]) -> None:
        self.left, self.taken = left, set[str]()
        self.wishes = {grant.key: wishes(facts, grant) for grant in facts.grants}
        self.wanters: dict[str, list[tuple[Grant, Wish]]] = {}
        self.holders: dict[str, list[Held]] = {}
        for grant in facts.grants:
            for key, wish in () if grant.deleting else self.wishes[grant.key].items():
                if wish.consent.answer is not Answer.WITHDRAWN:
                    self.wanters.setdefault(key, []).append((grant, wish))
            for key, held in grant.record.held.items():
                self.holders.setdefault(key, []).extend([held] * held.made)
        # With those that this decision opens, so that two do not take one place.
        self.rules = [] if isinstance(facts.rules, Condition) else list(facts.rules.values())
        self.zones = [] if isinstance(facts.zones, Condition) else list(facts.zones)


class _Turn:
    """Works out what one grant does."""

    def __init__(self, facts: Facts, shared: _Shared, grant: Grant) -> None:
        self._facts, self._all, self._grant, self._now = facts, shared, grant, facts.now
        self._cluster, self._held = grant.cluster(facts.cluster_id), dict(grant.record.held)
        self.work, orphan = Work(grant, grant.record), self._orphan()
        own = shared.wishes[grant.key]
        wanted = {key for key, wish in own.items() if wish.consent.answer is not Answer.WITHDRAWN}
        self.work.lacking += (wish.unrouted for wish in own.values() if wish.unrouted)
        for key in list(self._held):
            self._forget_if_undone(key)
        for key, wish in () if grant.deleting else own.items():
            if key in wanted:
                self._keep(key, wish)
            elif wish.consent.why:
                self._wait(key, math.inf, wish.consent.why)
        for key in [key for key, held in self._held.items() if held.made]:
            if key not in wanted or grant.deleting:
                kept = key in wanted and _is_kept(facts, grant, orphan, key)
                self._leave(key, kept=kept, awaited=key in wanted and _awaits_heir(facts, grant))
        for key in [key for key, held in self._held.items() if held.authorized]:
            self._unauthorize(key)
        expiries = (each.expires_at or math.inf for each in grant.spec.openings)
        self.work.wake = min(self.work.wake, *(at for at in expiries if at > self._now), math.inf)
        held = {k: each for k, each in sorted(self._held.items()) if each.made or each.authorized}
        self.work.record = grant.record.but(
            held=held,
            orphan=orphan,
            owned_as=grant.uid if grant.has_owner else grant.record.owned_as,
            ownerless_since=ownerless_since(facts, grant),
        )
        self.work.released = grant.deleting and not held

    def _orphan(self) -> tuple[str, ...]:
        """Return the VPCs whose networks keep what was opened. A missing one's word stands."""
        spec, before = self._grant.spec, self._grant.record.orphan
        networks = (
            (id_, self._facts.networks.get(id_)) for id_ in (spec.vpc_id, spec.other.vpc_id)
        )
        return tuple(
            id_
            for id_, network in networks
            if (
                network.spec.deletion_policy is DeletionPolicy.ORPHAN
                if network and network.spec
                else id_ in before
            )
        )

    def _wait(self, key: str, until: float, why: Condition = _WRITING) -> None:
        self.work.wake = min(self.work.wake, until)
        self.work.troubles.append((key, why))

    def _set(self, key: str, **fields: object) -> None:
        self._held[key] = self._held[key].but(**fields)

    def _forget_if_undone(self, key: str) -> None:
        held, attempt = self._held[key], self._facts.attempts.get(key)
        never = attempt and attempt.outcome is Outcome.NOT_MADE and attempt.stamp == held.at
        if never or (attempt and attempt.outcome is Outcome.DELETED and attempt.at >= held.at):
            self._set(key, made=False)
        elif (
            attempt and attempt.outcome is Outcome.NOT_DELETED and attempt.stamp == held.removed_at
        ):
            self._set(key, removed_at=0)
        done = self._facts.attempts.get(Write(Action.UNAUTHORIZE, key).subject)
        if done and done.outcome is Outcome.DELETED and done.stamp == held.at:
            self._set(key, authorized=False)

    def _shown(self, key: str) -> GroupRule | Zone | Condition | None:
        rules, zones = self._facts.rules, self._facts.zones
        if group_of(key):
            return rules if isinstance(rules, Condition) else rules.get(key)
        return (
            zones if isinstance(zones, Condition) else next((z for z in zones if z.id == key), None)
        )

    def _is_ours(self, rule: GroupRule) -> bool:
        tags = dict(rule.tags)
        return keys.FLOW_TAG in tags and self._cluster.owner_of(tags) is not None

    def _take(self, write: Write, contested: Condition | None = None) -> bool:
        """Take a write if its back-off and the pace allow. One thing gets one write at a time."""
        verb = {Action.OPEN: "add", Action.CLOSE: "remove"}.get(write.action)
        doing = f"{verb or 'delete the authorization for'} {spell_key(write.key)}"
        attempt = self._facts.attempts.get(write.subject)
        due, why, until = back_off(attempt, self._now, doing, contested)
        if write.action is not Action.RELABEL:  # The rule works, whoever it names.
            self._wait(write.key, until, why or _WRITING)
        lane = write.lane(self._grant)
        if not due or write.key in self._all.taken:
            return False
        self._all.taken.add(write.key)
        if not self._all.left.get(lane):
            self.work.deferred.append(write)
            return False
        self._all.left[lane] -= 1
        self.work.writes.append(write)
        return True

    def _keep(self, key: str, wish: Wish) -> None:
        """Answer for a thing that is wanted, and make it if it is missing."""
        shown, held = self._shown(key), self._held.get(key)
        if not (held and held.made):
            others = (
                each
                for each in self._all.holders.get(key, ())
                if each != self._grant.record.held.get(key)
            )
            attempt = self._facts.attempts.get(key)
            undone = attempt and attempt.outcome in (Outcome.NOT_MADE, Outcome.DELETED)
            if (other := next(others, None)) and not undone:
                self._held[key] = other.but(authorized=bool(held and held.authorized))
            elif isinstance(shown, GroupRule) and self._is_ours(shown) and not undone:
                self._held[key] = Held()
        elif held.cluster:
            self._set(key, cluster=self._cluster.to_carry(held.cluster))
        if (
            shown is None
            and not group_of(key)
            and key in self._held
            and self._lacks_since(key) + GRACE <= self._now
        ):
            self._set(key, made=False)  # One that comes now, and not from us, is its owner's.
        if isinstance(shown, Condition):
            self._wait(key, math.inf, shown)
        elif isinstance(shown, GroupRule) and self._is_ours(shown):
            self._relabel(key, shown, wish)
        elif shown is None and wish.consent.why:
            self._wait(key, math.inf, wish.consent.why)
        elif shown is None:
            self._open(key, wish.opening)

    def _tags(self, grant: Grant, opening: Opening) -> dict[str, str]:
        network = self._facts.networks.get(grant.spec.vpc_id)
        return rule_tags(grant, opening.flow, network.name if network else "", self._cluster.id)

    def _relabel(self, key: str, rule: GroupRule, wish: Wish) -> None:
        named = (
            self._tags(grant, each).items() <= dict(rule.tags).items()
            for grant, _ in self._all.wanters[key]
            for each in grant.spec.rules
            if each.key == key
        )
        write = Write(
            Action.RELABEL, key, wish.opening, rule.id, self._tags(self._grant, wish.opening)
        )
        last = self._facts.attempts.get(write.subject)
        settled = last is None or self._now >= last.at + GRACE
        if wish.consent.answer is Answer.GIVEN and settled and not any(named):
            self._take(write)

    def _obstacle(self, opening: Opening) -> Condition | None:
        spec = self._grant.spec
        if isinstance(opening, GrantedZone):
            unread = self._facts.authorized.get(opening.key)
            hidden = access.overlap(opening, spec.vpc_id, self._all.zones)
            return hidden or (unread if isinstance(unread, Condition) else None)
        network = self._facts.networks[spec.vpc_id].spec
        quota = (
            network.quotas.rules_per_group if network and network.quotas else spec.rules_per_group
        )
        taken = self._taken(opening, network.access if network else ())
        return access.fullness(opening, self._all.rules, quota, taken)

    def _taken(self, rule: GrantedRule, entries: Sequence[Access]) -> int:
        """Count the namespace's rules in a group that others are offered too.

        Ranges and groups are counted apart, so that one group can take the place of many ranges.
        """
        grant, group, held = self._grant, rule.group_id, self._held.get(rule.key)
        tags, operator = self._facts.groups.get(group), grant.spec.operator_name
        if (held and held.made) or not access.is_shared(entries, grant.namespace, group, tags):
            return 0  # What it had may always be put back.
        alike = (each for each in self._all.rules if ("/" in each.source) == bool(rule.cidr))
        there = (dict(each.tags) for each in alike if each.group == group)
        owners = (Owner.from_tag(each.get(keys.OWNER_TAG), operator) for each in there)
        return sum(owner.namespace == grant.owner.namespace for owner in owners if owner)

    def _open(self, key: str, opening: Opening) -> None:
        held, attempt = self._held.get(key, Held(made=False)), self._facts.attempts.get(key)
        # This replica may just have made it, or another.
        times = [
            e.at for e in self._all.holders.get(key, ()) if not (attempt and attempt.stamp == e.at)
        ]
        times += [attempt.at] if attempt and attempt.outcome is Outcome.CREATED else []
        if key in self._all.taken or self._now < max(times, default=-math.inf) + SETTLE:
            self._wait(key, self._now + SETTLE / 5)
            return
        if obstacle := self._obstacle(opening):
            self._wait(key, math.inf, obstacle)
            return
        at = later(self._now, held.at)
        if isinstance(opening, GrantedRule):
            write = Write(Action.OPEN, key, opening, tags=self._tags(self._grant, opening))
            tags = tuple(write.tags.items())
            self._all.rules.append(GroupRule("", opening.group_id, "", "", opening.source, tags))
            record, culprit = Held(at=at), _RULE_CULPRITS
        else:
            self._all.zones.append(Zone(key, opening.name))
            authorized = held.authorized or self._facts.authorized.get(key) is False
            record = Held(
                at=at, account=opening.account_id, cluster=self._cluster.id, authorized=authorized
            )
            write, culprit = Write(Action.OPEN, key, opening), _ZONE_CULPRITS
        message = f"another tool keeps removing {spell_key(key)}; {culprit}"
        if self._take(write, Condition(False, Reason.GRANT_CONTESTED, message)):
            self._held[key] = record

    def _leave(self, key: str, *, kept: bool, awaited: bool) -> None:
        """Pass on, leave or close a thing that the grant no longer wants."""
        held, heirs = self._held[key], [grant for grant, _ in self._all.wanters.get(key, ())]
        inherited = any(key in heir.record.held and heir.record.held[key].made for heir in heirs)
        if inherited or (not heirs and (kept or self._cluster.is_foreign(held.cluster))):
            self._set(key, made=False)
        elif heirs:
            self._wait(key, self._now + SETTLE / 5)
        elif awaited:
            message = f"its peering may still need {spell_key(key)}; waiting for its new grant"
            # The peering's other objects may be deleted in a moment.
            soon = self._now + SETTLE / 5 if self._now < self._grant.deleted + SETTLE else math.inf
            self._wait(key, soon, Condition(False, Reason.WAITING_FOR_GRANT, message))
        else:
            self._close(key, held)
            self.work.overdue |= self._held[key].made

    def _close(self, key: str, held: Held) -> None:
        shown, others = self._shown(key), self._all.holders.get(key, ())
        attempt = self._facts.attempts.get(key)
        refused = attempt.stamp if attempt and attempt.outcome is Outcome.NOT_DELETED else 0
        removed = max((each.removed_at for each in others if each.removed_at != refused), default=0)
        # A write that is under way must land first. A zone's removal is not repeated on a lagging
        # read, since its owner may have associated it again.
        until = max(*(each.at + SETTLE for each in (held, *others)), removed and removed + GRACE)
        if isinstance(shown, Condition):
            self._wait(key, math.inf, shown)
        elif shown is None or (isinstance(shown, GroupRule) and not self._is_ours(shown)):
            self._set(key, made=not self._is_surely_absent(key))
        elif self._now < until and self._facts.lacking is not None:
            self._wait(key, until)
        elif isinstance(shown, GroupRule):
            self._take(Write(Action.CLOSE, key, rule=shown.id))
        elif self._take(Write(Action.CLOSE, key)):
            self._set(key, removed_at=later(self._now, held.removed_at))

    def _lacks_since(self, key: str) -> float:
        """Note that this read lacks a thing. Return since when all have that could show it."""
        lacking = self._facts.lacking
        self.work.lacking.append(key)
        return (
            -math.inf if lacking is None else max(lacking.get(key, self._now), self._held[key].at)
        )

    def _is_surely_absent(self, key: str) -> bool:
        until = self._lacks_since(key) + GRACE
        if self._now < until:
            message = f"waiting to be sure that {spell_key(key)} is gone, since reads can lag"
            self._wait(key, until, Condition(False, Reason.WAITING_FOR_GRANT, message))
        return self._now >= until

    def _unauthorize(self, key: str) -> None:
        """Delete an authorization that has served, or that no longer will."""
        wish = self._all.wishes[self._grant.key].get(key)
        needed = wish and wish.consent.answer is Answer.GIVEN and not self._grant.deleting
        held = self._held[key]
        unshown = self._facts.authorized.get(key) is False
        # It was never made, as when that is denied. Its deletion would be denied too.
        unmade = unshown and self._now >= held.at + GRACE
        if self._cluster.is_foreign(held.cluster) or (unmade and not needed):
            self._set(key, authorized=False)
        elif not needed or isinstance(self._shown(key), Zone):
            if unshown and self._now < held.at + SETTLE:
                self._wait(key, held.at + SETTLE)  # Another replica may be about to make it.
            else:
                self._take(Write(Action.UNAUTHORIZE, key))


_RULE_CULPRITS = (
    "in Terraform, replace the group's ingress blocks with aws_vpc_security_group_ingress_rule."
    " ACK's SecurityGroup and the load balancer controller do this too; there, offer a second group"
)
_ZONE_CULPRITS = (
    "in Terraform, give the zone lifecycle { ignore_changes = [vpc] }. ACK's HostedZone does this"
    " too, unless it lists the VPC"
)
