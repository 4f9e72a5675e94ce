"""The field reference, derived from the models.

`python -m function.api.reference >docs/reference.md` writes it.
"""

import enum
from collections.abc import Iterator

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from function.api import route_set, schema
from function.api.fields import MAX_TAGS
from function.api.mesh import MeshSpec, MeshStatus
from function.api.network import IMMUTABLE as NETWORK_IMMUTABLE
from function.api.network import NetworkSpec
from function.api.peering import IMMUTABLE, PeeringSpec
from function.api.screen import inner_model
from function.api.settings import VARIABLES, Settings
from function.api.status import NetworkStatus, PeeringStatus

_PAGE = """\
<!-- Written by `python -m function.api.reference`, from the models in function/api. -->

# Reference

All kinds are in `peering.fn.crossplane.io/v1alpha1`. IDs and ranges may have upper case, or spaces
round them. An account ID is twelve digits, with or without dashes; quote one that starts with 0.
A duration is like `90s`, `5m` or `1h30m`. An object takes {tags} tags at most. An unknown field
passes the API server, so that it is never dropped unseen, and the function refuses it.

A field with no value counts as left out, unless that would widen a choice, as a template's empty loop
could. So these are refused when they have no value: a selector and each of its fields, `routeTables`, and
a rule's lists. So is a selector whose only content is an empty `tags` or `subnetTags`. To choose every
table, leave the selector out, or write `{{}}`.

A client-side `kubectl apply` takes such a field out before the API server sees it. The function then
finds it in kubectl's annotation, except on a claim, whose XR does not get that annotation. Apply claims
with `--server-side`, or check them with `plan`.

## VpcPeering

Namespaced. `VpcPeeringClaim` has the same spec and status, and its ACK objects go in its namespace.

{peering}

{immutable} cannot change. What comes from a default, a reference or a selector is pinned at first use.

| Given | Tables that are routed |
| --- | --- |
| neither `routeTableSelector` nor `routeTables` | all of the VPC's, or all that its network offers, later ones too |
| `routeTables` | only those |
| `routeTableSelector` | those that match, and any in `routeTables` |

Change the annotation `peering.fn.crossplane.io/retry` to request a connection again after it has ended.

### Status

{peering_status}

## PeeringNetwork

Cluster-scoped, and one for each shared VPC. See [Shared VPCs](shared-vpcs.md).

{network}

{network_immutable} cannot change.

### Status

{network_status}

## PeeringMesh

Cluster-scoped, for the platform team. See [Many VPCs](mesh.md).

{mesh}

### Status

{mesh_status}

## PeeringRouteSet

Namespaced. The function composes one for each peering that [the route controller](route-controller.md)
writes. Tenants get no rights to write it.

{route_set}

{route_set_immutable} cannot change.

### Status

{route_set_status}

## Settings

A Composition step's `input` (kind `Input`) overrides the environment, which overrides the default.

{settings}

| Variable | Sets |
| --- | --- |
{variables}
| `POLLER_RETRIES` | `acceptTimeout`, to this many poll intervals; 20 if only `POLLER_WAIT_SECONDS` is set |
| `WATCH_ALL_NAMESPACES` | if true, overrides `WATCH_NAMESPACE` |

`ROUTE_WRITER` is `ACK` or `Controller`, and is no field of an `Input`. While it is unset, a live peering
keeps [the writer](route-controller.md) that it has, and a new one gets `ACK`.

Credentials come from boto3's chain, and its proxy, CA bundle, endpoint and retry settings apply.
The instance metadata service is left out unless you set `AWS_EC2_METADATA_DISABLED=false`.
`function-vpc-peering --help` lists the server's flags.
"""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, bool | int | str | enum.Enum):
        value = field.default
        return f"`{str(value).lower() if isinstance(value, bool) else value}`"
    return ""


def _rows(model: type[BaseModel], prefix: str, *, given: bool) -> Iterator[str]:
    properties = schema.of(model)["properties"]
    for field in (f for f in model.model_fields.values() if f.alias in properties):
        node, name = properties[field.alias], f"{prefix}{field.alias}"
        text = field.description or ""
        if "enum" in node:
            text += " One of " + ", ".join(f"`{choice}`" for choice in node["enum"]) + "."
        if "maxItems" in node:
            text += f" At most {node['maxItems']}."
        name += "[]" if node.get("type") == "array" else ""
        cells = (f"`{name}`", *([_default(field)] if given else []), text.replace("*", r"\*"))
        yield f"| {' | '.join(cells)} |"
        if inner := inner_model(field.annotation):
            yield from _rows(inner, f"{name}.", given=given)


def _table(model: type[BaseModel], *, given: bool = True) -> str:
    head = ("Field", "Default", "Meaning") if given else ("Field", "Meaning")
    lines = (f"| {' | '.join(head)} |", "|" + " --- |" * len(head), *_rows(model, "", given=given))
    return "\n".join(lines)


def _names(fields: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in fields[:-1]) + f" and `{fields[-1]}`"


def page() -> str:
    return _PAGE.format(
        tags=MAX_TAGS,
        peering=_table(PeeringSpec),
        immutable=_names(IMMUTABLE),
        peering_status=_table(PeeringStatus, given=False),
        network=_table(NetworkSpec),
        network_immutable=_names(NETWORK_IMMUTABLE),
        network_status=_table(NetworkStatus, given=False),
        mesh=_table(MeshSpec),
        mesh_status=_table(MeshStatus, given=False),
        route_set=_table(route_set.RouteSetSpec),
        route_set_immutable=_names(route_set.IMMUTABLE),
        route_set_status=_table(route_set.RouteSetStatus, given=False),
        settings=_table(Settings),
        variables="\n".join(f"| `{name}` | `{field}` |" for name, field in VARIABLES.items()),
    )


if __name__ == "__main__":
    print(page(), end="")
