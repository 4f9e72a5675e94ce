"""Find a connection whose owner tag names a manifest that is gone."""

from collections.abc import Sequence

from function.analysis.findings import Check
from function.analysis.words import commands, steps
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands.audit.meshes import Mesh
from function.commands.audit.report import FindingReport, finding
from function.commands.manifests.meshes import maker
from function.commands.manifests.xrs import DeclaredXr
from function.state import keys
from function.state.owner import Owner
from function.topology.model import Connection


def check(
    survey: Survey,
    connection: Connection,
    subjects: Sequence[DeclaredXr],
    meshes: Sequence[Mesh],
    settings: Settings,
) -> FindingReport | None:
    used = any(
        isinstance(s.spec, PeeringSpec) and s.spec.existing_peering_id == connection.id
        for s in subjects
    )
    if connection.state.ended or used:
        return None
    # Each account and region has its own tags on a connection.
    for vpc in survey.vpcs_of(connection):
        seen = vpc.connections.get(connection.id, connection)
        owner = Owner.from_tag(seen.tags.get(keys.OWNER_TAG), settings.operator_name)
        if owner is None or any(subject.owner == owner for subject in subjects):
            continue
        mesh = next((mesh for mesh in meshes if mesh.made(seen)), None)
        if mesh and mesh.keeps(seen):
            return None
        whose = f"{owner}, which is not among the manifests"
        again = "have its tenant apply that peering again under the same name"
        if mesh:
            whose = f"the mesh {mesh.name}, which no longer has that pair"
            again = "put the pair back in the mesh"
        elif name := maker(owner, seen):
            whose = f"the mesh {name}, which is not among the manifests"
            again = "apply that mesh again under the same name"
        step = steps.NextStep(
            steps.owner(vpc.id, vpc.account),
            f"{again}, which adopts the connection; or, if nothing uses it, delete the connection"
            " and then its routes",
            (commands.delete_connection(vpc.region, connection.id),),
        )
        message = f"{connection.id} was made for {whose}"
        return finding(Check.MANIFEST_GONE, vpc.id, connection.id, message, [step])
    return None
