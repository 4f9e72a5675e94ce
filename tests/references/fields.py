"""The fields of each kind, from the descriptions that `kubectl explain` shows too."""

from collections import Counter
from collections.abc import Iterator

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from function.api import grant, network, peering, route_set, schema
from function.api.fields import MAX_TAGS
from function.api.mesh import MeshSpec, MeshStatus
from function.api.screen import inner_model
from function.api.settings import VARIABLES, Settings
from function.api.status import NetworkStatus, PeeringStatus
from tests.references.texts import codes, escaped, needed, table

_Model = type[BaseModel]
_SPECS: dict[str, tuple[_Model, tuple[str, ...]]] = {
    "peering": (peering.PeeringSpec, peering.IMMUTABLE),
    "network": (network.NetworkSpec, network.IMMUTABLE),
    "mesh": (MeshSpec, ()),
    "route-set": (route_set.RouteSetSpec, route_set.IMMUTABLE),
    "grant": (grant.GrantSpec, ()),
    "settings": (Settings, ()),
}
_STATUSES: dict[str, _Model] = {
    "peering-status": PeeringStatus,
    "network-status": NetworkStatus,
    "mesh-status": MeshStatus,
    "route-set-status": route_set.RouteSetStatus,
    "grant-status": grant.GrantStatus,
}
_HEAD = ("Field", "Meaning")


def _fields(model: _Model) -> list[FieldInfo]:
    properties = schema.of(model)["properties"]
    return [field for field in model.model_fields.values() if field.alias in properties]


def _reached(*models: _Model) -> dict[_Model, list[_Model]]:
    """Return some models and all those within them, each with the models of its own fields."""
    found = {}
    for model in models:
        found[model] = list(filter(None, (inner_model(f.annotation) for f in _fields(model))))
        found |= _reached(*found[model])
    return found


def _text(model: _Model, field: FieldInfo, *, written: bool) -> str:
    node = schema.of(model)["properties"][field.alias]
    text = escaped(needed(field.description, f"{model.__name__}.{field.alias}"))
    if "enum" in node and sum(choice in text for choice in node["enum"]) < 2:
        text += f" One of {codes(node['enum'])}."
    if "maxItems" in node:
        text += f" At most {node['maxItems']}."
    return text + " Required." * (written and field.is_required())


class _Tables:
    """Lists a model that several fields hold once, and likewise a field that two lists share."""

    def __init__(self) -> None:
        specs = [model for model, _ in _SPECS.values()]
        self._written = _reached(*specs)
        uses = Counter(m for each in _reached(*specs, *_STATUSES.values()).values() for m in each)
        self.shared = [model for model, count in uses.items() if count > 1]

    def of(self, model: _Model) -> str:
        names: dict[tuple[str, str], list[str]] = {}
        for name, text in self._rows(model, ""):
            names.setdefault((name.rpartition(".")[2], text), []).append(name)
        return table(_HEAD, ((codes(each), text) for (_, text), each in names.items()))

    def _rows(self, model: _Model, prefix: str) -> Iterator[tuple[str, str]]:
        for field in _fields(model):
            is_list = schema.of(model)["properties"][field.alias].get("type") == "array"
            name = f"{prefix}{field.alias}{'[]' * is_list}"
            text = _text(model, field, written=model in self._written)
            inner = inner_model(field.annotation)
            if inner in self.shared:
                text += f" See [{inner.__name__}](#{inner.__name__.lower()})."
            yield name, text
            if inner and inner not in self.shared:
                yield from self._rows(inner, f"{name}.")


def blocks() -> dict[str, str]:
    tables = _Tables()
    found = {name: tables.of(model) for name, model in _STATUSES.items()}
    for name, (model, fixed) in _SPECS.items():
        found[name] = tables.of(model) + f"\n\nThese cannot change: {codes(fixed)}." * bool(fixed)
    variables = ((f"`{name}`", f"`{field}`") for name, field in VARIABLES.items())
    return found | {
        "variables": table(("Variable", "Sets"), variables),
        "shared": "\n\n".join(f"### {m.__name__}\n\n{tables.of(m)}" for m in tables.shared),
        "tags": f"An object can have at most {MAX_TAGS} tags.",
    }
