"""The function as one step among others, and as the carrier of another kind's peering."""

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.wire import structs
from tests.support import calls
from tests.support.platform import carrier
from tests.support.world import run


def _earlier_step(req):
    req.desired.resources["bucket"].resource.update({"apiVersion": "v1", "kind": "ConfigMap"})
    req.desired.composite.resource.update({"status": {"bucket": "b"}})
    req.context.update({"theirs": {"answer": 42}})
    req.meta.tag = "tag"


@pytest.mark.parametrize("fault", [None, "spec", "input", "outage"])
def test_earlier_steps_resources_status_and_context_are_passed_on(world, fault):
    world.live(routeTables=[{"name": "a"}])
    req = calls.last_request(world)
    _earlier_step(req)
    req.observed.resources["dropped-by-its-step"].resource.update({"kind": "ConfigMap"})
    if fault == "spec":
        req.observed.composite.resource["spec"]["typo"] = 1
    if fault == "input":
        req.input.update({"typo": 1})
    if fault == "outage":
        world.cloud.fail("*", "Unavailable")

    rsp = run(world.new_runner().RunFunction(req))

    assert calls.desired(rsp).keys() == {
        "bucket",
        "vpc-peering-connection-0",
        "vpc-peering-table-a",
    }
    assert rsp.desired.resources["bucket"] == req.desired.resources["bucket"]
    assert calls.status(rsp)["bucket"] == "b"
    assert calls.status(rsp)["peeringId"]
    assert (rsp.context, rsp.meta.tag) == (req.context, "tag")
    assert rsp.desired.composite.ready != fnv1.READY_TRUE, "the bucket has a say too"


def test_an_earlier_steps_not_ready_stands(world):
    world.live()
    req = calls.last_request(world)
    req.desired.composite.ready = fnv1.READY_FALSE

    assert run(world.new_runner().RunFunction(req)).desired.composite.ready == fnv1.READY_FALSE


def test_a_second_step_of_this_function_changes_nothing(world):
    world.live()
    req = calls.last_request(world)
    req.desired.CopyFrom(run(world.new_runner().RunFunction(req)).desired)

    rsp = run(world.new_runner().RunFunction(req))

    assert rsp.desired.resources == req.desired.resources
    assert "only one peering" in rsp.results[0].message


@pytest.mark.parametrize("settings", [{}, {"statusPath": "status.network"}])
def test_another_kind_carries_a_peering_and_gets_a_status_only_where_it_asks(world, settings):
    spec = {"sourceVpcId": world.vpc, **world.peer()}
    database = carrier(world, {"size": 3, "network": {"peering": spec}}, **settings).pending()
    (id_,) = world.cloud.peerings()

    world.cloud.accept(id_)
    database.until("Ready", "Available")
    world.assert_quiet()

    assert world.cloud.routes(world.main) == {"10.16.0.0/16": id_}
    assert database.status.keys() == {"conditions"} | ({"network"} if settings else set())
    assert not settings or database.status["network"]["peeringId"] == id_


def test_another_kind_may_carry_no_peering_but_one_that_goes_missing_is_held(world):
    database = carrier(world, {"size": 3})
    database.until("Ready", "Available")

    database.edit(network={"peering": {"sourceVpcId": world.vpc, **world.peer()}}).pending()
    database.edit(network=None)

    assert "spec.network.peering: is missing" in database.until("Admitted", "InvalidSpec")
    assert len(world.ack_objects()) == 1


def test_a_settled_answer_is_replayed_only_while_aws_is_the_same(world, monkeypatch):
    peering = world.live(routeTables=[{"name": "a"}])
    world.run(200)
    req, runner = calls.last_request(world), world.new_runner()
    planned = run(runner.RunFunction(req))

    with monkeypatch.context() as patch:
        patch.setattr("function.compose.kinds.plan", lambda *_: 1 / 0)
        world.clock.advance(60)
        assert run(runner.RunFunction(req)) == planned
    world.cloud.delete_route(peering.table("a"), "10.16.0.0/16")
    world.clock.advance(15)

    assert calls.status(run(runner.RunFunction(req)))["phase"] == "Routing"


def test_polls_are_quick_while_waiting_slow_when_ready_and_spread(world):
    peerings = [
        world.peering(f"p{n}", **world.peer(), routeTables=[{"name": "a"}]) for n in range(6)
    ]
    ttls = {}

    def note(req, rsp):
        name = structs.text(structs.child(req.observed.composite.resource, "metadata"), "name")
        ttls[name] = rsp.meta.ttl.ToMilliseconds() / 1000

    world.crossplane.on_response.append(note)
    world.run(60)
    assert all(12 <= ttl <= 15 for ttl in ttls.values())
    for peering in peerings:
        peering.accepted()
    world.run(120)

    assert all(48 <= ttl <= 60 for ttl in ttls.values())
    assert len(set(ttls.values())) == 6
