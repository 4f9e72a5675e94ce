"""A mesh's whole life, and a peering that finds its VPCs by their tags."""

import itertools

from function import api
from function.sandbox.kube import Ref
from tests.cluster import aws, programs
from tests.cluster.vpc_workspace import PEER, eventually
from tests.cluster.waiting import until

PATIENCE = 400  # Each pair is two peerings, which share the machine with other tests'.


class Estate:
    def __init__(self, workspace):
        self.workspace, self.cloud, self.cidrs = workspace, workspace.cloud, {}
        self.spaces = {
            aws.HOME: workspace.namespace,
            aws.PARTNER: workspace.add_namespace(aws.PARTNER),
        }

    def vpc(self, account, region=aws.REGION):
        cidr = f"10.{100 + len(self.cidrs)}.0.0/16"
        id_ = self.workspace.add_vpc(cidr, account=account, region=region)
        self.cidrs[id_] = cidr
        self.cloud.set_tag(id_, "mesh", self.workspace.namespace)
        return id_

    def member(self, name, account, region=aws.REGION, **way):
        way = way or {"vpcSelector": {"tags": {"mesh": self.workspace.namespace}}}
        where = {"accountId": account, "region": region, "namespace": self.spaces[account]}
        return {"name": name, **where, **way}

    def connections(self):
        with self.cloud.lock:
            states = {i: s for vpc in self.cidrs for i, s in self.cloud.peerings(vpc).items()}
            live = (id_ for id_, state in states.items() if state != "deleted")
            return {frozenset(self.cloud.peering_vpcs(id_)): id_ for id_ in live}

    def is_mesh_of(self, vpcs):
        """Tell whether just these VPCs are all peered, with their routes and no others."""
        found = self.connections()
        return found.keys() == set(map(frozenset, itertools.combinations(vpcs, 2))) and all(
            self.workspace.routes(vpc)[self.cloud.main_table(vpc)]
            == {self.cidrs[far]: id_ for p, id_ in found.items() if vpc in p for far in p - {vpc}}
            for vpc in self.cidrs
        )

    def until_ready(self, mesh, vpcs):
        pairs = len(vpcs) * (len(vpcs) - 1) // 2
        until(lambda: mesh.ready and mesh.status["pairs"] == pairs, "the mesh", timeout=PATIENCE)
        return self.connections()

    def writes(self):
        calls = (*self.workspace.calls(), *self.workspace.calls(party="writer"))
        return [call for call in calls if not call.action.startswith("Describe")]

    def peerings(self):
        lists = (
            self.workspace.kube.list(api.API_VERSION, api.PEERING, n) for n in self.spaces.values()
        )
        return [Ref.of(obj) for each in lists for obj in each]


def test_mesh_gains_a_member_loses_another_and_leaves_no_trace(shared):
    estate = Estate(shared)
    # Five VPCs on the real controllers. The stand-ins share one thread, and get three.
    each = 2 if programs.real("crossplane") else 1
    vpcs = [estate.vpc(account) for account in (aws.HOME, aws.PARTNER) for _ in range(each)]
    far = estate.vpc(aws.PARTNER, aws.FAR_REGION)
    members = [estate.member("home", aws.HOME), estate.member("partner", aws.PARTNER)]
    leaver = estate.member("far", aws.PARTNER, aws.FAR_REGION, vpcId=far)
    spec = {"topology": "FullMesh", "members": [leaver, *members], "deletionProtection": True}
    mesh = shared.create(api.MESH, shared.namespace, spec)

    first = estate.until_ready(mesh, [*vpcs, far])
    assert estate.is_mesh_of([*vpcs, far])
    eventually(lambda: all(all(shared.cloud.dns_options(i)) for i in first.values()), "DNS options")
    shared.settle(2)

    shared.forget_calls()
    vpcs.append(estate.vpc(aws.HOME))
    second = estate.until_ready(mesh, [*vpcs, far])
    assert estate.is_mesh_of([*vpcs, far])
    estate.until_ready(mesh.edit(members=members), vpcs)
    eventually(lambda: estate.is_mesh_of(vpcs), "the leaver's connections and routes to go")

    others = [id_ for pair, id_ in first.items() if far not in pair]
    assert estate.connections().items() <= second.items()
    assert not [call for call in estate.writes() if any(id_ in str(call.params) for id_ in others)]
    assert [call.action for call in estate.writes()].count("DeleteRoute") == 2 * len(vpcs)

    assert not shared.try_to_delete(mesh.ref)
    mesh.edit(deletionProtection=False).delete()
    eventually(lambda: estate.is_mesh_of([]), "every connection and route to go")
    eventually(
        lambda: not (estate.peerings() or shared.sets() or shared.ack_objects()), "no object"
    )


def test_peering_finds_both_its_vpcs_by_their_tags(shared):
    peer = shared.add_vpc(PEER)
    for vpc, end in ((shared.vpc, "source"), (peer, "peer")):
        shared.cloud.set_tag(vpc, shared.namespace, end)
    spec = {f"{end}VpcSelector": {"tags": {shared.namespace: end}} for end in ("source", "peer")}

    peering = shared.create(api.PEERING, "db", spec | {"region": aws.REGION}).until_ready()

    assert shared.cloud.peering_vpcs(peering.id) == (shared.vpc, peer)
