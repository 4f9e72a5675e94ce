"""Choose address ranges for made-up VPCs."""

import itertools
from collections.abc import Iterable, Sequence
from ipaddress import ip_network

from function.topology.ranges import Cidr, overlaps

_POOLS = [ip_network(p) for p in ("10.0.0.0/8", "172.16.0.0/12", "100.64.0.0/10", "2600:1f14::/32")]
# By IP version: the widest and the narrowest range that AWS gives a VPC, and a usual one.
_SIZES = {4: (16, 28, 16), 6: (44, 60, 56)}
_MAX_TRIES = 4096


def holding(cidrs: Iterable[Cidr]) -> list[Cidr]:
    """Return ranges that AWS would give a VPC, and that hold these if any can."""
    ranges: list[Cidr] = []
    for cidr in sorted(cidrs, key=lambda c: (c.version, c.prefixlen)):
        widest, narrowest, _ = _SIZES[cidr.version]
        length = min(max(cidr.prefixlen, widest), narrowest)
        fitted = ip_network(f"{cidr.network_address}/{length}", strict=False)
        if not overlaps(fitted, ranges):
            ranges.append(fitted)
    return ranges


def widest(cidr: Cidr) -> Cidr:
    """Return the range of a usual VPC around a narrower one."""
    return cidr.supernet(new_prefix=min(cidr.prefixlen, _SIZES[cidr.version][2]))


class Ranges:
    """Hands out ranges that overlap nothing taken."""

    def __init__(self, *taken: Cidr) -> None:
        self._taken = list(taken)

    def new(self, version: int, preferred: Sequence[Cidr] = ()) -> Cidr:
        _, narrowest, usual = _SIZES[version]
        pools = [p for p in (*preferred, *_POOLS) if p.version == version and p.prefixlen > 0]
        for pool in pools:
            # A few ranges fit even in a narrow pool.
            length = min(max(usual, pool.prefixlen + 2), narrowest)
            candidates: Iterable[Cidr] = pool.subnets(new_prefix=length)
            for cidr in itertools.islice(candidates, _MAX_TRIES):
                if not overlaps(cidr, self._taken):
                    self._taken.append(cidr)
                    return cidr
        # With every pool taken, the function is left to report the overlap.
        return ip_network("10.0.0.0/16" if version == 4 else "2600:1f14::/56")
