"""Peerings of the same two VPCs share a connection, and the last to go ends it."""

import itertools

import pytest

from function.sandbox.kube import Forbidden
from tests.support.deletions import delete_namespace
from tests.support.world import ACCOUNT, FAR_REGION, REGION, World

PEER = "10.16.0.0/16"


def _tenants(world, count=2, *, near=False, first=None, **spec):
    """Return Ready peerings of one pair of VPCs, oldest first, and their connection."""
    world.network()
    peer = world.peer(account=ACCOUNT) if near else world.peer()
    owner = world.peering(**peer, **spec, **first or {})
    (owner if near else owner.accepted()).until_ready()
    others = [
        world.peering("db", f"team-{n}", **peer, **spec).until_ready() for n in range(1, count)
    ]
    assert {each.id for each in others} == {owner.id}
    return [owner, *others], owner.id


def _leave(world, peering):
    peering.delete()
    world.run(150)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_the_connection_goes_with_its_last_user(world, order):
    peerings, id_ = _tenants(world, 3)

    for number in order[:-1]:
        _leave(world, peerings[number])
    assert peerings[order[-1]].ready
    assert not world.writes("DeleteRoute")
    _leave(world, peerings[order[-1]])

    assert (world.cloud.peerings(), world.all_routes()) == ({id_: "deleted"}, {world.main: {}})
    assert not world.composed()


def test_both_may_have_a_peer_side(world):
    (first, second), id_ = _tenants(world, near=True, peerSide={})
    far = first.status["peerVpcId"]

    _leave(world, first)
    assert (second.ready, world.writes("DeleteRoute")) == (True, [])
    _leave(world, second)

    assert world.cloud.peerings() == {id_: "deleted"}
    assert not any((world.all_routes() | world.all_routes(far)).values())


@pytest.mark.parametrize("how", ["by its ID", "from the other VPC"])
def test_any_user_inherits(world, how):
    world.network()
    peer = world.peer(account=ACCOUNT)
    first = world.peering(**peer).until_ready()
    id_, reverse = first.id, {"sourceVpcId": peer["peerVpcId"], "peerVpcId": world.vpc}
    spec = {"existingPeeringId": id_} if how == "by its ID" else reverse
    second = world.peering("db", "team-b", **spec, peerSide={}).until_ready()

    _leave(world, first)
    assert (second.ready, second.id) == (True, id_)
    _leave(world, second)

    assert world.cloud.peerings() == {id_: "deleted"}


@pytest.mark.parametrize("seed", range(3))
def test_two_that_are_applied_together_both_become_ready(seed):
    world = World(seed)
    world.network()
    world.crossplane.lag = 2
    peer = world.peer(account=ACCOUNT)
    peerings = [world.peering("db", namespace, **peer) for namespace in ("team-a", "team-b")]

    (id_,) = {peering.until_ready().id for peering in peerings}

    assert world.cloud.peerings() == {id_: "active"}


@pytest.mark.parametrize("when", ["from the start", "at the last moment", "while it is refused"])
def test_an_orphans_connection_is_never_inherited(world, when):
    orphan = {"deletionPolicy": "Orphan"}
    (first, second), id_ = _tenants(world, first=orphan if when == "from the start" else None)
    first.edit(**orphan, **{"typo": 1} if when == "while it is refused" else {})
    world.run_until(lambda: first.status.get("retained"), timeout=70)

    _leave(world, first)
    _leave(world, second)

    assert world.cloud.peerings() == {id_: "active"}


def test_an_orphan_cannot_be_deleted_while_its_users_could_still_inherit(world):
    (first, _), _ = _tenants(world)
    world.ack.stopped = True
    first.edit(deletionPolicy="Orphan")
    world.run(100)

    with pytest.raises(Forbidden):
        first.delete()
    world.ack.restart()
    first.until_ready().delete()


def test_a_connection_that_another_tool_made_is_never_inherited(world):
    world.network()
    id_ = world.connection()
    first = world.peering(existingPeeringId=id_).until_ready()
    peer = {"peerVpcId": first.status["peerVpcId"], "peerOwnerId": "111122223333"}
    second = world.peering("db", "team-b", **peer).until_ready()

    _leave(world, first)
    _leave(world, second)

    assert world.cloud.peerings() == {id_: "active"}


def test_if_all_go_at_once_the_network_names_the_connection(world):
    peerings, id_ = _tenants(world)

    for peering in peerings:
        peering.delete()
    world.run(150)

    assert world.cloud.peerings() == {id_: "active"}
    assert id_ in str(world.get("PeeringNetwork", "prod")["status"]["warnings"])


def test_one_that_joins_as_the_owner_leaves_requests_its_own(world):
    world.network()
    peer = world.peer(account=ACCOUNT)
    first = world.peering(**peer).until_ready()
    old, second = first.id, world.peering("renamed", **peer)
    second.until("Routed", "WaitingForHolder")

    first.delete()

    world.run_until(lambda: second.ready and second.id != old)
    assert world.cloud.peerings() == {old: "deleted", second.id: "active"}


@pytest.mark.parametrize("forbids", ["no network", "ours", "theirs"])
def test_sharing_needs_each_networks_leave(world, forbids):
    peer = world.peer(account=ACCOUNT)
    if forbids != "no network":
        world.network(allowConnectionSharing=forbids != "ours")
        world.network("far", vpcId=peer["peerVpcId"], allowConnectionSharing=forbids != "theirs")
    world.peering(**peer).until_ready()

    assert "twice" in world.peering("db", "team-b", **peer).refused("DuplicatePair")


def test_an_owner_leaves_a_connection_that_another_tenants_table_routes_to(world):
    world.network()
    first = world.live()
    id_, routes = first.id, [{"destination": PEER, "target": first.id}]
    world.live("10.17.0.0/16", namespace="team-b", routeTables=[{"name": "a", "routes": routes}])
    world.run(70)
    assert "team-b" not in str(first.status)

    _leave(world, first)

    assert world.cloud.peerings()[id_] == "active"


def test_a_guest_does_not_inherit_from_an_owner_whose_object_a_restore_lost(world):
    (first, second), id_ = _tenants(world)
    first.pause()
    world.restore(keep_composed=False)
    world.run(300)

    _leave(world, second)

    assert world.cloud.peerings() == {id_: "active"}


def test_an_heir_leaves_on_a_dns_option_that_another_user_may_need(world):
    world.network()
    peer = world.peer(account=ACCOUNT)
    first = world.peering(**peer, peerSide={}, allowDNSResolution=True).until_ready()
    id_ = first.id
    world.peering("db", "team-b", **peer, peerSide={}, allowDNSResolution=False).until_ready()
    world.peering("db", "team-c", **peer, peerSide={}, allowDNSResolution=True).until_ready()
    world.run(100)
    assert world.cloud.dns_options(id_) == (True, True)

    _leave(world, first)
    world.run(200)

    assert world.cloud.dns_options(id_) == (True, True)


def test_an_orphaned_guests_route_is_cleared_when_the_connection_ends(world):
    (first, second), id_ = _tenants(world)
    second.edit(deletionPolicy="Orphan").until_ready()
    world.run(70)

    _leave(world, second)
    _leave(world, first)

    ended = world.cloud.peerings()[id_] == "deleted"
    assert (ended, world.all_routes()) == (True, {world.main: {}})


@pytest.mark.parametrize(("region", "state"), [(REGION, "deleted"), (FAR_REGION, "active")])
def test_the_far_side_inherits_only_in_the_owners_region(world, region, state):
    far = world.peer(account=ACCOUNT, region=region)["peerVpcId"]
    world.cloud.accept(id_ := world.cloud.request_peering(world.vpc, far))
    world.network(allow=[{"allowTakeOwnership": True}])
    world.network("far", vpcId=far, region=region)
    owner = world.peering(existingPeeringId=id_, takeOwnership=True).until_ready()
    other = world.peering("far", sourceVpcId=far, existingPeeringId=id_).until_ready()

    _leave(world, owner)
    assert other.ready
    _leave(world, other)

    assert world.cloud.peerings() == {id_: state}


def test_a_protected_owners_connection_is_never_inherited(world):
    (first, second), id_ = _tenants(world, first={"deletionProtection": True})

    delete_namespace(world, first.namespace)
    world.run(150)
    assert not first.object
    _leave(world, second)

    assert world.cloud.peerings() == {id_: "active"}
