"""AWS as it was read, plus what ACK would do to it."""

import functools
import itertools
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from function.api.objects import Object, dig
from function.commands.plan.engine.guards import Guards
from function.state import ack, read
from function.state.ack_routes import as_read_back
from function.state.keys import CLUSTER_TAG, HERITABLE_TAG, OWNER_TAG
from function.state.objects import ObservedConnection, ObservedEndpoint, ObservedTable, Tags
from function.topology import routing
from function.topology.details import Unread
from function.topology.estate import Traces
from function.topology.model import (
    Connection,
    DnsOption,
    End,
    Endpoint,
    Route,
    SeenRoute,
    Side,
    State,
    Table,
    Vpc,
)
from function.topology.questions import Listing, Query, Question, Search, Snapshot
from function.topology.ranges import Cidr, overlaps

Look = Callable[[Question], Snapshot]

NEW = "-new"  # In the ID of what does not exist yet.
_FOREVER = float("inf")


@dataclass(frozen=True)
class Write:
    """A change to AWS. Routes are not among them: they are told by comparing tables."""

    action: str
    id: str
    detail: str


class Aws:
    """Reads each VPC once, and from then on shows it with the assumed changes."""

    def __init__(self, look: Look, guards: Guards) -> None:
        traces: Traces = {}  # Most calls of a peering, and the findings, meet the same state.
        self._look = functools.cache(lambda question: replace(look(question), traces=traces))
        self.guards = guards
        self._numbers: dict[str, itertools.count[int]] = {}
        self._connections: dict[str, Connection] = {}
        self._tags: dict[tuple[str | None, str, str], Mapping[str, str]] = {}
        self._regions: dict[str, str] = {}
        self._accepted: set[str] = set()  # Of the connections that AWS has already.
        self._dead: set[str] = set()  # Likewise.
        self._listings: dict[tuple[str, str | None, bool], tuple[frozenset[str], Listing]] = {}
        self.listed: dict[str, Vpc] = {}  # What searches have shown, as it is today.
        self.peers: dict[str, Vpc] = {}  # The far sides that were read, as they are today.
        self.existing: dict[str, Connection] = {}  # Today's, with both accounts' DNS options.
        self.hiding = False  # Whether to hide the ranges that peers may have gained.
        self.hid = False  # Whether there were any.
        self.before: dict[str, Vpc] = {}
        self.after: dict[str, Vpc] = {}

    def today(self, query: Query) -> Snapshot:
        """Return AWS as it is, with the far side of a connection that is yet to become active."""
        assumed = self._connections.get(query.connection or "")
        active = assumed is not None and assumed.state is State.ACTIVE
        far = assumed.far(query.source.vpc) if assumed and active else None
        return self._look(replace(query, max_age=_FOREVER, far=far))

    def look(self, query: Query) -> Snapshot:
        real = self.today(query)
        source = query.source
        for view in real.vpc.connections.values() if real.vpc else ():
            self._learn(view)
        if source.vpc not in self.before and (real.vpc or real.offline):
            self._regions[source.vpc] = source.region
            self.before[source.vpc] = real.vpc or Vpc(source.vpc, source.account)
            self.after[source.vpc] = self.before[source.vpc]
            assumed = (id_ for id_, c in self._connections.items() if c.joins(source.vpc))
            self._show(source.vpc, [*self.before[source.vpc].connections, *assumed])
        if real.vpc is None:
            return real
        if real.peer:
            self.peers[real.peer.id] = real.peer
        if real.vpc.subnets not in (None, self.after[source.vpc].subnets):
            self.after[source.vpc] = replace(self.after[source.vpc], subnets=real.vpc.subnets)
        vpc = self.after[source.vpc]
        connection = vpc.connections.get(query.connection or "")
        peer = self.after.get(connection.far(vpc.id).end.vpc) if connection else None
        if peer and connection and peer.subnets is None:
            read = self._look(Query(connection.far(vpc.id).end, _FOREVER, subnets=True)).vpc
            peer = replace(peer, subnets=read.subnets if read else None)
        peer = peer or (real.peer and self.with_live_routes(real.peer))
        vpc = self._as_first_routed(vpc) if self.hiding else vpc
        return replace(real, vpc=vpc, peer=peer, details=self.guards.then(real.details))

    def vpc(self, end: End) -> Vpc | Unread | None:
        """Return a VPC with the assumed changes, or None if AWS is not read or does not have it."""
        if end.vpc not in self.after and (error := self.look(Query(end, _FOREVER)).error):
            return Unread(error)
        vpc = self.after.get(end.vpc)
        return vpc if vpc and vpc.tables else None

    def _learn(self, view: Connection) -> None:
        known = self.existing.setdefault(view.id, view)
        if view is not known and (fuller := known.with_options_of(view)) != known:
            self.existing[view.id] = fuller
            self._show_in_both(view)

    def _as_first_routed(self, vpc: Vpc) -> Vpc:
        """Return a VPC whose routed connections lack the peer's ranges that have no route."""
        connections = dict(vpc.connections)
        for id_, c in vpc.connections.items():
            far = c.far(vpc.id)
            routes = (seen for t in vpc.tables.values() for seen in t.by_target.get(id_, ()))
            to = [cidr for cidr, _ in routing.expand(vpc, routes)]
            routed = replace(far, cidrs=tuple(cidr for cidr in far.cidrs if overlaps(cidr, to)))
            if routed.cidrs and routed != far:
                outgoing, self.hid = far is c.accepter, True
                connections[id_] = (
                    replace(c, accepter=routed) if outgoing else replace(c, requester=routed)
                )
        return replace(vpc, connections=connections)

    def search(self, search: Search) -> Listing:
        """Answer a search. The VPCs that have been read are shown with the assumed changes."""
        real = self._list(search)
        changed = real.vpcs.keys() & self.after.keys() if search.whole else ()
        then = {id_: replace(self.after[id_], subnets=real.vpcs[id_].subnets) for id_ in changed}
        return replace(real, vpcs={**real.vpcs, **then})

    def with_connections(self, search: Search) -> Listing:
        """Return the VPCs of a search's account and region, with the connections of today."""
        bare = self._list(replace(search, whole=frozenset()))
        some = frozenset(itertools.islice(bare.vpcs, 1))
        return self._list(replace(search, whole=some)) if some else bare

    def _list(self, search: Search) -> Listing:
        key = search.region, search.account, bool(search.whole)
        whole, listing = self._listings.get(key, (frozenset(), None))
        if listing is None or not search.whole <= whole:
            search = replace(search, max_age=_FOREVER, whole=whole | search.whole)
            listing = self._look(frozenset({search})).found[search]
            self._listings[key] = search.whole, listing
            self.listed |= listing.vpcs
        return listing

    def ranges(self, source: End, peer: End) -> tuple[Cidr, ...]:
        """Return a peer's ranges, or none if it cannot be read."""
        if peer.vpc in self.after:
            return self.after[peer.vpc].cidrs
        return self._look(Query(source, _FOREVER, peer=peer)).peer_cidrs or ()

    def connection(self, vpc: str, id_: str | None) -> Connection | None:
        return self.after[vpc].connections.get(id_ or "")

    def request(self, requester: Side, accepter: End) -> str:
        id_ = self._new_id("pcx")
        self._put(Connection(id_, State.PENDING, requester, Side(accepter)))
        return id_

    def accept(self, connection: Connection, source: End, named: Iterable[Cidr]) -> None:
        """Make a connection active. Where the peer cannot be read, the named ranges are its own."""
        far = connection.far(source.vpc)
        far = replace(far, cidrs=far.cidrs or self.ranges(source, far.end) or tuple(named))
        near = replace(connection.near(source.vpc), cidrs=self.after[source.vpc].cidrs)
        outgoing = connection.requester.end.vpc == source.vpc
        requester, accepter = (near, far) if outgoing else (far, near)
        if NEW not in connection.id:
            self._accepted.add(connection.id)
        self._put(replace(connection, state=State.ACTIVE, requester=requester, accepter=accepter))

    def sync(self, vpc: str, body: Object) -> tuple[str, list[Write]]:
        """Do what ACK would do for an object. Return the resource's ID, and what changed."""
        desired = read.any_kind(body)
        id_ = desired.known_id
        if id_ and desired.read_only:
            return id_, []
        if isinstance(desired, ObservedTable):
            return self._sync_table(vpc, desired, id_)
        if isinstance(desired, ObservedEndpoint):
            return self._sync_endpoint(vpc, desired, id_, body["spec"]["policyDocument"])
        options = ("requesterPeeringConnectionOptions", "accepterPeeringConnectionOptions")
        dns = [dig(body, "spec", each, "allowDNSResolutionFromRemoteVPC") for each in options]
        return self._sync_connection(desired, id_, dns)

    def delete(self, vpc: str, id_: str) -> list[Write]:
        now = self.after[vpc]
        if (connection := now.connections.get(id_)) and not connection.state.ended:
            far = connection.far(vpc).end
            what = f"the connection between {vpc} and {_place(far)}"
            self._dead.add(id_)
            self._put(replace(connection, state=State.DELETED))
        elif endpoint := now.live_endpoints.get(id_):
            what = f"the gateway endpoint for {endpoint.service}"
            self._attach(vpc, replace(endpoint, state="deleted", tables=frozenset()))
        elif id_ in now.tables:
            before = self.before[vpc].tables.get(id_, Table(id_))
            routes = ", ".join(f"{s.route.destination} -> {s.route.target}" for s in before.routes)
            what = f"a route table of {vpc}, with " + (f"its routes {routes}" if routes else "none")
            tables = {i: table for i, table in now.tables.items() if i != id_}
            endpoints = {i: replace(e, tables=e.tables - {id_}) for i, e in now.endpoints.items()}
            self.after[vpc] = replace(now, tables=tables, endpoints=endpoints)
        else:
            return []
        return [Write("delete", id_, what)]

    def tagged(self) -> dict[str | None, dict[str, None]]:
        """Return the IDs of the connections, endpoints and tables, by their ownership tags."""
        every: list[Connection | Endpoint | Table] = []
        for vpc in self.after.values():
            every += (*vpc.live_connections, *vpc.live_endpoints.values(), *vpc.tables.values())
        found: dict[str | None, dict[str, None]] = {}
        for one in every:
            found.setdefault(one.tags.get(OWNER_TAG), {})[one.id] = None
        return found

    def route(self, vpc: str, table: str, destination: Cidr, target: str | None) -> None:
        """Add one route, or with no target, delete it."""
        before = self.after[vpc].tables[table]
        others = (seen for seen in before.routes if seen.route.destination != destination)
        new = [SeenRoute(Route.to(destination, target))] if target else []
        self._put_table(vpc, replace(before, routes=(*others, *new)))

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}{NEW}{next(self._numbers.setdefault(prefix, itertools.count(1)))}"

    def _put(self, connection: Connection) -> None:
        self._connections[connection.id] = connection
        self._show_in_both(connection)

    def _show_in_both(self, connection: Connection) -> None:
        for vpc in self.after.keys() & {side.end.vpc for side in connection.sides}:
            self._show(vpc, [connection.id])

    def _show(self, id_: str, ids: Iterable[str]) -> None:
        """Bring some of a VPC's connections up to date."""
        vpc, real = self.after[id_], self.before[id_].connections
        shown = dict(vpc.connections)
        for key in ids:
            seen = _not_offered(real[key]) if key in real else None
            if assumed := self._connections.get(key):
                # Each account and region has its own tags on a connection.
                tags = self._tags.get((vpc.account, self._regions[id_], key))
                seen = replace(assumed, tags=tags or (seen.tags if seen else {}))
            if seen:
                shown[key] = seen.with_options_of(self.existing.get(key))
        self.after[id_] = self.with_live_routes(replace(vpc, connections=shown))

    def with_live_routes(self, vpc: Vpc) -> Vpc:
        """Return a VPC whose routes to connections are blackholes just when those are down."""
        if not (self._accepted or self._dead):
            return vpc

        def judged(seen: SeenRoute) -> SeenRoute:
            if seen.route.target in self._dead:
                return SeenRoute(seen.route, "blackhole")
            return SeenRoute(seen.route) if seen.route.target in self._accepted else seen

        tables = {
            id_: replace(table, routes=routes)
            for id_, table in vpc.tables.items()
            if (routes := tuple(map(judged, table.routes))) != table.routes
        }
        return replace(vpc, tables={**vpc.tables, **tables}) if tables else vpc

    def _sync_connection(
        self, desired: ObservedConnection, id_: str | None, dns: list[bool | None]
    ) -> tuple[str, list[Write]]:
        source, peer = desired.record.source, desired.record.peer
        vpc, writes = self.after[source.vpc], []
        if id_ is None and peer:
            id_ = self.request(Side(source, vpc.cidrs), peer)
            writes.append(Write("create", id_, f"a connection from {source.vpc} to {_place(peer)}"))
        assert id_ is not None
        seen = self.connection(source.vpc, id_)
        if seen is None:
            return id_, writes
        writes += _retag(id_, seen.tags, desired.tags)
        self._tags[vpc.account, source.region, id_] = dict(desired.tags)
        requester, accepter = (
            side if wanted is None else replace(side, dns=DnsOption(wanted))
            for side, wanted in zip((seen.requester, seen.accepter), dns, strict=True)
        )
        for old, new in ((seen.requester, requester), (seen.accepter, accepter)):
            if old != new:
                verb = "let" if new.dns is DnsOption.ON else "no longer let"
                detail = f"{verb} the other VPC resolve the names of {new.end.vpc}"
                writes.append(Write("update", id_, detail))
        seen = replace(seen, requester=requester, accepter=accepter)
        self._put(seen)
        if desired.accept and seen.state is State.PENDING:
            self.accept(seen, source, desired.request.destinations)
            writes.append(Write("accept", id_, f"the request of {seen.requester.end.vpc}"))
        return id_, writes

    def _put_table(self, vpc: str, table: Table) -> None:
        now = self.after[vpc]
        self.after[vpc] = replace(now, tables={**now.tables, table.id: table})

    def _sync_table(
        self, vpc: str, desired: ObservedTable, id_: str | None
    ) -> tuple[str, list[Write]]:
        writes = []
        if id_ is None:
            id_ = self._new_id("rtb")
            writes.append(Write("create", id_, f"a route table in {vpc}"))
        table = self.after[vpc].tables.get(id_) or Table(id_, tags=dict(desired.tags))
        writes += _retag(id_, table.tags, desired.tags)
        there = {as_read_back(seen.route): seen for seen in table.routes}
        routes = tuple(there.get(route) or SeenRoute(route) for route in desired.routes)
        kept = {key: value for key, value in table.tags.items() if key.startswith("aws:")}
        self._put_table(vpc, replace(table, routes=routes, tags=kept | dict(desired.tags)))
        return id_, writes

    def _sync_endpoint(
        self, vpc: str, desired: ObservedEndpoint, id_: str | None, policy: str
    ) -> tuple[str, list[Write]]:
        writes = []
        if id_ is None:
            id_ = self._new_id("vpce")
            writes.append(Write("create", id_, f"a gateway endpoint for {desired.service}"))
        elif seen := self.after[vpc].endpoints.get(id_):
            writes += _retag(id_, seen.tags, desired.tags)
            if seen.policy and json.loads(seen.policy) != json.loads(policy):
                writes.append(Write("update", id_, "its policy"))
        tables, tags = frozenset(desired.tables), dict(desired.tags)
        self._attach(vpc, Endpoint(id_, desired.service, "available", tables, tags, policy))
        return id_, writes

    def _attach(self, vpc: str, endpoint: Endpoint) -> None:
        now = self.after[vpc]
        self.after[vpc] = replace(now, endpoints={**now.endpoints, endpoint.id: endpoint})
        for table in now.tables.values():
            others = tuple(s for s in table.aws_routes if not s.route.goes_to(endpoint.id))
            if table.id not in endpoint.tables:
                self._put_table(vpc, replace(table, aws_routes=others))
            elif others == table.aws_routes:
                # The service's name stands for its prefix list, whose ID only AWS would tell.
                route = SeenRoute(Route.to(endpoint.service, endpoint.id))
                self._put_table(vpc, replace(table, aws_routes=(*others, route)))


def _not_offered(connection: Connection) -> Connection:
    """Leave it to an owner that was given to offer its connection. Another has not gone."""
    tags = {key: value for key, value in connection.tags.items() if key != HERITABLE_TAG}
    return replace(connection, tags=tags)


def _place(end: End) -> str:
    return f"{end.vpc}{f' of account {end.account}' if end.account else ''} in {end.region}"


def _retag(id_: str, before: Mapping[str, str], after: Tags) -> list[Write]:
    wanted = dict(after)
    keys = sorted(
        key
        for key in {*before, *wanted} - {CLUSTER_TAG, HERITABLE_TAG}
        if before.get(key) != wanted.get(key) and not key.startswith(("aws:", ack.PREFIX))
    )
    return [Write("update", id_, f"the tags {', '.join(keys)}")] if keys and NEW not in id_ else []
