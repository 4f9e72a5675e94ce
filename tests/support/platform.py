"""A platform's own kind, whose Composition has the function as a step."""

from tests.support.world import Peering

PLATFORM = "platform.example.org/v1"


def carrier(world, spec, **settings):
    step = {"step": "peering", "functionRef": {"name": "function-vpc-peering"}}
    step["input"] = {"kind": "Input", "specPath": "spec.network.peering", **settings}
    composite = {"apiVersion": PLATFORM, "kind": "Database"}
    world.apply(
        {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": "database"},
            "spec": {"compositeTypeRef": composite, "pipeline": [step]},
        }
    )
    document = composite | {"metadata": {"name": "db", "namespace": "team-a"}, "spec": spec}
    world.apply(document)
    return Peering(world, document)
