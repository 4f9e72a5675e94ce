"""AWS misbehaving, through real boto3. No fault shrinks the desired state or makes Ready true."""

import asyncio
import contextlib
import os
import socket
import threading
from unittest.mock import ANY

import botocore.client
import pytest

from function.analysis.destination import Wanted
from function.api.settings import AwsMode, Settings
from function.aws import actions, clients, parse
from function.aws.cache import Cache, Freshness, alone
from function.aws.checker import DEADLINE, Checker
from function.aws.clients import Place
from function.compose import server
from function.controller.ec2 import Boto3WritingClients, Ec2
from function.controller.facts import Write
from function.fn import FunctionRunner
from function.sandbox.endpoint import Endpoint
from function.topology.details import Unread
from function.topology.model import End, TableRoute
from function.topology.questions import Query, Search
from tests.support import calls
from tests.support.world import ACCOUNT, FAR_REGION, OTHER, READER, REGION, World, run

SPEC = {
    "routeTableSelector": {},
    "routeTables": [{"name": "a"}],
    "gatewayEndpoints": [{"service": "s3"}],
}
OPT_IN = "af-south-1"
LIVE = Settings(awsMode=AwsMode.LIVE, readerRoleName=READER)
FAULTS = {
    "throttling": lambda cloud: cloud.fail("Describe*", "RequestLimitExceeded", status=503),
    "5xx": lambda cloud: cloud.fail("DescribeRouteTables", "InternalError", status=500),
    "timeout": lambda cloud: cloud.hang("DescribeVpcEndpoints"),
    "denied": lambda cloud: cloud.fail("DescribeVpcPeering*", "UnauthorizedOperation", status=403),
    "expired": lambda cloud: cloud.fail("*", "ExpiredToken"),
    "second page": lambda cloud: cloud.fail("*", "InternalError", when=lambda p: "NextToken" in p),
}


as_controller = pytest.mark.parametrize("aws", ["writer"], indirect=True)


@pytest.fixture
def aws(request, world, monkeypatch):
    """Serve the world's cloud to boto3, and return a maker of checkers."""
    party = getattr(request, "param", "function")
    with Endpoint(world.cloud) as endpoint:
        for name, value in endpoint.environment(ACCOUNT, party).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")

        def checker(**options):
            return Checker(clients.Boto3Clients(rate=1e6), clock=world.clock.now, **options)

        yield checker


def _look(checker, vpc, *, region=REGION, account=None, **query):
    return checker.look(Query(End(vpc, region, account), 10, **query), LIVE)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_holds_everything_and_only_a_long_one_ends_ready(world, aws, fault):
    peering = world.live(**SPEC)
    waiting = world.peering("waiting", **world.peer("10.17.0.0/16"), routeTables=[{"name": "b"}])
    waiting.pending()
    world.run(100)
    world.cloud.page_size = 1
    checker = aws(deadline=0.5 if fault == "timeout" else 20)
    world.replicas = [FunctionRunner(checker, world.settings, clock=world.clock.now)]
    before = [obj["spec"] for obj in world.ack_objects()], world.all_routes()
    failing = FAULTS[fault](world.cloud)
    world.cloud.accept(waiting.id)
    new = world.peering("new", **world.peer("10.18.0.0/16"), routeTables=[{"name": "c"}])
    if fault == "timeout":
        # Each call waits out its deadline in real time, so only the Ready one is left to call.
        waiting.pause()
        new.pause()

    peering.until("AWSReachable", "AWSError")
    world.run(60)
    assert peering.ready, "a brief fault does not flap Ready"
    world.run_until(lambda: not peering.ready, timeout=90)

    assert ([obj["spec"] for obj in world.ack_objects()], world.all_routes()) == before
    assert (waiting.ready, new.ready) == (False, False)
    assert len(peering.events("AWSError")) == 1
    failing.clear()
    world.restart_function()
    peering.until_ready()


def test_an_edit_during_an_outage_is_not_ready(world):
    peering = world.live(**SPEC)
    world.cloud.fail("*", "Unavailable", party="function")

    peering.edit(peerCIDR="10.16.1.0/24").until("AWSReachable", "AWSError")

    assert peering.condition("Ready")["status"] == "False"


def test_not_found_just_after_creation_makes_nothing_twice():
    world = World()
    peer = world.peer()
    world.clock.advance(60)
    world.cloud.lag("function", 40)

    peering = world.peering(**peer, **SPEC).accepted().until_ready(timeout=2000)
    world.assert_quiet()

    assert len(world.cloud.tables(world.vpc)) == 2
    assert world.cloud.peerings() == {peering.id: "active"}
    assert not [call for call in world.writes() if call.action.startswith("Delete")]


def test_a_passing_error_is_retried_by_botocore(world, aws, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    world.cloud.fail("DescribeVpcs", "RequestLimitExceeded", status=503, times=1)

    assert run(_look(aws(), world.vpc)).vpc.id == world.vpc


def test_every_page_is_read_and_prefix_lists_are_told_apart_by_owner(world, aws):
    tables = [world.main, *(world.cloud.add_table(world.vpc) for _ in range(4))]
    customers = world.cloud.add_prefix_list(ACCOUNT, REGION, ["192.168.0.0/24", "10.9.0.0/24"], 7)
    world.cloud.add_route(world.main, customers, world.target("tgw"))
    world.cloud.add_endpoint(world.vpc, "s3", [world.main])
    connections = {world.connection(f"10.{n}.0.0/16") for n in (16, 17, 18)}
    world.cloud.page_size = 1

    vpc = run(_look(aws(), world.vpc)).vpc

    assert (vpc.tables.keys(), vpc.connections.keys()) == (set(tables), connections)
    main = vpc.tables[world.main]
    assert [seen.route.destination for seen in main.routes] == [customers]
    assert [seen.route.destination for seen in main.aws_routes] == ["pl-68a54001"]
    assert len(vpc.prefix_lists[customers].cidrs) == 2


def test_concurrent_callers_share_one_read_and_a_fresh_one_is_never_shared_with_the_past(
    world, aws
):
    checker = aws()

    def reads():
        return sum(call.action == "DescribeRouteTables" for call in world.cloud.calls)

    async def scenario():
        await asyncio.gather(*(_look(checker, world.vpc) for _ in range(50)))
        assert reads() == 1
        world.clock.advance(11)
        hang = world.cloud.hang("DescribeVpcEndpoints", times=1)
        early = asyncio.create_task(_look(checker, world.vpc))
        while not hang.hits:
            await asyncio.sleep(0.01)
        world.cloud.add_cidr(world.vpc, "10.1.0.0/16")
        query, mark = Query(End(world.vpc, REGION), 10), checker.mark()
        late = asyncio.gather(*(checker.look(query, LIVE, after=mark) for _ in range(50)))
        await asyncio.sleep(0)
        hang.clear()
        assert len((await early).vpc.cidrs) == 1
        assert {len(snapshot.vpc.cidrs) for snapshot in await late} == {2}
        assert reads() == 3

    run(scenario())


def test_a_fresh_look_costs_the_same_however_long_the_function_has_run(world, aws):
    checker, source = aws(), End(world.vpc, REGION)
    query = Query(source, 10, connection=world.connection(), flows=True, names=True, eager=True)

    async def calls_of_a_fresh_look():
        before = len(world.cloud.calls)
        await checker.look(query, LIVE, after=checker.mark())
        return sorted(call.action for call in world.cloud.calls[before:])

    async def scenario():
        await checker.look(query, LIVE)
        early = await calls_of_a_fresh_look()
        for _ in range(100):
            checker.mark()  # Each call of the function takes one.
        assert await calls_of_a_fresh_look() == early
        assert early.count("DescribeVpcAttribute") == 2

    run(scenario())


@pytest.mark.parametrize("hung", [{"region": FAR_REGION}, {"account": OTHER}])
def test_a_hung_region_or_account_does_not_delay_another(world, aws, hung):
    where = {"account": ACCOUNT, "region": REGION} | hung
    stuck = [world.cloud.add_vpc(cidrs=["10.1.0.0/16"], **where) for _ in range(40)]
    world.cloud.add_role(OTHER, READER)
    hang = world.cloud.hang("Describe*", **hung)
    checker = aws(deadline=600)

    async def scenario():
        waiting = [asyncio.create_task(_look(checker, vpc, **where)) for vpc in stuck]
        while not hang.hits:
            await asyncio.sleep(0.01)
        assert (await _look(checker, world.vpc)).vpc
        assert not any(task.done() for task in waiting)
        hang.clear()
        assert all(snapshot.vpc for snapshot in await asyncio.gather(*waiting))

    run(scenario())


def test_a_hung_peer_account_is_given_up_on_and_the_source_is_still_seen(world, aws):
    world.cloud.add_role(OTHER, READER)
    id_ = world.connection()
    hang = world.cloud.hang("Describe*", account=OTHER)

    checker = aws(peer_deadline=0.3)

    def look():
        world.clock.advance(11)
        return run(_look(checker, world.vpc, connection=id_))

    snapshot = look()
    assert (snapshot.vpc.id, snapshot.peer) == (world.vpc, None)

    hang.clear()
    tables = next(filter(None, (look().peer for _ in range(200))))
    hang = world.cloud.hang("Describe*", account=OTHER)
    assert look().peer == tables, "the last answer stands in for a slow one"
    hang.clear()


def test_services_that_only_names_need_may_hang_without_delaying_ec2(world, aws):
    id_ = world.cloud.request_peering(world.vpc, world.peer(account=ACCOUNT)["peerVpcId"])
    world.cloud.accept(id_)
    hangs = [world.cloud.hang(action) for action, of in actions.SERVICES.items() if of != "sts"]
    checker = aws(deadline=600, peer_deadline=0.3)
    query = {"connection": id_, "flows": True, "names": True}
    query["wants"] = Wanted((("db.internal", "tcp", 443),))

    def look():
        world.clock.advance(11)
        return run(asyncio.wait_for(_look(checker, world.vpc, **query), 5))

    while sum(hang.hits for hang in hangs) < 4:  # As many as one account and region reads at once.
        look()
    group = world.cloud.add_group(world.vpc)
    seen = (look().details[world.vpc] for _ in range(20))
    details = next(each for each in seen if each.groups != Unread(ANY) and group in each.groups)

    assert details.zones == Unread("AWS is slow to answer")
    for hang in hangs:
        hang.clear()


def test_an_assumed_role_is_kept_and_renewed(world, aws, monkeypatch):
    world.cloud.add_role(OTHER, READER)
    vpc, checker = world.peer()["peerVpcId"], aws()

    def assumptions_after_a_read():
        world.clock.advance(11)
        assert run(_look(checker, vpc, account=OTHER)).vpc.account == OTHER
        return sum(call.action == "AssumeRole" for call in world.cloud.calls)

    assert [assumptions_after_a_read() for _ in range(3)] == [1, 1, 1]
    near_expiry = "botocore.credentials.RefreshableCredentials._seconds_remaining"
    with monkeypatch.context() as patch:
        patch.setattr(near_expiry, lambda _: 800)
        renewed = assumptions_after_a_read()
    assert renewed > 1

    world.cloud.credentials.expire()
    world.clock.advance(11)
    assert "Expired" in run(_look(checker, vpc, account=OTHER)).error
    assert assumptions_after_a_read() == renewed + 1


def test_many_accounts_are_each_read_as_themselves_and_keep_their_roles(world, aws):
    checker, accounts = aws(deadline=200), [f"{number:012}" for number in range(1, 101)]
    for account in accounts:
        world.cloud.add_role(account, READER)
    vpcs = {account: world.peer(account=account)["peerVpcId"] for account in accounts}
    searches = frozenset(Search(REGION, account, 0) for account in accounts)

    for _ in range(2):
        found = run(checker.look(searches, LIVE)).found
        assert {search.account: [*found[search].vpcs] for search in searches} == {
            account: [vpc] for account, vpc in vpcs.items()
        }
    assert sum(call.action == "AssumeRole" for call in world.cloud.calls) == len(accounts)


@pytest.fixture
def listener():
    """A loopback port that records the first line of whatever reaches it."""
    server, lines = socket.create_server(("127.0.0.1", 0)), []

    def serve():
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as connection:
                    lines.append(connection.recv(4096).split(b"\r\n")[0].decode())

    threading.Thread(target=serve, daemon=True).start()
    yield f"127.0.0.1:{server.getsockname()[1]}", lines
    server.close()


def test_a_proxy_is_used_and_its_password_is_not_reported(world, aws, listener, monkeypatch):
    address, lines = listener
    monkeypatch.setenv("http_proxy", f"http://user:hunter2@{address}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)

    error = run(_look(aws(), world.vpc)).error

    assert lines == [f"POST {os.environ['AWS_ENDPOINT_URL']}/ HTTP/1.1"]
    assert "hunter2" not in error


@pytest.mark.parametrize(("disabled", "asked"), [(None, False), ("false", True)])
def test_instance_metadata_is_asked_only_on_request(listener, monkeypatch, disabled, asked):
    address, lines = listener
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://{address}")
    if disabled:
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", disabled)

    assert not clients.Boto3Clients().has_credentials()
    assert bool(lines) == asked


def test_live_with_no_credentials_fails_and_creates_nothing(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    runner = FunctionRunner(Checker(clients.Boto3Clients()), {"awsMode": "Live"})

    rsp = run(runner.RunFunction(calls.request()))

    assert not rsp.desired.resources
    assert "no credentials" in calls.conditions(rsp)["AWSReachable"].message


def test_going_offline_in_a_cluster_withdraws_nothing(world):
    peering = world.live(**SPEC)
    world.run(60)
    before = world.all_routes(), len(world.ack_objects())

    world.restart_function(awsMode="Offline")
    peering.until("AWSReachable", "Offline")
    world.assert_quiet()

    assert (world.all_routes(), len(world.ack_objects())) == before


def test_the_rate_limit_allows_a_burst_and_then_its_rate():
    now = [0.0]
    limiter = clients.Limiter(
        clients.DEFAULT_RATE, clock=lambda: now[0], sleep=lambda s: now.__setitem__(0, now[0] + s)
    )

    for _ in range(40):
        limiter.take()
    assert now == [0]
    for _ in range(80):
        limiter.take()
    assert now == [pytest.approx(10)]


def test_every_request_to_aws_passes_the_limiter_of_its_region_and_action(world, aws, monkeypatch):
    taken = []
    monkeypatch.setattr(clients.Limiter, "take", lambda self, **_: taken.append(self))
    far, checker = world.peer(account=ACCOUNT, region=FAR_REGION)["peerVpcId"], aws()
    before = len(world.cloud.calls)

    run(_look(checker, world.vpc))
    run(_look(checker, far, region=FAR_REGION))

    made = [(call.caller.region, call.action) for call in world.cloud.calls[before:]]
    assert len(set(taken)) == len(set(made)) == len(set(zip(taken, made, strict=True))) == 9


def test_route_53_has_one_limiter_for_an_account(world, aws, monkeypatch):
    taken, zone = [], world.cloud.add_zone("orders.internal", [world.vpc])
    monkeypatch.setattr(clients.Limiter, "take", lambda self, **_: taken.append(self))
    boto, here, far = clients.Boto3Clients(), clients.Place(REGION), clients.Place(FAR_REGION)

    boto.describe(here, "ListHostedZonesByVPC", "", VPCId=world.vpc, VPCRegion=REGION)
    boto.describe(far, "ListResourceRecordSets", "", HostedZoneId=zone)

    assert (len(taken), len(set(taken))) == (2, 1)


@as_controller
def test_a_write_that_has_had_its_turn_waits_for_no_limiter(world, aws, monkeypatch):
    monkeypatch.setattr(clients.Limiter, "take", lambda _: pytest.fail("it waited"))
    route = {"DestinationCidrBlock": "0.0.0.0/0", "NatGatewayId": (nat := world.target("nat"))}

    Boto3WritingClients().change(
        clients.Place(REGION), "CreateRoute", RouteTableId=world.main, **route
    )

    assert world.cloud.routes(world.main) == {"0.0.0.0/0": nat}


@pytest.mark.parametrize("configured", [True, False])
def test_a_peer_in_a_region_that_only_its_account_has_enabled_is_read(
    world, aws, monkeypatch, configured
):
    for name in ("AWS_REGION", "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name, raising=False)
    if configured:
        monkeypatch.setenv("AWS_REGION", REGION)
    world.cloud.add_role(OTHER, READER)
    far, checker = world.peer(region=OPT_IN)["peerVpcId"], aws()
    if not configured:
        run(_look(checker, world.vpc))

    seen = run(_look(checker, far, region=OPT_IN, account=OTHER))

    assert (seen.error, seen.vpc.id) == (None, far)
    ours = (call.caller for call in world.cloud.calls if call.caller.account == ACCOUNT)
    assert {caller.region for caller in ours} == {REGION}


@as_controller
def test_the_controller_writes_in_a_region_that_only_the_vpcs_account_has_enabled(
    world, aws, monkeypatch
):
    monkeypatch.setenv("AWS_REGION", REGION)
    world.cloud.add_role(OTHER, "writer")
    far = world.peer(region=OPT_IN)["peerVpcId"]
    world.cloud.accept(connection := world.cloud.request_peering(world.vpc, far))
    ec2, table = Ec2(Boto3WritingClients(), "writer", world.clock.now), world.cloud.main_table(far)

    route = TableRoute(table, parse.network("10.0.0.0/16"), connection)
    ec2.write(ec2.place(OTHER, OPT_IN), Write(True, route))

    assert world.cloud.routes(table) == {"10.0.0.0/16": connection}


def test_the_cache_is_bounded():
    cache = Cache(lambda: 0, max_entries=10)

    for key in range(50):
        ask = alone(key, lambda _, key=key: key)
        assert run(cache.get(Place(REGION), ask, Freshness(5))) == key

    assert len(cache) == 10


def test_one_deadline_covers_every_read_of_a_call(world, aws, monkeypatch):
    world.live(**SPEC)
    world.run(300)
    request = calls.last_request(world)
    runner = FunctionRunner(aws(deadline=2), world.settings, clock=world.clock.now)
    replayed = calls.metric("calls_total", outcome="replayed")
    answers = (run(runner.RunFunction(request)) for _ in range(10))
    assert any(calls.metric("calls_total", outcome="replayed") > replayed for _ in answers)
    world.clock.advance(60)
    hang = world.cloud.hang("Describe*")
    ends = []
    monkeypatch.setattr(asyncio.Timeout, "reschedule", _noting(asyncio.Timeout.reschedule, ends))

    response = run(runner.RunFunction(request))
    hang.clear()

    assert "no answer in 2s" in calls.conditions(response)["AWSReachable"].message
    assert len(set(ends)) == 1
    assert DEADLINE < server.GRACE_SECONDS


def _noting(reschedule, ends):
    return lambda timeout, when: (ends.append(when), reschedule(timeout, when))


def test_a_web_identity_is_exchanged_in_the_region_of_the_install(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("token")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_REGION", "cn-north-1")
    monkeypatch.setenv("AWS_ROLE_ARN", f"arn:aws-cn:iam::{ACCOUNT}:role/function")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    regions, call = {}, botocore.client.BaseClient._make_api_call

    def noting(client, action, params):
        regions[action] = client.meta.region_name
        return call(client, action, params)

    monkeypatch.setattr(botocore.client.BaseClient, "_make_api_call", noting)

    # Nothing listens at the tests' endpoint.
    assert run(_look(Checker(clients.Boto3Clients()), "vpc-0", region="cn-northwest-1")).error
    assert regions["AssumeRoleWithWebIdentity"] == "cn-north-1"
