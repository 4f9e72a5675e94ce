"""Notice a peering that is being renamed in a way that cuts it."""

from collections.abc import Sequence

from function.api.peering import PeeringSpec
from function.api.status import Reason
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings import renaming
from function.commands.plan.findings.routes import TableChange
from function.state import keys
from function.state.owner import Owner


def advice(preview: Preview, new: PlannedXr, tables: Sequence[TableChange]) -> list[str]:
    """Return the safe procedure, if a new peering is for the pair of VPCs of one that goes."""
    spec, query = new.subject.spec, new.query
    vpc = query and preview.aws.before.get(query.source.vpc)
    returns = new.base and isinstance(new.base.spec, PeeringSpec) and new.base.spec.moved_to
    if (new.base and not returns) or not (isinstance(spec, PeeringSpec) and vpc):
        return []
    planned = preview.aws.connection(vpc.id, new.connection or spec.existing_peering_id)
    peer = planned.far(vpc.id).end if planned else query and query.peer
    live = vpc.connection_with(peer.vpc if peer else None)
    if live is None:
        return []
    networks = (c.subject for c in preview.living if c.subject.spec is preview.networks.get(vpc.id))
    network = next((subject.owner.name for subject in networks), None)

    for old in preview.courses.values():
        same = old.connection == live.id and old.query and old.query.source.vpc == vpc.id
        if same and (old.deleted or old.refusal) and isinstance(old.subject.spec, PeeringSpec):
            cut = any(r.cuts and r.target == live.id for t in tables for r in t.routes)
            harmed = cut or old.refusal or any(w.action == "delete" for w in old.writes)
            if old.base and not old.composed and (harmed or not new.stage.admitted.status):
                owners = old.subject.owner, new.subject.owner
                return renaming.advice(*owners, old.subject.spec, live.id, network)
    # With no base, only the connection's tag tells of the old name.
    owner = Owner.from_tag(live.tags.get(keys.OWNER_TAG), new.settings.operator_name)
    refused = new.stage.admitted.reason == Reason.DUPLICATE_PAIR
    # Joining is no safe rename: the owner may be deleted before it has noticed its user.
    joins = not preview.compared and new.record and new.record.guest and not spec.moved_from
    if (refused or (joins and not new.informed)) and owner and owner not in preview.courses:
        return renaming.advice(owner, new.subject.owner, spec, live.id, network)
    return []
