"""The controller opens only what is offered, closes it by itself, and touches nothing else."""

import pytest
from prometheus_client import REGISTRY

from function.sandbox.cloud import AwsError, Caller
from function.sandbox.kube import Ref
from function.sandbox.route_controller import RouteController
from function.state import keys
from tests.support import aws_cli
from tests.support.orders import DB, JOBS, WEB, Orders, said
from tests.support.world import ACCOUNT, CLUSTER, NAMESPACE, OTHER, REGION, SECOND_CLUSTER, World

POLL = 20  # The controller's, with room for its listing of the networks.
CLOSING = ("Revoke", "Disassociate")


@pytest.fixture
def world():
    """In place of this folder's, which lets the controller write only routes."""
    return World()


def owners(orders):
    tags = (
        {tag["Key"]: tag["Value"] for tag in rule.get("Tags", ())} for rule in orders.described()
    )
    return {each.get(keys.OWNER_TAG, "").partition("/")[2] for each in tags}


def overdue():
    metric = next(m for m in REGISTRY.collect() if m.name == "vpc_peering_grant_overdue")
    return {sample.labels["grant_name"] for sample in metric.samples}


def test_what_the_owner_made_by_hand_is_used_and_stays(world):
    orders = Orders(world)
    world.cloud.allow(orders.group, WEB, 5432)
    orders.by_hand("CreateVPCAssociationAuthorization")
    orders.by_hand("AssociateVPCWithHostedZone", ACCOUNT)
    peering = orders.ready()
    assert orders.rules() == {(5432, WEB), (5432, JOBS)}

    peering.delete()
    world.run(200)

    assert (orders.rules(), orders.associated, orders.authorized) == ({(5432, WEB)}, True, True)
    assert orders.grants() == []


def test_the_owners_authorization_is_used_and_stays(world):
    orders = Orders(world)
    orders.by_hand("CreateVPCAssociationAuthorization")

    orders.ready().delete()
    world.run(200)

    assert (orders.associated, orders.authorized) == (False, True)


def test_a_second_replica_does_not_forget_an_authorization_that_is_about_to_be_made(world):
    orders = Orders(world)
    world.cloud.associate_zone(orders.zone, world.vpc)
    orders.ready()
    world.run(200)
    twin, call = RouteController(world), world.cloud.call

    def overtaken(caller, action, params=None):
        if action == "CreateVPCAssociationAuthorization":
            twin.restart()
            twin.step()
        return call(caller, action, params)

    twin.step()
    world.others.remove(twin)
    world.cloud.call = overtaken
    world.cloud.distort("ListHostedZonesByVPC", party="writer", times=1)
    world.run(200)

    assert orders.writes("CreateVPCAssociationAuthorization")
    assert (orders.associated, orders.authorized) == (True, False)


def test_what_a_short_read_hid_is_not_taken_for_ours(world):
    orders = Orders(world, ACCOUNT)
    world.cloud.allow(orders.group, WEB, 5432)
    orders.by_hand("AssociateVPCWithHostedZone")
    actions = ("ListHostedZonesByVPC", "DescribeSecurityGroupRules")
    hidden = [world.cloud.distort(action, party="writer") for action in actions]
    peering = orders.peering()
    world.run_until(lambda: orders.writes("Associate"))
    for each in hidden:
        each.clear()

    peering.until_ready().delete()
    world.run(400)

    assert (orders.rules(), orders.associated, orders.grants()) == ({(5432, WEB)}, True, [])


@pytest.mark.parametrize("leaver", [0, 1])
def test_what_two_tenants_want_stays_until_both_have_left(world, leaver):
    orders = Orders(world, namespaces=["*"])
    both = [orders.ready(), orders.ready(namespace="team-b")]
    world.run(60)

    both.pop(leaver).delete()
    world.run(400)
    assert orders.writes(*CLOSING) == []
    assert owners(orders) == {f"{(NAMESPACE, 'team-b')[1 - leaver]}/db"}
    assert all(
        f"{(NAMESPACE, 'team-b')[1 - leaver]}/db" in r["Description"] for r in orders.described()
    )

    both[0].delete()
    world.run(60)
    assert orders.is_closed


class KilledError(BaseException):
    pass


@pytest.mark.parametrize("how", ["killed before", "killed after", "no reply"])
@pytest.mark.parametrize("nth", range(8))
def test_a_write_that_is_cut_short_leaves_nothing_twice_or_behind(world, monkeypatch, how, nth):
    """Opening takes five writes, and closing three."""
    orders, real, seen = Orders(world), world.cloud.call, []

    def call(caller, action, params=None):
        write = caller.party == "writer" and not action.startswith(
            ("Describe", "List", "Get", "Assume")
        )
        if not write or "Route" in action or seen.append(action) or len(seen) != nth + 1:
            return real(caller, action, params)
        if how != "killed before":
            real(caller, action, params)
        raise AwsError("InternalError", "lost", 500) if how == "no reply" else KilledError

    def run(seconds):
        try:
            world.run(seconds)
        except KilledError:
            world.controller.restart()
            world.run(seconds)

    peering = orders.peering(DB | {"port": 1})
    monkeypatch.setattr(world.cloud, "call", call)
    peering.edit(flows=[DB])
    run(400)
    assert (peering.ready, len(orders.described()), orders.authorized) == (True, 2, False)

    peering.delete()
    run(400)

    assert len(seen) > nth
    assert (orders.is_closed, orders.grants()) == (True, [])


def test_a_peering_that_is_deleted_just_after_a_write_that_reads_do_not_show_leaves_nothing(world):
    orders = Orders(world)
    peering = orders.peering(DB | {"port": 1})
    world.run(120)
    world.cloud.lag("writer", 60)
    peering.edit(flows=[DB])
    world.run_until(lambda: orders.is_open)

    peering.delete()
    world.controller.restart()
    world.run(600)

    assert (orders.is_closed, orders.grants()) == (True, [])


def test_an_association_that_the_owner_makes_just_after_ours_went_stays(world):
    orders = Orders(world, ACCOUNT)
    peering = orders.ready()
    world.run(200)
    world.cloud.lag("writer", 60)
    lost = world.cloud.fail("Disassociate*", "InternalError", "writer", status=500)

    peering.delete()
    world.run_until(lambda: lost.hits)
    lost.clear()
    orders.by_hand("DisassociateVPCFromHostedZone")
    world.controller.restart()
    world.run(100)

    assert orders.writes("Disassociate") == ["DisassociateVPCFromHostedZone"]


WITHDRAWALS = {
    "no access": lambda o: o.theirs.edit(access=[]),
    "another port": lambda o: o.offer(ports=[3306]),
    "another namespace": lambda o: o.offer(namespaces=["other"]),
    "a shorter lifetime": lambda o: o.offer(maxLifetime="1m"),
    "the caller's network refuses the peering": lambda o: o.ours.edit(
        allow=[{"namespaces": ["x"]}]
    ),
    "or its range": lambda o: o.ours.edit(allow=[{"cidrs": ["10.99.0.0/16"]}]),
    "the connection ends": lambda o: o.cloud.call(
        Caller(OTHER, REGION),
        "DeleteVpcPeeringConnection",
        {"VpcPeeringConnectionId": o.connection},
    ),
    "it expires": lambda o: o.world.run_until(lambda: o.after(0) >= o.until, 2000),
}


@pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)
def test_it_closes_within_a_poll_while_the_peering_is_paused(world, withdraw):
    orders = Orders(world)
    orders.until = orders.after(1500)
    source = {"securityGroupIds": [orders.clients]}
    peering = orders.ready(DB | {"expiresAt": orders.until, "from": source})
    orders.connection = peering.id
    peering.pause()
    world.run(60)
    assert orders.is_open

    withdraw(orders)
    world.run(POLL)

    assert orders.is_closed


def test_a_withdrawn_zone_and_a_group_that_loses_its_tag_close_by_themselves(world):
    orders = Orders(
        world, securityGroupIds=None, securityGroupTags={keys.OPT_IN_TAG: "*", "t": "db"}
    )
    tags = {"Resources": [orders.group], "Tags": [{"Key": "t", "Value": "db"}]}
    world.cloud.call(Caller(OTHER, REGION), "CreateTags", tags)
    orders.ready().pause()

    orders.ours.edit(acceptZones=[])
    world.run(POLL)
    assert (bool(orders.rules()), orders.associated) == (True, False)

    world.cloud.call(Caller(OTHER, REGION), "DeleteTags", tags)
    world.run(POLL)
    assert orders.is_closed


@pytest.mark.parametrize("network", ["ours", "theirs"])
def test_a_missing_network_is_no_withdrawal_and_opens_nothing(world, network):
    orders = Orders(world)
    peering = orders.ready()

    getattr(orders, network).delete()
    world.cloud.revoke(orders.group, JOBS, 5432)
    world.run(900)
    assert (orders.rules(), orders.associated) == ({(5432, WEB)}, True)

    peering.edit(flows=[])
    world.run(200)
    assert (orders.is_closed, orders.grants()) == (True, [])


@pytest.mark.parametrize("keep", [{"deletionPolicy": "Orphan"}, {"movedTo": {"name": "nobody"}}])
def test_a_tenant_cannot_keep_it_open(world, keep):
    orders = Orders(world)
    peering = orders.ready()
    peering.edit(**keep)
    world.run(60)

    peering.delete()
    world.run(POLL)

    assert orders.is_closed


def test_the_called_networks_orphan_keeps_it_even_if_the_network_goes_first(world):
    orders = Orders(world)
    peering = orders.ready()
    world.controller.stopped = True
    orders.theirs.edit(deletionPolicy="Orphan")
    world.run(60)
    assert orders.theirs.status["retained"] is False, "the controller has not seen it yet"
    world.controller.stopped = False
    world.run(60)

    orders.theirs.delete()
    peering.edit(deletionPolicy="Orphan")
    world.run(60)
    peering.delete()
    world.run(400)

    assert (orders.is_open, orders.grants()) == (True, [])


def test_under_orphan_a_flow_that_is_taken_out_still_closes(world):
    orders = Orders(world)
    orders.theirs.edit(deletionPolicy="Orphan")

    orders.ready().edit(flows=[])
    world.run(200)

    assert (orders.is_closed, orders.grants()) == (True, [])


@pytest.mark.parametrize("flows", [[DB], []], ids=["with its flow", "without"])
def test_a_move_hands_it_over_with_no_gap_or_else_closes_it(world, flows):
    orders = Orders(world, namespaces=["*"])
    old = orders.ready()

    old.edit(movedTo={"name": "new", "namespace": "team-b"})
    moved = {"movedFrom": {"name": "db", "namespace": NAMESPACE}, "flows": flows}
    new = world.peering("new", "team-b", **orders.peer, **moved).until_ready()
    old.delete()
    world.run(600)

    if flows:
        assert (orders.writes(*CLOSING), owners(orders)) == ([], {"team-b/new"})
        new.delete()
        world.run(POLL)
    assert (orders.is_closed, orders.grants()) == (True, [])


def test_a_grant_that_is_deleted_by_hand_closes_nothing(world):
    orders = Orders(world)
    peering = orders.ready()

    for grant in orders.grants():
        world.kube.delete(Ref.of(grant))
    world.run(600)
    assert (orders.writes(*CLOSING), len(orders.grants())) == ([], 2)

    peering.delete()
    world.run(POLL)
    assert orders.is_closed


@pytest.mark.parametrize("first", ["the deletion", "the move"])
@pytest.mark.parametrize("ending", ["taken over", "called off", "deleted"])
def test_nor_does_one_that_is_deleted_by_hand_in_a_slow_move(world, first, ending):
    orders = Orders(world, namespaces=["*"])
    old = orders.ready()

    old.edit(movedTo={"name": "new", "namespace": "team-b"})
    world.run(POLL if first == "the move" else 0)
    for grant in orders.grants():
        world.kube.delete(Ref.of(grant))
    world.run(600)
    assert orders.writes(*CLOSING) == []

    if ending == "taken over":
        moved = {"movedFrom": {"name": "db", "namespace": NAMESPACE}, "flows": [DB]}
        world.peering("new", "team-b", **orders.peer, **moved).until_ready()
    elif ending == "called off":
        old.edit(movedTo=None).until_ready()
    else:
        old.delete()
    world.run(600)
    assert orders.is_closed if ending == "deleted" else orders.writes(*CLOSING) == []


def test_another_cluster_uses_what_the_first_opened_and_leaves_it(world):
    orders = Orders(world)
    orders.ready()
    second = World(beside=world)
    for network in (orders.ours, orders.theirs):
        second.create(
            "PeeringNetwork",
            network.object["metadata"]["name"],
            {k: v for k, v in network.object["spec"].items() if k != "crossplane"},
        )

    twin = second.peering(**orders.peer, flows=[DB])
    second.run(300)
    assert second.list("PeeringGrant")
    twin.delete()
    second.run(400)

    assert (orders.writes(*CLOSING), second.list("PeeringGrant")) == ([], [])
    assert SECOND_CLUSTER not in str(orders.described())


@pytest.mark.parametrize("with_grants", [True, False])
def test_a_restore_closes_nothing_and_only_a_record_tells_our_association(world, with_grants):
    orders = Orders(world)
    peering = orders.ready()
    world.run(200)

    world.restore(keep_composed=with_grants)
    world.run(600)
    assert (orders.writes(*CLOSING), peering.ready) == ([], True)

    peering.delete()
    world.run(400)
    assert (orders.rules(), orders.associated, orders.grants()) == (set(), not with_grants, [])


@pytest.mark.parametrize("heir", [True, False])
def test_a_new_cluster_closes_what_the_old_opened_only_as_its_heir(world, heir):
    orders = Orders(world)
    peering = orders.ready()
    world.run(200)

    world.kube.cluster_id = SECOND_CLUSTER
    world.restore()
    world.controller.restart()
    world.run(400)
    world.restart_function(previousClusterIds=[CLUSTER] * heir)
    world.run(400)
    assert (orders.writes(*CLOSING), peering.ready) == ([], True)

    peering.delete()
    world.run(400)
    assert (orders.is_closed, orders.is_open, orders.grants()) == (heir, not heir, [])


@pytest.mark.parametrize("what", ["rule", "zone"])
def test_what_another_tool_keeps_removing_is_backed_off_from(world, what):
    orders = Orders(world, ACCOUNT)
    peering, before, messages = orders.ready(), len(orders.writes()), set()

    for _ in range(360):
        if what == "rule" and (5432, WEB) in orders.rules():
            world.cloud.revoke(orders.group, WEB, 5432)
        elif what == "zone" and orders.associated:
            orders.by_hand("DisassociateVPCFromHostedZone")
        world.run(5)
        messages.add(said(peering))

    assert 3 <= len(orders.writes()) - before <= 7
    cure = "aws_vpc_security_group_ingress_rule" if what == "rule" else "ignore_changes = [vpc]"
    assert any("another tool keeps removing" in each and cure in each for each in messages)


def test_a_full_group_gets_no_rule_and_the_flow_has_the_cause_and_the_command(world):
    orders = Orders(world)
    for port in range(59):
        world.cloud.allow(orders.group, "192.168.0.0/24", 1000 + port)
    peering = orders.peering()

    peering.until("Reachable", "Partial")
    world.run(100)

    assert f"{orders.group} has its quota of 60 inbound rules" in said(peering)
    assert orders.writes("Authorize") == ["AuthorizeSecurityGroupIngress"]
    assert any("authorize-security-group-ingress" in step for step in peering.status["nextSteps"])


@pytest.mark.parametrize(("namespaces", "count"), [(["team-*"], 30), ([NAMESPACE], 60)])
def test_one_namespace_cannot_fill_a_group_that_others_are_offered(world, namespaces, count):
    orders = Orders(world, namespaces=namespaces, ports=["5432-5433"])
    scattered = {"from": {"cidrs": [f"10.0.1.{2 * n}/32" for n in range(40)]}}
    more = [DB | scattered | {"name": "more", "port": 5433}] * (count == 60)
    greedy = orders.peering(DB | scattered, *more)

    world.run(200)

    assert len(orders.rules()) == count
    if count < 60:
        assert f"has its share of {orders.group}" in said(greedy)
        orders.ready(namespace="team-b")
        greedy.edit(flows=[DB | {"from": {"securityGroupIds": [orders.clients]}}])
        world.run(300)
        assert orders.rules() == {(5432, each) for each in (WEB, JOBS, orders.clients)}


@pytest.mark.parametrize("action", ["AuthorizeSecurityGroupIngress", "DescribeSecurityGroupRules"])
def test_without_the_permission_the_command_works_and_routes_go_on(world, action):
    orders = Orders(world)
    world.cloud.fail(action, "UnauthorizedOperation", "writer")
    peering = orders.peering()
    world.run(400)

    assert (peering.reason("Routed"), peering.phase) == ("Routed", "Blocked")
    assert f"role needs ec2:{action}" in said(peering)
    for step in (each for each in peering.status["nextSteps"] if "security-group" in each):
        aws_cli.run(world.cloud, step, OTHER)
    peering.until_ready().delete()
    world.run(POLL)
    assert (len(orders.rules()), orders.grants()) == (2, [])


def test_what_cannot_be_closed_is_overdue_until_it_is(world):
    orders = Orders(world)
    peering = orders.ready()
    names = {grant["metadata"]["name"] for grant in orders.grants() if grant["spec"]["rules"]}
    denied = world.cloud.fail("Revoke*", "UnauthorizedOperation", "writer")
    assert not names & overdue()

    peering.delete()
    world.run(600)
    assert names <= overdue()

    denied.clear()
    world.run(400)
    assert (names & overdue(), orders.is_closed) == (set(), True)


def test_a_zone_that_has_only_our_vpc_left_says_who_can_end_that(world):
    orders = Orders(world, ACCOUNT)
    peering = orders.ready()
    own = {"HostedZoneId": orders.zone, "VPC": {"VPCRegion": REGION, "VPCId": orders.vpc}}
    world.cloud.call(Caller(ACCOUNT, REGION), "DisassociateVPCFromHostedZone", own)

    peering.delete()
    world.run(60)
    (grant,) = orders.grants()
    assert "its owner must delete the zone, or" in grant["status"]["conditions"][0]["message"]

    world.cloud.call(Caller(ACCOUNT, REGION), "AssociateVPCWithHostedZone", own)
    world.run(400)
    assert (orders.is_closed, orders.grants()) == (True, [])


@pytest.mark.thorough
def test_at_rest_fifty_grants_cost_no_more_calls_than_one():
    def calls(count):
        world = World(validate=False)
        orders = Orders(world, ports=["5000-6000"])
        peerings = [orders.ready()]
        peerings += (
            orders.peering(DB | {"port": 5000 + n}, name=f"p{n}") for n in range(count - 1)
        )
        world.run_until(lambda: len(orders.rules()) == min(2 * count, 60))
        for peering in peerings:
            peering.pause()
        world.run(200)
        before = len(world.cloud.calls)
        world.run(300)
        assert len(orders.grants()) == 2 * count
        return sum(call.caller.party == "writer" for call in world.cloud.calls[before:])

    assert calls(50) <= calls(1)


def disown(world, grant):
    world.kube.patch(Ref.of(grant), {"metadata": {"ownerReferences": None}}, "garbage-collector")


def test_a_peering_that_is_deleted_without_its_objects_does_not_keep_it_open(world):
    orders = Orders(world)
    orders.ready().pause()
    world.run(POLL)

    for grant in orders.grants():
        disown(world, grant)
    world.run(280)
    assert orders.is_open
    world.run(60)
    assert orders.is_closed


@pytest.mark.parametrize(("seconds", "rules"), [(60, 2), (200, 0)])
def test_a_range_that_goes_only_to_another_peer_closes_but_not_on_a_short_read(
    world, seconds, rules
):
    orders, cloud = Orders(world), world.cloud
    peering = orders.peering(back=False)
    ours = cloud.add_table(orders.vpc)
    cloud.add_route(ours, "10.0.0.0/16", peering.id)
    world.run_until(lambda: orders.is_open)
    rival = cloud.request_peering(cloud.add_vpc(OTHER, REGION, ["10.0.0.0/16"]), orders.vpc)
    cloud.accept(rival)
    cloud.add_route(cloud.main_table(orders.vpc), "10.0.0.0/16", rival)
    world.run(200)

    lacking = world.omit("DescribeRouteTables", ours)
    lacking.party = "writer"
    world.run(seconds)
    lacking.clear()
    world.run(POLL)

    assert len(orders.rules()) == rules


def test_an_authorization_that_was_denied_holds_up_no_deletion(world):
    orders = Orders(world)
    for verb in ("Create", "Delete"):
        world.cloud.fail(f"{verb}VPCAssociationAuthorization", "AccessDenied", "writer")
    peering = orders.peering()
    world.run(300)
    assert "role needs route53:CreateVPCAssociationAuthorization" in said(peering)

    peering.delete()
    world.run(600)

    assert (orders.is_closed, orders.grants()) == (True, [])


def test_with_its_network_missing_a_tenant_cannot_extend_a_flow(world):
    orders = Orders(world, maxLifetime="1h")
    peering = orders.ready(DB | {"expiresAt": orders.after(900)})
    orders.theirs.delete()
    world.run(POLL)

    peering.edit(flows=[DB])
    world.run(900)

    assert orders.is_closed


@pytest.mark.parametrize("tenants", [1, 2])
def test_an_association_that_the_owner_makes_after_ours_was_long_gone_stays(world, tenants):
    orders = Orders(world, ACCOUNT, namespaces=["*"])
    peerings = [orders.ready(namespace=f"team-{n}") for n in range(tenants)]
    denied = world.cloud.fail("AssociateVPC*", "AccessDenied", "writer")
    orders.by_hand("DisassociateVPCFromHostedZone")
    world.run(900)

    orders.by_hand("AssociateVPCWithHostedZone")
    denied.clear()
    for peering in peerings:
        peering.delete()
    world.run(400)

    assert (orders.associated, orders.grants()) == (True, [])


@pytest.mark.parametrize("network", ["ours", "theirs"])
def test_an_invalid_network_closes_nothing_and_opens_nothing(world, network):
    orders = Orders(world)
    orders.ready()

    getattr(orders, network).edit(typo=1)
    world.run(POLL)
    world.cloud.revoke(orders.group, JOBS, 5432)
    world.run(400)

    assert (orders.rules(), orders.associated) == ({(5432, WEB)}, True)
