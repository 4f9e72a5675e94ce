"""What the API server refuses, by the XRDs' schemas and CEL rules, before the function runs."""

import itertools
import shutil
import subprocess

import pytest

from function import api
from function.api.objects import dig
from function.sandbox.kube import Invalid, Ref
from tests.cluster.vpc_workspace import eventually

NAMESPACE = "validation"
VPC, OTHER_VPC = "vpc-0a1b2c3d4e5f60718", "vpc-0f1e2d3c4b5a69788"
PEER = {"peerVpcId": VPC}
NETWORK = {"vpcId": VPC, "region": "us-west-2", "ackNamespace": "network"}

SERVER_SIDE = ("--server-side", "--dry-run=server")

either_kind = pytest.mark.parametrize("kind", [api.PEERING, api.CLAIM])


@pytest.fixture(scope="module")
def create(plane, crossplane):
    """Give a way to create objects that stay paused, so that only the API server judges them."""
    plane.add_namespace(NAMESPACE)
    made, numbers = [], itertools.count()

    def create(kind, spec):
        obj = Ref(api.API_VERSION, kind, NAMESPACE, f"it-{next(numbers)}").stub()
        obj["metadata"]["annotations"] = {"crossplane.io/paused": "true"}
        made.append(Ref.of(plane.admin.apply(obj | {"spec": spec})))
        return made[-1]

    yield create
    for ref in made:
        plane.admin.delete(ref)


@pytest.fixture(scope="module")
def kubectl_apply(plane, create):
    """Give a dry run of `kubectl apply`, whose own YAML parser decides what a bare number is."""
    if not (kubectl := shutil.which("kubectl")):
        pytest.skip("this test needs kubectl on PATH")
    env = {"HOME": str(plane.folder), "KUBECONFIG": str(plane.kubeconfig("admin"))}

    def apply(kind, *lines, flags=("--dry-run=server",)):
        head = [f"apiVersion: {api.API_VERSION}", f"kind: {kind}", "metadata: {name: typed}"]
        return subprocess.run(
            [kubectl, "apply", "--namespace", NAMESPACE, *flags, "--filename", "-"],
            input="\n".join([*head, "spec:", *(f"  {line}" for line in lines)]),
            env=env,
            capture_output=True,
            text=True,
            timeout=60,
        )

    return apply


IDENTITY = {
    "sourceVpcId": (VPC, OTHER_VPC),
    "sourceVpcRef": ({"name": "a"}, {"name": "b"}),
    "sourceVpcSelector": ({"tags": {"a": "1"}}, {"tags": {"a": "2"}}),
    "region": ("us-west-2", "us-east-1"),
    "peerVpcId": (VPC, OTHER_VPC),
    "peerVpcRef": ({"name": "a"}, {"name": "b"}),
    "peerOwnerId": ("111122223333", "777788889999"),
    "peerRegion": ("us-west-2", "us-east-1"),
    "role": ("Accepter", "Requester"),
    "existingPeeringId": ("pcx-0123456789abcdef0", "pcx-0123456789abcdef1"),
}


@either_kind
@pytest.mark.parametrize("field", IDENTITY)
def test_identity_field_cannot_be_changed_removed_or_added(plane, create, kind, field):
    first, second = IDENTITY[field]
    base = {"existingPeeringId": "pcx-0123456789abcdef0"} if field.startswith("peerVpc") else PEER
    given, left_out = create(kind, base | {field: first}), create(kind, base)

    for ref, value in ((given, second), (given, None), (left_out, first)):
        with pytest.raises(Invalid, match=f"{field} is immutable"):
            plane.admin.patch(ref, {"spec": {field: value}})


@either_kind
def test_other_fields_can_change_and_an_account_can_gain_its_quotes(plane, create, kind):
    ref = create(kind, PEER | {"peerOwnerId": 111122223333, "peerCIDR": "10.16.0.0/16"})
    edit = {"peerOwnerId": "111122223333", "peerCIDR": "10.16.4.0/24", "role": "Requester"}

    assert plane.admin.patch(ref, {"spec": edit})["spec"].items() >= edit.items()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("vpcId", OTHER_VPC),
        ("region", "us-east-1"),
        ("accountId", "111122223333"),
        ("ackNamespace", "elsewhere"),
    ],
)
def test_networks_identity_cannot_change(plane, create, field, value):
    ref = create(api.NETWORK, NETWORK | {"accountId": "444455556666"})

    with pytest.raises(Invalid, match=f"{field} is immutable"):
        plane.admin.patch(ref, {"spec": {field: value}})


HOST_BITS = r"has host bits set; did you mean 10\.16\.0\.0/16\?"
PEERING_FAULTS = {
    "host bits": ({"peerCIDR": "10.16.3.7/16"}, HOST_BITS),
    "host bits in a list": ({"peerCIDRs": ["10.1.0.0/16", "10.16.3.7/16"]}, HOST_BITS),
    "host bits of the far side": ({"peerSide": {"cidrs": ["10.16.3.7/16"]}}, HOST_BITS),
    "IPv6 host bits": ({"peerCIDR": "2600:1f14:b::1/56"}, "did you mean 2600:1f14:b::/56"),
    "no prefix length": ({"peerCIDR": "10.16.0.0"}, "must be a CIDR"),
    "no peer": ({"peerVpcId": None}, "give peerVpcId, peerVpcRef or existingPeeringId"),
    "two peers": ({"peerVpcRef": {"name": "a"}}, "give peerVpcId or peerVpcRef, not both"),
    "two sources": (
        {"sourceVpcId": OTHER_VPC, "sourceVpcRef": {"name": "a"}},
        "give sourceVpcId or sourceVpcRef, not both",
    ),
    "a selector too": ({"peerVpcSelector": {"tags": {"a": "b"}}}, "or peerVpcSelector, not both"),
    "a selector of all": ({"sourceVpcSelector": {"tags": {}}}, "tags is empty"),
    "a subnet for a VPC": ({"peerVpcId": "subnet-0a1b2c3d"}, "peerVpcId in body should match"),
    "a zone for a region": ({"region": "us-west-2a"}, "region in body should match"),
    "an unknown role": ({"role": "Both"}, 'supported values: "Requester", "Accepter"'),
    "51 ranges": ({"peerCIDRs": [f"10.16.{n}.0/24" for n in range(51)]}, "at most 50 items"),
    "51 tables": ({"routeTables": [{"name": f"t{n}"} for n in range(51)]}, "at most 50 items"),
    "41 tags": ({"tags": {f"k{n}": "v" for n in range(41)}}, "at most 40"),
    "4 endpoints": ({"gatewayEndpoints": [{"service": "s3"}] * 4}, "at most 3 items"),
    "an empty list of IDs": ({"routeTableSelector": {"ids": []}}, "at least 1 items"),
}
NETWORK_FAULTS = {
    "host bits in a rule": ({"allow": [{"cidrs": ["10.16.3.7/16"]}]}, HOST_BITS),
    "host bits in a reserve": ({"reservedCIDRs": ["10.16.3.7/16"]}, HOST_BITS),
    "a short account": ({"allow": [{"peerOwnerIds": [12345678901]}]}, "quote it"),
    "no namespace": ({"ackNamespace": None}, "ackNamespace: Required"),
    "101 rules": ({"allow": [{}] * 101}, "at most 100 items"),
}
MEMBER = {"name": "a", "region": "us-west-2", "namespace": "network"}
MESH_FAULTS = {
    "no VPC": ([MEMBER], "give vpcId or vpcSelector"),
    "both ways": ([MEMBER | {"vpcId": VPC, "vpcSelector": {"tags": {"a": "b"}}}], "not both"),
    "a selector of all": ([MEMBER | {"vpcSelector": {"tags": {}}}], "tags is empty"),
    "host bits": ([MEMBER | {"vpcId": VPC, "cidrs": ["10.16.3.7/16"]}], HOST_BITS),
}


def without_nulls(spec):
    return {field: value for field, value in spec.items() if value is not None}


@either_kind
@pytest.mark.parametrize(("spec", "says"), PEERING_FAULTS.values(), ids=PEERING_FAULTS)
def test_faulty_peering_is_refused(create, kind, spec, says):
    with pytest.raises(Invalid, match=says):
        create(kind, without_nulls(PEER | spec))


@pytest.mark.parametrize(("spec", "says"), NETWORK_FAULTS.values(), ids=NETWORK_FAULTS)
def test_faulty_network_is_refused(create, spec, says):
    with pytest.raises(Invalid, match=says):
        create(api.NETWORK, without_nulls(NETWORK | spec))


@pytest.mark.parametrize(("members", "says"), MESH_FAULTS.values(), ids=MESH_FAULTS)
def test_faulty_mesh_is_refused(create, members, says):
    with pytest.raises(Invalid, match=says):
        create(api.MESH, {"topology": "FullMesh", "members": members})


@either_kind
@pytest.mark.parametrize(
    "line",
    [
        "peerOwnerId: 111122223333",
        "peerOwnerId: 1111-2222-3333",
        'peerOwnerId: "012345678901"',
        "peerCIDR: 2600:1F14:B::/56",
        f'sourceVpcId: " {OTHER_VPC} "',
    ],
)
def test_kubectl_applies_what_people_type(kubectl_apply, kind, line):
    result = kubectl_apply(kind, f"peerVpcId: {VPC}", line)

    assert (result.returncode, result.stderr) == (0, "")


@either_kind
@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("peerOwnerId: 012345678901", "quote it"),
        ("peerOwnerId: 012345670123", "quote it"),  # With no 8 or 9, YAML reads it as octal.
        ("peerCIDR: 10.16.3.7/16", "did you mean 10.16.0.0/16?"),
    ],
)
def test_kubectl_refuses_with_the_way_out(kubectl_apply, kind, line, says):
    result = kubectl_apply(kind, f"peerVpcId: {VPC}", line)

    assert result.returncode == 1
    assert says in result.stderr


@pytest.mark.parametrize(
    "lines",
    [
        ["routeTableSelector:", "  ids:"],
        ["routeTableSelector:", "  tags: {tier: private}", "  subnetIds:"],
        ["routeTableSelector:", "  tags:"],
        ["routeTableSelector:", "  tags: {}"],
        ["routeTableSelector:"],
        ["routeTables:"],
        ["peerSide:", "  routeTableSelector:"],
        ["gatewayEndpoints:", "- service: s3", "  routeTables:"],
    ],
    ids=" ".join,
)
@either_kind
def test_empty_value_that_would_widen_a_choice_is_refused(kubectl_apply, kind, lines):
    result = kubectl_apply(kind, f"peerVpcId: {VPC}", *lines, flags=SERVER_SIDE)

    assert "is empty" in result.stderr


@pytest.mark.parametrize(
    "lines",
    [
        ["routeTableSelector: {}"],
        ["routeTableSelector: {ids: [rtb-01234567], tags: {}}"],
        ["routeTableSelector:", "routeTables: [{name: a}]"],
    ],
    ids=" ".join,
)
def test_empty_value_that_chooses_no_more_is_accepted(kubectl_apply, lines):
    assert (
        kubectl_apply(api.PEERING, f"peerVpcId: {VPC}", *lines, flags=SERVER_SIDE).returncode == 0
    )


def test_rule_with_an_empty_list_is_refused(kubectl_apply):
    lines = [f"{key}: {value}" for key, value in NETWORK.items()]

    result = kubectl_apply(api.NETWORK, *lines, "allow:", "- namespaces:", flags=SERVER_SIDE)

    assert "is empty" in result.stderr


def test_null_that_kubectl_takes_out_is_refused_by_the_function(cluster, kubectl_apply):
    lines = [f"sourceVpcId: {cluster.vpc}", f"peerVpcId: {VPC}", "routeTableSelector:", "  ids:"]
    ref = Ref(api.API_VERSION, api.PEERING, NAMESPACE, "typed")

    assert kubectl_apply(api.PEERING, *lines, flags=()).returncode == 0

    status = eventually(lambda: dig(cluster.kube.get(ref), "status", "message"), "a status")
    assert cluster.kube.get(ref)["spec"]["routeTableSelector"] == {}
    cluster.kube.delete(ref)
    assert status.startswith("spec.routeTableSelector.ids: is empty")
