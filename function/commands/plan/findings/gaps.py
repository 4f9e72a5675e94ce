"""What a preview has not checked, and whether that could hide something that is destroyed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from function import api
from function.api.fields import Record
from function.api.peering import Role
from function.commands.manifests import meshes
from function.commands.plan.engine.aws import NEW
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.policy.selection import matches
from function.state import ack, keys, read
from function.state.owner import Owner
from function.text import listed
from function.topology.details import Unread
from function.topology.model import Connection, DnsOption, End, State, Vpc

GIVE_OBJECTS = "give the cluster's ACK objects, route sets and grants too"


class Gap(NamedTuple):
    what: str
    may_destroy: bool = False
    unread: bool = False  # The result depends on it, and it was not read.


class Unlisted(Record):
    """A live peering of this cluster that is in no manifest."""

    kind: str
    namespace: str
    name: str
    peering_id: str


def _today(preview: Preview, connections: Sequence[Connection]) -> list[Connection]:
    """Return some connections and all that the preview has read, as each account shows them."""
    vpcs = (*preview.aws.before.values(), *preview.aws.listed.values())
    return [*connections, *(c for vpc in vpcs for c in vpc.connections.values())]


def unlisted(preview: Preview, connections: Sequence[Connection]) -> list[Unlisted]:
    """Return the owners of some connections, of those that were read, and of given objects."""
    read_ = (c for vpc in preview.aws.after.values() for c in vpc.connections.values())
    settings = (preview.settings, *(xr.settings for xr in preview.xrs.values()))
    operators = {each.operator_name for each in settings}
    # What the preview has read comes last, since it shows the tags that it would write.
    tags = {c.id: c.tags.get(keys.OWNER_TAG) for c in connections if not c.state.ended}
    tags |= {
        c.id: None if c.state.ended else c.tags[keys.OWNER_TAG]
        for c in read_
        if keys.OWNER_TAG in c.tags
    }
    owners = {Owner.from_tag(tag, name): id_ for id_, tag in tags.items() for name in operators}
    for ref in preview.cluster.select(ack.CONNECTION, {}):
        body = preview.cluster.bodies[ref]
        if keys.CONNECTION in body["metadata"].get("annotations", {}):
            obj = read.connection(body)
            owners |= {obj.owner: obj.known_id} if obj.known_id else {}
    for mesh in (xr for xr in preview.xrs.values() if xr.is_mesh):
        owners |= {meshes.accepter(mesh.owner, c): c.id for c in _today(preview, connections)}
    found = ((owner, id_) for owner, id_ in owners.items() if owner)
    return [
        Unlisted(kind=owner.kind, namespace=owner.namespace, name=owner.name, peering_id=id_)
        for owner, id_ in sorted(found, key=str)
        if owner not in preview.xrs
    ]


def of_unlisted(
    preview: Preview, found: Iterable[Unlisted], connections: Sequence[Connection]
) -> Iterator[Gap]:
    """Yield a gap for each peering with no manifest, and one for all those of a mesh."""
    views = _today(preview, connections)
    makers = {
        c.id: owner.name
        for owner, xr in preview.xrs.items()
        for c in (views if xr.is_mesh else ())
        if meshes.requester(owner, xr.settings.operator_name, c) or meshes.accepter(owner, c)
    }
    by_id, groups = {c.id: c for c in views}, dict[tuple[str, bool], dict[str, None]]()
    for each in found:
        id_, side = each.peering_id, Owner(each.namespace, each.name)
        mesh = meshes.maker(side, by_id[id_]) if id_ in by_id else None
        what = f"{api.MESH} {makers.get(id_, mesh)}" if mesh else f"{each.kind} {side}"
        groups.setdefault((what, bool(mesh) and id_ in makers), {})[id_] = None

    for (what, is_given), ids in groups.items():
        if is_given and preview.compared:
            yield Gap(f"{listed(ids)}, which {what} once made, and has let go of under the base")
        elif is_given:
            yield Gap(
                f"what becomes of {listed(ids)}, which {what} made for pairs that it no longer"
                " has; give --base, or the cluster's VpcPeerings",
                may_destroy=True,
            )
        elif preview.compared:
            yield Gap(f"{what}, which is live as {listed(ids)} and is in neither set of manifests")
        else:
            hint = "if this change deletes it, --base shows what goes"
            what = f"{what}, which is live as {listed(ids)}"
            yield Gap(f"{what} and has no manifest here; {hint}", may_destroy=True)


def of_policies(preview: Preview) -> Iterator[Gap]:
    """Tell of the VPCs that were given no network."""
    bare = preview.aws.after.keys() - preview.networks.keys()
    lone = [xr for xr in preview.living if xr.vpc_id in bare]
    if not lone:
        return
    vpcs = listed(sorted({xr.vpc_id for xr in lone}))
    what = f"the policy of {vpcs}; if a PeeringNetwork governs it, give that too"
    # The install requires networks, and the default does not. A mesh's peerings need none.
    if any(not (x.mesh or "require_network" in x.settings.model_fields_set) for x in lone):
        what += ". If the cluster has REQUIRE_NETWORK, give --require-network"
    yield Gap(what)


def of_strays(preview: Preview, connections: Sequence[Connection]) -> Iterator[Gap]:
    """Tell of live connections that have a peering's tag, though its manifest is of other VPCs."""
    by_tag = {x.tag: x for x in preview.xrs.values() if x.base and not x.informed}
    for id_, seen in {c.id: c for c in connections if not c.state.ended}.items():
        xr = by_tag.get(seen.tags.get(keys.OWNER_TAG, ""))
        if xr and id_ not in xr.held and (xr.deleted or xr.recalled):
            yield Gap(
                f"{id_}, which {xr.owner} made, and which is not that of its manifest"
                f" in the base; that may never have been applied, so {GIVE_OBJECTS}",
                may_destroy=xr.deleted,
            )


def of(preview: Preview, xr: PlannedXr) -> Iterator[Gap]:
    """Yield what only the cluster's own objects, or the peer's account, could settle."""
    vpc = preview.aws.after.get(xr.vpc_id)
    if xr.deleted and not (xr.recalled or xr.informed):
        assert xr.base is not None
        why = xr.base.admitted.message
        yield Gap(f"all that its deletion removes; {GIVE_OBJECTS}. Under the base: {why}", True)
    elif xr.has_selector and not xr.informed:
        yield from _selectors(preview, xr)
    resumes = xr.base and xr.base.paused and (xr.deleted or not xr.declared.paused)
    if resumes and not xr.informed:
        yield Gap(f"the edits that were merged while it was paused; {GIVE_OBJECTS}", True)
    if not (vpc and xr.snapshot.vpc):
        return
    if connection := vpc.connections.get(xr.connection or ""):
        yield from _peer(preview, xr, vpc, connection)
        if NEW not in connection.id and not connection.state.ended:
            yield from _leftover_routes(preview, xr, vpc, connection.id)
            yield from _far_side(preview, xr, vpc, connection)
            yield from _handover(preview, xr, connection) if xr.deleted else ()
        yield from _older(preview, xr, vpc, connection.id)
        yield from _dns(preview, xr, vpc, connection)
    if not (xr.recalled or xr.informed or xr.deleted):
        yield from _unheld(preview, xr)
    for id_, each in vpc.prefix_lists.items():
        if each.error:
            yield Gap(f"the traffic of {id_}, which {vpc.id} routes: {each.error}", unread=True)


def _is_outsider(preview: Preview, xr: PlannedXr, vpc: Vpc, peer: End) -> bool:
    """Tell whether a peer is in another account, has no network, and was never let to be read."""
    foreign = peer.account != vpc.account and peer.vpc not in preview.networks
    return foreign and xr.snapshot.peer_denied and not xr.has_read_peer


def _peer(preview: Preview, xr: PlannedXr, vpc: Vpc, connection: Connection) -> Iterator[Gap]:
    """Tell of a peer that could not be read."""
    assert xr.query is not None
    peer, aws = connection.far(vpc.id).end, preview.aws
    own, today = not _is_outsider(preview, xr, vpc, peer), aws.before[vpc.id].connections
    if NEW in connection.id:
        if not aws.ranges(xr.query.source, peer):
            what = f"that {peer.vpc} exists, and that its ranges fit: it cannot be read"
            yield Gap(what, unread=own)
    elif today[connection.id].state is State.ACTIVE and peer.vpc not in (*aws.after, *aws.peers):
        what = f"the tables of {peer.vpc}, which cannot be read"
        if connection.id in xr.destroyed:
            yield Gap(f"{what}; its routes to {connection.id} break too", unread=own)
        elif own:
            yield Gap(f"{what}; let plan read {peer.account} in {peer.region}", unread=True)


def _handover(preview: Preview, xr: PlannedXr, connection: Connection) -> Iterator[Gap]:
    """Tell of a connection that is shown to stay only since all its users go at the same moment."""
    users = preview.users[connection.id]
    heirs = any(x.record and x.record.is_heir for x in users)
    offered = xr.record and xr.record.owns and keys.HERITABLE_TAG in connection.tags
    if offered and heirs and all(x.deleted for x in users):
        yield Gap(
            f"whether {connection.id} goes: it does if a user inherits it before that one is"
            " deleted too. To be sure that it goes, delete this peering in a later change",
            may_destroy=True,
        )


def is_guess(preview: Preview, xr: PlannedXr, note: str) -> bool:
    """Tell whether a warning or a step says that routes stay, which a preview only assumes."""
    spec = xr.peering
    borrows = spec and spec.existing_peering_id and not spec.take_ownership
    known = borrows or xr.informed or preview.compared
    return not known and note in xr.leftover_notes


def _selectors(preview: Preview, xr: PlannedXr) -> Iterator[Gap]:
    """Tell what a peering may have pinned, though its selectors match otherwise today."""
    spec, base, pin = xr.peering, xr.base, xr.pin
    assert spec is not None
    if base and not base.connection and spec.role is Role.ACCEPTER:
        what = "whether it has accepted a connection of a VPC that its selector no longer matches"
        yield Gap(f"{what}; {GIVE_OBJECTS}", may_destroy=True)
    if pin and not preview.compared:
        ends = (spec.source_vpc_selector, pin.requester), (spec.peer_vpc_selector, pin.accepter)
        for selector, side in ends:
            vpc = preview.aws.listed.get(side.end.vpc)
            if selector and vpc and not matches(selector.tags, vpc.tags):
                yield Gap(
                    f"whether its selector is edited, which the API server refuses: it stays with"
                    f" {vpc.id}, which does not match; give --base"
                )


def _unheld(preview: Preview, xr: PlannedXr) -> Iterator[Gap]:
    """Tell of the tables and endpoints that an earlier spec made."""
    ids = [id_ for id_ in preview.tagged.get(xr.tag, ()) if id_ not in xr.held]
    if ids and xr.stage.admitted.status:
        what = f"whether {listed(ids)} go, which it made and no longer asks for"
        yield Gap(f"{what}; give --base, or {GIVE_OBJECTS}", may_destroy=True)


def _asked(preview: Preview, id_: str) -> set[tuple[str, object]]:
    requests = (x.request for x in preview.users[id_] if x.request and not x.deleted)
    return {slot for request in requests for slot in request.slots}


def _routes(vpc: Vpc, id_: str) -> Iterator[tuple[str, object]]:
    """Yield the routes to a connection that a peering could have added to a borrowed table."""
    for table in (t for t in vpc.tables.values() if keys.TABLE_TAG not in t.tags):
        routed = (seen.route.destination for seen in table.routes if seen.route.goes_to(id_))
        yield from ((table.id, to) for to in routed if not isinstance(to, str))


def _spelled(slots: Iterable[tuple[str, object]]) -> str:
    return listed(f"{destination} in {table}" for table, destination in slots)


def _leftover_routes(preview: Preview, xr: PlannedXr, vpc: Vpc, id_: str) -> Iterator[Gap]:
    """Tell of the routes that stay in the preview only since it cannot tell who added them."""
    is_new = preview.compared and xr.base is None
    if xr.informed or is_new or not xr.request:
        return
    asked = _asked(preview, id_)
    extra = [slot for slot in _routes(vpc, id_) if slot not in asked]
    if xr.recalled and xr.base:
        found = xr.base.request.found if xr.base.request else {}
        extra = [(table, to) for table, to in extra if to in found.get(table, ())]
    if extra:
        way = GIVE_OBJECTS if preview.compared else f"give --base, or {GIVE_OBJECTS}"
        yield Gap(
            f"who added these routes to {id_}, which no manifest asks for: {_spelled(extra)}."
            f" They go if they are a peering's, and else stay; {way}",
            may_destroy=True,
        )


def _older(preview: Preview, xr: PlannedXr, vpc: Vpc, id_: str) -> Iterator[Gap]:
    """Tell of routes that are shown as removed, though they may be older than their peering."""
    bases = preview.bases[id_]
    # A connection that this cluster has requested has no route that is older.
    requested = any(b.record and (b.record.requests or b.record.accepts) for b in bases)
    base, before = xr.base, preview.aws.before[vpc.id]
    if requested or xr.informed or not (base and base.request and base.record):
        return
    asked, left = base.request.destinations, set(_routes(vpc, id_))
    gone = [slot for slot in _routes(before, id_) if slot[1] in asked and slot not in left]
    if gone and not base.record.owns:
        yield Gap(
            f"who added these routes to {id_}, which are shown as removed: {_spelled(gone)}. They"
            f" stay if they were there before the peering; {GIVE_OBJECTS}"
        )


def _far_side(preview: Preview, xr: PlannedXr, vpc: Vpc, connection: Connection) -> Iterator[Gap]:
    """Tell of routes that a peerSide, which is no longer in the spec, may have added."""
    far = connection.far(vpc.id).end
    peer = preview.aws.after.get(far.vpc) or preview.aws.peers.get(far.vpc)
    requests = xr.peering and connection.requester.end.vpc == vpc.id
    if not (requests and peer and far.account == vpc.account and xr.stage.admitted.status):
        return
    side = Owner(**xr.owner.far_side(xr.settings.ack_namespace or ""))
    is_new = preview.compared and xr.base is None
    if (xr.recalled or is_new or xr.informed) and not preview.cluster.composed(side):
        return
    asked = _asked(preview, connection.id)
    routes = list(_routes(peer, connection.id))
    if routes and asked.isdisjoint(routes) and side not in preview.xrs:
        way = "a base that has it" if preview.compared else "--base"
        yield Gap(
            f"who added the routes back from {far.vpc}: {_spelled(routes)}. They go if a peerSide"
            f" did that is now removed; give {way}",
            may_destroy=True,
        )


def _dns(preview: Preview, xr: PlannedXr, vpc: Vpc, connection: Connection) -> Iterator[Gap]:
    """Tell of a DNS option that is promised, though AWS might refuse it."""
    today = preview.aws.existing.get(connection.id)
    before, after = (
        sum(side.dns is DnsOption.ON for side in c.sides) if c else 0 for c in (today, connection)
    )
    is_outsider = _is_outsider(preview, xr, vpc, connection.far(vpc.id).end)
    for each, details in xr.snapshot.details.items():
        if after > before and isinstance(details.dns_off, Unread):
            what = f"that {each} has DNS support and DNS hostnames on, which the DNS option needs"
            yield Gap(what, unread=each == vpc.id or not is_outsider)
