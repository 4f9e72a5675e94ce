"""What a Ready peering is sent in a cluster of many networks."""

from tests.bench import fleet
from tests.support import calls
from tests.support.world import ACCOUNT, REGION


def at_rest(networks):
    """Return the bytes of one reconcile, if its peer has a network too, and if it has none."""
    world, peers = fleet.new_world(), []
    world.network()
    for number in range(1, networks + 1):
        peers.append(world.peer(f"10.{number}.0.0/16", account=ACCOUNT, region=REGION))
    for number, peer in enumerate(peers[:-1]):
        world.network(f"other-{number}", vpcId=peer["peerVpcId"])
    for name, peer in (("governed", peers[0]), ("lone", peers[-1])):
        world.peering(name, **peer).until_ready()
    world.run(60)
    reconciles = (calls.reconciles(world, name=name)[0] for name in ("governed", "lone"))
    return [sum(request.ByteSize() for request in each) for each in reconciles]
