"""The files that are derived from the models, and the docs that list the API."""

import re
from pathlib import Path

import pytest

from function.api import reference, schema
from function.api.status import Reason
from tests.support import schemas

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("path", schema.files())
def test_a_derived_file_has_not_drifted(path):
    assert (ROOT / "package" / path).read_text() == schema.files()[path], (
        "run: ./run python -m function.api.schema package"
    )


def test_the_reference_has_not_drifted():
    assert (ROOT / "docs/reference.md").read_text() == reference.page(), (
        "run: ./run python -m function.api.reference >docs/reference.md"
    )


def test_every_link_between_pages_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
    links = [(p, link) for p in pages for link in re.findall(r"\]\((?!http)(.+?)\)", p.read_text())]

    assert links
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name}: {link}"
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert anchor in anchors, f"{page.name}: {link}"


def test_the_docs_list_exactly_the_reasons_that_exist():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/conditions.md").read_text(), re.MULTILINE)

    assert {name for row in rows for name in re.findall(r"`(\w+)`", row)} == set(Reason)


@pytest.mark.skipif(not schemas.ack_specs(), reason="SCHEMAS_DIR does not name ACK's CRDs")
def test_the_check_against_acks_crds_refuses_an_unknown_field():
    route = {"destinationCidrBlock": "10.0.0.0/8"}
    table = {"apiVersion": "v", "kind": "RouteTable", "metadata": {"annotations": {}}}

    with pytest.raises(schemas.jsonschema.ValidationError, match="destinationCidrBlock"):
        schemas.check_emitted(table | {"spec": {"routes": [route]}})
