"""Where a table sends a range, and how much of its quota it uses."""

from ipaddress import ip_network as net

from function.topology import quotas, routing
from function.topology.model import Route, SeenRoute, Table
from tests.support.values import PCX, RANGE, RTB, rows, vpc

TGW, VGW = "tgw-00000001", "vgw-00000001"


def _seen(to, target, state="active", origin="CreateRoute"):
    fields = {"State": state, "Origin": origin, **dict(Route.to(net(to), target).targets)}
    key = "DestinationIpv6CidrBlock" if ":" in to else "DestinationCidrBlock"
    return SeenRoute.parse({key: to, **fields})


DEFAULT, OWN = _seen("0.0.0.0/0", TGW), _seen(str(RANGE), PCX)
LEARNT = _seen(str(RANGE), VGW, origin="EnableVgwRoutePropagation")


@rows(
    ("routes", "target"),
    ("with no route it is dropped", [], None),
    ("the longest prefix wins", [DEFAULT, OWN], PCX),
    ("a route for a part does not carry the whole", [DEFAULT, _seen("10.16.1.0/24", PCX)], TGW),
    (
        "a blackhole drops, and no wider route helps",
        [DEFAULT, _seen(str(RANGE), PCX, "blackhole")],
        None,
    ),
    ("a static route beats a propagated one", [LEARNT, OWN], PCX),
    ("the other family's default is no match", [_seen("::/0", TGW)], None),
)
def test_where_a_range_goes(routes, target):
    table = Table(RTB, tuple(routes))

    assert routing.lookup(vpc(table), table, RANGE) == target


@rows(
    ("routes", "load"),
    ("the local route counts", [], 1),
    ("a propagated route has a quota of its own", [DEFAULT, LEARNT], 2),
    ("so has each family", [DEFAULT, OWN, _seen("::/0", TGW)], 3),
)
def test_a_tables_load(routes, load):
    table = Table(RTB, tuple(routes))

    assert quotas.routes(vpc(table), table) == load
