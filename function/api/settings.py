"""Settings. A Composition's Input overrides the environment, which overrides the default."""

import enum
import fnmatch
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from function.api.common import Quotas
from function.api.errors import InvalidError, parse
from function.api.fields import (
    AccountId,
    ClusterId,
    Duration,
    Label,
    Model,
    NamespacePattern,
    Region,
    VpcId,
    quoted,
)

_PATH = r"^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$"


class AwsMode(enum.StrEnum):
    AUTO = "Auto"
    LIVE = "Live"
    OFFLINE = "Offline"


class Settings(Model):
    """The function's settings for one Composition. They override its environment variables."""

    source_vpc_id: VpcId | None = Field(
        None, description="The source VPC of each peering whose spec names none."
    )
    source_account_id: AccountId | None = Field(
        None,
        description="The AWS account of each source VPC that has no PeeringNetwork. Default: the"
        " function's own account.",
    )
    region: Region | None = Field(
        None,
        description="The region of each peering that gets none from its spec or its"
        " PeeringNetwork.",
    )
    manage_routes: bool = Field(
        True,
        description="If false, every peering acts as if its spec had manageRoutes: false. Default:"
        " true.",
    )
    accept_timeout: Duration = Field(
        300,
        description="The acceptTimeout of each peering whose spec has none, as a duration or in"
        " seconds. Default: 300.",
    )
    poll_interval: Duration = Field(
        15,
        description="How often a waiting peering is checked against AWS, as a duration or in"
        " seconds. A Ready peering waits four times as long. Default: 15.",
    )
    namespaces: tuple[NamespacePattern, ...] = Field(
        (),
        max_length=1000,
        description="The namespaces whose peerings the function serves. It refuses all others. A *"
        " in a name matches any text. Default: all namespaces.",
    )
    operator_name: str = Field(
        "function-vpc-peering",
        pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$",
        description="The cluster's name in the ownership tag of everything that the function"
        " creates in AWS. Give each cluster its own name, and never change it. Default:"
        " function-vpc-peering.",
    )
    previous_cluster_ids: tuple[ClusterId, ...] = Field(
        (),
        max_length=20,
        description="The IDs of the clusters that this one replaces. It takes over all that they"
        " made in AWS. A peering's status.warnings gives the ID to add.",
    )
    aws_mode: AwsMode = Field(
        AwsMode.AUTO,
        description="Live reads AWS. Offline does not, and relies on ACK's status. Auto is Live if"
        " there are credentials, and otherwise Offline. Default: Auto.",
    )
    require_network: bool = Field(
        False,
        description="If true, refuse each peering whose source VPC has no PeeringNetwork. Default:"
        " false.",
    )
    reader_role_name: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9_+=,.@/-]{1,512}$",
        description="The name of the IAM role that the function assumes to read any other AWS"
        " account.",
    )
    quotas: Quotas = Field(
        Quotas(),
        description="The AWS quotas, if AWS has raised them. A PeeringNetwork's quotas override"
        " these.",
    )
    spec_path: str = Field(
        "spec",
        pattern=_PATH,
        description="For an XR of your own kind: the path of the field that holds a peering's"
        " spec, such as spec.peering. Default: spec.",
    )
    status_path: str | None = Field(
        None,
        pattern=r"^status(\.[A-Za-z0-9_-]+)*$",
        description="For an XR of your own kind: the path to write the peering's status to, such"
        " as status.peering. Default: nowhere.",
    )
    ack_namespace: Label | None = Field(
        None,
        description="For a cluster-scoped XR that has no claim: the namespace for its ACK objects.",
    )

    def serves(self, namespace: str) -> bool:
        patterns = self.namespaces or ("*",)
        return any(fnmatch.fnmatchcase(namespace, pattern) for pattern in patterns)


VARIABLES = {
    "SOURCE_VPC_ID": "sourceVpcId",
    "AWS_DEFAULT_REGION": "region",
    "AWS_REGION": "region",
    "MANAGE_ROUTES": "manageRoutes",
    "POLLER_WAIT_SECONDS": "pollInterval",
    "WATCH_NAMESPACE": "namespaces",
    "OPERATOR_NAME": "operatorName",
    "PREVIOUS_CLUSTER_IDS": "previousClusterIds",
    "AWS_MODE": "awsMode",
    "REQUIRE_NETWORK": "requireNetwork",
    "READER_ROLE_NAME": "readerRoleName",
}
_DEFAULT_RETRIES = 20


def from_environment(environ: Mapping[str, str]) -> dict[str, Any]:
    """Return the settings that the environment gives, spelled as in an Input.

    Raises:
        InvalidError: A variable's value cannot be used. The message names the variable.
    """
    given = {name: value.strip() for name, value in environ.items() if value.strip()}
    values: dict[str, Any] = {}
    for variable, field in VARIABLES.items():
        if variable not in given:
            continue
        value: Any = given[variable]
        if field in ("namespaces", "previousClusterIds"):
            value = value.replace(",", " ").split()
        if field == "awsMode":
            value = value.capitalize()
        parse(Settings, {field: value}, at=f"{variable} as Input")
        values[field] = value

    watch_all = given.get("WATCH_ALL_NAMESPACES", "false").lower()
    if watch_all in ("true", "1", "yes", "on"):
        values.pop("namespaces", None)
    elif watch_all not in ("false", "0", "no", "off"):
        raise InvalidError(f"WATCH_ALL_NAMESPACES: must be true or false, not {quoted(watch_all)}")

    if "POLLER_RETRIES" in given or "POLLER_WAIT_SECONDS" in given:
        retries = given.get("POLLER_RETRIES", str(_DEFAULT_RETRIES))
        if not (retries.isdecimal() and len(retries) < 9 and int(retries) > 0):
            raise InvalidError(f"POLLER_RETRIES: must be a count above 0, not {quoted(retries)}")
        values["acceptTimeout"] = int(retries) * Settings.model_validate(values).poll_interval
        parse(Settings, values, at="POLLER_RETRIES as Input")
    return values


def with_input(environment: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    """Return the settings for a Composition's Input, or raise InvalidError."""
    fields = {
        key: value
        for key, value in given.items()
        if key not in ("apiVersion", "kind", "metadata") and value is not None
    }
    return parse(Settings, {**environment, **fields}, at="input")
