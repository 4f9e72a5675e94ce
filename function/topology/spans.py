"""Sets of ports and of addresses, kept as spans so that a /16 costs no more than one address."""

import bisect
import ipaddress
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from function.topology.ranges import Cidr

_V6 = 1 << 129  # Added to an IPv6 address, so that one set can hold both families.


@dataclass(frozen=True, slots=True, order=True)
class Spans:
    edges: tuple[int, ...] = ()  # Ascending. A span runs from one edge up to, not with, the next.

    @classmethod
    def between(cls, first: int, last: int) -> "Spans":
        return cls((first, last + 1) if first <= last else ())

    @classmethod
    def of(cls, *cidrs: Cidr) -> "Spans":
        starts = ((int(c.network_address) + _V6 * (c.version == 6), c) for c in cidrs)
        return cls._joined((at, at + (1 << c.max_prefixlen - c.prefixlen)) for at, c in starts)

    @classmethod
    def union(cls, sets: Iterable["Spans"]) -> "Spans":
        edges = [edge for each in sets for edge in each.edges]
        return cls._joined(zip(edges[::2], edges[1::2], strict=True))

    @classmethod
    def _joined(cls, spans: Iterable[tuple[int, int]]) -> "Spans":
        edges: list[int] = []
        for start, end in sorted(spans):
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], end)
            else:
                edges += start, end
        return cls(tuple(edges))

    def __bool__(self) -> bool:
        return bool(self.edges)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Yield the first and the last member of each span."""
        return zip(self.edges[::2], (end - 1 for end in self.edges[1::2]), strict=True)

    def __or__(self, other: "Spans") -> "Spans":
        if not self.edges or self.edges == other.edges:
            return other
        return self._merge(other, operator.or_) if other.edges else self

    def __and__(self, other: "Spans") -> "Spans":
        if self._is_apart(other):
            return NOTHING
        few, many = (self, other) if len(self.edges) < len(other.edges) else (other, self)
        near = many._near(few)
        return near if len(few.edges) == 2 else few._merge(near, operator.and_)

    def __sub__(self, other: "Spans") -> "Spans":
        if self._is_apart(other):
            return self
        return NOTHING if other._covers(self) else self._merge(other._near(self), operator.gt)

    def _near(self, other: "Spans") -> "Spans":
        """Return the part between another set's ends, so that a large set costs little more."""
        edges, start, end = self.edges, other.edges[0], other.edges[-1]
        if start <= edges[0] and edges[-1] <= end:
            return self
        first, last = bisect.bisect_right(edges, start), bisect.bisect_left(edges, end)
        return Spans((start,) * (first % 2) + edges[first:last] + (end,) * (last % 2))

    def _covers(self, other: "Spans") -> bool:
        """Tell whether this is one span that holds all of another set, as most rules are."""
        a, b = self.edges, other.edges
        return len(a) == 2 and a[0] <= b[0] and b[-1] <= a[1]

    def _is_apart(self, other: "Spans") -> bool:
        a, b = self.edges, other.edges
        return not a or not b or a[-1] <= b[0] or b[-1] <= a[0]

    def _merge(self, other: "Spans", keeps: Callable[[bool, bool], bool]) -> "Spans":
        mine, theirs = set(self.edges), set(other.edges)
        edges: list[int] = []
        in_mine = in_theirs = False
        for edge in sorted(mine | theirs):
            in_mine ^= edge in mine
            in_theirs ^= edge in theirs
            if keeps(in_mine, in_theirs) != len(edges) % 2:
                edges.append(edge)
        return Spans(tuple(edges))

    @property
    def size(self) -> int:
        return sum(self.edges[1::2]) - sum(self.edges[::2])

    @property
    def versions(self) -> frozenset[int]:
        """Of a set of addresses."""
        return frozenset(6 if edge >= _V6 else 4 for edge in self.edges[:1] + self.edges[-1:])

    def cidrs(self) -> list[Cidr]:
        """Return a set of addresses as the fewest ranges."""
        return [
            cidr
            for first, last in self
            for cidr in ipaddress.summarize_address_range(_address(first), _address(last))
        ]


def _address(number: int) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    return ipaddress.IPv6Address(number - _V6) if number >= _V6 else ipaddress.IPv4Address(number)


NOTHING = Spans()
FAMILIES = {4: Spans.between(0, 2**32 - 1), 6: Spans.between(_V6, _V6 + 2**128 - 1)}
ALL_PORTS = Spans.between(0, 65535)
