"""Make up a world in which all that the manifests name exists.

A VPC with no range given gets one that overlaps nothing, and that its peer's network allows. A
mesh member's selector finds the VPCs of the networks that fit it. With no such network it gets one
VPC for each of its IPv4 ranges, and with no ranges a hub gets one VPC and any other member two.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import ip_network
from typing import Any

from function.api.common import Selector
from function.api.mesh import MeshMember
from function.api.peering import Role, is_table_id
from function.commands.simulate.inputs import Inputs, Mesh, Peering, joined
from function.commands.simulate.worlds.connection_ids import assign_ids
from function.commands.simulate.worlds.made_up.accounts import OWN, Accounts
from function.commands.simulate.worlds.made_up.ids import made_up_id, made_up_tags
from function.commands.simulate.worlds.made_up.tags import invent_tags
from function.commands.simulate.worlds.ranges import Ranges, holding, widest
from function.commands.simulate.worlds.world import REGION, World
from function.policy import rules
from function.sandbox.ack.controller import KINDS
from function.sandbox.kube import Object, Ref
from function.state import ack
from function.topology.model import Vpc
from function.topology.ranges import Cidr, overlaps

_PREFIX_LIST = ["198.51.100.0/24"]
_SUBNET = {4: 28, 6: 64}  # A subnet's prefix length, by IP version.


@dataclass
class _Vpc:
    region: str
    account: str
    cidrs: list[Cidr] = field(default_factory=list)
    pools: list[Cidr] = field(default_factory=list)  # Where a network would allow its range.
    tags: Mapping[str, str] = field(default_factory=dict)
    ipv6: bool = False
    whole: bool = False  # Whether one of several sets routes all of it.
    visited: list[Cidr] = field(default_factory=list)  # The ranges that flows go to.
    targets: list[str] = field(default_factory=list)
    prefix_lists: dict[str, list[str]] = field(default_factory=dict)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)


def invent(*sets: Inputs) -> tuple[World, list[Object]]:
    """Return a world for sets of manifests, and the ACK objects that they refer to and lack."""
    named = joined(sets)
    regions = (
        *(network.region for network in named.networks.values()),
        *(peering.spec.region or peering.settings.region for peering in named.peerings),
        *(member.region for member in named.members),
    )
    region = next(filter(None, regions), REGION)
    tagged, with_ids = invent_tags(sets, region)
    return _Inventor(with_ids, region, tagged).finish()


class _Inventor:
    def __init__(self, sets: Sequence[Inputs], region: str, tagged: Mapping[str, Vpc]) -> None:
        self._sets, self._inputs = sets, joined(sets)
        self._region, self._tagged = region, tagged
        self._accounts = Accounts(*sets)
        self._assigned = {id_: ends for ends, id_ in assign_ids(sets).items()}
        self._vpcs: dict[str, _Vpc] = {}
        self._connections: dict[frozenset[str], dict[str, Any]] = {}
        self._homes: dict[str, str] = {}  # Each table's VPC and each subnet's table.
        for inputs in sets:
            self._name(inputs)

    def _name(self, inputs: Inputs) -> None:
        """Add all that one set names."""
        self._networks = inputs.governing
        for vpc, network in self._networks.items():
            self._vpc(vpc, network.region)
            self._select(vpc, Selector())
            for endpoint in network.gateway_endpoints:
                self._select(vpc, endpoint.route_table_selector)
        for mesh in inputs.meshes:
            self._mesh(mesh)
        for peering in inputs.peerings:
            if peering.source:
                self._source(peering, peering.source)
        for peering in inputs.peerings:
            self._peer(peering)

    def _vpc(self, vpc: str, region: str | None, account: str | None = None) -> _Vpc:
        new = _Vpc(region or self._region, account or self._accounts.of(vpc))
        new.tags = self._tagged[vpc].tags if vpc in self._tagged else {}
        return self._vpcs.setdefault(vpc, new)

    def _mesh(self, mesh: Mesh) -> None:
        for id_, member in mesh.vpcs.items():
            self._vpc(id_, member.region).whole |= not member.cidrs and len(self._sets) > 1
            self._select(id_, member.route_table_selector or Selector())
        for member in mesh.spec.members:
            _deal(member, [self._vpcs[id_] for id_, own in mesh.vpcs.items() if own is member])
        for a, b in mesh.requests():
            for source, peer in ((a, b), (b, a)):
                self._allow(source, mesh.vpcs[source].namespace, self._vpcs[peer])
                self._vpcs[source].ipv6 |= any(c.version == 6 for c in mesh.vpcs[peer].cidrs)

    def _allow(self, source: str | None, namespace: str, peer: _Vpc) -> None:
        """Note where the source's network would allow the peer's range."""
        network = self._networks.get(source or "")
        for rule in network.allow if network else ():
            if rules.serves(rule, namespace):
                peer.pools += rule.cidrs or ()

    def _source(self, peering: Peering, source: str) -> None:
        spec = peering.spec
        vpc = self._vpc(source, spec.region or peering.settings.region)
        vpc.cidrs += spec.peer_side.cidrs if spec.peer_side else ()
        vpc.ipv6 |= any(cidr.version == 6 for cidr in spec.cidrs)
        if spec.selector:
            self._select(source, spec.selector)
            for endpoint in spec.gateway_endpoints:
                if ids := tuple(filter(is_table_id, endpoint.route_tables or ())):
                    self._select(source, spec.selector.model_copy(update={"ids": ids}))
        named = {other.spec.existing_peering_id for other in self._inputs.peerings}
        for route in (route for table in spec.tables for route in table.routes):
            if isinstance(route.destination, str):
                vpc.prefix_lists[route.destination] = _PREFIX_LIST
            elif route.destination.version == 6:
                vpc.ipv6 = True
            if route.target and not route.target.startswith("pcx-"):
                vpc.targets.append(route.target)
            elif route.target and route.target not in named:
                self._vpc(far := made_up_id("vpc", route.target), vpc.region, vpc.account)
                self._connect(source, far, route.target)

    def _peer(self, peering: Peering) -> None:
        spec, source = peering.spec, peering.source
        peer, account = spec.peer_vpc_id, None
        if assigned := self._assigned.get(spec.existing_peering_id or ""):
            peer = peer or next(end for end in assigned if end != source)
        if spec.existing_peering_id and not peer and not spec.peer_vpc_ref:
            peerings, id_ = self._inputs.peerings, spec.existing_peering_id
            users = [other for other in peerings if other.spec.existing_peering_id == id_]
            ends = (end for other in users for end in (other.source, other.spec.peer_vpc_id))
            peer = next((end for end in ends if end and end != source), None)
            peer = peer or made_up_id("vpc", id_)
            account = spec.peer_owner_id or self._accounts.of(peering.namespace)
        if peer is None:
            return
        near = self._vpcs[source].region if source else spec.region
        vpc = self._vpc(peer, spec.peer_region or near, account)
        vpc.cidrs += spec.cidrs
        vpc.whole |= not spec.cidrs and len(self._sets) > 1
        vpc.visited += (ip_network(flow.to) for flow in spec.flows if "/" in flow.to)
        if spec.peer_side:
            vpc.ipv6 |= any(cidr.version == 6 for cidr in spec.peer_side.cidrs)
            self._select(peer, spec.peer_side.route_table_selector or Selector())
        self._allow(source, peering.namespace, vpc)
        if source and spec.existing_peering_id:
            self._connect(source, peer, spec.existing_peering_id)
        elif source and spec.role is Role.ACCEPTER and not self._requested(peer, source):
            self._connect(peer, source, made_up_id("pcx", peer, source), "pending-acceptance")

    def _requested(self, source: str, peer: str) -> bool:
        return any(
            (other.source, other.spec.peer_vpc_id, other.spec.role)
            == (source, peer, Role.REQUESTER)
            for other in self._inputs.peerings
        )

    def _connect(self, requester: str, accepter: str, id_: str, state: str = "active") -> None:
        taken = {*self._assigned, *(c["id"] for c in self._connections.values())}
        if requester != accepter and id_ not in taken:
            connection = {"id": id_, "requester": requester, "accepter": accepter, "state": state}
            self._connections.setdefault(frozenset((requester, accepter)), connection)

    def _select(self, vpc: str, selector: Selector) -> None:
        """Make tables that both a selector and the VPC's network choose."""
        offer = self._networks[vpc].route_table_selector if vpc in self._networks else Selector()
        tags = made_up_tags(offer.tags | selector.tags)
        subnet_tags = made_up_tags(offer.subnet_tags | selector.subnet_tags)
        ids = selector.ids or offer.ids or (made_up_id("rtb", vpc, tags, subnet_tags),)
        subnets = selector.subnet_ids or offer.subnet_ids or ()
        for index, id_ in enumerate(ids):
            if self._homes.setdefault(id_, vpc) != vpc:
                continue
            # A route that is there already shows that the function keeps it.
            routes = {"0.0.0.0/0": made_up_id("nat", vpc)}
            new = {"id": id_, "tags": {}, "routes": routes, "subnets": {}}
            table = self._vpcs[vpc].tables.setdefault(id_, new)
            table["tags"] |= tags
            for subnet in subnets[index :: len(ids)] or (made_up_id("subnet", id_),):
                if self._homes.setdefault(subnet, id_) == id_:
                    table["subnets"][subnet] = table["subnets"].get(subnet, {}) | subnet_tags

    def finish(self) -> tuple[World, list[Object]]:
        inputs = self._inputs
        networks = [network for each in self._sets for network in each.networks.values()]
        for vpc in self._vpcs.values():
            if vpc.whole:
                # Otherwise a sync that narrows the routes to a range would seem to change nothing.
                others = [c for v in self._vpcs.values() if v is not vpc for c in v.cidrs]
                others += inputs.ack_ranges
                vpc.cidrs += [c for c in map(widest, vpc.cidrs) if not overlaps(c, others)]
            vpc.cidrs = holding(vpc.cidrs)
        for vpc in (vpc for vpc in self._vpcs.values() if not vpc.cidrs):
            taken = [*inputs.ack_ranges, *(c for other in self._vpcs.values() for c in other.cidrs)]
            vpc.cidrs = [
                c for c in holding(vpc.visited) if c.version == 4 and not overlaps(c, taken)
            ]
        specs = [peering.spec for peering in inputs.peerings]
        routed = (r.destination for spec in specs for table in spec.tables for r in table.routes)
        ranges = Ranges(
            *inputs.ack_ranges,
            *(cidr for vpc in self._vpcs.values() for cidr in vpc.cidrs),
            *(cidr for spec in specs for cidr in spec.cidrs),
            *(cidr for network in networks for cidr in network.reserved_cidrs),
            *(to for to in routed if not isinstance(to, str) and to.prefixlen),
        )
        namespaces = {name for each in self._sets for name in each.namespaces}
        searched = {
            *(member.account_id for member in inputs.members),
            *(p.spec.peer_owner_id for p in inputs.peerings if p.spec.peer_vpc_selector),
        }
        world = {
            "account": self._accounts.of(OWN),
            "region": self._region,
            "namespaces": {name: self._accounts.of(name) for name in sorted(namespaces - {""})},
            "readable": sorted(filter(None, searched)),
            "vpcs": [_described(id_, vpc, ranges) for id_, vpc in self._vpcs.items()],
            "connections": list(self._connections.values()),
        }
        return World.model_validate(world), self._missing(ranges)

    def _missing(self, ranges: Ranges) -> list[Object]:
        missing: dict[Ref, Object] = {}
        given: set[Ref] = set()
        for inputs in self._sets:
            given.update(inputs.objects)
            for ref, obj in self._referenced(inputs, ranges).items():
                if ref.namespace and ref not in given:
                    missing.setdefault(ref, obj)
        return list(missing.values())

    def _referenced(self, inputs: Inputs, ranges: Ranges) -> dict[Ref, Object]:
        referenced: dict[Ref, Object] = {}
        for peering in inputs.peerings:
            spec = peering.spec
            for vpc, region, cidrs in (
                (spec.source_vpc_ref, spec.region, spec.peer_side.cidrs if spec.peer_side else ()),
                (spec.peer_vpc_ref, spec.peer_region or spec.region, spec.cidrs),
            ):
                if vpc:
                    ref = Ref(ack.API_VERSION, ack.VPC, peering.namespace, vpc.name)
                    blocks = holding(c for c in cidrs if c.version == 4) or [ranges.new(4)]
                    obj = ref.stub()
                    obj["spec"] = {"cidrBlocks": [str(cidr) for cidr in blocks]}
                    obj["spec"]["enableDNSHostnames"] = True
                    obj["metadata"]["annotations"] = {ack.REGION: region or self._region}
                    referenced.setdefault(ref, obj)
            for route in (route for table in spec.tables for route in table.routes):
                if (target := route.target_ref) and target.kind not in KINDS:
                    ref = Ref(ack.API_VERSION, target.kind, peering.namespace, target.name)
                    referenced[ref] = ref.stub() | {"spec": {}}
        return referenced


def _deal(member: MeshMember, vpcs: Sequence[_Vpc]) -> None:
    """Share out a member's ranges among its VPCs."""
    for cidr in holding(member.cidrs) if vpcs else ():
        ranks = [
            (not overlaps(cidr, vpc.cidrs), sum(c.version == cidr.version for c in vpc.cidrs))
            for vpc in vpcs
        ]
        vpcs[ranks.index(min(ranks))].cidrs.append(cidr)


def _described(id_: str, vpc: _Vpc, ranges: Ranges) -> dict[str, Any]:
    cidrs = list(vpc.cidrs)
    # A flow to an address that no subnet has would be blocked.
    starts = (ip_network((c.network_address, _SUBNET[c.version]), False) for c in vpc.visited)
    homes = [home for home in dict.fromkeys(starts) if vpc.tables and overlaps(home, cidrs)]
    crowded = (sum(len(table["subnets"]) for table in vpc.tables.values()) + len(homes)) * 16
    if sum(cidr.num_addresses for cidr in cidrs if cidr.version == 4) < max(crowded, 1):
        cidrs.append(ranges.new(4, vpc.pools))
    if vpc.ipv6 and all(cidr.version == 4 for cidr in cidrs):
        cidrs.append(ranges.new(6))
    tables = [
        table | {"subnets": [{"id": key, "tags": tags} for key, tags in table["subnets"].items()]}
        for table in vpc.tables.values()
    ]
    # Nor may a flow find a subnet that lacks its family.
    ipv6 = (s for c in cidrs if c.version == 6 for s in c.subnets(new_prefix=64) if s not in homes)
    for subnet in (subnet for table in tables for subnet in table["subnets"]):
        subnet["ipv6CIDR"] = next(ipv6, None)
    for home in homes:
        tables[0]["subnets"].append({"cidr" if home.version == 4 else "ipv6CIDR": home})
    return {
        "id": id_,
        "account": vpc.account,
        "region": vpc.region,
        "cidrs": cidrs,
        "tags": vpc.tags,
        "targets": vpc.targets,
        "prefixLists": vpc.prefix_lists,
        "routeTables": tables,
    }
