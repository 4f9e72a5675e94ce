"""Renaming a peering, or moving it to another namespace, by the steps that `plan` advises."""

import re

import pytest
import yaml

from function import api
from function.api.peering import PeeringSpec
from function.commands.plan.findings import renames
from function.state.keys import OWNER_TAG
from function.state.owner import Owner
from tests.support.deletions import deleted
from tests.support.world import ACCOUNT, NAMESPACE, OTHER, REGION

PEER, NARROW, SECOND = "10.16.0.0/16", "10.16.5.0/24", "10.17.0.0/16"
NEW = Owner("team-b", "orders")
OWNED = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}


def advised(old, new):
    """Return the fields that the advice sets, read from its text as a person would paste them."""
    owner, spec = Owner(old.namespace, old.name, old.kind), PeeringSpec(**old.document["spec"])
    text = " ".join(renames.steps(owner, new, spec, old.id, None))
    found = re.findall(r"moved(?:To|From): \{.*?\}|deletionProtection: false", text)
    fields = yaml.safe_load("\n".join(found))
    return fields.pop("movedFrom"), fields


def begin(old, new=NEW, **changed):
    moved_from, edit = advised(old, new)
    copy = old.document["spec"] | {"movedFrom": moved_from} | changed
    heir = old.world.create(new.kind, new.name, copy, new.namespace)
    old.edit(**edit)
    return heir


def writes_since(world, count):
    return {call.action for call in world.writes()[count:]}


def move(old, new=NEW):
    """Follow the advice, and fail if anything but a tag is written: so nothing is ever missing."""
    world, connection, count = old.world, old.id, len(old.world.writes())
    heir = begin(old, new).until_ready()
    world.run_until(lambda: old.ready)
    assert (old.phase, heir.id) == ("Moved", connection)
    old.delete()
    heir.edit(movedFrom=None).until_ready()
    assert writes_since(world, count) <= {"CreateTags"}
    assert not [o for o in world.composed() if o["metadata"]["name"].startswith(f"{old.name}-")]
    return heir


def to_peer(world, table):
    return {cidr for cidr, to in world.cloud.routes(table).items() if to.startswith("pcx-")}


@pytest.fixture(params=["lone", "network"])
def either(request, world):
    if request.param == "network":
        world.network(allow=[{"maxPeerings": 1}], allowConnectionSharing=False).until_ready()
    return world


def test_a_requester_takes_its_tables_endpoints_and_far_side_along(either):
    world, peer = either, either.peer(PEER, SECOND, account=ACCOUNT)
    far = world.cloud.main_table(peer["peerVpcId"])
    old = world.peering(**peer, **OWNED, routeTableSelector={}, peerSide={}).until_ready()
    table, (endpoint,) = old.table("a"), world.cloud.endpoints(world.vpc)

    heir = move(old)
    tags = {world.cloud.tags(id_)[OWNER_TAG] for id_ in (heir.id, table, endpoint)}
    assert (heir.table("a"), tags) == (table, {"function-vpc-peering/team-b/orders"})

    heir.edit(peerCIDR=NARROW, peerSide={"cidrs": ["10.0.1.0/24"]})
    expected = [{NARROW}, {NARROW}, {"10.0.1.0/24"}]
    world.run_until(lambda: [to_peer(world, t) for t in (world.main, table, far)] == expected)
    connection = heir.until_ready().id
    heir.delete()
    world.run(120)
    assert world.cloud.peerings()[connection] == "deleted"
    assert world.cloud.tables(world.vpc) == [world.main]
    assert to_peer(world, world.main) == set()


def test_an_accepter_owns_its_routes_under_its_new_name(either):
    world, peer = either, either.peer(PEER)
    connection = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    old = world.peering(**peer, role="Accepter").until_ready()
    world.run_until(lambda: world.cloud.tags(connection, accepter=True).get("Name") == "team-a/db")

    heir = move(old, Owner(NAMESPACE, "orders"))
    world.run_until(
        lambda: world.cloud.tags(connection, accepter=True).get("Name") == "team-a/orders"
    )
    heir.edit(manageRoutes=False)
    world.run_until(lambda: not to_peer(world, world.main), timeout=120)
    assert world.cloud.peerings()[connection] == "active"


def test_an_imported_peering_still_tells_its_own_routes_from_those_it_found(either):
    world, connection = either, either.connection(PEER, SECOND)
    world.cloud.add_route(world.main, PEER, connection)
    heir = move(world.peering(existingPeeringId=connection).until_ready())

    heir.edit(manageRoutes=False).until_ready()
    world.run(120)
    assert to_peer(world, world.main) == {PEER}


def test_what_was_taken_over_stays_so(world):
    world.network(allow=[{"allowTakeOwnership": True}]).until_ready()
    connection = world.connection(PEER)
    world.cloud.add_route(world.main, PEER, connection)
    move(world.peering(existingPeeringId=connection, takeOwnership=True).until_ready()).delete()
    world.run_until(lambda: not to_peer(world, world.main), timeout=120)
    world.run_until(lambda: world.cloud.peerings()[connection] == "deleted", timeout=30)


def test_a_protected_claim_becomes_a_protected_peering(world):
    old = world.live(kind=api.CLAIM, deletionProtection=True)
    heir = move(old, Owner(NAMESPACE, "2024"))
    assert heir.status["retained"]


@pytest.mark.parametrize(
    ("changed", "reason", "says"),
    [
        ({"movedFrom": None}, "DuplicatePair", "do not delete that one: set movedTo there"),
        ({"role": "Accepter"}, "ConnectionMismatch", "as a copy of team-a/db"),
        ({"peerCIDR": NARROW}, "InvalidSpec", f"has routes to {PEER}, which this spec leaves out"),
        ({"routeTables": []}, "InvalidSpec", "has the table a, which this spec leaves out"),
        ({"routeTableSelector": {"tags": {"a": "b"}}}, "InvalidSpec", "has routes in rtb-"),
        ({"movedFrom": {"name": "orders"}}, "InvalidSpec", "movedFrom: names this peering itself"),
    ],
)
def test_a_copy_that_differs_takes_nothing(world, changed, reason, says):
    old = world.live(routeTables=[{"name": "a"}], routeTableSelector={})
    count, heir = len(world.writes()), begin(old, **changed)
    assert says in heir.refused(reason)
    assert "waiting for team-b/orders to take" in old.refused("WaitingForMove")
    # Even so, pruning the old one now would be no outage.
    world.run_until(lambda: deleted(old), timeout=10)
    world.run(30)
    assert writes_since(world, count) <= {"CreateRouteTable"}


def test_nobody_takes_a_peering_that_does_not_name_them(world):
    old = world.live()
    spec = old.document["spec"] | {"movedFrom": {"name": "db", "namespace": NAMESPACE}}
    taker = world.create(api.PEERING, "orders", spec, "team-c")
    old.edit(movedTo={"name": "orders", "namespace": "team-b"}).refused("WaitingForMove")
    world.run(60)
    assert "needs a movedTo that names team-c/orders" in taker.refused("WaitingForMove")
    assert {obj["metadata"]["namespace"] for obj in world.composed()} == {NAMESPACE}


def test_a_move_that_the_network_refuses_can_be_taken_back(world):
    world.network(allow=[{"namespaces": [NAMESPACE]}]).until_ready()
    old = world.live()
    count, heir = len(world.writes()), begin(old)
    heir.refused("NotAllowed")
    old.refused("WaitingForMove")
    heir.delete()
    old.edit(movedTo=None).until_ready()
    assert writes_since(world, count) == set()

    old.delete()
    world.run_until(lambda: not to_peer(world, world.main), timeout=120)
    world.run_until(lambda: set(world.cloud.peerings().values()) == {"deleted"}, timeout=30)


def test_the_old_one_keeps_the_connection_if_the_new_namespace_is_another_accounts(world):
    world.ack.accounts["team-b"] = OTHER
    old = world.live()
    heir = begin(old)
    world.run(90)
    assert "set the namespace's services.k8s.aws/owner-account-id" in heir.status["message"]
    assert (old.reason("Admitted"), old.id in world.cloud.peerings()) == ("WaitingForMove", True)


def test_the_old_name_is_free_once_the_move_is_done(world):
    old = world.live(routeTables=[{"name": "a"}])
    heir = begin(old).until_ready()
    old.delete()
    world.run(30)
    again = world.live(SECOND, routeTables=[{"name": "a"}, {"name": "b"}])
    heir.edit(routeTables=[{"name": "a"}, {"name": "b"}]).until_ready()
    assert len({each.table(name) for each in (heir, again) for name in "ab"}) == 4


def test_both_manifests_in_a_new_cluster_make_one_connection(world):
    spec = world.peer() | {"region": REGION}
    old = world.peering(**spec, movedTo={"name": "orders"})
    assert "no live connection to hand to team-a/orders" in old.refused("InvalidSpec")
    world.peering("orders", **spec, movedFrom={"name": "db"}).accepted().until_ready()
    assert (old.until_ready().phase, len(world.cloud.peerings())) == ("Moved", 1)


@pytest.mark.parametrize("keep_composed", [True, False])
def test_a_move_goes_on_after_a_restore(world, keep_composed):
    old = world.live(**OWNED)
    connection, table, count = old.id, old.table("a"), len(world.writes())
    heir = begin(old)
    old.refused("WaitingForMove")
    world.restore(keep_composed=keep_composed)
    assert (heir.until_ready(1200).id, heir.table("a")) == (connection, table)
    assert writes_since(world, count) == {"CreateTags"}


def test_a_move_goes_on_once_a_peering_that_was_pruned_too_early_is_back(world):
    old = world.live(routeTables=[{"name": "a"}])
    connection, table, count = old.id, old.table("a"), len(world.writes())
    spec = old.document["spec"] | {"movedFrom": {"name": "db"}}
    old.edit(movedTo={"name": "orders"}).refused("WaitingForMove")
    world.run_until(lambda: deleted(old), timeout=10)
    world.run(5)
    heir = world.peering("orders", **spec)
    heir.refused("DuplicatePair")

    old.edit()
    assert (heir.until_ready().id, heir.table("a")) == (connection, table)
    assert writes_since(world, count) == {"CreateTags"}


@pytest.mark.parametrize(
    ("new", "spec", "says"),
    [
        (NEW, {"takeOwnership": True}, "PeeringNetwork prod allows it, with allowTakeOwnership"),
        (NEW, {"routeTables": [{"name": "a"}]}, "db-a becomes team-b/orders-a"),
        (NEW, {"sourceVpcRef": {"name": "vpc"}}, "give their IDs in the copy"),
        (Owner("", "db", "XNetwork"), {}, "cannot move between a namespace and the cluster"),
    ],
)
def test_the_advice_says_what_is_not_carried_over(new, spec, says):
    given = PeeringSpec(existingPeeringId="pcx-00000001", **spec)
    assert says in " ".join(renames.steps(Owner(NAMESPACE, "db"), new, given, "pcx-1", "prod"))


def test_a_peering_that_waits_for_its_heir_repairs_nothing(world):
    old = world.live()
    old.edit(movedTo={"name": "orders"}).refused("WaitingForMove")
    world.run(30)

    world.cloud.delete_route(world.main, PEER)
    world.run(120)
    assert to_peer(world, world.main) == set()

    old.edit(movedTo=None)
    world.run_until(lambda: to_peer(world, world.main) == {PEER})
