"""Read the networks of a request: all of the cluster's, or some by their names.

Crossplane selects only by name and by label, and a network's VPC is in its spec. So only a listing
of all shows that a VPC has no network. But the oldest network of a VPC stays the oldest while it
exists, so one that has admitted itself governs, whatever others there are.
"""

from collections.abc import Iterable, Mapping

from google.protobuf.struct_pb2 import Struct

from function.api.objects import MACHINERY
from function.api.status import ConditionType
from function.compose import needs
from function.compose.call import Networks
from function.compose.wire import structs
from function.policy import networks


def _network(struct: Struct) -> networks.Network:
    return networks.read(structs.to_object(struct, MACHINERY))


def _is_admitted(network: Struct) -> bool:
    conditions = structs.children(structs.child(network, "status"), "conditions")
    verdicts = ((structs.text(each, "type"), structs.text(each, "status")) for each in conditions)
    return (ConditionType.ADMITTED, "True") in verdicts


def _by_vpc(items: Iterable[Struct]) -> dict[str, list[Struct]]:
    claims: dict[str, list[Struct]] = {}
    for item in items:
        deleted = structs.text(structs.child(item, "metadata"), "deletionTimestamp")
        if vpc := networks.claimed_vpc(structs.text(structs.child(item, "spec"), "vpcId"), deleted):
            claims.setdefault(vpc, []).append(item)
    return claims


def read(answers: Mapping[str, list[Struct]]) -> Networks:
    by_name = [items for key, items in answers.items() if key.startswith(needs.NETWORK)]
    named = _by_vpc(item for items in by_name for item in items if _is_admitted(item))
    claims = _by_vpc(answers[needs.NETWORKS]) if needs.NETWORKS in answers else named

    def governing(vpc: str) -> networks.Network | None:
        return networks.first(structs.once(_network, item) for item in claims.get(vpc, ()))

    return Networks(claims.keys(), governing, named.keys() if by_name else None)
