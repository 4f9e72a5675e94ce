"""Follow the meshes' pairs by their members' names, and know which steps are a pair's routine."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from function import api
from function.api.objects import dig
from function.api.status import Phase
from function.commands.simulate.engine.simulation import Simulation
from function.commands.simulate.inputs import Mesh
from function.sandbox.cloud import Call, model
from function.sandbox.kube import Object
from function.state import keys
from function.state.sides import Side
from function.text import listed

Pair = frozenset[str]


class Meshes:
    """What the meshes have composed so far. Call `look` after each round."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._store = simulation, simulation.sandbox.cloud.store
        self._names: dict[str, dict[str, str]] = defaultdict(dict)  # By mesh, and by VPC.
        self._sides: dict[Pair, list[Side]] = {}
        self._owners: dict[Pair, str] = {}  # The mesh of each pair since the last sync.
        self._uids: set[str] = set()
        self._told: dict[tuple[str, Pair], str] = {}
        self._alone: set[str] = set()
        self._learn(simulation.scenario.named.meshes)

    def _learn(self, meshes: Iterable[Mesh]) -> None:
        for mesh in meshes:
            self._names[mesh.ref.name] |= {vpc: member.name for vpc, member in mesh.vpcs.items()}

    def new_sync(self) -> None:
        self._owners = {pair: self._owners[pair] for pair in self._sides}

    def look(self) -> None:
        simulation, self._sides = self._simulation, {}
        self._learn(simulation.gitops.meshes.values())
        for obj in simulation.sandbox.list(api.PEERING):
            if dig(obj, "metadata", "annotations", keys.MEMBERSHIP):
                side = Side.read(obj)
                pair = frozenset((side.source.vpc, side.peer.vpc))
                self._sides.setdefault(pair, []).append(side)
                owner = self._owners[pair] = obj["metadata"]["ownerReferences"][-1]["name"]
                self._uids.add(obj["metadata"]["uid"])
                self._names[owner].setdefault(side.source.vpc, side.record.member)
        self._alone = self.members.keys() - simulation.peered_vpcs()

    @property
    def members(self) -> dict[str, str]:
        """The member's name of each VPC that is or was in a mesh."""
        return {vpc: name for names in self._names.values() for vpc, name in names.items()}

    def warnings(self, mesh: str) -> list[str]:
        """Return the warnings of a mesh's sides, each once."""
        warned: dict[str, set[str]] = defaultdict(set)
        for pair in (pair for pair in self._sides if self._owners[pair] == mesh):
            for side in self._sides[pair]:
                for warning in side.warnings:
                    warned[warning].add(self._label(mesh, side.source.vpc))
        return sorted(f"{listed(sorted(names))}: {warning}" for warning, names in warned.items())

    @property
    def phases(self) -> list[str]:
        """Where each side stands."""
        return [side.phase for sides in self._sides.values() for side in sides]

    def is_theirs(self, vpc: str) -> bool:
        """Tell whether only meshes route a VPC."""
        return vpc in self._alone

    def composed(self, obj: Object) -> bool:
        """Tell whether an object is a side, or a side's own."""
        metadata = obj["metadata"]
        owner = metadata["ownerReferences"][-1]
        return metadata["uid"] in self._uids or owner["uid"] in self._uids

    def caused(self, call: Call) -> bool:
        """Tell whether a call to AWS is about a pair's connection or routes."""
        params = call.params
        if "PeerVpcId" in params:
            return self._is_pair(params["VpcId"], params["PeerVpcId"])
        ids = (params.get("VpcPeeringConnectionId"), params.get("RouteTableId"))
        return any(map(self._holds, (*ids, *params.get("Resources", ()))))

    def _holds(self, id_: str | None) -> bool:
        if table := self._store.get(model.Table, id_ or ""):
            return self.is_theirs(table.vpc)
        connection = self._store.get(model.Peering, id_ or "")
        return connection is not None and self._is_pair(connection.vpc, connection.peer_vpc)

    def _is_pair(self, *vpcs: str) -> bool:
        """Tell whether two VPCs are a mesh's pair, and no peering of the manifests wants them."""
        outsiders, pair = self._simulation.outsiders, frozenset(vpcs)
        wanted = (frozenset(outsiders.ends(peering)) for peering in outsiders.peerings)
        return pair in self._owners and pair not in wanted

    def news(self) -> Iterator[str]:
        """Yield a line for each pair that has become Ready, is in a new trouble, or has gone."""
        now: dict[tuple[str, Pair], str] = {}
        for pair, sides in self._sides.items():
            if [side.phase for side in sides] == [Phase.READY] * 2:
                now[self._owners[pair], pair] = f"are peered by {sides[0].connection}"
        for ref in self._simulation.gitops.meshes:
            for each in self._simulation.status(ref).get("troubles", ()):
                for vpc, member in zip(each["vpcIds"], each["members"], strict=True):
                    self._names[ref.name].setdefault(vpc, member)
                now[ref.name, frozenset(each["vpcIds"])] = f"are in trouble: {each['reason']}"
        for key, state in now.items():
            if self._told.get(key) != state:
                self._told[key] = state
                yield f"{self._named(*key)} {state}"
        gone = [key for key in self._told if key not in now and key[1] not in self._sides]
        for mesh, pair in gone:
            del self._told[mesh, pair]
            if self._owners.get(pair) == mesh:
                yield f"{self._named(mesh, pair)} are no longer a pair"

    def _named(self, mesh: str, pair: Pair) -> str:
        return f"{mesh}: {' and '.join(sorted(self._label(mesh, vpc) for vpc in pair))}"

    def _label(self, mesh: str, vpc: str) -> str:
        """Return a VPC's member's name, and its ID too if the name does not tell which it is."""
        names = self._names[mesh]
        name = names.get(vpc, vpc)
        return f"{name}/{vpc}" if list(names.values()).count(name) > 1 else name
