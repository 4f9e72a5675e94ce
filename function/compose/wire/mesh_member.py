"""What a mesh gives a VpcPeering that it has composed: leave to peer its VPC, and the account.

Anyone can write the annotation that names a mesh. Only the mesh's own references are believed.
"""

from dataclasses import replace

from google.protobuf.struct_pb2 import Struct

from function import api
from function.api.objects import dig
from function.compose import needs
from function.compose.call import Call
from function.compose.wire import structs
from function.compose.wire.neighbours import Answers
from function.compose.wire.xr import Xr
from function.state.keys import MEMBERSHIP, OWNER
from function.state.owner import Owner
from function.state.sides import Membership


def _lists(mesh: Struct, owner: Owner) -> bool:
    refs = structs.children(structs.child(mesh, "spec", "crossplane"), "resourceRefs")
    named = (ref for ref in refs if structs.text(ref, "name") == owner.name)
    return any(
        (structs.text(ref, "namespace"), structs.text(ref, "kind")) == (owner.namespace, owner.kind)
        for ref in named
    )


def keys(call: Call, xr: Xr, answers: Answers) -> set[str]:
    """Return the key of the peering's mesh. That is large, so it is asked for only if it counts."""
    mesh, connection = Owner.parse(xr.annotation(OWNER)), call.composed.connection
    if (xr.kind, mesh.kind) != (api.PEERING, api.MESH) or not mesh.name:
        return set()
    if connection:
        governed = connection.record.source.vpc in call.neighbours.networks
        if governed or needs.NETWORKS not in answers or not call.settings.require_network:
            return set()
    return {needs.MESH + mesh.name}


def with_mesh_settings(call: Call, xr: Xr, answers: Answers) -> Call:
    """Return the call with the settings that its mesh gives it, if that lists it."""
    meshes = (mesh for key in keys(call, xr, answers) for mesh in answers.get(key, ()))
    if not any(_lists(mesh, call.owner) for mesh in meshes):
        return call
    record = dig(xr.body, "metadata", "annotations", MEMBERSHIP)
    account = Membership.model_validate_json(record).account
    given = {"require_network": False, "source_account_id": account}
    return replace(call, settings=call.settings.model_copy(update=given))
