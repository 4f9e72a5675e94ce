"""Which routes may enter a table."""

from function.api.network import NetworkSpec
from function.policy import rules
from function.policy.conflicts import Conflicts, Tenant
from tests.support.values import FAR, OWNER, PCX, RANGE, SOURCE, connection, rows, table, view

TGW = "tgw-00000001"


@rows(
    ("routes", "rule", "reason"),
    ("a default route is there to be narrowed", {"0.0.0.0/0": TGW}, {}, None),
    ("a destination has one target", {str(RANGE): TGW}, None, "DestinationTaken"),
    ("with no network a diversion only warns", {"10.0.0.0/8": TGW}, None, None),
    ("a tenant would take the platform's traffic", {"10.0.0.0/8": TGW}, {}, "Shadowing"),
    ("the platform has named the range", {"10.0.0.0/8": TGW}, {"cidrs": [str(RANGE)]}, None),
    ("a narrower route loses nothing", {"10.16.1.0/24": TGW}, {}, None),
    (
        "the local route counts too",
        {f"172.16.{n // 2}.{n % 2 * 128}/25": TGW for n in range(499)},
        None,
        "QuotaExceeded",
    ),
)
def test_what_stands_in_a_routes_way(routes, rule, reason):
    allowance = network = None
    if rule is not None:
        network = NetworkSpec(
            vpcId=SOURCE.vpc, region=SOURCE.region, ackNamespace="n", allow=[rule]
        )
        allowance = rules.allowance_for("prod", network, OWNER.namespace, FAR)
    conflicts = Conflicts(view(table(routes), connection(), network=network).shared)

    obstacle = conflicts.obstacle(table(routes), RANGE, Tenant(OWNER.namespace, PCX, allowance))

    assert (obstacle and obstacle.reason) == reason
