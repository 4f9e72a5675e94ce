"""Carry out route sets on the previewed AWS, by the route controller's own decisions."""

import contextlib
import sys
from collections.abc import Iterable, Mapping

from function import api
from function.commands.plan.engine.aws import Aws
from function.commands.plan.engine.cluster import Cluster, ref_of
from function.commands.plan.engine.controller import Objects
from function.controller.decide import decide
from function.controller.facts import Facts, Lane, Neighbours
from function.policy.networks import Network
from function.state import ack, keys, read
from function.state.route_sets import RouteSet


def step(
    objects: Cluster, aws: Aws, networks: Mapping[str, Network], vpcs: Iterable[str], now: float
) -> set[str]:
    """Make one pass over some VPCs that were read, and return those that it changed."""
    by_vpc, changed = Objects(objects).by_vpc(api.ROUTE_SET), set()
    for id_ in sorted(vpcs):
        vpc, kube = aws.after[id_], Objects(objects)
        if not (vpc.tables and id_ in by_vpc):
            continue
        parsed = (objects.read(RouteSet.read, ref_of(body)) for body in by_vpc[id_])
        sets = sorted(parsed, key=lambda each: (each.created, each.key))
        facts = Facts(sets, now, vpc, neighbours=_neighbours(objects, id_, networks.get(id_)))
        lanes = (Lane(each.namespace, create) for each in sets for create in (True, False))
        for work in decide(facts, dict.fromkeys(lanes, sys.maxsize)):
            ref = api.ROUTE_SET, *work.set.key
            if work.released:
                kube.release(ref)
            else:
                kube.keep(ref, None if work.record == work.set.record else work.record, work.ready)
            for write in work.writes:
                changed.add(id_)
                aws.route(id_, *write.slot, write.route.connection if write.create else None)
        changed |= {id_} if kube.changed else set()
    return changed


def _neighbours(objects: Cluster, vpc: str, network: Network | None) -> Neighbours:
    own, connections = {keys.SOURCE_LABEL: vpc}, []
    for ref in objects.select(ack.CONNECTION, own):
        with contextlib.suppress(*read.UNREADABLE):
            connections.append(objects.read(read.connection, ref))
    borrowed = objects.select(ack.TABLE, own | {keys.BORROWED_LABEL: "true"})
    return Neighbours(network, connections, [objects.read(read.neighbour, r) for r in borrowed])
