"""Keep the function from judging a flow by what a made-up world merely lacks."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from function.sandbox.cloud import AwsError, Caller, Cloud
from function.sandbox.cloud.model import Subnet
from function.topology.details import NOT_MADE_UP

_NEVER_MADE = {
    "DescribeSecurityGroups": "security groups",
    "DescribeNetworkAcls": "network ACLs",
    "DescribeNetworkInterfaces": "interfaces",
    "DescribeDBInstances": "databases",
    "ListHostedZonesByVPC": "private zones",
}


def withhold(cloud: Cloud, peers: Callable[[], Collection[str | None]]) -> None:
    """Fail the reads of those kinds, and of the subnets of a flow's peer that has none."""

    def refuse(_: Caller, action: str, params: Mapping[str, Any]) -> None:
        if action in _NEVER_MADE:
            raise AwsError(NOT_MADE_UP, f"a made-up world has no {_NEVER_MADE[action]}")
        if action == "DescribeSubnets":
            asked = {value for each in params.get("Filters") or () for value in each["Values"]}
            bare = asked.intersection(peers()) - {s.vpc for s in cloud.store.all(Subnet)}
            if bare:
                raise AwsError(NOT_MADE_UP, f"a made-up world has no subnets in {min(bare)}")

    cloud.withhold("function", refuse)
