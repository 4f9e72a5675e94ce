"""Faults that are looked for before a value is validated, by its shape alone."""

import typing
from collections.abc import Iterator
from typing import Any

from annotated_types import MaxLen
from pydantic import BaseModel

from function.api.fields import Model

Path = tuple[str | int, ...]

_MAX_FIELDS = 100
WIDENS = (
    "is empty, which would mean no limit at all; give it a value, or leave it out if you mean that"
)


def inner_model(annotation: Any) -> type[BaseModel] | None:
    """Return the model that a field holds, directly or in a list."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(inner_model, typing.get_args(annotation))), None)


def faults(model: type[BaseModel], value: object, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Yield where a value is too long, or empty in a way that would widen it, and the cause.

    pydantic counts only a list's valid entries, so it would describe every bad one of a huge list.
    """
    if not (isinstance(value, dict) and issubclass(model, Model)):
        return
    if len(value) > _MAX_FIELDS:
        yield path, f"has {len(value)} fields; the limit is {_MAX_FIELDS}"
        return
    yield from (((*path, key), WIDENS) for key in model.widening(value))
    fields = {field.alias: field for field in model.model_fields.values()}
    for key in filter(fields.get, value):
        item, inner = value[key], inner_model(fields[key].annotation)
        most = next((r.max_length for r in fields[key].metadata if isinstance(r, MaxLen)), None)
        if most and isinstance(item, list) and len(item) > most:
            yield (*path, key), f"has too many entries; the limit is {most}"
        elif inner and most and isinstance(item, list):
            for index, entry in enumerate(item):
                yield from faults(inner, entry, (*path, key, index))
        elif inner:
            yield from faults(inner, item, (*path, key))
