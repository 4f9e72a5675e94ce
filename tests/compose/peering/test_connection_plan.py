"""What a peering's connection is to be, and what its call needs to see."""

from function.api.peering import PeeringSpec
from function.clock import Moment
from function.compose import needs
from function.compose.peering import call as peering_call
from function.compose.peering import connection, locate
from function.compose.peering.duplicates import SamePair
from function.state.objects import Composed
from function.state.owner import Owner
from function.state.records import Mode, RouteRequest
from function.topology.model import State
from tests.support import values
from tests.support.values import FAR, NEAR, PCX, SOURCE, observed, rows

OTHER = observed(owner=Owner("team-b", "db"))
ALONE = SamePair(listed=True, holders=(), users=(), accepters=())


def _intent(obj, state, others=ALONE, dns=(False, False), **spec):
    view = values.view(values.connection(state, obj.record.peer, dns))
    spec = PeeringSpec(peerVpcId=FAR.vpc, **spec)
    return connection.plan(view, spec, locate.follow(view, obj), others, RouteRequest())


@rows(
    ("obj", "state", "others", "accept"),
    ("ACK cannot accept for another account", observed(), State.PENDING, ALONE, False),
    ("ACK wants true once the peer has accepted", observed(), State.ACTIVE, ALONE, True),
    (
        "one account and region needs no second party",
        observed(peer=NEAR),
        State.PENDING,
        ALONE,
        True,
    ),
    (
        "an unlisted rival may hold the pair",
        observed(peer=NEAR),
        State.PENDING,
        ALONE._replace(listed=False),
        False,
    ),
    ("accepting is an Accepter's job", observed(Mode.ACCEPTED), State.PENDING, ALONE, True),
    ("a guest changes nothing", observed(Mode.EXISTING), State.PENDING, ALONE, False),
)
def test_when_a_request_is_accepted(obj, state, others, accept):
    assert _intent(obj, state, others).accept is accept


@rows(
    ("obj", "state", "others", "spec", "retain"),
    ("its only user deletes it", observed(), State.ACTIVE, ALONE, {}, False),
    ("Orphan keeps it", observed(), State.ACTIVE, ALONE, {"deletionPolicy": "Orphan"}, True),
    ("a guest would be cut", observed(), State.ACTIVE, ALONE._replace(users=(OTHER,)), {}, True),
    (
        "no listing has ruled out a rival",
        observed(),
        State.ACTIVE,
        ALONE._replace(listed=False),
        {},
        True,
    ),
    ("ACK cannot delete what has ended", observed(), State.REJECTED, ALONE, {}, True),
    ("it is somebody else's", observed(Mode.EXISTING), State.ACTIVE, ALONE, {}, True),
)
def test_when_a_connection_outlives_its_object(obj, state, others, spec, retain):
    assert _intent(obj, state, others, **spec).ack.retain is retain


@rows(
    ("obj", "state", "shown", "sent"),
    ("AWS refuses it before acceptance", observed(), State.PENDING, (False, False), (None, None)),
    ("the peer sets its own", observed(), State.ACTIVE, (False, False), (True, None)),
    ("one account sets both", observed(peer=NEAR), State.ACTIVE, (False, False), (True, True)),
    (
        "ACK would send it at every sync",
        observed(peer=NEAR),
        State.ACTIVE,
        (True, True),
        (None, None),
    ),
    (
        "a guest changes nothing",
        observed(Mode.EXISTING),
        State.ACTIVE,
        (False, False),
        (None, None),
    ),
)
def test_which_dns_options_are_sent(obj, state, shown, sent):
    assert _intent(obj, state, dns=shown).dns == sent


BY_ID = {"sourceVpcId": SOURCE.vpc, "region": SOURCE.region, "peerVpcId": FAR.vpc}
MADE = Composed({"key": observed()})


@rows(
    ("spec", "composed", "reads"),
    ("a new request is checked against the peer", BY_ID, Composed(), (FAR.vpc, None, False)),
    ("afterwards only the way back matters", BY_ID, MADE, (None, PCX, False)),
    ("an invalid spec still has objects to care for", None, MADE, (None, PCX, False)),
    (
        "subnets cost a call",
        BY_ID | {"routeTableSelector": {"subnetTags": {"a": "b"}}},
        MADE,
        (None, PCX, True),
    ),
    (
        "a reference names no VPC yet",
        {"sourceVpcRef": {"name": "a"}, "peerVpcId": FAR.vpc},
        Composed(),
        None,
    ),
)
def test_what_a_call_reads(spec, composed, reads):
    call = values.call(spec=spec and PeeringSpec(**spec), composed=composed)

    keys, query, _ = peering_call.needs_of(call, Moment(lambda: values.NOW))

    assert (query and (query.peer and query.peer.vpc, query.connection, query.subnets)) == reads
    assert any(key.startswith(needs.CONNECTIONS + SOURCE.vpc) for key in keys) == bool(reads)
