"""Flags whose values are checked like the API's fields."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from pydantic import TypeAdapter, ValidationError

from function.api.settings import RouteWriter

F = TypeVar("F", bound=Callable[..., Any])


class Field(click.ParamType[str]):
    """A flag's value, checked as the API's field of that type is."""

    def __init__(self, name: str, type_: Any) -> None:
        self.name = name
        self._adapter: TypeAdapter[str] = TypeAdapter(type_)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            self.fail(error.errors()[0]["msg"].removeprefix("Value error, "), param, ctx)


def route_writer(default: str) -> Callable[[F], F]:
    return click.option(
        "--route-writer",
        type=click.Choice([writer.value for writer in RouteWriter], case_sensitive=False),
        metavar="ACK|Controller",
        help="What adds routes to existing route tables: ACK, or the route controller."
        f" Default: {default}.",
    )
