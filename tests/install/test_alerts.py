"""The alert rules, evaluated by promtool."""

import re

import pytest
import yaml
from prometheus_client import REGISTRY

import function.controller.metrics
import function.metrics  # noqa: F401 - importing these registers the metrics.
from tests.install import tools

(RULES,) = tools.documents("chart/alerts.yaml")
ALERTS = {rule["alert"]: rule["expr"] for group in RULES["groups"] for rule in group["rules"]}

XR = 'kind="PeeringNetwork",xr_name="prod"'
UP_A, UP_B = (f'up{{job="function-vpc-peering",pod="{pod}"}}' for pod in "ab")
CALLS = 'vpc_peering_calls_total{outcome="planned"}'
RESOURCES = 'vpc_peering_resources{phase="Ready"}'
UNREACHABLE = "vpc_peering_aws_unreachable"
HEALTHY = {UP_A: "1x40", UP_B: "1x40", CALLS: "0+9x40", RESOURCES: "1x40", UNREACHABLE: "0x40"}
LEADER_A, LEADER_B = (f'vpc_peering_route_controller_leader{{pod="{pod}"}}' for pod in "ab")
ERRORS = "vpc_peering_route_controller_errors_total"
HEALTHY |= {LEADER_A: "1x40", LEADER_B: "0x40", ERRORS: "0x40"}
WAITING, LEAVING = (
    f'vpc_peering_route_set_not_ready{{set_namespace="a",set_name="b",deleting="{deleting}"}}'
    for deleting in ("false", "true")
)
GRANT = 'grant_namespace="a",grant_name="b"'
OVERDUE = f"vpc_peering_grant_overdue{{{GRANT}}}"
UNGRANTED = f'vpc_peering_grant_not_ready{{{GRANT},reason="WriteFailed"}}'
GRANTS = 'vpc_peering_grants{pod="a"}'


def _flow(verdict):
    return f'vpc_peering_flow_not_reachable{{{XR},flow="db",verdict="{verdict}"}}'


def _not_ready(phase):
    return f'vpc_peering_not_ready{{{XR},phase="{phase}"}}'


# Why the row exists; its series, a sample a minute; the minute to look at; the alerts that fire.
CASES = [
    ("all is well", {}, 40, None),
    ("one replica is down", {UP_A: "0x40"}, 40, None),
    ("both are down", {UP_A: "0x40", UP_B: "0x40", CALLS: "1 stale"}, 20, "FunctionDown"),
    ("both are gone", {UP_A: "1 stale", UP_B: "1 stale"}, 5, "FunctionDown"),
    ("Crossplane is down", {CALLS: "7x40", RESOURCES: "1 stale"}, 40, "CallsStopped"),
    ("and the function restarts", {CALLS: "7 stale", RESOURCES: "1 stale"}, 40, "CallsStopped"),
    ("a new install has nothing to do", {CALLS: "_x40", RESOURCES: "_x40"}, 40, None),
    ("the standby takes over", {LEADER_A: "1 stale", LEADER_B: "0 1x39"}, 9, None),
    ("neither replica acts", {LEADER_A: "0x40"}, 4, "RouteControllerDown"),
    ("one pass fails", {ERRORS: "0 1x39"}, 12, None),
    ("every pass fails", {ERRORS: "0+4x40"}, 12, "RouteControllerFailing"),
    ("a set is being written", {WAITING: "1x40"}, 20, None),
    ("and never finishes", {WAITING: "1x40"}, 31, "RouteSetStuck"),
    ("a deleted set keeps its routes", {LEAVING: "1x40"}, 11, "RoutesNotRemoved"),
    ("a grant is closing", {OVERDUE: "1x3 stale"}, 11, None),
    ("and cannot", {OVERDUE: "1x40", UNGRANTED: "1x40"}, 11, "GrantNotClosed"),
    ("which is said once", {OVERDUE: "1x40", UNGRANTED: "1x40"}, 40, "GrantNotClosed"),
    ("a grant is being written", {UNGRANTED: "1x40"}, 20, None),
    ("and is never open", {UNGRANTED: "1x40"}, 31, "GrantStuck"),
    ("grants are attended", {GRANTS: "2x40"}, 40, None),
    (
        "no controller is left to say that a grant is overdue",
        {GRANTS: "2 stale", LEADER_A: "1 stale", LEADER_B: "0 stale"},
        40,
        "RouteControllerDown GrantsUnattended",
    ),
    ("it had no grants", {GRANTS: "0 stale", LEADER_A: "1 stale"}, 40, "RouteControllerDown"),
    ("a group is closed", {_flow("Blocked"): "1x40"}, 6, "FlowBlocked"),
    ("and opened again", {_flow("Blocked"): "1x3 stale"}, 6, None),
    ("a flow loses one subnet", {_flow("Partial"): "1x40"}, 6, "FlowBlocked"),
    ("an outsider's half cannot be judged", {_flow("Unknown"): "1x40"}, 40, None),
    (
        "a name has a typo",
        {_flow("Unknown"): "1x40", _not_ready("Blocked"): "1x40"},
        6,
        "FlowBlocked",
    ),
    ("a flow waits for routes", {_flow("Unknown"): "1x40", _not_ready("Routing"): "1x40"}, 9, None),
    ("AWS fails briefly", {UNREACHABLE: "2x40"}, 9, None),
    ("AWS keeps failing", {UNREACHABLE: "2x40"}, 11, "AWSUnreachable"),
    ("the peer has time left", {_not_ready("PendingAcceptance"): "1x40"}, 40, None),
    ("the peer never accepts", {_not_ready("AcceptTimedOut"): "1x40"}, 31, "NeedsItsOwner"),
    (
        "a change of phase does not restart the wait",
        {_not_ready("Requesting"): "1x19 stale", _not_ready("Routing"): "_x20 1x20"},
        31,
        "Stuck",
    ),
]


@pytest.mark.parametrize(
    ("series", "minute", "alert"), [pytest.param(*case, id=why) for why, *case in CASES]
)
def test_only_the_right_alert_fires(series, minute, alert, tmp_path):
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{minute}m",
        "exp_samples": [
            {"labels": f'{{alertname="VpcPeering{name}"}}', "value": 1}
            for name in (alert or "").split()
        ],
    }
    given = [{"series": name, "values": values} for name, values in (HEALTHY | series).items()]
    test = {"interval": "1m", "input_series": given, "promql_expr_test": [firing]}
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    (tmp_path / "test.yaml").write_text(
        yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]})
    )
    assert "SUCCESS" in tools.output(
        tools.need("promtool"), "test", "rules", tmp_path / "test.yaml"
    )


def _exported():
    families = (family for family in REGISTRY.collect() if family.name.startswith("vpc_peering"))
    return {family.name + "_total" * (family.type == "counter") for family in families}


def test_the_rules_use_only_metrics_that_exist():
    assert set(re.findall(r"vpc_peering_\w+", " ".join(ALERTS.values()))) <= _exported()


def test_the_manual_has_a_heading_for_each_alert():
    page = (tools.DOCS / "monitoring.md").read_text()

    assert set(re.findall(r"^### (VpcPeering\w+)", page, re.M)) == ALERTS.keys()
