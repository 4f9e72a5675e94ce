"""Parts that the kinds and the settings share."""

import enum
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from function.api.fields import Model, Service, SubnetId, TableId, TagPatterns

MAX_POLICY_LENGTH = 20480  # AWS's limit.
_MAX_POLICY_DEPTH = 16  # IAM's grammar has six levels.


class DeletionPolicy(enum.StrEnum):
    DELETE = "Delete"
    ORPHAN = "Orphan"


class Selector(Model):
    """Chooses tables that already exist. All given fields must match; none matches all."""

    ids: tuple[TableId, ...] | None = Field(
        None, min_length=1, max_length=200, description="The table is one of these."
    )
    tags: TagPatterns = Field({}, description="The table has these tags. A value may hold *.")
    subnet_ids: tuple[SubnetId, ...] | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="One of these subnets uses the table. A subnet with no association uses the"
        " main table.",
    )
    subnet_tags: TagPatterns = Field(
        {}, description="A subnet with these tags uses the table. A value may hold *."
    )

    NARROWING = ("ids", "tags", "subnetIds", "subnetTags")

    @classmethod
    def widening(cls, given: Mapping[str, Any]) -> list[str]:
        # Beside a field that has a value, an empty mapping is only a template's default.
        empty = (
            [] if any(given.values()) else [n for n in ("tags", "subnetTags") if given.get(n) == {}]
        )
        return super().widening(given) + empty

    @property
    def uses_subnets(self) -> bool:
        return bool(self.subnet_ids or self.subnet_tags)


class VpcSelector(Model):
    """Chooses VPCs by their tags."""

    tags: TagPatterns = Field(description="The VPC has all these tags. A value may hold *.")

    NARROWING = ("tags",)

    @classmethod
    def widening(cls, given: Mapping[str, Any]) -> list[str]:
        return ["tags"] if given.get("tags", "") in (None, {}) else []


class Quotas(Model):
    """The account's AWS quotas, where they have been raised."""

    peerings_per_vpc: int = Field(50, ge=1, le=1000, description="Active connections of a VPC.")
    pending_requests: int = Field(25, ge=1, le=1000, description="Requests not yet accepted.")
    tables_per_vpc: int = Field(200, ge=1, le=1000, description="Route tables of a VPC.")
    routes_per_table: int = Field(
        500, ge=1, le=1000, description="Static routes of a table, for IPv4 and for IPv6."
    )


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in items)


def _policy(value: object) -> str:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"is not JSON: {error}") from None
    if not isinstance(value, dict) or "Statement" not in value:
        raise ValueError("must be an IAM policy document, with a Statement")
    if _is_deeper(value, _MAX_POLICY_DEPTH):
        raise ValueError(f"is nested deeper than {_MAX_POLICY_DEPTH} levels, which no policy is")
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    if len(text) > MAX_POLICY_LENGTH:
        raise ValueError(f"has {len(text)} characters; AWS allows {MAX_POLICY_LENGTH}")
    return text


class Endpoint(Model):
    """A gateway endpoint."""

    service: Service = Field(description="s3, dynamodb, s3express, or a full service name.")
    policy: Annotated[
        str | None,
        BeforeValidator(_policy),
        WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True}),
    ] = Field(None, description="The endpoint's policy, as a mapping or JSON. Default: allow all.")

    @property
    def short_name(self) -> str:
        return self.service.rpartition(".")[2]

    def service_name(self, region: str) -> str:
        return self.service if "." in self.service else f"com.amazonaws.{region}.{self.service}"


def refuse_repeats(values: Iterable[Hashable], what: str) -> None:
    """Raise ValueError if a value stands twice."""
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{what} {value} stands {count} times; keep one")


def exclusive(**fields: Any) -> None:
    """Raise ValueError if more than one of the fields is given."""
    if sum(value is not None for value in fields.values()) > 1:
        raise ValueError(f"give {' or '.join(fields)}, not both")
