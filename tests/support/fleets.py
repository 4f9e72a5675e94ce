"""Many VPCs in one account, each with something that makes it be read."""

from function.sandbox.cloud import Caller
from tests.controller.sets import PEER, by_hand
from tests.support.world import ACCOUNT, OTHER, READER, REGION


def routed_vpcs(world, count):
    """Return new VPCs, each with a route set that the controller has carried out."""
    cloud, vpcs = world.cloud, []
    for number in range(count):
        vpcs.append(vpc := cloud.add_vpc(ACCOUNT, REGION, ["10.0.0.0/16"]))
        cloud.accept(connection := cloud.request_peering(vpc, world.peer()["peerVpcId"]))
        by_hand(world, connection, f"set-{number}", tables=cloud.tables(vpc), vpcId=vpc)
        world.run(1)
    world.run_until(lambda: all(PEER in cloud.routes(cloud.main_table(vpc)) for vpc in vpcs))
    world.run(60)
    return vpcs


def databases(world, count, **options):
    """Return Ready peerings of the world's VPC, each with a flow to a database of its own peer."""
    cloud, made = world.cloud, []
    cloud.add_role(OTHER, READER)
    cloud.add_subnet(world.vpc, "10.0.1.0/24")
    for n in range(1, count + 1):
        peer = world.peer(f"10.{n}.0.0/16")
        subnet = cloud.add_subnet(peer["peerVpcId"], f"10.{n}.1.0/24")
        cloud.allow(cloud.default_group(peer["peerVpcId"]), "10.0.0.0/16")
        name = cloud.add_database(f"db-{n}", [subnet], **options)
        flows = [{"name": "db", "to": name, "port": 5432}]
        made.append(world.peering("db", f"team-{n}", **peer, flows=flows))
    world.run_until(lambda: len(cloud.peerings()) == count)
    for id_ in cloud.peerings():
        cloud.accept(id_)
        cloud.add_route(cloud.main_table(cloud.peering_vpcs(id_)[1]), "10.0.0.0/16", id_)
        options = {"AccepterPeeringConnectionOptions": {"AllowDnsResolutionFromRemoteVpc": True}}
        modify = "ModifyVpcPeeringConnectionOptions", {"VpcPeeringConnectionId": id_, **options}
        cloud.call(Caller(OTHER, REGION, "other"), *modify)
    world.run_until(lambda: all(each.ready for each in made), 1800)
    world.run(130)
    return made


def calls_in(world, seconds, party):
    """Let time pass, and return the actions that a party called."""
    before = len(world.cloud.calls)
    world.run(seconds)
    return [call.action for call in world.cloud.calls[before:] if call.caller.party == party]
