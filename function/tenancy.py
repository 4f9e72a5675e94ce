"""Turn what is stored into the values that policy judges, for the function and the controller."""

from collections.abc import Callable, Iterable

from function.clock import Moment
from function.policy.values import Peering, SharedVpc
from function.state.keys import TABLE_TAG
from function.state.objects import ObservedConnection
from function.state.owner import ClusterIdentity
from function.state.records import RouteRequest
from function.topology.model import Vpc


def shared_vpc(
    vpc: Vpc,
    routes_per_table: int,
    cluster: ClusterIdentity,
    peerings: Callable[[str | None], Iterable[Peering]],
) -> SharedVpc:
    owned = frozenset(id_ for id_, table in vpc.tables.items() if TABLE_TAG in table.tags)
    return SharedVpc(vpc, routes_per_table, owned, cluster.owner_of, peerings)


def peering(obj: ObservedConnection, vpc: Vpc, time: Moment, *, live: bool = True) -> Peering:
    record = obj.record
    user = Peering(
        obj.namespace,
        obj.owner.name if obj.owner else obj.name,
        obj.age,
        obj.known_id,
        obj.owner,
        record.peer,
        local=record.source.vpc == vpc.id,
        owns=record.owns,
        accepts=record.accepts,
        joined=record.joined,
        ended=obj.has_ended(vpc, time, live=live),
        deleting=obj.deleting,
    )
    return asking(user, obj.request)


def asking(user: Peering, request: RouteRequest) -> Peering:
    return user._replace(
        destinations=request.destinations,
        tables=frozenset(request.tables),
        selector=request.selector,
        changed=request.changed,
        may_predate=request.may_predate,
    )
