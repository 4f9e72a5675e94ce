"""Clients that answer from a snapshot: a folder of replies, as the `aws` command prints them."""

import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from function.api.fields import REGION_PATTERN, quoted
from function.aws import parse, parse_details, services
from function.aws.clients import ACCOUNT_NOT_SAVED, NOT_SAVED, Place, ReadError, items_of
from function.aws.parse import Item
from function.text import listed
from function.topology.model import PrefixList

MAX_BYTES = 128 << 20  # Of all its files, since they are in memory together.
CALLER = "Arn"  # The key by which `aws sts get-caller-identity` is known.
GROUP_RULES = "SecurityGroupRules"  # Only grants need them, for their IDs and tags.
_TOKENS = ("NextToken", "NextRecordName", "Marker", "NextMarker")
# Every region has a direction in its name, which a folder such as prod-copy-2 lacks.
_REGION = re.compile(f"(?=.*-(north|south|east|west|central)+-[0-9]+$){REGION_PATTERN}")
_ID = re.compile("[a-z]+-[0-9a-f]+")
_ACCOUNT = re.compile("[0-9]{12}")
# Most of a snapshot, and read only for the VPCs that a question leads to.
_DETAILS = ("SecurityGroups", "NetworkAcls", "NetworkInterfaces")
_RULES = ("RouteTables", *_DETAILS)
_NAMED = "cluster"  # EKS's are known by a name, which other accounts and regions may use too.
_SMALLER = "take a snapshot of fewer accounts or regions"
_NO_TAGS = dict.fromkeys(("Tags", "TagSet"))
_ANY_LIST: Mapping[str, PrefixList] = defaultdict(lambda: PrefixList(4, 1, ()))


class SnapshotError(Exception):
    """A snapshot that cannot be used. The message has the file and the cause."""


class Kind(NamedTuple):
    """The replies of one action."""

    action: str
    check: Callable[[Item], object]  # Raises if the reader could not use an item.
    id: str = ""  # The field that tells an item from others.
    parent: str = ""  # The parameter that names whose items they are.
    parent_id: str = ""  # Its value's pattern, where only the file's name can have it.
    mark: str = ""  # Other services use this key too. Only items with this field are ours.


def _in_vpc(parser: Callable[[Item], object]) -> Callable[[Item], object]:
    return lambda item: (parser(item), item["VpcId"])


def _check_types(item: Item, **types: type) -> None:
    """Raise if a field that the parsers take as it comes has another type."""
    for name, type_ in types.items():
        if name in item and not isinstance(item[name], type_):
            raise TypeError(f"its {name} is {quoted(item[name])}")


def _check_connection(item: Item) -> None:
    for side in (item["RequesterVpcInfo"], item["AccepterVpcInfo"]):
        _check_types(side, VpcId=str, OwnerId=str, Region=str)
        _check_types(side.get("PeeringOptions", {}), AllowDnsResolutionFromRemoteVpc=bool)
    parse.connection(item, "")


def _check_endpoint(item: Item) -> None:
    parse.endpoint(item)
    services.endpoint(item)


def _check_interface(item: Item) -> None:
    parse_details.interface(item)
    for group in item["Groups"]:
        _check_types(group, GroupId=str)


def _check_group(item: Item) -> None:
    for rule in (*item.get("IpPermissions", ()), *item.get("IpPermissionsEgress", ())):
        _check_types(rule, IpProtocol=str, FromPort=int, ToPort=int)
    parse_details.group(item, _ANY_LIST)


def _check_rule(item: Item) -> None:
    _check_types({**item, "IsEgress": item["IsEgress"]}, IsEgress=bool, GroupId=str, IpProtocol=str)
    parse_details.group_rule(item)


def have_grants(groups: Iterable[Item]) -> bool:
    """Tell whether any of some groups has a rule whose description says that it was granted."""
    return any(parse_details.group(item, _ANY_LIST)[1].has_grants for item in groups)


def _check_acl(item: Item) -> None:
    for entry in item["Entries"]:
        _check_types(entry, RuleNumber=int, Protocol=str, Egress=bool)
        _check_types(entry.get("PortRange", {}), From=int, To=int)
        _check_types(entry.get("IcmpTypeCode", {}), Type=int, Code=int)
        if entry["RuleAction"] not in ("allow", "deny"):
            raise ValueError(f"its RuleAction is {quoted(entry['RuleAction'])}")
    parse_details.acl(item)


def _check_attribute(item: Item) -> None:
    _check_types({"Value": item["Value"]}, Value=bool)


_ATTRIBUTE = Kind("DescribeVpcAttribute", _check_attribute, parent="VpcId")
_HEX = "[0-9a-f]{8,17}"
KINDS = {  # By the key at a reply's top.
    "Vpcs": Kind("DescribeVpcs", lambda i: (parse.vpc(i, "", (), {}), i["OwnerId"]), "VpcId"),
    "VpcPeeringConnections": Kind(
        "DescribeVpcPeeringConnections", _check_connection, "VpcPeeringConnectionId"
    ),
    "RouteTables": Kind(
        "DescribeRouteTables", _in_vpc(lambda i: parse.table(i, ())), "RouteTableId"
    ),
    "Subnets": Kind("DescribeSubnets", _in_vpc(parse.subnet), "SubnetId"),
    "VpcEndpoints": Kind("DescribeVpcEndpoints", _check_endpoint, "VpcEndpointId"),
    "PrefixLists": Kind("DescribeManagedPrefixLists", lambda _: None, "PrefixListId"),
    "SecurityGroups": Kind("DescribeSecurityGroups", _check_group, "GroupId"),
    GROUP_RULES: Kind("DescribeSecurityGroupRules", _check_rule, "SecurityGroupRuleId"),
    "NetworkAcls": Kind("DescribeNetworkAcls", _in_vpc(_check_acl), "NetworkAclId"),
    "NetworkInterfaces": Kind(
        "DescribeNetworkInterfaces", _in_vpc(_check_interface), "NetworkInterfaceId"
    ),
    "DhcpOptions": Kind("DescribeDhcpOptions", parse_details.dns_servers, "DhcpOptionsId"),
    "ResolverRules": Kind("ListResolverRules", parse_details.resolver_rule, "Id"),
    "ResolverRuleAssociations": Kind(
        "ListResolverRuleAssociations", lambda i: (i["ResolverRuleId"], i["VPCId"]), "Id"
    ),
    "EnableDnsSupport": _ATTRIBUTE,
    "EnableDnsHostnames": _ATTRIBUTE,
    "Entries": Kind(
        "GetManagedPrefixListEntries",
        lambda item: parse.network(item["Cidr"]),
        parent="PrefixListId",
        parent_id=f"pl-{_HEX}",
    ),
    "HostedZoneSummaries": Kind(
        "ListHostedZonesByVPC", parse_details.zone, parent="VPCId", parent_id=f"vpc-{_HEX}"
    ),
    "ResourceRecordSets": Kind(
        "ListResourceRecordSets",
        lambda item: parse_details.records([item]),
        parent="HostedZoneId",
        parent_id="(?<![A-Za-z0-9])Z[A-Z0-9]{7,31}",
    ),
}
_ARN_END = "(?<![0-9a-f])[0-9a-f]{16}(?![0-9a-f])"
# A snapshot needs these only for the services that it has.
OF_SERVICES = {
    key.value: Kind(call.action, call.parse, parent=call.parameter, mark=call.field)._replace(
        id="" if call.parameter else call.field,
        parent_id=_ARN_END if call.parameter.endswith("Arn") else "",
    )
    for key, call in services.CALLS.items()
    if key not in KINDS
}
KINDS |= OF_SERVICES
_FILTERS: dict[str, Callable[[Item], object]] = {
    "vpc-id": lambda item: item.get("VpcId"),
    "requester-vpc-info.vpc-id": lambda item: item["RequesterVpcInfo"].get("VpcId"),
    "accepter-vpc-info.vpc-id": lambda item: item["AccepterVpcInfo"].get("VpcId"),
    "group-id": lambda item: item["GroupId"],
    "prefix-list-id": lambda item: item["PrefixListId"],
    "dhcp-options-id": lambda item: item["DhcpOptionsId"],
}


class File(NamedTuple):
    path: Path
    key: str
    items: list[dict[str, Any]]
    parent: str | None = None
    complete: bool = True


@dataclass
class Folder:
    """The files of one region, for the accounts that own the VPCs among them."""

    path: Path
    region: str = ""
    files: dict[str, list[File]] = field(default_factory=dict)  # By key.
    owners: dict[str, str] = field(default_factory=dict)  # By VPC.

    @property
    def accounts(self) -> set[str]:
        """With no VPC, only its path can tell whose it is."""
        return set(self.owners.values() or _nearest(self.path, _ACCOUNT))

    def items(self, key: str) -> list[dict[str, Any]]:
        return [item for file in self.files.get(key, ()) for item in file.items]


def _nearest(folder: Path, pattern: re.Pattern[str]) -> list[str]:
    """Return the name of the nearest folder that fits, if there is one."""
    return list(filter(pattern.fullmatch, folder.resolve().parts))[-1:]


def _whole(key: str, files: Sequence[File], where: object) -> File:
    if not files:
        raise ReadError(f"the snapshot has no file with {key} for {where}", NOT_SAVED)
    for file in files:
        if not file.complete:
            raise ReadError(f"{file.path} is incomplete: it has a token for a next page")
    return files[0]


class Saved:
    """A snapshot. A kind that has no file fails to be read, as it would if it were denied."""

    def __init__(
        self, replies: Mapping[Path, object], regions: Sequence[str] = (), *, lazy: bool = False
    ) -> None:
        """Take each file's JSON.

        Args:
            regions: Those that a folder is in if its name tells none.
            lazy: Whether a VPC's groups, ACLs and interfaces are checked only when they are read.
                `describe` can then raise SnapshotError.
        """
        self._lazy = lazy
        folders: dict[Path, Folder] = {}
        self._children: dict[tuple[str, str], list[File]] = {}
        callers: list[File] = []
        for path, reply in replies.items():
            if isinstance(reply, dict) and CALLER in reply:
                callers.append(File(path, CALLER, [{"Account": str(reply.get("Account", ""))}]))
            for file in _files(path, reply, lazy):
                if file.parent:
                    self._children.setdefault((file.key, file.parent), []).append(file)
                else:
                    folder = folders.setdefault(path.parent, Folder(path.parent))
                    folder.files.setdefault(file.key, []).append(file)
        self.folders = [_located(folder, regions) for folder in folders.values()]
        self._caller: str = callers[0].items[0]["Account"] if callers else ""
        for copies in (callers, *self._children.values(), *_copies(self.folders)):
            _check_alike(copies)
        _check_shared(self.folders)

    @classmethod
    def load(cls, root: Path, regions: Sequence[str] = (), *, lazy: bool = False) -> "Saved":
        try:
            saved = cls(dict(_replies_in(root)), regions, lazy=lazy)
        except MemoryError:
            raise SnapshotError(f"{root}: does not fit in memory; {_SMALLER}") from None
        except OSError as error:
            raise SnapshotError(f"{error.filename}: cannot read it: {error.strerror}") from None
        if not saved.folders:
            raise SnapshotError(f"{root}: has no file with what `aws ec2 describe-vpcs` prints")
        return saved

    @property
    def places(self) -> list[tuple[str, str]]:
        """Each account and region that was saved."""
        return sorted({(each, f.region) for f in self.folders if f.region for each in f.accounts})

    def has_credentials(self) -> bool:
        return True

    def own_account(self, region: str) -> str:
        """Return the account that took the snapshot. With none known, any VPC counts as own."""
        accounts = {account for account, _ in self.places}
        return self._caller or (accounts.pop() if len(accounts) == 1 else "")

    def describe(self, place: Place, action: str, key: str, **params: Any) -> list[dict[str, Any]]:
        parent = params.get(KINDS[key].parent, "").rpartition("/")[2]
        if parent and key != _NAMED:
            return _whole(key, self._children.get((key, parent), ()), parent).items
        account = place.account or self.own_account(place.region)
        where = f"{account or 'any account'} in {place.region}"
        folders = [
            folder
            for folder in self.folders
            if folder.region == place.region and (not account or account in folder.accounts)
        ]
        given = params.get("Filters", ())
        wanted = {value for each in given for value in each["Values"]}
        folders = [f for f in folders if not wanted.isdisjoint(f.owners)] or folders
        if not folders:
            known = any(account in folder.accounts for folder in self.folders)
            code = NOT_SAVED if known else ACCOUNT_NOT_SAVED
            raise ReadError(f"the snapshot has no VPC of {where}", code)
        if parent:
            named = (self._children.get((key, str(f.path / parent)), ()) for f in folders)
            return _whole(key, [file for files in named for file in files], parent).items
        # One folder's files say nothing of another folder's VPCs.
        items = {}
        for file in [_whole(key, folder.files.get(key, ()), where) for folder in folders]:
            found: Iterable[tuple[int, dict[str, Any]]] = enumerate(file.items)
            for value_of in (_FILTERS[each["Name"]] for each in given):
                found = [(index, item) for index, item in found if value_of(item) in wanted]
            for index, item in found:
                if self._lazy and key in _DETAILS:
                    _check(file.path, key, index, item)
                items[item[KINDS[key].id]] = item
        return list(items.values())


def files_in(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth. Hidden ones are left out."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        elif path.is_file():
            yield path


def _replies_in(root: Path) -> Iterator[tuple[Path, object]]:
    """Yield each file's JSON. Only a file that is named .json has to be a reply."""
    paths = list(files_in(root))
    if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
        raise SnapshotError(
            f"{root}: its files have {size >> 20} MiB, over the limit of {MAX_BYTES >> 20} MiB;"
            f" move out what is no reply, or {_SMALLER}"
        )
    for path in paths:
        named = path.suffix.lower() == ".json"
        try:
            reply = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            if named:
                raise SnapshotError(f"{path}: {_why_not_json(error)}") from None
            continue
        if named or isinstance(reply, dict):
            yield path, reply


def _why_not_json(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "is not in UTF-8 or UTF-16; save it as UTF-8"
    if isinstance(error, json.JSONDecodeError) and not error.doc.strip():
        return "is empty; run its command again, or delete it"
    return f"is not JSON ({error}); save the output of one command in each file, with --output json"


def _files(path: Path, reply: object, lazy: bool) -> Iterator[File]:
    """Yield what a file holds of the kinds that are read. Other kinds are no fault."""
    if not isinstance(reply, dict):
        raise SnapshotError(f"{path}: has no key at its top; save the whole reply, without --query")
    for key in sorted(KINDS.keys() & reply.keys()):
        kind, items = KINDS[key], items_of(reply, key)
        if items and _is_foreign(kind, items[0]):
            continue
        for index, item in enumerate(items):
            if not (lazy and key in _DETAILS and _is_placed(kind, item)):
                _check(path, key, index, item)
        parent = _parent(path, key, {**reply, **(items[0] if items else {})})
        if parent or not kind.parent:
            yield File(path, key, items, parent, not any(map(reply.get, _TOKENS)))
        elif not kind.mark:
            raise SnapshotError(
                f"{path}: does not say whose {key} these are; put the {kind.parent} in its name"
            )


def _is_placed(kind: Kind, item: object) -> bool:
    """Tell whether an item says what it is and in which VPC, so that it cannot matter elsewhere."""
    return isinstance(item, dict) and type(item.get(kind.id)) is type(item.get("VpcId")) is str


def _check(path: Path, key: str, index: int, item: dict[str, Any]) -> None:
    kind = KINDS[key]
    try:
        if "ExpirationTime" in item:
            item["ExpirationTime"] = datetime.fromisoformat(item["ExpirationTime"])
        kind.check(item)
        for tag in item.get("Tags", ()):
            _check_types(tag, Key=str, Value=str)
        _check_types(item, OwnerId=str, VpcId=str, SubnetId=str)
        if kind.id and not isinstance(item[kind.id], str):
            raise TypeError(f"its {kind.id} is {quoted(item[kind.id])}")
    except KeyError as error:
        raise SnapshotError(f"{path}: {key}[{index}] has no {error.args[0]}") from None
    except (AttributeError, StopIteration, RuntimeError, TypeError, ValueError) as error:
        raise SnapshotError(f"{path}: {key}[{index}] is not as AWS gives it: {error}") from None


def _is_foreign(kind: Kind, item: object) -> bool:
    """Tell whether another service's reply has our key, as EFS's has a list of groups' IDs."""
    if isinstance(item, str):
        return kind.mark != "" or _ID.fullmatch(item) is not None
    return isinstance(item, dict) and kind.mark != "" and kind.mark not in item


def _parent(path: Path, key: str, fields: Item) -> str | None:
    kind = KINDS[key]
    named = re.search(kind.parent_id, path.name) if kind.parent_id else None
    parent = named[0] if named else fields.get(kind.parent)
    if not isinstance(parent, str):
        return None
    return str(path.parent / parent) if key == _NAMED else parent.rpartition("/")[2]


def _copies(folders: Sequence[Folder]) -> Iterable[list[File]]:
    """Group the files that answer one question: of one kind, in one account and region."""
    groups: dict[object, list[File]] = {}
    for folder in folders:
        whose = frozenset(folder.accounts) or folder.path
        for key, files in folder.files.items():
            groups.setdefault((whose, folder.region, key), []).extend(files)
    return groups.values()


def _check_alike(copies: Sequence[File]) -> None:
    """Refuse two answers to one question, since either may be the old one."""
    for first, other in itertools.product(copies[:1], copies[1:]):
        if first.items != other.items:
            raise SnapshotError(
                f"{other.path}: its {other.key} and that of {first.path} differ; keep one, and move"
                " the other out of the snapshot. Each account and region needs a folder of its own"
            )


def _check_shared(folders: Sequence[Folder]) -> None:
    """Likewise for what decides a packet's fate in a VPC that several accounts are shown."""
    first: dict[tuple[str, str], tuple[Path, Item]] = {}
    regions = Counter(folder.region for folder in folders)
    for folder, key in itertools.product((f for f in folders if regions[f.region] > 1), _RULES):
        for file in folder.files.get(key, ()):
            for item in file.items:
                id_ = item[KINDS[key].id]
                path, other = first.setdefault((folder.region, id_), (file.path, item))
                # Each account that a VPC is shared with has tags of its own.
                if path != file.path and {**item, **_NO_TAGS} != {**other, **_NO_TAGS}:
                    raise SnapshotError(f"{file.path}: its {id_} differs in {path}; keep one")


def _located(folder: Folder, regions: Sequence[str]) -> Folder:
    """Return a folder with its accounts and its region."""
    if "Vpcs" not in folder.files:
        file = next(iter(folder.files.values()))[0]
        raise SnapshotError(
            f"{file.path}: its folder does not say whose it is; put the output of"
            " `aws ec2 describe-vpcs` beside it"
        )
    owners = {item["VpcId"]: item["OwnerId"] for item in folder.items("Vpcs")}
    subnets = folder.items("Subnets")
    zones = (re.match(REGION_PATTERN, str(item.get("AvailabilityZone"))) for item in subnets)
    shown = sorted({zone[0] for zone in zones if zone})
    given = _nearest(folder.path, _REGION) or regions
    fitting = [region for region in given or shown if shown in ([], [region])]
    if len(fitting) == 1 or not owners:
        return Folder(folder.path, "".join(fitting[:1]), folder.files, owners)
    if shown:
        wanted = listed(given) or "one region"
        raise SnapshotError(f"{folder.path}: its subnets are in {listed(shown)}, not in {wanted}")
    raise SnapshotError(f"{folder.path}: name it after its region, or give one --region")
