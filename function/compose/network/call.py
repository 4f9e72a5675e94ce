"""A network's call, and what it needs to see."""

from dataclasses import replace

from function import api
from function.api.errors import parse
from function.api.network import NetworkSpec
from function.api.status import ConditionType, NetworkStatus
from function.clock import GRACE, Moment
from function.compose import needs
from function.compose.call import Call, NetworkCall
from function.topology.model import End
from function.topology.questions import Query

_PEERINGS_EVERY = 4  # Polls. Refused peerings have no label, so all of the cluster's are listed.
_MOST_ROWS = (
    5000  # Of tables in its peerings' statuses, which that listing holds: about a megabyte.
)


def of(base: Call, value: object, path: str) -> NetworkCall:
    """Return the call, or raise InvalidError."""
    spec = parse(NetworkSpec, value, at=path)
    return NetworkCall(**vars(replace(base, namespace=spec.ack_namespace)), spec=spec)


def _is_crowded(call: NetworkCall) -> bool:
    """Tell whether the VPC has more routes than a listing of its peerings should carry."""
    status = call.past.status
    if not isinstance(status, NetworkStatus):
        return False
    connected = sum(member.peering_id is not None for member in status.peerings)
    return connected * len(status.route_tables) > _MOST_ROWS


def _only_watches(call: NetworkCall) -> bool:
    """Tell whether it has nothing to write, while the route controller has routes to add."""
    status = call.past.status
    tables = status.route_tables if isinstance(status, NetworkStatus) else ()
    return (
        needs.is_settled(call)
        and not (call.composed.by_key or call.spec.gateway_endpoints)
        and not all(table.routed or table.skipped for table in tables)
    )


def _has_long_governed(call: NetworkCall, time: Moment) -> bool:
    """Tell whether it is known to be its VPC's oldest network. Only a restore can change that."""
    verdict = call.past.conditions.get(ConditionType.ADMITTED)
    since = call.past.since.get(ConditionType.ADMITTED, 0)
    return bool(verdict and verdict.status and time.reached(since + GRACE))


def needs_of(call: NetworkCall, time: Moment) -> needs.Needs:
    spec, connections = call.spec, call.neighbours.connections
    keys = {needs.CONNECTIONS + spec.vpc_id}
    due = time.read() // call.settings.poll_interval % _PEERINGS_EVERY == 0
    if due or not _has_long_governed(call, time):
        keys.add(needs.NETWORKS)
    if (due and not _is_crowded(call)) or call.past.status is None:
        keys |= {f"{needs.PEERINGS}{kind}/{spec.vpc_id}" for kind in (api.PEERING, api.CLAIMED)}
    if spec.access or (isinstance(call.past.status, NetworkStatus) and call.past.status.grants):
        keys |= {needs.GRANT_KIND, *[needs.GRANTS + spec.vpc_id] * bool(call.neighbours.grant_kind)}
    selectors = [
        spec.route_table_selector,
        *(e.route_table_selector for e in spec.gateway_endpoints),
    ]
    tenants = (obj.request.selector for obj in connections if obj.record.source.vpc == spec.vpc_id)
    selectors = needs.of_subnets((*selectors, *tenants))
    # A network sees an acceptance for its tenants, so it is in a hurry whenever one waits.
    waiting = any(obj.record.state is None for obj in connections)
    age = needs.max_age(call, waiting=waiting, patient=_only_watches(call))
    query = Query(End(spec.vpc_id, spec.region, spec.account_id), age, bool(selectors))
    return needs.Needs(keys, query, selectors)
