"""How EKS's pods leave their VPC: as their nodes, unless they have groups of their own.

A node is an instance with an interface that the CNI has described or tagged. All addresses of such
interfaces are pods', and so are the secondary ones of the node's first. A pod with groups of its
own has a branch interface. A pod with only IPv6 leaves as its node to reach what has only IPv4.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from function.analysis import services
from function.analysis.hops import Cause, Hop, Point, unread
from function.analysis.hosts import Host
from function.analysis.reading import Reading, UnreadError
from function.topology.details import Interface, Unread
from function.topology.flows import SERVICE_RANGES, Cni
from function.topology.model import Vpc
from function.topology.ranges import Cidr
from function.topology.services import ROWS, Kind, row_of
from function.topology.spans import FAMILIES, NOTHING, Spans

_CLUSTERS = next(row for row in ROWS if row.kind is Kind.EKS)
_Masked = tuple[Interface, Interface | None]  # A pod's interface, and its node's if that is shown.


class Pods:
    """The pods of one VPC."""

    def __init__(self, vpc: Vpc, interfaces: Mapping[str, Interface], cni: Cni) -> None:
        self._vpc, self._all = vpc, interfaces.values()
        marked = {each.instance for each in self._all if each.of_node} - {None}
        nodes = {
            each.instance: each for each in self._all if each.first and each.instance in marked
        }
        self._masked: list[_Masked] = []
        self._unmasked: list[Interface] = []  # Pods that leave as themselves.
        self._others: list[Interface] = []
        for each in self._all:
            if each.trunk is not None and not cni.standard:
                self._unmasked.append(each)
            elif each.trunk is not None:
                trunk = interfaces.get(each.trunk)
                self._masked.append((each, nodes.get(trunk.instance) if trunk else None))
            elif each.instance in marked and (each.first or each.of_node):
                lent = each.addresses - each.own if each.first else each.addresses
                self._masked.append((each._replace(addresses=lent), nodes.get(each.instance)))
                self._others += [each] * each.first
            else:
                self._others.append(each)
        self._subnets = self._only_pods() if self._masked else set()

    @functools.cached_property
    def _by_subnet(self) -> list[tuple[Spans, list[_Masked]]]:
        """The masked pods of each subnet, after all of their addresses."""
        found: dict[str, list[_Masked]] = {}
        for pod, node in self._masked:
            found.setdefault(pod.subnet, []).append((pod, node))
        return [(Spans.union(pod.addresses for pod, _ in some), some) for some in found.values()]

    @functools.cached_property
    def _groups(self) -> list[set[str]]:
        """Those of all interfaces, of the unmasked pods, and of what is no pod."""
        kinds = self._all, self._unmasked, self._others
        return [{id_ for each in kind for id_ in each.groups} for kind in kinds]

    def _only_pods(self) -> set[str]:
        """Return the subnets in which nothing but pods sends. A service only answers."""
        subnets = self._vpc.subnets or {}
        homes = {each.subnet for each, _ in self._masked if not each.first}
        busy = {
            each.subnet
            for each in self._others
            if each.only_sends or (each.answers and not row_of(each.description))
        }
        of_nodes = {node.subnet for _, node in self._masked if node}
        for cidr in self._vpc.cidrs:
            # A range with pods and no node is theirs, also where they have not come yet.
            inside = {i for i, s in subnets.items() if Spans.of(*s.cidrs) & Spans.of(cidr)}
            if cidr.version == 4 and inside & homes and not inside & of_nodes:
                homes |= inside
        return homes - busy

    def hidden(self) -> tuple[Cidr, ...]:
        """Return the VPC's ranges from which nothing leaves it."""
        silent = self._subnets - {each.subnet for each in self._unmasked}
        subnets = (self._vpc.subnets or {}).items()
        quiet, loud = (
            Spans.of(*(c for id_, s in subnets if (id_ in silent) is side for c in s.cidrs))
            for side in (True, False)
        )
        ranges = (cidr for cidr in self._vpc.cidrs if cidr.version == 4)
        return tuple(c for c in ranges if Spans.of(c) & quiet and not Spans.of(c) & loud)

    def leaving(self, host: Host) -> Iterator[Host | Hop]:
        """Yield what another VPC sees of a source. Over IPv6 a pod is itself."""
        held = [
            (pod, node, addresses)
            for near, some in self._by_subnet
            if near & host.addresses
            for pod, node in some
            if (addresses := pod.addresses & host.addresses)
        ]
        stays = host.addresses - Spans.union(addresses for _, _, addresses in held)
        if host.whole:
            given = set(host.groups if isinstance(host.groups, tuple) else ())
            held = [
                (pod, node, addresses)
                for pod, node, addresses in held
                if not given or given.intersection(pod.groups + (node.groups if node else ()))
            ]
            stays = host.addresses if self._sends_itself(host, given) else NOTHING
        both = (4, 6) if host.addresses & FAMILIES[6] else ()
        if stays and (stays & FAMILIES[4] or not host.addresses & FAMILIES[4]):
            yield host.within(stays | FAMILIES[6])
        elif both:
            tries = both if host.addresses & FAMILIES[4] else (6, 4)
            yield replace(host.within(FAMILIES[6]), tries=tries)
        for pod, node, addresses in held:
            if node is None:
                why = Unread(f"AWS does not show the node of the pods in {pod.subnet}")
                yield unread(Point.SOURCE, why, self._vpc.id)
                continue
            yield Hop(Point.SOURCE, Cause.AS_NODE, self._vpc.id, (), addresses)
            seen = self._as_node(host, node, judged=not (host.whole and stays and not host.groups))
            yield replace(seen, tries=both if addresses & FAMILIES[4] else (6, 4))

    def _sends_itself(self, host: Host, groups: set[str]) -> bool:
        """Tell whether a range has senders with some groups, or with any, that are not masked."""
        if not groups:
            own = (each for each in self._unmasked if each.subnet == host.subnet)
            return host.subnet not in self._subnets or any(own)
        held, unmasked, others = (groups & each for each in self._groups)
        return bool(not held or unmasked or (others and host.subnet not in self._subnets))

    def _as_node(self, host: Host, node: Interface, *, judged: bool) -> Host:
        subnet, addresses = (self._vpc.subnets or {}).get(node.subnet), node.own
        if host.whole and subnet:
            addresses = Spans.of(*subnet.cidrs)  # Nodes come and go, like its pods.
        named = host.named and (host.named if host.named in node.groups else min(node.groups))
        groups = node.groups if judged else None
        return Host(addresses & FAMILIES[4], self._vpc.id, node.subnet, groups, named, masks=True)


def leaving(
    vpc: Vpc,
    interfaces: Mapping[str, Interface] | Unread,
    cni: Cni,
    sources: Sequence[Host],
    to: Spans,
) -> tuple[Sequence[Host], list[Hop]]:
    """Return sources as some addresses outside their VPC see them, and the hops that say so."""
    if cni.external_snat or not to & FAMILIES[4]:
        return sources, []
    if isinstance(interfaces, Unread):
        return sources, [unread(Point.SOURCE, interfaces, vpc.id)]
    pods = Pods(vpc, interfaces, cni)
    seen = dict.fromkeys(each for host in sources for each in pods.leaving(host))
    return [e for e in seen if isinstance(e, Host)], [e for e in seen if isinstance(e, Hop)]


def hidden(vpc: Vpc, interfaces: Mapping[str, Interface] | Unread, cni: Cni) -> tuple[Cidr, ...]:
    """Return a VPC's ranges that no peer ever sees, and so needs no route back to."""
    if cni.external_snat or isinstance(interfaces, Unread):
        return ()
    return Pods(vpc, interfaces, cni).hidden()


def service_ranges(reading: Reading, vpc: Vpc) -> tuple[tuple[Cidr, ...], bool]:
    """Return the ranges of the Kubernetes Services in a VPC, and whether EKS has told them."""
    interfaces = reading.topology.details_of(vpc.id).interfaces
    if isinstance(interfaces, Unread):
        return (), False
    try:
        clusters = list(services.listed_in(reading, vpc, _CLUSTERS))
    except UnreadError:
        return SERVICE_RANGES, False
    if told := tuple(each.service_range for each in clusters if each.service_range):
        return told, True
    return SERVICE_RANGES if any(each.of_node for each in interfaces.values()) else (), False
