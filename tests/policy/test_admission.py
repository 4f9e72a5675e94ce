"""A network's verdict on its peerings, and which network gives it."""

from ipaddress import ip_network as net

from function.api.network import NetworkSpec
from function.api.objects import Address
from function.policy import admission, networks
from function.policy.networks import Network
from function.policy.values import Peering, SharedVpc
from function.topology.model import End
from tests.support.values import FAR, PCX, RANGE, RTB, SOURCE, connection, rows, table, vpc

ONE, TWO = net("10.16.1.0/24"), net("10.16.2.0/24")


def _peering(name, created, *cidrs, namespace="a", id_=PCX, **fields):
    age, tables = (created, namespace, name), frozenset([RTB])
    asked = {"owner": Address(namespace, name), "destinations": cidrs, "tables": tables}
    return Peering(namespace, name, age, id_, peer=FAR, **asked | fields)


OLD, NEW = _peering("old", 1, ONE, owns=True), _peering("new", 2, TWO, joined=True)
GUEST = _peering("new", 2, TWO, namespace="b", joined=True)


@rows(
    ("rule", "spec", "peerings", "routes", "reasons"),
    ("an empty rule allows private ranges", {}, {}, [OLD, NEW], {}, [None, None]),
    (
        "a rule is for its namespaces",
        {"namespaces": ["a"]},
        {},
        [OLD, GUEST],
        {},
        [None, "NotAllowed"],
    ),
    ("a rule is for its ranges", {"cidrs": [str(ONE)]}, {}, [OLD, NEW], {}, [None, "NotAllowed"]),
    (
        "no rule opens a reserved range",
        {},
        {"reservedCIDRs": [str(RANGE)]},
        [OLD],
        {},
        ["NotAllowed"],
    ),
    (
        "AWS says who the peer is, not the peering",
        {"peerVpcIds": ["vpc-00000009"]},
        {},
        [OLD._replace(peer=End("vpc-00000009", FAR.region))],
        {},
        ["NotAllowed"],
    ),
    ("the oldest has the place", {"maxPeerings": 1}, {}, [NEW, OLD], {}, [None, "QuotaExceeded"]),
    (
        "an ended one takes no place",
        {"maxPeerings": 1},
        {},
        [OLD._replace(ended=True), NEW],
        {},
        [None, None],
    ),
    ("each namespace has its own cap", {"maxPeerings": 1}, {}, [OLD, GUEST], {}, [None, None]),
    (
        "the first to ask has the room",
        {"maxRoutes": 1},
        {},
        [OLD._replace(changed=9), NEW],
        {},
        ["QuotaExceeded", None],
    ),
    (
        "a route that is there keeps its room",
        {"maxRoutes": 1},
        {},
        [OLD, NEW],
        {str(TWO): PCX},
        ["QuotaExceeded", None],
    ),
    (
        "sharing can be forbidden",
        {},
        {"allowConnectionSharing": False},
        [OLD, GUEST],
        {},
        [None, "NotAllowed"],
    ),
    (
        "a namespace may share with itself",
        {},
        {"allowConnectionSharing": False},
        [OLD, NEW],
        {},
        [None, None],
    ),
    (
        "the far side is not judged here",
        {"namespaces": ["a"]},
        {},
        [GUEST._replace(local=False)],
        {},
        [],
    ),
)
def test_a_networks_verdicts_oldest_first(rule, spec, peerings, routes, reasons):
    place = {"vpcId": SOURCE.vpc, "region": SOURCE.region, "ackNamespace": "n"}
    seen = vpc(table(routes), connection())
    shared = SharedVpc(seen, 50, frozenset(), lambda _: None, lambda _: peerings)

    rulings = admission.judge(
        shared, "prod", NetworkSpec(**place, allow=[rule], **spec), frozenset([RTB])
    )

    assert [each.refusal and each.refusal.reason for each in rulings] == reasons


@rows(
    ("claims", "first"),
    ("a later one cannot take a VPC over", [Network("a", 2), Network("b", 1)], "b"),
    ("everyone must agree on two of one second", [Network("b", 1), Network("a", 1)], "a"),
    ("a VPC need not have one", [], None),
)
def test_which_network_governs(claims, first):
    found = networks.first(claims)

    assert (found and found.name) == first
