"""Parse each version of an object once. Crossplane sends the same ones call after call."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf.struct_pb2 import Struct

T = TypeVar("T")

MAX_BYTES = 4 * 1024 * 1024  # Of the objects as they were sent.


class Parsed:
    """The latest results, which their users must not change."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._room = max_bytes
        self._results: OrderedDict[tuple[object, bytes], tuple[int, Any]] = OrderedDict()

    def __call__(self, reader: Callable[[Struct], T], struct: Struct) -> T:
        sent = struct.SerializeToString(deterministic=True)
        key = (reader, hashlib.sha256(sent).digest())
        if key in self._results:
            self._results.move_to_end(key)
            known: T = self._results[key][1]
            return known
        result = reader(struct)
        self._results[key] = (len(sent), result)
        self._room -= len(sent)
        while self._room < 0:
            self._room += self._results.popitem(last=False)[1][0]
        return result


once = Parsed()
