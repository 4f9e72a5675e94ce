"""What a change to a network lets somebody do, and no longer do."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from function.api.common import DeletionPolicy
from function.api.fields import Record, spell_ports
from function.api.network import NetworkSpec
from function.policy import selection
from function.policy.rules import DEFAULT_CIDRS
from function.topology.ranges import inside
from function.topology.spans import Spans

# Whatever else is edited in these fields, such as their order, means nothing.
FIELDS = {"allow", "access", "accept_zones", "reserved_cidrs", "route_table_selector"}

# A right's terms, by name. Each has the values that it holds for, or None for any.
_Terms = Mapping[str, tuple[Any, ...] | None]

# Whether one value is within another. The rest are compared as they are.
_WITHIN: Mapping[str, Callable[[Any, Any], bool]] = {
    "namespaces": fnmatchcase,
    "zones": fnmatchcase,
    "cidrs": lambda one, other: inside(one, [other]),
    "ports": lambda one, other: other[0] <= one[0] and one[1] <= other[1],
    "lifetime": operator.le,
    "tags": lambda one, other: selection.matches(dict(other), dict(one)),
    "subnet_tags": lambda one, other: selection.matches(dict(other), dict(one)),
}


class RightChange(Record):
    field: str  # In the new spec if something is added there, and otherwise in the base's.
    gives: bool
    """False if it takes a right away."""
    message: str


class _Right(NamedTuple):
    field: str
    terms: _Terms
    words: Callable[[_Terms], str]  # Only rights with the same words are compared.
    who: str = ""  # Default: its namespaces.
    forbids: bool = False


def compare(
    old: NetworkSpec | None, new: NetworkSpec | None, *, required: bool
) -> list[RightChange]:
    """Return the changes from one network of a VPC to another.

    Args:
        required: Whether the cluster refuses to peer a VPC that has no network.
    """
    either = old or new
    assert either is not None
    bare = NetworkSpec.model_construct(vpc_id=either.vpc_id, region="", ack_namespace="")
    before, after = (list(_rights(spec or bare)) for spec in (old, new))
    if new is None:
        fate = (
            "no peering of it is admitted" if required else "any namespace may now peer it freely"
        )
        message = (
            f"{either.vpc_id} has no network any more: {fate}. Nothing new is granted in it, and"
            " what is open stays until its flow goes"
        )
        return [RightChange(field="spec", gives=not required, message=message)]
    first = f"{either.vpc_id} gets a network, and may be peered only as that allows"
    whole = [RightChange(field="spec", gives=False, message=first)] * (not (old or required))
    return [*whole, *_beyond(after, before, added=True), *_beyond(before, after, added=False)]


def _beyond(
    these: Sequence[_Right], those: Sequence[_Right], *, added: bool
) -> Iterator[RightChange]:
    """Yield what some rights hold beyond others."""
    for right in these:
        others = [each for each in those if each.words is right.words]
        if any(right.terms == each.terms for each in others):
            continue
        # The namespaces that are left with the same share a line.
        left: dict[tuple[Any, ...], list[str]] = {}
        for name in right.terms.get("namespaces") or [""]:
            terms = {**right.terms, "namespaces": (name,) if name else None}
            if rest := _rest(terms, others):
                left.setdefault(tuple((rest | {"namespaces": None}).items()), []).append(name)
        for items, names in left.items():
            terms = dict(items) | {"namespaces": tuple(filter(None, names)) or None}
            kept = [each.field for each in others if _overlap(terms, each.terms)]
            gives = added != right.forbids
            message = _sentence(right, terms, gives=gives)
            if kept and not added and not right.forbids:
                message += f", except as {' and '.join(dict.fromkeys(kept))} now says"
            yield RightChange(field=right.field, gives=gives, message=message)


def _within(name: str, value: object, others: Sequence[object]) -> bool:
    within: Callable[[Any, Any], bool] = _WITHIN.get(name, operator.eq)
    return any(within(value, other) for other in others)


def _rest(given: _Terms, others: Sequence[_Right]) -> dict[str, tuple[Any, ...] | None] | None:
    """Return terms less what others hold. Where the rest has no short name, it keeps the whole."""
    terms = dict(given)
    for other in others:
        beyond = {
            name: own and tuple(value for value in own if not _within(name, value, theirs))
            for name, own in terms.items()
            if (theirs := other.terms.get(name)) is not None
        }
        beyond = {name: values for name, values in beyond.items() if values != ()}
        if not beyond:
            return None
        if len(beyond) == 1 and terms | beyond != terms:
            return _rest(terms | beyond, others)
    return terms


def _overlap(one: _Terms, other: _Terms) -> bool:
    return all(
        any(_within(name, value, theirs) for value in own)
        or any(_within(name, value, own) for value in theirs)
        for name, own in one.items()
        if own and (theirs := other.get(name))
    )


def _sentence(right: _Right, terms: _Terms, *, gives: bool) -> str:
    names, what = terms["namespaces"], right.words(terms)
    who = right.who or _some(
        names, "any namespace", f"the namespace{'s' * (len(names or ()) > 1)} "
    )
    if gives:
        return f"{who} may now {what}"
    if who.startswith("any "):
        return f"no {who.removeprefix('any ')} may any longer {what}"
    return f"{who} may no longer {what}"


def _set(values: Sequence[Any] | None) -> tuple[Any, ...] | None:
    return tuple(sorted(set(values), key=str)) if values and "*" not in values else None


def _tags(tags: Mapping[str, str]) -> tuple[Any, ...] | None:
    return (tuple(sorted(tags.items())),) if tags else None


def _rights(spec: NetworkSpec) -> Iterator[_Right]:
    for index, rule in enumerate(spec.allow):
        field = f"allow[{index}]"
        peers = {"accounts": _set(rule.peer_owner_ids), "vpcs": _set(rule.peer_vpc_ids)}
        terms = {"namespaces": _set(rule.namespaces), **peers}
        yield _Right(field, terms | {"cidrs": _set(rule.cidrs or DEFAULT_CIDRS)}, _peer)
        yield from [_Right(field, terms, _take_over)] * rule.allow_take_ownership
        for cap, words in ((rule.max_peerings, _more_peerings), (rule.max_routes, _more_routes)):
            capped = _Right(field, terms | {"cap": (cap,)}, words, forbids=True)
            yield from [capped] * (cap is not None)
    for index, entry in enumerate(spec.access):
        field = f"access[{index}]"
        terms = {
            "namespaces": _set(entry.namespaces),
            "protocol": (entry.protocol,),
            "ports": tuple(Spans.union(Spans.between(*each) for each in entry.ports)),
            "vpcs": _set(entry.source_vpc_ids),
            "senders": _set(entry.source_group_ids),
            "lifetime": (entry.max_lifetime,) if entry.max_lifetime else None,
        }
        groups = {"ids": _set(entry.security_group_ids), "tags": _tags(entry.security_group_tags)}
        yield from [_Right(field, terms | groups, _open)] * entry.has_groups
        yield from [_Right(field, terms | {"zones": _set(entry.zones)}, _resolve)] * bool(
            entry.zones
        )
    if spec.accept_zones:
        yield _Right("acceptZones", {"zones": _set(spec.accept_zones)}, _accept, "any flow")
    if reserved := _set(spec.reserved_cidrs):
        yield _Right("reservedCIDRs", {"cidrs": reserved}, _route, "any peering", forbids=True)
    selector = spec.route_table_selector
    tables = {"ids": _set(selector.ids), "tags": _tags(selector.tags)}
    tables |= {"subnets": _set(selector.subnet_ids), "subnet_tags": _tags(selector.subnet_tags)}
    yield _Right("routeTableSelector", tables, _use_tables, "any peering")
    yield from [_Right("allowShadowing", {}, _shadow)] * spec.allow_shadowing
    yield from [_Right("allowConnectionSharing", {}, _share)] * spec.allow_connection_sharing
    keeps = spec.deletion_policy is DeletionPolicy.ORPHAN
    yield from [_Right("deletionPolicy", {}, _leave_open, "any peering")] * keeps
    yield from [_Right("deletionProtection", {}, _delete, "any user")] * (
        not spec.deletion_protection
    )


def _some(values: Sequence[object] | None, otherwise: str, start: str = "") -> str:
    """Name all values. A reviewer must see each."""
    return start + ", ".join(map(str, values)) if values else otherwise


def _tagged(tags: tuple[Any, ...] | None, start: str = " with the tags ") -> str:
    return _some([f"{key}={value}" for key, value in tags[0]] if tags else None, "", start)


def _peers(terms: _Terms) -> str:
    accounts = _some(terms["accounts"], "any account", "the account ")
    return f"{_some(terms['vpcs'], 'any VPC')} of {accounts}"


def _peer(terms: _Terms) -> str:
    cidrs = None if terms["cidrs"] == _set(DEFAULT_CIDRS) else terms["cidrs"]
    return f"peer with {_peers(terms)}, and route {_some(cidrs, 'any private range')}"


def _take_over(terms: _Terms) -> str:
    return f"take over a connection with {_peers(terms)}, and so delete it"


def _more_peerings(terms: _Terms) -> str:
    return (
        f"have more than {_some(terms['cap'], '')} peerings under this rule, with {_peers(terms)}"
    )


def _more_routes(terms: _Terms) -> str:
    return f"have more than {_some(terms['cap'], '')} routes in a table, to {_peers(terms)}"


def _flows(terms: _Terms) -> str:
    ports = _some([spell_ports(each) for each in terms["ports"] or ()], "")
    senders = f"{_some(terms['senders'], 'any sender')} in {_some(terms['vpcs'], 'any VPC')}"
    days = [f"{seconds / 86400:g}d" for seconds in terms["lifetime"] or ()]
    lasting = _some(days, "with no time limit", "for up to ")
    return f"{_some(terms['protocol'], '')} {ports} from {senders}, {lasting}"


def _open(terms: _Terms) -> str:
    return f"open {_some(terms['ids'], 'any group')}{_tagged(terms['tags'])} to {_flows(terms)}"


def _resolve(terms: _Terms) -> str:
    return f"get {_some(terms['zones'], 'any zone', 'the zone ')} for flows on {_flows(terms)}"


def _accept(terms: _Terms) -> str:
    zones = _some(terms["zones"], "any zone", "the zone ")
    return f"have {zones} of a peer associated with this VPC, which changes DNS for all its tenants"


def _route(terms: _Terms) -> str:
    return f"route any part of {_some(terms['cidrs'], '')}"


def _use_tables(terms: _Terms) -> str:
    subnets = _some(terms["subnets"], "a subnet") + _tagged(terms["subnet_tags"])
    used = f", if {subnets} uses it" * bool(terms["subnets"] or terms["subnet_tags"])
    return f"add routes to {_some(terms['ids'], 'any table')}{_tagged(terms['tags'])}{used}"


def _shadow(_: _Terms) -> str:
    return "route a part of a range that another namespace routes, and so take that traffic"


def _share(_: _Terms) -> str:
    return "use a connection that another namespace's peering owns"


def _leave_open(_: _Terms) -> str:
    return "keep the rules and zones that it got here once it is deleted, if its connection stays"


def _delete(_: _Terms) -> str:
    return "delete this network"
