"""Work out from manifests which account each VPC and namespace must belong to."""

import itertools

from function.commands.simulate.inputs import Inputs
from function.commands.simulate.worlds.world import ACCOUNT

OWN = "<the function>"


class Accounts:
    """The account of each VPC ID, each namespace and OWN.

    Manifests say that two things share an account, or name one's account. Where they contradict
    each other the earlier statement stands, and the function then reports the later one.
    """

    def __init__(self, *sets: Inputs) -> None:
        self._leaders: dict[str, str] = {}
        self._named: dict[str, str] = {}
        for inputs in sets:
            self._learn(inputs)
        owners = (peering.spec.peer_owner_id for inputs in sets for peering in inputs.peerings)
        taken = {*self._named.values(), *owners}
        unused = (str(n) for n in itertools.count(int(ACCOUNT)) if str(n) not in taken)
        self._name(OWN, next(unused))

    def _learn(self, inputs: Inputs) -> None:
        for network in inputs.governing.values():
            self._join(network.vpc_id, network.ack_namespace)
            if network.account_id:
                self._name(network.vpc_id, network.account_id)
            else:
                self._join(network.vpc_id, OWN)
        members = [each for mesh in inputs.meshes for each in mesh.vpcs.items()]
        for vpc, member in members:
            if member.account_id:
                self._name(vpc, member.account_id)
            else:
                self._join(vpc, OWN)
            self._join(vpc, member.namespace)
        for member in inputs.members:
            if member.account_id:
                self._name(member.namespace, member.account_id)
        for peering in inputs.peerings:
            if peering.source:
                self._join(peering.source, peering.namespace)
            # Only a network or a reference can tell the function to read another account.
            if peering.source and peering.source not in inputs.governing:
                self._join(peering.source, OWN)
        for peering in inputs.peerings:
            spec = peering.spec
            if spec.peer_vpc_id and spec.peer_owner_id:
                self._name(spec.peer_vpc_id, spec.peer_owner_id)
        for peering in inputs.peerings:
            spec = peering.spec
            implied = not (spec.peer_owner_id or spec.existing_peering_id)
            if spec.peer_vpc_id and (implied or spec.peer_side):
                self._join(spec.peer_vpc_id, peering.namespace)

    def of(self, thing: str) -> str:
        return self._named.get(self._leader(thing)) or self._named[self._leader(OWN)]

    def _leader(self, thing: str) -> str:
        while thing in self._leaders:
            thing = self._leaders[thing]
        return thing

    def _name(self, thing: str, account: str) -> None:
        self._named.setdefault(self._leader(thing), account)

    def _join(self, one: str, other: str) -> None:
        one, other = self._leader(one), self._leader(other)
        if one in self._named:
            one, other = other, one
        if one != other and one not in self._named:
            self._leaders[one] = other
