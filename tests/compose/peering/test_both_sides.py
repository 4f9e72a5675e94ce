"""Both sides of a peering, judged by a lookup from a subnet on each side to the other."""

import pytest
import yaml

from tests.support import aws_cli
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, READER, REGION, World

V6 = {"near": "2600:1f14:a::/56", "far": "2600:1f14:b::/56"}
PLACES = {
    "same account and region": (ACCOUNT, REGION),
    "other region": (ACCOUNT, FAR_REGION),
    "other account": (OTHER, REGION),
    "other account and region": (OTHER, FAR_REGION),
}


class Side:
    """A VPC with a main and three other tables, and a subnet on each."""

    def __init__(self, world, name, octet, account, region, more=(), rule=None):
        cloud = world.cloud
        self.world, self.account, self.region = world, account, region
        self.cidrs = [f"172.{octet}.0.0/16", *more]
        self.vpc = cloud.add_vpc(account, region, self.cidrs)
        self.tables = [cloud.main_table(self.vpc), *(cloud.add_table(self.vpc) for _ in range(3))]
        self.ranges = [f"172.{octet}.{n}.0/24" for n in range(4)]
        self.subnets = [
            cloud.add_subnet(self.vpc, cidr, table if n else None)
            for n, (cidr, table) in enumerate(zip(self.ranges, self.tables, strict=True))
        ]
        self.namespace = f"team-{name}"
        world.ack.accounts |= {self.namespace: account, f"network-{name}": account}
        world.join(account)
        where = {"vpcId": self.vpc, "region": region, "accountId": account}
        self.network = world.network(
            name, **where, ackNamespace=f"network-{name}", allow=[rule or {}]
        )

    def peering(self, other, name="link", **spec):
        peer = {"peerVpcId": other.vpc, "peerOwnerId": other.account, "peerRegion": other.region}
        return self.world.peering(name, self.namespace, sourceVpcId=self.vpc, **peer, **spec)

    def expect(self, id_, tables, cidrs):
        routes = dict.fromkeys(cidrs, id_)
        assert self.world.all_routes(self.vpc) == {
            t: routes if t in tables else {} for t in self.tables
        }
        for subnet, table in zip(self.subnets, self.tables, strict=True):
            for cidr in cidrs:
                address = cidr.partition("/")[0]
                assert self.world.cloud.lookup(subnet, address) == (
                    id_ if table in tables else None
                )


def _sides(world, place=(OTHER, FAR_REGION), near=(), far=(), far_rule=None):
    return (
        Side(world, "near", 20, ACCOUNT, REGION, near),
        Side(world, "far", 21, *place, far, far_rule),
    )


def _assert_no_trace(world, *sides):
    world.run(400)
    assert not world.ack_objects()
    assert not world.list("VpcPeering")
    assert set(world.cloud.peerings().values()) == {"deleted"}
    for side in sides:
        assert world.all_routes(side.vpc) == {table: {} for table in side.tables}
        assert not any(world.cloud.tags(table) for table in side.tables)


def _matrix():
    for place, (account, _) in PLACES.items():
        for how in ("accepter", "peerSide") if account == ACCOUNT else ("accepter",):
            yield place, how


@pytest.mark.thorough
@pytest.mark.parametrize(
    "shape",
    ["plain", "one dual-stack", "both dual-stack", "secondary", "tables", "subnets", "name tags"],
)
@pytest.mark.parametrize(("place", "how"), list(_matrix()))
def test_both_sides_end_active_with_exactly_the_expected_routes(place, how, shape):
    world = World(requireNetwork=True)
    more = {
        "one dual-stack": ([V6["near"]], []),
        "both dual-stack": ([V6["near"]], [V6["far"]]),
        "secondary": (["172.22.0.0/16"], ["172.23.0.0/16", "100.64.0.0/16"]),
    }.get(shape, ([], []))
    near, far = _sides(world, PLACES[place], *more)
    specs, expected = {}, {}
    for side, other in ((near, far), (far, near)):
        cidrs = other.cidrs[:1] if shape == "one dual-stack" else other.cidrs
        specs[side], expected[side] = {}, (side.tables, cidrs)
        if shape == "tables":
            specs[side] = {"routeTableSelector": {"ids": side.tables[1:3]}}
            expected[side] = side.tables[1:3], cidrs
        if shape == "subnets":
            selector = {"subnetIds": side.subnets[:2]}
            specs[side] = {"routeTableSelector": selector, "peerCIDRs": other.ranges[:2]}
            expected[side] = side.tables[:2], other.ranges[:2]
    tags = {"tags": {"Name": "custom"}} if shape == "name tags" else {}

    if how == "peerSide":
        side = {key.replace("peerCIDRs", "cidrs"): value for key, value in specs[far].items()}
        peerings = [near.peering(far, **specs[near], **tags, peerSide=side)]
    else:
        accepter = far.peering(near, role="Accepter", **specs[far], **tags)
        peerings = [near.peering(far, **specs[near], **tags), accepter]
    (id_,) = {peering.until_ready().id for peering in peerings}

    assert world.cloud.peerings() == {id_: "active"}
    for side in (near, far):
        side.expect(id_, *expected[side])
    for peering in peerings:
        peering.until("ReturnRouted", "ReturnRouted")
        peering.until("DNSResolution", "BothDirections")
    assert world.cloud.dns_options(id_) == (True, True)
    assert world.cloud.tags(id_)["Name"] == ("custom" if tags else "team-near/link")
    assert not tags or world.cloud.tags(id_, accepter=True)["Name"] == "custom"
    assert not [call for call in world.cloud.writes("ack") if call.error]
    world.assert_quiet(100)

    for peering in peerings:
        peering.delete()
    _assert_no_trace(world, near, far)


@pytest.mark.parametrize("first", ["requester", "accepter"])
def test_either_side_can_be_deleted_first(world, first):
    near, far = _sides(world)
    requester, accepter = near.peering(far), far.peering(near, role="Accepter")
    id_ = accepter.until_ready().id
    requester.until_ready()

    (requester if first == "requester" else accepter).delete()
    world.run(400)

    far.expect(id_, [], [])
    if first == "requester":
        assert accepter.phase == "Ended"
    else:
        assert (requester.ready, requester.reason("ReturnRouted")) == (True, "NoReturnRoute")
    (accepter if first == "requester" else requester).delete()
    _assert_no_trace(world, near, far)


def test_only_the_named_request_of_a_vendor_is_accepted(world):
    named, other = world.peer("192.168.0.0/21"), world.peer("192.168.8.0/21")
    wrong = world.cloud.request_peering(other["peerVpcId"], world.vpc)
    peering = world.peering(role="Accepter", **named)
    assert OTHER in peering.until("Accepted", "WaitingForRequest")

    right = world.cloud.request_peering(named["peerVpcId"], world.vpc)
    peering.until_ready().delete()
    world.run(300)

    assert world.cloud.peerings() == {wrong: "pending-acceptance", right: "active"}
    assert world.cloud.dns_options(right) == (False, True)


def test_a_request_from_another_account_than_the_named_one_is_not_accepted(world):
    peer = world.peer()
    id_ = world.cloud.request_peering(peer["peerVpcId"], world.vpc)

    world.peering(role="Accepter", **peer | {"peerOwnerId": "222222222222"})
    world.run(300)

    assert world.cloud.peerings() == {id_: "pending-acceptance"}


@pytest.mark.parametrize("ending", ["expired", "deleted"])
def test_a_request_that_is_sent_again_is_taken(ending):
    world = World(pollInterval="2h")
    peer = world.peer()
    fault = world.cloud.fail("AcceptVpc*", "UnauthorizedOperation", party="ack")
    first = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    peering = world.peering(role="Accepter", **peer)
    assert "UnauthorizedOperation" in peering.until("Accepted", "RequestFailed", timeout=9000)
    if ending == "deleted":
        world.cloud.delete_peering(first)
    peering.until("Accepted", ending.capitalize(), timeout=8 * 86400)
    fault.clear()

    second = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    peering.until_ready(timeout=86400)

    assert world.cloud.routes(world.main) == {"10.16.0.0/16": second}
    assert len(world.list("VPCPeeringConnection")) == 1


def test_a_second_accepter_of_one_request_is_refused(world):
    peer = world.peer()
    world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.peering("first", role="Accepter", **peer).until_ready()

    assert world.peering("second", role="Accepter", **peer).refused("DuplicatePair")


@pytest.mark.parametrize("spec", [{}, {"peerSide": {}}], ids=["by itself", "by peerSide"])
def test_the_peers_network_stops_a_namespace_that_it_does_not_allow(world, spec):
    near, far = _sides(world, (ACCOUNT, REGION), far_rule={"namespaces": ["team-far"]})
    peering = near.peering(far, **spec)
    world.run(200)

    assert world.cloud.peerings() == {peering.id: "pending-acceptance"}
    assert "network far" in peering.status["message"]
    far.peering(near, role="Accepter").until_ready()
    assert world.cloud.peerings() == {peering.id: "active"}


def test_an_accepter_is_bound_by_its_own_network(world):
    near, far = _sides(world, far_rule={"peerOwnerIds": ["999999999999"]})
    requester = near.peering(far).pending()

    far.peering(near, role="Accepter").refused("NotAllowed")
    world.run(120)

    assert world.cloud.peerings() == {requester.id: "pending-acceptance"}


def test_ready_waits_for_the_peer_side(world):
    near, far = _sides(world, (ACCOUNT, FAR_REGION))
    peering = near.peering(far, peerSide={"routeTableSelector": {"tags": {"tier": "late"}}})
    world.run(120)
    assert peering.reason("Routed") == "WaitingForPeerSide"
    assert "none matches" in peering.status["message"]

    world.cloud.set_tag(far.tables[1], "tier", "late")

    far.expect(peering.until_ready().id, far.tables[1:2], near.cidrs)


def test_the_manifest_in_next_steps_does_the_far_side(world):
    near, far = _sides(world)
    peering = near.peering(far).pending()

    document = yaml.safe_load(peering.status["nextSteps"][1])
    document["metadata"]["namespace"] = far.namespace
    world.apply(document)
    peering.until("ReturnRouted", "ReturnRouted")
    world.run(90)

    far.expect(peering.id, far.tables, near.cidrs)
    assert peering.status["nextSteps"] == []


@pytest.mark.parametrize("readable", [True, False])
def test_a_missing_way_back_is_reported_with_the_commands_for_it(world, readable):
    if readable:
        world.cloud.add_role(OTHER, READER)
    peering = world.live()
    peering.until("ReturnRouted", "NoReturnRoute" if readable else "PeerUnreadable")

    table = world.cloud.main_table(peering.status["peerVpcId"])
    assert peering.condition("ReturnRouted")["status"] == ("False" if readable else "Unknown")
    aws_cli.paste(world.cloud, peering.status["nextSteps"][0], OTHER)
    assert world.cloud.routes(table) == {"10.0.0.0/16": peering.id}


def test_a_stranger_is_not_asked_for_its_role_at_every_poll(world):
    world.peering(**world.peer()).accepted().until_ready()
    world.run(1200)

    assert 0 < sum(call.action == "AssumeRole" for call in world.cloud.calls) <= 12


@pytest.mark.parametrize("role", ["Requester", "Accepter"])
def test_a_namespace_in_the_wrong_account_is_named_as_the_cause(world, role):
    near, far = _sides(world)
    world.ack.accounts[far.namespace] = ACCOUNT
    if role == "Accepter":
        near.peering(far)

    message = far.peering(near, role=role).until("Accepted", "WrongAccount")

    assert f"is in account {OTHER}, but ACK maps the namespace team-far to {ACCOUNT}" in message


def test_a_network_in_the_wrong_account_holds_up_no_peering(world):
    world.network()
    world.ack.accounts["network"] = OTHER

    assert world.live().id in world.cloud.routes(world.main).values()


def test_another_account_is_not_read_without_a_reader_role():
    world = World(readerRoleName=None)
    _, far = _sides(world)

    assert "readerRoleName is not set" in far.network.until("AWSReachable", "AWSError")


def test_ready_after_orphan_means_that_the_far_side_keeps_its_routes_too(world):
    near, far = _sides(world, (ACCOUNT, FAR_REGION))
    peering = near.peering(far, peerSide={}).until_ready()
    world.run(200)
    routes = world.all_routes(far.vpc)
    assert all(routes[table] for table in far.tables)

    peering.edit(deletionPolicy="Orphan").until_ready().delete()
    world.run(900)
    assert world.all_routes(far.vpc) == routes


def test_a_request_from_another_region_than_the_named_one_is_not_accepted(world):
    peer = world.peer()
    id_ = world.cloud.request_peering(peer["peerVpcId"], world.vpc)
    world.peering(role="Accepter", **peer | {"peerRegion": FAR_REGION})
    world.run(120)

    assert world.cloud.peerings() == {id_: "pending-acceptance"}


def test_an_accepter_of_one_id_takes_no_later_request(world):
    vendor = world.peer()["peerVpcId"]
    first = world.cloud.request_peering(vendor, world.vpc)
    peering = world.peering(role="Accepter", existingPeeringId=first).until_ready()

    world.cloud.delete_peering(first)
    second = world.cloud.request_peering(vendor, world.vpc)
    world.run(300)

    assert (world.cloud.peerings()[second], peering.phase) == ("pending-acceptance", "Ended")
