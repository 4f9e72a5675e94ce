"""Find the sides of connections that the cluster's manifests have already."""

from collections.abc import Callable, Sequence

from function.api.settings import Settings
from function.aws.survey import Survey
from function.commands.manifests.xrs import DeclaredXr
from function.commands.plan.engine.cluster import Cluster
from function.commands.plan.engine.preview import Preview
from function.state.owner import Owner


def sides(
    subjects: Sequence[DeclaredXr],
    survey: Survey,
    settings: Settings,
    now: float,
    doing: Callable[[str], None],
) -> dict[tuple[str, str], Owner]:
    """Return each peering by its VPC and its connection. A plan follows selectors and peerSide."""
    preview = Preview(subjects, Cluster(), survey.look, settings, now)
    preview.run(doing)
    return {
        (course.query.source.vpc, course.connection): owner
        for owner, course in preview.courses.items()
        if course.query and course.connection
    }
