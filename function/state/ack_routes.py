"""Routes in ACK's spelling."""

from collections.abc import Mapping

from function.api.fields import ack_name
from function.topology.model import DESTINATIONS, TARGETS, Route, SeenRoute, Table
from function.topology.ranges import spell

_UNSPELLED = "OdbNetworkArn"  # ACK has no field for it, and reads such a route with no target.
_ACK = {name: ack_name(name) for name in (*DESTINATIONS, *TARGETS, "State", "Origin")}
_EC2 = {ack: name for name, ack in _ACK.items()}


def read(fields: Mapping[str, str]) -> SeenRoute | None:
    """Return a route of a spec or a status, or None for a `local` one, which ACK ignores."""
    return SeenRoute.parse({_EC2[name]: value for name, value in fields.items() if name in _EC2})


def as_read_back(route: Route) -> Route:
    """Return a route as ACK reads and compares it."""
    unspelled = route.targets and route.targets[0][0] == _UNSPELLED
    return route._replace(targets=()) if unspelled else route


def write(route: Route) -> dict[str, str]:
    fields = ((route.destination_field, spell(route.destination)), *route.targets)
    return {_ACK[name]: value for name, value in fields}


def mirror(table: Table) -> tuple[Route, ...]:
    return tuple(as_read_back(seen.route) for seen in table.routes)
