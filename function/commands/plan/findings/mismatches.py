"""Notice that a preview ran with other settings than the cluster's, which makes it worthless."""

from collections.abc import Collection, Iterator

from function.api.errors import InvalidError
from function.api.peering import PeeringSpec, Role
from function.api.settings import with_input
from function.api.status import Reason
from function.commands.manifests import meshes
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings import results
from function.state.keys import OWNER_TAG
from function.state.owner import Owner
from function.text import listed
from function.topology.model import Connection, Endpoint, Table, Vpc

OTHER_NAME = "OtherOperatorName"
# By a sign's reason, the variable that the cluster has otherwise.
VARIABLES = {OTHER_NAME: "OPERATOR_NAME", Reason.NETWORK_REQUIRED: "REQUIRE_NETWORK"}

# The IDs of an XR's resources, by the operator name in their ownership tags.
_Names = dict[str, list[str]]


def find(preview: Preview, lacking_network: Collection[Owner]) -> list[results.Result]:
    """Return the signs, given the peerings that the cluster has refused for want of a network."""
    return [*_of_names(preview), *_of_networks(preview, lacking_network)]


def _of_names(preview: Preview) -> Iterator[results.Result]:
    xrs = [x for x in preview.xrs.values() if not (x.composed or _takes_over(preview, x))]
    connections = [_connections(preview, xr) for xr in xrs]
    # Two VPCs have one connection, so its tag is proof. A table or an endpoint may be a namesake's.
    proven = {name for names in connections for name in names}
    for xr, names in zip(xrs, connections, strict=True):
        own = xr.settings.operator_name
        names = names or ({} if own in proven else _tables_and_endpoints(preview, xr))
        if names and own not in names:
            name = max(sorted(names), key=lambda each: len(names[each]))
            message = _words(xr, name, names[name])
            yield results.bare(xr, results.Verdict.UNKNOWN, OTHER_NAME, message)


def _takes_over(preview: Preview, xr: PlannedXr) -> bool:
    """Tell whether the change is what takes a connection over, as from another cluster."""
    before, after = (
        isinstance(spec, PeeringSpec) and spec.take_ownership
        for spec in (xr.base and xr.base.spec, xr.declared.spec)
    )
    return preview.compared and after and not before


def _connections(preview: Preview, xr: PlannedXr) -> _Names:
    """Return the live connections that an XR would own, if its operator had their name."""
    spec, names = xr.peering, _Names()
    if xr.is_mesh:
        read = (preview.aws.listed.get(id_) for id_ in xr.places)
        for seen in {c.id: c for vpc in read if vpc for c in vpc.connections.values()}.values():
            name = _operator(seen)
            is_pair = {seen.requester.end.vpc, seen.accepter.end.vpc} <= xr.places.keys()
            if name and is_pair and meshes.requester(xr.owner, name, seen):
                names.setdefault(name, []).append(seen.id)
    elif spec and (vpc := preview.aws.before.get(xr.vpc_id)):
        requests = spec.role is Role.REQUESTER and not spec.existing_peering_id
        for seen in vpc.live_connections:
            owns = spec.take_ownership or (requests and seen.requester.end.vpc == vpc.id)
            if owns and _joins_peer(xr, vpc, seen) and (name := _namesake(xr, seen)):
                names[name] = [seen.id]
    return names


def _tables_and_endpoints(preview: Preview, xr: PlannedXr) -> _Names:
    """Return those of an XR's name in its VPC, unless they are a peering's with another VPC."""
    vpc, names = preview.aws.before.get(xr.vpc_id), _Names()
    if vpc is None:
        return names
    owned: list[Table | Endpoint] = [*vpc.tables.values(), *vpc.live_endpoints.values()]
    for each in owned:
        if name := _namesake(xr, each):
            names.setdefault(name, []).append(each.id)

    def is_of_another_pair(name: str) -> bool:
        tables = [vpc.tables[id_] for id_ in names[name] if id_ in vpc.tables]
        used = [c for c in vpc.live_connections if _namesake(xr, c) == name] or [
            c for c in vpc.live_connections if any(c.id in table.by_target for table in tables)
        ]
        return bool(used) and not any(_joins_peer(xr, vpc, seen) for seen in used)

    return {name: ids for name, ids in names.items() if not is_of_another_pair(name)}


def _joins_peer(xr: PlannedXr, vpc: Vpc, seen: Connection) -> bool:
    spec, query = xr.peering, xr.query
    if not (spec and query):
        return False
    if spec.existing_peering_id:
        return seen.id == spec.existing_peering_id
    peer = spec.peer_vpc_id or (query.peer and query.peer.vpc)
    return seen.far(vpc.id).end.vpc == peer or seen.id == xr.connection


def _operator(resource: Connection | Table | Endpoint) -> str | None:
    """Return the name in an ownership tag, if a cluster can have it. It goes into a command."""
    name = resource.tags.get(OWNER_TAG, "").partition("/")[0]
    try:
        return with_input({}, {"operatorName": name}).operator_name if name else None
    except InvalidError:
        return None


def _namesake(xr: PlannedXr, resource: Connection | Table | Endpoint) -> str | None:
    """Return the operator under which a resource has this XR as its owner."""
    name = _operator(resource)
    return name if name and resource.tags[OWNER_TAG] == xr.owner.tag(name) else None


def _words(xr: PlannedXr, name: str, ids: list[str]) -> str:
    given = xr.declared.input
    cure = f"set OPERATOR_NAME={name}, or give --operator-name {name}"
    if given and "operator_name" in given.model_fields_set:
        cure = f"set operatorName: {name} in its Composition's Input"
    return (
        f"AWS shows its {listed(ids)} under the operator name {name}, and plan ran as"
        f" {xr.settings.operator_name}; {cure}. If {name} is another cluster, give this"
        f" {xr.owner.kind} another name"
    )


def _of_networks(preview: Preview, lacking: Collection[Owner]) -> Iterator[results.Result]:
    for xr in (x for x in preview.living if x.owner in lacking and x.query):
        vpc = xr.vpc_id
        if not (xr.settings.require_network or vpc in preview.networks):
            message = (
                f"the cluster has refused it since {vpc} has no PeeringNetwork, and plan required"
                " none; set REQUIRE_NETWORK=true, or give --require-network"
            )
            yield results.bare(xr, results.Verdict.UNKNOWN, Reason.NETWORK_REQUIRED, message)
