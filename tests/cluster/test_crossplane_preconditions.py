"""What Crossplane makes of a resourceVersion or a uid in a desired object."""

import pytest

from function.sandbox.kube import Ref
from tests.cluster import programs
from tests.cluster.ack_objects import ADOPTED, TAGS, id_of, manifest, simple_spec
from tests.cluster.kube import condition
from tests.cluster.scripted_function import XR
from tests.cluster.waiting import until


@pytest.fixture
def spec(workspace):
    return simple_spec(workspace, "RouteTable")


@pytest.fixture
def composed(workspace, crossplane, scripted, spec):
    """Give an XR and the table that it has composed."""
    scripted.answer = lambda _: manifest("RouteTable", spec)
    xr = workspace.apply(XR)
    [table] = until(workspace.ack_objects, "a composed table")
    workspace.wait(table, id_of, "an ID")
    workspace.wait_for(xr, "Synced")
    workspace.settle()
    return xr, workspace.get(table)


def pinned(spec, to, annotations=None):
    version = to["metadata"]["resourceVersion"]
    return manifest("RouteTable", spec, annotations, resourceVersion=version)


def answer_twice(scripted, answer):
    """Return once Crossplane has acted on an answer, which it has when it asks again."""
    scripted.answer = answer
    calls = scripted.calls
    until(lambda: scripted.calls >= calls + 3, "two more reconciles")


def test_current_version_lets_a_change_through_and_then_rests(workspace, scripted, spec, composed):
    xr, table = composed
    scripted.answer = lambda observed: pinned(spec | {"tags": TAGS[:1]}, observed)
    until(lambda: workspace.cloud.tags(id_of(table)) == {"a": "1"}, "the change")
    workspace.settle()
    rested = workspace.get(table)
    answer_twice(scripted, scripted.answer)
    assert workspace.get(table) == rested
    assert condition(workspace.get(xr), "Synced")["status"] == "True"


def test_stale_resource_version_changes_nothing(workspace, scripted, spec, composed):
    xr, table = composed
    workspace.kube.patch(Ref.of(table), {"metadata": {"labels": {"changed": "meanwhile"}}})
    answer_twice(scripted, lambda _: pinned(spec | {"tags": TAGS[:1]}, table))
    assert condition(workspace.get(xr), "Synced")["status"] == "True"
    assert workspace.get(table)["spec"] == table["spec"]


def test_version_does_not_keep_a_deleted_object_from_coming_back(
    workspace, scripted, spec, composed
):
    _, table = composed
    answer_twice(scripted, lambda _: pinned(spec, table, ADOPTED))
    workspace.kube.delete(Ref.of(table))
    workspace.wait(
        table, lambda now: now["metadata"]["uid"] != table["metadata"]["uid"], "a new uid"
    )
    workspace.forget_calls()
    workspace.settle()
    assert workspace.writes() == []


@pytest.mark.skipif(not programs.real("crossplane"), reason="the stand-in has no XR schemas")
def test_uid_fails_the_reconcile_of_an_xr_with_a_strict_schema(workspace, scripted, spec, composed):
    """Crossplane copies it into resourceRefs. A lenient XR gets a new generation at each call."""
    xr, table = composed
    uid = table["metadata"]["uid"]
    scripted.answer = lambda _: manifest("RouteTable", spec | {"tags": TAGS[:1]}, uid=uid)
    failed = workspace.wait_for(xr, "Synced", "False")
    assert "uid: field not declared in schema" in condition(failed, "Synced")["message"]
    assert workspace.get(table)["spec"] == table["spec"]


def test_deleting_the_xr_deletes_its_objects_with_no_call(workspace, scripted, spec, composed):
    xr, table = composed
    workspace.delete(xr)
    calls = scripted.calls
    until(lambda: id_of(table) not in workspace.cloud.tables(spec["vpcID"]), "the table to go")
    assert scripted.calls == calls
