"""The files that are derived from the models, and the docs that list the API."""

import re
from pathlib import Path

import pytest

from function.api import schema
from function.api.errors import inner_model
from function.api.network import NetworkSpec
from function.api.peering import PeeringSpec
from function.api.settings import VARIABLES, Settings
from function.api.status import NetworkStatus, PeeringStatus, Reason
from tests.support import schemas

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("path", schema.files())
def test_a_derived_file_has_not_drifted(path):
    assert (ROOT / "package" / path).read_text() == schema.files()[path], (
        "run: ./run python -m function.api.schema package"
    )


def _fields(model):
    for field in model.model_fields.values():
        yield field
        if inner := inner_model(field.annotation):
            yield from _fields(inner)


@pytest.mark.parametrize(
    "model", [PeeringSpec, NetworkSpec, Settings, PeeringStatus, NetworkStatus]
)
def test_every_field_is_described_and_in_the_reference(model):
    words = set(re.findall(r"\w+", (ROOT / "docs/reference.md").read_text()))

    assert [f.alias for f in _fields(model) if not f.description or f.alias not in words] == []
    assert VARIABLES.keys() <= words


def test_the_docs_list_exactly_the_reasons_that_exist():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/conditions.md").read_text(), re.MULTILINE)

    assert {name for row in rows for name in re.findall(r"`(\w+)`", row)} == set(Reason)


@pytest.mark.skipif(not schemas.ack_specs(), reason="SCHEMAS_DIR does not name ACK's CRDs")
def test_the_check_against_acks_crds_refuses_an_unknown_field():
    route = {"destinationCidrBlock": "10.0.0.0/8"}
    table = {"apiVersion": "v", "kind": "RouteTable", "metadata": {"annotations": {}}}

    with pytest.raises(schemas.jsonschema.ValidationError, match="destinationCidrBlock"):
        schemas.check_emitted(table | {"spec": {"routes": [route]}})
