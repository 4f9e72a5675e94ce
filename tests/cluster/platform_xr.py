"""A platform team's own XR, which carries a peering. Its schema keeps no unknown field."""

from function import api
from tests.cluster import function_server
from tests.cluster.puppet import GROUP

API_VERSION = f"{GROUP}/v1"
KIND = "Datastore"


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties}


_TEXT = {"type": "string"}
_SCHEMA = _object(
    spec=_object(size=_TEXT, network=_object(peering=_object(sourceVpcId=_TEXT, peerVpcId=_TEXT)))
)
_INPUT = {"apiVersion": api.API_VERSION, "kind": "Input", "specPath": "spec.network.peering"}

DEFINITIONS = [
    {
        "apiVersion": "apiextensions.crossplane.io/v2",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": f"datastores.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": KIND, "plural": "datastores"},
            "versions": [
                {
                    "name": "v1",
                    "served": True,
                    "referenceable": True,
                    "schema": {"openAPIV3Schema": _SCHEMA},
                }
            ],
        },
    },
    {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "datastore"},
        "spec": {
            "compositeTypeRef": {"apiVersion": API_VERSION, "kind": KIND},
            "mode": "Pipeline",
            "pipeline": [
                {"step": "peering", "functionRef": {"name": function_server.NAME}, "input": _INPUT}
            ],
        },
    },
]
