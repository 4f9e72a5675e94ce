"""The keys of a command's JSON, from its models and the docstrings of their fields."""

import dataclasses
import enum
import typing
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from tests.references.texts import codes, docstrings, table

_MOST_CHOICES = 6  # A longer list has a table of its own in the manual.


def _keys(model: type) -> Iterator[tuple[str, Any, str]]:
    """Yield each key, its type and its text."""
    own = [cls for cls in reversed(model.__mro__) if cls.__module__.startswith("function.")]
    texts = {name: text for cls in own for name, text in docstrings(cls).items()}
    if issubclass(model, BaseModel):
        fields = {
            n: (f.alias, f.annotation) for n, f in model.model_fields.items() if not f.exclude
        }
    else:
        fields = {each.name: (each.name, each.type) for each in dataclasses.fields(model)}
    for name, (key, type_) in fields.items():
        text = texts.get(name, "")
        if isinstance(type_, enum.EnumType) and len(type_) <= _MOST_CHOICES and not text:
            text = f"One of {codes(type_)}."
        yield key + "[]" * (typing.get_origin(type_) is tuple), type_, text


def _inner(type_: Any) -> type | None:
    if isinstance(type_, type) and (
        issubclass(type_, BaseModel) or dataclasses.is_dataclass(type_)
    ):
        return type_
    return next(filter(None, map(_inner, typing.get_args(type_))), None)


def _places(model: type, path: str) -> Iterator[tuple[type, str]]:
    yield model, path
    for key, type_, _ in _keys(model):
        if inner := _inner(type_):
            yield from _places(inner, f"{path}.{key}")


def of(root: type, listed: dict[type, str]) -> str:
    """Return a row for each model, but for those that are listed elsewhere, with a link there."""
    paths: dict[type, list[str]] = {}
    skipped: tuple[str, ...] = ()
    for model, path in _places(root, ""):
        if not path.startswith(skipped):
            paths.setdefault(model, []).append(path or ".")
            skipped += (f"{path}.",) * (model in listed)

    def cell(model: type) -> str:
        keys = list(_keys(model))
        plain = codes(key for key, _, text in keys if not text)
        return "<br>".join(
            filter(None, (plain, *(f"`{k}`: {text}" for k, _, text in keys if text)))
        )

    rows = ((codes(at), listed.get(model) or cell(model)) for model, at in paths.items())
    return table(("In `-o json`", "Keys"), rows)
