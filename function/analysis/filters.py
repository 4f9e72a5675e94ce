"""What an ACL and a set of security groups let through."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from function.topology.details import ANY, LAST_NUMBER, Entry, Group, Permission
from function.topology.spans import Spans


class Cell(NamedTuple):
    """Addresses and ports that one entry of an ACL decides."""

    addresses: Spans
    ports: Spans
    allows: bool
    rule: int


def decide(
    entries: Iterable[Entry], protocol: int, addresses: Spans, ports: Spans
) -> Iterator[Cell]:
    """Split some packets by the entry that decides them."""
    undecided = [(addresses, ports)] if addresses and ports else []
    for entry in entries:
        if entry.protocol not in (ANY, protocol):
            continue
        rest = []
        for those, on in undecided:
            if (at := on & entry.ports) and (matched := those & entry.addresses):
                yield Cell(matched, at, entry.allows, entry.number)
                if matched != those:
                    rest.append((those - matched, on))
                if at != on:
                    rest.append((matched, on - at))
            else:
                rest.append((those, on))
        undecided = rest
        if not undecided:
            return
    yield from (Cell(those, on, False, LAST_NUMBER + 1) for those, on in undecided)


def matching(
    groups: Mapping[str, Group], ids: Iterable[str], protocol: int, port: Spans, *, outbound: bool
) -> list[Permission]:
    """Return the rules of some groups that are for a port, whoever they allow on it."""
    known = (groups[id_] for id_ in ids if id_ in groups)
    return [
        rule
        for group in known
        for rule in (group.outbound if outbound else group.inbound)
        if rule.protocol in (ANY, protocol) and rule.ports & port
    ]
