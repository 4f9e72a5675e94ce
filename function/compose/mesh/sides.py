"""The two VpcPeerings of a pair."""

from collections.abc import Sequence

from function.api.peering import Role
from function.api.status import Phase
from function.compose.desired import DesiredPeering
from function.compose.mesh.call import MeshCall
from function.compose.mesh.members import Node
from function.compose.mesh.pairs import Made
from function.compose.result import Changes
from function.state import keys
from function.state.owner import Owner
from function.state.sides import Side
from function.topology.ranges import Cidr, inside

_NO_REQUEST = (Phase.REFUSED, Phase.ENDED, Phase.WAITING_FOR_INPUTS)


def owner(call: MeshCall, source: Node, peer: Node) -> Owner:
    """Return a new side's address."""
    return Owner(source.member.namespace, call.owner.side_name(source.end.vpc, peer.end.vpc))


def ranges(peer: Node, before: Sequence[str] = ()) -> list[Cidr]:
    """Return a VPC's share of its member's cidrs. One that is routed stays, whatever is read."""
    own = peer.vpc.cidrs if peer.vpc else ()
    given, by_id = peer.member.cidrs, peer.member.vpc_id
    return [cidr for cidr in given if by_id or str(cidr) in before or inside(cidr, own)]


def plan(call: MeshCall, requester: Node, accepter: Node, made: Made) -> Changes:
    """Plan a pair's sides. The accepter waits for the mesh's own request, and so takes no other."""
    first = made.requester
    changes = _side(call, requester, accepter, first, Role.REQUESTER)
    if made.accepter or (first and first.connection and first.phase not in _NO_REQUEST):
        changes.add(_side(call, accepter, requester, made.accepter, Role.ACCEPTER))
    return changes


def lacks_share(source: Node, peer: Node, made: Made) -> bool:
    """Tell whether none of a member's cidrs lies in the peer's VPC. The side is then held."""
    if not (peer.vpc and peer.member.cidrs):
        return False
    sides = (side for side in made.sides if side.source.vpc == source.end.vpc)
    return not ranges(peer, [cidr for side in sides for cidr in side.spec.get("peerCIDRs", ())])


def hold(call: MeshCall, made: Made) -> Changes:
    """Keep a pair's sides as they are, but for their deletion policy."""
    return Changes(retain=dict.fromkeys(made.keys, call.orphan))


def leave(call: MeshCall, made: Made) -> Changes:
    """Drop a pair's sides, once they have the deletion policy that they should leave with."""
    # To hold one that is being deleted could bring it back.
    if all(side.deleting or side.policy is call.spec.deletion_policy for side in made.sides):
        return Changes(dropped=made.keys)
    return Changes(retain=dict.fromkeys(made.keys, call.declared_orphan))


def _side(call: MeshCall, source: Node, peer: Node, observed: Side | None, role: Role) -> Changes:
    mesh, near, far = call.spec, source.end, peer.end
    cidrs = ranges(peer, observed.spec.get("peerCIDRs", ()) if observed else ())
    if peer.member.cidrs and not cidrs:
        return Changes()  # With none, it would route all of the peer's.
    spec = {
        "role": role.value,
        "sourceVpcId": near.vpc,
        "region": near.region,
        "peerVpcId": far.vpc,
        "peerRegion": far.region,
        "peerOwnerId": far.account,
        "peerCIDRs": list(map(str, cidrs)) or None,
        "routeTableSelector": source.selector,
        "allowDNSResolution": mesh.allow_dns_resolution,
        "deletionPolicy": call.policy.value,
        "tags": mesh.tags or None,
    }
    address = Owner(observed.namespace, observed.name) if observed else owner(call, source, peer)
    spec = {name: value for name, value in spec.items() if value is not None}
    desired = DesiredPeering(address, spec, (source.membership, peer.membership))
    return Changes({keys.side_key(near.vpc, far.vpc): desired})
