"""package/iam/ack.json allows all that the function asks of ACK, and keeps ACK off the rest."""

import pytest

from function.sandbox.cloud import Caller
from function.state.keys import CLUSTER_TAG, OWNER_TAG
from tests.support import policy
from tests.support.world import ACCOUNT, CLUSTER, REGION

ACK = Caller(ACCOUNT, REGION, "ack")
OWNED = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}
CLAIM = [{"Key": OWNER_TAG, "Value": "prod/team-a/db"}]
NARROW = "10.16.1.0/24"
NAME = [{"Key": "Name", "Value": "mine"}]


@pytest.fixture
def refused(world, monkeypatch):
    return policy.enforce(world.cloud, monkeypatch)


def _forbidden(world):
    """Return calls on a table, an endpoint and a connection that somebody else made."""
    table, connection = world.cloud.add_table(world.vpc), world.connection()
    endpoint = world.cloud.add_endpoint(world.vpc, "s3", [table])
    untagged = {"VpcId": world.vpc, "TagSpecifications": [{"Tags": NAME}]}
    route = {"RouteTableId": table, "DestinationCidrBlock": "10.16.0.0/16"}
    return {
        "add a route": ("CreateRoute", route | {"VpcPeeringConnectionId": connection}),
        "delete a route": ("DeleteRoute", route),
        "delete a table": ("DeleteRouteTable", {"RouteTableId": table}),
        "claim a table": ("CreateTags", {"Resources": [table], "Tags": CLAIM}),
        "tag a table": ("CreateTags", {"Resources": [table], "Tags": NAME}),
        "untag a table": ("DeleteTags", {"Resources": [table]}),
        "delete an endpoint": ("DeleteVpcEndpoints", {"VpcEndpointIds": [endpoint]}),
        "claim an endpoint": ("CreateTags", {"Resources": [endpoint], "Tags": CLAIM}),
        "untag an endpoint": ("DeleteTags", {"Resources": [endpoint]}),
        "open an endpoint": (
            "ModifyVpcEndpoint",
            {"VpcEndpointId": endpoint, "PolicyDocument": "{}"},
        ),
        "move an endpoint": (
            "ModifyVpcEndpoint",
            {"VpcEndpointId": endpoint, "RemoveRouteTableIds": [table]},
        ),
        "delete a connection": (
            "DeleteVpcPeeringConnection",
            {"VpcPeeringConnectionId": connection},
        ),
        "untag a connection": ("DeleteTags", {"Resources": [connection]}),
        "create a table with no owner": ("CreateRouteTable", untagged),
        "create an endpoint with no owner": ("CreateVpcEndpoint", untagged),
        "create a connection with no owner": ("CreateVpcPeeringConnection", untagged),
        "tag a VPC": ("CreateTags", {"Resources": [world.vpc], "Tags": CLAIM}),
    }


def test_ack_cannot_touch_what_has_no_ownership_tag(world):
    calls = _forbidden(world)
    assert [what for what, call in calls.items() if policy.permits(world.cloud, ACK, *call)] == []


def test_a_peerings_whole_life_is_allowed(world, refused):
    before = world.all_routes()
    peering = world.live(**OWNED, tags={"team": "a"}, allowDNSResolution=True)
    peering.edit(tags={"cost": "b"}, routeTables=[{"name": "a"}, {"name": "b"}]).until_ready()
    world.run(120)
    peering.delete()
    world.run(600)

    assert refused == []
    assert (world.all_routes(), world.ack_objects()) == (before, [])
    assert {call.action for call in world.writes()} >= {
        *("CreateTags", "DeleteTags", "ModifyVpcEndpoint", "ModifyVpcPeeringConnectionOptions"),
        *("DeleteRouteTable", "DeleteVpcEndpoints", "DeleteVpcPeeringConnection"),
    }


def test_untagged_tables_get_routes_and_endpoints(world, refused):
    world.network(gatewayEndpoints=[{"service": "s3"}]).until_ready()
    peering = world.live()
    later = world.cloud.add_table(world.vpc)
    world.run_until(lambda: len(world.cloud.routes(later)) == 2)
    peering.delete()
    world.run_until(lambda: len(world.cloud.routes(later)) == 1)

    assert refused == []


def test_an_accepter_accepts_and_names_a_strangers_request(world, refused):
    peer = world.peer()
    request = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.peering(role="Accepter", allowDNSResolution=True, **peer).until_ready()
    world.run(120)

    assert refused == []
    assert world.cloud.tags(request, accepter=True) == {"Name": "team-a/db", CLUSTER_TAG: CLUSTER}


def test_a_connection_that_was_taken_over_can_be_deleted(world, refused):
    world.network(allow=[{"allowTakeOwnership": True}])
    connection = world.connection()
    peering = world.peering(existingPeeringId=connection, takeOwnership=True)
    peering.until_ready()
    world.run(120)
    peering.delete()
    world.run(600)

    assert (refused, world.cloud.peerings()[connection]) == ([], "deleted")


def test_a_restored_cluster_can_change_and_delete_what_it_adopts(world, refused):
    peering = world.live(**OWNED)
    world.restore()
    world.run(600)
    peering.until_ready().edit(peerCIDR=NARROW).until_ready()
    world.run(120)
    routed = [to for to, via in world.cloud.routes(peering.table("a")).items() if via == peering.id]
    peering.delete()
    world.run(600)

    assert (refused, routed, world.cloud.tables(world.vpc)) == ([], [NARROW], [world.main])


def test_a_moved_peering_can_change_and_delete_what_it_takes_over(world, refused):
    old = world.live(routeTables=[{"name": "a"}])
    table, spec = old.table("a"), old.document["spec"]
    new = world.peering("new", **spec, movedFrom={"name": "db"})
    old.edit(movedTo={"name": "new"})
    new.until_ready()
    world.run_until(lambda: old.phase == "Moved")
    old.delete()
    new.edit(peerCIDR=NARROW).until_ready()
    world.run(120)
    assert world.cloud.routes(table) == {NARROW: new.id}

    new.delete()
    world.run(600)
    assert (refused, world.cloud.tables(world.vpc)) == ([], [world.main])


def test_a_table_that_lost_its_tag_is_deleted_only_once_that_is_back(world, refused):
    peering = world.live(routeTables=[{"name": "a"}])
    table = peering.table("a")
    tag = world.cloud.tags(table)[OWNER_TAG]
    world.cloud.delete_tag(table, OWNER_TAG)
    world.run(300)
    peering.delete()
    world.run(300)
    assert set(refused) == {"CreateTags", "DeleteRouteTable"}

    world.cloud.set_tag(table, OWNER_TAG, tag)
    world.run_until(lambda: table not in world.cloud.tables(world.vpc), 1200)


def test_a_connection_gets_its_tag_back(world, refused):
    peering = world.live()
    world.cloud.delete_tag(peering.id, OWNER_TAG)
    world.run_until(lambda: OWNER_TAG in world.cloud.tags(peering.id))

    assert refused == []


def test_an_ack_with_tags_of_its_own_leaves_a_borrowed_table_untagged(world, refused):
    world.ack.default_tags = True
    peering = world.live()

    assert (refused, world.cloud.tags(world.main)) == ([], {})
    assert world.cloud.routes(world.main) == {"10.16.0.0/16": peering.id}
