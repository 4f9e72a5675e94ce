"""Read protobuf Structs quickly, and without inserting the keys that are looked up."""

import hashlib
import threading
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached
from google._upb._message import SetAllowOversizeProtos
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct, Value
from pydantic_core import to_json

# protobuf refuses a whole request if any object in it is nested 33 deep, as one tenant can arrange.
# It has no public way to lift that limit, so its major version is pinned.
SetAllowOversizeProtos(True)

T = TypeVar("T")

_EMPTY, _NULL = Struct(), Value()
_PARSED_BYTES = 4 * 1024 * 1024  # Of the objects as they are sent.
_BUILT_BYTES = 2 * 1024 * 1024  # Also as sent. In memory, Structs take about seven times that.
_MAX_DEPTH = 64  # Deeper than anything valid, and well within Python's stack.


def to_python(value: Value, depth: int = 0) -> Any:
    if text := value.string_value:  # Most values are text, and asking for the kind is slower.
        return text
    kind = value.WhichOneof("kind")
    if kind == "string_value":
        return ""
    if depth > _MAX_DEPTH:
        return "..."
    if kind == "struct_value":
        return to_dict(value.struct_value, (), depth + 1)
    if kind == "list_value":
        return [to_python(item, depth + 1) for item in value.list_value.values]
    if kind == "number_value":
        # Integers cross a Struct as floats.
        number = value.number_value
        return int(number) if number.is_integer() else number
    return value.bool_value if kind == "bool_value" else None


def to_dict(struct: Struct, skip: Container[str] = (), depth: int = 0) -> dict[str, Any]:
    fields = struct.fields
    return {key: to_python(fields[key], depth) for key in fields if key not in skip}


def child(struct: Struct, *path: str) -> Struct:
    """Return the Struct at a path, or an empty one. It is only to be read."""
    for key in path:
        if (value := struct.fields.get(key)) is None:
            return _EMPTY
        struct = value.struct_value
    return struct


def children(struct: Struct, key: str) -> Iterator[Struct]:
    """Return the Structs of a list. They are only to be read."""
    return (value.struct_value for value in struct.fields.get(key, _NULL).list_value.values)


def text(struct: Struct, key: str) -> str:
    return struct.fields.get(key, _NULL).string_value


def to_object(struct: Struct, skip: Container[str] = ()) -> dict[str, Any]:
    """Return an object, less its managedFields and the named fields of spec and status."""
    return {
        "kind": text(struct, "kind"),
        "metadata": to_dict(child(struct, "metadata"), ("managedFields",)),
        "spec": to_dict(child(struct, "spec"), skip),
        "status": to_dict(child(struct, "status"), skip),
    }


def digest(message: Message) -> bytes:
    return hashlib.sha256(message.SerializeToString(deterministic=True)).digest()


_parsed = LRUCache[tuple[object, bytes], tuple[int, Any]](_PARSED_BYTES, lambda kept: kept[0])
_lock = threading.Lock()  # A large call runs in a thread.


def once(reader: Callable[[Struct], T], struct: Struct, size: int | None = None) -> T:
    """Parse each version of an object once. The result is shared, and must not be changed.

    Args:
        size: The bytes that it counts as in the cache, if not as many as were sent.
    """
    sent = struct.SerializeToString(deterministic=True)
    key = (reader, hashlib.sha256(sent).digest())
    with _lock:
        kept = _parsed.get(key)
    if kept is None:
        kept = size or min(len(sent), _PARSED_BYTES), reader(struct)
        with _lock:
            _parsed[key] = kept
    return cast(T, kept[1])


@cached(LRUCache(_BUILT_BYTES, Struct.ByteSize), key=to_json, lock=_lock)
def of(value: Mapping[str, Any]) -> Struct:
    """Return a value as a Struct, which is shared. Building one is the slowest part of a call."""
    struct = Struct()
    struct.update(value)  # The SDK's dict_to_struct is several times slower.
    return struct
