"""Read Crossplane's answers to the function's requirements."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from google.protobuf.struct_pb2 import Struct

from function.api.status import ConditionType, Member
from function.compose import needs
from function.compose.call import Neighbours
from function.compose.wire import networks, structs, xr
from function.compose.wire.structs import once
from function.state import read
from function.state.grants import Grant
from function.state.objects import ObservedConnection, ObservedTable
from function.state.route_sets import RouteSet

Answers = Mapping[str, list[Struct]]

_BULK = {"routes", "routeStatuses", "tags", "associations", "conditions", "status"}
_BULK |= {"requesterVPCInfo", "accepterVPCInfo"}


def connection(struct: Struct) -> ObservedConnection | None:
    # One tenant's damaged object must not stop the others.
    with contextlib.suppress(*read.UNREADABLE):
        # ACK's error tells why a deletion hangs.
        deleting = structs.text(structs.child(struct, "metadata"), "deletionTimestamp")
        return read.connection(structs.to_object(struct, () if deleting else _BULK))
    return None


def _table(struct: Struct) -> ObservedTable:
    return read.neighbour(structs.to_object(struct, _BULK))


def _route_set(struct: Struct) -> RouteSet | None:
    with contextlib.suppress(*read.UNREADABLE):
        return RouteSet.read(structs.to_object(struct))
    return None


def _grant(struct: Struct) -> Grant | None:
    with contextlib.suppress(*read.UNREADABLE):
        return Grant.read(structs.to_object(struct))
    return None


def _refused(struct: Struct) -> Member | None:
    obj = structs.to_object(struct, ("crossplane", "routeTables", "nextSteps"))
    with contextlib.suppress(*read.UNREADABLE):
        for condition in obj["status"].get("conditions", ()):
            if condition["type"] == ConditionType.ADMITTED and condition["status"] == "False":
                owner = xr.identify(obj, own_group=True)
                return Member(
                    namespace=owner.namespace,
                    name=owner.name,
                    admitted=False,
                    reason=condition["reason"],
                    message=condition.get("message", "")[:500],
                )
    return None


def _is_candidate(peering: Struct, vpc: str) -> bool:
    status = structs.child(peering, "status")
    refused = structs.text(status, "phase") in ("Refused", "WaitingForInputs")
    return refused and structs.text(status, "sourceVpcId") == vpc


def _in(items: Iterable[Struct], namespace: str) -> Iterator[Struct]:
    # An older Crossplane ignores a selector's namespace.
    for item in items:
        if structs.text(structs.child(item, "metadata"), "namespace") in ("", namespace):
            yield item


def decode(answers: Answers, *, namespace: str) -> Neighbours:
    found: dict[str, Any] = {"named_tables": {}, "references": {}}
    connections: dict[tuple[str, str], ObservedConnection] = {}
    scopes: set[str] = set()
    for key, items in answers.items():
        family, _, detail = key.partition("/")
        match f"{family}/" if detail else family:
            case needs.CONNECTIONS:
                scopes.add(detail.partition("/")[2])
                readable = filter(None, (once(connection, item) for item in items))
                connections |= {(obj.namespace, obj.name): obj for obj in readable}
            case needs.TABLES:
                near = (
                    i
                    for i in items
                    if structs.text(structs.child(i, "spec"), "vpcID") in ("", detail)
                )
                found["tables"] = tuple(once(_table, item) for item in near)
            case needs.ROUTE_SETS:
                found["route_sets"] = tuple(filter(None, map(_route_set, items)))
            case needs.GRANTS:
                found["grants"] = tuple(filter(None, (once(_grant, item) for item in items)))
            case needs.ROUTE_SET_KIND | needs.GRANT_KIND:
                # One that is being deleted takes no new object.
                metadata = (structs.child(item, "metadata") for item in items)
                ending = (structs.text(each, "deletionTimestamp") for each in metadata)
                found["grant_kind" if key == needs.GRANT_KIND else "route_set_kind"] = not all(
                    ending
                )
            case needs.PEERINGS:
                candidates = (
                    item for item in items if _is_candidate(item, detail.partition("/")[2])
                )
                found["refused"] = (
                    *found.get("refused", ()),
                    *filter(None, map(_refused, candidates)),
                )
            case needs.NAMED_TABLE:
                for item in _in(items, namespace):
                    found["named_tables"][detail] = _table(item)
            case needs.REFERENCE:
                kind, _, name = detail.partition("/")
                for item in _in(items, namespace):
                    found["references"][kind, name] = read.observed(structs.to_object(item), kind)
    listed = [connections[key] for key in sorted(connections)]
    return Neighbours(networks.read(answers), listed=listed, scopes=scopes, **found)
