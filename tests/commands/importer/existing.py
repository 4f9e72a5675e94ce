"""What there is to import, and applying what was imported."""

from tests.support.world import OTHER, REGION, Peering

SOURCE, PEER, SECOND = "10.0.0.0/16", "10.16.0.0/16", "10.17.0.0/16"


def apply(world, documents):
    world.apply(*documents)
    return [Peering(world, document).until_ready() for document in documents]


def routed(world, *cidrs):
    id_ = world.connection(*cidrs)
    for cidr in cidrs:
        world.cloud.add_route(world.main, cidr, id_)
    return id_


def old(world, name, connection, status=None, **spec):
    fields = {
        "source_vpcid": world.vpc,
        "peer_vpcid": world.cloud.peering_vpcs(connection)[1],
        "peer_owner": int(OTHER),
        "peer_cidr": PEER,
        "peer_region": REGION,
        "allow_dns_resolution": True,
    }
    return {
        "apiVersion": "r4.vc/v1",
        "kind": "VpcPeering",
        "metadata": {"name": name, "namespace": "shop"},
        "spec": fields | spec,
        **({"status": {"status": "active", "peering_id": status}} if status else {}),
    }
