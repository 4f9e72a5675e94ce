"""How ACK requests, accepts and sets the options of a peering connection."""

import pytest

from function.sandbox.kube import Ref
from tests.cluster import aws
from tests.cluster.ack_objects import (
    ADOPTED,
    RECOVERABLE,
    RETAIN,
    SYNCED,
    TAGS,
    TERMINAL,
    adopting,
    established,
    id_of,
    manifest,
    simple_spec,
    sync,
)
from tests.cluster.kube import condition
from tests.cluster.waiting import stays, until

KIND = "VPCPeeringConnection"
DNS = {"allowDNSResolutionFromRemoteVPC": True}
ACCEPT = {"acceptRequest": True}
REQUESTER_DNS = {"requesterPeeringConnectionOptions": DNS}
ACCEPTER_DNS = {"accepterPeeringConnectionOptions": DNS}
MODIFY = "ModifyVpcPeeringConnectionOptions"


def state(obj):
    return obj["status"]["status"]["code"]


def without_vpc_id(spec):
    """Swap the ID for an empty reference, which always differs from what ACK reads back."""
    return {key: value for key, value in spec.items() if key != "vpcID"} | {"vpcRef": {}}


@pytest.fixture
def near(scene):
    return simple_spec(scene, KIND)


@pytest.fixture
def far(scene, near):
    peer = scene.add_vpc("10.16.0.0/16", account=aws.PARTNER, region=aws.FAR_REGION)
    return near | {"peerVPCID": peer, "peerOwnerID": aws.PARTNER, "peerRegion": aws.FAR_REGION}


def accepted(scene, spec):
    """Have ACK request a connection and the peer accept it."""
    peering = id_of(established(scene, manifest(KIND, spec)))
    scene.cloud.accept(peering)
    return peering


def test_pending_connection_is_not_polled_until_the_flip(scene, far):
    peering = id_of(established(scene, manifest(KIND, far)))
    pending = sync(scene, manifest(KIND, far | {"tags": TAGS[::-1]}))
    assert condition(pending, SYNCED)["status"] == "True"
    scene.cloud.accept(peering)
    stays(lambda: state(scene.get(pending)) == "pending-acceptance", "the status is stale")

    assert state(sync(scene, manifest(KIND, far | ACCEPT))) == "active"
    assert scene.writes() == []


def test_acceptance_waits_for_the_sync_after_creation(scene, near):
    created = established(scene, manifest(KIND, near | ACCEPT))
    assert scene.writes() == ["CreateVpcPeeringConnection"]
    assert condition(created, SYNCED)["status"] == "False"

    sync(scene, manifest(KIND, near | ACCEPT | {"tags": TAGS[::-1]}))
    assert scene.cloud.peerings(near["vpcID"]) == {id_of(created): "active"}


def test_unsynced_object_is_tried_again_after_thirty_seconds(scene, near):
    established(scene, manifest(KIND, near | ACCEPT))
    [acceptance] = until(lambda: scene.calls("Accept"), "the next sync", timeout=45)
    assert acceptance.time - scene.calls("Create")[0].time == pytest.approx(30, abs=5)


def test_accepting_for_a_far_peer_fails(scene, far):
    established(scene, manifest(KIND, far))
    failed = scene.wait_for(scene.apply(manifest(KIND, far | ACCEPT)), RECOVERABLE)
    assert condition(failed, RECOVERABLE)["message"].startswith("api error OperationNotPermitted")
    assert "EC2: AcceptVpcPeeringConnection," in condition(failed, SYNCED)["reason"]
    assert scene.calls("Accept")[0].caller.place == (aws.HOME, aws.REGION)


def test_false_once_active_is_terminal_until_the_flip(scene, far):
    accepted(scene, far)
    stuck = sync(scene, manifest(KIND, far | {"tags": TAGS[::-1]}))
    assert "cannot set AcceptRequest to false" in condition(stuck, TERMINAL)["message"]
    assert condition(stuck, SYNCED)["status"] == "False"
    assert not condition(sync(scene, manifest(KIND, far | ACCEPT)), TERMINAL)


def test_unset_accept_request_is_terminal(scene, far):
    established(scene, manifest(KIND, far))
    del far["acceptRequest"]
    assert condition(sync(scene, manifest(KIND, far)), TERMINAL)["status"] == "True"


def test_changed_identity_is_ignored_without_an_error(scene, near, far):
    peering = id_of(established(scene, manifest(KIND, near)))
    moved = sync(scene, manifest(KIND, far | {"vpcID": scene.add_vpc("10.1.0.0/16")}))
    assert scene.writes() == []
    assert (id_of(moved), condition(moved, SYNCED)["status"]) == (peering, "True")


@pytest.mark.parametrize("ending", ["failed", "rejected"])
def test_ended_connection_cannot_be_deleted(scene, near, ending):
    if ending == "failed":
        near["peerVPCID"] = scene.add_vpc("10.0.0.0/16")
    obj = established(scene, manifest(KIND, near))
    if ending == "rejected":
        scene.cloud.reject(id_of(obj))
    scene.kube.delete(Ref.of(obj))
    until(lambda: len(scene.calls("Delete")) > 1, "a retry")
    assert scene.get(obj)


def test_option_on_a_pending_connection_fails(scene, near):
    established(scene, manifest(KIND, near))
    failed = scene.wait_for(scene.apply(manifest(KIND, near | ACCEPTER_DNS)), RECOVERABLE)
    assert MODIFY in condition(failed, SYNCED)["reason"]


def test_requester_option_is_sent_only_with_an_empty_reference(scene, far):
    peering = accepted(scene, far)
    sync(scene, manifest(KIND, far | ACCEPT | REQUESTER_DNS))
    assert scene.writes() == []

    forcing = without_vpc_id(far | ACCEPT | REQUESTER_DNS)
    assert sync(scene, manifest(KIND, forcing))["spec"] == forcing
    assert scene.writes() == [MODIFY]

    after = sync(scene, manifest(KIND, far | ACCEPT))
    assert scene.writes() == []
    assert after["spec"] == far | ACCEPT
    assert scene.cloud.dns_options(peering) == (True, False)


@pytest.mark.parametrize("field", ["vpcID", "vpcRef", None])
def test_empty_reference_works_unless_adoption_saved_the_vpc_id(scene, far, field):
    peering = scene.cloud.request_peering(far["vpcID"], far["peerVPCID"])
    scene.cloud.accept(peering)
    spec = ACCEPT | {"tags": []}
    source = {"vpcID": {"vpcID": far["vpcID"]}, "vpcRef": {"vpcRef": {}}, None: {}}[field]
    established(scene, manifest(KIND, spec | source, adopting(KIND, peering) | RETAIN))

    forcing = manifest(KIND, without_vpc_id(spec | REQUESTER_DNS), ADOPTED | RETAIN)
    if field:
        sync(scene, forcing)
    else:
        # ACK now owns the field, so no apply can take it away.
        stuck = scene.wait_for(scene.apply(forcing), "ACK.ReferencesResolved", "Unknown")
        assert stuck["spec"]["vpcID"] == far["vpcID"]
    assert scene.cloud.dns_options(peering) == (field is not None, False)


def test_accepter_option_is_sent_at_every_sync_and_freezes_the_status(scene, near):
    peering = accepted(scene, near)
    both = near | ACCEPT | REQUESTER_DNS | ACCEPTER_DNS
    sync(scene, manifest(KIND, both))
    assert scene.cloud.dns_options(peering) == (True, True)

    again = sync(scene, manifest(KIND, both | {"tags": TAGS[::-1]}))
    assert scene.writes() == [MODIFY]
    assert state(again) == "pending-acceptance"


def test_far_side_adopts_accepts_and_sets_its_option(scene, far):
    peering = scene.cloud.request_peering(far["vpcID"], far["peerVPCID"])
    namespace = scene.add_namespace(aws.PARTNER)

    def far_side(spec, annotations=ADOPTED):
        annotations = annotations | RETAIN | {"region": aws.FAR_REGION}
        return manifest(KIND, spec, annotations, namespace=namespace)

    adopted = established(scene, far_side({"tags": []}, adopting(KIND, peering)))
    assert adopted["spec"] == {"vpcID": far["vpcID"], "acceptRequest": False, "tags": []}

    spec = adopted["spec"] | ACCEPT
    assert state(sync(scene, far_side(spec))) == "pending-acceptance"
    assert scene.cloud.peerings(far["vpcID"]) == {peering: "active"}

    assert sync(scene, far_side(spec | ACCEPTER_DNS))["spec"] == spec | ACCEPTER_DNS
    assert state(sync(scene, far_side(spec))) == "active"
    assert scene.cloud.dns_options(peering) == (False, True)


def test_adoption_saves_the_accepter_option_into_a_classic_link_field(scene, near):
    peering = scene.cloud.request_peering(near["vpcID"], near["peerVPCID"])
    scene.cloud.accept(peering)
    adopted = established(scene, manifest(KIND, ACCEPTER_DNS, adopting(KIND, peering) | RETAIN))
    assert adopted["spec"]["accepterPeeringConnectionOptions"] == {
        "allowEgressFromLocalClassicLinkToRemoteVPC": True
    }
