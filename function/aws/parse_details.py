"""Replies on groups, ACLs, interfaces and names, as the topology's types."""

import re
from collections.abc import Iterator, Mapping, Sequence

from function.aws.parse import Item
from function.topology import details
from function.topology.details import (
    ICMPS,
    Acl,
    Database,
    Entry,
    Group,
    Interface,
    Permission,
    RecordSet,
    Reference,
    ResolverRule,
    Unread,
    Zone,
)
from function.topology.model import PrefixList
from function.topology.ranges import parse_range
from function.topology.spans import ALL_PORTS, NOTHING, Spans

_PROTOCOLS = {"tcp": details.TCP, "udp": details.UDP, "icmp": details.ICMP, "icmpv6": details.ICMP6}
_NO_SERVERS = (
    *("natGateway", "nat_gateway", "transit_gateway", "lambda"),
    *("gateway_load_balancer", "gateway_load_balancer_endpoint"),
)
_AMAZON_DNS = ("AmazonProvidedDNS", "169.254.169.253", "fd00:ec2::253")


def _addresses(*texts: str | None) -> Spans:
    return Spans.of(*(parse_range(text) for text in texts if text))


def _protocol(text: str) -> int:
    return _PROTOCOLS.get(text) or int(text)


def _ports(protocol: int, first: int, last: int) -> Spans:
    """For ICMP the two numbers are a type and a code. -1 stands for any."""
    if protocol in ICMPS and last > 0:
        return NOTHING
    if first == -1 or protocol not in _PROTOCOLS.values():
        return ALL_PORTS
    return Spans.between(first, first if protocol in ICMPS else last)


def lists_of(group: Item) -> Iterator[str]:
    for rule in (*group.get("IpPermissions", ()), *group.get("IpPermissionsEgress", ())):
        yield from (each["PrefixListId"] for each in rule.get("PrefixListIds", ()))


def _permission(item: Item, lists: Mapping[str, PrefixList]) -> Permission:
    protocol, bounds = _protocol(item["IpProtocol"]), (item.get("FromPort"), item.get("ToPort"))
    named = [lists[each["PrefixListId"]] for each in item.get("PrefixListIds", ())]
    addresses = _addresses(
        *(each["CidrIp"] for each in item.get("IpRanges", ())),
        *(each["CidrIpv6"] for each in item.get("Ipv6Ranges", ())),
    )
    return Permission(
        protocol,
        _ports(protocol, item.get("FromPort", -1), item.get("ToPort", -1)),
        addresses | Spans.of(*(cidr for each in named for cidr in each.cidrs)),
        tuple(
            Reference(p["GroupId"], *map(p.get, ("UserId", "VpcId", "VpcPeeringConnectionId")))
            for p in item.get("UserIdGroupPairs", ())
        ),
        any(each.aws_owned for each in named),
        next((Unread(each.error) for each in named if each.error), None),
        None if bounds[0] is None or bounds[1] is None else (bounds[0], bounds[1]),
        tuple((each.edition, len(each.cidrs)) for each in named if each.edition),
    )


def group(item: Item, lists: Mapping[str, PrefixList]) -> tuple[str, Group]:
    inbound, outbound = (
        tuple(_permission(rule, lists) for rule in item.get(key, ()))
        for key in ("IpPermissions", "IpPermissionsEgress")
    )
    return item["GroupId"], Group(inbound, outbound, item.get("OwnerId"))


def _entry(item: Item) -> Entry:
    protocol = _protocol(item["Protocol"])
    key, *names = (
        ("IcmpTypeCode", "Type", "Code") if protocol in ICMPS else ("PortRange", "From", "To")
    )
    return Entry(
        int(item["RuleNumber"]),
        item["RuleAction"] == "allow",
        protocol,
        _ports(protocol, *(item.get(key, {}).get(name, -1) for name in names)),
        _addresses(item.get("CidrBlock") or item["Ipv6CidrBlock"]),
    )


def acl(item: Item) -> dict[str, Acl]:
    """Return an ACL for each of its subnets."""
    inbound, outbound = (
        tuple(sorted(_entry(each) for each in item["Entries"] if each["Egress"] == egress))
        for egress in (False, True)
    )
    parsed = Acl(item["NetworkAclId"], inbound, outbound)
    return {each["SubnetId"]: parsed for each in item.get("Associations", ())}


def interface(item: Item) -> tuple[str, Interface]:
    private = [item, *item.get("PrivateIpAddresses", ())]
    texts = [
        *(each.get("PrivateIpAddress") for each in private),
        *(each["Ipv6Address"] for each in item.get("Ipv6Addresses", ())),
        *(each[f"Ipv{v}Prefix"] for v in (4, 6) for each in item.get(f"Ipv{v}Prefixes", ())),
    ]
    public = {
        address: _addresses(each.get("PrivateIpAddress"))
        for each in private
        if (address := each.get("Association", {}).get("PublicIp"))
    }
    type_ = item.get("InterfaceType", "interface")
    # A service can use an interface without attaching it to an instance.
    plain = type_ == "interface" and not item.get("RequesterManaged")
    detached = plain and item.get("Status") == "available"
    return item["NetworkInterfaceId"], Interface(
        item["SubnetId"],
        _addresses(*texts),
        tuple(sorted(each["GroupId"] for each in item["Groups"])),
        item.get("Attachment", {}).get("InstanceId"),
        tuple(public.items()),
        answers=not (detached or type_ in _NO_SERVERS),
    )


def attribute_key(name: str) -> str:
    return name[0].upper() + name[1:]


def dns_servers(item: Item) -> tuple[str, ...]:
    """Return the servers of a set of DHCP options, less those that are Amazon's in every VPC."""
    options = (o for o in item["DhcpConfigurations"] if o["Key"] == "domain-name-servers")
    servers = (s.strip() for o in options for each in o["Values"] for s in each["Value"].split(","))
    return tuple(server for server in servers if server not in _AMAZON_DNS)


def _name(text: str) -> str:
    # Route 53 spells * and other odd characters in octal.
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), text).lower().rstrip(".")


def zone(item: Item) -> Zone:
    id_ = item["HostedZoneId"].rpartition("/")[2]
    return Zone(id_, _name(item["Name"]), item["Owner"].get("OwningAccount"))


def records(items: Sequence[Item], apex: str = "") -> dict[str, RecordSet]:
    sets: dict[str, RecordSet] = {}
    weighted = {(item["Name"], item["Type"]) for item in items if item.get("Weight")}
    for item in items:
        if item.get("Weight") == 0 and (item["Name"], item["Type"]) in weighted:
            continue  # It is switched off, for as long as another is healthy.
        name, type_ = _name(item["Name"]), item["Type"]
        found = sets.get(name, RecordSet())
        values = [each["Value"] for each in item.get("ResourceRecords", ())]
        if type_ == "NS" and name != apex:
            found = found._replace(opaque=True, delegated=True)
        elif type_ in ("A", "AAAA", "CNAME") and "AliasTarget" in item:
            found = found._replace(opaque=True)
        elif type_ in ("A", "AAAA"):
            found = found._replace(addresses=found.addresses | _addresses(*values))
        elif type_ == "CNAME":
            found = found._replace(targets=(*found.targets, *map(_name, values)))
        sets[name] = found
    return sets


def resolver_rule(item: Item) -> ResolverRule:
    forwards = item["RuleType"] not in ("SYSTEM", "RECURSIVE")
    return ResolverRule(item["Id"], _name(item.get("DomainName", "")), forwards)


def database(item: Item) -> Database:
    # An instance that is being made has no endpoint yet.
    names = list(filter(None, [_name(item.get("Endpoint", {}).get("Address", ""))]))
    if names and (cluster := item.get("DBClusterIdentifier")):
        # A cluster's endpoints end as its instances' do, which saves reading the clusters.
        names += [f"{cluster}.cluster-{kind}{names[0].partition('.')[2]}" for kind in ("", "ro-")]
    return Database(
        tuple(names),
        tuple(
            sorted(s["SubnetIdentifier"] for s in item.get("DBSubnetGroup", {}).get("Subnets", ()))
        ),
        tuple(sorted(g["VpcSecurityGroupId"] for g in item.get("VpcSecurityGroups", ()))),
        item.get("PubliclyAccessible", False),
        ipv6=item.get("NetworkType") == "DUAL",
    )
