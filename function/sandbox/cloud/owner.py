"""What the owners of the accounts do and see: the short way to set up a test and check it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from ipaddress import ip_address
from typing import Any

from function.sandbox.cloud import prefix_lists, routes, subnets, tables, vpcs
from function.sandbox.cloud.model import (
    DNS_ATTRIBUTES,
    Caller,
    GatewayEndpoint,
    Peering,
    Place,
    PrefixList,
    Route,
    Shape,
    Subnet,
    Table,
    Target,
    Vpc,
    network,
)
from function.sandbox.cloud.request import Request, not_found
from function.sandbox.cloud.service import ACTIONS, Call, Service
from function.sandbox.cloud.store import R
from function.sandbox.cloud.tags import kind_of

TagMap = Mapping[str, str] | None


class Owner(Service):
    """The cloud, with methods that act as the party "other" in a resource's own account.

    They obey EC2's rules and raise `AwsError`, but no injected fault or lag applies to them.
    Only those that stand for exactly one API call appear in the log.
    """

    def add_vpc(
        self,
        account: str,
        region: str,
        cidrs: Sequence[str],
        vpc_id: str | None = None,
        tags: TagMap = None,
    ) -> str:
        """Make a VPC with DNS support and hostnames on. The ranges may be IPv4 and IPv6."""
        with self._in(Place(account, region)) as request:
            vpc = vpcs.make(request, cidrs, vpc_id)
            request.put(replace(vpc, attributes=dict.fromkeys(DNS_ATTRIBUTES, True)))
            request.set_tags(vpc.id, dict(tags or {}))
            return vpc.id

    def rename(self, old: str, new: str) -> str:
        """Give a chosen ID to a main table or a connection that nothing uses or tags yet."""
        with self.lock:
            record = self._record(kind_of(old), old)
            self.store.remove(record)
            self.store.put(replace(record, id=new))
            if isinstance(record, Table):
                self.store.put(replace(self._record(Vpc, record.vpc), main_table=new))
            return new

    def share_vpc(self, vpc: str, account: str) -> None:
        """Share a VPC's subnets with another account, as RAM does."""
        with self.lock:
            record = self._record(Vpc, vpc)
            self.store.put(replace(record, shared_with=(*record.shared_with, account)))

    def add_cidr(self, vpc: str, cidr: str) -> None:
        name = "Ipv6CidrBlock" if ":" in cidr else "CidrBlock"
        self._do(self._place(vpc), "AssociateVpcCidrBlock", VpcId=vpc, **{name: cidr})

    def remove_cidr(self, vpc: str, cidr: str) -> None:
        key = self._record(Vpc, vpc).cidrs[cidr]
        self._do(self._place(vpc), "DisassociateVpcCidrBlock", AssociationId=key)

    def add_table(self, vpc: str, tags: TagMap = None, table_id: str | None = None) -> str:
        with self._in(self._place(vpc), VpcId=vpc) as request:
            table = tables.make(request, table_id)
            request.set_tags(table.id, dict(tags or {}))
            return table.id

    def delete_table(self, table: str) -> None:
        """Delete a table, first ending its associations."""
        for key in self._record(Table, table).associations:
            self._do(self._place(table), "DisassociateRouteTable", AssociationId=key)
        self._do(self._place(table), "DeleteRouteTable", RouteTableId=table)

    def add_subnet(
        self,
        vpc: str,
        cidr: str,
        table: str | None = None,
        tags: TagMap = None,
        subnet_id: str | None = None,
        ipv6: str | None = None,
    ) -> str:
        with self._in(self._place(vpc), VpcId=vpc, CidrBlock=cidr, Ipv6CidrBlock=ipv6) as request:
            subnet = subnets.make(request, subnet_id)
            request.set_tags(subnet.id, dict(tags or {}))
        if table:
            self._do(subnet.place, "AssociateRouteTable", RouteTableId=table, SubnetId=subnet.id)
        return subnet.id

    def associate_gateway(self, table: str, gateway: str) -> None:
        self._do(self._place(table), "AssociateRouteTable", RouteTableId=table, GatewayId=gateway)

    def add_target(self, vpc: str, id_or_prefix: str) -> str:
        """Make something to route to, from its ID or from a prefix such as "nat"."""
        with self._in(self._place(vpc)) as request:
            prefix = id_or_prefix.rstrip("-")
            key = request.new_id(prefix) if prefix in routes.TARGETS else id_or_prefix
            request.put(Target(key, request.caller.place, vpc))
            if key.startswith("i-"):
                request.put(Target(request.new_id("eni"), request.caller.place, vpc, instance=key))
            return key

    def delete_target(self, target: str) -> None:
        """Delete a target, which turns the routes to it into blackholes."""
        with self.lock:
            doomed = [item for item in self.store.all(Target) if target in (item.id, item.instance)]
            if not doomed:
                raise LookupError(f"cannot delete {target}: there is no such target")
            for item in doomed:
                self.store.remove(item)

    def add_prefix_list(
        self,
        account: str,
        region: str,
        cidrs: Sequence[str],
        max_entries: int | None = None,
        list_id: str | None = None,
    ) -> str:
        with self._in(Place(account, region)) as request:
            key, size = list_id or request.new_id("pl"), max_entries or len(cidrs)
            request.put(PrefixList(key, request.caller.place, key, tuple(cidrs), size, version=1))
            return key

    def set_prefix_list(self, list_id: str, cidrs: Sequence[str]) -> None:
        """Replace a customer list's entries, as a new version."""
        with self.lock:
            item = self._record(PrefixList, list_id)
            self.store.put(replace(item, cidrs=tuple(cidrs), version=(item.version or 0) + 1))

    def add_route(
        self, table: str, destination: str, target: str, propagated: bool = False
    ) -> None:
        params = {
            routes.destination_parameter(destination): destination,
            routes.target_parameter(target): target,
        }
        with self._in(self._place(table)) as request:
            self._do(request.caller.place, "CreateRoute", RouteTableId=table, **params)
            if propagated:
                route = Route(target, propagated=True)
                routes.store(request, self._record(Table, table), destination, route)

    def delete_route(self, table: str, destination: str) -> None:
        """Delete a static route, or withdraw a propagated one."""
        with self._in(self._place(table)) as request:
            record = self._record(Table, table)
            if destination in record.routes and record.routes[destination].propagated:
                routes.store(request, record, destination, None)
                return
            params = {routes.destination_parameter(destination): destination}
            self._do(record.place, "DeleteRoute", RouteTableId=table, **params)

    def add_endpoint(self, vpc: str, service: str, tables: Sequence[str] = ()) -> str:
        """Make a gateway endpoint for "s3", "dynamodb" or a full service name."""
        place = self._place(vpc)
        name = service if "." in service else f"com.amazonaws.{place.region}.{service}"
        reply = self._do(
            place, "CreateVpcEndpoint", VpcId=vpc, ServiceName=name, RouteTableIds=list(tables)
        )
        return str(reply["VpcEndpoint"]["VpcEndpointId"])

    def delete_endpoint(self, endpoint: str) -> None:
        self._do(self._place(endpoint), "DeleteVpcEndpoints", VpcEndpointIds=[endpoint])

    def set_tag(self, resource: str, key: str, value: str, *, accepter: bool = False) -> None:
        """Set a tag, even an `aws:` one. On a connection it is the requester's by default."""
        with self._in(self._place(resource, accepter=accepter)) as request:
            request.set_tags(resource, {**request.tags(resource), key: value})

    def delete_tag(self, resource: str, key: str, *, accepter: bool = False) -> None:
        with self._in(self._place(resource, accepter=accepter)) as request:
            request.set_tags(
                resource, {k: v for k, v in request.tags(resource).items() if k != key}
            )

    def request_peering(self, vpc: str, peer_vpc: str) -> str:
        account, region = self._place(peer_vpc)
        reply = self._do(
            self._place(vpc),
            "CreateVpcPeeringConnection",
            VpcId=vpc,
            PeerVpcId=peer_vpc,
            PeerOwnerId=account,
            PeerRegion=region,
        )
        return str(reply["VpcPeeringConnection"]["VpcPeeringConnectionId"])

    def accept(self, peering: str) -> None:
        place = self._place(peering, accepter=True)
        self._do(place, "AcceptVpcPeeringConnection", VpcPeeringConnectionId=peering)

    def reject(self, peering: str) -> None:
        place = self._place(peering, accepter=True)
        self._do(place, "RejectVpcPeeringConnection", VpcPeeringConnectionId=peering)

    def delete_peering(self, peering: str) -> None:
        """Delete a connection: as its accepter once it is active, as its requester before."""
        place = self._place(peering, accepter=self._record(Peering, peering).state == "active")
        self._do(place, "DeleteVpcPeeringConnection", VpcPeeringConnectionId=peering)

    def main_table(self, vpc: str) -> str:
        return self._record(Vpc, vpc).main_table

    def tables(self, vpc: str) -> list[str]:
        """Return a VPC's tables, oldest first."""
        return [table.id for table in self._all(Table) if table.vpc == vpc]

    def routes(self, table: str) -> dict[str, str]:
        """Return each destination's target, without the local routes."""
        return {to: route.target for to, route in self._record(Table, table).routes.items()}

    def route_state(self, table: str, destination: str) -> str | None:
        """Return "active" or "blackhole", or None if there is no such route."""
        with self._in(self._place(table)) as request:
            route = self._record(Table, table).routes.get(destination)
            return routes.state(request, route) if route else None

    def tags(self, resource: str, *, accepter: bool = False) -> dict[str, str]:
        with self._in(self._place(resource, accepter=accepter)) as request:
            return dict(request.tags(resource))

    def peerings(self, vpc: str | None = None) -> dict[str, str]:
        """Return the state of each connection that AWS still shows, oldest first."""
        now = self.clock.now()
        return {
            peering.id: peering.state_at(now)
            for peering in self._all(Peering)
            if vpc in (None, peering.vpc, peering.peer_vpc) and not peering.vanished(now)
        }

    def peering_vpcs(self, peering: str) -> tuple[str, str]:
        """Return the requester's VPC and the accepter's."""
        record = self._record(Peering, peering)
        return record.vpc, record.peer_vpc

    def dns_options(self, peering: str) -> tuple[bool, bool]:
        """Return the requester's DNS option and the accepter's."""
        record = self._record(Peering, peering)
        return record.requester_dns, record.accepter_dns

    def endpoints(self, vpc: str) -> dict[str, GatewayEndpoint]:
        """Return a VPC's endpoints by ID. Each has a `service`, `tables` and a `policy`."""
        return {item.id: item for item in self._all(GatewayEndpoint) if item.vpc == vpc}

    def lookup(self, subnet: str, address: str) -> str | None:
        """Return where a subnet sends a packet: a target, "local", or None if it is dropped."""
        with self._in(self._place(subnet)) as request:
            vpc = self._record(Vpc, self._record(Subnet, subnet).vpc)
            table = tables.associated_with(request, subnet) or self._record(Table, vpc.main_table)
            # On equal prefixes a plain range beats a prefix list.
            candidates: list[tuple[str, bool, str | None]] = [(c, True, "local") for c in vpc.cidrs]
            for destination, route in table.routes.items():
                plain = not destination.startswith("pl-")
                cidrs = (destination,) if plain else prefix_lists.find(request, destination).cidrs
                target = route.target if routes.state(request, route) == "active" else None
                candidates += [(cidr, plain, target) for cidr in cidrs]
        matching = [item for item in candidates if ip_address(address) in network(item[0])]
        best = max(matching, key=lambda item: (network(item[0]).prefixlen, item[1]), default=None)
        return best[2] if best else None

    def _all(self, kind: type[R]) -> list[R]:
        with self.lock:
            return self.store.all(kind)

    def _record(self, kind: type[R], key: str) -> R:
        record = self.store.get(kind, key)
        if record is None:
            raise not_found(kind, key)
        return record

    def _place(self, resource: str, *, accepter: bool = False) -> Place:
        record = self._record(kind_of(resource), resource)
        return record.peer_place if accepter and isinstance(record, Peering) else record.place

    @contextmanager
    def _in(self, place: Place, **params: Any) -> Iterator[Request]:
        with self.lock:
            yield Request(self, Caller(*place), params, self.clock.now())

    def _do(self, place: Place, action: str, **params: Any) -> Shape:
        with self._in(place, **params) as request:
            reply = ACTIONS[action](request)
            self.calls.append(Call(request.now, request.caller, action, params, None))
            return reply
