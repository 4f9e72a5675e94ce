"""Foresee which VPCs of a world the selectors will match. The function finds them by itself."""

from collections.abc import Collection
from dataclasses import replace

from function.api.common import VpcSelector
from function.commands.simulate.inputs import Inputs, Mesh, Peering
from function.policy import rules
from function.policy.selection import matches
from function.topology.model import Vpc


class Finder:
    """Matches selectors as the function does, in its account and region if those are known."""

    def __init__(self, vpcs: Collection[Vpc], account: str | None, region: str | None) -> None:
        self._vpcs, self._account, self._region = vpcs, account, region

    def with_ids(self, inputs: Inputs) -> Inputs:
        """Return a set whose meshes and peerings have their VPCs' IDs. What is applied stays."""
        peerings = [self.peering(inputs, peering) for peering in inputs.peerings]
        return replace(inputs, peerings=peerings, meshes=list(map(self.mesh, inputs.meshes)))

    def mesh(self, mesh: Mesh) -> Mesh:
        vpcs = {member.vpc_id: member for member in mesh.spec.members if member.vpc_id}
        for member in sorted(mesh.spec.members, key=lambda m: (not mesh.is_hub(m), m.name)):
            for vpc in self.matching(member.vpc_selector, member.region):
                if self._is_in(vpc, member.account_id):
                    vpcs.setdefault(vpc.id, member)
        return replace(mesh, vpcs=vpcs)

    def peering(self, inputs: Inputs, peering: Peering) -> Peering:
        spec, networks = peering.spec, inputs.governing.values()
        governed = {n.vpc_id for n in networks if rules.knows(n, peering.namespace)}
        sources = [
            vpc.id
            for vpc in self.matching(spec.source_vpc_selector, self.region_of(peering))
            if vpc.id in governed or self._is_in(vpc, peering.settings.source_account_id)
        ]
        if len(sources) == 1:
            peering = replace(peering, spec=spec.model_copy(update={"source_vpc_id": sources[0]}))
        account, region = self.peer_place(inputs, peering)
        near = self.matching(spec.peer_vpc_selector, region)
        peers = [vpc for vpc in near if self._is_in(vpc, account)]
        found = {"peer_vpc_id": peers[0].id} if len(peers) == 1 else {}
        return replace(peering, spec=peering.spec.model_copy(update=found))

    def region_of(self, peering: Peering) -> str | None:
        return peering.spec.region or peering.settings.region or self._region

    def peer_place(self, inputs: Inputs, peering: Peering) -> tuple[str | None, str | None]:
        """Return the account and the region in which a peering looks for its peer."""
        account, region = peering.settings.source_account_id, self.region_of(peering)
        if network := inputs.governing.get(peering.source or ""):
            account, region = network.account_id, network.region
        return peering.spec.peer_owner_id or account, peering.spec.peer_region or region

    def matching(self, selector: VpcSelector | None, region: str | None) -> list[Vpc]:
        near = (vpc for vpc in self._vpcs if region in (None, vpc.region))
        return [vpc for vpc in near if matches(selector.tags, vpc.tags)] if selector else []

    def _is_in(self, vpc: Vpc, account: str | None) -> bool:
        """A VPC with no account is in the function's own."""
        return (account or self._account) in (None, vpc.account or self._account)
