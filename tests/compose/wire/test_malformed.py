"""Whatever a request holds, the function answers, and no damage to it deletes an object."""

import functools

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

from function.compose.wire import structs
from function.state.ack import ID_FIELDS
from tests.support import calls
from tests.support.world import World, run

JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(max_size=20)
    | st.sampled_from(["{}", "[]", "true", "pcx-01234567", "0.0.0.0/0", "active", "a/b/c"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3)
    ),
    max_leaves=4,
)
REMOVE = object()


@functools.cache
def _samples():
    """Return a world, and real requests of a lone peering and of a network."""
    world = World()
    spec = {"routeTables": [{"name": "a"}], "gatewayEndpoints": [{"service": "s3"}]}
    world.live(**spec, routeTableSelector={})
    world.run(60)
    peering = calls.last_request(world)
    other = World()
    other.network(gatewayEndpoints=[{"service": "s3"}])
    other.live()
    other.run(60)
    return [(world, peering), (other, calls.last_request(other, "prod"))]


def _places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from _places(child, (*path, key))


def _damage(data, struct):
    value = structs.to_dict(struct)
    *parents, last = data.draw(st.sampled_from(sorted(_places(value), key=str)))
    parent = functools.reduce(lambda node, key: node[key], parents, value)
    junk = data.draw(st.just(REMOVE) | JUNK)
    if junk is REMOVE:
        del parent[last]
    else:
        parent[last] = junk
    struct.Clear()
    struct.update(value)
    return (*parents, last)


@settings(max_examples=400)
@given(st.data(), st.integers(0, 1))
def test_a_damaged_object_never_crashes_the_call_or_drops_what_carries_traffic(data, which):
    world, sample = _samples()[which]
    req = fnv1.RunFunctionRequest.FromString(sample.SerializeToString())
    answers = (req.required_resources[key].items for key in sorted(req.required_resources))
    targets = [
        req.observed.composite,
        *(req.observed.resources[key] for key in sorted(req.observed.resources)),
        *(item for items in answers for item in items),
    ]
    target = data.draw(st.sampled_from(range(len(targets))))
    path = _damage(data, targets[target].resource)

    rsp = run(world.replicas[0].RunFunction(req))

    assert rsp.SerializeToString()
    # An edit of the XR's own spec may rightly withdraw a table or an endpoint.
    edit = target == 0 and path[0] == "spec"
    dropped = req.observed.resources.keys() - rsp.desired.resources.keys()
    dropped = {key for key in dropped if not (edit and "conn" not in key)}
    # Replacing an object whose status has no ID is safe, for ACK can delete nothing then.
    assert not dropped or path in (
        ("status",),
        *(("status", field) for field in ID_FIELDS.values()),
    )


@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(["apiVersion", "kind", "metadata", "spec", "status"]), JUNK),
    JUNK,
)
def test_any_xr_and_any_input_get_an_answer_that_is_not_ready(xr, input_):
    req = fnv1.RunFunctionRequest()
    req.observed.composite.resource.update(xr)
    req.observed.resources["vpc-peering-connection-0"].resource.update(xr)
    req.input.update({"region": input_})

    rsp = run(_samples()[0][0].replicas[0].RunFunction(req))

    assert rsp.desired.resources.keys() == {"vpc-peering-connection-0"}
    assert rsp.desired.composite.ready == fnv1.READY_FALSE


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.binary(min_size=1, max_size=3))
def test_a_request_with_flipped_bytes_gets_an_answer(position, noise):
    world, sample = _samples()[0]
    wire = bytearray(sample.SerializeToString(deterministic=True))
    start = position % (len(wire) - len(noise))
    wire[start : start + len(noise)] = noise
    try:
        req = fnv1.RunFunctionRequest.FromString(bytes(wire))
    except DecodeError:
        return  # gRPC refuses these before the function sees them.

    assert run(world.replicas[0].RunFunction(req)).meta.tag == req.meta.tag
