"""The source VPC, the namespace and the function must all be of the right account."""

import pytest

from tests.support.world import ACCOUNT, NAMESPACE, OTHER, REGION

OWNED = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}


@pytest.mark.parametrize("made", ["requested", "adopted"])
def test_a_peering_goes_on_once_its_namespace_is_mapped_to_the_right_account(world, made):
    world.ack.accounts[NAMESPACE] = "777788889999"
    existing = {"existingPeeringId": world.connection()} if made == "adopted" else None
    peering = world.peering(**existing or world.peer(account=ACCOUNT), **OWNED)
    peering.until("Accepted", "WrongAccount")
    world.run(900)
    assert peering.reason("Accepted") == "WrongAccount"
    assert len(peering.events("WrongAccount")) <= 2, "one for each condition, not for each try"

    world.ack.accounts[NAMESPACE] = ACCOUNT

    peering.until_ready(timeout=200)
    assert (len(world.cloud.peerings()), len(world.cloud.tables(world.vpc))) == (1, 2)
    world.assert_quiet()


def test_a_network_goes_on_likewise(world):
    world.ack.accounts["network"] = OTHER
    network = world.network(gatewayEndpoints=[{"service": "s3"}])
    network.until("EndpointsReady", "WrongAccount")

    world.ack.accounts["network"] = ACCOUNT

    network.until_ready(timeout=200)
    assert world.cloud.endpoints(world.vpc)


def test_an_account_that_ack_has_no_role_for_is_quoted(world):
    world.ack.roleless.add(ACCOUNT)
    peering = world.peering(**world.peer(), **OWNED)

    message = peering.until("Accepted", "RequestFailed")

    assert "IAM Role is not available" in message
    assert f'"{ACCOUNT}" from "ack-role-account-map"' in message
    assert "IAM Role is not available" in peering.condition("Routed")["message"]
    world.ack.roleless.clear()
    peering.accepted().until_ready()


@pytest.mark.parametrize("account", [None, ACCOUNT])
def test_a_vpc_that_is_only_shared_with_the_account_is_refused(world, account):
    vpc = world.cloud.add_vpc(OTHER, REGION, ["10.1.0.0/16"])
    world.cloud.share_vpc(vpc, ACCOUNT)
    lone = world.peering("lone", sourceVpcId=vpc, **world.peer())
    assert f"belongs to account {OTHER}" in lone.refused("NotVpcOwner")

    network = world.network(vpcId=vpc, **{"accountId": account} if account else {})

    assert "only its owner can peer it" in network.refused("NotVpcOwner")
    assert (lone.reason("Admitted"), world.ack_objects()) == ("NotVpcOwner", [])


def test_a_shared_vpc_is_peered_as_its_owner(world):
    vpc = world.cloud.add_vpc(OTHER, REGION, ["10.1.0.0/16"])
    world.cloud.share_vpc(vpc, ACCOUNT)
    world.join(OTHER)
    world.ack.accounts = dict.fromkeys((NAMESPACE, "network"), OTHER)
    world.network(vpcId=vpc, accountId=OTHER)

    peering = world.peering(sourceVpcId=vpc, **world.peer()).until_ready()

    assert world.cloud.routes(world.cloud.main_table(vpc)) == {"10.16.0.0/16": peering.id}


def _vendors_request(world):
    return world.cloud.request_peering(world.peer()["peerVpcId"], world.vpc)


def test_an_accepter_accepts_the_request_whose_id_it_was_sent(world):
    id_, other = _vendors_request(world), _vendors_request(world)
    world.network(allow=[{"peerOwnerIds": [OTHER]}])

    peering = world.peering(role="Accepter", existingPeeringId=id_).until_ready()
    world.assert_quiet()

    assert world.cloud.peerings() == {id_: "active", other: "pending-acceptance"}
    assert world.cloud.routes(world.main) == {"10.16.0.0/16": id_}
    assert world.cloud.dns_options(id_) == (False, True)
    peering.delete()
    world.run(400)
    assert (world.cloud.peerings()[id_], world.cloud.routes(world.main)) == ("active", {})


@pytest.mark.parametrize(
    ("rule", "role"),
    [({"peerOwnerIds": ["777788889999"]}, "Accepter"), ({}, "Requester")],
    ids=["no rule allows the vendor", "only an accepter accepts"],
)
def test_a_request_named_by_its_id_stays_pending_if(world, rule, role):
    id_ = _vendors_request(world)
    world.network(allow=[rule])

    world.peering(role=role, existingPeeringId=id_)
    world.run(200)

    assert (world.cloud.peerings(), world.writes()) == ({id_: "pending-acceptance"}, [])


def test_an_accepter_leaves_alone_a_connection_that_someone_else_accepted(world):
    id_ = _vendors_request(world)
    world.cloud.accept(id_)

    world.peering(role="Accepter", existingPeeringId=id_).until_ready()
    world.run(200)

    assert [call.action for call in world.writes()] == ["CreateRoute"]


def test_only_the_first_of_two_accepters_of_one_id_changes_the_connection(world):
    id_ = _vendors_request(world)
    world.network()
    spec = {"role": "Accepter", "existingPeeringId": id_}

    peerings = [
        world.peering(**spec),
        world.peering(namespace="team-b", **spec, allowDNSResolution=False),
    ]
    world.assert_quiet()

    assert all(peering.ready for peering in peerings)
    assert world.cloud.dns_options(id_) == (False, True)
