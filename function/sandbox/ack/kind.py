"""What differs from one of ACK's kinds to the next, and what they share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from function.sandbox.clock import timestamp
from function.sandbox.cloud import AwsError, Caller, Cloud
from function.sandbox.kube import Object

API_VERSION = "ec2.services.k8s.aws/v1alpha1"
INITIALISMS = {
    **{word: word.upper() for word in ("Arn", "Cidr", "Dns", "Id", "Nat", "Vpc")},
    "Ids": "IDs",
    "Ipv6": "IPv6",
    "Vgws": "VGWs",
}


class SyncError(Exception):
    """A failure as ACK reports it.

    Attributes:
        detail: The whole chain of errors, which becomes the reason of `ACK.ResourceSynced`.
        code: AWS's code, if AWS refused.
        wait: Seconds until the next try, in place of the back-off.
    """

    def __init__(
        self,
        message: str,
        *,
        detail: str = "",
        code: str = "",
        terminal: bool = False,
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        self.detail = detail or message
        self.code = code
        self.terminal = terminal
        self.wait = wait


@dataclass(frozen=True)
class State:
    """A spec and a status, without conditions. ACK reads AWS back into the same shape."""

    spec: Object
    status: Object
    synced: bool = True

    @property
    def tags(self) -> dict[str, str]:
        return {tag.get("key", ""): tag.get("value", "") for tag in self.spec.get("tags", ())}

    def with_spec(self, **fields: Any) -> "State":
        """Return a copy with these fields set; one that is None or an empty list is left out."""
        return State(_updated(self.spec, fields), self.status, self.synced)

    def with_status(self, **fields: Any) -> "State":
        return State(self.spec, _updated(self.status, fields), self.synced)

    def with_tags(self, tags: Mapping[str, str]) -> "State":
        return self.with_spec(tags=[{"key": key, "value": value} for key, value in tags.items()])


def _updated(base: Object, fields: Object) -> Object:
    cleared = {key for key, value in fields.items() if value is None or value == []}
    return {key: value for key, value in (base | fields).items() if key not in cleared}


def field_name(name: str) -> str:
    """Return ACK's spelling of one of the SDK's names."""
    words: list[str] = re.findall(r"[A-Z][a-z0-9]*", name)
    return words[0].lower() + "".join(INITIALISMS.get(word, word) for word in words[1:])


def convert(value: Any) -> Any:
    """Return part of an AWS reply as ACK stores it."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {field_name(key): convert(item) for key, item in value.items() if item != []}
    if isinstance(value, list):
        return [convert(item) for item in value]
    return timestamp(value.timestamp()) if isinstance(value, datetime) else value


class Kind(ABC):
    """The calls to AWS for one kind, as one account in one region."""

    noun: ClassVar[str]  # as in CreateRouteTable and DescribeRouteTables
    id_field: ClassVar[str]
    spec_fields: ClassVar[tuple[str, ...]]  # those that a read overwrites
    status_fields: ClassVar[tuple[str, ...]]
    references: ClassVar[Mapping[str, tuple[str, str]]] = {"vpcRef": ("vpcID", "VPC")}
    late_fields: ClassVar[tuple[str, ...]] = ()  # copied from AWS into a spec that lacks them
    terminal_codes: ClassVar[tuple[str, ...]] = ()

    def __init__(self, cloud: Cloud, caller: Caller) -> None:
        self._cloud = cloud
        self._caller = caller

    @abstractmethod
    def create(self, desired: State) -> State:
        """Create the resource."""

    @abstractmethod
    def update(self, desired: State, latest: State) -> State:
        """Make AWS match the spec. Returning `desired` leaves the status stale."""

    def read(self, state: State) -> State:
        """Describe the resource. One that is gone is an error like any other."""
        ids = {f"{self.noun}Ids": [state.status[self.id_field]]}
        return self.absorb(state, self.call(f"Describe{self.noun}s", **ids)[f"{self.noun}s"][0])

    def delete(self, latest: State) -> None:
        self.call(f"Delete{self.noun}", **{f"{self.noun}Id": latest.status[self.id_field]})

    def differs(self, one: State, other: State) -> bool:
        """Return whether ACK sees two specs as different."""
        return one.tags != other.tags or one.with_tags({}).spec != other.with_tags({}).spec

    def absorb(self, state: State, shape: Object) -> State:
        """Return a state overwritten with what AWS says of the resource."""
        found = convert(shape)
        spec = {name: found.get(name) for name in (*self.spec_fields, "tags")}
        status = {name: found.get(name) for name in (*self.status_fields, self.id_field)}
        return state.with_spec(**spec).with_status(**status)

    def call(self, action: str, **params: Any) -> Object:
        sent = {name: value for name, value in params.items() if value not in (None, [])}
        try:
            return self._cloud.call(self._caller, action, sent)
        except AwsError as error:
            message = f"api error {error.code}: {error.message}"
            raise SyncError(
                message,
                detail=f"operation error EC2: {action}, https response error StatusCode: "
                f"{error.status}, RequestID: {len(self._cloud.calls):08x}-sandbox, {message}",
                code=error.code,
                terminal=error.code in self.terminal_codes,
            ) from error

    def call_create(self, desired: State, **params: Any) -> State:
        """Make the Create call, with the spec's tags, and absorb its reply."""
        tags = [{"Tags": _sdk_tags(desired.tags)}] if desired.tags else None
        reply = self.call(f"Create{self.noun}", TagSpecifications=tags, **params)
        return self.absorb(desired, reply[self.noun])

    def sync_tags(self, desired: State, latest: State) -> None:
        """Delete every tag that the spec does not list, then set the rest."""
        resources, wanted, present = [latest.status[self.id_field]], desired.tags, latest.tags
        if removed := {key: value for key, value in present.items() if key not in wanted}:
            self.call("DeleteTags", Resources=resources, Tags=_sdk_tags(removed))
        if added := {key: value for key, value in wanted.items() if present.get(key) != value}:
            self.call("CreateTags", Resources=resources, Tags=_sdk_tags(added))


def _sdk_tags(tags: Mapping[str, str]) -> list[Object]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]
