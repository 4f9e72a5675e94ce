"""Status, audit and plan give one answer about the way back, and it is AWS's."""

import ipaddress
import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.commands.audit.findings import checks, cure
from tests.commands.shell import Shell
from tests.commands.two_vpcs import BOTH
from tests.support.world import ACCOUNT, OTHER, READER, REGION, World

SOURCE, PODS = "10.0.0.0/16", "100.64.0.0/16"


class Pair:
    """A Ready peering, and a peer with a subnet on its main table, one on another, and a spare."""

    def __init__(self, routes, source=(SOURCE,)):
        self.world = world = World(validate=False, source=source)
        cloud = world.cloud
        cloud.add_role(OTHER, READER)
        self.id = world.connection()
        peer = cloud.peering_vpcs(self.id)[1]
        self.tables = [cloud.main_table(peer), cloud.add_table(peer), cloud.add_table(peer)]
        self.subnets = [
            cloud.add_subnet(peer, "10.16.0.0/24"),
            cloud.add_subnet(peer, "10.16.1.0/24", self.tables[1]),
        ]
        transit = cloud.add_target(peer, "tgw")
        for table, to, back in routes:
            destination = to if isinstance(to, str) else cloud.add_prefix_list(OTHER, REGION, to)
            cloud.add_route(self.tables[table], destination, self.id if back else transit)
        self.peering = world.peering(existingPeeringId=self.id).until_ready()
        world.run(20)

    def ask(self, command, *flags, **options):
        with pytest.MonkeyPatch.context() as patch:
            result = Shell(self.world, patch).run(command, *flags, "-o", "json", **options)
        return json.loads(result.stdout)

    def findings(self):
        found = self.ask("audit", *BOTH)["findings"]
        return [each for each in found if each["check"] not in ("Shadowed", "OutsidePeer")]

    def planned(self):
        given = [self.peering.document]
        return self.ask("plan", "--reader-role", READER, given=given)["results"][0]


def _both(destination, back=True):
    return [(0, destination, back), (1, destination, back)]


# Why the row exists; the peer's routes; the condition's reason; audit's finding; what both name.
CASES = [
    ("every subnet routes back", _both(SOURCE), "ReturnRouted", None, ""),
    ("a wider route does too", _both("10.0.0.0/8"), "ReturnRouted", None, ""),
    ("and a prefix list", _both([SOURCE]), "ReturnRouted", None, ""),
    ("only a table with no subnet does", [(2, SOURCE, True)], "NoReturnRoute", "OneSided", SOURCE),
    ("one subnet is left out", [(0, SOURCE, True)], "ReturnRouted", "PartlyRouted", SOURCE),
    ("a /28 of a /16", _both("10.0.0.0/28"), "PartialReturnRoute", "PartlyRouted", "10.0.128.0/17"),
    (
        "a narrower route takes it all",
        _both("10.0.0.0/8") + _both(SOURCE, back=False),
        "NoReturnRoute",
        "OneSided",
        SOURCE,
    ),
    ("the prefix list is unrelated", _both(["10.99.0.0/16"]), "NoReturnRoute", "OneSided", SOURCE),
]


@pytest.mark.parametrize(
    ("routes", "reason", "check", "named"), [pytest.param(*case, id=why) for why, *case in CASES]
)
def test_what_has_no_way_back_is_named_with_its_cure(routes, reason, check, named):
    pair = Pair(routes)

    findings = pair.findings()

    assert pair.peering.reason("ReturnRouted") == reason
    assert [finding["check"] for finding in findings] == [check] * bool(check)
    for finding in findings:
        for message in (finding["message"], pair.peering.condition("ReturnRouted")["message"]):
            assert named in message
            assert pair.subnets[1] in message
        assert finding["severity"] == ("error" if check == "OneSided" else "warning")
        if (0, SOURCE, False) in routes:  # A route that carries traffic is never replaced.
            assert all(re.match("# .* goes to tgw-.*remove", c) for c in finding["commands"])
            for table in finding["tables"]:
                pair.world.cloud.delete_route(table, SOURCE)
        else:
            cure(pair.world, finding, OTHER)
        assert pair.findings() == []


def test_a_range_that_is_routed_back_nowhere_is_named():
    pair = Pair(_both(SOURCE), source=(SOURCE, PODS))

    assert f"no route back to {PODS} from" in pair.peering.until(
        "ReturnRouted", "PartialReturnRoute"
    )
    assert [PODS in finding["message"] for finding in pair.findings()] == [True]


def test_a_prefix_list_that_cannot_be_read_is_no_all_clear():
    pair = Pair([*_both(SOURCE), (1, ["10.0.0.0/24"], False)])

    pair.world.cloud.fail("GetManagedPrefixListEntries", "UnauthorizedOperation")

    pair.peering.until("ReturnRouted", "PeerUnreadable")
    assert pair.ask("audit", *BOTH)["unreadable"]


def test_spokes_that_route_to_each_other_through_their_hub_are_a_finding(world, monkeypatch):
    cloud, ranges = world.cloud, ("10.1.0.0/16", "10.2.0.0/16")
    for own, other in (ranges, ranges[::-1]):
        spoke = cloud.add_vpc(ACCOUNT, REGION, [own])
        cloud.accept(id_ := cloud.request_peering(spoke, world.vpc))
        cloud.add_route(world.main, own, id_)
        for destination in (SOURCE, other):
            cloud.add_route(cloud.main_table(spoke), destination, id_)

    report = Shell(world, monkeypatch).json("audit", code=1)

    assert checks(report) == ["NotTransitive"] * 2
    assert "peering is not transitive" in report["findings"][0]["message"]


RANGES = ["0.0.0.0/0", "10.0.0.0/12", SOURCE, "10.0.0.0/17", "10.0.128.0/17", "10.0.64.0/18"]
DESTINATIONS = st.sampled_from(RANGES) | st.sampled_from(RANGES[1:]).map(lambda cidr: (cidr,))
ROUTES = st.lists(
    st.tuples(st.integers(0, 2), DESTINATIONS, st.booleans()),
    max_size=8,
    unique_by=lambda route: route[:2],
)
# One address in each of the smallest pieces that those ranges make.
ADDRESSES = [str(piece[1]) for piece in ipaddress.ip_network(SOURCE).subnets(new_prefix=18)]


@settings(max_examples=60)
@given(ROUTES)
@example([*_both((SOURCE,)), (1, SOURCE, False)])
def test_status_audit_and_plan_agree_with_the_sandboxs_lookup(routes):
    pair = Pair(routes)
    back = {
        subnet: {a for a in ADDRESSES if pair.world.cloud.lookup(subnet, a) == pair.id}
        for subnet in pair.subnets
    }
    answered = len(set.union(*back.values()))
    lacking = {subnet for subnet in back if len(back[subnet]) < len(ADDRESSES)}

    condition, planned = pair.peering.condition("ReturnRouted"), pair.planned()
    findings = pair.ask("audit", *BOTH)["findings"]

    reasons = {0: "NoReturnRoute", len(ADDRESSES): "ReturnRouted"}
    assert condition["reason"] == reasons.get(answered, "PartialReturnRoute")
    for words in (condition["message"], " ".join([planned["message"], *planned["warnings"]])):
        assert {subnet for subnet in back if subnet in words} == lacking
    assert any(finding["check"] == "OneSided" for finding in findings) == (answered == 0)
    reported = {table for finding in findings for table in finding["tables"]}
    assert {pair.tables[pair.subnets.index(subnet)] for subnet in lacking} <= reported
    assert all(f["check"] == "Shadowed" for f in findings) or lacking


def test_a_new_subnet_on_the_main_table_is_noticed_within_eleven_minutes(world):
    cloud, id_ = world.cloud, world.connection()
    cloud.add_role(OTHER, READER)
    peer = cloud.peering_vpcs(id_)[1]
    cloud.add_route(table := cloud.add_table(peer), SOURCE, id_)
    cloud.add_subnet(peer, "10.16.1.0/24", table)
    peering = world.peering(existingPeeringId=id_).until_ready()
    peering.until("ReturnRouted", "ReturnRouted")

    subnet = cloud.add_subnet(peer, "10.16.2.0/24")
    world.run(660)

    assert subnet in peering.condition("ReturnRouted")["message"]
