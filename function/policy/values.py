"""What the rules are given: a VPC, and the peerings that share it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from function.api.common import Selector
from function.api.objects import Address
from function.topology.model import End, Table, Vpc
from function.topology.ranges import Cidr

OWN_NAMESPACE = "own"  # A scope of peerings. Any other is a peer VPC's ID.


class Peering(NamedTuple):
    """A user of a connection, and the routes that it asks for."""

    namespace: str
    name: str
    age: tuple[float, str, str]  # The oldest sorts first.
    connection: str | None
    owner: Address | None = None
    peer: End | None = None  # As it says itself.
    local: bool = True  # False: it is the peering of the connection's other VPC.
    owns: bool = False
    accepts: bool = False
    joined: bool = False  # It came to a connection that was there.
    ended: bool = False
    deleting: bool = False

    key: tuple[str, str] | None = None  # That of the route set that asks, if one does.
    destinations: tuple[Cidr, ...] = ()
    tables: frozenset[str] = frozenset()
    selector: Selector | None = None  # What chose the tables. It may match others by now.
    changed: int = 0  # When it last asked for something else.
    # Whether a route may have been in a table before the peering asked for it.
    may_predate: Callable[[str, Cidr], bool] = lambda table, cidr: True


@dataclass(frozen=True)
class SharedVpc:
    """A VPC, and who has what in it.

    Attributes:
        owned_tables: Those that a peering has created.
        maker: Tells from a resource's tags which XR of this cluster made it.
        peerings: Returns some, among which are all those of a scope. None is all of the VPC's.
    """

    vpc: Vpc
    routes_per_table: int
    owned_tables: frozenset[str]
    maker: Callable[[Mapping[str, str]], Address | None]
    peerings: Callable[[str | None], Iterable[Peering]]

    def tenants(self, scope: str | None = None) -> list[Peering]:
        """Return this VPC's own peerings, or at least a scope's, oldest first."""
        own = (each for each in self.peerings(scope) if each.local and not each.deleting)
        return sorted(own, key=lambda each: each.age)

    def why_skipped(self, table: Table) -> str | None:
        """Return who else manages a table, as far as AWS tells. No route is added to it."""
        if table.gateway:
            return f"the gateway {table.gateway} uses it"
        return "another peering owns it" if table.id in self.owned_tables else None
