"""What still holds without realtime compositions."""

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function import api

POLL, LONGEST_BACKOFF = 60, 30


def _turn_realtime_off(world):
    """Have Crossplane watch only XRs, and wait its own intervals in place of a response's TTL."""

    def notice(ref, obj):
        if ref.api_version == api.API_VERSION:
            world.crossplane.notice(ref, obj)

    def ignore_ttl(_, response):
        ready = all(r.ready == fnv1.READY_TRUE for r in response.desired.resources.values())
        response.meta.ttl.FromSeconds(POLL if ready else LONGEST_BACKOFF)

    world.kube.watchers[world.kube.watchers.index(world.crossplane.notice)] = notice
    world.crossplane.on_response.append(ignore_ttl)


def test_a_peering_is_routed_without_realtime_compositions(world):
    _turn_realtime_off(world)
    nat = world.target("nat")
    world.cloud.add_route(world.main, "0.0.0.0/0", nat)
    peering = world.peering(**world.peer()).pending()
    world.run(120)  # By now the real back-off is at its longest too.

    peering.accepted().until_ready()

    assert world.cloud.routes(world.main) == {"0.0.0.0/0": nat, "10.16.0.0/16": peering.id}
