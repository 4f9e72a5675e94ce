"""Checks that run before anything is created. Each raises RefusalError with its cause."""

import math
from collections.abc import Mapping, Sequence

from function import tenancy
from function.api.common import Selector
from function.api.peering import PeeringSpec, is_table_id
from function.api.status import Reason
from function.compose import advice
from function.compose.call import VpcView
from function.compose.peering import identity
from function.compose.peering.duplicates import SamePair
from function.compose.peering.locate import OwnConnection
from function.compose.result import RefusalError, granted, refuse
from function.policy import admission, capacity, rules, sharing
from function.policy.conflicts import Conflicts, Tenant
from function.policy.networks import Network
from function.policy.rules import Allowance
from function.policy.values import Peering
from function.state import keys
from function.state.records import Mode, RouteRequest
from function.topology.model import End, Route
from function.topology.quotas import used
from function.topology.ranges import Cidr, overlap


def by_network(view: VpcView, network: Network | None, conn: OwnConnection) -> Allowance | None:
    """Return what the VPC's network allows this peering, or None if there is no network."""
    source, peer = conn.record.source, conn.record.peer
    if network is None:
        if view.call.settings.require_network:
            need = f"this cluster peers only VPCs that have a network, and {source.vpc} has none"
            raise RefusalError(
                Reason.NETWORK_REQUIRED,
                f"cannot peer {source.vpc}: it has no PeeringNetwork, and this cluster requires"
                " one; ask the platform team for it",
                steps=advice.add_network(source, view.call.namespace, need).entries(),
            )
        return None
    if network.spec is None:
        raise RefusalError(
            Reason.NETWORK_INVALID,
            f"cannot peer {source.vpc}: its network {network.name} is invalid; ask the platform"
            " team to correct it",
        )
    unknown = End("an unknown VPC", source.region)
    # An existing connection's peer is AWS's word, and not the tenant's to learn from a refusal.
    told = conn.record.mode is not Mode.EXISTING
    return granted(
        rules.allowance_for(
            network.name, network.spec, view.call.namespace, peer or unknown, told=told
        )
    )


def existing(spec: PeeringSpec, conn: OwnConnection) -> None:
    """Check that an existing connection is the one that the spec describes."""
    wrong = identity.mismatch(spec, conn.record.source, conn.record.peer)
    if wrong and conn.record.mode is Mode.EXISTING:
        field, given, real = wrong
        raise RefusalError(
            Reason.CONNECTION_MISMATCH,
            f"{field}: {conn.id} has {real}, but the spec says {given}; create this peering again"
            f" without {field}",
        )


def takeover(spec: PeeringSpec, allowance: Allowance | None, others: SamePair) -> None:
    if not spec.take_ownership:
        return
    if not (allowance and allowance.may_take_over):
        raise RefusalError(
            Reason.NOT_ALLOWED,
            "takeOwnership: the VPC needs a PeeringNetwork whose rule for this peering sets"
            " allowTakeOwnership",
        )
    if others.holders or any(obj in others.users for obj in others.accepters):
        raise RefusalError(
            Reason.DUPLICATE_PAIR,
            f"takeOwnership: another peering owns {spec.existing_peering_id}; leave the field out"
            " to use the connection without owning it",
        )


def ends(spec: PeeringSpec, conn: OwnConnection, partitions: Mapping[str, str]) -> None:
    source, peer = conn.record.source, conn.record.peer
    if peer is None:
        return
    if peer.vpc == source.vpc:
        raise RefusalError(Reason.INVALID_SPEC, f"peerVpcId: cannot peer {peer.vpc} with itself")
    if len(set(partitions.values())) > 1:
        raise RefusalError(
            Reason.PARTITION_MISMATCH,
            f"peerRegion: cannot peer {source.region} with {peer.region}: AWS does not peer"
            f" across partitions ({' and '.join(partitions.values())})",
        )
    if spec.peer_side and source.account and peer.account != source.account:
        raise RefusalError(
            Reason.INVALID_SPEC,
            f"peerSide: the peer is in another account ({peer.account}); give its owner a"
            " VpcPeering with role: Accepter instead",
        )


def request(view: VpcView, conn: OwnConnection, peer_cidrs: Sequence[Cidr] | None) -> None:
    """Check a request that is about to be sent."""
    peer = conn.record.peer
    if conn.record.mode is not Mode.REQUESTED or conn.id or conn.observed or peer is None:
        return
    if peer_cidrs is not None and not peer_cidrs:
        raise RefusalError(
            Reason.VPC_NOT_FOUND,
            f"peerVpcId: account {peer.account} has no VPC {peer.vpc} in {peer.region}; check"
            " peerOwnerId and peerRegion too",
            waiting=True,
        )
    for ours in view.vpc.cidrs:
        for theirs in peer_cidrs or ():
            if overlap(ours, theirs):
                raise RefusalError(
                    Reason.OVERLAPPING_CIDRS,
                    f"cannot peer {view.vpc.id} with {peer.vpc}: {ours} overlaps the peer's"
                    f" {theirs}; AWS refuses any overlap, even of ranges that are not routed."
                    " Remove the range if it is a secondary one, or use PrivateLink",
                )
    pending = used(view.vpc)["pendingRequests"]
    _within(view, pending + 1, view.quotas.pending_requests, "pending requests", "pendingRequests")


def _within(view: VpcView, count: int, limit: int, what: str, field: str) -> None:
    if count > limit:
        raise RefusalError(
            Reason.QUOTA_EXCEEDED,
            f"{view.vpc.id} would exceed its quota of {limit} {what}; free some, or have AWS raise"
            f" the quota and set quotas.{field}",
        )


def quotas(view: VpcView, spec: PeeringSpec, conn: OwnConnection) -> None:
    if conn.previous is None and not (conn.record.borrows or conn.active):
        active = used(view.vpc)["peeringsPerVpc"]
        _within(view, active + 1, view.quotas.peerings_per_vpc, "active peerings", "peeringsPerVpc")
    tables = view.vpc.tables.values()
    made = {t.tags.get(keys.TABLE_TAG) for t in tables if view.owns(t.tags)}
    if new := {table.name for table in spec.tables} - made - view.call.composed.tables.keys():
        limit = view.quotas.tables_per_vpc
        _within(view, len(tables) + len(new), limit, "route tables", "tablesPerVpc")


def table_names(view: VpcView, spec: PeeringSpec) -> None:
    call = view.call
    for index, table in enumerate(spec.tables):
        name = call.owner.table_name(table.name)
        other = call.neighbours.named_tables.get(name)
        if other and table.name not in call.composed.tables:
            leaving = other.deleting or other.owner == call.owner
            raise RefusalError(
                Reason.WAITING_FOR_DELETION if leaving else Reason.NAME_TAKEN,
                f"routeTables[{index}].name: the RouteTable {call.namespace}/{name} "
                + ("is still being deleted" if leaving else "exists already; choose another name"),
                waiting=leaving,
            )
        for route in table.routes:
            if spec.manage_routes and route.destination in spec.cidrs:
                raise RefusalError(
                    Reason.DESTINATION_TAKEN,
                    f"routeTables[{index}].routes: {route.destination} is the peer's range, which"
                    " the function routes itself; remove that route",
                )


def own_peering_routes(view: VpcView, spec: PeeringSpec, allowance: Allowance | None) -> None:
    """Check that an owned table's own routes are no way round the network's rules."""
    for index, table in enumerate(spec.tables if allowance else ()):
        observed = view.call.composed.tables.get(table.name)
        for route in table.routes:
            cidr, to = route.destination, identity.target(view, route)
            if not (allowance and to and to.startswith("pcx-") and view.live):
                continue
            connection = view.vpc.connections.get(to)
            if connection is None and observed and Route.to(cidr, to) in observed.routes:
                continue  # It was allowed, and has gone since.
            if connection is None or isinstance(cidr, str):
                raise RefusalError(
                    Reason.NOT_ALLOWED,
                    f"routeTables[{index}].routes: cannot route to {to}: the VPC has a"
                    " PeeringNetwork, so the destination must be a CIDR range, and the target a"
                    f" connection of {view.vpc.id}",
                )
            refuse(sharing.objection(view.shared, allowance, view.call.namespace, to))
            peer = connection.far(view.vpc.id).end
            far = rules.allowance_for(
                allowance.name, allowance.network, view.call.namespace, peer, told=False
            )
            refuse(granted(far).objection(cidr))


def named_tables(view: VpcView, spec: PeeringSpec, previous: RouteRequest | None) -> None:
    """Check the IDs that are new in the spec. One that was there before may have been deleted."""
    selector, before = spec.selector, previous and previous.selector
    if selector is None or not view.live:
        return
    offered = view.offered
    for field, ids, old, present in (
        ("ids", selector.ids, before and before.ids, view.vpc.tables),
        ("subnetIds", selector.subnet_ids, before and before.subnet_ids, view.vpc.subnets or {}),
    ):
        for id_ in sorted(set(ids or ()) - set(old or ())):
            if id_ not in present:
                raise RefusalError(
                    Reason.TABLE_NOT_IN_VPC,
                    f"routeTableSelector.{field}: {view.vpc.id} has no {id_}; only the source"
                    " VPC's tables can be routed",
                )
            named = Selector.model_validate({field: [id_]})
            if not view.select(named) <= offered:
                raise RefusalError(
                    Reason.NOT_ALLOWED,
                    f"routeTableSelector.{field}: the network does not let peerings use"
                    f" {id_ if field == 'ids' else f'the table of {id_}'}; select another table,"
                    " or ask the platform team",
                )


def endpoints(view: VpcView, spec: PeeringSpec) -> None:
    for index, endpoint in enumerate(spec.gateway_endpoints):
        if "." in endpoint.service and f".{view.region}." not in endpoint.service:
            raise RefusalError(
                Reason.INVALID_SPEC,
                f"gatewayEndpoints[{index}].service: a gateway endpoint serves only its own"
                f" region, {view.region}; write {endpoint.short_name}",
            )
        shared = any(map(is_table_id, endpoint.route_tables or ())) or not spec.tables
        observed = view.call.composed.endpoints.get(endpoint.short_name)
        if observed and not endpoint.route_tables:  # It may date from before the network.
            tables = filter(None, map(view.vpc.tables.get, observed.tables))
            shared |= any(not view.owns(table.tags) for table in tables)
        if view.network and shared:
            raise RefusalError(
                Reason.NOT_ALLOWED,
                f"gatewayEndpoints[{index}]: only the network can put an endpoint on a shared"
                " table; give the endpoint only tables from this peering's routeTables, or ask the"
                " platform team",
            )


def routes(
    view: VpcView,
    tenant: Tenant,
    wanted: RouteRequest,
    previous: RouteRequest | None,
    tables: frozenset[str],
) -> None:
    """Check the routes that are new in the spec against the tables that they would enter."""
    judge = Conflicts(view.shared)
    edited = previous is None or previous.selector != wanted.selector
    for id_ in sorted(tables):
        table = view.vpc.tables[id_]
        new_table = edited and id_ not in (previous.tables if previous else ())
        for cidr in wanted.destinations:
            old = previous and cidr in previous.destinations and not new_table
            if old or table.has(cidr, tenant.connection) or view.shared.why_skipped(table):
                continue
            obstacle = judge.obstacle(table, cidr, tenant)
            # What cannot be read of one table holds up only that table.
            if obstacle and obstacle.reason != Reason.PREFIX_LIST_UNREADABLE:
                refuse(obstacle)


def _as_peering(view: VpcView, conn: OwnConnection) -> Peering:
    call, age = view.call, conn.observed.age if conn.observed else (math.inf, "", "")
    return Peering(
        call.namespace, call.owner.name, age, conn.id, call.owner, joined=conn.record.joined
    )


def beside_others(view: VpcView, conn: OwnConnection, allowance: Allowance | None) -> None:
    """Check that the namespace may have one more peering, and this connection."""
    if allowance and not conn.ended:
        refuse(admission.objection(view.shared, allowance, _as_peering(view, conn), view.former))


def room(
    view: VpcView, conn: OwnConnection, allowance: Allowance | None, wanted: RouteRequest
) -> None:
    """Check that the network has room for the routes that are still missing."""
    if allowance is None or allowance.max_routes is None or conn.ended:
        return
    call, cap = view.call, allowance.max_routes
    own = tenancy.asking(_as_peering(view, conn), wanted)
    if not any(capacity.routes(view.vpc, own, present=False)):
        return
    others = [
        (each, cap if each.namespace == own.namespace else None)
        for each in view.shared.tenants()
        if not each.ended and (each.owner, each.namespace) != (call.owner, call.namespace)
    ]
    refuse(capacity.refusals(view.shared, [*others, (own, cap)]).get((own.namespace, own.name)))
