"""Each row spoils a healthy install in one way. tests/cluster has the real API server."""

# ruff: noqa: E501 - a row of a table is one line.

import socket
from pathlib import Path

import pytest
import yaml

from function import api
from function.commands.doctor import checks, programs
from function.state import keys
from tests.commands.doctor import objects
from tests.commands.doctor.iam import FAR, OWN, shipped
from tests.commands.doctor.install import CONTROLLER, FUNCTION, Install, report
from tests.commands.doctor.objects import FAR_VPC, IRSA, OWNER, VPC, make
from tests.commands.shell import ODD_NAME, invoke
from tests.support.world import ACCOUNT, OTHER, REGION

ACK, NEW_VPC = "ack-ec2-controller", "vpc-0c000000000000002"
EKS = f"arn:aws:eks:{REGION}:{ACCOUNT}:cluster/prod"
ACCESS = [{"namespaces": ["team-a"], "securityGroupIds": ["sg-0a000000000000001"], "ports": [443]}]


@pytest.fixture
def install(monkeypatch):
    return Install(monkeypatch)


def edit(kind, name, part, **fields):
    return lambda i: i.get(kind, name).setdefault(part, {}).update(fields)


def remove(kind, name):
    return lambda i: i.remove(kind, name)


def add(*more):
    return lambda i: i.held.extend(more)


def container(name, **fields):
    return lambda i: i.container(name).update(fields)


def args(name, *words):
    return lambda i: i.container(name)["args"].extend(words)


def env(name, **values):
    return lambda i: i.container(name)["env"].extend(
        {"name": k, "value": v} for k, v in values.items()
    )


def given(composition, **fields):
    return lambda i: i.get("Composition", composition)["spec"]["pipeline"][0].update(input=fields)


def mapped(namespace, account):
    return edit("Namespace", namespace, "metadata", annotations={OWNER: account} if account else {})


def take(role, action):
    return lambda i: i.iam.take(role, action)


def statement(role, sid, **fields):
    return lambda i: next(s for s in i.iam.statements[role] if s["Sid"] == sid).update(fields)


def trust(role, **fields):
    return lambda i: i.iam.trust[role]["Statement"][0].update(fields)


def flow(to):
    return edit(api.PEERING, "orders-db", "spec", flows=[{"name": "db", "to": to, "port": 5432}])


def selector(name="data", arn=FAR["ack"], **spec):
    spec = {"arn": arn, "namespaceSelector": {"names": ["team-b", "network-data"]}} | spec
    return add(make("", "IAMRoleSelector", name, spec=spec))


def mesh(namespace, **member):
    members = [{"name": "a", "vpcId": NEW_VPC, "region": REGION, "namespace": namespace, **member}]
    return add(make("", api.MESH, "all", spec={"members": members}))


def grants(role):
    return lambda i: i.iam.statements[role].extend(shipped("grants"))


def pod_identity(i):
    i.name = EKS
    for account in (obj for obj in i.held if obj["kind"] == "ServiceAccount"):
        metadata = account["metadata"]
        i.iam.associations[metadata["name"]] = metadata.pop("annotations")[IRSA]


def only(*vpcs):
    (limit,) = shipped("only-vpcs")
    limit["Condition"]["ArnNotLike"]["ec2:Vpc"] = [f"arn:*:ec2:*:*:vpc/{vpc}" for vpc in vpcs]
    return lambda i: i.iam.statements[OWN["writer"]].append(limit)


def unnamed(i):
    i.name = "prod"


SELECTORS = args(ACK, "--feature-gates=IAMRoleSelector=true", "--enable-carm=false")
OFFER = edit(api.NETWORK, "data", "spec", access=ACCESS)
ZONES = edit(api.NETWORK, "data", "spec", acceptZones=["*"])
THIRD = add(objects.peering("cache", "team-a", NEW_VPC, VPC))
STUCK = [{"type": "Progressing", "status": "False"}]
UNHEALTHY = [{"type": "Installed", "status": "False", "message": "cannot pull"}]

# fmt: off
HEALTHY = {
    "as installed": [],
    "with Pod Identity": [pod_identity],
    "roles by flags": [pod_identity, unnamed, lambda i: i.flags.extend(f"--{p}-role-arn={r}" for p, r in OWN.items())],
    "ACK's gates are on by default": [env(ACK, FEATURE_GATES="")],
    "no list of kinds means all": [env(ACK, RECONCILE_RESOURCES="")],
    "a label tells the version of a digest": [container(ACK, image="x/ec2-controller@sha256:1"), edit("Deployment", ACK, "metadata", labels={"app.kubernetes.io/version": "1.20.0"})],
    "selectors by name": [SELECTORS, selector()],
    "another service's selector does not count": [SELECTORS, selector(), selector("s3", resourceTypeSelector=[{"group": "s3.services.k8s.aws"}])],
    "nor one for other labels": [SELECTORS, selector(), selector("x", namespaceSelector={"labelSelector": {"matchLabels": {"a": "b"}}})],
    "an Input names the account of a VPC with no network": [add(objects.peering("x", "team-b", NEW_VPC, VPC)), given("vpcpeerings", sourceAccountId=OTHER)],
    "a mesh tells its peerings' account": [mesh("team-b", accountId=OTHER), add(make("", api.PEERING, "x", "team-b", {keys.MEMBERSHIP: "{}"}, spec={"sourceVpcId": NEW_VPC}))],
    "ACK's own VPC is in its namespace's account": [add(make("", api.PEERING, "x", "team-b", spec={"sourceVpcRef": {"name": "v"}}))],
    "no flow needs TraceFlows": [take(OWN["function"], "ec2:DescribeNetworkAcls")],
    "no name needs ResolveNames": [flow("10.16.0.5"), take(OWN["function"], "rds:DescribeDBInstances")],
    "flows with all permissions": [flow("db.internal")],
    "no offer needs the grants' CRD": [remove(api.CRD, "peeringgrants")],
    "grants only in the account that offers": [OFFER, ZONES, grants(FAR["writer"])],
    "no zone needs AssociateZones": [OFFER, grants(FAR["writer"]), statement(FAR["writer"], "AssociateZones", Action=[])],
    "a writer limited to the VPCs in use": [THIRD, only(VPC, NEW_VPC)],
    "an account as a number": [edit(api.NETWORK, "data", "spec", accountId=int(OTHER))],
    "or as the console shows it": [mesh("team-b", accountId=f"{OTHER[:4]}-{OTHER[4:8]}-{OTHER[8:]}")],
    "case and spaces do not count": [edit(api.NETWORK, "data", "spec", vpcId=f" {FAR_VPC.upper()}"), flow("SG-0A000000000000001 "), take(OWN["function"], "rds:DescribeDBInstances")],
    "IRSA passes on no session tags": [trust(FAR["reader"], Action="sts:AssumeRole")],
    "trust in the whole account": [trust(FAR["reader"], Principal={"AWS": [f"arn:aws:iam::{ACCOUNT}:root"]}, Action="sts:*")],
    "an offline function needs no role": [env(FUNCTION, AWS_MODE="Offline"), edit("ServiceAccount", FUNCTION, "metadata", annotations={})],
    "replicas that take no lease": [env(CONTROLLER, LEASE_SECONDS="0"), remove("Lease", CONTROLLER)],
    "without the route controller": [remove("Deployment", CONTROLLER), lambda i: i.flags.append("--without-route-controller"), lambda i: i.denied.add(("crossplane", "create", "peeringroutesets"))],
}

# The changes, the only check that finds a fault, and words of its message or cure.
FAULTS = {
    "no Crossplane": ([remove("Deployment", "crossplane")], "crossplane.deployment", "no Deployment runs Crossplane"),
    "Crossplane 1": ([container("crossplane", image="x:5000/crossplane:v1.20.1")], "crossplane.deployment", "is v1.20.1; upgrade it to v2.0.0"),
    "realtime off": ([args("crossplane", "--enable-realtime-compositions=false")], "crossplane.flags", "realtime compositions are off"),
    "Crossplane lacks a role": ([lambda i: i.denied.add(("crossplane", "watch", "namespaces"))], "crossplane.rbac", "crossplane may not watch: namespaces; install the chart"),
    "no permit": ([remove(api.PERMIT_KIND, api.PERMIT)], "crossplane.rbac", "EnvironmentConfig function-vpc-peering does not exist"),
    "no Function": ([remove("Function", FUNCTION)], "function.package", "does not exist"),
    "a package that cannot be pulled": ([edit("Function", FUNCTION, "status", conditions=UNHEALTHY)], "function.package", "not Installed: cannot pull; check the chart's values package"),
    "no runtime config": ([remove(programs.RUNTIME, FUNCTION)], "function.settings", "does not exist"),
    "a placeholder": ([env(FUNCTION, OPERATOR_NAME="<cluster-name>")], "function.settings", "cannot start: OPERATOR_NAME"),
    "a bad Input": ([given("vpcpeerings", regoin="x")], "function.settings", "input.regoin"),
    "no XRD": ([remove(programs.XRD, "peeringmeshes")], "function.definitions", "XRD peeringmeshes.peering.fn.crossplane.io does not exist"),
    "an XRD on its way out": ([edit(programs.XRD, "vpcpeerings", "metadata", deletionTimestamp="x")], "function.definitions", "is being deleted"),
    "no Composition": ([remove("Composition", "peeringnetworks")], "function.definitions", "no Composition of PeeringNetwork"),
    "no ACK": ([remove("Deployment", ACK)], "ack.deployment", "install ACK's ec2-chart"),
    "ACK is down": ([edit("Deployment", ACK, "status", readyReplicas=0)], "ack.deployment", "no ready replica"),
    "versions are numbers": ([container(ACK, image="x/ec2-controller:1.9.2")], "ack.deployment", "is v1.9.2"),
    "no CRD of ACK": ([remove(api.CRD, "vpcendpoints")], "ack.crds", "vpcendpoints.ec2.services.k8s.aws does not exist"),
    "adoption off": ([env(ACK, FEATURE_GATES="ResourceAdoption=false")], "ack.flags", "featureGates.ResourceAdoption=true"),
    "the last flag wins": ([args(ACK, "--feature-gates=ReadOnlyResources=False")], "ack.flags", "featureGates.ReadOnlyResources=true"),
    "ACK's own tags": ([env(ACK, ACK_RESOURCE_TAGS="a=b")], "ack.flags", "resourceTags=[]"),
    "which it has by default": ([container(ACK, args=[])], "ack.flags", "resourceTags=[]"),
    "a kind left out": ([env(ACK, RECONCILE_RESOURCES="routetable,VPCPeeringConnection")], "ack.flags", "does not reconcile VPCEndpoint;"),
    "a namespace left out": ([env(ACK, ACK_WATCH_NAMESPACE="team-a,network-prod,network-data")], "ack.flags", "not watch the namespace team-b"),
    "labels left out": ([env(ACK, ACK_WATCH_SELECTORS="a=b")], "ack.flags", "watchSelectors"),
    "both ways to map": ([env(ACK, FEATURE_GATES="IAMRoleSelector=true"), selector()], "ack.flags", "enableCARM=false"),
    "not mapped": ([mapped("team-b", None)], "ack.accounts", f"from-apps has {FAR_VPC} in {OTHER}; kubectl annotate --overwrite namespace team-b {OWNER}={OTHER}"),
    "mapped away": ([mapped("network-prod", OTHER)], "ack.accounts", f"kubectl annotate namespace network-prod {OWNER}-"),
    "not in the map": ([mapped("team-a", ACCOUNT)], "ack.accounts", "has no role in the ConfigMap ack-system/ack-role-account-map"),
    "no ARN in the map": ([edit("ConfigMap", "ack-role", "data", **{OTHER: "vpc-peering-ack"})], "ack.accounts", "which is no ARN"),
    "the role's account counts": ([edit("ConfigMap", "ack-role", "data", **{OTHER: OWN["ack"]})], "ack.accounts", f"team-b to the account {ACCOUNT}"),
    "the map is off": ([args(ACK, "--enable-carm=false")], "ack.accounts", "set enableCARM=true"),
    "no namespace": ([remove("Namespace", "network-data")], "ack.accounts", "kubectl create namespace network-data"),
    "two accounts in one namespace": ([add(objects.peering("x", "team-a", FAR_VPC, VPC))], "ack.accounts", f"give VpcPeering x a namespace of {OTHER}"),
    "a claim": ([add(make("", api.CLAIM, "x", "network-prod", spec={}, status={"sourceVpcId": FAR_VPC}))], "ack.accounts", "VpcPeeringClaim x"),
    "a mesh's member": ([mesh("team-a", accountId=OTHER)], "ack.accounts", f"PeeringMesh all has {NEW_VPC}"),
    "selectors ignore the annotation": ([SELECTORS], "ack.accounts", f"put team-b in the IAMRoleSelector of {OTHER}"),
    "two selectors": ([SELECTORS, selector(), selector("more")], "ack.accounts", "data, more; select by namespace only"),
    "a selector by kind": ([SELECTORS, selector(resourceTypeSelector=[{"kind": "RouteTable"}])], "ack.accounts", "select by namespace only"),
    "no controller": ([remove("Deployment", CONTROLLER)], "controller.deployment", "routeController.enabled=true"),
    "old replicas hide a stuck rollout": ([edit("Deployment", CONTROLLER, "status", conditions=STUCK)], "controller.deployment", "is stuck"),
    "another image": ([container(CONTROLLER, image="function-vpc-peering")], "controller.image", "value package"),
    "a lapsed lease": ([edit("Lease", CONTROLLER, "spec", renewTime="2026-01-01T00:00:00.000000Z")], "controller.lease", "holds its lease"),
    "a released lease": ([edit("Lease", CONTROLLER, "spec", holderIdentity="")], "controller.lease", "holds its lease"),
    "an old Kubernetes": ([edit(api.CRD, "peeringroutesets", "spec", versions=[{}])], "controller.crds", "1.31"),
    "an offer with no CRD": ([OFFER, grants(FAR["writer"]), remove(api.CRD, "peeringgrants")], "controller.crds", "grants=true"),
    "the controller lacks a role": ([lambda i: i.denied.add((CONTROLLER, "update", "leases"))], "controller.rbac", "may not update: leases.coordination.k8s.io"),
    "no policy": ([remove(checks.POLICY, f"{FUNCTION}-writers")], "admission.policies", "a tenant with a wide role"),
    "a binding that only warns": ([edit(checks.BINDING, f"{FUNCTION}-del", "spec", validationActions=["Warn"])], "admission.policies", "nothing guards deletions"),
    "a read": ([take(OWN["ack"], "ec2:DescribeManagedPrefixLists")], "ack.iam", "may not call ec2:DescribeManagedPrefixLists; apply the Terraform module, or put package/iam/ack.json"),
    "a write on a condition": ([take(FAR["ack"], "ec2:DeleteRouteTable")], "ack.iam", f"{FAR['ack']} may not call ec2:DeleteRouteTable"),
    "the organization": ([lambda i: i.iam.forbidden.add("ec2:CreateVpcEndpoint")], "ack.iam", "service control policy"),
    "a flow's read": ([flow("sg-0a000000000000001"), take(FAR["reader"], "ec2:DescribeNetworkAcls")], "function.iam", "reader.json"),
    "a name's read": ([flow("db.internal"), take(OWN["function"], "rds:DescribeDBInstances")], "function.iam", "rds:DescribeDBInstances"),
    "no role there": ([lambda i: i.iam.statements.pop(FAR["reader"])], "function.iam", f"{FAR['reader']} does not exist"),
    "a suffix on one side": ([env(CONTROLLER, WRITER_ROLE_NAME="vpc-peering-writer-eu")], "controller.iam", f"may not call sts:AssumeRole on {FAR['writer']}-eu"),
    "no reader's name": ([env(FUNCTION, READER_ROLE_NAME="")], "function.iam", "readerRoleName"),
    "no writer's name": ([env(CONTROLLER, WRITER_ROLE_NAME="")], "controller.iam", "writerRoleName"),
    "trust in another": ([trust(FAR["writer"], Principal={"AWS": OWN["ack"]})], "controller.iam", f"does not trust {OWN['writer']}"),
    "Pod Identity's tags": ([pod_identity, trust(FAR["reader"], Action="sts:AssumeRole")], "function.iam", "with sts:TagSession"),
    "no association": ([pod_identity, lambda i: i.iam.associations.pop(CONTROLLER)], "controller.iam", "irsa.writerRoleArn"),
    "a name for an ARN": ([edit("ServiceAccount", CONTROLLER, "metadata", annotations={IRSA: "writer"})], "controller.iam", "is no role's ARN: writer"),
    "an offer with no policy": ([OFFER], "controller.iam", "with grants = true"),
    "whatever the case of its VPC": ([OFFER, edit(api.NETWORK, "data", "spec", vpcId=FAR_VPC.upper())], "controller.iam", "with grants = true"),
    "other statements' conditions excuse nothing": ([grants(OWN["writer"]), only(VPC), take(OWN["writer"], "sts:AssumeRole")], "controller.iam", "may not call sts:AssumeRole"),
    "a VPC outside the writer's limit": ([THIRD, only(VPC)], "controller.iam", f"is forbidden ec2:CreateRoute on {NEW_VPC}, ec2:DeleteRoute on {NEW_VPC}; add the VPC to the Terraform module's writer_vpc_ids"),
}

# The changes, a check that cannot be made, and words of why.
UNKNOWN = {
    "no right to list": ([lambda i: i.hidden.add("Deployment")], "ack.flags", "you may not read Deployment"),
    "no right to namespaces": ([lambda i: i.hidden.add("Namespace")], "ack.accounts", "you may not read Namespace"),
    "no right to peerings": ([lambda i: i.hidden.add(api.PEERING)], "function.iam", "you may not read VpcPeering"),
    "no version": ([container("crossplane", image="crossplane:latest")], "crossplane.deployment", "tell its version"),
    "two ACKs": ([add(objects.ack())], "ack.flags", "more than once"),
    "a variable from elsewhere": ([container(FUNCTION, envFrom=[{"configMapRef": {"name": "x"}}])], "function.settings", "may come from another object"),
    "a narrowed binding": ([edit(checks.BINDING, f"{FUNCTION}-writers", "spec", matchResources={"objectSelector": {}})], "admission.policies", "only to some objects"),
    "no credentials": ([lambda i: i.profiles.update(prod=None)], "ack.iam", "prod: cannot call GetCallerIdentity"),
    "none of one account": ([lambda i: i.profiles.pop("data")], "function.iam", f"--profile of the account {OTHER} that may call iam:SimulatePrincipalPolicy"),
    "no right to simulate": ([lambda i: i.errors.update(SimulatePrincipalPolicy="AccessDenied")], "ack.iam", "you may not call iam:SimulatePrincipalPolicy"),
    "no right to read trust": ([lambda i: i.errors.update(GetRole="AccessDenied")], "ack.iam", "you may not call iam:GetRole"),
    "throttled": ([lambda i: i.errors.update(GetRole="Throttling")], "ack.iam", "Throttling"),
    "no right to associations": ([pod_identity, lambda i: i.errors.update(ListPodIdentityAssociations="AccessDeniedException")], "ack.iam", "eks:ListPodIdentityAssociations, or give --ack-role-arn"),
    "a cluster of unknown name": ([pod_identity, unnamed], "ack.accounts", "give --ack-role-arn"),
    "a condition of the user's": ([statement(OWN["writer"], "WriteRoutes", Condition={"StringEquals": {"aws:SourceVpc": VPC}})], "controller.iam", "depends on aws:SourceVpc"),
    "trust on a condition": ([trust(FAR["ack"], Condition={"StringEquals": {"sts:ExternalId": "x"}})], "ack.iam", "depends on conditions"),
    "a list of zones": ([ZONES, grants(FAR["writer"]), statement(FAR["writer"], "AssociateZones", Resource=["arn:aws:route53:::hostedzone/Z1"])], "controller.iam", "does not list your zones"),
}
# fmt: on


def _after(install, changes):
    for change in changes:
        change(install)
    return install.report()


@pytest.mark.parametrize("changes", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_install_gives_0(install, changes):
    assert _after(install, changes) == (0, {})


@pytest.mark.parametrize(("changes", "check", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_once_with_its_cure(install, changes, check, words):
    code, found = _after(install, changes)

    assert (code, [name for name, (status, _) in found.items() if status == "Fault"]) == (
        1,
        [check],
    )
    assert words in found[check][1]


@pytest.mark.parametrize(("changes", "check", "words"), UNKNOWN.values(), ids=UNKNOWN)
def test_what_cannot_be_checked_gives_3(install, changes, check, words):
    code, found = _after(install, changes)

    assert (code, found[check][0]) == (3, "NotChecked")
    assert words in found[check][1]


def test_the_manual_shows_what_doctor_prints(install):
    page = (Path(__file__).parents[3] / "docs" / "doctor.md").read_text()
    _, *shown = page.partition("```console\n")[2].partition("```")[0].splitlines()
    for change in FAULTS["adoption off"][0]:
        change(install)

    printed = install.run().stdout.splitlines()

    assert [line for line in printed if line in shown] == [line for line in shown if line != "..."]


def test_every_check_can_fail():
    assert {check for _, check, _ in FAULTS.values()} == checks.CHECKS.keys()


def test_an_account_that_cannot_be_asked_hides_no_fault_of_another(install):
    changes = [lambda i: i.profiles.pop("prod"), take(FAR["writer"], "ec2:DeleteRoute")]
    code, found = _after(install, changes)

    assert (code, found["controller.iam"][0], found["ack.iam"][0]) == (1, "Fault", "NotChecked")


def test_an_empty_cluster_passes_no_check(install):
    install.held.clear()
    code, found = install.report()

    assert (code, found.keys()) == (1, checks.CHECKS.keys())


def test_the_clusters_text_stays_text(install):
    conditions = [{"type": "Installed", "status": "False", "message": ODD_NAME}]
    edit("Function", FUNCTION, "status", conditions=conditions)(install)
    printed = install.run().stdout

    assert "is not Installed: [bold]x[/] \\x1b[2J\\u202e" in printed
    assert "FAULT        function.package\n" in printed
    assert printed.endswith("19 checks: 18 ok, 1 with faults, 0 not checked.\n")


def _kubeconfig(server, **user):
    return yaml.safe_dump(
        {
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u" if user else ""}}],
            "current-context": "x",
        }
    )


@pytest.mark.parametrize(
    ("text", "flags", "says"),
    [
        (None, [], "not found"),
        ("", [], "No current context"),
        ("token: [hunter2", [], "is no valid kubeconfig"),
        ("clusters: [{name: c, cluster: hunter2}]\ncontexts: []", [], "is no valid kubeconfig"),
        (_kubeconfig("http://127.0.0.1"), ["--context=y"], "Context 'y' not found"),
        (_kubeconfig("http://127.0.0.1:x"), [], "Invalid port"),
        (None, ["--ack-role-arn=ack"], "must be a role's ARN"),
    ],
)
def test_bad_input_gives_2(tmp_path, text, flags, says):
    if text is not None:
        (tmp_path / "config").write_text(text)
    result = invoke("doctor", f"--kubeconfig={tmp_path / 'config'}", *flags)

    assert (result.exit_code, says in result.output) == (2, True), result.output
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    "user",
    [
        {"token": "x"},
        {},
        {"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"}},
    ],
    ids=["no answer", "no user", "a login that fails"],
)
def test_a_cluster_out_of_reach_gives_3_and_passes_no_check(tmp_path, user):
    paths = f"{tmp_path / 'missing'}:{tmp_path / 'config'}"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{closed.getsockname()[1]}"
        (tmp_path / "config").write_text(_kubeconfig(server, **user))
        code, found = report(invoke("doctor", "-ojson", env={"KUBECONFIG": paths}))

    assert (code, found.keys()) == (3, checks.CHECKS.keys())
    assert all("cannot reach the cluster" in words for _, words in found.values())
