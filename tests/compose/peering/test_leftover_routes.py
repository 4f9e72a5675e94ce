"""The status tells of each route to its connection that nobody asks for and nothing removes."""

import pytest

from function.analysis.words import steps
from function.clock import LINGER
from function.compose import needs
from tests.commands.shell import Shell
from tests.support import aws_cli
from tests.support.world import ACCOUNT, World

OPENING = "no peering asks for "
WIDE, NARROW = "10.16.0.0/16", "10.16.1.0/24"
POLL = 70  # A Ready peering's, and a little.

governed = pytest.mark.parametrize("network", [False, True], ids=["lone", "network"])


def told(peering):
    return "".join(text for text in peering.status.get("warnings", ()) if text.startswith(OPENING))


def deletions(peering):
    return [step for step in peering.status["nextSteps"] if "delete-route" in step]


def imported(world, *tables, **spec):
    id_ = world.connection()
    for table in (world.main, *tables):
        world.cloud.add_route(table, WIDE, id_)
    return world.peering(existingPeeringId=id_, peerCIDR=WIDE, **spec).until_ready()


def silent(seconds, *peerings):
    def check():
        assert [told(peering) for peering in peerings] == [""] * len(peerings)

    peerings[0].world.run(seconds, check)


@governed
def test_a_narrowed_import_says_that_the_old_route_stays_and_how_to_remove_it(world, network):
    if network:
        world.network()
    peering = imported(world)

    peering.edit(peerCIDR=NARROW)
    world.run_until(lambda: told(peering))

    assert world.cloud.routes(world.main) == {WIDE: peering.id, NARROW: peering.id}
    assert f"{WIDE} in {world.main}, but each such route to {peering.id} stays" in told(peering)
    (step,) = steps.read(deletions(peering))
    assert step.who == f"the owner of {world.vpc}, in account {ACCOUNT}"
    assert "If Terraform or another tool manages one" in step.why
    assert aws_cli.paste(world.cloud, *deletions(peering), ACCOUNT) == ["delete-route"]
    world.run(POLL)
    assert world.cloud.routes(world.main) == {NARROW: peering.id}
    assert (told(peering), deletions(peering)) == ("", [])


@governed
def test_routes_that_a_writer_is_about_to_remove_are_not_told_of(world, network):
    if network:
        world.network()
    for table in (world.main, other := world.cloud.add_table(world.vpc)):
        world.cloud.set_tag(table, "peer", "yes")
    peering = world.live(peerCIDR=WIDE, routeTableSelector={"tags": {"peer": "yes"}})

    peering.edit(peerCIDR=NARROW)
    silent(POLL, peering)
    world.cloud.delete_tag(other, "peer")
    silent(LINGER + 2 * POLL, peering)

    assert world.all_routes() == {world.main: {NARROW: peering.id}, other: {}}


def test_another_peerings_routes_are_not_told_of_while_it_wants_them_or_after(world):
    world.network()
    first = world.live(peerCIDR=NARROW)
    world.cloud.set_tag(world.main, "peer", "yes")
    spec = {"peerCIDR": "10.16.2.0/24", "routeTableSelector": {"tags": {"peer": "yes"}}}
    second = world.peering("cache", "team-b", existingPeeringId=first.id, **spec).until_ready()
    silent(POLL, first, second)

    world.cloud.delete_tag(world.main, "peer")
    silent(LINGER + 2 * POLL, first)

    assert world.cloud.routes(world.main) == {NARROW: first.id}


def test_a_table_that_leaves_the_selector_is_told_of_and_a_new_target_is_not_deleted(world):
    left, changed = (world.cloud.add_table(world.vpc) for _ in "ab")
    peering = imported(world, left, changed)

    peering.edit(routeTableSelector={"ids": [world.main]})
    world.run_until(lambda: told(peering))

    assert [table in told(peering) for table in (world.main, left, changed)] == [False, True, True]
    world.cloud.delete_route(changed, WIDE)
    world.cloud.add_route(changed, WIDE, transit := world.target("tgw"))
    aws_cli.paste(world.cloud, *deletions(peering), ACCOUNT)
    assert world.all_routes() == {
        world.main: {WIDE: peering.id},
        left: {},
        changed: {WIDE: transit},
    }


def test_a_route_whose_record_was_lost_is_told_of(world):
    peering = world.live(peerCIDR=WIDE, deletionPolicy="Orphan")
    id_ = peering.id
    peering.delete()
    world.run_until(lambda: not world.composed())

    again = world.peering(existingPeeringId=id_, peerCIDR=NARROW)
    world.run_until(lambda: told(again))

    assert f"{WIDE} in {world.main}" in told(again)


def test_a_route_that_a_network_keeps_for_a_deleted_orphan_is_told_of(world):
    world.network()
    first = world.live(peerCIDR=NARROW)
    spec = {"existingPeeringId": first.id, "peerCIDR": "10.16.2.0/24", "deletionPolicy": "Orphan"}
    world.peering("cache", "team-b", **spec).until_ready().delete()

    world.run_until(lambda: told(first))

    assert "10.16.2.0/24" in told(first)
    assert "team-b" not in str(first.status)


def test_the_blackholes_of_an_imported_connection_are_told_of(world):
    peering = imported(world)

    world.cloud.delete_peering(peering.id)
    world.run_until(lambda: told(peering))

    aws_cli.paste(world.cloud, *deletions(peering), ACCOUNT)
    assert world.cloud.routes(world.main) == {}


def test_routes_that_can_never_have_been_a_peerings_are_not_told_of(world):
    unmanaged = imported(world, manageRoutes=False)
    id_ = world.connection("172.16.0.0/16")
    world.cloud.add_route(world.main, "172.16.0.0/12", id_)
    listed = world.cloud.add_prefix_list(ACCOUNT, world.settings["region"], ["172.16.1.0/24"])
    world.cloud.add_route(world.main, listed, id_)

    silent(POLL, unmanaged, world.peering("wide", existingPeeringId=id_).until_ready())


def test_many_such_routes_take_one_warning_and_need_no_listing_once_they_are_told(monkeypatch):
    world = World()
    peering = imported(world, *(world.cloud.add_table(world.vpc) for _ in range(24)))
    for table in world.cloud.tables(world.vpc):
        for third in range(8):
            world.cloud.add_route(table, f"10.16.{third}.0/24", peering.id)
    world.run_until(lambda: told(peering))

    assert (len(peering.status["warnings"]), len(deletions(peering))) == (1, 5)
    assert len(told(peering)) < 1000
    runner, asked = world.replicas[0], set()
    run = runner.RunFunction

    async def noting(request):
        response = await run(request)
        asked.update(response.requirements.resources)
        return response

    monkeypatch.setattr(runner, "RunFunction", noting)
    world.run(POLL)
    others = {key for key in asked if not key.startswith(needs.CONNECTIONS)}
    assert others == {needs.NETWORKS, needs.KUBE_SYSTEM}


def test_plan_says_so_beforehand(world, monkeypatch):
    peering = imported(world)
    narrowed = peering.document | {"spec": peering.document["spec"] | {"peerCIDR": NARROW}}

    text = Shell(world, monkeypatch).run("plan", given=[narrowed, *world.composed()]).stdout

    assert f"{OPENING}{WIDE} in {world.main}" in text
    assert "aws ec2 delete-route" in text
