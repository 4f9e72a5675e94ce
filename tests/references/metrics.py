"""The metrics, from the help texts that a scrape shows."""

from collections.abc import Iterator
from types import ModuleType

from prometheus_client import REGISTRY
from prometheus_client.metrics import MetricWrapperBase

from function import metrics
from function.controller import metrics as controller
from tests.references.texts import codes, meanings, needed, table

# The library has no public way to the labels of a metric that has no series yet.
_Labels = dict[str, tuple[str, ...]]


def _of(module: ModuleType) -> _Labels:
    own = (each for each in vars(module).values() if isinstance(each, MetricWrapperBase))
    return {each.describe()[0].name: each._labelnames for each in own}


def blocks() -> dict[str, str]:
    families = {f.name: f for f in REGISTRY.collect() if f.name.startswith("vpc_peering")}
    groups = {
        "function": _of(metrics),
        "objects": {family.name: family._labelnames for family in metrics.FLEET.collect()},
        "controller": _of(controller),
    }
    if strays := sorted(set(families).difference(*groups.values())):
        raise ValueError(
            f"define {strays} in function/metrics.py or function/controller/metrics.py"
        )

    def rows(group: _Labels) -> Iterator[tuple[str, ...]]:
        for name, labels in group.items():
            family = families[name]
            shown = name + "_total" * (family.type == "counter")
            yield f"`{shown}`", family.type, codes(labels), needed(family.documentation, name)

    head = ("Metric", "Type", "Labels", "Meaning")
    found = {name: table(head, rows(group)) for name, group in groups.items()}
    return found | {"outcomes": meanings(metrics.Outcome, "`outcome` of a call")}
