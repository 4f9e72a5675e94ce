"""A platform team's own XR, which carries a peering. Its schema keeps no unknown field."""

from function import api
from tests.cluster import function_server
from tests.cluster.scripted_function import GROUP, definitions

API_VERSION = f"{GROUP}/v1"
KIND = "Datastore"


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties}


_TEXT = {"type": "string"}
_SCHEMA = _object(
    spec=_object(size=_TEXT, network=_object(peering=_object(sourceVpcId=_TEXT, peerVpcId=_TEXT)))
)
_INPUT = {"apiVersion": api.API_VERSION, "kind": "Input", "specPath": "spec.network.peering"}

DEFINITIONS = definitions(
    KIND,
    _SCHEMA,
    {"step": "peering", "functionRef": {"name": function_server.NAME}, "input": _INPUT},
)
