"""Random histories of flows and offers, with a troubled controller and another tool at work."""

import contextlib

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from function import api
from function.api.fields import spell_time
from function.sandbox.cloud import AwsError
from function.sandbox.kube import Forbidden, Ref
from tests.controller.sets import KilledError, dying, losing_replies
from tests.histories.controller import double
from tests.histories.grants_watch import GrantsWatch
from tests.histories.machine import LAGS, TOTALS, WAITS
from tests.histories.offers import DATA, DAY, JOBS, WEB, Flow, Offers, Rule, Target
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, REGION, World

ZONES = {"orders.internal": "db", "cache.corp": "redis"}
PORTS = [5432, 6379]
TENANTS = st.integers(0, 2)
SIDES = st.sampled_from(["theirs", "ours"])
# A target, a port, the senders and a lifetime.
FLOW = st.tuples(
    st.sampled_from([0, 0, 1, 2, 3]),
    st.sampled_from([5432, 5432, 5432, 6379, 6379, 22]),  # The last is never offered.
    st.sampled_from(["all", "subnet", "group"]),
    st.sampled_from([None, None, 30, 200, DAY // 2, 30 * DAY]),
)
FLOWS = st.lists(FLOW, max_size=2)
# Each entry offers all but for one of these.
NARROWINGS = [
    {},
    {"namespaces": ["team-0*"]},
    {"namespaces": ["team-1", "team-2"]},
    {"ports": [6379]},
    {"zones": []},
    {"zones": ["*.corp"]},
    {"maxLifetime": "1d"},
    "one group",
    "one caller",
]
ACCESS = st.lists(st.sampled_from(NARROWINGS), max_size=2)
CONSENTS = {
    "acceptZones": [["*"], ["*.internal"], []],
    "allow": [[{}], [{"namespaces": ["team-0*", "team-1*"]}], [{"cidrs": ["10.99.0.0/16"]}]],
}
# The first three are the edits that matter most.
EDITS = st.one_of(
    st.tuples(st.just("theirs"), st.just("access"), ACCESS),
    *(st.tuples(st.just("ours"), st.just(k), st.sampled_from(v)) for k, v in CONSENTS.items()),
    st.tuples(SIDES, st.just("access"), ACCESS),
    st.sampled_from([("theirs", k, value) for k, v in CONSENTS.items() for value in v]),
)
OPENING = [
    "AuthorizeSecurityGroupIngress",
    "CreateVPCAssociationAuthorization",
    "AssociateVPCWithHostedZone",
    "DeleteVPCAssociationAuthorization",
]
CLOSING = ["RevokeSecurityGroupIngress", "DisassociateVPCFromHostedZone"]
WRITES = st.sampled_from([*OPENING, *CLOSING])
READS = st.sampled_from(
    [
        "DescribeSecurityGroupRules",
        "DescribeSecurityGroups",
        "ListHostedZonesByVPC",
        "ListVPCAssociationAuthorizations",
        "DescribeVpcPeeringConnections",
        "DescribeNetworkInterfaces",
        "DescribeRouteTables",
    ]
)
PARTIES = st.sampled_from(["writer", "function"])


class GrantsHistory(RuleBasedStateMachine):
    world = twin = None

    @initialize(
        seed=st.integers(0, 99),
        account=st.sampled_from([OTHER, ACCOUNT]),
        region=st.sampled_from([REGION, REGION, FAR_REGION]),
        flows=st.lists(st.lists(FLOW, min_size=1, max_size=2), min_size=1, max_size=3),
        owners=st.lists(st.sampled_from(["associate_zone", "authorize", "rule"]), max_size=2),
        busy=st.sampled_from([0, 3]),
        wait=st.sampled_from([130, 1]),
    )
    def start(self, seed, account, region, flows, owners, busy, wait):
        self.world = world = World(seed, validate=False, replicas=2)
        self.cloud = cloud = world.cloud
        cloud.zone_change_seconds = busy
        world.join(OTHER)
        self.peer = world.peer(account=account, region=region)
        self.vpc = vpc = self.peer["peerVpcId"]
        self.web, data = cloud.add_subnet(world.vpc, WEB), cloud.add_subnet(vpc, DATA)
        cloud.add_subnet(world.vpc, JOBS)
        clients, agents = (cloud.add_group(world.vpc) for _ in "ab")
        for last, group in enumerate((clients, agents)):
            cloud.add_interface(self.web, f"10.0.1.{5 + last}", groups=[group])
        self.targets, zones = [], {}
        for last, zone in enumerate([*ZONES, None]):
            group, address = cloud.add_group(vpc), f"10.16.1.{5 + last}"
            cloud.add_interface(data, address, groups=[group])
            self.targets.append(Target(f"{ZONES[zone]}.{zone}" if zone else address, group, zone))
            if zone:
                zones[zone] = cloud.add_zone(zone, [vpc], {self.targets[-1].to: address})
        self.targets.append(Target("10.0.1.6", agents, inbound=True))
        self.offers = Offers(clients, region == REGION)
        self.watch = GrantsWatch(world, self.offers, [t.group for t in self.targets], zones)
        self.tenants, self.faults, self.networks = self.watch.tenants, [], {}
        self.places = {"ours": {}, "theirs": {"vpcId": vpc, "region": region, "accountId": account}}
        self.another_tool_edits_a_group(0, 22, 0, 0)
        for edit in owners:  # Chance would seldom have these come first.
            if edit == "rule":
                self.another_tool_edits_a_group(0, 5432, 0, 0)
            else:
                self.another_tool_edits_a_zone("orders.internal", edit, 0)
        world.clock.advance(60)
        for side in self.places:
            self.a_network_comes_or_goes(side, 2)
        for tenant, own in enumerate(flows):
            self.a_tenant_declares(tenant, own, 3)
            self._pass(3)
        self._pass(wait)

    def _pass(self, seconds):
        self._accept()
        self.watch.check()
        end = self.world.clock.now() + seconds
        while (left := end - self.world.clock.now()) > 0:
            try:
                self.world.run(left, self.watch.check)
            except KilledError:
                self.watch.counts["grant_kills"] += 1
                self._restart()
                self.world.clock.advance(0.2)
            self.watch.check()

    def _restart(self):
        for replica in filter(None, (self.world.controller, self.twin)):
            replica.restart()

    def _accept(self):
        """Be the peer's owner, who accepts each request and routes it back."""
        cloud, table, cidr = self.cloud, self.cloud.main_table(self.vpc), "10.0.0.0/16"
        for id_, state in cloud.peerings().items():
            if state == "pending-acceptance":
                cloud.accept(id_)
            if state in ("active", "pending-acceptance") and cloud.routes(table).get(cidr) != id_:
                if cidr in cloud.routes(table):
                    cloud.delete_route(table, cidr)
                cloud.add_route(table, cidr, id_)

    def _until(self, done, seconds):
        end = self.world.clock.now() + seconds
        while not (result := done()) and self.world.clock.now() < end:
            self._pass(4)
        return result

    def _written(self, name, flow):
        senders = {
            "subnet": {"from": {"subnetIds": [self.web]}},
            "group": {"from": {"securityGroupIds": [self.offers.clients]}},
        }
        return (
            {"name": name, "to": flow.target.to, "port": flow.port}
            | ({"direction": "In"} if flow.target.inbound else senders.get(flow.senders, {}))
            | ({"expiresAt": spell_time(flow.expires)} if flow.expires else {})
        )

    def _some(self, tenant):
        return list(self.tenants)[tenant % len(self.tenants)]

    @rule(tenant=TENANTS, drawn=FLOWS, wait=WAITS)
    def a_tenant_declares(self, tenant, drawn, wait):
        now = int(self.world.clock.now())
        flows = [Flow(self.targets[t], *rest, life and now + life) for t, *rest, life in drawn]
        written = [self._written(f"f{number}", flow) for number, flow in enumerate(flows)]
        if tenant in self.tenants:
            self.watch.declare(tenant, self.tenants[tenant][0].edit(flows=written), flows)
        elif not self.world.get(api.PEERING, "db", f"team-{tenant}"):
            peering = self.world.peering("db", f"team-{tenant}", **self.peer, flows=written)
            self.watch.declare(tenant, peering, flows)
        self._pass(wait)

    @precondition(lambda self: self.tenants)
    @rule(tenant=TENANTS, orphan=st.booleans(), wait=WAITS)
    def a_tenant_leaves(self, tenant, orphan, wait):
        peering, _ = self.tenants[tenant := self._some(tenant)]
        if orphan:
            peering.edit(deletionPolicy="Orphan")
            self._pass(4)
        with contextlib.suppress(Forbidden):  # Orphan has yet to reach its objects.
            peering.delete()
            del self.tenants[tenant]
        self._pass(wait)

    @precondition(lambda self: self.tenants and self.networks.get("ours"))
    @rule(tenant=TENANTS, wait=WAITS)
    def a_peering_moves(self, tenant, wait):
        old, flows = self.tenants[tenant := self._some(tenant)]
        there = f"team-{tenant}-{self.watch.counts['moves']}"
        if not (old.ready and self.offers.specs["ours"]["allow"] == [{}]):
            return
        self.watch.counts["moves"] += 1
        spec = old.document["spec"] | {"movedFrom": {"name": "db", "namespace": old.namespace}}
        old.edit(movedTo={"name": "db", "namespace": there})
        new = self.world.create(api.PEERING, "db", spec, there)
        self.watch.declared |= {(there, flow) for flow in flows}
        self.watch.move(tenant, there)
        if self._until(lambda: old.phase == "Moved" and new.reason("Accepted") == "Active", 300):
            self.watch.declare(tenant, new.edit(movedFrom=None), flows)
            self.watch.counts["moves_finished"] += 1
        else:  # Its connection has ended, or the controller is down.
            del self.tenants[tenant]
            new.delete()
        old.delete()
        self._pass(wait)

    def _access(self, narrowings):
        groups = [target.group for target in self.targets]
        wide = {"namespaces": ["*"], "securityGroupIds": groups, "ports": PORTS, "zones": ["*"]}
        named = {
            "one group": {"securityGroupIds": groups[1:2]},
            "one caller": {"sourceGroupIds": [self.offers.clients]},
        }
        return [wide | (named[each] if isinstance(each, str) else each) for each in narrowings]

    @rule(edit=EDITS, wait=WAITS)
    def a_network_is_edited(self, edit, wait):
        side, field, value = edit
        if network := self.networks.get(side):
            network.edit(**{field: self._access(value) if field == "access" else value})
            self.offers.specs[side] = network.document["spec"]
        self._pass(wait)

    @rule(wait=WAITS)
    def the_networks_offer_all_again(self, wait):
        for side in self.places:
            if side not in self.networks:
                self.a_network_comes_or_goes(side, 0)
            for edit in (("access", [{}]), ("allow", [{}]), ("acceptZones", ["*"])):
                self.a_network_is_edited((side, *edit), 0)
        self._pass(wait)

    @rule(side=SIDES, wait=WAITS)
    def a_network_comes_or_goes(self, side, wait):
        if network := self.networks.pop(side, None):
            network.delete()
            self.offers.specs[side] = None
        elif not self.world.get(api.NETWORK, side):
            spec = self.places[side] | {"access": self._access([{}]), "acceptZones": ["*"]}
            self.networks[side] = self.world.network(side, **spec)
            self.offers.specs[side] = self.networks[side].document["spec"]
        self.watch.doubt(0)
        self._pass(wait)

    @rule(again=st.booleans(), wait=WAITS)
    def the_connection_ends(self, again, wait):
        self._end_connections()
        self._pass(wait)
        for tenant, (peering, _) in list(self.tenants.items()) if again else ():
            peering.edit({"peering.fn.crossplane.io/retry": str(self.world.clock.now())})
            self._pass(tenant + 1)

    def _end_connections(self):
        for id_, state in self.cloud.peerings().items():
            if state == "active":
                self.cloud.delete_peering(id_)

    @rule(edit=EDITS | st.none(), wait=WAITS)
    def consent_goes_while_crossplane_is_down(self, edit, wait):
        self._clear_faults()
        self._restart()
        self.world.crossplane.stopped = True
        self.watch.doubt(240)
        self.watch.counts["outages"] += 1
        self.a_network_is_edited(edit, 0) if edit else self._end_connections()
        self._pass(40)
        self.watch.require_closed(Rule)
        self._pass(140)  # A zone's removal is not repeated while a read may lag.
        self.watch.require_closed(str)
        self.world.crossplane.stopped = False
        self._pass(wait)

    @rule(number=st.integers(0, 5), wait=WAITS)
    def a_grant_is_deleted_by_hand(self, number, wait):
        if grants := self.world.list(api.GRANT):
            self.world.kube.delete(Ref.of(grants[number % len(grants)]))
        self._pass(wait)

    @rule(group=TENANTS, port=st.sampled_from([*PORTS, 22]), source=st.integers(0, 1), wait=WAITS)
    def another_tool_edits_a_group(self, group, port, source, wait):
        """It adds a rule, removes its own, or replaces ours with its own."""
        watch, thing = self.watch, Rule(self.targets[group].group, port, (WEB, JOBS)[source])
        id_ = next((id_ for id_, (each, _) in watch.rules().items() if each == thing), None)
        if id_:
            self.cloud.revoke_rule(thing.group, id_)
        if not watch.foreign.pop(id_, None):
            self.cloud.allow(thing.group, thing.source, port)
            watch.foreign |= {id_: rule for id_, rule in watch.rules().items() if rule[0] == thing}
            watch.counts["foreign_rules"] += 1
        watch.other_tool_has_acted()
        self._pass(wait)

    @rule(wait=WAITS)
    def another_tool_removes_what_it_does_not_list(self, wait):
        for id_, (thing, _) in self.watch.rules().items():
            if id_ not in self.watch.foreign:
                self.cloud.revoke_rule(thing.group, id_)
        for zone in self.watch.ours() & ZONES.keys():
            self.another_tool_edits_a_zone(zone, "disassociate_zone", 0)
        self.watch.other_tool_has_acted()
        self._pass(wait)

    @rule(
        zone=st.sampled_from(list(ZONES)),
        edit=st.sampled_from(["associate_zone", "disassociate_zone", "authorize", "deauthorize"]),
        wait=WAITS,
    )
    def another_tool_edits_a_zone(self, zone, edit, wait):
        with contextlib.suppress(AwsError):  # It is so already, or Route 53 is busy.
            getattr(self.cloud, edit)(self.watch.zones[zone], self.world.vpc)
            self.watch.counts["foreign_zone_edits"] += 1
        self.watch.other_tool_has_acted()
        self._pass(wait)

    @rule(
        action=WRITES,
        how=st.sampled_from(["no reply", "killed before", "killed after"]),
        tenant=TENANTS,
        flow=FLOW,
        wait=WAITS,
    )
    def a_write_is_cut_short(self, action, how, tenant, flow, wait):
        world, lost = self.world, how == "no reply"
        before = len(world.writes())
        with contextlib.ExitStack() as faults:
            for each in [*OPENING, *CLOSING] if lost else ():
                faults.enter_context(losing_replies(world, each))
            if not lost:
                faults.enter_context(dying(world, action, after=how == "killed after"))
            if action in OPENING:
                self.another_tool_removes_what_it_does_not_list(0)
            self.a_tenant_declares(tenant, [flow] * (action in OPENING), 20)
        made = (call.action for call in world.writes()[before:] if lost)
        self.watch.counts["grant_replies_lost"] += sum(a in OPENING + CLOSING for a in made)
        self._pass(wait)

    @rule(down=st.booleans(), wait=WAITS)
    def the_controller_stops_or_starts(self, down, wait):
        self._restart()
        self.world.controller.stopped = down
        self._pass(wait)

    @rule(wait=WAITS)
    def the_controller_is_doubled(self, wait):
        if not self.twin:
            self.watch.counts["grants_doubled"] += 1
            self.twin = double(self.world)
        self._pass(wait)

    @rule(
        party=PARTIES,
        action=READS | WRITES,
        code=st.sampled_from(["Unavailable", "RequestLimitExceeded"]),
        times=st.integers(1, 4),
        wait=WAITS,
    )
    def aws_fails(self, party, action, code, times, wait):
        self.faults.append(self.cloud.fail(action, code, party, times=times))
        self.watch.doubt(300)
        self._pass(wait)

    @rule(party=PARTIES, action=READS, wait=WAITS)
    def one_reply_is_empty(self, party, action, wait):
        fault = self.cloud.distort(action, party=party, times=1)
        self.watch.doubt(60)
        self._until(lambda: fault.hits, 40)
        fault.clear()
        self.watch.counts["empty_replies"] += fault.hits
        self._pass(wait)

    @rule(writer=LAGS, function=LAGS, kubernetes=LAGS, restart=st.booleans(), wait=WAITS)
    def reads_lag(self, writer, function, kubernetes, restart, wait):
        self.cloud.lag("writer", writer)
        self.cloud.lag("function", function)
        self.world.crossplane.lag = kubernetes
        if restart:
            self.world.restart_function()
        self._pass(wait)

    def _clear_faults(self):
        for fault in self.faults:
            fault.clear()

    def teardown(self):
        # Hypothesis also calls this after a failure, which a second one must not hide.
        if self.world and not self.watch.failed:
            self._go_quiet()
            TOTALS.update(grant_histories=1, **self.watch.counts)

    def _go_quiet(self):
        world, watch = self.world, self.watch
        self._clear_faults()
        world.controller.stopped = False
        for side in self.places.keys() - self.networks.keys():
            self._until(lambda side=side: not world.get(api.NETWORK, side), 60)
            self.a_network_comes_or_goes(side, 0)
        self._settle(250)
        watch.counts["open_at_rest"] += len(watch.ours())
        before = len(world.writes())
        self._pass(70)
        watch.require(len(world.writes()) == before, "the writes go on")

        while self.tenants:
            self.a_tenant_leaves(0, orphan=False, wait=1)
        self._settle(20)
        watch.require(self._until(lambda: not world.list(api.GRANT), 600), "a grant never goes")

    def _settle(self, seconds):
        for _ in range(5):  # A request can still come, and is accepted only between passes.
            self._pass(seconds / 5)
        # What another tool keeps removing is put back after an hour at most.
        self._until(lambda: not self.watch.unrest(), 3700)
        self.watch.require(not self.watch.unrest(), f"at rest, {self.watch.unrest()}")
