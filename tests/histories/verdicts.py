"""The histories' rule for flows. The truth is what the peer's owner did, and not the trace."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from function.sandbox.cloud.owner_traffic import Entry
from tests.histories.machine import WAITS
from tests.histories.owners import OwnersHistory
from tests.support.world import ACCOUNT, OTHER, REGION

OURS, THEIRS = "10.200.0.0/16", "10.201.0.0/16"
# The bounds that docs/reachability.md states, and a few seconds for caches that lag.
POLL, GRACE, SLACK = 60, 120, 30
# Bad reads that are no further apart may have had no good one between them.
SPELL = 45

GATES = st.sampled_from(["group", "acl", "route"])
READS = {
    "table": "DescribeRouteTables",
    "interface": "DescribeNetworkInterfaces",
    "subnet": "DescribeSubnets",
    "group": "DescribeSecurityGroups",
    "acl": "DescribeNetworkAcls",
}
FAULTS = st.tuples(st.sampled_from(list(READS)), st.sampled_from(["lacks", "fails", "is denied"]))
CODES = {"fails": "RequestLimitExceeded", "is denied": "UnauthorizedOperation"}


class Path:
    """A tenant's flow to two servers, between two VPCs that no other rule touches."""

    def __init__(self, world, watch, faults):
        self.world, self.watch, self.faults = world, watch, faults
        cloud = world.cloud
        ours = cloud.add_vpc(ACCOUNT, REGION, [OURS])
        self.vpc = cloud.add_vpc(OTHER, REGION, [THEIRS])
        self.connection = cloud.request_peering(ours, self.vpc)
        cloud.accept(self.connection)
        cloud.add_subnet(ours, "10.200.1.0/24")
        cloud.add_route(cloud.main_table(ours), THEIRS, self.connection)
        table, groups = cloud.add_table(self.vpc), [cloud.add_group(self.vpc) for _ in "ab"]
        subnet = cloud.add_subnet(self.vpc, "10.201.1.0/24", table)
        for number, group in enumerate(groups):
            cloud.allow(group, OURS, 5432)
            interface = cloud.add_interface(subnet, f"10.201.1.{5 + number}", groups=[group])
        cloud.add_route(table, OURS, self.connection)
        cloud.add_route(table, "0.0.0.0/0", cloud.add_target(self.vpc, "nat"))
        self.ids = {"table": table, "subnet": subnet, "group": group, "interface": interface}
        self.ids["acl"] = cloud.default_acl(self.vpc)
        self.peering = world.peering(
            "db",
            "flows",
            sourceVpcId=ours,
            existingPeeringId=self.connection,
            manageRoutes=False,
            allowDNSResolution=False,
            flows=[{"name": "db", "to": "10.201.1.0/24", "port": 5432}],
        )
        now = world.clock.now()
        self.closed = set()
        self.blocked_since = None
        self.true_until = {"Reachable": now}  # When each verdict was last the truth.
        self.shown = None
        self.hits = sum(fault.hits for fault in faults)
        self.spell_began = self.last_bad = now - GRACE
        self.believed = False  # Whether bad reads may rightly have been believed, or came first.

    @property
    def truth(self):
        if not self.closed:
            return "Reachable"
        return "Partial" if self.closed == {"group"} else "Blocked"

    def toggle(self, gate):
        cloud, opening, now = self.world.cloud, gate in self.closed, self.world.clock.now()
        self.true_until[self.truth] = now
        self.closed ^= {gate}
        self.blocked_since = (self.blocked_since or now) if self.closed else None
        if gate == "group":
            (cloud.allow if opening else cloud.revoke)(self.ids["group"], OURS, 5432)
        elif gate == "acl":
            rules = [Entry(100, "allow", OURS)] * opening
            self.ids["acl"] = cloud.add_acl(self.vpc, [self.ids["subnet"]], rules, rules)
        else:
            # The main table does the opposite, so a reply that lacks the subnet's own misleads.
            tables = [self.ids["table"], cloud.main_table(self.vpc)]
            gains, loses = tables if opening else tables[::-1]
            cloud.delete_route(loses, OURS)
            cloud.add_route(gains, OURS, self.connection)

    def disturb(self, item, how):
        if how == "lacks":
            return self.world.omit(READS[item], self.ids[item])
        return self.world.cloud.fail(READS[item], CODES[how], "function", OTHER, times=1)

    def look(self):
        xr = self.peering.object.get("status", {})
        verdict = next((flow["verdict"] for flow in xr.get("flows", ())), None)
        return verdict, self.peering.condition("Ready").get("status") == "True"

    def check(self):
        now, require = self.world.clock.now(), self.watch.require
        self.true_until[self.truth] = now
        if (hits := sum(fault.hits for fault in self.faults)) != self.hits:
            self.spell_began = now if now - self.last_bad > SPELL else self.spell_began
            self.hits, self.last_bad = hits, now
        verdict, ready = shown = self.look()
        if ready and self.closed:
            late = now - max(self.blocked_since, self.last_bad) > POLL + SLACK
            too_long = now - self.blocked_since > POLL + 3 * GRACE + SLACK
            require(not (late or too_long), "it is Ready, though its flow is blocked")

        lasting = now - self.spell_began >= GRACE - 2 and now - self.last_bad <= SPELL
        if lasting or (self.shown is None and now - self.last_bad <= SPELL):
            self.believed = True
        elif now - self.last_bad > POLL + SLACK and verdict == self.truth:
            self.believed = False
        if self.shown and shown != self.shown and not self.believed:
            self.watch.counts["verdicts_changed"] += 1
            was_true = now - self.true_until.get(verdict, 0) <= SLACK
            adopted = self.peering.condition("Accepted").get("status") == "True"  # ACK may be down.
            right = was_true and ready == (verdict == "Reachable" and adopted)
            require(right, f"a bad read changed {self.shown} to {shown}")
        if self.shown or verdict not in (None, "Unknown"):
            self.shown = shown


class VerdictsHistory(OwnersHistory):
    path = None

    # One rule for it all, so that few histories pay for the peering, and those get much from it.
    @rule(
        events=st.lists(st.tuples(st.none() | GATES, st.none() | FAULTS), min_size=1, max_size=3),
        restart=st.booleans(),
        wait=WAITS,
    )
    def a_flows_path_changes_and_its_reads_go_wrong(self, events, restart, wait):
        if self.path is None:
            self.watch.counts["flows"] += 1
            self.path = Path(self.world, self.watch, self.faults)
            self.watch.also.append(self.path.check)
            self._pass(8)
        for gate, fault in events:
            if gate:
                self.path.toggle(gate)
            self._pass(wait)
            if fault:
                self.faults.append(bad := self.path.disturb(*fault))
                if restart:
                    self.world.restart_function()
                self._pass(POLL + 5)
                bad.clear()
                self.watch.counts["bad_reads_of_flows"] += bad.hits

    def _go_quiet(self):
        super()._go_quiet()
        if path := self.path:
            right = path.look() == (path.truth, not path.closed)
            self.watch.require(right, f"once all is quiet, a {path.truth} flow has {path.look()}")
