"""Specs and settings as people type them."""

import json

import pytest
import yaml

from function.api import settings
from function.api.applied import LAST_APPLIED
from function.api.errors import InvalidError, parse
from function.api.network import NetworkSpec
from function.api.peering import PeeringSpec
from function.sandbox.kube import Ref
from function.state import keys
from tests.support.shop import DB
from tests.support.values import rows
from tests.support.world import OTHER

VPC = "vpc-0a1b2c3d4e5f60718"


def _spec(text):
    return parse(PeeringSpec, {"peerVpcId": VPC} | yaml.safe_load(text), at="spec")


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("peerOwnerId: 111122223333", "peer_owner_id", "111122223333"),
        ("peerOwnerId: 1111-2222-3333", "peer_owner_id", "111122223333"),
        ('peerOwnerId: "012345678901"', "peer_owner_id", "012345678901"),
        (f'sourceVpcId: "  {VPC.upper()} "', "source_vpc_id", VPC),
        ("peerCIDR: 2600:1F14:AB::/56", "peer_cidr", "2600:1f14:ab::/56"),
        ('peerCIDR: " 10.16.0.0/16 "', "peer_cidr", "10.16.0.0/16"),
        ("peerRegion: US-East-1", "peer_region", "us-east-1"),
        ("acceptTimeout: 1h30m", "accept_timeout", "5400.0"),
        ("acceptTimeout: 90", "accept_timeout", "90.0"),
        ("tags:", "tags", "{}"),
    ],
)
def test_a_value_as_people_type_it_is_accepted(text, field, value):
    assert str(getattr(_spec(text), field)) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        # What an API server makes of 012345678901 and of 012345670123, unquoted.
        ("peerOwnerId: 12345678901", "spec.peerOwnerId: YAML read this as the number"),
        ("peerOwnerId: 1402433619", "quote it"),
        ("peerOwnerId: true", "spec.peerOwnerId: True is not text"),
        ("peerCIDR: 10.16.3.7/16", "spec.peerCIDR: 10.16.3.7/16 has host bits set"),
        ("peerCIDR: 10.16.3.7/16", "did you mean 10.16.0.0/16?"),
        ("peerCIDR: 10.16.3.7", "write 10.16.3.7/32"),
        ("peerCIDRs: [10.16.0.0/16, nope]", "spec.peerCIDRs[1]: 'nope' is not a CIDR"),
        ("peerCIDRs: 10.16.0.0/16", "spec.peerCIDRs: must be a list"),
        ("peerCidr: 10.16.0.0/16", "spec.peerCidr: unknown field; did you mean peerCIDR?"),
        ("peer_cidr: 10.16.0.0/16", "did you mean peerCIDR?"),
        ("routeTableSelector: {tag: {a: b}}", "routeTableSelector.tag: unknown field; did you"),
        ("routeTableSelector: {ids: []}", "spec.routeTableSelector.ids: is empty"),
        (
            "routeTableSelector: {ids: [subnet-01234567]}",
            "ids[0]: 'subnet-01234567' is not a route",
        ),
        ("peerRegion: us-east-1a", "is not a region"),
        ("peerVpcId:", "give peerVpcId, peerVpcRef or existingPeeringId"),
        ("peerVpcRef: {name: x}", "give peerVpcId or peerVpcRef, not both"),
        ("role: Acceptor", "must be 'Requester' or 'Accepter'"),
        ("tags: {version: 1.10}", "spec.tags.version: 1.1 is not text; quote it"),
        ("tags: {peering.fn.crossplane.io/owner: x}", "reserved prefix"),
        ("routeTables: [{name: a}, {name: a}]", "the name a stands 2 times"),
        ("routeTables: [{name: Private_A}]", "spec.routeTables[0].name: 'Private_A' is not a name"),
        (
            "routeTables: [{name: a, routes: [{destination: 0.0.0.0/0}]}]",
            "give target or targetRef",
        ),
        ("gatewayEndpoints: [{service: sqs}]", "is not s3, dynamodb"),
        ("gatewayEndpoints: [{service: s3, routeTables: [b]}]", "names b, which is not in"),
        ("gatewayEndpoints: [{service: s3, policy: '{'}]", "policy: is not JSON"),
        ("acceptTimeout: soon", "is not a duration"),
        ("takeOwnership: true", "needs existingPeeringId"),
    ],
)
def test_a_bad_value_is_refused_with_its_field_and_the_way_out(text, message):
    with pytest.raises(InvalidError) as refusal:
        _spec(text)

    assert message in str(refusal.value)


@rows(
    "flows, error",
    ("a port past the last", [DB | {"port": 70000}], "flows[0].port"),
    ("YAML's true is no port 1", [DB | {"port": True}], "flows[0].port"),
    ("tcp has no default port", [{"name": "db", "to": "10.16.1.5"}], "give a port for tcp"),
    ("a port would be ignored", [DB | {"protocol": "icmp"}], "icmp has no port"),
    ("a protocol that is not traced", [DB | {"protocol": "sctp"}], "flows[0].protocol"),
    ("pasted from a client's settings", [DB | {"to": "db.internal:5432"}], "give the host alone"),
    ("a cut-off address is no name", [DB | {"to": "10.16.1"}], "is not an address"),
    ("a cut-off ID is no name", [DB | {"to": "sg-123"}], "flows[0].to"),
    ("names go into printed commands", [DB | {"to": "$(reboot).internal"}], "flows[0].to"),
    ("no tags would match all", [DB | {"from": {"subnetTags": {}}}], "flows[0].from.subnetTags"),
    ("the status tells flows by name", [DB, DB], "db"),
    ("one past the limit", [DB | {"name": f"f{n}"} for n in range(21)], "20"),
)
def test_a_bad_flow_is_refused_by_its_field(flows, error):
    with pytest.raises(InvalidError, match="flows") as refusal:
        parse(PeeringSpec, {"peerVpcId": VPC, "flows": flows}, at="spec")

    assert error in str(refusal.value)


@rows(
    "fields, error",
    ("two sources", {"sourceVpcId": VPC}, "give sourceVpcId or sourceVpcSelector, not both"),
    ("two peers", {"peerVpcRef": {"name": "a"}}, "give peerVpcRef or peerVpcSelector, not both"),
    (
        "a connection has its peer",
        {"existingPeeringId": "pcx-0a0a0a0a"},
        "peerVpcSelector or existingPeeringId, not both",
    ),
    (
        "no tags would match all",
        {"peerVpcSelector": {"tags": {}}},
        "spec.peerVpcSelector.tags: is empty",
    ),
)
def test_a_bad_vpc_selector_is_refused(fields, error):
    spec = {"sourceVpcSelector": {"tags": {"a": "b"}}, "peerVpcSelector": {"tags": {"a": "c"}}}

    with pytest.raises(InvalidError) as refusal:
        parse(PeeringSpec, spec | fields, at="spec")

    assert error in str(refusal.value)


@pytest.mark.parametrize(
    ("field", "item", "limit"),
    [("peerCIDRs", "10.0.0.0/8", 50), ("routeTables", {"name": "a"}, 50)],
)
def test_a_list_past_its_limit_is_refused_without_being_read(field, item, limit):
    items = [item] * (limit + 1) + ["unreadable"] * 100_000

    with pytest.raises(InvalidError) as refusal:
        parse(PeeringSpec, {"peerVpcId": VPC, field: items}, at="spec")

    assert str(refusal.value) == f"spec.{field}: has too many entries; the limit is {limit}"


def test_an_empty_list_in_a_rule_does_not_mean_anybody():
    spec = {"vpcId": VPC, "region": "us-west-2", "ackNamespace": "n", "allow": [{"namespaces": []}]}

    with pytest.raises(InvalidError, match=r"allow\[0\].namespaces: is empty"):
        parse(NetworkSpec, spec, at="spec")


def test_an_unquoted_account_id_reaches_aws_whole(world):
    peering = world.peering(**world.peer() | {"peerOwnerId": int(OTHER)}).pending()

    assert world.writes("CreateVpcPeeringConnection")[0].params["PeerOwnerId"] == OTHER
    assert OTHER in peering.status["message"]


def test_an_input_overrides_the_environment_which_overrides_the_default():
    environment = settings.from_environment(
        {
            "SOURCE_VPC_ID": VPC,
            "AWS_REGION": "eu-west-1",
            "MANAGE_ROUTES": "False",
            "POLLER_RETRIES": "5",
            "POLLER_WAIT_SECONDS": "60",
            "WATCH_NAMESPACE": "a, b",
            "AWS_MODE": "live",
            "READER_ROLE_NAME": "",
        }
    )

    merged = settings.with_input(environment, {"kind": "Input", "region": "us-west-2"})

    assert (merged.source_vpc_id, merged.region, merged.manage_routes) == (VPC, "us-west-2", False)
    assert (merged.accept_timeout, merged.poll_interval) == (300, 60)
    assert (merged.namespaces, merged.aws_mode) == (("a", "b"), "Live")
    assert (merged.operator_name, merged.reader_role_name) == ("function-vpc-peering", None)


def test_watch_all_namespaces_overrides_the_list():
    environment = {"WATCH_NAMESPACE": "a", "WATCH_ALL_NAMESPACES": "true"}

    assert settings.from_environment(environment) == {}


@pytest.mark.parametrize(
    "variable", ["MANAGE_ROUTES", "POLLER_RETRIES", "SOURCE_VPC_ID", "WATCH_ALL_NAMESPACES"]
)
def test_a_bad_variable_is_named(variable):
    with pytest.raises(InvalidError, match=f"^{variable}"):
        settings.from_environment({variable: "perhaps"})


@pytest.mark.parametrize("fault", ["spec", "input", "exception", "record"])
def test_a_live_peering_is_held_whole(world, fault, monkeypatch):
    spec = {"routeTableSelector": {}, "routeTables": [{"name": "a"}]}
    peering = world.live(**spec, gatewayEndpoints=[{"service": "s3"}])
    world.run(120)
    world.expect_errors = fault in ("exception", "record")

    if fault == "spec":
        peering.edit(peerCIDR="10.16.3.7/16", routeTables=None)
    elif fault == "input":
        world.restart_function(pollIntervall="1m")
    elif fault == "exception":
        monkeypatch.setattr("function.compose.peering.owned_tables.plan", lambda *_: 1 / 0)
        world.restart_function()
    else:
        damage = {"annotations": {keys.CONNECTION: "{"}}
        world.kube.patch(Ref.of(world.list("VPCPeeringConnection")[0]), {"metadata": damage}, "x")
    before = world.ack_objects(), len(world.writes())
    reason = {"spec": "InvalidSpec", "input": "InvalidInput"}.get(fault, "InternalError")
    message = peering.refused(reason)
    world.run(300)

    causes = {"spec": "spec.peerCIDR", "input": "mean pollInterval"}
    assert causes.get(fault, "nothing is changed") in message
    assert [(o["spec"], o["metadata"]["annotations"]) for o in world.ack_objects()] == [
        (o["spec"], o["metadata"]["annotations"]) for o in before[0]
    ]
    assert len(world.writes()) == before[1]
    assert peering.id
    assert len(peering.events(reason)) == 1


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("routeTableSelector: {ids: }", "routeTableSelector.ids"),
        ("routeTableSelector: {subnetIds: }", "routeTableSelector.subnetIds"),
        ("routeTableSelector: {tags: }", "routeTableSelector.tags"),
        ("routeTableSelector: {tags: {}}", "routeTableSelector.tags"),
        ("routeTableSelector: {subnetTags: {}}", "routeTableSelector.subnetTags"),
        ("routeTableSelector: {tags: {a: b}, ids: }", "routeTableSelector.ids"),
        ("routeTableSelector:", "routeTableSelector"),
        ("routeTables:", "routeTables"),
        ("peerSide: {routeTableSelector: }", "peerSide.routeTableSelector"),
        ("peerSide: {routeTableSelector: {ids: }}", "peerSide.routeTableSelector.ids"),
        ("gatewayEndpoints: [{service: s3, routeTables: }]", "gatewayEndpoints[0].routeTables"),
    ],
)
def test_an_empty_value_never_widens_a_peering(text, field):
    with pytest.raises(InvalidError) as refusal:
        _spec(text)

    assert str(refusal.value).startswith(f"spec.{field}: is empty")


@pytest.mark.parametrize(
    "text",
    [
        "routeTableSelector: {}",
        "routeTableSelector: {ids: [rtb-01234567], tags: {}}",
        "{routeTableSelector: , routeTables: [{name: a}]}",
        "{routeTableSelector: {tags: {a: b}}, routeTables: }",
    ],
)
def test_an_empty_value_that_chooses_no_more_is_accepted(text):
    assert _spec(text).peer_vpc_id == VPC


@pytest.mark.parametrize(
    "text",
    [
        "allow: [{namespaces: }]",
        "allow: [{peerOwnerIds: }]",
        "allow: [{peerVpcIds: }]",
        "allow: [{cidrs: }]",
        "routeTableSelector:",
        "routeTableSelector: {tags: }",
        "gatewayEndpoints: [{service: s3, routeTableSelector: }]",
    ],
)
def test_an_empty_value_never_widens_a_network(text):
    spec = {"vpcId": VPC, "region": "us-west-2", "ackNamespace": "n"} | yaml.safe_load(text)

    with pytest.raises(InvalidError, match="is empty"):
        parse(NetworkSpec, spec, at="spec")


class _Unread(str):
    """A value that fails the test if it is looked at."""

    def strip(self):
        pytest.fail("an entry was read")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"peerCIDRs": [_Unread("x")] * 300_000}, "spec.peerCIDRs: has too many entries"),
        ({"peerSide": {"cidrs": [_Unread("x")] * 51}}, "spec.peerSide.cidrs: has too many entries"),
        ({"routeTableSelector": {"ids": [_Unread("x")] * 201}}, "Selector.ids: has too many"),
        (dict.fromkeys(map(str, range(300_000)), 1), "spec: has 300001 fields"),
    ],
)
def test_too_many_bad_entries_are_refused_by_their_number(spec, message):
    with pytest.raises(InvalidError, match=message):
        parse(PeeringSpec, {"peerVpcId": VPC} | spec, at="spec")


def _applied(spec):
    return {LAST_APPLIED: json.dumps({"spec": spec})}


@pytest.mark.parametrize("kind", ["VpcPeering", "VpcPeeringClaim"])
def test_a_null_that_kubectl_took_out_of_a_live_selector_widens_nothing(world, kind):
    public = world.cloud.add_table(world.vpc)
    peering = world.live(kind=kind, routeTableSelector={"ids": [world.main]})

    peering.edit(_applied({"routeTableSelector": {"ids": None}}), routeTableSelector={})

    assert "spec.routeTableSelector.ids: is empty" in peering.refused("InvalidSpec")
    world.run(120)
    assert world.cloud.routes(public) == {}
    # A tool that mends the spec may leave kubectl's annotation as it was.
    peering.edit(routeTableSelector={"ids": [world.main]}).until_ready()


def test_a_claim_that_is_mended_before_its_xr_widens_nothing(world):
    public = world.cloud.add_table(world.vpc)
    claim = world.live(kind="VpcPeeringClaim", routeTableSelector={"ids": [world.main]})
    claim.edit(_applied({"routeTableSelector": {"ids": None}}), routeTableSelector={})
    claim.until("Admitted", "InvalidSpec", timeout=30)

    claim.pause().edit(routeTableSelector={"ids": [world.main]})
    world.run(120)
    assert world.cloud.routes(public) == {}


def test_a_null_that_kubectl_took_out_of_a_rule_lets_nobody_in(world):
    network = world.network().edit(_applied({"allow": [{"namespaces": None}]}))

    world.peering(**world.peer()).refused("NetworkInvalid")

    assert "spec.allow[0].namespaces: is empty" in network.refused("InvalidSpec")
