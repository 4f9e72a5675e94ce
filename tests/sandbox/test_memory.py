"""The in-memory API server."""

import pytest

from function.sandbox.clock import Clock
from function.sandbox.kube import Conflict, Invalid, Ref
from function.sandbox.memory import MemoryKube

REF = Ref("example.org/v1", "Thing", "default", "a")


@pytest.fixture
def kube():
    return MemoryKube(Clock())


def thing(spec, **metadata):
    stub = REF.stub()
    return stub | {"metadata": stub["metadata"] | metadata, "spec": spec}


def test_versions_move_only_with_what_they_count(kube):
    def versions(obj):
        return obj["metadata"]["resourceVersion"], obj["metadata"]["generation"]

    assert versions(kube.apply(thing({"a": 1}), "m")) == ("1", 1)
    assert versions(kube.apply(thing({"a": 1}), "m")) == ("1", 1)
    assert versions(kube.apply(thing({"a": 1}, labels={"x": "y"}), "m")) == ("2", 1)
    assert versions(kube.patch_status(REF, {"status": {"up": True}}, "m")) == ("3", 1)
    assert versions(kube.apply(thing({"a": 2}), "m")) == ("4", 2)


def test_a_dropped_field_goes_unless_another_manager_owns_it(kube):
    kube.apply(thing({"mine": 1, "shared": 1, "patched": [1], "same": 1}), "m")
    kube.apply(thing({"shared": 1}), "other")
    kube.patch(REF, {"spec": {"patched": [2], "same": 1}}, "patcher")
    assert kube.apply(thing({"ref": {}}), "m")["spec"] == {"shared": 1, "patched": [2], "ref": {}}


def test_a_stale_precondition_is_a_conflict(kube):
    metadata = kube.apply(thing({"a": 1}), "m")["metadata"]
    kube.apply(thing({"a": 2}, resourceVersion=metadata["resourceVersion"]), "m")
    with pytest.raises(Conflict):
        kube.apply(thing({"a": 3}, resourceVersion=metadata["resourceVersion"]), "m")
    kube.delete(REF)
    with pytest.raises(Conflict):
        kube.apply(thing({"a": 3}, uid=metadata["uid"]), "m")


def test_a_collected_object_waits_for_its_finalizer(kube):
    owner = kube.apply(thing({}, name="owner"), "m")
    kube.apply(
        thing({}, finalizers=["f"], ownerReferences=[{"uid": owner["metadata"]["uid"]}]), "m"
    )
    kube.delete(Ref.of(owner))
    assert kube.collect_garbage()
    assert kube.get(REF)["metadata"]["generation"] == 2
    kube.patch(REF, {"metadata": {"finalizers": None}}, "m")
    assert kube.get(REF) is None


@pytest.mark.parametrize("metadata", [{"name": "Upper"}, {"labels": {"cidr": "10.0.0.0/16"}}])
def test_bad_metadata_is_invalid(kube, metadata):
    with pytest.raises(Invalid):
        kube.apply(thing({}, **metadata), "m")
    assert kube.objects() == []
