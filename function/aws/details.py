"""Blocking reads of what a packet meets besides routes. A read that fails is `Unread`."""

import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from function.aws import parse_details as parse
from function.aws import services
from function.aws.clients import STALE, Clients, Place, ReadError, find
from function.aws.parse import Item
from function.aws.prefix_lists import PrefixLists
from function.topology.details import HOSTNAMES, SUPPORT, Group, Unread, Zone
from function.topology.model import Vpc
from function.topology.services import Read


class Part(enum.StrEnum):
    """The fields of `Details`."""

    GROUPS = "groups"
    ACLS = "acls"
    INTERFACES = "interfaces"
    DNS_OFF = "dns_off"
    DNS_SERVERS = "dns_servers"
    ZONES = "zones"
    RESOLVER_RULES = "resolver_rules"


FILTERS = (Part.GROUPS, Part.ACLS)
TO_ASK = (Part.DNS_SERVERS, Part.RESOLVER_RULES)  # Of the VPC that asks for a name.
TO_ANSWER = (Part.DNS_OFF, Part.ZONES)  # Of it, and of its peers.
OF_MANY = (*FILTERS, Part.INTERFACES, Part.RESOLVER_RULES)  # More VPCs take no more calls.
NOT_EC2 = (Part.ZONES, Part.RESOLVER_RULES)


class DetailsReader:
    def __init__(self, clients: Clients, lists: PrefixLists) -> None:
        self._clients, self._lists = clients, lists

    def read(self, place: Place, part: Part, vpcs: Sequence[Vpc]) -> dict[str, Any]:
        """Return one part for each of some VPCs."""
        try:
            of: Callable[[Vpc], object] = getattr(self, f"_{part}")(place, vpcs)
        except ReadError as error:
            return {vpc.id: Unread(str(error), error.code) for vpc in vpcs}
        found: dict[str, Any] = {}
        failure = None
        for vpc in vpcs:
            try:
                found[vpc.id] = failure or of(vpc)
            except ReadError as error:
                found[vpc.id] = Unread(str(error), error.code)
                # What IAM denies for one VPC, it will deny for the next thousand.
                failure = found[vpc.id] if error.is_denial else None
        return found

    def answer(self, place: Place, read: Read) -> Any:
        return services.answer(self._clients, place, read)

    def groups(self, place: Place, ids: Iterable[str]) -> dict[str, Group]:
        """Return those of some groups that can be read, whichever VPC they were made in."""
        try:
            items = find(self._clients, place, "DescribeSecurityGroups", "group-id", ids)
        except ReadError:
            return {}
        lists = self._lists.current(place, {i for each in items for i in parse.lists_of(each)})
        return dict(parse.group(item, lists) for item in items)

    def _by_vpc(self, place: Place, action: str, vpcs: Iterable[Vpc]) -> Mapping[str, list[Item]]:
        found: dict[str, list[Item]] = {vpc.id: [] for vpc in vpcs}
        for item in find(self._clients, place, action, "vpc-id", found):
            found[item["VpcId"]].append(item)
        return found

    def _groups(self, place: Place, vpcs: Sequence[Vpc]) -> Callable[[Vpc], object]:
        found = self._by_vpc(place, "DescribeSecurityGroups", vpcs)
        named = {id_ for items in found.values() for each in items for id_ in parse.lists_of(each)}
        lists = self._lists.current(place, named)
        return lambda vpc: dict(
            parse.group(item, lists) for item in _some(found[vpc.id], "security group", vpc)
        )

    def _acls(self, place: Place, vpcs: Sequence[Vpc]) -> Callable[[Vpc], object]:
        found = self._by_vpc(place, "DescribeNetworkAcls", vpcs)
        return lambda vpc: {
            subnet: acl
            for item in _some(found[vpc.id], "network ACL", vpc)
            for subnet, acl in parse.acl(item).items()
        }

    def _interfaces(self, place: Place, vpcs: Sequence[Vpc]) -> Callable[[Vpc], object]:
        found = self._by_vpc(place, "DescribeNetworkInterfaces", vpcs)
        return lambda vpc: dict(sorted(map(parse.interface, found[vpc.id])))

    def _dns_off(self, place: Place, _: Sequence[Vpc]) -> Callable[[Vpc], object]:
        def is_on(vpc: Vpc, name: str) -> bool:
            key = parse.attribute_key(name)
            items = self._clients.describe(
                place, "DescribeVpcAttribute", key, VpcId=vpc.id, Attribute=name
            )
            return bool(_some(items, name, vpc)[0]["Value"])

        return lambda vpc: tuple(name for name in (SUPPORT, HOSTNAMES) if not is_on(vpc, name))

    def _dns_servers(self, place: Place, vpcs: Sequence[Vpc]) -> Callable[[Vpc], object]:
        # A peer is read without its own item.
        bare = [vpc.id for vpc in vpcs if vpc.dhcp_options is None]
        options = {vpc.id: vpc.dhcp_options for vpc in vpcs} | {
            item["VpcId"]: item.get("DhcpOptionsId")
            for item in find(self._clients, place, "DescribeVpcs", "vpc-id", bare)
        }
        ids = {id_ or "default" for id_ in options.values()} - {"default"}
        items = find(self._clients, place, "DescribeDhcpOptions", "dhcp-options-id", ids)

        def of(vpc: Vpc) -> tuple[str, ...]:
            if options[vpc.id] not in ids:
                return ()
            own = [item for item in items if item["DhcpOptionsId"] == options[vpc.id]]
            amazon = [str(cidr.network_address + 2) for cidr in vpc.cidrs[:1]]
            servers = parse.dns_servers(_some(own, "set of DHCP options", vpc)[0])
            return tuple(server for server in servers if server not in amazon)

        return of

    def _zones(self, place: Place, _: Sequence[Vpc]) -> Callable[[Vpc], object]:
        return lambda vpc: zones_of(self._clients, place, vpc.id)

    def _resolver_rules(self, place: Place, _: Sequence[Vpc]) -> Callable[[Vpc], object]:
        items, associations = (
            self._clients.describe(place, f"List{key}", key)
            for key in ("ResolverRules", "ResolverRuleAssociations")
        )
        rules = {rule.id: rule for rule in map(parse.resolver_rule, items)}

        def of(vpc: Vpc) -> object:
            ids = sorted(a["ResolverRuleId"] for a in associations if a["VPCId"] == vpc.id)
            # AWS's rule for the rest of the internet is associated with every VPC.
            ids = [id_ for id_ in ids if not id_.startswith("rslvr-autodefined")]
            unshown = (Unread(f"AWS does not show {id_}") for id_ in ids if id_ not in rules)
            return next(unshown, None) or tuple(rules[id_] for id_ in ids)

        return of


def zones_of(clients: Clients, place: Place, vpc: str) -> tuple[Zone, ...]:
    """Return the private zones that are associated with a VPC, or raise ReadError."""
    action, key = "ListHostedZonesByVPC", "HostedZoneSummaries"
    items = clients.describe(place, action, key, VPCId=vpc, VPCRegion=place.region)
    return tuple(map(parse.zone, items))


def _some(items: Sequence[Item], noun: str, vpc: Vpc) -> Sequence[Item]:
    if not items:
        raise ReadError(f"AWS shows no {noun} of {vpc.id}, though it must have one", STALE)
    return items
