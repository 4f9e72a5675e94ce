"""The files that are derived from the models, and the links in the docs."""

from pathlib import Path

import pytest

from function.api import schema
from function.api.grant import GrantSpec
from function.api.mesh import MeshSpec
from function.api.network import NetworkSpec
from function.api.peering import PeeringSpec
from function.api.route_set import RouteSetSpec
from function.api.screen import inner_model
from function.api.settings import Settings
from tests.support import schemas

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", schema.files())
def test_a_derived_file_has_not_drifted(path):
    assert (ROOT / "package" / path).read_text() == schema.files()[path], (
        "run: ./run python -m function.api.schema package"
    )


def fields_of(model):
    for field in model.model_fields.values():
        yield field
        if inner := inner_model(field.annotation):
            yield from fields_of(inner)


@pytest.mark.parametrize(
    "model", [PeeringSpec, NetworkSpec, MeshSpec, RouteSetSpec, GrantSpec, Settings]
)
def test_a_description_gives_the_real_default(model):
    fields = [field for field in fields_of(model) if isinstance(field.default, int | str)]

    assert fields
    for field in fields:
        default = str(field.default).lower() if isinstance(field.default, bool) else field.default
        assert field.description.endswith(f" Default: {default}."), field.alias


@pytest.mark.thorough
@pytest.mark.skipif(not schemas.ack_specs(), reason="SCHEMAS_DIR does not name ACK's CRDs")
def test_the_check_against_acks_crds_refuses_an_unknown_field():
    route = {"destinationCidrBlock": "10.0.0.0/8"}
    table = {"apiVersion": "v", "kind": "RouteTable", "metadata": {"annotations": {}}}

    with pytest.raises(schemas.jsonschema.ValidationError, match="destinationCidrBlock"):
        schemas.check_emitted(table | {"spec": {"routes": [route]}})
