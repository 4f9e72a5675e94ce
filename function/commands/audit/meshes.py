"""Compare the meshes among the manifests with the connections that exist."""

from collections.abc import Iterator
from dataclasses import replace

from function.analysis.findings import Check
from function.analysis.words import steps
from function.api.mesh import MeshSpec
from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands.audit.report import FindingReport, finding
from function.commands.manifests import meshes
from function.compose import kinds
from function.compose.mesh import members, pairs
from function.compose.mesh.call import MeshCall
from function.state.owner import Owner
from function.topology.model import Connection, State
from function.topology.ranges import overlaps


class Mesh:
    """A mesh's manifest, and the VPCs that its members come to."""

    def __init__(self, survey: Survey, owner: Owner, spec: MeshSpec, settings: Settings) -> None:
        traits = kinds.of(owner.kind).traits
        call = MeshCall(traits=traits, owner=owner, namespace="", settings=settings, spec=spec)
        searches = frozenset(members.search_of(call, member) for member in call.spec.members)
        self._call = replace(call, found=survey.look(searches).found)
        self._nodes, self.name = members.resolve(self._call), owner.name

    def made(self, connection: Connection) -> bool:
        call = self._call
        return meshes.requester(call.owner, call.settings.operator_name, connection) is not None

    def keeps(self, connection: Connection) -> bool:
        return meshes.kept(self._call, self._nodes, connection) is not None

    def missing(self) -> Iterator[FindingReport]:
        """Yield each pair that has no active connection. One of its two VPCs is enough to tell."""
        for ids in pairs.new(self._call, self._nodes, {}):
            a, b = sorted((self._nodes[id_] for id_ in ids), key=lambda node: node.vpc is None)
            live = a.vpc.connection_with(b.end.vpc) if a.vpc else None
            if a.vpc and not (live and live.state is State.ACTIVE):
                cause, cure = self._cause(a, b, live)
                ends = " and ".join(f"{node.member.name} ({node.end.vpc})" for node in (a, b))
                message = f"the mesh {self.name} pairs {ends}, but {cause}"
                step = steps.NextStep(steps.PLATFORM_TEAM, cure)
                yield finding(
                    Check.PAIR_MISSING, a.end.vpc, live.id if live else None, message, [step]
                )

    def _cause(self, a: members.Node, b: members.Node, live: Connection | None) -> tuple[str, str]:
        ask = "see the mesh's status.troubles, or what `plan` says of the pair"
        if live:
            return f"{live.id} is {live.state}", f"if it stays so, {ask}"
        if not (b.vpc or members.seen(self._call, b.member).error):
            return f"{b.end.vpc} does not exist", "check the member's vpcId, accountId and region"
        if a.vpc and b.vpc and any(overlaps(cidr, b.vpc.cidrs) for cidr in a.vpc.cidrs):
            return "their ranges overlap, and AWS peers no such VPCs", "list them in exceptPairs"
        return "they have no connection", f"apply the mesh; if it is applied, {ask}"

    @property
    def is_read(self) -> bool:
        return not any(listing.error for listing in self._call.found.values())

    def gaps(self) -> Iterator[str]:
        for member in self._call.spec.members:
            what = f"pairs of the member {member.name} of the mesh {self.name}"
            if error := members.seen(self._call, member).error:
                yield f"{what}: {error}; add it with --account and --region"
            elif all(node.member is not member or not node.vpc for node in self._nodes.values()):
                yield f"{what}, which has no VPC of its own"
