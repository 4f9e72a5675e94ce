"""What Crossplane makes of a resourceVersion or a uid in a desired object."""

import pytest

from function.sandbox.kube import Ref
from tests.cluster import programs
from tests.cluster.ack_objects import ADOPTED, TAGS, id_of, manifest, simple_spec
from tests.cluster.kube import condition
from tests.cluster.puppet import XR
from tests.cluster.waiting import until


@pytest.fixture
def spec(scene):
    return simple_spec(scene, "RouteTable")


@pytest.fixture
def composed(scene, crossplane, puppet, spec):
    """Give an XR and the table that it has composed."""
    puppet.answer = lambda _: manifest("RouteTable", spec)
    xr = scene.apply(XR)
    [table] = until(scene.ack_objects, "a composed table")
    scene.wait(table, id_of, "an ID")
    scene.wait_for(xr, "Synced")
    scene.settle()
    return xr, scene.get(table)


def pinned(spec, to, annotations=None):
    version = to["metadata"]["resourceVersion"]
    return manifest("RouteTable", spec, annotations, resourceVersion=version)


def answer_twice(puppet, answer):
    """Return once Crossplane has acted on an answer, which it has when it asks again."""
    puppet.answer = answer
    calls = puppet.calls
    until(lambda: puppet.calls >= calls + 3, "two more reconciles")


def test_current_version_lets_a_change_through_and_then_rests(scene, puppet, spec, composed):
    xr, table = composed
    puppet.answer = lambda observed: pinned(spec | {"tags": TAGS[:1]}, observed)
    until(lambda: scene.cloud.tags(id_of(table)) == {"a": "1"}, "the change")
    scene.settle()
    rested = scene.get(table)
    answer_twice(puppet, puppet.answer)
    assert scene.get(table) == rested
    assert condition(scene.get(xr), "Synced")["status"] == "True"


def test_stale_resource_version_changes_nothing(scene, puppet, spec, composed):
    xr, table = composed
    scene.kube.patch(Ref.of(table), {"metadata": {"labels": {"changed": "meanwhile"}}})
    answer_twice(puppet, lambda _: pinned(spec | {"tags": TAGS[:1]}, table))
    assert condition(scene.get(xr), "Synced")["status"] == "True"
    assert scene.get(table)["spec"] == table["spec"]


def test_version_does_not_keep_a_deleted_object_from_coming_back(scene, puppet, spec, composed):
    _, table = composed
    answer_twice(puppet, lambda _: pinned(spec, table, ADOPTED))
    scene.kube.delete(Ref.of(table))
    scene.wait(table, lambda now: now["metadata"]["uid"] != table["metadata"]["uid"], "a new uid")
    scene.forget_calls()
    scene.settle()
    assert scene.writes() == []


@pytest.mark.skipif(not programs.real("crossplane"), reason="the stand-in has no XR schemas")
def test_uid_fails_the_reconcile_of_an_xr_with_a_strict_schema(scene, puppet, spec, composed):
    """Crossplane copies it into resourceRefs. A lenient XR gets a new generation at each call."""
    xr, table = composed
    uid = table["metadata"]["uid"]
    puppet.answer = lambda _: manifest("RouteTable", spec | {"tags": TAGS[:1]}, uid=uid)
    failed = scene.wait_for(xr, "Synced", "False")
    assert "uid: field not declared in schema" in condition(failed, "Synced")["message"]
    assert scene.get(table)["spec"] == table["spec"]


def test_deleting_the_xr_deletes_its_objects_with_no_call(scene, puppet, spec, composed):
    xr, table = composed
    scene.delete(xr)
    calls = puppet.calls
    until(lambda: id_of(table) not in scene.cloud.tables(spec["vpcID"]), "the table to go")
    assert puppet.calls == calls
