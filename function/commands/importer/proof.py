"""Put imported manifests through the planner, to be sure that they would change nothing."""

from collections.abc import Callable, Iterator, Sequence

from function.api.errors import InvalidError, parse
from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands.importer.drafts import Document
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.cluster import Cluster
from function.commands.plan.engine.preview import Preview
from function.commands.plan.findings import outcome
from function.compose import kinds
from function.compose.wire.xr import identify


def objections(
    documents: Sequence[Document],
    survey: Survey,
    settings: Settings,
    now: float,
    doing: Callable[[str], None],
) -> Iterator[str]:
    subjects = []
    for document in documents:
        owner = identify(document, own_group=True)
        try:
            spec = parse(kinds.of(owner.kind).spec, document["spec"], at="spec")
            subjects.append(DeclaredXr(owner, spec))
        except InvalidError as error:
            yield f"{owner.kind} {owner.name} needs an edit: {error}"
    preview = Preview(subjects, Cluster(), survey.look, settings, now)
    preview.run(doing)
    result = outcome.of(preview)
    for failed in result.failed:
        yield f"{failed.title} would not become Ready: {failed.message}"
    for write in (write for each in result.results for write in each.changes):
        yield f"applying would {write.action} {write.id}: {write.detail}"
    for table in result.tables:
        for route in table.routes:
            yield f"applying would {route.action} {route.destination} in {table.id}"
