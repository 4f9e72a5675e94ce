"""Read what `terraform show -json` prints. A state holds secrets, so no error quotes a value."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from function.commands.manifests import documents
from function.commands.manifests.documents import ManifestError

MAX_BYTES = 128 << 20

_SMALLER = "keep the peerings in a smaller state"
_SHOW = "`terraform show -json`"
_NAME = r"(?:[A-Za-z_]|[^\x00-\xa0])(?:[A-Za-z0-9_-]|[^\x00-\xa0])*"
_KEY = r'\[(?:[0-9]{1,9}|"(?:[^"\\\x00-\x1f]|\\[^\x00-\x1f])*")\]'
_ADDRESS = re.compile(rf"(?:module\.{_NAME}(?:{_KEY})?\.)*(?!module\.){_NAME}\.{_NAME}(?:{_KEY})?")
_STEP = re.compile(rf"(?P<name>{_NAME}\.{_NAME})(?P<key>{_KEY})?")
_MAX_ADDRESS = 4096


class Resource(BaseModel):
    """One instance of a resource."""

    address: str = Field(max_length=_MAX_ADDRESS)
    mode: Literal["managed", "data"]
    type: str
    values: Annotated[dict[str, Any], BeforeValidator(lambda v: {} if v is None else v)] = {}
    deposed_key: str | None = None  # Set if it was replaced, and is yet to be destroyed.

    @property
    def blocks(self) -> list[str]:
        """The module calls around it, from the outermost, and then itself, all without keys."""
        names = [step["name"] for step in _STEP.finditer(self.address)]
        return [".".join(names[: end + 1]) for end in range(len(names))]

    @property
    def indexes(self) -> Iterator[tuple[str, int]]:
        """Each block with a `count` that it is part of, and its index there."""
        for step in _STEP.finditer(self.address):
            if (key := (step["key"] or "")[1:-1]).isdecimal():
                yield self.address[: step.end("name")], int(key)

    def text(self, attribute: str) -> str:
        value = self.values.get(attribute)
        return value if isinstance(value, str) else ""


@dataclass(frozen=True)
class State:
    file: str
    resources: list[Resource]
    outputs: Mapping[str, Any]


class _Module(BaseModel):
    address: str = ""
    resources: list[Resource] = []
    child_modules: list["_Module"] = []


class _Values(BaseModel):
    root_module: _Module = _Module()
    outputs: dict[str, Any] = {}


class _Shown(BaseModel):
    format_version: str = Field(pattern=r"^[01]\.")
    values: _Values = _Values()


def read(path: str) -> State:
    """Return the state in a file, or on standard input for "-", or raise ManifestError."""
    file, data = documents.contents(path, MAX_BYTES, _SMALLER)
    body = _decoded(file, data)
    if not isinstance(body, dict):
        raise ManifestError(file, f"is not what {_SHOW} prints")
    if "planned_values" in body:
        raise ManifestError(file, f"is a plan, not a state; run {_SHOW} with no plan file")
    if "lineage" in body:
        raise ManifestError(file, f"is a raw state; give what {_SHOW} prints for it")
    try:
        values = _Shown.model_validate(body).values
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][:12]))}: {first['msg']}"
        raise ManifestError(file, f"is not what {_SHOW} prints: {cause}") from None
    resources = list(_managed(file, values.root_module, "values.root_module"))
    if not resources:
        raise ManifestError(file, "the state is empty; check Terraform's folder and workspace")
    return State(file, resources, values.outputs)


def _decoded(file: str, data: bytes) -> object:
    # Not the manifests' parser: it refuses characters that JSON allows, and its errors quote text.
    if not data.strip():
        raise ManifestError(file, f"is empty; check that {_SHOW} succeeded")
    if data.startswith(b"PK\x03\x04"):
        raise ManifestError(file, f"is a saved plan, not a state; give what {_SHOW} prints")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        cause = f"is not JSON at column {error.colno}; give all that {_SHOW} prints, and no more"
        raise ManifestError(f"{file}:{error.lineno}", cause) from None
    except UnicodeDecodeError:
        raise ManifestError(file, "is not UTF-8 or UTF-16; save it as UTF-8") from None
    except MemoryError:
        raise ManifestError(file, f"does not fit in memory; {_SMALLER}") from None
    except (RecursionError, ValueError):
        raise ManifestError(file, "is nested too deeply, or has too long a number") from None


def _managed(file: str, module: _Module, at: str) -> Iterator[Resource]:
    for index, each in enumerate(module.resources):
        if each.mode == "data":
            continue
        # An address is written into code. Early Terraforms left the module out of it.
        if not _ADDRESS.fullmatch(each.address) or not each.address.startswith(module.address):
            cause = "is not a resource's whole address; print the state with Terraform 1.0 or later"
            raise ManifestError(file, f"{at}.resources.{index}.address: {cause}")
        yield each
    for index, child in enumerate(module.child_modules):
        yield from _managed(file, child, f"{at}.child_modules.{index}")
