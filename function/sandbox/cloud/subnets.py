"""Subnets."""

from dataclasses import replace

from function.sandbox.cloud import model, query, tables, tags
from function.sandbox.cloud.model import AwsError, Shape, Subnet
from function.sandbox.cloud.request import Handler, Request

ATTRIBUTES = ("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation", "EnableDns64")


def make(request: Request, subnet_id: str | None = None) -> Subnet:
    """Store the subnet that a CreateSubnet call describes."""
    vpc = request.find(model.Vpc, request["VpcId"])
    cidr = str(model.network(request["CidrBlock"]))
    if not any(model.inside(cidr, outer) for outer in vpc.cidrs):
        raise AwsError("InvalidSubnet.Range", f"The CIDR '{cidr}' is invalid.")
    if any(s.vpc == vpc.id and model.overlap(s.cidr, cidr) for s in request.all(Subnet)):
        raise AwsError("InvalidSubnet.Conflict", f"The CIDR '{cidr}' conflicts with another subnet")
    zone = request.params.get("AvailabilityZone") or f"{vpc.place.region}a"
    return request.put(Subnet(subnet_id or request.new_id("subnet"), vpc.place, vpc.id, cidr, zone))


def _render(request: Request, subnet: Subnet) -> Shape:
    account, region = subnet.place
    return {
        "SubnetId": subnet.id,
        "SubnetArn": f"arn:{model.partition(region)}:ec2:{region}:{account}:subnet/{subnet.id}",
        "VpcId": subnet.vpc,
        "OwnerId": account,
        "CidrBlock": subnet.cidr,
        "AvailabilityZone": subnet.zone,
        "State": "available",
        "DefaultForAz": False,
        "PrivateDnsNameOptionsOnLaunch": {
            "HostnameType": "ip-name",
            "EnableResourceNameDnsARecord": False,
            "EnableResourceNameDnsAAAARecord": False,
        },
        "Tags": request.tag_list(subnet.id),
        **{name: subnet.attributes.get(name, False) for name in ATTRIBUTES},
    }


def create(request: Request) -> Shape:
    initial = tags.initial(request)
    subnet = make(request)
    request.set_tags(subnet.id, initial)
    return {"Subnet": _render(request, subnet)}


def describe(request: Request) -> Shape:
    return query.describe(
        request,
        "Subnets",
        query.chosen(request, Subnet, "SubnetIds"),
        {
            "subnet-id": lambda subnet: [subnet.id],
            "vpc-id": lambda subnet: [subnet.vpc],
            "cidr-block": lambda subnet: [subnet.cidr],
            "availability-zone": lambda subnet: [subnet.zone],
        },
        _render,
    )


def modify_attribute(request: Request) -> Shape:
    subnet = request.find(Subnet, request["SubnetId"])
    changes = {name: request[name]["Value"] for name in ATTRIBUTES if request.params.get(name)}
    request.put(replace(subnet, attributes={**subnet.attributes, **changes}))
    return {}


def delete(request: Request) -> Shape:
    subnet = request.find(Subnet, request["SubnetId"])
    if table := tables.associated_with(request, subnet.id):
        kept = {key: member for key, member in table.associations.items() if member != subnet.id}
        request.put(replace(table, associations=kept))
    request.cloud.store.remove(subnet)
    return {}


ACTIONS: dict[str, Handler] = {
    "CreateSubnet": create,
    "DescribeSubnets": describe,
    "ModifySubnetAttribute": modify_attribute,
    "DeleteSubnet": delete,
}
