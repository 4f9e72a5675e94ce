"""Choose the VPCs of a made-up world that have each selector's tags."""

from collections.abc import Iterable, Sequence

from function.api.common import VpcSelector
from function.api.mesh import MeshMember
from function.api.network import NetworkSpec
from function.commands.simulate.inputs import Inputs, Mesh, Peering
from function.commands.simulate.worlds.made_up.ids import made_up_id, made_up_tags
from function.commands.simulate.worlds.ranges import holding
from function.commands.simulate.worlds.selectors import Finder
from function.policy import rules
from function.policy.selection import matches
from function.topology.model import Vpc

_OWN = "own"  # Stands for the function's account, whose number is chosen later.
_SEVERAL = 2


def invent_tags(sets: Sequence[Inputs], region: str) -> tuple[dict[str, Vpc], list[Inputs]]:
    """Return the VPCs that have tags, and the sets with the IDs that their selectors will find."""
    tagger = _Tagger(region)
    for inputs in sets:
        tagger.serve(inputs)
    return tagger.vpcs, list(map(tagger.finder.with_ids, sets))


def _breadth(selector: VpcSelector | None) -> tuple[int, int]:
    """Order the narrowest first, since its VPC may do for a wider selector too."""
    tags = selector.tags if selector else {}
    return -len(tags), sum("*" in value for value in tags.values())


class _Tagger:
    """Tags VPCs that the manifests name where that fits, since a network needs its VPC's ID."""

    def __init__(self, region: str) -> None:
        self.vpcs: dict[str, Vpc] = {}
        self.finder = Finder(self.vpcs.values(), _OWN, region)
        self._region = region

    def serve(self, inputs: Inputs) -> None:
        self._inputs = inputs
        for mesh in inputs.meshes:
            self._mesh(mesh)
        for peering in sorted(inputs.peerings, key=lambda p: _breadth(p.spec.source_vpc_selector)):
            self._source(self.finder.peering(inputs, peering))
        for peering in sorted(inputs.peerings, key=lambda p: _breadth(p.spec.peer_vpc_selector)):
            self._peer(self.finder.peering(inputs, peering))

    def _mesh(self, mesh: Mesh) -> None:
        found = self.finder.mesh(mesh).vpcs
        served = {member.name for member in found.values()}
        wanting = {
            member.name: (member, member.vpc_selector)
            for member in sorted(mesh.spec.members, key=lambda member: not mesh.is_hub(member))
            if member.name not in served
            and member.vpc_selector
            and self._lacks(member.vpc_selector)
        }
        shares: dict[str, list[str]] = {name: [] for name in wanting}
        for network in (n for n in self._untagged() if n.vpc_id not in found):
            fitting = [member for member, _ in wanting.values() if _may_have(member, network)]
            fitting.sort(
                key=lambda m: (
                    m.namespace != network.ack_namespace,
                    mesh.is_hub(m) and bool(shares[m.name]),
                    len(shares[m.name]),
                )
            )
            if fitting:
                shares[fitting[0].name].append(network.vpc_id)
        for name, (member, selector) in wanting.items():
            ranges = holding(cidr for cidr in member.cidrs if cidr.version == 4)
            count = len(ranges) or (1 if mesh.is_hub(member) else _SEVERAL)
            self._tag(selector, member.account_id, member.region, shares[name], count)

    def _source(self, peering: Peering) -> None:
        selector, region = peering.spec.source_vpc_selector, self.finder.region_of(peering)
        if peering.source or not (selector and self._lacks(selector)):
            return
        networks = [
            n for n in self._open_to(peering, region) if n.vpc_id != peering.spec.peer_vpc_id
        ]
        # The network with the fewest rules is likelier a team's own than a hub's.
        network = min(networks, key=lambda network: len(network.allow), default=None)
        if network:
            self._tag(selector, network.account_id, region, [network.vpc_id])
        else:
            self._tag(selector, peering.settings.source_account_id, region)

    def _peer(self, peering: Peering) -> None:
        selector, source = peering.spec.peer_vpc_selector, peering.source
        if peering.spec.peer_vpc_id or not (selector and self._lacks(selector)):
            return
        account, region = self.finder.peer_place(self._inputs, peering)
        others = (self.finder.peering(self._inputs, other) for other in self._inputs.peerings)
        likely = (
            *(other.source for other in others if source and other.spec.peer_vpc_id == source),
            *(
                vpc
                for network in self._inputs.governing.values()
                for rule in (network.allow if network.vpc_id == source else ())
                for vpc in rule.peer_vpc_ids or ()
            ),
            *(n.vpc_id for n in self._open_to(peering, region) if peering.spec.peer_side),
        )
        free = [vpc for vpc in likely if vpc and vpc != source and vpc not in self.vpcs]
        self._tag(selector, account, region, free[:1])

    def _lacks(self, selector: VpcSelector) -> bool:
        """Tell whether no ACK VPC among the manifests will match."""
        return not any(matches(selector.tags, tags) for tags in self._inputs.ack_tags)

    def _untagged(self) -> list[NetworkSpec]:
        return [n for n in self._inputs.governing.values() if n.vpc_id not in self.vpcs]

    def _open_to(self, peering: Peering, region: str | None) -> list[NetworkSpec]:
        networks = (network for network in self._untagged() if network.region == region)
        return [network for network in networks if rules.knows(network, peering.namespace)]

    def _tag(
        self,
        selector: VpcSelector,
        account: str | None,
        region: str | None,
        named: Iterable[str] = (),
        count: int = 1,
    ) -> None:
        """Give a selector's tags to the named VPCs, or else to some new ones."""
        tags, region = made_up_tags(selector.tags), region or self._region
        new = (made_up_id("vpc", sorted(tags.items()), account, region, n) for n in range(count))
        self.vpcs |= {id_: Vpc(id_, account, region=region, tags=tags) for id_ in named or new}


def _may_have(member: MeshMember, network: NetworkSpec) -> bool:
    same_account = member.account_id == network.account_id
    near = same_account or member.namespace == network.ack_namespace
    return near and member.region == network.region and rules.knows(network, member.namespace)
