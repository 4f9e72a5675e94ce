"""The files that are derived from the models, the links in the docs, and old import paths."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from function import MOVED
from function.api import reference, schema
from function.aws.clients import Limiter
from function.topology.model import Vpc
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


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_a_moved_module_still_imports_under_its_old_path(old, new):
    assert import_module(f"function.{old}") is import_module(f"function.{new}")


@pytest.mark.skipif(not schemas.ack_specs(), reason="SCHEMAS_DIR does not name ACK's CRDs")
def test_the_check_against_acks_crds_refuses_an_unknown_field():
    route = {"destinationCidrBlock": "10.0.0.0/8"}
    table = {"apiVersion": "v", "kind": "RouteTable", "metadata": {"annotations": {}}}

    with pytest.raises(schemas.jsonschema.ValidationError, match="destinationCidrBlock"):
        schemas.check_emitted(table | {"spec": {"routes": [route]}})


def test_released_arguments_are_still_taken():
    assert Vpc("vpc-0a0a0a0a", name="apps").name == "apps"
    slept = []
    limiter = Limiter(0.2, clock=lambda: 0, sleep=slept.append)
    for _ in range(2):
        limiter.take(request=None)
    assert slept == [5]
