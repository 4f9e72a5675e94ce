"""VPCPeeringConnection."""

from collections.abc import Mapping
from typing import ClassVar

from function.sandbox.ack.kind import Kind, State, SyncError, convert, field_name
from function.sandbox.kube import Object

ACCEPTER, REQUESTER = "accepterPeeringConnectionOptions", "requesterPeeringConnectionOptions"
OPTIONS = {
    field_name(name): name
    for name in (
        "AllowDnsResolutionFromRemoteVpc",
        "AllowEgressFromLocalClassicLinkToRemoteVpc",
        "AllowEgressFromLocalVpcToRemoteClassicLink",
    )
}
DNS, CLASSIC_LINK, _ = OPTIONS
ACCEPTED = {"pending-acceptance": False, "provisioning": True, "active": True}


class Connection(Kind):
    noun = "VpcPeeringConnection"
    id_field = "vpcPeeringConnectionID"
    spec_fields = ()
    status_fields = ("accepterVPCInfo", "requesterVPCInfo", "expirationTime", "status")
    references: ClassVar[Mapping[str, tuple[str, str]]] = {
        "vpcRef": ("vpcID", "VPC"),
        "peerVPCRef": ("peerVPCID", "VPC"),
    }

    def read(self, state: State) -> State:
        latest = super().read(state)
        # The options are read back from the spec, not from AWS, and the accepter's DNS option
        # lands in the wrong field. So it always differs, and the requester's never does.
        if DNS in (options := state.spec.get(ACCEPTER, {})):
            rest = {name: value for name, value in options.items() if name != DNS}
            latest = latest.with_spec(**{ACCEPTER: {CLASSIC_LINK: options[DNS]} | rest})
        return latest.with_spec(
            vpcID=state.spec.get("vpcID") or latest.status["requesterVPCInfo"]["vpcID"],
            acceptRequest=ACCEPTED.get(_code(latest), state.spec.get("acceptRequest")),
        )

    def create(self, desired: State) -> State:
        created = self.call_create(
            desired,
            VpcId=desired.spec.get("vpcID"),
            PeerVpcId=desired.spec.get("peerVPCID"),
            PeerOwnerId=desired.spec.get("peerOwnerID"),
            PeerRegion=desired.spec.get("peerRegion"),
        )
        return State(created.spec, created.status, synced=False)

    def update(self, desired: State, latest: State) -> State:
        if _code(latest) == "provisioning":
            raise SyncError(
                "VPCPeeringConnection in 'provisioning' state, cannot be modified or deleted",
                wait=5,
            )
        self.sync_tags(desired, latest)
        named = {"VpcPeeringConnectionId": latest.status[self.id_field]}
        accept = desired.spec.get("acceptRequest")
        if accept != latest.spec.get("acceptRequest"):
            if not accept:
                raise SyncError(
                    "you cannot set AcceptRequest to false after setting it to true", terminal=True
                )
            self.call("AcceptVpcPeeringConnection", **named)
            # ACK reads the new state but does not save it, so the status stays pending.
            self.read(desired)
            return State(desired.spec, desired.status, synced=False)
        if not self.differs(desired.with_tags({}), latest.with_tags({})):
            return desired
        reply = self.call(
            "ModifyVpcPeeringConnectionOptions",
            AccepterPeeringConnectionOptions=_options(desired.spec.get(ACCEPTER)),
            RequesterPeeringConnectionOptions=_options(desired.spec.get(REQUESTER)),
            **named,
        )
        return desired.with_spec(**{ACCEPTER: None, REQUESTER: None, **convert(reply)})


def _code(state: State) -> str:
    return str(state.status["status"]["code"])


def _options(options: Object | None) -> Object | None:
    return options and {OPTIONS[name]: value for name, value in options.items()}
