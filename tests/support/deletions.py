"""Peerings to delete, ways to delete them, and ways to hold up an edit meanwhile."""

from function.sandbox.kube import Forbidden
from tests.support.world import ACCOUNT

OWNED = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}


def delete_namespace(world, name):
    world.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    world.delete("Namespace", name)


def both_sides(world, **spec):
    """Return a Ready peering with one of everything, and the far VPC's table."""
    peer = world.peer(account=ACCOUNT)
    spec = peer | OWNED | {"routeTableSelector": {}, "peerSide": {}} | spec
    return world.peering(**spec).until_ready(), world.cloud.main_table(peer["peerVpcId"])


def deleted(peering):
    try:
        peering.delete()
    except Forbidden:
        return False
    return True


def hold_up(world, xr, by):
    """Keep edits from reaching an XR's objects, and return what ends that."""
    if by == "a pause":
        xr.pause()
        return lambda: xr.edit({})
    if by == "AWS":
        return world.cloud.fail("Describe*", "UnauthorizedOperation", party="function").clear
    functions = dict(world.crossplane.functions)
    if by == "an outage":
        world.crossplane.functions.clear()
    return lambda: world.crossplane.functions.update(functions)
