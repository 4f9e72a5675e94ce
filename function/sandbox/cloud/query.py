"""Filters and paging, shared by the Describe actions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from function.sandbox.cloud.model import AwsError, Shape
from function.sandbox.cloud.request import Request
from function.sandbox.cloud.store import R

MAX_FILTER_VALUES = 200
T = TypeVar("T")


def chosen(request: Request, kind: type[R], parameter: str) -> list[R]:
    """Return the records that a call names by ID, or all if it names none."""
    ids = request.params.get(parameter)
    if not ids:
        return request.all(kind)
    return [request.find(kind, key) for key in dict.fromkeys(ids)]


def describe(
    request: Request,
    key: str,
    records: Sequence[R],
    filters: Mapping[str, Callable[[R], Iterable[str]]],
    render: Callable[[Request, R], Shape],
) -> Shape:
    """Answer a Describe call with one page of the records that pass its filters."""
    given = request.params.get("Filters") or []
    if sum(len(item.get("Values") or ()) for item in given) > MAX_FILTER_VALUES:
        raise AwsError(
            "FilterLimitExceeded",
            f"The maximum number of filter values specified on a call is {MAX_FILTER_VALUES}",
        )
    for item in given:
        read = _reader(request, item["Name"], filters)
        wanted = item.get("Values") or ()
        records = [record for record in records if matches(read(record), wanted)]
    items, more = page(request, records)
    return {key: [render(request, record) for record in items], **more}


def page(
    request: Request, items: Sequence[T], token: str = "NextToken", limit: str = "MaxResults"
) -> tuple[Sequence[T], Shape]:
    """Return the page that a call asks for, and the token of the next if there is one."""
    given = request.params.get(token) or "page-0"
    offset = given.removeprefix("page-")
    if not offset.isdecimal():
        raise AwsError("InvalidPaginationToken", f"The pagination token '{given}' is not valid")
    limits = (int(request.params.get(limit) or 0), request.cloud.page_size)
    end = int(offset) + min(filter(None, limits), default=len(items))
    return items[int(offset) : end], {token: f"page-{end}"} if end < len(items) else {}


def _reader(
    request: Request, name: str, filters: Mapping[str, Callable[[R], Iterable[str]]]
) -> Callable[[R], Iterable[str]]:
    if name == "tag-key":
        return lambda record: request.tags(record.id)
    if name.startswith("tag:"):
        tag = name.removeprefix("tag:")
        return lambda record: [v for k, v in request.tags(record.id).items() if k == tag]
    if name not in filters:
        raise AwsError("InvalidParameterValue", f"The filter '{name}' is invalid")
    return filters[name]


def matches(values: Iterable[str], wanted: Sequence[str]) -> bool:
    # EC2 knows the wildcards * and ?, but not character classes.
    patterns = [item.replace("[", "[[]") for item in wanted if "*" in item or "?" in item]
    return any(v in wanted or any(fnmatchcase(v, p) for p in patterns) for v in values)
