"""What an audit finds. This is also the format of `-o json`."""

from collections.abc import Sequence

from function.analysis.findings import Severity
from function.analysis.words.steps import NextStep
from function.api.fields import Record
from function.aws.survey import Unreadable


class FindingReport(Record):
    check: str
    severity: Severity
    vpc: str
    connection: str | None
    tables: tuple[str, ...]
    message: str
    cure: str
    commands: tuple[str, ...]
    who: str  # Who must act.
    next_steps: tuple[str, ...]
    """The commands as a status has them, each with who runs it."""


def finding(
    check: str,
    vpc: str,
    connection: str | None,
    message: str,
    steps: Sequence[NextStep],
    severity: Severity = Severity.WARNING,
    tables: Sequence[str] = (),
) -> FindingReport:
    return FindingReport(
        check=check,
        severity=severity,
        vpc=vpc,
        connection=connection,
        tables=tuple(tables),
        message=message,
        cure=steps[0].why,
        commands=tuple(command for step in steps for command in step.commands),
        who=", and ".join(step.who for step in steps),
        next_steps=tuple(entry for step in steps for entry in step.entries()),
    )


class VpcReport(Record):
    id: str
    name: str | None
    account: str | None
    region: str
    cidrs: tuple[str, ...]
    read: bool


class ConnectionReport(Record):
    id: str
    name: str | None
    state: str
    owner: str | None
    """The ownership tag, whichever cluster wrote it."""
    requester: str
    accepter: str
    routed: dict[str, tuple[str, ...]]
    """For each VPC that was read, the tables that route to it."""


class Report(Record):
    connections: tuple[ConnectionReport, ...]
    vpcs: tuple[VpcReport, ...]
    """Those with a connection or a finding."""
    findings: tuple[FindingReport, ...]
    unreadable: tuple[Unreadable, ...]
    not_checked: tuple[str, ...]
    complete: bool
    """All that the findings depend on was read, but for outsiders' halves."""
