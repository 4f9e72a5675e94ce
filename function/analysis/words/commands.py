"""Commands and manifests for people to run. Every value in them is quoted for the shell."""

import json
import re
import shlex
from collections.abc import Sequence

from function.topology.model import End, Route
from function.topology.ranges import Cidr


def ec2(action: str, region: str, *arguments: str) -> str:
    return shlex.join(("aws", "ec2", action, "--region", region, *arguments))


def accept(region: str, connection: str) -> str:
    return ec2("accept-vpc-peering-connection", region, "--vpc-peering-connection-id", connection)


def delete_connection(region: str, connection: str) -> str:
    return ec2("delete-vpc-peering-connection", region, "--vpc-peering-connection-id", connection)


def _flag(ec2_name: str) -> str:
    return "-" + re.sub("([A-Z])", r"-\1", ec2_name).lower()


def destination(wanted: Route) -> tuple[str, str]:
    return _flag(wanted.destination_field), str(wanted.destination)


def route(region: str, table: str, wanted: Route, *, replace: bool = False) -> str:
    # An instance's route reads back with its interface too, but is made with one of the two.
    target = [part for name, id_ in wanted.targets[-1:] for part in (_flag(name), id_)]
    action = "replace-route" if replace else "create-route"
    return ec2(action, region, "--route-table-id", table, *destination(wanted), *target)


def _literal(value: object) -> str:
    return f"`{json.dumps(value, separators=(',', ':'))}`"


def _tables(region: str, among: str, condition: str) -> str:
    """Return a command that prints the ID of each table that meets a JMESPath condition."""
    query = f"RouteTables[?{condition}].[RouteTableId]"
    arguments = ("--filters", among, "--query", query, "--output", "text")
    return ec2("describe-route-tables", region, *arguments)


def route_everywhere(end: End, cidr: Cidr, connection: str) -> str:
    """Return a command that looks up a VPC's tables, and adds a route where that cuts no peering.

    It passes over a gateway's table, one that has the destination, and one in which a wider route
    or a prefix list may be sending those addresses to a connection.
    """
    wanted = Route.to(cidr, connection)
    field, wider = wanted.destination_field, "DestinationPrefixListId"
    # No two VPCs have the same IPv6 addresses.
    if cidr.version == 4:
        holders = [str(cidr.supernet(new_prefix=n)) for n in range(8, cidr.prefixlen)]
        wider = f"({wider} || contains({_literal(holders)}, {field}))"
    taken = f"{field}=={_literal(str(cidr))} || VpcPeeringConnectionId && {wider}"
    free = f"!(Associations[?GatewayId] || Routes[?{taken}])"
    lookup = _tables(end.region, f"Name=vpc-id,Values=[{end.vpc}]", free)
    return f"{lookup} | xargs -I % {route(end.region, '%', wanted)}"


def delete_routes(region: str, tables: Sequence[str], route: Route) -> str:
    """Return a command that deletes a route from those tables in which it still has its target.

    EC2 deletes by destination alone. The command does not begin with `aws`, so that a program
    which runs all such steps does not cut traffic that nobody has looked at.
    """
    same = f"{route.destination_field}=={_literal(str(route.destination))}"
    same += "".join(f" && {name}=={_literal(id_)}" for name, id_ in route.targets)
    lookup = _tables(region, f"Name=route-table-id,Values=[{','.join(tables)}]", f"Routes[?{same}]")
    delete = ec2("delete-route", region, *destination(route), "--route-table-id")
    return f'for table in $({lookup}); do {delete} "$table"; done'


def allow_dns(region: str, connection: str, *, requester: bool) -> str:
    return ec2(
        "modify-vpc-peering-connection-options",
        region,
        "--vpc-peering-connection-id",
        connection,
        f"--{'requester' if requester else 'accepter'}-peering-connection-options",
        "AllowDnsResolutionFromRemoteVpc=true",
    )


def enable(region: str, vpc: str, attribute: str) -> str:
    flag = _flag(attribute[0].upper() + attribute[1:])
    return ec2("modify-vpc-attribute", region, "--vpc-id", vpc, flag, '{"Value":true}')
