"""Field types. Each accepts what people really type, and yields one canonical form."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel

from function.api import GROUP
from function.api.retired import without_retired
from function.topology.model import TARGET_KINDS
from function.topology.ranges import Cidr, Destination, parse_range, spell

# AWS allows 50 tags. The rest is room for the function's own and ACK's.
MAX_TAGS = 40


def ack_name(name: str) -> str:
    """Return ACK's spelling of one of EC2's fields."""
    capitals = re.sub("Id$|Arn$|Cidr", lambda word: word[0].upper(), name).replace("Ipv6", "IPv6")
    return capitals[0].lower() + capitals[1:]


def _alias(name: str) -> str:
    return to_camel(name).replace("Cidr", "CIDR").replace("Dns", "DNS")


class Model(BaseModel):
    """A frozen model with the API's spelling of names, in which null means absent."""

    model_config = ConfigDict(
        alias_generator=_alias, extra="forbid", frozen=True, serialize_by_alias=True
    )

    # Fields that mean "all" when left out. A template's empty loop writes null, and must not.
    NARROWING: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def widening(cls, given: Mapping[str, Any]) -> list[str]:
        """Return the given fields that were meant to narrow a choice, but are empty."""
        return [name for name in cls.NARROWING if name in given and given[name] is None]

    @model_validator(mode="before")
    @classmethod
    def _drop_meaningless(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {k: item for k, item in without_retired(cls, value).items() if item is not None}
        return value


class Record(BaseModel):
    """A frozen model that the function writes itself. It ignores a later release's fields."""

    model_config = ConfigDict(
        alias_generator=_alias, frozen=True, serialize_by_alias=True, validate_by_name=True
    )

    def but(self, **fields: object) -> Self:
        """Return a copy with other values, or this one if they are its own."""
        return self if fields.items() <= vars(self).items() else self.model_copy(update=fields)


def quoted(value: object) -> str:
    """Return a user's value for a message: on one line, and short."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def text_of(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{quoted(value)} is not text; quote it")
    return value.strip()


def _pattern(pattern: str, wanted: str, *, fold: bool = True) -> Callable[[object], str]:
    compiled = re.compile(pattern)

    def check(value: object) -> str:
        text = text_of(value).lower() if fold else text_of(value)
        if not compiled.fullmatch(text):
            raise ValueError(f"{quoted(value)} is not {wanted}")
        return text

    return check


def _matching(pattern: str, wanted: str, length: int) -> tuple[BeforeValidator, WithJsonSchema]:
    """Return one rule for the function and for the API server, in which case does not count."""
    schema = {"type": "string", "maxLength": length, "pattern": rf"^\s*(?i:{pattern})\s*$"}
    return BeforeValidator(_pattern(pattern, wanted)), WithJsonSchema(schema)


def _id(prefix: str, noun: str) -> tuple[BeforeValidator, WithJsonSchema]:
    wanted = f"{noun}, such as {prefix}-0a1b2c3d4e5f60718"
    return _matching(f"{prefix}-[0-9a-f]{{8,17}}", wanted, 40)


def _account(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        if not (10**11 <= value < 10**12 and value == int(value)):
            raise ValueError(
                f"YAML read this as the number {quoted(value)}, which is no 12-digit account ID;"
                " quote it, to keep a leading zero"
            )
        return str(int(value))
    digits = re.sub("[- ]", "", text_of(value))
    if not re.fullmatch("[0-9]{12}", digits):
        raise ValueError(f'{quoted(value)} is not a 12-digit account ID, such as "111122223333"')
    return digits


def parse_cidr(value: object) -> Cidr:
    if isinstance(value, Cidr):
        return value
    text = text_of(value)
    try:
        network = parse_range(text)
    except ValueError:
        network = None
    if network is not None and spell(network) == text and "%" not in text:
        return network  # As every stored one is. The checks below are slow.
    if network is None or "%" in text:
        raise ValueError(f"{quoted(text)} is not a CIDR, such as 10.16.0.0/16")
    if "/" not in text:
        raise ValueError(f"{text} has no prefix length; for this one address, write {network}")
    if ipaddress.ip_interface(text).ip != network.network_address:
        raise ValueError(f"{text} has host bits set; did you mean {network}?")
    return network


def _destination(value: object) -> Destination:
    if isinstance(value, str) and value.strip().lower().startswith("pl-"):
        return _pattern("pl-[0-9a-f]{8,17}", "a prefix list's ID")(value)
    return parse_cidr(value)


def _tag_text(value: object) -> str:
    # `cost-center: 42` has one reading. `version: 1.10` and `on: yes` have lost theirs.
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, str):
        raise ValueError(f"{quoted(value)} is not text; quote it")
    if len(value) > 256:
        raise ValueError("a tag's value has 256 characters at most")
    return value


def _few(tags: object) -> object:
    if isinstance(tags, dict) and len(tags) > MAX_TAGS:
        raise ValueError(f"{len(tags)} tags are too many; the limit is {MAX_TAGS}")
    return tags


def _writable(tags: dict[str, str]) -> dict[str, str]:
    for key in tags:
        if not 0 < len(key) <= 128:
            raise ValueError(f"the key {quoted(key)} must have 1 to 128 characters")
        if key.lower().startswith(("aws:", f"{GROUP}/", "services.k8s.aws/")):
            raise ValueError(f"the key {quoted(key)} has a reserved prefix; choose another")
    return tags


_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = r"([0-9]+(?:\.[0-9]+)?) ?(ms|s|m|h|d) ?"


def _duration(value: object, days: int = 30) -> float:
    text = str(value).strip().lower()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        text += "s"
    if len(text) > 32 or not re.fullmatch(f"({_SPAN})+", text):
        raise ValueError(f"{quoted(value)} is not a duration, such as 90s, 5m or 1h30m")
    seconds: float = sum(float(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, text))
    if not 1 <= seconds <= days * 86400:
        raise ValueError(f"{quoted(value)} is not between 1s and {days}d")
    return seconds


def _time(value: object) -> int:
    """Return seconds since the epoch. A time with no zone is in UTC."""
    try:
        time = datetime.fromisoformat(str(value).strip().upper())
        seconds = int(time.replace(tzinfo=time.tzinfo or UTC).timestamp())
        spell_time(seconds)
    except (ValueError, OverflowError):
        raise ValueError(f'{quoted(value)} is not a time, such as "2027-03-01T00:00:00Z"') from None
    return seconds


def spell_time(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def _ports(value: object) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,5})(?:\s*-\s*([0-9]{1,5}))?\s*", str(value))
    low, high = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
    if not low <= high <= 65535:
        raise ValueError(f"{quoted(value)} is not a port or a range, such as 5432 or 1024-65535")
    return low, high


def spell_ports(ports: tuple[int, int]) -> str:
    return "-".join(map(str, dict.fromkeys(ports)))


_INT_OR_STRING = {"x-kubernetes-int-or-string": True}
REGION_PATTERN = "[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2}"
_LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_TARGET = f"({'|'.join(TARGET_KINDS)})-[0-9a-f]{{8,17}}"
_TABLE = f"rtb-[0-9a-f]{{8,17}}|{_LABEL}"
_SERVICE = r"([a-z]+(\.[a-z0-9-]+){2,4}\.)?(s3|dynamodb|s3express)"

VpcId = Annotated[str, *_id("vpc", "a VPC's ID")]
ConnectionId = Annotated[str, *_id("pcx", "a peering connection's ID")]
TableId = Annotated[str, *_id("rtb", "a route table's ID")]
GroupId = Annotated[str, *_id("sg", "a security group's ID")]
SubnetId = Annotated[str, *_id("subnet", "a subnet's ID")]
TargetId = Annotated[
    str, *_matching(_TARGET, f"a target's ID; those start with {'-, '.join(TARGET_KINDS)}-", 40)
]
Region = Annotated[str, *_matching(REGION_PATTERN, "a region, such as us-west-2", 40)]
_UID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
ClusterId = Annotated[
    str, *_matching(_UID, "a cluster's ID, which is the UID of its namespace kube-system", 60)
]
Label = Annotated[
    str,
    BeforeValidator(
        _pattern(_LABEL, "a name of up to 63 lower-case letters, digits and dashes", fold=False)
    ),
    WithJsonSchema({"type": "string", "maxLength": 63, "pattern": f"^{_LABEL}$"}),
]
ObjectName = Annotated[
    str,
    BeforeValidator(_pattern("[a-z0-9][-.a-z0-9]{0,252}", "an object's name", fold=False)),
    WithJsonSchema({"type": "string", "minLength": 1, "maxLength": 253}),
]
KindName = Annotated[
    str,
    BeforeValidator(_pattern("[A-Z][A-Za-z0-9]{0,62}", "a kind, such as VpcPeering", fold=False)),
    WithJsonSchema({"type": "string", "maxLength": 63, "pattern": "^[A-Z][A-Za-z0-9]*$"}),
]
NamespacePattern = Annotated[
    str,
    BeforeValidator(_pattern("[-a-z0-9*]{1,63}", "a namespace, or a pattern such as shop-*")),
    WithJsonSchema({"type": "string", "maxLength": 63, "pattern": r"^\s*(?i:[-a-z0-9*]+)\s*$"}),
]
TableName = Annotated[str, *_matching(_TABLE, "a table's name or ID", 63)]
Service = Annotated[
    str, *_matching(_SERVICE, "s3, dynamodb, s3express or the full name of one of them", 80)
]
AccountId = Annotated[
    str,
    BeforeValidator(_account),
    WithJsonSchema(
        {
            **_INT_OR_STRING,
            "maxLength": 20,
            "x-kubernetes-validations": [
                {
                    "rule": "type(self) == int ? self >= 100000000000 && self <= 999999999999"
                    " : self.matches('^ *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$')",
                    "message": "must be a 12-digit account ID; quote it, to keep a leading zero",
                }
            ],
        }
    ),
]
CidrField = Annotated[
    Cidr,
    PlainValidator(parse_cidr),
    PlainSerializer(spell),
    WithJsonSchema(
        {
            "type": "string",
            "maxLength": 49,
            "x-kubernetes-validations": [
                {
                    "rule": "isCIDR(self.trim())"
                    " && cidr(self.trim()) == cidr(self.trim()).masked()",
                    "message": "must be a CIDR with no host bits, such as 10.16.0.0/16",
                    "messageExpression": "isCIDR(self.trim())"
                    " ? 'has host bits set; did you mean %s?'"
                    ".format([string(cidr(self.trim()).masked())])"
                    " : 'must be a CIDR, such as 10.16.0.0/16'",
                }
            ],
        }
    ),
]
DestinationField = Annotated[
    Destination,
    PlainValidator(_destination),
    PlainSerializer(spell),
    WithJsonSchema({"type": "string", "maxLength": 49}),
]
Duration = Annotated[float, BeforeValidator(_duration), WithJsonSchema(_INT_OR_STRING)]
Lifetime = Annotated[
    float, BeforeValidator(lambda value: _duration(value, 3650)), WithJsonSchema(_INT_OR_STRING)
]
Time = Annotated[
    int,
    PlainValidator(_time),
    PlainSerializer(spell_time),
    WithJsonSchema({"type": "string", "maxLength": 40, "pattern": r"^\s*[0-9]{4}"}),
]
PortRange = Annotated[
    tuple[int, int],
    PlainValidator(_ports),
    PlainSerializer(spell_ports),
    WithJsonSchema(_INT_OR_STRING),
]
_ZONE = r"(\*|[a-z0-9_*][-a-z0-9_*]*(\.[-a-z0-9_*]+)*)\.?"
ZonePattern = Annotated[
    str,
    *_matching(_ZONE, "a zone's name, or a pattern such as *.internal", 255),
    AfterValidator(lambda name: name.rstrip(".")),
]
TagPatterns = Annotated[
    dict[str, Annotated[str, BeforeValidator(_tag_text)]],
    BeforeValidator(_few),
    WithJsonSchema(
        {"type": "object", "maxProperties": MAX_TAGS, "additionalProperties": _INT_OR_STRING}
    ),
]
Tags = Annotated[TagPatterns, AfterValidator(_writable)]
