"""What import asks of plan's engine. No other module of import uses plan."""

from collections.abc import Iterator, Sequence

from function.api.errors import InvalidError, parse
from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands import display, session
from function.commands.importer.drafts import Document
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.cluster import Cluster
from function.commands.plan.engine.preview import Preview
from function.commands.plan.findings import outcome
from function.compose import kinds
from function.compose.wire.xr import identify
from function.state.owner import Owner


def _preview(xrs: Sequence[DeclaredXr], survey: Survey, settings: Settings) -> Preview:
    preview = Preview(xrs, Cluster(), survey.look, settings, session.now())
    with display.progress() as doing:
        preview.run(doing)
    return preview


def existing_sides(
    xrs: Sequence[DeclaredXr], survey: Survey, settings: Settings
) -> dict[tuple[str, str], Owner]:
    """Return each peering by its VPC and its connection. A plan follows selectors and peerSide."""
    regions = {region for _, region in survey.places}
    home = {"region": settings.region or (regions.pop() if len(regions) == 1 else None)}
    planned = _preview(xrs, survey, settings.model_copy(update=home)).xrs.items()
    return {(xr.vpc_id, xr.connection): o for o, xr in planned if xr.query and xr.connection}


def objections(documents: Sequence[Document], survey: Survey, settings: Settings) -> Iterator[str]:
    """Say what applying the imported manifests would change in AWS, and which would fail."""
    xrs = []
    for document in documents:
        owner = identify(document, own_group=True)
        try:
            spec = parse(kinds.of(owner.kind).spec, document["spec"], at="spec")
            xrs.append(DeclaredXr(owner, spec))
        except InvalidError as error:
            yield f"{owner.kind} {owner.name} needs an edit: {error}"
    result = outcome.of(_preview(xrs, survey, settings))
    for failed in result.failed:
        yield f"{failed.title} would not become Ready: {failed.message}"
    for write in (write for each in result.results for write in each.changes):
        yield f"applying would {write.action} {write.id}: {write.detail}"
    for table in result.tables:
        for route in table.routes:
            yield f"applying would {route.action} {route.destination} in {table.id}"
