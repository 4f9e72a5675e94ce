"""Flags whose values are checked like the API's fields."""

from typing import Any

import click
from pydantic import TypeAdapter, ValidationError


class Field(click.ParamType[str]):
    """A flag's value, checked as the API's field of that type is."""

    def __init__(self, name: str, type_: Any) -> None:
        self.name = name
        self._adapter: TypeAdapter[str] = TypeAdapter(type_)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            fault = error.errors()[0]
            self.fail(str(fault.get("ctx", {}).get("error", fault["msg"])), param, ctx)
