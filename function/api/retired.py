"""Fields that stored objects and world files may have, and that mean nothing any more."""

from collections.abc import Mapping
from typing import Any

# By the model that had them. A status or a record needs no row: it ignores what it does not know.
_RETIRED = {
    "NetworkSpec": ("skipPrefixListTables",),
    "Settings": ("routeWriter",),
}


def without_retired(model: type, fields: Mapping[str, Any]) -> dict[str, Any]:
    retired = _RETIRED.get(model.__name__, ())
    return {key: value for key, value in fields.items() if key not in retired}
