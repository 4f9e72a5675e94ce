"""The references are current, and nothing gets into one without a text."""

import enum

import click
import pytest
from prometheus_client import REGISTRY, Gauge

from function import metrics
from function.aws import actions
from function.commands import plan
from tests.references import pages, texts


@pytest.mark.parametrize("name", pages.BLOCKS)
def test_a_reference_is_current(name):
    assert (pages.DOCS / name).read_text(encoding="utf-8") == pages.current(name), (
        "run: ./run python -m tests.references"
    )


class Reason(enum.StrEnum):
    BARE = "Bare"
    TOLD = "Told"
    """It has
    a text."""


def test_a_reason_needs_a_text_of_its_own():
    assert texts.meanings([Reason.TOLD], "Reason").endswith("| `Told` | It has a text. |")
    with pytest.raises(texts.NoTextError, match="Bare"):
        texts.meanings(Reason, "Reason")


def test_a_flag_needs_a_text(monkeypatch):
    monkeypatch.setattr(plan.command, "params", [*plan.command.params, click.Option(["--new"])])

    with pytest.raises(texts.NoTextError, match="--new"):
        pages.current("commands.md")


def test_an_action_needs_a_text(monkeypatch):
    monkeypatch.delitem(fewer := dict(actions.PURPOSES), "Write routes.")
    monkeypatch.setattr(actions, "PURPOSES", fewer)

    with pytest.raises(texts.NoTextError, match="ec2:CreateRoute"):
        pages.current("iam.md")


def test_a_metric_needs_a_text_and_a_table(monkeypatch, request):
    new = Gauge("vpc_peering_new", "")
    request.addfinalizer(lambda: REGISTRY.unregister(new))
    with pytest.raises(ValueError, match=r"define .*vpc_peering_new"):
        pages.current("metrics.md")

    monkeypatch.setattr(metrics, "NEW", new, raising=False)
    with pytest.raises(texts.NoTextError, match="vpc_peering_new"):
        pages.current("metrics.md")


@pytest.mark.parametrize("places", [0, 2])
def test_a_block_needs_one_place(places):
    with pytest.raises(ValueError, match="new"):
        pages.filled("<!--generated:new-->\n<!--/generated-->\n" * places, {"new": "text"})
