"""Argo CD's health check, run by Lua on objects from the sandbox."""

import json

import pytest

from function import api
from tests.controller.sets import by_hand
from tests.install import tools
from tests.support.orders import Orders
from tests.support.shop import DB, Shop

CHECKS = tools.documents("argocd/health.yaml")[0]["data"]


def _lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{_lua(k)}]={_lua(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(_lua, value)) + "}"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


def health(obj):
    check = CHECKS[f"resource.customizations.health.{api.GROUP}_{obj['kind']}"]
    # Argo CD leaves Lua's string library out.
    script = f"string = nil obj = {_lua(obj)} local h = (function() {check} end)()"
    script += " io.write(h.status, ': ', h.message)"
    return tools.output(tools.need("lua"), "-", input=script)


@pytest.mark.parametrize("kind", [api.PEERING, api.CLAIM])
def test_health_follows_a_peerings_life(world, kind):
    peering = world.peering(kind=kind, **world.peer(), routeTables=[{"name": "a"}])
    assert health(peering.object) == "Progressing: Waiting for the function"

    peering.pending()
    assert health(peering.object) == f"Progressing: {peering.status['message']}"

    world.run_until(lambda: peering.phase == "AcceptTimedOut")
    assert health(peering.object) == f"Degraded: {peering.status['message']}"

    world.cloud.accept(peering.id)
    assert health(peering.until_ready().object) == f"Healthy: {peering.status['message']}"


def test_a_refused_peering_is_degraded(world):
    peering = world.peering(**world.peer(), peerCIDR="10.0.0.0/16")
    peering.refused("OverlappingCIDRs")
    world.run(60)  # Crossplane's own first writes to the spec raise the generation.
    assert health(peering.object) == f"Degraded: {peering.status['message']}"


def test_a_peering_whose_connection_has_ended_is_degraded(world):
    peering = world.peering(**world.peer()).pending()
    world.cloud.reject(peering.id)
    world.run(60)

    assert peering.phase == "Ended"
    assert health(peering.object) == f"Degraded: {peering.status['message']}"


def test_a_peering_whose_flow_is_blocked_is_degraded(world):
    world.cloud.add_acl(world.vpc, [world.cloud.add_subnet(world.vpc, "10.0.1.0/24")])
    peering = world.peering(**world.peer(), flows=[{"name": "db", "to": "10.16.1.5", "port": 1}])
    peering.accepted().until("Reachable", "Blocked")
    world.run(60)
    assert health(peering.object) == f"Degraded: {peering.status['message']}"


def test_a_peering_whose_flow_goes_to_no_known_name_is_degraded(world):
    peering = Shop(world, DB | {"to": "db.oders.internal"}).peering
    peering.until("Reachable", "Unknown")
    world.run(60)
    assert health(peering.object) == f"Degraded: {peering.status['message']}"


def test_an_edit_is_progressing_until_the_function_has_seen_it(world):
    network = world.network().until_ready()
    assert health(network.object).startswith("Healthy")
    assert health(network.edit(allowShadowing=True).object).startswith("Progressing")


@pytest.mark.parametrize(
    ("kind", "conditions", "expected"),
    [
        pytest.param(api.CLAIM, {"Ready": "True"}, "Healthy", id="a claim's generation differs"),
        pytest.param(api.CLAIM, {"Ready": "False"}, "Progressing", id="the phase is not enough"),
        pytest.param(api.PEERING, {"Synced": "ReconcileError"}, "Degraded", id="function down"),
        pytest.param(api.PEERING, {"Synced": "ReconcilePaused"}, "Suspended", id="paused"),
    ],
)
def test_conditions_outrank_a_ready_phase(kind, conditions, expected):
    listed = [
        {"type": type_, "status": "True" if word == "True" else "False", "reason": word}
        for type_, word in conditions.items()
    ]
    status = {"phase": "Ready", "message": "ok", "observedGeneration": 3, "conditions": listed}
    obj = {"kind": kind, "metadata": {"generation": 1}, "status": status}
    assert health(obj).startswith(expected)


def test_health_follows_a_route_sets_life(world):
    denied = world.cloud.fail("CreateRoute", "UnauthorizedOperation", party="writer")
    routes = by_hand(world, world.connection())
    assert health(routes.object) == "Progressing: Waiting for the route controller"

    message = routes.until("Ready", "WriteFailed")
    assert health(routes.object) == f"Degraded: {message}"
    denied.clear()
    assert health(routes.until_ready().object) == "Healthy: AWS shows its 1 route"
    assert health(routes.edit(suspend=True).object).startswith("Progressing")
    routes.until("Ready", "Suspended")
    assert health(routes.object).startswith("Suspended")


def test_health_follows_a_grants_life(world):
    orders, seen = Orders(world), {}
    denied = world.cloud.fail("AuthorizeSecurityGroupIngress", "UnauthorizedOperation", "writer")

    def look():
        for grant in (each for each in orders.grants() if each["spec"].get("rules")):
            conditions = grant.get("status", {}).get("conditions", [{}])
            seen.setdefault(conditions[0].get("reason"), grant)

    orders.peering()
    world.run(200, look)
    denied.clear()
    world.run(400, look)

    states = {reason: health(grant).partition(":")[0] for reason, grant in seen.items()}
    expected = {"WaitingForGrant": "Progressing", "WriteFailed": "Degraded", "Granted": "Healthy"}
    assert states.items() >= expected.items()
