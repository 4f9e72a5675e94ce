"""Gateway endpoints. Each owns its associations, so no table ever lists its route."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from function.api import common
from function.api.status import Condition, Reason
from function.compose import ack, clusters, lifecycle
from function.compose.call import VpcView
from function.compose.desired import DesiredEndpoint
from function.compose.result import Changes
from function.state import keys
from function.state.objects import ObservedEndpoint
from function.text import listed
from function.topology.model import Endpoint


class Wanted(NamedTuple):
    spec: common.Endpoint
    tables: frozenset[str]
    waiting: str | None = None  # A table that it should be on, but which has no ID yet.
    keep: frozenset[str] = frozenset()  # Tables that it stays on, if it is on them.


class _Found(NamedTuple):
    """What exists of a wanted endpoint."""

    service: str
    observed: ObservedEndpoint | None
    tagged: str | None
    seen: Endpoint | None
    served: Mapping[str, Endpoint]  # Tables that have another's endpoint, and need no second.


def plan(
    view: VpcView, wanted: Sequence[Wanted], tags: Mapping[str, str]
) -> tuple[Changes, Condition]:
    """Return what becomes of the endpoints, and the EndpointsReady condition."""
    found = [(one, _find(view, one.spec)) for one in wanted]
    services = [one.spec.short_name for one in wanted]
    changes = Changes.of(*(_plan(view, *pair, tags) for pair in found))
    for service, observed in view.call.composed.endpoints.items():
        if service not in services:
            changes.add(_leave(view, keys.endpoint_key(service), observed))
    ready = Condition(True, Reason.AVAILABLE, f"{listed(services)}: available in every table")
    if not wanted:
        ready = Condition(True, Reason.NO_ENDPOINTS, "no gateway endpoint is asked for")
    return changes, next(filter(None, (_trouble(view, *pair) for pair in found)), ready)


def _find(view: VpcView, spec: common.Endpoint) -> _Found:
    observed, live = view.call.composed.endpoints.get(spec.short_name), view.vpc.live_endpoints
    service = observed.service if observed else spec.service_name(view.region)
    same = [e for e in live.values() if e.service == service]
    tagged = next((e.id for e in same if view.owns(e.tags)), None)
    seen = live.get((observed and observed.known_id) or tagged or "")
    served = {table: e for e in same if e is not seen for table in e.tables}
    return _Found(service, observed, tagged, seen, served)


def _plan(view: VpcView, wanted: Wanted, found: _Found, tags: Mapping[str, str]) -> Changes:
    service, observed, tagged, seen, served = found
    tables = (wanted.tables - served.keys()) | _staying(view, wanted, found)
    if not (observed or tagged) and (wanted.waiting or not tables):
        return Changes()
    owner, short = view.call.owner, wanted.spec.short_name
    key = keys.endpoint_key(short)
    if (instead := ack.unusable(view, key, observed, tagged)) is not None:
        return instead
    name = f"{owner.namespace}/{owner.name}-{short}".lstrip("/")
    cluster = clusters.of(view, seen.id if seen else None, observed)
    own = lifecycle.own_tags(view, name, {k: v for k, v in tags.items() if k != "Name"}, cluster)
    drifted = bool(
        observed
        and seen
        and (seen.tables != set(observed.tables) or ack.lacks(seen.tags, observed.tags))
    )
    common = ack.owned(view, owner.object_name(key), observed, tagged, own, drifted=drifted)
    tables = seen.tables if seen and common.adopt else tables
    return Changes({key: DesiredEndpoint(common, service, tables, wanted.spec.policy)})


def _staying(view: VpcView, wanted: Wanted, found: _Found) -> set[str]:
    """Return the tables that the endpoint is on, and that nothing shows it should leave."""
    observed, seen = found.observed, found.seen
    before = {*(observed.tables if observed else ()), *(seen.tables if seen else ())}
    unknown = before - view.vpc.tables.keys()
    if view.live and seen:
        unknown &= seen.tables
    return unknown | (before & wanted.keep)


def _leave(view: VpcView, key: str, observed: ObservedEndpoint) -> Changes:
    if observed.id is None or observed.id in view.vpc.live_endpoints:
        return lifecycle.let_go(view.call, key, observed, retain=view.call.declared_orphan)
    if lifecycle.has_vanished(view, observed):
        return lifecycle.let_go(view.call, key, observed, retain=True)
    return Changes(wake=view.call.settings.poll_interval)


def _trouble(view: VpcView, wanted: Wanted, found: _Found) -> Condition | None:
    what, observed = f"the {wanted.spec.short_name} endpoint", found.observed
    if wanted.waiting:
        return Condition(False, Reason.WAITING_FOR_TABLES, f"{what} waits for {wanted.waiting}")
    if not wanted.tables:
        message = f"{what} has no route table to serve; check its routeTables or routeTableSelector"
        return Condition(False, Reason.NO_TABLES, message)
    if failure := lifecycle.failure(view, observed, f"set up {what}", Reason.WRITE_FAILED):
        return failure
    mine = found.seen if observed and observed.id else None
    missing = [t for t in sorted(wanted.tables) if not _serves(view, found.served.get(t, mine), t)]
    message = f"waiting for {what} to be available in {listed(missing)}"
    return Condition(False, Reason.WAITING_FOR_ENDPOINTS, message) if missing else None


def _serves(view: VpcView, endpoint: Endpoint | None, table_id: str) -> bool:
    if endpoint is None or endpoint.state != "available" or table_id not in endpoint.tables:
        return False
    if not view.live:
        return True  # ACK does not refresh a table's status when an endpoint joins it.
    table = view.vpc.tables.get(table_id)
    routes = table.aws_routes if table else ()
    return any(seen.active and seen.route.goes_to(endpoint.id) for seen in routes)
