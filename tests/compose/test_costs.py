"""What a call costs does not grow with what it has no need to see. Nothing here is timed."""

import asyncio
import threading
from unittest import mock

import pytest

from function import fn
from function.analysis import filters, trace
from function.compose import kinds, needs
from function.policy import access
from function.sandbox.kube import Ref
from function.state import keys
from tests.bench import wide_flows
from tests.support import calls
from tests.support.shop import reachable
from tests.support.world import OTHER, READER, World, run


def _listed(requests):
    """Return how many connection objects a reconcile's requests hold."""
    answers = (answer for each in requests for answer in each.required_resources.items())
    return sum(len(found.items) for key, found in answers if key.startswith(needs.CONNECTIONS))


@pytest.mark.parametrize("version", [(2, 0), (2, 3), (2, 4)], ids=str)
@pytest.mark.parametrize("rule", [{}, {"maxPeerings": 1}], ids=str)
def test_a_ready_peering_is_sent_no_neighbours_connection(world, version, rule):
    world.crossplane.version = version
    world.network(allow=[rule])
    world.live()
    world.run(120)
    alone = _listed(calls.reconciles(world)[0])

    for n in range(3):
        world.live(f"10.{17 + n}.0.0/16", name="other", namespace=f"other-{n}")
    world.run(120)

    assert 0 < _listed(calls.reconciles(world)[0]) == alone


@pytest.mark.parametrize("version", [(2, 0), (2, 3), (2, 4)], ids=str)
def test_all_connections_are_listed_for_as_long_as_a_decision_needs_them(version):
    world = World()
    world.crossplane.version = version
    world.network()
    # Only its object tells whose it is, since another tool made the connection.
    other = world.peering("other", "team-b", existingPeeringId=world.connection()).until_ready()
    peering = world.peering(**world.peer(), peerCIDR="10.16.0.0/16")

    assert "another namespace's peering" in peering.refused("DestinationTaken")

    other.delete()
    peering.accepted().until_ready()
    world.run(120)
    assert needs.CONNECTIONS + world.vpc not in calls.last_request(world).required_resources
    assert not [event for event in world.crossplane.events if event.reason == "ComposeResources"]


@pytest.mark.parametrize("release", ["this", "earlier"])
def test_a_user_whose_peer_is_not_known_yet_still_protects_the_connection(world, release):
    holder = world.live()
    if release == "this":
        holder.pause()  # So it first sees the user once the function reads AWS again.
    world.restart_function(awsMode="Offline")
    world.ack.stopped = True
    user = world.peering("guest", "team-b", existingPeeringId=holder.id, manageRoutes=False)
    world.run(90)
    user.pause()
    if release == "earlier":
        (obj,) = world.list("VPCPeeringConnection", "team-b")
        labels = {keys.vpc_label(keys.UNKNOWN_PEER): None}
        world.kube.patch(Ref.of(obj), {"metadata": {"labels": labels}}, "test")
    world.ack.restart()
    world.restart_function(awsMode="Live")
    holder.edit({})
    world.run(200)

    holder.delete()
    world.run(100)

    assert list(world.cloud.peerings().values()) == ["active"]


def test_a_failed_read_of_an_account_leaves_the_next_peer_checked(world):
    world.cloud.add_role(OTHER, READER)
    world.cloud.fail("DescribeVpcs", "RequestLimitExceeded", "function", OTHER, times=1)
    world.peering("first", **world.peer()).pending()

    world.peering(**world.peer("10.0.128.0/17")).refused("OverlappingCIDRs")

    assert len(world.cloud.peerings()) == 1


def test_peerings_that_wait_for_a_dead_controller_share_their_reads():
    world = World(validate=False)
    peerings = [world.live(f"10.{n + 1}.0.0/16", namespace=f"team-{n}") for n in range(6)]
    world.controller.stopped = True
    for destination in world.cloud.routes(world.main):
        world.cloud.delete_route(world.main, destination)
    world.run(200)
    before = len(world.cloud.calls)

    world.run(300)

    assert {peering.phase for peering in peerings} == {"Routing"}
    assert len(world.cloud.calls) - before <= 5 * 300 / 5  # One read of five calls in 5 s.


def test_new_peers_of_one_account_are_read_together(world):
    world.cloud.add_role(OTHER, READER)
    world.ack.stopped = True
    for n in range(5):
        world.peering("db", f"team-{n}", **world.peer(f"10.{n + 1}.0.0/16"))
    requests = [each[-1] for each in calls.reconciles(world, 5)]
    runner, before = world.new_runner(), len(world.cloud.calls)

    async def together():
        return await asyncio.gather(*map(runner.RunFunction, requests))

    assert [calls.status(each)["phase"] for each in run(together())] == ["Requesting"] * 5
    reads = [call.action for call in world.cloud.calls[before:] if call.caller.account == OTHER]
    assert reads == ["DescribeVpcs"]


def test_a_peer_that_is_newer_than_the_last_read_of_its_account_is_found(world):
    world.cloud.add_role(OTHER, READER)
    world.ack.stopped = True
    peering = world.peering(**world.peer("10.0.0.0/16"))
    peering.refused("OverlappingCIDRs")

    peering.edit(**world.peer()).until("Admitted", "Admitted")

    assert not peering.events("VpcNotFound")


def test_nobody_polls_or_is_throttled_while_the_route_controller_writes():
    world = World(validate=False)
    for _ in range(99):
        world.cloud.add_table(world.vpc)
    world.cloud.throttle()
    ranges = [f"10.16.{n}.0/24" for n in range(4)]
    peering = world.peering(**world.peer(), peerCIDRs=ranges).accepted()
    world.run_until(lambda: world.writes("CreateRoute"))
    first = len(world.cloud.calls)

    peering.until_ready()

    since, writes = world.cloud.calls[first:], world.writes("CreateRoute")
    reads = [call.caller.party for call in since if call.action == "DescribeRouteTables"]
    assert writes[-1].time - writes[0].time == pytest.approx((400 - 50) / 5, rel=0.1)
    assert world.clock.now() - writes[-1].time < 5
    assert reads.count("function") <= 5  # At its start and end, and once a minute between.
    assert reads.count("writer") <= 400 / 20 + 1
    assert not [call for call in since if call.error == "RequestLimitExceeded"]


def test_a_large_call_holds_up_no_other(world, monkeypatch):
    world.live()
    small = calls.last_request(world)
    world.vpc = world.cloud.add_vpc(world.account, "us-west-2", ["10.1.0.0/16"])
    world.cloud.add_table(world.vpc)
    world.live(name="large")
    large, runner = calls.last_request(world, "large"), world.new_runner()
    planning, answered, plan = threading.Event(), threading.Event(), kinds.plan

    def slow(call, *rest):
        if call.owner.name == "large":
            planning.set()
            assert answered.wait(10)
        return plan(call, *rest)

    async def then_small():
        assert await asyncio.to_thread(planning.wait, 10)
        response = await runner.RunFunction(small)
        answered.set()
        return response

    async def both():
        return await asyncio.gather(runner.RunFunction(large), then_small())

    monkeypatch.setattr(fn, "_LARGE_VPC", 2)
    monkeypatch.setattr(kinds, "plan", slow)
    assert [calls.status(each)["phase"] for each in run(both())] == ["Ready", "Ready"]


def test_no_flow_is_traced_on_the_event_loop(world, monkeypatch):
    threads, follow = set(), trace.trace

    def noting(*given):
        threads.add(threading.current_thread())
        return follow(*given)

    monkeypatch.setattr(trace, "trace", noting)
    reachable(world)

    assert threads
    assert threading.current_thread() not in threads


def test_a_settled_call_with_flows_needs_no_thread(world, monkeypatch):
    reachable(world)
    world.run(120)
    request = calls.last_request(world)

    monkeypatch.delattr(fn, "_in_thread")

    assert calls.status(run(world.replicas[0].RunFunction(request)))["phase"] == "Ready"


def _counted(world, module, name):
    """Return how often a planned call uses a function."""
    request, runner = calls.last_request(world), world.new_runner()
    with mock.patch.object(module, name, wraps=getattr(module, name)) as counting:
        run(runner.RunFunction(request))
    return counting.call_count


@pytest.mark.parametrize("shape", wide_flows.SHAPES.values(), ids=wide_flows.SHAPES)
def test_more_subnets_that_are_alike_make_no_more_legs(shape):
    few, many = (wide_flows.estate(subnets, 60, **shape) for subnets in (6, 12))

    assert 0 < _counted(many, filters, "acl") == _counted(few, filters, "acl")


def test_a_grant_is_chosen_once_for_all_interfaces_with_the_same_groups():
    def asked(interfaces):
        world = wide_flows.estate(6, interfaces)
        _, peer = world.cloud.peering_vpcs(world.list("VpcPeering")[0]["status"]["peeringId"])
        world.network()
        entry = {"namespaces": ["team-a"], "securityGroupTags": {"open": "yes"}, "ports": [443]}
        world.network("theirs", vpcId=peer, accountId=OTHER, access=[entry])
        world.run(120)
        return _counted(world, access, "consent")

    assert 0 < asked(30) == asked(6)
