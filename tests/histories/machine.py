"""Random histories of tenants, a network, strangers and faults, with the promises checked."""

import collections

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.histories.watch import Watch
from tests.support.world import World

TENANTS = st.integers(0, 3)
TABLES = st.integers(0, 2)
SELECTORS = st.sampled_from([{}, {"tags": {"tier": "private"}}])
# A lagging read undoes what it cannot see, so the stated limit is as long as the longest lag.
LAGS = st.sampled_from([0, 1, 3])
WAITS = st.sampled_from([0.2, 0.4, 1, 3, 8, 20, 45])

TOTALS = collections.Counter()


def _ranges(tenant):
    return [f"10.{16 + tenant}.0.0/16", f"10.{32 + tenant}.0.0/16"]


class History(RuleBasedStateMachine):
    """Each rule acts, and then lets a little time pass, so that the next lands mid-flight."""

    world = None

    @initialize(seed=st.integers(0, 999), governed=st.booleans(), tenants=st.integers(1, 3))
    def start(self, seed, governed, tenants):
        self.world = world = World(seed, validate=False, replicas=2)
        cloud = world.cloud
        self.tables = [world.main, *(cloud.add_table(world.vpc, {"tier": "private"}) for _ in "ab")]
        self.transit = world.target("tgw")
        self.peers = [world.peer(*_ranges(tenant)) for tenant in range(4)]
        self.watch = Watch(world, self.tables)
        for table in self.tables:
            self.watch.add_foreign_route(table, "0.0.0.0/0", self.transit)
            self.watch.set_foreign_tag(table, "team", "net")
        world.clock.advance(60)
        self.peerings = {}
        self.network = world.network() if governed else None
        self.faults = []
        for tenant in range(tenants):
            self._create(tenant, {}, given=False)
        self._pass(3)

    def _pass(self, seconds):
        self.world.run(seconds, self.watch.check)
        self.watch.check()

    def _some(self, tenant):
        return list(self.peerings.values())[tenant % len(self.peerings)]

    def _create(self, tenant, selector, *, given, owned=False):
        spec = self.peers[tenant] | {"routeTableSelector": selector}
        spec |= {"peerCIDRs": _ranges(tenant)[:1]} if given else {}
        spec |= {"routeTables": [{"name": "own"}]} if owned else {}
        self.peerings[tenant] = self.world.peering("db", f"team-{tenant}", **spec)
        self.watch.intend(self.peerings[tenant], _ranges(tenant))

    @rule(tenant=TENANTS, selector=SELECTORS, given=st.booleans(), owned=st.booleans(), wait=WAITS)
    def create(self, tenant, selector, given, owned, wait):
        if tenant not in self.peerings and not self.world.get("VpcPeering", "db", f"team-{tenant}"):
            self._create(tenant, selector, given=given, owned=owned)
        self._pass(wait)

    @precondition(lambda self: self.peerings)
    @rule(
        tenant=TENANTS,
        field=st.sampled_from(["routeTableSelector", "peerCIDRs", "manageRoutes", "typo"]),
        choice=st.booleans(),
        wait=WAITS,
    )
    def edit(self, tenant, field, choice, wait):
        peering = self._some(tenant)
        ranges = _ranges(int(peering.namespace[-1]))
        value = {
            "routeTableSelector": {"tags": {"tier": "private"}} if choice else {},
            "peerCIDRs": ranges[1:] if choice else None,
            "manageRoutes": choice,
            "typo": 1 if choice else None,
        }[field]
        self.watch.intend(peering.edit(**{field: value}), ranges)
        self._pass(wait)

    @precondition(lambda self: self.peerings)
    @rule(tenant=TENANTS, wait=WAITS)
    def delete(self, tenant, wait):
        peering = self.peerings.pop(int(self._some(tenant).namespace[-1]))
        self.watch.forget(peering)
        peering.delete()
        self._pass(wait)

    @rule(wait=WAITS)
    def toggle_network(self, wait):
        if self.network:
            self.network.delete()
        self.network = None if self.network else self.world.network()
        self._pass(wait)

    def _accept_all(self):
        for id_, state in self.world.cloud.peerings().items():
            if state == "pending-acceptance":
                self.world.cloud.accept(id_)

    @rule(wait=WAITS)
    def peers_accept(self, wait):
        self._accept_all()
        self._pass(wait)

    @rule(then=st.sampled_from([0, 0.2, 5]))
    def peers_accept_and_a_window_opens(self, then):
        self._accept_all()
        end = self.world.clock.now() + 20
        while self.world.clock.now() < end and not self.world.writable():
            self._pass(0.2)
        self._pass(then)

    @rule(tenant=TENANTS, wait=WAITS)
    def peer_deletes(self, tenant, wait):
        for id_, state in self.world.cloud.peerings(self.peers[tenant]["peerVpcId"]).items():
            if state == "active":
                self.world.cloud.delete_peering(id_)
        self._pass(wait)

    @rule(table=TABLES, number=st.integers(0, 2), tag=st.booleans(), wait=WAITS)
    def foreign_edit(self, table, number, tag, wait):
        table = self.tables[table]
        if tag:
            self.watch.set_foreign_tag(table, f"key-{number}", str(self.world.clock.now()))
        elif not self.watch.delete_foreign_route(table, f"172.{16 + number}.0.0/16"):
            self.watch.add_foreign_route(table, f"172.{16 + number}.0.0/16", self.transit)
        self._pass(wait)

    @rule(number=st.integers(0, 2), tag=st.booleans(), wait=WAITS)
    def foreign_edit_while_ack_is_slow(self, number, tag, wait):
        """Aim for the race that the design admits to, which chance would seldom hit."""
        self.world.ack.stopped = True
        self.stranger_deletes_a_peerings_route(0, 0)
        self.peers_accept_and_a_window_opens(0)
        self.foreign_edit(0, number, tag, 0.2)
        self.restart("ack", wait)

    @rule(table=TABLES, wait=WAITS)
    def stranger_deletes_a_peerings_route(self, table, wait):
        self.watch.delete_peering_route(self.tables[table])
        self._pass(wait)

    @rule(
        fault=st.sampled_from(
            [
                ("function", "Describe*"),
                ("function", "DescribeRouteTables"),
                ("ack", "Describe[RV]*"),
                ("ack", "CreateRoute"),
                ("ack", "DeleteRoute"),
            ]
        ),
        times=st.integers(1, 6),
        wait=WAITS,
    )
    def aws_errors(self, fault, times, wait):
        party, action = fault
        self.faults.append(self.world.cloud.fail(action, "Unavailable", party=party, times=times))
        self._pass(wait)

    @rule(aws=LAGS, kubernetes=LAGS, wait=WAITS)
    def stale_reads(self, aws, kubernetes, wait):
        self.world.cloud.lag("function", aws)
        self.world.crossplane.lag = kubernetes
        self._pass(wait)

    @rule(what=st.sampled_from(["function", "ack", "ack goes down"]), wait=WAITS)
    def restart(self, what, wait):
        if what == "function":
            self.world.restart_function()
        elif what == "ack":
            self.world.ack.restart()
        else:
            self.world.ack.stopped = True
        self._pass(wait)

    def teardown(self):
        # Hypothesis also calls this after a failure, which a second one must not hide.
        if self.world and not self.watch.failed:
            self._go_quiet()
            TOTALS.update(histories=1, **self.watch.counts)

    def _go_quiet(self):
        world = self.world
        for fault in self.faults:
            fault.clear()
        world.cloud.lag("function", 0)
        world.crossplane.lag = 0
        world.ack.restart()
        # Lone peerings cannot share a table, and so cannot all be Ready.
        if len(self.peerings) > 1 and not self.network:
            self.network = world.network()
        for peering in self.peerings.values():
            self.watch.intend(peering.edit(typo=None), _ranges(int(peering.namespace[-1])))

        def settled():
            self._accept_all()
            self.watch.check()
            return all(p.ready or p.phase == "Ended" for p in self.peerings.values())

        # Twice, since a peering that is Ready may not have polled since the last rule.
        for _ in range(2):
            world.run_until(settled, timeout=4000)
            self._pass(70)
        world.run_until(lambda: settled() and self.watch.is_at_rest(), timeout=4000)
        self.watch.check_converged(self.peerings.values())
        before = self._everything()
        self._pass(65)
        assert not world.writable()
        assert self._everything() == before

    def _everything(self):
        objects = list(self.world.kube.objects())
        # The stated limit: a connection that ends within a poll of its peering's deletion.
        hung = [
            obj
            for obj in objects
            if "deletionTimestamp" in obj["metadata"]
            and obj["kind"] == "VPCPeeringConnection"
            and self.world.cloud.peerings()[obj["status"]["vpcPeeringConnectionID"]] == "deleted"
        ]
        self.watch.counts["hung_deletions"] = len(hung)
        return [obj for obj in objects if obj not in hung], len(self.world.writes())
