"""The Crossplane stand-in, driven by a tiny function."""

import pytest
from crossplane.function import resource, response
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.sandbox.controller import condition
from function.sandbox.crossplane import FUNCTION, Crossplane
from function.sandbox.world import Sandbox

API_VERSION = "peering.fn.crossplane.io/v1alpha1"


def function(req):
    """Compose a ConfigMap for each name in the spec, and report the Secrets and what is seen."""
    spec = resource.struct_to_dict(req.observed.composite.resource)["spec"]
    rsp = response.to(req)
    rsp.meta.ttl.FromSeconds(15)
    rsp.requirements.resources["secrets"].CopyFrom(
        fnv1.ResourceSelector(api_version="v1", kind="Secret", match_labels=fnv1.MatchLabels())
    )
    for name in spec.get("maps", ()):
        metadata = {"name": name, "namespace": "default"} | spec.get("metadata", {})
        obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        rsp.desired.resources[name].resource.update(obj)
        if name in req.observed.resources:
            rsp.desired.resources[name].ready = fnv1.READY_TRUE
    status = {
        "secrets": len(req.required_resources["secrets"].items),
        "edited": any("data" in item.resource for item in req.observed.resources.values()),
    }
    rsp.desired.composite.resource.update({"status": status | resource.struct_to_dict(req.input)})
    rsp.conditions.add(
        type="Fine",
        status=fnv1.STATUS_CONDITION_TRUE,
        reason="Yes",
        target=fnv1.TARGET_COMPOSITE_AND_CLAIM,
    )
    if spec.get("fatal"):
        response.fatal(rsp, "no")
    return rsp


@pytest.fixture
def box():
    return Sandbox(function)


def put(box, spec, kind="VpcPeering", name="xr", **metadata):
    metadata["name"] = name
    box.apply({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec})
    box.run(3)
    return box.get(kind, name)


def core(kind, name, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}


def maps(box):
    return [obj["metadata"]["name"] for obj in box.list("ConfigMap")]


def test_what_is_omitted_is_deleted_and_the_rest_goes_with_the_xr(box):
    assert condition(put(box, {"maps": ["a", "b"]}), "Ready")["status"] == "True"
    put(box, {"maps": ["b"]})
    assert maps(box) == ["b"]
    calls = box.crossplane.calls
    box.delete("VpcPeering", "xr")
    box.run(3)
    assert (box.kube.objects(), box.crossplane.calls) == ([], calls)


def test_a_fatal_result_applies_nothing_and_leaves_ready(box):
    put(box, {"maps": ["a"]})
    xr = put(box, {"maps": ["b"], "fatal": True})
    assert maps(box) == ["a"]
    assert [condition(xr, kind)["status"] for kind in ("Ready", "Synced")] == ["True", "False"]
    assert "fatal result: no" in box.crossplane.events[-1].message


def test_required_objects_are_polled_and_an_idle_poll_writes_nothing(box):
    put(box, {})
    box.apply(core("Secret", "s"))
    box.run(5)
    assert box.get("VpcPeering", "xr")["status"]["secrets"] == 0
    box.run(15)
    xr = box.get("VpcPeering", "xr")
    assert xr["status"]["secrets"] == 1
    box.run(60)
    assert box.get("VpcPeering", "xr") is xr


@pytest.mark.parametrize("lag", [0, 4])
def test_a_composed_object_wakes_its_xr_when_the_cache_has_it(box, lag):
    put(box, {"maps": ["a"]})
    box.crossplane.lag = lag
    start = box.clock.now()
    box.apply(core("ConfigMap", "a", data={"k": "v"}))
    box.run_until(lambda: box.get("VpcPeering", "xr")["status"]["edited"])
    assert box.clock.now() - start == pytest.approx(lag + 0.2, abs=0.01)


def test_a_conflict_stops_the_reconcile_before_the_status(box):
    put(box, {"maps": ["a"]})
    box.apply(core("Secret", "s"))
    xr = put(box, {"maps": ["a"], "metadata": {"resourceVersion": "1"}})
    assert xr["status"]["secrets"] == 0
    assert condition(xr, "Synced")["observedGeneration"] < xr["metadata"]["generation"]


def test_another_controllers_object_is_neither_taken_nor_deleted(box):
    put(box, {"maps": ["a"]})
    assert condition(put(box, {"maps": ["a"]}, name="late"), "Synced")["status"] == "False"
    put(box, {}, name="late")
    assert box.get("ConfigMap", "a")["metadata"]["ownerReferences"][0]["name"] == "xr"


def test_a_paused_xr_is_not_composed_or_deleted(box):
    put(box, {"maps": ["a"]})
    put(box, {}, annotations={"crossplane.io/paused": "true"})
    box.delete("VpcPeering", "xr")
    with pytest.raises(TimeoutError, match="ReconcilePaused"):
        box.run_until(lambda: not maps(box))


def test_a_claim_gets_an_xr_and_its_status(box):
    claim = put(box, {"maps": ["a"]}, kind="VpcPeeringClaim")
    (xr,) = box.list("XVpcPeering")
    assert xr["spec"]["claimRef"]["namespace"] == "default"
    assert claim["status"]["secrets"] == 0
    assert [condition(claim, kind)["status"] for kind in ("Ready", "Fine")] == ["True", "True"]
    box.delete("VpcPeeringClaim", "xr")
    box.run_until(lambda: not box.kube.objects())


def test_a_composition_replaces_the_pipeline(box):
    put(box, {})
    step = {"step": "one", "functionRef": {"name": FUNCTION}, "input": {"given": 7}}
    spec = {"compositeTypeRef": {"apiVersion": API_VERSION, "kind": "VpcPeering"}}
    composition = core("Composition", "c", spec=spec | {"pipeline": [step]})
    box.apply(composition | {"apiVersion": "apiextensions.crossplane.io/v1"})
    box.run(1)
    assert box.get("VpcPeering", "xr")["status"]["given"] == 7


def restless(req, rsp):
    rsp.context["calls"] = resource.struct_to_dict(req.context).get("calls", 0) + 1
    rsp.requirements.extra_resources["x"].match_name = str(rsp.context["calls"])


def huge(_, rsp):
    rsp.context["padding"] = "x" * 4 * 1024 * 1024


@pytest.mark.parametrize(
    ("spoil", "calls", "message"), [(restless, 6, "stabilize"), (huge, 1, "larger than max")]
)
def test_a_response_past_a_limit_applies_nothing(spoil, calls, message):
    def spoilt(req):
        rsp = function(req)
        spoil(req, rsp)
        return rsp

    box = Sandbox(spoilt)
    box.apply(core("VpcPeering", "xr", spec={"maps": ["a"]}) | {"apiVersion": API_VERSION})
    box.step()
    assert (maps(box), box.crossplane.calls) == ([], calls)
    assert message in condition(box.get("VpcPeering", "xr"), "Synced")["message"]


def test_a_restored_xr_takes_its_objects_back(box):
    before = put(box, {"maps": ["a"]})["metadata"]["uid"]
    box.restore()
    box.run(3)
    (owner,) = box.get("ConfigMap", "a")["metadata"]["ownerReferences"]
    assert before != owner["uid"] == box.get("VpcPeering", "xr")["metadata"]["uid"]


def test_scanning_takes_the_place_of_watches(box):
    box.kube.watchers.clear()
    crossplane = Crossplane(box.kube, box.clock)
    crossplane.functions[FUNCTION] = function
    put(box, {"maps": ["a"]})
    for _ in range(3):
        crossplane.scan()
        crossplane.step()
    assert condition(box.get("VpcPeering", "xr"), "Ready")["status"] == "True"
