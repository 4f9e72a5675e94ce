"""What happens to routes when a peering's ranges change."""

from ipaddress import ip_network as net

from function.policy import ranges
from tests.support.values import PCX, RANGE, connection, rows, table, vpc

HALF, APART = "10.16.0.0/17", "10.17.0.0/16"


@rows(
    ("now", "wanted", "waits"),
    ("its successor is not there yet", table(), [HALF], True),
    ("its successor carries the traffic", table({HALF: PCX}), [HALF], False),
    ("one of two successors is missing", table({HALF: PCX}), [HALF, "10.16.128.0/17"], True),
    ("a blackhole carries nothing", table({HALF: PCX}, "blackhole"), [HALF], True),
    ("another's route is no successor", table({HALF: "tgw-00000001"}), [HALF], True),
    ("a range elsewhere replaces nothing", table(), [APART], False),
    ("a table that was not read shows no successor", None, [HALF], True),
)
def test_an_old_route_waits_for_its_successor(now, wanted, waits):
    assert ranges.awaits_successor(now, RANGE, map(net, wanted), PCX) is waits


@rows(
    ("cidr", "routes", "free"),
    ("it goes nowhere today", APART, {}, True),
    ("private traffic is of no use to a NAT gateway", APART, {"0.0.0.0/0": "nat-00000001"}, True),
    ("a transit gateway may serve it", APART, {"0.0.0.0/0": "tgw-00000001"}, False),
    ("a part of it is served", APART, {"10.17.4.0/24": "pcx-00000009"}, False),
    ("it goes to this peer already", APART, {"10.0.0.0/8": PCX}, True),
    ("a public range may be anybody's", "52.95.0.0/16", {}, False),
)
def test_a_new_range_takes_nobodys_traffic(cidr, routes, free):
    now = table(routes)

    assert ranges.is_free(vpc(now, connection()), net(cidr), PCX, [now]) is free
