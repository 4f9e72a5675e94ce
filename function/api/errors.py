"""Turn a validation failure into a message that names the field and the way out."""

import difflib
from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from function.api import screen
from function.api.fields import quoted

M = TypeVar("M", bound=BaseModel)
_SHOWN = 5


class InvalidError(ValueError):
    """Input that cannot be used.

    Attributes:
        path: Where the first fault is, below the validated value.
        cause: What the message says after that field's name, for a caller that names it otherwise.
    """

    def __init__(self, message: str, path: Sequence[str | int] = (), cause: str = "") -> None:
        super().__init__(message)
        self.path, self.cause = tuple(path), cause


def parse(model: type[M], value: object, *, at: str) -> M:
    """Validate a value that was found at the given path, or raise InvalidError."""
    for path, cause in screen.faults(model, value):
        raise InvalidError(f"{field_name(at, path)}: {cause}", path, cause)
    try:
        return model.model_validate(value)
    except ValidationError as error:
        faults = error.errors(include_url=False)
    # A list whose only item is bad is also reported as too short.
    faults = [f for f in faults if f["type"] != "too_short" or not f["input"]] or faults
    first, *others = faults[:_SHOWN]
    causes = [_cause(model, first)]
    causes += (f"{field_name(at, fault['loc'])}: {_cause(model, fault)}" for fault in others)
    if len(faults) > _SHOWN:
        causes.append(f"and {len(faults) - _SHOWN} more")
    path, cause = first["loc"], "; ".join(causes)
    raise InvalidError(f"{field_name(at, path)}: {cause}", path, cause)


def field_name(root: str, location: Sequence[str | int]) -> str:
    name = root
    for part in location:
        if isinstance(part, str) and part.isprintable() and len(part) <= 60:
            name += f".{part}" if name else part
        else:
            name += f"[{quoted(part)}]"
    return name


def _cause(model: type[BaseModel], fault: ErrorDetails) -> str:
    context = fault.get("ctx", {})
    match fault["type"]:
        case "value_error":
            return str(context["error"])
        case "extra_forbidden":
            return _unknown(model, fault["loc"])
        case "missing":
            return "is required"
        case "too_long":
            return f"has too many entries; the limit is {context['max_length']}"
        case "too_short":
            return "is empty, so nothing would match; add an entry or leave the field out"
        case "tuple_type":
            return f"must be a list, not {quoted(fault['input'])}"
        case "model_type" | "dict_type":
            return f"must be a mapping of fields, not {quoted(fault['input'])}"
    wanted = fault["msg"].replace("Input should", "must").split(", unable")[0]
    return f"{wanted}, not {quoted(fault['input'])}"


def _unknown(model: type[BaseModel], location: Sequence[str | int]) -> str:
    for part in location[:-1]:
        if isinstance(part, str):
            field = next(f for f in model.model_fields.values() if f.alias == part)
            model = screen.inner_model(field.annotation) or model
    known = {str(field.alias).lower(): field.alias for field in model.model_fields.values()}
    close = difflib.get_close_matches(str(location[-1])[:60].lower().replace("_", ""), known, n=1)
    if close:
        return f"unknown field; did you mean {known[close[0]]}?"
    return f"unknown field; the fields here are {', '.join(map(str, known.values()))}"
