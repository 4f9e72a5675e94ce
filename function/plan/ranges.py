"""Comparisons of address ranges that may be of either family."""

from collections.abc import Iterable

from function.api.fields import Cidr


def overlap(a: Cidr, b: Cidr) -> bool:
    if a.version != b.version:
        return False
    shift = a.max_prefixlen - min(a.prefixlen, b.prefixlen)
    return int(a.network_address) >> shift == int(b.network_address) >> shift


def inside(cidr: Cidr, ranges: Iterable[Cidr]) -> bool:
    return any(cidr.prefixlen >= wide.prefixlen and overlap(cidr, wide) for wide in ranges)


def order(cidr: Cidr) -> tuple[int, int, int]:
    return cidr.version, int(cidr.network_address), cidr.prefixlen


def listed(items: Iterable[object], most: int = 5) -> str:
    """Return items for a message."""
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
