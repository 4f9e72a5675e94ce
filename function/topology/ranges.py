"""Address ranges, which may be of either family."""

import functools
import ipaddress
import math
from collections.abc import Collection, Iterable, Iterator

Cidr = ipaddress.IPv4Network | ipaddress.IPv6Network
Destination = Cidr | str  # A string is a prefix list's ID.


class _V4(ipaddress.IPv4Network):
    """A range that works its hash out once. Looking routes up is most of a large VPC's call."""

    def __init__(self, address: object, strict: bool = True) -> None:
        super().__init__(address, strict)
        self._hash = super().__hash__()

    def __hash__(self) -> int:
        return self._hash


@functools.lru_cache(maxsize=32768)
def parse_range(text: str) -> Cidr:
    """Parse a range. One text gives one object, which spares a lookup the slow comparison."""
    try:
        return _V4(text, strict=False)
    except ValueError:
        return ipaddress.ip_network(text, strict=False)


PRIVATE = tuple(
    map(parse_range, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"))
)


def parse_destination(text: str) -> Destination:
    """Parse a destination as AWS or ACK spells it."""
    return text if text.startswith("pl-") else parse_range(text)


@functools.lru_cache(maxsize=32768)
def spell(destination: Destination) -> str:
    """Return a destination as text. A large VPC has the same few in every table."""
    return str(destination)


@functools.lru_cache(maxsize=32768)
def bounds(destination: Destination) -> tuple[float, float]:
    """Return the first and last address, with IPv6 after IPv4. A prefix list may hold any."""
    if isinstance(destination, str):
        return 0, math.inf
    offset = 2**32 * (destination.version == 6)
    return offset + int(destination.network_address), offset + int(destination.broadcast_address)


def overlap(a: Cidr, b: Cidr) -> bool:
    """Two ranges of a family overlap if they agree in every bit of the shorter prefix."""
    differing = int(a.network_address) ^ int(b.network_address)
    shorter = int(a.netmask) & int(b.netmask)
    return (differing & shorter) == 0 and a.version == b.version


def overlaps(cidr: Cidr, ranges: Iterable[Cidr]) -> bool:
    return any(overlap(cidr, other) for other in ranges)


def inside(cidr: Cidr, ranges: Iterable[Cidr]) -> bool:
    return any(cidr.prefixlen >= wide.prefixlen and overlap(cidr, wide) for wide in ranges)


def order(cidr: Cidr) -> tuple[int, int, int]:
    return cidr.version, int(cidr.network_address), cidr.prefixlen


def pieces(cidr: Cidr, cuts: Iterable[Cidr]) -> Iterator[tuple[Cidr, list[Cidr]]]:
    """Split a range until no cut divides a piece. Yield each with the cuts that hold it."""
    near = [cut for cut in cuts if overlap(cut, cidr)]
    if all(cut.prefixlen <= cidr.prefixlen for cut in near):
        yield cidr, near
    else:
        for half in cidr.subnets():
            yield from pieces(half, near)


def without(ranges: Iterable[Cidr], taken: Collection[Cidr]) -> tuple[Cidr, ...]:
    return tuple(piece for cidr in ranges for piece, held in pieces(cidr, taken) if not held)
