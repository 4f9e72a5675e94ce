"""The promises, judged from AWS's state and the cluster's alone."""

import collections

from function.state import keys
from tests.support.world import SECOND_CLUSTER

GREEDY, GREEDY_CAP = "greedy", 10


class Watch:
    def __init__(self, world, tables):
        self.world, self.cloud, self.tables = world, world.cloud, tables
        self.failed = False
        self.counts = collections.Counter(foreign_edits=0, within_a_lagging_read=0)
        self._foreign = {}  # (table, "route" or "tag", key): (value or None if deleted, when).
        self._intents = {}  # By namespace: the (table, range) pairs that its spec asks for.
        self._withdrawn = {}  # (namespace, table, range): a withdrawal yet to take effect.
        self._carried = {}  # (table, range): connection.
        self._peers = {}
        self._made = {}  # Each owned table and endpoint: its namespace, and the tables it serves.
        self._leaving = {}  # By namespace: when its XR was last deleted.
        self._events = 0
        self.capped = False
        self.also = []  # Further checks, to be made at every step.
        self.orphaned = set()  # Connections whose routes were meant to stay.
        self.lag = 0  # The longest that the controller's reads have lagged.

    def _require(self, holds, message):
        self.failed = self.failed or not holds
        assert holds, message

    require = _require

    def require_active(self, connection, message):
        self._require(self.cloud.peerings()[connection] == "active", message)

    def require_unrouted(self, cidr):
        taken = any(cidr in self.cloud.routes(table) for table in self.tables)
        self._require(not taken, "a peer's new range took a transit gateway's traffic")

    def _note(self, table, kind, key, value):
        self._foreign[table, kind, key] = (value, self.world.clock.now())
        self.counts["foreign_edits"] += 1

    def add_foreign_route(self, table, destination, target):
        self.cloud.add_route(table, destination, target)
        self._note(table, "route", destination, target)

    def delete_foreign_route(self, table, destination):
        there = destination in self.cloud.routes(table)
        if there:
            self.cloud.delete_route(table, destination)
            self._note(table, "route", destination, None)
        return there

    def set_foreign_tag(self, table, key, value):
        self.cloud.set_tag(table, key, value)
        self._note(table, "tag", key, value)

    def delete_peering_route(self, table, connection=None):
        """Delete one route to a connection, or to any, and return its destination."""
        for destination, target in self.cloud.routes(table).items():
            if target.startswith(connection or "pcx-"):
                self.cloud.delete_route(table, destination)
                self._carried.pop((table, destination), None)
                return destination
        return None

    def intend(self, peering, ranges):
        spec = peering.document["spec"]
        tables = self.tables[1:] if spec["routeTableSelector"] else self.tables
        cidrs = spec.get("peerCIDRs", ranges) if spec.get("manageRoutes", True) else ()
        self._peers[spec["peerVpcId"]] = peering.namespace
        self._set_intent(peering.namespace, {(table, cidr) for table in tables for cidr in cidrs})

    def forget(self, peering):
        self._set_intent(peering.namespace, set())
        self._leaving[peering.namespace or ""] = self.world.clock.now()

    def _set_intent(self, namespace, pairs):
        for pair in self._intents.get(namespace, set()) - pairs:
            self._withdrawn[namespace, *pair] = True
        self._intents[namespace] = pairs

    def check(self):
        present = set(self.cloud.tables(self.world.vpc))
        self._require(present >= set(self.tables), "a foreign table is lost")
        routes = {table: self.cloud.routes(table) for table in self.tables}
        self._check_foreign(routes)
        self._check_peerings(routes)
        self._check_owned()
        self._check_greedy(routes)
        for check in self.also:
            check()
        events = self.world.crossplane.events
        for event in events[self._events :]:
            self._require("stabilize" not in event.message, "the requirements never settled")
            self._require(event.reason != "TooLarge", "a response is too large")
        self._events = len(events)

    def _check_owned(self):
        """No table is made twice, and no endpoint leaves a table, while their XR lives."""
        cloud, vpc, now = self.cloud, self.world.vpc, self.world.clock.now()
        owned = {table: set() for table in cloud.tables(vpc) if table not in self.tables}
        owned |= {id_: set(endpoint.tables) for id_, endpoint in cloud.endpoints(vpc).items()}
        for id_, tables in owned.items():
            if cloud.tags(id_).get(keys.CLUSTER_TAG) == SECOND_CLUSTER:
                continue
            namespace = cloud.tags(id_)[keys.OWNER_TAG].split("/")[1]
            _, since, served = self._made.get(id_, (namespace, now, set()))
            # A stated limit: a short first read can put the network's endpoint on the main table.
            self._made[id_] = (namespace, since, served | (tables - {self.world.main}))
        live = collections.Counter()
        for id_, (namespace, since, served) in self._made.items():
            if since > self._leaving.get(namespace, 0):
                self._require(id_ in owned and served <= owned[id_], f"{id_} was cut")
                live[namespace, id_.partition("-")[0]] += 1
        self._require(max(live.values(), default=0) <= 1, "a table or an endpoint was made twice")

    def _check_greedy(self, routes):
        if not self.capped:
            return
        # The routes of one that is deleted stay until the controller has caught up.
        asking = {
            xr.get("status", {}).get("peeringId") for xr in self.world.list("VpcPeering", GREEDY)
        }
        for table in self.tables:
            count = sum(target in asking for target in routes[table].values())
            self._require(count <= GREEDY_CAP, "the greedy tenant passed its cap")

    def _check_foreign(self, routes):
        tags = {table: self.cloud.tags(table) for table in self.tables}
        for (table, kind, key), (value, when) in list(self._foreign.items()):
            now = (routes if kind == "route" else tags)[table].get(key)
            # Where another tool has deleted its route, a peering may add one.
            if now != value and not (value is None and now.startswith("pcx-")):
                self._undone(table, kind, key, when)
                self._foreign[table, kind, key] = (now, self.world.clock.now())

    def _undone(self, table, kind, key, when):
        # The one exception: that destination changed after the read that was acted on.
        deleted = [
            call.time
            for call in self.cloud.writes("writer")
            if (call.params["RouteTableId"], call.params["DestinationCidrBlock"]) == (table, key)
        ]
        lagged = self.lag and deleted and when <= deleted[-1] <= when + self.lag
        self._require(lagged, f"the foreign {kind} {key} of {table} was undone")
        self.counts["within_a_lagging_read"] += 1

    def _check_peerings(self, routes):
        states = self.cloud.peerings()
        for (table, cidr), id_ in self._carried.items():
            if routes[table].get(cidr) == id_ or states.get(id_) != "active":
                continue
            namespace = self._peers[self.cloud.peering_vpcs(id_)[1]]
            # Each withdrawal excuses one removal, which may come after the tenant changed its mind.
            asked = (table, cidr) in self._intents[namespace]
            excused = not asked or self._withdrawn.pop((namespace, table, cidr), False)
            self._require(excused, f"the live peering of {namespace} lost {cidr} in {table}")
        self._carried = {
            (table, cidr): target
            for table in self.tables
            for cidr, target in routes[table].items()
            if target.startswith("pcx-") and self.cloud.peering_vpcs(target)[1] in self._peers
        }

    def check_converged(self, peerings):
        """Fail unless each Ready peering has every route that it asks for, and no other."""
        for peering in filter(lambda peering: peering.ready, peerings):
            assert self.cloud.peerings()[peering.id] == "active"
            routed = {
                (table, cidr)
                for table in self.tables
                for cidr, target in self.cloud.routes(table).items()
                if target == peering.id
            }
            assert routed >= self._intents[peering.namespace]
            assert routed == self._intents[peering.namespace] or peering.id in self.orphaned

    def check_nothing_left(self):
        for table in self.tables:
            for cidr, target in self.cloud.routes(table).items():
                left = target.startswith("pcx-") and target not in self.orphaned
                self._require(not left, f"a deleted peering left {cidr} in {table}")
