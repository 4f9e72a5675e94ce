"""What a live object remembers and its manifest does not, as far as AWS's tags tell it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from function.api.peering import PeeringSpec, Role
from function.commands.manifests import meshes
from function.commands.plan.engine.aws import Aws
from function.commands.plan.engine.cluster import Body
from function.commands.plan.engine.xr import PlannedXr
from function.compose import objects
from function.compose.mesh import members, sides
from function.compose.mesh.call import MeshCall
from function.compose.mesh.pairs import Made
from function.state import keys
from function.topology.model import Connection


def connections(aws: Aws, xr: PlannedXr) -> Iterator[Connection]:
    """Yield today's connections of the places in which an XR's last call looked."""
    for search in list(xr.found):
        listing = aws.with_connections(search)
        if listing.error:
            xr.failure = listing
        yield from (c for vpc in listing.vpcs.values() for c in vpc.connections.values())
    if xr.query and xr.snapshot.vpc:
        yield from aws.before[xr.vpc_id].connections.values()


def pin(aws: Aws, xr: PlannedXr) -> Connection | None:
    """Return the connection that a peering has requested. It stays with those two VPCs."""
    # One that was taken over has the tag too, but may have been requested by either VPC.
    if not xr.peering or xr.peering.existing_peering_id:
        return None
    own = (c for c in connections(aws, xr) if c.tags.get(keys.OWNER_TAG) == xr.tag)
    return next((connection for connection in own if not connection.state.ended), None)


def pinned(spec: PeeringSpec, connection: Connection) -> PeeringSpec:
    """Return a spec with the IDs of its own connection's VPCs in place of its selectors."""
    ids: dict[str, Any] = {"source_vpc_selector": None, "peer_vpc_selector": None}
    source, peer = connection.requester.end, connection.accepter.end
    if spec.source_vpc_selector:
        ids["source_vpc_id"] = source.vpc
    if spec.peer_vpc_selector:
        ids["peer_vpc_id"] = peer.vpc
    return spec.model_copy(update=ids)


def mesh_sides(
    aws: Aws, xr: PlannedXr, call: MeshCall, *, unmatched: bool
) -> Iterator[tuple[str, Body]]:
    """Yield by key the peerings that a mesh has for its connections.

    Args:
        unmatched: Whether to include those of VPCs that no longer match. Only a base tells them
            from those of a member that is being removed.
    """
    nodes = members.resolve(call)
    mesh = xr.owner, xr.settings.operator_name
    own = {c.id: (c, side) for c in connections(aws, xr) if (side := meshes.requester(*mesh, c))}
    for connection, side in own.values():
        pair = meshes.kept(call, nodes, connection)
        if not pair or not (unmatched or all(node.end.vpc in nodes for node in pair)):
            continue
        a, b = pair
        a = replace(a, member=a.member.model_copy(update={"namespace": side.namespace}))
        for source, peer, role in ((a, b, Role.REQUESTER), (b, a, Role.ACCEPTER)):
            for key, desired in sides.plan(call, source, peer, Made(None, None)).objects.items():
                body = objects.make(call, desired)
                yield key, body | {"spec": body["spec"] | {"role": role.value}}
