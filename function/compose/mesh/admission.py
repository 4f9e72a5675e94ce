"""Judge new pairs at both ends, so that no request is sent that its accepter would refuse."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from function.api.common import Selector
from function.api.status import Reason
from function.clock import Moment
from function.compose.call import VpcView
from function.compose.mesh import members, sides
from function.compose.mesh.call import MeshCall
from function.compose.mesh.members import Node
from function.compose.mesh.pairs import Ids, Made
from function.compose.result import RefusalError, granted, refuse
from function.policy import rules
from function.policy.conflicts import Conflicts, Tenant
from function.state import keys
from function.state.owner import Owner
from function.text import count, listed
from function.topology.model import Connection, Route, Vpc
from function.topology.ranges import Cidr, inside, overlap

MAX_PAIRS = 1000  # Their peerings' references take a third of the mesh's room in etcd.
_MOST_PEERINGS = 125  # AWS raises the quota no further.
_GATEWAY = "a transit gateway is the better tool, since it takes one attachment for each VPC"
_PLANNED = "pcx-of-this-mesh"


class Admission:
    """Admits pairs one by one. Each takes its room from those after it."""

    def __init__(
        self,
        call: MeshCall,
        nodes: Mapping[str, Node],
        made: Mapping[Ids, Made],
        time: Moment,
    ) -> None:
        """Take the mesh's VPCs, and its pairs so far."""
        self._call, self._nodes, self._time = call, nodes, time
        self._vpcs = {  # Those that were read with their tables and connections.
            id_: read.vpcs[id_]
            for search, read in call.found.items()
            for id_ in search.whole & read.vpcs.keys()
        }
        self._pairs = len(made)
        self._routed: dict[str, dict[str, list[Cidr]]] = defaultdict(dict)  # By VPC, and by peer.
        for a, b in made:
            for source, peer in ((a, b), (b, a)):
                self._routed[source][peer] = self._ranges(nodes[peer]) if peer in nodes else []

    def admit(self, ids: Ids) -> tuple[Node, Node, Connection | None]:
        """Return the requester, the accepter and the pair's own connection, if AWS has it already.

        Raises:
            RefusalError: The pair cannot work, or cannot be judged yet.
        """
        # A hub accepts, so that its spokes' requests do not share its quota of pending ones.
        a, b = sorted((self._nodes[id_] for id_ in ids), key=lambda node: node.is_hub)
        both = ((a, b), (b, a))
        for node in (a, b):
            self._check_seen(node)
        own = self._own_connection(a, b)
        if own is None:
            self._check_pair(a, b)
            for source, peer in both:
                self._check_side(source, peer)
        self._pairs += 1
        for source, peer in both:
            self._routed[source.end.vpc][peer.end.vpc] = self._ranges(peer)
        return (b, a, own) if own and own.requester.end.vpc == b.end.vpc else (a, b, own)

    def _ranges(self, peer: Node) -> list[Cidr]:
        return sides.ranges(peer) if peer.member.cidrs else list(peer.vpc.cidrs if peer.vpc else ())

    def _check_seen(self, node: Node) -> None:
        member, read = node.member, members.seen(self._call, node.member)
        if read.offline:
            return
        if read.error or (node.vpc and node.end.vpc not in self._vpcs):
            cause = read.error or "its tables or connections could not be read"
            message = (
                f"cannot check a new pair with {node.end.vpc}, so it is not requested: {cause}"
            )
            raise RefusalError(Reason.AWS_ERROR, message, waiting=True)
        if node.vpc is None:
            raise RefusalError(
                Reason.VPC_NOT_FOUND,
                f"the member {member.name}: {member.account_id or 'the account of the function'}"
                f" has no VPC {node.end.vpc} in {member.region}; check vpcId, accountId and region",
            )

    def _own_connection(self, a: Node, b: Node) -> Connection | None:
        """Return what an earlier mesh of this name has left, or refuse a pair that another has."""
        held, operator = None, self._call.settings.operator_name
        for source, peer in ((a, b), (b, a)):
            vpc = self._vpcs.get(source.end.vpc)
            if live := vpc and vpc.connection_with(peer.end.vpc):
                maker = Owner.from_tag(live.tags.get(keys.OWNER_TAG), operator)
                own = sides.owner(self._call, source, peer)
                if maker == own:
                    return live
                if maker and maker.name == own.name:
                    raise RefusalError(
                        Reason.DUPLICATE_PAIR,
                        f"this mesh made {live.id} in the namespace {maker.namespace}; to adopt"
                        f" it, give the member {source.member.name} that namespace again",
                    )
                held = (live.id, maker or (held and held[1]))
        if held:
            whose = f"the peering {held[1]}" if held[1] else "another tool or cluster"
            raise RefusalError(
                Reason.DUPLICATE_PAIR,
                f"the two VPCs already have the connection {held[0]}, which belongs to {whose};"
                " list the pair in exceptPairs, or delete that connection",
            )
        return None

    def _check_pair(self, a: Node, b: Node) -> None:
        if self._pairs >= MAX_PAIRS:
            message = f"a mesh has {MAX_PAIRS} pairs at most; for so many, {_GATEWAY}"
            raise RefusalError(Reason.TOO_LARGE, message)
        if (a.end.account is None) != (b.end.account is None):
            message = (
                "cannot tell whether the two members are in one account, because AWS is not read;"
                " give accountId for both, or for neither"
            )
            raise RefusalError(Reason.OFFLINE, message, waiting=True)
        if clash := _clash(*(node.vpc.cidrs if node.vpc else () for node in (a, b))):
            raise RefusalError(
                Reason.OVERLAPPING_CIDRS,
                f"{clash[0]} of {a.end.vpc} overlaps {clash[1]} of {b.end.vpc}, and AWS peers no"
                " such VPCs; list the pair in exceptPairs",
            )

    def _check_side(self, source: Node, peer: Node) -> None:
        """Check what a side's own admission will."""
        allowance, vpc = self._allowance(source, peer), self._vpcs.get(source.end.vpc)
        cidrs = self._ranges(peer)
        wrong = [cidr for cidr in cidrs if peer.vpc and not inside(cidr, peer.vpc.cidrs)]
        if wrong or (peer.member.cidrs and not cidrs):
            raise outside(peer, wrong or peer.member.cidrs)
        if allowance and peer.member.cidrs:
            for cidr in cidrs:
                refuse(allowance.objection(cidr))
        others = self._routed[source.end.vpc]
        for other, theirs in others.items():
            if clash := _clash(cidrs, theirs):
                raise RefusalError(
                    Reason.OVERLAPPING_CIDRS,
                    f"{source.end.vpc} cannot route {clash[0]} to {peer.end.vpc}, since it routes"
                    f" {clash[1]} to {other}; give the members cidrs that do not overlap",
                )
        if (
            allowance
            and allowance.max_peerings is not None
            and len(others) >= allowance.max_peerings
        ):
            message = (
                f"the network {allowance.name} allows each namespace at most"
                f" {count(allowance.max_peerings, 'peering')}"
            )
            raise RefusalError(Reason.QUOTA_EXCEEDED, f"{message}; raise its maxPeerings")
        if vpc:
            usable = (c for c in cidrs if c.version == 4 or vpc.has_ipv6)
            allowed = [cidr for cidr in usable if not (allowance and allowance.objection(cidr))]
            self._check_room(source, vpc, allowed, allowance)

    def _allowance(self, source: Node, peer: Node) -> rules.Allowance | None:
        call, namespace = self._call, source.member.namespace
        network = call.neighbours.networks.get(source.end.vpc)
        if not call.settings.serves(namespace):
            message = f"the function does not serve the namespace {namespace}; add it to namespaces"
            raise RefusalError(Reason.NAMESPACE_NOT_SERVED, message)
        if network and network.spec is None:
            message = f"the network {network.name} of {source.end.vpc} is invalid; correct it"
            raise RefusalError(Reason.NETWORK_INVALID, message)
        spec = network and network.spec
        if not (network and spec):
            return None
        return granted(rules.allowance_for(network.name, spec, namespace, peer.end))

    def _check_room(
        self, source: Node, vpc: Vpc, cidrs: list[Cidr], allowance: rules.Allowance | None
    ) -> None:
        view = VpcView(
            call=self._call,
            vpc=vpc,
            region=source.end.region,
            time=self._time,
            live=True,
            network=allowance.network if allowance else None,
        )
        others, limit = self._routed[vpc.id], view.quotas.peerings_per_vpc
        if len({*others, *(side.end.vpc for side in vpc.peers)}) >= limit:
            more = f"have AWS raise it, to {_MOST_PEERINGS} at most, and set quotas.peeringsPerVpc"
            way = f"{more}; beyond that, {_GATEWAY}" if limit < _MOST_PEERINGS else _GATEWAY
            message = f"{vpc.id} would pass its quota of {limit} peerings; {way}"
            raise RefusalError(Reason.QUOTA_EXCEEDED, message)

        selected = view.select(source.member.route_table_selector or Selector())
        judge, tenant = Conflicts(view.shared), Tenant(source.member.namespace, None, allowance)
        tables = (vpc.tables[id_] for id_ in sorted(selected & view.offered))
        for table in (table for table in tables if not view.shared.why_skipped(table)):
            coming = (c for some in others.values() for c in some if c not in table.by_destination)
            planned = [Route.to(cidr, _PLANNED) for cidr in coming]
            for cidr in cidrs:
                if obstacle := judge.obstacle(table, cidr, tenant, planned):
                    full = obstacle.reason == Reason.QUOTA_EXCEEDED
                    way = f"; beyond that, {_GATEWAY}" if full else ""
                    raise RefusalError(Reason(obstacle.reason), obstacle.message + way)
                planned.append(Route.to(cidr, _PLANNED))


def outside(node: Node, cidrs: Iterable[Cidr]) -> RefusalError:
    return RefusalError(
        Reason.CIDR_OUTSIDE_PEER,
        f"the member {node.member.name}: cidrs has {listed(cidrs)}, which is not inside"
        f" {node.end.vpc}; add a range of that VPC",
    )


def _clash(ours: Iterable[Cidr], theirs: Iterable[Cidr]) -> tuple[Cidr, Cidr] | None:
    return next(((a, b) for a in ours for b in theirs if overlap(a, b)), None)
