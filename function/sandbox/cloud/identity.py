"""STS, and the list of regions."""

import re
from datetime import UTC, datetime

from function.sandbox.cloud.model import AwsError, Shape, partition
from function.sandbox.cloud.request import Handler, Request

REGIONS = (
    *("us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1"),
    *("eu-central-1", "eu-north-1", "eu-west-1", "eu-west-2", "eu-west-3", "ap-south-1"),
    *("ap-northeast-1", "ap-northeast-2", "ap-southeast-1", "ap-southeast-2"),
    *("us-gov-east-1", "us-gov-west-1", "cn-north-1", "cn-northwest-1"),
)
ROLE = re.compile(r"arn:([\w-]+):iam::(\d{12}):role/(.+)")


def caller_identity(request: Request) -> Shape:
    account, region, party = request.caller
    arn = f"arn:{partition(region)}:sts::{account}:assumed-role/{party}/sandbox"
    return {"Account": account, "Arn": arn, "UserId": f"SANDBOX:{party}"}


def assume_role(request: Request) -> Shape:
    credentials = request.cloud.credentials
    role = ROLE.fullmatch(request["RoleArn"])
    if role is None or (role[2], role[3]) not in credentials.roles:
        raise AwsError(
            "AccessDenied",
            f"User: {caller_identity(request)['Arn']} is not authorized to perform: "
            f"sts:AssumeRole on resource: {request['RoleArn']}",
            403,
        )
    session = request["RoleSessionName"]
    seconds = request.params.get("DurationSeconds") or 3600
    key, expires = credentials.temporary(role[2], request.caller.party, seconds)
    return {
        "Credentials": {
            "AccessKeyId": key,
            "SecretAccessKey": "sandbox",
            "SessionToken": "sandbox",
            "Expiration": datetime.fromtimestamp(expires, UTC),
        },
        "AssumedRoleUser": {
            "AssumedRoleId": f"SANDBOX:{session}",
            "Arn": f"arn:{role[1]}:sts::{role[2]}:assumed-role/{role[3]}/{session}",
        },
    }


def describe_regions(request: Request) -> Shape:
    own = partition(request.caller.region)
    wanted = request.params.get("RegionNames") or REGIONS
    names = [name for name in REGIONS if name in wanted and partition(name) == own]
    return {"Regions": [{"RegionName": n, "OptInStatus": "opt-in-not-required"} for n in names]}


ACTIONS: dict[str, Handler] = {
    "GetCallerIdentity": caller_identity,
    "AssumeRole": assume_role,
    "DescribeRegions": describe_regions,
}
