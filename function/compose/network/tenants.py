"""What a network's status says of its VPC's peerings and connections."""

from collections.abc import Iterator, Sequence

from function.analysis.words import commands
from function.api.status import Member, NetworkStatus, Ownerless
from function.compose.call import VpcView
from function.policy import capacity, sharing
from function.policy.admission import Ruling
from function.policy.values import Peering
from function.topology.model import State
from function.topology.ranges import Cidr, inside

_MAX_REFUSED = 100
_LISTING_LAG = 30


def _last(view: VpcView) -> NetworkStatus | None:
    return status if isinstance(status := view.call.past.status, NetworkStatus) else None


def members(view: VpcView, rulings: Sequence[Ruling]) -> tuple[Member, ...]:
    """Return the peerings, with those that were refused before they made a request."""
    requesting = (
        Member(
            namespace=each.namespace,
            name=each.name,
            peering_id=each.connection,
            admitted=refusal is None,
            reason=refusal.reason if refusal else None,
            message=refusal.message if refusal else None,
        )
        for each, _, refusal in rulings
    )
    refused = view.call.neighbours.refused
    if refused is None:
        before = last.peerings if (last := _last(view)) else ()
        refused = tuple(member for member in before if not (member.admitted or member.peering_id))
    members = {(m.namespace, m.name): m for m in (*refused[:_MAX_REFUSED], *requesting)}
    return tuple(members[key] for key in sorted(members))


def routable(view: VpcView, ruling: Ruling) -> list[Cidr]:
    """Return those of a peering's ranges that policy allows and AWS confirms."""
    peering, settings = ruling.peering, view.call.settings
    seen = view.vpc.connections.get(peering.connection or "")
    served = settings.manage_routes and settings.serves(peering.namespace)
    if ruling.refusal or not (served and seen and seen.state is State.ACTIVE):
        return []
    return [cidr for cidr in peering.destinations if inside(cidr, seen.far(view.vpc.id).cidrs)]


def across_namespaces(view: VpcView) -> Iterator[str]:
    """Describe the peerings that use another namespace's connection."""
    by_id: dict[str | None, list[Peering]] = {}
    for each in view.shared.tenants():
        by_id.setdefault(each.connection, []).append(each)
    for id_, users in by_id.items():
        if id_ and (first := sharing.first(users)):
            for who in sharing.guests(view.shared, id_, first.namespace, users):
                yield (
                    f"the peering {who} uses {id_} of {first.namespace}/{first.name}; to forbid"
                    " that, set allowConnectionSharing to false"
                )


def ownerless(view: VpcView) -> tuple[Ownerless, ...]:
    before = last.ownerless_connections if (last := _last(view)) else ()
    since = {each.peering_id: each.since for each in before}
    return tuple(
        Ownerless(peering_id=id_, made_by=str(owner), since=since.get(id_) or view.now)
        for id_, owner in capacity.ownerless(view.shared).items()
    )


def abandoned(view: VpcView, connections: Sequence[Ownerless]) -> Iterator[str]:
    """Describe the connections that have had no owner for longer than a listing can lag."""
    for each in connections:
        if view.time.reached(each.since + _LISTING_LAG):
            id_ = each.peering_id
            yield (
                f"{id_} is {view.vpc.connections[id_].state}, but the peering {each.made_by} that"
                " made it is gone; have a peering take it over with takeOwnership, or delete it: "
                + commands.delete_connection(view.region, id_)
            )
