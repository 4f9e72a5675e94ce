"""A connection's life, from its request to its end."""

import pytest

from tests.support.world import ACCOUNT, FAR_REGION, OTHER, READER, REGION, World

OWNED = {"routeTables": [{"name": "a"}]}
DAY = 86400


def test_a_pending_request_says_who_must_accept_and_how(world):
    peering = world.peering(**world.peer(region=FAR_REGION), **OWNED).pending()

    assert peering.phase == "PendingAcceptance"
    assert OTHER in peering.status["message"]
    assert peering.status["nextSteps"][0] == (
        f"aws ec2 accept-vpc-peering-connection --region {FAR_REGION}"
        f" --vpc-peering-connection-id {peering.id}\n"
        f"# Who: the owner of {peering.status['peerVpcId']}, in account {OTHER}\n"
        f"# Why: {peering.id}, from {world.vpc}, carries no traffic until it is accepted"
    )
    assert not peering.ready
    assert world.cloud.routes(peering.table("a")) == {}


def test_every_condition_is_set_from_the_first_call(world):
    peering = world.peering(**world.peer())
    world.run_until(lambda: peering.phase)

    assert {c["type"] for c in peering.status["conditions"]} >= {
        "Admitted",
        "Accepted",
        "Routed",
        "EndpointsReady",
        "ReturnRouted",
        "DNSResolution",
        "AWSReachable",
    }


def test_late_acceptance_still_gets_routes(world):
    peering = world.peering(**world.peer(), **OWNED).pending()
    world.run(300 + 3600)
    assert peering.phase == "AcceptTimedOut"
    assert len(peering.events("AcceptTimedOut")) == 1

    world.cloud.accept(peering.id)
    (connection,) = world.list("VPCPeeringConnection")
    assert connection["status"]["status"]["code"] == "pending-acceptance"
    peering.until_ready(timeout=62)

    assert world.cloud.routes(peering.table("a")) == {"10.16.0.0/16": peering.id}
    world.assert_quiet()


@pytest.mark.parametrize("afterwards", [120, 3 * DAY], ids=["still visible", "gone from AWS"])
@pytest.mark.parametrize("ending", ["reject", "delete_peering"])
def test_an_ended_request_is_not_sent_again_and_its_deletion_finishes(ending, afterwards):
    world = World(pollInterval="15s" if afterwards < DAY else "1h", acceptTimeout="30d")
    peering = world.peering(**world.peer(), **OWNED).pending()
    getattr(world.cloud, ending)(peering.id)
    world.run(afterwards)

    assert peering.phase == "Ended"
    assert len(world.writes("CreateVpcPeeringConnection")) == 1
    peering.delete()
    world.run_until(lambda: not world.ack_objects(), 60)


def test_an_expired_request_is_sent_again_when_the_tenant_says_so():
    world = World(pollInterval="1h", acceptTimeout="30d")
    peering = world.peering(**world.peer(), **OWNED).pending()
    first = peering.id
    peering.until("Accepted", "Expired", timeout=8 * DAY)
    (step,) = peering.status["nextSteps"]
    assert step.splitlines()[:2] == [
        "kubectl annotate --overwrite -n team-a vpcpeering db peering.fn.crossplane.io/retry=1",
        "# Who: the tenant, in the namespace team-a",
    ]

    peering.edit({"peering.fn.crossplane.io/retry": "1"}).accepted().until_ready(timeout=DAY)

    assert peering.id != first
    assert world.cloud.routes(peering.table("a")) == {"10.16.0.0/16": peering.id}
    assert len(world.list("VPCPeeringConnection")) == 1


def test_a_retry_asked_for_while_live_is_not_saved_up(world):
    peering = world.live(**OWNED).edit({"peering.fn.crossplane.io/retry": "1"})
    world.run(60)
    world.cloud.delete_peering(peering.id)
    world.run(600)

    assert peering.phase == "Ended"
    assert len(world.writes("CreateVpcPeeringConnection")) == 1


def test_a_connection_that_the_peer_deletes_loses_its_routes_and_the_table_stays_editable(world):
    nat, transit = world.target("nat"), world.target("tgw")
    default = {"destination": "0.0.0.0/0", "target": nat}
    peering = world.live(routeTables=[{"name": "a", "routes": [default]}])

    world.cloud.delete_peering(peering.id)
    peering.until("Accepted", "Deleted")
    more = {"destination": "172.16.0.0/12", "target": transit}
    peering.edit(routeTables=[{"name": "a", "routes": [default, more]}])
    world.run(60)

    assert not peering.ready
    assert world.cloud.routes(peering.table("a")) == {"0.0.0.0/0": nat, "172.16.0.0/12": transit}


def _second(world, peer, *, reverse):
    spec = {"sourceVpcId": peer["peerVpcId"], "peerVpcId": world.vpc} if reverse else peer
    return world.peering("two", "team-b", **spec, **OWNED)


@pytest.mark.parametrize("reverse", [False, True], ids=["same", "reversed"])
def test_a_second_peering_of_a_pair_is_refused_and_its_deletion_cuts_nothing(world, reverse):
    peer = world.peer(account=ACCOUNT)
    first = world.peering("one", **peer, **OWNED).until_ready()
    second = _second(world, peer, reverse=reverse)

    message = second.refused("DuplicatePair")
    second.delete()
    world.run(300)

    assert "existingPeeringId" in message
    assert first.id not in message, "it is another namespace's"
    assert world.cloud.peerings() == {first.id: "active"}
    assert first.ready


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lag", [0, 3])
@pytest.mark.parametrize("reverse", [False, True], ids=["same", "reversed"])
def test_of_two_at_the_same_moment_one_keeps_the_pair(reverse, lag, seed):
    world = World(seed)
    world.crossplane.lag = lag
    peer = world.peer(account=ACCOUNT)
    both = [world.peering("one", **peer, **OWNED), _second(world, peer, reverse=reverse)]
    world.run(400)

    loser, winner = sorted(both, key=lambda peering: peering.ready)
    assert (loser.reason("Admitted"), winner.ready) == ("DuplicatePair", True)
    loser.delete()
    world.run(300)
    live = {id_ for id_, state in world.cloud.peerings().items() if state != "deleted"}
    assert live <= {winner.id} | {i for i, s in world.cloud.peerings().items() if s == "failed"}
    assert world.cloud.peerings()[winner.id] == "active"
    winner.delete()
    world.run_until(lambda: not world.ack_objects())
    assert "active" not in world.cloud.peerings().values()


def test_a_request_that_aws_answers_with_a_strangers_connection_lets_go_of_it(world):
    peer = world.peer()
    world.ack.stopped = True
    peering = world.peering(**peer, **OWNED)
    world.run(5)
    theirs = world.cloud.request_peering(world.vpc, peer["peerVpcId"])
    world.ack.restart()

    peering.refused("DuplicatePair")
    world.run(120)
    peering.delete()
    world.run(120)

    assert world.cloud.peerings() == {theirs: "pending-acceptance"}
    assert world.cloud.tags(theirs) == {}


@pytest.mark.parametrize("leaves", ["maker", "user"])
def test_a_connection_stays_while_another_peering_uses_it(world, leaves):
    maker = world.live(**OWNED)
    id_ = maker.id
    user = world.peering("user", "team-b", existingPeeringId=id_, **OWNED).until_ready()

    gone, stays = (maker, user) if leaves == "maker" else (user, maker)
    gone.delete()
    world.run(600)

    assert world.cloud.peerings() == {id_: "active"}
    assert stays.ready


def test_all_ranges_of_the_peer_are_routed_and_later_ones_too():
    world = World(source=("10.0.0.0/16", "2600:1f14:a::/56"))
    peering = world.live("10.1.0.0/16", "10.11.0.0/16", "2600:1f14:b::/56", **OWNED)
    ranges = ["10.1.0.0/16", "10.11.0.0/16", "2600:1f14:b::/56"]
    assert world.cloud.routes(peering.table("a")) == dict.fromkeys(ranges, peering.id)

    world.cloud.add_cidr(peering.status["peerVpcId"], "10.12.0.0/16")
    world.run(90)
    assert world.cloud.routes(peering.table("a")).keys() == {*ranges, "10.12.0.0/16"}

    world.cloud.remove_cidr(peering.status["peerVpcId"], "10.11.0.0/16")
    world.run(300)
    assert "10.11.0.0/16" not in world.cloud.routes(peering.table("a"))
    assert peering.ready


def test_ipv6_is_routed_only_from_a_vpc_that_has_it(world):
    peering = world.live("10.1.0.0/16", "2600:1f14:b::/56", **OWNED)

    assert world.cloud.routes(peering.table("a")) == {"10.1.0.0/16": peering.id}


def test_an_overlap_with_an_unreadable_peer_is_explained_from_the_failure():
    world = World(source=("10.0.0.0/16", "100.64.0.0/16"))
    peering = world.peering(**world.peer("10.16.0.0/16", "100.64.128.0/17"), **OWNED)

    assert "overlap, secondary and IPv6 ones included" in peering.until("Accepted", "Failed")
    peering.delete()
    world.run_until(lambda: not world.ack_objects(), 60)


def test_dns_across_accounts_sets_only_this_sides_option(world):
    world.cloud.add_role(OTHER, READER)
    peering = world.live(**OWNED)
    peer = peering.status["peerVpcId"]
    world.cloud.add_route(world.cloud.main_table(peer), "10.0.0.0/16", peering.id)
    message = peering.until("DNSResolution", "OneDirection")
    world.assert_quiet()

    assert world.cloud.dns_options(peering.id) == (True, False)
    sent = [call.params for call in world.cloud.writes("ack") if call.action.startswith("Modify")]
    assert sent == [
        {
            "VpcPeeringConnectionId": peering.id,
            "RequesterPeeringConnectionOptions": {"AllowDnsResolutionFromRemoteVpc": True},
        }
    ]
    assert "ClassicLink" not in str(world.list("VPCPeeringConnection")[0]["spec"])
    assert f"{world.vpc} does not resolve the names of {peer}" in message
    assert f"{peer} resolves the names of {world.vpc}" in message
    assert "--accepter-peering-connection-options" in peering.status["nextSteps"][-1]


def test_in_one_account_and_region_a_connection_accepts_itself_and_sets_both_options(world):
    peering = world.peering(peerVpcId=world.peer(account=ACCOUNT)["peerVpcId"], **OWNED)
    peer = peering.until_ready(timeout=10).status["peerVpcId"]
    world.cloud.add_route(world.cloud.main_table(peer), "10.0.0.0/16", peering.id)
    peering.until("DNSResolution", "BothDirections")
    assert world.cloud.dns_options(peering.id) == (True, True)

    peering.edit(allowDNSResolution=False).until("DNSResolution", "NotRequested")
    world.assert_quiet()
    assert world.cloud.dns_options(peering.id) == (False, False)


@pytest.mark.parametrize("side", ["requester", "accepter"])
def test_an_existing_connection_is_used_and_never_changed(world, side):
    ends = [world.vpc, world.peer()["peerVpcId"]]
    id_ = world.cloud.request_peering(*(ends if side == "requester" else ends[::-1]))
    world.cloud.accept(id_)
    world.cloud.set_tag(id_, "theirs", "1", accepter=side == "accepter")

    peering = world.peering(existingPeeringId=id_, tags={"ours": "1"}, **OWNED).until_ready()
    assert world.cloud.routes(peering.table("a")) == {"10.16.0.0/16": id_}
    world.ack.restart()
    world.assert_quiet()
    peering.delete()
    world.run(120)

    assert world.cloud.peerings() == {id_: "active"}
    assert {c.action for c in world.writes()} == {
        "CreateRouteTable",
        "CreateRoute",
        "DeleteRouteTable",
    }


def test_a_given_range_must_lie_inside_the_peers(world):
    peering = world.peering(**world.peer(), peerCIDR="10.17.0.0/16", **OWNED).accepted()

    assert "10.17.0.0/16 is not inside" in peering.refused("CIDROutsidePeer")
    assert not world.writes("CreateRoute")
    peering.edit(peerCIDR="10.16.4.0/24").until_ready()
    assert world.cloud.routes(peering.table("a")) == {"10.16.4.0/24": peering.id}


def test_defaults_are_pinned_at_first_use(world):
    world.restart_function(sourceVpcId=world.vpc)
    peering = world.create("VpcPeering", "db", world.peer() | OWNED, "team-a")
    peering.accepted().until_ready()

    other = world.cloud.add_vpc(ACCOUNT, FAR_REGION, ["10.200.0.0/16"])
    world.restart_function(sourceVpcId=other, region=FAR_REGION)
    world.assert_quiet()

    assert peering.ready
    assert peering.status["sourceVpcId"] == world.vpc


def test_a_changed_identity_is_refused_where_cel_did_not_stop_it(world):
    peering = world.live(**OWNED)
    before = world.all_routes()

    peering.edit(peerVpcId=world.peer("10.17.0.0/16")["peerVpcId"])

    assert "peerVpcId: cannot change" in peering.refused("ImmutableField")
    assert world.all_routes() == before


@pytest.mark.parametrize("when", ["at once", "during an outage", "with an invalid edit"])
def test_orphan_leaves_everything(world, when):
    peering = world.live(**OWNED, gatewayEndpoints=[{"service": "s3"}])
    before = world.all_routes(), world.cloud.peerings()
    if when == "during an outage":
        world.cloud.fail("Describe*", "Unavailable", party="function")
        world.run(70)
    peering.edit(deletionPolicy="Orphan", typo=1 if "invalid" in when else None)
    world.run(5)
    peering.delete()
    world.run_until(lambda: not world.ack_objects())

    assert (world.all_routes(), world.cloud.peerings()) == before


def test_deletion_leaves_nothing(world):
    peering = world.live(**OWNED, gatewayEndpoints=[{"service": "s3"}])
    id_ = peering.id
    peering.delete()
    world.run_until(lambda: not world.ack_objects())

    assert world.all_routes() == {world.main: {}}
    assert world.cloud.peerings() == {id_: "deleted"}
    assert not world.cloud.endpoints(world.vpc)


def test_a_claim_puts_its_objects_in_its_own_namespace(world):
    claim = world.peering(kind="VpcPeeringClaim", **world.peer(), **OWNED).accepted().until_ready()

    assert {obj["metadata"]["namespace"] for obj in world.ack_objects()} == {"team-a"}
    assert world.get("RouteTable", "db-a", "team-a")
    assert world.cloud.routes(claim.table("a")) == {"10.16.0.0/16": claim.id}


def test_a_namespace_that_is_not_served_gets_nothing():
    world = World(namespaces=["shop-*"])

    assert "team-a" in world.peering(**world.peer()).refused("NamespaceNotServed")
    assert not world.ack_objects()
    assert world.peering(namespace="shop-1", region=REGION, **world.peer()).pending()


def test_a_deletion_that_hangs_blocks_no_successor(world):
    world.network()
    peering = world.live()
    world.cloud.delete_peering(peering.id)
    peering.delete()
    world.run(30)
    assert len(world.list("VPCPeeringConnection")) == 1

    world.apply(peering.document)
    peering.accepted().until_ready()
    assert len(world.list("VPCPeeringConnection")) == 2
    assert world.cloud.routes(world.main) == {"10.16.0.0/16": peering.id}


def test_acks_complaint_after_an_acceptance_is_not_reported_but_acted_on(world):
    peering = world.peering(**world.peer(), **OWNED).accepted()

    world.ack.restart()
    peering.until_ready(timeout=5)

    assert not peering.events("RequestFailed")


def test_a_connection_that_aws_is_slow_to_provision_is_routed_only_once_it_is_active(world):
    world.cloud.provisioning_seconds = 20
    spec = OWNED | {"routeTableSelector": {}, "gatewayEndpoints": [{"service": "s3"}]}
    peering = world.peering(**world.peer(account=ACCOUNT), **spec)
    world.run_until(lambda: "provisioning" in world.cloud.peerings().values())

    world.run(15)
    assert (peering.ready, world.writes("CreateRoute")) == (False, [])

    peering.until_ready()
    assert [routes["10.16.0.0/16"] for routes in world.all_routes().values()] == [peering.id] * 2


def test_a_paused_peering_keeps_a_pair_that_aws_has_forgotten_until_it_is_resumed(world):
    peer = world.peer()
    first = world.peering("first", **peer).accepted().until_ready()
    first.pause()
    world.cloud.delete_peering(first.id)
    world.run(7300)
    second = world.peering("second", **peer)
    world.run(300)
    assert (second.phase, second.id) == ("Refused", None)

    first.edit(annotations={"crossplane.io/paused": "false"})

    assert second.accepted().until_ready().id != first.id
