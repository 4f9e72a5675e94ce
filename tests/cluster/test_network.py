"""Tenants that share one VPC."""

import pytest

from tests.cluster.stage import PEER, SECOND, Xr, eventually


def test_peerings_share_a_table_while_a_network_comes_and_goes_with_no_route_lost(stage):
    first, second = stage.live(name="first"), stage.live(SECOND, name="second")

    network = stage.network()
    eventually(lambda: len(network.status["peerings"]) == 2, "the network to list both")
    network.delete()
    Xr(stage, network.document).until_ready()

    assert stage.routes() == {stage.main: {PEER: first.id, SECOND: second.id}}
    assert stage.route_writes() == ["CreateRoute"] * 2
    first.until_ready()
    second.until_ready()


def test_peers_with_the_same_range_share_a_vpc_by_narrower_routes_or_other_tables(stage):
    other = stage.cloud.add_table(stage.vpc)
    stage.network()
    wanted = [
        (stage.main, "10.16.0.0/24"),
        (stage.main, "10.16.1.0/24"),
        (stage.main, "10.16.2.7/32"),
        (stage.main, "10.16.2.8/32"),
        (other, "10.16.0.0/24"),
    ]
    peerings = [
        stage.peering(
            namespace=stage.add_namespace(),
            **stage.peer(),
            peerCIDR=cidr,
            routeTableSelector={"ids": [table]},
        )
        for table, cidr in wanted
    ]
    for peering in peerings:
        peering.accepted()

    expected = {stage.main: {}, other: {}}
    for (table, cidr), peering in zip(wanted, peerings, strict=True):
        expected[table][cidr] = peering.until_ready().id
    assert stage.routes() == expected


def test_route_that_is_there_keeps_its_destination_against_an_older_peering(stage):
    stage.network()
    older = stage.peering("older", stage.add_namespace(), **stage.peer(), peerCIDR=PEER).pending()
    newer = stage.live(name="newer", peerCIDR=PEER)

    older.accepted()

    assert PEER in older.until("Routed", "DestinationTaken")
    assert stage.routes() == {stage.main: {PEER: newer.id}}
    newer.delete()
    stage.until_routes({stage.main: {PEER: older.id}})


@pytest.mark.parametrize("wider", ["another namespace's peering", "a transit gateway"])
def test_narrower_route_is_refused_until_the_network_allows_it(stage, wider):
    network, narrow = stage.network(), "10.16.0.77/32"
    if wider == "a transit gateway":
        stage.cloud.add_route(stage.main, "10.0.0.0/8", stage.target("tgw"))
        leave = {"allow": [{"cidrs": ["10.16.0.0/12"]}]}
    else:
        stage.live(namespace=stage.add_namespace(), peerCIDR=PEER)
        leave = {"allowShadowing": True}
    routes, connections = stage.cloud.routes(stage.main), stage.cloud.peerings(stage.vpc)

    peering = stage.peering(**stage.peer(), peerCIDR=narrow)
    assert narrow in peering.refused("Shadowing")
    assert stage.cloud.peerings(stage.vpc) == connections

    network.edit(**leave)
    peering.accepted().until_ready()
    assert stage.routes() == {stage.main: routes | {narrow: peering.id}}
