"""Notice a peering that is being renamed in a way that cuts it, and tell the safe way."""

from collections.abc import Sequence

from function.api.peering import PeeringSpec
from function.api.status import Reason
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings.routes import TableChange
from function.state import keys
from function.state.owner import Owner


def advice(preview: Preview, new: PlannedXr, tables: Sequence[TableChange]) -> list[str]:
    """Return the safe procedure, if a new peering is for the pair of VPCs of one that goes."""
    spec, query, vpc = new.peering, new.query, preview.aws.before.get(new.vpc_id)
    returns = new.base and isinstance(new.base.spec, PeeringSpec) and new.base.spec.moved_to
    if (new.base and not returns) or not (spec and vpc):
        return []
    planned = preview.aws.connection(vpc.id, new.connection or spec.existing_peering_id)
    peer = planned.far(vpc.id).end if planned else query and query.peer
    live = vpc.connection_with(peer.vpc if peer else None)
    if live is None:
        return []
    network = preview.networks[vpc.id].name if vpc.id in preview.networks else None

    for old in preview.users[live.id]:
        if old.vpc_id == vpc.id and (old.deleted or old.refusal) and old.peering:
            cut = any(r.cuts and r.target == live.id for t in tables for r in t.routes)
            harmed = cut or old.refusal or old.destroyed
            if old.base and not old.composed and (harmed or not new.stage.admitted.status):
                return steps(old.owner, new.owner, old.peering, live.id, network)
    # With no base, only the connection's tag tells of the old name.
    owner = Owner.from_tag(live.tags.get(keys.OWNER_TAG), new.settings.operator_name)
    refused = new.stage.admitted.reason == Reason.DUPLICATE_PAIR
    # Joining is no safe rename: the owner may be deleted before it has noticed its user.
    joins = not preview.compared and new.record and new.record.guest and not spec.moved_from
    if (refused or (joins and not new.informed)) and owner and owner not in preview.xrs:
        return steps(owner, new.owner, spec, live.id, network)
    return []


def _field(name: str, own: Owner, other: Owner) -> str:
    parts = {
        "name": other.name,
        "namespace": other.namespace != own.namespace and other.namespace,
        "kind": other.kind != own.kind and other.kind,
    }
    # Quoted, since YAML would read a name such as 2024 or "no" as something else.
    given = ", ".join(f'{key}: "{value}"' for key, value in parts.items() if value)
    return f"{name}: {{{given}}}"


def _called(owner: Owner) -> str:
    return f"{owner.kind} {owner.namespace}/{owner.name}".replace(" /", " ")


def steps(
    old: Owner, new: Owner, spec: PeeringSpec, connection: str, network: str | None
) -> list[str]:
    """Return the steps that pass a connection, and all that goes with it, to another peering.

    Args:
        old: The peering that has the connection.
        new: The one that is to have it.
        spec: The old peering's.
        connection: The connection's ID.
        network: The name of the VPC's PeeringNetwork, if it has one.
    """
    if bool(old.namespace) != bool(new.namespace):
        return [
            f"A peering cannot move between a namespace and the cluster's scope. To keep"
            f" {connection}, set deletionPolicy: Orphan on {_called(old)} and wait until it is"
            " Ready.",
            f"In a later change, delete it, and give {_called(new)} existingPeeringId:"
            f" {connection}. That uses the connection and its routes, and owns neither. Owned"
            " tables and endpoints stay in AWS, and are not carried over.",
        ]
    lift = " and deletionProtection: false" if spec.deletion_protection else ""
    steps = [
        *(_other_namespace(new, spec, network) if old.namespace != new.namespace else ()),
        f"Keep {_called(old)}, and set {_field('movedTo', old, new)}{lift} in its spec. In the"
        f" same change, add {_called(new)} with an unchanged copy of the spec that it has today,"
        f" plus {_field('movedFrom', new, old)}.",
        f"Apply that, and wait until {_called(new)} is Ready. It then has {connection} and the"
        f" routes, and {_called(old)} shows the phase Moved.",
    ]
    if spec.tables and old.table_name("") + old.namespace != new.table_name("") + new.namespace:
        names = ", ".join(
            f"{old.table_name(t.name)} becomes {new.namespace}/{new.table_name(t.name)}"
            for t in spec.tables
        )
        steps.append(
            f"The owned tables keep their IDs, but their RouteTable objects do not keep their names"
            f" ({names}). Change each ACK Subnet that refers to one."
        )
    return [
        *steps,
        f"In a later change, delete {_called(old)}, which changes nothing in AWS. From then on"
        " movedFrom may be removed, and the spec edited.",
    ]


def _other_namespace(new: Owner, spec: PeeringSpec, network: str | None) -> list[str]:
    needs = ["ACK maps it to the same account"]
    if network:
        allowing = ", with allowTakeOwnership: true" if spec.take_ownership else ""
        needs.append(f"a rule of the PeeringNetwork {network} allows it{allowing}")
    if spec.peer_side:
        needs.append("the peer VPC's PeeringNetwork, if it has one, allows it")
    targets = (route.target_ref for table in spec.tables for route in table.routes)
    if spec.source_vpc_ref or spec.peer_vpc_ref or any(targets):
        needs.append(
            "it has the ACK objects that sourceVpcRef, peerVpcRef and targetRef name, or else give"
            " their IDs in the copy"
        )
    return [f"Prepare the namespace {new.namespace}: check that {', and that '.join(needs)}."]
