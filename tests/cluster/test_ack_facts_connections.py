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
def near(workspace):
    return simple_spec(workspace, KIND)


@pytest.fixture
def far(workspace, near):
    peer = workspace.add_vpc("10.16.0.0/16", account=aws.PARTNER, region=aws.FAR_REGION)
    return near | {"peerVPCID": peer, "peerOwnerID": aws.PARTNER, "peerRegion": aws.FAR_REGION}


def accepted(workspace, spec):
    """Have ACK request a connection and the peer accept it."""
    peering = id_of(established(workspace, manifest(KIND, spec)))
    workspace.cloud.accept(peering)
    return peering


def test_pending_connection_is_not_polled_until_the_flip(workspace, far):
    peering = id_of(established(workspace, manifest(KIND, far)))
    pending = sync(workspace, manifest(KIND, far | {"tags": TAGS[::-1]}))
    assert condition(pending, SYNCED)["status"] == "True"
    workspace.cloud.accept(peering)
    stays(lambda: state(workspace.get(pending)) == "pending-acceptance", "the status is stale")

    assert state(sync(workspace, manifest(KIND, far | ACCEPT))) == "active"
    assert workspace.writes() == []


def test_acceptance_waits_for_the_sync_after_creation(workspace, near):
    created = established(workspace, manifest(KIND, near | ACCEPT))
    assert workspace.writes() == ["CreateVpcPeeringConnection"]
    assert condition(created, SYNCED)["status"] == "False"

    sync(workspace, manifest(KIND, near | ACCEPT | {"tags": TAGS[::-1]}))
    assert workspace.cloud.peerings(near["vpcID"]) == {id_of(created): "active"}


def test_unsynced_object_is_tried_again_after_thirty_seconds(workspace, near):
    established(workspace, manifest(KIND, near | ACCEPT))
    [acceptance] = until(lambda: workspace.calls("Accept"), "the next sync", timeout=45)
    assert acceptance.time - workspace.calls("Create")[0].time == pytest.approx(30, abs=5)


def test_accepting_for_a_far_peer_fails(workspace, far):
    established(workspace, manifest(KIND, far))
    failed = workspace.wait_for(workspace.apply(manifest(KIND, far | ACCEPT)), RECOVERABLE)
    assert condition(failed, RECOVERABLE)["message"].startswith("api error OperationNotPermitted")
    assert "EC2: AcceptVpcPeeringConnection," in condition(failed, SYNCED)["reason"]
    assert workspace.calls("Accept")[0].caller.place == (aws.HOME, aws.REGION)


def test_false_once_active_is_terminal_until_the_flip(workspace, far):
    accepted(workspace, far)
    stuck = sync(workspace, manifest(KIND, far | {"tags": TAGS[::-1]}))
    assert "cannot set AcceptRequest to false" in condition(stuck, TERMINAL)["message"]
    assert condition(stuck, SYNCED)["status"] == "False"
    assert not condition(sync(workspace, manifest(KIND, far | ACCEPT)), TERMINAL)


def test_unset_accept_request_is_terminal(workspace, far):
    established(workspace, manifest(KIND, far))
    del far["acceptRequest"]
    assert condition(sync(workspace, manifest(KIND, far)), TERMINAL)["status"] == "True"


def test_changed_identity_is_ignored_without_an_error(workspace, near, far):
    peering = id_of(established(workspace, manifest(KIND, near)))
    moved = sync(workspace, manifest(KIND, far | {"vpcID": workspace.add_vpc("10.1.0.0/16")}))
    assert workspace.writes() == []
    assert (id_of(moved), condition(moved, SYNCED)["status"]) == (peering, "True")


@pytest.mark.parametrize("ending", ["failed", "rejected"])
def test_ended_connection_cannot_be_deleted(workspace, near, ending):
    if ending == "failed":
        near["peerVPCID"] = workspace.add_vpc("10.0.0.0/16")
    obj = established(workspace, manifest(KIND, near))
    if ending == "rejected":
        workspace.cloud.reject(id_of(obj))
    workspace.kube.delete(Ref.of(obj))
    until(lambda: len(workspace.calls("Delete")) > 1, "a retry")
    assert workspace.get(obj)


def test_option_on_a_pending_connection_fails(workspace, near):
    established(workspace, manifest(KIND, near))
    failed = workspace.wait_for(workspace.apply(manifest(KIND, near | ACCEPTER_DNS)), RECOVERABLE)
    assert MODIFY in condition(failed, SYNCED)["reason"]


def test_requester_option_is_sent_only_with_an_empty_reference(workspace, far):
    peering = accepted(workspace, far)
    sync(workspace, manifest(KIND, far | ACCEPT | REQUESTER_DNS))
    assert workspace.writes() == []

    forcing = without_vpc_id(far | ACCEPT | REQUESTER_DNS)
    assert sync(workspace, manifest(KIND, forcing))["spec"] == forcing
    assert workspace.writes() == [MODIFY]

    after = sync(workspace, manifest(KIND, far | ACCEPT))
    assert workspace.writes() == []
    assert after["spec"] == far | ACCEPT
    assert workspace.cloud.dns_options(peering) == (True, False)


@pytest.mark.parametrize("field", ["vpcID", "vpcRef", None])
def test_empty_reference_works_unless_adoption_saved_the_vpc_id(workspace, far, field):
    peering = workspace.cloud.request_peering(far["vpcID"], far["peerVPCID"])
    workspace.cloud.accept(peering)
    spec = ACCEPT | {"tags": []}
    source = {"vpcID": {"vpcID": far["vpcID"]}, "vpcRef": {"vpcRef": {}}, None: {}}[field]
    established(workspace, manifest(KIND, spec | source, adopting(KIND, peering) | RETAIN))

    forcing = manifest(KIND, without_vpc_id(spec | REQUESTER_DNS), ADOPTED | RETAIN)
    if field:
        sync(workspace, forcing)
    else:
        # ACK now owns the field, so no apply can take it away.
        stuck = workspace.wait_for(workspace.apply(forcing), "ACK.ReferencesResolved", "Unknown")
        assert stuck["spec"]["vpcID"] == far["vpcID"]
    assert workspace.cloud.dns_options(peering) == (field is not None, False)


def test_accepter_option_is_sent_at_every_sync_and_freezes_the_status(workspace, near):
    peering = accepted(workspace, near)
    both = near | ACCEPT | REQUESTER_DNS | ACCEPTER_DNS
    sync(workspace, manifest(KIND, both))
    assert workspace.cloud.dns_options(peering) == (True, True)

    again = sync(workspace, manifest(KIND, both | {"tags": TAGS[::-1]}))
    assert workspace.writes() == [MODIFY]
    assert state(again) == "pending-acceptance"


def test_far_side_adopts_accepts_and_sets_its_option(workspace, far):
    peering = workspace.cloud.request_peering(far["vpcID"], far["peerVPCID"])
    namespace = workspace.add_namespace(aws.PARTNER)

    def far_side(spec, annotations=ADOPTED):
        annotations = annotations | RETAIN | {"region": aws.FAR_REGION}
        return manifest(KIND, spec, annotations, namespace=namespace)

    adopted = established(workspace, far_side({"tags": []}, adopting(KIND, peering)))
    assert adopted["spec"] == {"vpcID": far["vpcID"], "acceptRequest": False, "tags": []}

    spec = adopted["spec"] | ACCEPT
    assert state(sync(workspace, far_side(spec))) == "pending-acceptance"
    assert workspace.cloud.peerings(far["vpcID"]) == {peering: "active"}

    assert sync(workspace, far_side(spec | ACCEPTER_DNS))["spec"] == spec | ACCEPTER_DNS
    assert state(sync(workspace, far_side(spec))) == "active"
    assert workspace.cloud.dns_options(peering) == (False, True)


def test_adoption_saves_the_accepter_option_into_a_classic_link_field(workspace, near):
    peering = workspace.cloud.request_peering(near["vpcID"], near["peerVPCID"])
    workspace.cloud.accept(peering)
    adopted = established(workspace, manifest(KIND, ACCEPTER_DNS, adopting(KIND, peering) | RETAIN))
    assert adopted["spec"]["accepterPeeringConnectionOptions"] == {
        "allowEgressFromLocalClassicLinkToRemoteVPC": True
    }
