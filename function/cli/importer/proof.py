"""Put imported manifests through the planner, to be sure that they would change nothing."""

from collections.abc import Callable, Iterator, Sequence

from function import api
from function.api.errors import InvalidError, parse
from function.api.network import NetworkSpec
from function.api.peering import PeeringSpec
from function.api.settings import Settings
from function.cli import session
from function.cli.estate import Estate
from function.cli.importer.drafts import Document
from function.cli.rehearsal import outcome
from function.cli.rehearsal.objects import Objects
from function.cli.rehearsal.run import Rehearsal
from function.cli.subjects import Subject
from function.wire.subject import identify


def objections(
    documents: Sequence[Document], estate: Estate, settings: Settings, doing: Callable[[str], None]
) -> Iterator[str]:
    subjects = []
    for document in documents:
        owner = identify(document, own_group=True)
        try:
            spec: NetworkSpec | PeeringSpec = (
                parse(NetworkSpec, document["spec"], at="spec")
                if owner.kind == api.NETWORK
                else parse(PeeringSpec, document["spec"], at="spec")
            )
            subjects.append(Subject(owner, spec))
        except InvalidError as error:
            yield f"{owner.kind} {owner.name} needs an edit: {error}"
    rehearsal = Rehearsal(subjects, Objects(), estate.look, settings, session.now())
    rehearsal.run(doing)
    result = outcome.of(rehearsal)
    for failed in result.failed:
        yield f"{failed.title} would not become Ready: {failed.message}"
    for write in (write for each in result.results for write in each.changes):
        yield f"applying would {write.action} {write.id}: {write.detail}"
    for table in result.tables:
        for route in table.routes:
            yield f"applying would {route.action} {route.destination} in {table.id}"
