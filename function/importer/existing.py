"""Find the sides of connections that the cluster's manifests have already."""

from collections.abc import Callable, Sequence

from function.api.settings import Settings
from function.aws.survey import Survey
from function.manifests.subjects import Subject
from function.plan.types.records import Owner
from function.preview.cluster import Cluster
from function.preview.run import Preview


def sides(
    subjects: Sequence[Subject],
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
