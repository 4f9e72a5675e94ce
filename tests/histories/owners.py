"""The histories' rules about whose things are: a second cluster, orphans, and a peer that grows."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from function.sandbox.kube import Forbidden
from tests.histories.controller import ControllerHistory
from tests.histories.machine import TENANTS, WAITS, ranges_of
from tests.support.world import World


class OwnersHistory(ControllerHistory):
    def _working(self, tenant):
        """Return a peering that is Ready, and whose connection AWS shows active."""
        self.peers_accept(8)
        peering = self._some(tenant)
        is_active = self.world.cloud.peerings().get(peering.id) == "active"
        return peering if peering.ready and is_active else None

    def _until(self, done, seconds):
        end = self.world.clock.now() + seconds
        while not (result := done()) and self.world.clock.now() < end:
            self._pass(2)
        return result

    @precondition(lambda self: self.peerings)
    @rule(tenant=TENANTS, edits=st.booleans(), wait=WAITS)
    def a_second_cluster_gets_the_manifest_and_loses_it(self, tenant, edits, wait):
        if not (peering := self._working(tenant)):
            return
        self.watch.counts["second_clusters"] += 1
        id_, second = peering.id, World(validate=False, beside=self.world)
        copy = second.create(peering.kind, "db", peering.document["spec"], peering.namespace)
        self._pass(wait)
        if edits:
            copy.edit(manageRoutes=False, routeTables=None, gatewayEndpoints=None)
            self._pass(wait)
        copy.delete()
        self._until(lambda: not second.composed(), 40)
        self.world.others.remove(second)
        self.watch.require_active(id_, "a second cluster ended the connection")

    @precondition(lambda self: self.peerings)
    @rule(tenant=TENANTS, choice=st.booleans(), wait=WAITS)
    def an_edit_is_followed_at_once_by_a_deletion(self, tenant, choice, wait):
        self.edit(tenant, "peerCIDRs", choice, 0)
        self.delete(tenant, wait)

    @precondition(lambda self: self.peerings)
    @rule(tenant=TENANTS, wait=WAITS)
    def an_orphan_is_deleted_as_soon_as_it_can_be(self, tenant, wait):
        if not (peering := self._working(tenant)):
            return

        def deleted():
            try:
                peering.delete()
            except Forbidden:
                return False
            return True

        id_ = peering.id
        peering.edit(deletionPolicy="Orphan")
        if self._until(deleted, 10):
            self.watch.counts["orphans"] += 1
            self._pass(wait)
            self._until(lambda: not peering.object, 60)
            self.watch.require_active(id_, "an orphan's connection was ended")
            self.watch.forget(peering)
            self.watch.orphaned.add(id_)
        # It is made again, and finds what it left.
        self.watch.intend(peering.edit(deletionPolicy=None), ranges_of(peering))
        self._pass(wait)

    @precondition(lambda self: self.peerings)
    @rule(tenant=TENANTS, wait=WAITS)
    def a_peer_gains_a_range(self, tenant, wait):
        """Each table sends that range to a transit gateway, and must go on doing so."""
        if not (peering := self._working(tenant)):
            return
        self.watch.counts["new_ranges"] += 1
        cloud, vpc, cidr = self.world.cloud, peering.document["spec"]["peerVpcId"], "10.64.0.0/16"
        cloud.add_cidr(vpc, cidr)
        self._pass(wait + 60)
        self.watch.require_unrouted(cidr)
        cloud.remove_cidr(vpc, cidr)
        self._pass(15)
