"""Plan one PeeringNetwork: the one writer of a shared VPC's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from function.ack.objects import ObservedConnection
from function.ack.records import Owner
from function.api.common import DeletionPolicy
from function.api.status import (
    ConditionType,
    Member,
    NetworkStatus,
    Phase,
    QuotaUse,
    Reason,
    TableStatus,
)
from function.plan import borrowed, commands, endpoints, link, policy, report, selection
from function.plan.conflicts import Asker, table_load
from function.plan.inputs import Condition, NetworkCall, Site
from function.plan.ledger import Want
from function.plan.outputs import Changes, Plan, RefusalError
from function.plan.owned import aws_lists
from function.plan.ranges import inside
from function.snapshot import End, Snapshot, State

_MAX_REFUSED = 100


def plan(call: NetworkCall, snapshot: Snapshot, now: float) -> Plan:
    """Return what should exist now, and what to report."""
    spec = call.spec
    held = Changes(orphan=spec.deletion_policy is DeletionPolicy.ORPHAN)
    governing = call.neighbours.networks.get(spec.vpc_id)
    if governing and governing.name != call.owner.name:
        message = f"vpcId: the network {governing.name} governs {spec.vpc_id} already; keep one"
        held.add(borrowed.let_go(call))
        duplicate = Condition(False, Reason.DUPLICATE_NETWORK, message)
        return report.refused(call, held, {ConditionType.ADMITTED: duplicate})
    if snapshot.error:
        return report.blind(call, held, Reason.AWS_ERROR, snapshot.error, now)
    reachable = {ConditionType.AWS_REACHABLE: report.reachable(live=not snapshot.offline)}
    if snapshot.vpc is None:
        absent = (
            f"vpcId: the account has no VPC {spec.vpc_id} in {spec.region}; check accountId too"
        )
        admitted = Condition(False, Reason.VPC_NOT_FOUND, absent)
        if snapshot.offline:
            admitted = Condition(None, Reason.OFFLINE, "a network does nothing without reading AWS")
        conditions = {ConditionType.ADMITTED: admitted, **reachable}
        return report.refused(call, held, conditions, Phase.WAITING_FOR_INPUTS)

    site = Site(
        call=call,
        vpc=snapshot.vpc,
        region=spec.region,
        now=int(now),
        live=True,
        subnets=snapshot.subnets,
        network=spec,
    )
    requests = sorted(
        (
            c
            for c in call.neighbours.connections
            if c.record.source.vpc == spec.vpc_id and not c.deleting
        ),
        key=lambda c: (c.created, c.namespace, c.name),
    )
    judged = [_judge(site, call, obj) for obj in requests]
    wants = [want for want, _ in judged if want]
    writing = borrowed.write(site, wants)

    offered = selection.offered(site)
    usable = frozenset(id_ for id_ in offered if not selection.why_skipped(site.vpc.tables[id_]))
    wanted = [
        endpoints.Wanted(endpoint, usable & selection.select(site, endpoint.route_table_selector))
        for endpoint in spec.gateway_endpoints
    ]
    changes, endpoints_ready = endpoints.plan(site, wanted, {}, orphan=held.orphan)
    changes.add(writing.changes)
    changes.orphan = held.orphan
    if any(_about_to_ask(site, obj) for obj in requests):
        changes.wake_in(call.settings.poll_interval / 3)

    members = _members(call, [_with_trouble(member, want, writing) for want, member in judged])
    count = sum(member.admitted for member in members)
    routed = Condition(True, Reason.ROUTED, f"admitted peerings: {count}; tables: {len(usable)}")
    if not offered:
        routed = Condition(False, Reason.NO_TABLES, "routeTableSelector matches no table")
    routed = next(iter(writing.troubles.values()), routed)
    awaited = [condition for condition in (routed, endpoints_ready) if not condition.status]
    status = NetworkStatus(
        phase=Phase.ROUTING if awaited else Phase.READY,
        message=(awaited[0] if awaited else routed).message,
        peerings=members,
        route_tables=tuple(_tables(site, offered, wants, writing)),
        quotas=_quotas(site),
        warnings=(*_hanging(site), *_tenants_endpoints(site, usable))[: report.MAX_WARNINGS],
        observed_generation=call.generation,
    )
    conditions = {
        ConditionType.ADMITTED: Condition(True, Reason.ADMITTED, f"it governs {spec.vpc_id}"),
        ConditionType.ROUTED: routed,
        ConditionType.ENDPOINTS_READY: endpoints_ready,
        **reachable,
    }
    return report.finish(call, changes, conditions, status)


def _judge(site: Site, call: NetworkCall, obj: ObservedConnection) -> tuple[Want | None, Member]:
    """Judge a route request by what it cannot forge: its namespace, and AWS's word."""
    seen = site.vpc.connections.get(obj.known_id or "")
    far = seen and seen.far(site.vpc.id)
    peer = far.end if far else obj.record.peer or End("an unknown VPC", site.region)
    name = obj.owner.name if obj.owner else obj.name
    member = Member(namespace=obj.namespace, name=name, peering_id=obj.known_id, admitted=True)
    grant = None
    try:
        grant = policy.grant(call.owner.name, call.spec, obj.namespace, peer)
        for cidr in obj.request.destinations:
            grant.require(cidr)
    except RefusalError as refusal:
        _, reason, message = refusal.condition
        member = member.model_copy(update={"admitted": False, "reason": reason, "message": message})
    if obj.known_id is None:
        return None, member

    open_ = member.admitted and call.settings.manage_routes and call.settings.serves(obj.namespace)
    ranges = far.cidrs if open_ and far and seen and seen.state is State.ACTIVE else ()
    want = Want(
        holder=str(replace(obj.owner or Owner("", obj.name), namespace=obj.namespace)),
        asker=Asker(obj.namespace, obj.known_id, grant),
        connection=obj.known_id,
        request=obj.request,
        selected=selection.select(site, obj.request.selector),
        allowed=frozenset(cidr for cidr in obj.request.destinations if inside(cidr, ranges)),
        keep=obj.orphan or obj.record.owns,
        takes_over=obj.record.taken_over and bool(grant and grant.may_take_over),
    )
    return want, member.model_copy(update={"keeps_routes": want.keep})


def _about_to_ask(site: Site, obj: ObservedConnection) -> bool:
    """Tell whether a peering has yet to see its acceptance, after which it names its ranges."""
    seen = site.vpc.connections.get(obj.known_id or "")
    accepted = seen is not None and seen.state is State.ACTIVE
    return accepted and obj.record.state is None and not obj.request.destinations


def _with_trouble(member: Member, want: Want | None, writing: borrowed.Borrowing) -> Member:
    trouble = want and member.admitted and writing.troubles.get(want.holder)
    if not trouble:
        return member
    return member.model_copy(update={"reason": trouble.reason, "message": trouble.message})


def _members(call: NetworkCall, requesting: Sequence[Member]) -> tuple[Member, ...]:
    """Add the peerings that were refused before they made a request."""
    refused = call.neighbours.refused
    if refused is None:
        before = call.past.status.peerings if isinstance(call.past.status, NetworkStatus) else ()
        refused = tuple(member for member in before if not (member.admitted or member.peering_id))
    members = {(m.namespace, m.name): m for m in (*refused[:_MAX_REFUSED], *requesting)}
    return tuple(members[key] for key in sorted(members))


def _tables(
    site: Site, offered: frozenset[str], wants: Sequence[Want], writing: borrowed.Borrowing
) -> Iterator[TableStatus]:
    for table in (site.vpc.tables[id_] for id_ in sorted(offered)):
        asking = (want for want in wants if table.id in want.selected)
        yield TableStatus(
            id=table.id,
            name=table.tags.get("Name"),
            routed=all(table.carries(c, want.connection) for want in asking for c in want.allowed),
            aws_managed_prefix_lists=aws_lists(table),
            skipped=selection.why_skipped(table) or writing.skipped.get(table.id),
        )


def _hanging(site: Site) -> Iterator[str]:
    """Describe connections that ended so shortly before their deletion that no call saw it."""
    for obj in site.call.neighbours.connections:
        if obj.deleting and not obj.retain and link.has_ended(site, obj):
            yield (
                f"ACK cannot delete {obj.known_id}, which has already ended; to let its object go: "
                + commands.release(obj.namespace, obj.name)
            )


def _tenants_endpoints(site: Site, shared: frozenset[str]) -> Iterator[str]:
    for endpoint in site.vpc.endpoints.values():
        owner = site.owner_of(endpoint.tags)
        if owner and not owner.is_network and endpoint.tables & shared:
            yield (
                f"{endpoint.id} serves shared tables, but belongs to the peering {owner} and goes"
                " when that does; add its service to gatewayEndpoints, to replace it then"
            )


def _quotas(site: Site) -> tuple[QuotaUse, ...]:
    vpc, limits = site.vpc, site.quotas
    loads = (table_load(site, t.routes, version) for t in vpc.tables.values() for version in (4, 6))
    uses = (
        ("peeringsPerVpc", vpc.active_peerings, limits.peerings_per_vpc),
        ("pendingRequests", vpc.pending_requests, limits.pending_requests),
        ("tablesPerVpc", len(vpc.tables), limits.tables_per_vpc),
        ("routesPerTable", max(loads, default=0), limits.routes_per_table),
    )
    return tuple(QuotaUse(name=name, used=used, limit=limit) for name, used, limit in uses)
