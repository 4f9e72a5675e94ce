"""VPCEndpoint, of the type Gateway."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

from function.sandbox.ack.kind import Kind, State


class Endpoint(Kind):
    noun = "VpcEndpoint"
    id_field = "vpcEndpointID"
    spec_fields = (
        *("vpcID", "serviceName", "vpcEndpointType", "routeTableIDs"),
        *("policyDocument", "privateDNSEnabled"),
    )
    status_fields = ("state", "ownerID", "creationTimestamp", "requesterManaged")
    references: ClassVar[Mapping[str, tuple[str, str]]] = {
        "vpcRef": ("vpcID", "VPC"),
        "routeTableRefs": ("routeTableIDs", "RouteTable"),
    }
    late_fields = ("policyDocument",)
    terminal_codes = ("InvalidVpcId.Malformed", "InvalidServiceName")

    def read(self, state: State) -> State:
        latest = super().read(state)
        return State(
            latest.spec, latest.status, latest.synced and latest.status["state"] != "pending"
        )

    def differs(self, one: State, other: State) -> bool:
        def canonical(state: State) -> State:
            return state.with_spec(routeTableIDs=_tables(state), policyDocument=_policy(state))

        return super().differs(canonical(one), canonical(other))

    def create(self, desired: State) -> State:
        created = self.call_create(
            desired,
            VpcId=desired.spec.get("vpcID"),
            ServiceName=desired.spec.get("serviceName"),
            VpcEndpointType=desired.spec.get("vpcEndpointType"),
            RouteTableIds=desired.spec.get("routeTableIDs"),
            PolicyDocument=desired.spec.get("policyDocument"),
        )
        return State(created.spec, created.status, synced=False)

    def update(self, desired: State, latest: State) -> State:
        self.sync_tags(desired, latest)
        if self.differs(desired.with_tags({}), latest.with_tags({})):
            wanted, present = _tables(desired), _tables(latest)
            new_policy = _policy(desired) != _policy(latest)
            self.call(
                "ModifyVpcEndpoint",
                VpcEndpointId=latest.status[self.id_field],
                AddRouteTableIds=[table for table in wanted if table not in present],
                RemoveRouteTableIds=[table for table in present if table not in wanted],
                PolicyDocument=desired.spec.get("policyDocument") if new_policy else None,
            )
        return desired

    def delete(self, latest: State) -> None:
        self.call("DeleteVpcEndpoints", VpcEndpointIds=[latest.status[self.id_field]])


def _tables(state: State) -> list[str]:
    return sorted(state.spec.get("routeTableIDs", ()))


def _policy(state: State) -> Any:
    document = state.spec.get("policyDocument")
    try:
        return document and json.loads(document)
    except ValueError:
        return document
