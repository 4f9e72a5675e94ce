"""Prefix lists: AWS's own, for the gateway services and CloudFront, and customers'."""

import zlib

from function.sandbox.cloud import query
from function.sandbox.cloud.model import Place, PrefixList, Shape, partition
from function.sandbox.cloud.request import Handler, Request

SERVICE_RANGES = {"s3": ("52.218.128.0/17", "3.5.76.0/22"), "dynamodb": ("52.94.10.0/24",)}
KNOWN_IDS = {"com.amazonaws.us-west-2.s3": "pl-68a54001"}
CLOUDFRONT = "pl-82a045eb"


def _usual(region: str) -> tuple[PrefixList, ...]:
    lists = []
    for service, cidrs in SERVICE_RANGES.items():
        name = f"com.amazonaws.{region}.{service}"
        key = KNOWN_IDS.get(name, f"pl-{zlib.crc32(name.encode()):08x}")
        lists.append(PrefixList(key, Place("AWS", region), name, cidrs))
    name = "com.amazonaws.global.cloudfront.origin-facing"
    return (*lists, PrefixList(CLOUDFRONT, Place("AWS", region), name, ("130.176.0.0/18",), 55))


def aws_owned(request: Request) -> list[PrefixList]:
    """Return AWS's lists in the caller's region. A snapshot's stand in place of the usual ones."""
    place = Place("AWS", request.caller.region)
    saved = (item for item in request.cloud.store.all(PrefixList) if item.place == place)
    return list({item.name: item for item in (*_usual(place.region), *saved)}.values())


def find(request: Request, key: str) -> PrefixList:
    """Return one of AWS's lists or of the caller's."""
    owned = (item for item in aws_owned(request) if item.id == key)
    return next(owned, None) or request.find(PrefixList, key, shared=True)


def _render(request: Request, item: PrefixList) -> Shape:
    account, region = item.place
    shape: Shape = {
        "PrefixListId": item.id,
        "PrefixListName": item.name,
        "PrefixListArn": f"arn:{partition(region)}:ec2:{region}:{account.lower()}"
        f":prefix-list/{item.id}",
        "AddressFamily": "IPv6" if any(":" in cidr for cidr in item.cidrs) else "IPv4",
        "State": "create-complete",
        "OwnerId": account,
        "Tags": request.tag_list(item.id),
    }
    if item.version is not None:
        shape |= {"MaxEntries": item.max_entries, "Version": item.version}
    return shape


def describe(request: Request) -> Shape:
    ids = dict.fromkeys(request.params.get("PrefixListIds") or ())
    lists = [find(request, key) for key in ids]
    every = {item.id: item for item in (*aws_owned(request), *request.all(PrefixList))}
    return query.describe(
        request,
        "PrefixLists",
        lists or list(every.values()),
        {
            "prefix-list-id": lambda item: [item.id],
            "prefix-list-name": lambda item: [item.name],
            "owner-id": lambda item: [item.place.account],
        },
        _render,
    )


def entries(request: Request) -> Shape:
    cidrs, more = query.page(request, find(request, request["PrefixListId"]).cidrs)
    return {"Entries": [{"Cidr": cidr} for cidr in cidrs], **more}


ACTIONS: dict[str, Handler] = {
    "DescribeManagedPrefixLists": describe,
    "GetManagedPrefixListEntries": entries,
}
