"""Tenants that share one VPC."""

import pytest

from tests.cluster.vpc_workspace import PEER, SECOND, Xr, eventually


def test_peerings_share_a_table_while_a_network_comes_and_goes_with_no_route_lost(shared):
    first, second = shared.live(name="first"), shared.live(SECOND, name="second")

    network = shared.network()
    eventually(lambda: len(network.status["peerings"]) == 2, "the network to list both")
    network.delete()
    Xr(shared, network.document).until_ready()

    assert shared.routes() == {shared.main: {PEER: first.id, SECOND: second.id}}
    assert shared.route_writes() == ["CreateRoute"] * 2
    first.until_ready()
    second.until_ready()


def test_peers_with_the_same_range_share_a_vpc_by_narrower_routes_or_other_tables(shared):
    other = shared.cloud.add_table(shared.vpc)
    shared.network()
    wanted = [
        (shared.main, "10.16.0.0/24"),
        (shared.main, "10.16.1.0/24"),
        (shared.main, "10.16.2.7/32"),
        (shared.main, "10.16.2.8/32"),
        (other, "10.16.0.0/24"),
    ]
    peerings = [
        shared.peering(
            namespace=shared.add_namespace(),
            **shared.peer(),
            peerCIDR=cidr,
            routeTableSelector={"ids": [table]},
        )
        for table, cidr in wanted
    ]
    for peering in peerings:
        peering.accepted()

    expected = {shared.main: {}, other: {}}
    for (table, cidr), peering in zip(wanted, peerings, strict=True):
        expected[table][cidr] = peering.until_ready().id
    assert shared.routes() == expected


def test_route_that_is_there_keeps_its_destination_against_an_older_peering(shared):
    shared.network()
    older = shared.peering(
        "older", shared.add_namespace(), **shared.peer(), peerCIDR=PEER
    ).pending()
    newer = shared.live(name="newer", peerCIDR=PEER)

    older.accepted()

    assert PEER in older.until("Routed", "DestinationTaken")
    assert shared.routes() == {shared.main: {PEER: newer.id}}
    newer.delete()
    shared.until_routes({shared.main: {PEER: older.id}})


@pytest.mark.parametrize("wider", ["another namespace's peering", "a transit gateway"])
def test_narrower_route_is_refused_until_the_network_allows_it(shared, wider):
    network, narrow = shared.network(), "10.16.0.77/32"
    if wider == "a transit gateway":
        shared.cloud.add_route(shared.main, "10.0.0.0/8", shared.target("tgw"))
        leave = {"allow": [{"cidrs": ["10.16.0.0/12"]}]}
    else:
        shared.live(namespace=shared.add_namespace(), peerCIDR=PEER)
        leave = {"allowShadowing": True}
    routes, connections = shared.cloud.routes(shared.main), shared.cloud.peerings(shared.vpc)

    peering = shared.peering(**shared.peer(), peerCIDR=narrow)
    assert narrow in peering.refused("Shadowing")
    assert shared.cloud.peerings(shared.vpc) == connections

    network.edit(**leave)
    peering.accepted().until_ready()
    assert shared.routes() == {shared.main: routes | {narrow: peering.id}}
