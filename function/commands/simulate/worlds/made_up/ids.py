"""Made-up IDs and tags, which are the same on every run."""

import hashlib
from collections.abc import Mapping


def made_up_id(prefix: str, *seeds: object) -> str:
    return f"{prefix}-0{hashlib.sha256(repr((prefix, seeds)).encode()).hexdigest()[:16]}"


def made_up_tags(patterns: Mapping[str, str]) -> dict[str, str]:
    """Return tags that match a selector's."""
    return {key: value.replace("*", "a") for key, value in patterns.items()}
