"""Random histories of tenants, a network, strangers and faults, with the promises checked."""

import collections
import zlib

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from function.state.route_sets import RouteSet
from tests.histories.watch import GREEDY, GREEDY_CAP, Watch
from tests.support.world import ACCOUNT, OTHER, READER, REGION, World

TENANTS = st.integers(0, 3)
TABLES = st.integers(0, 2)
PRIVATE = {"tier": "private"}
SELECTORS = st.sampled_from([{}, {"tags": PRIVATE}, {"subnetTags": PRIVATE}])
READS = st.sampled_from(
    [
        "DescribeVpcs",
        "DescribeRouteTables",
        "DescribeVpcPeeringConnections",
        "DescribeVpcEndpoints",
        "DescribeSubnets",
        "*ManagedPrefixList*",
        "*",
    ]
)
READERS = ("function", "writer")
SHARES = st.sampled_from([1, 2, 3])
# Between two spells of short replies. Without it they would add up to the grace, and be believed.
RESPITE = 45
# A lagging read undoes what it cannot see, so the stated limit is as long as the longest lag.
LAGS = st.sampled_from([0, 1, 3])
WAITS = st.sampled_from([0.2, 0.4, 1, 3, 8, 20, 45])

TOTALS = collections.Counter()


def _ranges(tenant):
    return [f"10.{16 + tenant}.0.0/16", f"10.{32 + tenant}.0.0/16"]


def ranges_of(peering):
    return _ranges(int(peering.namespace[-1]))


class History(RuleBasedStateMachine):
    """Each rule acts, and then lets a little time pass, so that the next lands mid-flight."""

    world = None

    @initialize(
        # From 100 up, Hypothesis mixes in numbers from the source, so each edit changes the runs.
        seed=st.integers(0, 99),
        governed=st.booleans(),
        tenants=st.integers(1, 3),
        crossplane=st.sampled_from([(2, 3), (2, 4), (2, 1)]),
        capped=st.booleans(),
        greed=st.sampled_from([0, 8, 50]),
        short=st.none() | st.tuples(READS, SHARES),
    )
    def start(self, seed, governed, tenants, crossplane, capped, greed, short):
        self.world = world = World(seed, validate=False, replicas=2)
        world.crossplane.version = crossplane
        cloud = world.cloud
        cloud.add_role(OTHER, READER)
        self.tables = [world.main, *(cloud.add_table(world.vpc, PRIVATE) for _ in "ab")]
        for number, table in enumerate([None, *self.tables[1:]]):
            cloud.add_subnet(world.vpc, f"10.0.{number}.0/24", table, PRIVATE if table else {})
        self.capped, self.greedy, self.next_short = capped, [], 0
        self.transit = world.target("tgw")
        self.peers = [world.peer(*_ranges(tenant)) for tenant in range(4)]
        self.watch = Watch(world, self.tables)
        for table in self.tables:
            self.watch.add_foreign_route(table, "0.0.0.0/0", self.transit)
            self.watch.set_foreign_tag(table, "team", "net")
        listed = cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24"])
        self.watch.add_foreign_route(self.tables[2], listed, self.transit)
        world.clock.advance(60)
        self.peerings = {}
        self.network = self._network() if governed else None
        self.faults = []
        for tenant in range(tenants):
            self._create(tenant, {}, given=False, owned=tenant == 0)
        self._pass(3)
        # Chance would seldom bring these two while there is something to lose.
        if governed and greed:
            self.a_tenant_is_greedy(greed, 3)
        if short:
            self.peers_accept(45)
            self.replies_are_short(*short, seconds=70, restart=False, wait=45)

    def _network(self):
        rules = [{}]
        if self.capped:
            rules.append({"namespaces": [GREEDY], "maxRoutes": GREEDY_CAP, "maxPeerings": 2})
        return self.world.network(
            allow=rules,
            # Uncapped, the greedy tenant would leave the others no room.
            quotas={"routesPerTable": 30} if self.capped else None,
            gatewayEndpoints=[
                {"service": "dynamodb", "routeTableSelector": {"subnetTags": {"tier": "*"}}}
            ],
        )

    def _pass(self, seconds):
        self.world.run(seconds, self.watch.check)
        self.watch.check()

    def _some(self, tenant):
        return list(self.peerings.values())[tenant % len(self.peerings)]

    def _create(self, tenant, selector, *, given, owned=False):
        spec = self.peers[tenant] | {"routeTableSelector": selector}
        spec |= {"peerCIDRs": _ranges(tenant)[:1]} if given else {}
        if owned:
            spec["routeTables"] = [{"name": "own"}]
            spec["gatewayEndpoints"] = [{"service": "s3", "routeTables": ["own"]}]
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
        ranges = ranges_of(peering)
        value = {
            "routeTableSelector": {"tags": PRIVATE} if choice else {},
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
            self._dismiss_greedy()  # With no network nothing is promised about it.
            self.watch.forget(self.network)
            self.network.delete()
        self.network = None if self.network else self._network()
        self._pass(wait)

    @precondition(lambda self: self.network and len(self.greedy) < 4)
    @rule(ranges=st.sampled_from([4, 8, 20, 50]), wait=WAITS)
    def a_tenant_is_greedy(self, ranges, wait):
        self._pass(4)  # Until even a lagging cache shows the network.
        self.watch.counts["greedy_peerings"] += 1
        number = 100 + self.watch.counts["greedy_peerings"]
        spec = self.world.peer(f"10.{number}.0.0/16")
        spec["peerCIDRs"] = [f"10.{number}.{n}.0/24" for n in range(ranges)]
        self.greedy.append(self.world.peering(f"p{number}", GREEDY, **spec))
        self.watch.capped = self.capped
        self._pass(1)
        self.peers_accept(wait)

    def _dismiss_greedy(self):
        while self.greedy:
            self.greedy.pop().delete()

    def _accept_all(self):
        for id_, state in self.world.cloud.peerings().items():
            if state == "pending-acceptance":
                self.world.cloud.accept(id_)

    @rule(wait=WAITS)
    def peers_accept(self, wait):
        self._accept_all()
        self._pass(wait)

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

    @precondition(lambda self: self.world.clock.now() >= self.next_short)
    @rule(
        action=READS,
        share=SHARES,
        seconds=st.sampled_from([1, 20, 70]),
        restart=st.booleans(),
        wait=WAITS,
    )
    def replies_are_short(self, action, share, seconds, restart, wait):
        """Leave out all items, or about one in two or three, while the next rules act."""
        clock = self.world.clock
        end = clock.now() + seconds
        self.next_short = end + RESPITE

        def change(item):
            id_ = next(value for key, value in item.items() if key.endswith(("Id", "Cidr")))
            if clock.now() >= end or zlib.crc32(f"{end}{id_}".encode()) % share:
                return item
            self.watch.counts["items_left_out"] += 1
            return None

        self.faults += [self.world.cloud.distort(action, change, party) for party in READERS]
        if restart:
            self.world.restart_function()
        self._pass(max(wait, seconds / 2))

    @rule(party=st.sampled_from(READERS), table=TABLES, number=st.integers(0, 3), wait=WAITS)
    def one_reply_lacks_one_route(self, party, table, number, wait):
        def change(item):
            routes = item["Routes"]
            if item["RouteTableId"] != self.tables[table]:
                return item
            self.watch.counts["routes_left_out"] += 1
            return item | {"Routes": [r for r in routes if r is not routes[~number % len(routes)]]}

        self.faults.append(self.world.cloud.distort("DescribeRouteTables", change, party, times=1))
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
            written = len(self.world.cloud.writes("writer"))
            TOTALS.update(histories=1, routes_written=written, **self.watch.counts)

    def _go_quiet(self):
        world = self.world
        for fault in self.faults:
            fault.clear()
        world.cloud.lag("function", 0)
        world.crossplane.lag = 0
        world.ack.restart()
        world.restart_function()  # It would not try a peer that had failed for two more minutes.
        for peering in self.peerings.values():
            self.watch.intend(peering.edit(typo=None), ranges_of(peering))

        def settled():
            self._accept_all()
            self.watch.check()
            xrs = [*self.peerings.values(), *filter(None, [self.network])]
            return all(xr.ready or xr.phase == "Ended" for xr in xrs)

        # Twice, since a peering that is Ready may not have polled since the last rule.
        for _ in range(2):
            world.run_until(settled, timeout=4000)
            self._pass(70)
        world.run_until(settled, timeout=4000)
        # A set remembers a deletion for the grace period.
        world.run_until(lambda: not any(RouteSet.read(obj).removing for obj in world.sets()), 300)
        self.watch.check_converged(self.peerings.values())
        before = self._everything()
        self._pass(65)
        assert self._everything() == before

    def _everything(self):
        return list(self.world.kube.objects()), len(self.world.writes())
